"""The fields of an `extract`, by example."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from statistics import mode
from typing import Any, NamedTuple

from unicli.contract.veil import Veil
from unicli.formats.extract import Field, raw_value, read_column
from unicli.formats.numbers import read_numbers
from unicli.heal.data.conversions import converted
from unicli.heal.examples import transforms
from unicli.heal.examples.columns import Standing, better
from unicli.heal.examples.labels import beside_its_label, form_of, heading_over, is_spelling
from unicli.heal.examples.search import Examples, Found, Search
from unicli.heal.html import selectors
from unicli.heal.html.field_selector import placed_selector, selector_for
from unicli.heal.html.page import names
from unicli.heal.html.page.row_group import RARE, RowGroup
from unicli.heal.html.page.selection import Selection
from unicli.heal.html.page.tree import Node, Page
from unicli.heal.html.results import Confirmed, NoMatch, Relocation
from unicli.template.values import to_text
from unicli.values.equality import bits_in, overlap
from unicli.values.vocabulary import FORMER

MOST_ROWS = 100
LINKS = ("href", "src")
_LONGEST_TEXT, _TRIED = 1000, 6
_BY_POSITION = "Only its position selects it, and one record cannot show that this is the same for all."
_BY_ORDER = "No record and no name is as it was, so only the order of its row speaks for it."
_HAD_A_TWIN = "The page showed this value twice, and one record cannot show that both places mean the same."
_HAS_A_RIVAL = "Another list on the page has nearly as many of the remembered values."
_REWORDED = "Its label is worded in another way, and may count something else."
_OLD_LINK = "It holds the remembered link, but one record cannot show that the link has not moved on."

_Writer = Callable[[Selection, Sequence[Node], Field, str], str | None]
_WRITERS = (selector_for, placed_selector)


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
            places[Place(one)] = _texts(one)
            if (
                with_numbers
                and not one.attribute
                and one.nodes[0].children
                and re.search(r"\d", one.values[0])
            ):
                numbers = iter(values_of(one.nodes, Field(type="number")))
                places[Place(one, True)] = [next(numbers) if cell else None for cell in one.cells]
    return places


def _texts(selection: Selection) -> list[Any]:
    field = selection.as_field(Field(), "")
    return [raw_value(cell[0].element, field) if cell else None for cell in selection.cells]


class CellsByExample:
    def __init__(
        self,
        pages: Pages,
        old_rows: Sequence[Node],
        rows: Sequence[Node],
        seen: int,
        fields: Mapping[str, Field],
        examples: Mapping[str, Examples],
    ) -> None:
        self._pages, self._old_rows, self._fields = pages, old_rows, fields
        self._examples = {name: as_read(column, fields[name]) for name, column in examples.items()}
        self._rows = [pages.real.nodes[row.index] for row in rows[: min(seen, MOST_ROWS)]]
        self._is_alone = len(old_rows) == len(rows) == 1

    def corrected(self, found: Relocation, refused: Collection[str]) -> Relocation:
        """`found`, after each field has been held against the examples."""
        standings = {name: self._standing(name, found, name in refused) for name in self._fields}
        search, asked = None, [name for name in self._fields if self._is_in_question(name, standings)]
        for name in asked if self._rows else ():
            search = search or self._search(standings)
            column, standing = self._examples.get(name), standings[name]
            change = next(self._by_value(name, search, standing), None) if column and search.pairs else None
            change = self._by_label(name, standing) or change or self._by_heading(name, standing, search)
            if change := change or self._by_name(name, standing, search):
                found = found.confirming(name, change)
            elif column and standing.state != "lost" and (why := search.objection(column, standing.values)):
                found = found._replace(unresolved=found.unresolved | {name: NoMatch(why)})
        for name in [name for name in found.unresolved if self._fields[name].multiple and self._rows]:
            if change := self._by_members(name):
                found = found.confirming(name, change)
        if search and not search.pairs and found.container and 2 * len(found.unresolved) > len(self._fields):
            for name in found.unresolved:
                if change := self._by_order(name, search):
                    found = found.confirming(name, change)
        return found._replace(is_reordered=bool(found.container and search and not search.is_in_order))

    def _standing(self, name: str, found: Relocation, is_refused: bool) -> Standing[Place]:
        field = found.changes[name].field if name in found.changes else self._fields[name]
        selection = Selection.of(self._pages.real, self._rows, field._replace(multiple=False))
        own = [Place(selection)] if selection.nodes else []
        if name in found.unresolved or (not own and name in self._examples and is_refused):
            return Standing("lost", [None] * len(self._rows), own)
        state = "moved" if name in found.changes else "refused" if is_refused else "kept"
        return Standing(state, values_of(self._rows, field), own)  # type: ignore[arg-type]

    def _is_in_question(self, name: str, standings: Mapping[str, Standing[Place]]) -> bool:
        field, standing, column = self._fields[name], standings[name], self._examples.get(name)
        if field.multiple or field.type == "html":
            return False
        if column and list(map(column.mark, standing.values)) == list(column.cells[: len(standing.values)]):
            return False
        return not self._is_alone or standing.state != "kept" or selectors.is_fragile(field.selector)

    def _search(self, standings: Mapping[str, Standing[Place]]) -> Search[Place]:
        has_numbers = any(field.type == "number" for field in self._fields.values())
        own = {
            place: _texts(place.selection) for standing in standings.values() for place in standing.sources
        }
        places = places_in(self._pages.real, self._rows, with_numbers=has_numbers)
        if self._is_alone:
            places = {
                place: values for place, values in places.items() if self._may_hold_an_example(values[0])
            }
        columns = [one._replace(in_place=standings[name].values) for name, one in self._examples.items()]
        return Search(columns, own | places)

    def _may_hold_an_example(self, value: Any) -> bool:
        text = to_text(value).casefold()
        return bool(re.match(r"\d{4}-\d\d-", text)) or any(
            one.cells[0] and (one.cells[0].casefold() in text or one.mark(value) == one.cells[0])
            for one in self._examples.values()
        )

    def _by_value(self, name: str, search: Search[Place], standing: Standing[Place]) -> Iterator[Confirmed]:
        field, column = self._fields[name], self._examples[name]
        was = Selection.of(self._pages.old, self._old_rows, field)
        pattern = [transforms.own_pattern(field.pattern)] if field.pattern else []
        is_overruled = self._is_alone and standing.state == "moved" and was.attribute in LINKS
        is_overruled = is_overruled and not search.agreement(column, standing.values)[0]
        standing = standing._replace(state="lost") if is_overruled else standing
        options = better(search, column, standing, partial(_is_former, was), pattern)
        best = [one for one in options if one.records - one.hits == options[0].records - options[0].hits]
        best.sort(
            key=lambda one: (
                bool(one.conversion and not one.conversion.pattern),
                one.sources[0] not in standing.sources,
            )
        )
        for write in _WRITERS:
            for found in best[:_TRIED]:
                change = self._change(name, found, write)
                if change and self._holds(change, column, search, found):
                    is_placed = self._is_alone and selectors.is_positional(change.field.selector)
                    has_twin = self._is_alone and standing.state == "lost" and self._had_a_twin(was)
                    is_link = change.field.type == "attribute" and change.field.attribute in LINKS
                    if is_link and change.conversion and change.conversion.description == transforms.RECASED:
                        change = change._replace(conversion=None)  # The old spelling would lead nowhere.
                    caveat = _HAD_A_TWIN * has_twin or _BY_POSITION * is_placed or _OLD_LINK * is_overruled
                    yield change._replace(caveat=change.caveat or caveat)

    def _had_a_twin(self, was: Selection) -> bool:
        value, (node, *_) = was.values[0], was.nodes
        others = (one for one in self._pages.old.nodes if not (node.holds(one) or one.holds(node)))
        runs = (run for n, run in enumerate(self._pages.old.runs) if not node.first_run <= n < node.end_run)
        return any(value in run for run in runs) or any(
            value in text for one in others for text in one.attrs.values()
        )

    def _change(self, name: str, found: Found[Place], write: _Writer) -> Confirmed | None:
        conversion, field = found.conversion, self._fields[name]
        pattern = conversion.pattern if conversion else ""
        conversion = None if pattern else conversion
        is_raw = len(found.sources) > 1 or (conversion is not None and not found.sources[0].is_number)
        field = field._replace(
            pattern=pattern, type="text" if is_raw and field.type == "number" else field.type
        )
        parts = [self._pointed(name, field, place.selection, write) for place in found.sources]
        if not (fields := [part for part in parts if part]) or len(fields) < len(parts):
            return None
        if self._fields[name].type == "number" and fields[0].type != "number" and not conversion:
            conversion = transforms.NUMBER if not found.joint and len(fields) == 1 else None
        caveat = found.conversion.caveat if found.conversion else ""
        return Confirmed(fields[0], 0, found.evidence, conversion, fields[1:], found.joint, caveat)

    def _pointed(
        self, name: str, field: Field, selection: Selection, write: _Writer | None = None
    ) -> Field | None:
        shown, twin = self._pages.shown, self._pages.as_shown(selection)
        rows, cells = [shown.nodes[row.index] for row in self._rows], twin.cells
        if twin.attribute and not all(twin.attribute in node.attrs for node in twin.nodes):
            return None
        if Selection.of(shown, rows, twin.as_field(field, field.selector)).cells == cells:
            return twin.as_field(field, field.selector)
        written = (one(twin, rows, field, name) for one in ([write] if write else _WRITERS))
        return next((twin.as_field(field, one) for one in written if one is not None), None)

    def _holds(self, change: Confirmed, column: Examples, search: Search[Place], found: Found[Place]) -> bool:
        """Whether the field, as `extract` reads it, gives what the search saw."""
        if change.parts:
            return True
        values = converted(change.conversion, values_of(self._rows, change.field))
        return search.agreement(column, values)[0] >= found.hits

    def _by_label(self, name: str, standing: Standing[Place]) -> Confirmed | None:
        field, (old, _, real, veil) = self._fields[name], self._pages
        was = old.read(self._old_rows[0], field) if self._is_alone and field.type != "attribute" else []
        is_a_number = was and (field.type == "number" or re.fullmatch(r"\d[\d.,]*", was[0].text))
        if not is_a_number or field.pattern:
            return None
        beside = partial(beside_its_label, old, was[0], real, self._rows[0], veil)
        exact = beside(loosely=False)
        if not (place := exact or (standing.state == "lost" and beside(loosely=True))):
            return None
        node, position = place
        is_whole = not position and (field.type == "number" or re.fullmatch(r"[\d.,]+", node.text))
        field = field._replace(pattern="" if is_whole else transforms.nth_number(position, node.text))
        if values_of([node], field._replace(selector="")) == standing.values:
            return None
        if not (pointed := self._pointed(name, field, Selection(real, [[node]]))):
            return None
        caveat = _BY_POSITION * selectors.is_positional(pointed.selector) if exact else _REWORDED
        return Confirmed(pointed, 0.67, "It is the number beside the same label.", caveat=caveat)

    def _by_heading(self, name: str, standing: Standing[Place], search: Search[Place]) -> Confirmed | None:
        """In a table whose numbers have all moved on: the one value of their form under the same heading."""
        field, (old, _, real, veil) = self._fields[name], self._pages
        was = Selection.of(old, self._old_rows, field)
        if standing.state != "lost" or self._is_alone or not was.nodes or was.attribute or field.pattern:
            return None
        heading, forms = (
            heading_over(old, was.first_row(self._old_rows), was.nodes[0]),
            {*map(form_of, was.values)},
        )
        found = {
            new.places: new
            for new in (place.selection for place in search.sources)
            if heading and not new.attribute and not new.nodes[0].unseen and not _is_former(was, Place(new))
            if all("9" in form and form in forms for form in map(form_of, new.values))
            and new.coverage >= was.coverage / 2
            if all(
                is_spelling(heading_over(real, row, cell[0]), heading, veil)
                for row, cell in zip(self._rows[:12], new.cells, strict=False)
                if cell
            )
        }
        widest = [
            one for one in found.values() if all(one.places >= other.places for other in found.values())
        ]
        if widest and (pointed := self._pointed(name, field, widest[0])):
            return Confirmed(pointed, 0.67, "It is the only value of its form under the same heading.")
        return None

    def _by_name(self, name: str, standing: Standing[Place], search: Search[Place]) -> Confirmed | None:
        """Numbers that have all moved on, and now follow a label that says what their class or column did."""
        field, was = self._fields[name], Selection.of(self._pages.old, self._old_rows, self._fields[name])
        if standing.state != "lost" or field.type != "number" or field.pattern or not was.nodes:
            return None
        known = names.words(name) | was.words
        found = {
            new.places: new
            for new in (place.selection for place in search.sources)
            if not new.attribute and new.is_labelled and frozenset() < names.words(new.label) <= known
            if new.coverage >= was.coverage / 2 and all("9" in form_of(one) for one in new.values)
        }
        pointed = self._pointed(name, field, found.popitem()[1]) if len(found) == 1 else None
        return Confirmed(pointed, 0, "It is the only number whose label has its name.") if pointed else None

    def _by_members(self, name: str) -> Confirmed | None:
        """A list of values gains and loses some, and is known by those that stay."""
        field, (old, shown, *_) = self._fields[name], self._pages
        was = set(Selection.of(old, self._old_rows, field).values)
        group = RowGroup(shown, [shown.nodes[row.index] for row in self._rows])
        ranked = sorted(
            ((overlap(was, set(one.values)), one) for one in group.columns(multiple=True, least=0)),
            key=lambda pair: (-pair[0], pair[1].repetition, pair[1].nodes[0].marginal),
        )
        if not ranked or ranked[0][0] < 0.5 or sum(map(bits_in, was & set(ranked[0][1].values))) < 24:
            return None
        best = ranked[0][1]
        has_rival = any(share > 0.8 * ranked[0][0] and one.values != best.values for share, one in ranked)
        for _, selection in (pair for pair in ranked if pair[1].values == best.values):
            if (selector := selector_for(selection, group.rows, field, name)) is not None:
                evidence = f"It holds {len(was & set(best.values))} of the {len(was)} remembered values."
                return Confirmed(
                    selection.as_field(field, selector), 0, evidence, caveat=_HAS_A_RIVAL * has_rival
                )
        return None

    def _by_order(self, name: str, search: Search[Place]) -> Confirmed | None:
        """With no record and no name in common, rows may still show like texts in the same order."""
        field, (old, _, real, _) = self._fields[name], self._pages
        was = Selection.of(old, self._old_rows, field)
        if (
            self._is_alone
            or field.multiple
            or not was.nodes
            or _outline(old, self._old_rows) != _outline(real, self._rows)
        ):
            return None
        for place in search.sources:
            new = place.selection
            stands_there = new.attribute == was.attribute and _span(new, self._rows) == _span(
                was, self._old_rows
            )
            if stands_there and (pointed := self._pointed(name, field, new)):
                return Confirmed(
                    pointed, 0.5, "It stands where the field stood in its row.", caveat=_BY_ORDER
                )
        return None


def _outline(page: Page, rows: Sequence[Node]) -> tuple[bool, ...]:
    """For each text of the usual row, whether it is mostly digits."""
    return mode(
        tuple(2 * sum(map(str.isdigit, run)) > len(run) - 2 for run in page.runs_of(row)) for row in rows
    )


def _span(selection: Selection, rows: Sequence[Node]) -> tuple[int, int]:
    """Which of its row's texts it usually holds."""
    cells = ((row.first_run, cell[0]) for row, cell in zip(rows, selection.cells, strict=True) if cell)
    return mode((node.first_run - start, node.end_run - start) for start, node in cells)


def _is_former(was: Selection, place: Place) -> bool:
    new = place.selection
    return (new.has_struck and not was.has_struck) or not (new.words - was.words).isdisjoint(FORMER)
