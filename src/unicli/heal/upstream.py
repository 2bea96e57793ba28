"""Upstream as one heal sees it: the failing run's replies, and whatever else a read may ask for."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from unicli.adapter.model import Adapter
from unicli.adapter.parse_steps import with_exec_args
from unicli.adapter.steps import walk
from unicli.contract.memory import Memory
from unicli.errors import ReplayMiss, UnicliError
from unicli.evolve import scope
from unicli.pipeline.state import Run
from unicli.runner.attempt import Attempt, attempt, new_run
from unicli.storage.secrets import Secrets
from unicli.world.addresses import confine
from unicli.world.base import Call, Reach, Reply, World
from unicli.world.live import LiveWorld
from unicli.world.replay import ReplayWorld, identity
from unicli.world.tape import Exchange

_HELP_SECONDS = 10


class EndpointHints(NamedTuple):
    """Where the user says that the data now is."""

    url: str | None = None
    #: Real requests and their responses, from a HAR file.
    traffic: Sequence[tuple[Call, Reply]] = ()
    #: A page whose requests are to be watched.
    page: str | None = None


def another_word(value: object) -> str:
    """To put in an argument's place, so as to see whether upstream ignores it."""
    return "river" if value == "zebra" else "zebra"


class Upstream:
    def __init__(
        self,
        failing: Attempt,
        memory: Memory,
        allowed_origins: Collection[str],
        hints: EndpointHints,
        *,
        has_other_calls: bool,
        yes: bool = False,
    ) -> None:
        #: Whether the gate will have other remembered arguments to try the patch on.
        self.has_other_calls = has_other_calls
        self.failing, self.memory = failing, memory
        self.allowed_origins, self.hints = frozenset(allowed_origins), hints
        #: The requests that were made in search of an endpoint, as the report lists them.
        self.probes: list[dict[str, Any]] = []
        #: Their replies, so that none is made twice.
        self.probed: dict[object, Reply] = {}
        #: The requests of the hinted page, once it has been watched.
        self.watched: Sequence[tuple[Call, Reply]] | None = None
        self._exchanges = list(failing.run.world.exchanges)
        self._may_ask = failing.run.adapter.effect == "read"
        #: Whether a program may be run with another command line than the baseline's.
        self.may_run_changes = self._may_ask and yes

    def attempt(self, adapter: Adapter) -> Attempt:
        if adapter.uses_browser:  # A page has state, so it is replayed whole or not at all.
            replayed = attempt(self.new_run(adapter, may_ask=False), self.memory)
            if not (self._may_ask and isinstance(replayed.error, ReplayMiss)):
                return replayed
        outcome = attempt(self.new_run(adapter, may_ask=self._may_ask), self.memory)
        if adapter.uses_browser:
            self._exchanges = list(outcome.run.world.exchanges)
        else:
            known = {identity(one.call) for one in self._exchanges}
            self._exchanges += [one for one in outcome.run.world.exchanges if identity(one.call) not in known]
        return outcome

    def rows_for(self, adapter: Adapter, args: Mapping[str, Any]) -> list[Any]:
        """Of a read, with arguments that are made up."""
        return self.attempt_with(adapter, args).rows if self._may_run(adapter) else []

    def attempt_with(self, adapter: Adapter, args: Mapping[str, Any]) -> Attempt:
        reach = scope.reach(self.failing, adapter, self.allowed_origins)
        return attempt(new_run(adapter, args, reach=reach), self.memory)

    def help_of(self, call: Call) -> Reply | None:
        """`call` asks the program of a read for its help."""
        if self._may_ask and (key := identity(call)) not in self.probed:
            shown = " ".join([call.target, *call.arguments])
            entry: dict[str, Any] = {"method": "exec", "url": shown, "source": "help", "status": None}
            self.probes.append(entry)
            with suppress(UnicliError):
                self.probed[key] = LiveWorld().perform(
                    call._replace(seconds=min(call.seconds, _HELP_SECONDS))
                )
                entry["status"] = self.probed[key].status
        return self.probed.get(identity(call))

    def new_run(self, adapter: Adapter, *, may_ask: bool) -> Run:
        may_ask = may_ask and self._may_run(adapter)
        reach = wider = scope.reach(self.failing, adapter, self.allowed_origins)
        if reach.methods and not adapter.uses_browser:  # A new method may be replayed, though never sent.
            wider = reach._replace(methods=reach.methods | {step.method for step in walk(adapter.steps)})
        world = _ReplayThenLive(self._exchanges, self.live_world(adapter), reach if may_ask else None)
        return new_run(adapter, self.failing.run.args, world, reach=wider)

    def live_world(self, adapter: Adapter) -> World:
        if not adapter.uses_browser:
            return LiveWorld()
        from unicli.heal.flow.patience import ImpatientWorld

        return ImpatientWorld(self.failing, self.memory)

    def _may_run(self, adapter: Adapter) -> bool:
        return self.may_run_changes or _invocations(adapter) == _invocations(self.failing.run.adapter)

    def learn(self, exchanges: Sequence[Exchange]) -> None:
        """The replies of a new endpoint. Refusals are forgotten, since a new header may have cured them."""
        replaced = {identity(one.call) for one in exchanges}
        kept = (one for one in self._exchanges if one.reply and one.reply.status < 400)
        self._exchanges = [*(one for one in kept if identity(one.call) not in replaced), *exchanges]


def _invocations(adapter: Adapter) -> list[dict[str, Any]]:
    """How a program's output is read makes no difference to what it does."""
    steps = (
        with_exec_args(step, adapter.document) for step in walk(adapter.steps) if step.spec.effect == "runs"
    )
    return [{**step.config, "stream": None, "parse": None, "allow_exit": None} for step in steps]


class _ReplayThenLive(World):
    """Replays what it can. With a `reach`, it asks upstream for the rest."""

    def __init__(self, exchanges: Sequence[Exchange], live: World, reach: Reach | None) -> None:
        self._recorded = ReplayWorld(exchanges, Secrets())
        self._inner: World = live
        self._reach = reach

    def perform(self, call: Call) -> Reply:
        if self._reach and call.kind == "browser":
            return self._inner.perform(call)
        try:
            return self._recorded.perform(call)
        except ReplayMiss:
            if not self._reach:
                raise
        if call.kind == "http":
            confine(call.verb, call.target, self._reach)
        return self._inner.perform(call)

    def sleep(self, seconds: float) -> None:
        if self._reach:
            self._inner.sleep(seconds)
