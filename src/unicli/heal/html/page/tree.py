"""A parsed page, indexed in one pass so that questions about any element are cheap."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property, lru_cache
from math import log

from turbohtml import Element, Text

from unicli.contract.veil_page import NAMING_ATTRIBUTES, VEILED
from unicli.formats.extract import Field, element_text, elements_of, parse_page, raw_value, select
from unicli.heal.html.page import names

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
CAPTIONS = ("aria-label", "placeholder", "title", "alt")
#: What a tag says of its element and of all that it holds.
_CONTEXT_OF_TAG = {
    **dict.fromkeys(("head", "script", "style", "template", "noscript", "svg", "iframe", "select"), "unseen"),
    **dict.fromkeys(("nav", "aside", "footer", "dialog"), "marginal"),
    **dict.fromkeys(("figure", "figcaption"), "captioned"),
    **dict.fromkeys(("del", "s", "strike"), "struck"),
    "a": "linked",
}
_MARGIN_ROLES = frozenset({"navigation", "complementary", "contentinfo", "dialog", "menu"})
_TELLING_ATTRIBUTES = frozenset({*NAMING_ATTRIBUTES, "hidden", VEILED})


@lru_cache(maxsize=8192)
def _signature(tag: str, classes: str) -> tuple[str, ...]:
    return (tag, *sorted(name.rstrip("0123456789") for name in classes.split() if not names.is_state(name)))


class _Context:
    """What an element is, by itself or by standing inside another."""

    def __set_name__(self, _: object, name: str) -> None:
        self._name = name

    def __get__(self, node: "Node", _: object) -> bool:
        return self._name in node._context


class Node:
    """One element, with where it stands in the page's visible text."""

    unseen, hidden, veiled = _Context(), _Context(), _Context()
    marginal, captioned, struck, linked = _Context(), _Context(), _Context(), _Context()

    def __init__(self, element: Element, parent: "Node | None", index: int) -> None:
        self.element = element
        self.parent = parent
        self.tag = tag = element.tag
        #: Equal for elements that one line of a template wrote.
        self.signature = _signature(tag, element.attr("class") or "")
        self.children: list[Node] = []
        self.position = len(parent.children) if parent else 0
        #: Its descendants are `page.nodes[index + 1 : end]`.
        self.index = self.end = index
        #: Visible characters before it, and within it.
        self.offset = self.size = 0
        #: Its text is `page.runs[first_run:end_run]`.
        self.first_run = self.end_run = 0
        self.heading: Node | None = None
        self._context: tuple[str, ...] = parent._context if parent else ()
        if tag in _CONTEXT_OF_TAG:
            self._context += (_CONTEXT_OF_TAG[tag],)
        if not _TELLING_ATTRIBUTES.isdisjoint(element.attrs):
            self._read_telling_attributes()

    def _read_telling_attributes(self) -> None:
        attr = self.element.attr
        self.signature += tuple(filter(None, map(attr, NAMING_ATTRIBUTES)))
        if attr("role") in _MARGIN_ROLES:
            self._context += ("marginal",)
        if attr("hidden") is not None:
            self._context += ("hidden",)
        if not self.parent and attr(VEILED) is not None:
            self._context += ("veiled",)

    @cached_property
    def attrs(self) -> dict[str, str]:
        return {name: self.element.attr(name) or "" for name in self.element.attrs}

    def holds(self, other: "Node") -> bool:
        return self.index <= other.index < self.end

    def ancestors(self) -> Iterator["Node"]:
        node = self.parent
        while node:
            yield node
            node = node.parent

    @cached_property
    def text(self) -> str:
        return " ".join(element_text(self.element).split())

    def value(self, attribute: str) -> str:
        """Its text, or with a name, that attribute."""
        return " ".join(self.attrs.get(attribute, "").split()) if attribute else self.text

    @property
    def classes(self) -> list[str]:
        return self.attrs.get("class", "").split()

    @cached_property
    def kind(self) -> tuple[tuple[str, ...], ...]:
        """Its signature, with its parent's when it has no name of its own."""
        if len(self.signature) > 1 or not self.parent:
            return (self.signature,)
        return self.parent.signature, self.signature

    @cached_property
    def words(self) -> frozenset[str]:
        given = [*self.classes, *filter(None, map(self.attrs.get, ("id", *NAMING_ATTRIBUTES)))]
        if "-" in self.tag or self.tag in ("time", "article", "address"):
            given.append(self.tag)
        return frozenset().union(*(names.words(names.authored(name)) for name in given))

    @cached_property
    def layers(self) -> list["Node"]:
        """The nested elements that hold just this text, outermost first."""
        if not self.size:
            return [self]
        outermost = self
        while outermost.parent and outermost.parent.size == self.size:
            outermost = outermost.parent
        if outermost is not self:
            return outermost.layers
        layers = [self]
        while inner := next((child for child in layers[-1].children if child.size == self.size), None):
            layers.append(inner)
        return layers

    @cached_property
    def child_tags(self) -> Counter[str]:
        return Counter(child.tag for child in self.children if child.size)

    @cached_property
    def child_signatures(self) -> Counter[tuple[str, ...]]:
        return Counter(child.signature for child in self.children if child.size)


class Page:
    def __init__(self, html: str) -> None:
        self.document = parse_page(html)
        self.nodes: list[Node] = []
        #: The visible text nodes, in order.
        self.runs: list[str] = []
        self.root = self._index()
        self._node_of = {node.element: node for node in self.nodes}

    def _index(self) -> Node:
        nodes, runs = self.nodes, self.runs
        offset, heading = 0, None
        root = Node(select(self.document, "html")[0], None, 0)
        nodes.append(root)
        unfinished = [(root, iter(root.element.children))]
        while unfinished:
            parent, items = unfinished[-1]
            for item in items:
                if isinstance(item, Element):
                    node = Node(item, parent, len(nodes))
                    node.offset, node.first_run, node.heading = offset, len(runs), heading
                    nodes.append(node)
                    parent.children.append(node)
                    unfinished.append((node, iter(item.children)))
                    break
                if isinstance(item, Text) and (words := item.data.split()) and not parent.unseen:
                    runs.append(" ".join(words))
                    offset += len(runs[-1])
            else:
                unfinished.pop()
                parent.end, parent.end_run, parent.size = len(nodes), len(runs), offset - parent.offset
                heading = parent if parent.tag in HEADINGS and parent.size else heading
        return root

    def select(self, selector: str) -> list[Node]:
        return self._nodes(select(self.document, selector))

    def find(self, row: Node, field: Field) -> list[Node]:
        """The elements that `field` reaches in `row`."""
        return self._nodes(elements_of(row.element, field))

    def read(self, row: Node, field: Field) -> list[Node]:
        """Those of them that give it a value."""
        return [node for node in self.find(row, field) if (raw_value(node.element, field) or "").strip()]

    def _nodes(self, elements: list[Element]) -> list[Node]:
        return [self._node_of[element] for element in elements]

    def within(self, node: Node) -> list[Node]:
        """`node` and its descendants."""
        return self.nodes[node.index : node.end]

    def runs_of(self, node: Node) -> tuple[str, ...]:
        return tuple(self.runs[node.first_run : node.end_run])

    def run(self, index: int) -> str:
        return self.runs[index] if 0 <= index < len(self.runs) else ""

    def rarity(self, word: str) -> float:
        """A word that names many kinds of element says little about any of them."""
        return 1 / (1 + log(self._kinds_named.get(word, 1)))

    @cached_property
    def _kinds_named(self) -> Counter[str]:
        kinds = {node.signature: node for node in self.nodes}
        return Counter(word for node in kinds.values() for word in node.words)
