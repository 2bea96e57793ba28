"""Work on other threads, so that a deadline or Ctrl-C ends the wait even when native code ignores both.

Python gives Ctrl-C to the main thread alone. Any other thread works under a `Cancellation`, which raises the
same KeyboardInterrupt at its next wait, so that it cleans up after itself in the same way.
"""

import _thread
import os
import sys
import time
from _contextvars import copy_context
from collections.abc import Callable, Sequence
from functools import partial

from unicli.hints import Any, TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")

#: Waits are cut into slices, since neither a worker nor, on Windows, the main thread is woken from one.
_SLICE_SECONDS = 0.1
_CLEAN_UP_SECONDS = 2
_M_ARENA_MAX = -8
#: What each thread works under, by its identifier.
_working: dict[int, "Cancellation"] = {}


class Cancellation:
    """Stops the threads that work under it, and those that they have started here."""

    def __init__(self, parent: "Cancellation | None" = None) -> None:
        self._parent = parent
        self._is_cancelled = False
        self._stopped = _held_lock()

    def run(self, work: Callable[[], Value]) -> Value:
        thread = _thread.get_ident()
        outer, _working[thread] = _working.get(thread), self
        try:
            return work()
        finally:
            if outer:
                _working[thread] = outer
            else:
                del _working[thread]

    def check(self) -> None:
        if any(one._is_cancelled for one in self._lineage()):
            raise KeyboardInterrupt

    def cancel(self) -> None:
        self._is_cancelled = True
        try:
            _thread.start_new_thread(self._see_threads_out, ())
        except RuntimeError:  # No thread can be started. They still stop at their next wait.
            return

    def await_clean_up(self) -> None:
        self._stopped.acquire(timeout=_CLEAN_UP_SECONDS)

    def _lineage(self) -> list["Cancellation"]:
        return [self, *(self._parent._lineage() if self._parent else ())]

    def _see_threads_out(self) -> None:
        """A Python adapter's own code may never come to a wait of ours, so it is interrupted where it is."""
        interrupted: set[int] = set()
        while threads := {thread for thread, its in _working.copy().items() if self in its._lineage()}:
            for thread in filter(_runs_an_adapters_code, threads - interrupted):
                import ctypes

                raise_in = ctypes.pythonapi.PyThreadState_SetAsyncExc
                raise_in(ctypes.c_ulong(thread), ctypes.py_object(KeyboardInterrupt))
                interrupted.add(thread)
            time.sleep(_SLICE_SECONDS / 2)
        self._stopped.release()


def current_cancellation() -> Cancellation | None:
    return _working.get(_thread.get_ident())


def is_main_flow() -> bool:
    """Whether this thread works for no other, and so cannot be cancelled."""
    return current_cancellation() is None


def stop_if_interrupted() -> None:
    if cancellation := current_cancellation():
        cancellation.check()


def uncancelled(clean_up: Callable[[], object]) -> None:
    Cancellation().run(clean_up)


def pause(seconds: float) -> None:
    _wait(_held_lock(), seconds)


def within(seconds: float, work: Callable[[], Value]) -> Value:
    """The result of `work`, or TimeoutError. Work that overruns is cancelled, and not waited for."""
    cancellation = Cancellation(current_cancellation())
    done = _held_lock()
    values: list[Value] = []
    failures: list[BaseException] = []

    def run() -> None:
        try:
            values.append(cancellation.run(work))
        except BaseException as error:
            failures.append(error)
        done.release()

    stop_if_interrupted()
    try:
        _thread.start_new_thread(copy_context().run, (run,))
        if not _wait(done, seconds):
            raise TimeoutError
    except (TimeoutError, KeyboardInterrupt):
        cancellation.cancel()
        raise
    if failures:
        raise failures[0]
    return values[0]


def side_by_side(work: Callable[[Item], Value], items: Sequence[Item], width: int) -> list[Value]:
    """`work` on each item, `width` at a time, in order. After a failure no further item is started."""
    if len(items) <= 1 or width <= 1:
        return [work(item) for item in items]
    import threading

    values: list[Any] = [None] * len(items)
    failures: dict[int, BaseException] = {}
    waiting = iter(range(len(items)))
    cancellation = Cancellation(current_cancellation())

    def run(done: threading.Event) -> None:
        while not failures and (position := next(waiting, None)) is not None:
            try:
                cancellation.check()
                values[position] = cancellation.run(partial(work, items[position]))
            except BaseException as error:
                failures[position] = error
        done.set()

    workers: list[threading.Event] = []
    try:
        for _ in range(min(width, len(items))):
            threading.Thread(
                target=copy_context().run, args=(run, done := threading.Event()), daemon=True
            ).start()
            workers.append(done)
        for done in workers:
            while not done.wait(_SLICE_SECONDS):
                pass
    except BaseException:
        cancellation.cancel()
        deadline = time.monotonic() + _CLEAN_UP_SECONDS
        for done in workers:
            done.wait(max(0, deadline - time.monotonic()))
        raise
    if failures:
        raise failures[min(failures)]
    return values


def fit_address_space() -> None:
    """Allocators reserve far more than they use, and a cap such as `ulimit -v` counts all of it."""
    if sys.platform != "linux":
        return
    import resource

    if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        import ctypes

        os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "32MiB")  # native libraries would take 1 GiB each
        if set_option := getattr(ctypes.CDLL(None), "mallopt", None):
            set_option(_M_ARENA_MAX, 1)  # glibc would take 64 MiB for each thread


def _runs_an_adapters_code(thread: int) -> bool:
    """Or a library that it called, but nothing of ours."""
    frame = sys._current_frames().get(thread)
    while frame and not (module := str(frame.f_globals.get("__name__"))).startswith("unicli"):
        frame = frame.f_back
    return frame is not None and module.startswith("unicli_adapter_")


def _held_lock() -> _thread.LockType:
    lock = _thread.allocate_lock()
    lock.acquire()
    return lock


def _wait(lock: _thread.LockType, seconds: float) -> bool:
    """Whether the lock was released in time."""
    deadline = time.monotonic() + seconds
    while not lock.acquire(timeout=max(0, min(_SLICE_SECONDS, deadline - time.monotonic()))):
        stop_if_interrupted()
        if time.monotonic() >= deadline:
            return False
    return True
