"""The `output` field: the types that a command promises for its columns."""

from collections.abc import Mapping

from unicli.errors import AdapterInvalid, KeyPath, nearest
from unicli.hints import Any
from unicli.tuples import NamedTuple

COLUMN_TYPES = ("string", "integer", "number", "boolean", "array", "object")
OTHER_SPELLINGS = {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}


class Output(NamedTuple):
    types: Mapping[str, str]
    #: Columns that must have a value in every row.
    required: tuple[str, ...] = ()
    #: Columns that some arguments rightly leave blank in every row.
    optional: tuple[str, ...] = ()
    #: Columns whose values are free to move; True if the rows as a whole are.
    volatile: tuple[str, ...] | bool = ()

    def is_volatile(self, column: str) -> bool:
        return self.volatile if isinstance(self.volatile, bool) else column in self.volatile


def parse_output(written: Any) -> Output:
    """Reads `items: {column: type}`, and the same as JSON Schema says it, with `properties`."""
    if not isinstance(written, dict):
        return Output({})
    at: KeyPath = ("output",)
    columns, required, optional = {}, written.get("required", []), written.get("optional", [])
    if not isinstance(optional, list):
        raise AdapterInvalid("`optional` must be a list of columns", at=("output", "optional"))
    volatile = written.get("volatile", [])
    if not isinstance(volatile, list | bool):
        raise AdapterInvalid("`volatile` must be a list of columns, or true", at=("output", "volatile"))
    for key in ("items", "properties"):
        if isinstance(written.get(key), dict):
            columns = written = written[key]
            at = (*at, key)
            required = written["required"] if isinstance(written.get("required"), list) else required
    if not columns and any(_is_type(kind) for key, kind in written.items() if key != "type"):
        raise AdapterInvalid("column types go under `output.items`", at=at)
    if not isinstance(required, list):
        raise AdapterInvalid("`required` must be a list of columns", at=("output", "required"))
    if columns.get("type") == "object" and columns.keys() <= {"type", "required"}:
        columns = {}
    types = {column: _column_type(kind, (*at, column)) for column, kind in columns.items()}
    return Output(
        types,
        tuple(map(str, required)),
        tuple(map(str, optional)),
        volatile if isinstance(volatile, bool) else tuple(map(str, volatile)),
    )


def _is_type(written: Any) -> bool:
    return isinstance(written, str) and OTHER_SPELLINGS.get(written, written) in COLUMN_TYPES


def _column_type(written: Any, at: KeyPath) -> str:
    kind = written.get("type") if isinstance(written, dict) else written
    if isinstance(kind, list):  # JSON Schema's way to allow null, which every column may be
        kind = next((one for one in kind if one not in ("null", None)), None)
    if not _is_type(kind):
        hint = nearest(str(kind), COLUMN_TYPES) or f" Use one of {', '.join(COLUMN_TYPES)}."
        raise AdapterInvalid(f"`{kind}` is not a column type.{hint}", at=at)
    return OTHER_SPELLINGS.get(str(kind), str(kind))
