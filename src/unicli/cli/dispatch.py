"""From a command line to its outcome and exit status."""

from collections.abc import Sequence
from contextlib import suppress

from unicli.built_ins import BUILT_IN
from unicli.cli.flags import take_flags
from unicli.cli.output import Printer
from unicli.errors import Interrupted, LimitExceeded, StorageError, UnicliError
from unicli.hints import Any


def execute(words: Sequence[str]) -> int:
    """Run a command line, print its outcome, and give its exit status."""
    printer = Printer()
    try:
        with suppress(UnicliError):  # so that even a usage error comes in the format asked for
            printer.flags = take_flags(words)[0]
        return _dispatch(words, printer)
    except BrokenPipeError:
        return 0
    except SystemExit as exit:
        return int(exit.code or 0)
    except (Exception, KeyboardInterrupt) as error:
        failure = _typed(error, printer.flags)
        with suppress(OSError):  # the exit status still tells
            printer.failure(failure)
        return failure.exit_code


def _dispatch(words: Sequence[str], printer: Printer) -> int:
    flags, rest = take_flags(words, leading=True)
    if flags.get("--version"):
        from unicli.version import VERSION

        return printer.text(VERSION + "\n")
    if not rest or rest == ["help"]:
        from unicli.cli.help import overview

        return printer.text(overview())
    if rest[0] == "help":
        return _dispatch([*rest[1:], "--help"], printer)
    if rest[0] in BUILT_IN:
        from unicli.cli.parser import run_built_in

        return run_built_in(rest[0], [*rest[1:], *words[: len(words) - len(rest)]], printer)
    from unicli.cli.calls import run_adapter

    # `run` reaches a site that has the name of a built-in command.
    return run_adapter(rest[1:] if rest[0] == "run" else rest, flags, printer)


def _typed(error: BaseException, flags: dict[str, Any]) -> UnicliError:
    if isinstance(error, UnicliError):
        return error
    if isinstance(error, KeyboardInterrupt):
        return error.__cause__ if isinstance(error.__cause__, UnicliError) else Interrupted("interrupted")
    if isinstance(error, OSError):
        return StorageError(f"{error.filename or 'the output'}: {error.strerror or error}")
    if isinstance(error, MemoryError):
        return LimitExceeded("the command ran out of memory")
    import traceback

    lines = traceback.format_tb(error.__traceback__) if flags.get("--verbose") else None
    return UnicliError(f"{type(error).__name__}: {error}", traceback=lines)
