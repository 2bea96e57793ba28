"""What the checks are given: a run as it was seen, and what memory says that it should be like."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import repeat

from unicli.contract.finding import Finding
from unicli.contract.memory import Memory
from unicli.contract.norms import LIST, Norm
from unicli.contract.profile import Tally
from unicli.contract.sample import (
    EXAMPLE_LENGTH,
    Sample,
    SampledColumn,
    marks_among,
    marks_of,
    recipes_of,
    sample_of,
    sampled_texts,
    setting_of,
)
from unicli.hints import TYPE_CHECKING, Any
from unicli.pipeline.readings import Reading, ReadingKey
from unicli.pipeline.state import Run
from unicli.template.paths import ABSENT
from unicli.values.sketch import Sketch

if TYPE_CHECKING:
    from unicli.contract.comparison import Comparison, Movement


class Observation:
    def __init__(self, run: Run, rows: Sequence[Any] | None, memory: Memory) -> None:
        """`rows` is None for a run that failed part of the way."""
        self.run, self.rows, self.is_finished = run, rows or [], rows is not None
        #: The paths and selectors that the steps read.
        self.reads = list(run.readings.values())
        #: The output columns as readings of their own, which hold whatever expression fills them.
        self.cells = {one.column: one for one in _cell_readings(run, self.rows)}
        self.readings = [*self.reads, *self.cells.values()]
        self._key = memory.key
        self.texts: dict[str, list[str]] = run.secrets.mask_data(sampled_texts(self.rows, self.cells))
        self.marks = {name: marks_of(cells, memory.key) for name, cells in self.texts.items()}
        self.setting = setting_of(run, memory.key)
        self.recipes = recipes_of(run.adapter)
        #: Whether upstream has its own way of saying that there are no rows, and has used it.
        self.says_no_rows = False
        self._feeding: dict[str, list[Reading]] = {}
        for reading in (one for one in self.reads if one.source):
            self._feeding.setdefault(reading.column, []).append(reading)

    def feeding(self, column: str) -> list[Reading]:
        return self._feeding.get(column, [])

    @cached_property
    def sample(self) -> Sample:
        sample = sample_of(self.run, self.rows, self.texts, self.marks, self.setting)
        filters = {
            label: (kept, marks_of(words, self._key)) for label, (kept, words) in self.run.filters.items()
        }
        return sample._replace(filters=filters, loops=self.run.loops)

    def finding(self, column: str, problem: str, what: str, expected: str, is_certain: bool) -> Finding:
        """About a column's values. It points at what fills the column."""
        cells, source = self.cells.get(column), next((one.source for one in self.feeding(column)), "")
        at, found = (cells.at, cells.example) if cells else (self.run.adapter.steps[-1].at, self.rows[0])
        message = f"`{column}` {what}" if cells else f"{column} {what}"
        return Finding(
            column, problem, message, expected, found, at, source, None, is_certain, values_of=column
        )

    def finding_about_rows(
        self, problem: str, message: str, expected: str, is_certain: bool, field: str = "rows"
    ) -> Finding:
        """It points at what finds the rows, or else at the first step."""
        at = next((one.at for one in self.reads if one.finds_rows), self.run.adapter.steps[0].at)
        return Finding(
            field, problem, message, expected, self.rows, at, "", None, is_certain, True, values_of=LIST
        )


class Baseline:
    def __init__(self, seen: Observation, memory: Memory) -> None:
        self._seen, self.memory, self.profile = seen, memory, memory.profile
        #: The last good run with the same arguments.
        self.same = memory.case(seen.run.args)
        sample = self.same.sample if self.same else Sample()
        #: Its sample, unless it was made in another folder or with other `env` values.
        self.sample = sample if sample.setting in ({}, seen.setting) else Sample()
        is_same = (self.sample.rows, self.sample.marks) == (len(seen.rows), seen.marks)
        #: Whether the rows are just those of that run, which leaves nothing to judge or to learn.
        self.is_unchanged = is_same and bool(seen.rows and self.profile.norms) and not seen.run.recorded

    @cached_property
    def comparison(self) -> "Comparison":
        from unicli.contract.comparison import Comparison

        now, known = self._seen.sample, self.sample.marks
        respaced = {
            name: now.columns[name]._replace(marks=marks_among(texts, self.memory.key, known.get(name, "")))
            for name, texts in self._seen.texts.items()
            if "\xa0" in "".join(texts)
        }
        return Comparison(self.sample, now._replace(columns={**now.columns, **respaced}))

    def since_doubted(self) -> "Baseline | None":
        """The same, but beside the latest run if that was in doubt."""
        if not (self.same and self.same.doubted and self.sample.rows):
            return None
        latest = Baseline(self._seen, self.memory)
        latest.sample = self.same.doubted
        return latest

    def columns(self, seen: Observation) -> Iterator[tuple[str, SampledColumn, Norm]]:
        """Those whose values can be judged, each as it is now and as it has been."""
        for name, column in seen.sample.columns.items():
            is_known = name in self.profile.norms or name in self.sample.columns
            if is_known and not seen.run.adapter.output.is_volatile(name):
                yield name, column, self.norm(name)

    def norm(self, column: str) -> Norm:
        return self.profile.norms.get(column, Norm())

    def then(self, column: str) -> Sketch:
        return self.sample.columns[column].sketch if column in self.sample.columns else Sketch()

    def moved(self, column: str) -> "Movement":
        return self.comparison.movements[column]

    def has_held(self, column: str) -> bool:
        """Whether at least half of the remembered records have the cell that they had."""
        moved = self.comparison.movements.get(column)
        return bool(moved and moved.pairs and 2 * moved.changed <= moved.pairs)

    def examples(self, column: str) -> str:
        """An ending for a message, with a cell from before and from now; empty if memory holds no values."""
        before = self.sample.columns[column].example if column in self.sample.columns else ""
        row = next((new for old, new in self.comparison.pairs[:1] if not old), 0)
        now = self._seen.texts[column][row][:EXAMPLE_LENGTH]
        return f" ({before!r}, then {now!r})" if before and now and before != now else ""

    def known(self, reading: Reading) -> Tally:
        """Over all good runs."""
        return self.profile.tallies.get(reading.key, Tally())

    def before(self, reading: Reading) -> Tally:
        """In the last good run with the same arguments."""
        return self.same.tallies.get(reading.key, Tally()) if self.same else Tally()

    def telling(self, seen: Observation) -> Iterator[Reading]:
        """The readings to go by. A column's cells count only if nothing feeds it, or that has been edited."""
        for reading in (one for one in seen.readings if one.rows and not one.is_spare):
            feeding = seen.feeding(reading.column)
            if reading.is_computed:
                if not any(one.is_blank for one in feeding if not one.is_computed):
                    yield reading
            elif reading.source or not feeding or any(one.key not in self.profile.tallies for one in feeding):
                yield reading


def _cell_readings(run: Run, rows: Sequence[Any]) -> list[Reading]:
    text_columns = run.mapped[1] if run.mapped[0] is rows else {}
    records = rows if text_columns else [row for row in rows if type(row) is dict]
    if not records:
        return []
    feeding = {reading.column: reading for reading in run.readings.values() if reading.column in records[0]}
    columns = dict.fromkeys([*run.adapter.columns, *run.adapter.output.types, *feeding])
    with_values = {one.column for one in run.readings.values() if not one.is_blank and not one.is_computed}
    readings = []
    for column in columns or [key for key in records[0] if key.replace("_", "").isalpha()][:50]:
        fed_by = feeding.get(column)
        at = fed_by.at if fed_by else run.adapter.steps[-1].at if run.adapter.steps else ()
        reading = Reading(ReadingKey("", column), "", at)
        reading.is_optional = column in run.adapter.output.optional
        texts = text_columns.get(column)
        cells: Sequence[Any] = texts or list(map(dict.get, records, repeat(column), repeat(ABSENT)))
        examples, is_scraped = [fed_by.example] if fed_by else records, bool(fed_by) or run.scraped
        reading.add(cells, examples, blank_is_missing=is_scraped, are_texts=bool(texts))
        if fed_by and column not in with_values:
            reading.present = 0  # whatever the cells show is a fallback
        first = next(filter(None, cells), "")
        if fed_by and isinstance(first, str) and first.startswith(('{"', '[{"')):
            reading.kinds = {"object" if first[0] == "{" else "list of objects"}  # `map` made it text
        readings.append(reading)
    return readings
