"""One heal from end to end: run, diagnose, propose, put it through the gate, and perhaps install it."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from unicli import limits
from unicli.adapter.model import Adapter
from unicli.adapter.steps import walk
from unicli.contract.memory import Memory
from unicli.envelope import Result
from unicli.errors import UnicliError
from unicli.evidence.repair import rerun
from unicli.evolve import promotion
from unicli.evolve.allowances import Allowances
from unicli.evolve.trial import is_cheap_to_repeat
from unicli.formats.reuse import reusing_reads
from unicli.heal import report
from unicli.heal.draft import Draft
from unicli.heal.proposal import Proposal
from unicli.heal.recall import recall
from unicli.heal.strategies.programs import find_report
from unicli.heal.upstream import EndpointHints, Upstream
from unicli.runner.attempt import Attempt
from unicli.runner.call import Options
from unicli.runner.target import resolved
from unicli.storage.files import write_record

if TYPE_CHECKING:
    from unicli.heal.model.chat import Chat

RECORD = "heal.json"
RECORD_VERSION = 1
_HELD_OUT_CALLS = 3
#: Statuses with which upstream also turns down arguments that are simply wrong.
_ABOUT_THE_REQUEST = (400, 404, 410, 422)


class HealOptions(NamedTuple):
    """What the user asks for and allows, beyond the call itself."""

    #: Install the patch if it passes the gate.
    promote: bool = False
    allowed_origins: tuple[str, ...] = ()
    hints: EndpointHints = EndpointHints()
    #: The words of the command line of an agent that is to finish the job.
    agent: Sequence[str] = ()
    agent_seconds: float = limits.AGENT_SECONDS
    allowances: Allowances = Allowances()
    #: A model that is to finish it instead, within the same time.
    model: "Chat | None" = None
    #: Whether the user named this very command, without which nothing private goes to the model.
    is_named: bool = True


@reusing_reads()
def heal(
    adapter: Adapter, args: Mapping[str, Any], options: Options, asked: HealOptions, memory: Memory
) -> Result:
    failing = rerun(adapter, args, options, memory)
    if failing.error is None and is_cheap_to_repeat(failing):
        # The user has seen it fail, so upstream may serve two layouts in turn.
        again = rerun(adapter, args, options, memory)
        failing = again if again.error and again.error.drift else failing
    if failing.error is None:
        return report.healthy(failing)
    if not (failing.error.drift or _still_reports(failing, memory)):
        return report.unpatched("not_drift", failing)
    warnings = []
    if control := _remembered_call(failing, options, memory):
        if control.error is None:
            failing.error.suggestion = "Check the arguments: they have never worked, and remembered ones do."
            return report.unpatched("not_drift", failing)
        if not control.error.drift:
            return report.unpatched("not_drift", control)
        if not any(asked.hints):
            failing = control
            warnings.append("these arguments have never worked, so a remembered call that fails too was used")
    if adapter.location.is_python:
        from unicli.heal.brief import write_python_brief

        result = report.unpatched("needs_agent", failing)
        result.data["brief"] = write_python_brief(failing, memory)
        if asked.model:
            result.meta["warnings"] = ["no model was asked, since no gate can confine a Python adapter"]
        return result
    held_out = _other_calls(failing, memory)[:_HELD_OUT_CALLS]
    # The search tries several command lines, so only a yes to all of them will do.
    allowed = asked.allowances
    yes = allowed.allow_rewrite and (allowed.confirm is True or (options.yes and bool(allowed.confirm)))
    upstream = Upstream(
        failing, memory, asked.allowed_origins, asked.hints, has_other_calls=bool(held_out), yes=yes
    )
    return _finished(Proposal(upstream, held_out, asked.allowances), asked, warnings)


def _finished(proposal: Proposal, asked: HealOptions, warnings: list[str]) -> Result:
    session, agent = proposal.session, None
    proposal.judge()
    if asked.agent and not proposal.is_proven:
        from unicli.heal.agent import hand_off

        agent = hand_off(proposal, asked.agent, asked.agent_seconds)
    elif asked.model and not proposal.is_proven:
        from unicli.heal.model.conversation import ask_model

        agent = ask_model(proposal, asked.model, asked.agent_seconds, is_named=asked.is_named)
    if proposal.is_proven and asked.promote:
        with session.locked():
            promotion.promote(session, proposal.upstream.memory)
    summary = report.summary(proposal)
    stored = summary if proposal.failing.run.is_public else {**summary, "rows": None}
    write_record(session.folder / RECORD, RECORD_VERSION, stored, durable=False)
    return report.patched(proposal, {**summary, "agent": proposal.failing.run.secrets.mask(agent)}, warnings)


def _still_reports(failing: Attempt, memory: Memory) -> bool:
    """A program may have begun to exit with a failure whenever it has something to report."""
    adapter = failing.run.adapter
    if not (adapter.programs and adapter.effect == "read" and (good_run := recall(failing, memory))):
        return False
    upstream = Upstream(failing, memory, (), EndpointHints(), has_other_calls=False)
    draft = Draft(upstream, good_run, withhold=False)
    for step in (one for one in walk(adapter.steps) if one.settings("program")):
        find_report(draft, step)
    return bool(draft.changes)


def _remembered_call(failing: Attempt, options: Options, memory: Memory) -> Attempt | None:
    """Wrong arguments must not pass for drift, so if they never worked, a call that did is made again."""
    run, status = failing.run, failing.error and failing.error.details.get("status")
    if status not in _ABOUT_THE_REQUEST or run.adapter.effect != "read" or memory.case(run.args):
        return None
    calls = _other_calls(failing, memory, same_but_for_limit=True)
    return rerun(run.adapter, calls[0], options, memory) if calls else None


def _other_calls(
    failing: Attempt, memory: Memory, *, same_but_for_limit: bool = False
) -> list[Mapping[str, Any]]:
    """Remembered arguments that gave rows, newest first. Private memory can only recognise the defaults."""
    adapter, own = failing.run.adapter, {**failing.run.args, "limit": None}
    remembered = [case.args for case in reversed(memory.profile.cases.values()) if case.args is not None]
    calls: list[Mapping[str, Any]] = []
    for given in [*remembered, {}]:
        try:
            args = resolved(adapter, given)
        except UnicliError:
            continue
        case = memory.case(given or args)
        is_another = same_but_for_limit or {**args, "limit": None} != own
        if case and case.rows and is_another and args not in calls:
            calls.append(args)
    return calls
