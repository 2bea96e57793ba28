"""What a command's good runs looked like, and how a new run adds to that."""

from collections.abc import Collection, Mapping

from unicli.contract.norms import LIST, Measures, Norm
from unicli.contract.sample import Sample
from unicli.hints import Any
from unicli.pipeline.readings import Reading, ReadingKey
from unicli.tuples import NamedTuple

#: Fewer rows than this can be alike, or blank, by luck.
ENOUGH_ROWS = 3
#: After so many different answers in a row that were only in doubt, they are the new normal.
_DOUBTFUL_RUNS = 3


class Tally(NamedTuple):
    """One reading, summed over runs."""

    rows: int = 0
    present: int = 0
    absent: int = 0
    #: The most rows that one run had with no value in any of them.
    longest_gap: int = 0
    kinds: frozenset[str] = frozenset()

    @classmethod
    def of(cls, reading: Reading) -> "Tally":
        gap = reading.rows if reading.is_blank else 0
        return cls(reading.rows, reading.present, reading.absent, gap, frozenset(reading.kinds))

    def plus(self, other: "Tally") -> "Tally":
        return Tally(
            self.rows + other.rows,
            self.present + other.present,
            self.absent + other.absent,
            max(self.longest_gap, other.longest_gap),
            self.kinds | other.kinds,
        )


class RememberedCall(NamedTuple):
    """The last good run with one set of arguments."""

    #: Seconds since the epoch.
    at: float
    rows: int
    tallies: Mapping[ReadingKey, Tally]
    #: Kept only where memory may hold values.
    args: Mapping[str, Any] | None
    #: By reading, the `Place` of its cells in a table.
    headings: Mapping[ReadingKey, str]
    #: Of the last run that had rows and raised no doubt about their values.
    sample: Sample
    #: Of the latest run, if it did raise one, and how many in a row have.
    doubted: Sample | None = None
    doubted_runs: int = 0

    @classmethod
    def of(
        cls, readings: Collection[Reading], sample: Sample, args: Mapping[str, Any] | None, at: float = 0
    ) -> "RememberedCall":
        tallies = {reading.key: Tally.of(reading) for reading in readings}
        headings = {reading.key: reading.heading for reading in readings if reading.heading}
        return cls(
            at, sample.rows, tallies, args, headings, sample.without_values() if args is None else sample
        )


class Lesson(NamedTuple):
    """What a run that did not fail has to teach."""

    readings: Collection[Reading]
    sample: Sample
    #: Empty if the rows are just those of the last run.
    measures: Measures
    #: The readings that raised a warning, and the columns, or `LIST`, whose values did.
    doubtful_readings: Collection[ReadingKey] = ()
    doubtful_values: Collection[str] = ()
    #: By column, or `LIST`: a hash of the part of the adapter that makes it.
    recipes: Mapping[str, str] = {}


class Profile:
    def __init__(self) -> None:
        self.tallies: dict[ReadingKey, Tally] = {}
        #: What doubtful runs saw. It joins `tallies` only when the old shape is seen again: until then it may
        #: be a break, and a break must not teach that a field is optional.
        self.pending: dict[ReadingKey, Tally] = {}
        #: By column, or `LIST`.
        self.norms: dict[str, Norm] = {}
        self.recipes: Mapping[str, str] = {}
        #: By the keyed hash of their arguments, oldest first.
        self.cases: dict[str, RememberedCall] = {}
        #: By the hash of a call's arguments: the fields and problems for which it last failed.
        self.lapses: dict[str, list[tuple[str, str]]] = {}
        #: Those that went away again by themselves. From then on they are only warnings.
        self.recurring: list[tuple[str, str]] = []
        #: Declared columns whose absence or blankness the user has accepted.
        self.waived: list[str] = []
        #: Whether it was stored as version 1, and has yet to learn from its snapshots.
        self.is_migrated = False
        #: Whether eval cases have taught it, and no run in this home. Such a profile is never stored.
        self.is_lent = False
        #: By the key of a case: the case as it was last written, the file's readings then, and its JSON.
        self.written: dict[str, tuple[RememberedCall, list[ReadingKey], str]] = {}

    def copy(self) -> "Profile":
        twin = Profile()
        vars(twin).update({name: type(member)(member) for name, member in vars(self).items()})
        return twin

    def edited(self, recipes: Mapping[str, str]) -> set[str]:
        """The columns, or `LIST`, that the adapter now makes in another way."""
        return {name for name, recipe in recipes.items() if self.recipes.get(name, recipe) != recipe}

    def learn(self, key: str, case: RememberedCall, lesson: Lesson) -> None:
        # What the user's own edit has changed is meant, so the values from before it say nothing any more.
        edited = self.edited(lesson.recipes)
        edited = {column for column in lesson.doubtful_values if {column, LIST} & edited}
        for column in edited:
            self._forget_values(column)
        self._end_lapses(key, case, lesson)
        self.recipes = lesson.recipes or self.recipes
        earlier = self.cases.pop(key, None)
        case = case._replace(tallies=self._learn_tallies(case, earlier, lesson.doubtful_readings))
        is_doubtful = case.rows and not edited.issuperset(lesson.doubtful_values)
        withheld: Collection[str] = edited
        if earlier and earlier.sample.rows and is_doubtful and earlier.doubted_runs + 1 < _DOUBTFUL_RUNS:
            withheld = lesson.doubtful_values
            case = case._replace(
                sample=earlier.sample, doubted=case.sample, doubted_runs=earlier.doubted_runs + 1
            )
        else:
            if earlier and earlier.doubted:  # it has stayed or gone back, so this is something that happens
                from unicli.contract.comparison import Comparison

                self.learn_measures(Comparison(earlier.sample, earlier.doubted).measures())
            if earlier and not case.rows:
                case = case._replace(sample=earlier.sample, headings=earlier.headings)
        self.learn_measures({name: one for name, one in lesson.measures.items() if name not in withheld})
        self.cases[key] = case

    def ends_a_lapse(self, key: str) -> bool:
        """A call that never worked is cleared by any other, and a remembered one only by itself."""
        return any(lapsed == key or lapsed not in self.cases for lapsed in self.lapses)

    def _end_lapses(self, key: str, case: RememberedCall, lesson: Lesson) -> None:
        if self.edited(lesson.recipes):
            self.lapses = {}
        elif case.rows and not lesson.doubtful_readings and not lesson.doubtful_values:
            for lapsed in [one for one in self.lapses if one == key or one not in self.cases]:
                self.recurring = list(dict.fromkeys([*self.recurring, *self.lapses.pop(lapsed)]))

    def learn_measures(self, measures: Measures) -> None:
        for name, measured in measures.items():
            self.norms[name] = self.norms.get(name, Norm()).plus(measured)

    def _learn_tallies(
        self, case: RememberedCall, earlier: RememberedCall | None, doubtful: Collection[ReadingKey]
    ) -> dict[ReadingKey, Tally]:
        kept = dict(case.tallies)
        for name, tally in case.tallies.items():
            known = self.tallies.get(name, Tally())
            if known.present and (name in doubtful or not tally.present):
                self.pending[name] = self.pending.get(name, Tally()).plus(tally)
            else:
                self.tallies[name] = known.plus(tally).plus(self.pending.pop(name, Tally()))
            # A run with no rows, or a doubtful one, is no reason to forget what these arguments gave.
            if earlier and name in earlier.tallies and (name in doubtful or not case.rows):
                kept[name] = earlier.tallies[name]
        return {**earlier.tallies, **kept} if earlier and not case.rows else kept

    def _forget_values(self, column: str) -> None:
        self.norms.pop(column, None)
        for key, case in self.cases.items():
            columns = {name: one for name, one in case.sample.columns.items() if column not in (name, LIST)}
            sample = case.sample._replace(columns=columns) if columns else Sample()
            self.cases[key] = case._replace(sample=sample, doubted=None, doubted_runs=0)

    def forget_beyond(self, most_cases: int) -> None:
        """Runs that were empty or lacked a field go first, so that they never push the good ones out."""

        def is_good(case: RememberedCall) -> bool:
            lacking = (name in self.pending and not tally.present for name, tally in case.tallies.items())
            return bool(case.sample.rows) and not any(lacking)

        if (excess := len(self.cases) - most_cases) > 0:
            for key in sorted(self.cases, key=lambda key: is_good(self.cases[key]))[:excess]:
                del self.cases[key]
        in_use = {name for case in self.cases.values() for name in case.tallies}
        self.tallies = {name: tally for name, tally in self.tallies.items() if name in in_use}
        self.pending = {name: tally for name, tally in self.pending.items() if name in in_use}
        columns = {LIST, *(name for case in self.cases.values() for name in case.sample.columns)}
        self.norms = {name: norm for name, norm in self.norms.items() if name in columns}
