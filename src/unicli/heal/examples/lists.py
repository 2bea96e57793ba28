"""The list in a document that holds the remembered records, whole or parted into groups."""

from collections.abc import Callable, Collection, Iterator
from itertools import islice
from typing import Any, NamedTuple

from unicli.contract.veil import is_field_name
from unicli.heal.examples.data import MOST_ROWS, is_nested, sources_in
from unicli.heal.examples.search import AGREED, Examples, Search
from unicli.template.paths import EACH, Path, to_lenient_source, to_source

#: In a path, each member of an object whose keys are values, such as the names of files.
VALUES = "{*}"
#: At the end of a path, the members of an object as rows, each with its `key` and its `value`.
ENTRIES = "{entries}"
_DEEPEST, _MOST_LISTS = 12, 40


class Listing(NamedTuple):
    path: Path
    rows: list[Any]
    #: What the rows take from their group, each with its source: `$key` is its key, and `$file` its `file`.
    inherited: dict[str, str]

    def source(self, root: str) -> str:
        if self.path[-1:] == (ENTRIES,):
            return entries_of(to_source(root, self.path[:-1]))
        split = next((n for n, key in enumerate(self.path) if key in (EACH, VALUES)), None)
        if split is None:
            return to_source(root, self.path)
        groups, group = to_source(root, self.path[:split]), "group"
        if self.path[split] == VALUES:
            groups, group = f"Object.entries({groups})", "([key, group])"
        rows = f"{to_lenient_source('group', self.path[split + 1 :])} ?? []"
        if fields := ", ".join(map(": ".join, self.inherited.items())):
            rows = f"({rows}).map(row => ({{ ...row, {fields} }}))"
        return f"{groups}.flatMap({group} => {rows})"


def entries_of(source: str) -> str:
    return f"Object.entries({source}).map(([key, value]) => ({{ key, value }}))"


def _lists(node: Any, path: Path, is_value: Callable[[str], object], is_private: bool) -> Iterator[Listing]:
    groups: list[tuple[str | None, Any]] = []
    is_uniform = isinstance(node, dict) and len(node) > 2 and len({*map(type, node.values())}) == 1
    if is_uniform and EACH not in path and VALUES not in path:
        yield Listing((*path, ENTRIES), [{"key": key, "value": one} for key, one in node.items()], {})
    if isinstance(node, dict) and all(is_value(key) or not is_field_name(key) for key in node):
        groups = [*node.items()]
    elif isinstance(node, dict) and len(path) < _DEEPEST:
        for key in filter(is_field_name, node) if is_private else node:
            yield from _lists(node[key], (*path, key), is_value, is_private)
    elif isinstance(node, list) and node and all(map(is_nested, node[:5])):
        yield Listing(path, node, {})
        groups = [(None, one) for one in node]
    gathered: dict[Path, Listing] = {}
    for name, group in groups[:MOST_ROWS] if EACH not in path and VALUES not in path else ():
        own = {"$key": ("key", name)} if name is not None else {}
        for key, one in group.items() if isinstance(group, dict) else ():
            if key.isidentifier() and is_field_name(key) and not is_nested(one):
                own.setdefault(f"${key}", (f"group.{key}", one))
        values = {key: one for key, (_, one) in own.items()}
        for part in _lists(group, (*path, EACH if name is None else VALUES), is_value, is_private):
            whole = gathered.setdefault(part.path, Listing(part.path, [], {}))
            whole.rows.extend(row | values if isinstance(row, dict) else row for row in part.rows)
            whole.inherited.update({key: source for key, (source, _) in own.items()})
    yield from gathered.values()


def list_with(
    columns: Collection[Examples], document: Any, is_value: Callable[[str], object], *, is_private: bool
) -> Listing | None:
    """The one list that has more of the remembered records than any other, and a fair part of them."""
    searches = (
        (Search([*columns], sources_in(one.rows[:MOST_ROWS], is_private=is_private)), one)
        for one in islice(_lists(document, (), is_value, is_private), _MOST_LISTS)
    )
    ranked = sorted(searches, key=lambda one: -one[0].records)
    counts, remembered = [one.records for one, _ in ranked], max((len(c.cells) for c in columns), default=0)
    if not ranked or counts[0] < max(2, remembered / 3) or counts[0] in counts[1:]:
        return None
    search, (path, rows, inherited) = ranked[0]
    needed = set()
    for column in columns if inherited else ():
        hits = {at: search.agreement(column, values)[0] for at, values in search.sources.items()}
        best = max(hits, key=lambda at: (hits[at], at[0] not in inherited))
        needed |= {best[0]} if hits[best] >= AGREED * len(search.pairs) else set()
    spare = inherited.keys() - needed
    rows = [{k: row[k] for k in row if k not in spare} if isinstance(row, dict) else row for row in rows]
    return Listing(path, rows, {key: one for key, one in inherited.items() if key in needed})
