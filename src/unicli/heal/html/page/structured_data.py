"""What a page says about itself, in JSON-LD and meta tags.

When a field's old value was also the old page's `og:title`, today's `og:title` says what to look for today.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from html import unescape
from statistics import fmean
from typing import Any, NamedTuple

from unicli.heal.html.page import names
from unicli.heal.html.page.selection import Selection, Signals
from unicli.heal.html.page.text import all_tokens, is_distinctive, tokens
from unicli.heal.html.page.tree import Page
from unicli.values.equality import overlap

_TAG = re.compile(r"<[^<>]*>")
#: Between a page's own title and its site's name.
_SEPARATOR = re.compile(r" [|–—·•:»-]+ |｜")
#: Entities that stand around the page's subject.
_BYSTANDERS = frozenset({"WebSite", "Organization", "NewsMediaOrganization", "ImageObject", "BreadcrumbList"})
#: The source of a fact from JSON-LD about something other than the web page itself.
_OF_A_THING = re.compile(r"[A-Z]\w+(?<!Page)\.")
_DEPTH = 6
_TITLE = names.words("title")


class Fact(NamedTuple):
    source: str
    #: What it states, in words that are the same in every vocabulary.
    meaning: frozenset[str]
    values: tuple[str, ...]
    tokens: frozenset[str]


def facts_of(page: Page) -> list[Fact]:
    stated: dict[tuple[str, str], list[str]] = defaultdict(list)
    for source, name, value in (*_linked_data(page), *_head(page)):
        if text := " ".join(_TAG.sub(" ", unescape(value)).split()):
            stated[source, name].append(text)
    facts, site = [], stated.get(("og:site_name", "site_name"), ())
    for (source, name), texts in stated.items():
        meaning = names.words(name)
        forms = [tuple(dict.fromkeys(texts))]
        if meaning == _TITLE:
            forms.append((max(_SEPARATOR.split(texts[0]), key=lambda part: (part not in site, len(part))),))
        elif meaning == names.words("keywords") and len(texts) == 1:
            forms = [tuple(part.strip() for part in texts[0].split(","))]
        facts += [Fact(source, meaning, form, all_tokens(form)) for form in dict.fromkeys(forms)]
    return facts


class Expectations:
    """What today's facts say that one field's value should be."""

    def __init__(self, name: str, old: Selection, before: list[Fact], today: list[Fact]) -> None:
        self._ties = _tied_to(old, before, today)
        self._stated = _named_like(name, old, today)
        # A field that was not what the old page stated for it need not be today.
        self._kept_to_it = agreement(old, stated) if (stated := _named_like(name, old, before)) else 1
        self._related = [*self._ties, *self._stated]

    def signals(self, new: Selection) -> Signals:
        counted = (fact for fact in self._related if len(fact.values) == len(new.nodes) > 1)
        held = max((len(new.tokens & fact.tokens) for fact in self._related), default=0)
        signals = {"same_count": agreement(new, counted) > 0.5, "within_fact": held / (len(new.tokens) or 1)}
        if ties := self._ties.items():
            best = max(strength * overlap(new.tokens, fact.tokens) for fact, strength in ties)
            exact = max(strength * (fact.values == new.values) for fact, strength in ties)
            signals |= {"exact_tie": exact, "broken_tie": max(self._ties.values()) - best}
        if self._stated:
            signals["unstated"] = 1 - agreement(new, self._stated)
            signals["stated"] = self._kept_to_it * any(fact.values == new.values for fact in self._stated)
        return signals


def _tied_to(old: Selection, before: list[Fact], today: list[Fact]) -> dict[Fact, float]:
    """Today's facts whose earlier versions held the old value, each with how closely it did."""
    by_source: dict[str, float] = defaultdict(float)
    by_meaning: dict[frozenset[str], float] = defaultdict(float)
    for fact in before:
        strength = overlap(old.tokens, fact.tokens)
        if strength > 0.5:
            by_source[fact.source] = max(by_source[fact.source], strength)
            by_meaning[fact.meaning] = max(by_meaning[fact.meaning], strength * 0.9)
    strengths = {fact: max(by_source[fact.source], by_meaning[fact.meaning]) for fact in today}
    return {fact: strength for fact, strength in strengths.items() if strength}


def _named_like(name: str, old: Selection, today: list[Fact]) -> list[Fact]:
    """Today's facts that go by the field's own name, or by the property that marked its element."""
    marked = (names.words(layer.attrs.get("itemprop", "")) for layer in old.layers)
    known = set(filter(None, (names.words(name), *marked)))
    # A list's property often has its owner's type in front, as `itemListElement` has.
    return [fact for fact in today if any(_goes_by(fact, words) for words in known)]


def _goes_by(fact: Fact, words: frozenset[str]) -> bool:
    return words <= fact.meaning and len(fact.meaning - words) <= (len(fact.values) > 1)


def agreement(selection: Selection, facts: Iterable[Fact]) -> float:
    return max((overlap(selection.tokens, fact.tokens) for fact in facts), default=0.0)


def sameness(old: Page, new: Page, before: list[Fact], today: list[Fact]) -> float:
    """From 0 to 1: whether the two pages are about the same thing."""
    sides = [
        {fact.source: fact.tokens for fact in titles(facts)}
        | {node.tag: tokens(node.text) for node in page.select("h1")[:1] if node.size}
        for page, facts in ((old, before), (new, today))
    ]
    if all(sides):
        return fmean(max(overlap(one, other) for other in sides[1].values()) for one in sides[0].values())
    return overlap(*(frozenset(filter(is_distinctive, page.runs)) for page in (old, new)))


def is_same_sort(before: list[Fact], today: list[Fact]) -> bool:
    """Whether the pages are about two things of one type, such as two recipes. An error page is not."""
    was, now = (
        {fact.source: fact.values for fact in titles(facts) if _OF_A_THING.match(fact.source)}
        for facts in (before, today)
    )
    return any(was[source] != now[source] for source in was.keys() & now.keys())


def titles(facts: list[Fact]) -> list[Fact]:
    return [fact for fact in facts if fact.meaning == _TITLE]


def _head(page: Page) -> Iterator[tuple[str, str, str]]:
    for node in page.select("head > title"):
        yield "<title>", "title", node.text
    for node in page.select("meta[content]"):
        if key := node.attrs.get("property") or node.attrs.get("name") or node.attrs.get("itemprop"):
            yield key, re.split(r"[:.-]", key)[-1], node.attrs["content"]


def _linked_data(page: Page) -> Iterator[tuple[str, str, str]]:
    entities = list(_entities(page.document.json_ld(), _DEPTH))
    by_id = {entity["@id"]: entity for entity in entities if isinstance(entity.get("@id"), str)}
    for entity in entities:
        kind = entity.get("@type")
        kind = str(kind[0] if isinstance(kind, list) and kind else kind)
        if kind in _BYSTANDERS:
            continue
        for key, value in entity.items():
            name = key if key != "name" else kind if kind == "Person" else "title"
            if not key.startswith("@") and (kind != "Person" or key == "name"):
                for path, text in _texts(value, by_id, _DEPTH):
                    yield f"{kind}.{key}{path}", path.rpartition(".")[2] or name, text


def _entities(value: Any, depth: int) -> Iterator[dict[str, Any]]:
    if isinstance(value, list) and depth:
        for member in value:
            yield from _entities(member, depth - 1)
    elif isinstance(value, dict) and depth:
        yield value
        yield from _entities([value.get("@graph"), value.get("mainEntity")], depth - 1)


def _texts(value: Any, by_id: dict[str, Any], depth: int) -> Iterator[tuple[str, str]]:
    """The texts under `value`. A thing with a name or a text stands for that; any other is opened up."""
    if isinstance(value, str | int | float):
        yield "", str(value)
    elif isinstance(value, list) and depth:
        for member in value:
            yield from _texts(member, by_id, depth - 1)
    elif isinstance(value, dict) and depth:
        if (referred := by_id.get(str(value.get("@id")))) and isinstance(referred.get("name"), str):
            yield "", referred["name"]
        elif content := value.get("itemListElement") or value.get("text") or value.get("name"):
            yield from _texts(content, by_id, depth - 1)
        else:
            for key, member in value.items():
                if not key.startswith("@"):
                    yield from ((f".{key}{path}", text) for path, text in _texts(member, by_id, depth - 1))
