"""The verifier: run the original call again, bounded, and hold it to the contract. It changes nothing."""

import os
from collections.abc import Mapping, Sequence

from unicli import limits
from unicli.adapter.arguments import to_words
from unicli.adapter.model import Adapter
from unicli.contract.edits import EditedRows
from unicli.contract.finding import Finding, finding_about
from unicli.contract.judge import Judgement, as_error
from unicli.contract.memory import Memory
from unicli.contract.profile import ENOUGH_ROWS
from unicli.envelope import call_words, command_line
from unicli.errors import ContractDrift, InvalidInput, PermissionDenied, UnicliError
from unicli.hints import Any
from unicli.pipeline.readings import Reading
from unicli.runner.attempt import Attempt, make_presentable
from unicli.runner.call import Options, run_live
from unicli.runner.permissions import is_approved
from unicli.runner.report import refused, report, shown_args
from unicli.storage.hashes import sha256_of
from unicli.template.values import to_json


def plan(adapter: Adapter, args: Mapping[str, Any], seconds: float) -> dict[str, Any]:
    check_seconds("timeout", seconds, 1, limits.LONGEST_REPAIR_SECONDS)
    return {
        "mode": "verification-plan",
        "mutates_source": False,
        "target": _target(adapter),
        "effect": adapter.effect,
        "args": shown_args(adapter, args),
        "cwd": os.getcwd(),
        "oracle": {
            "argv": ["unicli", *_words(adapter, args)],
            "cwd": os.getcwd(),
            "timeout_ms": round(seconds * 1000),
            "environment": {"UNICLI_FORCE_QUARANTINE": "1"},
            "success": {"envelope_ok": True, "process_exit": 0, "contract_met": True},
        },
        "repair_budget": {"max_attempts": 3, "same_error_requires_new_hypothesis": True},
    }


def rerun(adapter: Adapter, args: Mapping[str, Any], options: Options, memory: Memory) -> Attempt:
    """Ask upstream again. A declared write really writes again, so that takes the user's approval."""
    seconds = limits.REPAIR_SECONDS if options.timeout is None else options.timeout
    check_seconds("timeout", seconds, 1, limits.LONGEST_REPAIR_SECONDS)
    try:
        if adapter.declared_effect not in (None, "read") and not is_approved(options.yes):
            raise PermissionDenied(
                f"{adapter.name} has the effect `{adapter.effect}`, and running it again repeats that effect",
                stage="authorize",
            )
        return run_live(adapter, args, options._replace(timeout=seconds), memory, fresh=True)
    except UnicliError as error:
        raise refused(error, adapter, args) from None


def verify(
    adapter: Adapter, args: Mapping[str, Any], options: Options, memory: Memory
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The report and the call's `meta`. Raises the call's own failure."""
    outcome = rerun(adapter, args, options, memory)
    earlier = memory.case(args)
    if not outcome.error and not outcome.rows and earlier and earlier.rows:
        outcome.run.warn(f"there are no rows, where these arguments last gave {earlier.rows}")
    if not outcome.error and outcome.judgement:
        _check_edits(outcome, outcome.judgement, memory)
    result = report(outcome)
    del result.meta["count"]
    return {
        "mode": "verification",
        "verified": True,
        "target": _target(adapter),
        "oracle": {"command": command_line(*_words(adapter, args)), "exit_code": 0, "envelope_ok": True},
        "evidence": {
            "sha256": sha256_of(to_json(result.data).encode("utf-8", "replace")),
            "duration_ms": round(outcome.seconds * 1000),
            "count": len(result.data),
            "checked_against": ["contract", *(["memory"] if memory.profile.cases else [])],
        },
    }, result.meta


def _check_edits(outcome: Attempt, judgement: Judgement, memory: Memory) -> None:
    """A call that merely does not fail has not been repaired."""
    rows = EditedRows(judgement)
    if excused := judgement.excused:
        outcome.error = as_error(excused)
        outcome.error.suggestion = "Make the adapter give the values that it gave, or `accept` these."
    elif hollow := [*rows.hollowed(), *_never_filled(outcome, judgement.seen.reads, memory)]:
        outcome.error = as_error(hollow)
        outcome.error.suggestion = "Make the column read its field, or `accept` it as it is."
    elif _was_emptied(outcome, memory):
        outcome.error = ContractDrift(
            "the edited adapter gives no rows, where these arguments gave some before the edit",
            suggestion="Verify it with arguments that find something, or `accept` it if no rows is right.",
            at=("pipeline",),
            expected="rows",
            found=[],
        )
    if outcome.error:
        make_presentable(outcome.error, outcome.run)


def _never_filled(outcome: Attempt, readings: Sequence[Reading], memory: Memory) -> list[Finding]:
    """With no good run to show that it may be blank, a column whose field no row has is not verified."""
    if memory.profile.cases or len(outcome.rows) < ENOUGH_ROWS or outcome.run.adapter.effect != "read":
        return []
    return [
        finding_about(one, "missing", f"is missing in all {one.rows} rows", "a value")
        for one in readings
        if one.source and one.column and one.absent == one.rows and not one.is_optional
        if all(isinstance(row, dict) and row.get(one.column, 0) in (None, "") for row in outcome.rows)
    ]


def _was_emptied(outcome: Attempt, memory: Memory) -> bool:
    adapter = outcome.run.adapter
    with_rows = None if outcome.rows or adapter.effect != "read" else memory.snapshot(outcome.run.args)
    return with_rows is not None and with_rows.adapter_sha256 != adapter.sha256


def check_seconds(name: str, seconds: float | None, least: int, most: int) -> None:
    if seconds is not None and not least <= seconds <= most:
        raise InvalidInput(f"the {name} must be from {least} to {most} seconds, not {seconds:g}")


def _target(adapter: Adapter) -> dict[str, str]:
    return {"site": adapter.site, "command": adapter.command, "adapter_path": str(adapter.path)}


def _words(adapter: Adapter, args: Mapping[str, Any]) -> list[str]:
    return [
        *call_words(adapter.site, adapter.command),
        *to_words(adapter.arguments, shown_args(adapter, args)),
        "--format",
        "json",
    ]
