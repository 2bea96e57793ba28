"""Giving lost fields their new columns, one to one."""

from collections.abc import Sequence
from functools import cache

from unicli.heal.data.features import Pairs
from unicli.heal.data.table import Column
from unicli.heal.data.table_diff import TableDiff
from unicli.heal.matcher import scorer
from unicli.heal.matcher.scorer import Features, Probability
from unicli.template.paths import Path

#: A pairing that scores less has no effect on any probability.
_NEGLIGIBLE = -5


class Assignment:
    def __init__(self, diff: TableDiff, reads: Sequence[Path]) -> None:
        self.pairs = Pairs(diff)
        self._weights = scorer.weights_of("data_field", self.pairs.variant)
        self._score = cache(self._measure)
        self._options = cache(self._best_of_copies)
        self._shares = cache(lambda rivals: scorer.one_to_one({old: self._options(old) for old in rivals}))
        read = [old for old in self.pairs.lost if old.path in reads]
        wanted = {new for old in read for new, score in self._options(old).items() if score > 0}
        # Fields that the adapter does not read have a claim on the same columns.
        self._contenders = [
            old for old in self.pairs.lost if old in read or any(self._score(old, new) > 0 for new in wanted)
        ]

    def ranking(self, old: Column) -> list[tuple[Probability, Column]]:
        """The columns that `old` could be, likeliest first."""
        rivals = tuple(each for each in self._contenders if each is old or not are_copies(old, each))
        shares = self._shares(rivals).get(old, {})
        return [(scorer.as_probability(shares[new]), new) for new in sorted(shares, key=lambda c: -shares[c])]

    def evidence(self, old: Column, new: Column) -> Features:
        return scorer.weigh(self.pairs.features(old, new), self._weights)

    def _measure(self, old: Column, new: Column) -> float:
        return sum(self.evidence(old, new).values()) if self.pairs.allows(old, new) else _NEGLIGIBLE

    def _best_of_copies(self, old: Column) -> dict[Column, float]:
        kept: dict[Column, float] = {}
        for new in sorted(self.pairs.free, key=lambda new: -self._score(old, new)):
            if self._score(old, new) > _NEGLIGIBLE and not any(are_copies(new, better) for better in kept):
                kept[new] = self._score(old, new)
        return kept


def are_copies(one: Column, other: Column) -> bool:
    """Whether two columns of one table are so alike that it does not matter which is read."""
    return one.normalized == other.normalized and (len(one.distinct) >= 3 or one.name.core == other.name.core)
