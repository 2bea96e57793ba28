"""The world as one run sees it: confined, bounded, and with every exchange noted."""

import re
import time
from collections.abc import Iterable
from itertools import chain
from urllib.parse import quote

from unicli import limits
from unicli.errors import Interrupted, NetworkError, ResponseTooLarge, UnicliError
from unicli.storage.secrets import Secrets
from unicli.world.addresses import confine
from unicli.world.base import Call, Reach, Reply, World
from unicli.world.spotting import Spotter
from unicli.world.tape import Exchange

#: Added to a recorded reply: when its run started and when it came, in milliseconds since the epoch.
CLOCK_HEADER = "unicli-clock"


class Clock:
    """The time as expressions see it. It moves on only when a reply comes, so a replay can repeat it."""

    def __init__(self, recorded_start: int | None = None) -> None:
        self._is_replaying = recorded_start is not None
        self.now = self._start = _milliseconds() if recorded_start is None else recorded_start
        #: Whether the adapter reads the time, so that a recording needs it.
        self.is_recorded = False

    def advanced_by(self, reply: Reply) -> Reply:
        if self._is_replaying:
            self.now = max([self.now, *_times(reply)])
        elif self.is_recorded:
            self.now = max(self.now, _milliseconds())
            return reply._replace(headers=((CLOCK_HEADER, f"{self._start} {self.now}"), *reply.headers))
        return reply


def recorded_start(exchanges: Iterable[Exchange]) -> int | None:
    return next((times[0] for _, reply, _ in exchanges if reply and (times := _times(reply))), None)


def _times(reply: Reply) -> list[int]:
    return [int(digits) for digits in re.findall("[0-9]{1,15}", reply.header(CLOCK_HEADER))]


def _milliseconds() -> int:
    return time.time_ns() // 1_000_000


class RecordingWorld(World):
    def __init__(self, inner: World, reach: Reach, secrets: Secrets, seconds: float | None = None) -> None:
        self.exchanges: list[Exchange] = []
        self.clock = Clock(getattr(inner, "recorded_start", None))
        self._inner: World = inner
        self._reach = reach
        self.spotter = Spotter(secrets, self._was_received)
        self._seconds = seconds
        self._started = time.monotonic()
        self._bytes = 0
        #: How many exchanges lack a value, or None if one has it. A cookie is sent again and again.
        self._searched: dict[str, int | None] = {}

    def perform(self, call: Call) -> Reply:
        call = call._replace(reach=self._reach, seconds=min(call.seconds, self.seconds_left()))
        self.spotter.call(call)
        if call.kind not in ("exec", "browser"):  # the browser confines each request that its page makes
            confine(call.verb, call.target, self._reach)
        try:
            reply = self.clock.advanced_by(self._inner.perform(call))
        except UnicliError as error:
            self.exchanges.append(Exchange(call, None, error))
            raise
        except KeyboardInterrupt:
            self.exchanges.append(Exchange(call, None, Interrupted("the call was interrupted")))
            raise
        self.exchanges.append(Exchange(call, reply))
        self.spotter.reply(call, reply)
        self._bytes += len(reply.body)
        if self._bytes > limits.CALL_BYTES:
            raise ResponseTooLarge(
                f"the call received more than {limits.CALL_BYTES // limits.MIB} MiB in all"
            )
        return reply

    @property
    def fits_a_snapshot(self) -> bool:
        return self._bytes <= limits.MEMORY_SNAPSHOT_BYTES

    def release_bodies(self) -> None:
        """Makes room for the rows, once all has been read. Bodies that memory may keep stay."""
        if not self.fits_a_snapshot:
            self.exchanges = [
                one._replace(reply=one.reply and one.reply._replace(body=b"")) for one in self.exchanges
            ]

    def _was_received(self, value: str) -> bool:
        if (start := self._searched.get(value, 0)) is None:
            return True
        raw, exchanges = value.encode("utf-8", "replace"), self.exchanges
        forms, end = {raw, quote(raw, safe="").encode(), raw.replace(b"/", b"\\/")}, len(exchanges)
        # A cursor is in the latest reply, and the ids of a fan-out are in an early one.
        for position in chain(range(start, end)[-1:], range(start, end - 1)):
            if reply := exchanges[position].reply:
                headers = "\n".join(text for _, text in reply.headers).encode("utf-8", "replace")
                if any(form in headers or form in reply.body for form in forms):
                    self._searched[value] = None
                    return True
        self._searched[value] = end
        return False

    def seconds_left(self) -> float:
        """Raises once the run's time is up."""
        if self._seconds is None:
            return float("inf")
        left = self._seconds - (time.monotonic() - self._started)
        if left <= 0:
            raise NetworkError(f"the call did not finish within {self._seconds:g} s")
        return left

    def sleep(self, seconds: float) -> None:
        self._inner.sleep(min(seconds, self.seconds_left()))
