"""What is kept of a run's rows, so that the next run can be compared with them. It is bounded in size."""

import os
from _blake2 import blake2s  # hashlib would load OpenSSL, which takes 5% of a call
from binascii import crc32
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from unicli.adapter.model import Adapter
from unicli.adapter.steps import walk
from unicli.contract.norms import LIST
from unicli.hints import Any
from unicli.pipeline.state import Run
from unicli.template.values import to_text, to_texts
from unicli.tuples import NamedTuple
from unicli.values.sketch import Sketch, sketch_of

#: Stands for the one column of rows that are not records, such as a page's Markdown.
WHOLE_ROW = "the text"
BLANK_MARK = " "
_FIRST_ROWS, _LATER_ROWS = 32, 18
_ROWS_FOR_REPEATS = 1000
#: A long run of ordinary characters, so that two values rarely share a mark.
MARKS = range(0x4E00, 0x8E00)
EXAMPLE_LENGTH = 40


class SampledColumn(NamedTuple):
    #: A mark for each cell: one character of its keyed hash. That is enough to count how many agree.
    marks: str
    sketch: Sketch = Sketch()
    #: Each cell's number, with commas between, and the start of the first cell. Private memory has neither.
    numbers: str = ""
    example: str = ""

    @property
    def is_unique(self) -> bool:
        """Whether each cell has a value of its own. Among fifty, two often share a mark by chance."""
        return 0 < self.sketch.distinct == self.sketch.cells or len(_distinct(self.marks)) == len(self.marks)


class Sample(NamedTuple):
    #: How many rows the run gave in all.
    rows: int = 0
    columns: Mapping[str, SampledColumn] = {}
    #: A mark for each argument, and for what else decides the rows: the folder and the `env` values.
    setting: Mapping[str, str] = {}
    #: For each text argument, the share of the rows that show its value.
    echoes: Mapping[str, float] = {}
    #: The share of the first rows that repeat an earlier one.
    repeats: float = 0
    #: For each filter: the share that it kept, and the marks of the values that it tested, if few.
    filters: Mapping[str, tuple[float, str]] = {}
    #: For each loop: its passes, and the rows on its first page.
    loops: Mapping[str, tuple[int, int]] = {}

    @property
    def marks(self) -> dict[str, str]:
        return {name: column.marks for name, column in self.columns.items()}

    def differing(self, other: "Sample") -> list[str]:
        """The arguments in which the two calls differ. `limit` only cuts the rows."""
        names = (
            (self.setting.keys() | other.setting.keys()) - {"limit"}
            if other.rows and (other.setting or not self.setting)
            else ()
        )
        return sorted(name for name in names if self.setting.get(name) != other.setting.get(name))

    def has_records_of(self, other: "Sample") -> bool:
        """Whether both begin with the same records in the same order, though a number may have moved on."""
        length = min(self.rows, other.rows, _FIRST_ROWS)
        if not length or (
            self.rows != other.rows and self.setting.get("limit") == other.setting.get("limit")
        ):
            return False
        alike, moved = [], 0
        for name in filter(other.columns.__contains__, self.columns):
            if (own := self.columns[name]).marks[:length] == other.columns[name].marks[:length]:
                alike.append(own)
            elif own.sketch.is_numeric:
                moved += 1
            else:
                return False
        if not moved:
            return bool(alike)
        return length > 2 and any(
            (own.is_unique or len(set(own.marks[:length])) == length) and not own.sketch.is_numeric
            for own in alike
        )

    def is_like(self, other: "Sample") -> bool:
        """Whether most records are in both, going by a column that names each, or else by all."""
        for name, own in self.columns.items():
            if name in other.columns and len(own.marks) > 3 and not own.sketch.is_numeric and own.is_unique:
                others = other.columns[name].marks
                if 2 * len(_distinct(own.marks) & _distinct(others)) > max(len(own.marks), len(others)):
                    return True
        return self.has_records_of(other)

    def without_values(self) -> "Sample":
        columns = {name: SampledColumn(one.marks, one.sketch.coarse()) for name, one in self.columns.items()}
        return self._replace(columns=columns)


@lru_cache(256)
def _distinct(marks: str) -> frozenset[str]:
    """A run is held against each remembered one."""
    return frozenset(marks)


def marks_of(texts: Iterable[str], key: bytes) -> str:
    def mark(text: str) -> str:
        digest = blake2s(key + text.encode("utf-8", "replace"), digest_size=2).digest()
        return chr(MARKS[int.from_bytes(digest) % len(MARKS)])

    return "".join([mark(text) if text else BLANK_MARK for text in texts])


def marks_among(texts: Sequence[str], key: bytes, known: str) -> str:
    """A space that has become a no-break one leaves a cell the `known` one that it was."""
    plain = marks_of((text.replace("\xa0", " ") for text in texts), key)
    return "".join(one if one in known else own for one, own in zip(plain, marks_of(texts, key), strict=True))


def sampled_texts(rows: Sequence[Any], columns: Iterable[str]) -> dict[str, list[str]]:
    """Each column's cells in the first rows, which pair best, and in some from all over the rest."""
    later = rows[_FIRST_ROWS:]
    if len(later) > _LATER_ROWS:  # at uneven steps, so that a pattern such as every other row shows
        later = [
            later[position]
            for position in sorted({int(len(later) * (n * 0.618034 % 1)) for n in range(_LATER_ROWS)})
        ]
    return _texts([*rows[:_FIRST_ROWS], *later], columns)


def _texts(rows: Sequence[Any], columns: Iterable[str]) -> dict[str, list[str]]:
    if rows and not any(isinstance(row, dict) for row in rows):
        return {WHOLE_ROW: to_texts(rows)}
    records = [row if isinstance(row, dict) else {} for row in rows]
    return {name: to_texts([row.get(name) for row in records]) for name in columns}


def setting_of(run: Run, key: bytes) -> dict[str, str]:
    values = {name: to_text(value) for name, value in run.args.items()}
    if run.adapter.programs:
        values["$folder"] = os.getcwd()
    if environment := run.names["env"]:
        values["$env"] = to_text(sorted(environment.items()))
    return dict(zip(values, marks_of(values.values(), key), strict=True))


def sample_of(
    run: Run,
    rows: Sequence[Any],
    texts: Mapping[str, list[str]],
    marks: Mapping[str, str],
    setting: Mapping[str, str],
) -> Sample:
    columns = {}
    for name, cells in texts.items():
        sketch, numbers = sketch_of(cells)
        listed = ",".join(f"{number:.7g}" if number else "" for number in numbers)
        columns[name] = SampledColumn(marks[name], sketch, listed, cells[0][:EXAMPLE_LENGTH])
    return Sample(len(rows), columns, setting, _echoes(run, texts), _repeats(rows, columns))


def recipes_of(adapter: Adapter) -> dict[str, str]:
    """A hash of what the adapter says of each column, and of the rows as a whole. It shows an edit."""
    said = {LIST: adapter.source if adapter.location.is_python else "", **adapter.output.types}
    for step in walk(adapter.steps):
        config = {key: one for key, one in step.own_config.items() if one is not step.columns}
        for name, source in {**step.columns, LIST: config}.items():
            said[name] = f"{said.get(name, '')}{source!r}"
    return {name: f"{crc32(text.encode('utf-8', 'replace')):08x}" for name, text in said.items()}


def _repeats(rows: Sequence[Any], columns: Mapping[str, SampledColumn]) -> float:
    """A column that only counts the rows is left out."""
    telling = [name for name, column in columns.items() if not column.sketch.is_counter]
    records = list(zip(*_texts(rows[:_ROWS_FOR_REPEATS], telling).values(), strict=True))
    return round(1 - len(set(records)) / len(records), 2) if records else 0


def _echoes(run: Run, texts: Mapping[str, list[str]]) -> dict[str, float]:
    words = {name: value.casefold().split() for name, value in run.args.items() if isinstance(value, str)}
    words = {name: parts for name, parts in words.items() if len("".join(parts)) > 1}
    if not words or not texts:
        return {}
    # A column that only repeats an argument says nothing about what upstream made of it.
    fed = {one.column for one in run.readings.values()} & texts.keys() or texts.keys()
    rows = ["\n".join(cells).casefold() for cells in zip(*(texts[name] for name in fed), strict=True)]
    return {
        name: round(sum(all(word in row for word in parts) for row in rows) / len(rows), 2)
        for name, parts in words.items()
    }
