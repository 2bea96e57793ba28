"""How alike two field names are, across case styles, abbreviations and nesting."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from math import sqrt

from unicli.heal.matcher.scorer import Features
from unicli.template.paths import EACH, Path
from unicli.values import vocabulary
from unicli.values.equality import overlap
from unicli.values.words import split_name, standard_words

_INFLECTION = re.compile(r"(?<=...)(ed|ing)$")
_SYNONYMS = {(one, other) for group in vocabulary.SYNONYMS for one in group for other in group}
_CONTRASTS = {
    (one, other) for group in vocabulary.CONTRASTS for one in group for other in group if one != other
}


@lru_cache(maxsize=1 << 15)
def _word_likeness(one: str, other: str) -> float:
    if one == other:
        return 1.0
    if (one, other) in _CONTRASTS or one.isdigit() or other.isdigit():
        return 0.0
    if (one, other) in _SYNONYMS:
        return 0.6
    if _INFLECTION.sub("", one) == _INFLECTION.sub("", other):
        return 0.7
    short, long = sorted((one, other), key=len)
    if short[0] != long[0] or (short in vocabulary.KNOWN and long in vocabulary.KNOWN):
        return 0.0
    if len(short) >= 3 and long.startswith(short):
        # A whole word inside a longer one is seldom an abbreviation: `count` and `country`.
        ends_whole = short.endswith("e") and long not in (short + "d", short + "r")
        return 0.0 if ends_whole or short in vocabulary.KNOWN else 0.8
    if len(short) == 1 or (short == long[0] + long[-1] and short not in vocabulary.KNOWN | vocabulary.FILLER):
        return 0.4
    if len(short) >= 5 and overlap(_letter_pairs(short), _letter_pairs(long)) >= 0.6:
        # Another form of the word, or the same word in a related language.
        return 0.7
    letters = iter(long)
    if len(short) >= 3 and not set(short[1:]) & set("aeiou") and all(letter in letters for letter in short):
        return 0.7
    return 0.0


def _letter_pairs(word: str) -> set[tuple[str, str]]:
    return set(zip(f"^{word}", word, strict=False))


class Name:
    """The words of a path, each weighted by how much it says about the field."""

    def __init__(self, path: Path) -> None:
        keys = [key for key in path if isinstance(key, str) and key != EACH]
        self.leaf = standard_words(keys[-1]) if keys else ()
        self.parent = standard_words(keys[-2]) if keys[1:] else ()
        self.joined = "".join(split_name(keys[-1])).lower() if keys else ""
        self.weights: dict[str, float] = {}
        self.context = {word for key in keys[:-1] for word in standard_words(key)} - vocabulary.FILLER
        reach = 1.0
        for key in reversed(keys):
            for word in standard_words(key):
                self.weights[word] = max(self.weights.get(word, 0), reach * _weight(word))
            # Above `value` or `name`, the parent carries the meaning.
            said = max(map(_weight, standard_words(key)), default=0)
            reach *= 1.0 if said < 0.2 else 0.7 if said < 1 else 0.25
        self.core = frozenset(self.weights) - vocabulary.FILLER
        self.own = self.core.intersection(self.leaf) or self.core
        self.is_tally = "count" in self.leaf or (len(self.leaf) > 1 and self.leaf[0] == "number")
        self.is_plural = self.joined.endswith("s")
        self.units = vocabulary.UNITS.intersection(self.leaf)


def _weight(word: str) -> float:
    if word in vocabulary.FILLER:
        return 0.05
    return 0.4 if word in vocabulary.GENERIC or word in vocabulary.UNITS else 1.0


#: One `Name` for each path, so that what is worked out about a pair serves every pass over a response.
name_of = lru_cache(maxsize=4096)(Name)


@lru_cache(maxsize=1 << 15)
def likeness(old: Name, new: Name) -> float:
    """From 0, nothing in common, to 1, the same words."""
    if not old.weights or not new.weights:
        return 0.0
    # `timeStamp` and `timestamp` are cut differently, and are the same.
    shared = {*old.leaf, *new.leaf} if old.joined == new.joined or _abbreviates(old, new) else set()
    kept = _coverage(old.weights, shared.union(new.weights))
    score = kept and sqrt(kept * _coverage(new.weights, shared.union(old.weights)))
    # A synonym for one word among several is next to nothing: `title` and `buyer_name`.
    return score if score >= 0.4 or shared or old.core & new.core else score / 3


def rare_likeness(old: Name, old_uses: Mapping[str, int], new: Name, new_uses: Mapping[str, int]) -> float:
    """The same, where a word counts for less the more fields of its row have it, as a prefix does."""
    was, now = (
        {word: _weight(word) / (uses[word] or 1) for word in name.weights}
        for name, uses in ((old, old_uses), (new, new_uses))
    )
    return sqrt(_coverage(was, now) * _coverage(now, was)) if was and now else 0.0


def _abbreviates(one: Name, other: Name) -> bool:
    """Whether one is the other's initials, as `isp` is of `internet_service_provider`."""
    return any(
        len(long.leaf) >= 3 and short.joined == "".join(word[0] for word in long.leaf)
        for short, long in ((one, other), (other, one))
    )


def _coverage(weights: Mapping[str, float], words: Collection[str]) -> float:
    found = (weight * max(_word_likeness(word, each) for each in words) for word, weight in weights.items())
    return sum(found) / sum(weights.values())


@lru_cache(maxsize=1 << 15)
def features(old: Name, new: Name) -> Features:
    lost, gained = map(_unexplained, (new, old), difference(old, new))
    is_same_leaf = bool(old.leaf) and (old.leaf == new.leaf or old.joined == new.joined)
    is_generic = vocabulary.GENERIC.issuperset(old.leaf)
    return {
        "name": likeness(old, new),
        "same_words": bool(old.core) and old.core == new.core,
        "same_generic_leaf" if is_generic else "same_leaf": is_same_leaf,
        "all_explained": bool(old.core and new.core) and not (lost or gained or are_unrelated(old, new)),
        "other_owner": bool(gained - new.own),
    }


def is_another(old: Name, new: Name) -> bool:
    """Whether the names plainly speak of different things."""
    lost, gained = difference(old, new)
    is_qualified = bool((lost | gained) & vocabulary.QUALIFIERS or added_words(old, new))
    return is_qualified or are_opposed(old, new) or differ_in_modifier(old, new) or is_by_another(old, new)


def is_by_another(old: Name, new: Name) -> bool:
    """`created_by` may be the author; `merged_by` is someone else, and so is `buyer_name`."""
    gained = difference(old, new)[1]
    if not old.own <= new.core and _unexplained(old, gained & vocabulary.ROLES):
        return True
    return "by" in gained and bool(_unexplained(old, gained - vocabulary.MAKING - {"by"}))


@lru_cache(maxsize=1 << 15)
def are_unrelated(old: Name, new: Name) -> bool:
    """Whether nothing but a word for a sort of value links them, as with `author.name` and `editor.name`."""
    # Two members of one object are not related by that.
    shared = (old.context & new.context) - old.own - new.own
    before, after = (name.core - shared - vocabulary.GENERIC - vocabulary.NEUTRAL for name in (old, new))
    if not (before and after):
        before, after = old.core - shared, new.core - shared
    is_spelled_alike = old.joined == new.joined and not vocabulary.GENERIC.issuperset(old.leaf)
    is_related = any(_word_likeness(one, other) for one in before for other in after)
    return bool(before and after) and not (is_related or is_spelled_alike or _abbreviates(old, new))


def difference(old: Name, new: Name) -> tuple[frozenset[str], frozenset[str]]:
    """The words that were lost, and those that were gained."""
    lost, gained = old.core - new.core, new.core - old.core
    if old.joined == new.joined:
        return lost.difference(old.leaf), gained.difference(new.leaf)
    return lost, gained


def are_opposed(old: Name, new: Name) -> bool:
    lost, gained = difference(old, new)
    return any((a, b) in _CONTRASTS or (a.isdigit() and b.isdigit()) for a in lost for b in gained)


@lru_cache(maxsize=1 << 15)
def added_words(old: Name, new: Name) -> frozenset[str]:
    """What the new name says beyond all that the old one did, as `member` in `member_price`."""
    if not old.own or not old.own <= new.core or old.joined == new.joined:
        return frozenset()
    added = frozenset(new.leaf).difference(old.weights)
    # `list` and `per` are mostly filler, but not in `list_price` and `price_per_kg`.
    telling = added.intersection(new.leaf[:-1]) & {"list", "per"}
    if old.own.isdisjoint(new.leaf):
        added = added.union(new.parent).difference(old.weights, vocabulary.PRINCIPAL)
    if "update" in old.own:
        added -= {"last", "latest"}
    said = added - vocabulary.FILLER - vocabulary.GENERIC - vocabulary.NEUTRAL
    return telling | {word for word in said if not any(_word_likeness(word, each) for each in old.context)}


def differ_in_modifier(old: Name, new: Name) -> bool:
    """Whether they name one property of two things, as `risk_score` and `trust_score` do."""
    if old.leaf[-1:] != new.leaf[-1:]:
        return False
    before, after = (set(name.leaf[:-1]) - vocabulary.FILLER - vocabulary.NEUTRAL for name in (old, new))
    return bool(before and after) and not any(_word_likeness(one, other) for one in before for other in after)


def differ_in_head(old: Name, new: Name) -> bool:
    """Whether they name two properties of one thing, as `order_weight` and `order_count` do."""
    if len(old.leaf) < 2 or old.leaf[:-1] != new.leaf[:-1]:
        return False
    heads = {old.leaf[-1], new.leaf[-1]}
    return len(heads - vocabulary.FILLER) == 2 and not _word_likeness(*heads)


def _unexplained(other: Name, candidates: frozenset[str]) -> frozenset[str]:
    """Those of `candidates` that say something, and have no counterpart in `other`."""
    telling = candidates - vocabulary.GENERIC - vocabulary.NEUTRAL
    return frozenset(word for word in telling if not any(_word_likeness(word, one) for one in other.weights))
