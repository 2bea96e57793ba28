"""Rows seen as columns: one for every path that leads somewhere in a row."""

import json
import math
import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from unicli.contract.veil import is_field_name
from unicli.heal.data.names import Name, name_of
from unicli.template.paths import EACH, Path, follow_all
from unicli.values.equality import has_value, normalized, scalars
from unicli.values.formats import as_number, outline, style_of
from unicli.values.words import standard_words

_DEPTH = 8
_COLUMNS = 800
_MEMBERS = 300
_POSITIONS = 64
_PROFILED = 12
_SEQUENCE = 120


def canonical(path: Path) -> Path:
    """`a.0` and `a[0]` are one path."""
    return tuple(
        int(key) if isinstance(key, str) and re.fullmatch(r"0|[1-9][0-9]{0,8}", key) else key for key in path
    )


class Column:
    def __init__(self, path: Path, cells: list[Any], hidden: bool = False) -> None:
        self.path = path
        #: One for each row.
        self.cells = cells
        #: Whether the path goes through a veiled key, so that it cannot be written into an adapter.
        self.hidden = hidden
        self.present = [cell for cell in cells if has_value(cell)]

    @cached_property
    def name(self) -> Name:
        return name_of(self.path)

    @cached_property
    def kind(self) -> str:
        """`scalar`, `object`, `scalars`, `objects`, or nothing when no row has a value."""
        kinds = Counter(map(_kind, self.present[:_PROFILED]))
        return kinds.most_common(1)[0][0] if kinds else ""

    @cached_property
    def normalized(self) -> list[str]:
        return [normalized(cell) for cell in self.cells]

    @cached_property
    def scalars(self) -> list[Any]:
        return list(islice(scalars(self.present), 2 * _PROFILED))

    @cached_property
    def distinct(self) -> frozenset[str]:
        found = self.normalized if self.kind == "scalar" else map(normalized, self.scalars)
        return frozenset(found) - {""}

    @cached_property
    def styles(self) -> Counter[str]:
        return Counter(map(style_of, self.scalars))

    @cached_property
    def style(self) -> str:
        return self.styles.most_common(1)[0][0] if self.styles else ""

    @cached_property
    def numbers(self) -> list[float]:
        return [number for number in map(as_number, self.scalars) if number is not None]

    @cached_property
    def fractional(self) -> bool:
        return any(number % 1 for number in self.numbers)

    @cached_property
    def _magnitudes(self) -> list[float]:
        sizes = self.numbers if self.style == "number" else [len(str(each)) for each in self.scalars]
        return sorted(math.log10(abs(size) + 0.01) for size in sizes or [0])

    @cached_property
    def size(self) -> float:
        """The usual order of magnitude: of the number, or of the text's length."""
        return self._magnitudes[len(self._magnitudes) // 2]

    @cached_property
    def spread(self) -> float:
        """How far, in orders of magnitude, the values reach either side of their middle."""
        return min(1.0, (self._magnitudes[-1] - self._magnitudes[0]) / 2)

    @property
    def filled(self) -> float:
        return len(self.present) / len(self.cells)

    @property
    def variety(self) -> float:
        """0 for a constant, and 1 for a key."""
        return min(1.0, (len(self.distinct) - 1) / max(1, len(self.present) - 1))

    @cached_property
    def outlines(self) -> frozenset[str]:
        """The pairs of neighbouring character classes that occur."""
        found = {f"^{outline(str(each))}$" for each in self.scalars[:6]}
        return frozenset(text[index : index + 2] for text in found for index in range(len(text) - 1))

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w{2,}", " ".join(str(each)[:200] for each in self.scalars).lower()))

    @cached_property
    def members(self) -> frozenset[tuple[str, ...]]:
        """The names inside an object, or inside a list's objects."""
        lists = (cell[:3] if isinstance(cell, list) else [cell] for cell in self.present[:_PROFILED])
        objects = (each for inner in lists for each in inner if isinstance(each, dict))
        return frozenset(standard_words(str(key)) for each in objects for key in islice(each, _MEMBERS))

    @property
    def sample(self) -> str:
        return sample(self.present[0]) if self.present else "null"


def sample(value: Any) -> str:
    text = json.dumps(value[:3] if isinstance(value, list) else value, ensure_ascii=False, default=str)
    return text if len(text) <= 60 else text[:59] + "…"


def _kind(cell: Any) -> str:
    if isinstance(cell, list):
        while isinstance(cell, list) and cell:
            cell = cell[0]
        return "objects" if isinstance(cell, dict) else "scalars"
    return "object" if isinstance(cell, dict) else "scalar"


class Table:
    def __init__(self, rows: Sequence[Any], veiled: bool, wanted: Sequence[Path] = ()) -> None:
        """`wanted` paths get a column even where the limits on exploring would pass them by."""
        self.rows = list(rows)
        self.columns: dict[Path, Column] = {}
        pending: deque[tuple[Path, list[Any], bool]] = deque([((), self.rows, False)])
        while pending and len(self.columns) < _COLUMNS:
            path, pool, hidden = pending.popleft()
            cells = follow_all(self.rows, path) if EACH in path else pool
            if path[-1:] != (EACH,):
                self.columns[path] = Column(path, cells, hidden)
            if len(path) < _DEPTH:
                for key, below in _children(path, pool):
                    secret = veiled and isinstance(key, str) and key != EACH and not is_field_name(key)
                    pending.append(((*path, *canonical((key,))), below, hidden or secret))
        for path in wanted:
            if path not in self.columns and any(map(has_value, follow_all(self.rows, path))):
                self.columns[path] = Column(path, follow_all(self.rows, path))

    @cached_property
    def siblings(self) -> dict[Path, list[Path]]:
        """For each parent, its members in the order of the document."""
        found: dict[Path, list[Path]] = {}
        for path in self.columns:
            if path:
                found.setdefault(path[:-1], []).append(path)
        return found

    @cached_property
    def sequence(self) -> list[Column]:
        """The first fields that hold no others, in the order of the document, whatever their nesting."""

        def below(path: Path) -> Iterator[Column]:
            for member in self.siblings.get(path, ()):
                yield from below(member) if member in self.siblings else [self.columns[member]]

        return list(islice(below(()), _SEQUENCE))

    @cached_property
    def uses(self) -> Counter[str]:
        """How many fields have each word in their path."""
        return Counter(word for column in self.leaves for word in column.name.weights)

    @cached_property
    def leaves(self) -> list[Column]:
        return [column for column in self.columns.values() if column.kind == "scalar"]


def _children(path: Path, pool: list[Any]) -> list[tuple[str | int, list[Any]]]:
    children: list[tuple[str | int, list[Any]]] = []
    if objects := [each for each in pool if type(each) is dict]:
        keys = dict.fromkeys(key for each in objects for key in islice(each, _MEMBERS) if key != EACH)
        children += [(key, follow_all(pool, (key,))) for key in islice(keys, _MEMBERS)]
    if lists := [each for each in pool if type(each) is list and each]:
        if path:
            children.append((EACH, [element for each in lists for element in each[:4]][: 4 * _PROFILED]))
        if EACH not in path:
            # The objects of a list are alike, so the first two speak for the rest.
            most = 2 if path and isinstance(lists[0][0], dict | list) else _POSITIONS
            count = min(most, max(map(len, lists)))
            elements = [each if type(each) is list else None for each in pool]
            children += [(index, follow_all(elements, (index,))) for index in range(count)]
    return children
