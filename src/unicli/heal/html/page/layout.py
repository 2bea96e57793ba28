"""Where things stand in a page about one thing, measured from its title and its main text."""

import re
from collections import Counter
from functools import cache
from itertools import islice, pairwise
from math import log, log1p
from statistics import fmean, median_low

from unicli.heal.html.page import names, structured_data
from unicli.heal.html.page.repeats import repeated
from unicli.heal.html.page.selection import Selection, Signals
from unicli.heal.html.page.text import tokens
from unicli.heal.html.page.tree import HEADINGS, Node, Page
from unicli.values import vocabulary
from unicli.values.equality import overlap

_FOLDERS = re.compile(r"(?:https?://[^/]+)?(/[^?#]*)/[^/]")
#: Names of the boxes that stand around a page's subject.
_ASIDES = names.words(" ".join(vocabulary.ASIDES) + " comment teaser footer menu nav share social newsletter")
_PROSE_LENGTH = 60
_SECTION_LENGTH = 40


class PageLayout:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.facts = structured_data.facts_of(page)
        visible = [node for node in page.nodes if node.size]
        self.kinds = Counter(node.kind for node in visible)
        self.first_of_kind = {node.kind: node for node in reversed(visible)}
        self.runs = frozenset(page.runs)
        #: How much text stands outside the menus, sidebars and footers.
        self.substance = sum(n.size - sum(c.size for c in n.children) for n in visible if not n.marginal)
        self._main = _main_text(visible)
        self._titles = structured_data.titles(self.facts)
        self._origin = _title(visible, self._titles) or self._main or page.root
        self.traits, self.warnings = cache(self._traits), cache(self._warnings)
        self.texts, self.lists = cache(self._texts), cache(self._lists)

    def _texts(self, row: Node) -> list[Selection]:
        innermost = (node for node in self.page.within(row) if node.size and node.layers[-1] is node)
        return [Selection(self.page, [[node]]) for node in innermost]

    def _lists(self, row: Node) -> list[Selection]:
        groups = repeated(node for node in self.page.within(row) if node.size)
        selections = (Selection(self.page, [group]) for group in groups)
        return list({selection.places: selection for selection in selections}.values())

    def _traits(self, selection: Selection) -> Signals:
        """Measures that should be about the same on both pages. More of one and less are weighed apart."""
        nodes, main = selection.nodes, self._main
        texts = [node.value(selection.attribute) for node in selection.sample]
        distance = nodes[0].offset - self._origin.offset
        tags = selection.tags.union(above.tag for above in islice(nodes[0].ancestors(), 3))
        return {
            "distance": log1p(abs(distance) / 100),
            "below_title": distance > 0,
            "in_main": fmean(bool(main and main.holds(node)) for node in selection.sample),
            "heading": not tags.isdisjoint(HEADINGS),
            "top_heading": "h1" in tags,
            "list_item": "li" in tags,
            "title": structured_data.agreement(selection, self._titles),
            "namesakes": log1p(self.kinds[nodes[0].kind] / len(nodes)),
            "single": len(nodes) == 1,
            "count": log(len(nodes)),
            "volume": log1p(sum(node.size or len(node.value(selection.attribute)) for node in nodes)),
            "spread": log(median_low(_gaps(nodes))),
            "word_count": fmean(log(text.count(" ") + 1) for text in texts),
            "digit_first": fmean(text[:1].isnumeric() for text in texts),
            "small_first": fmean(text[:1].islower() for text in texts),
            "all_capitals": fmean(map(str.isupper, texts)),
            "punctuation": fmean(bool(re.search(r"[^\w\s].", text)) for text in texts),
        }

    def _warnings(self, selection: Selection) -> Signals:
        """Measures that speak against a candidate only as far as it has more of them than the field had."""
        nodes, sample, gaps = selection.nodes, selection.sample, _gaps(selection.nodes)
        first, outer = nodes[0], nodes[0].layers[0]
        series = outer.parent.child_signatures[outer.signature] if outer.parent and len(sample) == 1 else 1
        return {
            "after_main": bool(self._main and first.index >= self._main.end),
            "named_aside": fmean(map(self._is_named_as_an_aside, sample)),
            "caption": fmean(node.captioned for node in sample),
            "series": log(min(series, 6) or 1),
            "leads_away": any("target" in node.attrs for node in first.layers),
            "markers": _has_markers(selection),
            "pieces": fmean(log(max(1, node.end_run - node.first_run)) for node in sample),
            "later": self.first_of_kind.get(first.kind, first) is not first,
            "left_out": _left_out(selection),
            "repeats": selection.repetition,
            # One member that does not belong makes the whole list wrong.
            "aside": any(node.marginal or node.captioned or node.hidden for node in nodes),
            "labels": any(node.text.endswith(":") for node in nodes),
            "odd_member": len({node.signature for node in nodes}) > 1,
            "odd_parent": len({(node.layers[0].parent or node).signature for node in nodes}) > 1,
            "stray": max(0.0, log(max(gaps[0], gaps[-1]) / median_low(gaps))),
        }

    def _is_named_as_an_aside(self, node: Node) -> bool:
        """The name of what holds most of the page, such as `with-sidebar`, is not about one part of it."""
        return any(box.size * 2 < self.substance and box.words & _ASIDES for box in (node, *node.ancestors()))


def section(selection: Selection) -> str:
    """The short heading that the value stands under."""
    heading = selection.nodes[0].heading
    return heading.text if heading and heading.tag != "h1" and heading.size < _SECTION_LENGTH else ""


def destination(selection: Selection) -> frozenset[str]:
    """The words in the folders that a link leads to, such as `people` in `/people/jane`."""
    link = next((node for node in selection.nodes[0].layers if node.tag == "a"), None)
    folders = _FOLDERS.match(link.attrs.get("href", "")) if link else None
    return names.words(folders[1]) if folders else frozenset()


def _title(nodes: list[Node], titles: list[structured_data.Fact]) -> Node | None:
    def merit(node: Node) -> float:
        stated = max((overlap(tokens(node.text), fact.tokens) for fact in titles), default=0)
        # The last step of a breadcrumb trail says the same.
        return stated + (node.tag == "h1") / 2 - (node.marginal or node.layers[0].tag == "li") / 2

    best = max((node for node in nodes if node.tag in HEADINGS), key=merit, default=None)
    return best if best and merit(best) >= 0.3 else None


def _main_text(nodes: list[Node]) -> Node | None:
    """The element that most directly holds the most prose."""
    prose: Counter[Node] = Counter()
    for node in nodes:
        is_prose = node.tag in ("p", "li") and node.size > _PROSE_LENGTH and not node.layers[-1].linked
        if is_prose and not node.marginal:
            for share, above in zip((4, 3, 1), node.layers[0].ancestors(), strict=False):
                prose[above] += share * node.size
    return max(prose, key=prose.__getitem__, default=None)


def _has_markers(selection: Selection) -> bool:
    """Whether each member opens with the same words of the template, such as a bullet or "Step 2"."""
    runs = map(selection.page.runs_of, selection.sample)
    first, *others = (re.sub(r"\d+", "", each[0]) * (len(each) > 1) if each else "" for each in runs)
    return bool(first) and set(others) == {first}


def _gaps(nodes: list[Node]) -> list[int]:
    """The text between a list's members, padded so that a few characters make no difference."""
    return [30 + max(0, other.offset - one.offset - one.size) for one, other in pairwise(nodes)] or [30]


def _left_out(selection: Selection) -> float:
    """The share of its members' siblings of the same tag that a list leaves out."""
    members = {node.layers[0] for node in selection.nodes}
    parents, tag = {node.parent for node in members}, selection.nodes[0].layers[0].tag
    siblings = sum(parent.child_tags[tag] for parent in parents if parent)
    return max(0.0, 1 - len(members) / max(siblings, 1)) * (len(members) > 1)
