"""Where an outcome goes and in which format: results to standard output, failures to standard error."""

import errno
import os
import sys
from collections.abc import Callable

from unicli.cli import formats
from unicli.cli.flags import FORMATS
from unicli.envelope import Result, failure_envelope
from unicli.errors import InvalidInput, UnicliError, nearest
from unicli.hints import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    from rich.console import Console

#: Shows a result on a terminal.
Show = Callable[[Result, "Console"], None]
_NO_ROWS = 66
_PROJECTIONS = ("--pluck0", "--pluck", "--select")


class Printer:
    def __init__(self) -> None:
        self.flags: dict[str, Any] = {}
        self.default_format: Any = None

    def check_flags(self) -> None:
        """Refuse a bad output flag now, not after the command has had its effect."""
        if (name := self.flags.get("--format", "md")) not in FORMATS:
            raise InvalidInput(
                f"`{name}` is not a format.{nearest(name, FORMATS) or ' Use json, yaml, csv, md or compact.'}"
            )
        if "--select" in self.flags:
            formats.select([], self.flags["--select"])

    def _format(self, stream: TextIO) -> str:
        wishes = (
            self.flags.get("--format"),
            self.default_format,
            *map(os.environ.get, ("UNICLI_OUTPUT", "OUTPUT")),
        )
        name = next((wish for wish in wishes if wish in FORMATS), "table")
        return "md" if name == "table" and not stream.isatty() else name

    def text(self, text: str) -> int:
        _write(sys.stdout, text)
        return 0

    def result(self, result: Result, show: Show | None = None) -> int:
        name = self._format(sys.stdout)
        fields = [field.strip() for field in self.flags.get("--fields", "").split(",") if field.strip()]
        projection = next((flag for flag in _PROJECTIONS if flag in self.flags), None)
        wanted = [self.flags[projection]] if projection in _PROJECTIONS[:2] else fields
        if not result.has_fields(wanted):
            fields, projection = [], None
        if projection or name in ("csv", "compact"):
            _write(sys.stderr, "".join(f"warning: {warning}\n" for warning in result.warnings))
        if projection:
            values = formats.project(result.rows, projection, self.flags[projection])
            _write(sys.stdout, values)
            return result.exit_code or (0 if values else _NO_ROWS)
        if name == "table":
            from unicli.cli import terminal

            terminal.show_result(result, fields, show)
        else:
            for piece in formats.render(result, name, fields):
                _write(sys.stdout, piece)
        return result.exit_code

    def failure(self, error: UnicliError) -> None:
        name = self._format(sys.stderr)
        if name == "table":
            from unicli.cli import terminal

            terminal.show_failure(error)
        else:
            _write(sys.stderr, formats.render_failure(failure_envelope(error), name))


def _write(stream: TextIO, text: str) -> None:
    """Always UTF-8, whatever the locale. Half a surrogate pair, which real APIs send, stays a JSON escape."""
    if stream.isatty():
        text = formats.without_controls(text)
    stream.flush()
    unwritten = memoryview(text.encode("utf-8", "backslashreplace"))
    if sys.platform == "win32":
        try:
            stream.buffer.write(unwritten)  # a console would read its descriptor in the locale's code page
            stream.flush()
        except OSError as error:
            raise BrokenPipeError if error.errno == errno.EINVAL else error from None
        return
    while unwritten:
        try:
            unwritten = unwritten[os.write(stream.fileno(), unwritten) :]
        except BlockingIOError:  # a parent, such as Node, may hand over a pipe that does not block
            import select

            select.select([], [stream], [])
