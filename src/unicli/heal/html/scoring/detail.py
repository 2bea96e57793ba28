"""Ranking the places where a field may be, on a page about one thing."""

from collections.abc import Iterable, Iterator
from itertools import islice
from statistics import fmean

from unicli.formats.extract import Field
from unicli.heal.html.page import names, structured_data
from unicli.heal.html.page.layout import PageLayout, destination, section
from unicli.heal.html.page.repeats import repeated
from unicli.heal.html.page.selection import Selection, Signals, may_hold_value, resemblance
from unicli.heal.html.page.text import is_distinctive, tokens
from unicli.heal.html.page.tree import Node
from unicli.heal.html.scoring.choice import Scored, distinct
from unicli.heal.html.scoring.meaning import is_named_otherwise, refusal
from unicli.heal.matcher.scorer import weights_of
from unicli.values.equality import overlap

#: How many times longer or shorter than the old value a candidate may be.
_STRETCH = 8
_SAME_SUBJECT = 0.6
#: A page about something else, with this many times less text, is taken for an error or a login page.
_SHRUNK = 8
_BOXES = 8
_NUMERIC = 0.3


class DetailRanker:
    def __init__(self, before: PageLayout, today: PageLayout, row: Node) -> None:
        self._before, self._today, self._row = before, today, row
        sameness = structured_data.sameness(before.page, today.page, before.facts, today.facts)
        self.same_subject = sameness >= _SAME_SUBJECT
        #: How much of the template stayed. The more did, the more surely its other parts keep their meaning.
        self._template_kept = overlap(*({k for k in side.kinds if k[-1][1:]} for side in (before, today)))

    def is_unrelated(self, found: int, fields: int) -> bool:
        """Whether today's page is of another sort. Any page has a heading that could pass for a title."""
        if self.same_subject or found * 2 > fields > 1:
            return False
        has_shrunk = self._today.substance * _SHRUNK < self._before.substance
        is_same_sort = structured_data.is_same_sort(self._before.facts, self._today.facts)
        return has_shrunk or (found * 2 < fields and not is_same_sort) or self._asks_for_password

    def rank(self, name: str, field: Field, old: Selection) -> list[Scored]:
        return distinct(self.scored(name, field, old), self.same_answer)

    def scored(self, name: str, field: Field, old: Selection) -> Iterator[Scored]:
        allowed = (new for new in self.candidates(field, old) if not self.refusal(name, old, new))
        return self._scored(name, field, old, allowed)

    def variant(self, field: Field) -> str:
        return ("many" if field.multiple else "one") + ("" if self.same_subject else ", other record")

    def refusal(self, name: str, old: Selection, new: Selection) -> str:
        is_proven = self.same_subject and old.values == new.values
        return refusal(name, old, new, is_proven=is_proven, in_rows=False)

    def score(self, name: str, field: Field, old: Selection, new: Selection) -> Scored:
        return next(self._scored(name, field, old, [new]))

    @staticmethod
    def same_answer(one: Selection, other: Selection) -> bool:
        return one.values == other.values and (one.places == other.places or one.is_distinctive)

    @property
    def _asks_for_password(self) -> bool:
        was, now = (side.page.select("input[type=password]") for side in (self._before, self._today))
        return bool(now and not was) and self._today.substance < self._before.substance / 2

    def _scored(
        self, name: str, field: Field, old: Selection, candidates: Iterable[Selection]
    ) -> Iterator[Scored]:
        before, today = self._before, self._today
        expected = structured_data.Expectations(name, old, before.facts, today.facts)
        traits, warnings = before.traits(old), before.warnings(old)
        weights = weights_of("page_field", self.variant(field))
        for new in candidates:
            signals = resemblance(name, old, new) | expected.signals(new)
            signals |= self._by_value(old, new) | self._by_history(old, new) | self._by_name(name, old, new)
            for key, now in today.traits(new).items():
                signals[f"{'more' if now > traits[key] else 'less'}_{key}"] = abs(now - traits[key])
            for key, now in today.warnings(new).items():
                signals[f"more_{key}"] = max(0, now - warnings[key])
            # The old page may have listed today's record too, so a text that is named as the field is spared.
            signals["known_text"] *= not (signals["named_box"] or signals["leads_to_name"])
            if signals.get("same_value") == 1:  # remembered members belong, however they are built
                signals |= {"more_odd_member": 0, "more_odd_parent": 0}
            yield Scored.of(new, signals, weights)

    def _by_name(self, name: str, old: Selection, new: Selection) -> Signals:
        wanted, heading, first = names.words(name), section(new), new.nodes[0]
        is_named = bool(wanted & names.words(heading))
        # One number or one word looks too much like another to outweigh a name.
        is_terse = old.shape.digits > _NUMERIC or " " not in "".join(old.values[:6])
        return {
            "named_section": is_named,
            "other_section": not is_named and heading != section(old) and heading in self._before.runs,
            "named_box": any(wanted & box.words for box in (first, *islice(first.ancestors(), _BOXES))),
            "leads_to_name": bool(wanted & destination(new)),
            "same_sequel": overlap(*(tokens(one.page.run(one.nodes[-1].end_run)) for one in (old, new))) ** 2,
            "named_otherwise": is_terse and is_named_otherwise(name, old, new),
        }

    def _by_value(self, old: Selection, new: Selection) -> Signals:
        members = overlap(frozenset(old.values), frozenset(new.values))
        equal = members * (len(old.values) == len(new.values))
        if not old.is_distinctive:
            return {"same_short_value": equal * self.same_subject}
        if not self.same_subject:
            idiom = overlap(old.trigrams, new.trigrams) if len(old.nodes) > 1 else 0
            return {"same_value_elsewhere": equal, "same_idiom": idiom}
        similar = overlap(old.tokens, new.tokens)
        lacking = self._today.runs.intersection(old.values).difference(new.values)
        text = "\n".join(new.values)
        return {
            "same_value": members,
            "similar_value": similar**2,
            "shortened": len(old.nodes) == 1 and new.tokens < old.tokens,
            "other_value": 1 - similar,
            "left_behind": any(is_distinctive(value) and value not in text for value in lacking),
        }

    def _by_history(self, old: Selection, new: Selection) -> Signals:
        """A candidate that the old page already had, beside the field, is something else."""
        own, kinds = ({layer.kind for layer in each.layers} for each in (old, new))
        return {
            "same_kind": float(bool(own & kinds)),
            "known_kind": self._template_kept * (not own & kinds and any(map(self._before.kinds.get, kinds))),
            "known_text": fmean(self._was_elsewhere(node, old) for node in new.sample) * (not new.attribute),
        }

    def _was_elsewhere(self, node: Node, old: Selection) -> bool:
        """Whether the old page had this text outside the field. A short number may recur by chance."""
        if (node.size < 8 and node.text[:1].isdigit()) or node.text in old.values:
            return False
        runs = self._today.page.runs[node.first_run : min(node.end_run, node.first_run + 20)]
        known = sum(len(run) for run in runs if run in self._before.runs and run not in old.runs)
        return known > node.size * 0.8

    def candidates(self, field: Field, old: Selection) -> Iterator[Selection]:
        like, today, row = old.nodes[0], self._today, self._row
        if old.attribute or like.unseen:
            holders = [n for n in today.page.within(row) if n.tag == like.tag or not n.unseen]
            for attribute in (old.attribute, f"data-{old.attribute}"):
                nodes = [n for n in holders if (attribute or n.tag == like.tag) and n.value(attribute)]
                groups = repeated(nodes) if field.multiple else [(node,) for node in nodes]
                yield from (Selection(today.page, [group], attribute) for group in groups)
        else:
            size = fmean(node.size for node in old.nodes) + 2
            for selection in today.lists(row) if field.multiple else today.texts(row):
                if 1 / _STRETCH < (fmean(node.size for node in selection.sample) + 2) / size < _STRETCH:
                    yield selection
        if not field.multiple and field.type != "html" and self.same_subject:
            yield from self._other_forms(old)

    def _other_forms(self, old: Selection) -> Iterator[Selection]:
        """Text that became an attribute, or the reverse. Only an equal value shows that it is of one kind."""
        if old.attribute:
            yield from (text for text in self._today.texts(self._row) if text.values == old.values)
        for node in self._today.page.within(self._row):
            for attribute, content in node.attrs.items():
                if content == old.values[0] and attribute != old.attribute and may_hold_value(attribute):
                    yield Selection(self._today.page, [[node]], attribute)
