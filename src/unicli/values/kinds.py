"""The kind of a value. Every call asks for it, so it is cheap, and memory stores its names."""

import re

from unicli.hints import Any

NUMBER_KINDS = frozenset({"number", "numeral", "seconds", "milliseconds"})

# A pattern must also fit veiled values, so none may depend on particular letters or digits.
_NUMERAL_OR_ISO = re.compile(r"(-?[0-9]{1,40}(?:\.[0-9]+)?$)|[0-9]{4}-[0-9]{2}-[0-9]{2}(?:$|[A-Z ][0-9])")
_MARKED_NUMBER = re.compile(r"[^\d\s]{0,4} ?[0-9][0-9.,]* ?[^\d\s]{0,4}$")
_MAY_BE_A_DATE = re.compile(r"\D{0,15}\d\d?[ ,/.-].{0,24}\d{4}|\d{4}/\d")
#: `2024/1/5`, `05.01.2024`, `Jan 5, 2024` or `Fri, 5 Jan 2024`, with or without a time. Compiled on use.
_WRITTEN_DATE = (
    r"(?:\d{4}/\d\d?/\d\d?|\d\d?[/.-]\d\d?[/.-]\d{4})(?:[ ,A-Z].{4,20})?"
    r"|(?:\w{3},? )?(?:\d\d? [^\W\d]{3,9}|[^\W\d]{3,9} \d\d?),?"
    r" (?:\d{4}(?:,? \d\d?:.{2,16})?|\d\d:.{6,14}\d{4})"
)


def kind_of(value: Any) -> str:
    """Fine enough to tell seconds from milliseconds and dates; empty if there is no value."""
    if isinstance(value, str):
        if form := _NUMERAL_OR_ISO.match(value):
            return "date" if not form[1] else _epoch_unit(float(value)) or "numeral"
        if _MAY_BE_A_DATE.match(value) and re.fullmatch(_WRITTEN_DATE, value):
            return "date"
        return "" if not value else "marked number" if _MARKED_NUMBER.match(value) else "text"
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, int | float):
        return _epoch_unit(value) or "number"
    if isinstance(value, list):
        return "empty list" if not value else "list of objects" if isinstance(value[0], dict) else "list"
    return "object" if isinstance(value, dict) else ""


def _epoch_unit(number: float) -> str:
    return "seconds" if 1e9 <= number < 3e9 else "milliseconds" if 1e12 <= number < 3e12 else ""
