"""A list that has lost most of its rows, or repeats them."""

from collections.abc import Iterator

from unicli.contract.finding import Finding
from unicli.contract.norms import LIST, Norm
from unicli.contract.observation import Baseline, Observation
from unicli.contract.profile import ENOUGH_ROWS

_STEADY_ROWS, _LONG_LIST = 10, 25
#: So many changes of size show how a list behaves.
_ENOUGH_STEPS = 8


def check(seen: Observation, baseline: Baseline) -> Iterator[Finding]:
    now, then, norm = len(seen.rows), baseline.sample.rows, baseline.norm(LIST)
    sizes, share, usual = norm["rows"], seen.sample.repeats, norm["repeats"]
    message = f"there are {now} row(s), where " + (
        f"the same call gave {then}" if then else f"every call gave {sizes.low:g} or more"
    )
    if (is_certain := _has_fallen(now, then, norm)) is not None:
        is_certain = is_certain or (not now and sizes.low > 0 and _has_vanished(seen, baseline))
        yield seen.finding_about_rows(
            "lost", message, f"about {then} rows", is_certain and not seen.says_no_rows
        )
    if (
        not now
        and then >= ENOUGH_ROWS - 1
        and sizes.low
        and all(kept for kept, _ in seen.run.filters.values())
    ):
        # One call may run dry. That a second does so at the same time is another matter.
        yield seen.finding_about_rows("emptied", message, "rows", False).quiet()
    elif not then and sizes.runs >= 2 and (now <= sizes.low / 4 >= 2 or (not now and sizes.low)):
        yield seen.finding_about_rows("lost", message, "rows", False).quiet()
    if usual.runs and now >= 4 and usual.high < 0.25 and share >= usual.high + 0.4:
        message = f"{share:.0%} of the rows repeat an earlier one, where at most {usual.high:.0%} did"
        yield seen.finding_about_rows("repeated", message, "rows that differ", now >= 6)


def _has_vanished(seen: Observation, baseline: Baseline) -> bool:
    """Whether upstream sent a long list, before any `limit`, and now nothing. A few rows may run out."""
    tallies = baseline.same.tallies.values() if baseline.same else ()
    return not seen.run.filters and max((one.rows for one in tallies), default=0) >= _LONG_LIST


def _has_fallen(now: int, then: int, norm: Norm) -> bool | None:
    """True if it is certain, False if it is in doubt, and None if the list has done as much before."""
    sizes, growth, kept = norm["rows"], norm["growth"], (now + 1) / (then + 1)
    if then < 8 or now > then / 2 or (now >= sizes.low and kept > growth.low / 2):
        return None
    is_known = growth.runs >= _ENOUGH_STEPS
    # A list that is cut to a page, or that names a fixed set, keeps its size while its rows change.
    is_fixed = sizes.runs >= 3 and sizes.low == sizes.high
    if then >= _STEADY_ROWS and (is_fixed or (is_known and growth.low >= 0.6)):
        return kept <= 0.3
    if is_known and growth.low > 0.4 and kept < min(growth.low**3, 0.15) and now < sizes.low / 2:
        return True
    return False if kept <= 0.3 and (not growth.runs or kept < growth.low**2) else None
