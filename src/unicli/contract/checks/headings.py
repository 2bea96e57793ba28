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
    elif reading.column not in seen.cells or _has_held(reading, baseline):
        return
    elif then.unit and now.unit and then.unit != now.unit:
        if reading.column not in baseline.profile.edited(seen.recipes):
            yield finding_about(reading, "magnitude", "stands under a heading with another unit", "its unit")
    elif baseline.same and 0 < then.width != now.width > 0 and (lost or gained or not now.labels):
        what = f"is read by its position in a row of {now.width} cells, which had {then.width}"
        has_another_form = bool(then.form and now.form) and then.form != now.form
        yield _finding(reading, what + ", and has another form" * has_another_form, has_another_form)


def _has_held(reading: Reading, baseline: Baseline) -> bool:
    moved = baseline.comparison.movements.get(reading.column)
    return bool(moved and moved.pairs and 2 * moved.changed <= moved.pairs)


def keeps_its_heading(column: str, seen: Observation, baseline: Baseline) -> bool:
    """Whether a column of numbers is read under its remembered heading, which no other column has."""
    readings = [one for one in seen.feeding(column) if one.heading]
    if not (baseline.same and len(readings) == 1 and baseline.then(column).is_numeric):
        return False
    from unicli.values.places import Place

    now = Place.parse(readings[0].heading)
    earlier = [Place.parse(one) for key, one in baseline.same.headings.items() if key.column == column]
    return any(readings[0].headings.count(label) == 1 for label in now.labels) and any(
        (then.labels, then.unit) == (now.labels, now.unit)
        and (then.form == now.form or not (then.form and now.form))
        for then in earlier
    )


def _finding(reading: Reading, what: str, is_certain: bool = True) -> Finding:
    return finding_about(reading, "displaced", what, "the column that it read", is_certain)
