"""A short walk over upstream's own pages, scripts and indexes, for the addresses that they name."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote, urljoin, urlsplit

from unicli import limits
from unicli.formats.openapi import Api
from unicli.heal.credentials import looks_like_a_credential
from unicli.heal.endpoints.addresses import ASSET, Address, addresses_in
from unicli.heal.endpoints.leads import path_words
from unicli.heal.endpoints.openapi import read_document
from unicli.heal.endpoints.paths import is_filler
from unicli.pipeline.requests import Response

_MOST_READ = 18
_MOST_SCRIPTS = 4
_DESCRIBES_AN_API = re.compile(
    r"(?i)openapi|swagger|api-?docs|redoc|/(docs?|schema|spec|api)(/|\.json|\.ya?ml)?$"
)
_A_NAME = re.compile(r'"([a-z][\w-]{1,30})"\s*[],}]')
_LIBRARY = re.compile(
    r"(?i)jquery|bootstrap|vendor|polyfill|lodash|underscore|moment|runtime|-bundle|-preset"
)


class Visit(NamedTuple):
    response: Response
    addresses: list[Address]
    #: If it is an OpenAPI document.
    api: Api | None = None


class Site:
    def __init__(
        self, url: str, purpose: str, has_a_value: Callable[[str], bool], *, wants_data: bool
    ) -> None:
        """`purpose` is the command's name and description. `has_a_value` finds the call's values."""
        self._url, self._has_a_value, self._wants_data = url, has_a_value, wants_data
        self._own, self._meant = path_words(urlsplit(url).path), path_words(purpose)
        folders = urlsplit(url).path.rstrip("/").split("/")[:-1]
        above = {"/".join([*folders[:n], ""]): 4.0 for n in range(min(len(folders), 4), 1, -1)}
        usual = {"/api/": 3.5, "/api": 2.5, "/docs": 2.5} if wants_data else {"/sitemap.xml": 2.5}
        #: What is yet to be read, and how promising it is.
        self._waiting = {"/": 9.0, "/index.html": 1.5, **usual, **above}
        self._seen = {urlsplit(url).path}

    def visits(self, known: Sequence[Response], get: Callable[[str], Response | None]) -> Iterator[Visit]:
        """First the answers that are `known` already, and then the most promising address each time."""
        yield from map(self._visit, known)
        scripts = 0
        for _ in range(_MOST_READ):
            unread = [
                path
                for path in self._waiting
                if path not in self._seen and not (path.endswith("js") and scripts >= _MOST_SCRIPTS)
            ]
            if not unread:
                return
            self._seen.add(path := max(unread, key=self._waiting.__getitem__))
            scripts += path.endswith("js")
            if reply := get(urljoin(self._url, "/" + quote(path.lstrip("/")))):
                self._seen |= {urlsplit(reply.url).path, *["/index.html"] * (path == "/")}
                yield self._visit(reply)

    def _visit(self, response: Response) -> Visit:
        if self._wants_data and (api := read_document(response)):
            return Visit(response, [], api)
        addresses, here = addresses_in(*response), urlsplit(response.url).path.rstrip("/")
        is_an_index = self._wants_data and is_filler(here.rpartition("/")[2]) and response.reply.status == 200
        if is_an_index:  # The root of an API lists its collections, by address or by name.
            names = _A_NAME.findall(response.text[: 16 * limits.KIB])
            addresses += [Address(f"{here}/{name}") for name in dict.fromkeys(names)]
        for position, one in enumerate(addresses):
            # Of a page's scripts, its own code tends to be last.
            promise = self._promise(one) + is_an_index + position / 1e4 * one.path.endswith("js")
            if promise >= 1 and promise > self._waiting.get(one.path, 0):
                self._waiting[one.path] = promise
        return Visit(response, [one for one in addresses if not ASSET.search(one.path)])

    def _promise(self, address: Address) -> float:
        path = address.path
        if path.endswith((".js", ".mjs")):
            return self._wants_data * (0 if _LIBRARY.search(path) else 3 if ".min." in path else 5)
        if "{" in path or ASSET.search(path) or looks_like_a_credential(path):
            return -1
        if self._wants_data and _DESCRIBES_AN_API.search(path):
            return 6
        segments, words = path.strip("/").split("/"), path_words(f"{path}/{address.label}")
        shared = 2 * len(words & self._own) + len(words & self._meant)
        shared += 2 * self._has_a_value(f"{path} {address.label}") + 3 * (
            self._wants_data and is_filler(segments[-1])
        )
        # What a script names is not meant to be opened, so it takes a reason to.
        is_a_page = not (address.is_partial or self._wants_data)
        return min(shared, 4) + is_a_page * (1 + 0.4 / len(segments))
