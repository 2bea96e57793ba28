"""Deciding, for each field, whether it stays, moves or is unresolved."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import islice
from statistics import fmean

from unicli.formats.extract import Field, raw_value
from unicli.heal.html import selectors
from unicli.heal.html.field_selector import selector_for
from unicli.heal.html.page.layout import PageLayout
from unicli.heal.html.page.row_group import RowGroup
from unicli.heal.html.page.selection import Selection
from unicli.heal.html.page.text import excerpt
from unicli.heal.html.page.tree import Node
from unicli.heal.html.results import FieldChange, NoMatch, Option
from unicli.heal.html.scoring.choice import Scored, confidence, doubt
from unicli.heal.html.scoring.detail import DetailRanker
from unicli.heal.html.scoring.listing import ListRanker
from unicli.heal.matcher.scorer import SHORTLIST

#: A selector that still matches is given up when its score is below this, or another's is that far ahead.
_CONTRADICTED = -1.5
_OUTDONE = 3.0
#: How far ahead a field must be to keep an element that another field wants too.
_CLAIM = 2.0
_EXAMPLES = 3
_LIKELY = 0.5

Verdict = FieldChange | NoMatch


class FieldMatch:
    """The fields of an old table, matched one to one with what the first `seen` of today's rows hold."""

    def __init__(
        self, old: RowGroup, new: RowGroup, fields: Mapping[str, Field], seen: int, *, moved: bool = False
    ) -> None:
        self._fields = fields
        self._new = RowGroup(new.page, new.rows[:seen]).sample()
        examined = set(self._new.rows)
        self._unexamined = [row for row in new.rows[:seen] if row not in examined]
        self._withheld = new.rows[seen:]
        old = old.sample(_rows_to_compare(old, self._new, fields))
        is_detail = len(old.rows) == len(new.rows) == 1 and not old.rows[0].tag == new.rows[0].tag == "tr"
        self.ranker = (
            DetailRanker(PageLayout(old.page), PageLayout(new.page), new.rows[0])
            if is_detail
            else ListRanker(old, self._new)
        )
        #: Outside the one container that it was written for, a selector may match anything.
        self._trusts_selectors = not (moved and is_detail)
        selections = {name: Selection.of(old.page, old.rows, field) for name, field in fields.items()}
        #: A field that the old page did not have cannot be looked for.
        self._old = {name: selection for name, selection in selections.items() if selection.nodes}
        self._current = {name: Selection.of(new.page, self._new.rows, fields[name]) for name in self._old}
        self._patterned = {name for name, was in self._old.items() if _has_working_pattern(fields[name], was)}
        self._candidates = cache(self._find_candidates)
        self._intact = {name: self._current[name] for name in self._old if self._is_intact(name)}
        self._ranked = {name: self._rank(name) for name in self._old if name not in self._intact}
        self._doubts = {name: self._doubt(name) for name in self._ranked}
        named = [name for name in self._intact if not selectors.is_fragile(fields[name].selector)]
        if not named and self.ranker.is_unrelated(len(self.found()), len(self._old)):
            self._doubts = dict.fromkeys(self._ranked, "too little of the remembered page is in this one")

    def found(self) -> dict[str, Selection]:
        """Where each field is today, as far as that is sure."""
        sure = (name for name in self._ranked if not self._doubts[name])
        return self._intact | {name: self._ranked[name][0].selection for name in sure}

    def verdicts(self) -> dict[str, Verdict]:
        """What to do about each field, except those that turn out to be where they were."""
        found = self.found()
        unmoved = {name for name in found if found[name].places == self._current[name].places}
        return {name: self._verdict(name) for name in self._ranked if name not in unmoved}

    def _is_intact(self, name: str) -> bool:
        """Whether a field surely needs no repair. A selector that matches may have slid to something else."""
        field, old, current = self._fields[name], self._old[name], self._current[name]
        if not current.nodes:
            others = (*self._unexamined, *self._withheld) if old.coverage < 1 else ()
            return any(self._new.page.read(row, field) for row in others)
        if current.values == old.values:
            return True
        if not self._trusts_selectors or self._misses_pattern(name, current):
            return False
        if old.attribute and old.variety > 2 and len(current.nodes) > 2 and current.variety == 1:
            return False  # A placeholder, as where images have begun to load lazily.
        if _has_changed_column(old, current):
            return False
        is_same_markup = current.kinds <= old.kinds
        if not selectors.is_fragile(field.selector):
            is_doubled = field.multiple and current.repetition > old.repetition + 0.4
            return (is_same_markup and not is_doubled) or self._is_still_credible(name)
        if old.is_labelled and old.label != current.label:
            return False
        is_as_long = abs(old.shape.log_length - current.shape.log_length) < 1.3
        if isinstance(self.ranker, DetailRanker) and is_same_markup and is_as_long:
            return True
        return self._is_still_credible(name)

    def _is_still_credible(self, name: str) -> bool:
        """Whether what the selector reads today is credible, and no other answer is far more so."""
        old, current = self._old[name], self._current[name]
        if self.ranker.refusal(name, old, current):
            return False
        score = self.ranker.score(name, self._fields[name], old, current).score
        # Yesterday's number often stays on show, as a former price or rank does.
        if old.shape.digits > 0.4 or (old.is_labelled and old.label == current.label):
            return score > _CONTRADICTED
        return score > _CONTRADICTED and all(
            rival.score < score + _OUTDONE or rival.selection.values == current.values
            for rival in self._candidates(name)
        )

    def _misses_pattern(self, name: str, selection: Selection) -> bool:
        return name in self._patterned and not any(matched(self._fields[name], selection))

    def _find_candidates(self, name: str) -> list[Scored]:
        ranked = self.ranker.rank(name, self._fields[name], self._old[name])
        # What the field's pattern cannot read is kept only as a lead.
        return [each for each in ranked if not self._misses_pattern(name, each.selection)] or ranked

    def _rank(self, name: str) -> list[Scored]:
        taken = [selection for other, selection in self._intact.items() if self._differed(name, other)]
        return [
            each for each in self._candidates(name) if not any(_collide(each.selection, t) for t in taken)
        ]

    def _differed(self, name: str, other: str) -> bool:
        return not self._old[name].places & self._old[other].places and (
            self._old[name].values != self._old[other].values
        )

    def _doubt(self, name: str) -> str:
        """Why the best candidate will not do, or "" if it will."""
        ranked = self._ranked[name]
        if reason := doubt(ranked):
            return reason
        best = ranked[0]
        if self._misses_pattern(name, best.selection):
            return "its pattern finds nothing in its best candidate"
        for other, theirs in self._ranked.items():
            is_close = theirs and self._differed(name, other) and best.score < theirs[0].score + _CLAIM
            if is_close and _collide(best.selection, theirs[0].selection):
                return f"its best candidate fits the field {other} as well"
        return ""

    def _verdict(self, name: str) -> Verdict:
        ranked, reason = self._ranked[name], self._doubts[name]
        change = self._change(name, ranked) if not reason or confidence(ranked) > _LIKELY else None
        if change and not reason:
            return change
        options = (self._option(name, scored.selection) for scored in ranked[:SHORTLIST])
        return NoMatch(reason or selectors.NO_LASTING_SELECTOR, tuple(options), change)

    def _change(self, name: str, ranked: list[Scored]) -> FieldChange | None:
        for selection in (ranked[0].selection, *ranked[0].twins):
            if (selector := self._selector(name, selection)) is not None:
                field = selection.as_field(self._fields[name], selector)
                return FieldChange(field, confidence(ranked), ranked[0].explanation())
        return None

    def _option(self, name: str, selection: Selection) -> Option:
        selector = self._selector(name, selection)
        if selector is None:
            selector = selectors.literal_selector(selection.nodes[0], selection.first_row(self._new.rows))
        return Option(selector, excerpt(selection.values[0]))

    def _selector(self, name: str, selection: Selection) -> str | None:
        field = self._fields[name]
        if field.type == "html":
            selection = _as_wrapped(selection, self._old[name].nodes[0])
        return selector_for(selection, self._new.rows, field, name, self._unexamined)


def _rows_to_compare(old: RowGroup, new: RowGroup, fields: Mapping[str, Field]) -> Iterator[Node]:
    """The old rows that show a record of `new`, and a few that have each field."""
    yield from (old.rows[was] for was, _ in old.same_records(new))
    for field in fields.values():
        yield from islice((row for row in old.rows if old.page.read(row, field)), _EXAMPLES)


def _has_changed_column(old: Selection, current: Selection) -> bool:
    """Whether a selector now reads under another header, and not under its own header's new wording."""
    if not (old.is_labelled and current.is_labelled) or old.label == current.label:
        return False
    return old.label in current.page.runs or current.label in old.page.runs


def _has_working_pattern(field: Field, old: Selection) -> bool:
    """A veiled value matches a pattern only by chance."""
    return bool(field.pattern) and not old.nodes[0].veiled and fmean(matched(field, old)) > 0.5


def matched(field: Field, selection: Selection) -> list[bool]:
    """For a sample of the values, whether the field's pattern finds anything."""
    from unicli.template.engine import each_text

    pointed = selection.as_field(field, "")
    texts = [raw_value(node.element, pointed) or "" for node in selection.sample]
    return each_text("(text, _, {pattern}) => text.match(pattern) !== null", texts, pattern=field.pattern)


def _collide(one: Selection, other: Selection) -> bool:
    return len(one.places & other.places) * 2 > len(one.places)


def _as_wrapped(selection: Selection, old: Node) -> Selection:
    """For a field that reads markup: the wrappers that hold as many layers of it as the old element did."""
    inside = len(old.layers) - old.layers.index(old)
    cells = [[node.layers[-min(inside, len(node.layers))] for node in cell] for cell in selection.cells]
    return Selection(selection.page, cells)
