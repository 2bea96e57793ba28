"""Reading YAML 1.2 that a person wrote."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, cycle, repeat

from unicli import limits
from unicli.errors import UnicliError
from unicli.hints import Any
from unicli.template.values import to_text

# The parser recurses on block nesting until the process dies, so this has to be seen beforehand.
_TOO_DEEP = rf"\n(?: {{2000}}|[ \t]*+(?:[-?:][ \t]++){{{limits.YAML_DEPTH}}})"
# The parser reads these as numbers, which YAML 1.2 does not. Groups of three, as in 30_000, surely mean one.
_ODD_NUMBER = (
    r"(?![-+]?[1-9][0-9]{0,2}(?:_[0-9]{3})+(?![\w.]))"
    r"[-+]?(?:0[bB][01_]++|0[XO][0-9a-fA-F_]++|0[xo](?=[0-9a-fA-F]*+_)[0-9a-fA-F_]++"
    r"|(?=[0-9.eE]*+_)(?=[_.]*+[0-9])[0-9_.]++(?:[eE][-+]?[0-9_]++)?)"
)
_QUOTE_IT = (
    ". A template that holds `: `, or stands inside { } or [ ], needs quotes around the whole value,"
    """ as in "${{ a ? 'x' : 'y' }}\""""
)


def load_yaml(text: str, name: object, failure: type[UnicliError]) -> Any:
    """The document as the parser gives it. Problems are raised as `failure`, with `name` and the position."""
    import yaml_rs

    if re.search(_TOO_DEEP, "\n" + text.replace("\r", "\n")):
        raise failure(f"{name} is nested more than {limits.YAML_DEPTH} deep")
    # The parser counts what aliases repeat in nodes, and one node may be nearly as large as the file.
    nodes = min(limits.YAML_NODES, limits.YAML_ALIAS_BYTES // (len(text) + 1))
    aliases = yaml_rs.AliasLimits(max_total_replayed_events=nodes)
    try:
        return yaml_rs.loads(text, parse_datetime=False, alias_limits=aliases)
    except (yaml_rs.YAMLDecodeError, TypeError) as error:
        if pasted := re.search("(?m)(?:^[ -]*|^[ \\w-]+:)([\xa0\u3000])", text):
            lines = text[: pasted.start(1)].split("\n")
            raise failure(
                f"{name} is not valid YAML: it has a no-break or wide space where a plain one must be",
                location={"line": len(lines), "column": len(lines[-1]) + 1},
            ) from None
        reason = str(error).rpartition("\n")[2]
        place = re.match(r"YAML parse error at line (\d+), column (\d+)", str(error))
        location = {"line": int(place[1]), "column": int(place[2])} if place else _repeated_key(text)
        line = "".join(text.split("\n")[int(place[1]) - 1 :][:1]) if place else ""
        hint = _QUOTE_IT if re.search(r"""[:-] [^"':]*\$\{\{""", line[:1000]) else ""
        raise failure(f"{name} is not valid YAML: {reason[:200]}{hint}", location=location) from None


def parse_yaml(text: str, name: object, failure: type[UnicliError]) -> Any:
    """The same with text keys and merges, and with nothing that other readers would take differently."""
    document = load_yaml(text, name, failure)
    if odd := _odd_number(text):
        raise failure(
            f"{name} has `{odd[0][:40]}`, which some YAML readers take for a number and others for text",
            suggestion="Put it in quotes, or write the number in plain digits.",
            location=odd[1],
        )
    has_merges = "<<" in text and re.search(r"""(?<![^\s{,])<<[ \t]*:""", text)

    def with_text_keys(node: Any, depth: int) -> Any:
        if type(node) is int and node.bit_length() > 10_000:
            raise failure(f"{name} has an integer with too many digits")
        if not isinstance(node, (dict, list, set)):
            return node
        if node and depth >= limits.YAML_DEPTH:
            raise failure(f"{name} is nested more than {limits.YAML_DEPTH} deep")
        if not isinstance(node, dict):
            return [with_text_keys(element, depth + 1) for element in node]
        members = {
            key if type(key) is str else key_text(key): one
            if type(one) is str
            else with_text_keys(one, depth + 1)
            for key, one in node.items()
        }
        if len(members) < len(node):
            raise failure(f"{name} is not valid YAML: a mapping has one key both with and without quotes")
        return _merged(members, name, failure) if has_merges and "<<" in members else members

    def key_text(key: Any) -> str:
        if isinstance(key, tuple | frozenset):
            raise failure(f"{name} has a mapping or list as a key; is a `$` missing before a `{{{{`?")
        return "null" if key is None else to_text(with_text_keys(key, 0))

    return with_text_keys(document, 0)


def _merged(members: dict[str, Any], name: object, failure: type[UnicliError]) -> dict[str, Any]:
    """With `<<: *shared` resolved, which the parser leaves undone. A mapping's own keys win."""
    shared = members["<<"] if isinstance(members["<<"], list) else [members["<<"]]
    if not all(isinstance(one, dict) for one in shared):
        raise failure(f"{name} is not valid YAML: `<<` takes a mapping, or a list of mappings")
    merged: dict[str, Any] = {}
    for key, value in members.items():
        if key != "<<":
            merged[key] = value
        for inherited in shared if key == "<<" else ():
            merged |= {one: inherited[one] for one in inherited if one not in merged}
    return merged


def _odd_number(text: str) -> tuple[str, dict[str, int]] | None:
    """The first unquoted scalar that is a number only to this parser, such as 2024_01_02."""
    # Patterns that begin with a fixed character skip ahead, and spare nearly all lines the longer one.
    hints = chain(re.finditer(r"_(?:(?<=[0-9]_)|[0-9]).*", text), re.finditer(r"0[bBXOx].*", text))
    lines = (text[text.rfind("\n", 0, hint.start()) + 1 : hint.end()] for hint in hints)
    if not any(re.search(rf"(?<![^\s\[{{,:]){_ODD_NUMBER}(?![^\s,:\]}}])", line) for line in lines):
        return None
    import yaml

    with suppress(yaml.YAMLError):
        for event in _events(text):
            is_plain = isinstance(event, yaml.ScalarEvent) and not event.style and not event.tag
            if is_plain and re.fullmatch(_ODD_NUMBER, event.value):
                return event.value, _position(event)
    return None


def _events(text: str) -> Any:
    import yaml

    return yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def _position(event: Any) -> dict[str, int]:
    return {"line": event.start_mark.line + 1, "column": event.start_mark.column + 1}


def _repeated_key(text: str) -> dict[str, int] | None:
    """Where a mapping first repeats a key. The parser refuses that without saying where it is."""
    import yaml

    # For each open collection: whether each next node is a key, and the keys so far.
    open_collections: list[tuple[Iterator[bool], set[str]]] = [(repeat(False), set())]
    with suppress(yaml.YAMLError):
        for event in _events(text):
            turns, keys = open_collections[-1]
            if isinstance(event, yaml.NodeEvent) and next(turns) and isinstance(event, yaml.ScalarEvent):
                if event.value in keys:
                    return _position(event)
                keys.add(event.value)
            if isinstance(event, yaml.CollectionStartEvent):
                is_mapping = isinstance(event, yaml.MappingStartEvent)
                open_collections.append((cycle((is_mapping, False)), set()))
            elif isinstance(event, yaml.CollectionEndEvent):
                open_collections.pop()
    return None
