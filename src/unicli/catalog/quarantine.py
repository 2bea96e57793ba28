"""Commands that refuse to run: by their own `quarantine: true`, or by the user's mark, which outranks it."""

import re
import time
from pathlib import Path

from unicli.errors import StorageError
from unicli.hints import Any
from unicli.storage import home
from unicli.storage.files import file_sha256, read_record, write_record
from unicli.storage.shapes import ABSENT
from unicli.tuples import NamedTuple

_VERSION = 1
_SHAPE = ({"reason": str, "since": (None, str)}, {"lifted_for": str, "reason": ABSENT})


class Quarantine(NamedTuple):
    reason: str
    since: str | None


def quarantine_of(
    site: str, command: str, path: Path | str, declared_reason: str | None
) -> Quarantine | None:
    try:
        mark = read_mark(site, command)
    except StorageError as error:  # it was put there to stop the command, and `quarantine lift` clears it
        return Quarantine(error.message, None)
    if "reason" in mark:
        return Quarantine(mark["reason"], mark["since"])
    if declared_reason is None or ("lifted_for" in mark and mark["lifted_for"] == file_sha256(path)):
        return None
    dated = re.search(r"\((\d{4}-\d{2}-\d{2})\)\s*$", declared_reason)
    return Quarantine(declared_reason, dated[1] if dated else None)


def read_mark(site: str, command: str) -> dict[str, Any]:
    return read_record(_mark_path(site, command), _VERSION, _SHAPE) or {}


def marked_commands() -> set[tuple[str, str]]:
    folder = home.folder("quarantine")
    return {(path.parent.name, path.stem) for path in folder.glob("*/*.json")} if folder.exists() else set()


def mark(site: str, command: str, reason: str) -> Quarantine:
    quarantine = Quarantine(reason, time.strftime("%Y-%m-%d", time.gmtime()))
    write_record(_mark_path(site, command), _VERSION, quarantine._asdict())
    return quarantine


def clear_mark(site: str, command: str) -> None:
    _mark_path(site, command).unlink(missing_ok=True)


def overrule(site: str, command: str, path: Path) -> None:
    """Lift the quarantine of a file that is not the user's to edit, for as long as it stays as it is."""
    write_record(_mark_path(site, command), _VERSION, {"lifted_for": file_sha256(path)})


def _mark_path(site: str, command: str) -> Path:
    return home.folder("quarantine") / site / f"{command}.json"
