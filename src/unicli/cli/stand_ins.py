"""Sparing the command line what the standard library imports for features that we hardly use."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from unicli.built_ins import BUILT_IN
from unicli.hints import Any

_WITHOUT_REQUESTS = ("list", "search")


def import_standard_modules(command: str) -> None:
    """Those of them that the command needs. Left to themselves, they would add a tenth to it."""
    with standing_in(*map(StandIn, ("fnmatch", "ipaddress", "ntpath", "warnings"))):
        if command not in _WITHOUT_REQUESTS:
            import urllib.parse  # noqa: F401

            if sys.version_info < (3, 12):  # whose `datetime` defines each class before it takes the C one
                sys.modules.setdefault("datetime", __import__("_datetime"))
        with standing_in(StandIn("urllib.parse", quote_from_bytes=_quote_from_bytes)):
            import importlib  # noqa: F401
            import pathlib  # noqa: F401
        if command in BUILT_IN:
            with standing_in(StandIn("gettext", gettext=str, ngettext=_in_english)):
                import argparse  # noqa: F401


def _quote_from_bytes(path: bytes) -> str:
    from urllib.parse import quote_from_bytes

    return quote_from_bytes(path)


def _in_english(singular: str, plural: str, count: int) -> str:
    return singular if count == 1 else plural


class StandIn(ModuleType):
    """It imports the module when it is asked for anything but the attributes that it was given."""

    def __init__(self, name: str, **attributes: object) -> None:
        super().__init__(name)
        vars(self).update(attributes)

    def __getattr__(self, name: str) -> Any:
        if name == "__path__":  # `from … import` asks whether it is a package
            raise AttributeError(name)
        _withdraw(self)
        return getattr(__import__(self.__name__, fromlist=[name]), name)


@contextmanager
def standing_in(*stand_ins: StandIn) -> Iterator[None]:
    """Whoever imports one of these modules meanwhile gets its stand-in, unless it is loaded already."""
    for module in stand_ins:
        sys.modules.setdefault(module.__name__, module)
    try:
        yield
    finally:
        for module in stand_ins:
            _withdraw(module)


def _withdraw(module: StandIn) -> None:
    if sys.modules.get(module.__name__) is module:
        del sys.modules[module.__name__]
