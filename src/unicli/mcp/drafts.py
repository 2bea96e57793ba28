"""A model's adapter on its way into the user's folder."""

from contextlib import suppress
from pathlib import Path

from unicli import limits
from unicli.adapter.diff import unified_diff
from unicli.adapter.load import parse_adapter, read_source
from unicli.adapter.location import Location
from unicli.adapter.model import Adapter
from unicli.adapter.source import PatchRefused, set_value
from unicli.catalog.find import locations, site_defaults, with_settings
from unicli.catalog.sources import override_path
from unicli.errors import AdapterInvalid, Conflict, InvalidInput, StorageError, UnicliError
from unicli.evolve.session import promoted_sessions
from unicli.formats.yaml_text import parse_yaml
from unicli.formats.yaml_writing import as_yaml
from unicli.mcp.approval import Approvals
from unicli.mcp.powers import advice, powers_of
from unicli.runner.permissions import authorize
from unicli.storage import home
from unicli.storage.files import create_once, file_sha256, read_record, write_atomic, write_record
from unicli.storage.locks import override_lock
from unicli.storage.stamps import new_id

_VERSION = 1
_QUESTION_CHARACTERS, _QUESTION_LINES = 8000, 200


class Destination:
    """The place of a command in the user's folder, and what is there now."""

    def __init__(self, site: str, command: str) -> None:
        self.site, self.command = home.plain_name(site, "site"), home.plain_name(command, "command")
        self.name, self.path = f"{site} {command}", override_path(site, command)
        self.location = Location(site, command, self.path)
        if self.location.is_python:
            raise InvalidInput(f"`{self.name}` is a Python adapter, which only the user can write")
        self._found = locations(site, command)
        self._sha256 = file_sha256(self.path)
        self.is_taken = bool(self._found)
        if self._sha256 and not self._found:  # where names ignore case
            raise Conflict(f"{self.path} exists under another spelling", suggestion="Choose another name.")
        self._note = home.folder("cache") / "written" / site / f"{command}.json"

    def parse(self, source: str) -> Adapter:
        """As a call would see it."""
        if len(source.encode("utf-8", "replace")) > limits.ADAPTER_BYTES:
            raise InvalidInput(f"`source` is larger than the limit of {limits.ADAPTER_BYTES:,} bytes")
        if "\0" in source:  # the file could then be read as UTF-16, and so as another adapter
            raise InvalidInput("`source` holds a NUL character")
        defaults = site_defaults([self.location, *self._found])
        return parse_adapter(source, with_settings(self.location), defaults)

    def confined(self, source: str) -> str:
        """A host's name may come to mean this machine, and a site may be given credentials later."""
        if not self.parse(source).is_confined:
            try:
                source = set_value(source, ("confined",), True)
            except PatchRefused:
                source = as_yaml({**parse_yaml(source, self.path, AdapterInvalid), "confined": True})
        return source

    def save(self, source: str, approvals: Approvals) -> tuple[Adapter, Path | None]:
        """The saved adapter, and a copy of the user's file that it replaced."""
        adapter, own = self.parse(source), self.written_by_a_model()
        authorize(adapter, "open", False)
        stays_put = own is not None and not own.is_confined and adapter.origins <= own.origins
        powers = powers_of(adapter, adapter.origins if stays_put else ())
        if not powers and not stays_put:
            adapter = self.parse(self.confined(source))
        displaced = self._found[0] if self._found and not own else None
        if powers or displaced:
            question = self._question(adapter, powers, displaced)
            instead = advice(powers, f"save the text as {self.path}")
            approvals.require(adapter, question, self._sha256, instead=instead)
        copy = self._write(adapter, keeps_a_copy=bool(displaced and self._sha256))
        if not displaced:
            self.note_author(adapter.sha256)
        return adapter, copy

    def _question(self, adapter: Adapter, powers: list[str], displaced: Location | None) -> str:
        lines = [f"Save the model's adapter as `{self.name}`?", *(f"It can {power}." for power in powers)]
        text = adapter.source
        if displaced:
            lines.append(f"It takes the place of {displaced.path}.")
        if displaced and not powers:
            text = unified_diff(read_source(displaced.path), text, f"{self.site}/{self.path.name}")
        if len(text) > _QUESTION_CHARACTERS or text.count("\n") > _QUESTION_LINES:
            raise InvalidInput(
                "this adapter needs the user's approval, and is too long to be read in a question",
                suggestion=f"Shorten it, or ask the user to save it as {self.path}.",
            )
        return "\n".join([*lines, "", text])

    def _write(self, adapter: Adapter, *, keeps_a_copy: bool) -> Path | None:
        content = adapter.source.encode()
        copy = self.path.with_name(f".{self.path.name}.{new_id('before')}") if keeps_a_copy else None
        with override_lock(self.site, self.command):
            if file_sha256(self.path) != self._sha256:
                raise Conflict(f"{self.path} was edited just now")
            if copy:
                write_atomic(copy, self.path.read_bytes())
            if self._sha256:  # a link, as into a folder of dotfiles, stays one
                write_atomic(self.path.resolve(), content, mode=self.path.stat().st_mode & 0o777)
            else:
                create_once(self.path, content)
        return copy

    def note_author(self, sha256: str) -> None:
        with suppress(StorageError):  # the user is then asked next time
            write_record(self._note, _VERSION, {"sha256": sha256}, durable=False)

    def written_by_a_model(self) -> Adapter | None:
        """The file that is there, if only the gate has changed it since, and it shadows nothing."""
        with suppress(UnicliError):
            note = read_record(self._note, _VERSION, {"sha256": str})
            versions = {note["sha256"]} if note and len(self._found) == 1 else set()
            for session in promoted_sessions(self.site, self.command) if versions else ():
                if session.record["baseline"]["sha256"] in versions:
                    versions.add(session.record["promotion"]["candidate_sha256"])
            if self._sha256 in versions:
                return self.parse(read_source(self.path))
        return None
