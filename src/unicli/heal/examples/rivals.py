"""Choosing among several selectors for the rows by what each one reads, once its fields have been found."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from unicli.formats.extract import Field
from unicli.heal.data.conversions import converted
from unicli.heal.examples.page_cells import MOST_ROWS, Pages, values_of
from unicli.heal.examples.page_rows import RowsByExample
from unicli.heal.examples.search import Examples, Search
from unicli.heal.html.page.selection import Selection
from unicli.heal.html.page.tree import Node, Page
from unicli.heal.html.results import NoMatch, Relocation, SelectorChange

#: Finding the fields is the slow part.
_MOST_RIVALS = 12
_FEW_RECORDS = "Too few of its rows are remembered records to show that it is the same list."


class Merit(NamedTuple):
    #: The remembered records that it gives, and how many of their cells.
    records: int = 0
    cells: int = 0
    #: Its rows that the old selector left out, that hold several records, or that lack what every row had.
    strays: int = 0
    unresolved: int = 0
    rows: int = 1

    @property
    def density(self) -> float:
        return self.records / self.rows

    @property
    def rank(self) -> tuple[float, int]:
        """A stray row undoes a record's worth of cells."""
        return self.cells * (1 - self.strays / max(self.records, 1)), -self.unresolved


class Rivals:
    def __init__(
        self,
        pages: Pages,
        container: str,
        fields: Mapping[str, Field],
        examples: Mapping[str, Examples],
        rows: RowsByExample,
    ) -> None:
        self._pages, self._container, self._fields = pages, container, fields
        self._examples, self._rows = examples, rows

    def best(self, found: Relocation, within: Callable[[SelectorChange], Relocation]) -> Relocation:
        """`found`, unless it falls short and another selector does better in a way that the examples show."""
        merit = self._merit(found)
        if not (merit.strays or merit.unresolved) and merit.records >= self._rows.most_records:
            return found
        first, is_sound = found, not (merit.strays or merit.unresolved)
        for change in islice(self._distinct(self._rows.alternatives(), found), _MOST_RIVALS):
            # An index or an archive may well hold more of the records than a list that has moved on.
            if not is_sound or self._is_the_same_list(change.selector, found):
                other = self._merit(rival := within(change))
                is_whole = other.unresolved <= min(merit.unresolved, len(self._fields) / 2)
                is_diluted = is_sound and other.density < 0.75 * merit.density
                if (
                    is_whole
                    and other.records > 1
                    and other.rank > merit.rank
                    and not (other.strays or is_diluted)
                ):
                    found, merit = rival, other
        remembered = min(len(self._pages.old.select(self._container)), MOST_ROWS)
        is_borne_out = 2 * merit.records > remembered and merit.rows <= 2 * remembered
        return found if found is first or is_borne_out else found._replace(caveat=_FEW_RECORDS)

    def _is_the_same_list(self, selector: str, found: Relocation) -> bool:
        first, *_ = self._pages.shown.select(self._selector(found))
        return any(row.holds(first) or first.holds(row) for row in self._pages.shown.select(selector))

    def _distinct(self, changes: Iterable[SelectorChange], found: Relocation) -> Iterator[SelectorChange]:
        def rows_of(selector: str) -> list[Node]:
            return [row.layers[0] for row in self._pages.shown.select(selector)]

        seen = [rows_of(self._selector(found))]
        for change in changes:
            if (rows := rows_of(change.selector)) not in seen:
                seen.append(rows)
                yield change

    def _selector(self, found: Relocation) -> str:
        return found.container.selector if isinstance(found.container, SelectorChange) else self._container

    def _merit(self, found: Relocation) -> Merit:
        shown = self._pages.shown.select(self._selector(found))[:MOST_ROWS]
        if isinstance(found.container, NoMatch) or not shown:
            return Merit(unresolved=len(self._fields))
        rows = [self._pages.real.nodes[row.index] for row in shown]
        fields = {name: one for name, one in self._fields.items() if name not in found.unresolved}
        fields |= {name: found.changes[name].field for name in fields.keys() & found.changes}
        values: dict[str, Any] = {}
        for name in (name for name in fields if name in self._examples):
            conversion = found.confirmed[name].conversion if name in found.confirmed else None
            values[name] = converted(conversion, values_of(rows, fields[name]))
        search = Search([self._examples[name]._replace(in_place=values[name]) for name in values], values)
        always = [values[name] for name in values if all(self._examples[name].cells)]
        blanks = (sum(one in (None, "") for one in cells) for cells in zip(*always, strict=True))
        strays = {shown[n] for n, count in enumerate(blanks) if 2 * count >= len(always)}
        strays |= self._rows.let_in(shown, fields.values())
        strays -= {shown[new] for _, new in search.pairs}
        strays |= {row for row in shown if self._holds_several(row, fields)}
        cells = sum(search.agreement(self._examples[name], values[name])[0] for name in values)
        return Merit(search.records, cells, len(strays), len(found.unresolved), len(shown))

    def _holds_several(self, row: Node, fields: Mapping[str, Field]) -> bool:
        """Whether a field that named one thing in each remembered row finds several in this one."""
        return any(
            _count(self._pages.shown, row, fields[name]) > 1 for name in self._naming if name in fields
        )

    @cached_property
    def _naming(self) -> list[str]:
        old = self._pages.old
        rows = old.select(self._container)[:MOST_ROWS]
        unique = (name for name, one in self._examples.items() if len(set(one.cells)) == len(one.cells))
        return [name for name in unique if all(_count(old, row, self._fields[name]) == 1 for row in rows)][:1]


def _count(page: Page, row: Node, field: Field) -> int:
    return len(set(Selection.of(page, [row], field._replace(multiple=True)).values))
