"""An argument that has stopped having its effect: a search word, a filter or a page number."""

from collections.abc import Iterator

from unicli.contract.finding import Finding
from unicli.contract.norms import LIST
from unicli.contract.observation import Baseline, Observation
from unicli.contract.profile import ENOUGH_ROWS


def check(seen: Observation, baseline: Baseline) -> Iterator[Finding]:
    if seen.rows:
        yield from _no_longer_shown(seen, baseline)
        yield from _answering_another_call(seen, baseline)


def ignored(seen: Observation, names: list[str], evidence: str, is_certain: bool) -> Finding:
    listed = " or ".join(f"`{name}`" for name in names)
    message = f"upstream {'ignores' if is_certain else 'may be ignoring'} {listed}: {evidence}"
    return seen.finding_about_rows(
        "ignored", message, f"rows that go by {listed}", is_certain, f"args.{names[0]}"
    )


def _no_longer_shown(seen: Observation, baseline: Baseline) -> Iterator[Finding]:
    now, then = seen.sample, baseline.sample
    if any(not one.sketch.filled and baseline.then(name).filled for name, one in now.columns.items()):
        return  # the word may have stood in the column that has gone
    for name, share in now.echoes.items():
        usual = baseline.norm(LIST)[f"echo {name}"]
        is_the_rule = usual.runs >= 2 and usual.low >= 0.9
        before = then.echoes.get(name, 0) if then.rows else usual.low * is_the_rule
        if before >= 0.9 and share <= 0.6 and (is_the_rule or then.rows >= ENOUGH_ROWS):
            has_held = usual.low >= 0.8 or not share
            is_certain = bool(then.rows) and has_held and now.rows * (1 - share) >= min(2, then.rows)
            evidence = f"its value shows in {share:.0%} of the rows, where it showed in {before:.0%}"
            yield ignored(seen, [name], evidence, is_certain)


def _answering_another_call(seen: Observation, baseline: Baseline) -> Iterator[Finding]:
    """Rows that are not this call's, and may be what upstream now gives to every call."""
    now, then = seen.sample, baseline.sample
    others = [case.sample for case in baseline.profile.cases.values() if now.differing(case.sample)]
    if not others or 2 * len(baseline.comparison.pairs) > now.rows:
        return
    twin = next(
        (other for other in others if now.has_records_of(other) and not then.has_records_of(other)), None
    )
    if twin and then.rows:
        evidence = "these are the rows that other arguments gave, and they used to differ"
        yield ignored(seen, now.differing(twin), evidence, min(now.rows, then.rows) >= ENOUGH_ROWS)
    elif 2 * len(baseline.comparison.pairs) > max(map(len, now.marks.values()), default=0):
        return  # a list that is longer than its sample, and much as it was
    elif twin := twin or next(filter(now.is_like, others), None):
        yield ignored(seen, now.differing(twin), "other arguments gave such rows", False).quiet()
    elif then.rows and baseline.norm(LIST)["paired"].low >= bool(baseline.norm(LIST)["paired"].runs):
        yield ignored(seen, now.differing(others[-1]), "the rows are all new", False).quiet()
