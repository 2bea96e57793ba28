"""A value that has changed kind, as from text to an object."""

import re
from collections.abc import Collection, Iterator

from unicli.contract.finding import Finding, finding_about
from unicli.contract.observation import Baseline, Observation
from unicli.contract.profile import ENOUGH_ROWS

_TIMES = {"seconds", "milliseconds", "date"}
_NUMBERS = {"number", "seconds", "milliseconds"}
#: A size in bytes can be as large as an epoch. Only a name tells them apart.
_NAMES_A_TIME = (
    r"(?i:time|date|epoch|stamp|expir|since|until|start|(?<![a-z])(?:at|on|ts|end|when)(?![a-z]))"
    r"|[a-z](?:At|On)\b|ed\b"
)
_CONTAINERS = {"list", "list of objects", "object", "empty list"}


def check(seen: Observation, baseline: Baseline) -> Iterator[Finding]:
    for reading in (one for one in baseline.telling(seen) if not one.is_blank):
        known, before = baseline.known(reading), baseline.before(reading)
        strict = min(reading.present, before.present) >= ENOUGH_ROWS
        if has_changed(known.kinds, reading.kinds, strict=strict) and (
            not known.kinds | reading.kinds <= _NUMBERS
            or re.search(_NAMES_A_TIME, f"{reading.column} {reading.source}")
        ):
            is_certain = bool(before.present) or min(reading.present, known.present) >= ENOUGH_ROWS
            what = f"was {in_words(known.kinds)} and is now {in_words(reading.kinds)}"
            finding = finding_about(reading, "kind", what, in_words(known.kinds), is_certain)
            yield finding._replace(is_open=not before.present)


def has_changed(old: Collection[str], new: Collection[str], *, strict: bool = False) -> bool:
    """With `strict`, there are rows enough to take text that only ever spelled numbers for numbers."""
    if strict and "marked number" not in new:  # as when the version 1.2 becomes 1.2.1
        old, new = ({"number" if kind == "numeral" else kind for kind in kinds} for kinds in (old, new))
    if all({*kinds} - {"empty list"} for kinds in (old, new)):  # It tells nothing of the other lists.
        old, new = ({*kinds} - {"empty list"} for kinds in (old, new))
    return bool(old and new) and not any(_alike(one, other) for one in old for other in new)


def _alike(old: str, new: str) -> bool:
    pair = {old, new}
    if len(pair) == 1:
        return True
    if pair & _CONTAINERS:
        return "empty list" in pair and bool(pair & {"list", "list of objects"})
    if pair <= _TIMES:
        return False
    # As in "$12": a number that loses its mark is the same, and one that gains it is not.
    if new == "marked number":
        return old not in _NUMBERS
    # Text may spell anything, so only a change of JSON type to or from words counts.
    return not (pair & (_NUMBERS | {"boolean"}) and pair & {"text", "date"})


def in_words(kinds: Collection[str]) -> str:
    words = {
        "seconds": "a time in seconds",
        "milliseconds": "a time in milliseconds",
        "text": "text",
        "marked number": "text with a number",
    }
    named = (words.get(kind) or f"{'an' if kind[0] in 'aeiou' else 'a'} {kind}" for kind in sorted(kinds))
    return " or ".join(named) or "a value"
