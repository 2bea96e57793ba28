"""When two values count as equal, and how much it means that they are."""

from collections.abc import Iterator, Set
from itertools import islice
from typing import Any

from unicli.values.kinds import NUMBER_KINDS, kind_of


def has_value(value: Any) -> bool:
    """Zero and false are values. Null, a missing key, and an empty text, list or object are not."""
    return bool(value) or isinstance(value, int | float)


def scalars(value: Any, depth: int = 6) -> Iterator[Any]:
    """The scalars in `value`, from the first few elements of each list."""
    if not isinstance(value, dict | list):
        if has_value(value):
            yield value
    elif depth:
        for member in value.values() if isinstance(value, dict) else value[:12]:
            if isinstance(member, (dict, list)):
                yield from scalars(member, depth - 1)
            elif member or has_value(member):
                yield member


def normalized(value: Any) -> str:
    """A value as compared: 1, 1.0 and "1" are alike, and so are texts that differ in case or spacing."""
    if isinstance(value, str):
        if "." in value and kind_of(value) in NUMBER_KINDS:
            return value.rstrip("0").rstrip(".")
        return "".join(value[:400].split()).lower()
    if isinstance(value, dict | list):
        return "\n".join(sorted(map(normalized, scalars(value))))
    return repr(value).lower().removesuffix(".0") if has_value(value) else ""


def bits_in(text: str) -> float:
    """Roughly the bits of evidence in meeting this normalized value again: more, the less it is chance."""
    if text in ("", "true", "false", "0", "1"):
        return 1.0 if text else 0.0
    if text[-1].isdigit() and text[0] in "-0123456789" and kind_of(text) in NUMBER_KINDS:
        text = text.replace(".", "").strip("-0")
    return min(24.0, 3.0 * len(text))


def distinctive_values(row: Any) -> set[str]:
    """The normalized values in `row` that another record would hardly have by chance."""
    return {text for text in map(normalized, islice(scalars(row, 4), 60)) if bits_in(text) >= 9}


def overlap(one: Set[object], other: Set[object]) -> float:
    """Dice's coefficient: 1 for equal sets, 0 for disjoint or empty ones."""
    return 2 * len(one & other) / (len(one) + len(other)) if one and other else 0.0
