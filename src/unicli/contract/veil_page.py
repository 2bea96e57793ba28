"""A page's structure without its content, for the memory of commands that see private data.

Every element stays where it is. Text and content-bearing attributes are veiled. A name (a class, an id, a
test id) is either kept or, if it could be private, veiled as a serial number throughout the page. `heal`
never builds on a serial number, so a selector that it writes for a veiled page holds for the real one.
"""

import json
import re
import sys
import unicodedata
from binascii import crc32
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from turbohtml import Comment, Element, Node, ProcessingInstruction, Text

from unicli.contract.interface_words import INTERFACE_WORDS
from unicli.contract.veil import MEMBERS, Veil
from unicli.errors import AdapterError
from unicli.formats.extract import parse_page, select
from unicli.template.syntax import OPEN
from unicli.values.words import split_name

#: Marks the root of a veiled page, so that no selector is built on its other attributes' values.
VEILED = "data-veiled"
#: Attributes that say what an element is, rather than what it holds.
NAMING_ATTRIBUTES = (
    *("itemprop", "itemtype", "property", "name", "rel", "role", "type"),
    *("data-testid", "data-test-id", "data-test", "data-qa", "data-cy", "data-component", "data-field"),
)
_NAMES = frozenset({"id", "for", "aria-labelledby", *NAMING_ATTRIBUTES})
_SPANS = frozenset({"colspan", "rowspan"})
_FOLDS = ("aria-hidden", "aria-expanded")
_DROPPED = frozenset({"style", "srcdoc", "d", "points", "srcset"})
_CONTENT = ("href", "title", "alt", "value", "aria-label")
#: Any other attribute's name may itself be private, as where a stray quote turned text into attributes.
_STANDARD = frozenset(
    {
        *_NAMES,
        *_SPANS,
        *_CONTENT,
        "class",
        "src",
        "content",
        "datetime",
        "placeholder",
        "action",
        "contenteditable",
    }
)
_CODE = frozenset({"script", "style"})
_CODE_SAMPLE = 16
_KEYWORDS = frozenset({"@type", "@id", "@graph"})

#: Words joined by punctuation or by capitals, with one digit at most, as in `col-6` and `cardTitle`.
_NAME = re.compile(
    r"(?=.{,64}$)(?:[A-Z]?[a-z]{2,16}+(?![a-z])|(?<![A-Za-z])[a-z]\b|[_:/+ -]|\d(?!\w|.*\d))*+"
)
_MODULE_HASH = re.compile(r"(?:(?<=[A-Za-z]__)(?=.*[A-Z\d])|(?<=[A-Za-z]---))[\w-]{5,8}$")
_SERIAL = "000"
_CLASSES_OF_A_PREFIX = 5
_SCHEMA_ORG = re.compile(r"https?://schema\.org/[A-Za-z]+")
_ACCENT = re.compile(r"[\u0300-\u036f]")
#: What follows these in a name is, as a rule, someone's name or something they wrote: `author-jane`.
_OWNERS = frozenset(
    {"user", "author", "account", "member", "profile", "tag", "category", "channel", "project"}
)
_ESCAPE = re.compile(r"\\([0-9a-fA-F]{1,6}) ?|\\(.)")
_SELECTED_NAME = re.compile(r"[.#]((?:[\w-]|\\[0-9a-fA-F]{1,6} ?|\\.)+)")
_CONDITION = re.compile(
    r"""\[\s*([\w:-]+)\s*(?:([~|^$*]?)=\s*("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^\s\]]+)\s*[is]?\s*)?\]"""
)


class _Condition(NamedTuple):
    """An attribute test in one of the adapter's selectors. What it spells out is no secret."""

    source: str
    attribute: str
    operator: str
    literal: str

    def restored(self, veiled: str) -> str:
        """`veiled`, changed so that it passes the test as the real value did."""
        gap = " " if self.attribute == "class" else ""
        return {
            "^": f"{self.literal}{_SERIAL}{gap}{veiled}",
            "|": f"{self.literal}-{_SERIAL}{gap}{veiled}",
            "*": f"{veiled}{gap}{self.literal}{_SERIAL}",
            "~": f"{veiled} {self.literal}",
            "$": f"{veiled}{gap}{_SERIAL}{self.literal}",
        }.get(self.operator, self.literal)


def stand_in(selector: str) -> str:
    """What finds a selector's matches in a veiled page, where an argument's value would find none."""
    return f"[veiled-{crc32(selector.encode()):08x}]" if OPEN in selector else selector


def veil_page(
    html: str,
    veil: Veil,
    selectors: Iterable[str] = (),
    others: Iterable[str] = (),
    rendered: Mapping[str, str] = {},
) -> str:
    """`html` with nothing private left in it. Each of `selectors` matches the same elements in both.

    The names in `others` are kept too. `rendered` has each selector that holds a template, as it was used.
    """
    document = parse_page(html)
    nodes = list(document.descendants)
    veiler = _Veiler(veil, nodes, list(selectors), others)
    marked: dict[str, list[Element]] = {}
    for written, selector in rendered.items():
        with suppress(AdapterError):
            marked[stand_in(written)[1:-1]] = select(document, selector)
    for node in nodes:
        if isinstance(node, Element):
            veiler.attributes(node)
        elif isinstance(node, Text):
            node.data = veiler.text(node)
        elif isinstance(node, Comment | ProcessingInstruction):
            node.extract()
    for mark, elements in marked.items():
        for element in elements:
            element.attrs[mark] = ""
    root = select(document, "html")[0]
    root.attrs[VEILED] = ""
    # With no doctype or an old one, a table may stand in a paragraph. Today's doctype would part them.
    return "<!DOCTYPE html>" * (not select(document, "p table")) + root.html


class _Veiler:
    def __init__(self, veil: Veil, nodes: list[Node], selectors: list[str], others: Iterable[str]) -> None:
        self._veil = veil
        self._hide = cache(veil.text)
        self._is_private = cache(self._could_be_private)
        spelled = " ".join(selectors)
        tests = [
            _Condition(found[0], found[1].lower(), found[2] or "", _unescaped(_unquoted(found[3] or "")))
            for found in _CONDITION.finditer(spelled)
        ]
        # A test of the value's end comes last, so that nothing is put after what it needs.
        self._conditions = sorted(
            (test for test in tests if test.literal), key=lambda test: test.operator == "$"
        )
        self._public = {
            *map(_unescaped, _SELECTED_NAME.findall(" ".join([spelled, *others]))),
            *(test.attribute for test in tests),
        }
        self._content = _content_words(nodes).difference(_prefixes(nodes), *map(_latin_words, self._public))

    def text(self, node: Text) -> str:
        data, parent = node.data, node.parent
        if isinstance(parent, Element) and parent.tag in _CODE:
            if parent.attr("type") == "application/ld+json":
                with suppress(ValueError, RecursionError):
                    return json.dumps(self._linked_data(json.loads(data))).replace("<", "\\u003c")
            return self._hide(data[:_CODE_SAMPLE]).replace("<", "")
        if not data.strip():
            return data[:1]
        return " " * data[0].isspace() + self._hide(data) + " " * data[-1].isspace()

    def attributes(self, element: Element) -> None:
        met = [
            test
            for test in self._conditions
            if test.attribute in element.attrs and element.matches(test.source)
        ]
        is_secret = element.attr("type") in ("password", "hidden")
        for name in list(element.attrs):
            value = element.attr(name) or ""
            is_useless = name in _DROPPED or name.startswith("on") or (is_secret and name == "value")
            if name not in self._public and (
                is_useless or (name not in _STANDARD and self._is_private(name))
            ):
                del element.attrs[name]
            elif value:
                element.attrs[name] = self._value(name, value)
        for test in met:
            if not element.matches(test.source):
                element.attrs[test.attribute] = test.restored(element.attr(test.attribute) or "")

    def _value(self, attribute: str, value: str) -> str:
        if attribute in ("class", "aria-labelledby"):
            return " ".join(map(self._name, value.split()))
        if attribute in _NAMES:
            return self._name(value)
        is_layout = (
            value in ("true", "false") if attribute in _FOLDS else attribute in _SPANS and value.isdigit()
        )
        return value if is_layout else self._hide(value)

    def _name(self, name: str) -> str:
        if name in self._public or not self._is_private(name):
            return name
        stem = _MODULE_HASH.sub("", name)
        hidden = _SERIAL + "".join(filter(str.isalnum, self._hide(name)))
        return hidden if stem == name or self._is_private(stem) else stem + (hidden + _SERIAL)[:8]

    def _could_be_private(self, name: str) -> bool:
        if _SCHEMA_ORG.fullmatch(name):
            return False
        if not _NAME.fullmatch(name):
            return True
        words = _latin_words(name)
        return any(
            (word in self._content and len(word) > 2) or not _OWNERS.isdisjoint(words[:place])
            for place, word in enumerate(words)
            if word not in INTERFACE_WORDS and word.removesuffix("s") not in INTERFACE_WORDS
        )

    def _linked_data(self, value: object) -> object:
        if isinstance(value, list):
            return [self._linked_data(member) for member in value[:MEMBERS]]
        if isinstance(value, dict):
            return {
                key if key in _KEYWORDS else self._name(key): (
                    self._name(member)
                    if key == "@type" and isinstance(member, str)
                    else self._linked_data(member)
                )
                for key, member in value.items()
            }
        return self._veil.data(value)


def _content_words(nodes: list[Node]) -> frozenset[str]:
    """Every word that the page shows or links to. A name that repeats one may have been made from it."""
    texts: list[str] = []
    for node in nodes:
        if isinstance(node, Element):
            # A style sheet is often named for the prefix of its classes.
            is_styles = node.tag == "link" and "stylesheet" in (node.attr("rel") or "")
            texts += filter(None, map(node.attr, () if is_styles else _CONTENT))
        elif isinstance(node, Text) and not (isinstance(node.parent, Element) and node.parent.tag in _CODE):
            texts.append(node.data)
    unaccented = unicodedata.normalize("NFKD", " ".join(texts))
    return frozenset(_latin_words(_ACCENT.sub("", unaccented)))


def _prefixes(nodes: list[Node]) -> list[str]:
    """A word with which many different classes begin is their maker's, though the page may show it too."""
    lists = {node.attr("class") or "" for node in nodes if isinstance(node, Element)}
    classes = {tuple(_latin_words(name)) for names in lists for name in names.split()}
    begun = Counter(words[0] for words in classes if not INTERFACE_WORDS.isdisjoint(words[1:]))
    return [word for word, count in begun.items() if count >= _CLASSES_OF_A_PREFIX]


def _latin_words(text: str) -> list[str]:
    return [word.lower() for word in split_name(re.sub("[^A-Za-z]+", " ", text))]


def _unquoted(literal: str) -> str:
    return literal[1:-1] if literal[:1] in ("'", '"') else literal


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: found[2] or chr(min(int(found[1], 16), sys.maxunicode)), text)
