"""A selector with a few of its names changed. Its positions, filters and templates keep their meaning."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from unicli.heal.flow.arguments import holes_of, keyed
from unicli.heal.flow.matching import texts_of
from unicli.heal.flow.scene import Scene
from unicli.heal.flow.successors import SAMPLE, Option, ratio, successors
from unicli.heal.html.page.tree import Node
from unicli.heal.html.results import SelectorChange
from unicli.pipeline.lookups import without_holes
from unicli.template.syntax import OPEN

_PART = re.compile(
    r"""\[(?:"[^"]*"|'[^']*'|[^\]])*\]|[.#](?:[\w-]|\\.)+|:nth-[\w-]+\([^)]*\)|:[\w-]+|[A-Za-z][\w-]*|\s*>\s*"""
)
_VALUE = re.compile(r"""=\s*["']?(.*?)["']?\s*\]""")
_OPTIONS, _MOST_DEAD, _BEAM = 6, 4, 12
#: Content alone gives less merit than this.
_PLAIN = 1.0
_DROPPED = 0.4
#: What it costs to change a part that still matches something.
_LIVE = 0.5
RENAMED = "The page has these names in the place of the old ones."


class Respelling(NamedTuple):
    selector: str
    #: Its matches today.
    nodes: Sequence[Node]
    #: How like the old parts the new ones are; about 1 for a plain renaming.
    merit: float
    moves_a_position: bool
    #: Whether each part that changed has a plain successor.
    is_plain: bool


def respellings(scene: Scene, selector: str) -> list[Respelling]:
    """Each part that matches nothing today is renamed or dropped, and at most one other."""
    return _Search(scene, selector).found()


def renamed(scene: Scene, selector: str) -> str:
    """With the plain successor of each name, whether or not that matches anything today."""
    return _with(
        selector, {span: successors(scene).plain(selector[slice(*span)]) for span in _spans(selector)}
    )


def plainly_renamed(scene: Scene, selector: str) -> SelectorChange | None:
    """The selector in today's names. Which elements are in a state that it asks for may have changed."""
    if scene.select(selector):  # What it leaves out may have another name.
        same = _Search(scene, selector).with_edits({})
        return SelectorChange(same, 0.9, RENAMED) if same != selector and scene.select(same) else None
    found = by_content(scene, selector)
    return next(
        (
            change
            for change, one in found
            if one.is_plain or (one.merit >= _PLAIN and change.confidence >= 0.6)
        ),
        None,
    )


def same_content(scene: Scene, selector: str) -> SelectorChange | None:
    return next((change for change, _ in by_content(scene, selector)), None)


def by_content(scene: Scene, selector: str) -> list[tuple[SelectorChange, Respelling]]:
    """The respellings whose matches hold what the old ones held, best first."""
    old = scene.matched(selector)
    held = texts_of(scene.old, old)
    # What the page had and the selector left out, such as the rows that a class filtered, must stay out.
    left_out = set(scene.old.runs) - held
    scored = []
    for one in respellings(scene, selector) if old else ():
        texts = texts_of(scene.new, one.nodes)
        share = scene.likeness(held, texts) * ratio(old, one.nodes) ** 0.5
        is_their_wrapper = len(one.nodes) == 1 and len(old) > 2 and share < 0.6
        is_same = share >= 0.35 and len(texts & left_out) <= 0.15 * len(texts)
        if not is_their_wrapper and (is_same or (one.is_plain and bool(held) == bool(texts))):
            score = share + one.merit / 10 + one.is_plain / 5 - len(one.selector) / 1e5
            evidence = "Its matches hold what the old ones held." if is_same else RENAMED
            scored.append((score, SelectorChange(one.selector, round(max(share, 0.5), 2), evidence), one))
    return [(change, one) for _, change, one in sorted(scored, key=lambda each: -each[0])]


def _spans(selector: str) -> list[tuple[int, int]]:
    return [found.span() for found in _PART.finditer(without_holes(selector))]


def _with(selector: str, parts: Mapping[tuple[int, int], str]) -> str:
    for start, end in sorted(parts, reverse=True):
        selector = selector[:start] + parts[start, end] + selector[end:]
    return selector


class _Search:
    def __init__(self, scene: Scene, selector: str) -> None:
        self._scene, self._selector = scene, selector
        self._spans, self._successors = _spans(selector), successors(scene)
        self._parts = [selector[start:end] for start, end in self._spans]
        matched = scene.matched(selector)[:SAMPLE]
        self._on_the_way = {above for node in matched for above in (node, *node.ancestors())}
        #: The parts that need no match: those in a `:not()`, and those of alternatives that had none.
        self._optional = {
            span: self._successors.plain(part)
            for span, part in zip(self._spans, self._parts, strict=True)
            if re.search(r":not\([^)]*$", selector[: span[0]])
            or (matched and part[0] in ".#[" and OPEN not in part and not scene.matched(part))
        }

    def found(self) -> list[Respelling]:
        options = {n: self._options(n) for n, span in enumerate(self._spans) if span not in self._optional}
        dead = [n for n in options if self._parts[n].strip()[0] not in ":>" and not self._is_alive(n)]
        if len(dead) > 2 * _MOST_DEAD:
            return []
        if len(dead) > _MOST_DEAD:  # Each is then its likeliest successor, or is dropped.
            options |= {n: options[n][:1] + options[n][-1:] for n in dead}
        needed = [dict(zip(dead, chosen, strict=True)) for chosen in product(*map(options.__getitem__, dead))]
        needed.sort(key=lambda edits: -sum(one.merit for one in edits.values()))
        # An element with another name often has another tag too.
        tags = [n - 1 for n in dead if n - 1 not in dead and self._is_after_a_tag(n)]
        untagged = dict.fromkeys(tags, Option(_DROPPED, ""))
        needed += [edits | untagged for edits in needed[: _BEAM**2 // 2] if tags]
        needed.sort(key=lambda edits: -sum(edits[n].merit for n in dead))
        further = (
            edits | {n: one._replace(merit=one.merit - _LIVE)}
            for edits in needed[:_BEAM]
            for n in options.keys() - dead
            for one in options[n]
        )
        best: dict[str, Respelling] = {}
        for edits in filter(None, (*needed[: _BEAM**2], *further)):
            selector = self.with_edits(edits)
            is_repetitive = re.search(r"([.#][\w-]+)\1(?![\w-])", selector)
            if selector not in best and not is_repetitive and (nodes := self._scene.select(selector)):
                merit = sum(one.merit for one in edits.values()) / len(edits)
                moves = any(self._parts[n].startswith(":nth") for n in edits)
                merit -= 0.1 * (len(edits) - len(dead))
                is_plain = edits.keys() - set(tags) == set(dead) and all(edits[n].is_plain for n in dead)
                best[selector] = Respelling(selector, nodes, merit, moves, is_plain)
        return sorted(best.values(), key=lambda one: -one.merit)

    def _is_alive(self, n: int) -> bool:
        return bool(self._scene.select(self._parts[n]))

    def _is_after_a_tag(self, n: int) -> bool:
        return n > 0 and self._parts[n - 1][0].isalpha() and self._spans[n - 1][1] == self._spans[n][0]

    def with_edits(self, edits: dict[int, Option]) -> str:
        parts = self._optional | {self._spans[n]: one.text for n, one in edits.items()}
        return re.sub(r"  +", " ", _with(self._selector, parts)).strip()

    def _options(self, n: int) -> list[Option]:
        part = self._parts[n]
        if part.strip() == ">":
            return [Option(1, " ")]
        if part[0] == ":":
            return list(_other_positions(part))
        if OPEN in part:
            *others, hole = holes_of(self._scene, part)
            found = [*keyed(self._scene, part, hole)]
            for key in others:
                found += [*keyed(self._scene, part, key), Option(1.2, part.replace(hole, key))]
            found = [one for one in (*found, *self._successors.of_test(part)) if self._scene.select(one.text)]
        else:
            value = _VALUE.search(part)
            key = value[1] if value else re.split("[_-]", part)[-1] if part[0] == "#" else ""
            found = [*self._successors.of(part, self._on_the_way), *self._successors.of_test(part)]
            found += keyed(self._scene, part, key) if key.strip("#") else ()
        best = sorted(set(found), key=lambda one: (-one.merit - one.is_plain, len(one.text), one.text))[
            :_OPTIONS
        ]
        return best if OPEN in part else [*best, Option(_DROPPED, "")]


def _other_positions(part: str) -> Iterator[Option]:
    if part.startswith(":nth") and "child" in part:
        yield Option(0.9, part.replace("child", "of-type", 1))
    if counted := re.fullmatch(r"(:nth-[\w-]+)\((\d+)\)", part):
        places = (int(counted[2]) + shift for shift in (1, -1, 2, -2))
        yield from (Option(0.6, f"{counted[1]}({place})") for place in places if place > 0)
