"""A search's waits, cut short once the page stands still with what used to be waited for on it."""

from functools import cached_property

from unicli.adapter.steps import walk
from unicli.contract.inputs import veiled_page
from unicli.contract.memory import Memory
from unicli.contract.veil_page import stand_in
from unicli.errors import SelectorMiss
from unicli.heal.flow.matching import matches, texts_of
from unicli.heal.html.page.tree import Page
from unicli.heal.recall import GoodRun, recall
from unicli.pipeline.lookups import rendered
from unicli.runner.attempt import Attempt
from unicli.world.base import Call, Reply, World
from unicli.world.live import LiveWorld

_LOOK_SECONDS = 1.5


class ImpatientWorld(World):
    def __init__(self, failing: Attempt, memory: Memory) -> None:
        self._inner: World = LiveWorld()
        self._failing, self._memory = failing, memory

    def perform(self, call: Call) -> Reply:
        left, before = call.seconds, None
        while (call.kind, call.verb) == ("browser", "wait") and left > 2 * _LOOK_SECONDS:
            try:
                return self._inner.perform(call._replace(seconds=_LOOK_SECONDS))
            except SelectorMiss:
                html = self._inner.perform(call._replace(verb="html")).body.decode()
                if html == before and self._has_arrived(call.target, html):
                    raise
            left, before = left - _LOOK_SECONDS, html
        return self._inner.perform(call._replace(seconds=left))

    def _has_arrived(self, selector: str, html: str) -> bool:
        """Whether the page shows most of the texts that the selector's matches had."""
        run, good_run = self._failing.run, self._good_run
        for step in walk(run.adapter.steps):
            written = str(step.config.get("selector", ""))
            then = good_run and good_run.inputs.get(step.at)
            if good_run and isinstance(then, str) and rendered(written, run) == selector:
                old = Page(then)
                held = texts_of(old, matches(old, stand_in(written)))
                return 2 * len(
                    held.intersection(Page(veiled_page(html, step, run, good_run.veil)).runs)
                ) > len(held)
        return False

    @cached_property
    def _good_run(self) -> GoodRun | None:
        return recall(self._failing, self._memory)
