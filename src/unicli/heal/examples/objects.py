"""An object, by its keys. They last where its values have all moved on, and may be ids or names of files."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from unicli.contract.veil import is_field_name
from unicli.heal.data.answers import Rows, shown
from unicli.template.paths import Path, follow
from unicli.values.equality import overlap

_DEEPEST, _MOST_OBJECTS, _SHORT_LIST = 8, 2000, 3
_ALIKE, _LEAD = 0.6, 0.3


def object_like(then: Any, old_path: Path, now: Any, *, is_private: bool) -> Rows | None:
    """The one object in `now` with most of the keys of that at `old_path`, unless another stood there."""
    old = follow(then, old_path)
    if not isinstance(old, dict) or len(old) < 2:
        return None
    likeness = {
        path: overlap(old.keys(), node.keys())
        for path, node in islice(_objects(now, (), is_private), _MOST_OBJECTS)
        if path == old_path[: len(path)] or not isinstance(follow(then, path), dict)
    }
    best, *others = sorted(likeness, key=lambda path: -likeness[path]) or [()]
    if likeness.get(best, 0) < _ALIKE or (others and likeness[others[0]] > likeness[best] - _LEAD):
        return None
    return Rows(best, "object", best == old_path, 0, f"Only {shown(best)} has the remembered keys.")


def _objects(node: Any, path: Path, is_private: bool) -> Iterator[tuple[Path, dict[str, Any]]]:
    members: list[tuple[Any, Any]] = []
    if isinstance(node, dict):
        yield path, node
        members = [one for one in node.items() if not is_private or is_field_name(one[0])]
    elif isinstance(node, list) and len(node) <= _SHORT_LIST:
        # A list of like things has no fixed places. One of unlike things does.
        are_alike = len({frozenset(one) for one in node if isinstance(one, dict)}) < len(node)
        members = [] if are_alike else list(enumerate(node))
    for key, member in members if len(path) < _DEEPEST else ():
        yield from _objects(member, (*path, key), is_private)
