"""One command by its name. The cost does not grow with the number of adapters."""

from contextlib import suppress
from pathlib import Path

from unicli.adapter.load import SITE_FILE, parse_adapter, read_settings, read_site_defaults, read_source
from unicli.adapter.location import Location
from unicli.adapter.model import Adapter
from unicli.catalog.mounts import checked_out
from unicli.catalog.parsed import parsed_before
from unicli.catalog.sources import folder_names, override_record, own_source, sources
from unicli.envelope import action
from unicli.errors import InvalidInput, StorageError, nearest
from unicli.hints import Any
from unicli.storage import home


def locations(site: str, command: str) -> list[Location]:
    """Every file for the command: the one in use first, then those that it shadows."""
    site, command = home.site_name(site), home.plain_name(command, "command")
    try:
        found = (source.locate(name, command) for name in folder_names(site) for source in sources())
        return [location._replace(site=site) for location in found if location]
    except StorageError:
        # Without the list of collections, only a file of the user's that owes nothing to one is sure.
        if (own := own_source().locate(site, command)) and not override_record(site, command).exists():
            return [own]
        raise


def find_adapter(site: str, command: str) -> Adapter:
    if found := locations(site, command):
        location, defaults = with_settings(found[0]), site_defaults(found)
        source = read_source(location.path)
        return parse_adapter(source, location, defaults, parsed_before(location, source))
    commands = commands_of(site)
    if not commands:
        raise unknown_site(site)
    error = InvalidInput(
        f"{site} has no command `{command}`.{nearest(command, commands)}",
        suggestion=f"Its commands are: {', '.join(commands[:30])}.",
    )
    error.next_actions = [action("List the site's commands", "list", "--site", site)]
    raise error


def site_defaults(found: list[Location]) -> dict[str, Any]:
    """An override is a copy of one file, so it keeps the site's defaults from where that file came."""
    defaults: dict[str, Any] = {}
    for location in found:
        defaults = read_site_defaults(location.path.parent) | defaults
        if location.tier != "user":
            break
    return defaults


def with_settings(location: Location) -> Location:
    """A site has one set of settings, whichever folder a command comes from."""
    return location._replace(
        settings=read_settings(site_files(location.site), location.site.partition("@")[2])
    )


def site_files(site: str) -> list[tuple[Path, bool]]:
    """That of the first collection which has one, then the user's; each with whether it is the user's."""
    site, shared = home.without_profile(site), []
    with suppress(StorageError):  # as in `locations`
        # A repository that is checked in place stands first, but its file is no more the user's for that.
        others = sources() if checked_out() else sources()[1:]
        shared = [path for source in others if (path := source.folder / site / SITE_FILE).exists()]
    return [*((path, False) for path in shared[:1]), (home.folder("adapters") / site / SITE_FILE, True)]


def commands_of(site: str) -> list[str]:
    names = folder_names(home.site_name(site))
    return sorted({command for source in sources() for name in names for command, _ in source.files(name)})


def unknown_site(site: str, other_words: tuple[str, ...] = ()) -> InvalidInput:
    known = {name for source in sources() for name in source.sites()}
    error = InvalidInput(
        f"there is no site or command `{site}`.{nearest(site, {*known, *other_words} - {site})}",
        suggestion="`unicli list` shows what is installed, and `unicli --help` the built-in commands.",
    )
    error.next_actions = [action("List every command", "list")]
    return error
