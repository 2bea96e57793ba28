"""A summary of every command, for listing and searching without loading each file.

The index is only a cache: each entry is checked against its file, and a damaged index is rebuilt.
"""

import os
import sys
from operator import itemgetter
from pathlib import Path

from unicli.adapter.location import Location
from unicli.catalog.sources import Source, sources
from unicli.errors import UnicliError
from unicli.hints import TYPE_CHECKING, Any
from unicli.storage import home
from unicli.storage.caches import read_cache, write_cache
from unicli.storage.hashes import sha256_of
from unicli.tuples import NamedTuple

if TYPE_CHECKING:
    from unicli.adapter.model import Adapter

_VERSION = 7
_name = itemgetter(0, 1)
#: The times and size of each file in a site's folder, by its name.
_Stamps = dict[str, tuple[int, ...]]
#: Those, and the fields of each adapter's entry.
_Site = tuple[_Stamps, dict[str, tuple[Any, ...]]]


class Entry(NamedTuple):
    site: str
    command: str
    path: str
    tier: str
    description: str = ""
    type: str = ""
    category: str = ""
    effect: str = ""
    needs_auth: bool = False
    #: The reason that the file itself gives, if it says `quarantine: true`.
    quarantine: str | None = None
    #: Environment variables, with spaces between them, without which the command is not listed.
    hidden_without: str = ""
    #: Its required arguments as they are typed, such as `QUERY --lang LANG`.
    usage: str = ""
    #: Why it cannot be loaded.
    problem: str = ""

    @property
    def is_listed(self) -> bool:
        return not self.hidden_without or all(map(os.environ.get, self.hidden_without.split()))

    #: `Adapter.programs`, `secrets_read` and `origins`, one to a line.
    programs: str = ""
    secrets: str = ""
    uses_browser: bool = False
    origins: str = ""
    known_effect: str | None = "read"


def entries(*, shadowed: bool = False) -> list[Entry]:
    """Every command in use, by site and name. With `shadowed`, also the files that another one hides."""
    found = [entry for source in sources() for entry in entries_of(source)]
    if not shadowed:
        found = list(dict(zip(map(_name, found[::-1]), found[::-1], strict=True)).values())
    return sorted(found, key=_name)


def entries_of(source: Source) -> list[Entry]:
    path = home.folder("cache") / "index" / sha256_of(source.tier.encode())[:16]
    cached, fresh = read_cache(path, _VERSION) or {}, {}
    for site in source.sites():
        folder = f"{source.folder}{os.sep}{site}{os.sep}"
        fresh[folder] = _up_to_date(source, site, _stamps(folder), cached.get(folder, ({}, {})))
    if fresh != cached:
        write_cache(path, _VERSION, fresh)
    return [tuple.__new__(Entry, fields) for _, summaries in fresh.values() for fields in summaries.values()]


def _up_to_date(source: Source, site: str, stamps: _Stamps, known: _Site) -> _Site:
    stamps_then, summaries = known
    if stamps == stamps_then:
        return known
    changed = {name for name, _ in stamps.items() ^ stamps_then.items()}
    if "_site.json" in map(str.lower, changed):
        summaries = {}
    return stamps, {
        file.name: summaries[file.name]
        if file.name in summaries and file.name not in changed
        else _shared(_summary(source, site, command, file.path))
        for command, file in source.files(site)
    }


def _shared(entry: Entry) -> tuple[Any, ...]:
    """Texts that many entries have are then stored, and read, once."""
    return tuple(sys.intern(field) if type(field) is str else field for field in entry)


def _stamps(folder: str) -> _Stamps:
    try:
        return {name: _stamp(folder + name) for name in os.listdir(folder)}
    except (FileNotFoundError, NotADirectoryError):
        return {}


def _stamp(path: str) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size


def _summary(source: Source, site: str, command: str, path: str) -> Entry:
    from unicli.adapter.load import load_adapter

    try:
        home.site_name(site), home.plain_name(command, "command")
        return _describe(load_adapter(Location(site, command, Path(path), source.tier)))
    except UnicliError as error:
        return Entry(site, command, path, source.tier, problem=error.message)


def _describe(adapter: "Adapter") -> Entry:
    document = adapter.document
    is_hidden = document.get("availability", {}).get("discovery") == "configured"
    required = [one for one in adapter.arguments.values() if one.required and one.default is None]
    of_profiles = {one.origin for one in adapter.settings.others if one.base} if adapter.settings else set()
    return Entry(
        adapter.site,
        adapter.command,
        str(adapter.path),
        adapter.tier,
        adapter.description,
        adapter.type,
        str(document.get("category", "other")),
        adapter.effect,
        adapter.needs_auth,
        adapter.quarantine_reason,
        " ".join(adapter.required_environment) if is_hidden else "",
        " ".join(
            one.name.upper() if one.positional else f"{one.flag} {one.name.upper()}" for one in required
        ),
        programs="\n".join(adapter.programs),
        secrets="\n".join(adapter.secrets_read),
        uses_browser=adapter.uses_browser,
        known_effect=adapter.known_effect,
        origins="\n".join(sorted(adapter.origins | of_profiles)),
    )
