"""What became of a class, an id, a tag or an attribute, by its spelling and by the elements that bear it."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import combinations, islice, pairwise
from typing import NamedTuple

from unicli.contract.veil_page import NAMING_ATTRIBUTES
from unicli.heal.flow.matching import matches, texts_of
from unicli.heal.flow.scene import Scene
from unicli.heal.html.page import names
from unicli.heal.html.page.tree import Node, Page
from unicli.heal.html.selectors import quoted
from unicli.values.equality import overlap

NAME = re.compile(r"-?[A-Za-z_][\w-]*")
SAMPLE = 60
_ATTRIBUTE = re.compile(r"\[\s*([\w-]+)")
_FILLER = re.compile(r'\b(?:is|has|js)-|\[(?:[\w-]+\*?=(?!"true")|aria-|data-)|^data-|="true"')
_STATES = {"selected": "active", "current": "active", "expanded": "open", "opened": "open"}
#: So many names must agree before their prefix, or its change, counts as a rule.
_FEWEST = 3


class Option(NamedTuple):
    """What may stand in the place of one part of a selector."""

    merit: float
    text: str
    #: Whether it is the old name in another spelling, or is much like it and holds what that held.
    is_plain: bool = False


class Successors:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._then, self._now = _by_name(scene.old), _by_name(scene.new)
        for node in scene.new.nodes:
            for state in _states(node, scene.unveiled(node)):
                self._now[state].append(node)
        self._lost = {name for name in self._then.keys() - self._now.keys() if name[0] in ".#"}
        self._gained = {name for name in self._now.keys() - self._then.keys() if name[0] in ".#"}
        self._old_prefix, self._new_prefix = _prefix_words(self._lost), _prefix_words(self._gained)

    def of(self, part: str, on_the_way: Collection[Node] = ()) -> Iterator[Option]:
        """`on_the_way` are the remembered elements that the whole selector matched, and their ancestors."""
        scene, words = self._scene, names.words(part)
        every = matches(scene.old, part)
        old = [node for node in every if node in on_the_way] or every
        held, tags = texts_of(scene.old, old), {node.tag for node in old}
        own = held - texts_of(scene.old, set(every) - set(old))
        all_held = texts_of(scene.old, every[:SAMPLE])
        # A name may take on those of the elements around it: `.results` in `#search`, as `.search-results`.
        around = (one for node in old[:3] for one in (node, *islice(node.ancestors(), 4)))
        context = {word for node in around for name in _names_of(node) for word in _spelled(name)}
        for name, nodes in (*self._now.items(), *self._split(part)):
            spelling = self._spelling(part, name, context)
            is_kindred = name[0].isalpha() == part[0].isalpha() and not _says_how(name)
            if name == part or not (is_kindred or spelling > 0.5):
                continue
            some = nodes[:SAMPLE]
            if len(old) < len(every):  # The rest of the selector will choose among them, as it did.
                some = [one for one in some if not own.isdisjoint(scene.new.runs_of(one))] or some
            content = scene.likeness(held, texts_of(scene.new, some)) * ratio(old, some) ** 0.5
            likeness = (max(spelling, overlap(words, names.words(name))) + content) * ratio(
                every, nodes
            ) ** 0.25
            is_new = name not in self._then
            is_plain = is_new and (
                spelling == 1
                or (
                    spelling >= 0.5
                    and scene.likeness(all_held, texts_of(scene.new, nodes[:SAMPLE])) * ratio(every, nodes)
                    >= 0.5
                )
            )
            merit = 0.7 * likeness + 0.15 * is_new + 0.1 * (nodes[0].tag in tags)
            yield Option(merit - 0.2 * (name[-1].isdigit() and not is_plain), name, is_plain)

    def of_test(self, part: str) -> Iterator[Option]:
        """A test of an attribute, under the attribute's new name."""
        if (named := _ATTRIBUTE.match(part)) and (attribute := self.attribute(named[1])):
            yield Option(1.4, f"[{attribute}{part[named.end() :]}", is_plain=True)

    def attribute(self, name: str) -> str:
        """The new attribute that holds the values of one that is gone; "" if there is none."""
        then, now = self._values
        if name in now or not then.get(name):
            return ""
        words = set(_spelled(name))
        scores = {
            other: share + overlap(words, set(_spelled(other))) / 2
            for other, values in now.items()
            if other not in then and (share := overlap(then[name], values)) >= 0.3
        }
        return max(scores, key=scores.__getitem__, default="")

    def plain(self, part: str) -> str:
        """For a part that need not match anything today, as in a `:not()`. Itself, if nothing says more."""
        if part[0] not in ".#[" or self._scene.select(part):
            return part
        seen = self.of(part) if matches(self._scene.old, part) else ()
        if found := [one for one in (*self.of_test(part), *seen) if one.is_plain]:
            return max(found).text
        return self.with_new_prefix(part)

    def with_new_prefix(self, part: str) -> str:
        """A class, or the start of one, changed as most of those with its prefix were."""
        old, new = self._prefix_change
        return f".{new}{part[1 + len(old) :]}" if part.startswith(f".{old}") else part

    def _split(self, part: str) -> Iterator[tuple[str, list[Node]]]:
        """Two classes that share out the words of one: `.cell-day` as `.cell.day`."""
        words = set(_spelled(part)) - self._old_prefix
        shares = {name: words.intersection(_spelled(name)) for name in self._now if name[0] == "."}
        some = [name for name, share in shares.items() if share and share != words]
        for one, other in (
            pair for pair in combinations(some, 2) if words == shares[pair[0]] | shares[pair[1]]
        ):
            if both := [node for node in self._now[one] if other[1:] in node.classes]:
                yield one + other, both

    def _spelling(self, part: str, name: str, context: set[str]) -> float:
        """1 if the two differ only in their joints, their makers' prefixes, or words of `context`."""
        old, new = _spelled(part), _spelled(name)
        was, now = _joined(old, new), _joined(new, old)
        shared = len(was & now - self._old_prefix - self._new_prefix)
        others = len(was - now - self._old_prefix) + len(now - was - self._new_prefix - context)
        return (shared / (shared + others) if shared else float(not others)) if was & now else 0

    @cached_property
    def _prefix_change(self) -> tuple[str, str]:
        """The one that most of the lost classes with that prefix underwent."""
        lost, gained = ([name[1:] for name in side if name[0] == "."] for side in (self._lost, self._gained))
        changes: Counter[tuple[str, str]] = Counter()
        for old, new in ((old, new) for old in lost for new in gained if old[-3:] == new[-3:]):
            kept = max(n for n in range(1, len(old) + 1) if new.endswith(old[-n:]))
            changes[old[:-kept], new[:-kept]] += 1
        for (old, new), count in changes.most_common(1):
            if count >= max(_FEWEST, sum(name.startswith(old) for name in lost) / 2):
                return old, new
        return "", ""

    @cached_property
    def _values(self) -> list[dict[str, set[str]]]:
        """Of each attribute, then and now."""
        sides: list[dict[str, set[str]]] = [defaultdict(set), defaultdict(set)]
        for values, page in zip(sides, (self._scene.old, self._scene.new), strict=True):
            for name, value in (pair for node in page.nodes for pair in node.attrs.items()):
                if NAME.fullmatch(name):
                    values[name].update([value] * bool(value))
        return sides


successors = lru_cache(maxsize=4)(Successors)


def ratio(one: Sequence[Node], other: Sequence[Node]) -> float:
    return min(len(one), len(other)) / max(len(one), len(other), 1)


def classes_of(node: Node) -> list[str]:
    return [name for name in _names_of(node) if name[0] == "." and not _says_how(name)]


def _by_name(page: Page) -> dict[str, list[Node]]:
    named = defaultdict(list)
    for node in page.nodes:
        for name in () if node.unseen and node.tag != "select" else _names_of(node):
            named[name].append(node)
    return named


def _names_of(node: Node) -> Iterator[str]:
    """Its tag, and the simple selectors for it that are likely to last."""
    for name in node.classes:
        if stem := names.module_stem(name):
            yield f"[class*={quoted(stem)}]"
        elif _lasts(name):
            yield f".{name}"
    if _lasts(name := node.attrs.get("id", "")):
        yield f"#{name}"
    yield from (
        f'[{one}="{node.attrs[one]}"]' for one in NAMING_ATTRIBUTES if _lasts(node.attrs.get(one, ""))
    )
    if NAME.fullmatch(node.tag):
        yield node.tag


def _states(node: Node, real: Node) -> Iterator[str]:
    """What a class used to say, an attribute may: `[disabled]`, `[aria-selected="true"]`."""
    for name, text in real.attrs.items():
        if text in ("", "true", name) and name in node.attrs and re.fullmatch("[a-z-]+", name):
            yield f'[{name}="true"]' if text == "true" else f"[{name}]"


def _says_how(name: str) -> bool:
    """Whether it is a style or a state, which tells nothing of what an element is."""
    return names.is_styling(name[1:]) if name[0] == "." else bool(re.fullmatch(r'\[[\w-]+(="true")?]', name))


def _lasts(name: str) -> bool:
    return bool(NAME.fullmatch(name)) and not names.is_generated(name)


@lru_cache(maxsize=8192)
def _spelled(name: str) -> tuple[str, ...]:
    """Unstemmed, since a list and its items often differ by an `s`."""
    words = names.spelled_words(_FILLER.sub("", name))
    return tuple(_STATES.get(word, word) for word in words)


def _joined(words: Sequence[str], others: Sequence[str]) -> set[str]:
    """With `sub` and `title` as one word, if `others` have `subtitle`."""
    pairs = [pair for pair in pairwise(words) if "".join(pair) in others]
    return set(words).difference(*pairs).union(map("".join, pairs))


def _prefix_words(given: Iterable[str]) -> set[str]:
    """The words with which a good share of these names begin."""
    spellings = set(map(_spelled, given))
    begun = Counter(words[:end] for words in spellings for end in range(1, len(words)))
    return {
        word for start, count in begun.items() if count >= max(_FEWEST, len(spellings) / 3) for word in start
    }
