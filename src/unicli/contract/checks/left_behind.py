"""Remembered records that are still in the response, and no longer in the rows."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from unicli.contract.finding import Finding
from unicli.contract.observation import Baseline, Observation
from unicli.contract.profile import ENOUGH_ROWS
from unicli.contract.sample import BLANK_MARK, marks_of
from unicli.pipeline.state import Run
from unicli.template.values import to_text

#: With more values than this, their marks would match anything.
_MOST_VALUES = 4000


def left_behind(seen: Observation, baseline: Baseline) -> int:
    """How many, if that is most of those that the rows lack. A filter leaves some on purpose."""
    paired = {old for old, _ in baseline.comparison.pairs}
    keys = [
        column.marks
        for column in baseline.sample.columns.values()
        if column.is_unique and not column.sketch.is_numeric
    ]
    lacking = [row for row in range(len(keys[0])) if row not in paired] if keys else []
    if not lacking or seen.run.filters:
        return 0
    offered = marks_offered(seen.run, baseline.memory.key)
    counts = (
        sum(marks[row] in offered and marks[row] not in "".join(seen.marks.values()) for row in lacking)
        for marks in keys
    )
    return count if (count := max(counts)) >= 0.6 * len(lacking) else 0


def check(seen: Observation, baseline: Baseline) -> Iterator[Finding]:
    now, then = len(seen.rows), baseline.sample.rows
    if (
        0 < now <= min(0.85 * then, then - ENOUGH_ROWS)
        and (count := left_behind(seen, baseline)) >= ENOUGH_ROWS
    ):
        message = (
            f"{count} of the records that the same call gave are still in the response, and not in the rows"
        )
        yield seen.finding_about_rows("left out", message, "all the records", True)._replace(is_open=False)


def marks_offered(run: Run, key: bytes) -> set[str]:
    """Of all that upstream's answer holds, whether or not a column reads it."""
    return set(marks_of(islice(_values(run), _MOST_VALUES), key)) - {BLANK_MARK}


def _values(run: Run) -> Iterator[str]:
    """Those of each page, or else of the first answer that a step read."""
    if not run.pages:
        yield from _scalars(next((one for one in run.inputs.values() if isinstance(one, dict | list)), None))
    for at in run.pages:
        from unicli.contract.empty_page import texts_in
        from unicli.formats.extract import parse_page

        page = parse_page(run.inputs[at])
        yield from dict.fromkeys([*texts_in(page), *(link.attr("href") or "" for link in page.select("a"))])


def _scalars(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _scalars(member)
    elif isinstance(value, str):
        yield to_text(value)
