"""Writing YAML."""

import json
import re
from collections.abc import Callable

from unicli.hints import Any


def as_yaml(value: Any, *, keep_lines: bool = False) -> str:
    """Block style with every text quoted, so that YAML 1.1 and 1.2 read it alike.

    With `keep_lines`, a text of several lines is written as those lines, where it needs no escape.
    """
    lines: list[str] = []
    encode = json.JSONEncoder(ensure_ascii=False).encode
    scalars: dict[type, Callable[[Any], str]] = {float: _float, int: repr}
    keys: dict[Any, str] = {}

    def write(node: Any, first: str, indent: str) -> None:
        for key, member in node.items() if isinstance(node, dict) else ((None, element) for element in node):
            if key not in keys:
                keys[key] = "-" if key is None else f"{key}:" if _is_plain_key(key) else f"{encode(key)}:"
            if keep_lines and key is not None and isinstance(member, str) and _fits_a_block(member):
                lines.append(f"{first}{keys[key]} |2{'' if member[-1] == chr(10) else '-'}")
                lines.extend(line and f"{indent}  {line}" for line in member.removesuffix("\n").split("\n"))
            elif not member or not isinstance(member, dict | list):
                lines.append(f"{first}{keys[key]} {scalars.get(type(member), encode)(member)}")
            elif key is None:
                write(member, f"{first}- ", indent + "  ")
            else:
                lines.append(first + keys[key])
                write(member, indent + "  ", indent + "  ")
            first = indent

    write(value, "", "")
    text = "\n".join(lines) + "\n"
    if text.isascii() and "\x7f" not in text:
        return text
    return re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda found: f"\\u{ord(found[0]):04x}", text)


def _fits_a_block(text: str) -> bool:
    needs_escape = re.search("[\0-\b\v-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]", text)
    return (
        "\n" in text.strip()
        and not needs_escape
        and bool(text.removesuffix("\n").rpartition("\n")[2].strip())
    )


def _float(number: float) -> str:
    """YAML 1.1 reads `1e+16` as text."""
    text = repr(number)
    return text if "." in text else text.replace("e", ".0e")


def _is_plain_key(key: Any) -> bool:
    return re.fullmatch(r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)[A-Za-z_][\w-]*", str(key)) is not None
