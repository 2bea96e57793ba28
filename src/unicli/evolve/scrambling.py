"""Whether a column follows the response: with other data in the same shape, it must have other cells."""

from collections.abc import Callable, Sequence
from typing import Any

from unicli.contract.veil import MEMBERS, Veil


def _lengthened(value: Any) -> Any:
    """Each list with one more member, since scrambling leaves a count as it is."""
    if isinstance(value, dict):
        return {key: _lengthened(member) for key, member in value.items()}
    return [*map(_lengthened, value[:MEMBERS]), *value[:1]] if isinstance(value, list) else value


#: One of the two keys flips each flag.
ALTERATIONS: Sequence[Callable[[Any], Any]] = (Veil(b"\1").data, Veil(b"\2").data, _lengthened)


def is_fixed(cells: Sequence[str], altered: Sequence[Sequence[str]]) -> bool:
    """`altered` are the cells after each of the `ALTERATIONS`."""
    *scrambled, longer = altered
    grown = [(one, other) for one, other in zip(cells, longer, strict=False) if one != other]
    is_a_count = bool(grown) and all(one.isdecimal() and other.isdecimal() for one, other in grown)
    return not is_a_count and all(others == cells for others in scrambled)
