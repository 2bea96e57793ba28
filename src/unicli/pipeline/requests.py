"""One request as an adapter means it: with cookies, redirects and retries, and its status judged."""

import re
from collections.abc import Mapping
from urllib.parse import quote, urljoin, urlsplit

from unicli import limits
from unicli.errors import (
    ApiError,
    InvalidInput,
    NetworkError,
    RateLimited,
    UpstreamError,
)
from unicli.formats.bodies import decode_body
from unicli.formats.cookies import Jar
from unicli.hints import Any
from unicli.pipeline.credentials import cookies_for
from unicli.pipeline.state import Run
from unicli.template.urls import without_dot_segments
from unicli.tuples import NamedTuple
from unicli.version import VERSION
from unicli.world.addresses import not_a_url, origin_of
from unicli.world.base import Call, Reply

REDIRECTS = (301, 302, 303, 307, 308)
_HEADER_NAME = r"[A-Za-z0-9!#$%&'*+.^_`|~-]+"
_RETIREMENT = ("deprecation", "sunset")
SAFE_ELSEWHERE = ("accept", "accept-language", "user-agent")


class Request(NamedTuple):
    method: str
    url: str
    headers: Mapping[str, str]
    body: bytes = b""
    seconds: float = limits.REQUEST_SECONDS
    cache_seconds: float = 0
    capture_cookies: bool = False
    #: Whether the saved cookies and the site's headers go along.
    #: False once a redirect has led to another origin.
    sends_cookies: bool = True


class Response(NamedTuple):
    #: Where the redirects ended.
    url: str
    reply: Reply

    @property
    def text(self) -> str:
        return decode_body(self.reply.body, self.reply.header("content-type"))

    @property
    def described(self) -> dict[str, Any]:
        """The `response` of expressions. The values of a repeated header are joined."""
        headers: dict[str, str] = {}
        for name, value in self.reply.headers:
            headers[name] = f"{headers[name]}, {value}" if name in headers else value
        return {"status": self.reply.status, "url": self.url, "headers": headers}


class Fetched(NamedTuple):
    #: The JSON or the text.
    data: Any
    #: The JSON, which a text may be too.
    answer: Any
    response: Response


def send(run: Run, request: Request, *, retries: int = 0, backoff_seconds: float = 1) -> Response:
    """The 2xx response, or the failure that its status stands for."""
    while True:
        try:
            response = follow_redirects(run, request)
            check_status(run, request.method, *response)
            return response
        except (NetworkError, RateLimited, UpstreamError) as error:
            wait = max(backoff_seconds, error.details.get("retry_after") or 0)
            if not error.retryable or retries < 1 or wait > limits.RETRY_WAIT_SECONDS:
                raise
        run.world.sleep(wait)
        retries, backoff_seconds = retries - 1, backoff_seconds * 2


def check_status(run: Run, method: str, url: str, reply: Reply) -> None:
    if not 200 <= reply.status < 300:
        from unicli.pipeline.statuses import failure_for

        raise failure_for(run, method, url, reply)
    if notices := [f"{name.title()}: {value}" for name, value in reply.headers if name in _RETIREMENT]:
        run.warn(f"{url.partition('?')[0]} is being retired ({', '.join(notices)})")


def follow_redirects(run: Run, request: Request, **of_each_call: Any) -> Response:
    # A reply that may be cached has to be the same for everyone, so its cookies last for its redirects only.
    jar = run.jar if request.sends_cookies and not request.cache_seconds else Jar()
    if request.capture_cookies:  # the adapter says that it is given a session
        run.secrets.make_private()
    method = request.method
    for redirects in range(limits.REDIRECTS + 1):
        call = prepare(run, request, jar)._replace(**of_each_call)
        if run.site and not redirects:
            run.site.admit(call.target)
        reply = run.world.perform(call)
        jar.receive(call.target, reply.headers)
        if (following := redirected(request._replace(url=call.target), reply)) is None:
            if run.site:
                run.site.check_answer(method, call.target, reply, was_redirected=redirects > 0)
            return Response(call.target, reply)
        request = following
    raise NetworkError(f"{request.url} redirects more than {limits.REDIRECTS} times", retryable=False)


def redirected(request: Request, reply: Reply) -> Request | None:
    """The request that a redirect asks for. Nothing of the adapter's own goes along to another origin."""
    if reply.status not in REDIRECTS or not reply.header("location"):
        return None
    try:
        url = urljoin(request.url, reply.header("location"))
        is_same_origin = _http_origin(url) == origin_of(request.url)
    except (InvalidInput, ValueError):
        raise UpstreamError(f"{request.url} redirects to something that is not an http(s) URL") from None
    headers = {k: v for k, v in request.headers.items() if is_same_origin or k.lower() in SAFE_ELSEWHERE}
    request = request._replace(sends_cookies=request.sends_cookies and is_same_origin)
    becomes_a_get = request.method != "HEAD" if reply.status == 303 else request.method == "POST"
    if becomes_a_get and reply.status <= 303:
        headers = {name: value for name, value in headers.items() if name.lower() != "content-type"}
        return request._replace(method="GET", url=url, headers=headers, body=b"")
    if request.body and not is_same_origin:
        raise ApiError(
            f"{request.url} redirects to {origin_of(url)}; the request's body was not sent on to it"
        )
    return request._replace(url=url, headers=headers)


def _http_origin(url: str) -> str:
    if not (origin := origin_of(url)).startswith("http"):
        raise not_a_url(url)
    return origin


def prepare(run: Run, request: Request, jar: Jar) -> Call:
    run.world.spotter.url(request.url)  # before a failure can quote it
    url = normal_url(request.url)
    _http_origin(url)
    headers = {"user-agent": f"unicli/{VERSION}"}
    wanted = (
        run.site.headers_for(url, request.headers) if run.site and request.sends_cookies else request.headers
    )
    for name, value in wanted.items():
        if re.search(r"[\x00-\x08\x0a-\x1f\x7f]", value.strip()) or not re.fullmatch(_HEADER_NAME, name):
            raise InvalidInput(f"the header {name!r} holds a line break or another character that it cannot")
        headers[name.lower()] = value.strip()
    if cookies := cookies_for(run, jar, url, with_saved=request.sends_cookies):
        own = [pair.strip() for pair in headers.get("cookie", "").split(";")]
        kept = [pair for pair in own if pair and pair.partition("=")[0] not in dict(cookies)]
        headers["cookie"] = "; ".join([*kept, *(f"{name}={value}" for name, value in cookies)])
    call = Call("http", request.method, url, tuple(headers.items()), request.body)
    return call._replace(seconds=request.seconds, cache_seconds=request.cache_seconds)


def normal_url(url: str) -> str:
    """As a browser would send it: an ASCII host, an escaped path and query, and no fragment."""
    url = url.strip().partition("#")[0]
    origin_of(url)
    parts = urlsplit(url)
    try:
        host = parts.netloc if parts.netloc.isascii() else parts.netloc.encode("idna").decode()
    except UnicodeError:
        raise InvalidInput(f"{parts.netloc[:80]!r} is not a host name") from None
    rest = (without_dot_segments(parts.path) or "/") + (f"?{parts.query}" if parts.query else "")
    return f"{parts.scheme}://{host}" + quote(rest, safe="!$%&'()*+,/:;=?@[]|", errors="replace")
