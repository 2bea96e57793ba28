"""The one interface to the outside.

Every contact, whether a request, a process or a browser action, is a `Call` that gets a `Reply`.
So recording, replaying, sharing and masking are each written once, for all of them.
"""

from unicli import limits
from unicli.hints import Literal
from unicli.tuples import NamedTuple

Kind = Literal["http", "exec", "browser", "websocket", "download"]
#: The verbs of browser calls that change nothing upstream.
LOOKING_VERBS = ("navigate", "wait", "scroll", "snapshot", "html", "url", "screenshot")
Pairs = tuple[tuple[str, str], ...]


class Reach(NamedTuple):
    """Where a run's requests may go."""

    #: Loopback and private origins that the adapter spells out; None allows them all.
    local_origins: frozenset[str] | None = frozenset()
    #: The gate confines a candidate to these origins and methods; None means no confinement.
    origins: frozenset[str] | None = None
    methods: frozenset[str] | None = None


class Call(NamedTuple):
    kind: Kind
    #: The HTTP method, or the name of the browser action.
    verb: str
    #: The URL, the program or the selector.
    target: str
    #: Request headers, or additions to a process's environment.
    headers: Pairs = ()
    #: The request body, a process's standard input, or a browser action's options as JSON.
    body: bytes = b""
    arguments: tuple[str, ...] = ()
    seconds: float = limits.REQUEST_SECONDS
    reach: Reach = Reach()
    #: How old a cached reply may be.
    cache_seconds: float = 0


class Reply(NamedTuple):
    #: The HTTP status or the exit status.
    status: int
    body: bytes = b""
    #: Names are in lower case. A process's standard error is here too, as `stderr`.
    headers: Pairs = ()

    def header(self, name: str) -> str:
        return next((value for key, value in self.headers if key == name), "")


class World:
    """One that wraps another leaves to it whatever it does not do itself."""

    _inner: "World | None" = None

    def perform(self, call: Call) -> Reply:
        """Raises a `UnicliError` when no reply can be had. May be called from several threads."""
        raise NotImplementedError

    def sleep(self, seconds: float) -> None:
        if self._inner:
            self._inner.sleep(seconds)

    def close(self) -> None:
        """Release what the run opened, such as its browser page."""
        if self._inner:
            self._inner.close()
