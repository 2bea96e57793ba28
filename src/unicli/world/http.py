"""One HTTP request on the real network. Redirects are the caller's to follow, so that each hop is vetted."""

import os
import re
import time
from collections.abc import Iterator
from datetime import timedelta
from io import BytesIO
from pathlib import Path

import wreq
import wreq.blocking

from unicli import limits
from unicli.errors import ConfigError, InvalidInput, NetworkError, ResponseTooLarge
from unicli.hints import Any, Literal
from unicli.threads import stop_if_interrupted, within
from unicli.world.addresses import NotConnected, UnknownHost, host_of, origin_of, vet
from unicli.world.base import Call, Pairs, Reply

_PROXY_SETTINGS = [
    spell(f"{name}_proxy") for name in ("http", "https", "all", "no") for spell in (str, str.upper)
]
_NOT_CONNECTED = (wreq.ConnectionError, wreq.ProxyConnectionError, wreq.TlsError)
_BROKEN = (wreq.ConnectionResetError, wreq.BodyError, wreq.DecodingError, wreq.RequestError)
_MOST_CLIENTS = 64
#: It also bounds a response's headers, and Chromium takes no more of them.
_READ_AHEAD_BYTES = 256 * limits.KIB

# Clients outlive runs, so that a long-lived process reuses its connections.
_clients: dict[tuple[Any, ...], Any] = {}


def send(call: Call) -> Reply:
    def exchange() -> Reply:
        status, headers, chunks = open_stream(call)
        body = BytesIO()  # which hands its bytes over without a copy
        for chunk in chunks:
            stop_if_interrupted()
            body.write(chunk)
            if body.tell() > limits.RESPONSE_BYTES:
                raise ResponseTooLarge(
                    f"the response of {call.target} is larger than {limits.RESPONSE_BYTES // limits.MIB} MiB"
                )
        return Reply(status, body.getvalue(), headers)

    try:
        return within(call.seconds + 1, exchange)
    except TimeoutError:
        raise _timed_out(call) from None


def open_stream(call: Call, *, is_archive: bool = False) -> tuple[int, Pairs, Iterator[memoryview]]:
    """The status, the headers and the decompressed body, piece by piece.

    Servers label a stored .gz file `x-gzip`, and an archive has to stay one.
    """
    started = time.monotonic()
    sent = dict(call.headers)
    if {"accept-encoding", "range"}.isdisjoint(map(str.lower, sent)):
        sent["accept-encoding"] = "zstd,gzip,deflate,br"
    client = client_for(call)
    stop_if_interrupted()  # Looking the name up may have taken long.
    try:
        response = client.request(
            getattr(wreq.Method, call.verb),
            call.target,
            headers=sent,
            timeout=timedelta(seconds=call.seconds),
            **({"body": call.body} if call.body or call.verb in ("POST", "PUT", "PATCH") else {}),
        )
    except (*_NOT_CONNECTED, *_BROKEN, wreq.TimeoutError, wreq.BuilderError) as error:
        raise _translated(error, call, started) from None

    def chunks() -> Iterator[memoryview]:
        try:
            with response.stream() as stream:
                yield from (chunk for chunk in stream if isinstance(chunk, memoryview))
        except (*_NOT_CONNECTED, *_BROKEN, wreq.TimeoutError) as error:
            raise _translated(wreq.BodyError(str(error)), call, started) from None

    headers = tuple((str(name, "ascii"), str(value, "utf-8", "replace")) for name, value in response.headers)
    codings = ",".join(value for name, value in headers if name == "content-encoding")
    if not codings or (is_archive and codings.lower() == "x-gzip"):
        return response.status.as_int(), headers, chunks()
    from unicli.world.codings import decoded

    headers = tuple(pair for pair in headers if pair[0] not in ("content-encoding", "content-length"))
    return response.status.as_int(), headers, decoded(chunks(), codings, call.target)


def client_for(call: Call) -> Any:
    """A client that can connect only to the addresses that were vetted for this call."""
    proxy = _proxy_for(call.target)
    try:
        addresses = tuple(vet(call.target, call.reach))
    except UnknownHost:
        if not proxy:
            raise
        addresses = ()  # behind a proxy, often only the proxy can resolve names
    # Reading the trusted certificates takes a tenth of a call, and a request without TLS needs none.
    uses_tls = bool(proxy) or not origin_of(call.target).startswith(("http:", "ws:"))
    authorities = os.environ.get("SSL_CERT_FILE", "") if uses_tls else None
    key = (proxy, authorities, addresses, host_of(call.target) if addresses else "")
    if (client := _clients.get(key)) is None:
        if len(_clients) >= _MOST_CLIENTS:
            _clients.clear()
        client = _clients.setdefault(key, _new_client(host_of(call.target), addresses, proxy, authorities))
    return client


def _proxy_for(url: str) -> tuple[str, str] | Literal[False] | None:
    """The proxy's variable and its value; False for no proxy; None to leave it to the system's settings."""
    if not any(map(os.environ.get, _PROXY_SETTINGS)):
        return None
    from unicli.world.proxies import is_exempt, proxy_variable

    variable = proxy_variable(origin_of(url).partition(":")[0])
    if is_exempt(host_of(url)):
        return False
    return (variable, os.environ[variable]) if variable else None


def _new_client(
    host: str,
    addresses: tuple[str, ...],
    proxy: tuple[str, str] | Literal[False] | None,
    authorities: str | None,
) -> Any:
    """`authorities` is a file of certificates; empty for the library's own, and None to trust nobody."""
    route: dict[str, Any] = {"no_proxy": True} if proxy is False else {}
    if proxy:
        variable, address = proxy
        try:
            route["proxies"] = [wreq.Proxy.all(address if "://" in address else f"http://{address}")]
        except wreq.BuilderError:  # Its message would repeat the proxy's password.
            raise ConfigError(f"{variable} is not the URL of a proxy") from None
    names = wreq.DnsOptions(system_dns=True)
    if addresses:
        from ipaddress import ip_address

        names.add_resolve(host, [ip_address(address) for address in addresses])
    trusted: Any = wreq.CertStore.from_der_certs([]) if authorities is None else True
    try:
        return wreq.blocking.Client(
            dns_options=names,
            redirect=wreq.redirect.Policy.none(),
            tls_verify=Path(authorities) if authorities else trusted,
            http1_options=wreq.Http1Options(max_buf_size=_READ_AHEAD_BYTES),
            deflate=False,  # wreq reads only one of its two forms
            **route,
        )
    except (OSError, wreq.TlsError, wreq.BuilderError) as error:
        raise ConfigError(f"cannot read the certificates in SSL_CERT_FILE={authorities}: {error}") from None


def _timed_out(call: Call) -> NetworkError:
    return NetworkError(f"{call.verb} {call.target} did not finish within {call.seconds:.3g} s")


def _translated(error: Exception, call: Call, started: float) -> Exception:
    if isinstance(error, wreq.TimeoutError) or time.monotonic() - started >= call.seconds:
        return _timed_out(call)
    if isinstance(error, wreq.BuilderError):
        return InvalidInput(f"cannot make a request to {call.target}: {error}")
    failure = NotConnected if isinstance(error, _NOT_CONNECTED) else NetworkError
    where = " at the proxy" if isinstance(error, wreq.ProxyConnectionError) else ""
    return failure(f"{call.verb} {call.target} failed{where}: {cause_of(error)}")


def cause_of(error: Exception) -> str:
    """The readable words in the library's debugging dump of nested errors."""
    dump = str(error).partition(", connect_info:")[0]
    if "IncompleteMessage" in dump:
        return "the connection was closed before the answer came"
    words = re.findall(r'(?:reason|message|error): (?:Some\()?"([^"]+)"', dump)
    return ", ".join(dict.fromkeys(words or re.findall(r"(?:kind: |\()([A-Z]\w+)", dump)[-2:])) or dump[:200]
