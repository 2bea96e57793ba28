"""What a `wait` is to wait for: as a rule, the rows that a later step reads."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from importlib import import_module
from itertools import pairwise

from unicli.adapter.model import Adapter
from unicli.adapter.steps import Step
from unicli.contract.inputs import selectors_of
from unicli.contract.veil_page import stand_in
from unicli.errors import Drift, ReplayMiss, UnicliError
from unicli.formats.extract import Field
from unicli.heal.draft import Draft
from unicli.heal.flow.controls import Guesses
from unicli.heal.flow.matching import matches
from unicli.heal.flow.respelling import plainly_renamed, renamed, same_content
from unicli.heal.flow.scene import Scene, rows_of, steps_after, texts_read
from unicli.heal.html.elements import relocate_element
from unicli.heal.html.page.tree import Page
from unicli.heal.html.results import NoMatch, SelectorChange
from unicli.heal.upstream import Upstream
from unicli.pipeline.lookups import without_holes
from unicli.runner.attempt import Attempt, attempt, new_run
from unicli.storage.secrets import Secrets
from unicli.template.syntax import OPEN
from unicli.world.base import Call, Reply, World
from unicli.world.replay import ReplayWorld

_ROWS = "These are the rows that a later step reads."


def awaited(draft: Draft, step: Step, scene: Scene, selector: str) -> SelectorChange | NoMatch:
    """For a wait that gave up. Alternatives that were for other answers, such as an empty one, stay."""
    parts = _alternatives(selector)
    met = ", ".join(part for part in parts if scene.matched(part)) or selector
    found = _successor(draft, step, scene, met)
    others = [renamed(scene, part) for part in parts if not scene.matched(part)] if met != selector else []
    return (
        found if isinstance(found, NoMatch) else found._replace(selector=", ".join([found.selector, *others]))
    )


def _successor(draft: Draft, step: Step, scene: Scene, selector: str) -> SelectorChange | NoMatch:
    later = steps_after(draft, step)
    reader = next(filter(rows_of, later), None)
    repaired = reader and repaired_on(draft, reader, scene.html)
    rows = rows_of(repaired) if repaired and scene.select(rows_of(repaired)) else ""
    place = _place(draft, reader, selector) if reader else ""
    if repaired and rows and place in ("rows", "cell"):
        cells = _cells(rows, selector, repaired) if place == "cell" else ()
        return SelectorChange(next(filter(scene.select, cells), rows), 0.9, _ROWS)
    if not (rows and place == "container") and (plain := plainly_renamed(scene, selector)):
        return plain
    found = relocate_element(scene.then, scene.now, stand_in(selector), many=True)
    change = found if isinstance(found, SelectorChange) and OPEN not in selector else None
    change = change or same_content(scene, selector)
    if change and not (rows and place == "container"):
        return change
    if repaired and rows:  # A container may now be there before its rows are.
        empty = repaired.config.get("empty_selector")
        return SelectorChange(f"{rows}, {empty}" if empty else rows, 0.8, _ROWS)
    control = next((one for one in later if one.spec.effect in ("activates", "enters")), None)
    if control and (wanted := str(control.config.get("selector", ""))):
        guesses = Guesses(Scene(draft, control, scene.html), wanted, types=control.spec.effect == "enters")
        for one in [wanted] if scene.select(wanted) else [guess.selector for guess in guesses.ranked()]:
            return SelectorChange(one, 0.7, "This is the control that the next step uses.")
    return found if isinstance(found, NoMatch) else NoMatch("no selector for it keeps its template")


def _place(draft: Draft, reader: Step, selector: str) -> str:
    """What was waited for: the reader's `rows`, a `cell` of them, their `container`, or something else."""
    if selector == rows_of(reader):
        return "rows"
    page = Page(then if isinstance(then := draft.then(reader), str) else "")
    rows, awaited = matches(page, stand_in(rows_of(reader))), matches(page, selector)
    for node, row in ((node, row) for node in awaited[:5] for row in rows[:5]):
        if row.holds(node):
            return "rows" if row is node else "cell"
        if node.holds(row):
            return "rows" if len(awaited) > 1 else "container"
    return ""


def _cells(rows: str, selector: str, reader: Step) -> Iterator[str]:
    """A row that says "loading" is a row too, and a cell tells the real ones from it."""
    within = rows if len(_alternatives(rows)) == 1 else f":is({rows})"
    for cell in (selector.split()[-1], *selectors_of(reader)):
        if cell not in (rows, reader.config.get("empty_selector")) and len(_alternatives(cell)) == 1:
            yield f"{within} {cell}"


def _alternatives(selector: str) -> list[str]:
    commas = re.finditer(r",(?![^(]*\)|[^\[]*\])", without_holes(selector))
    cuts = [-1, *(comma.start() for comma in commas), len(selector)]
    return [selector[start + 1 : end].strip() for start, end in pairwise(cuts)]


def has_the_rows(draft: Draft, reader: Step, html: str, share: float = 0.2) -> bool:
    """Whether the page shows that share of the texts that only the remembered rows had."""
    scene = Scene(draft, reader, html)
    rows = scene.matched(rows_of(reader))
    inside = Counter(run for row in rows for run in scene.old.runs_of(row))
    own = {text for text in inside if len(text) > 3} - set(Counter(scene.old.runs) - inside)
    fields = map(Field.from_config, (reader.setting("fields") or {}).values())
    telling = (own, own & texts_read(scene, rows_of(reader), fields))
    return any(len(texts.intersection(scene.new.runs)) >= max(1, len(texts) * share) for texts in telling)


def repaired_on(draft: Draft, reader: Step, html: str) -> Step:
    """`reader` as its own strategies would repair it, if `html` were the page that it met."""
    scratch = copy(draft)
    scratch.upstream, scratch.changes, scratch.gaps = _Still(draft, html), [], []
    with suppress(UnicliError):
        scratch.edit(("pipeline",), draft.adapter.document["pipeline"])  # so that it is run again
        for module, _, function in (name.partition(".") for name in reader.spec.repairs):
            getattr(import_module(f"unicli.heal.strategies.{module}"), function)(scratch, reader)
    return scratch.current(reader)


class _Still(Upstream, World):
    """An upstream whose page stands still, and is its own world. No browser is needed."""

    def __init__(self, draft: Draft, html: str) -> None:
        vars(self).update(vars(draft.upstream))
        self._page, self._recorded = html, ReplayWorld(draft.latest().run.world.exchanges, Secrets())

    def attempt(self, adapter: Adapter) -> Attempt:
        return attempt(new_run(adapter, self.failing.run.args, self), self.memory)

    def perform(self, call: Call) -> Reply:
        if call.kind != "browser":
            return self._recorded.perform(call)
        if call.verb == "html":
            return Reply(200, self._page.encode())
        with suppress(ReplayMiss, Drift):
            return self._recorded.perform(call)
        return Reply(200, b"null")
