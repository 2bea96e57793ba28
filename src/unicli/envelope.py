"""The v2 envelope, and the result that library calls return."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import wraps

from unicli.built_ins import BUILT_IN
from unicli.errors import InvalidInput, StorageError, UnicliError, nearest
from unicli.hints import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from typing import ParamSpec

    Parameters = ParamSpec("Parameters")

SCHEMA_VERSION = "2"


class Result:
    """What a verb produced. A verb that could not do its work raises a `UnicliError` instead.

    A report, such as that of `lint` or `heal`, is a result even when its news is bad: see `exit_code`.
    """

    def __init__(
        self,
        data: Any,
        *,
        command: str = "",
        meta: dict[str, Any] | None = None,
        next_actions: Sequence[dict[str, Any]] = (),
        columns: Sequence[str] = (),
        exit_code: int = 0,
    ) -> None:
        self.data = data
        self.command = command
        self.meta = meta or {}
        self.next_actions = list(next_actions)
        self.columns = list(columns)
        self.exit_code = exit_code
        if isinstance(data, list):
            self.meta["count"] = len(data)

    @property
    def rows(self) -> list[Any]:
        return self.data if isinstance(self.data, list) else [self.data]

    @property
    def warnings(self) -> list[str]:
        return list(self.meta.get("warnings", []))

    def warn(self, *messages: str) -> None:
        if messages:
            self.meta["warnings"] = [*self.warnings, *messages]

    def column_names(self, *, every: bool = False) -> list[str]:
        """The declared columns, else the keys of the rows. With `every`, both."""
        rows = self.rows
        if rows and not isinstance(rows[0], dict):
            return self.columns[:1] or ["value"]
        keyed = rows if every or not self.columns else ()
        keys = dict.fromkeys(key for row in keyed if isinstance(row, dict) for key in row)
        return list(dict.fromkeys([*self.columns, *keys]))

    def has_fields(self, fields: Sequence[str]) -> bool:
        """A field that no row has is refused, or only warned of if a change has been made."""
        rows = self.rows
        for field in fields if rows else ():
            if not any(isinstance(row, dict) and field in row for row in rows):
                known = list(rows[0]) if isinstance(rows[0], dict) else []
                hint = nearest(field, known) or f" There are: {', '.join(known) or 'none'}."
                problem = f"no row has the field `{field}`.{hint}"
                if self.meta.get("effect_verdict", {}).get("status") in (None, "not_applicable"):
                    raise InvalidInput(problem)
                self.warn(problem)  # A failure would lose the receipt, and invite a second call.
                return False
        return True

    def narrow(self, fields: Sequence[str]) -> None:
        """Keep only these fields of each row, in this order."""
        rows = [
            {field: row[field] for field in fields if field in row} if isinstance(row, dict) else row
            for row in self.rows
        ]
        self.data, self.columns = rows if isinstance(self.data, list) else rows[0], list(fields)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.rows)

    def __repr__(self) -> str:
        return f"<Result of {self.command}: {len(self.rows)} row(s)>"

    def to_dict(self) -> dict[str, Any]:
        return _envelope(self.command, self.meta, self.data, None, self.next_actions)


def failure_envelope(error: UnicliError) -> dict[str, Any]:
    return _envelope(error.command, error.meta, None, error.to_dict(), error.next_actions)


def _envelope(
    command: str, meta: dict[str, Any], data: Any, error: Any, next_actions: list[dict[str, Any]]
) -> dict[str, Any]:
    return {
        "ok": error is None,
        "schema_version": SCHEMA_VERSION,
        "command": command or "core.unknown",
        "meta": {"duration_ms": 0, **meta},
        "data": data,
        "error": error,
        **({"next_actions": next_actions} if next_actions else {}),
    }


def command_line(*words: object) -> str:
    """A `unicli` command that runs as printed in a POSIX shell."""
    import shlex

    return shlex.join(["unicli", *map(str, words)])


def call_words(site: str, command: str) -> list[str]:
    """The words that call a command. Only `run` reaches a site that has the name of a built-in."""
    return [*(["run"] if site in BUILT_IN or site in ("run", "help") else []), site, command]


def target_args_advice(words: Sequence[str]) -> str:
    """For words that were given to `heal` or the like, and may have been meant for the call."""
    import json
    import shlex

    written = shlex.quote(json.dumps(list(words), ensure_ascii=False))
    return f"If that is meant for the command itself, write --target-args {written}."


def action(description: str, *words: object) -> dict[str, Any]:
    """An entry of `next_actions`."""
    return {"command": command_line(*words), "description": description}


def verb(
    command: str, *, owns_failures: bool = False
) -> "Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]":
    """Marks a public function: names and times its result or its failure.

    The failure of a call that it made keeps that call's name, unless it `owns_failures`.
    """

    def decorate(function: "Callable[Parameters, Result]") -> "Callable[Parameters, Result]":
        @wraps(function)
        def timed(*args: "Parameters.args", **kwargs: "Parameters.kwargs") -> Result:
            started = time.perf_counter()

            def stamp(outcome: Result | UnicliError) -> None:
                outcome.command = outcome.command or command
                outcome.meta["duration_ms"] = round((time.perf_counter() - started) * 1000)

            try:
                try:
                    result = function(*args, **kwargs)
                except OSError as error:
                    raise StorageError(f"{error.filename or 'a file'}: {error.strerror or error}") from error
            except UnicliError as error:
                error.command = "" if owns_failures else error.command
                stamp(error)
                raise
            stamp(result)
            return result

        return timed

    return decorate
