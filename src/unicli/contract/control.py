"""Settling a doubt by a control: a remembered call, made again.

If upstream has changed, the control is odd too. If it is as it was, then only these arguments are unusual.
"""

from collections.abc import Iterator

from unicli.contract.checks.arguments import ignored
from unicli.contract.comparison import pair_records
from unicli.contract.finding import Finding
from unicli.contract.judge import Judgement
from unicli.contract.profile import ENOUGH_ROWS, RememberedCall
from unicli.contract.sample import Sample

_ABOUT_SIZE = ("lost", "no_rows", "emptied")
_MANY_ROWS = 1000


def controls(judgement: Judgement) -> Iterator[RememberedCall]:
    """The remembered runs that can tell, the best first: they had other rows, and what is now in doubt."""
    now, baseline = judgement.seen.sample, judgement.baseline
    doubted = [one.key for one in judgement.found if one.is_open and one.key]
    doubts_paging = any(one.is_open and one.field == "paginate" for one in judgement.found)
    cases = [
        one for one in reversed(baseline.profile.cases.values()) if one.rows and one is not baseline.same
    ]

    doubts_arguments = any(one.is_open and one.problem == "ignored" for one in judgement.found)

    def rank(case: RememberedCall) -> tuple[bool, ...]:
        cannot_tell = doubts_paging and all(pages < 2 for pages, _ in case.sample.loops.values())
        is_costly = case.rows > max(now.rows, _MANY_ROWS)
        # Rows that these arguments have taken over from other ones are best checked against those.
        is_alike = now.is_like(case.sample) or (
            doubts_arguments and 2 * len(pair_records(case.sample, now)) > len(judgement.seen.rows)
        )
        return cannot_tell, not is_alike, case.doubted is not None, is_costly

    for case in sorted(cases, key=rank):
        had_them = all(key not in case.tallies or case.tallies[key].present for key in doubted)
        differing = now.differing(case.sample)
        is_comparable = bool(differing) and not any(name.startswith("$") for name in differing)
        if had_them and is_comparable and _have_differed(judgement, case.sample):
            yield case


def _have_differed(judgement: Judgement, other: Sample) -> bool:
    """New arguments have only today's rows to show, and those have moved on since `other`."""
    then = judgement.baseline.sample
    return not (then.has_records_of(other) if then.rows else judgement.seen.sample.is_like(other))


def settle_as_refused(judgement: Judgement, control: RememberedCall) -> None:
    """Its rows have passed to these arguments, as when pages that counted from 0 now count from 1."""
    seen, then = judgement.seen, judgement.baseline.sample
    if then.rows and seen.sample.is_like(control.sample) and not then.is_like(control.sample):
        evidence = "these are the rows that other arguments gave, and those are now refused"
        judgement.found.insert(0, ignored(seen, seen.sample.differing(control.sample), evidence, True))


def settle(judgement: Judgement, control: Judgement) -> None:
    others = [one for one in control.found if not one.is_quiet or one.problem == "emptied"]
    settled = [_settled(one, others) if one.is_open else one for one in judgement.found]
    is_decided = any(one.is_certain and one.problem != "ignored" for one in settled)
    # That two calls differed when their cases were saved is no proof that they should today.
    same_rows = None if is_decided or judgement.baseline.profile.is_lent else same_rows_as(control, judgement)
    judgement.found = [same_rows, *settled] if same_rows else settled


def same_rows_as(control: Judgement, judgement: Judgement) -> Finding | None:
    """The finding, if two calls that gave different rows now give the same."""
    seen, then = judgement.seen, control.baseline.sample
    own = judgement.baseline.sample if judgement.baseline.sample.rows else seen.sample
    # One record in two states is no proof that two calls should differ.
    have_differed = _have_differed(judgement, then) and (
        len(seen.rows) >= ENOUGH_ROWS or not pair_records(then, own)
    )
    names = seen.sample.differing(control.seen.sample)
    if names and have_differed and seen.sample.has_records_of(control.seen.sample):
        return ignored(seen, names, "calls that gave different rows now give the same", True)
    return None


def _settled(finding: Finding, others: list[Finding]) -> Finding:
    alike = [
        one
        for one in others
        if one.field == finding.field or (one.problem in _ABOUT_SIZE and finding.problem in _ABOUT_SIZE)
    ]
    if not alike:
        # A field or a list that is not there at all is worth a word, even where it is upstream's way.
        is_notable = finding.is_certain and finding.problem in ("missing", "kind", "lost")
        message = f"{finding.message}, though a remembered call is as it was"
        return finding._replace(message=message, is_certain=False, is_open=False, is_quiet=not is_notable)
    # Two calls that run dry at once are proof, since none has before.
    is_borne_out = any(one.is_certain or one.problem in ("emptied", "no_rows") for one in alike)
    if finding.is_certain or is_borne_out:
        message = f"{finding.message}; a remembered call, made again, shows it too"
        return finding._replace(message=message, is_certain=True, is_quiet=False, is_confirmed=True)
    return finding
