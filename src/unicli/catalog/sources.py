"""The folders that hold adapters, and which one wins."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from unicli.adapter.location import Location
from unicli.catalog.mounts import USUAL_SUBFOLDERS, Mount, checked_out, read_mounts
from unicli.errors import StorageError
from unicli.storage import home
from unicli.storage.files import decode_text
from unicli.tuples import NamedTuple

SUFFIXES = (".yaml", ".yml", ".py")
BUNDLED = Path(__file__).parent.parent / "adapters"


class Source(NamedTuple):
    #: `user`, `bundled`, or `collection:NAME`.
    tier: str
    folder: Path
    #: The folder of its eval files.
    evals: Path

    def locate(self, site: str, command: str) -> Location | None:
        """In the folder that has the very name `site`, which may be that of a profile."""
        if os.path.isdir(folder := f"{self.folder}{os.sep}{site}") and _is_spelled_so(self.folder, site):
            for name in (command + suffix for suffix in SUFFIXES):
                if os.path.isfile(f"{folder}{os.sep}{name}") and _is_spelled_so(folder, name):
                    return Location(site, command, self.folder.joinpath(site, name), self.tier)
        return None

    def sites(self) -> list[str]:
        return sorted(entry.name for entry in _entries(self.folder) if entry.is_dir())

    def files(self, site: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
        """Each command of the site with its file, in the order in which `locate` looks."""
        entries = _entries(f"{self.folder}{os.sep}{site}")
        for suffix in SUFFIXES:
            for entry in entries:
                if entry.name.endswith(suffix):
                    yield entry.name.removesuffix(suffix), entry

    def has_adapters(self) -> bool:
        return any(next(self.files(site), None) for site in self.sites())


def _is_spelled_so(folder: Path | str, name: str) -> bool:
    """Where names ignore case, as on macOS and Windows, `Shop` would get past a rule that denies `shop`."""
    return not os.path.exists(f"{folder}{os.sep}{name.swapcase()}") or name in os.listdir(folder)


def _entries(folder: Path | str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return [entry for entry in entries if entry.name[0] not in "._"]
    except (FileNotFoundError, NotADirectoryError):
        return []


def sources() -> list[Source]:
    """From the one that wins to the one that yields."""
    if checked_out():
        return [own_source()]
    collections = [Source(mount.tier, mount.folder, mount.evals) for mount in read_mounts()]
    return [own_source(), *collections, Source("bundled", BUNDLED, BUNDLED.parent / "evals")]


def folder_names(site: str) -> list[str]:
    """A profile has the site's commands, under those of a folder of its own."""
    return list(dict.fromkeys((site, home.without_profile(site))))


def own_source() -> Source:
    if repository := checked_out():
        subfolder = next((one for one in USUAL_SUBFOLDERS if (repository / one).is_dir()), ".")
        mount = Mount("", str(repository), subfolder)
        return Source("user", mount.folder, mount.evals)
    return Source("user", home.folder("adapters"), home.folder("evals"))


def evals_folder(tier: str) -> Path:
    """Where a command's cases are saved: with its adapter, unless that is a copy which an update replaces."""
    folders = (mount.evals for mount in read_mounts() if mount.tier == tier and not mount.commit)
    return next(folders, own_source().evals)


def eval_paths(site: str, command: str) -> dict[str, tuple[Path, str]]:
    """By name, the files that may hold the command's cases, each with its source's tier.

    They are those of the source that the command comes from, and the user's, which shadow them.
    """
    found, shared = {}, []
    with suppress(StorageError):  # as in `find.locations`
        shared = [
            one for one in sources()[1:] if any(one.locate(name, command) for name in folder_names(site))
        ]
    for source in [*shared[:1], own_source()]:
        for path in _site_evals(source.evals, site):
            if _may_have_cases(path, command):
                found[path.relative_to(source.evals).as_posix()] = path, source.tier
    return found


def _site_evals(folder: Path, site: str) -> list[Path]:
    paths = [folder / f"{site}{suffix}" for suffix in SUFFIXES[:2]]
    for parent, _, names in os.walk(folder / site):
        paths += [Path(parent, name) for name in names if name[0] != "." and name.endswith(SUFFIXES[:2])]
    return sorted(filter(os.path.isfile, paths))


def _may_have_cases(path: Path, command: str) -> bool:
    """Told without parsing it, which a command that has no cases should not pay for."""
    try:
        text = decode_text(path.read_bytes(), "replace")
    except OSError:
        return True
    return re.search(rf"""command["']?\s*:\s*["']?{re.escape(command)}(?![\w.-])""", text) is not None


def override_record(site: str, command: str) -> Path:
    """It exists once the user's file has been seen to shadow another."""
    return home.folder("overrides") / site / f"{command}.json"


def override_path(site: str, command: str) -> Path:
    """The user's file for the command: the one that is there, or where a new one goes."""
    user = own_source()
    if existing := user.locate(site, command):
        return existing.path
    found = (source.locate(name, command) for source in sources() for name in folder_names(site))
    shadowed = next(filter(None, found), None)
    return user.folder / site / f"{command}{'.py' if shadowed and shadowed.is_python else '.yaml'}"
