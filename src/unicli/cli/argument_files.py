"""Arguments as a JSON object, from a file or from standard input."""

import json
import os
import stat
import sys
from pathlib import Path

from unicli import limits
from unicli.errors import InvalidInput
from unicli.hints import Any
from unicli.storage.files import decode_text, read_text, without_repeats
from unicli.threads import within

_PEEK_BYTES = 4096
_WAIT_WHEN_NEEDED = 60
_WAIT_FOR_A_PRODUCER = 5


def read_args_file(path: str) -> dict[str, Any]:
    if path == "-":
        return _parsed(_decoded(_read_all(b"")), "standard input")
    return _parsed(read_text(Path(path)), path)


def read_stdin_args(*, needed: bool) -> dict[str, Any] | None:
    """The object on standard input, if there is one. `needed` says that a required argument is missing.

    A pipe that was made for us is waited for. One that we merely inherited, or a socket, as agents leave open
    and idle, is only looked at. Other input is left unread, since it may be that of a loop which calls us.
    """
    try:
        status = os.fstat(0)
    except OSError:
        return None
    if stat.S_ISREG(status.st_mode):
        position = os.lseek(0, 0, os.SEEK_CUR)
        start = os.read(0, _PEEK_BYTES)
        os.lseek(0, position, os.SEEK_SET)
        return read_args_file("-") if _opens_an_object(start) else None
    is_pipe = stat.S_ISFIFO(status.st_mode)
    if not is_pipe and not stat.S_ISSOCK(status.st_mode):
        return None
    is_ours = is_pipe and not _is_parents_input(status)
    seconds = _WAIT_WHEN_NEEDED if needed and is_ours else _WAIT_FOR_A_PRODUCER if needed or is_ours else 0
    if sys.platform == "linux" and is_pipe and not is_ours:
        return read_args_file("-") if _is_readable(seconds) and _opens_an_object(_peek_at_pipe()) else None
    start = _first_bytes(seconds)
    return _parsed(_decoded(_read_all(start)), "standard input") if _opens_an_object(start) else None


def _is_parents_input(status: os.stat_result) -> bool:
    try:
        return os.path.samestat(status, os.stat(f"/proc/{os.getppid()}/fd/0"))
    except OSError:
        return False


def _is_readable(seconds: float) -> bool:
    import select

    return bool(select.select([0], [], [], seconds)[0])


def _first_bytes(seconds: float) -> bytes:
    if os.name == "posix":
        return os.read(0, _PEEK_BYTES) if _is_readable(seconds) else b""
    try:
        return within(seconds or 0.05, lambda: os.read(0, _PEEK_BYTES))
    except TimeoutError:
        return b""


def _peek_at_pipe() -> bytes:
    """The first bytes, left in the pipe, by Linux's tee(2)."""
    import ctypes

    copy, into_copy = os.pipe()
    with open(copy, "rb") as start:
        ctypes.CDLL(None).tee(0, into_copy, ctypes.c_size_t(_PEEK_BYTES), 0)
        os.close(into_copy)
        return start.read()


def _opens_an_object(start: bytes) -> bool:
    return start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"{")


def _read_all(start: bytes) -> bytes:
    with open(0, "rb", closefd=False) as stdin:
        content = start + stdin.read(limits.USER_FILE_BYTES)
    if len(content) >= limits.USER_FILE_BYTES:
        raise InvalidInput(f"standard input is larger than the limit of {limits.USER_FILE_BYTES:,} bytes")
    return content


def _decoded(content: bytes) -> str:
    try:
        return decode_text(content)
    except UnicodeDecodeError:
        raise InvalidInput("standard input is not UTF-8 text") from None


def _parsed(text: str, name: str) -> dict[str, Any]:
    try:
        values = json.loads(text, object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{name} is not valid JSON: {error}") from None
    if not isinstance(values, dict):
        raise InvalidInput(f'{name} must hold one JSON object, such as {{"limit": 5}}')
    return values
