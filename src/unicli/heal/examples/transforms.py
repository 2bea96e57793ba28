"""The short transforms that may lead from today's values back to remembered ones, the plainest first."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from unicli.heal.data.conversions import Conversion, as_dates, divided, multiplied
from unicli.template.values import to_number, to_text
from unicli.values.words import shared_start

_MARKS = (":", " - ", " \u2013 ", " — ", "|", "·", "•", "(", ")", "#", "?")
_INNER_MARKS = (",", "/", "@", "=", "_", "-", ".")
_NUMBER = r"\d+(?:[.,]\d+)*"
_DECIMAL_FACTORS = (100, 1000, 10, 60, 3600, 86400, 60_000, 10**6, 10**9, 1024, 1024**2, 1024**3)
#: Pounds, miles, feet, inches, ounces, gallons, knots and metres a second, in metric units.
_UNIT_FACTORS = (0.45359237, 1.609344, 0.3048, 2.54, 25.4, 28.349523125, 3.785411784, 1.852, 3.6)
_TEMPERATURES = ("(v - 32) / 1.8", "v * 1.8 + 32", "v - 273.15", "Number(v) + 273.15")
_OPPOSITES = (
    *(("true", "false"), ("yes", "no"), ("1", "0"), ("on", "off"), ("y", "n")),
    *(("active", "inactive"), ("enabled", "disabled"), ("open", "closed"), ("public", "private")),
)
_ENTITIES = "".join(
    f".replace(/&{name};/g, {character})"
    for name, character in (
        ("lt", "'<'"),
        ("gt", "'>'"),
        ("quot", "'\"'"),
        ("#(39|x27)", '"\'"'),
        ("amp", "'&'"),
    )
)
_LONGEST_LITERAL, _LONGEST_TO_CUT = 60, 400
_SAME_DEPTH = "The path is made relative by dropping a fixed number of folders, which may differ elsewhere."
_OLD_ADDRESS = "It spells an address as upstream no longer does, which may now lead nowhere."
RECASED = "in its former letter case"
NEGATED = Conversion("negated", "!v")
NUMBER = Conversion("as a number", "parseFloat(v)")


def literal(value: Any) -> str:
    """JavaScript for a value. Whatever could end a string, or open or close a template, is escaped."""
    if not isinstance(value, str):
        return to_text(value) or "null"
    return "'" + re.sub(r"[\\'{}\x00-\x1f\u2028\u2029]", lambda one: f"\\u{ord(one[0]):04x}", value) + "'"


def inline(description: str, *pieces: str) -> Conversion:
    return Conversion(description, "v".join(pieces), pieces=pieces)


def regex(pattern: str) -> str:
    """JavaScript for a pattern, which may start with Python's `(?i)` or `(?m)`."""
    flags = pattern[2] * pattern.startswith(("(?i)", "(?m)"))
    return "/" + pattern.removeprefix(f"(?{flags})").replace("/", r"\/") + f"/{flags}"


def cut(pattern: str) -> Conversion:
    """As an `extract` field's `pattern` works: the first group, or else the whole text."""
    formula = f"String(v).match({regex(pattern)})?.[1] ?? v"
    return Conversion("a part of the text", formula, pattern=pattern)


def own_pattern(pattern: str) -> Conversion:
    """An adapter's own `pattern`, which need not have a group."""
    formula = f"(found => found?.[1] ?? found?.[0] ?? v)(String(v).match({literal(pattern)}))"
    return Conversion("with its pattern", formula, pattern=pattern)


def usual(values: Sequence[Any]) -> list[Conversion]:
    """Those that today's values suggest by their form. None of them spells out a word of upstream's."""
    filled = [value for value in values if value not in (None, "", [])]
    if not filled:
        return []
    if any(isinstance(value, list) for value in filled):
        joins = (
            inline("a list, joined", "[].concat(", f" ?? []).join('{mark}')") for mark in (", ", " ", "; ")
        )
        return [*joins, inline("the length of a list", "", "?.length")]
    texts = list(map(to_text, filled))
    found = [*_flags(filled, texts), *as_dates(texts)]
    if all(to_number(text) is not None for text in texts):
        return found if {*texts} <= {"0", "1"} else [*found, *_scales()]
    return [*found, *_parts(texts), *_respellings(texts)] if isinstance(filled[0], str) else found


def _flags(values: Sequence[Any], texts: Sequence[str]) -> Iterator[Conversion]:
    words = {text.lower() for text in texts}
    if all(isinstance(value, bool) for value in values):
        test = "v"
    elif (yes := next((pair[0] for pair in _OPPOSITES if words <= set(pair)), None)) is not None:
        test = f"String(v).toLowerCase() == '{yes}'"
    else:
        return
    yield Conversion("as true or false", test)
    # If all the records show one value, its opposite is more likely a state that has moved on.
    may_invert = len(words) > 1
    if may_invert:
        yield NEGATED if test == "v" else Conversion("negated", test.replace("==", "!="))
    for pair in _OPPOSITES:
        for case in (str.lower, str.title, str.upper):
            for one, other in (pair, pair[::-1])[: 1 + may_invert]:
                yield Conversion("a flag, in its former words", f"{test} ? '{case(one)}' : '{case(other)}'")


def _scales() -> Iterator[Conversion]:
    yield from map(divided, _DECIMAL_FACTORS)
    yield from map(multiplied, _DECIMAL_FACTORS)
    yield Conversion("with its former sign", "-v")
    scaled = [f"v {sign} {factor}" for factor in (*_DECIMAL_FACTORS, *_UNIT_FACTORS) for sign in "*/"]
    for formula in (*scaled, *_TEMPERATURES):
        for digits in range(4):
            yield Conversion(f"in its former unit, {formula}", f"Number(({formula}).toFixed({digits}))")
    for digits in (1, 2):
        yield Conversion("with its former decimals", f"Number(v).toFixed({digits})")
        yield Conversion("divided by 100", f"(v / 100).toFixed({digits})")


def escaped(text: str) -> str:
    return re.sub(r"[\\^$.*+?()\[\]{}|]", r"\\\g<0>", text)


def _parts(texts: Sequence[str]) -> Iterator[Conversion]:
    if max(map(len, texts)) > _LONGEST_TO_CUT:
        return iter(())
    patterns = [r"^https?://[^/]+(.*)"] if "://" in texts[0] else []
    # A comma or a dash in one running text says nothing about where other texts are to be cut.
    marks = _MARKS if len(set(texts)) == 1 and " " in texts[0] else (*_MARKS, *_INNER_MARKS)
    for mark in (escaped(mark) for mark in marks if any(mark in text for text in texts)):
        patterns += [rf"{mark}\s*(.+)", rf"^(.+?)\s*{mark}", rf"^.*{mark}\s*(.+)", rf"^(.+\S)\s*{mark}"]
        patterns += [rf"^\S+\s+(.+?)\s*{mark}"] * (" " in texts[0])
        patterns += [
            rf"^(?:.*?{mark}){{{n}}}\s*(.+?)\s*{mark}" for n in range(1, min(5, texts[0].count(mark)))
        ]
    patterns += [r"\((.+?)\)"] * ("(" in texts[0]) + [r"\[(.+?)\]"] * ("[" in texts[0])
    count = len(re.findall(_NUMBER, texts[0]))
    patterns += [nth_number(n, texts[0]) for n in range(min(4, count))]
    patterns += [r"^[^\w\u00c0-\u1fff\u3040-\ud7ff]+(.+)", r"^(.+?)\s*[¶§#*†↗→»]$", r"^(\d{4}-\d\d-\d\d)"]
    patterns += [r"^\D{1,12}(\d.*)"]
    if any(" " in text for text in texts):
        patterns += [r"^\S+\s+(.+)", r"^(.+?)\s+\S+$"]
        patterns += [r"^(\S+)", r"(\S+)$"] * (len(set(texts)) > 2)
    depths = range(2, shared_start(texts).count("/") + 1) if len(set(texts)) > 1 else ()
    relative = (cut(rf"^(?:[^/]*/){{{depth}}}(.+)")._replace(caveat=_SAME_DEPTH) for depth in depths)
    return chain(map(cut, patterns), relative)


def nth_number(position: int, text: str) -> str:
    """A field of the type `number` reads from the start of the match, so that is where the number is."""
    later = len(re.findall(_NUMBER, text)) - position - 1
    return r"(\d[\d.,]*)" + (r"[^\d.,]\D*\d[\d.,]*" * later + r"\D*$") * bool(position)


def _respellings(texts: Sequence[str]) -> Iterator[Conversion]:
    yield inline("trimmed", "", "?.trim()")
    yield inline("without invisible characters", "", r"?.replace(/[\u200b-\u200f\u00ad\ufeff]/g, '')")
    yield Conversion("with its former `./`", "'./' + v")
    yield Conversion("decoded", "decodeURIComponent(v)")
    for spacing in ("", "?.replace(/[_-]/g, ' ')", "?.replace(/[ -]/g, '_')", "?.replace(/[ _]/g, '-')"):
        for case in (
            "?.toLowerCase()",
            "?.toUpperCase()",
            "?.toLowerCase().replace(/^./, first => first.toUpperCase())",
            r"?.toLowerCase().replace(/(^|\s)./g, first => first.toUpperCase())",
        ):
            yield inline(RECASED, "", spacing + case)
    if any(re.search(r"<\w|&\w+;|&#", text) for text in texts):
        for gap in ("", " "):
            stripped = rf"?.replace(/<[^>]*>/g, '{gap}'){_ENTITIES}.replace(/\s+/g, ' ').trim()"
            yield inline("without its markup", "", stripped)


def learned(pairs: Sequence[tuple[Any, str]]) -> Iterator[Conversion]:
    """From today's value and the remembered text of each record. These spell out words of upstream's."""
    texts = [(to_text(new), old) for new, old in pairs if to_text(new) and old]
    if len(set(texts)) < 2:
        return
    if len(around := [new.partition(old) for new, old in texts if old in new and old != new]) > 1:
        before = shared_start([one[0][::-1] for one in around])[::-1].lstrip()
        after = shared_start([one[2] for one in around]).rstrip()
        if _are_fixed_words(before, after):
            start = "^" * (not before or all(one[0].lstrip() == before for one in around))
            end = "$" * (not after or all(one[2].rstrip() == after for one in around))
            yield cut(f"{start}{escaped(before)}(.+?){escaped(after)}{end}".replace(" ", r"\s+"))
    for new, old in texts[:2]:
        before, found, after = old.partition(new)
        if found and _are_fixed_words(before, after):
            terms = [literal(before)] * bool(before) + ["v"] + [literal(after)] * bool(after)
            is_a_path = bool(re.search(r"\w/|/\w", re.sub(r"^\w+://[^/]+", "", before + after)))
            yield Conversion(
                "with the text that stood around it", " + ".join(terms), caveat=_OLD_ADDRESS * is_a_path
            )
    # Digits that all the examples begin with may yet be part of the value.
    now, was = (re.sub(r"[^\W_]*$", "", shared_start(side)) for side in zip(*texts, strict=True))
    if was and now and was != now and _are_fixed_words(was, now):
        former = inline("with its former prefix", "", f"?.replace({literal(now)}, () => {literal(was)})")
        yield former._replace(caveat=_OLD_ADDRESS * ("/" in was))


def _are_fixed_words(*texts: str) -> bool:
    return any(texts) and all(len(text) <= _LONGEST_LITERAL and text.isprintable() for text in texts)


def table(former: Mapping[str, Any]) -> Conversion:
    members = ", ".join(f"{literal(new)}: {literal(old)}" for new, old in former.items())
    caveat = "Only the values of the remembered records are translated back, and there may be others."
    return Conversion("by a table of its former values", f"({{{members}}})[v] ?? v", caveat=caveat)
