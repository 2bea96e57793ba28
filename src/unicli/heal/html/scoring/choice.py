"""From signals to a choice: a score, the lead over the runner-up, and the reason in words."""

from collections.abc import Callable, Iterable, Sequence
from math import exp, log1p
from typing import NamedTuple

from unicli.heal.html.page.selection import Selection, Signals
from unicli.heal.html.page.text import excerpt
from unicli.heal.html.page.tree import CAPTIONS, Node
from unicli.heal.html.results import NoMatch, Option, SelectorChange
from unicli.heal.html.selectors import NO_LASTING_SELECTOR, literal_selector
from unicli.heal.matcher.scorer import SHORTLIST, SURE, Weights, probability, reasons, weigh

#: Rivals below these have no effect on the confidence.
_CONSIDERED = 40

_REASONS = {
    "same_value": "holds the remembered value",
    "same_short_value": "holds the remembered value",
    "similar_value": "holds much of the remembered text",
    "agreement": "holds the remembered values in the same records",
    "nearness": "holds nearly the remembered numbers in the same records",
    "vocabulary": "holds values that the field had before",
    "exact_tie": "matches the structured data that matched the old value",
    "within_fact": "matches the page's structured data",
    "records": "holds one remembered record",
    "fields": "holds the row's fields",
    "inner_words": "has parts with similar names",
    "same_name": "has the same accessible name",
    "purpose": "has the same identifying attribute",
    "caption": "has the same caption",
    "described": "is named for what the old one said",
    "role": "has the same role",
    "neighbours": "stands by the same text",
    "parts": "is built of the same parts",
    "same_label": "has the same label",
    "label": "has the same label",
    "named_section": "stands under a heading with the field's name",
    "stated": "matches the page's structured data",
    "words": "has a similar name",
    "named": "is named like the field",
    "surroundings": "stands among similar names",
    "tags": "has the same markup",
    "path": "stands in the same place",
    "pattern": "has values of the same form",
}


class Scored(NamedTuple):
    """One candidate. Its score is the log of its odds against "the field is gone"."""

    selection: Selection
    score: float
    signals: Signals
    evidence: Signals
    #: Other likely places that give the very same values.
    twins: tuple[Selection, ...] = ()

    @classmethod
    def of(cls, selection: Selection, signals: Signals, weights: Weights) -> "Scored":
        evidence = weigh(signals, weights)
        return cls(selection, sum(evidence.values()), signals, evidence)

    def explanation(self, subject: str = "The element") -> str:
        *others, last = reasons(self.evidence, _REASONS) or ["is the only one of its kind"]
        return f"{subject} {', '.join(others)} and {last}." if others else f"{subject} {last}."


def distinct(candidates: Iterable[Scored], same: Callable[[Selection, Selection], bool]) -> list[Scored]:
    """The best candidate for each different answer, best first."""
    kept: list[Scored] = []
    for candidate in sorted(candidates, key=lambda scored: -scored.score)[:_CONSIDERED]:
        selection = candidate.selection
        place = next((n for n, better in enumerate(kept) if same(better.selection, selection)), None)
        if place is None:
            kept.append(candidate)
        elif candidate.score > 0 and selection.values == kept[place].selection.values:
            kept[place] = kept[place]._replace(twins=(*kept[place].twins, selection))
    return kept


def confidence(ranked: Sequence[Scored]) -> float:
    return probability([scored.score for scored in ranked])


def doubt(ranked: Sequence[Scored], sure: float = SURE) -> str:
    """Why the first of `ranked` will not do, or "" if it will."""
    if confidence(ranked[:1]) < sure:
        return "nothing on the page is enough like it; it may be gone"
    return "no candidate has a clear lead over the next" if confidence(ranked) < sure else ""


def against(score: float, rival: float) -> float:
    """Lowers `score` by the odds, `rival`, that the candidate is another of the old page's elements."""
    return score - max(rival, 0) - log1p(exp(-abs(rival)))


def decide(
    ranked: Sequence[Scored], sure: float, selector_of: Callable[[list[Node]], str | None], subject: str
) -> SelectorChange | NoMatch:
    """A selector for the best of `ranked`, or the reason against it and a shortlist."""
    reason = doubt(ranked, sure)
    if not reason and (selector := selector_of(ranked[0].selection.nodes)):
        return SelectorChange(selector, confidence(ranked), ranked[0].explanation(subject))
    options = [
        Option(selector_of(nodes) or literal_selector(nodes[0], None), excerpt(_caption(nodes[0])))
        for nodes in (scored.selection.nodes for scored in ranked[:SHORTLIST])
    ]
    return NoMatch(reason or NO_LASTING_SELECTOR, tuple(options))


def _caption(node: Node) -> str:
    return node.text or next(filter(None, map(node.attrs.get, (*CAPTIONS, "name"))), "")
