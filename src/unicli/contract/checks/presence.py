"""A path, a selector or a column that finds nothing, where memory says that it should."""

from collections.abc import Iterator

from unicli.contract.checks.kinds import in_words
from unicli.contract.finding import Finding, finding_about
from unicli.contract.norms import chance_of
from unicli.contract.observation import Baseline, Observation
from unicli.contract.profile import ENOUGH_ROWS, Tally
from unicli.pipeline.readings import Reading

_TOO_UNLIKELY = 0.0005
_UNLIKELY = 0.05


def check(seen: Observation, baseline: Baseline) -> Iterator[Finding]:
    for reading in (one for one in baseline.telling(seen) if one.is_blank):
        known, before = baseline.known(reading), baseline.before(reading)
        beside = [one for one in seen.feeding(reading.column) if reading.source and one.at == reading.at]
        if reading.is_optional and not (
            before.present and (before.present >= ENOUGH_ROWS or _is_same_record(reading, seen, baseline))
        ):
            continue  # only the same arguments can show that it has gone
        if reading.miss or (known.present and reading.finds_rows):
            from unicli.contract.checks.empties import finding_for, missed

            yield from finding_for(reading, seen, baseline) if known.present else [missed(reading)]
        elif known.present and not any(_has_taken_over(one, baseline) for one in beside):
            yield from _gone(reading, known, before, baseline, seen)
        elif not known.rows:
            # A path that is new to memory is a failure only if it has cost the command all its rows.
            had_rows = bool(baseline.same and baseline.same.rows)
            is_certain = seen.is_finished and not seen.rows and had_rows and not reading.column
            if is_certain or (reading.source and not any(one.present for one in beside)):
                yield _missing(reading, known, is_certain)
        elif _is_never_found(reading, known, beside) and reading.column not in baseline.profile.waived:
            finding = _missing(reading, known, True)
            yield finding._replace(message=f"{finding.message}, and has never had a value", is_certain=False)


def _is_never_found(reading: Reading, known: Tally, beside: list[Reading]) -> bool:
    """As with a typo. A key that is there and null is no such sign."""
    is_not_there = reading.absent == reading.rows or reading.is_scraped
    fills_a_column = bool(reading.column and reading.source)
    return fills_a_column and is_not_there and not known.present and not any(one.present for one in beside)


def _has_taken_over(alternative: Reading, baseline: Baseline) -> bool:
    """Whether another path of the expression fills in. One that was always there is only a fallback."""
    known = baseline.profile.tallies.get(alternative.key)
    if alternative.is_computed or known is None or not alternative.present:
        return False
    return not known.present or (known.longest_gap > 0 and alternative.present == alternative.rows)


def _gone(
    reading: Reading, known: Tally, before: Tally, baseline: Baseline, seen: Observation
) -> Iterator[Finding]:
    always_there = known.present == known.rows
    # A null is a value that upstream chose to send, so it is weaker evidence than a key that has gone.
    is_null = not reading.absent and not reading.is_scraped
    key_vanished = reading.absent == reading.rows and not known.absent
    chance = _chance_of_gap(reading, known)
    too_unlikely = reading.rows > 2 * known.longest_gap and chance < _TOO_UNLIKELY
    if not before.present:
        is_certain = (
            reading.rows >= ENOUGH_ROWS
            and not is_null
            and (too_unlikely or (known.rows >= ENOUGH_ROWS and (always_there or key_vanished)))
        )
    elif is_null and (
        reading.rows < ENOUGH_ROWS
        or reading.key in baseline.profile.pending
        or _have_changed_state(reading, seen, baseline)
    ):
        is_certain = always_there and _is_same_record(reading, seen, baseline, 0.99)
    else:
        is_same_record = before.present == before.rows and (
            _is_same_record(reading, seen, baseline)
            or (not is_null and _have_lost_it(reading, seen, baseline))
        )
        is_certain = always_there or key_vanished or too_unlikely or is_same_record
    finding = _missing(reading, known, is_certain)._replace(
        is_open=not before.present or (reading.rows < ENOUGH_ROWS and not baseline.comparison.pairs)
    )
    if is_certain or always_there or (chance < _UNLIKELY and reading.rows > 2 * known.longest_gap):
        yield finding
    elif reading.key in baseline.profile.pending and not is_null:  # nor did the call before this one have it
        yield finding.quiet()


def _have_changed_state(reading: Reading, seen: Observation, baseline: Baseline) -> bool:
    """Whether some other word of the same records has changed too, as when jobs are queued again."""
    return any(
        name != reading.column
        and column.sketch.filled
        and not column.sketch.is_numeric
        and moved.changed > moved.pairs / 2
        for name, column in seen.sample.columns.items()
        for moved in [baseline.moved(name)]
    )


def _have_lost_it(reading: Reading, seen: Observation, baseline: Baseline) -> bool:
    """Whether several of the records that had it are still there, though the list has moved on."""
    moved = baseline.comparison.movements.get(reading.column)
    return bool(moved and moved.pairs > 1) and not _have_changed_state(reading, seen, baseline)


def _chance_of_gap(reading: Reading, known: Tally) -> float:
    rows = min(reading.rows, 500)
    return chance_of(rows, rows, 1 - known.present / known.rows, known.rows)


def _is_same_record(reading: Reading, seen: Observation, baseline: Baseline, share: float = 0.7) -> bool:
    """Whether nearly all the other columns hold just what they held. A counter or two may have moved on."""
    then, now = baseline.sample.marks, seen.marks
    others = [name for name in now if name != reading.column and (now[name] + then.get(name, "")).strip()]
    had_it = bool(then.get(reading.column, "?").strip())
    return (
        had_it
        and bool(others)
        and sum(name in then and now[name].startswith(then[name]) for name in others) > share * len(others)
    )


def _missing(reading: Reading, known: Tally, is_certain: bool) -> Finding:
    if reading.finds_rows:
        return finding_about(reading, "no_rows", "matches nothing", reading.source, is_certain)
    rows = "the only row" if reading.rows == 1 else f"all {reading.rows} rows"
    usual = f"{in_words(known.kinds)}, as in {known.present} of {known.rows} earlier rows"
    what = f"is missing in {rows}"
    return finding_about(reading, "missing", what, usual if known.present else "a value", is_certain)
