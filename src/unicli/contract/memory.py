"""A command's memory on disk: its profile, and snapshots of its last good runs for `heal`.

Each file is replaced whole, so readers need no lock. Writers take turns, so that none undoes another's work.
"""

import json
import os
import time
from _blake2 import blake2s
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from unicli import limits
from unicli.contract.profile import Lesson, Profile, RememberedCall
from unicli.contract.profile_file import parse_profile, profile_content
from unicli.contract.snapshot import Snapshot, read_snapshot, write_snapshot
from unicli.errors import StorageError
from unicli.hints import Any
from unicli.pipeline.state import Run
from unicli.storage import home
from unicli.storage.files import (
    NewerFormat,
    create_once,
    read_record,
    read_stored,
    write_atomic,
    write_record,
)

_KEY_VERSION = 1
_REFRESH_SECONDS = 3600
_KEY_BYTES = 32
_KEY_SHAPE = {"key": lambda text: len(text) == 2 * _KEY_BYTES and not text.strip("0123456789abcdef")}
_MOST_PARSED = 64

# Profiles by the bytes of their file, so that a long-lived process parses none twice.
_parsed: dict[bytes, Profile] = {}


class Memory:
    def __init__(self, site: str, command: str) -> None:
        self.folder = home.folder("memory") / site / command
        #: Why the profile or the key could not be read, if one could not.
        self.damage: StorageError | None = None
        self._replaces_key = self._starts_over = False

    @classmethod
    def blank(cls, key: bytes = b"") -> "Memory":
        """For a run that is to be judged by its contract alone."""
        memory = cls("", "")
        memory.profile, memory.key = Profile(), key
        return memory

    @cached_property
    def key(self) -> bytes:
        """The secret behind every hash. It is kept apart, so that memory alone reveals nothing."""
        fresh = os.urandom(_KEY_BYTES)
        if not os.path.exists(_key_path()):
            with suppress(StorageError):
                create_once(_key_path(), json.dumps({"version": _KEY_VERSION, "key": fresh.hex()}).encode())
        try:
            return read_key() or fresh
        except StorageError as error:  # what is left of a key would be easy to guess
            self.damage = self.damage if isinstance(self.damage, NewerFormat) else error
            self._replaces_key = not isinstance(error, NewerFormat) and os.access(_key_path(), os.R_OK)
            return fresh

    @cached_property
    def profile(self) -> Profile:
        path = self.folder / "profile.json"
        try:
            if (content := read_stored(path)) is None:
                return Profile()
            if not (profile := _parsed.get(content)):
                profile = _note_parsed(content, parse_profile(path, content))
            return profile.copy()
        except StorageError as error:
            self.damage = error
        return Profile()

    @property
    def has_seen_rows(self) -> bool:
        return any(case.rows or case.sample.rows for case in self.profile.cases.values())

    def digest(self, value: Any) -> str:
        return blake2s(json.dumps(value, sort_keys=True).encode(), key=self.key, digest_size=8).hexdigest()

    def case(self, args: Mapping[str, Any]) -> RememberedCall | None:
        """The last good run with these arguments."""
        return self.profile.cases.get(self.digest(args))

    def remember(self, run: Run, lesson: Lesson) -> None:
        """Learn from a good run. Raises StorageError if it cannot be kept."""
        key = self.digest(run.args)
        args = run.secrets.mask(dict(run.args)) if run.recorded or run.is_public else None
        case = RememberedCall.of(lesson.readings, lesson.sample, args, time.time())
        earlier = self._repeated(key, case, run, lesson)
        if isinstance(self.damage, NewerFormat) or (earlier and 0 <= case.at - earlier.at < _REFRESH_SECONDS):
            return
        from unicli.storage.locks import taking_turns

        with taking_turns(self.folder):
            if not self._starts_over:
                del self.profile  # another run may have added to it since
            self._store(key, case, run, lesson)

    def _repeated(self, key: str, case: RememberedCall, run: Run, lesson: Lesson) -> RememberedCall | None:
        """The earlier run that gave the same rows. They are no new evidence, and do not count twice."""
        earlier = self.profile.cases.get(key)
        if (
            not earlier
            or run.recorded
            or lesson.recipes != self.profile.recipes
            or self.profile.ends_a_lapse(key)
        ):
            return None
        is_same = (earlier.rows, earlier.args) == (case.rows, case.args) and (
            not case.rows
            or ((earlier.doubted or earlier.sample) == case.sample and earlier.tallies == case.tallies)
        )
        return earlier if is_same else None

    def _store(self, key: str, case: RememberedCall, run: Run, lesson: Lesson) -> None:
        profile = self.profile
        was_edited = key in profile.cases and profile.cases[key].tallies.keys() != case.tallies.keys()
        if self._repeated(key, case, run, lesson):
            profile.cases[key] = profile.cases.pop(key)._replace(at=case.at)
        else:
            profile.learn(key, case, lesson)
        is_doubtful = profile.cases[key].doubted or any(
            name in profile.pending for name in lesson.doubtful_readings
        )
        profile.forget_beyond(limits.MEMORY_ARGUMENT_SETS)
        if self._replaces_key:
            write_record(_key_path(), _KEY_VERSION, {"key": self.key.hex()})
        newest = None
        if case.rows and not is_doubtful:
            newest = self.folder / f"{key}.snapshot"
            if was_edited:  # if the edit is rolled back, `heal` needs the last run from before it
                with suppress(OSError):
                    os.replace(newest, self.folder / "before-edit.snapshot")
            write_snapshot(newest, run, self.key if case.args is None else None)
        write_atomic(self.folder / "profile.json", content := profile_content(profile), durable=False)
        _note_parsed(content, profile.copy())
        older = [path for path in self._snapshot_paths() if path != newest]
        for stale in older[0 if self._starts_over else limits.MEMORY_SNAPSHOTS - bool(newest) :]:
            with suppress(OSError):
                stale.unlink()
        self._replaces_key = self._starts_over = False

    def note_lapse(self, args: Mapping[str, Any], lapses: list[tuple[str, str]]) -> None:
        """Note why a call failed, to see whether that goes away by itself. It teaches nothing until then."""
        key = self.digest(args)
        if self.profile.lapses.get(key, []) != lapses and self.profile.cases and not self.damage:
            with self._editing() as profile:
                profile.lapses = dict(
                    [*profile.lapses.items(), (key, lapses)][-limits.MEMORY_ARGUMENT_SETS :]
                )

    def upgrade(self, lessons: Mapping[str, Lesson]) -> None:
        """Give a profile of version 1 the samples of its runs, by the hash of their arguments."""
        with self._editing() as profile:
            for key, lesson in lessons.items() if profile.is_migrated else ():
                if case := profile.cases.get(key):
                    profile.cases[key], profile.recipes = case._replace(sample=lesson.sample), lesson.recipes
                    profile.learn_measures(lesson.measures)
            profile.is_migrated = False

    @contextmanager
    def _editing(self) -> Iterator[Profile]:
        from unicli.storage.locks import taking_turns

        with taking_turns(self.folder):
            del self.profile  # another run may have added to it since
            yield self.profile
            with suppress(StorageError):
                if not self.damage:
                    write_atomic(self.folder / "profile.json", profile_content(self.profile), durable=False)

    def start_over(self, waived: Iterable[str]) -> None:
        """Forget the old shape, once the next `remember` has written the new one."""
        self.profile, self.damage, self._starts_over = Profile(), None, True
        self.profile.waived = list(waived)

    def save_copy(self, path: Path) -> None:
        """Of the profile, to be put back if what is learned from now on turns out to be wrong."""
        with suppress(StorageError):
            if content := read_stored(self.folder / "profile.json"):
                write_atomic(path, content)
            else:
                write_atomic(path, profile_content(Profile()))

    def restore_copy(self, path: Path) -> None:
        with suppress(StorageError):  # a rollback matters more than the memory that goes with it
            if content := read_copy(path):
                write_atomic(self.folder / "profile.json", content)

    def snapshot(self, args: Mapping[str, Any]) -> Snapshot | None:
        """The last good run with these arguments, if it is still kept and is readable."""
        with suppress(StorageError):
            return read_snapshot(self.folder / f"{self.digest(args)}.snapshot")
        return None

    def snapshots(self) -> Iterator[Snapshot]:
        """All that are readable, newest first."""
        for path in self._snapshot_paths():
            with suppress(StorageError):
                yield read_snapshot(path)

    def _snapshot_paths(self) -> list[Path]:
        found = []
        with suppress(OSError):
            for entry in os.scandir(self.folder):
                if entry.name.endswith(".snapshot"):
                    with suppress(OSError):  # another run may have just removed it
                        found.append((entry.stat().st_mtime_ns, entry.path))
        return [Path(path) for _, path in sorted(found, reverse=True)]


class MemoryStore:
    """Where commands get their memory. `api` makes the one store, and passes it or a memory down."""

    def of(self, site: str, command: str) -> Memory:
        """What to judge the command by."""
        return self.own(site, command)

    def own(self, site: str, command: str) -> Memory:
        """As it is stored now: each call gives a fresh view."""
        return Memory(site, command)


def _note_parsed(content: bytes, profile: Profile) -> Profile:
    if len(_parsed) >= _MOST_PARSED:
        _parsed.clear()
    return _parsed.setdefault(content, profile)


def read_copy(path: Path) -> bytes | None:
    """What `Memory.save_copy` stored, if it is sound."""
    if (content := read_stored(path)) is not None:
        parse_profile(path, content)
    return content


def read_key() -> bytes | None:
    record = read_record(_key_path(), _KEY_VERSION, _KEY_SHAPE)
    return bytes.fromhex(record["key"]) if record else None


def _key_path() -> Path:
    return home.root() / "memory.key"
