"""Checking the values given for a command's arguments, before anything runs."""

import math
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from unicli.adapter.arguments import Argument
from unicli.errors import AdapterInvalid, InvalidInput, nearest
from unicli.hints import Any
from unicli.storage.secrets import PLACEHOLDER_PREFIX

_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "str": ((str,), "text"),
    "int": ((int,), "a whole number"),
    "float": ((int, float), "a number"),
    "nullable-float": ((int, float), "a number"),
    "bool": ((bool,), "true or false"),
    "str[]": ((list,), "a list of texts"),
    "str-or-int": ((str, int), "text or a whole number"),
}
_REFUSED_BY_KIND = {
    "id": (r"[?#]|%[0-9A-Fa-f]{2}|^https?://", "must be a bare id, without a URL, `?`, `#` or `%XX`"),
    "selector": (r"(?i)<script|`", "must be a CSS selector"),
    "shell-safe": (r"[$`;|&<>()\n]", "must not hold shell metacharacters"),
    "adapter-ref": (r"^(?![\w.-]+/[\w.-]+$)", "must be SITE/COMMAND"),
}
_FORMATS = {"uri": "iri"}  # users paste addresses with accents as they are


def resolve(arguments: Mapping[str, Argument], given: Mapping[str, Any]) -> dict[str, Any]:
    """The checked values with the defaults filled in. `limit` is accepted even where it is not declared."""
    for name in given:
        if name not in arguments and name != "limit":
            known = f" It takes {', '.join(arguments) or 'none'}."
            raise InvalidInput(
                f"`{name}` is not an argument of this command.{nearest(name, arguments) or known}",
                stage="validate",
            )
    values = {}
    for name, argument in arguments.items():
        value = given.get(name)
        # A default need not be of its argument's type, and comes back here when a call is run again.
        if value is not None and (type(value), value) != (type(argument.default), argument.default):
            values[name] = _checked(argument, value)
        elif argument.default is not None:
            values[name] = argument.default
        elif argument.required:
            how = name.upper() if argument.positional else f"{argument.flag} VALUE"
            raise InvalidInput(f"the argument `{name}` is required: give {how}", stage="validate")
    return values


def _checked(argument: Argument, value: Any) -> Any:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if argument.type == "int" and type(value) is float and value.is_integer():
        value = int(value)
    if type(value) is str and value.startswith(PLACEHOLDER_PREFIX) and argument.secret:
        return value  # a replay, which has only the secret's name
    types, expected = _TYPES[argument.type]
    texts = value if type(value) is list else [value] if type(value) is str else []
    is_finite = type(value) is not float or math.isfinite(value)
    if type(value) not in types or not all(type(text) is str for text in texts) or not is_finite:
        without_quotes = " without quotes" if type(value) is str and argument.type != "str[]" else ""
        raise argument.refusal(f"must be {expected}{without_quotes}", value)
    if any(re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]", text) for text in texts):
        raise InvalidInput(f"`{argument.name}` holds a control character", stage="harden")
    if any(not text.isascii() and re.search("[\ud800-\udfff]", text) for text in texts):
        raise InvalidInput(
            f"`{argument.name}` is not valid text in the locale's encoding, {sys.getfilesystemencoding()}",
            suggestion="Use a UTF-8 locale or PYTHONUTF8=1, or give the value in an --args-file.",
            stage="harden",
        )
    if argument.choices and not all(
        one in argument.choices for one in (value if type(value) is list else [value])
    ):
        raise argument.refusal(f"must be one of {', '.join(map(str, argument.choices))}", value)
    problems = [_out_of_bounds(argument, value), *(_misfit(argument, text) for text in texts)]
    if problem := next(filter(None, problems), ""):
        raise argument.refusal(problem, value)
    return value


def _out_of_bounds(argument: Argument, value: Any) -> str:
    rules = argument.rules
    if type(value) in (int, float):
        least = rules.get("minimum", 0 if argument.name == "limit" else value)
        most, size, unit = rules.get("maximum", value), value, ""
    elif type(value) is str:
        size, unit = len(value), " characters long"
        least, most = rules.get("minLength", size), rules.get("maxLength", size)
    else:
        return ""
    if size < least:
        return f"must be at least {least}{unit}"
    return f"must be at most {most}{unit}" if size > most else ""


def _misfit(argument: Argument, text: str) -> str:
    rules = argument.rules
    if "pattern" in rules and not _conforms(text, argument, pattern=rules["pattern"]):
        return f"must match {rules['pattern']}"
    is_url = re.match(r"https?://[^\s/?#\[\]]+(?:[/?#]|$)", text) is not None
    accepts = rules.get("x-unicli-accepts", ())
    if is_url and (problem := _misfit_url(argument, text)):
        return problem
    if ("url" in accepts and is_url) or ("id" in accepts and not re.search(_REFUSED_BY_KIND["id"][0], text)):
        return ""
    if (form := rules.get("format")) and not (form == "uri" and is_url):
        if not _conforms(text, argument, format=_FORMATS.get(form, form)):
            return f"must be in the format `{form}`"
        if "x-unicli-uri-origins" in rules:
            return "must be an http(s) URL"
    return _misfit_kind(rules.get("x-unicli-kind", ""), text)


def _misfit_kind(kind: str, text: str) -> str:
    if kind in _REFUSED_BY_KIND and re.search(_REFUSED_BY_KIND[kind][0], text):
        return _REFUSED_BY_KIND[kind][1]
    if kind == "path":
        path = Path(os.path.expanduser(text)).resolve()
        if not any(path.is_relative_to(folder.resolve()) for folder in (Path.cwd(), Path.home())):
            return "must be inside the working or the home directory"
    return ""


def _misfit_url(argument: Argument, url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return "must be a URL"
    origins = argument.rules.get("x-unicli-uri-origins")
    if origins and f"{parts.scheme}://{parts.netloc.lower()}" not in origins:
        return f"must be a URL on {' or '.join(map(str, origins))}"
    pattern = argument.rules.get("x-unicli-uri-path-pattern")
    if pattern and not _conforms(parts.path, argument, pattern=f"^(?:{pattern})$"):
        return f"must have a path that matches {pattern}"
    return ""


def _conforms(text: str, argument: Argument, **schema: str) -> bool:
    import jsonschema_rs

    try:
        return jsonschema_rs.is_valid(schema, text, validate_formats=True)
    except ValueError as error:
        reason = str(error).partition("\n")[0]
        raise AdapterInvalid(
            f"`{argument.name}` has a bad rule: {reason}", at=("args", argument.name)
        ) from None
