"""Two samples of one command, side by side: which records both hold, and how each column moved."""

from collections.abc import Sequence
from itertools import islice
from math import log10, prod

from unicli.contract.norms import LIST, Measures
from unicli.contract.sample import BLANK_MARK, MARKS, Sample, SampledColumn
from unicli.tuples import NamedTuple
from unicli.values.pairing import Match, RowKeys, one_to_one

#: A share of fewer cells than this says nothing about how high a share can get.
TELLING_CELLS = 4
_MOST_GAPS = 4
#: More pairs than this are never chance, and nor are pairs that chance would give more rarely than that.
_MOST_BY_CHANCE, _NO_CHANCE = 4, 0.002


class Movement(NamedTuple):
    """What became of a column's filled cells, in the records that both runs hold."""

    pairs: int = 0
    changed: int = 0
    blanked: int = 0
    #: The log10 of now over then, for each number that is not zero in either; sorted.
    ratios: Sequence[float] = ()
    #: How many different values they were.
    distinct: int = 0

    @property
    def shift(self) -> float:
        return self.ratios[len(self.ratios) // 2] if self.ratios else 0


class Comparison:
    def __init__(self, then: Sample, now: Sample) -> None:
        """`then` is empty if these arguments are new."""
        self.then, self.now = then, now
        self.shared = [name for name in now.columns if name in then.columns]
        #: Positions in the samples, then and now, that hold the same record.
        self.pairs = pair_records(then, now)
        self.movements = {name: self._movement(name) for name in now.columns}

    def _movement(self, name: str) -> Movement:
        if name not in self.shared:
            return Movement()
        then, now = self.then.columns[name], self.now.columns[name]
        pairs = [(old, new) for old, new in self.pairs if then.marks[old] != BLANK_MARK]
        marks = [(then.marks[old], now.marks[new]) for old, new in pairs]
        before, after = (dict(enumerate(one.numbers.split(","))) for one in (then, now))
        numbers = [(float(before.get(old) or 0), float(after.get(new) or 0)) for old, new in pairs]
        return Movement(
            len(pairs),
            sum(old != new for old, new in marks),
            sum(new == BLANK_MARK for _, new in marks),
            sorted(log10(abs(new)) - log10(abs(old)) for old, new in numbers if old and new),
            len({old for old, _ in marks}),
        )

    def steady_columns(self) -> list[str]:
        """Those that tell the shared records apart, and have not changed."""
        return [
            name
            for name, moved in self.movements.items()
            if moved.distinct >= min(2, len(self.pairs)) and moved.changed <= 0.2 * moved.pairs > 0
        ]

    def measures(self) -> Measures:
        """What the present run teaches."""
        then, now = self.then, self.now
        whole = {"rows": now.rows} | {f"echo {name}": share for name, share in now.echoes.items()}
        if now.rows >= TELLING_CELLS:
            whole["repeats"] = now.repeats
        if then.rows:
            whole |= {"growth": (now.rows + 1) / (then.rows + 1), "paired": len(self.pairs) > 0}
        return {LIST: whole} | {name: self._measures_of(name) for name in now.columns}

    def _measures_of(self, name: str) -> dict[str, float]:
        sketch, moved = self.now.columns[name].sketch, self.movements[name]
        measures: dict[str, float] = {"cells": sketch.cells, "filled": sketch.filled}
        for trait, count in sketch.traits.items():
            measures[f"count of {trait}"] = count
            if sketch.among(trait) >= TELLING_CELLS:
                measures[f"share of {trait}"] = sketch.share(trait)
        measures["distinct"] = sketch.distinct
        if sketch.filled >= TELLING_CELLS:
            measures |= {f"gap to {other}": gap for other, gap in self.gaps(name).items()}
            measures["variety"] = sketch.distinct / sketch.filled
        if sketch.ascending is not None:
            measures["ascending"] = sketch.ascending
        if sketch.size is not None:
            measures[sketch.scale] = sketch.size
            if (step := self.step(name)) is not None:
                measures[f"step in {sketch.scale}"] = abs(step)
        if moved.pairs:
            measures["pairs"] = moved.pairs
            measures["changed"] = moved.changed / max(moved.pairs, 3)
            if len(moved.ratios) > 2 or len(moved.ratios) == self.now.rows:
                measures["shift"] = abs(moved.shift)
        return measures

    def gaps(self, name: str) -> dict[str, float]:
        """How far the column's typical size lies above that of each of the next columns like it."""
        sketch = self.now.columns[name].sketch
        later = list(self.now.columns.items())[list(self.now.columns).index(name) + 1 :]
        gaps = (
            (other, sketch.size - size)
            for other, (_, like, *_) in later
            if sketch.size is not None and (size := like.size) is not None
            if like.scale == sketch.scale and like.filled >= TELLING_CELLS and not like.is_counter
        )
        return dict(islice(gaps, _MOST_GAPS))

    def step(self, name: str) -> float | None:
        """How far the column's typical size has moved, in powers of ten."""
        then = self.then.columns[name].sketch if name in self.shared else None
        now = self.now.columns[name].sketch
        if not then or then.size is None or now.size is None or then.is_numeric != now.is_numeric:
            return None
        return now.size - then.size


def pair_records(then: Sample, now: Sample) -> list[tuple[int, int]]:
    """A value that one row has in each run suggests a pair, and the pair's other cells settle it."""
    names = [name for name in now.columns if name in then.columns]
    if then.rows == now.rows == 1:
        held = {then.columns[name].marks for name in names} - {BLANK_MARK}
        naming = [now.columns[name] for name in names if not now.columns[name].sketch.is_numeric]
        return [(0, 0)] if 2 * sum(one.marks in held for one in naming) >= len(naming) else []
    weights = [_weight_as_key(then.columns[name], now.columns[name]) for name in names]

    def keys(sample: Sample) -> RowKeys:
        columns = ([f"{n}{mark}" for mark in sample.columns[name].marks] for n, name in enumerate(names))
        return RowKeys(
            zip(*columns, strict=False), lambda key: weights[int(key[:-1])] * (key[-1] != BLANK_MARK)
        )

    def has_enough_in_common(match: Match) -> bool:
        """Where few rows pair, one value in common is chance, and so is a small number at the same rank."""
        alike = sum(then.columns[one].marks[match.old] == now.columns[one].marks[match.new] for one in names)
        keyed = (int(key[:-1]) for key in match.keys)
        return (
            alike > 1 and sum(weights[n] for n in keyed if not now.columns[names[n]].sketch.is_counter) >= 1
        )

    matches = one_to_one(match for match in keys(then).matches(keys(now)) if match.weight >= 1)
    if len(names) > 2 and 2 * len(matches) < min(
        len(then.columns[names[0]].marks), len(now.columns[names[0]].marks)
    ):
        matches = list(filter(has_enough_in_common, matches))
    if len(matches) <= _MOST_BY_CHANCE and _chance_of(matches, then, now, weights.count(1)) > _NO_CHANCE:
        return []
    return sorted((match.old, match.new) for match in matches)


def _chance_of(matches: Sequence[Match], then: Sample, now: Sample, key_columns: int) -> float:
    """How often runs with no record in common would pair as well, since two values can share a mark."""
    columns = [
        (then.columns[name].marks, one.marks) for name, one in now.columns.items() if name in then.columns
    ]
    chance = 1.0
    for count, match in enumerate(matches, 1):
        if len(match.keys) > 1:
            return 0
        shares = (
            after.count(mark) / len(after)
            for before, after in columns
            if (mark := before[match.old]) == after[match.new] and before.count(mark) + after.count(mark) > 2
        )
        collisions = key_columns * len(columns[0][0]) * len(columns[0][1]) / len(MARKS)
        chance *= collisions * prod(shares) / count
    return chance


def _weight_as_key(then: SampledColumn, now: SampledColumn) -> float:
    """1 if one shared value pairs two rows. A rank pairs any lists, and small numbers meet by chance."""
    before, after, sketch = set(then.marks), set(now.marks), now.sketch
    if sketch.is_counter:
        return 0.4
    is_telling = (
        not sketch.is_numeric or (sketch.size or 0) > 3 or len(before & after) >= max(4, 0.8 * len(after))
    )
    return 1 if then.is_unique and now.is_unique and is_telling else 0.6
