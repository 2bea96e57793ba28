"""What can be said about the change that a command was meant to make."""

from collections.abc import Sequence
from itertools import compress

from unicli.adapter.steps import SAFE_METHODS, walk
from unicli.errors import (
    ConfigError,
    Interrupted,
    NetworkError,
    OutcomeAmbiguous,
    OutOfScope,
    PartialMutation,
    ProviderReportedFailure,
    ProviderUnavailable,
    UnicliError,
)
from unicli.hints import Any
from unicli.pipeline.refusals import VERDICTS, may_be_a_read, refusal_in
from unicli.pipeline.state import Run
from unicli.world.addresses import NotConnected
from unicli.world.base import LOOKING_VERBS, Call
from unicli.world.tape import Exchange

_NEVER_SENT = (NotConnected, ConfigError, OutOfScope, ProviderUnavailable)
_MOST_RECEIPTS = 20


def effect_verdict(run: Run, error: UnicliError | None) -> dict[str, str]:
    if run.adapter.effect == "read":
        return _verdict("not_applicable", "declared_read", "the command only reads")
    if error and not isinstance(error, OutcomeAmbiguous) and not _changes_sent(run):
        return not_sent()
    if run.confirmed and not error:
        return _verdict("confirmed", "postcondition_observation", "an assertion marked `confirms` passed")
    return _verdict("unverifiable", "dispatch_receipt", "nothing confirms whether the change took effect")


def not_sent() -> dict[str, str]:
    return _verdict("suspected_noop", "pre_dispatch_rejection", "the call ended before any change was sent")


def _verdict(status: str, evidence: str, reason: str) -> dict[str, str]:
    return {"status": status, "evidence": evidence, "reason": reason}


def failure_of_change(run: Run, rows: Sequence[Any], error: UnicliError | None) -> UnicliError | None:
    """The failure that a write has to report in place of its rows or of `error`, if there is one."""
    return None if run.adapter.effect == "read" else _failure_of_write(run, rows, error)


def _failure_of_write(run: Run, rows: Sequence[Any], error: UnicliError | None) -> UnicliError | None:
    is_a_write = not may_be_a_read(run.adapter)
    if isinstance(error, ProviderReportedFailure):
        return _partial(run.receipts, list(map(_is_refused, run.receipts)), error)
    if error and is_a_write and _was_dispatched(run, error):
        error.retryable = False
        if isinstance(error, Interrupted) or (
            isinstance(error, NetworkError) and any(one.error for one in _changes_sent(run))
        ):
            message = run.secrets.mask(f"{error.message}; the change may or may not have been made")
            return OutcomeAmbiguous(message, at=error.at, outcome_ambiguous=True)
        refused = list(map(_is_refused, run.receipts))
        if (_failed_changes(run) or any(refused)) and not all(refused):
            error.details["partial_success"] = True
            error.details["mutation_receipts"] = _receipts(run.receipts, refused, _failed_changes(run))
    if not is_a_write or (error and not error.drift):
        return None
    # A write may report in its rows, as a program or a page's script does. There an id excuses nothing.
    verdicts = [
        {key: row[key] for key in VERDICTS if key in row} if type(row) is dict else {} for row in rows
    ]
    if not any(failed := list(map(_is_refused, verdicts))):
        return None
    failure = ProviderReportedFailure("upstream says that the change failed", found=rows[failed.index(True)])
    error = _partial(rows, failed, failure) or failure
    if not run.adapter.declared_effect:
        error.suggestion += " If the command only reads, say `operation_effect: read` in its adapter."
    return error


def _was_dispatched(run: Run, error: UnicliError) -> bool:
    # An interruption leaves no note of the calls that other threads were making, so a step's start counts.
    started = (step for step in walk(run.adapter.steps) if step.at in run.inputs)
    is_under_way = isinstance(error, Interrupted) and not all(step.only_reads for step in started)
    return is_under_way or bool(_changes_sent(run))


def _failed_changes(run: Run) -> list[dict[str, Any]]:
    return [
        {"method": one.call.verb, "url": one.call.target, "status": one.reply.status}
        for one in _changes_sent(run)
        if one.call.kind == "http" and one.reply and one.reply.status >= 400
    ]


def _changes_sent(run: Run) -> list[Exchange]:
    sent = [one for one in run.world.exchanges if not isinstance(one.error, _NEVER_SENT)]
    # A declared write may work through a GET, so if nothing else was sent, those count.
    return [one for one in sent if _may_change(one.call)] or (sent if _only_looks(run) else [])


def _only_looks(run: Run) -> bool:
    return all(step.only_reads for step in walk(run.adapter.steps))


def _may_change(call: Call) -> bool:
    return call.verb not in (
        LOOKING_VERBS if call.kind == "browser" else SAFE_METHODS if call.kind == "http" else ()
    )


def _is_refused(answer: Any) -> bool:
    refusal = refusal_in(answer, to_change=True)
    return refusal is not None and not refusal.is_partial


def _partial(answers: Sequence[Any], refused: Sequence[bool], error: UnicliError) -> UnicliError | None:
    if all(refused) or not any(refused):
        return None
    return PartialMutation(
        f"{sum(refused)} of {len(answers)} changes failed; {error.message}",
        at=error.at,
        found=error.details.get("found"),
        partial_success=True,
        mutation_receipts=_receipts(answers, refused, []),
    )


def _receipts(
    answers: Sequence[Any], refused: Sequence[bool], rejected: list[dict[str, Any]]
) -> dict[str, Any]:
    succeeded = [answer for answer, is_refused in zip(answers, refused, strict=True) if not is_refused]
    failed = [*compress(answers, refused), *rejected]
    return {
        "successful_count": len(succeeded),
        "failed_count": len(failed),
        "truncated": max(len(succeeded), len(failed)) > _MOST_RECEIPTS,
        "successful": succeeded[:_MOST_RECEIPTS],
        "failed": failed[:_MOST_RECEIPTS],
    }
