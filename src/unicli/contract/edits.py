"""What memory can say about an edited adapter whose rows have the right shape."""

from collections.abc import Iterator, Sequence

from unicli.contract.checks.kinds import has_changed, in_words
from unicli.contract.finding import Finding, finding_about
from unicli.contract.judge import Judgement
from unicli.contract.memory import Memory
from unicli.contract.observation import Baseline, Observation
from unicli.hints import Any
from unicli.pipeline.state import Run


class EditedRows:
    """A run's rows beside those of the last good run with the same arguments."""

    def __init__(self, judgement: Judgement) -> None:
        self._seen, self._baseline = seen, baseline = judgement.seen, judgement.baseline
        self._edited = {
            one.column for one in seen.reads if one.source and one.key not in baseline.profile.tallies
        }

    def hollowed(self) -> Iterator[Finding]:
        """Columns that have stopped saying anything of their own."""
        seen, same = self._seen, self._baseline.same
        were_fed = {key.column for key in same.tallies if key.step} if same else set()
        for column in seen.cells:
            if column in were_fed and not seen.feeding(column):
                what = "used to read the response, and no longer does"
            elif column in self._edited and (twin := self.repeated(column)):
                what = f"now repeats `{twin}`, which it did not"
            else:
                continue
            yield seen.finding(column, "hollow", what, "its own values", True)

    def repeated(self, column: str) -> str | None:
        then, now = self._baseline.sample.marks, self._seen.marks
        if column not in then or not now.get(column, "").strip() or now[column].startswith(then[column]):
            return None
        twins = (name for name, marks in now.items() if marks == now[column] and name != column)
        return next((name for name in twins if then.get(name, then[column]) != then[column]), None)


def unmet_in(run: Run, rows: Sequence[Any], memory: Memory) -> list[Finding]:
    """How some of a run's rows fall short of what memory says that every row has."""
    seen = Observation(run, rows, memory)
    baseline, findings = Baseline(seen, memory), []
    for cells in seen.cells.values():
        known, usual = baseline.known(cells), in_words(baseline.known(cells).kinds)
        if cells.absent == cells.rows:
            continue  # a later step makes this column
        if known.rows and known.present == known.rows and cells.present <= cells.rows / 2:
            what = f"is blank in {cells.rows - cells.present} of {cells.rows}"
            findings.append(finding_about(cells, "missing", what, usual))
        elif has_changed(known.kinds, cells.kinds):
            findings.append(
                finding_about(cells, "kind", f"was {usual} and is now {in_words(cells.kinds)}", usual)
            )
    return findings
