"""Cells whose remembered heading now stands over another column of the table. A reworded one is no drift."""

from collections.abc import Iterator

from unicli.contract.finding import Finding, finding_about
from unicli.contract.observation import Baseline, Observation


def check(seen: Observation, baseline: Baseline) -> Iterator[Finding]:
    for reading in (one for one in seen.reads if one.heading):
        case = baseline.same or next(reversed(baseline.profile.cases.values()), None)
        if case and reading.heading != case.headings.get(reading.key) in reading.headings:
            what = "now stands by another heading, and its own has moved"
            yield finding_about(reading, "displaced", what, "the column that it read")
