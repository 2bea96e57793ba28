"""Running a command."""

import os
from collections.abc import Callable, Mapping

from unicli.adapter.model import Adapter
from unicli.catalog.mounts import checked_out
from unicli.catalog.parsed import keep_parsed
from unicli.catalog.sources import eval_paths, folder_names
from unicli.contract.memory import Memory, MemoryStore
from unicli.envelope import Result, verb
from unicli.errors import StorageError, UnicliError
from unicli.hints import Any
from unicli.runner.attempt import Attempt
from unicli.runner.call import Options, remember, run_live
from unicli.runner.permissions import policy
from unicli.runner.report import refused, report, shown_args
from unicli.runner.target import Arguments, load, resolved, undeclared_limit


class LendingStore(MemoryStore):
    def of(self, site: str, command: str) -> Memory:
        """Until a run here has given rows, eval cases stand in. A repository is judged by its cases alone."""
        own = None if checked_out() else self.own(site, command)
        cases = (eval_paths(name, command) for name in folder_names(site))
        if own and (own.has_seen_rows or own.damage or not any(cases)):
            return own
        from unicli.evidence.lending import lend

        return lend(site, command, own)


MEMORIES = LendingStore()


def run(site: str, command: str, /, **args: Any) -> Result:
    """Run a command with the default options: `run("git", "log", limit=5)`.

    `heal` is the option of that name, unless the command has such an argument.
    """
    is_ours = isinstance(args.get("heal"), bool) and "heal" not in load(site, command).arguments
    options = Options(heal=args.pop("heal") if is_ours else None)
    return call(site, command, args, options)


@verb("core.unknown")
def call(site: str, command: str, args: Arguments = None, options: Options | None = None) -> Result:
    """Run a command. Raises a `UnicliError` if it fails or if its data has drifted."""
    adapter = load(site, command)
    return call_adapter(
        adapter, resolved(adapter, args), options or Options(), undeclared_limit(adapter, args)
    )


@verb("core.unknown")
def call_adapter(
    adapter: Adapter,
    args: Mapping[str, Any],
    options: Options,
    limit: int | None = None,
    keep: Callable[[Attempt], None] | None = None,
) -> Result:
    """`limit` is one that the command does not declare. `keep` is handed the attempt."""
    if os.environ.get("UNICLI_RECORD_RUN") == "1":
        options = options._replace(record=True)
    if options.heal is None:  # whoever allows drift wants to see it
        options = options._replace(heal=os.environ.get("UNICLI_HEAL") == "1" and not options.allow_drift)
    outcome, meta = _make_call(adapter, args, options)
    if keep:
        keep(outcome)
    if options.heal and outcome.error and outcome.error.drift:
        from unicli.heal.unattended import heal_and_call_again

        result = heal_and_call_again(outcome, meta, options, MEMORIES, _make_call)
    else:
        result = report(outcome, allow_drift=options.allow_drift, meta=meta)
    if limit is not None:
        _cut(result, limit, adapter)
    return result


def _cut(result: Result, limit: int, adapter: Adapter) -> None:
    lead, total = "this command takes no `limit`", len(result.data)
    if adapter.effect != "read":  # cut receipts would pass for a smaller change
        result.warn(f"{lead}, and its effect is `{adapter.effect}`, so nothing was limited")
    elif total > limit:
        result.data = result.data[:limit]
        result.meta |= {"count": limit, "total": total, "truncated": True}
        result.warn(f"{lead}, so its {total} rows were fetched and cut to {limit}")


def _make_call(
    adapter: Adapter, args: Mapping[str, Any], options: Options, fresh: bool = False
) -> tuple[Attempt, dict[str, Any]]:
    """The attempt, remembered and perhaps recorded, and what `meta` should say of that."""
    memory = MEMORIES.of(adapter.site, adapter.command)
    try:
        outcome = run_live(adapter, args, options, memory, fresh=fresh)
    except UnicliError as error:
        raise refused(error, adapter, args) from None
    remember(outcome, memory)
    if outcome.error is None and outcome.run.is_public:
        keep_parsed(adapter)
    meta = {}
    if options.record:
        from unicli.evidence.runs import RunStore

        try:
            meta["run_id"] = RunStore().record(outcome)
        except StorageError as error:  # the call has had its effect, so its outcome must still come out
            outcome.run.warn(f"this run was not recorded: {error}")
    return outcome, meta


def dry_run(adapter: Adapter, args: Mapping[str, Any], options: Options) -> dict[str, Any]:
    """What a call would do. Nothing is run."""
    plan = {
        "command": adapter.name,
        "adapter_type": adapter.type,
        "strategy": adapter.strategy,
        "args": shown_args(adapter, args),
        "args_source": options.source,
        "operation_policy": policy(adapter, options.permission_profile, options.yes),
        "trace_id": os.urandom(13).hex(),
        "surface": options.surface,
        "target_surface": adapter.surface,
        "pipeline_steps": len(adapter.steps),
        "adapter_path": str(adapter.path),
    }
    if adapter.effect == "read":
        return plan
    from unicli.runner.preview import planned_requests

    requests = planned_requests(adapter, args, source=options.source, surface=options.surface)
    return plan | ({"requests": requests} if requests else {})
