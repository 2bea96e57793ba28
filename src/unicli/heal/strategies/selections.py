"""A `select` that computes its rows, and the object that a `to_entries` takes apart."""

import re
from typing import Any

from unicli.adapter.steps import Step
from unicli.heal.data.answers import Intact, Moved, Rows, Unresolved, as_rows
from unicli.heal.data.fields import Answer, remap
from unicli.heal.draft import Draft
from unicli.heal.examples.data import confirmed
from unicli.heal.examples.objects import object_like
from unicli.heal.strategies.fields import Use, rewrite
from unicli.heal.strategies.rows import MOST_RECORDS, gathered, located, written_path
from unicli.template.paths import EACH, Path, follow
from unicli.template.syntax import parse_template

_MAY_CHOOSE = re.compile(r"\.(filter|find|slice|sort)")


def repair_computed(draft: Draft, step: Step) -> None:
    """Its paths are patched where they stand. Only if that fails does another expression take its place."""
    text, at = str(step.config["path"]), draft.current(step).place("path")
    template, then, now = parse_template(text), draft.then(step), draft.now(step)
    if not template.only_hole or then is None or now is None:
        return
    before, changes, gaps = draft.adapter, [*draft.changes], [*draft.gaps]
    reads = [read for read in template.reads if read.root in ("item", "data")]
    answers: dict[Path, Answer] = {}
    for holder in dict.fromkeys(_holder(read.path) for read in reads):
        answers |= _within(draft, step, holder, [read.path for read in reads if _holder(read.path) == holder])
    rewrite(draft, Use(step, at, text, reads, template.untraced), answers)
    is_lost = draft.fails_at(step) or len(draft.gaps) > len(gaps) or "rows" in draft.refused()
    if is_lost and (source := gathered(draft, step, None)):
        draft.undo(before)
        draft.changes, draft.gaps = changes, gaps
        draft.edit(at, source)
        draft.record(step, "select", text, source, 0, MOST_RECORDS)
        if chose := _MAY_CHOOSE.search(text):
            draft.doubt(
                "select", f"The old expression chose its rows with `{chose[1]}`, and this one does not."
            )


def _holder(path: Path) -> Path:
    """As far as its first list."""
    return path[: path.index(EACH)] if EACH in path else path


def _within(draft: Draft, step: Step, holder: Path, paths: list[Path]) -> dict[Path, Answer]:
    """Where a part of the response now is, and the paths that are read from its elements."""
    then, now, today = draft.then(step), draft.now(step), draft.unveiled(step)
    old = follow(then, holder)
    if not isinstance(old, dict | list):
        return remap([then], [now], paths, veiled=draft.is_veiled)
    inner = {path: path[len(holder) + 1 :] for path in paths if path != holder}
    found = located(draft, then, holder, now, [*inner.values()]) if old else None
    if not isinstance(found, Rows) or type(follow(now, found.path)) is not type(old):
        lost = found if isinstance(found, Unresolved) else Unresolved("It has become another sort of thing.")
        return {path: lost if found and path == holder else Intact() for path in (holder, *paths)}
    whole = Intact() if found.path == holder else Moved(found.path, found.confidence, found.evidence)
    fields = _fields(draft, old, follow(now, found.path), follow(today, found.path), [*inner.values()])
    return {holder: whole} | {
        path: one._replace(path=(*found.path, EACH, *one.path)) if isinstance(one, Moved) else one
        for path, rest in inner.items()
        for one in [fields[rest]]
    }


def _fields(draft: Draft, then: Any, now: Any, today: Any, paths: list[Path]) -> dict[Path, Answer]:
    if not (paths and now):
        return dict.fromkeys(paths, Intact())
    answers = remap(as_rows(then), as_rows(now), paths, veiled=draft.is_veiled)
    return confirmed(answers, as_rows(then), as_rows(today), draft.good_run.veil)


def repair_entries(draft: Draft, step: Step) -> None:
    """The object, or a list in its place, has gained a wrapper, and there is no `select` to repair."""
    then, now = draft.then(step), draft.now(step)
    if (
        not (isinstance(then, dict) and isinstance(now, dict) and len(step.at) == 2)
        or then.keys() & now.keys()
    ):
        return
    found = object_like(then, (), now, is_private=draft.is_veiled)
    if source := written_path(found.path) if found else gathered(draft, step, ()):
        draft.insert_before(step, {"select": source})
        draft.record(step, "select", "", source, 0, found.evidence if found else MOST_RECORDS)
