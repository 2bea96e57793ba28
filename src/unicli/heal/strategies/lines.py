"""Text that the adapter takes apart by itself, as a program's report, and that is now laid out anew.

No path leads to a part of a line, so the examples are the cells that the same call last gave.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from unicli.adapter.steps import Step
from unicli.contract.checks.miscut import LONGEST_LINE, lines_in, words_sought
from unicli.errors import UnicliError
from unicli.heal.draft import Draft, Gap
from unicli.heal.examples.lines import Lines, loosened, spare_number, tests_for_rows
from unicli.heal.examples.output import hole, marked_examples
from unicli.heal.examples.search import Examples
from unicli.heal.examples.transforms import regex
from unicli.pipeline.state import State
from unicli.template.values import to_number, to_text

_BLOCKS = r".split(/\n(?=\S)/).map(block => block.split('\n'))"
#: From a text to one line for each record: as it is, after its heading, or with the lines indented under it.
_LAYOUTS = (
    r".split(/\r?\n/).filter(Boolean)",
    f"{_BLOCKS}.flatMap(([heading, ...lines]) => lines.map(line => heading + '  ' + line.trim()))",
    f"{_BLOCKS}.map(lines => lines.map(line => line.trim()).join('  '))",
)
#: What a cell's expression may do to the part that it cuts out: its sign, and the same in each language.
_FINISHES: Sequence[tuple[str, Callable[[str], Any], str]] = (
    (r"Number\(|parseInt|parseFloat|\| *(int|float|number)", to_number, "parseFloat({})"),
    ("(?i)lowercase", str.lower, "{}?.toLowerCase()"),
    ("(?i)uppercase", str.upper, "{}?.toUpperCase()"),
    ("", str, "{}"),
)
_MATCH = r"(?<=\.match\()/((?:\\.|\[(?:\\.|[^\]])*\]|[^/\\\[])+)/([ims]*)(?=\))"


class _Reading(NamedTuple):
    #: How many of the remembered cells it gives.
    hits: int
    #: The steps that lead from the text to the rows, and what then fills each column that can be filled.
    steps: list[Any]
    cells: dict[str, Any]
    doubt: str = ""


def read_anew(draft: Draft) -> None:
    """It may drop steps, so it comes after every other strategy."""
    steps = draft.baseline.steps
    source = next((one for one in reversed(steps) if one.spec.effect != "none"), None)
    last = next((one for one in reversed(steps) if not one.keeps_rows), None)
    if source and last and last.index > source.index and (columns := marked_examples(draft)):
        _Report(draft, draft.current(source), last, columns).repair()


class _Report:
    def __init__(self, draft: Draft, source: Step, last: Step, columns: Mapping[str, Examples]) -> None:
        self._draft, self._source, self._step, self._last = draft, source, last, draft.current(last)
        self._run, self._written = draft.latest().run, draft.adapter.document["pipeline"]
        self._between = self._written[source.index + 1 : self._last.index]
        self._data: Any = self._run.inputs.get(("pipeline", source.index + 1))
        self._old = dict(last.setting("cells") or {})
        self._own = {k: one for k, one in self._old.items() if not re.search(r"\b(item|data)\b", str(one))}
        self._finishes = {name: self._finish(name) for name in columns if name not in self._own}
        marks = {one: _marking(next(iter(columns.values())), one[1]) for one in self._finishes.values()}
        self._columns = {
            name: columns[name]._replace(mark=marks[one]) for name, one in self._finishes.items()
        }
        self._text = "data" if isinstance(self._data, str) else r"data.map(row => row.line).join('\n')"

    def _finish(self, name: str) -> tuple[str, Callable[[str], Any], str]:
        is_a_number = self._draft.baseline.output.types.get(name) in ("number", "integer")
        found = (one for one in _FINISHES if re.search(one[0], str(self._old.get(name, ""))))
        return _FINISHES[0] if is_a_number else next(found)

    def repair(self) -> None:
        if not (self._columns and (lines := lines_in(self._data))) or lines[0].startswith("<"):
            return
        is_lone = self._old and not self._between and isinstance(self._data, str)
        best = self._lone_record() if is_lone else max(self._readings(), key=lambda one: one.hits)
        if best.hits:
            self._write(best)

    def _values(self, written: Any, data: Any, rows: Sequence[Any] | None = None) -> list[Any]:
        with suppress(UnicliError):
            state = State(self._run, data)
            return state.values(written, self._last.at, state.scope(rows))
        return []

    def _readings(self) -> Iterator[_Reading]:
        """First with the adapter's own steps, since they may leave lines out on purpose."""
        if isinstance(rows := self._run.inputs.get(self._last.at), list):
            yield self._reading(lines_in(rows), self._between, [])
        for layout in _LAYOUTS:
            (lines,) = self._values(hole(self._text + layout), self._data) or [[]]
            steps = [{"select": hole(f"{self._text}{layout}.map(line => ({{ line }}))")}]
            is_as_given = isinstance(self._data, list) and lines == lines_in(self._data)
            yield (found := self._reading(lines, [] if is_as_given else steps, words_sought(self._between)))
            if len(found.cells) == len(self._columns):
                return

    def _reading(self, lines: list[str], steps: list[Any], words: Sequence[str]) -> _Reading:
        search = Lines(lines, self._columns)
        patterns = {name: one for name in self._columns if (one := search.pattern_for(name))}
        if not patterns or not (known := search.known(patterns)):
            return _Reading(0, [], {})
        wanted = [*patterns.values(), *(f"(?i){one}" for one in words)]
        if tests := tests_for_rows(lines, [line for _, line in known], wanted):
            steps = [*steps, {"filter": " && ".join(f"{regex(one)}.test(item.line)" for one in tests)}]
        kept = [line for line in lines if all(re.search(one, line[:LONGEST_LINE]) for one in tests)]
        cells, rows, doubt = {}, [{"line": one} for one in [*(lines[n] for _, n in known), *kept]], ""
        for name, column in self._columns.items():
            values = self._values(self._old.get(name), rows, rows)[: len(known)]
            marks = [column.mark(to_text(one)) for one in values]
            if name in patterns:
                is_right = marks == [column.cells[record] for record, _ in known]
                cells[name] = self._old[name] if is_right else self._cell(name, "item.line", patterns[name])
            elif values and name in self._old and any(marks) == any(column.cells):
                cells[name], doubt = self._old[name], f"No remembered cell bears out `{name}`."
        lost = [name for name in self._columns if name not in cells]
        spare = spare_number([lines[n] for _, n in known], patterns.values())
        if spare and len(lost) == 1 and self._was_a_number(lost[0]):
            cells[lost[0]] = self._cell(lost[0], "item.line", spare)
            doubt = f"`{lost[0]}` is taken to be the one number that is left, though it has other values."
        if steps != self._between and not doubt:
            doubt = "The lines that make rows are chosen anew, by what the remembered ones look like."
        return _Reading(len({record for record, _ in known}) * len(patterns), steps, cells, doubt)

    def _was_a_number(self, name: str) -> bool:
        case = self._draft.upstream.memory.case(self._run.args)
        return bool(case and case.sample.columns[name].sketch.is_numeric)

    def _cell(self, name: str, text: str, pattern: str) -> str:
        return hole(self._finishes[name][2].format(f"{text}.match({regex(pattern)})?.[1]"))

    def _lone_record(self) -> _Reading:
        """Its values may all have moved on, so the adapter's own patterns count for more than they do."""
        cells = {}
        for name, column in self._columns.items():
            options = [str(self._old[name]), *_respellings(str(self._old[name]), self._data)]
            if pattern := Lines(self._data.splitlines(), {name: column}).pattern_for(name, by_label=True):
                options.append(self._cell(name, "data", f"(?m){pattern}"))
            values = {one: "".join(map(to_text, self._values(one, self._data))) for one in options}
            right = [one for one in options if column.mark(values[one]) == column.cells[0]]
            found = [one for one in options if values[one]]
            is_blank_or_as_it_was = right[:1] == options[:1] or found[:1] == options[:1]
            if chosen := options[:1] if is_blank_or_as_it_was else right or found:
                cells[name] = chosen[0]
        changed = sum(one != self._old[name] for name, one in cells.items())
        return _Reading(changed, [], cells, "One record is too little to prove a new pattern.")

    def _write(self, reading: _Reading) -> None:
        draft, first, step = self._draft, self._source.index + 1, self._step
        cells = self._old | {name: reading.cells.get(name, "") for name in self._columns}
        if reading.steps == self._between and cells == self._old:
            return
        later = self._written[self._last.index + 1 :]
        draft.edit(("pipeline",), [*self._written[:first], *reading.steps, {"map": cells}, *later])
        draft.changes = [one for one in draft.changes if one.step < first]
        draft.gaps, draft.withheld = [one for one in draft.gaps if one.field == f"step {first - 1}"], None
        evidence = "The text is laid out in another way, and this reads what was remembered from it."
        if reading.steps != self._between:
            draft.record(step, "rows", to_text(self._between), to_text(reading.steps), 0, evidence)
        for name, cell in cells.items():
            if name in self._columns and name not in reading.cells:
                draft.gaps.append(Gap(name, "No part of the text has its remembered cells."))
            elif cell != self._old.get(name):
                draft.record(step, name, str(self._old.get(name, "")), cell, 0, evidence)
        draft.doubt("rows", reading.doubt)


def _marking(column: Examples, finish: Callable[[str], Any]) -> Callable[[str], str]:
    return cache(lambda text: column.mark(finish(text)))


def _respellings(cell: str, text: str) -> Iterator[str]:
    """The cell with its pattern loosened, where that leaves one value that it can mean."""
    for found in re.finditer(_MATCH, cell):
        flags = "".join(sorted({*found[2], "i"}))
        for pattern in loosened(found[1]):
            with suppress(re.error):
                if len({*re.findall(f"(?{flags}){pattern}", text)}) == 1:
                    yield f"{cell[: found.start()]}/{pattern}/{flags}{cell[found.end() :]}"
