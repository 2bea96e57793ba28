"""Numbers move on, but the label beside each one and the heading over it stay, so those are examples too."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from unicli.contract.veil import Veil
from unicli.formats.tables import headings_over
from unicli.heal.html.page.tree import Node, Page
from unicli.heal.renames import other_number

_TOKEN = re.compile(r"(?P<number>\d+(?:[.,]\d+)*)(?P<percent>\s?%)?|[^\W\d_]+(?:[ '-][^\W\d_]+)*:?")
_LONGEST_BOX, _FARTHEST_HEADING = 300, 200


class Token(NamedTuple):
    text: str
    #: "" for words.
    form: str
    #: The innermost element that holds it.
    node: Node
    #: Which of the page's runs of text it is in, and where in that.
    start: tuple[int, int]


def _tokens(page: Page, box: Node) -> list[Token]:
    owners = {run: node for node in page.within(box) for run in range(node.first_run, node.end_run)}
    return [
        Token(
            found[0],
            "%" if found["percent"] else "number" if found["number"] else "",
            owners[run],
            (run, found.start()),
        )
        for run in sorted(owners)
        for found in _TOKEN.finditer(page.runs[run])
    ]


def _labelled(page: Page, node: Node) -> Iterator[tuple[Token, list[Token]]]:
    """Each label with its numbers, in the smallest element at or above `node` that has both."""
    for box in (node, *node.ancestors()):
        if box.size > _LONGEST_BOX:
            return
        tokens = _tokens(page, box)
        labels = [position for position, token in enumerate(tokens) if not token.form]
        if 0 < len(labels) < len(tokens):
            break
    else:
        return
    if len(labels) == 1:
        yield tokens[labels[0]], [token for token in tokens if token.form]
    elif labels[0]:
        yield from (
            (tokens[at], tokens[start + 1 : at]) for start, at in zip([-1, *labels], labels, strict=False)
        )
    else:
        yield from (
            (tokens[at], tokens[at + 1 : end]) for at, end in zip(labels, [*labels[1:], None], strict=True)
        )


def beside_its_label(
    old: Page, was: Node, number: str, new: Page, scope: Node, veil: Veil | None, *, loosely: bool
) -> tuple[Node, int] | None:
    """Today's element for that `number` in `was`, or else for its first; and which of its numbers that is.

    `loosely`, the label may have gained a word or a plural.
    """
    places = ((label, numbers, one) for label, numbers in _labelled(old, was) for one in numbers)
    places = (each for each in places if not number or each[2].text.rstrip(" %") == number.rstrip(" %"))
    if not (place := next((each for each in places if was.holds(each[2].node)), None)):
        return None
    label, numbers, own = place
    alike = [one for one in numbers if one.form == own.form]
    rank = next(position for position, one in enumerate(alike) if one is own)

    def is_label(text: str) -> bool:
        parts = [*text.rpartition(" ")[::2], *text.partition(" ")[::2], other_number(text)] * loosely
        return any(is_spelling(one, label.text, veil) for one in (text, *parts))

    found: dict[str, tuple[Node, int]] = {}
    tokens = (token for token in _tokens(new, scope) if not token.form and len(token.text) < 40)
    for node in dict.fromkeys(token.node for token in tokens if is_label(token.text)):
        for name, today in _labelled(new, node):
            peers = [one for one in today if one.form == own.form]
            if name.node is node and is_label(name.text) and len(peers) == len(alike):
                # Where numbers stand in columns, their headings say more than their order.
                headed = [one for one in peers if _is_headed_alike(one.node, own.node, veil)]
                mine = headed[0] if len(headed) == 1 else peers[rank]
                own_numbers = [one for one in _tokens(new, mine.node) if one.form]
                position = next(n for n, one in enumerate(own_numbers) if one.start == mine.start)
                found.setdefault(mine.text, (mine.node, position))
    return _among_the_same_labels(old, was, new, [*found.values()])


def _among_the_same_labels(
    old: Page, was: Node, new: Page, places: Sequence[tuple[Node, int]]
) -> tuple[Node, int] | None:
    """Of several boxes with that label, the one whose other labels are those that stood beside it."""

    def labels(page: Page, node: Node, rivals: Sequence[Node] = ()) -> set[str]:
        boxes = takewhile(
            lambda one: one.size <= _LONGEST_BOX and not any(map(one.holds, rivals)), node.ancestors()
        )
        return {one.text.casefold().rstrip(":") for one in _tokens(page, [node, *boxes][-1]) if not one.form}

    then = labels(old, was)
    shared = [
        len(then & labels(new, node, [one for one, _ in places if one is not node])) for node, _ in places
    ]
    return places[shared.index(max(shared))] if shared and shared.count(max(shared)) == 1 else None


def headings(node: Node) -> list[str]:
    """Those over the table's cell that holds `node`, the topmost first."""
    cell = node.element.closest("td, th")
    return headings_over(cell)[0] if cell is not None else []


def _is_headed_alike(node: Node, was: Node, veil: Veil | None) -> bool:
    return any(is_spelling(now, then, veil) for now in headings(node)[-1:] for then in headings(was)[-1:])


def is_spelling(text: str, label: str, veil: Veil | None) -> bool:
    """Whether today's `text` is the remembered `label`, but for its letter case and a colon."""
    bare = text.rstrip(":")
    cases = {bare, bare.lower(), bare.upper(), bare.title(), bare.capitalize()}
    spellings = (case + end for case in cases for end in ("", ":"))
    return bool(bare) and label in (map(veil.text, spellings) if veil else spellings)


def form_of(text: str) -> str:
    """`15 / 20` gives `9/9`, and `1.5 MB` gives `9a`."""
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d[\d.,]*", "9", "".join(text.split())))


def heading_over(page: Page, row: Node, node: Node) -> str:
    """In a table or a grid: the heading is in the nearest line before the rows that has as many cells."""
    line = row.layers[-1]
    cell = next((one for one in line.children if one.holds(node)), None)
    kin = row.parent.children if row.parent else []
    first = next((one for one in kin if one.signature == row.signature and re.search(r"\d", one.text)), row)
    for header in reversed(page.nodes[max(0, first.index - _FARTHEST_HEADING) : first.index]) if cell else ():
        over, under = _columns(header), _columns(line)
        if cell and len(over) == len(under) > 1 and header.size and not re.search(r"\d", header.text):
            return over[under.index(cell)].text
    return ""


def _columns(line: Node) -> list[Node]:
    spans = (one.attrs.get("colspan", "") for one in line.children)
    counts = (int(span) if span.isdecimal() and len(span) < 3 else 1 for span in spans)
    return [one for one, count in zip(line.children, counts, strict=True) for _ in range(max(1, count))]
