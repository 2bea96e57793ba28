"""Catching a candidate whose columns look filled but no longer say what upstream says."""

from collections.abc import Iterator, Sequence
from typing import Any

from unicli.adapter.model import Adapter
from unicli.adapter.steps import Step, strings_in, walk
from unicli.contract.edits import EditedRows
from unicli.contract.memory import Memory
from unicli.contract.sample import marks_of
from unicli.errors import UnicliError
from unicli.evidence.judges import Judge
from unicli.evolve.scope import reads_upstream
from unicli.evolve.scrambling import ALTERATIONS, is_fixed
from unicli.pipeline.state import State
from unicli.runner.attempt import Attempt
from unicli.template.evaluate import only_what_is_read
from unicli.template.paths import Path, field_paths, follow_all, to_source
from unicli.template.syntax import parse_template
from unicli.template.tokens import tokens
from unicli.template.values import to_texts
from unicli.values.vocabulary import FORMER
from unicli.values.words import standard_words

_COMPARED_ROWS = 10
_WAYS_INTO_A_PAGE = ("document", "window", "globalThis", "fetch", "XMLHttpRequest")


def edited_columns(baseline: Adapter, candidate: Adapter) -> Iterator[tuple[Step, str, Any]]:
    """The candidate's step, the column, and what filled it in the baseline."""
    earlier = [step for step in walk(baseline.steps) if step.columns]
    for step in walk(candidate.steps):
        for column, source in step.columns.items():
            # Of the steps that made the column, the first of this sort.
            makers = sorted(
                (one for one in earlier if column in one.columns), key=lambda one: one.spec != step.spec
            )
            if makers and all(one.columns[column] != source for one in makers):
                yield step, column, makers[0].columns[column]
            elif not makers and {(column,)} != fields_read(source):
                yield from _fed_by(step, column, earlier)


def _fed_by(step: Step, field: str, earlier: list[Step]) -> Iterator[tuple[Step, str, Any]]:
    """A new step that makes a field under its old name has edited each column that reads that field."""
    for key in step.settings("cells", "fields"):
        for column, was in (cell for one in earlier for cell in (one.setting("cells") or {}).items()):
            if any(path[:1] == (field,) for path in fields_read(was)):
                yield step._replace(config={**step.config, key: {column: step.columns[field]}}), column, was


def fields_read(written: Any) -> set[Path]:
    reads = (read for _, text in strings_in(written) for read in parse_template(text).reads)
    return {read.path for read in reads if read.root == "item"}


def stopped_reading(baseline: Adapter, candidate: Adapter) -> list[str]:
    """What can be seen in the files alone."""
    ignored = sorted(_arguments_read(baseline) - _arguments_read(candidate))
    reasons = [f"it no longer reads args.{name}, so that argument would be ignored" for name in ignored]
    then, now = (sum(map(_script_reads, walk(one.steps))) for one in (baseline, candidate))
    if then > now and sum(bool(one.columns) for one in walk(candidate.steps)) <= sum(
        bool(one.columns) for one in walk(baseline.steps)
    ):
        reasons.append("a script read the page, and no longer does")
    scraped = {column for step in walk(baseline.steps) for column in step.setting("fields") or ()}
    mapped = {column for step in walk(baseline.steps) for column in step.setting("cells") or ()}
    return reasons + [
        f"`{column}` read the response, and no longer does"
        for step, column, was in edited_columns(baseline, candidate)
        if step.setting("cells") and not reads_upstream(step.columns[column])
        if reads_upstream(was) or column in scraped - mapped
    ]


def _script_reads(step: Step) -> bool:
    return any(token.text in _WAYS_INTO_A_PAGE for token in tokens(str(step.setting("script") or "")))


def _arguments_read(adapter: Adapter) -> set[str]:
    """Those that shape what is asked for or kept. One that is only shown in a column does neither."""
    templates = (template for step, _, template in adapter.templates() if not step.setting("cells"))
    reads = (read for template in templates for read in template.reads if read.root == "args" and read.path)
    return {str(read.path[0]) for read in reads} & adapter.arguments.keys()


def unfounded(baseline: Attempt, candidate: Attempt, memory: Memory) -> list[str]:
    """What can be seen in a case that the contract and memory let through."""
    assert candidate.judgement
    rows, problems = EditedRows(candidate.judgement), []
    for step, column, was in edited_columns(baseline.run.adapter, candidate.run.adapter):
        if step.setting("cells") and not reads_upstream(was):
            continue
        if _finds_nothing(candidate, column) and not _may_be_blank(baseline, column, memory):
            problems.append(f"`{column}` finds nothing in the response")
        elif step.setting("cells") and _ignores_what_it_reads(candidate, step, column, was):
            problems.append(f"`{column}` is the same whatever the response says")
        elif problem := _takes_the_wrong_field(candidate, step, column, rows, memory):
            problems.append(problem)
    problems += _displaced_columns(candidate)
    then = candidate.judgement.baseline.same
    if then and any(map(_script_reads, walk(candidate.run.adapter.steps))):  # `undefined` leaves no key.
        lost = candidate.judgement.baseline.sample.marks.keys() - candidate.judgement.seen.cells.keys()
        problems += (f"`{column}` is no longer in any row" for column in sorted(lost))
    if then and then.rows > 2 and _selects_one_element(baseline.run.adapter, candidate):
        problems.append(f"`select` now picks one element, where there was a list of {then.rows}")
    return problems


def _displaced_columns(outcome: Attempt) -> Iterator[str]:
    """A path that still finds something may have a new meaning, while another field has the old one."""
    assert outcome.judgement
    baseline, steps = outcome.judgement.baseline, outcome.run.adapter.steps
    step = next((one for one in reversed(steps) if not one.keeps_rows), None)
    if not (step and step.setting("cells")) or any(
        one.spec.gives != "head" for one in steps[step.index + 1 :]
    ):
        return
    pairs = [(old, new) for old, new in baseline.comparison.pairs if new < _COMPARED_ROWS]
    items = [_items(outcome, step)[new] for _, new in pairs]
    for column in baseline.comparison.shared:
        moved, held = baseline.moved(column), "".join(baseline.sample.marks[column][old] for old, _ in pairs)
        if moved.changed == moved.pairs and len(set(held)) > 1 and not baseline.norm(column)["changed"].high:
            for path in filter(None, field_paths(items[0])):
                is_former = not FORMER.isdisjoint(standard_words(str(path)))
                if not is_former and marks_of(to_texts(follow_all(items, path)), baseline.memory.key) == held:
                    yield f"what `{column}` held is now at {to_source('item', path)}, unlike its cells"


def is_judged(column: str, judges: Sequence[Judge], rows: Sequence[Any]) -> bool:
    """Whether the user has said what the column should hold: by its name, or by text that it alone has."""
    for text in (str(one["value"]) for one in judges if one["type"] == "contains"):
        cells = (cell for row in rows if isinstance(row, dict) for cell in row.items())
        if {name for name, value in cells if text in str(value)} == {column}:
            return True
    about_content = [one for one in judges if one["type"] in ("contains", "equals", "matchesPattern")]
    return any(
        column in f"{one.get('field', '')} {one.get('pattern', '')} {one.get('value', '')}"
        for one in about_content
    )


def _selects_one_element(baseline: Adapter, outcome: Attempt) -> bool:
    paths = [step.setting("path") for step in walk(baseline.steps)]
    edited = [
        step
        for step in walk(outcome.run.adapter.steps)
        if step.settings("path") and step.setting("path") not in paths
    ]
    picked = [one for one in outcome.run.readings.values() if any(one.at[:-1] == step.at for step in edited)]
    return len(outcome.rows) == 1 and any(one.kinds == {"object"} for one in picked)


def _finds_nothing(outcome: Attempt, column: str) -> bool:
    readings = [one for one in outcome.run.readings.values() if one.column == column and not one.is_computed]
    return bool(readings) and all(reading.is_blank for reading in readings)


def _may_be_blank(baseline: Attempt, column: str, memory: Memory) -> bool:
    """Whether good runs have had nothing in it, as with an optional field."""
    keys = [key for key, reading in baseline.run.readings.items() if reading.column == column]
    same = memory.case(baseline.run.args)
    tallies = [(same.tallies if same else memory.profile.tallies).get(key) for key in keys]
    return bool(tallies) and all(tally and tally.present < tally.rows for tally in tallies)


def _items(outcome: Attempt, step: Step) -> list[Any]:
    data = outcome.run.inputs.get(step.at)
    return data if isinstance(data, list) else [data]


def _ignores_what_it_reads(outcome: Attempt, step: Step, column: str, was: Any) -> bool:
    """Scramble every value in the response: a column that passed a value on must change with it."""
    source = step.columns[column]
    holes = parse_template(was).holes if isinstance(was, str) and "length" not in was else []
    if not any(hole.expression.operands for hole in holes) or "vars" in str(source):
        return False
    reads = [read for _, text in strings_in(source) for read in parse_template(text).reads]
    items = list(only_what_is_read(_items(outcome, step)[:20], reads))
    state = State(outcome.run)
    try:
        real, *altered = (
            state.values(source, step.at, state.scope(rows))
            for rows in (items, *(alter(items) for alter in ALTERATIONS))
        )
    except UnicliError:
        return False
    return any(real) and is_fixed(to_texts(real), [*map(to_texts, altered)])


def _takes_the_wrong_field(
    outcome: Attempt, step: Step, column: str, rows: EditedRows, memory: Memory
) -> str:
    assert outcome.judgement
    held = outcome.judgement.baseline.sample.marks.get(column, "")[:_COMPARED_ROWS]
    if not held.strip() or outcome.judgement.seen.marks.get(column, "").startswith(held):
        return ""
    if twin := rows.repeated(column):
        return f"`{column}` now repeats `{twin}`, which it did not"
    items = _items(outcome, step)[: len(outcome.rows)] if step.setting("cells") else []
    for path in filter(None, field_paths(items[0] if items else None)):
        values = follow_all(items, path)
        is_telling = len(set(to_texts(values))) > 2 or len(to_texts(values)[0]) > 5
        if is_telling and marks_of(to_texts(values[:_COMPARED_ROWS]), memory.key) == held:
            return f"what `{column}` held is now at {to_source('item', path)}, unlike its cells"
    return ""
