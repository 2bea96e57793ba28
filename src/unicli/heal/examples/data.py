"""Paths into JSON-like rows, by example."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any

from unicli.contract.veil import Veil, is_field_name
from unicli.heal.data.answers import Candidate, Intact, Moved, Unresolved, as_rows, shown
from unicli.heal.data.fields import Answer
from unicli.heal.examples import transforms
from unicli.heal.examples.columns import Standing, better
from unicli.heal.examples.search import AGREED, Examples, Found, Search, joined
from unicli.template.paths import ABSENT, EACH, Path, follow_all, to_lenient_source, to_source
from unicli.template.values import to_text
from unicli.values.vocabulary import FORMER
from unicli.values.words import split_name, standard_words

MOST_ROWS = 200
_DEEPEST, _MOST_PATHS, _FIRST_ELEMENTS = 6, 400, 2
_NEGATIVE = re.compile(
    r"no|not|off|(un|dis|de)\w{3,}ed|in(active|valid|visible|complete)|un\w+able"
    r"|paused|suspended|stopped|muted|hidden|private|closed|archived|locked|blocked|draft|optional|sold"
)


def sources_in(rows: Sequence[Any], *, is_private: bool) -> dict[Path, list[Any]]:
    """Each path to a scalar or a list of scalars, the shortest first."""
    paths = dict.fromkeys(path for row in rows[:20] for path in _paths(row, (), is_private))
    return {path: values_at(rows, path) for path in sorted(paths, key=len)[:_MOST_PATHS]}


def _paths(value: Any, path: Path, is_private: bool) -> Iterator[Path]:
    if isinstance(value, dict) and len(path) < _DEEPEST:
        for key, member in value.items():
            if not is_private or is_field_name(key):
                yield from _paths(member, (*path, key), is_private)
    elif isinstance(value, list) and len(path) < _DEEPEST:
        if path and EACH not in path and value:
            yield from _paths(value[0], (*path, EACH), is_private) if is_nested(value[0]) else [path]
        for position, member in enumerate(value[: _FIRST_ELEMENTS if path else None]):
            yield from _paths(member, (*path, position), is_private) if EACH not in path else ()
    elif not is_nested(value):
        yield path


def is_nested(value: Any) -> bool:
    return isinstance(value, dict | list)


def values_at(rows: Sequence[Any], path: Path) -> list[Any]:
    return [None if value is ABSENT else value for value in follow_all(rows, path)]


def _veiled(veil: Veil, value: Any) -> str:
    return to_text(veil.data(value))


def examples_in(rows: Sequence[Any], paths: Collection[Path], veil: Veil | None) -> dict[Path, Examples]:
    """Of the paths that held scalars, or lists of them."""
    mark = partial(_veiled, veil) if veil else to_text
    columns = {path: values_at(rows[:MOST_ROWS], path) for path in paths}
    return {
        path: Examples(list(map(to_text, values)), mark, () if veil else values)
        for path, values in columns.items()
        if any(map(to_text, values)) and not any(to_text(one).startswith(("{", "[{")) for one in values)
    }


@cache
def _words(path: Path) -> frozenset[str]:
    return frozenset(word for key in path if isinstance(key, str) for word in standard_words(key))


def _is_former(old: Path, new: Path) -> bool:
    return not (_words(new) - _words(old)).isdisjoint(FORMER)


def confirmed(
    answers: Mapping[Path, Answer],
    then: Sequence[Any],
    now: Sequence[Any],
    veil: Veil | None,
    refused: Collection[Path] = (),
) -> dict[Path, Answer]:
    """The matcher's `answers`, as the records that both sides hold correct them. `now` is never veiled."""
    now, is_private, corrected = now[:MOST_ROWS], veil is not None, dict(answers)
    examples, sources = examples_in(then, answers, veil), sources_in(now, is_private=is_private)
    if not examples or not sources:
        return corrected
    # Fields that the adapter does not read can tell the records apart too.
    before = examples_in(then, sources_in(then, is_private=is_private), veil)
    known = [*examples.items(), *list(before.items())[:30]]
    search = Search([one._replace(in_place=sources.get(path, ())) for path, one in known], sources)
    arrived = [path for path in sources if path not in before]
    for path, column in examples.items():
        standing = _standing(path, answers[path], now, path in refused)
        if standing.state == "lost" and len(search.pairs) > 4 and len(arrived) <= len(examples):
            standing = standing._replace(sources=[*standing.sources, *arrived])
        elif standing.state == "kept" and (usurper := _usurper(path, column, search, standing, arrived)):
            corrected[path] = usurper
            continue
        elif standing.state != "kept" and (opposite := _opposite(path, column, search, standing, arrived)):
            corrected[path] = moved(opposite)
            continue
        options = [
            one
            for one in better(search, column, standing, partial(_is_former, path))
            if _may_replace(one, path, column, before, search)
        ]
        if standing.state in ("lost", "moved") and (
            entry := _entry(path, column, now, search, standing) or _keys(path, column, now, search)
        ):
            corrected[path] = entry
        elif chosen := _chosen(options, path, standing, sources):
            corrected[path] = moved(chosen)
        elif standing.state == "lost" and (heir := _heir(path, then, sources, arrived, answers, veil)):
            corrected[path] = heir
        elif standing.state == "lost" and (lookalike := _lookalike(path, column, search, arrived, answers)):
            corrected[path] = lookalike
        elif standing.state != "lost" and (objection := _objection(search, column, path, standing)):
            leads = (Candidate(standing.sources[0], ""),) * (standing.state == "moved")
            corrected[path] = Unresolved(objection, leads)
    return corrected


def _entry(
    path: Path, column: Examples, rows: Sequence[Any], search: Search[Path], standing: Standing[Path]
) -> Moved | None:
    """A member that is now one of a list of names and values. Its position there is no way to find it."""
    name = str(path[-1]).removeprefix("@_") if path else ""
    for listed, names in search.sources.items():
        if listed[-2:-1] != (EACH,) or not any(type(one) is list and name in one for one in names):
            continue
        entries = [
            next((one for one in as_rows(each) if type(one) is dict and one.get(listed[-1]) == name), {})
            for each in values_at(rows, listed[:-2])
        ]
        for key in max(entries, key=len):
            hits, records = search.agreement(column, [one.get(key) for one in entries])
            if hits >= max(1, AGREED * records, search.agreement(column, standing.values)[0]):
                test = f"{to_source('entry', listed[-1:])} == {transforms.literal(name)}"
                found = f" ?? []).find(entry => {test}){to_lenient_source('', ('_', key))[2:]}"
                lookup = transforms.inline(f"the entry named {name}", "[].concat(", found)
                return moved(Found((listed[:-2],), lookup, hits, records))
    return None


def _keys(path: Path, column: Examples, rows: Sequence[Any], search: Search[Path]) -> Moved | None:
    """A list of names that has become an object, with more about each."""
    length = ".length" * (path[-1:] == ("length",))
    objects = values_at(rows, holder := path[: len(path) - bool(length)])
    if {*map(type, objects)} - {type(None)} != {dict}:
        return None
    hits, records = search.agreement(
        column, [len(one or {}) if length else [*(one or {})] for one in objects]
    )
    keys = transforms.inline("its keys", "Object.keys(", f" ?? {{}}){length}")
    return moved(Found((holder,), keys, hits, records)) if hits >= max(2, AGREED * records) else None


def _usurper(
    path: Path, column: Examples, search: Search[Path], standing: Standing[Path], arrived: Sequence[Path]
) -> Moved | None:
    """The path has other values for all the records, and a new field has all those that it had."""
    if (
        search.agreement(column, standing.values)[0]
        or len({column.cells[old] for old, _ in search.pairs}) < 2
    ):
        return None
    caveat = f"{shown(path)} is still there, so the new field may only show what it held before."
    return _guess(_agreeing(path, column, search, arrived), caveat)


def _opposite(
    path: Path, column: Examples, search: Search[Path], standing: Standing[Path], arrived: Sequence[Path]
) -> Found[Path] | None:
    """A flag tells little in a few records, but enough if it is new and its name says the reverse."""
    hits, records = search.agreement(column, standing.values)
    found = [
        Found((one,), transforms.NEGATED, records, records)
        for one in arrived
        if _is_negative(one) != _is_negative(path) and {*map(type, search.sources[one])} == {bool}
        if search.agreement(column, [not value for value in search.sources[one]]) == (records, records)
    ]
    return found[0] if len(found) == 1 and hits < records > 1 else None


def _is_negative(path: Path) -> bool:
    return any(_NEGATIVE.fullmatch(word.lower()) for key in path[-1:] for word in split_name(str(key)))


def _heir(
    path: Path,
    then: Sequence[Any],
    sources: Mapping[Path, list[Any]],
    arrived: Sequence[Path],
    answers: Mapping[Path, Answer],
    veil: Veil | None,
) -> Moved | None:
    """With no cell in common, a draft can only guess: by a list's members, or a lone count's name."""
    taken = {one.path for one in answers.values() if isinstance(one, Moved)}
    is_a_count = [*map(type, values_at(then, path))] == [int]
    # As `tags.tag` becomes `tag`.
    unwrapped = path[:-2] + path[-1:] if path[1:] and str(path[-2]).startswith(str(path[-1])) else None
    length = ("length",) * (path[-1:] == ("length",))
    members = _members(values_at(then, path[: len(path) - len(length)]))

    def is_an_heir(one: Path) -> bool:
        is_named_alike = is_a_count and type(sources[one][0]) is int and _words(one[-1:]) & _words(path[-1:])
        shared = members & _members(veil.data(sources[one]) if veil else sources[one])
        return one == unwrapped or bool(is_named_alike) or 2 * len(shared) > len(members) > 2

    heirs = [one for one in arrived if is_an_heir(one) and one not in taken and not _is_former(path, one)]
    if len(heirs) != 1 or path in sources:
        return None
    evidence = f"{shown(heirs[0])} is the only new field of its kind with a part of its name or its values."
    guess = transforms.inline("", "", "")._replace(
        caveat="No remembered cell shows that it is the same field."
    )
    return Moved(heirs[0] + length * bool(members), 0, evidence, guess)


def _lookalike(
    path: Path,
    column: Examples,
    search: Search[Path],
    arrived: Sequence[Path],
    answers: Mapping[Path, Answer],
) -> Moved | None:
    """Cells that hardly vary, as a flag's may not, prove nothing. The one new field with them is a guess."""
    taken = {one.path for one in answers.values() if isinstance(one, Moved)}
    found = _agreeing(path, column, search, [one for one in arrived if one not in taken])
    return _guess(found, "Its cells are too few or too alike to show that it is the same field.")


def _agreeing(
    path: Path, column: Examples, search: Search[Path], others: Sequence[Path]
) -> list[Found[Path]]:
    """Those of `others` that have the remembered cell in every record, and in two at least."""
    agreements = ((one, *search.agreement(column, search.sources[one])) for one in others)
    return [
        Found((one,), None, hits, records)
        for one, hits, records in agreements
        if hits == records > 1 and not _is_former(path, one)
    ]


def _guess(found: Sequence[Found[Path]], caveat: str) -> Moved | None:
    unchanged = transforms.inline("as it is", "", "")._replace(caveat=caveat)
    return moved(found[0]._replace(conversion=unchanged)) if len(found) == 1 else None


def _members(cells: Sequence[Any]) -> set[str]:
    return {to_text(one) for cell in cells if isinstance(cell, list) for one in cell}


def _objection(search: Search[Path], column: Examples, path: Path, standing: Standing[Path]) -> str:
    """Private memory shows no factor. But an amount that differs under a longer name is another amount."""
    hits, records = search.agreement(column, standing.values)
    is_qualified = _words(path[-1:]) < _words(standing.sources[0][-1:])
    if is_qualified and not hits and records > 2 and any(type(one) is float for one in standing.values):
        return f"{shown(standing.sources[0])} has another amount for each of the same records."
    return search.objection(column, standing.values)


def _standing(path: Path, answer: Answer, rows: Sequence[Any], is_refused: bool) -> Standing[Path]:
    if isinstance(answer, Unresolved):
        return Standing("lost", [None] * len(rows), [path, *(one.path for one in answer.shortlist[:1])])
    if isinstance(answer, Intact):
        return Standing("refused" if is_refused else "kept", values_at(rows, path), [path])
    values = values_at(rows, answer.path)
    if conversion := answer.conversion:
        values = [
            [*map(conversion.apply, one)] if type(one) is list else conversion.apply(one) for one in values
        ]
    return Standing("moved", values, [answer.path])


def _may_replace(
    found: Found[Path], path: Path, column: Examples, before: Mapping[Path, Examples], search: Search[Path]
) -> bool:
    """A field that was there all along is another field, unless many records show the two to be one."""
    is_list = bool(column.values) and any(isinstance(value, list) for value in column.values)
    if EACH in path or (is_list and found.conversion) or (len(found.sources) > 1 and is_list):
        return False
    if EACH in found.sources[0] and (found.conversion or len(found.sources) > 1):
        return False
    twins = [before[one] for one in found.sources if one != path and one in before]
    is_twin = len(twins) == len(found.sources) and (
        found.conversion or len(twins) > 1 or twins[0].cells == column.cells
    )
    return not is_twin or len({column.cells[old] for old, _ in search.pairs}) > 3


def _chosen(
    options: Sequence[Found[Path]], path: Path, standing: Standing[Path], sources: Mapping[Path, list[Any]]
) -> Found[Path] | None:
    """Names decide between sources that the examples cannot tell apart, unless no row can either."""

    def merit(one: Found[Path]) -> tuple[int, bool, bool, int]:
        shared = len(_words(path) & _words(one.sources[0]))
        return one.hits - one.records, one.sources[0] == path, not one.conversion, shared

    if not options:
        return None
    best = max(options, key=merit)
    rivals = {one.sources[0] for one in options if merit(one) == merit(best)} - {best.sources[0]}
    is_lone = len(standing.values) == 1
    return None if any(is_lone or sources[one] != sources[best.sources[0]] for one in rivals) else best


def moved(found: Found[Path]) -> Moved:
    evidence = f"{' and '.join(map(shown, found.sources))}: {found.evidence}"
    if len(found.sources) == 1:
        return Moved(found.sources[0], 0, evidence, found.conversion)
    reads = [to_lenient_source("\0", path) for path in found.sources]
    join = transforms.inline("joined", *joined(reads, found.joint).split("\0"))
    return Moved((), 0, evidence, join)
