"""Envelopes and rows as text."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, repeat

from unicli.cli.documents import SYNTAXES, batches, document
from unicli.envelope import Result
from unicli.errors import InvalidInput, NotFound
from unicli.formats.yaml_writing import as_yaml
from unicli.hints import Any
from unicli.template.values import to_json, to_text, to_texts

_NAMES_ONE_PLACE = r"""\$(\.\w+|\[\s*(-?\d+|'[^']*'|"[^"]*")\s*\])*"""
_NUMBER = r"[-+]?(\d[\d,]*+\.?\d*+|\.\d++)([eE][-+]?\d+)?%?"
_IN_MARKDOWN = {"\\": "\\\\", "|": "\\|", "<": "\\<", "[": "\\[", "\r\n": "<br>", "\n": "<br>", "\r": "<br>"}


def render(result: Result, name: str, fields: Sequence[str]) -> Iterator[str]:
    """The text, in pieces."""
    if fields:
        result.narrow(fields)
    if name in SYNTAXES:
        return document(result.to_dict(), SYNTAXES[name])
    if name == "md":
        return _as_markdown(result.to_dict(), fields or result.column_names(every=True))
    columns = fields or result.column_names()
    tables = _tables(result.rows, columns)
    if name == "compact":
        return (_lines([_compact_cells(cells) for cells in table], "|") for table in tables)
    return map(_csv_lines, chain([[[title] for title in columns]], tables))


def render_failure(envelope: dict[str, Any], name: str) -> str:
    if name in SYNTAXES:
        return SYNTAXES[name].write(envelope)
    if name == "md":
        return "".join(_as_markdown(envelope))
    error = envelope["error"]
    place = (
        [error.get("adapter_path", "line"), *error["location"].values(), " "] if "location" in error else []
    )
    lines = [
        f"{':'.join(map(str, place))}error[{error['code']}]: {error['message']}",
        *(f"{key}: {error[key]}" for key in ("expected", "found") if key in error),
        *(f"warning: {warning}" for warning in envelope["meta"].get("warnings", ())),
        f"help: {error['suggestion']}",
        *(f"next: {one['command']}" for one in envelope.get("next_actions", ())),
    ]
    return "\n".join(lines) + "\n"


def _as_markdown(envelope: dict[str, Any], columns: Sequence[str] = ()) -> Iterator[str]:
    head = {key: envelope[key] for key in ("ok", "schema_version", "command")} | envelope["meta"]
    data = envelope["data"]
    yield f"---\n{as_yaml(head)}---\n\n## {'Error' if envelope['error'] else 'Data'}\n\n"
    if envelope["error"]:
        yield _as_yaml_block(envelope["error"])
    elif not data:
        yield "(no rows)\n"
    elif not isinstance(data, list):
        yield _as_yaml_block(data)
    elif all(isinstance(row, str) for row in data):
        yield "\n".join(data) + "\n"
    else:
        for table in chain([[[title, "---"] for title in columns]], _tables(data, columns)):
            yield _lines(
                [_rewritten(cells, "\\|<[\r\n", _markdown_cell) for cells in table], " | ", "| ", " |"
            )
    if actions := envelope.get("next_actions"):
        yield "\n## Next\n\n" + "".join(
            f"- {one['description']}:\n\n      {one['command']}\n" for one in actions
        )


def _as_yaml_block(value: Any) -> str:
    return f"```yaml\n{as_yaml(value)}```\n"


def cell_columns(rows: Sequence[Any], columns: Sequence[str]) -> list[list[str]]:
    """Each column's cells as text. A row that is not an object fills the first column."""
    if columns and set(map(type, rows)) != {dict}:
        rows = [row if type(row) is dict else {columns[0]: row} for row in rows]
    return [to_texts(list(map(dict.get, rows, repeat(column)))) for column in columns]


def _tables(rows: list[Any], columns: Sequence[str]) -> Iterator[list[list[str]]]:
    return (cell_columns(part, columns) for part in batches(rows))


def _rewritten(cells: list[str], special: str, rewrite: Callable[[str], str]) -> list[str]:
    """A search of the whole column spares most columns the work on each cell."""
    return list(map(rewrite, cells)) if any(map("".join(cells).__contains__, special)) else cells


def _lines(columns: list[list[str]], separator: str, start: str = "", end: str = "") -> str:
    lines = map(separator.join, zip(*columns, strict=True))
    return start + f"{end}\n{start}".join(lines) + f"{end}\n" if columns else ""


def _compact_cells(cells: list[str]) -> list[str]:
    return _rewritten(cells, "|\r\n", _compact_cell)


def _compact_cell(text: str) -> str:
    return text.replace("|", "/").replace("\r\n", " ").replace("\r", " ").replace("\n", " ")


def _csv_lines(table: list[list[str]]) -> str:
    written = [_rewritten(_without_formulas(cells), '",\r\n', _csv_cell) for cells in table]
    if len(written) == 1:  # readers skip an empty line
        written = [[cell or '""' for cell in written[0]]]
    return _lines(written, ",")


def _without_formulas(cells: list[str]) -> list[str]:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    if not re.search(r"\0[-=+@\s]", "\0" + "\0".join(cells)):
        return cells
    return ["'" + text if _is_formula(text) else text for text in cells]


def _is_formula(text: str) -> bool:
    starts_so = text[:1] in ("\t", "\r") or text.lstrip()[:1] in ("=", "+", "-", "@")
    return starts_so and not re.fullmatch(_NUMBER, text)


def _csv_cell(text: str) -> str:
    is_plain = "," not in text and '"' not in text and "\n" not in text and "\r" not in text
    return text if is_plain else '"' + text.replace('"', '""') + '"'


def _markdown_cell(text: str) -> str:
    for special, escaped in _IN_MARKDOWN.items():
        if special in text:
            text = text.replace(special, escaped)
    return text


def project(rows: list[Any], flag: str, value: str) -> str:
    """The output of --pluck, --pluck0 or --select."""
    if flag == "--select":
        found = select(rows, value)
        return to_json(found[0] if len(found) == 1 else found) + "\n" if found else ""
    texts = (to_text(row.get(value) if isinstance(row, dict) else None) for row in rows)
    if flag == "--pluck0":
        return "".join(text.replace("\0", "") + "\0" for text in texts)
    return "".join(" ".join(text.splitlines()) + "\n" for text in texts)


def selected(result: Result, path: str) -> Result:
    """The result with the path's matches as its rows; a path that names one list gives its elements."""
    rows = select(result.rows, path)
    if rows and isinstance(rows[0], list) and re.fullmatch(_NAMES_ONE_PLACE, path):
        rows = rows[0]
    return Result(
        rows,
        command=result.command,
        meta=result.meta,
        next_actions=result.next_actions,
        columns=[name for name in result.columns if any(type(row) is dict and name in row for row in rows)],
        exit_code=result.exit_code or (0 if rows else NotFound.exit_code),
    )


def select(rows: list[Any], path: str) -> list[Any]:
    import jsonpath_rfc9535 as jsonpath

    try:
        return list(jsonpath.find(path, rows).values())
    except jsonpath.JSONPathError as error:
        raise InvalidInput(f"--select needs a JSONPath, such as $[*].title: {error}") from None


def without_controls(text: str) -> str:
    """Upstream's text must not be able to drive a terminal."""
    return re.sub("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text.replace("\r\n", "\n"))
