"""Reading a response once, in a repair that runs several adapters on it."""

from _contextvars import ContextVar
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager

from unicli.hints import Any

#: Enough for the columns of a few pages, in each adapter. A gate may try hundreds.
_MOST_KEPT = 128
_kept: ContextVar[dict[Hashable, Any] | None] = ContextVar("kept", default=None)


class Compared(tuple[Any, ...]):
    """Puts JSON-like data into a key. Comparing it is far quicker than hashing it."""

    def __hash__(self) -> int:
        return 0


@contextmanager
def reusing_reads() -> Iterator[None]:
    """Its threads share what is read too. Nothing is kept past its end."""
    outer = _kept.get()
    token = _kept.set({} if outer is None else outer)
    try:
        yield
    finally:
        _kept.reset(token)


def read_once(key: Hashable, read: Callable[[], Any]) -> Any:
    """`key` holds all that the result depends on. The result may be shared: do not change it."""
    if (kept := _kept.get()) is None:
        return read()
    if (result := kept.get(key)) is None:
        if len(kept) >= _MOST_KEPT:
            kept.clear()
        result = kept[key] = read()
    return result
