"""Whether an answer is to the question that the remembered one answered: its filters, order and fields."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from unicli.contract.veil import MEMBERS
from unicli.heal.draft import Draft
from unicli.heal.endpoints.likeness import Likeness
from unicli.heal.endpoints.request import role_of
from unicli.heal.endpoints.tester import Answer, Tester
from unicli.heal.losses import fields_in, keys_in, lost_fields, values_in, words_read
from unicli.template.values import to_text


class Fit(NamedTuple):
    likeness: Likeness
    #: From 0 to 1: whether the records follow each other as they did, and how many old values are there.
    order: float = 0
    overlap: float = 0
    lost: tuple[str, ...] = ()
    #: The parameters whose value every remembered record had, and some of today's do not.
    unmet: tuple[str, ...] = ()
    #: Whether it has more rows than the request asks for, though that number used to hold.
    is_too_long: bool = False

    @property
    def score(self) -> float:
        size = min(self.likeness.size, 1 / max(self.likeness.size, 1)) - 0.5 * self.is_too_long
        kept = self.likeness.recall + self.order + self.overlap + size + 0.5 * self.likeness.is_readable
        return kept + 0.5 * self.likeness.shape + 1 / (1 + len(self.lost)) + 1 / (1 + len(self.unmet))

    @property
    def is_fair(self) -> bool:
        """As far as time alone could have moved it."""
        like = self.likeness
        is_the_list = like.has_the_shape and like.recall >= 0.5 and 0.5 <= like.size <= 2
        return is_the_list and self.order >= 0.7 and not self.unmet

    @property
    def has_the_size(self) -> bool:
        rows, size = self.likeness.rows, self.likeness.size
        is_near = 0.7 <= size <= 1.4 or (size > 0 and abs(rows - rows / size) < 1.5)
        return is_near and not self.is_too_long

    @property
    def is_close(self) -> bool:
        return self.is_fair and self.has_the_size and not self.lost


def _columns(data: Any) -> dict[str, list[str]]:
    """The plain values by their path, without the wrappers around the first list."""
    columns: dict[str, list[str]] = {}

    def gather(node: Any, path: str | None) -> None:
        for member in node[:MEMBERS] if isinstance(node, list) else ():
            gather(member, path or "")
        for key, member in node.items() if isinstance(node, dict) else ():
            gather(member, None if path is None else f"{path}.{key}")
        if path and type(node) in (str, int):
            columns.setdefault(path, []).append(str(node))

    gather(data, None)
    return columns


def _values_by_key(data: Any) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for key, one in fields_in(data):
        if key and type(one) in (str, int, float):
            found.setdefault(key, set()).add(str(one))
    return found


class Examples:
    def __init__(self, draft: Draft, tester: Tester) -> None:
        assert tester.remembered
        self._count = tester.remembered.count
        self.is_same_call = draft.good_run.is_same_call
        self.read = words_read(draft.baseline)
        self.then = tester.remembered.then
        request, veil = tester.request(), draft.good_run.veil
        slots = {**request.params, **{str(at[-1]): slot for at, slot in request.body.items() if at}}
        pages = [one for binding in request.bindings if "page" in binding.roles for one in binding.reads]
        defaults = {("args", name): one.default for name, one in draft.baseline.arguments.items()}
        #: Whether the adapter counts its pages from 0.
        self.counts_from_zero = any(to_text(defaults.get(one, tester.value_of(*one))) == "0" for one in pages)
        self._is_sorted = any(role_of(name) in ("order", "direction") for name in slots)
        self._was_full = any(
            role_of(n) == "size" and one.value == str(self._count) for n, one in slots.items()
        )
        held = Counter((key, to_text(one)) for key, one in fields_in(self.then) if type(one) in (str, bool))
        sizes = Counter(key for key, _ in fields_in(self.then))
        constant = {value for (key, value), times in held.items() if times == sizes[key] > 1}
        texts = {key: value for (key, value), times in held.items() if times == sizes[key]}
        #: By their field, the values that all records shared.
        self.constants = {} if veil else texts
        sent = {name: slot.value for name, slot in slots.items()}
        sent |= {
            one.source: one.value
            for one in request.bindings
            if one.value not in sent.values() or one.part == "path"
        }
        shown = {name: veil.text(value) if veil else value for name, value in sent.items()}
        #: The parameters that are filters, since every record had their value.
        self.filters = {
            name: value
            for name, value in shown.items()
            if value in constant and (value not in ("true", "false") or (name, value) in held)
        }

    def fit(self, answer: Answer) -> Fit:
        likeness, now = answer.likeness, answer.data
        if answer.error:
            return Fit(likeness)
        places = likeness.content if isinstance(likeness.content, list) else []
        for recall, others in self._by_one_field(now):
            if recall > likeness.recall:
                likeness, places = likeness._replace(recall=recall), others
        steps = [a < b for a, b in pairwise(one for one in places if type(one) is int)]
        order = sum(steps) / len(steps) if steps and self._is_sorted else float(likeness.recall > 0)
        if isinstance(self.then, str) or now is None:
            return Fit(likeness, order, likeness.cells)
        old = values_in(self.then)
        lost = lost_fields(self.read, self.then, now) if likeness.content != [] else []
        unmet = [name for name, value in self.filters.items() if self._is_unmet(name, value, answer)]
        overlap = len(old & values_in(now)) / max(len(old), 1)
        is_too_long = self._was_full and likeness.size > 1 and self._count < MEMBERS
        return Fit(likeness, order, overlap, tuple(lost), tuple(unmet), is_too_long)

    def _by_one_field(self, now: Any) -> Iterator[tuple[float, list[Any]]]:
        """A name or an id still tells a record whose other values have all moved on."""
        old, new = _columns(self.then), _columns(now)
        for key, values in old.items() if self._count > 2 else ():
            place = {value: n for n, value in enumerate(values)}
            # Any list may have the ids 1, 2 and 3, so those count only for records that pass a filter.
            is_telling = all(len(one) > 3 and not one.replace(".", "").isdecimal() for one in place)
            is_an_id = bool(self.filters) and key.lower().endswith("id")
            if len(place) == len(values) == min(self._count, MEMBERS) and (is_telling or is_an_id):
                found = [place.get(one) for one in new.get(key, ())]
                yield len(set(found) - {None}) / max(min(len(found), len(place)), 1), found

    def new_names(self, now: Any) -> dict[str, str]:
        """For each field that is gone, the new one that has its values."""
        old, new = _values_by_key(self.then), _values_by_key(now)
        return {
            name: other
            for name in sorted(old.keys() - new.keys())
            for other in sorted(new.keys() - old.keys(), key=lambda key: (len(old[name] & new[key]), key))
            if 2 * len(old[name] & new[other]) > len(old[name]) and other.isidentifier()
        }

    def _is_unmet(self, name: str, value: str, answer: Answer) -> bool:
        holders = self.holders(name, answer)
        cells = [(key, to_text(one)) for key, one in fields_in(answer.data) if key in holders]
        return bool(holders) and holders == {key for key, one in cells if one != value}

    def holders(self, name: str, answer: Answer) -> set[str]:
        """The keys that now hold a filter's value."""
        value, known = self.filters.get(name), set(keys_in(self.then))
        was = {key for key, one in fields_in(self.then) if type(one) in (str, bool) and to_text(one) == value}
        cells = ((key, one) for key, one in fields_in(answer.data) if key in was or key not in known)
        return {key for key, one in cells if type(one) in (str, bool) and to_text(one) == value}
