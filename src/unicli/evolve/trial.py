"""Running each case on the baseline and on the candidate."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from threading import Lock
from typing import Any, NamedTuple

from unicli.adapter.model import Adapter
from unicli.adapter.steps import SAME_ROWS, walk
from unicli.contract.control import same_rows_as
from unicli.contract.edits import unmet_in
from unicli.contract.judge import Judgement
from unicli.contract.memory import Memory
from unicli.errors import (
    AuthRequired,
    NetworkError,
    ProviderUnavailable,
    QuotaExhausted,
    RateLimited,
    UnicliError,
    UpstreamError,
)
from unicli.evidence.distill import without_arguments
from unicli.evidence.evals import CASES_AT_ONCE, judged
from unicli.evidence.judges import failure
from unicli.evolve import invention, same_records, scope
from unicli.evolve.cases import Case, Withheld
from unicli.evolve.columns import edited_columns, is_judged, unfounded
from unicli.evolve.filters import dropped_filters
from unicli.evolve.moved_on import may_have_moved_on
from unicli.evolve.pages import lost_pages
from unicli.formats.reuse import reusing_reads
from unicli.pipeline.execute import run_steps
from unicli.pipeline.readings import Reading
from unicli.pipeline.state import State
from unicli.runner.attempt import Attempt, attempt, new_run
from unicli.runner.call import logged_in
from unicli.runner.replay import replay
from unicli.storage.secrets import Secrets
from unicli.threads import side_by_side
from unicli.world.base import Reach, World
from unicli.world.live import LiveWorld
from unicli.world.replay import ReplayWorld, identity
from unicli.world.shared import SharedAnswers, SharingWorld

#: Failures that say nothing about either adapter.
_CIRCUMSTANCES = (NetworkError, RateLimited, UpstreamError, AuthRequired, QuotaExhausted, ProviderUnavailable)
_FURTHER_LOOKS, _FEW_REQUESTS = 2, 5
_NO_SUCH_WORD = "zqxjkvw"
_NOTHING_WITHHELD = "there are no rows that the proposer did not see"
ALTERNATING = "upstream still gives the old layout at times, and the candidate cannot read that"
#: Told how many cases are done, and of how many.
Progress = Callable[[int, int], None]


class Side(NamedTuple):
    outcome: Attempt
    failures: list[dict[str, Any]]
    #: Why its rows are wrong, though it gave some. One such case bars a candidate.
    objections: Sequence[str] = ()
    #: Where its rows are not like the remembered ones, though upstream may have moved on.
    disputes: Sequence[str] = ()

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def was_unlucky(self) -> bool:
        error = self.outcome.error
        return not self.passed and isinstance(error, _CIRCUMSTANCES) and not error.drift


class Pair(NamedTuple):
    case: Case
    baseline: Side
    candidate: Side
    #: The same call made again, if that met the old layout.
    second_look: "Pair | None" = None

    @property
    def improved(self) -> bool:
        return self.candidate.passed and not self.baseline.passed and not self.baseline.was_unlucky

    @property
    def regressed(self) -> bool:
        return self.baseline.passed and not self.candidate.passed

    @property
    def holds_nothing_out(self) -> bool:
        return [one["reason"] for one in self.candidate.failures] == [_NOTHING_WITHHELD]

    @property
    def is_inconclusive(self) -> bool:
        return self.baseline.was_unlucky or self.candidate.was_unlucky


@reusing_reads()
def run_cases(
    baseline: Adapter,
    candidate: Adapter,
    cases: Sequence[Case],
    memory: Memory,
    allowed_origins: Collection[str],
    seconds: float,
    progress: Progress | None = None,
) -> list[Pair]:
    """Neither side writes memory. Reads share each response, and run side by side."""
    shared, is_read = SharedAnswers(), baseline.effect == "read"
    is_shared = is_read and not baseline.uses_browser
    runs: dict[object, tuple[Attempt, Attempt]] = {}
    turns: dict[object, Lock] = {}
    controls: dict[object, Attempt] = {}
    done: list[Case] = []

    def run(adapter: Adapter, case: Case, reach: Reach | None, answers: SharedAnswers) -> Attempt:
        if case.is_recorded:
            return replay(
                adapter, case.args, case.exchanges or (), memory, placeholders=case.secrets, reach=reach
            )
        world: World = SharingWorld(LiveWorld(), answers) if is_read else LiveWorld()
        if case.exchanges is not None:
            world = ReplayWorld(case.exchanges, Secrets())

        def control(args: Mapping[str, Any]) -> Judgement | UnicliError | None:
            """Most cases ask for the same one."""
            if (key := (answers, repr(args))) not in controls:
                world = SharingWorld(LiveWorld(), answers)
                controls[key] = attempt(new_run(adapter, args, world, seconds=seconds), memory)
            return controls[key].judgement or controls[key].error

        # The baseline must fail as a call does, though it may take a control to show that.
        has_control = adapter is baseline and is_read and case.exchanges is None and not adapter.uses_browser
        started = new_run(adapter, case.args, world, reach=reach, seconds=seconds)
        return attempt(started, memory, control if has_control else None)

    def run_baseline(case: Case, answers: SharedAnswers) -> Attempt:
        once = partial(run, baseline, case, None, answers)
        return logged_in(baseline, once, seconds) if case.exchanges is None else once()

    def run_candidate(case: Case, old: Attempt, answers: SharedAnswers) -> Attempt:
        """It runs with its baseline's login, and never starts one."""
        return run(candidate, case, scope.reach(old, candidate, allowed_origins, is_admitted=True), answers)

    def run_case(case: Case) -> Pair:
        """Live cases with the same arguments would get the same answers, so they share their runs."""
        key = repr(case.args) if is_shared and case.exchanges is None else id(case)
        with turns.setdefault(key, Lock()):
            if key not in runs:
                runs[key] = (old := run_baseline(case, shared)), run_candidate(case, old, shared)
        pair = _compared(case, *runs[key], memory)
        if progress:
            done.append(case)
            progress(len(done), len(cases))
        return pair

    def run_again(case: Case, if_baseline_passes: bool = False) -> Pair | None:
        old = run_baseline(case, answers := SharedAnswers())
        if if_baseline_passes and _failures(old, case):
            return None
        return _compared(case, old, run_candidate(case, old, answers), memory)

    pairs = side_by_side(run_case, cases, CASES_AT_ONCE if is_shared else 1)
    first = next((one for one in pairs if one.improved and one.case.exchanges is None), None)
    if first and is_read:
        pairs[pairs.index(first)] = _on_second_thought(first, run_again)
    return [_with_arguments_heeded(pair, pairs) for pair in pairs]


def _compared(case: Case, old: Attempt, new: Attempt, memory: Memory) -> Pair:
    old_side, new_side = Side(old, _failures(old, case)), Side(new, _failures(new, case))
    if new_side.passed:
        new_side = _examined(case, old_side, new, memory)
    if old_side.passed and new_side.passed:
        old_side = Side(old, _settled_doubts(old, new, memory))
    return Pair(case, old_side, new_side)


def _on_second_thought(pair: Pair, run_again: Callable[..., Pair | None]) -> Pair:
    """What only further requests can show. A browser or a program is not started again for it."""
    old, new = pair.baseline.outcome, pair.candidate.outcome
    if any(one.call.kind != "http" for one in new.run.world.exchanges):
        return pair
    looks = _FURTHER_LOOKS * (requests_of(old) == requests_of(new) and len(requests_of(new)) <= _FEW_REQUESTS)
    for _ in range(looks):
        look = run_again(pair.case._replace(withheld=None), if_baseline_passes=True)
        if look and look.regressed:
            return pair._replace(candidate=_objected(new, [ALTERNATING]), second_look=look)
    rows = [
        [step.config["from"] for step in walk(one.run.adapter.steps) if step.settings("fields")]
        for one in (old, new)
    ]
    shown = (
        [name for name, share in new.judgement.seen.sample.echoes.items() if share >= 0.9]
        if new.judgement
        else []
    )
    if rows[0] != rows[1] and shown and not new.run.adapter.arguments[shown[0]].choices:
        nonsense = run_again(
            pair.case._replace(args={**pair.case.args, shown[0]: _NO_SUCH_WORD}, withheld=None)
        )
        if nonsense and len(nonsense.candidate.outcome.rows) == 1:
            problem = "a search that finds nothing gives a row, which must be the page's way of saying so"
            return pair._replace(candidate=_objected(new, [problem]))
    return pair


def is_cheap_to_repeat(outcome: Attempt) -> bool:
    exchanges = outcome.run.world.exchanges
    is_small = 0 < len(exchanges) <= _FEW_REQUESTS and all(one.call.kind == "http" for one in exchanges)
    return is_small and outcome.run.adapter.effect == "read"


def requests_of(outcome: Attempt) -> set[object]:
    return {identity(one.call) for one in outcome.run.world.exchanges}


def _failures(outcome: Attempt, case: Case) -> list[dict[str, Any]]:
    """A report is stored, so that of a private command holds neither its arguments nor its data."""
    failures = judged(outcome, case.judges)
    if outcome.run.is_public:
        return failures
    return [
        failure(
            one["judge"],
            one["expected"],
            without_arguments(one["actual"], case.args) if one["judge"] == "call" else "other private data",
        )
        for one in failures
    ]


def _settled_doubts(baseline: Attempt, candidate: Attempt, memory: Memory) -> list[dict[str, Any]]:
    """Columns that the baseline has lost and the candidate has not, in too few rows for a call to fail."""
    edited = {column for _, column, _ in edited_columns(baseline.run.adapter, candidate.run.adapter)}
    settled = edited - {one.column for one in _in_doubt(candidate)}
    return [
        failure("columns", f"`{one.column}` as in every remembered row", "it blank or of another kind")
        for one in _in_doubt(baseline)
        if one.source and one.column in settled
        if (known := memory.profile.tallies.get(one.key)) and 0 < known.present == known.rows
    ]


def _in_doubt(outcome: Attempt) -> list[Reading]:
    judgement = outcome.judgement
    doubted = {one.key for one in judgement.doubts} if judgement else ()
    return [one for one in outcome.run.readings.values() if one.key in doubted]


def _with_arguments_heeded(pair: Pair, pairs: Sequence[Pair]) -> Pair:
    """Each of the other cases serves as a control."""
    outcome = pair.candidate.outcome
    controls = [one.candidate.outcome.judgement for one in pairs if one is not pair]
    if pair.improved and outcome.judgement and outcome.judgement.baseline.same:
        for control in (one for one in controls if one and one.baseline.same):
            if finding := same_rows_as(control, outcome.judgement):
                return pair._replace(candidate=_objected(outcome, [finding.message]))
    return pair


def _examined(case: Case, baseline: Side, outcome: Attempt, memory: Memory) -> Side:
    """The ways in which a candidate can satisfy the judges, the contract and memory, and still be wrong."""
    if outcome.error or not (judgement := outcome.judgement):
        return Side(outcome, [])
    if not outcome.rows:
        same = judgement.baseline.same
        was_empty = (same is not None and not same.rows) or (baseline.passed and not baseline.outcome.rows)
        is_wanting = outcome.run.adapter.effect == "read" and not was_empty
        return Side(outcome, [failure("rows", "rows", "none")] * is_wanting)
    problems = unfounded(baseline.outcome, outcome, memory)
    disputes: list[str] = []
    if case.source == "layout" and baseline.outcome.rows != outcome.rows:
        problems.append("on the old layout, its rows are not the baseline's")
    if scope.in_the_steps(baseline.outcome.run.adapter, outcome.run.adapter):
        problems += invention.objections(baseline.outcome, outcome)
    if outcome.run.adapter.effect == "read" and not (
        baseline.passed and baseline.outcome.rows == outcome.rows
    ):
        edited = {
            column for _, column, _ in edited_columns(baseline.outcome.run.adapter, outcome.run.adapter)
        }
        movable = cache(lambda: set(may_have_moved_on(baseline.outcome.run.adapter, judgement)))
        for column, message, is_only_other in same_records.objections(judgement, edited):
            if not (column and is_judged(column, case.judges, outcome.rows)):
                (disputes if is_only_other and column in movable() else problems).append(message)
        for message, is_certain in dropped_filters(baseline.outcome.run, judgement):
            (problems if is_certain else disputes).append(message)
        if outcome.run.pages:
            from unicli.evolve.patterns import unmatched_cells

            disputes += unmatched_cells(baseline.outcome.run.adapter, judgement)
        problems += lost_pages(baseline.outcome.run, judgement)
    if case.withheld and not problems:
        withheld = _objected(outcome, _in_withheld_rows(case.withheld, outcome, memory))
        return withheld._replace(objections=(), disputes=disputes)
    return _objected(outcome, list(dict.fromkeys(problems)))._replace(disputes=disputes)


def _objected(outcome: Attempt, problems: list[str]) -> Side:
    """A report is stored, so it shows no value of a private command; nor do these messages."""
    failures = [
        {**failure("columns", "columns that read the response", one), "reason": one} for one in problems
    ]
    return Side(outcome, failures, problems)


def _in_withheld_rows(withheld: Withheld, outcome: Attempt, memory: Memory) -> list[str]:
    following = outcome.run.adapter.steps[withheld.step + 1 :]
    rows = outcome.run.inputs[following[0].at] if following else outcome.rows
    unseen = rows[withheld.seen :] if isinstance(rows, list) else []
    if not unseen:
        return [_NOTHING_WITHHELD]
    shaping = next((step for step in following if step.spec.gives not in SAME_ROWS), None)
    if shaping and shaping.setting("cells") and "vars" not in str(shaping.config):
        # Memory describes columns, and a field of upstream's may share a column's name but not its kind.
        with suppress(UnicliError):  # A `filter` may have kept such rows from the `map`.
            unseen = run_steps([shaping], State(outcome.run).aside(unseen))
    return [f"in the withheld rows, {finding.message}" for finding in unmet_in(outcome.run, unseen, memory)]
