"""Writing a short selector that rests on things that last."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, product, takewhile
from typing import NamedTuple

from unicli.contract.veil_page import NAMING_ATTRIBUTES, VEILED
from unicli.formats.extract import select
from unicli.heal.html.page import names
from unicli.heal.html.page.tree import Node, Page
from unicli.values.vocabulary import OUTCOMES

NO_LASTING_SELECTOR = "only a position or a generated name selects its best candidate"

_IDENTIFIER = re.compile(r"[^\W\d][\w-]*")
NAME_IN_SELECTOR = re.compile(r"[.#]([\w-]+)|\[[^\]]*\]")
_SHORT_ID = re.compile(r"#[a-z]{1,2}\b")
_POSITION = re.compile(r":(nth|first|last)-|[+~](?!=)")
_MEANINGFUL_TAGS = frozenset({"h1", "article", "main", "time", "address", "table", "title", "blockquote"})
_CELLS = frozenset({"td", "th", "dd"})
#: These come and go with the length of a text.
_BREAKS = ("br", "wbr")
_CELL_COST, _OUTCOME_COST = 3.4, 10
_CLASSLESS = ":not([class])"
_SHOWING = ('[aria-expanded="true"]', '[aria-hidden="false"]', "[open]", ":not([hidden])")
_ANCESTORS = 8
_SAMPLE = 20
_LONGEST_PATH = 4
_FOLDER = re.compile(r"(?:https?://[^/]+)?(/[a-z_-]{1,20}/)[^/]")
#: Each try costs a pass over the page.
_TRIES = 250


class Selector(NamedTuple):
    """A selector, or a part of one, and how likely it is to break."""

    cost: float
    text: str


def quoted(value: str) -> str:
    return '"' + re.sub(r'["\\\x00-\x1f\x7f]', lambda found: f"\\{ord(found[0]):x} ", value) + '"'


def is_fragile(selector: str) -> bool:
    """Whether `selector` may go on matching after its element has moved, and so read another."""
    given = NAME_IN_SELECTOR.findall(selector)
    has_lasting_name = any(not name or names.authored(name) for name in given)
    return is_positional(selector) or not (has_lasting_name or _SHORT_ID.search(selector))


def is_positional(selector: str) -> bool:
    return bool(_POSITION.search(selector))


def outcomes_in(selector: str) -> set[str]:
    return {
        word for name in re.findall(r"\.([\w-]+)", selector) for word in names.spelled_words(name)
    } & OUTCOMES


def page_selector(page: Page, nodes: Sequence[Node], extra: Iterable[Selector] = ()) -> str | None:
    """A lasting selector that matches `nodes` and nothing else in the page."""
    wanted = [node.element for node in nodes]
    # A row that gained a class would drop out of the list, and nothing would show it.
    steps = (step for step in chain(lasting_selectors(nodes, None), extra) if _CLASSLESS not in step.text)
    steps = (step._replace(cost=step.cost + _OUTCOME_COST * len(outcomes_in(step.text))) for step in steps)
    return first_that_fits(steps, lambda selector: select(page.document, selector) == wanted, in_page=True)


def first_that_fits(
    steps: Iterable[Selector],
    fits: Callable[[str], bool],
    *,
    in_page: bool,
    hints: frozenset[str] = frozenset(),
) -> str | None:
    """The cheapest selector that fits. One with a word of `hints` says what it reads, and is preferred."""

    def cost(step: Selector) -> float:
        # Across a whole page, bare tags are unique only by luck.
        is_bare = in_page and not NAME_IN_SELECTOR.search(step.text) and step.text not in _MEANINGFUL_TAGS
        return step.cost + len(step.text) / 100 + 3 * is_bare - bool(hints & names.words(step.text)) / 2

    ordered = dict.fromkeys(step.text for step in sorted(steps, key=cost))
    return next(filter(fits, islice(ordered, _TRIES)), None)


def lasting_selectors(nodes: Sequence[Node], row: Node | None) -> Iterator[Selector]:
    """Selectors that match `nodes` (and maybe more), from inside `row`, which holds the first."""
    own = _common(nodes)
    yield from own
    yield from _narrowed(nodes[0], own)
    yield from _under_their_heading(nodes, own, row)
    path: list[str] = []
    level = list(nodes)
    for distance in range(_ANCESTORS):
        if level[0] is row or not all(node.parent for node in level):
            return
        level = [node.parent for node in level if node.parent]
        anchors = [Selector(1.5, ":scope")] if level[0] is row else _common(level)
        for anchor in anchors[:4]:
            scope = "" if level[0] is row else f"{anchor.text} "
            for step in own[:3] + own[-1:]:
                cost = anchor.cost + step.cost + distance / 10
                yield Selector(cost, scope + step.text)
                if distance > 1:
                    yield Selector(cost + 1, f"{scope}{path[-1]} > {step.text}")
            if distance < _LONGEST_PATH:
                for step in own[:3] + own[-1:] + list(_narrowed(nodes[0], own[-1:])):
                    cost = anchor.cost + step.cost + 0.2 + distance * 0.6
                    yield Selector(cost, " > ".join([anchor.text, *path, step.text]))
        path.insert(0, _tag(level[0]))


def shared_with_siblings(node: Node) -> list[str]:
    """The lasting selectors that its siblings could have too, so neither its id nor its state."""
    found = sorted(lasting_selectors([node], None))
    siblings = [one for one in (node.parent.children if node.parent else ()) if one.tag == node.tag]
    shared = (
        one.text
        for one in found
        if sum(other.element.matches(one.text) for other in siblings[:9]) >= min(len(siblings), 2)
    )
    return list(islice(shared, 12))


def _under_their_heading(nodes: Sequence[Node], own: list[Selector], row: Node | None) -> Iterator[Selector]:
    """For one of several sections that are built alike, and differ only in their heading's anchor."""
    heading = nodes[0].heading
    name = re.sub(r"[-_]\d+$", "", heading.attrs.get("id", "")) if heading else ""
    if not (heading and _IDENTIFIER.fullmatch(name) and name == names.authored(name)):
        return
    mark = f"{heading.tag}[id^={quoted(name)}]"
    for above in takewhile(lambda one: one is not row, islice(nodes[0].ancestors(), _ANCESTORS)):
        if above.holds(heading):
            ways = [f"{step.text}:has({mark})" for step in _common([above])[:3]]
        else:
            ways = [f"{mark} + {_tag(above)}"] * (above.index == heading.end)
        for way, step in product(ways if above.holds(nodes[-1]) else (), own[:3]):
            yield Selector(step.cost + 3.5, f"{way} {step.text}")


def after_a_landmark(nodes: Sequence[Node]) -> Iterator[Selector]:
    """For a section that has no name of its own: by a named element that stands before it, or opens it."""
    path, own = [_tag(nodes[0])], _common(nodes)[:2]
    for above in islice(nodes[0].ancestors(), _ANCESTORS):
        level = next(child for child in above.children if child.holds(nodes[0]))
        for before in (
            above.children[max(0, level.position - 3) : level.position] if above.holds(nodes[-1]) else ()
        ):
            # One of several sections that are built alike marks only a position.
            marks = [step for step in _steps(before) if step.text != before.tag and step not in _steps(level)]
            marks += [
                Selector(step.cost + 1, f":has({step.text})")
                for inner in before.children[:2]
                for step in _steps(inner)
                if step.text.startswith("#")
            ]
            joint = "+" if before.position + 1 == level.position and level.holds(nodes[-1]) else "~"
            tails = [" > ".join(path), *(f"{path[0]} {step.text}" for step in own if path[1:])]
            for mark, tail in product(marks, tails):
                yield Selector(mark.cost + 4, f"{mark.text} {joint} {tail}")
        path.insert(0, _tag(above))


def in_an_open_panel(nodes: Sequence[Node]) -> Iterator[Selector]:
    """For one of several panels that are built alike: by the state that shows it."""
    tails = [*_common(nodes)[:2], Selector(3, f"{_tag(nodes[0].parent or nodes[0])} > {_tag(nodes[0])}")]
    for panel in islice(nodes[0].ancestors(), _ANCESTORS):
        states = [*(f".{name}" for name in panel.classes if names.is_state(name)), *_SHOWING]
        for kind, state in product(shared_with_siblings(panel)[:2], filter(panel.element.matches, states)):
            if panel.parent and any(
                one.element.matches(f"{kind}:not({state})") for one in panel.parent.children
            ):
                yield from (Selector(tail.cost, f"{kind}{state} {tail.text}") for tail in tails)


def cell_selectors(node: Node, row: Node) -> Iterator[Selector]:
    """Positions, for a table's cell or what it holds."""
    cell = next((n for n in chain([node], node.ancestors()) if n.tag in _CELLS or n is row), row)
    if cell is row or not cell.parent:
        return
    places = [Selector(_CELL_COST, _nth(cell)), Selector(_CELL_COST + 0.5, f":scope > {_nth(cell)}")]
    if cell.parent is not row:
        line = f"{_nth(cell.parent)} > {_nth(cell)}" if cell.parent.tag in ("tr", "div") else _nth(cell)
        anchors = (step for above in islice(cell.ancestors(), 4) for step in _steps(above))
        places = [Selector(_CELL_COST + anchor.cost, f"{anchor.text} {line}") for anchor in anchors]
    for place in places:
        if cell is node:
            yield place
        else:
            yield from (
                Selector(place.cost + step.cost, f"{place.text} {step.text}") for step in _steps(node)
            )


def placed_selectors(node: Node, row: Node) -> Iterator[Selector]:
    """By a position or a neighbour, at one level or more on the way up. Only examples can vouch for these."""
    tails = [step._replace(text=f" {step.text}") for step in _common([node])[:3]]
    path = Selector(0, "")
    for distance, level in enumerate(islice(chain([node], node.ancestors()), _ANCESTORS)):
        if level is row or not level.parent:
            return
        ways = [
            Selector(3, _nth(level)),
            *(
                Selector(s.cost + 2, f"{s.text}:nth-child({level.position + 1})")
                for s in _common([level])[:1]
            ),
        ]
        if level.position:
            marks = _names(level.parent.children[level.position - 1])
            own = {
                name
                for other in level.parent.children
                if other.position != level.position - 1
                for name in _names(other)
            }
            ways += [Selector(1.5, f"{mark} + {_tag(level)}") for mark in marks if mark not in own]
        anchors = [Selector(0, "")] + [Selector(0.5, ":scope > ")] * (level.parent is row)
        for height, above in enumerate(islice(takewhile(lambda one: one is not row, level.ancestors()), 4)):
            anchors += [
                Selector(s.cost + height / 5, s.text + (" " if height else " > "))
                for s in _common([above])[:2]
            ]
        for anchor, way, tail in product(anchors, ways, [path, *tails] if distance else [path]):
            yield Selector(anchor.cost + way.cost + tail.cost, anchor.text + way.text + tail.text)
        path = Selector(path.cost + 2, f" > {_nth(level)}{path.text}")


def _names(node: Node) -> list[str]:
    """Its classes that an author chose, states among them."""
    return [
        f".{name}" for name in node.classes if _IDENTIFIER.fullmatch(name) and not names.is_generated(name)
    ]


def tests_of(row: Node, page: Page) -> Iterator[str]:
    """What may tell `row` from others of its list: a class, an attribute, or something that it holds."""
    yield from _names(row)
    for name, value in row.attrs.items():
        if _IDENTIFIER.fullmatch(name) and name not in ("class", "style"):
            yield f"[{name}]"
            if not row.veiled and name != "id" and _IDENTIFIER.fullmatch(value):
                yield f"[{name}={quoted(value)}]"
    parts = (node for node in page.within(row)[1:30] if node.tag not in _BREAKS)
    inner = sorted(step for node in parts for step in _common([node])[:1])
    yield from dict.fromkeys(f":has({step.text})" for step in inner)


def captioned_selectors(node: Node, attributes: Iterable[str]) -> Iterator[Selector]:
    """Selectors that rest on what a control says or where it leads."""
    anchors = [step for above in islice(node.ancestors(), _ANCESTORS) for step in _common([above])[:1]]
    for attribute in attributes:
        value = node.attrs.get(attribute, "")
        is_typed_in = attribute == "value" and node.attrs.get("type") not in ("submit", "button", "radio")
        if 1 < len(value) <= 60 and not is_typed_in and not any(map(str.isdigit, value)):
            own = f"{_tag(node)}[{attribute}={quoted(value)}]"
            yield Selector(1.2, own)
            yield from (Selector(1.2 + anchor.cost, f"{anchor.text} {own}") for anchor in anchors)


def literal_selector(node: Node, row: Node | None) -> str:
    """The path to `node` by positions. It is for a shortlist, never for a patch."""
    path: list[str] = []
    for step in chain([node], node.ancestors()):
        if step is row or not step.parent:
            break
        if _IDENTIFIER.fullmatch(step.attrs.get("id", "")) and not (row and row.parent):
            return " > ".join([f"#{step.attrs['id']}", *reversed(path)])
        path.append(_nth(step))
    return " > ".join([":scope" if row else "html", *reversed(path)])


def _tag(node: Node) -> str:
    return node.tag if _IDENTIFIER.fullmatch(node.tag) else "*"


def _nth(node: Node) -> str:
    return f"{_tag(node)}:nth-child({node.position + 1})"


def _common(nodes: Sequence[Node]) -> list[Selector]:
    """The steps that a sample of `nodes` have in common, cheapest first and the bare tag last."""
    first, *others = map(_steps, [*dict.fromkeys(nodes)][:: len(nodes) // _SAMPLE + 1])
    shared = set(first).intersection(*others)
    return sorted(shared, key=lambda step: (step.text == nodes[0].tag, step.cost, len(step.text), step.text))


def _steps(node: Node) -> list[Selector]:
    tag = _tag(node)
    steps = []
    for attribute in NAMING_ATTRIBUTES:
        if (value := node.attrs.get(attribute)) and not names.is_generated(value):
            is_specific = attribute.startswith(("item", "data-"))
            test = f"[{attribute}={quoted(value)}]"
            cost = 0.8 if is_specific else 1.6 if attribute in ("role", "type") else 1
            steps.append(Selector(cost, test if is_specific else tag + test))
    name = node.attrs.get("id", "")
    if _IDENTIFIER.fullmatch(name) and name == names.authored(name) and len(names.spelled_words(name)) <= 4:
        steps.append(Selector(1.1, f"#{name}"))
    steps += filter(None, map(_class_step, node.classes))
    steps += _fallback_steps(node)
    steps += [Selector(step.cost + 0.3, tag + step.text) for step in steps if step.text[0] in ".#["]
    return [*steps, Selector(1.1 if tag in _MEANINGFUL_TAGS else 3 if tag in ("div", "span") else 2, tag)]


def _fallback_steps(node: Node) -> Iterator[Selector]:
    """What is left to hold on to where classes are generated: data attributes, and where a link leads."""
    for attribute in node.attrs:
        name = attribute.removeprefix("data-")
        is_other_data = name != attribute and attribute not in (*NAMING_ATTRIBUTES, VEILED)
        if is_other_data and _IDENTIFIER.fullmatch(name) and not names.is_generated(name):
            yield Selector(2.4, f"[{attribute}]")
    if node.veiled:
        return
    if folder := _FOLDER.match(node.attrs.get("href", "")):
        yield Selector(2.3, f"{_tag(node)}[href*={quoted(folder[1])}]")
    for attribute in ("data-label", "data-title", "headers") if node.tag in _CELLS else ():
        if value := node.attrs.get(attribute):
            yield Selector(1.2, f"td[{attribute}={quoted(value)}]")


def _class_step(name: str) -> Selector | None:
    if stem := names.module_stem(name):
        return Selector(1.5, f"[class*={quoted(stem)}]")
    if not _IDENTIFIER.fullmatch(name) or names.is_generated(name) or names.is_state(name):
        return None
    return Selector(
        3.2 if names.is_styling(name) or name[-1].isdigit() else 1.7 if "--" in name else 1, f".{name}"
    )


def _narrowed(node: Node, own: list[Selector]) -> Iterator[Selector]:
    """`own`, told apart from elements that look the same by a second class, a child or a neighbour."""
    marks = [step for step in map(_class_step, node.classes) if step][:4]
    if not node.classes:
        marks.append(Selector(1.5, _CLASSLESS))
    for child in (one for one in node.children[:2] if one.tag not in _BREAKS):
        marks += [Selector(step.cost + 1.5, f":has(> {step.text})") for step in _common([child])[:1]]
    siblings = node.parent.children if node.parent else []
    nearby = siblings[max(0, node.position - 3) : node.position + 4] + siblings[-2:]
    for other in dict.fromkeys(name for n in nearby if n.tag == node.tag for name in n.classes):
        if other not in node.classes and (step := _class_step(other)):
            marks.append(Selector(step.cost + 1, f":not({step.text})"))
    for step in own[:2] + own[-1:]:
        yield from (
            Selector(step.cost + m.cost, step.text + m.text) for m in marks if m.text not in step.text
        )
        if (
            node.position
            and (before := _common([siblings[node.position - 1]])[0]).cost < 1.5
            and before not in own
        ):
            yield Selector(before.cost + step.cost + 1.5, f"{before.text} + {step.text}")
