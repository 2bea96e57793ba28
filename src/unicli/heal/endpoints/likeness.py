"""How well a response carries what a request used to give."""

from collections.abc import Collection
from itertools import takewhile
from typing import TYPE_CHECKING, Any, NamedTuple

from unicli.adapter.steps import Step, walk
from unicli.contract.inputs import comparable
from unicli.errors import UnicliError
from unicli.heal.data.answers import Unresolved, as_rows
from unicli.heal.data.rows import places
from unicli.heal.draft import Draft
from unicli.heal.strategies.rows import matched, paths_read, step_after, without_withheld
from unicli.pipeline.state import Run
from unicli.template.paths import EACH, Path, follow, from_dotted
from unicli.template.syntax import OPEN, parse_template
from unicli.values.equality import distinctive_values, has_value
from unicli.values.pairing import RowKeys

if TYPE_CHECKING:
    from turbohtml import Document

_ROWS = 40


class Likeness(NamedTuple):
    #: From 0 to 1: whether it has the remembered fields, and the remembered records.
    shape: float = 0
    recall: float = 0
    #: Its rows, and those as a multiple of the remembered ones.
    rows: int = 0
    size: float = 0
    #: Equal for two responses with the same records in the same order, whatever their timestamps.
    #: None if it has no rows, and no empty list in their place.
    content: object = None
    #: Of a page: how many of the remembered cells stand in it, from 0 to 1.
    cells: float = 0
    #: Of a page: whether the present selectors find every field on it.
    is_readable: bool = False

    @property
    def has_the_shape(self) -> bool:
        return self.shape >= 0.45

    @property
    def has_the_data(self) -> bool:
        return self.has_the_shape and self.recall >= 0.6 and self.size >= 0.5

    @property
    def score(self) -> float:
        return self.shape + self.recall + 0.5 * min(self.size, 1 / max(self.size, 1))


def _passes_on(step: Step) -> bool:
    """Whether it hands the data on as it is, or to the steps inside it."""
    return step.spec.gives in ("head", "branch") or (step.spec.gives == "input" and not step.spec.repairs)


def _of_the_first_request(draft: Draft, request: Step, then: Any) -> Any:
    """Without the rows that the answers were put into, and without the later pages."""
    if (key := request.config.get("into")) and not isinstance(then, str):
        answers = [row.get(key) for row in as_rows(then) if isinstance(row, dict)]
        return [one for one in answers if one is not None] if isinstance(then, list) else answers[0]
    if "paginate" in request.config and isinstance(then, list):
        memory, run = draft.upstream.memory, draft.upstream.failing.run
        for case in filter(None, [memory.case(run.args), *reversed(memory.profile.cases.values())]):
            if size := case.sample.loops.get(run.label(request), (0, 0))[1]:
                return then[:size]
    return then


def _place_in(text: str, values: Collection[str]) -> int:
    """Of a record, or -1. A short value, such as a number, stands in many a page by chance."""
    places = {one: text.find(one) for one in values}
    weights = {one: min(len(one), 24) for one in values}
    found = [one for one in values if places[one] >= 0]
    is_there = 4 * sum(weights[one] for one in found) > sum(weights.values())
    return places[max(found, key=lambda one: (len(one), one))] if is_there else -1


class GoodResponse:
    """What the step after a request read in the last good run."""

    def __init__(self, draft: Draft, request: Step, reader: Step, *, fans_out: bool) -> None:
        self._draft, self.reader, self._fans_out = draft, reader, fans_out
        self.then = _of_the_first_request(draft, request, draft.then(reader))
        self._path: Path = ()
        self._reads: list[Path] = []
        if isinstance(self.then, str):
            from unicli.formats.extract import parse_page

            rows = self._cells(parse_page(self.then))
        else:
            self._path = self._rows_path()
            rows = as_rows(follow(self.then, self._path))
            first = step_after(draft, reader) if reader.spec.gives == "part" else reader
            self._reads = paths_read(draft, follow(self.then, self._path), first)
            if "into" in request.config:
                self._reads = [one[1:] for one in self._reads if one[1:] and one[0] == request.config["into"]]
        self.count = len(rows)
        #: The key that the rows stood under, if any.
        self.member = str(self._path[0]) if self._path else ""
        keys = RowKeys(map(distinctive_values, rows[:_ROWS]), len).row_of
        #: Values that only one record had. Shared ones, such as a category, would be in any answer.
        self._own = [{key for key in keys if keys[key] == row} for row in range(min(_ROWS, len(rows)))]

    @classmethod
    def of(cls, draft: Draft, request: Step, *, fans_out: bool) -> "GoodResponse | None":
        steps = list(walk(draft.baseline.steps))
        reader = next((one for one in steps[steps.index(request) + 1 :] if not _passes_on(one)), None)
        return cls(draft, request, reader, fans_out=fans_out) if reader and draft.then(reader) else None

    def compare(self, data: Any, run: Run) -> Likeness:
        """`data` is what the request's step gave."""
        run.inputs[self.reader.at] = data
        if isinstance(self.then, str) and isinstance(data, str):
            run.keep_page(self.reader, data)
        try:
            now = comparable(self.reader, run, self._draft.good_run.veil)
        except UnicliError:
            return Likeness()
        if now is None or isinstance(now, str) != isinstance(self.then, str):
            return Likeness()
        return self._of_page(now) if isinstance(now, str) else self._of_data(now)

    def _of_data(self, now: Any) -> Likeness:
        seen = without_withheld(self._draft, now)
        found = matched(self._draft, self.then, self._path, seen, self._reads)
        if isinstance(found, Unresolved) or not (rows := found.of(seen)[:_ROWS]):
            is_empty = any(place.form == "list" and not place.rows for place in places(now))
            return Likeness(content=[] if is_empty else None)
        current = list(map(distinctive_values, rows))
        known = [
            next((n for n, own in enumerate(self._own) if own and 3 * len(own & row) > len(own)), None)
            for row in current
        ]
        recall = len(set(known) - {None}) / min(len(rows), len(self._own))
        total = len(found.of(now))
        size = 1 if self._fans_out else total / self.count
        return Likeness(found.resemblance, recall, total, size, known if recall else rows)

    def _of_page(self, now: str) -> Likeness:
        """A page has the shape if it has the records: whether they can be read is for `extract` to find."""
        from unicli.formats.extract import parse_page

        page = parse_page(now)
        text = "".join((page.select_one("body") or page).text.split()).lower()
        wanted = self._own[: self._draft.rows_seen(len(self._own))]
        found = [_place_in(text, own) for own in wanted]
        recall = sum(place >= 0 for place in found) / max(len(wanted), 1)
        order = [position for place, position in sorted(zip(found, range(_ROWS), strict=False)) if place >= 0]
        present = [
            one in text and place >= 0 for own, place in zip(wanted, found, strict=True) for one in own
        ]
        cells = sum(present) / max(len(present), 1)
        rows = self._cells(page)
        is_readable = bool(rows) and all(any(column) for column in zip(*rows, strict=True))
        likeness = Likeness(recall, recall, self.count, 1, order, cells, is_readable)
        # A list whose every field can still be read has the shape, whatever its records are.
        is_the_list = is_readable and min(self.count, len(rows), len(rows[0])) > 1
        return likeness._replace(shape=1, content=order or rows) if is_the_list and recall < 0.5 else likeness

    def _cells(self, page: "Document") -> list[Any]:
        from unicli.formats.extract import Field, read_column, select

        container = str(self.reader.config["from"])
        rows = [] if OPEN in container else select(page, container)
        fields = (Field.from_config(one) for one in self.reader.config["fields"].values())
        columns = [read_column(rows, Field(one.selector, sibling=one.sibling)) for one in fields]
        return [list(cells) for cells in zip(*columns, strict=True)]

    def _rows_path(self) -> Path:
        if self.reader.spec.takes == "xml":
            return next((one.path for one in places(self.then) if one.form == "list"), ())
        written = str(self.reader.setting("path") or "")
        path = from_dotted(written)
        for read in parse_template(written).reads[
            :1
        ]:  # an expression starts from the list that it reads first
            path = tuple(takewhile(lambda key: key != EACH, read.path))
        return path if has_value(follow(self.then, path)) else ()
