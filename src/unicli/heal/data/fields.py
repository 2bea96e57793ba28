"""Where each field that an adapter reads from a row stands today."""

from collections.abc import Sequence
from typing import Any

from unicli.heal.data import records
from unicli.heal.data.answers import Candidate, Intact, Moved, Unresolved, shown
from unicli.heal.data.assignment import Assignment
from unicli.heal.data.table import Column, Table, canonical
from unicli.heal.data.table_diff import TableDiff
from unicli.heal.matcher.scorer import SHORTLIST, SURE, reasons
from unicli.template.paths import EACH, Path, follow_all
from unicli.values.equality import bits_in

Answer = Intact | Moved | Unresolved

#: A candidate that is less likely than this is not worth a look.
_LEAD = 0.05
_REASONS = {
    "name": "its name is similar",
    "rare_words": "its name is similar",
    "same_words": "its name is the same but for style or nesting",
    "principal_member": "it lies inside what the old field became",
    "shared_values": "it holds some of the remembered values",
    "close": "its values look alike",
    "translated_half_in_order": "the fields around it line up",
    "in_order": "the fields around it line up",
    "alone": "no other field has such values",
}


def remap(
    old_rows: Sequence[Any], new_rows: Sequence[Any], reads: Sequence[Path], *, veiled: bool = False
) -> dict[Path, Answer]:
    """An answer for each of `reads`. With `veiled`, both sets of rows are veiled with one key."""
    paths = {read: subject(old_rows, read) for read in reads}
    wanted = list(paths.values())
    old = Table(records.sample_rows(old_rows, wanted), veiled, wanted)
    matcher = Matcher(old, new_rows, wanted, veiled)
    return {read: _for_read(read, matcher.answer(path), read[len(path) :]) for read, path in paths.items()}


def subject(rows: Sequence[Any], read: Path) -> Path:
    """The field that a read is about: `tags.length` and `tags[*]` are both about `tags`."""
    if read[-1:] == (EACH,) or (
        read[-1:] == ("length",) and any(isinstance(each, list | str) for each in follow_all(rows, read[:-1]))
    ):
        return subject(rows, read[:-1])
    return canonical(read)


def _for_read(read: Path, answer: Answer, ending: Path) -> Answer:
    """The answer about a read's subject, with the read's own `ending` put back."""
    if not isinstance(answer, Moved):
        return answer
    path = answer.path + ending
    if EACH in answer.path and ending in ((EACH,), ("length",)):
        path = answer.path if ending == (EACH,) else (*answer.path[: answer.path.index(EACH)], "length")
    return Intact() if path == canonical(read) and not answer.conversion else answer._replace(path=path)


class Matcher:
    """Puts the outcome of the assignment into answers, with their reasons."""

    def __init__(self, old: Table, new_rows: Sequence[Any], reads: Sequence[Path], veiled: bool) -> None:
        diff = TableDiff(old, new_rows, reads, veiled)
        self._old, self.new, self._compare = old, diff.new, diff.compare
        self._stayed = set(diff.stayed)
        self._assignment = Assignment(diff, reads)

    def answer(self, path: Path) -> Answer:
        old = self._old.columns.get(path)
        if old is None or not old.kind:
            return self._follow_neighbours(path)
        confidence, new = SURE, self.new.columns.get(path)
        if path not in self._stayed:
            ranking = self._assignment.ranking(old)
            if not ranking or ranking[0][0] < SURE:
                return self._alias(old) or self._unresolved(old)
            confidence, new = ranking[0]
        if new is None or not new.kind:
            return Intact()
        values, lead = self._compare(old, new), (Candidate(new.path, new.sample),)
        if new.hidden and new.path != path:
            return Unresolved(f"{shown(path)} seems to be under a key that private memory does not keep.")
        if values.obstacle:
            where = "is still there" if new.path == path else f"seems to be {shown(new.path)} now"
            return Unresolved(f"{shown(path)} {where}, but {values.obstacle}, and nothing shows how.", lead)
        if new.path == path and not values.conversion:
            return Intact()
        sentence = f"{shown(new.path)} takes the place of {shown(path)}: {self._reasons(old, new)}"
        if new.path == path:
            sentence = f"{shown(path)} was like {old.sample} and is now like {new.sample}"
        if values.conversion:
            sentence += f"; converted ({values.conversion.description})"
        return Moved(new.path, confidence, sentence + ".", values.conversion)

    def _reasons(self, old: Column, new: Column) -> str:
        found = self._compare(old, new).agreement
        held = [f"it holds the remembered value in {found.equal} of {found.compared} matching records"]
        said = held * found.holds + reasons(self._assignment.evidence(old, new), _REASONS)
        return ", and ".join(said) or "it stands in the same place, with values of the same kind"

    def _follow_neighbours(self, path: Path) -> Answer:
        """A field that had no values has only its name to go by, and where the fields beside it went."""
        if path in self._old.columns and path not in self.new.columns:
            placed = self._assignment.pairs.anchors
            parents = {new[:-1] for old, new in placed.items() if old and old[:-1] == path[:-1]}
            name = self._old.columns[path].name
            found = [
                column
                for column in self.new.columns.values()
                if name.leaf and column.name.leaf == name.leaf and column.path[:-1] in parents
                if not column.hidden and column.path not in placed.values()
            ]
            if len(found) == 1:
                sentence = f"{shown(found[0].path)} has the name of {shown(path)} and the same neighbours."
                return Moved(found[0].path, SURE, sentence)
        return Intact()

    def _alias(self, old: Column) -> Moved | None:
        """A second spelling that always stood beside the field, as `user.id` beside `user_id`."""
        for path, twin in self._old.columns.items():
            new = self.new.columns.get(path)
            if new and new.kind and not new.hidden and path in self._stayed:
                telling = sum(map(bits_in, old.distinct)) >= 9
                if telling and twin.name.core == old.name.core and twin.normalized == old.normalized:
                    sentence = f"{shown(path)} always held the same values as {shown(old.path)}, and remains."
                    return Moved(path, SURE, sentence)
        return None

    def _unresolved(self, old: Column) -> Unresolved:
        ranking = self._assignment.ranking(old)
        leads = [new for chance, new in ranking if chance >= _LEAD]
        leads += [new for new in self._assignment.pairs.look_alikes(old) if new not in leads]
        shortlist = tuple(Candidate(new.path, new.sample) for new in leads[:SHORTLIST] if not new.hidden)
        if sum(chance for chance, _ in ranking) >= SURE:
            return Unresolved(f"No candidate for {shown(old.path)} has a clear lead.", shortlist)
        held = self.new.columns.get(old.path)
        state = "is gone" if held is None else "holds something else" if held.kind else "is null in every row"
        return Unresolved(f"{shown(old.path)} {state}, and no new field is enough like it.", shortlist)
