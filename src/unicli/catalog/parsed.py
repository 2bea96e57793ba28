"""The YAML of adapters that have run, as it was parsed. Importing the parser takes a tenth of a call.

Only the parsing is saved: each call still reads the file, and checks all that it says.
"""

from _blake2 import blake2s  # hashlib would load OpenSSL
from pathlib import Path

from unicli.adapter.location import Location
from unicli.adapter.model import Adapter
from unicli.errors import AdapterInvalid
from unicli.hints import Any
from unicli.storage import home
from unicli.storage.caches import read_cache, write_cache
from unicli.storage.secrets import Secrets
from unicli.world.spotting import Spotter

_VERSION = 1


def parsed_before(location: Location, source: str) -> Any:
    """None unless this very text was kept."""
    return (read_cache(_path(location), _VERSION) or {}).get(_digest(source))


def keep_parsed(adapter: Adapter) -> None:
    """For a public call. A credential may still stand in the file, in a step that the call did not reach."""
    if adapter.location.is_python or parsed_before(adapter.location, adapter.source) is not None:
        return
    Spotter(secrets := Secrets()).argument("adapter", adapter.document, is_secret=False)
    if not secrets:
        from unicli.formats.yaml_text import parse_yaml

        written = parse_yaml(adapter.source, adapter.path, AdapterInvalid)
        write_cache(_path(adapter.location), _VERSION, {_digest(adapter.source): written})


def _path(location: Location) -> Path:
    return home.folder("cache").joinpath("parsed", location.site, location.command)


def _digest(source: str) -> bytes:
    return blake2s(source.encode("utf-8", "surrogatepass")).digest()
