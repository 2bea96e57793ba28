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
            yield from _in_another_place(reading, remembered, baseline)


def _in_another_place(
    reading: Reading, remembered: Mapping[ReadingKey, str], baseline: Baseline
) -> Iterator[Finding]:
    from unicli.values.places import Place

    then, now = Place.parse(remembered[reading.key]), Place.parse(reading.heading)
    lost, gained = {*then.labels} - {*now.labels}, {*now.labels} - {*then.labels}
    of_others = {label for one in remembered.values() for label in Place.parse(one).labels}
    if not lost.isdisjoint(reading.headings):
        yield _finding(reading, "now stands by another heading, and its own has moved")
    elif lost and gained & of_others:
        yield _finding(reading, "now stands by the heading of another column")
    elif baseline.same and 0 < then.width != now.width > 0 and (lost or gained or not now.labels):
        # No heading speaks for this position, so only its records can.
        moved = baseline.comparison.movements.get(reading.column)
        if moved and not (moved.pairs and 2 * moved.changed <= moved.pairs):
            what = f"is read by its position in a row of {now.width} cells, which had {then.width}"
            has_another_form = bool(then.form and now.form) and then.form != now.form
            yield _finding(reading, what + ", and has another form" * has_another_form, has_another_form)


def _finding(reading: Reading, what: str, is_certain: bool = True) -> Finding:
    return finding_about(reading, "displaced", what, "the column that it read", is_certain)
