"""Cells that now stand in another column of their table. A reworded heading is no drift."""

from collections.abc import Iterator, Mapping

from unicli.contract.finding import Finding, finding_about
from unicli.contract.observation import Baseline, Observation
from unicli.pipeline.readings import Reading, ReadingKey


def check(seen: Observation, baseline: Baseline) -> Iterator[Finding]:
    case = baseline.same or next(reversed(baseline.profile.cases.values()), None)
    remembered = case.headings if case else {}
    for reading in seen.reads:
        if reading.heading and remembered.get(reading.key, reading.heading) != reading.heading:
            yield from _in_another_place(reading, remembered, seen, baseline)


def _in_another_place(
    reading: Reading, remembered: Mapping[ReadingKey, str], seen: Observation, baseline: Baseline
) -> Iterator[Finding]:
    from unicli.values.places import Place

    then, now = Place.parse(remembered[reading.key]), Place.parse(reading.heading)
    lost, gained = {*then.labels} - {*now.labels}, {*now.labels} - {*then.labels}
    of_others = {label for one in remembered.values() for label in Place.parse(one).labels}
    if not lost.isdisjoint(reading.headings):
        yield _finding(reading, "now stands by another heading, and its own has moved")
    elif lost and gained & of_others:
        yield _finding(reading, "now stands by the heading of another column")
    elif reading.column not in seen.cells or baseline.has_held(reading.column):
        return
    elif then.unit and now.unit and then.unit != now.unit:
        if reading.column not in baseline.profile.edited(seen.recipes):
            yield finding_about(reading, "magnitude", "stands under a heading with another unit", "its unit")
    elif baseline.same and 0 < then.width != now.width > 0 and (lost or gained or not now.labels):
        what = f"is read by its position in a row of {now.width} cells, which had {then.width}"
        has_another_form = bool(then.form and now.form) and then.form != now.form
        yield _finding(reading, what + ", and has another form" * has_another_form, has_another_form)


def _finding(reading: Reading, what: str, is_certain: bool = True) -> Finding:
    return finding_about(reading, "displaced", what, "the column that it read", is_certain)
