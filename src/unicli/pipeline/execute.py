"""Running steps in order."""

import time
from collections.abc import Sequence
from importlib import import_module

from unicli import limits
from unicli.adapter.steps import ON_A_PAGE, TEXTS, Step
from unicli.hints import Any
from unicli.pipeline.state import Run, State, blame
from unicli.template.sizes import check_size
from unicli.template.values import sample


def run_steps(steps: Sequence[Step], state: State) -> Any:
    run = state.run
    for step in steps:
        run.start_pass(step, state.data)
        run.confirmed = run.confirmed and step.only_reads
        with blame(step.at):
            run.world.seconds_left()
            state.data = _perform(step, state) if run.trace is None else _traced(step, state, run.trace)
            if type(state.data) is list:
                check_size(len(state.data), limits.ROWS, "the step gives {} rows")
        if step is run.last_to_need_bodies:
            run.world.release_bodies()
    return state.data


def _perform(step: Step, state: State) -> Any:
    module, _, name = step.spec.function.partition(".")
    function = getattr(import_module(f"unicli.pipeline.steps.{module}"), name)
    if state.texts_under is not None and step.spec.takes in TEXTS:
        from unicli.pipeline.fan_out import read_in_place

        return read_in_place(function, step, state)
    if not step.keeps_rows and step.spec.gives != "branch":
        state.texts_under = None
    if step.spec.effect not in ON_A_PAGE:
        return function(step, state)
    from unicli.pipeline.page import evidence_kept

    with evidence_kept(step, state):
        return function(step, state)


def _traced(step: Step, state: State, trace: list[dict[str, Any]]) -> Any:
    entry = {"step": step.index, "action": step.action, "input": state.data}
    trace.append(entry)
    started = time.perf_counter()
    try:
        data = _perform(step, state)
    finally:
        entry["duration_ms"] = round((time.perf_counter() - started) * 1000, 1)
    entry |= {"output": data, **({"count": len(data)} if isinstance(data, list) else {})}
    return data


def shown_trace(run: Run) -> list[dict[str, Any]]:
    """Masked once the run is over, since a token may be known for one only when a later step uses it."""
    return [
        entry | {key: sample(entry[key], run.secrets.mask) for key in ("input", "output") if key in entry}
        for entry in run.trace or ()
    ]
