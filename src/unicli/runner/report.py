"""From an attempt to what the caller sees: its `meta`, and what to do next."""

from collections.abc import Mapping

from unicli.adapter.arguments import from_words, to_words
from unicli.adapter.model import Adapter
from unicli.catalog.find import commands_of
from unicli.catalog.overrides import override_of
from unicli.catalog.quarantine import quarantine_of
from unicli.catalog.sources import override_path
from unicli.envelope import Result, action, command_line
from unicli.errors import (
    AdapterError,
    AdapterInvalid,
    AuthRequired,
    ContractDrift,
    InvalidInput,
    Quarantined,
    UnicliError,
)
from unicli.hints import Any
from unicli.pipeline.credentials import login_remedy
from unicli.pipeline.execute import shown_trace
from unicli.runner.attempt import Attempt
from unicli.runner.effects import not_sent
from unicli.storage.secrets import Secrets, placeholder
from unicli.template.values import to_json
from unicli.world.spotting import Spotter

_MOST_ALTERNATIVES = 5


def report(outcome: Attempt, *, allow_drift: bool = False, meta: Mapping[str, Any] | None = None) -> Result:
    """The result of the attempt, or its failure raised."""
    run, error = outcome.run, outcome.error
    adapter, warnings = run.adapter, outcome.warnings
    if error and error.drift and allow_drift and outcome.judgement:
        warnings.append(f"drift was allowed: {error.message}")
        error = None
    details = {**adapter_meta(adapter), "effect_verdict": outcome.effect_verdict, **(meta or {})}
    if run.truncated:
        details["truncated"] = True
    if warnings:
        details["warnings"] = warnings
    if run.trace is not None:
        details["trace"] = shown_trace(run)
    if error:
        error.meta = details
        raise advised(error, adapter, run.secrets.mask_credentials(dict(run.args)))
    return Result(
        outcome.data,
        command=adapter.name,
        meta=details,
        columns=adapter.columns,
        next_actions=[_describe(adapter)],
    )


def adapter_meta(adapter: Adapter) -> dict[str, Any]:
    meta: dict[str, Any] = {"surface": adapter.surface}
    if adapter.tier == "user" and (override := override_of(adapter.site, adapter.command)):
        meta["override"] = {
            "path": str(adapter.path),
            "sha256": adapter.sha256,
            "shadows": str(override.shadowed.path),
            "stale": override.stale,
        }
    return meta


def refused(error: UnicliError, adapter: Adapter, args: Mapping[str, Any]) -> UnicliError:
    """Completes the failure of a call that never started, or was interrupted."""
    adapter.pinpoint(error)
    error.meta = adapter_meta(adapter)
    if adapter.effect != "read":
        error.meta["effect_verdict"] = not_sent()
    return advised(error, adapter, args)


def shown_args(adapter: Adapter, args: Mapping[str, Any]) -> dict[str, Any]:
    secret = {name for name, argument in adapter.arguments.items() if argument.secret}
    spotter, shown = Spotter(secrets := Secrets()), {}
    for name, value in args.items():
        spotter.argument(name, value, is_secret=False)
        shown[name] = placeholder(f"args.{name}") if name in secret else secrets.mask(value)
    return shown


def target_words(adapter: Adapter, args: Mapping[str, Any]) -> list[str]:
    """What names this very call to `repair`, `heal` or `accept`."""
    target = args_json(adapter, args)
    return [adapter.site, adapter.command, *([] if target == "[]" else ["--target-args", target])]


def args_json(adapter: Adapter, args: Mapping[str, Any]) -> str:
    """A call's arguments as `--target-args` and the like take them."""
    shown = shown_args(adapter, args)
    words = to_words(adapter.arguments, shown)
    return to_json(words if _reads_back(adapter, words, shown) else shown)


def _reads_back(adapter: Adapter, words: list[str], args: Mapping[str, Any]) -> bool:
    """Words cannot hold a comma in a list's element, or say that a `str-or-int` is a number."""
    try:
        return all(args[name] == value for name, value in from_words(adapter.arguments, words).items())
    except InvalidInput:
        return False


def advised(error: UnicliError, adapter: Adapter, args: Mapping[str, Any]) -> UnicliError:
    """The error, with next commands that run as printed."""
    site, target = adapter.site, target_words(adapter, args)
    actions = []
    is_declared_write = adapter.declared_effect not in (None, "read")
    if error.drift and not is_declared_write:
        actions.append(action("Propose a patch and put it through the gate", "heal", *target))
    if error.drift or isinstance(error, AdapterError | Quarantined):
        file = override_path(site, adapter.command)
        edit = (
            f"After editing {adapter.path}"
            if adapter.tier == "user" and adapter.path.parent.name == site
            else f"After saving a fixed copy as {file}"
        )
        approval = ["--yes"] if is_declared_write else []
        actions.append(action(f"{edit}, run the call again and verify it", "repair", *target, *approval))
    if isinstance(error, ContractDrift) and not is_declared_write:
        actions.append(action("Take the present rows as the new normal", "accept", *target))
    if isinstance(error, Quarantined):
        actions += lifting(adapter, args)
    if isinstance(error, AdapterInvalid):
        actions.append(action("Check the adapter", "lint", adapter.path))
    if isinstance(error, AuthRequired):
        if error.suggestion == AuthRequired.suggestion:
            error.suggestion = login_remedy(adapter)
        if adapter.uses_cookies or adapter.uses_browser:
            actions.append(action("Log in with a browser", "auth", "login", site))
        actions.append(action("Show the credentials that the site needs", "auth", "setup", site))
    if error.drift:
        siblings = [name for name in commands_of(site) if name != adapter.command][:_MOST_ALTERNATIVES]
        error.details.setdefault("alternatives", [command_line("describe", site, name) for name in siblings])
    error.command, error.next_actions = adapter.name, [*actions, _describe(adapter)]
    return error


def lifting(adapter: Adapter, args: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The action that lets the command run again, if it is quarantined."""
    if not quarantine_of(adapter.site, adapter.command, adapter.path, adapter.quarantine_reason):
        return []
    target = target_words(adapter, args)
    return [action("Lift the quarantine if the call passes", "quarantine", "lift", *target)]


def _describe(adapter: Adapter) -> dict[str, Any]:
    return action("Show the command's arguments and contract", "describe", adapter.site, adapter.command)
