"""What a run asked of the world and what it got, and the file form of that.

A file is one line of JSON with the caller's own header, one line that describes the exchanges, and then
their bodies end to end.
"""

import json
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from unicli.errors import StorageError, UnicliError
from unicli.hints import Any
from unicli.storage.files import damaged, parse_record, parse_stored, write_atomic
from unicli.storage.secrets import PLACEHOLDER_PREFIX, Secrets, placeholder
from unicli.tuples import NamedTuple
from unicli.values.credentials import naming
from unicli.world.base import Call, Pairs, Reply

_CREDENTIAL_WORDS = ("auth", "cookie", "token", "secret", "key", "session", "csrf", "xsrf", "password")
_PAIRS = [[str, str]]
_SENT = {"call": [str, str, str, _PAIRS, [str]], "sizes": [int, int]}
_INDEX = [
    (
        {**_SENT, "reply": [int, _PAIRS]},
        {**_SENT, "reply": None, "error": {"code": str, "message": str, "drift": bool}},
    )
]


class Exchange(NamedTuple):
    call: Call
    reply: Reply | None
    #: Why there is no reply.
    error: UnicliError | None = None

    def masked(self, secrets: Secrets) -> "Exchange":
        reply, error = self.reply, self.error
        if reply:
            headers = _masked_headers(reply.headers, secrets.mask_header)
            reply = Reply(reply.status, _masked_body(reply.body, secrets), headers)
        if error:
            error = _error_from({**_error_record(error), "message": secrets.mask(error.message)})
        return Exchange(masked_call(self.call, secrets), reply, error)


def is_credential_header(name: str) -> bool:
    name = name.lower()
    has_word = any(word in name for word in _CREDENTIAL_WORDS)
    is_place = has_word and name.endswith(("token", "key")) and naming(name) == "identifier"
    return has_word and not is_place and name not in ("www-authenticate", "authority")


def _masked_body(body: bytes, secrets: Secrets) -> bytes:
    masked: bytes = secrets.mask_data(body)
    if masked != body and re.search(rb"[:,\[]\s*" + PLACEHOLDER_PREFIX.encode(), masked):
        with suppress(ValueError, RecursionError):  # In place of a number, JSON needs a quoted placeholder.
            return json.dumps(secrets.mask_data(json.loads(body))).encode()
    return masked


def masked_call(call: Call, secrets: Secrets) -> Call:
    return call._replace(
        target=secrets.mask(call.target),
        headers=_masked_headers(call.headers, secrets.mask),
        body=secrets.mask(call.body),
        arguments=secrets.mask(call.arguments),
    )


def _masked_headers(headers: Pairs, mask: Callable[[str], str]) -> Pairs:
    return tuple(
        (name, placeholder(f"header.{name.lower()}") if is_credential_header(name) else mask(value))
        for name, value in headers
    )


def write_tape(
    path: Path, version: int, header: dict[str, Any], exchanges: Sequence[Exchange], *, durable: bool = True
) -> None:
    """Store exchanges as they are: mask them first."""
    index = [_record(exchange) for exchange in exchanges]
    lines = f"{json.dumps({'version': version, **header})}\n{json.dumps(index)}\n".encode()
    bodies = [body for call, reply, _ in exchanges for body in (call.body, reply.body if reply else b"")]
    write_atomic(path, b"".join([lines, *bodies]), durable=durable)


def read_header(path: Path, version: int, shape: Any) -> dict[str, Any]:
    return _read(path, version, shape, whole=False)[0]


def read_tape(path: Path, version: int, shape: Any = dict) -> tuple[dict[str, Any], list[Exchange]]:
    """`shape` is that of the header."""
    return _read(path, version, shape, whole=True)


def _read(path: Path, version: int, shape: Any, *, whole: bool) -> tuple[dict[str, Any], list[Exchange]]:
    try:
        with open(path, "rb") as file:
            header = parse_record(path, file.readline(), version, shape)
            if not whole:
                return header, []
            index = parse_stored(path, file.readline(), _INDEX)
            sizes = [size for one in index for size in one["sizes"]]
            if min(sizes, default=0) < 0 or sum(sizes) != os.fstat(file.fileno()).st_size - file.tell():
                raise damaged(path, "its bodies are not as long as it says")
            return header, [_exchange(one, *map(file.read, one["sizes"])) for one in index]
    except OSError as error:
        raise StorageError(f"cannot read {path}: {error.strerror}") from error


def _record(exchange: Exchange) -> dict[str, Any]:
    call, reply, error = exchange
    return {
        "call": [call.kind, call.verb, call.target, call.headers, call.arguments],
        "reply": [reply.status, reply.headers] if reply else None,
        "error": _error_record(error) if error else None,
        "sizes": [len(call.body), len(reply.body) if reply else 0],
    }


def _exchange(record: dict[str, Any], sent: bytes, received: bytes) -> Exchange:
    kind, verb, target, headers, arguments = record["call"]
    call = Call(kind, verb, target, tuple(map(tuple, headers)), sent, tuple(arguments))
    if record["reply"] is None:
        return Exchange(call, None, _error_from(record["error"]))
    status, headers = record["reply"]
    return Exchange(call, Reply(status, received, tuple(map(tuple, headers))))


def _error_record(error: UnicliError) -> dict[str, Any]:
    return {"code": error.code, "message": error.message, "drift": error.drift}


def _error_from(record: dict[str, Any]) -> UnicliError:
    types = [UnicliError]
    for known in types:
        if (known.code, known.drift) == (record["code"], record["drift"]):
            return known(record["message"])
        types += known.__subclasses__()
    return StorageError(record["message"])
