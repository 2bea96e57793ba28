"""What a new adapter is to say, and its short text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from unicli.adapter.arguments import DEFAULT_LIMIT
from unicli.authoring.layout import Layout
from unicli.formats.yaml_writing import as_yaml
from unicli.pipeline.paging import is_page_size
from unicli.template.syntax import OPEN

_WIDTH = 110
_KEYWORD = "(?i:y|n|yes|no|on|off|true|false|null|nan|inf|infinity)$"
_PLAIN = f"(?!{_KEYWORD})" + r"[A-Za-z$/](?:[][\w$/.()|=&%*'+@>,? {}-]|:(?=\S))*(?<! )"


class Blueprint(NamedTuple):
    description: str
    effect: str
    args: Mapping[str, Mapping[str, Any]]
    #: The settings of its `fetch` or `fetch_text`.
    request: Mapping[str, Any]
    #: None if the response is not known, and is given as it comes.
    layout: Layout | None
    #: The variables that it reads credentials from.
    environment: Sequence[str] = ()
    #: The host that gets the site's saved cookies, if it needs them.
    cookie_domain: str = ""
    may_be_anonymous: bool = False

    def document(self) -> dict[str, Any]:
        layout, args, request = self.layout, dict(self.args), dict(self.request)
        steps = list(layout.steps) if layout else []
        if layout and layout.path and "paginate" in request:
            request["paginate"], steps = {"rows": layout.path, **request["paginate"]}, steps[1:]
        is_a_list = layout and layout.rows is not None and self.effect == "read"
        if layout and is_a_list and ("paginate" in request or not any(map(is_page_size, args))):
            args["limit"] = {"type": "int", "default": max(DEFAULT_LIMIT, layout.rows or 0)}
            steps.append({"limit": f"{OPEN} args.limit }}}}"})
        types = layout.types if layout else {}
        output = {
            "items": {name: kind for name, kind in types.items() if kind != "string"},
            "optional": list(layout.optional if layout else ()),
        }
        action = "fetch" if not layout or layout.kind == "json" else "fetch_text"
        needed = [] if self.may_be_anonymous else list(self.environment)
        document = {
            "description": self.description,
            "operation_effect": self.effect,
            "strategy": "cookie" if self.cookie_domain else "environment" if self.environment else None,
            "domain": self.cookie_domain,
            "auth_requirement": "optional" if self.may_be_anonymous else None,
            "availability": {"environment": needed} if needed else None,
            "args": args,
            "pipeline": [{action: request["url"] if len(request) == 1 else request}, *steps],
            "columns": list(types),
            "output": _filled(output),
        }
        return _filled(document)

    def text(self) -> str:
        text = "".join(f"{line}\n" for line in _lines(self.document(), ""))
        return text.encode("utf-8", "backslashreplace").decode()


def effect_of(method: str) -> str:
    """A method does not say whether it sends a message or only stores something."""
    return {"GET": "read", "DELETE": "destructive"}.get(method, "unknown_write")


def _filled(members: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in members.items() if value}


def _lines(node: Any, indent: str, *, are_whole: bool = False) -> Iterator[str]:
    """A small mapping or list takes one line, and so does each member where they `are_whole`."""
    for key, member in node.items() if isinstance(node, dict) else ((None, one) for one in node):
        start = indent + ("-" if key is None else f"{_scalar(key)}:")
        if not member or not isinstance(member, dict | list):
            yield f"{start} {_scalar(member)}"
            continue
        inner = member.values() if isinstance(member, dict) else member
        is_flat = not any(isinstance(one, dict) and one for one in inner)
        line = f"{start} {_flow(member)}"
        if are_whole or (
            is_flat and key is not None and (len(line) <= _WIDTH or key in ("columns", "optional"))
        ):
            yield line
        elif key is None:
            first, *rest = _lines(member, indent + "  ")
            yield from (f"{start} {first.lstrip()}", *rest)
        else:
            yield from (start, *_lines(member, indent + "  ", are_whole=not indent and key == "args"))


def _flow(node: Any) -> str:
    if isinstance(node, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(member)}" for key, member in node.items()) + "}"
    return f"[{', '.join(map(_flow, node))}]" if isinstance(node, list) else _scalar(node, in_flow=True)


def _scalar(value: Any, *, in_flow: bool = False) -> str:
    """Without quotes where YAML 1.1 and 1.2 both read it as the same text."""
    is_plain = isinstance(value, str) and re.fullmatch(_PLAIN, value, re.ASCII)
    return value if is_plain and not (in_flow and re.search(r"[][{},?:]", value)) else as_yaml([value])[2:-1]
