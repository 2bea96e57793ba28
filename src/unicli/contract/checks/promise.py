"""Holding rows to what the adapter itself declares: `columns` and `output`. This needs no memory."""

import json
from collections.abc import Collection, Sequence

from unicli.adapter.model import Adapter
from unicli.contract.checks.kinds import in_words
from unicli.contract.finding import Finding
from unicli.errors import KeyPath
from unicli.hints import Any
from unicli.pipeline.readings import Reading
from unicli.template.paths import ABSENT, follow_all
from unicli.template.values import to_number, to_text
from unicli.values.kinds import kind_of

_WRONG = object()
#: What needs no converting. A float does: it may not be finite.
_AS_DECLARED: dict[str, list[type]] = {
    "string": [str],
    "integer": [int],
    "number": [int],
    "boolean": [bool],
    "array": [list],
    "object": [dict],
}


def conform(adapter: Adapter, rows: list[Any], readings: Collection[Reading]) -> list[Finding]:
    """Give the cells their declared types, in place, and report those that cannot have them."""
    findings = []
    records = (
        [row for row in rows if type(row) is dict] if adapter.output.types or adapter.output.required else []
    )
    for column, kind in adapter.output.types.items():
        cells = follow_all(records, (column,))
        if set(map(type, cells)) <= {type(None), type(ABSENT), *_AS_DECLARED.get(kind, ())}:
            continue
        for row, cell in zip(records, cells, strict=True):
            if cell is ABSENT:
                continue
            if (converted := _converted(cell, kind)) is _WRONG:
                message = f"`{column}` is declared as {kind}, but holds {in_words([kind_of(cell)])}"
                findings.append(
                    Finding(column, "kind", message, kind, cell, _place(column, readings, "output"))
                )
                break
            row[column] = converted
    for column in adapter.output.required:
        if blank := [row for row in records if row.get(column) in (None, "")]:
            message = f"`{column}` is required, but is blank in {len(blank)} of {len(records)} rows"
            at = _place(column, readings, "output")
            findings.append(Finding(column, "missing", message, "a value in every row", blank[0], at))
    return findings


def _converted(value: Any, kind: str) -> Any:
    if kind == "string":
        return value if value is None else _WRONG if isinstance(value, dict) else to_text(value)
    if value is None or value == "":
        return None
    if kind == "boolean":
        return {"true": True, "false": False, "1": True, "0": False}.get(to_text(value).lower(), _WRONG)
    if kind in ("array", "object"):
        try:
            value = json.loads(value) if isinstance(value, str) else value
        except ValueError:
            return _WRONG
        return value if isinstance(value, list if kind == "array" else dict) else _WRONG
    number = None if isinstance(value, bool | list | dict) else to_number(value)
    if number is None or (kind == "integer" and number != int(number)):
        return _WRONG
    return int(number) if kind == "integer" else number


def missing_columns(adapter: Adapter, rows: Sequence[Any], readings: Collection[Reading]) -> list[Finding]:
    """Declared columns that no row has. Plain text has no columns to miss."""
    if not rows or not isinstance(rows[0], dict | list):
        return []
    return [
        Finding(column, "undeclared", f"no row has the column `{column}`", f"the key {column}", rows[0], at)
        for column in dict.fromkeys([*adapter.columns, *adapter.output.types])
        if not any(isinstance(row, dict) and column in row for row in rows)
        for at in [_place(column, readings, "columns" if column in adapter.columns else "output")]
    ]


def emptiness(adapter: Adapter, rows: Sequence[Any], readings: Collection[Reading]) -> list[Finding]:
    """Rows with nothing of upstream's in them, whatever a rank or a constant column may hold."""
    records = [row for row in rows[:1] if isinstance(row, dict) and row]
    if not records:
        return []
    feeding = [reading for reading in readings if reading.column in records[0]]
    columns = list(dict.fromkeys(reading.column for reading in feeding)) or list(records[0])

    blanks: tuple[Any, ...] = ("", None, [])

    def is_blank(column: str) -> bool:
        return all(isinstance(row, dict) and row.get(column) in blanks for row in rows)

    found_nothing = bool(feeding) and all(one.is_blank for one in feeding) and any(map(is_blank, columns))
    if not found_nothing and not (all(map(is_blank, columns)) and all(map(is_blank, records[0]))):
        return []
    if feeding and not found_nothing and len(columns) == 1:
        return []  # a real "" in the only column
    if adapter.effect != "read" and not all(map(is_blank, records[0])):
        return []  # the receipt of a change may rightly be little more than a constant
    example = feeding[0].example if feeding else records[0]
    message = "every column is empty" if len(columns) > 1 else f"`{columns[0]}` is empty in every row"
    return [
        Finding(column, "empty", message, "values", example, _place(column, readings, "pipeline"), source)
        for column in columns
        for source in [next((one.source for one in feeding if one.column == column), "")]
    ]


def _place(column: str, readings: Collection[Reading], otherwise: str) -> KeyPath:
    return next((reading.at for reading in readings if reading.column == column), (otherwise,))
