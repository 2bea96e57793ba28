"""A call as a user makes it: checked, authorized, run for real, and remembered if it went well."""

import os
from collections.abc import Callable, Mapping
from functools import partial

from unicli.adapter.model import Adapter
from unicli.adapter.slips import slips
from unicli.adapter.steps import Step, walk
from unicli.catalog.quarantine import quarantine_of
from unicli.contract.judge import Judgement
from unicli.contract.memory import Memory
from unicli.errors import InvalidInput, LimitExceeded, Quarantined, StorageError, UnicliError
from unicli.hints import Any
from unicli.runner.attempt import Attempt, attempt, new_run
from unicli.runner.permissions import authorize
from unicli.storage.secrets import PLACEHOLDER_PREFIX, Secrets
from unicli.template.sizes import exhaustion_as_limit
from unicli.tuples import NamedTuple
from unicli.world.base import World
from unicli.world.live import LiveWorld


class Options(NamedTuple):
    """How to make a call. Each is also a flag of the command line."""

    #: Return the rows of a drifted run, with a warning.
    allow_drift: bool = False
    #: Store the run, and let memory keep its values even if it is private.
    record: bool = False
    #: Approve an effect that the permission profile gates.
    yes: bool = False
    permission_profile: str | None = None
    #: Put each step's input, output and time in `meta.trace`.
    trace: bool = False
    #: A bound on the whole call, in seconds.
    timeout: float | None = None
    #: The values of `source` and `surface` in templates.
    source: str = "shell"
    surface: str = "python"
    #: If a read has drifted, install a patch that passes the gate. None leaves that to UNICLI_HEAL.
    heal: bool | None = None


def run_live(
    adapter: Adapter,
    args: Mapping[str, Any],
    options: Options,
    memory: Memory,
    *,
    fresh: bool = False,
) -> Attempt:
    """A `fresh` run is evidence about upstream today, so it passes over the cache and any quarantine."""
    if not fresh and os.environ.get("UNICLI_FORCE_QUARANTINE") != "1":
        _refuse_if_quarantined(adapter)
    _refuse_placeholders(args)
    authorize(adapter, options.permission_profile, options.yes)
    secrets = Secrets()
    world: World = LiveWorld()
    if not fresh and any(step.config.get("cache") for step in walk(adapter.steps)):
        from unicli.world.cache import CachingWorld

        world = CachingWorld(world, secrets)
    start = partial(
        new_run, seconds=options.timeout, source=options.source, surface=options.surface, authorized=True
    )
    if memory.profile.is_migrated:
        from unicli.runner.lessons import teach_from_snapshots

        teach_from_snapshots(adapter, memory)

    def control(remembered: Mapping[str, Any]) -> Judgement | UnicliError | None:
        outcome = attempt(start(adapter, remembered), memory)
        return outcome.judgement or outcome.error

    def once() -> Attempt:
        run = start(adapter, args, world, secrets=secrets, recorded=options.record)
        run.trace = [] if options.trace else None
        if not (fresh or options.record or options.heal):
            run.last_to_need_bodies = _last_contact(adapter)
        run.warnings += dict.fromkeys(message for *_, message in slips(adapter))
        return attempt(run, memory, control if adapter.effect == "read" else None)

    return logged_in(adapter, once, options.timeout)


def _last_contact(adapter: Adapter) -> Step | None:
    """None where replies count for more than their rows: in a change, a login, or a browser's page."""
    if adapter.effect != "read" or adapter.uses_browser or (adapter.settings and adapter.settings.login):
        return None
    contacts = (step for step in adapter.steps[::-1] for one in walk((step,)) if one.spec.effect != "none")
    return next(contacts, None)


def logged_in(adapter: Adapter, once: Callable[[], Attempt], seconds: float | None) -> Attempt:
    """The call that `once` makes, after the site's login if it turns out to need one."""
    if not (adapter.settings and adapter.settings.login):
        return once()
    from unicli.runner.login import with_login

    return with_login(once, seconds)


def remember(outcome: Attempt, memory: Memory) -> None:
    """A call works without memory, so trouble with it is only a warning."""
    if memory.damage:
        outcome.run.warn(f"drift was not checked against memory: {memory.damage}")
    if outcome.error is None and (judgement := outcome.judgement):
        try:
            with exhaustion_as_limit():
                memory.remember(outcome.run, judgement.lesson)
        except (StorageError, LimitExceeded) as error:
            outcome.run.warn(f"this run was not remembered: {error}")
    elif outcome.judgement and outcome.judgement.findings:
        memory.note_lapse(outcome.run.args, outcome.judgement.lapses)


def _refuse_placeholders(args: Mapping[str, Any]) -> None:
    """A printed or recorded URL has a placeholder where its token was."""
    for name, value in args.items():
        if PLACEHOLDER_PREFIX in str(value):
            raise InvalidInput(
                f"`{name}` held a secret, which was not printed: put its value in place in {value}"
            )


def _refuse_if_quarantined(adapter: Adapter) -> None:
    if quarantine := quarantine_of(adapter.site, adapter.command, adapter.path, adapter.quarantine_reason):
        raise Quarantined(
            f"{adapter.name} is quarantined: {quarantine.reason}",
            at=("quarantine",) if adapter.quarantine_reason == quarantine.reason else (),
            stage="authorize",
        )
