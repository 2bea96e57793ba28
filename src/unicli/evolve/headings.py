"""What a table's headings, or a lone record's labels, say about a column whose selector was edited."""

from collections.abc import Iterator, Sequence

from unicli.contract.judge import Judgement
from unicli.values.places import Place


def keeps_its_heading(judgement: Judgement, column: str) -> bool:
    """Whether a column of numbers is read under its remembered heading, which no other column has."""
    return judgement.baseline.then(column).is_numeric and any(
        (then.labels, then.unit) == (now.labels, now.unit)
        and (then.form == now.form or not (then.form and now.form))
        and any(headings.count(label) == 1 for label in now.labels)
        for then, now, headings in _places(judgement, column)
    )


def has_left_its_heading(judgement: Judgement, column: str) -> bool:
    """Whether its heading is still there, over other cells than those that it reads."""
    return not judgement.baseline.has_held(column) and any(
        not ({*then.labels} - {*now.labels}).isdisjoint(headings)
        for then, now, headings in _places(judgement, column)
    )


def _places(judgement: Judgement, column: str) -> Iterator[tuple[Place, Place, Sequence[str]]]:
    """Where it stood, where it stands, and all the headings of today."""
    readings = [one for one in judgement.seen.feeding(column) if one.heading]
    if (same := judgement.baseline.same) and len(readings) == 1:
        for key, then in same.headings.items():
            if key.column == column:
                yield Place.parse(then), Place.parse(readings[0].heading), readings[0].headings
