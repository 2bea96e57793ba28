"""A filter or a sort in the old adapter is part of what the command means, so a candidate must keep it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from unicli.adapter.steps import Step, walk
from unicli.contract.judge import Judgement
from unicli.contract.memory import Memory
from unicli.contract.profile import ENOUGH_ROWS
from unicli.contract.veil import Veil
from unicli.errors import UnicliError
from unicli.evolve.objection import Objection
from unicli.formats.bodies import parse_json
from unicli.pipeline.state import Run
from unicli.runner.replay import replay_snapshot
from unicli.template.values import to_text


def dropped_filters(baseline: Run, judgement: Judgement) -> Iterator[Objection]:
    yield from map(Objection, _in_requests(baseline, judgement))
    yield from _in_steps(baseline, judgement)
    for old, new in zip(_pages_read(baseline), _pages_read(judgement.seen.run), strict=False):
        if old.config["from"] != new.config["from"] and new.at in judgement.seen.run.pages:
            from unicli.evolve import selectors

            yield from selectors.objections(old, new, baseline, judgement)


def _in_steps(baseline: Run, judgement: Judgement) -> Iterator[Objection]:
    run = judgement.seen.run
    samples = [case.sample for case in judgement.baseline.profile.cases.values() if case.sample.rows]
    for label, (kept, _) in run.filters.items():
        # What every good call had to leave out, such as a link to the parent folder, is likely still there.
        if kept == 1 and len(samples) > 1 and all(one.filters.get(label, (1,))[0] < 1 for one in samples):
            yield Objection(
                "a `filter` left out some rows of every remembered call, and now leaves out none", False
            )
    before, after = (
        sum(step.spec.gives == "order" for step in walk(one.adapter.steps)) for one in (baseline, run)
    )
    if after < before:
        places = [new for _, new in judgement.baseline.comparison.pairs]
        is_reordered = places != sorted(places)
        ending = (
            "the remembered records come in another order" if is_reordered else "nothing else holds the order"
        )
        yield Objection(f"it drops a `sort`, and {ending}", is_reordered)


def _in_requests(baseline: Run, judgement: Judgement) -> Iterator[str]:
    """A value that was asked for, and that every remembered record had, whether a column shows it or not."""
    run, memory = judgement.seen.run, judgement.baseline.memory
    asked = _parameters(baseline)
    if not asked or (snapshot := memory.snapshot(run.args)) is None:
        return
    if snapshot.exchanges:
        then = replay_snapshot(baseline.adapter, snapshot, Memory.blank()).run
        remembered = _records([then.inputs.get(step.at) for step in walk(baseline.adapter.steps)])
    else:
        remembered = _records(
            [snapshot.inputs.get(baseline.label(step)) for step in walk(baseline.adapter.steps)]
        )
    today = _records([run.inputs.get(step.at) for step in walk(run.adapter.steps)])
    for name, value in asked if len(remembered) >= ENOUGH_ROWS and today else ():
        stored = Veil(memory.key).text(value) if snapshot.is_veiled else value
        lacking = sum(value.lower() not in map(str.lower, _texts(record)) for record in today)
        if lacking and all(stored in _texts(record) for record in remembered):
            yield f"upstream ignores `{name}`: all remembered records had its value, and {lacking} lack it"


def _parameters(run: Run) -> list[tuple[str, str]]:
    """The words that its requests send. A number is more often a page's size than a filter."""
    pairs: list[tuple[str, Any]] = []
    for call in (one.call for one in run.world.exchanges[:3] if one.call.kind == "http"):
        pairs += parse_qsl(urlsplit(call.target).query)
        with suppress(UnicliError, AttributeError):
            pairs += parse_json(call.body.decode("utf-8", "replace"), "").items()
    return [
        (name, value)
        for name, value in pairs
        if isinstance(value, str) and len(value) > 1 and value[0].isalpha() and value not in ("true", "false")
    ]


def _records(inputs: list[Any]) -> list[dict[str, Any]]:
    """The first list of records that a step read."""
    return next(
        (
            one
            for one in inputs
            if isinstance(one, list) and one and all(isinstance(row, dict) for row in one)
        ),
        [],
    )


def _texts(value: Any, depth: int = 3) -> Iterator[str]:
    if isinstance(value, dict | list):
        for member in (value.values() if isinstance(value, dict) else value) if depth else ():
            yield from _texts(member, depth - 1)
    else:
        yield to_text(value)


def _pages_read(run: Run) -> list[Step]:
    return [step for step in walk(run.adapter.steps) if step.settings("fields")]
