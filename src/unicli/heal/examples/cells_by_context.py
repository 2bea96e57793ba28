"""The fields of an `extract` whose cells have moved on, by what stays around them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from statistics import mode

from unicli.formats.extract import Field
from unicli.heal.examples import transforms
from unicli.heal.examples.columns import Standing
from unicli.heal.examples.labels import beside_its_label, form_of, heading_over, headings, is_spelling
from unicli.heal.examples.page_cells import (
    BY_POSITION,
    Pages,
    Place,
    is_former,
    places_in,
    pointed,
    values_of,
)
from unicli.heal.examples.search import Search
from unicli.heal.html import selectors
from unicli.heal.html.field_selector import selector_for
from unicli.heal.html.fields import matched
from unicli.heal.html.page import names
from unicli.heal.html.page.row_group import RowGroup
from unicli.heal.html.page.selection import Selection
from unicli.heal.html.page.tree import Node, Page
from unicli.heal.html.results import Confirmed, FieldChange, NoMatch
from unicli.template.values import to_text
from unicli.values.equality import bits_in, overlap

_A_NUMBER = r"\d[\d.,]*\s?%?"
_BY_ORDER = "No record and no name is as it was, so only the order of its row speaks for it."
_BY_FORM = "No remembered value is in it, so only its form speaks for it."
_HAS_A_RIVAL = "Another list on the page has nearly as many of the remembered values."
_REWORDED = "Its label is worded in another way, and may count something else."


class CellsByContext:
    def __init__(
        self,
        pages: Pages,
        old_rows: Sequence[Node],
        rows: Sequence[Node],
        fields: Mapping[str, Field],
        *,
        is_alone: bool,
    ) -> None:
        self._pages, self._old_rows, self._rows, self._fields = pages, old_rows, rows, fields
        self._is_alone = is_alone
        self._pointed = partial(pointed, pages, self._rows)

    def by_label(self, name: str, standing: Standing[Place]) -> Confirmed | None:
        field, (old, _, real, veil) = self._fields[name], self._pages
        was = old.read(self._old_rows[0], field) if self._is_alone and field.type != "attribute" else []
        # A veiled text matches a pattern only by chance.
        if not was or (veil and field.pattern):
            return None
        read = to_text(values_of(was[:1], Field(pattern=field.pattern))[0])
        if field.type == "number" and field.pattern and (number := re.search(_A_NUMBER, read)):
            read = number[0].strip()
        if not (re.fullmatch(_A_NUMBER, read) or (field.type == "number" and not field.pattern)):
            return None
        beside = partial(beside_its_label, old, was[0], read * bool(field.pattern), real, self._rows[0], veil)
        exact = beside(loosely=False)
        if not (place := exact or (standing.state == "lost" and beside(loosely=True))):
            return None
        node, position = place
        is_whole = not position and (field.type == "number" or form_of(node.text) == form_of(read))
        if not is_whole and field.type != "number" and read.endswith("%"):
            return None
        plain = field._replace(pattern="" if is_whole else transforms.nth_number(position, node.text))
        here = Selection(real, [[node]])
        is_same = values_of([node], field._replace(selector="")) == values_of(
            [node], plain._replace(selector="")
        )
        field = field if is_same and field.type == "number" and all(matched(field, here)) else plain
        if values_of([node], field._replace(selector="")) == standing.values:
            return None
        if not (new_field := self._pointed(name, field, here)):
            return None
        caveat = BY_POSITION * selectors.is_positional(new_field.selector) if exact else _REWORDED
        return Confirmed(new_field, 0.67, "It is the number beside the same label.", caveat=caveat)

    def by_heading(self, name: str, standing: Standing[Place], search: Search[Place]) -> Confirmed | None:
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
            if heading and not new.attribute and not new.nodes[0].unseen and not is_former(was, Place(new))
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
        if widest and (new_field := self._pointed(name, field, widest[0])):
            return Confirmed(new_field, 0.67, "It is the only value of its form under the same heading.")
        return None

    def by_name(self, name: str, standing: Standing[Place], search: Search[Place]) -> Confirmed | None:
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
        new_field = self._pointed(name, field, found.popitem()[1]) if len(found) == 1 else None
        return (
            Confirmed(new_field, 0, "It is the only number whose label has its name.") if new_field else None
        )

    def by_headings_words(
        self, name: str, standing: Standing[Place], search: Search[Place]
    ) -> NoMatch | None:
        """Of columns that were split or reworded, the one that says most of the old heading and the name."""
        field, (old, _, _, veil) = self._fields[name], self._pages
        was = Selection.of(old, self._old_rows, field)
        if standing.state not in ("lost", "refused") or not was.nodes or was.attribute:
            return None
        known = names.words(" ".join([name, *headings(was.nodes[0]) * (not veil)]))
        scores: dict[Selection, int] = {}
        for new in _innermost(place.selection for place in search.sources if not is_former(was, place)):
            over = [*map(names.words, headings(new.nodes[0]))]
            # A share is told by its sign, whatever its heading calls it.
            if over and _is_numeric(was) and _is_numeric(new) and _is_share(was) == _is_share(new):
                is_named = over[-1] <= known or (len(over) > 1 and _is_share(new))
                scores[new] = len(known & frozenset().union(*over)) * is_named
        best = [one for one in scores if 0 < scores[one] == max(scores.values())]
        new_field = self._pointed(name, field, best[0]) if len(best) == 1 else None
        evidence = "Its headings say what the old heading and the field's name did."
        is_new = new_field and (new_field != field or standing.state == "lost")
        return NoMatch(_REWORDED, guess=FieldChange(new_field, 0, evidence)) if new_field and is_new else None

    def by_form(self, name: str, standings: Mapping[str, Standing[Place]]) -> NoMatch | None:
        """Of the values that no other field reads, it was the only one of its form, and one such is there."""
        field, (old, _, real, _) = self._fields[name], self._pages
        was = Selection.of(old, self._old_rows, field)
        if standings[name].state != "lost" or not was.nodes or was.attribute:
            return None
        forms = {form for form in map(form_of, was.values) if "9" in form and form != "9"}

        def fitting(page: Page, rows: Sequence[Node], taken: Iterable[Selection]) -> list[Selection]:
            places = (one.selection for one in places_in(page, rows, with_numbers=False))
            alike = _innermost(one for one in places if one.coverage >= was.coverage / 2 and fits(one))
            read = {place for one in taken for place in one.places}
            return [one for one in alike if read.isdisjoint(one.places) and not is_former(was, Place(one))]

        def fits(one: Selection) -> bool:
            if field.pattern and not one.nodes[0].veiled:
                return all(matched(field, one))
            return forms.issuperset(map(form_of, one.values))

        others = [one for one in self._fields if one != name]
        then = (Selection.of(old, self._old_rows, self._fields[one]) for one in others)
        apart = {other: one for other, one in zip(others, then, strict=True) if one.places != was.places}
        now = (place.selection for one in apart for place in standings[one].sources)
        if (
            len(fitting(old, self._old_rows, apart.values())) != 1
            or len(found := fitting(real, self._rows, now)) != 1
        ):
            return None
        new_field = self._pointed(name, field, found[0])
        evidence = "It is the only value of its form, as the old one was."
        return NoMatch(_BY_FORM, guess=FieldChange(new_field, 0, evidence)) if new_field else None

    def by_members(self, name: str) -> Confirmed | None:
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

    def by_order(self, name: str, search: Search[Place]) -> Confirmed | None:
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
            if stands_there and (new_field := self._pointed(name, field, new)):
                return Confirmed(
                    new_field, 0.5, "It stands where the field stood in its row.", caveat=_BY_ORDER
                )
        return None


def _innermost(selections: Iterable[Selection]) -> list[Selection]:
    """The texts in plain sight, without those that hold another or lack some of its rows."""
    texts = [*{one.places: one for one in selections if not (one.attribute or one.nodes[0].unseen)}.values()]
    whole = [one for one in texts if not any(one.places < other.places for other in texts)]
    return [
        one
        for one in whole
        if not any(
            one is not other and any(node.holds(other.nodes[0]) for node in one.nodes) for other in whole
        )
    ]


def _is_numeric(selection: Selection) -> bool:
    return all(form_of(one).startswith("9") for one in selection.values)


def _is_share(selection: Selection) -> bool:
    return "%" in selection.values[0]


def _outline(page: Page, rows: Sequence[Node]) -> tuple[bool, ...]:
    """For each text of the usual row, whether it is mostly digits."""
    return mode(
        tuple(2 * sum(map(str.isdigit, run)) > len(run) - 2 for run in page.runs_of(row)) for row in rows
    )


def _span(selection: Selection, rows: Sequence[Node]) -> tuple[int, int]:
    """Which of its row's texts it usually holds."""
    cells = ((row.first_run, cell[0]) for row, cell in zip(rows, selection.cells, strict=True) if cell)
    return mode((node.first_run - start, node.end_run - start) for start, node in cells)
