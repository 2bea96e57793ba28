"""Which remembered row is which of today's."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from unicli.heal.data import names
from unicli.heal.data.table import Column, Table
from unicli.template.paths import Path, follow_all
from unicli.values.equality import bits_in, has_value, scalars
from unicli.values.pairing import RowKeys, one_to_one

_SAMPLE = 24
_SEARCHED = 2000
_DISTINCTIVE_BITS = 6
#: Two rows are one record when they share this much of what sets them apart from other rows.
_SAME_RECORD = 0.3


class Alignment(NamedTuple):
    #: Row numbers, old and new, that hold the same record.
    pairs: list[tuple[int, int]]
    #: From 0 to 1, how much of those records is unchanged, and so how much a changed value means.
    steadiness: float
    #: In how many remembered columns each value occurs.
    spread: Counter[str]

    def bits_in(self, text: str) -> float:
        """A value that many columns share says little about which of them it came from."""
        return bits_in(text) / max(1, self.spread[text] - 1)


def sample_rows(rows: Sequence[Any], reads: Sequence[Path], like: Table | None = None) -> list[Any]:
    """The first rows, some that hold each rare field, and those that seem to be the records of `like`."""
    if len(rows) <= _SAMPLE:
        return list(rows)
    chosen = set(range(_SAMPLE))
    for path in reads:
        chosen.update(islice((i for i, cell in enumerate(follow_all(rows, path)) if has_value(cell)), 2))
    if like:
        wanted = {value for value, count in Counter(_raw(like.rows)).items() if count == 1}
        hits = Counter({i: len(wanted.intersection(_raw([row]))) for i, row in enumerate(rows[:_SEARCHED])})
        chosen.update(index for index, count in hits.most_common(_SAMPLE) if count)
    return [rows[index] for index in sorted(chosen)]


def _raw(rows: Sequence[Any]) -> list[Any]:
    return [value for row in rows for value in islice(scalars(row, 3), 16)]


def align(old: Table, new: Table) -> Alignment:
    before, after = _row_keys(old), _row_keys(new)
    matches, keys = before.matches(after), _kept_keys(old, new)
    has_other_keys = any(one.distinct.isdisjoint(other.distinct) for one, other in keys)
    if has_other_keys and _only_a_member_recurs(old, new, {key for each in matches for key in each.keys}):
        matches = []
    matches.sort(key=lambda each: -sum(a.normalized[each.old] == b.normalized[each.new] for a, b in keys))
    paired = [each for each in one_to_one(matches) if each.weight >= 9]
    rows = max(1, min(len(old.rows), len(new.rows)))
    # Live figures keep little but their key, so nearly every row finding a partner is proof enough.
    if len(paired) < max(4, 0.8 * rows):
        paired = [each for each in paired if each.weight >= _SAME_RECORD * min(each.totals)]
    kept = sum(each.weight for each in paired) / (sum(each.totals[0] for each in paired) or 1)
    # A pair or two among many rows may be different records with something in common.
    steadiness = min(1.0, kept / 0.7) ** 2 * min(1.0, 3 * len(paired) / rows)
    spread = Counter(text for column in old.leaves for text in column.distinct)
    return Alignment([(each.old, each.new) for each in paired], steadiness, spread)


def _row_keys(table: Table) -> RowKeys:
    rows = zip(*(column.normalized for column in table.leaves), strict=True)
    return RowKeys(rows, lambda text: bits if (bits := bits_in(text)) >= _DISTINCTIVE_BITS else 0)


def _only_a_member_recurs(old: Table, new: Table, shared: set[str]) -> bool:
    """Whether the rows share just one member, in another role, as when an author is now a reviewer."""
    was, now = ({one.path[:1] for one in table.leaves if one.distinct & shared} for table in (old, new))
    pair = [*map(names.name_of, (*was, *now))]
    return len(was) == len(now) == 1 and (names.are_unrelated(*pair) or names.is_another(*pair))


def _kept_keys(old: Table, new: Table) -> list[tuple[Column, Column]]:
    """The columns that tell every row from the others, under one path in both tables."""
    kept = ((column, new.columns[column.path]) for column in old.leaves if column.path in new.columns)
    return [(one, other) for one, other in kept if _is_key(one) and _is_key(other)]


def _is_key(column: Column) -> bool:
    is_naming = column.style in ("phrase", "url", "uuid") or column.name.leaf == ("id",)
    return is_naming and len(column.distinct) == len(column.cells)
