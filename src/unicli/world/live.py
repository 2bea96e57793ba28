"""The real outside. Each kind of contact is imported when it is first needed."""

from unicli.hints import TYPE_CHECKING
from unicli.threads import Cancellation, current_cancellation, pause, stop_if_interrupted
from unicli.world.base import Call, Reply, World

if TYPE_CHECKING:
    from unicli.world.browser.session import BrowserSession
    from unicli.world.download import Download
    from unicli.world.process import Process


class LiveWorld(World):
    """Serves one run: it holds that run's browser page, running programs and downloads."""

    def __init__(self) -> None:
        self._browser: BrowserSession | None = None
        self._running: set[Process | Download] = set()
        # Held here too, for the threads that a Python adapter starts by itself.
        self._cancellation = current_cancellation() or Cancellation()

    def perform(self, call: Call) -> Reply:
        stop_if_interrupted()
        self._cancellation.check()
        if call.kind == "exec":
            from unicli.world.process import Process

            return self._finish(Process(call))
        if call.kind == "download":
            from unicli.world.download import Download

            return self._finish(Download(call))
        if call.kind == "websocket":
            from unicli.world.websocket import converse

            return converse(call)
        if call.kind == "browser":
            from unicli.world.browser.session import BrowserSession

            self._browser = self._browser or BrowserSession()
            return self._browser.perform(call)
        from unicli.world.http import send

        return send(call)

    def _finish(self, work: "Process | Download") -> Reply:
        self._running.add(work)
        try:
            return work.finish()
        finally:
            self._running.discard(work)

    def sleep(self, seconds: float) -> None:
        pause(seconds)

    def close(self) -> None:
        for work in list(self._running):
            work.kill()
        if self._browser:
            self._browser.close()
            self._browser = None
