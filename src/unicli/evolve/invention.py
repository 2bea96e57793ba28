"""With steps of its own, a candidate could make up its rows, or let in those that a filter kept out."""

from collections.abc import Callable, Iterator
from typing import Any

from unicli.adapter.steps import TEXTS, Step, walk
from unicli.contract.veil import MEMBERS
from unicli.errors import UnicliError
from unicli.evolve.scope import reads_upstream
from unicli.evolve.scrambling import ALTERATIONS, is_fixed
from unicli.pipeline.execute import run_steps
from unicli.pipeline.state import State
from unicli.runner.attempt import Attempt, new_run
from unicli.storage.secrets import Secrets
from unicli.template.values import to_text
from unicli.world.replay import ReplayWorld


def objections(baseline: Attempt, outcome: Attempt) -> Iterator[str]:
    assert outcome.judgement
    old, new = baseline.run.adapter, outcome.run.adapter
    rows = [row for row in outcome.rows[:MEMBERS] if isinstance(row, dict)]
    fixed = {
        name
        for step in walk(old.steps)
        for name, source in (step.setting("cells") or {}).items()
        if not reads_upstream(source)
    }
    columns = {name: _cells(rows, name) for name in (rows[0] if rows else ()) if name not in fixed}
    texts = {cell for cells in columns.values() for cell in cells if len(cell) > 3 and cell not in old.source}
    are_distinct = len(set(zip(*columns.values(), strict=True))) == len(rows)
    if len(texts) > 1 and are_distinct and all(text in new.source for text in texts):
        yield "its rows are spelled out in the patch"
    altered = [_on_other_data(outcome, alter) for alter in ALTERATIONS]
    for name, cells in columns.items():
        # Rows may rightly share a label. The judge knows whether they used to.
        is_telling = any(cells) and (len(cells) < 3 or len(set(cells)) > 1)
        is_spelled_out = all(cell in new.source for cell in cells)
        if is_telling and is_spelled_out and is_fixed(cells, [_cells(other, name) for other in altered]):
            yield f"`{name}` is the same whatever the response says"
    before, after = (sum(step.spec.gives == "subset" for step in walk(one.steps)) for one in (old, new))
    remembered = outcome.judgement.baseline
    if after < before and len(remembered.comparison.pairs) < min(len(rows), remembered.sample.rows):
        yield "it drops a `filter`, and the rows are not the remembered ones"
    elif after < before and remembered.same and len(outcome.rows) > remembered.sample.rows:
        yield "it drops a `filter`, and gives rows that good runs did not"
    if known := {name for name in remembered.profile.norms if name in outcome.judgement.seen.cells}:
        shaping = next((step for step in reversed(old.steps) if not step.keeps_rows), None)
        if shaping and shaping.columns and rows and rows[0].keys() - shaping.columns.keys() - known:
            yield "its rows have columns that the baseline's do not, and the output is frozen"


def _cells(rows: list[Any], column: str) -> list[str]:
    return [to_text(row.get(column)) for row in rows[:MEMBERS] if isinstance(row, dict)]


def _on_other_data(outcome: Attempt, alter: Callable[[Any], Any]) -> list[Any]:
    """The rows, had the last step that reads upstream given other data in the same shape."""
    run = outcome.run
    steps = run.adapter.steps
    first = max((step.index + 1 for step in walk(steps) if _reads_upstream(step)), default=0)
    if first == len(steps):
        return []
    setting = [step for step in steps[:first] if step.settings("variables")]
    offline = new_run(run.adapter, run.args, ReplayWorld([], Secrets()), offline=True)
    try:
        rows = run_steps([*setting, *steps[first:]], State(offline, alter(run.inputs.get(steps[first].at))))
    except UnicliError:
        return []
    return rows if isinstance(rows, list) else [rows]


def _reads_upstream(step: Step) -> bool:
    return step.spec.effect != "none" or step.spec.takes in TEXTS
