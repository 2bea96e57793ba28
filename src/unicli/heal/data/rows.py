"""Where the rows that a `select` picked stand today."""

from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from unicli.contract.veil import is_field_name
from unicli.heal.data import names, records
from unicli.heal.data.answers import Candidate, Form, Intact, Moved, Rows, Unresolved, as_rows, shown
from unicli.heal.data.fields import Matcher, remap, subject
from unicli.heal.data.names import Name
from unicli.heal.data.table import Table, canonical, sample
from unicli.heal.matcher import scorer
from unicli.heal.matcher.scorer import SHORTLIST, SURE, Features
from unicli.template.paths import EACH, Path, follow
from unicli.values import vocabulary
from unicli.values.equality import distinctive_values, has_value, overlap
from unicli.values.words import standard_words

_DEPTH = 8
_PLACES = 400
_FINALISTS = 4
_UNREAD = 12
#: With this share of the fields under their old paths, the rows have not moved.
_INTACT = 0.8


class Place(NamedTuple):
    """Something in a document that could be rows."""

    path: Path
    form: Form
    rows: list[Any]


def places(document: Any, veiled: bool = False) -> Iterator[Place]:
    """The lists and objects of `document`, shallowest first."""
    pending: deque[tuple[Path, Any]] = deque([((), document)])
    for _ in range(_PLACES):
        if not pending:
            return
        path, node = pending.popleft()
        members: list[tuple[Any, Any]] = []
        if isinstance(node, list):
            yield Place(path, "list", node)
            # A short list may wrap the rows; the elements of a long one are rows themselves.
            members = list(enumerate(node)) if len(node) <= 3 else []
        elif isinstance(node, dict):
            keyed = _is_keyed(node)
            yield (Place(path, "keyed", list(node.values())) if keyed else Place(path, "object", [node]))
            members = [] if keyed else [each for each in node.items() if not veiled or is_field_name(each[0])]
        if len(path) < _DEPTH:
            pending.extend(
                ((*path, key), member) for key, member in members if isinstance(member, dict | list)
            )


def _is_keyed(node: dict[str, Any]) -> bool:
    """Whether an object's keys are the ids of its values, and not the names of fields."""
    members = list(islice(node.items(), 8))
    if not members or not all(isinstance(member, dict) and member for _, member in members):
        return False
    if any(overlap(set(members[0][1]), set(member)) < 0.6 for _, member in members):
        return False
    return len(node) >= 5 or all(
        not is_field_name(key) or (len(node) > 1 and (key[-1].isdigit() or key in member.values()))
        for key, member in members
    )


def relocate_rows(
    old_document: Any, old_path: Path, new_document: Any, reads: Sequence[Path], *, veiled: bool = False
) -> Rows | Unresolved:
    """Where the rows at `old_path` are in `new_document`. `reads` are the paths read from each row."""
    old_path = canonical(old_path)
    selected = follow(old_document, old_path)
    if not has_value(selected):
        return Unresolved(f"Memory holds no rows at {shown(old_path)} to look for.")
    if not any(isinstance(row, dict | list) for row in as_rows(selected)):
        return _relocate_scalars(old_document, old_path, new_document, veiled)
    return RowSearch(old_document, old_path, reads, veiled).run(new_document)


def _relocate_scalars(
    old_document: Any, old_path: Path, new_document: Any, veiled: bool
) -> Rows | Unresolved:
    """Plain values have no fields to be known by, so they are matched as one field of the whole document."""
    read = ("data", *old_path)
    answer = remap([{"data": old_document}], [{"data": new_document}], [read], veiled=veiled)[read]
    if isinstance(answer, Unresolved) or (isinstance(answer, Moved) and answer.conversion):
        leads = answer.shortlist if isinstance(answer, Unresolved) else ()
        return _missing(old_path, [Candidate(lead.path[1:], lead.sample) for lead in leads])
    path = old_path if isinstance(answer, Intact) else answer.path[1:]
    path = path[: path.index(EACH)] if EACH in path else path
    form: Form = "list" if isinstance(follow(new_document, path), list) else "object"
    if isinstance(answer, Intact) or path == old_path:
        return _unchanged(path, form)
    return Rows(path, form, False, answer.confidence, f"{shown(path)} holds what {shown(old_path)} held.")


def _unchanged(path: Path, form: Form) -> Rows:
    return Rows(path, form, True, SURE, f"The rows are still at {shown(path)}.")


def _missing(path: Path, shortlist: Sequence[Candidate]) -> Unresolved:
    return Unresolved(
        f"Nothing in the response is enough like the rows that {shown(path)} held.", tuple(shortlist)
    )


class Fit(NamedTuple):
    place: Place
    features: Features

    @property
    def score(self) -> float:
        return sum(scorer.weigh(self.features, scorer.weights_of("data_rows")).values())


class RowSearch:
    def __init__(self, document: Any, path: Path, reads: Sequence[Path], veiled: bool) -> None:
        self._document, self._path, self._veiled = document, path, veiled
        selected = follow(document, path)
        self._was_list = isinstance(selected, list)
        rows = as_rows(selected)
        wanted = [subject(rows, read) for read in reads]
        self._old = Table(records.sample_rows(rows, wanted), veiled, wanted)
        columns = self._old.columns
        self._reads = [one for one in dict.fromkeys(wanted) if one and one in columns and columns[one].kind]
        # Fields that the adapter does not read also tell these rows from others.
        self._checked = list(dict.fromkeys([*self._reads, *(c.path for c in self._old.leaves[:_UNREAD])]))
        self._values = _distinctive_values(self._old.rows)
        self._keys = _keys(self._old.rows)

    def candidates(self, document: Any) -> list[Fit]:
        here = self._at_old_path(document)
        others = [one for one in self._eligible(document) if one.rows and (not here or one[:2] != here[:2])]
        fits = [self._fit(here, others)] if here and here.rows else []
        if fits and fits[0].features["intact"] > _INTACT:
            return fits
        promising = sorted(((self._quick_score(place), place) for place in others), key=lambda each: -each[0])
        for guess, place in promising[:_FINALISTS]:
            if guess < promising[0][0] / 2 and any(fit.features["fields"] >= _INTACT for fit in fits):
                break
            fits.append(self._fit(place, others))
        return fits

    def run(self, document: Any) -> Rows | Unresolved:
        fits = sorted(self.candidates(document), key=lambda fit: -fit.score)
        if fits and fits[0].place.path == self._path and fits[0].features["intact"] > _INTACT:
            return self._answer(fits[0], SURE)
        shortlist = tuple(
            Candidate(fit.place.path, sample(fit.place.rows[0]))
            for fit in fits[:SHORTLIST]
            if fit.features["fields"]
        )
        if not fits or fits[0].features["recalled"] < 0.5:
            # An empty list is an answer, and no reason to take a neighbour that is not empty.
            if (here := self._at_old_path(document)) and not here.rows:
                return _unchanged(here.path, "list")
            for place in self._eligible(document):
                if not place.rows and self._named(place) > 0.9:
                    return Unresolved(f"The rows may be at {shown(place.path)}, but it is empty.", shortlist)
        if not fits or scorer.probability([fits[0].score]) < SURE:
            return _missing(self._path, shortlist)
        best, *others = fits
        rivals = [fit for fit in others if not _are_nested(best.place.path, fit.place.path)]
        if (confidence := scorer.probability([fit.score for fit in (best, *rivals)])) < SURE:
            both = f"{shown(best.place.path)} and {shown(rivals[0].place.path)}"
            return Unresolved(f"Both {both} could be the rows.", shortlist)
        return self._answer(best, confidence)

    def _eligible(self, document: Any) -> Iterator[Place]:
        return filter(self._is_eligible, places(document, self._veiled))

    def _at_old_path(self, document: Any) -> Place | None:
        node = follow(document, self._path)
        if isinstance(node, list):
            return Place(self._path, "list", node)
        if isinstance(node, dict) and not (self._was_list and _is_keyed(node)):
            return Place(self._path, "object", [node])
        return None

    def _is_eligible(self, place: Place) -> bool:
        if place.form != "list" and place.path and isinstance(place.path[-1], int):
            return bool(self._path) and place.path[-1] == self._path[-1]
        if self._was_list and place.form == "object" and any(isinstance(key, int) for key in place.path):
            return False
        if (Name(place.path).core - Name(self._path).core) & vocabulary.ASIDES:
            return False
        return not self._stood_beside(place)

    def _stood_beside(self, place: Place) -> bool:
        """Whether this was already there, under its own meaning, beside the rows or inside them."""
        for start in range(max(1, len(place.path))):
            tail = place.path[start:]
            for depth in range(len(self._path) + 1):
                path = (*self._path[:depth], *tail)
                before = follow(self._document, path)
                is_alike = isinstance(before, list if place.form == "list" else dict)
                if is_alike and path != self._path[: len(path)]:
                    return True
        return False

    def _quick_score(self, place: Place) -> float:
        """A cheap guess at the score, to choose the few places that are worth matching."""
        rows = place.rows[:8]
        guess = overlap(self._keys, _keys(rows)) + overlap(self._values, _distinctive_values(rows))
        return guess + 0.3 * self._named(place) + 0.2 * (self._was_list == (place.form != "object"))

    def _named(self, place: Place) -> float:
        old, new = Name(self._path[-1:]), Name(place.path[-1:])
        prefix = new.joined.removesuffix(old.joined)
        run_together = prefix != new.joined and prefix not in vocabulary.ASIDES
        return max(names.likeness(old, new), 0.7 * run_together)

    def _fit(self, place: Place, others: list[Place]) -> Fit:
        rows = records.sample_rows(place.rows, (), like=self._old)
        today = _distinctive_values(rows, into_lists=place.form != "object")
        expected = len(self._values) * min(1, len(rows) / len(self._old.rows))
        if isinstance(rows[0], list) != isinstance(self._old.rows[0], list):
            # Arrays have only their values to be known by, and often leave fields out.
            expected = min(expected, len(today))
        recalled = min(1.0, len(self._values & today) / max(2, expected))
        matcher = Matcher(self._old, place.rows, self._checked, self._veiled)
        answers = {path: matcher.answer(path) for path in self._checked}
        intact = {path for path, answer in answers.items() if isinstance(answer, Intact)}
        moved = {path: answer.path for path, answer in answers.items() if isinstance(answer, Moved)}
        found = intact | {path for path in moved if not _reaches_into_rows(path, moved[path], place)}
        # Any record has an id and a name.
        own = {path: self._old.columns[path].name.own for path in answers}
        particular = {path for path in answers if not own[path] or not own[path] <= vocabulary.UNIVERSAL}
        before, after = (Counter(leaf.style for leaf in table.leaves) for table in (self._old, matcher.new))
        is_object, has_name = place.form == "object", bool(Name(self._path[-1:]).core)
        features = {
            "fields": _share(found, answers),
            "read_fields": _share(found, self._reads or answers),
            "explained": min(1.0, len(found & particular) / _UNREAD),
            "intact": (_share(intact, answers) + _share(intact, self._reads or answers)) / 2,
            "recalled": recalled,
            "styles": (before & after).total() / max(1, before.total()),
            # Any response may call its rows `results`.
            "named" if has_name else "commonly_named": self._named(place),
            # One object seldom replaces many rows: it may be a featured one of them, or their envelope.
            "one_for_many": self._was_list and is_object and len(self._old.rows) > 1,
            "many_for_one": not self._was_list and len(place.rows) > 1,
            "only_list": self._was_list
            and not is_object
            and all(other.form == "object" or _are_nested(other.path, place.path) for other in others),
        }
        return Fit(place, features)

    def _answer(self, fit: Fit, confidence: float) -> Rows:
        (path, form, _), fields, recalled = fit.place, fit.features["fields"], fit.features["recalled"]
        resemblance = round(0.7 * fields + 0.3 * recalled, 3)
        if path == self._path and form != "keyed":
            return Rows(path, form, True, confidence, f"The rows are still at {shown(path)}.", resemblance)
        sentence = (
            f"{shown(path)} holds the rows that {shown(self._path)} held: {fields:.0%} of their fields"
            f" and {recalled:.0%} of their values are there."
        )
        return Rows(path, form, False, confidence, sentence[0].upper() + sentence[1:], resemblance)


def _share(found: set[Path], paths: Collection[Path]) -> float:
    return len(found.intersection(paths)) / max(1, len(paths))


def _reaches_into_rows(old: Path, new: Path, place: Place) -> bool:
    """Whether an envelope only seems to have a field, by way of the first of the rows inside it."""
    return any(isinstance(key, int) for key in new[place.form == "list" :]) and not any(
        isinstance(key, int) for key in old
    )


def _are_nested(one: Path, other: Path) -> bool:
    return one[: len(other)] == other[: len(one)]


def _distinctive_values(rows: Sequence[Any], into_lists: bool = True) -> set[str]:
    if not into_lists:
        rows = [{key: each for key, each in row.items() if not isinstance(each, list)} for row in rows]
    return set().union(*map(distinctive_values, rows))


def _keys(rows: Sequence[Any], depth: int = 2) -> set[str]:
    """The words in the names of the rows' fields."""
    objects = [row for row in rows[:4] if isinstance(row, dict)]
    found = {word for row in objects for key in islice(row, 100) for word in standard_words(key)}
    if depth:
        for member in islice(objects[0].values(), 100) if objects else ():
            found |= _keys([member], depth - 1)
    return found
