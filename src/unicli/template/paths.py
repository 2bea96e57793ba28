"""Paths into data: following them, and writing them as JavaScript."""

import json
import re
from collections.abc import Iterator, Sequence

from unicli.hints import Any, Final

Path = tuple[str | int, ...]

#: The segment that stands for every element of a list, as `t` does in `item.tags.map(t => t.name)`.
EACH: Final = "[*]"


class _Absent:
    """JavaScript's `undefined`: the key is not there at all, which says more than a null."""

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return "ABSENT"


ABSENT: Final = _Absent()


def absent_as_null(values: list[Any]) -> list[Any]:
    return values if all(values) else [None if value is ABSENT else value for value in values]


def follow(value: Any, path: Path) -> Any:
    """The value at `path`; None if a null is met on the way, ABSENT if a key is not there."""
    return follow_all([value], path)[0]


def follow_all(values: Sequence[Any], path: Path) -> list[Any]:
    """`follow` for many values at once, one segment at a time."""
    found = values if path and isinstance(values, list) else list(values)
    for position, key in enumerate(path):
        if key == EACH:
            return [_gather(value, path[position + 1 :]) for value in found]
        name = str(key)
        try:
            found = [None if one is None else one.get(name, ABSENT) for one in found]
        except AttributeError:
            found = [one.get(name, ABSENT) if type(one) is dict else _member(one, name) for one in found]
    return found


def _member(value: Any, name: str) -> Any:
    if value is None:
        return None
    if isinstance(value, list | str):
        if name == "length":
            return length_of(value)
        is_index = name.isascii() and name.isdigit() and len(name) < 16 and str(int(name)) == name
        if is_index and int(name) < len(value):
            return value[int(name)]
    return ABSENT


def length_of(value: Sequence[Any]) -> int:
    """A text's is in UTF-16 units, as in JavaScript."""
    is_wide = isinstance(value, str) and not value.isascii()
    return len(str(value).encode("utf-16-le", "replace")) // 2 if is_wide else len(value)


def _gather(elements: Any, rest: Path) -> Any:
    """The values under a list's elements. An empty list says nothing about them, so it stays empty."""
    if not isinstance(elements, list):
        return None if elements is None else ABSENT
    found = follow_all(elements, rest)
    present = [value for value in found if value is not None and value is not ABSENT]
    return present if present or not found else found[0]


def field_paths(row: Any, path: Path = ()) -> Iterator[Path]:
    """The paths into a row's objects, four deep at most. A list counts as one field."""
    if isinstance(row, dict) and len(path) < 4:
        for key, member in row.items():
            yield from field_paths(member, (*path, key))
    else:
        yield path


def from_dotted(text: str) -> Path:
    """The path of a `select` step: `a.0.b` or `a[0].b`. A trailing `[]` on a segment means nothing."""
    text = re.sub(r"\[([0-9]+)\](?=[.\[]|$)", r".\1", text) if "[" in text else text
    return tuple(key for segment in text.split(".") if (key := segment.removesuffix("[]")))


def to_source(root: str, path: Path) -> str:
    """JavaScript that reads `path` from the variable `root`. Any key stays data."""
    return root + "".join(map(_accessor, path))


def to_lenient_source(root: str, path: Path) -> str:
    """The same, but a missing parent gives nothing instead of throwing."""
    return to_source(root, path[:1]) + "".join("?." + _accessor(key).removeprefix(".") for key in path[1:])


def _accessor(key: str | int) -> str:
    if key == EACH:
        return EACH
    if isinstance(key, int):
        return f"[{key}]"
    if key.isascii() and key.replace("$", "_").isidentifier():
        return f".{key}"
    return "['" + json.dumps(key, ensure_ascii=False)[1:-1].replace("'", "\\'") + "']"
