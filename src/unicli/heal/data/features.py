"""The candidates for a lost field, and the named features by which the scorer judges each."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from functools import cache

from unicli.heal.data import conversions, names, patterns
from unicli.heal.data.refusals import refusal
from unicli.heal.data.table import Column
from unicli.heal.data.table_diff import TableDiff
from unicli.heal.matcher.scorer import Features
from unicli.template.paths import EACH, Path
from unicli.values import vocabulary
from unicli.values.equality import overlap
from unicli.values.formats import DATE_STYLES

#: The bits in one long value, beyond which more of them prove no more.
_FULL_BITS = 24
#: How many fields on each side are looked at, to see whether the order held.
_RUN = 4
#: An object with this many members is a record of its own.
_RECORD = 10


class Pairs:
    def __init__(self, diff: TableDiff) -> None:
        self._diff, self._old, self._new = diff, diff.old, diff.new
        self.variant = "same records" if diff.aligned.pairs else "other records"
        stayed = set(diff.stayed)
        self.lost, self.free = (
            [column for path, column in table.columns.items() if column.kind and path not in stayed]
            for table in (diff.old, diff.new)
        )
        #: Old path to new, where that is plain without any weighing. They tell where their neighbours went.
        self.anchors = {path: path for path in stayed}
        self._anchor(lambda column: column.name.core)
        self._anchor(lambda column: column.name.leaf)
        self._anchor(lambda column: not patterns.is_trivial(column) and column.distinct)
        self._anchored = set(self.anchors.values())
        self._parents = Counter((old[:-1], new[:-1]) for old, new in self.anchors.items() if old)
        self._kept_parents = {path[:-1] for path in stayed if path}
        before, after = diff.old.sequence, diff.new.sequence
        self._rewording = min(_unfamiliar(before, after), _unfamiliar(after, before))
        #: 0 while half of the names survive, and 1 when all are new, as in a translated API.
        self._renaming = max(0.0, 2 * self._rewording - 1)
        self._closeness = cache(patterns.closeness)
        self._best_fits = cache(self._find_best_fits)
        self._rival_names = cache(lambda new: [names.likeness(old.name, new.name) for old in self.lost])

    def allows(self, old: Column, new: Column) -> bool:
        if not _may_match(old, new):
            return False
        values = self._diff.compare(old, new)
        if refusal(old, new, values, self._new, most_names_stayed=not self._renaming):
            return False
        # A number that was updated may stay on in another field, but a text is where its values are.
        is_text = old.style not in ("number", *DATE_STYLES)
        stays_with_its_values = is_text or old.path == new.path
        if stays_with_its_values and not values.agreement.holds and self._diff.found_elsewhere(old):
            return False
        is_universal = old.name.core <= vocabulary.UNIVERSAL and old.path[:-1] in self._kept_parents
        is_anothers = is_universal and self._in_another_record(old, new) == 1
        return values.agreement.proves or not (is_anothers or self._describes_a_sibling(old, new))

    def features(self, old: Column, new: Column) -> Features:
        values = self._diff.compare(old, new)
        found = names.features(old.name, new.name) | self._by_value(old, new) | self._by_place(old, new)
        found |= {"reformatted": 1.0} if values.obstacle else patterns.features(old, values.restored)
        # Values that look alike support a related name, but must not join two unrelated fields.
        named, close = min(1.0, 2 * found["name"]), self._closeness(old, values.restored)
        less, more = sorted(self._run(old, new, step) for step in (-1, 1))
        return found | {
            "rare_words": names.rare_likeness(old.name, self._old.uses, new.name, self._new.uses),
            "another_is_named_so": max([found["name"], *self._rival_names(new)]) - found["name"],
            "named_and_in_order": named * (less + more) * close,
            "translated_half_in_order": self._renaming * more * close,
            "in_order": less * close,
            "alone": self._lead_in_form(old, new),
            "rewording": self._rewording * (1 - named),
        }

    def look_alikes(self, old: Column) -> list[Column]:
        """For a shortlist: the unclaimed columns that are at all like `old`, whatever the rules say."""
        claimed = self._anchored - {self.anchors.get(old.path)}
        free = (new for new in self.free if new.kind == old.kind and new.path not in claimed)
        merit = {new: names.likeness(old.name, new.name) + self._closeness(old, new) for new in free}
        return sorted(filter(merit.get, merit), key=lambda new: -merit[new])

    def _anchor(self, key: Callable[[Column], Hashable]) -> None:
        groups: dict[Hashable, tuple[list[Path], list[Path]]] = defaultdict(lambda: ([], []))
        taken = set(self.anchors), set(self.anchors.values())
        for side, columns in enumerate((self.lost, self.free)):
            for column in columns:
                if column.kind == "scalar" and column.path not in taken[side] and key(column):
                    groups[key(column)][side].append(column.path)
        self.anchors |= {old[0]: new[0] for old, new in groups.values() if len(old) == len(new) == 1}

    def _in_another_record(self, old: Column, new: Column) -> float:
        """From 0 to 1, whether `new` is to `old` as `author.created_at` is to a post's."""
        parent = self._new.columns.get(new.path[:-1])
        went_to = Counter({now: count for (was, now), count in self._parents.items() if was == old.path[:-1]})
        went_to[new.path[:-1]] -= self.anchors.get(old.path) == new.path
        is_apart = went_to[new.path[:-1]] < max(went_to.values())
        is_common = len(old.name.own - vocabulary.GENERIC) < 2
        if not (parent and is_apart and is_common) or new.name.context <= old.name.weights.keys():
            return 0.0
        is_record = any("id" in member for member in parent.members) or new.name.context & vocabulary.PARTIES
        return 1.0 if is_record else min(1.0, len(parent.members) / _RECORD)

    def _by_value(self, old: Column, new: Column) -> Features:
        aligned, values = self._diff.aligned, self._diff.compare(old, new)
        found, new = values.agreement, values.restored
        if found.holds:
            share = found.equal / found.compared
            return {"same_values": share * min(1, found.bits / _FULL_BITS), "equal": share}
        is_number = old.style == "number"
        shared = old.distinct & new.distinct
        bits = sum(map(aligned.bits_in, shared)) * (not is_number or not patterns.is_trivial(old))
        share = len(shared) / max(1, min(len(old.distinct), len(new.distinct)))
        is_readable = not (self._diff.veiled or is_number or old.style in DATE_STYLES)
        terms = overlap(old.terms, new.terms) * is_readable
        against = aligned.steadiness * min(1, found.compared / 3) ** 0.5
        return {
            "shared_values": min(1, bits / _FULL_BITS * 2) * share**0.5,
            "other_text": against * (1 - terms) * (not is_number),
        }

    def _by_place(self, old_column: Column, new_column: Column) -> Features:
        old, new = old_column.path, new_column.path
        if not old or not new:
            return {}
        is_member = tuple(key for key in new[:-1] if key != EACH) == old and isinstance(new[-1], str)
        companions = self._parents[old[:-1], new[:-1]] - (self.anchors.get(old) == new)
        before, after = ([key for key in path[1:] if isinstance(key, int)] for path in (old, new))
        return {
            "same_parent": old[:-1] == new[:-1] or companions > 0,
            "in_another_record": self._in_another_record(old_column, new_column),
            "anchored_elsewhere": new in self._anchored and self.anchors.get(old) != new,
            "principal_member": is_member and vocabulary.PRINCIPAL.issuperset(new_column.name.leaf),
            "other_position": (before != after) + (before != after and any(after)),
            # Its being null may only be the state of these records.
            "still_there": old in self._new.columns and not self._new.columns[old].kind,
        }

    def _describes_a_sibling(self, old: Column, new: Column) -> bool:
        """Whether `old` is about another field, as `status_icon` is beside `status`, and `new` is not."""
        about = old.name.leaf[:1]
        if len(old.name.leaf) < 2 or about[0] in new.name.weights:
            return False
        siblings = (self._old.columns[path] for path in self._old.siblings[old.path[:-1]])
        return any(each.kind == "scalar" and each.name.leaf == about for each in siblings)

    def _run(self, old: Column, new: Column, step: int) -> float:
        """From 0 to 1, how well the fields on one side pair off. A renaming seldom changes the order."""
        before, after = self._old.sequence, self._new.sequence
        if old not in before or new not in after:
            return 0.0
        here, there, run = before.index(old), after.index(new), 0.0
        for _ in range(_RUN):
            here, there = here + step, there + step
            inside = 0 <= here < len(before), 0 <= there < len(after)
            if not all(inside):
                return min(1.0, run + (not any(inside)))
            one, other = before[here], after[there]
            if one.path in self.anchors or other.path in self._anchored:
                return min(1.0, run + (self.anchors.get(one.path) == other.path))
            if one.kind and other.kind:
                if not self._closeness(one, other):
                    break
                run += self._closeness(one, other) / 2
        return min(1.0, run)

    def _lead_in_form(self, old: Column, new: Column) -> float:
        """How much better the values of these two fit each other than any other unanchored field."""
        if not (close := self._closeness(old, new)) or patterns.is_trivial(old):
            return 0.0
        fits = *self._best_fits(old), *self._best_fits(new)
        rivals = (fit for fit, rival in fits if rival not in (old, new))
        return math.sqrt(max(0.0, close - max(rivals, default=0)))

    def _find_best_fits(self, column: Column) -> list[tuple[float, Column]]:
        if self._old.columns.get(column.path) is column:
            free = (new for new in self.free if new.path not in self._anchored)
            fits = [(self._closeness(column, new), new) for new in free]
        else:
            fits = [(self._closeness(old, column), old) for old in self.lost if old.path not in self.anchors]
        return sorted(fits, key=lambda each: -each[0])[:2]


def _may_match(old: Column, new: Column) -> bool:
    """A quick test that spares most pairs the weighing."""
    if old.kind != new.kind:
        return False
    if old.style == new.style or old.kind != "scalar" or old.name.core & new.name.core:
        return True
    styles = {old.style, new.style}
    are_moments = conversions.time_form(old, veiled=False) and conversions.time_form(new, veiled=False)
    return styles == {"word", "phrase"} or bool(are_moments or old.distinct & new.distinct)


def _unfamiliar(columns: list[Column], others: list[Column]) -> float:
    """The share of `columns` that have no name, or one with a word that `others` lack, even as a synonym."""
    known = {word for other in others for word in other.name.core}
    known.update(*(group for group in vocabulary.SYNONYMS if known.intersection(group)))
    return sum(not (each.name.own and each.name.own <= known) for each in columns) / max(_RUN, len(columns))
