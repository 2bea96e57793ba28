"""Caches of what was worked out from files. One that is damaged, or cannot be kept, is simply absent."""

import marshal
from binascii import crc32
from contextlib import suppress
from pathlib import Path

from unicli.errors import StorageError
from unicli.hints import Any
from unicli.storage.files import read_stored, write_atomic
from unicli.version import VERSION


def read_cache(path: Path, version: int) -> Any:
    """JSON would take three times as long."""
    with suppress(StorageError):
        heading, _, content = (read_stored(path) or b"").partition(b"\n")
        if heading == _heading(version, content):
            return marshal.loads(content)
    return None


def write_cache(path: Path, version: int, value: Any) -> None:
    content = marshal.dumps(value)
    with suppress(StorageError):
        write_atomic(path, _heading(version, content) + b"\n" + content, durable=False)


def _heading(version: int, content: bytes) -> bytes:
    """It names the release, since another one may read the same file differently."""
    return f"version {version}, release {VERSION}, marshal {marshal.version}, crc32 {crc32(content)}".encode()
