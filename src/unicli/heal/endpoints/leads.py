"""Where upstream says that an endpoint has gone."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from unicli import limits
from unicli.formats.links import links
from unicli.heal.endpoints.addresses import ASSET, in_prose, refresh_in
from unicli.pipeline.requests import REDIRECTS
from unicli.values.words import standard_words
from unicli.world.base import Pairs, Reply
from unicli.world.tape import Exchange

_VERSION = re.compile(r"(?<=/)([vV]|(?<=/api/))(\d{1,2})(?:\.\d{1,2})?(?=/|$)")
_MOST_FROM_A_BODY = 3
_SAY_NOTHING = {"api", "htm", "html", "json", "php"}


class Lead(NamedTuple):
    """A request that may give the data. `{name}` in its URL needs a value, and `{?name}` may have one."""

    #: url, har, page, redirect, link, body, version, openapi, site, guess or parameters
    source: str
    url: str
    #: The rest is known only of real traffic.
    method: str = ""
    body: Any = None
    headers: Pairs = ()
    reply: Reply | None = None
    #: The credentials that the request carried in its headers.
    secrets: Sequence[str] = ()
    #: Whether we put it together, so that only its answer speaks for it.
    is_a_guess: bool = False
    #: What upstream says that it takes: names, each with a value if one is given.
    parameters: Pairs = ()


def from_server(exchanges: Sequence[Exchange], url: str) -> Iterator[Lead]:
    """`exchanges` are the failing request for `url`, and its redirects."""
    answered = [(call.target, reply) for call, reply, _ in exchanges if reply]
    for target, reply in reversed(answered):
        if reply.status in REDIRECTS:
            yield from joined("redirect", target, reply.header("location"))
        elif address := refresh_in(reply):
            yield from joined("redirect", target, address)
    for target, reply in answered:
        for address in links(reply.headers, "successor-version", "latest-version"):
            yield from joined("link", target, address)
    for target, reply in answered[-1:]:
        for address in _promising(named_in(reply), url, reply)[:_MOST_FROM_A_BODY]:
            yield from joined("body", target, address)
    path = urlsplit(url).path
    if version := _VERSION.search(path):
        following = f"{path[: version.start()]}{version[1]}{int(version[2]) + 1}{path[version.end() :]}"
        yield from joined("version", url, following)


def joined(source: str, url: str, address: str) -> Iterator[Lead]:
    """An address that ends in a version, such as `/api/v2`, stands for the same path under it."""
    with suppress(ValueError):
        new = urlsplit(urljoin(url, re.sub(r"(?<=/):([A-Za-z]\w*)", r"{\1}", address.strip())))
        old, path = urlsplit(url).path, new.path.rstrip("/")
        if (version := _VERSION.search(path)) and version.end() == len(path):
            own = _VERSION.search(old)
            new = new._replace(
                path=path + (old[own.end() :] if own else old.removeprefix(path[: version.start() - 1]))
            )
        yield Lead(source, new._replace(netloc=new.netloc.rpartition("@")[2], fragment="").geturl())


def named_in(reply: Reply) -> list[str]:
    return in_prose(reply.body[: 16 * limits.KIB].decode("utf-8", "replace"))


def _promising(addresses: Sequence[str], url: str, reply: Reply) -> list[str]:
    """A page links to much else, and so does ordinary data: there, an address must resemble the old one."""
    old = urlsplit(url).path
    own = path_words(old)
    is_a_notice = reply.status >= 400 and b"</" not in reply.body

    def promise(address: str) -> int:
        path = re.sub(r"^https?://[^/]*|\?.*", "", address)
        if ASSET.search(path) or address.partition("?")[0] in (old, url.partition("?")[0]):
            return 0
        return 2 * len(own & path_words(path)) + bool(_VERSION.search(path)) + is_a_notice

    return sorted(filter(promise, addresses), key=promise, reverse=True)


def path_words(path: str) -> set[str]:
    found = {word for segment in re.split("[/ ]", path) for word in standard_words(segment)}
    return {word.removesuffix("s") for word in found - _SAY_NOTHING if len(word) > 2 and not word.isdigit()}
