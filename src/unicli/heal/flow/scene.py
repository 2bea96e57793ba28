"""The page that a step met then, beside the one that it meets today."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property

from unicli.adapter.source import PatchRefused
from unicli.adapter.steps import ON_A_PAGE, Step, strings_in, walk
from unicli.contract.inputs import veiled_page
from unicli.contract.interface_words import INTERFACE_WORDS
from unicli.contract.veil_page import stand_in
from unicli.errors import AdapterError, KeyPath
from unicli.formats.extract import Field
from unicli.heal.draft import Draft
from unicli.heal.flow.matching import matches, texts_of
from unicli.heal.html.page import names
from unicli.heal.html.page.tree import Node, Page
from unicli.pipeline.lookups import lookups, rendered
from unicli.pipeline.state import Run
from unicli.template.syntax import OPEN, parse_template
from unicli.values.equality import overlap

_FEWEST_TEXTS = 5
_SPELLINGS = (
    *("", " | lowercase", " | slugify"),
    *(
        f"{case} | replace(/{marks}/, '{joint}')"
        for case in ("", " | lowercase")
        for marks, joint in ((r"\W+", "-"), (r"\W+", "_"), (r"\W+", ""), (r"\W|_", ""))
    ),
)
_OFFSET = re.compile(r"\s*[+-]\s*\d+(?=\s*}}$)")


class Scene:
    """Today's page is compared as memory would keep it, and selectors are tried on it as it really is."""

    def __init__(self, draft: Draft, step: Step, html: str) -> None:
        self.run, self.html, then = draft.latest().run, html, draft.then(step)
        self._replayed = None if draft.is_veiled else draft.good_run.replayed
        self.then = then if isinstance(then, str) else ""
        self.now = veiled_page(html, step, self.run, draft.good_run.veil)
        self.old, self.new, self.real = Page(self.then), Page(self.now), Page(html)
        # Markup that no parser would have made may come back from being veiled as another tree.
        if [node.tag for node in self.real.nodes] != [node.tag for node in self.new.nodes]:
            self.real = self.new

    @classmethod
    def of(cls, draft: Draft, step: Step) -> "Scene | None":
        """None unless the step met a page in both runs."""
        html = page_met(draft, step)
        return cls(draft, step, html) if html and isinstance(draft.then(step), str) else None

    def matched(self, selector: str) -> list[Node]:
        """In the remembered page."""
        replayed = self._replayed
        return matches(self.old, rendered(selector, replayed.run) if replayed else stand_in(selector))

    def select(self, selector: str) -> list[Node]:
        """In today's."""
        found = matches(self.real, rendered(selector, self.run))
        return [self.new.nodes[node.index] for node in found]

    def within(self, rows: Sequence[Node], selector: str) -> bool:
        """Whether any of today's `rows` holds a match."""
        return bool(inside(self.real, map(self.unveiled, rows), rendered(selector, self.run)))

    def unveiled(self, node: Node) -> Node:
        return self.real.nodes[node.index]

    def only(self, rows: str, section: str) -> "Scene":
        """With nothing on the remembered page but what holds `rows`, and nothing on today's but `section`."""
        part, old, new = copy(self), self.matched(rows), self.select(section)[0]
        holder = next((one for one in old[0].ancestors() if one.holds(old[-1])), self.old.root)
        part.old = _pruned(self.old, holder.index)
        part.new, part.real = _pruned(self.new, new.index), _pruned(self.real, new.index)
        vars(part).pop("_on_both", None)
        return part

    def likeness(self, then: set[str], now: set[str]) -> float:
        """Of two sets of texts. Those of one page alone, as details that now load later, may be left out."""
        lasting = then & self._on_both
        return max(
            overlap(then, now), overlap(lasting, now & self._on_both) * (len(lasting) >= _FEWEST_TEXTS)
        )

    @property
    def is_the_same_page(self) -> bool:
        return overlap(set(self.old.runs), set(self.new.runs)) >= 0.5

    @cached_property
    def _on_both(self) -> set[str]:
        return set(self.old.runs).intersection(self.new.runs)

    def is_public(self, text: str) -> bool:
        """Whether `text` may stand in a patch: it has only words that pages, or this one, name things by."""
        is_plain = text.isascii() and all(one.isalpha() or one in " #/_-." for one in text)
        return is_plain and self._public_words.issuperset(names.spelled_words(text))

    @cached_property
    def _public_words(self) -> frozenset[str]:
        kept = {name for node in self.new.nodes for name in node.classes if not names.is_generated(name)}
        words = INTERFACE_WORDS.union(*map(names.spelled_words, kept))
        return words.union(f"{word}s" for word in words)


def _pruned(page: Page, index: int) -> Page:
    page = Page(page.root.element.html)
    kept = page.nodes[min(index, len(page.nodes) - 1)]
    for above in kept.ancestors():
        for other in (one for one in above.children if not one.holds(kept)):
            other.element.extract()
    for node in (kept, *kept.ancestors()):
        for name in ("id", "class"):
            node.element.attrs.pop(name, None)
    return Page(page.root.element.html)


def inside(page: Page, rows: Iterable[Node], selector: str) -> list[Node]:
    with suppress(AdapterError):
        return [node for row in rows for node in page.find(row, Field(stand_in(selector), multiple=True))]
    return []


def write(draft: Draft, at: KeyPath, text: str) -> None:
    """A selector or a script. It may hold the adapter's own templates, and no other."""
    own = {
        spelling
        for _, one in strings_in(draft.baseline.document["pipeline"])
        if OPEN in one
        for hole in parse_template(one).holes
        for spelling in (_OFFSET.sub("", hole.text), *recased(hole.text))
    }
    if not own.issuperset(_OFFSET.sub("", hole.text) for hole in parse_template(text).holes):
        raise PatchRefused("a name that upstream chose would be read as a template")
    draft.edit(at, text)


def recased(hole: str) -> list[str]:
    """A template with its value as it is given, and as anchors are spelled. The plainest comes first."""
    bare = re.sub(r"\s*(\|\s*(lowercase|uppercase|slugify)\s*)?}}$", "", hole)
    return [f"{bare}{way} }}}}" for way in _SPELLINGS]


def shifted(hole: str, run: Run, number: int) -> str:
    """A template of a whole number, with the offset that makes it give `number`; "" for any other."""
    bare = _OFFSET.sub("", hole)
    if rendered(hole, run) == str(number):
        return hole
    if not (value := rendered(bare, run)).isdecimal() or "|" in hole:
        return ""
    offset = number - int(value)
    moved = f"{bare[:-2].rstrip()} {'-' if offset < 0 else '+'} {abs(offset)} }}}}" if offset else bare
    return moved if rendered(moved, run) == str(number) else ""


def texts_read(scene: Scene, rows: str, fields: Iterable[Field]) -> set[str]:
    """What the fields took from the remembered rows, which may hold much else that a redesign drops."""
    cells = (node for field in fields for row in scene.matched(rows) for node in scene.old.read(row, field))
    return texts_of(scene.old, cells)


def page_met(draft: Draft, step: Step) -> str:
    """Today's, unveiled. A command that is not run again has only the one on which a `wait` gave up."""
    if draft.baseline.effect == "read":
        run, at = draft.latest().run, draft.current(step).at
        return str(run.inputs[at]) if at in run.pages else ""
    run, steps = draft.upstream.failing.run, list(walk(draft.baseline.steps))
    for earlier in reversed(steps[: steps.index(step) + 1]):
        if earlier is not step and earlier.spec.effect not in ("waits", "reveals"):
            break
        if earlier.at in run.pages:
            return str(run.inputs[earlier.at])
    return ""


def steps_after(draft: Draft, step: Step) -> Sequence[Step]:
    """Those that use the same page: up to the next that opens another."""
    steps, later = list(walk(draft.baseline.steps)), []
    for one in steps[steps.index(step) + 1 :]:
        if "url" in one.config:
            break
        later += [one] * (one.spec.effect in ON_A_PAGE or "fields" in one.config)
    return later


def rows_of(step: Step) -> str:
    """The selector of the rows that a step reads, if it reads any."""
    if script := step.setting("script"):
        return next((one.selector for one in lookups(str(script)) if one.finds_all), "")
    return str(step.config["from"]) if step.setting("fields") else ""
