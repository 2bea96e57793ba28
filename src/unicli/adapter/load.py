"""From a file to an `Adapter`, or to an error that points at the line at fault."""

import codecs
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from unicli import limits
from unicli.adapter.arguments import parse_arguments
from unicli.adapter.location import Location
from unicli.adapter.model import CHOICES, SHAPES, Adapter, pinpoint
from unicli.adapter.output import parse_output
from unicli.adapter.parse_steps import Doubt, parse_steps
from unicli.adapter.slips import refuse_slips
from unicli.adapter.steps import SAFE_METHODS, walk
from unicli.errors import AdapterInvalid, ConfigError, SiteMetadataInvalid, UnicliError, nearest
from unicli.hints import TYPE_CHECKING, Any
from unicli.storage.files import read_text, without_repeats

if TYPE_CHECKING:
    from unicli.adapter.site import Settings

SITE_FILE = "_site.json"
_IN_COMMENTS_ONLY = "unicli.comments"
_SITE_DEFAULTS = ("type", "domain", "strategy", "binary", "detect", "auth_cookies", "category")


def load_adapter(location: Location) -> Adapter:
    return parse_adapter(read_source(location.path), location)


def read_source(path: Path) -> str:
    try:
        return read_text(path, limit=limits.ADAPTER_BYTES, failure=AdapterInvalid, errors=_IN_COMMENTS_ONLY)
    except UnicliError as error:
        pinpoint(error, path, "")
        raise


def _forgive_in_comment(error: UnicodeError) -> tuple[str, int]:
    """A stray Latin-1 byte in a comment changes nothing that the adapter does."""
    if isinstance(error, UnicodeDecodeError):
        line = error.object[: error.start].rpartition(b"\n")[2]
        if re.match(rb"""\s*#|[^'"]*\s#""", line):
            return "\ufffd", error.end
    raise error


codecs.register_error(_IN_COMMENTS_ONLY, _forgive_in_comment)


def parse_adapter(
    source: str, location: Location, site_defaults: Mapping[str, Any] | None = None, written: Any = None
) -> Adapter:
    """`site_defaults` replaces the `_site.json` beside the file, for a copy that lives somewhere else.

    `written` is what `parse_yaml` gives for the source, if that is known.
    """
    if site_defaults is None:
        site_defaults = read_site_defaults(location.path.parent)
        beside = [(location.path.with_name(SITE_FILE), location.tier == "user")]
        location = location._replace(settings=location.settings or read_settings(beside))
    if location.settings and location.settings.base:
        site_defaults = {**site_defaults, "base": location.settings.base}
    if location.is_python:
        from unicli.adapter.python import parse_python

        return parse_python(source, location, lambda fields: _document(fields, site_defaults))
    try:
        if written is None:
            from unicli.formats.yaml_text import parse_yaml

            written = parse_yaml(source, location.path, AdapterInvalid)
        if not isinstance(written, dict):
            raise AdapterInvalid(f"{location.path} must hold one YAML mapping, with a `pipeline` in it")
        if written.get("confined"):
            location = location._replace(settings=None)
        document = _document(written, {} if written.get("confined") else site_defaults)
        doubts: list[Doubt] = []
        steps = parse_steps(document.get("pipeline", []), ("pipeline",), doubts)
        arguments = parse_arguments(document.get("args", {}), doubts)
        adapter = Adapter(
            location, source, document, arguments, steps, parse_output(document.get("output")), doubts
        )
        _check_retries(adapter)
        refuse_slips(adapter)
    except UnicliError as error:
        pinpoint(error, location.path, source)
        raise
    return adapter


def _document(written: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    document = {**defaults, **{key: value for key, value in written.items() if value is not None}}
    _check_fields(document)
    return document


def read_settings(files: Sequence[tuple[Path, bool]], profile: str = "") -> "Settings | None":
    """Each file comes with whether it is the user's own. A later one wins."""
    written = [(path, _read_site_file(path), is_own) for path, is_own in files]
    if not profile and all(key in _SITE_DEFAULTS for _, fields, _ in written for key in fields):
        return None
    from unicli.adapter.site import SiteFile, settings_from

    return settings_from(list(map(SiteFile._make, written)), profile)


def _read_site_file(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        text = read_text(path, limit=limits.ADAPTER_BYTES, failure=SiteMetadataInvalid)
        written = json.loads(text, object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        raise SiteMetadataInvalid(f"{path} is not valid JSON: {error}", adapter_path=str(path)) from None
    if not isinstance(written, dict):
        raise SiteMetadataInvalid(f"{path} must hold a JSON object", adapter_path=str(path))
    return written


def read_site_defaults(folder: Path) -> dict[str, Any]:
    written = _read_site_file(path := folder / SITE_FILE)
    defaults = {k: value for k, value in written.items() if k.lower() in _SITE_DEFAULTS and value is not None}
    try:
        _check_fields(defaults)
    except AdapterInvalid as error:
        raise SiteMetadataInvalid(
            f"in {path}, {error.message}", suggestion="Correct that field.", adapter_path=str(path)
        ) from None
    return defaults


def _check_fields(document: dict[str, Any]) -> None:
    for key, value in document.items():
        if key in CHOICES and value not in CHOICES[key]:
            hint = nearest(str(value), CHOICES[key]) or f" Use one of {', '.join(CHOICES[key])}."
            raise AdapterInvalid(f"`{value}` is not a valid `{key}`.{hint}", at=(key,))
        if key in SHAPES and not isinstance(value, SHAPES[key][0]):
            raise AdapterInvalid(f"`{key}` must be {SHAPES[key][1]}", at=(key,))
        if key != key.lower() and key.lower() in (*CHOICES, *SHAPES, "args", "pipeline", "output"):
            raise AdapterInvalid(f"`{key}` would be ignored: write `{key.lower()}`", at=(key,))
    if not isinstance(document.get("availability", {}).get("environment", []), list):
        raise AdapterInvalid("`environment` must be a list of names", at=("availability", "environment"))


def _check_retries(adapter: Adapter) -> None:
    for step in walk(adapter.steps):
        if step.config.get("retry") and (adapter.effect != "read" or step.method not in SAFE_METHODS):
            raise ConfigError(
                "`retry` could repeat a change: it is allowed only on a GET, HEAD or OPTIONS of a read",
                suggestion="Remove `retry`, or declare `operation_effect: read` if that is true.",
                at=step.place("retry"),
            )
