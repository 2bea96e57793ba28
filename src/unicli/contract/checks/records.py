"""What became of the records that the last run held too: a common factor, a swap or a rewrite."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import permutations
from math import log10
from operator import itemgetter, methodcaller

from unicli.contract.comparison import Movement
from unicli.contract.finding import Finding, times
from unicli.contract.norms import Norm
from unicli.contract.observation import Baseline, Observation
from unicli.contract.sample import BLANK_MARK, marks_of
from unicli.values.sketch import Sketch
from unicli.values.traits import AGO, FRACTION, ZERO

_LONGEST_AFFIX = 200
_SURELY_INVERTED = 8
_ENOUGH_POINTS = 5


def check(seen: Observation, baseline: Baseline) -> Iterator[Finding]:
    columns = list(baseline.columns(seen))
    steady = baseline.comparison.steady_columns()
    for (name, *_), (holder, *_) in permutations(columns, 2):
        if _displaced(name, holder, baseline):
            yield seen.finding(name, "displaced", f"now holds what `{holder}` held", "its own values", True)
    for name, column, norm in columns:
        moved = baseline.moved(name)
        if moved.changed - moved.blanked < 0.8 * moved.pairs or not moved.pairs:
            continue
        among = f"{moved.changed} of {moved.pairs} unchanged records"
        if _has_lost_its_amount(name, len(steady), baseline):
            yield seen.finding(
                name, "hollow", "is 0, and all else is as it was", "the value that it had", True
            )
        elif not _has_common_factor(moved, norm) and (slope := _conversion(name, baseline)):
            what = f"follows from what it was by one formula, with a factor of {slope:.2g}, on {among}"
            yield seen.finding(name, "magnitude", what, "the values that it had", True)
        elif (is_certain := _has_common_factor(moved, norm)) is not None:
            what = f"is {times(moved.shift)} what it was, on {among}"
            yield seen.finding(name, "magnitude", what, "the values that it had", is_certain)
        elif _is_inverted(name, baseline) and steady:
            what = f"has its two values the other way round, on {among}"
            is_certain = moved.pairs >= _SURELY_INVERTED or norm["changed"].runs >= 2
            yield seen.finding(name, "rewritten", what, "the values that it had", is_certain)
        elif how := _common_rewrite(name, seen, baseline):
            what = f"has {how}, on {among}{baseline.examples(name)}"
            yield seen.finding(name, "rewritten", what, "the values that it had", True)
        elif (is_certain := _is_rewritten(moved, norm, column.sketch, len(steady))) is not None:
            what = f"is no longer what it was, on {among}{baseline.examples(name)}"
            yield seen.finding(name, "rewritten", what, "the values that it had", is_certain)


def holds_what(name: str, holder: str, baseline: Baseline) -> bool:
    """Whether the column now has what `holder` had, in the records where the two differed."""
    comparison = baseline.comparison
    if name not in comparison.shared or holder not in comparison.shared:
        return False
    own, held = (comparison.then.columns[one].marks for one in (name, holder))
    now = comparison.now.columns[name]
    differing = [(old, new) for old, new in comparison.pairs if own[old] != held[old] != BLANK_MARK]
    taken = [held[old] for old, new in differing if now.marks[new] == held[old]]
    # Small numbers meet by chance.
    least = 3 if now.sketch.is_numeric and (now.sketch.size or 0) < 1 else min(2, comparison.now.rows)
    return len(taken) >= 0.6 * len(differing) and len(set(taken)) >= least


def _displaced(name: str, holder: str, baseline: Baseline) -> bool:
    """One column alone may rightly hold another's: today's `previous` is yesterday's `current`."""
    changed = baseline.norm(name)["changed"]
    held_still = changed.runs > 0 and changed.high <= 0.3 and baseline.moved(name).pairs >= 3
    sizes = [baseline.then(one).size or 0 for one in (name, holder) if baseline.then(one).is_numeric]
    were_unlike = len(sizes) == 2 and abs(sizes[0] - sizes[1]) > 0.4 and baseline.moved(name).pairs >= 3
    if holds_what(name, holder, baseline) and (
        held_still or were_unlike or holds_what(holder, name, baseline)
    ):
        return True
    return _have_swapped_sizes(name, holder, baseline) or _have_swapped_sizes(holder, name, baseline)


def _have_swapped_sizes(one: str, other: str, baseline: Baseline) -> bool:
    """One was always the larger, by a steady margin, and is now the smaller by that margin."""
    usual, gap = baseline.norm(one)[f"gap to {other}"], baseline.comparison.gaps(one).get(other)
    if gap is None or usual.runs < 2 or usual.low * usual.high <= 0:
        return False
    sketches = [baseline.comparison.now.columns[name].sketch for name in (one, other)]
    luck = sum(sketch.spread**2 / sketch.distinct for sketch in sketches) ** 0.5
    is_mirrored = usual.distance(-gap) < 0.35 * abs(usual.mean)
    has_leapt = usual.distance(gap) > max(0.25 + 0.5 / usual.runs, 1.2 * (usual.high - usual.low), 2 * luck)
    return (
        is_mirrored
        and has_leapt
        and all(baseline.moved(name).changed >= baseline.moved(name).pairs / 2 for name in (one, other))
    )


def _has_lost_its_amount(name: str, steady: int, baseline: Baseline) -> bool:
    """In a lone record. A count may run down to 0, but a measure would not get there by itself."""
    now, norm = baseline.comparison.now, baseline.norm(name)
    is_zero = now.rows == 1 and now.columns[name].sketch.share(ZERO) and not norm[f"count of {ZERO}"].total
    return bool(is_zero and baseline.then(name).share(FRACTION)) and 0 < steady == len(now.columns) - 1


def _has_common_factor(moved: Movement, norm: Norm) -> bool | None:
    """True if it is certain, False if it is in doubt, and None if there is no sign of one."""
    ratios, shift = moved.ratios, abs(moved.shift)
    if not ratios or shift < max(0.02, 2 * norm["shift"].high):
        return None
    tenth = len(ratios) // 10
    scatter = ratios[-1 - tenth] - ratios[tenth]
    distinct = min(moved.distinct, len(ratios))
    if scatter < 0.0005 and abs(shift - round(shift)) < 0.0005 and round(shift) >= 2:
        return True  # a decimal point has moved
    if distinct < 3:
        return None
    if scatter < 0.03 * shift + 0.002:
        return _is_another_unit(shift) or (norm["changed"].runs >= 3 and not norm["changed"].high)
    if scatter < 0.6 * shift and shift > 0.25:
        return shift > 0.25 + 2 * max(0, 2 - norm["shift"].runs) / 3 and shift > 3 * norm["shift"].high
    return None


def _is_another_unit(shift: float, leeway: float = 0.05) -> bool:
    """Whether a factor, as its power of ten, is too large for a rise in prices and too odd for a sale."""
    return shift > 0.17 and not (shift < 0.31 and abs(20 * 10**-shift - round(20 * 10**-shift)) < leeway)


def _conversion(name: str, baseline: Baseline) -> float:
    """The slope, if old and new numbers lie on one line but for their rounding, as °C and °F do."""
    comparison = baseline.comparison
    then, now = (one.columns[name].numbers.split(",") for one in (comparison.then, comparison.now))
    cells = [(then[old], now[new]) for old, new in comparison.pairs if old < len(then) and new < len(now)]
    points = [(float(old), float(new)) for old, new in cells if old and new]
    if len({old for old, _ in points}) < _ENOUGH_POINTS or baseline.norm(name)["shift"].high > 0.1:
        return 0
    (low, start), (high, end) = min(points), max(points)
    if (slope := (end - start) / (high - low)) <= 0:
        return 0
    # No sale moves the zero. Without that sign, a rounded slope must be well clear of any discount.
    has_another_zero = abs(start - slope * low) > max(abs(start), abs(end)) / 4
    if not _is_another_unit(abs(log10(slope)), 0 if has_another_zero else 0.25):
        return 0
    before, after = (
        10 ** -max(len(one.partition(".")[2]) for one in side) for side in zip(*cells, strict=True)
    )
    rounding = after + slope * before / 2
    is_on_it = all(abs(start + slope * (old - low) - new) <= rounding for old, new in points)
    return slope if is_on_it and end - start >= 8 * rounding else 0


def _is_inverted(name: str, baseline: Baseline) -> bool:
    """A flag that has come to mean its opposite. A failover flips two records, and not a whole list."""
    comparison = baseline.comparison
    then, now = (one.columns[name].marks for one in (comparison.then, comparison.now))
    turns = Counter((then[old], now[new]) for old, new in comparison.pairs)
    are_opposite = len(turns) == 2 and all(old != new and (new, old) in turns for old, new in turns)
    return are_opposite and min(turns.values()) >= 2 and baseline.norm(name)["changed"].high <= 0.3


def _common_rewrite(name: str, seen: Observation, baseline: Baseline) -> str:
    """The one change that all the texts have undergone, which is no news about any record."""
    pairs, then = baseline.comparison.pairs, baseline.sample.columns[name].marks
    cells = [(then[old], seen.texts[name][new]) for old, new in pairs if then[old] != BLANK_MARK]
    texts = [text for _, text in cells]
    # A link that is written in another way may lead to the same place, and the old one nowhere.
    is_a_link = "://" in texts[0] or any(one.source.endswith(("@href", "@src")) for one in seen.feeding(name))
    # States come and go, so some records have another one now. A digit may be gained as time passes.
    are_states = 2 * len(set(texts)) <= len(texts) and not any(map(str.isdigit, "".join(texts)))
    if is_a_link or not (are_states or baseline.norm(name)["changed"].high <= 0.3):
        return ""
    from unicli.values.words import shared_start

    start, end = (len(shared_start([one[::way][:_LONGEST_AFFIX] for one in texts])) for way in (1, -1))
    parts = [*((n, 0) for n in range(1, start + 1)), *((0, n) for n in range(1, end + 1)), (start, end)]
    ways: list[tuple[str, Callable[[str], str]]]
    ways = [("another letter case", case) for case in (str.lower, str.upper, str.title, str.capitalize)]
    ways += [("lost its `./`", "./{}".format)]
    ways += [("gained the same text", itemgetter(slice(first, -last or None))) for first, last in parts]
    if seen.sample.columns[name].sketch.is_numeric:
        ways = [("another decimal mark", methodcaller("translate", str.maketrans(".,", ",.")))]

    def restores(undo: Callable[[str], str]) -> bool:
        mark_of = {text: marks_of([undo(text)], baseline.memory.key) for text in set(texts)}
        restored = [mark for mark, text in cells if mark_of[text] == mark]
        if are_states:
            return len(set(restored)) >= 2 and len(restored) >= 0.6 * len(cells)
        return len(set(restored)) >= 3 and len(restored) == len(cells)

    return next((how for how, undo in ways if restores(undo)), "")


def _is_rewritten(moved: Movement, norm: Norm, sketch: Sketch, steady: int) -> bool | None:
    """As `_has_common_factor`. Counters, times and states may all move at once, after a quiet spell."""
    changed = norm["changed"]
    if moved.distinct < 3 or changed.high > 0.3 or sketch.is_counter:
        return None
    is_moving_kind = sketch.is_numeric or any(
        trait == AGO or trait.startswith("a date") for trait in sketch.traits
    )
    if is_moving_kind:
        return None if changed.runs < 2 or changed.high > 0.1 else changed.runs >= 8 and not changed.high
    if changed.runs >= 2 and changed.high <= 0.1 and steady:
        return moved.distinct >= 4
    return False if steady >= (1 if moved.distinct >= 8 else 2) and not changed.high else None
