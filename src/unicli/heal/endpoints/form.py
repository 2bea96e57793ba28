"""A request in parts that can be edited one by one, each as the adapter would write it."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from unicli.errors import KeyPath
from unicli.heal.endpoints.request import StepRequest
from unicli.template.urls import without_dot_segments
from unicli.world.addresses import origin_of

#: By place: `("params", name)`, `("form", name)` or `("body", key, …)`. A list is one value.
Parameters = dict[KeyPath, Any]


class Form(NamedTuple):
    request: StepRequest
    method: str
    segments: tuple[str, ...]
    parameters: Parameters

    @classmethod
    def of(cls, request: StepRequest) -> "Form":
        path = without_dot_segments(_root(request)[1] + request.path)
        return cls(request, request.step.method, cls.split(path), _parameters(request))

    @staticmethod
    def split(path: str) -> tuple[str, ...]:
        return tuple(re.findall(r"/((?:\$\{\{.*?\}\}|[^/])*)", path))

    @property
    def holder(self) -> KeyPath:
        """Where a new parameter goes."""
        return next((at[:1] for at in self.parameters if at[0] != "params"), ("params",))

    def edited(self, dropped: Collection[KeyPath], added: Mapping[KeyPath, Any]) -> "Form":
        """What is added takes the place of what is dropped."""
        parameters: Parameters = {}
        for at, written in self.parameters.items():
            parameters |= added if at in dropped else {at: written}
        return self._replace(parameters={**parameters, **added})

    def with_method(self, method: str) -> "Form":
        old, new = (("body", "form"), "params") if method == "GET" else (("params",), "body")
        moved = {((new, at[-1]) if at[0] in old else at): one for at, one in self.parameters.items()}
        return self._replace(method=method, parameters=moved)

    def config(self) -> dict[str, Any]:
        """The step's settings. None removes one."""
        request, before = self.request, _parameters(self.request)
        start, prefix = _root(request)
        path = "".join(f"/{one}" for one in self.segments)
        url = request.start + path[len(prefix) :] if f"{path}/".startswith(prefix.rstrip("/") + "/") else ""
        url = url or "".join(request.split(start, path))
        config = {key: request.step.config.get(key) for key in ("params", "body", "form")}
        query = request.query
        for part in config:
            if _nested(self.parameters, part) != _nested(before, part):
                config[part] = _nested(self.parameters, part)
                query = "" if part == "params" and _is_plain(request) else query
        if self.method != request.step.method:
            config |= {"method": self.method, "body": None if self.method == "GET" else config["body"] or {}}
        return {"url": url + f"?{query}" * bool(query), **config}


def _root(request: StepRequest) -> tuple[str, str]:
    """What stands before the path, and the part of the path that `${{ base }}` holds."""
    if request.starts_with_base:
        return origin_of(request.start_value), urlsplit(request.start_value).path
    return request.start, ""


def _is_plain(request: StepRequest) -> bool:
    """Whether `params` can say all that the URL's own query does."""
    names = re.findall(r"(?:^|&)([^&=]+)=", request.query)
    return not request.builds_its_query and len(names) == len(set(names))


def _parameters(request: StepRequest) -> Parameters:
    config = request.step.config
    query = {name: slot.written for name, slot in request.params.items()}
    whole = {"params": query if _is_plain(request) else config.get("params")}
    whole |= {key: config.get(key) for key in ("body", "form")}
    return dict(_members({key: one for key, one in whole.items() if one and isinstance(one, dict)}, ()))


def _members(node: dict[str, Any], at: KeyPath) -> Iterator[tuple[KeyPath, Any]]:
    for key, member in node.items():
        is_nested = member and isinstance(member, dict)
        yield from _members(member, (*at, key)) if is_nested else [((*at, key), member)]


def _nested(parameters: Parameters, part: str) -> Any:
    whole: dict[str | int, Any] = {}
    for at, written in parameters.items():
        holder = whole
        for key in at[:-1]:
            holder[key] = dict(holder[key]) if isinstance(holder.get(key), dict) else {}
            holder = holder[key]
        holder[at[-1]] = written
    return whole.get(part)
