"""Naming one call: a command, and its arguments as values or as the words of a command line."""

from collections.abc import Mapping, Sequence

from unicli.adapter.arguments import from_words
from unicli.adapter.model import Adapter
from unicli.adapter.validation import resolve
from unicli.catalog.find import find_adapter
from unicli.envelope import action
from unicli.errors import InvalidInput, UnicliError
from unicli.hints import Any
from unicli.runner.report import refused
from unicli.storage.secrets import PLACEHOLDER_PREFIX

#: Values by name, or the words that would follow `unicli SITE COMMAND`.
Arguments = Mapping[str, Any] | Sequence[str] | None


def load(site: str, command: str) -> Adapter:
    try:
        return find_adapter(site, command)
    except UnicliError as error:
        if path := error.details.get("adapter_path"):
            error.command = f"{site}.{command}"
            error.next_actions = [action("Check the adapter", "lint", path)]
        raise


def resolved(adapter: Adapter, *layers: Arguments) -> dict[str, Any]:
    """The checked arguments for a live call. A later layer wins over an earlier one."""
    try:
        given = _merged(adapter, layers)
        for name, value in given.items():
            if isinstance(value, str) and value.startswith(PLACEHOLDER_PREFIX):
                raise InvalidInput(
                    f"`{name}` is a secret, so it was not printed: put its value in place of {value}"
                )
        return resolve(adapter.arguments, given)
    except UnicliError as error:
        raise refused(error, adapter, {}) from None


def undeclared_limit(adapter: Adapter, *layers: Arguments) -> int | None:
    """The `limit` that `resolved` leaves out, because the command has no such argument."""
    limit = None if "limit" in adapter.arguments else _merged(adapter, layers).get("limit")
    if limit is None:
        return None
    if type(limit) not in (int, float) or not limit >= 0 or limit % 1:
        error = InvalidInput(f"`limit` must be a whole number, not {limit!r:.80}", stage="validate")
        raise refused(error, adapter, {})
    return int(limit)


def _merged(adapter: Adapter, layers: Sequence[Arguments]) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for layer in layers:
        if isinstance(layer, str):
            raise InvalidInput("arguments are a mapping or a list of words, not one text")
        given |= layer if isinstance(layer, Mapping) else from_words(adapter.arguments, layer or ())
    return given
