"""What an old path would be if it had moved to an address that upstream names.

The two are aligned segment by segment, as in an edit distance. The new path has the address's head and
spelling, the old path's values, and whatever of its tail the address does not reach.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

from unicli.heal.credentials import looks_like_a_credential
from unicli.heal.endpoints.addresses import Address, is_harmless
from unicli.heal.endpoints.form import Form, Parameters
from unicli.heal.endpoints.paths import EXTENSION, VERBS, Segments, is_filler, resource
from unicli.heal.endpoints.request import Binding, is_templated, role_of
from unicli.heal.renames import synonyms
from unicli.template.syntax import OPEN
from unicli.template.values import to_text
from unicli.values.words import standard_words

#: A link with the call's own values costs no more than this.
SURE = 1
#: Past this cost, the two paths have nothing to do with each other.
DEAREST = 6
_PLACEHOLDER = re.compile(r"\{([\w.*:+-]*)\}")
#: Only such text of upstream's is written into a path, where it can be neither a template nor a query.
_PLAIN = re.compile(r"[\w.~@:+,=/-]*", re.ASCII)
_LONGEST, _KEPT = 12, 4
_SEPARATORS = ("./", ".-", "._", "/.", "/_", "/-", "_-", "-_", " _", " -")


class Aligned(NamedTuple):
    cost: float
    form: Form


class Aligner:
    def __init__(self, old: Form, args: Mapping[str, Any], constants: Mapping[str, str]) -> None:
        """`constants` are the values that all remembered records shared, by their field."""
        self._old, self._constants = old, constants
        self._resource = resource(old.segments)
        bindings = (one for one in old.request.bindings if one.value and ("args", "limit") not in one.reads)
        self._spellings = {
            one: _spellings(one, args)
            for one in bindings
            if all(root != "env" for root, _ in one.reads) and (one.part == "path" or len(one.value) > 2)
        }

    def has_a_value(self, text: str) -> bool:
        return any(pattern.search(text) for known in self._spellings.values() for pattern, _ in known)

    def at(self, address: Address) -> Form | None:
        """The old request at this very path, if its own had no value in it."""
        is_free = is_plain(address.path) and not any(map(is_templated, self._old.segments))
        return self._old._replace(segments=Form.split(address.path)) if is_free else None

    def aligned(self, address: Address, *, is_whole: bool = False) -> Iterator[Aligned]:
        """`is_whole` says that the address is an operation, and not the start of one."""
        new = tuple(address.path.split("/")[1:])
        if max(len(new), len(self._old.segments)) > _LONGEST:
            return
        if form := self._with_own_values(address):
            yield Aligned(min(SURE, _distance(self._old.segments, form.segments)), form)
        own = {role_of(str(at[-1])) for at, one in self._old.parameters.items() if is_templated(one)}
        takes_the_same = bool(own & {role_of(name) for name, _ in address.parameters} - {"page", "size"})
        for cost, segments in self._paths(new, dict(reversed(address.parameters)), is_whole=is_whole):
            moved = [at for at, one in self._old.parameters.items() if is_templated(one) and one in segments]
            if (cost := cost / (1 + takes_the_same)) <= DEAREST:
                yield Aligned(cost, self._old.edited(moved, {})._replace(segments=segments))

    def _with_own_values(self, address: Address) -> Form | None:
        """A link to the very record that was asked for, with the call's values turned into templates."""
        pieces, form, placed = [address.path], self._old, 0
        for binding, spellings in self._spellings.items():
            places = [at for at, one in form.parameters.items() if to_text(one) == binding.plain]
            names = [name for name, value in address.parameters if value == binding.value]
            if binding.part != "path" and not places:
                continue
            if names and is_plain(names[0]):
                form = form.edited(places, {("params", names[0]): binding.plain})
            elif (split := _around(pieces, spellings)) is not None:
                pieces, form = split, form.edited(places, {})
            elif binding.part == "path":
                return None
            else:
                continue
            placed += 1
        if not (placed and is_plain("".join(pieces[::2]))):
            return None
        if {name for name, _ in address.parameters} & {
            at[-1] for at in form.parameters if at not in self._old.parameters
        }:
            # The link says in its query what it is to, so the rest of that belongs to it too.
            rest: Parameters = {
                ("params", name): one for name, one in address.parameters if is_harmless(name, one)
            }
            form = form._replace(parameters={**rest, **form.parameters})
        return form._replace(segments=Form.split("".join(pieces)))

    def _paths(
        self, new: Segments, examples: Mapping[str, str], *, is_whole: bool
    ) -> list[tuple[float, Segments]]:
        old = self._old.segments

        @cache
        def rest(i: int, j: int) -> list[tuple[float, Segments]]:
            """The cheapest ways to go on from the old path's segment `i` and the address's `j`."""
            found: dict[Segments, float] = {}
            if i == len(old) and j == len(new):
                found[()] = 0
            elif i < len(old) and not (is_whole or (j and EXTENSION.search(new[j - 1]))):
                # The old tail is kept: best under a base, or under a segment that it was under before.
                last = new[j - 1] if j else ""
                is_known = not j or is_filler(last) or "{" in last
                is_known = is_known or any(_unlikeness(one, last) is not None for one in old[:i])
                found[old[i:]] = 0.5 + any(new[j:]) + 2 * (not is_known) + (not j)
            for cost, taken, used, written in self._edits(i, new[j:], examples):
                for more, tail in rest(i + taken, j + used):
                    if cost + more < found.get(path := (*written, *tail), 2 * DEAREST):
                        found[path] = cost + more
            return sorted((cost, path) for path, cost in found.items())[:_KEPT]

        def is_sound(path: Segments) -> bool:
            return "" not in path[:-1] and all(
                path.count(n) <= max(old.count(n), new.count(n), 1) for n in path
            )

        return [(cost, path) for cost, path in rest(0, 0) if is_sound(path)]

    def _edits(
        self, i: int, new: Segments, examples: Mapping[str, str]
    ) -> Iterator[tuple[float, int, int, Segments]]:
        """Each with its cost, how many old and new segments it uses up, and what it writes."""
        old = self._old.segments[i:]
        if old and not is_templated(old[0]):
            yield 0.3 if _says_little(old[0]) else 2 if i == self._resource else 1.2, 1, 0, ()
        if not new or not is_plain(_PLACEHOLDER.sub("", new[0])):
            return
        if not (asked := _PLACEHOLDER.search(new[0])):
            yield 0.2 if _says_little(new[0]) else 1.5 if i > self._resource else 0.8, 0, 1, new[:1]
            if old and is_templated(old[0]) and new[0]:  # The address is of another record.
                yield 1.2, 1, 1, (_stem(old[0]) + new[0].removeprefix(_stem(new[0])),)
            elif old and (cost := _unlikeness(old[0], new[0])) is not None:
                yield cost, 1, 1, new[:1]
                yield cost + 0.5, 1, 1, (_stem(new[0]) + old[0].removeprefix(_stem(old[0])),)
            return
        before, after = new[0][: asked.start()], new[0][asked.end() :]
        if "{" in after:
            return
        if old:
            value = _stem(old[0]) if after else old[0]
            yield 0 if is_templated(old[0]) or not old[0] else 0.7, 1, 1, (before + value + after,)
        if len(new) == 1 and not (before or after):  # The last may stand for several segments, or for none.
            yield 0.5 + sum(not is_templated(one) for one in old), len(old), 1, old
        if filling := self._filling(asked[1], examples):
            yield 0.7, 0, 1, (before + filling + after,)

    def _filling(self, name: str, examples: Mapping[str, str]) -> str:
        """For a segment that the old path lacks: a parameter of that name, or a value that is known."""
        sent = {str(at[-1]): to_text(one) for at, one in self._old.parameters.items()}
        for known in (sent, self._constants, examples):
            for key, value in known.items():
                is_meant = _owner(key) == _owner(name) or role_of(key) == role_of(name) == "term"
                if is_meant and value and (is_plain(value) or (known is sent and is_templated(value))):
                    return value
        return ""


def _spellings(binding: Binding, args: Mapping[str, Any]) -> list[tuple[re.Pattern[str], str]]:
    """How its value may stand in an address, each with the template that gives that."""
    value, inner = binding.value, binding.plain.removesuffix("}}").rstrip()
    found = {value: binding.source}
    for root, name in binding.reads:
        if root == "args" and name.isidentifier() and (given := to_text(args.get(name))):
            found.setdefault(given, f"{OPEN} args.{name} }}}}")
    found.setdefault(value.lower(), inner + " | lowercase }}")
    for old, new in map(tuple, _SEPARATORS):
        found.setdefault(value.replace(old, new), f"{inner} | replace(/[{old}]/, '{new}') }}}}")
    found.setdefault(re.sub(r"[\W_]+", "-", value.lower()).strip("-") or value, inner + " | slugify }}")
    return [(re.compile(rf"(?<![^\W_]){re.escape(one)}(?![^\W_])"), source) for one, source in found.items()]


def _around(pieces: list[str], spellings: list[tuple[re.Pattern[str], str]]) -> list[str] | None:
    """Texts and templates in turn, with one more template where a value last stands."""
    for pattern, source in spellings:
        for n in reversed(range(0, len(pieces), 2)):
            for found in reversed(list(pattern.finditer(text := pieces[n]))):
                return [*pieces[:n], text[: found.start()], source, text[found.end() :], *pieces[n + 1 :]]
    return None


def is_plain(text: str) -> bool:
    return bool(_PLAIN.fullmatch(text)) and ".." not in text and not looks_like_a_credential(text)


def _stem(segment: str) -> str:
    return EXTENSION.sub("", segment)


def _says_little(segment: str) -> bool:
    return is_filler(segment) or _stem(segment) in ("", "index")


def _owner(name: str) -> tuple[str, ...]:
    """The same for `shop`, `shopName` and `shop_id`."""
    return tuple(one for one in standard_words(name) if one not in ("id", "name")) or ("id",)


@lru_cache(maxsize=4096)
def _unlikeness(old: str, new: str) -> float | None:
    """None if neither can be another spelling of the other."""
    first, second = (standard_words(_stem(one)) for one in (old, new))
    if "".join(first) == "".join(second):
        return 0.3 * (old != new)
    related = {*first, *(one for word in first for one in synonyms(word))}
    return 1.3 if related.intersection(second) or {_stem(old), _stem(new)} <= {*VERBS} else None


def _distance(old: Segments, new: Segments) -> float:
    """A little for each fixed word that only one of them has."""
    first, second = ({*standard_words(re.sub(r"\$\{\{.*?\}\}", " ", "/".join(one)))} for one in (old, new))
    return 0.2 * len(first ^ second)
