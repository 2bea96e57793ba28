"""Ranking the places where a field may be, in the rows of a list or a table."""

from collections.abc import Iterator
from functools import cache
from math import log
from statistics import fmean

from unicli.formats.extract import Field
from unicli.heal.html.page.row_group import RARE, RowGroup
from unicli.heal.html.page.selection import Selection, Signals, resemblance
from unicli.heal.html.page.text import is_distinctive, is_near, tokens
from unicli.heal.html.scoring.choice import Scored, against, distinct
from unicli.heal.html.scoring.meaning import are_synonyms, refusal
from unicli.heal.matcher.scorer import weights_of
from unicli.values.equality import overlap

#: The best few candidates are also matched backwards, against everything else in the old rows.
_MATCHED_BACK = 6
_NUMERIC = 0.3
_HOPELESS = -3
_REFUSED = -100
#: The agreement of paired records from which a name no longer counts against a candidate.
_PROOF = 0.6


class ListRanker:
    def __init__(self, old: RowGroup, new: RowGroup) -> None:
        self._old, self._new = old, new
        self._pairs = old.same_records(new)
        self._steadiness = cache(self._share_of_names_kept)
        self._signals = cache(self._measure)
        self.variant = "same records" if self._pairs else "other records"
        self._weights = weights_of("column", self.variant)

    def scored(self, name: str, field: Field, old: Selection) -> Iterator[Scored]:
        least = RARE if old.coverage > 4 * RARE else old.coverage / 4
        for new in self._new.columns(multiple=field.multiple, least=least):
            is_readable = not (field.type == "html" and new.attribute)
            if is_readable and self._same_kind(old, new):
                scored = self._score(name, old, new)
                # What a rule refuses stays as a lead for the shortlist.
                yield scored._replace(score=scored.score + _REFUSED * bool(self.refusal(name, old, new)))

    def refusal(self, name: str, old: Selection, new: Selection) -> str:
        signals = self._signals(name, old, new)
        is_proven = signals.get("agreement", 0) >= _PROOF
        if rule := refusal(name, old, new, is_proven=is_proven, in_rows=True):
            return rule
        return "a stranger" if signals["stranger"] > _PROOF else ""

    def rank(self, name: str, field: Field, old: Selection) -> list[Scored]:
        best = distinct(self.scored(name, field, old), self.same_answer)[:_MATCHED_BACK]
        others = self._others(field, old)
        return sorted((self._matched_back(one, others) for one in best), key=lambda one: -one.score)

    def score(self, name: str, field: Field, old: Selection, new: Selection) -> Scored:
        return self._matched_back(self._score(name, old, new), self._others(field, old))

    def is_unrelated(self, found: int, fields: int) -> bool:
        """Whether these rows are another list. Most lists have a link that could pass for a title."""
        return not self._pairs and found * 2 < fields

    @staticmethod
    def same_answer(one: Selection, other: Selection) -> bool:
        """Whether the two agree in every row that both read."""
        agreed = set()
        for mine, theirs in zip(one.row_values, other.row_values, strict=True):
            if mine and theirs:
                if mine != theirs:
                    return False
                agreed.add(mine)
        return len(agreed) > 2 or not one.places.isdisjoint(other.places)

    def _others(self, field: Field, old: Selection) -> list[Selection]:
        columns = self._old.columns(multiple=field.multiple)
        return [other for other in columns if not (old.places & other.places or self.same_answer(old, other))]

    def _matched_back(self, scored: Scored, others: list[Selection]) -> Scored:
        """A column that something else in the old rows explains as well is no evidence for the field."""
        new = scored.selection
        if scored.score < _HOPELESS:
            return scored
        alike = (each for each in others if each.attribute == new.attribute)
        rivals = [self._score("", each, new).score for each in alike]
        return scored._replace(score=against(scored.score, max(rivals))) if rivals else scored

    def _same_kind(self, old: Selection, new: Selection) -> bool:
        if new.attribute in (old.attribute, f"data-{old.attribute}"):
            return True
        is_formal = old.shape.digits > 0.5 and all(len(form) > 3 for form in old.shape.patterns)
        has_same_form = is_formal and old.shape.patterns == new.shape.patterns
        return has_same_form or self._by_value(old, new).get("agreement", 0) > 0.7

    def _score(self, name: str, old: Selection, new: Selection) -> Scored:
        return Scored.of(new, self._signals(name, old, new), self._weights)

    def _measure(self, name: str, old: Selection, new: Selection) -> Signals:
        signals = resemblance(name, old, new) | self._by_value(old, new)
        old_variety, new_variety = (each.variety / len(each.nodes) for each in (old, new))
        old_count, new_count = (len(each.nodes) / each.coverage / len(each.cells) for each in (old, new))
        signals |= {
            "coverage_gap": abs(old.coverage - new.coverage),
            "count_gap": abs(log(old_count / new_count)),
            "variety_gap": abs(old_variety - new_variety) * (min(len(old.values), len(new.values)) > 2),
            "same_kind": float(old.nodes[0].kind == new.nodes[0].kind and len(old.nodes[0].signature) > 1),
            "path": float(self._old.path(old) == self._new.path(new)),
            "leads": _leads(self._old, old) and _leads(self._new, new),
            "relabelled": float(bool(old.label and new.label and not signals["label"])),
            "carrier": self._carrier(old, new),
        }
        return signals | self._by_name(old, new, signals)

    def _by_name(self, old: Selection, new: Selection, signals: Signals) -> Signals:
        is_synonym, steadiness = are_synonyms(old, new), self._steadiness(old)
        is_named = signals["named"] or signals["words"] or (signals["label"] and old.is_labelled)
        had_name = old.words or (old.is_labelled and new.is_labelled)
        is_stranger = bool(had_name) and not (is_named or is_synonym)
        unproven = is_stranger * max(0.0, 1 - signals.get("agreement", 0) / _PROOF)
        unproven *= 1 - signals.get("nearness", 0)
        # "Change" and "Change %" have the same words.
        has_same_label = old.is_labelled and old.label == new.label
        return {
            "same_label": has_same_label,
            # Under its own header, other values more likely mean that the rows were wrongly paired.
            "other_text": signals.get("other_text", 0) * (not has_same_label),
            # Where a redesign leaves no names, the lack of a similar one says nothing.
            "nameless": not (new.words or new.is_labelled) and not steadiness,
            "synonym": float(is_synonym and not is_named),
            # Even where every name changed, one number looks too much like another.
            "stranger": unproven * max(steadiness, signals["renamed"] * (old.shape.digits > _NUMERIC)),
            "vocabulary": signals.get("vocabulary", 0) * (not is_stranger),
        }

    def _share_of_names_kept(self, field: Selection) -> float:
        """Of the rows' other names and headers. Where they stayed, a new name is a new thing."""
        others = (column for column in self._old.columns(multiple=False) if not column.places & field.places)
        was = set(map(_name, others)) - {_name(field)}
        today = set(map(_name, self._new.columns(multiple=False)))
        share = len(was & today) / len(was) if was else 1.0
        return max(0.0, 2 * share - 1)

    def _by_value(self, old: Selection, new: Selection) -> Signals:
        pairs = [(old.row_values[was], new.row_values[now]) for was, now in self._pairs if old.cells[was]]
        if not pairs:
            known = set(old.values)
            return {"vocabulary": fmean(value in known for value in new.values) * (old.shape.digits < 0.5)}
        matches = [_likeness(*pair) for pair in pairs]
        agreed = {was for (was, _), match in zip(pairs, matches, strict=True) if match}
        # Three different numbers in the right rows are as telling as one long text.
        weight = min(1.0, sum(1 if is_distinctive(value) else 1 / 3 for value in agreed))
        share = fmean(matches)
        enough = min(1, len(pairs) / 3)
        if old.shape.digits <= _NUMERIC:
            return {"agreement": share * weight, "other_text": (1 - share) * enough}
        # Veiled numbers are close only by chance.
        near = fmean(was == now or (not old.nodes[0].veiled and is_near(was, now)) for was, now in pairs)
        return {
            "agreement": share * weight,
            "other_numbers": (1 - share) * enough,
            "nearness": max(0.0, 2 * near - 1) * enough,
            "near_amounts": max(0.0, 2 * near - 1) * enough * (min(map(len, old.values)) > 3),
        }

    def _carrier(self, old: Selection, new: Selection) -> float:
        """For an attribute: whether its element still shows the same text, as a link keeps its caption."""
        if not (old.attribute and new.attribute and old.nodes[0].size and new.nodes[0].size):
            return 0.0
        was, now = old.captions, new.captions
        length_gap = abs(was.shape.log_length - now.shape.log_length)
        return self._by_value(was, now).get("agreement", 0) - length_gap / 2


def _leads(group: RowGroup, column: Selection) -> bool:
    """Whether the value is its row's first text, which says what the row is."""
    is_wording = not column.attribute and column.shape.digits <= _NUMERIC
    return is_wording and column.nodes[0].first_run == column.first_row(group.rows).first_run


def _name(column: Selection) -> object:
    return column.label if column.is_labelled else column.nodes[0].signature


def _likeness(was: str, now: str) -> float:
    if was == now:
        return 1.0
    before, after = tokens(was), tokens(now)
    if all(map(str.isdigit, before | after)) and not (before <= after or after <= before):
        return 0.0  # Two dates of one year have much in common.
    similarity = overlap(before, after)
    return similarity * 0.7 if similarity > 0.65 else 0.0
