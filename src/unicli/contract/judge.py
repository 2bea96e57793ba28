"""The verdict on a run's rows: are they what this command has always meant?"""

from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module

from unicli.contract.checks import headings, kinds, presence
from unicli.contract.checks.promise import conform, emptiness, missing_columns
from unicli.contract.finding import Finding
from unicli.contract.memory import Memory
from unicli.contract.norms import LIST
from unicli.contract.observation import Baseline, Observation
from unicli.contract.profile import ENOUGH_ROWS, Lesson
from unicli.contract.sample import Sample
from unicli.errors import ContractDrift, Drift, SelectorMiss
from unicli.hints import Any
from unicli.pipeline.readings import ReadingKey
from unicli.pipeline.state import Run

_SHAPE_CHECKS = (headings.check, presence.check, kinds.check)
_OF_ANY_ARGUMENTS = ("format", "cut", "repeated", "stray", "filter", "left out")
#: What a healthy upstream may do now and then, though it had not done so yet.
_MAY_RECUR = ("lost", "missing", "hollow", "magnitude", "order")


class Judgement:
    def __init__(self, seen: Observation, baseline: Baseline, binding: list[Finding]) -> None:
        self.seen, self.baseline = seen, baseline
        #: The findings that `accept` cannot waive: wrong types, and rows with nothing in them.
        self.binding = binding
        #: Everything that the checks found, certain or not.
        self.found: list[Finding] = []
        #: Columns that no row has or fills, waived or not.
        self.absent_columns: list[str] = []

    @property
    def findings(self) -> list[Finding]:
        """What fails the run: the first for each field."""
        return _first_of_each([one for one in self.found if one.is_certain])

    @property
    def doubts(self) -> list[Finding]:
        """What the run warns of: the first for each field that does not fail."""
        failing = {one.field for one in self.found if one.is_certain}
        return _first_of_each([one for one in self.found if not one.is_quiet and one.field not in failing])

    @property
    def excused(self) -> list[Finding]:
        """What would fail the run, had the adapter not been edited."""
        return _first_of_each([one for one in self.found if one.is_excused])

    @property
    def is_open(self) -> bool:
        """Whether a remembered call, made again, could change the verdict."""
        is_decided = any(one.is_certain and not one.is_open for one in self.found)
        return not is_decided and any(one.is_open for one in self.found)

    @property
    def lapses(self) -> list[tuple[str, str]]:
        """The field and the problem of each failure, if they all may turn out to be upstream's way."""
        baseline = self.baseline

        def may_recur(one: Finding) -> bool:
            if one.is_confirmed or one in self.binding:
                return False
            if not baseline.sample.rows:
                return one.problem in (*_MAY_RECUR, "format", "kind")
            return one.problem in _MAY_RECUR and (
                one.values_of == LIST or len(baseline.comparison.pairs) < ENOUGH_ROWS
            )

        failures = [one for one in self.found if one.is_certain]
        return [(one.field, one.problem) for one in failures] if all(map(may_recur, failures)) else []

    @property
    def first_lesson(self) -> Lesson:
        """What the run teaches a memory that starts over with it."""
        from unicli.contract.comparison import Comparison

        seen = self.seen
        return Lesson(
            seen.readings, seen.sample, Comparison(Sample(), seen.sample).measures(), recipes=seen.recipes
        )

    @property
    def lesson(self) -> Lesson:
        seen, baseline = self.seen, self.baseline
        doubts = [one for one in self.found if not one.is_quiet]
        readings = {one.key for one in doubts if one.key}
        if baseline.is_unchanged:
            return Lesson(seen.readings, baseline.sample, {}, readings, (), seen.recipes)
        values = {one.values_of for one in doubts if one.values_of is not None}
        return Lesson(
            seen.readings, seen.sample, baseline.comparison.measures(), readings, values, seen.recipes
        )


def _first_of_each(findings: list[Finding]) -> list[Finding]:
    first: dict[str, Finding] = {}
    return [one for one in findings if first.setdefault(one.field, one) is one]


def judge(run: Run, rows: list[Any], memory: Memory) -> Judgement:
    """Also gives the cells their declared types."""
    adapter, reads = run.adapter, list(run.readings.values())
    binding = [*conform(adapter, rows, reads), *emptiness(adapter, rows, reads)]
    seen = Observation(run, rows, memory)
    judgement = Judgement(seen, baseline := Baseline(seen, memory), binding)
    absent = missing_columns(adapter, rows, reads)
    # After a change has been made, a failure would invite a repeat. Memory still sees a column go.
    is_receipt = bool(run.receipts) and adapter.effect != "read"
    is_write = is_receipt or adapter.declared_effect not in (None, "read")
    judgement.found = [
        *_in_shapes(seen, baseline),
        *binding,
        *(
            one._replace(is_certain=not is_receipt)
            for one in absent
            if one.field not in memory.profile.waived
        ),
        *(() if is_write else _in_values(seen, baseline)),
    ]
    for position, one in enumerate(judgement.found):
        if (one.field, one.problem) in memory.profile.recurring and one not in binding:
            judgement.found[position] = one._replace(is_certain=False, is_excused=False)
    blank = [column for column, cells in seen.cells.items() if cells.is_blank]
    judgement.absent_columns = [*(one.field for one in absent), *blank]
    return judgement


def explain(run: Run, memory: Memory) -> list[Finding]:
    """For a run that failed part of the way: the drift that it had met by then, which is the likely cause."""
    seen = Observation(run, None, memory)
    return [one for one in _in_shapes(seen, Baseline(seen, memory)) if one.is_certain]


def _in_shapes(seen: Observation, baseline: Baseline) -> list[Finding]:
    """In the order of the adapter's readings."""
    order: dict[ReadingKey | None, int] = {one.key: n for n, one in enumerate(seen.readings)}
    found: Iterable[Finding] = (one for check in _SHAPE_CHECKS for one in check(seen, baseline))
    if baseline.profile.is_lent:
        from unicli.contract.lent import about_shapes

        found = about_shapes(found, seen, baseline)
    return sorted(found, key=lambda one: order[one.key])


def _in_values(seen: Observation, baseline: Baseline) -> list[Finding]:
    if baseline.is_unchanged or not baseline.profile.cases or seen.run.adapter.output.is_volatile(LIST):
        return []
    found: Iterable[Finding] = _beside_good_runs(seen, baseline)
    if baseline.profile.is_lent:
        from unicli.contract.lent import about_values

        found = about_values(found, seen, baseline)
    weighed = [_weighed(one, seen, baseline) for one in found]
    # New arguments cannot show whether such an edit suits this instance, but a control can.
    for column in () if baseline.sample.rows else sorted(_inherited_edits(seen, baseline)):
        what = "has other values since the site's shared adapter was edited"
        weighed.append(seen.finding(column, "rewritten", what, "the values that it had", False).quiet())
    return weighed


def _inherited_edits(seen: Observation, baseline: Baseline) -> set[str]:
    """The edited columns of a profile that has no file of its own. It may not have had that change."""
    adapter = seen.run.adapter
    is_inherited = "@" in adapter.site and "@" not in adapter.path.parent.name
    return baseline.profile.edited(seen.recipes) & seen.cells.keys() if is_inherited else set()


def _beside_good_runs(seen: Observation, baseline: Baseline) -> Iterator[Finding]:
    run = seen.run
    # By module, the most specific first: whether it has anything to look at. The others are not imported.
    applies = {
        "pages": run.listings,
        "steps": run.filters or run.loops or run.pages,
        "arguments": len(baseline.profile.cases) > 1 or seen.sample.echoes or not baseline.same,
        "left_behind": len(seen.rows) < baseline.sample.rows,
        "miscut": run.adapter.programs and baseline.sample.rows,
        "formats": True,
        "records": True,
        "strays": run.scraped or any(one.is_scraped for one in seen.reads),
        **dict.fromkeys(("surges", "size", "order", "magnitude"), True),
    }
    checks = [import_module(f"unicli.contract.checks.{name}").check for name in applies if applies[name]]
    found: list[Finding] = [one for check in checks for one in check(seen, baseline)]
    if any(one.is_certain for one in found) and (latest := baseline.since_doubted()):
        # What has crept away from the last good run, a doubtful step at a time, has not leapt.
        leaps = {one.field for check in checks for one in check(seen, latest) if one.is_certain}
        found = [one._replace(is_certain=one.is_certain and one.field in leaps) for one in found]
    yield from found


def _weighed(finding: Finding, seen: Observation, baseline: Baseline) -> Finding:
    edited, column = baseline.profile.edited(seen.recipes), finding.values_of or LIST
    edited -= (inherited := _inherited_edits(seen, baseline))
    if column in inherited:
        finding = finding._replace(message=f"since the site's shared adapter was edited, {finding.message}")
    # Another request or filter may give other records, but not other values for the same ones.
    is_of_same_records = column in seen.cells and baseline.moved(column).changed >= ENOUGH_ROWS
    if column in edited or (
        LIST in edited and (seen.run.adapter.location.is_python or not is_of_same_records)
    ):
        message = f"since the adapter was edited, {finding.message}"
        return finding._replace(
            message=message, is_certain=False, is_open=False, is_excused=finding.is_certain
        )
    if not baseline.sample.rows and finding.field != "paginate":  # that check knows which calls are alike
        # Other arguments may rightly give other values, though hardly another format.
        is_certain = (
            finding.is_certain
            and finding.problem in _OF_ANY_ARGUMENTS
            and len(baseline.profile.cases) >= 3 <= len(seen.rows)
        )
        return finding._replace(is_certain=is_certain, is_open=True)
    return finding


def as_error(findings: Sequence[Finding]) -> Drift:
    first = findings[0]
    others = [f"`{one.field}`" for one in findings[1:] if one.message != first.message]
    failure = SelectorMiss if first.problem == "no_rows" else ContractDrift
    return failure(
        first.message + (f"; also affected: {', '.join(others)}" if others else ""),
        at=first.at,
        needle=first.source or None,
        expected=first.expected,
        found=first.found,
        fields=[one.field for one in findings],
        findings=[{"field": one.field, "problem": one.problem, "message": one.message} for one in findings],
    )
