"""An envelope as JSON or YAML, in pieces, so that a long list of rows is never held as one text."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain

from unicli.formats.yaml_writing import as_yaml
from unicli.hints import Any
from unicli.template.values import to_json
from unicli.tuples import NamedTuple

_BATCH = 500
_FLAT = {str, int, float, bool, type(None)}
_PLAIN = bytes(code for code in range(32, 127) if chr(code) not in '"\\')
#: From this many rows or characters on, jiter saves more time than its import takes.
_MANY_ROWS, _LONG_JSON = 100, 20_000
_YAML_ROWS = "data:\n"


class Syntax(NamedTuple):
    write: Callable[[Any], str]
    #: Rows as `write` spells them under `data`.
    elements: Callable[[list[Any]], str]
    #: The line of `data` when it is null; what stands before, between and after its rows otherwise.
    no_data: str
    opening: str
    separator: str
    closing: str


def as_json(value: Any) -> str:
    return _indented(value, is_long=len(to_json(value)) > _LONG_JSON) + "\n"


def _json_elements(rows: list[Any]) -> str:
    return _indented([rows], is_long=True)[len("[\n  [\n") : -len("\n  ]\n]")]


def _indented(value: Any, *, is_long: bool) -> str:
    if is_long:  # `indent` makes json fall back to Python, which is far slower
        import jiter

        with suppress(ValueError, RecursionError):  # half a surrogate pair, or deep nesting
            return _with_small_floats_respelled(jiter.to_json(value, indent=2)).decode()
    return json.dumps(value, indent=2, ensure_ascii=False)


def _with_small_floats_respelled(raw: bytes) -> bytes:
    """jiter writes 1e-7 and 0.00001 where json writes 1e-07 and 1e-05. No text ends a line like that."""
    from stringzilla import contains

    if contains(raw, b"e-"):
        raw = re.sub(rb"(?m)-(?<=e-)(?=\d,?$)", b"-0", raw)
    if contains(raw, b"0.0000"):
        raw = re.sub(rb"(?m)0\.0000(?<!\d0\.0000)\d+(?=,?$)", lambda one: b"%r" % float(one[0]), raw)
    return raw


def _yaml_elements(rows: list[Any]) -> str:
    return _yaml_table(rows) or _yaml_rows(rows)


def _yaml_rows(rows: list[Any]) -> str:
    return as_yaml({"data": rows})[len(_YAML_ROWS) : -1]


SYNTAXES = {
    "json": Syntax(as_json, _json_elements, '\n  "data": null', '\n  "data": [\n', ",\n", "\n  ]"),
    "yaml": Syntax(as_yaml, _yaml_elements, "\ndata: null", f"\n{_YAML_ROWS}", "\n", ""),
}


def batches(rows: list[Any]) -> Iterator[list[Any]]:
    """Few enough rows at a time to stay in the processor's cache while each column is read."""
    return (rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH))


def document(envelope: dict[str, Any], syntax: Syntax) -> Iterator[str]:
    """Joined, the pieces are just what `syntax.write` gives."""
    rows = envelope["data"]
    if not isinstance(rows, list) or len(rows) < _MANY_ROWS:
        yield syntax.write(envelope)
        return
    before, _, after = syntax.write({**envelope, "data": None}).partition(syntax.no_data)
    for number, part in enumerate(batches(rows)):
        yield (syntax.separator if number else before + syntax.opening) + syntax.elements(part)
    yield syntax.closing + after


def _yaml_table(rows: list[Any]) -> str | None:
    """Flat rows with the same keys are written once, as a form, which is then filled a column at a time."""
    if set(map(type, rows)) != {dict} or not (keys := list(rows[0])):
        return None
    if list(chain.from_iterable(rows)) != keys * len(rows):
        return None
    cells = list(chain.from_iterable(map(dict.values, rows)))
    form = list(_form(tuple(keys)))
    for at in range(len(keys)):
        column = cells[at :: len(keys)]
        if _needs_only_quotes(column):
            form[at : at + 2] = form[at] + '"', '"' + form[at + 1]
        elif (kinds := set(map(type, column))) <= _FLAT:
            cells[at :: len(keys)] = (
                map(repr, column) if kinds == {int} else as_yaml(column)[2:-1].split("\n- ")
            )
        else:
            return None
    pieces = [""] * (2 * len(cells))
    pieces[::2], pieces[1::2] = cells, [*form[1:-1], form[-1] + "\n" + form[0]] * len(rows)
    pieces[-1] = form[-1]
    return form[0] + "".join(pieces)


@lru_cache(4)
def _form(keys: tuple[str, ...]) -> list[str]:
    """What stands around the values of one row."""
    return re.split("(?m)null$", _yaml_rows([dict.fromkeys(keys)]))


def _needs_only_quotes(column: list[Any]) -> bool:
    try:
        text = "".join(column)
    except TypeError:
        return False
    others = text.encode("utf-8", "surrogatepass").translate(None, _PLAIN).decode("utf-8", "surrogatepass")
    return '"' not in others and "\\" not in others and others.isprintable()
