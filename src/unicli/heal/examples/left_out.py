"""The records that the old selector passed over. They are examples too, of what must not come out."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from unicli.formats.extract import Field
from unicli.heal.examples.row_values import own_values, values_in
from unicli.heal.html.page.row_group import RowGroup
from unicli.heal.html.page.tree import Node, Page
from unicli.values.equality import bits_in


class LeftOut:
    def __init__(self, old: RowGroup, columns: Mapping[Field, Sequence[tuple[str, ...]]], page: Page) -> None:
        """`columns` are the values of the `old` rows, and `page` is today's."""
        self._old, self._page, self._others = old, page, _built_alike(old)
        #: For each field that names a record, its value in each of the others.
        self._keys: list[list[str]] = []
        for field, cells in columns.items() if self._others else ():
            taken = {cell[0] if cell else "" for cell in cells}
            if len(taken) == len(cells) and min(map(bits_in, taken)) >= 9:
                values = (next(values_in(old.page, one, [field]), "") for one in self._others)
                self._keys.append(["" if one in taken else one for one in values])
        #: By the first such field.
        self.names = {name for key in self._keys[:1] for name in key if name}

    @cached_property
    def stood_between(self) -> bool:
        """Whether they stood between the rows, and not in a list of their own."""
        parents = {row.layers[0].parent for row in self._old.rows}
        return bool(self.names) and any(one.layers[0].parent in parents for one in self._others)

    def are_kept_out_by(self, test: str) -> bool:
        """Whether this part of the old selector told its rows from others of their list."""
        parents = {row.parent for row in self._old.rows}
        beside = [one for one in self._others if one.parent in parents]
        size = min(len(row.children) for row in self._old.rows)
        return any(len(one.children) >= size > 0 and not one.element.matches(test) for one in beside)

    def let_in(self, rows: Sequence[Node], fields: Collection[Field]) -> set[Node]:
        """Those of today's `rows` that are such records, or that stood outside the old rows as they are.

        A few records may have changed their state since, but hardly most of them.
        """
        shown = {row: set(values_in(self._page, row, fields)) for row in rows}
        taken = [[row for row in rows if record & shown[row]] for record in self._still_there]
        named = {row for each in taken for row in each}
        is_unfiltered = 2 * sum(map(bool, taken)) > len(taken)
        return {row for row in rows if (is_unfiltered if row in named else self._stood_outside(row))}

    @cached_property
    def _still_there(self) -> list[set[str]]:
        today = {value for node in self._page.nodes for value in own_values(self._page, node)} - {""}
        return [found for record in zip(*self._keys, strict=True) if (found := today.intersection(record))]

    def _stood_outside(self, row: Node) -> bool:
        texts = set(self._page.runs_of(row)) - self._inside
        return sum(map(len, texts)) > 5 and texts <= self._anywhere

    @cached_property
    def _inside(self) -> set[str]:
        return {run for row in self._old.rows for run in self._old.page.runs_of(row)}

    @cached_property
    def _anywhere(self) -> set[str]:
        return set(self._old.page.runs)


def _built_alike(old: RowGroup) -> list[Node]:
    """The elements that have the rows' tag and stand where such rows do, and were not selected."""

    def holders(node: Node) -> set[object]:
        """Its parent, and that of its wrappers."""
        return {one.parent.kind for one in (node, node.layers[0]) if one.parent}

    rows, parents = set(old.rows), set().union(*map(holders, old.rows))
    return [
        node
        for node in old.page.nodes
        if node.tag == old.rows[0].tag and node not in rows and holders(node) & parents
        if not any(node.holds(row) or row.holds(node) for row in old.rows)
    ]
