"""Cookies as a Set-Cookie header and a cookies.txt file spell them, and the jar that decides who gets them.

Scope is left to `http.cookiejar` and the Public Suffix List. Both are slow to import, so they wait for a
request that may need a cookie.
"""

import _thread
import re
import time
from collections.abc import Iterable
from functools import cache
from types import SimpleNamespace
from urllib.parse import urlsplit

from unicli.errors import InvalidInput
from unicli.hints import Any
from unicli.tuples import NamedTuple

_COOKIES_TXT_LINE = (
    r"(?i)(?:#HttpOnly_\s*)?(?P<domain>\S+)\s+(?P<subdomains>TRUE|FALSE)\s+(?P<path>/[^\t]*?)(?<!\s)\s++"
    r"(?P<secure>TRUE|FALSE)(?: *\t *\t|\s+(?P<expires>-?[0-9]+(?:\.[0-9]*)?)(?: *\t| )) *"
    r"(?P<name>\S*)(?:\s+(?P<value>.*))?"
)


class Cookie(NamedTuple):
    name: str
    value: str
    #: A leading dot takes in the subdomains.
    domain: str
    path: str = "/"
    #: Seconds since the epoch; None for a cookie that lasts as long as the browser stays open.
    expires: float | None = None
    secure: bool = False

    def is_sent_to(self, host: str) -> bool:
        """At some path, and over https."""
        return bool(Jar([self._replace(path="/", expires=None, value="")]).cookies_for(_url_of(host)))

    def has_expired(self, now: float) -> bool:
        return self.expires is not None and self.expires <= now


class Jar:
    """The cookies of one run, scoped as RFC 6265 says."""

    def __init__(self, saved: Iterable[Cookie] = ()) -> None:
        #: Those that it started with.
        self.saved = tuple(saved)
        self._unread: list[Cookie | tuple[str, str, float]] = list(self.saved)
        self._jar: Any = None
        self._lock = _thread.allocate_lock()

    def receive(self, url: str, headers: Iterable[tuple[str, str]]) -> None:
        lines = [
            (value, url, time.time()) for name, value in headers if name == "set-cookie" and "=" in value
        ]
        with self._lock:
            self._unread += lines

    def cookies_for(self, url: str) -> list[tuple[str, str]]:
        """Names and values, in the order of a Cookie header."""
        with self._lock:
            if self._jar is None and not self._unread:
                return []
            self._jar = _new_jar() if self._jar is None else self._jar
            for one in self._unread:
                if cookie := one if isinstance(one, Cookie) else parse_set_cookie(*one):
                    self._jar.set_cookie(_for_library(cookie))
            self._unread.clear()
            self._jar.add_cookie_header(request := _request(url))
        pairs = (pair.partition("=") for pair in request.get_header("Cookie", "").split("; ") if pair)
        return [(name, value) for name, _, value in pairs]


def parse_set_cookie(header: str, url: str, now: float) -> Cookie | None:
    """The cookie that the response from `url` sets at the time `now`, unless a browser would refuse it."""
    from http.cookiejar import http2time  # type: ignore[attr-defined]

    pair, *parts = header.split(";")
    attributes = {key.strip().lower(): text.strip() for key, _, text in (one.partition("=") for one in parts)}
    host, domain = urlsplit(url).hostname or "", attributes.get("domain", "").lstrip(".").lower()
    if "=" not in pair or re.search(r"[\x00-\x08\x0a-\x1f\x7f]", pair):
        return None
    # The library is not shown the lifetime, which it would count from the present, nor obsolete attributes.
    path = attributes.get("path", "")
    response = SimpleNamespace(get_all={"Set-Cookie": [f"{pair}; path={path * path.startswith('/')}"]}.get)
    made = _new_jar().make_cookies(SimpleNamespace(info=lambda: response), _request(url))
    if not made:
        return None
    if re.fullmatch(r"-?[0-9]{1,18}", attributes.get("max-age", "")):
        expires = now + int(attributes["max-age"])
    else:
        try:
            expires = http2time(attributes.get("expires", ""))
        except (ValueError, OverflowError):
            expires = None
    is_host_only = not domain or (domain == host and _is_nobodys(domain))
    scope = host if is_host_only else f".{domain}"
    cookie = Cookie(made[0].name, made[0].value, scope, made[0].path, expires, "secure" in attributes)
    return cookie if is_host_only or (cookie.is_sent_to(host) and may_share(domain, host)) else None


def may_share(domain: str, host: str) -> bool:
    """Whether `host` may have a cookie for `domain`. A public suffix such as `co.uk` is nobody's."""
    return domain == host or not _is_nobodys(domain)


def _is_nobodys(domain: str) -> bool:
    return domain.rpartition(".")[2].isdigit() or bool(_suffixes().is_public(domain))


@cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


def _new_jar() -> Any:
    from http.cookiejar import CookieJar, DefaultCookiePolicy

    return CookieJar(DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain))


def _for_library(cookie: Cookie) -> Any:
    from http import cookiejar

    is_shared = cookie.domain.startswith(".")
    domain = "." * is_shared + _dotted(cookie.domain.lstrip("."))
    path = cookiejar.escape_path(cookie.path)  # type: ignore[attr-defined]
    expires = None if cookie.expires is None else int(min(cookie.expires, 2**53))
    scope = domain, is_shared, is_shared, path, True, cookie.secure, expires
    return cookiejar.Cookie(0, cookie.name, cookie.value, None, False, *scope, False, None, None, {})


def _request(url: str) -> Any:
    from urllib.request import Request

    parts = urlsplit(url)
    return Request(f"{parts.scheme}://{_dotted(parts.hostname or '')}{parts.path or '/'}")


def _url_of(host: str) -> str:
    return f"https://[{host}]/" if ":" in host else f"https://{host}/"


def _dotted(host: str) -> str:
    """The library's name for a host that has no dot, such as `localhost` or an IPv6 address."""
    return host.replace(":", "-") + ("" if "." in host else ".local")


def parse_cookies_txt(text: str, source: object) -> list[Cookie]:
    """The Netscape format, which curl, wget, yt-dlp and browser extensions write."""
    cookies = []
    for number, line in enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1):
        if not line or (line.startswith("#") and not line.startswith("#HttpOnly_")):
            continue
        if not (fields := re.fullmatch(_COOKIES_TXT_LINE, line)):
            # The line itself is not shown, since it may hold a credential.
            raise InvalidInput(
                f"line {number} of {source} is not a cookies.txt line: it must have a domain, TRUE or FALSE, "
                "a path, TRUE or FALSE, an expiry time, a name and a value, with tabs between them"
            )
        domain = fields["domain"].lower()
        if fields["subdomains"].upper() == "TRUE":
            domain = "." + domain.lstrip(".")
        expires = float(fields["expires"] or 0)
        if fields["name"]:
            scope = domain, fields["path"], max(expires, 0) or None, fields["secure"].upper() == "TRUE"
            cookies.append(Cookie(fields["name"], fields["value"] or "", *scope))
    return cookies
