"""A selection is the elements that a field takes its values from, and all that is known about them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from math import sqrt
from statistics import fmean

from unicli.formats.extract import Field
from unicli.heal.html.page import names
from unicli.heal.html.page.text import Shape, all_tokens, is_distinctive, tokens
from unicli.heal.html.page.tree import HEADINGS, Node, Page
from unicli.values.equality import overlap

#: Named measures of how alike two selections are. A table of weights turns them into a score.
Signals = dict[str, float]

_SAMPLE = 6
_LABEL_LENGTH = 40
_PLAIN_TAGS = frozenset({"div", "span"})


class Selection:
    def __init__(self, page: Page, cells: Sequence[Sequence[Node]], attribute: str = "") -> None:
        self.page = page
        #: The elements read in each row.
        self.cells = cells
        #: The attribute that holds the value, or "" for the text.
        self.attribute = attribute
        self.nodes = [node for cell in cells for node in cell]
        #: Traits come from a few elements, evenly spread, so that a long list costs no more than a short one.
        self.sample = self.nodes[:: len(self.nodes) // _SAMPLE + 1]

    @classmethod
    def of(cls, page: Page, rows: Sequence[Node], field: Field) -> "Selection":
        attribute = field.attribute.lower() if field.type == "attribute" else ""
        return cls(page, [page.read(row, field) for row in rows], attribute)

    @cached_property
    def values(self) -> tuple[str, ...]:
        return tuple(node.value(self.attribute) for node in self.nodes)

    @cached_property
    def row_values(self) -> list[str]:
        return ["\n".join(node.value(self.attribute) for node in cell) for cell in self.cells]

    @cached_property
    def tokens(self) -> frozenset[str]:
        return all_tokens(self.values)

    @cached_property
    def trigrams(self) -> frozenset[str]:
        """Other records of one field share units, verbs and endings."""
        text = " ".join(value[:80] for value in self.values[:12]).lower()
        return frozenset(text[index : index + 3] for index in range(len(text) - 2))

    @cached_property
    def runs(self) -> frozenset[str]:
        return frozenset(run for node in self.nodes for run in self.page.runs_of(node))

    @cached_property
    def is_distinctive(self) -> bool:
        return is_distinctive("".join(self.values))

    @cached_property
    def coverage(self) -> float:
        """The share of the rows that have a value."""
        return fmean(map(bool, self.cells))

    @cached_property
    def variety(self) -> int:
        return len(set(self.values))

    @property
    def repetition(self) -> float:
        """The share of the values that say again what their row has already said."""
        said = sum(len({node.value(self.attribute) for node in cell}) for cell in self.cells)
        return 1 - said / len(self.nodes)

    @cached_property
    def kinds(self) -> frozenset[object]:
        return frozenset(node.kind for node in self.nodes)

    @cached_property
    def captions(self) -> "Selection":
        """The text of the elements whose attribute this reads."""
        return Selection(self.page, self.cells)

    @cached_property
    def shape(self) -> Shape:
        return Shape.of([node.value(self.attribute) for node in self.sample])

    @cached_property
    def places(self) -> frozenset[tuple[int, str]]:
        """Equal for selections that differ only in which of a text's wrappers they name."""
        return frozenset(((n if self.attribute else n.layers[0]).index, self.attribute) for n in self.nodes)

    @cached_property
    def layers(self) -> list[Node]:
        return [layer for node in self.sample for layer in node.layers]

    @cached_property
    def tags(self) -> frozenset[str]:
        return frozenset(layer.tag for layer in self.layers) - _PLAIN_TAGS

    @cached_property
    def words(self) -> frozenset[str]:
        own = _words(self.layers)
        return own | names.words(self.attribute) if self.attribute.startswith("data-") else own

    @cached_property
    def surroundings(self) -> frozenset[str]:
        return _words(above for node in self.sample[:2] for above in islice(node.layers[0].ancestors(), 3))

    @cached_property
    def label(self) -> str:
        """The words that introduce the value: its column's header, or the short text just before it."""
        first = self.nodes[0]
        label = _column_header(first)
        if not label and len(self.cells) > 1:
            before = {
                self.page.run(cell[0].first_run - 1) for cell in islice(filter(None, self.cells), _SAMPLE)
            }
            label = before.pop() if len(before) == 1 else ""
        elif not label:
            label = self.page.run(first.first_run - 1)
        return label if len(label) <= _LABEL_LENGTH else ""

    @property
    def is_labelled(self) -> bool:
        """Whether the label surely names the value, as a table's header does, and is not just text nearby."""
        around = {node.tag for node in (self.nodes[0], *islice(self.nodes[0].ancestors(), 3))}
        return bool(self.label) and (self.label.endswith(":") or bool(around & {"td", "dd"}))

    @cached_property
    def purity(self) -> float:
        """1 when one line of a template wrote all the elements."""
        kinds = [node.signature for node in self.nodes]
        return max(map(kinds.count, {node.signature for node in self.sample})) / len(kinds)

    @cached_property
    def has_struck(self) -> bool:
        return any(node.layers[-1].struck for node in self.nodes)

    @cached_property
    def linked(self) -> float:
        return fmean(node.layers[-1].linked for node in self.sample)

    def first_row(self, rows: Sequence[Node]) -> Node:
        """The one of `rows` that holds the first value."""
        return next(row for row, cell in zip(rows, self.cells, strict=True) if cell)

    def as_field(self, field: Field, selector: str) -> Field:
        """`field`, pointed at this selection, which lies inside its rows."""
        field = field._replace(sibling="")
        if self.attribute:
            return field._replace(selector=selector, type="attribute", attribute=self.attribute)
        if field.type == "attribute":
            return field._replace(selector=selector, type="text", attribute=Field().attribute)
        return field._replace(selector=selector)


def resemblance(name: str, old: Selection, new: Selection) -> Signals:
    """The signals that need no value in common: names, labels, markup and the form of the values."""
    wanted = names.words(name)
    return old.shape.compared_with(new.shape) | {
        "words": shared_words(new.page, old.words, new.words),
        "named": _share(wanted, new.words | names.words(new.label)),
        "named_nearby": _share(wanted, new.surroundings),
        "renamed": bool(old.words and new.words and new.words.isdisjoint(wanted | old.words)),
        "label": overlap(tokens(old.label), tokens(new.label)) ** 2,
        "tags": overlap(old.tags, new.tags) if old.tags or new.tags else 0.5,
        "heading_gap": float(bool(old.tags & HEADINGS) != bool(new.tags & HEADINGS)),
        "link_gap": abs(old.linked - new.linked),
        "mixed": max(0.0, old.purity - new.purity),
    }


def may_hold_value(attribute: str) -> bool:
    return attribute in ("content", "datetime", "value", "href", "src") or attribute.startswith("data-")


def shared_words(page: Page, one: frozenset[str], other: frozenset[str]) -> float:
    """The cosine of two sets of words, where rare words count for more."""
    if not (shared := one & other):
        return 0.0
    both, left, right = (sum(map(page.rarity, group)) for group in (shared, one, other))
    return both / sqrt(left * right)


def _share(wanted: frozenset[str], found: frozenset[str]) -> float:
    return len(wanted & found) / len(wanted) if wanted else 0.0


def _words(nodes: Iterable[Node]) -> frozenset[str]:
    return frozenset().union(*(node.words for node in nodes))


def _column_header(node: Node) -> str:
    cell = next((n for n in (node, *islice(node.ancestors(), 3)) if n.tag in ("td", "th")), None)
    table = cell and next((above for above in cell.ancestors() if above.tag == "table"), None)
    if not (cell and cell.parent and table):
        return ""
    section = next(child for child in table.children if child.tag in ("thead", "tbody", "tfoot"))
    if not section.children:
        return ""
    top = section.children[-1 if section.tag == "thead" else 0]
    if top is cell.parent or (section.tag != "thead" and any(c.tag == "td" and c.size for c in top.children)):
        return ""
    column = sum(map(_span, cell.parent.children[: cell.position]))
    for header in top.children:
        column -= _span(header)
        if column < 0:
            return header.text
    return ""


def _span(cell: Node) -> int:
    span = cell.attrs.get("colspan", "")
    return int(span) if span.isdecimal() and len(span) < 5 else 1
