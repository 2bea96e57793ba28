"""Which of today's sources gives a remembered column again, and through what transform.

A source is anything that has a value for each of today's rows: a path, a selector, an attribute.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from functools import cached_property
from itertools import islice, pairwise, permutations
from typing import Any, Generic, NamedTuple, TypeVar

from unicli.heal.data.conversions import Conversion, apply_all
from unicli.heal.examples import transforms
from unicli.template.values import to_number, to_text
from unicli.values.equality import bits_in
from unicli.values.pairing import Match, one_to_one

Source = TypeVar("Source", bound=Hashable)
Pairs = list[tuple[int, int]]
#: A source and its transform, with what they give for each paired record.
_Option = tuple[Source, Conversion | None, list[Any]]

#: Bits of evidence that pair two rows or name a source. A transform is one of many, so it needs more.
_ENOUGH_BITS, _TRANSFORM_BITS = 12, 6
#: The share of the records that must agree. The others may have been edited since.
AGREED = 0.75
_MOST_PAIRS, _MOST_SOURCES, _MOST_TO_JOIN, _LARGEST_TABLE, _LONGEST_TEXT = 24, 120, 30, 8, 2000
_JOINTS = (" ", ", ", ".", "/", "-", ":", "@", " / ", " - ", "")


class Examples(NamedTuple):
    """A remembered column."""

    #: As `mark` gives them, with "" for a blank.
    cells: Sequence[str]
    #: What memory would have kept of one of today's values.
    mark: Callable[[Any], str] = to_text
    #: The values themselves, unless memory is private.
    values: Sequence[Any] = ()
    #: What the same place holds today.
    in_place: Sequence[Any] = ()


class Found(NamedTuple, Generic[Source]):
    #: Several, if the cell is their values with `joint` between them.
    sources: tuple[Source, ...]
    conversion: Conversion | None
    #: Of how many remembered records it gives the cell.
    hits: int
    records: int
    joint: str = ""

    @property
    def evidence(self) -> str:
        how = f" ({self.conversion.description})" if self.conversion else ""
        return f"It gives the remembered value for {self.hits} of {self.records} records{how}."


def pair(columns: Iterable[Examples], sources: Sequence[Sequence[Any]]) -> Pairs:
    """The remembered row and today's row of each record, going by values that no other row has."""
    votes: list[dict[tuple[int, int], float]] = []
    keyed: set[tuple[int, int]] = set()
    #: Two short marks may meet by chance, but hardly in the same rows of two columns.
    weak: list[Set[tuple[int, int]]] = []
    marked: dict[Callable[[Any], str], list[dict[str, int]]] = {}
    for column in columns:
        if column.mark not in marked:
            marked[column.mark] = [_unique(map(column.mark, values)) for values in sources]
        old = _unique(column.cells)
        own, *shared = (
            {(old[cell], new[cell]): _bits(values[new[cell]]) for cell in old.keys() & new.keys()}
            for values, new in (
                (column.in_place, _unique(map(column.mark, column.in_place))),
                *zip(sources, marked[column.mark], strict=True),
            )
        )
        best = max(shared, key=lambda one: sum(one.values()), default={})
        # Records that refer to each other have their names in other fields too.
        best = own if 2 * len(own) >= len(best) else best
        is_borne_out = len(best) == 2 and best.keys() in weak
        weak.append(best.keys())
        if is_borne_out or len(best) >= min(2 if column.values else 3, len(column.cells)):
            votes.append(best)
            keyed.update(best if len(old) == len(column.cells) else ())
    # A few values in common, as dates or authors, say little beside a column that shares many.
    most = max((len(one) for one in votes if max(one.values(), default=0) >= _ENOUGH_BITS), default=0)
    bits: dict[tuple[int, int], float] = defaultdict(float)
    for vote in (one for one in votes if 3 * len(one) >= most):
        for rows, weight in vote.items():
            bits[rows] += weight
    ranked = sorted((rows for rows in bits if bits[rows] >= _ENOUGH_BITS), key=lambda rows: -bits[rows])
    # Two records may share a note. A column in which each has a value of its own says whether they are one.
    if 2 * len(by_key := [rows for rows in ranked if rows in keyed]) > len(ranked):
        ranked = by_key
    return sorted((one.old, one.new) for one in one_to_one(Match(*rows, [], 0, (0, 0)) for rows in ranked))


def _unique(cells: Iterable[str]) -> dict[str, int]:
    counts = Counter(listed := list(cells))
    return {cell: row for row, cell in enumerate(listed) if cell and counts[cell] == 1}


def _bits(value: Any) -> float:
    return bits_in(to_text(value).lower())


class Search(Generic[Source]):
    def __init__(self, columns: Sequence[Examples], sources: Mapping[Source, Sequence[Any]]) -> None:
        """`sources` come in the order of preference."""
        self._columns, self.sources = columns, sources
        lists = list(sources.values())
        if all(len(one.cells) == 1 for one in columns) and all(len(values) == 1 for values in lists):
            self.pairs = [(0, 0)]
        else:
            self.pairs = pair(columns, lists) or pair(columns, self._respelled_keys())
        self.records = len(self.pairs)
        self.pairs = self.pairs[:: len(self.pairs) // _MOST_PAIRS + 1]

    @property
    def is_in_order(self) -> bool:
        return all(one < after for (_, one), (_, after) in pairwise(self.pairs))

    def _respelled_keys(self) -> list[list[Any]]:
        """For records whose every telling value is now written in another way."""
        heads = (values[:_MOST_PAIRS] for values in self.sources.values())
        texts = (one for one in heads if isinstance(one[0], str) and len(_unique(map(to_text, one))) > 2)
        jobs = [(transforms.usual(one), one) for one in islice(texts, 12) if len(one[0]) < 200]
        return [values for results in apply_all(jobs) for values in results]

    def agreement(self, column: Examples, values: Sequence[Any]) -> tuple[int, int]:
        """How many records have their remembered cell in `values`, and how many have one on either side."""
        cells = ((column.cells[old], column.mark(values[new])) for old, new in self.pairs)
        outcomes = [was == now for was, now in cells if was or now]
        return sum(outcomes), len(outcomes)

    def _paired(self, values: Sequence[Any]) -> list[Any]:
        return [values[new] for _, new in self.pairs]

    def holds_another(self, column: Examples, values: Sequence[Any]) -> bool:
        """Whether `values` are what another column used to hold."""
        others = (one for one in self._columns if one.cells != column.cells)
        return any(self._judged(one, self._paired(values), _ENOUGH_BITS / 2) for one in others)

    def find(
        self, column: Examples, favoured: Sequence[Source] = (), first: Sequence[Conversion] = ()
    ) -> list[Found[Source]]:
        """The best first. Names or places speak for the `favoured` sources, so they need less evidence."""
        if not any(column.cells[old] for old, _ in self.pairs):
            return []
        found: list[Found[Source]] = []
        for stage in (
            self._as_they_are(first),
            self._transformed(column),
            self._translated(column, favoured),
        ):
            for source, conversion, paired in stage:
                price, share = (
                    _TRANSFORM_BITS * (conversion not in (None, *first)),
                    3 if source in favoured else 1,
                )
                # Some transform or other leads to any short value, so one record gets no discount on that.
                needed = _ENOUGH_BITS / share + price / (share if self.records > 1 else 1)
                agreement = self._judged(column, paired, needed)
                if agreement and (conversion in (None, *first) or not self._flattens(column, source, paired)):
                    found.append(Found((source,), conversion, *agreement))
            if any(one.hits == one.records and (not favoured or one.sources[0] in favoured) for one in found):
                break
        found = found or list(islice(self._joined(column), 1))
        return sorted(found, key=lambda one: (one.records - one.hits, one.sources[0] not in favoured))

    def _flattens(self, column: Examples, source: Source, converted: Sequence[Any]) -> bool:
        """A transform that makes one value of several would fit any column that seldom varies."""
        return (
            len({*map(column.mark, converted)})
            == 1
            < len({*map(to_text, self._paired(self.sources[source]))})
        )

    def _judged(self, column: Examples, paired: Sequence[Any], needed: float) -> tuple[int, int] | None:
        hits: list[str] = []
        misses, allowed = 0, (1 - AGREED) * len(paired)
        for (old, _), value in zip(self.pairs, paired, strict=True):
            if column.mark(value) != column.cells[old]:
                if (misses := misses + 1) > allowed:
                    return None
            elif cell := column.cells[old]:
                # A veil rounds a tiny number to one digit, which tells no more than that.
                hits.append(cell if isinstance(value, float) and cell.isascii() else to_text(value))
        counts = Counter(hits)
        # Values that repeat tell by where they stand.
        pattern = min(len(hits), 3 * (len(paired) - max(counts.values(), default=0)))
        is_telling = sum(map(_bits, counts)) + pattern >= needed
        records = len(hits) + misses
        return (len(hits), records) if is_telling and hits and len(hits) >= AGREED * records else None

    def _as_they_are(self, first: Sequence[Conversion]) -> Iterator[_Option[Source]]:
        yield from self._run(dict.fromkeys(self._short, first) if first else {})
        yield from ((source, None, self._paired(values)) for source, values in self.sources.items())

    @cached_property
    def _short(self) -> dict[Source, list[Any]]:
        paired = ((source, self._paired(values)) for source, values in self.sources.items())
        return {
            source: values
            for source, values in paired
            if 0 < max(len(to_text(value)) for value in values) < _LONGEST_TEXT
        }

    def _run(self, jobs: Mapping[Source, Sequence[Conversion]]) -> list[_Option[Source]]:
        results = apply_all([(jobs[source], self._short[source]) for source in jobs])
        return [
            (source, conversion, values)
            for source, result in zip(jobs, results, strict=True)
            for conversion, values in zip(jobs[source], result, strict=True)
            if values != self._short[source]
        ]

    @cached_property
    def _usual(self) -> list[_Option[Source]]:
        sources = islice(self._short.items(), _MOST_SOURCES)
        return self._run({source: transforms.usual(values) for source, values in sources})

    def _transformed(self, column: Examples) -> Iterator[_Option[Source]]:
        if column.values:
            olds = [column.cells[old] for old, _ in self.pairs]
            pairs = ((source, list(zip(values, olds, strict=True))) for source, values in self._short.items())
            yield from self._run({source: list(transforms.learned(both)) for source, both in pairs})
        yield from self._usual

    def _translated(self, column: Examples, favoured: Sequence[Source]) -> Iterator[_Option[Source]]:
        """A few words in the place of a few others. A word on both sides is a state that has moved on."""
        olds = [column.values[old] for old, _ in self.pairs] if column.values else []
        for source, values in self._short.items() if olds else ():
            texts = list(map(to_text, values))
            former = {text: old for text, old in zip(texts, olds, strict=True) if text}
            repeats = len(texts) - max(Counter(texts).values())
            if (
                1 < len(former) <= min(_LARGEST_TABLE, len(texts) / 2)
                and (source in favoured or (repeats >= 3 and len(texts) >= len(former) + 7))
                and len(set(map(to_text, former.values()))) == len(former)
                and former.keys().isdisjoint(column.cells)
                and all(len(text) <= 40 for text in former)
                and [to_text(former.get(text)) for text in texts] == list(map(to_text, olds))
            ):
                yield source, transforms.table(former), olds

    def _joined(self, column: Examples) -> Iterator[Found[Source]]:
        row = next(n for n, (old, _) in enumerate(self.pairs) if column.cells[old])
        wanted = column.cells[self.pairs[row][0]]
        texts = {source: list(map(to_text, values)) for source, values in self._short.items()}
        parts = [one for one in texts if texts[one][row] and (not column.values or texts[one][row] in wanted)]
        for count in (2, 3) if column.values else (2,):
            for sources in permutations(parts[: _MOST_TO_JOIN if count == 2 else 8], count):
                for joint in _JOINTS:
                    if column.mark(joint.join(texts[one][row] for one in sources)) == wanted:
                        cells = zip(*(texts[one] for one in sources), strict=True)
                        paired = [joint.join(filter(None, each)) for each in cells]
                        if agreement := self._judged(column, paired, _ENOUGH_BITS + _TRANSFORM_BITS):
                            yield Found(sources, None, *agreement, joint)

    def objection(self, column: Examples, values: Sequence[Any]) -> str:
        """Why `values`, which no transform leads back from, cannot be the column as it has moved on."""
        cells = [(column.cells[old], values[new]) for old, new in self.pairs if column.cells[old]]
        cells = [(was, now) for was, now in cells if to_text(now)]
        if len(cells) < 3 or any(column.mark(now) == was for was, now in cells):
            return ""
        numbers = [(to_number(was), to_number(now)) for was, now in cells] if column.values else []
        ratios = sorted(now / was for was, now in set(numbers) if was and now)
        if len(ratios) > 2 and abs(ratios[-1] - ratios[0]) < 0.2 * abs(ratios[0] - 1):
            return f"The same records now have {ratios[1]:.3g} times the value, which is no fixed unit."
        words = {to_text(now) for _, now in cells}
        is_reworded = {*map(column.mark, values)}.isdisjoint(filter(None, column.cells))
        if is_reworded and not any(map(str.isdigit, "".join(words))):
            return "None of the remembered records has the value that it had, and no transform leads back."
        return ""


def joined(reads: Sequence[str], joint: str) -> str:
    return f"[{', '.join(reads)}].filter(part => part || part === 0).join('{joint}')"
