"""Where today's page has the value of a selector's template: in an attribute, or as a position."""

import re
from collections.abc import Iterator
from itertools import islice
from math import log

from unicli.heal.flow.matching import texts_of
from unicli.heal.flow.scene import Scene, recased, shifted
from unicli.heal.flow.successors import NAME, Option, classes_of
from unicli.heal.html import selectors
from unicli.heal.html.page import names
from unicli.heal.html.page.tree import Node
from unicli.pipeline.lookups import rendered
from unicli.template.syntax import parse_template
from unicli.values.equality import overlap

_LEVELS = 4


def holes_of(scene: Scene, selector: str) -> list[str]:
    """Its first template, in each spelling that gives another value. As it is written comes last."""
    hole = parse_template(selector).holes[0].text
    spellings = {rendered(one, scene.run): one for one in recased(hole)[::-1]}
    return [*(one for value, one in spellings.items() if value != rendered(hole, scene.run)), hole]


def keyed(scene: Scene, part: str, key: str) -> Iterator[Option]:
    """Tests of the attributes that now hold `key`, which is a template or the adapter's own text."""
    value = rendered(key, scene.run)
    for node in scene.real.nodes if value else ():
        kept = scene.new.nodes[node.index]
        for attribute, text in node.attrs.items():
            before, found, after = text.partition(value)
            if not found or before[-1:].isalnum() or after[:1].isalnum():
                continue
            if attribute in kept.attrs and NAME.fullmatch(attribute):
                if attribute == "class":
                    before, after = before.rpartition(" ")[2], after.partition(" ")[0]
                if not (test := _test(scene, attribute, before, key, after)):
                    continue
                merit = 0.9 - 0.1 * bool(before + after) - 0.1 * (f"[{attribute}=" not in test)
                merit += overlap(names.words(part), names.words(test)) / 5
                yield Option(merit, test)
                # A section is often known by its heading.
                for depth, above in enumerate(islice(kept.ancestors(), 3)):
                    name = next(iter(classes_of(above)), above.tag if NAME.fullmatch(above.tag) else "")
                    yield Option(merit - 0.1 * (depth + 1), f"{name}:has(> {'* > ' * depth}{test})")


def _test(scene: Scene, attribute: str, before: str, key: str, after: str) -> str:
    """Of what surrounds the key, a private part is left out, all but the mark that ends it."""
    if attribute == "class":
        return f'[class~="{before}{key}{after}"]' if before and scene.is_public(before + after) else ""
    start, end = scene.is_public(before), scene.is_public(after)
    before, after = before if start else before[-1], after if end else after[0]
    operator = {(True, True): "", (True, False): "^", (False, True): "$"}.get((start, end))
    is_told = operator is not None and scene.is_public(before + after)
    return f'[{attribute}{operator}="{before}{key}{after}"]' if is_told else ""


def sections(scene: Scene, selector: str) -> list[str]:
    """Selectors with its template, for the smallest parts of the page that have its old matches' texts."""
    held = texts_of(scene.old, scene.matched(selector)).intersection(scene.new.runs)
    ranked = []
    for one in {one for hole in holes_of(scene, selector) for one in keyed(scene, selector, hole)}:
        nodes = scene.select(one.text)
        if held and len(nodes) == 1 and len(held & texts_of(scene.new, nodes)) >= 0.7 * len(held):
            ranked.append((log(nodes[0].size) - 2 * one.merit, one.text))
    return [text for _, text in sorted(ranked)]


def templated(scene: Scene, selector: str, node: Node) -> str:
    """A selector for `node` alone, in which the one template of `selector` does the choosing."""
    if len(parse_template(selector).holes) != 1:
        return ""
    holes, levels = holes_of(scene, selector), [node, *islice(node.ancestors(), _LEVELS)]
    tests = sorted({one for hole in holes for one in keyed(scene, selector, hole)}, reverse=True)
    ways = [(one.text, level) for one in tests for level in set(levels) & set(scene.select(one.text))]
    for level in levels if re.search(r":nth-(child|of-type)\(\$", selector) else ():
        if hole := shifted(holes[-1], scene.run, level.position + 1):
            ways.append((f":nth-child({hole})", level))
    for way, level in ways:
        tails = [""] if level is node else [f" {one}" for one in selectors.shared_with_siblings(node)]
        heads = selectors.shared_with_siblings(level) if way[0] in "[:" else [""]
        for text in (head + way + tail for head in heads for tail in tails):
            if scene.select(text) == [node]:
                return text
    return ""
