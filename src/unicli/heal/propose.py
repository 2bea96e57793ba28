"""From memory and one failing run to a draft: each step in turn, so that one repair can uncover the next."""

from contextlib import suppress
from importlib import import_module

from unicli.adapter.steps import walk
from unicli.errors import ReplayMiss, UnicliError
from unicli.heal.draft import Draft, Gap
from unicli.heal.particulars import generalise
from unicli.heal.recall import GoodRun
from unicli.heal.upstream import Upstream


def propose(upstream: Upstream, good_run: GoodRun) -> Draft:
    """With no other call to hold out, some rows are kept from the matchers, unless they need them all."""
    draft = _run_strategies(Draft(upstream, good_run, withhold=not upstream.has_other_calls))
    if draft.gaps and draft.has_withheld:
        whole = _run_strategies(Draft(upstream, good_run, withhold=False))
        draft = whole if len(whole.gaps) < len(draft.gaps) else draft
    return _with_another_request(draft) or draft


def _with_another_request(failed: Draft) -> Draft | None:
    """That a request gives the wrong records may show only once its rows and fields have been tried."""
    requests = [step for step in walk(failed.baseline.steps) if step.spec.effect == "requests"]

    def asks_otherwise(draft: Draft) -> bool:
        return any(draft.current(step).config != step.config for step in requests)

    if not (requests and failed.gaps) or failed.baseline.uses_browser or asks_otherwise(failed):
        return None
    draft = Draft(failed.upstream, failed.good_run, withhold=failed.withhold)
    draft.suspects_requests = True
    return draft if asks_otherwise(_run_strategies(draft)) and not draft.latest().error else None


def _run_strategies(draft: Draft) -> Draft:
    for step in walk(draft.baseline.steps):
        for name in step.spec.repairs:
            module, _, function = name.partition(".")
            try:
                getattr(import_module(f"unicli.heal.strategies.{module}"), function)(draft, step)
            except UnicliError as error:
                draft.gaps.append(Gap(f"step {step.index}", _sentence("No patch can be made", error.message)))
    if (failure := draft.latest().error) and failure.drift and not draft.baseline.uses_browser:
        from unicli.heal.strategies.lines import read_anew

        with suppress(UnicliError):
            read_anew(draft)
    generalise(draft)
    draft.gaps = _still_open(draft)
    if draft.baseline.uses_browser and draft.changes and not draft.gaps:
        from unicli.heal.strategies.flows import ignored_arguments

        draft.gaps = ignored_arguments(draft)
    return draft


def _sentence(lead: str, message: str) -> str:
    return f"{lead}: {message}" + ("" if message.endswith((".", "?")) else ".")


def _still_open(draft: Draft) -> list[Gap]:
    """The gaps that matter, and whatever else still fails. An optional field may just have no value today."""
    latest = draft.latest()
    findings = latest.error.details.get("findings", []) if latest.error else []
    failing = {finding["field"] for finding in findings}
    judged = latest.judgement.seen.readings if latest.judgement else []
    doubted = {one.key for one in latest.judgement.doubts} if latest.judgement else ()
    known = draft.upstream.memory.profile.tallies
    blank = [one for one in judged if one.is_blank]
    suspect = {one.column or one.source for one in blank if one.key in doubted or one.key not in known}
    tolerated = {one.column or one.source for one in blank} - suspect - failing
    gaps = {gap.field: gap for gap in reversed(draft.gaps) if gap.field not in tolerated}
    for one in findings:
        gaps.setdefault(one["field"], Gap(one["field"], _sentence("No repair was found", one["message"])))
    # A draft that may not be run again is unproven, which is not the same as broken.
    if (error := latest.error) and not gaps and not isinstance(error, ReplayMiss):
        gaps["call"] = Gap(f"step {error.details['step']}", _sentence("No repair was found", error.message))
    order = [gap.field for gap in draft.gaps]
    return sorted(gaps.values(), key=lambda gap: order.index(gap.field) if gap.field in order else len(order))
