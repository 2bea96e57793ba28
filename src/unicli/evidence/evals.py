"""Running eval cases, and making one from a good run."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from unicli import limits
from unicli.adapter.arguments import from_words
from unicli.adapter.model import Adapter
from unicli.contract.memory import Memory, MemoryStore
from unicli.envelope import Result, failure_envelope
from unicli.errors import Conflict, InvalidInput, LimitExceeded, UnicliError
from unicli.evidence.eval_files import VERSION, EvalCase, EvalFile
from unicli.evidence.judges import Judge, failures_of
from unicli.evidence.repair import rerun
from unicli.evidence.responses import from_exchange
from unicli.formats.yaml_writing import as_yaml
from unicli.runner.attempt import Attempt
from unicli.runner.call import Options
from unicli.runner.replay import recorded_args, replay
from unicli.runner.target import load
from unicli.storage.files import write_atomic
from unicli.threads import side_by_side
from unicli.world.tape import Exchange

CASES_AT_ONCE = 4


def args_of(case: EvalCase, adapter: Adapter) -> dict[str, Any]:
    return recorded_args(adapter, from_words(adapter.arguments, case.words))


def is_about_all_rows(judge: Judge) -> bool:
    return (judge["type"], judge.get("field", "data")) == ("equals", "data")


def judged(outcome: Attempt, judges: Sequence[Judge]) -> list[dict[str, Any]]:
    """The failures of the judges, on the envelope that the attempt would have printed."""
    name, error = outcome.run.adapter.name, outcome.error
    meta = {"surface": outcome.run.adapter.surface, "effect_verdict": outcome.effect_verdict}
    if error:
        return failures_of(
            judges, {**failure_envelope(error), "command": name, "meta": meta}, error.exit_code
        )
    # A recorded case expects the rows as they were stored.
    rows = outcome.rows if outcome.run.offline else outcome.data
    failures = failures_of(judges, Result(rows, command=name, meta=meta).to_dict(), 0)
    return list(outcome.run.secrets.mask_data(failures))


def run_file(file: EvalFile, options: Options, memories: MemoryStore) -> dict[str, Any]:
    adapters: dict[str, Adapter] = {}

    def run_case(case: EvalCase) -> dict[str, Any]:
        try:
            adapter = adapters[case.command] = adapters.get(case.command) or load(file.site, case.command)
            args = args_of(case, adapter)
            if case.exchanges is None:
                outcome = rerun(adapter, args, options, memories.of(file.site, case.command))
            else:
                outcome = replay(adapter, args, case.exchanges, Memory.blank(), placeholders=case.secrets)
            error, failures = outcome.error, judged(outcome, case.judges)
        except UnicliError as refusal:
            error, failures = refusal, failures_of(case.judges, failure_envelope(refusal), refusal.exit_code)
        return {
            "id": case.id,
            "command": case.command,
            "offline": case.exchanges is not None,
            "passed": not failures,
            "exit": error.exit_code if error else 0,
            **({"error": error.to_dict()} if error else {}),
            "failures": failures,
        }

    # Cases that change something may depend on their order, and a browser takes a core of its own.
    cases = side_by_side(run_case, file.cases, CASES_AT_ONCE if _only_fetches(file) else 1)
    passed = sum(case["passed"] for case in cases)
    return {
        "name": file.name,
        "path": str(file.path),
        "adapter": file.site,
        "passed": passed,
        "total": len(cases),
        "cases": cases,
    }


def _only_fetches(file: EvalFile) -> bool:
    try:
        adapters = [load(file.site, command) for command in {case.command for case in file.cases}]
    except UnicliError:
        return False
    return all(adapter.effect == "read" and not adapter.uses_browser for adapter in adapters)


def write_regression_case(
    path: Path,
    target: tuple[str, str],
    args: dict[str, Any],
    exchanges: Sequence[Exchange],
    rows: list[Any],
    secrets: list[str],
) -> None:
    """An eval file whose one case replays these exchanges, already masked, and expects these rows."""
    if path.exists():
        raise Conflict(
            f"{path} already exists", suggestion="Give the case another name, or remove that file."
        )
    if not rows:
        raise InvalidInput("the run has no rows, so a case made from it would prove nothing")
    case = {
        "id": path.stem,
        "command": target[1],
        "args": args,
        "recorded": True,
        "judges": [{"type": "equals", "field": "data", "value": rows}],
        **({"secrets": secrets} if secrets else {}),
        "responses": [
            from_exchange(call, reply) for call, reply, _ in exchanges if reply and call.verb != "screenshot"
        ],
    }
    document = {"version": VERSION, "name": f"{target[0]}-{path.stem}", "adapter": target[0], "cases": [case]}
    content = as_yaml(document).encode("utf-8", "backslashreplace")
    if len(content) > limits.USER_FILE_BYTES:
        raise LimitExceeded(f"the case would be larger than {limits.USER_FILE_BYTES // limits.MIB} MiB")
    write_atomic(path, content)
