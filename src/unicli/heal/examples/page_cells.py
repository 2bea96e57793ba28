"""The places in a page's rows that may hold a cell, and the field that reads one."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from unicli.contract.veil import Veil
from unicli.formats.extract import Field, raw_value, read_column
from unicli.formats.numbers import read_numbers
from unicli.heal.examples.search import Examples
from unicli.heal.html.field_selector import placed_selector, selector_for
from unicli.heal.html.page.row_group import RARE, RowGroup
from unicli.heal.html.page.selection import Selection
from unicli.heal.html.page.tree import Node, Page
from unicli.values.vocabulary import FORMER

MOST_ROWS = 100
LINKS = ("href", "src")
_LONGEST_TEXT = 1000
BY_POSITION = "Only its position selects it, and one record cannot show that this is the same for all."

Writer = Callable[[Selection, Sequence[Node], Field, str], str | None]
WRITERS = (selector_for, placed_selector)


class Pages(NamedTuple):
    old: Page
    #: Today's page as memory would keep it. Selectors are written for this one, so they hold nothing private.
    shown: Page
    #: The same elements, in the same order, with their real values.
    real: Page
    veil: Veil | None

    def as_shown(self, real: Selection) -> Selection:
        cells = [[self.shown.nodes[node.index] for node in cell] for cell in real.cells]
        return Selection(self.shown, cells, real.attribute)


class Place(NamedTuple):
    selection: Selection
    is_number: bool = False


def values_of(rows: Sequence[Node], field: Field) -> list[Any]:
    return read_column([row.element for row in rows], field)


def as_read(column: Examples, field: Field) -> Examples:
    """The same examples, for texts that `field` has yet to make numbers of."""
    if field.type != "number":
        return column
    return column._replace(mark=lambda one: column.mark(read_numbers([one])[0] if type(one) is str else one))


def places_in(
    page: Page, rows: Sequence[Node], *, with_numbers: bool, least: float = RARE
) -> dict[Place, list[Any]]:
    """Texts come before attributes, what is in plain sight before the rest, and parts before wholes."""
    selections = RowGroup(page, rows).columns(multiple=False, least=least)
    places: dict[Place, list[Any]] = {}
    for one in sorted(
        selections,
        key=lambda one: (one.nodes[0].unseen, bool(one.attribute), one.nodes[0].marginal, one.nodes[0].size),
    ):
        if one.attribute or one.nodes[0].size < _LONGEST_TEXT:
            places[Place(one)] = texts_of(one)
            if (
                with_numbers
                and not one.attribute
                and one.nodes[0].children
                and re.search(r"\d", one.values[0])
            ):
                numbers = iter(values_of(one.nodes, Field(type="number")))
                places[Place(one, True)] = [next(numbers) if cell else None for cell in one.cells]
    return places


def texts_of(selection: Selection) -> list[Any]:
    field = selection.as_field(Field(), "")
    return [raw_value(cell[0].element, field) if cell else None for cell in selection.cells]


def pointed(
    pages: Pages,
    rows: Sequence[Node],
    name: str,
    field: Field,
    selection: Selection,
    write: Writer | None = None,
) -> Field | None:
    """`field`, with a selector for `selection` in these rows of the real page."""
    shown, twin = pages.shown, pages.as_shown(selection)
    rows, cells = [shown.nodes[row.index] for row in rows], twin.cells
    if twin.attribute and not all(twin.attribute in node.attrs for node in twin.nodes):
        return None
    if Selection.of(shown, rows, twin.as_field(field, field.selector)).cells == cells:
        return twin.as_field(field, field.selector)
    written = (one(twin, rows, field, name) for one in ([write] if write else WRITERS))
    return next((twin.as_field(field, one) for one in written if one is not None), None)


def is_former(was: Selection, place: Place) -> bool:
    new = place.selection
    return (new.has_struck and not was.has_struck) or not (new.words - was.words).isdisjoint(FORMER)
