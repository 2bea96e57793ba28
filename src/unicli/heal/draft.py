"""The candidate as it is being written: its source, what has been changed and why, and how it runs today."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from unicli.adapter.load import parse_adapter
from unicli.adapter.model import Adapter
from unicli.adapter.source import PatchRefused, set_value
from unicli.adapter.steps import Step, walk
from unicli.contract.inputs import comparable, selectors_of
from unicli.errors import KeyPath, UnicliError
from unicli.evolve.cases import Withheld
from unicli.evolve.session import site_defaults_of
from unicli.heal.recall import GoodRun
from unicli.heal.upstream import Upstream
from unicli.runner.attempt import Attempt
from unicli.template.syntax import OPEN


class Change(NamedTuple):
    step: int
    field: str
    before: str
    after: str
    confidence: float
    evidence: str


class Gap(NamedTuple):
    """Something that is broken and was left so."""

    field: str
    reason: str
    #: Places that came close, each with a `path` or a `selector`, and a `sample`.
    shortlist: Sequence[dict[str, str]] = ()


class Draft:
    """Strategies name steps as the baseline has them, and edit them as they now stand."""

    def __init__(self, upstream: Upstream, good_run: GoodRun, *, withhold: bool) -> None:
        self.upstream = upstream
        self.baseline = self.adapter = upstream.failing.run.adapter
        self.good_run = good_run
        self.is_veiled = good_run.veil is not None
        #: Whether to keep some rows from the matchers, as held-out evidence for the gate.
        self.withhold = withhold
        self.withheld: Withheld | None = None
        #: Whether any row was in fact kept from a matcher.
        self.has_withheld = False
        #: Whether to question a request that seems sound, since another draft has failed without doing so.
        self.suspects_requests = False
        self.changes: list[Change] = []
        self.gaps: list[Gap] = []
        self._inserted: list[int] = []
        self._latest: Attempt | None = upstream.failing

    def current(self, step: Step) -> Step:
        at = ("pipeline", step.index + sum(index <= step.index for index in self._inserted), *step.at[2:])
        return next(one for one in walk(self.adapter.steps) if one.at == at)

    def then(self, step: Step) -> Any:
        """What the step read in the remembered run."""
        return self.good_run.inputs.get(step.at)

    def now(self, step: Step, **config: Any) -> Any:
        """What it reads today, after the changes so far; None if the run does not get that far."""
        current = self.current(step)
        if page := self._page_ahead(step):
            from unicli.contract.veil_page import veil_page

            veil = self.good_run.veil
            return veil_page(page, veil, selectors_of(current)) if veil else page
        try:
            return comparable(
                current._replace(config={**current.config, **config}),
                self.latest().run,
                self.good_run.veil,
            )
        except UnicliError:
            return None

    def unveiled(self, step: Step) -> Any:
        """`now` with its real values, for trying transforms on. None of them may reach the patch."""
        if not self.is_veiled:
            return self.now(step)
        try:
            return self._page_ahead(step) or comparable(self.current(step), self.latest().run)
        except UnicliError:
            return None

    def refused(self) -> set[str]:
        """The columns and paths that the judge holds against the draft, or is in doubt about."""
        judgement = self.latest().judgement
        return {one.field for one in judgement.found if not one.is_quiet} if judgement else set()

    def _page_ahead(self, step: Step) -> str:
        """A command that is not run again has one page to show: the one on which a `wait` gave up."""
        failing, steps = self.upstream.failing, list(walk(self.baseline.steps))
        if self.baseline.effect == "read" or not isinstance(self.then(step), str):
            return ""
        for earlier in reversed(steps[: steps.index(step) + 1]):
            if earlier is not step and earlier.spec.effect not in ("waits", "reveals"):
                break
            if earlier.at in failing.run.pages:
                return str(failing.run.inputs[earlier.at])
        return ""

    def fails_at(self, step: Step) -> bool:
        error, at = self.latest().error, self.current(step).at
        return error is not None and error.drift and error.at[: len(at)] == at

    def latest(self) -> Attempt:
        """The draft on today's responses."""
        if self._latest is None:
            self._latest = self.upstream.attempt(self.adapter)
        return self._latest

    def edit(self, at: KeyPath, value: Any) -> None:
        """Raises if the file cannot be edited there without disturbing something else."""
        source = set_value(self.adapter.source, at, value)
        self.adapter = parse_adapter(source, self.baseline.location, site_defaults_of(self.baseline))
        self._latest = None

    def edit_text(self, at: KeyPath, text: str) -> None:
        """For a path or selector made of upstream's names, in a place where a template would be run."""
        if OPEN in text:
            raise PatchRefused("a name that upstream chose would be read as a template")
        self.edit(at, text)

    def change(self, step: Step, key: str, text: str, evidence: str, confidence: float = 0) -> None:
        """Writes such a text as one of the step's settings, and records that."""
        if (old := str(self.current(step).config.get(key, ""))) != text:
            self.edit_text(self.current(step).place(key), text)
            self.record(step, key, old, text, confidence, evidence)

    def undo(self, before: Adapter) -> None:
        added = len(self.adapter.steps) - len(before.steps)
        del self._inserted[len(self._inserted) - max(added, 0) :]
        self.adapter, self._latest = before, None

    def insert_before(self, step: Step, written: dict[str, Any]) -> None:
        """A new top-level step, which leaves the frozen scope. Upstream's words must stand quoted in it."""
        self._insert(step, 0, written)

    def insert_after(self, step: Step, written: dict[str, Any]) -> None:
        self._insert(step, 1, written)

    def _insert(self, step: Step, offset: int, written: dict[str, Any]) -> None:
        index = self.current(step).index + offset
        steps = self.adapter.document["pipeline"]
        if index == len(steps):
            self.edit(("pipeline", index), written)
        else:
            self.edit(("pipeline",), [*steps[:index], written, *steps[index:]])
        self._inserted.append(step.index + offset)

    def record(self, step: Step, field: str, old: str, new: str, confidence: float, evidence: str) -> None:
        self.changes.append(Change(step.index, field, old, new, confidence, evidence))

    def doubt(self, field: str, reason: str | None) -> None:
        """A change that has a reason to be doubted is written, but stays a draft."""
        if reason:
            self.gaps.append(Gap(field, reason))

    def rows_seen(self, total: int) -> int:
        """How many of so many rows a matcher may look at."""
        withholds = self.withhold and total > 1
        self.has_withheld |= withholds
        return (total + 1) // 2 if withholds else total

    def note_withheld(self, step: Step, seen: int, total: int) -> None:
        """After a change to how `step` reads: how many of its rows had a say in that."""
        is_checkable = seen < total and len(step.at) == 2
        self.withheld = Withheld(self.current(step).index, seen) if is_checkable else None
