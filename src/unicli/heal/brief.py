"""All that a stranger needs to finish a repair, in one read. It never holds a held-out case or a secret."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from unicli import limits
from unicli.adapter.diff import unified_diff
from unicli.adapter.steps import walk
from unicli.contract.inputs import selectors_of
from unicli.contract.memory import Memory
from unicli.contract.sample import marks_of
from unicli.envelope import command_line
from unicli.evolve import rewrites, scope
from unicli.heal.answer_excerpts import SHOWN_ROWS
from unicli.heal.breakage import Breakage
from unicli.heal.excerpts import (
    View,
    cut,
    short_text,
    without_named_credentials,
)
from unicli.heal.proposal import Proposal
from unicli.heal.recall import recall
from unicli.runner.attempt import Attempt
from unicli.runner.report import target_words
from unicli.template.values import to_text
from unicli.world.base import Call

#: Each part's size is a multiple of the room, which shrinks until the whole fits.
_ROOMS = (100, 80, 64, 50, 40, 28, 20, 12, 8, 4, 0)
_TASK = "Edit the file at candidate.path until the verify command passes."
_TASK_WHEN_RUN = (
    "Edit the file at candidate.path, change no other file, and exit. It is then verified for you. "
    "`refusals` says why your last edit was turned down."
)


def write_brief(
    proposal: Proposal, failing: Attempt, verify: str, refusals: Sequence[str] | None
) -> dict[str, Any]:
    """`failing` is the draft's own run, so the brief is about what is left to do."""
    upstream, session = proposal.upstream, proposal.session
    drift = Breakage(failing, proposal.failing, upstream.memory, proposal.good_run, view_of(proposal))
    mask, name = failing.run.secrets.mask, f"{session.command}.yaml"
    edits = unified_diff(proposal.baseline.source, proposal.candidate.source, name)
    # Each probe that was answered left one reply, in the same order.
    answered = (one for one in upstream.probes if one["status"] is not None)
    probed = [
        (Call("exec" if one["method"] == "exec" else "http", one["method"], one["url"]), reply)
        for one, reply in zip(answered, upstream.probed.values(), strict=False)
        if not is_held_out(one["url"], proposal)
    ]
    urls = [one["url"] for one in upstream.probes if not is_held_out(one["url"], proposal)]
    # The gate's own reasons may quote held-out cases.
    unmet = [name for name, holds in proposal.gate.items() if holds is False and name != "eligible"]

    reasons = drift.without_other_calls(mask(list((refusals or ())[:6])))

    def sized(room: int) -> dict[str, Any]:
        brief = drift.sized(room, probed)
        brief["untrusted"] |= {
            "unresolved": drift.without_other_calls(
                mask([gap._asdict() for gap in proposal.gaps[: room // 4]])
            ),
            "probes": [short_text(url, drift.view, room * 3) for url in urls[:room]],
        }
        return {
            "task": _TASK if refusals is None else _TASK_WHEN_RUN,
            **({"refusals": [one[: room * 8] for one in reasons]} if refusals else {}),
            "own_edits": cut(without_named_credentials(mask(edits)), room * 30) or None,
            **({"failed_checks": unmet} if unmet else {}),
            **brief,
            "frozen": list(rewrites.FROZEN if proposal.allowances.allow_rewrite else scope.FROZEN),
            "candidate": {"path": str(session.candidate_path)},
            "verify": verify if len(verify) < 2000 else f"unicli evolve verify {session.id}",
        }

    return _first_that_fits(map(sized, _ROOMS))


def write_python_brief(failing: Attempt, memory: Memory) -> dict[str, Any]:
    """A function goes through no gate, so it is edited in place, and `repair` judges it."""
    run = failing.run
    view = _view(failing, memory, withholds_rows=False)
    drift = Breakage(failing, failing, memory, recall(failing, memory), view)
    verify = command_line("repair", *target_words(run.adapter, run.args))
    ending = {
        "frozen": [],
        "candidate": {"path": str(run.adapter.path)},
        "verify": verify
        if len(verify) < 2000
        else command_line("repair", run.adapter.site, run.adapter.command),
    }
    return _first_that_fits({"task": _TASK, **drift.sized(room, ()), **ending} for room in _ROOMS)


def _first_that_fits(briefs: Iterable[dict[str, Any]]) -> dict[str, Any]:
    for brief in briefs:
        if len(json.dumps(brief, indent=2)) <= limits.BRIEF_BYTES:
            break
    return brief


def is_held_out(url: str, proposal: Proposal) -> bool:
    """Whether it has an argument of a held-out call, as a probe with another page or choice may."""
    parts = urlsplit(url)
    words = {value for _, value in parse_qsl(parts.query)}
    words |= {one for one in unquote(parts.path).split("/") if not one.isdecimal()}
    theirs = {to_text(args[name]) for args in proposal.other_calls for name in args if name != "limit"}
    return bool(words & theirs - {"", *map(to_text, proposal.args.values())})


def view_of(proposal: Proposal) -> View:
    return _view(proposal.failing, proposal.upstream.memory, withholds_rows=not proposal.other_calls)


def _view(failing: Attempt, memory: Memory, *, withholds_rows: bool) -> View:
    run, cases = failing.run, memory.profile.cases.values()
    marks = {mark for case in cases for column in case.sample.columns.values() for mark in column.marks}
    selectors = " ".join(one for step in walk(run.adapter.steps) for one in selectors_of(step))
    is_one_record = bool(cases) and all(case.rows <= 1 for case in cases) and len(failing.rows) <= 1
    return View(
        1 if withholds_rows else SHOWN_ROWS,
        run.secrets.mask,
        lambda text: len(text) > 1 and marks_of([text], memory.key) in marks,
        names=frozenset(re.findall(r"[.#]([\w-]+)", selectors)),
        is_one_record=is_one_record,
    )
