"""Paths into rows, wherever they are written: columns, filters, sorts and fan-out requests."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from unicli.adapter.steps import Step, walk
from unicli.errors import KeyPath
from unicli.heal.data.answers import Moved, Unresolved, as_rows
from unicli.heal.data.fields import Answer, remap
from unicli.heal.data.table import canonical
from unicli.heal.draft import Draft, Gap
from unicli.heal.examples.data import confirmed
from unicli.template.paths import EACH, Path, from_dotted, to_source
from unicli.template.reads import Read
from unicli.template.syntax import OPEN

_from_item = partial(to_source, "item")


class Use(NamedTuple):
    """One text of the adapter that reads from rows."""

    step: Step
    at: KeyPath
    text: str
    reads: list[Read]
    untraced: Sequence[str] = ()

    @property
    def column(self) -> str:
        return str(self.at[len(self.step.at) + 1]) if self.step.setting("cells") else ""


def readers(draft: Draft, first: Step) -> list[Step]:
    """The steps from `first` on that see the same rows as it does."""
    siblings = [one for one in walk(draft.baseline.steps) if one.at[:-1] == first.at[:-1]]
    outer = [one for one in walk(draft.baseline.steps) if one.at == first.at[: len(one.at)] != first.at]
    found, is_merged = [], bool(outer) and outer[-1].spec.gives == "merge"
    for step in siblings[siblings.index(first) :]:
        found.append(step)
        if not step.keeps_rows or is_merged:
            break
    return found


def uses_in(draft: Draft, steps: Sequence[Step], *, is_list: bool) -> Iterator[Use]:
    for step in map(draft.current, steps):
        is_selection = step.spec.gives == "part"  # its path has a repair of its own
        if step.spec.gives == "order" and OPEN not in (by := str(step.config["by"])):
            yield Use(step, step.place("by"), by, [Read("item", from_dotted(by), 0, len(by), "")])
        elif step.spec.takes == "rows" or (step.spec.takes == "whole" and not is_list and not is_selection):
            for at, text, template in step.first_request.templates():
                reads = [read for read in template.reads if read.root == "item"]
                # A condition with a `${{ }}` inside it is rewritten, which shifts the reads after that.
                is_in_place = all(one.variable and text.startswith(one.variable, one.start) for one in reads)
                if reads and (is_in_place or template.holes[0].expression.source in text):
                    yield Use(step, at, text, reads, template.untraced)


def paths_in(uses: Sequence[Use]) -> list[Path]:
    return list(dict.fromkeys(read.path for use in uses for read in use.reads))


def repair_fields(draft: Draft, step: Step) -> None:
    """The paths that `step` reads, and those of the later steps that see the same rows."""
    steps, then, now = readers(draft, step), draft.then(step), draft.now(step)
    uses = list(uses_in(draft, steps, is_list=isinstance(then, list)))
    if not now or not (paths := paths_in(uses)):
        return
    rows = as_rows(now)
    seen = len(rows) if any(one.spec.gives == "order" for one in steps) else draft.rows_seen(len(rows))
    refused = draft.refused()
    suspects = {read.path for use in uses for read in use.reads if {use.column, str(read)} & refused}
    answers = answers_for(draft, step, paths, seen, suspects)
    changes_before = len(draft.changes)
    for use in uses:
        rewrite(draft, use, answers)
    if len(draft.changes) > changes_before:
        draft.note_withheld(steps[-1], seen, len(rows))


def answers_for(
    draft: Draft, step: Step, paths: Sequence[Path], seen: int, refused: Collection[Path] = ()
) -> dict[Path, Answer]:
    """Where `paths` lead in the first `seen` of today's rows. Examples overrule names and likeness."""
    then, today = as_rows(draft.then(step)), as_rows(draft.unveiled(step))
    answers = remap(then, as_rows(draft.now(step))[:seen], paths, veiled=draft.is_veiled)
    return confirmed(answers, then, today[:seen], draft.good_run.veil, refused)


def rewrite(draft: Draft, use: Use, answers: Mapping[Path, Answer]) -> None:
    text, moves = use.text, []
    for read in sorted(use.reads, key=lambda one: -one.start):
        answer, field = answers[read.path], use.column or str(read)
        if isinstance(answer, Unresolved):
            draft.gaps.append(gap(draft, field, answer))
        elif isinstance(answer, Moved):
            is_also_unseen = EACH in read.path and any(f".{read.path[-1]}" in one for one in use.untraced)
            source = None if is_also_unseen else _source(read, answer, answers)
            if source is None:
                reason = f"{answer.evidence} That cannot be written in this place."
                draft.gaps.append(Gap(field, reason, [{"path": _from_item(answer.path), "sample": ""}]))
            elif source != text[read.start : read.end]:
                text = text[: read.start] + source + text[read.end :]
                moves.append(answer)
                draft.doubt(field, answer.conversion and answer.conversion.caveat)
    if moves:
        draft.edit(use.at, text)
        evidence = " ".join(dict.fromkeys(move.evidence for move in reversed(moves)))
        confidence = min(move.confidence for move in moves)
        draft.record(use.step, use.column or use.step.action, use.text, text, confidence, evidence)


def _source(read: Read, move: Moved, answers: Mapping[Path, Answer]) -> str | None:
    """What to write in the place of `read`, or None if the move cannot be written there."""
    if not read.variable and read.target is None:
        keys = list(map(str, move.path))  # the `by` of a sort, whose order a conversion would not change
        return None if EACH in keys or any("." in key or OPEN in key for key in keys) else ".".join(keys)
    # A variable stands for the start of the path, which has a read of its own.
    start = canonical(read.path[: read.depth])
    if EACH in start and move.path.count(EACH) != read.path.count(EACH):
        return None
    if start[-1:] == (EACH,):
        start = move.path[: len(move.path) - move.path[::-1].index(EACH)]
    elif read.variable != read.root and isinstance(moved := answers.get(read.path[: read.depth]), Moved):
        start = moved.path
    if move.path[: len(start)] != start:
        return None
    move = move._replace(path=move.path[len(start) :])
    return move.source(read.variable) if read.target is None else _in_pattern(read, move)


def _in_pattern(read: Read, move: Moved) -> str | None:
    """`name` becomes `title: name`, or `meta: {title: name} = {}`. No conversion fits in a pattern."""
    keys = [to_source("", (key,)).strip(".[]") for key in move.path]
    if move.conversion or not keys or EACH in move.path or isinstance(read.path[-1], int):
        return None
    if len(keys) > 1 and (not read.target or read.target.endswith("=")):
        return None
    return f"{': {'.join(keys)}: {read.target}".rstrip() + "} = {}" * (len(keys) - 1)


def gap(draft: Draft, field: str, answer: Unresolved, spell: Callable[[Path], Any] = _from_item) -> Gap:
    samples = ((path, "" if draft.is_veiled else sample) for path, sample in answer.shortlist)
    return Gap(field, answer.reason, [{"path": spell(path), "sample": sample} for path, sample in samples])
