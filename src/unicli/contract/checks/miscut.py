"""Remembered records that are still in the lines of a program's text, and no longer cut out of them."""

import re
from collections.abc import Iterator
from itertools import combinations

from unicli.adapter.steps import strings_in
from unicli.contract.finding import Finding
from unicli.contract.observation import Baseline, Observation
from unicli.contract.profile import ENOUGH_ROWS
from unicli.contract.sample import BLANK_MARK, marks_of
from unicli.hints import Any
from unicli.template.values import to_text, to_texts

LONGEST_LINE = 400
_MOST_PIECES, _MOST_LINES, _MOST_ROWS = 60, 40, 500


def check(seen: Observation, baseline: Baseline) -> Iterator[Finding]:
    lines, marks = next(filter(None, map(lines_in, seen.run.inputs.values())), []), baseline.sample.marks
    has_words = any(not one.sketch.is_numeric for one in baseline.sample.columns.values())
    if not (lines and has_words and all(isinstance(row, dict) for row in seen.rows[:_MOST_ROWS])):
        return
    # Records may rightly be left out of a selection, unless it goes only by the form of a line.
    said = [step.own_config for step in seen.run.adapter.steps if step.spec.gives in ("subset", "part")]
    is_by_form = len(marks) > 1 and any(re.search(r"\\[dwS]|\[0-9", text) for _, text in strings_in(said))
    if len(seen.rows) < 0.7 * len(lines) and (seen.rows or not is_by_form):
        return
    key, records, words = baseline.memory.key, {*zip(*marks.values(), strict=True)}, words_sought(said)
    today = (marks_of(to_texts([row.get(name) for row in seen.rows[:_MOST_ROWS]]), key) for name in marks)
    if 4 * len(lacking := records.difference(zip(*today, strict=True))) < 3 * len(records):
        return
    offered = [
        {BLANK_MARK, *marks_of((line[start:end] for start, end in parts_of(line)), key)}
        for line in lines[:_MOST_LINES]
        if all(word.lower() in line.lower() for word in words)
    ]
    count = sum(any(one.issuperset(record) for one in offered) for record in lacking)
    if count >= max(ENOUGH_ROWS, min(len(lacking), _MOST_LINES) / 3):
        message = f"{count} of the records that the same call gave are still in the text, and not in the rows"
        yield seen.finding_about_rows("left out", message, "all the records", True)._replace(is_open=False)


def lines_in(data: Any) -> list[str]:
    """Of a text, or of the rows that `parse: lines` makes."""
    if isinstance(data, str):
        return [line for line in re.split(r"\r?\n", data) if line]
    are_lines = isinstance(data, list) and all(type(one) is dict and [*one] == ["line"] for one in data)
    return [to_text(one["line"]) for one in data] if are_lines else []


def parts_of(line: str) -> list[tuple[int, int]]:
    """From the start of any word, number or sign to the end of any."""
    spans = [one.span() for one in re.finditer(r"\d+|[^\W\d_]+|\S", line[:LONGEST_LINE])]
    spans = spans if len(spans) <= _MOST_PIECES else [*spans[: _MOST_PIECES - 10], *spans[-10:]]
    return [*spans, *((first[0], last[1]) for first, last in combinations(spans, 2))]


def words_sought(steps: Any) -> list[str]:
    """Those in the quoted texts and the patterns of these steps."""
    quoted = (one for _, text in strings_in(steps) for one in re.findall(r"'.*?'|\".*?\"|/.*?/", text))
    return re.findall(r"[A-Za-z]{2,}", re.sub(r"\\.|\[.*?\]|\?<\w+>", " ", " ".join(quoted)))
