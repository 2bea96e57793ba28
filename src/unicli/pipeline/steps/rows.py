"""Steps that reshape data: select, map, filter, sort, limit and to_entries."""

from collections.abc import Sequence
from itertools import repeat

from unicli import limits
from unicli.adapter.arguments import DEFAULT_LIMIT
from unicli.adapter.steps import Step, strings_in
from unicli.errors import AdapterError, ContractDrift, ExpectationFailed, KeyPath, SelectorMiss
from unicli.hints import Any
from unicli.pipeline.refusals import refusal_in
from unicli.pipeline.state import State
from unicli.template.evaluate import Scope
from unicli.template.paths import ABSENT, Path, absent_as_null, follow, from_dotted, to_source
from unicli.template.sizes import check_cells, check_text
from unicli.template.syntax import Template, parse_condition, parse_template
from unicli.template.values import to_number, to_text, to_texts

_FIRST_ROWS, _FEW_WORDS = 1000, 8


def select(step: Step, state: State) -> Any:
    written, at = to_text(step.config["path"]), step.place("path")
    template = parse_template(written)
    if not template.only_hole:
        return select_path(step, state, state.data, state.text(step, "path"))
    scope = state.scope()
    value = state.values(written, at, scope)[0]
    if value in (None, ABSENT, []):
        _fail_if_refused(state, state.data, ())
    if isinstance(value, list | dict):
        state.observe(step, template, at, scope, keys_only=True)
        return value
    if value in (None, ABSENT) and any(read.root in ("item", "data", "vars") for read in template.reads):
        raise SelectorMiss(f"`{written}` has no value", at=at, expected=written, found=state.data)
    return select_path(step, state, state.data, to_text(value))


def select_path(step: Step, state: State, data: Any, written: str, key: str = "path") -> Any:
    path = from_dotted(written)
    found = follow(data, path)
    if found in (None, ABSENT, []):
        _fail_if_refused(state, data, path)
    at, is_read = step.place(key), state.run.adapter.effect == "read"
    is_missing = found is None or found is ABSENT
    has_its_place = is_missing and isinstance(data, dict) and isinstance(follow(data, path[:-1]), dict)
    if is_missing and (not is_read or not has_its_place or _may_hold_rows(data)):
        raise _miss(data, path, written, at)
    if not path:
        return found
    reading = state.run.reading(step, "", written, at, name=to_text(step.config[key]))
    if is_missing:  # Many APIs leave an empty list out. Only memory can tell whether this one does.
        reading.miss = _miss(data, path, written, at)
        reading.add_rows(False, data)
        return []
    # What a list's rows look like is for the steps that read them to judge.
    reading.add([[0] if isinstance(found, list) else found], [found])
    return found


def _fail_if_refused(state: State, data: Any, path: Path) -> None:
    """For an answer that a page got. That of a `fetch` or an `exec` has been judged already."""
    exchanges = state.run.world.exchanges
    refusal = refusal_in(data) if exchanges and exchanges[-1].call.kind not in ("http", "exec") else None
    if refusal and not any(key in refusal.keys for key in path[:1]):
        from unicli.pipeline.answers import failure_of

        if failure := failure_of(state.run, [(data, refusal)]):
            raise failure


def _may_hold_rows(value: Any, name: str = "", depth: int = 0) -> bool:
    """Whether an answer has something in which its rows could now be, or says that there are some."""
    if isinstance(value, dict):
        is_a_record = depth > 0 and sum(isinstance(one, str) for one in value.values()) > 2
        return is_a_record or any(_may_hold_rows(one, key, depth + 1) for key, one in value.items())
    is_a_count = type(value) is int and any(word in name.lower() for word in ("total", "count", "hits"))
    return bool(value) and (isinstance(value, list) or (is_a_count and "page" not in name.lower()))


def _miss(data: Any, whole: Path, written: str, at: KeyPath) -> SelectorMiss:
    """Says how far the path leads, and what is there."""
    path, hint = whole, ""
    while path and follow(data, path) in (None, ABSENT):
        path = path[:-1]
    there = follow(data, path)
    if there is not None and follow(data, whole) is None:
        path, holds = whole[: len(path) + 1], "is null"
        if not refusal_in(data) and "intercept" not in at:
            hint = f". If that means no rows, write `select: ${{{{ {to_source('item', whole)} ?? [] }}}}`"
    else:
        keys = ", ".join(list(there)[:12]) if isinstance(there, dict) else ""
        holds = f"has the keys {keys}" if keys else "is null" if there is None else "has no such member"
        if not path and whole[:1] == ("vars",):
            hint = f". For a variable, write `select: ${{{{ {written} }}}}`"
    place = f"`{'.'.join(map(str, path))}`" if path else "the data"
    message = f"`{written}` selects nothing: {place} {holds}{hint}"
    return SelectorMiss(message, at=at, expected=written, found=there)


def map_rows(step: Step, state: State) -> Any:
    if state.data is None:
        # With no data, as after a 204, only a row that needs none can be made.
        reads = (read for *_, template in step.templates() for read in template.reads)
        return None if any(read.root == "item" for read in reads) else _mapped(step, state, [None])
    return _mapped(step, state, state.data if isinstance(state.data, list) else [state.data])


def _mapped(step: Step, state: State, items: list[Any]) -> list[dict[str, Any]]:
    scope = state.scope(items)
    written = step.config["columns"]
    check_cells(len(items), len(written))
    if len(items) > limits.BLANK_ROWS:
        _fail_if_blank(step, state, scope)
    _observe_columns(step, state, scope)
    columns = {name: _cells(step, state, scope, name, source) for name, source in written.items()}
    del scope  # and the columns that it has read, before the rows take their room
    # What a later step reads has been judged here, where a real "" could still be told from nothing.
    state.scraped = False
    rows = _rows_of(columns)
    if step is state.run.adapter.steps[-1]:
        state.run.mapped = (
            rows,
            {name: cells for name, cells in columns.items() if not _is_typed(state, name)},
        )
    return rows


def _observe_columns(step: Step, state: State, scope: Scope) -> None:
    for column, source in step.config["columns"].items():
        for at, text in strings_in(source, step.place("columns", column)):
            state.observe(step, parse_template(text), at, scope, column)


def _fail_if_blank(step: Step, state: State, scope: Scope) -> None:
    """The judge would refuse the rows too, but only after seconds spent on making them."""
    reads = [read for *_, template in step.templates() for read in template.reads if read.root == "item"]
    if reads and all(scope.is_in_no_row(read.path) for read in reads):
        _observe_columns(step, state, state.scope(scope.items[:_FIRST_ROWS]))
        keys = ", ".join(dict.fromkeys(str(read.path[0]) for read in reads))
        message = f"none of the {len(scope.items):,} rows has any of the keys that `map` reads"
        raise ContractDrift(message, expected=keys, found=scope.items[0])


def _rows_of(columns: dict[str, list[Any]]) -> list[dict[str, Any]]:
    """Copies of one row, filled a column at a time, are made twice as fast as rows from their pairs."""
    count = min(map(len, columns.values()), default=0)
    rows: list[dict[str, Any]] = list(map(dict.copy, repeat(dict.fromkeys(columns), count)))
    for name, cells in columns.items():
        for row, cell in zip(rows, cells, strict=True):
            row[name] = cell
    return rows


def _is_typed(state: State, column: str) -> bool:
    return state.run.adapter.output.types.get(column, "string") != "string"


def _cells(step: Step, state: State, scope: Scope, column: str, source: Any) -> list[Any]:
    at = step.place("columns", column)
    values = state.values(source, at, scope)
    template = parse_template(source if isinstance(source, str) else "")
    if (hole := template.only_hole) and not hole.expression.operands and _reads_upstream(template):
        # The paths may all be there while what the expression digs out of them is not.
        reading = state.run.reading(step, column, hole.expression.source, at)
        reading.is_computed = True
        reading.add(values, scope.items, blank_is_missing=".match(" in hole.expression.source)
    is_typed = _is_typed(state, column)
    if values and values[0] is values[-1] is ABSENT and values.count(ABSENT) == len(values):
        return [None if is_typed else ""] * len(values)
    if values and values[0] is values[-1] and isinstance(values[0], str | list | dict):
        # One value that all rows share takes no room until it is written out for each of them.
        check_text(len(to_text(values[0])) * sum([value is values[0] for value in values]))
    return absent_as_null(values) if is_typed else to_texts(values)


def _reads_upstream(template: Template) -> bool:
    return any(read.root in ("item", "vars") for read in template.reads)


def filter_rows(step: Step, state: State) -> Any:
    if not isinstance(state.data, list):
        return state.data
    scope = state.scope(state.data)
    condition = parse_condition(to_text(step.config["condition"]))
    state.observe(step, condition, step.place("condition"), scope)
    kept = [row for row, keep in zip(state.data, state.holds(step, "condition", scope), strict=True) if keep]
    if state.data:
        state.run.filters[state.run.label(step)] = (
            len(kept) / len(state.data),
            _words_tested(condition, scope),
        )
    return kept


def _words_tested(condition: Template, scope: Scope) -> list[str]:
    """The values of each field that the condition reads and that has only a few, as a state has."""
    words: list[str] = []
    for read in (one for one in condition.reads if one.root == "item"):
        values = set(to_texts(scope.read(read.root, read.path)[:_FIRST_ROWS]))
        words += sorted(values) if len(values) <= min(_FEW_WORDS, len(scope.items) / 2) else ()
    return words


def sort_rows(step: Step, state: State) -> Any:
    rows = state.data
    if not isinstance(rows, list):
        return rows
    by, order = state.text(step, "by"), state.text(step, "order", "asc").lower()
    if order not in ("asc", "desc"):
        raise AdapterError(f"`order` must be asc or desc, not {order!r}", at=step.place("order"))
    path = _sort_path(by, rows)
    values = state.scope(rows).read("item", path)
    reading = state.run.reading(step, "", to_source("item", path), step.place("by"))
    reading.add(values, rows, blank_is_missing=state.scraped)
    keys = list(map(_sort_key, values))
    return [
        rows[position] for position in sorted(range(len(rows)), key=keys.__getitem__, reverse=order == "desc")
    ]


def _sort_path(by: str, rows: Sequence[Any]) -> Path:
    def is_a_key(name: str) -> bool:
        return any(isinstance(row, dict) and name in row for row in rows)

    if "." not in by or is_a_key(by):
        return (by,)
    return from_dotted(by if is_a_key("item") else by.removeprefix("item."))


def _sort_key(value: Any) -> tuple[Any, ...]:
    """Numbers by size, with a blank as 0; then text as a dictionary has it: accents and case matter last."""
    if (number := to_number(0 if value is None or value == "" else value)) is not None:
        return 1, number
    text = to_text(value)
    if text.isascii():
        return 2 if text else 0, text.lower(), text.swapcase()
    from unicodedata import combining, normalize

    return 2, "".join(c for c in normalize("NFKD", text.casefold()) if not combining(c)), text.swapcase()


def limit(step: Step, state: State) -> Any:
    if not isinstance(state.data, list):
        return state.data
    text = state.text(step, "count")
    count = to_number(text) if text else DEFAULT_LIMIT
    if count is None or count < 0:
        raise ExpectationFailed("`limit` needs a number, 0 or more", at=step.place("count"), found=text)
    return state.data[: int(count)]


def to_entries(step: Step, state: State) -> Any:
    if isinstance(state.data, list):
        return state.data
    key, value = step.config.get("key_name", "key"), step.config.get("value_name", "value")
    state.run.reading(step, "", "the object", step.at).add([state.data], [state.data])
    return (
        [{key: name, value: member} for name, member in state.data.items()]
        if isinstance(state.data, dict)
        else []
    )
