"""Where the rows are: the path of a `select` or a `select-xml`, or a wrapper that no step opens yet."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from unicli.adapter.steps import Step, walk
from unicli.evolve.cases import Withheld
from unicli.formats.reuse import Compared, read_once
from unicli.heal.data.answers import Rows, Unresolved, as_rows
from unicli.heal.data.rows import relocate_rows
from unicli.heal.data.table import canonical
from unicli.heal.draft import Draft
from unicli.heal.examples.data import examples_in, sources_in
from unicli.heal.examples.lists import ENTRIES, VALUES, entries_of, list_with
from unicli.heal.examples.objects import object_like
from unicli.heal.examples.output import hole
from unicli.heal.particulars import argument_in
from unicli.heal.strategies.fields import gap, paths_in, readers, repair_fields, uses_in
from unicli.template.paths import ABSENT, EACH, Path, follow, from_dotted, to_lenient_source, to_source
from unicli.template.syntax import OPEN

#: What `select` takes to mean the whole of the data.
_WHOLE = "[]"
MOST_RECORDS = "No other list holds as many of the remembered records."


def repair_select(draft: Draft, step: Step, key: str = "path") -> None:
    written, then, now = str(step.config[key]), draft.then(step), draft.now(step)
    if OPEN in written or then is None or now is None:
        return
    found, selection = _selected(draft, step, from_dotted(written), step_after(draft, step))
    if selection and (key == "path" or OPEN not in selection[0]):  # Only a `select` step takes an expression.
        draft.edit(draft.current(step).place(key), selection[0])
        draft.record(step, "select", written, *selection)
        if isinstance(found, Rows):
            draft.note_withheld(step, draft.rows_seen(total := len(found.of(now))), total)
    # If the path still leads to a list, `repair_fields` reports which of its fields are lost.
    elif isinstance(found, Unresolved) and not isinstance(follow(now, from_dotted(written)), list):
        draft.gaps.append(gap(draft, written, found, _dotted))


def repair_rows(draft: Draft, step: Step) -> None:
    """All the steps that see the same rows are patched together, at the first of them that reads any."""
    then = draft.then(step)
    earlier = (one for one in walk(draft.baseline.steps) if one.at[:-1] == step.at[:-1] and one.at < step.at)
    if then is None or any(draft.then(one) is not None and step in readers(draft, one) for one in earlier):
        return
    is_a_list = isinstance(then, list) and len(step.at) == 2
    if is_a_list and isinstance(draft.now(step), dict) and not _unwrap_rows(draft, step):
        return
    if is_a_list and isinstance(draft.now(step), list) and draft.latest().error:
        _ungroup_rows(draft, step)
    repair_fields(draft, step)
    if is_a_list and draft.changes:
        _drop_other_messages(draft, step, then)


def _ungroup_rows(draft: Draft, step: Step) -> None:
    """The list now holds groups, or one envelope, with the rows inside."""
    if source := gathered(draft, step, (), Rows((), "list", True, 0, "")):
        draft.insert_before(step, {"select": source})
        draft.record(step, "select", "", source, 0, MOST_RECORDS)


def _drop_other_messages(draft: Draft, step: Step, then: list[Any]) -> None:
    """A stream of messages has a start, a summary and the like, which have none of a row's fields."""
    paths, now = paths_read(draft, then, step), draft.now(step)
    if not (isinstance(now, list) and all(isinstance(row, dict) for row in [*then, *now])):
        return
    others = [row for row in now if all(follow(row, path) is ABSENT for path in paths)]
    rows = [row for row in now if row not in others]
    in_all = (
        path for path in paths if EACH not in path and all(follow(one, path) is not ABSENT for one in rows)
    )
    if (
        others
        and len(rows) > 1
        and len({frozenset(row) for row in then}) == 1
        and (path := next(in_all, None))
    ):
        draft.insert_before(step, {"filter": (test := f"{to_lenient_source('item', path)} !== undefined")})
        draft.record(step, "filter", "", test, 0, "The other messages have none of the fields of a row.")


def _unwrap_rows(draft: Draft, step: Step) -> bool:
    """The list that `step` used to get is now inside an object, and there is no `select` to repair."""
    found, selection = _selected(draft, step, (), step)
    if isinstance(found, Unresolved):
        draft.gaps.append(gap(draft, "rows", found, _dotted))
    elif selection and not (found and found.form == "object"):
        total = len(found.of(draft.now(step))) if found else 0
        draft.insert_before(step, {"select": selection[0]})
        draft.record(step, "select", "", *selection)
        if (seen := draft.rows_seen(total)) < total:
            draft.withheld = Withheld(draft.current(step).index - 1, seen)
    return not isinstance(found, Unresolved)


def _selected(
    draft: Draft, step: Step, old_path: Path, reader: Step | None
) -> tuple[Rows | Unresolved | None, tuple[str, float, str] | None]:
    """The matcher's answer, unless examples overrule it; and what `select` must now say, and why."""
    then = draft.then(step)
    found = _relocated(draft, then, old_path, draft.now(step), reader)
    if source := gathered(draft, step, old_path, found):
        return None, (source, 0.67, MOST_RECORDS)
    if isinstance(found, Unresolved):
        return found, None
    if found.form == "keyed" and isinstance(follow(then, old_path), list):
        entries = entries_of(to_source("data", found.path))
        return found, (hole(entries), found.confidence, f"{found.evidence} They are now an object's values.")
    return found, None if found.unchanged else (written_path(found.path), found.confidence, found.evidence)


def written_path(path: Path) -> str:
    """A key that a dotted path cannot spell stands quoted in an expression."""
    is_plain = all(re.fullmatch(r"[\w@:$ -]+", str(key)) for key in path)
    return _dotted(path) if is_plain else hole(to_source("data", path))


def gathered(draft: Draft, step: Step, old_path: Path | None, found: Rows | Unresolved | None = None) -> str:
    """What `select` must say for the list that has more of the remembered records than the matcher's."""
    then = None if old_path is None else follow(draft.then(step), old_path)
    if isinstance(found, Rows) and found.unchanged:  # They may yet be groups, with the rows inside them.
        today = found.of(draft.unveiled(step))
        old, new = ({*one[0]} if one and type(one[0]) is dict else set() for one in (as_rows(then), today))
        if not isinstance(then, list) or not old or 2 * len(old & new) > len(old):
            return ""
    if not isinstance(then, list) and isinstance(found, Rows):
        return ""
    rows = then if isinstance(then, list) else _rows_made(draft, step)
    columns = examples_in(rows, sources_in(rows, is_private=draft.is_veiled), draft.good_run.veil).values()
    is_value, now = partial(argument_in, draft), draft.unveiled(step)
    if not (best := list_with([*columns][:30], now, is_value, is_private=draft.is_veiled)):
        return ""
    # Where one group was read, it stays that one.
    position = next((int(key) for key in old_path or () if str(key).isdecimal()), EACH)
    path = tuple(position if key == EACH and not best.inherited else key for key in best.path)
    has_stood_beside = old_path is not None and EACH not in path and follow(draft.then(step), path)
    if has_stood_beside or (isinstance(found, Rows) and path == found.path):
        return ""
    return hole(best.source("data")) if {EACH, VALUES, ENTRIES} & {*path} else written_path(path)


def _rows_made(draft: Draft, step: Step) -> list[Any]:
    """What became of the step's input in the remembered run, by the time that a step read rows."""
    later = [one for one in walk(draft.baseline.steps) if one.at[:-1] == step.at[:-1] and one.at > step.at]
    rows = next((draft.then(one) for one in later[:2] if one.spec.takes == "rows"), None)
    return rows if isinstance(rows, list) else []


def repair_xpath(draft: Draft, step: Step) -> None:
    written, then, now = str(step.config["xpath"]), draft.then(step), draft.now(step)
    if then is None or now is None or not re.fullmatch(r"(//?[\w:.-]+)+", written):
        return
    old_path = next(_places_of(written.rpartition("/")[2], then, ()), None)
    if old_path is None or _matches(draft, step):
        return
    found = _relocated(draft, then, old_path, now, step_after(draft, step))
    if isinstance(found, Unresolved):
        draft.gaps.append(gap(draft, written, found, _xpath))
        return
    name = str(found.path[-1]) if found.path else ""
    xpath = f"//{name}" if len(list(_places_of(name, now, ()))) == 1 else _xpath(found.path)
    if name and xpath != written:
        draft.change(step, "xpath", xpath, found.evidence, found.confidence)
        draft.note_withheld(step, draft.rows_seen(total := len(found.of(now))), total)


def _matches(draft: Draft, step: Step) -> bool:
    at = draft.current(step).place("xpath")
    return any(reading.at == at and reading.present for reading in draft.latest().run.readings.values())


def _places_of(name: str, node: Any, path: Path) -> Iterator[Path]:
    for key, member in node.items() if isinstance(node, dict) else ():
        yield from [(*path, key)] if key == name else _places_of(name, member, (*path, key))


def step_after(draft: Draft, step: Step) -> Step | None:
    at = (*step.at[:-1], int(step.at[-1]) + 1)
    return next((one for one in walk(draft.baseline.steps) if one.at == at), None)


def _relocated(draft: Draft, then: Any, old_path: Path, now: Any, reader: Step | None) -> Rows | Unresolved:
    return located(draft, then, old_path, now, paths_read(draft, follow(then, old_path), reader))


def located(draft: Draft, then: Any, old_path: Path, now: Any, reads: Sequence[Path]) -> Rows | Unresolved:
    found = matched(draft, then, old_path, without_withheld(draft, now), reads)
    if isinstance(found, Rows):
        return found
    return object_like(then, canonical(old_path), now, is_private=draft.is_veiled) or found


def matched(draft: Draft, then: Any, old_path: Path, seen: Any, reads: Sequence[Path]) -> Rows | Unresolved:
    """The repair of a request and that of its `select` both ask where the rows are."""
    key = (old_path, tuple(reads), draft.is_veiled, Compared((then, seen)))
    search = partial(relocate_rows, then, old_path, seen, reads, veiled=draft.is_veiled)
    found: Rows | Unresolved = read_once(key, search)
    return found


def paths_read(draft: Draft, rows: Any, reader: Step | None) -> list[Path]:
    uses = list(uses_in(draft, readers(draft, reader), is_list=isinstance(rows, list))) if reader else []
    return paths_in(uses) or [(column,) for column in draft.baseline.columns]


def without_withheld(draft: Draft, node: Any) -> Any:
    """The rows have yet to be found, so each outermost list loses its later part."""
    if not draft.withhold or not isinstance(node, dict | list):
        return node
    if isinstance(node, dict):
        return {key: without_withheld(draft, member) for key, member in node.items()}
    if len(node) > 1:
        return node[: draft.rows_seen(len(node))]
    return [without_withheld(draft, one) for one in node]


def _dotted(path: Path) -> str:
    return ".".join(map(str, path)) or _WHOLE


def _xpath(path: Path) -> str:
    return "".join(f"[{key + 1}]" if isinstance(key, int) else f"/{key}" for key in path)
