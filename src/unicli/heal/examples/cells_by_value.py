"""The fields of an `extract`, by the remembered cells that they give."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from unicli.formats.extract import Field
from unicli.heal.data.conversions import converted
from unicli.heal.examples import transforms
from unicli.heal.examples.cells_by_context import CellsByContext
from unicli.heal.examples.columns import Standing, better
from unicli.heal.examples.page_cells import (
    BY_POSITION,
    LINKS,
    MOST_ROWS,
    WRITERS,
    Pages,
    Place,
    Writer,
    as_read,
    is_former,
    places_in,
    pointed,
    texts_of,
    values_of,
)
from unicli.heal.examples.search import Examples, Found, Search
from unicli.heal.html import selectors
from unicli.heal.html.page.selection import Selection
from unicli.heal.html.page.tree import Node
from unicli.heal.html.results import Confirmed, NoMatch, Relocation
from unicli.template.values import to_text

_TRIED = 6
_HAD_A_TWIN = "The page showed this value twice, and one record cannot show that both places mean the same."
_OLD_LINK = "It holds the remembered link, but one record cannot show that the link has not moved on."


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
        self._pointed = partial(pointed, pages, self._rows)
        self._context = CellsByContext(pages, old_rows, self._rows, fields, is_alone=self._is_alone)

    def corrected(self, found: Relocation, refused: Collection[str]) -> Relocation:
        """`found`, after each field has been held against the examples."""
        standings = {name: self._standing(name, found, name in refused) for name in self._fields}
        search, asked = None, [name for name in self._fields if self._is_in_question(name, standings)]
        for name in asked if self._rows else ():
            search = search or self._search(standings)
            column, standing = self._examples.get(name), standings[name]
            change = next(self._by_value(name, search, standing), None) if column and search.pairs else None
            change = (
                self._context.by_label(name, standing)
                or change
                or self._context.by_heading(name, standing, search)
            )
            if change := change or self._context.by_name(name, standing, search):
                found = found.confirming(name, change)
            elif guess := self._guess(name, found.unresolved.get(name), standings, search):
                found = found._replace(unresolved=found.unresolved | {name: guess})
            elif column and standing.state != "lost" and (why := search.objection(column, standing.values)):
                found = found._replace(unresolved=found.unresolved | {name: NoMatch(why)})
        for name in [name for name in found.unresolved if self._fields[name].multiple and self._rows]:
            if change := self._context.by_members(name):
                found = found.confirming(name, change)
        if search and not search.pairs and found.container and 2 * len(found.unresolved) > len(self._fields):
            for name in found.unresolved:
                if change := self._context.by_order(name, search):
                    found = found.confirming(name, change)
        return found._replace(is_reordered=bool(found.container and search and not search.is_in_order))

    def _guess(
        self, name: str, lost: NoMatch | None, standings: Mapping[str, Standing[Place]], search: Search[Place]
    ) -> NoMatch | None:
        guess = self._context.by_headings_words(name, standings[name], search)
        if not (guess or (lost and lost.guess)):
            guess = self._context.by_form(name, standings)
        return guess and guess._replace(shortlist=lost.shortlist if lost else ())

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
            place: texts_of(place.selection) for standing in standings.values() for place in standing.sources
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
        options = better(search, column, standing, partial(is_former, was), pattern)
        best = [one for one in options if one.records - one.hits == options[0].records - options[0].hits]
        best.sort(
            key=lambda one: (
                bool(one.conversion and not one.conversion.pattern),
                one.sources[0] not in standing.sources,
            )
        )
        for write in WRITERS:
            for found in best[:_TRIED]:
                change = self._change(name, found, write)
                if change and self._holds(change, column, search, found):
                    is_placed = self._is_alone and selectors.is_positional(change.field.selector)
                    has_twin = self._is_alone and standing.state == "lost" and self._had_a_twin(was)
                    is_link = change.field.type == "attribute" and change.field.attribute in LINKS
                    if is_link and change.conversion and change.conversion.description == transforms.RECASED:
                        change = change._replace(conversion=None)  # The old spelling would lead nowhere.
                    caveat = _HAD_A_TWIN * has_twin or BY_POSITION * is_placed or _OLD_LINK * is_overruled
                    yield change._replace(caveat=change.caveat or caveat)

    def _had_a_twin(self, was: Selection) -> bool:
        value, (node, *_) = was.values[0], was.nodes
        others = (one for one in self._pages.old.nodes if not (node.holds(one) or one.holds(node)))
        runs = (run for n, run in enumerate(self._pages.old.runs) if not node.first_run <= n < node.end_run)
        return any(value in run for run in runs) or any(
            value in text for one in others for text in one.attrs.values()
        )

    def _change(self, name: str, found: Found[Place], write: Writer) -> Confirmed | None:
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

    def _holds(self, change: Confirmed, column: Examples, search: Search[Place], found: Found[Place]) -> bool:
        """Whether the field, as `extract` reads it, gives what the search saw."""
        if change.parts:
            return True
        values = converted(change.conversion, values_of(self._rows, change.field))
        return search.agreement(column, values)[0] >= found.hits
