"""A command's arguments: how they are declared, and how words on a command line become values."""

import re
from collections.abc import Mapping, Sequence

from unicli.errors import AdapterInvalid, InvalidInput, KeyPath, nearest
from unicli.hints import Any
from unicli.template.values import to_number, to_text
from unicli.tuples import NamedTuple

JSON_TYPES: dict[str, Any] = {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "str[]": "array",
    "str-or-int": ["string", "integer"],
    "nullable-float": ["number", "null"],
}
RULES: dict[str, tuple[type, ...]] = {
    "minimum": (int, float),
    "maximum": (int, float),
    "minLength": (int,),
    "maxLength": (int,),
    "pattern": (str,),
    "format": (str,),
    "x-unicli-kind": (str,),
    "x-unicli-accepts": (list,),
    "x-unicli-uri-origins": (list,),
    "x-unicli-uri-path-pattern": (str,),
}
SETTINGS: dict[str, tuple[type, ...]] = {
    "type": (str,),
    "required": (bool,),
    "positional": (bool,),
    "secret": (bool,),
    "choices": (list,),
    "default": (object,),
    "description": (object,),
}
_FLAGS = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
DEFAULT_LIMIT = 20


class Argument(NamedTuple):
    name: str
    type: str
    required: bool
    positional: bool
    secret: bool
    default: Any
    description: str
    choices: tuple[Any, ...]
    #: Bounds, patterns and `x-unicli-` checks, under their JSON Schema names.
    rules: Mapping[str, Any]

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    def schema(self) -> dict[str, Any]:
        optional = {"description": self.description, "enum": list(self.choices), "writeOnly": self.secret}
        return {
            "type": JSON_TYPES[self.type],
            **({"items": {"type": "string"}} if self.type == "str[]" else {}),
            **({} if self.default is None else {"default": self.default}),
            **{key: value for key, value in optional.items() if value},
            **self.rules,
        }

    def from_word(self, word: str) -> Any:
        if self.type == "str[]":
            return [part.strip() for part in word.split(",") if part.strip()]
        if self.type == "bool" and word.lower() in _FLAGS:
            return _FLAGS[word.lower()]
        if self.type == "int" and re.fullmatch(r"[-+]?[0-9]{1,4000}", word):
            return int(word)
        if self.type.endswith("float") and (number := to_number(word)) is not None:
            return number
        if self.type == "str-or-int":
            value = int(word) if re.fullmatch(r"0|-?[1-9][0-9]{0,14}", word) else word
            return next((one for one in self.choices if to_text(one) == word), value)
        if self.type == "str":
            return word
        expected = {"int": "a whole number", "bool": "true or false"}.get(self.type, "a number")
        raise self.refusal(f"must be {expected}", word)

    def refusal(self, problem: str, value: Any) -> InvalidInput:
        shown = "" if self.secret else f", not {to_text(value)[:80]!r}"
        return InvalidInput(f"`{self.name}` {problem}{shown}", stage="validate")


def parse_arguments(written: Any, doubts: list[tuple[KeyPath, str]]) -> dict[str, Argument]:
    if not isinstance(written, dict):
        raise AdapterInvalid("`args` must be a mapping from each name to its settings", at=("args",))
    arguments = {}
    for name, settings in written.items():
        if not isinstance(settings, dict):
            raise AdapterInvalid(f"`{name}` needs a mapping, such as {{type: str}}", at=("args", name))
        settings = {key: value for key, value in settings.items() if value is not None}
        kinds = RULES | SETTINGS
        for key, value in settings.items():
            if key not in kinds:
                doubts.append(
                    (("args", name, key), f"`{name}` ignores the key `{key}`.{nearest(key, kinds)}")
                )
            elif not isinstance(value, kinds[key]):
                raise AdapterInvalid(f"`{key}` cannot be {to_text(value)[:40]!r}", at=("args", name, key))
        kind = settings.get("type", "int" if name == "limit" else "str")
        if kind not in (*JSON_TYPES, "string"):
            doubts.append((("args", name, "type"), f"`{kind}` is read as `str`.{nearest(kind, JSON_TYPES)}"))
        kind = kind if kind in JSON_TYPES else "str"
        choices = settings.get("choices", ())
        arguments[name] = Argument(
            name,
            kind,
            settings.get("required", False),
            settings.get("positional", False),
            settings.get("secret", False),
            settings.get("default", DEFAULT_LIMIT if name == "limit" and kind == "int" else None),
            to_text(settings.get("description")),
            tuple(map(to_text, choices) if kind in ("str", "str[]") else choices),
            {key: value for key, value in settings.items() if key in RULES},
        )
    return arguments


def arguments_schema(arguments: Mapping[str, Argument]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {name: argument.schema() for name, argument in arguments.items()},
        "required": [name for name, argument in arguments.items() if argument.required],
        "additionalProperties": False,
    }


def from_words(arguments: Mapping[str, Argument], words: Sequence[str]) -> dict[str, Any]:
    """The values that a command line gives. Every flag takes a value, and `--` ends the flags."""
    by_flag = {flag: one for one in arguments.values() for flag in (one.flag, f"--{one.name}")}
    given: dict[str, Any] = {}
    loose: list[str] = []
    remaining = iter(words)
    for word in remaining:
        if word == "--":
            loose += remaining
        elif not word.startswith("--"):
            loose.append(word)
        else:
            flag, has_value, value = word.partition("=")
            if flag not in by_flag and flag != "--limit":
                raise InvalidInput(
                    f"`{flag}` is not an option here.{nearest(flag, by_flag)}", stage="validate"
                )
            following = value if has_value else next(remaining, None)
            if following is None:
                raise InvalidInput(f"`{flag}` needs a value", stage="validate")
            if flag in by_flag:
                given[by_flag[flag].name] = by_flag[flag].from_word(following)
            elif re.fullmatch("[0-9]{1,4000}", following):
                given["limit"] = int(following)
            else:
                raise InvalidInput(f"`limit` must be a whole number, not {following!r}", stage="validate")
    open_places = [one for one in arguments.values() if one.positional and one.name not in given]
    if len(loose) > len(open_places):
        raise InvalidInput(
            f"{len(loose)} positional argument(s) given, but the command takes {len(open_places)}",
            suggestion="Put quotes around a value that holds spaces; --help lists the arguments.",
            stage="validate",
        )
    return given | {one.name: one.from_word(word) for one, word in zip(open_places, loose, strict=False)}


def to_words(arguments: Mapping[str, Argument], values: Mapping[str, Any]) -> list[str]:
    """The shortest plain command line for these values. Words cannot hold a comma in a list's element."""
    words: list[str] = []
    flags: list[str] = []
    in_order = True
    for name, argument in arguments.items():
        value = values.get(name)
        omitted = value is None or (value == argument.default and not argument.required)
        text = to_text(value)
        if argument.positional:
            in_order = in_order and not omitted and not text.startswith("-")
        if argument.positional and in_order:
            words.append(text)
        elif not omitted:
            flags += [f"{argument.flag}={text}"] if text.startswith("-") else [argument.flag, text]
    return words + flags
