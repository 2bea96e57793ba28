"""The ways in which a path changes, each with a cost that grows as it gets less usual."""

import re
from collections.abc import Iterator

from unicli.adapter.steps import SAFE_METHODS
from unicli.heal.endpoints.form import Form
from unicli.heal.endpoints.leads import path_words
from unicli.heal.endpoints.request import is_templated, role_of
from unicli.heal.renames import other_number, styles, synonyms

Segments = tuple[str, ...]
_VERSION = re.compile(r"([vV]?)(\d{1,2})(\.\d{1,2})?((?:alpha|beta|preview|rc)\d*)?")
_RECASING = re.compile(r"\s*\|\s*(lower|upper)case\b|\??\.to(Lower|Upper)Case\(\)")
_STAGES = ("preview", "beta", "alpha", "experimental", "unstable", "legacy", "internal", "labs")
#: Segments that say nothing of which records are meant, with the cost of adding each.
_FILLERS = {"api": 1, "v1": 2, "v2": 2, "data": 2.5, "rest": 3.5, "public": 4, "json": 4.5, "ajax": 5}
VERBS = ("search", "list", "query", "all", "find", "filter", "get", "index")
EXTENSION = re.compile(r"\.(json|xml|php|aspx?|do|html?)$")
_DEAREST = 4.5


def other_paths(form: Form) -> list[Form]:
    """One edit or two, the likeliest first."""
    costs: dict[Segments, float] = {}
    for first, once in _edits(form.segments):
        for second, twice in [(-0.5, once), *_edits(once)]:
            added = "/".join(twice[n] for n in range(len(twice)) if twice[n] not in form.segments)
            is_piled_up = len(twice) > len(form.segments) + 1 and not (
                added.startswith("api/v") and added in "/".join(twice)
            )
            if (cost := first + second + 0.5 + 2 * is_piled_up) < costs.get(twice, _DEAREST + 0.1):
                costs[twice] = cost
    costs.pop(form.segments, None)
    ranked = [(cost, form._replace(segments=one)) for one, cost in costs.items() if len(set(one)) == len(one)]
    return harmless(form, [one for _, one in sorted([*_moves(form), *ranked], key=lambda pair: pair[0])])


def harmless(form: Form, others: list[Form]) -> list[Form]:
    """A POST that searches at `/books/search` would add a book at `/books`."""

    def is_the_same_call(other: Form) -> bool:
        has_every_word = _words(form.segments) <= _words(other.segments)
        has_every_word = has_every_word and other.segments[-1:] == form.segments[-1:]
        return has_every_word or bool({"search", "query", "list"}.intersection(other.segments[-1:]))

    return [one for one in others if form.method in SAFE_METHODS or is_the_same_call(one)]


def _edits(path: Segments) -> Iterator[tuple[float, Segments]]:
    def put(position: int, *new: str, over: int = 1) -> Segments:
        return (*path[:position], *new, *path[position + over :])

    named, versions = resource(path), [n for n in range(len(path)) if _is_version(path, n)]
    for n, segment in enumerate(path):
        if n in versions and (version := _VERSION.fullmatch(segment)):
            letter, major, minor, stage = version.groups("")
            yield from [(0.5, put(n, letter + major + minor))] * bool(stage)
            for step, cost in ((1, 1), (2, 2.5)):
                yield cost, put(n, f"{letter}{int(major) + step}" + ".0" * bool(minor))
            yield from [(2.5, put(n, f"{letter}{major}.{int(minor[1:] or 0) + 1}"))] * bool(minor)
            yield 2, put(n)
        elif is_templated(segment):
            yield 1 if _RECASING.search(segment) else 3.5, put(n, _recased(segment))
        elif segment in _STAGES or segment in _FILLERS:
            yield 0.5 if segment in _STAGES else 2.5, put(n)
            if "api" not in path:
                yield from ((3 + len(one) / 2, put(n, "api", *one)) for one in ((), ("v1",), ("v2",)))
        elif segment in VERBS:
            yield from ((1 + rank / 2, put(n, verb)) for rank, verb in enumerate(VERBS[:4]))
            yield 2, put(n)
        elif re.fullmatch(r"[A-Za-z][\w-]+", segment):
            distance = 0 if n == named else 1.5
            yield 1.5 + distance + segment.endswith("s"), put(n, other_number(segment))
            yield from ((2 + distance, put(n, one)) for one in styles(segment) if one != segment)
            for one in synonyms(segment.removesuffix("s"))[:2]:
                yield 4 + distance, put(n, other_number(one) if segment.endswith("s") else one)
    after_api = path.index("api") + 1 if "api" in path else 0
    for filler, cost in _FILLERS.items():
        is_version = filler[1:].isdigit()
        if filler not in path and not (is_version and versions):
            yield cost, put(after_api if is_version else 0, filler, over=0)
            yield cost + 1.5 * (filler != "data"), put(named, filler, over=0)
    yield from _endings(path)


def _endings(path: Segments) -> Iterator[tuple[float, Segments]]:
    if path and (last := path[-1]):
        yield 3, (*path, "")
        is_a_page = last.endswith(".html")
        bare = EXTENSION.sub("", last)
        yield 1.5 if last.endswith(".json") else 3.5, (*path[:-1], bare if bare != last else f"{last}.json")
        yield from [(2, (*path[:-1], bare, "")), (3, (*path[:-1], bare, "index.html"))] * is_a_page
        if resource(path) == len(path) - 1:
            yield from ((3 + rank / 2, (*path, verb)) for rank, verb in enumerate(VERBS[:2]))
    elif path:
        yield 1.5, path[:-1]
        yield from ((3, (*path[:-2], f"{one}.html")) for one in path[-2:-1])


def _recased(segment: str) -> str:
    """An argument as it was typed, if the adapter changed its letter case; or else in lower case."""
    if _RECASING.search(segment):
        return _RECASING.sub("", segment)
    return re.sub(r"(\$\{\{\s*args\.\w+)(?=\s*(\|(?!\|)|}}))", r"\1 | lowercase", segment)


def keeps_its_meaning(old: Form, new: Form) -> bool:
    """Whether only a prefix, a stage or a version differs, so that the path names the same records."""

    def names(path: Segments) -> list[str]:
        return [
            one for n, one in enumerate(path) if not (one in (*_STAGES, *_FILLERS) or _is_version(path, n))
        ]

    return names(old.segments) == names(new.segments)


def ends_alike(old: Form, new: Form) -> bool:
    """Whether the last segments that name anything have the same words."""

    def name(path: Segments) -> set[str]:
        fixed = (re.sub(r"\$\{\{.*\}\}", "", EXTENSION.sub("", one)) for one in reversed(path))
        named = (path_words(one) for one in fixed if not (is_filler(one) or one in ("index", "list")))
        return next(filter(None, named), set())

    return name(old.segments) == name(new.segments)


def has_new_names(old: Form, new: Form) -> bool:
    return bool(_words(new.segments) - _words(old.segments))


def _words(path: Segments) -> set[str]:
    return path_words(re.sub(r"\$\{\{.*?\}\}", " ", "/".join(one for one in path if not is_filler(one))))


def is_filler(segment: str) -> bool:
    return segment in (*_STAGES, *_FILLERS) or bool(_VERSION.fullmatch(segment))


def _is_version(path: Segments, n: int) -> bool:
    """A bare number elsewhere is an id."""
    is_marked = path[n][:1] in ("v", "V") or "." in path[n] or (n > 0 and path[n - 1] in _FILLERS)
    return is_marked and bool(_VERSION.fullmatch(path[n]))


def resource(path: Segments) -> int:
    """The position of the last segment that names what is asked for."""
    nouns = (n for n, one in enumerate(path) if one[:1].isalpha() and one not in VERBS)
    return max((n for n in nouns if not _is_version(path, n)), default=0)


def _moves(form: Form) -> Iterator[tuple[float, Form]]:
    """`/shops/X/books` and `/books?shop=X`; `/books/X` and `/books?id=X`."""
    path = form.segments
    for n, segment in enumerate(path):
        if n and re.fullmatch(r"\$\{\{[^{}]*\}\}", segment) and not is_templated(path[n - 1]):
            value, is_last = re.sub(r"\s*\|\s*urlencode\b", "", segment), n == len(path) - 1
            owner = other_number(path[n - 1]) if path[n - 1].endswith("s") else path[n - 1]
            moved = form.edited((), {("params", "id" if is_last else owner): value})
            yield (
                2.2 + is_last,
                moved._replace(segments=path[:n] if is_last else path[: n - 1] + path[n + 1 :]),
            )
    for at, written in form.parameters.items():
        name = str(at[-1])
        if is_templated(written) and role_of(name) not in ("size", "page", "offset", "order", "direction"):
            rest, n = form.edited([at], {}), resource(path)
            yield 2.2 if role_of(name) == "id" else 3.8, rest._replace(segments=(*path, written))
            if (
                role_of(name) != "term"
                and name.isidentifier()
                and (owner := re.sub(r"(?i)[_-]?(id|name)$", "", name))
            ):
                yield 3.2, rest._replace(segments=(*path[:n], other_number(owner), written, *path[n:]))
