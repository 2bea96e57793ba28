"""The operations of a published OpenAPI (or Swagger 2) document that may have replaced an endpoint."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from urllib.parse import quote, urljoin, urlsplit

from unicli.errors import UnicliError
from unicli.formats.links import links
from unicli.formats.openapi import Api, Operation, Parameter
from unicli.heal.endpoints.addresses import Address
from unicli.heal.endpoints.leads import Lead, named_in, path_words
from unicli.pipeline.requests import Response
from unicli.template.values import to_text
from unicli.world.base import Pairs
from unicli.world.tape import Exchange

_MOST_DOCUMENTS = 6
_MOST_OPERATIONS = 3


def find_document(
    exchanges: Sequence[Exchange], url: str, get: Callable[[str], Response | None]
) -> Api | None:
    """One that the failing request's answers name, or one at a usual place. `get` makes a probe."""
    for address in _places(exchanges, url)[:_MOST_DOCUMENTS]:
        with suppress(ValueError):
            if (response := get(urljoin(url, address))) and (api := read_document(response)):
                return api
    return None


def read_document(response: Response) -> Api | None:
    with suppress(UnicliError, ValueError):
        return Api(response.text, "upstream", response.url) if b"paths" in response.reply.body else None
    return None


def addresses_of(api: Api, method: str) -> Iterator[Address]:
    """A GET may have become a POST at any of them, which upstream would then say."""
    for operation in api.operations():
        if operation.method in (method, "POST") and not operation.own.get("deprecated"):
            with suppress(ValueError):
                yield Address(urlsplit(api.server(operation)).path + operation.path, _pairs(api, operation))


def _pairs(api: Api, operation: Operation) -> Pairs:
    pairs = []
    for one in api.parameters(operation):
        choices = one.schema.get("enum") if isinstance(one.schema.get("enum"), list) else None
        given = [one.schema.get("default"), *(choices or [one.schema.get("example")])]
        values = [to_text(value) for value in given if isinstance(value, str | int)]
        pairs += [(one.name, value) for value in values[:8] or [""] if one.place not in ("header", "cookie")]
    return tuple(dict.fromkeys(pairs))


def _places(exchanges: Sequence[Exchange], url: str) -> list[str]:
    replies = [reply for _, reply, _ in exchanges if reply]
    named = [one for reply in replies for one in links(reply.headers, "service-desc", "describedby")]
    named += [
        one for reply in replies for one in named_in(reply) if re.search("openapi|swagger|api-docs", one)
    ]
    first = urlsplit(url).path.strip("/").partition("/")[0]
    folder = [f"/{first}/{name}.json" for name in ("openapi", "swagger")] * (first in ("api", "rest"))
    usual = ["/openapi.json", *folder, "/swagger.json", "/openapi.yaml", "/v3/api-docs"]
    return list(dict.fromkeys([*named, *usual]))


def operations_like(api: Api, url: str, purpose: str) -> list[Lead]:
    """By their words and those of `purpose`, the command's name and description."""
    own, meant = path_words(urlsplit(url).path), path_words(purpose)

    def score(operation: Operation) -> float:
        kept = f"{operation.id} {to_text(operation.own.get('summary'))}"
        named, said = path_words(operation.path), path_words(kept)
        return 3 * len(own & named) + len((own | meant) & (named | said)) - 0.1 * len(named - own)

    reads = (one for one in api.operations() if one.method == "GET" and not one.own.get("deprecated"))
    leads = []
    for operation in sorted(reads, key=score, reverse=True)[:_MOST_OPERATIONS]:
        query = "&".join(_in_query(one) for one in api.parameters(operation) if one.place == "query")
        with suppress(ValueError):
            address = api.server(operation) + operation.path + f"?{query}" * bool(query)
            leads.append(Lead("openapi", address, parameters=_pairs(api, operation)))
    return leads


def _in_query(parameter: Parameter) -> str:
    name, choices = quote(parameter.name, safe=""), parameter.schema.get("enum")
    if not parameter.is_required:
        return f"{name}={{?{name}}}"
    if isinstance(choices, list) and len(choices) == 1:
        return f"{name}={quote(to_text(choices[0]), safe='')}"
    return f"{name}={{{name}}}"
