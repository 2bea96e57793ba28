"""Writing files whole or not at all, and reading the ones that users save."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from unicli import limits
from unicli.errors import Conflict, InvalidInput, StorageError, UnicliError
from unicli.hints import Any
from unicli.storage import staging
from unicli.storage.shapes import misfit


def make_private_folder(path: Path) -> None:
    if not path.is_dir():
        make_private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)


def open_private(path: str, flags: int) -> int:
    """An `opener` for `open`."""
    return os.open(path, flags, 0o600)


def write_atomic(path: Path, content: bytes, *, mode: int = 0o600, durable: bool = True) -> None:
    """Replace `path` in one step. A `durable` write also survives a power cut; caches can go without."""
    with _staged_file(path, content, mode, durable) as staged:
        staging.replace(staged, path)


def output_path(path: Path | str) -> Path:
    """Where to write a file that the user names. Replacing must not befall a link, a device or a folder."""
    target = Path(path).resolve()
    if os.path.exists(path) and not target.is_file():
        raise InvalidInput(f"{path} is not a regular file, so it cannot be written")
    return target


def create_once(path: Path, content: bytes) -> None:
    """Create `path` whole, unless another process gets there first."""
    with _staged_file(path, content, 0o600, durable=True) as staged:
        staging.publish_unless_taken(staged, path)


@contextmanager
def _staged_file(path: Path, content: bytes, mode: int, durable: bool) -> Iterator[Path]:
    staged = staging.staging_path(path)
    try:
        make_private_folder(path.parent)
        with open(staged, "xb", opener=open_private) as file:
            file.write(content)
            if mode != 0o600:  # a file system without modes may refuse
                os.chmod(staged, mode)
            if durable:
                file.flush()
                staging.sync(file.fileno())
        yield staged
        if durable:
            staging.sync_folder(path.parent)
    except OSError as error:
        raise StorageError(f"cannot write {path}: {error.strerror}") from error
    finally:
        with suppress(OSError):
            staged.unlink()


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A place to fill, which then appears at `path` whole. If `path` is taken by then, that is a conflict."""
    staged = staging.staging_path(path)
    try:
        make_private_folder(staged)
        yield staged
        staging.replace(staged, path)
        staging.sync_folder(path.parent)
    except OSError as error:
        if os.path.exists(path) and os.path.exists(staged):
            raise Conflict(f"{path} already exists") from error
        raise StorageError(f"cannot write {path}: {error.strerror}") from error
    finally:
        if os.path.exists(staged):
            staging.delete_tree(staged)


def write_record(path: Path, version: int, record: dict[str, Any], *, durable: bool = True) -> bytes:
    """Gives the bytes that were written."""
    content = json.dumps({"version": version, **record}).encode()
    write_atomic(path, content, durable=durable)
    return content


def read_record(path: Path, version: int, shape: Any = dict) -> dict[str, Any] | None:
    """A JSON record that `write_record` stored, or None if there is none. See `storage.shapes`."""
    content = read_stored(path)
    return None if content is None else parse_record(path, content, version, shape)


def file_sha256(path: Path | str) -> str | None:
    """None if there is no such file."""
    from unicli.storage.hashes import sha256_of

    try:
        return sha256_of(Path(path).read_bytes())
    except FileNotFoundError:
        return None


def read_stored(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise StorageError(f"cannot read {path}: {error.strerror}") from error


def parse_record(path: Path, content: bytes, version: int, shape: Any) -> dict[str, Any]:
    record: dict[str, Any] = parse_stored(path, content, {"version": int})
    if record["version"] > version:
        raise NewerFormat(f"{path} has format version {record['version']}; this release reads {version}")
    _check_shape(path, record, {"version": version})
    _check_shape(path, record, shape)
    return record


def parse_stored(path: Path, content: bytes, shape: Any) -> Any:
    try:
        value = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise damaged(path, str(error)) from error
    _check_shape(path, value, shape)
    return value


def _check_shape(path: Path, value: Any, shape: Any) -> None:
    if (keys := misfit(value, shape)) is not None:
        part = f"`{'.'.join(map(str, keys))[:80]}`" if keys else "its content"
        raise damaged(path, f"{part} is not what was stored")


def damaged(path: Path, reason: str) -> StorageError:
    return StorageError(f"{path} is damaged: {reason}", suggestion="Restore that file, or remove it.")


class NewerFormat(StorageError):
    suggestion = "Upgrade unicli to open this file."


def decode_text(content: bytes, errors: str = "strict") -> str:
    """UTF-8, or what a byte-order mark says."""
    return content.decode(json.detect_encoding(content), errors)


def read_text(
    path: Path,
    *,
    limit: int = limits.USER_FILE_BYTES,
    failure: type[UnicliError] = InvalidInput,
    errors: str = "strict",
) -> str:
    """The text of a file that a person wrote."""
    try:
        with open(path, "rb") as file:
            content = file.read(limit + 1)
        if len(content) > limit:
            raise failure(f"{path} is larger than the limit of {limit:,} bytes")
        return decode_text(content, errors)
    except OSError as error:
        raise failure(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise failure(f"{path} is not UTF-8 text (line {line}); save it as UTF-8") from error


def trim_folder(folder: Path, most_bytes: int) -> None:
    """Remove a cache folder's oldest files until the rest fit."""
    with suppress(OSError):  # another process may be trimming too
        files = [(entry.stat().st_mtime, entry.stat().st_size, entry.path) for entry in os.scandir(folder)]
        for _, size, path in sorted(files, reverse=True):
            most_bytes -= size
            if most_bytes < 0:
                os.unlink(path)


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """The `object_pairs_hook` for JSON that people write, where the last of two keys would silently win."""
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"`{key}` is given twice")
        members[key] = value
    return members
