"""Results and failures for a person at a terminal."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from unicli.cli.formats import cell_columns, render, without_controls
from unicli.envelope import Result
from unicli.errors import UnicliError
from unicli.formats.yaml_writing import as_yaml
from unicli.storage.files import read_text
from unicli.template.values import to_json

# Laying out more than this takes seconds, and nobody reads it on a screen.
_MOST_TABLE_ROWS = 1000
_COLUMN_GAP = 3


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def plain(value: object, style: str = "") -> Text:
    """Text that may have come from upstream."""
    return Text(without_controls(str(value)), style)


def table(rows: Sequence[Any], columns: Sequence[str]) -> Table:
    """A row on each line; where that would break words, a field on each line."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="bold")
    cells = cell_columns(rows, columns)
    titled = [
        list(map(without_controls, [name, *column])) for name, column in zip(columns, cells, strict=True)
    ]
    if (widths := _widths(titled, console().width)) is None:
        return _records(titled)
    for (name, *column), width in zip(titled, widths, strict=True):
        is_numeric = any(column) and all(
            cell.lstrip("-").replace(".", "", 1).isdigit() for cell in column if cell
        )
        grid.add_column(plain(name), justify="right" if is_numeric else "left", overflow="fold", width=width)
    for row in zip(*cells, strict=True):
        grid.add_row(*map(plain, row))
    return grid


def _records(columns: list[list[str]]) -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold", overflow="fold")
    grid.add_column(overflow="fold")
    names, *rows = zip(*columns, strict=True)
    for position, row in enumerate(rows):
        if position:
            grid.add_row()
        for name, cell in zip(names, row, strict=True):
            grid.add_row(plain(name), plain(cell))
    return grid


def _widths(columns: list[list[str]], screen: int) -> list[int] | None:
    """Ids, dates and links stay whole so that they can be copied, and prose wraps. None if too wide."""
    widths = [
        max((cell_len(word) for cell in column for word in cell.split()), default=1) for column in columns
    ]
    wanted = [max(map(cell_len, column)) for column in columns]
    spare = screen - sum(widths) - _COLUMN_GAP * (len(columns) - 1)
    if spare < 0:
        return None
    for _ in range(min(spare, sum(wanted))):
        if short := [n for n, width in enumerate(widths) if width < wanted[n]]:
            widths[max(short, key=lambda n: wanted[n] ** 0.5 / widths[n])] += 1
    return widths


def show_result(
    result: Result, fields: Sequence[str], show: Callable[[Result, Console], None] | None
) -> None:
    out, data = console(), result.data
    if show:
        show(result, out)
    elif not data:
        out.print("(no rows)", style="dim")
    elif not isinstance(data, list):
        out.print(plain(as_yaml(data)), end="", soft_wrap=True)
    elif all(isinstance(row, str) for row in data):
        out.print(plain("\n".join(data)), soft_wrap=True)
    elif len(data) > _MOST_TABLE_ROWS:
        out.file.write(without_controls("".join(render(result, "compact", fields))))
    else:
        out.print(table(data, fields or result.column_names()))
    _show_notes(result.meta, console(stderr=True))


def show_failure(error: UnicliError, out: Console | None = None) -> None:
    out, details = out or console(stderr=True), error.details
    _show_notes(error.meta, out)
    out.print(Text.assemble((f"error[{error.code}]", "bold red"), ": ", plain(error.message, "bold")))
    if location := details.get("location"):
        show_place(out, details.get("adapter_path", ""), location["line"], location["column"])
    for name in ("expected", "found"):
        if details.get(name):
            _show_labelled(out, name, details[name], "blue")
    if receipts := details.get("mutation_receipts"):
        _show_labelled(out, "done", to_json(receipts["successful"]), "blue")
        _show_labelled(out, "failed", to_json(receipts["failed"]), "blue")
    for line in details.get("traceback") or ():
        out.print(plain(line), end="")
    _show_labelled(out, "help", error.suggestion, "green")
    show_next_actions(out, error.next_actions)


def _show_labelled(out: Console, label: str, value: object, style: str) -> None:
    margin = f"{label:>9}: "
    for line in plain(value).wrap(out, max(20, out.width - len(margin)), overflow="fold"):
        out.print(Text.assemble((margin, style), line), soft_wrap=True)
        margin = " " * len(margin)


def show_place(out: Console, path: str, line: int, column: int) -> None:
    """The line at fault with carets under it, as a compiler shows it."""
    out.print(Text.assemble(("  --> ", "blue"), plain(f"{path}:{line}:{column}")), soft_wrap=True)
    with suppress(UnicliError, IndexError):
        source = read_text(Path(path)).split("\n")[line - 1].rstrip().replace("\t", " ")
        before, rest = source[: column - 1], source[column - 1 :]
        gutter = f"{line:>3} | "
        room = max(20, out.width - len(gutter))
        if cell_len(source) > room and len(before) > room // 4:
            before = "…" + before[-(room // 4) :]
        carets = " " * cell_len(before) + "^" * max(1, cell_len(_marked(before, rest)))
        out.print(Text.assemble((gutter, "blue"), plain(before + rest)), no_wrap=True, overflow="ellipsis")
        margin = "| ".rjust(len(gutter))
        out.print(Text.assemble((margin, "blue"), (carets, "red")), no_wrap=True, overflow="crop")


def _marked(before: str, rest: str) -> str:
    """The start of `rest` that is the value or expression at fault."""
    if before.count("${{") > before.count("}}"):
        return rest.partition("}}")[0].rstrip()
    if quoted := re.match(r"""'(?:[^']|'')*'|"(?:[^"\\]|\\.)*\"""", rest):
        return quoted[0]
    is_in_flow = re.search(r"[{\[,][^{}\[\]]*$", before) and not rest.startswith(("{", "["))
    return re.split(r"\s#|[,}\]]" if is_in_flow else r"\s#", rest)[0].rstrip()


def show_next_actions(out: Console, actions: Sequence[dict[str, Any]]) -> None:
    if actions:
        out.print()
    for one in actions:
        out.print(plain(f"# {one['description']}", "dim"), soft_wrap=True)
        out.print(plain(one["command"], "cyan"), soft_wrap=True)


def _show_notes(meta: dict[str, Any], out: Console) -> None:
    for entry in meta.get("trace", ()):
        # Each step's input is the output above it.
        count = f"{entry['count']} rows " if "count" in entry else ""
        head = f"{entry['step']:>2} {entry['action']:<11}{entry['duration_ms']:>8} ms  {count}"
        line = Text.assemble((head, "blue"), plain(entry.get("output", "(failed)"), "dim"))
        out.print(line, no_wrap=True, overflow="ellipsis")
    for warning in meta.get("warnings", ()):
        out.print(Text.assemble(("warning: ", "yellow"), plain(warning)))
    if override := meta.get("override"):
        out.print(plain(f"using the override {override['path']}", "dim"), soft_wrap=True)
    if run_id := meta.get("run_id"):
        out.print(plain(f"recorded as {run_id}", "dim"))
