"""What a class, an id or a field's name says: whether a person chose it, and which words it holds."""

import re
from functools import lru_cache

from unicli.values.vocabulary import EXACT_SYNONYMS, UNITS
from unicli.values.words import split_name

#: CSS modules keep the author's name and append a hash: `Card_title__3xK9a`, `card--title---3xK9a`.
_MODULE = re.compile(r"([A-Za-z][A-Za-z-]+?(?:__?|--)[A-Za-z][A-Za-z-]*?(__|---?))([\w-]{5,8})")
#: No author writes a joint of three, so whatever stands before one is the name.
_LONG_JOINT = re.compile(r"([A-Za-z][\w-]*?[A-Za-z](---|___))([\w-]{5,8})")
_TOOL_PREFIX = re.compile(r"(css|sc|jsx|jss|svelte|astro|emotion|ng|_ng\w+)-|ember\d|:|radix-")
_HASH_OR_SERIAL = re.compile(r"\d{3}|\d[A-Za-z]+\d|[A-Za-z]\d+[A-Za-z]|[A-Za-z]{2}\d\d|[b-df-hj-np-tv-xz]{6}")
_STYLE = re.compile(
    r"-?([mp][trblxyse]?|[wh]|m(in|ax)-[wh]|gap|space|col|row|span|grid|flex|order|z|d|u|is|has|js|bg|font|text|"
    r"leading|tracking|border|rounded|shadow|items|justify|self|align|float|pull|overflow|opacity|"
    r"whitespace|break|cursor|line|top|left|right|bottom|not|no|sr|hidden|visible)-.*|.*[:\[/!].*|"
    r"flex|grid|block|inline(-.*)?|relative|absolute|hidden|clearfix|row|col|container|left|right|center|bold|"
    r"italic|uppercase|underline|truncate|small|large|border|rounded|shadow|group|transition"
)
_STATE = re.compile(
    r"((is|has)-)?(odd|even|first|last|active|selected|current|open|focus(ed)?|(lazy)?loaded)"
)
_SYLLABLE = re.compile(
    r"btn|img|txt|src|my|by|[ai][snt]|id|o[nf]|[ntg]o|up|"
    r"(?=...)(?!.*q[^u])(s?[b-z]?|s?[cptw]h|s?[bcdfgpt][lr]|thr|wr)[aeiouy].*"
)
_STEM_LENGTH = 6
_MEANING = {word[:_STEM_LENGTH]: group[0][:_STEM_LENGTH] for group in EXACT_SYNONYMS for word in group}
_FILLER = frozenset({"the", "and", "wrap", "wrapper", "inner", "outer", "container", "data", "root", "div"})


def module_stem(name: str) -> str:
    """The lasting part of a CSS module's class, or "" for any other name."""
    if not (found := _LONG_JOINT.fullmatch(name) or _MODULE.fullmatch(name)):
        return ""
    # BEM has the same joints, and ends in a word: `card__head__title`, `card__title--level2`.
    stem, joint, end = found.groups()
    if joint == "--":
        return stem if re.search(r"\d[A-Za-z]", end) or _is_jumble(end) else ""
    return stem if len(joint) == 3 or not name.islower() or any(map(str.isdigit, end)) else ""


@lru_cache(maxsize=8192)
def is_generated(name: str) -> bool:
    """Whether a build tool or a database wrote `name`, so that it will change again."""
    if module_stem(name) or _TOOL_PREFIX.match(name) or _HASH_OR_SERIAL.search(name):
        return True
    if name.isascii() and all(len(word) <= 2 for word in spelled_words(name)):
        return True
    *_, last = parts = re.split(r"[-_]", name)
    is_component = len(parts) > 1 and name[0].isupper() and len(last) == 6
    return any(map(_is_jumble, parts)) or (is_component and last.islower() and not _SYLLABLE.fullmatch(last))


def _is_jumble(part: str) -> bool:
    """Random letters, as in `fwQMuu`, rather than words in camel case, as in `myCart`."""
    if not (5 <= len(part) <= 7 and part.isascii() and part.isalpha()) or part[1:].islower():
        return False
    pieces = split_name(part)
    if len(pieces) > 1 and pieces[0].isupper():
        return True
    return not all(_SYLLABLE.fullmatch(piece.lower()) for piece in pieces)


@lru_cache(maxsize=8192)
def is_styling(name: str) -> bool:
    """Whether a class says how an element looks rather than what it is."""
    return bool(_STYLE.fullmatch(name))


@lru_cache(maxsize=8192)
def is_state(name: str) -> bool:
    return bool(_STATE.fullmatch(name))


def spelled_words(name: str) -> list[str]:
    return [word.lower() for word in split_name(name) if word.isalpha()]


@lru_cache(maxsize=8192)
def words(name: str) -> frozenset[str]:
    """The meaningful words of `name`, stemmed, with synonyms folded together."""
    spelled = [word for word in spelled_words(name) if word not in _FILLER]
    short = {"co", "ex", *UNITS.intersection(spelled[1:][-1:])}
    kept = (word for word in spelled if len(word.encode()) > 2 or word in short)
    stems = (word.removesuffix("s")[:_STEM_LENGTH] for word in kept)
    return frozenset(_MEANING.get(stem, stem) for stem in stems)


@lru_cache(maxsize=8192)
def authored(name: str) -> str:
    """The part of a class or an id that a person chose to say what the element is."""
    if stem := module_stem(name):
        return stem
    if is_styling(name) or is_state(name):
        return ""
    unnumbered = name.rstrip("0123456789-_")
    return "" if not unnumbered or is_generated(unnumbered) else unnumbered
