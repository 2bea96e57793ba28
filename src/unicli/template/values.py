"""JavaScript's conversions, for the values that Python handles itself."""

import json
import math
import re
from collections.abc import Callable, Sequence
from itertools import islice

from unicli.hints import Any
from unicli.template.paths import ABSENT

_MANY_VALUES = 1000
#: Equal values of these types have the same text, unlike 1 and True.
_UNAMBIGUOUS = {str, int, type(None), type(ABSENT)}
_DECIMAL = r"\s*+([-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?)"


def to_text(value: Any) -> str:
    """As `String(value)`, except that nothing is empty text and objects are compact JSON."""
    kind = type(value)
    if kind is str or kind is int:
        return str(value)
    if value is None or value is ABSENT:
        return ""
    if kind is bool:
        return "true" if value else "false"
    if kind is float:
        return _float_text(value)
    if kind is list and not any(type(element) is dict for element in value):
        return ",".join(to_texts(value))
    return to_json(value)


class _Texts(dict[Any, str]):
    """Lets equal values share one text."""

    def __missing__(self, value: Any) -> str:
        return self.setdefault(value, to_text(value))


def to_texts(values: Sequence[Any]) -> list[str]:
    """It may be the very list that was given."""
    if len(values) > _MANY_VALUES and isinstance(values, list):
        kinds = set(map(type, values))
        if kinds == {str}:
            return values
        if kinds == {str, type(None)}:
            return [one or "" for one in values]
        if kinds <= _UNAMBIGUOUS and len(set(values[:_MANY_VALUES])) < 0.8 * _MANY_VALUES:
            return list(map(_Texts().__getitem__, values))
        if kinds == {int}:
            return ("%d " * len(values) % tuple(values)).split()
    return [one if type(one) is str else f"{one}" if type(one) is int else to_text(one) for one in values]


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _float_text(number: float) -> str:
    text = repr(number + 0.0)
    if not math.isfinite(number):
        return json.dumps(number)
    if "e" not in text:
        return text.removesuffix(".0")
    if 1e-6 <= abs(number) < 1e21:
        from decimal import Decimal

        return format(Decimal(text), "f")
    return text.replace("e-0", "e-")


def is_truthy(value: Any) -> bool:
    return bool(value) or isinstance(value, list | dict)


def to_number(value: Any, *, prefix: bool = False) -> int | float | None:
    """The number that the value spells, or begins with; None for JavaScript's NaN. Integers stay exact."""
    if isinstance(value, int | float):
        return value + 0 if value - value == 0 else None
    text = to_text(value)
    found = re.match(_DECIMAL, text) if prefix else re.fullmatch(_DECIMAL, text.rstrip())
    if not found:
        return None
    digits = found.group(1)
    return int(digits) if digits.lstrip("+-").isdigit() and len(digits) < 4000 else to_number(float(digits))


def sample(value: Any, mask: Callable[[Any], Any] = str, length: int = 200) -> str:
    """A short picture of any value, however large. Secrets are masked before a cut can halve one."""

    def cut(text: str, most: int) -> str:
        text = " ".join(mask(text[: 16 * 1024]).split())
        return text if len(text) <= most else text[: most - 1] + "…"

    def trimmed(part: Any, depth: int) -> Any:
        if isinstance(part, dict):
            return (
                {key: trimmed(member, depth - 1) for key, member in islice(part.items(), 20)}
                if depth
                else "{…}"
            )
        if isinstance(part, list):
            return [trimmed(element, depth - 1) for element in part[:2]] if depth else "[…]"
        return cut(part, 60) if isinstance(part, str) else None if part is ABSENT else part

    return cut(value if isinstance(value, str) else to_json(trimmed(value, 4)), length)
