"""Where things live under ~/.unicli."""

import os
import sys
from functools import lru_cache
from pathlib import Path

from unicli.errors import ConfigError, InvalidInput

_MOVED_BY = {
    "adapters": "UNICLI_USER_ADAPTER_DIR",
    "cookies": "UNICLI_COOKIE_DIR",
    "runs": "UNICLI_RUN_ROOT",
    "evolution": "UNICLI_EVOLUTION_ROOT",
}
_DEVICES = {
    "CON",
    "PRN",
    "AUX",
    "NUL",
    *(port + digit for port in ("COM", "LPT") for digit in "123456789¹²³"),
}


def root() -> Path:
    return _in_home()


def folder(name: str) -> Path:
    """One of the home's folders, wherever its environment variable has moved it. It may not exist yet."""
    moved = os.environ.get(_MOVED_BY[name]) if name in _MOVED_BY else None
    return Path(moved).absolute() if moved else _in_home(name)


def _in_home(*names: str) -> Path:
    """HOME comes first on Windows too, where `expanduser` reads only USERPROFILE."""
    parent = os.environ.get("HOME") or os.path.expanduser("~")
    if parent == "~":
        raise ConfigError("this user has no home folder", suggestion="Set HOME to a folder of yours.")
    return _joined(parent, ".unicli", *names).absolute()


#: A call asks for the same few paths again and again, and each is slow to make and to spell.
_joined = lru_cache(32)(Path)


def rules_file() -> Path | None:
    """The permission rules, if there are meant to be any."""
    if named := os.environ.get("UNICLI_PERMISSION_RULES_PATH", "").strip():
        return Path(named)
    path = root() / "permission-rules.json"
    return path if os.path.lexists(path) else None


def is_plain_name(name: str) -> bool:
    """Whether `name` is one path segment, and so cannot leave its folder."""
    return (
        name[:1].isalnum()
        and all(c.isalnum() or c in "._-" for c in name)
        and len(name) <= 120
        and len(name.encode()) <= 230  # a file's name has 255 bytes, with its ending
        and not (sys.platform == "win32" and is_reserved_on_windows(name))
    )


def is_reserved_on_windows(name: str) -> bool:
    """There `nul.json` is a device, and `shop.` is another name for `shop`."""
    return name.endswith(".") or name.partition(".")[0].upper() in _DEVICES


def is_site_name(name: str) -> bool:
    """`SITE`, or `SITE@PROFILE`. With a profile it is a site of its own to all that is stored."""
    return all(map(is_plain_name, name.split("@", 1))) and is_plain_name(name.replace("@", "-"))


def site_name(name: str) -> str:
    return name if is_site_name(name) else plain_name(name, "site")


def without_profile(site: str) -> str:
    return site.partition("@")[0]


def plain_name(name: str, what: str) -> str:
    if not is_plain_name(name):
        raise InvalidInput(
            f"{name[:80]!r} is not a valid {what}: use letters, digits, '.', '_' and '-', "
            "starting with a letter or digit"
        )
    return name
