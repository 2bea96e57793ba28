"""Which commands `list` and `search` show."""

import os

from unicli.catalog.index import Entry, entries
from unicli.catalog.sources import folder_names
from unicli.errors import ConfigError
from unicli.hints import Any
from unicli.storage import home


def shown_entries(site: str | None = None) -> tuple[list[Entry], dict[str, Any]]:
    """Those that the user neither hides nor denies, and what `meta` should say of the rest."""
    listed = [one for one in entries() if one.is_listed and (not site or one.site in folder_names(site))]
    if site:  # a profile's own file comes after the site's, and so wins
        listed = sorted({one.command: one._replace(site=site) for one in listed}.values())
    shown = listed
    for pattern in os.environ.get("UNICLI_HIDE", "").replace(",", " ").split():
        shown = [one for one in shown if not _matches(one, pattern)]
    meta: dict[str, Any] = {}
    if path := home.rules_file():
        from unicli.runner.rules import Rules

        try:
            rules = Rules(path)
            shown = [one for one in shown if not rules.denial(one.site, one.command, one.known_effect)]
        except ConfigError as error:
            meta["warnings"] = [f"no command can run: {error}"]
    if hidden := len(listed) - len(shown):
        meta["hidden"] = hidden
    return shown, meta


def _matches(entry: Entry, pattern: str) -> bool:
    from fnmatch import fnmatchcase

    sites = entry.site, home.without_profile(entry.site)
    return any(fnmatchcase(name, pattern) for site in sites for name in (site, f"{site}.{entry.command}"))
