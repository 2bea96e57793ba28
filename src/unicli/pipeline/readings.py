"""What a run found at each place that the adapter reads. The contract judges drift on these."""

from collections.abc import Sequence

from unicli.errors import KeyPath, UnicliError
from unicli.hints import Any
from unicli.template.paths import ABSENT
from unicli.tuples import NamedTuple
from unicli.values.kinds import kind_of

_KINDS_FROM = 40


class ReadingKey(NamedTuple):
    """Names a reading in memory. It holds no position, so it outlives edits elsewhere in the adapter."""

    #: The step's label, such as `map#0`; empty for the cells of an output column.
    step: str
    column: str
    wording: str = ""


class Reading:
    """One path or selector, over all the rows that it was read from."""

    def __init__(self, key: ReadingKey, source: str, at: KeyPath) -> None:
        self.key = key
        #: The column that it feeds; empty in a step such as `filter`.
        self.column = key.column
        #: The path or selector as the adapter writes it.
        self.source = source
        self.at = at
        self.rows = 0
        self.present = 0
        #: Rows without the key at all, which a null is not.
        self.absent = 0
        self.kinds: set[str] = set()
        #: A row that it was read from, to show what is there instead.
        self.example: Any = None
        #: Whether an earlier alternative, as `a` in `a || b`, left it nothing to do.
        self.is_spare = False
        #: Whether it is the value of a whole expression, not of a path.
        self.is_computed = False
        #: Whether it is read off text or a page, where there is no null and "" means that nothing was found.
        self.is_scraped = False
        #: In a table: the `Place` of its cells, and hashes of all the headings.
        self.heading = ""
        self.headings: Sequence[str] = ()
        #: Whether it finds the rows themselves, as `extract.from` does.
        self.finds_rows = False
        #: If it found no rows: the page that it looked at, or the failure if memory does not know better.
        self.page = ""
        self.miss: UnicliError | None = None
        #: Whether `output.optional` names its column.
        self.is_optional = False

    def add(
        self,
        values: Sequence[Any],
        rows: Sequence[Any],
        *,
        blank_is_missing: bool = False,
        are_texts: bool = False,
    ) -> None:
        """Count the `values` that were read from `rows`."""
        if self.example is None and rows:
            self.example = rows[0]
        types: set[type] = {str} if are_texts else set(map(type, values))
        absent, nulls = (_count(values, one, types) for one in (ABSENT, None))
        missing = absent + nulls
        if blank_is_missing:
            self.is_scraped = True
            missing += values.count("") + (values.count([]) if list in types else 0)
        self.rows += len(values)
        self.present += len(values) - missing
        self.absent += absent
        kinds = set(map(kind_of, values[:_KINDS_FROM]))
        for unseen in types - set(map(type, values[:_KINDS_FROM])):
            kinds.add(kind_of(next(value for value in values if type(value) is unseen)))
        self.kinds |= kinds - {""}

    def add_rows(self, are_found: bool, document: Any, page: str = "") -> None:
        """Whether it found the rows in `document`. Only memory can tell a miss from an empty list."""
        self.finds_rows, self.page = True, self.page if are_found else page
        self.add([are_found or None], [document])

    @property
    def is_blank(self) -> bool:
        return self.rows > 0 and self.present == 0


def _count(values: Sequence[Any], nothing: object, types: set[type]) -> int:
    """`list.count` would compare each other value with it, which is slow."""
    if type(nothing) not in types:
        return 0
    return len(values) if len(types) == 1 else len([one for one in values if one is nothing])
