"""fetch, fetch_text and rate_limit."""

import _thread
import math
import re
import time
from collections.abc import Callable, Mapping, Sequence

from unicli import limits
from unicli.adapter.steps import SAFE_METHODS, Step, walk
from unicli.errors import (
    AuthRequired,
    KeyPath,
    LimitExceeded,
    RateLimited,
    RejectedValue,
    UnicliError,
    UnsupportedContentType,
    UpstreamError,
)
from unicli.formats.bodies import parse_json
from unicli.hints import Any
from unicli.pipeline.refusals import as_object, is_change, is_identity, refusal_in
from unicli.pipeline.requests import Fetched, Request, Response, send
from unicli.pipeline.state import Run, State, blame
from unicli.template.evaluate import Scope
from unicli.template.paths import ABSENT
from unicli.template.syntax import Hole, parse_template
from unicli.template.urls import FORM_TYPE, escape_in_url, form_encoded, query_names, with_query
from unicli.template.values import to_json, to_text
from unicli.threads import side_by_side
from unicli.world.tape import is_credential_header

ACCEPT_JSON = {"accept": "application/json"}
_NO_PAYLOAD: tuple[str, Any] = ("", "")
_WIDTH = 5
#: What only a list can be asked, so that `item` stands for all the rows.
_OF_A_LIST = (
    r"item\s*(\??\.(length\b|(map|flatMap|filter|find|join|reduce|some|every)\()|(\?\.)?\[[0-9]"
    r"|\.(slice|at)\([^()]*\)\??\.(map|join)\(|\|\s*(join|first|last)\b)"
)
_BINARY_TYPES = (
    "image/",
    "audio/",
    "video/",
    "font/",
    "application/pdf",
    "application/zip",
    "application/gzip",
)

# The moment from which each domain's bucket is full again. Buckets belong to the process, not to a run.
_bucket_full_at: dict[str, float] = {}
_bucket_lock = _thread.allocate_lock()


def fetch(step: Step, state: State) -> Any:
    requests = requests_of(step, state, ACCEPT_JSON)
    width = min(int(step.config.get("concurrency", _WIDTH)), limits.CONCURRENCY)
    with blame(step.place("url")):
        fetched = side_by_side(lambda one: _answered(step, state, one, get_json), requests, width)
    state.scraped = False
    return _judged(step, state, fetched)


def fetch_text(step: Step, state: State) -> Any:
    mirrors = [(requests_of(step, state, {}, address), address[1]) for address in _addresses(step)]
    field = step.config.get("rotate_on_field")

    def fetch_row(row: int) -> Fetched | None:
        for requests, at in mirrors:
            with blame(at):
                one = _answered(step, state, requests[row], get_text)
            if field is None or not one or field not in (one.answer or ()):
                break
        return one

    fetched = side_by_side(fetch_row, range(len(mirrors[0][0])), _WIDTH)
    state.scraped = True
    return _judged(step, state, fetched)


def _answered(step: Step, state: State, request: Request, get: Callable[..., Fetched]) -> Fetched | None:
    """With all its pages. None if upstream has nothing for it."""
    nothing, is_started = step.config.get("empty_status", ()), False

    def get_page(one: Request) -> Fetched:
        nonlocal is_started
        page, is_started = get(state.run, one, **retries), True
        return page

    retries = _retries(step)
    try:
        if "paginate" in step.config:
            from unicli.pipeline.pagination.listing import Listing

            is_alone = not fans_out(step, state.data) and "into" not in step.config
            return Listing(step, state, request, get_page, is_alone=is_alone).read()
        fetched = get_page(request)
    except UnicliError as error:
        # A 403 that stands for a rate limit or a bot check says nothing about the row.
        is_about_the_row = error.drift or type(error) in (AuthRequired, RejectedValue, UpstreamError)
        if is_about_the_row and not is_started and error.details.get("status") in nothing:
            return None
        raise
    return None if fetched.response.reply.status in nothing else fetched


def fans_out(step: Step, data: Any) -> bool:
    """Whether the step makes one request for each row of this data."""
    if step.spec.takes == "rows" or not isinstance(data, list):
        return isinstance(data, list)
    has_lists = any(isinstance(row, list) for row in data[:1])
    return any(
        read.root == "index"
        or (read.variable == "item" and (has_lists or not re.match(_OF_A_LIST, text[read.start :])))
        for _, text, template in step.first_request.templates()
        for read in template.reads
    )


def get_json(run: Run, request: Request, **retries: Any) -> Fetched:
    """The parsed body, or None for an empty answer to a change."""
    response = _send(run, request, retries)
    is_empty = not response.reply.body and (response.reply.status == 204 or request.method != "GET")
    content_type = response.reply.header("content-type")
    answer = None if is_empty else parse_json(response.reply.body, response.url, content_type)
    _take_note(run, request, answer)
    return Fetched(answer, answer, response)


def get_text(run: Run, request: Request, **retries: Any) -> Fetched:
    """The body as text, and as the JSON object that it may be."""
    response = _send(run, request, retries)
    content_type = response.reply.header("content-type").lower()
    is_binary = content_type.startswith(_BINARY_TYPES) and "xml" not in content_type
    text = "" if is_binary else response.text
    if is_binary or "\0" in text[:1024]:
        raise UnsupportedContentType(f"{response.url} gave {content_type or 'binary data'}, not text")
    run.note_source(text, response.url, content_type)
    _take_note(run, request, answer := as_object(text))
    return Fetched(text, answer, response)


def _scope(step: Step, state: State) -> Scope:
    scope = state.scope(state.data if fans_out(step, state.data) else None)
    if len(scope.items) > limits.FAN_OUT:
        raise LimitExceeded(
            f"this would make {len(scope.items):,} requests; the limit is {limits.FAN_OUT:,}",
            suggestion="Put a `limit` step before the fetch.",
        )
    return scope


def _judged(step: Step, state: State, fetched: Sequence[Fetched | None]) -> Any:
    """The step's data, unless upstream turned a request down."""
    results, answers = (
        [one.data if one else ABSENT for one in fetched],
        [one.answer for one in fetched if one],
    )
    state.response = next((one.response.described for one in reversed(fetched) if one), None)
    is_fan_out = fans_out(step, state.data)
    data = results if is_fan_out else results[0]
    if step.config.keys() & {"paginate", "empty_status", "into"}:
        from unicli.pipeline.fan_out import gathered

        data = gathered(step, state, results, is_fan_out=is_fan_out)
    to_change = is_change(state.run, step.method)
    if refused := [(one, refusal) for one in answers if (refusal := refusal_in(one, to_change=to_change))]:
        from unicli.pipeline.answers import judge_refusals

        with blame(step.place("url")):
            judge_refusals(step, state, data, refused, to_change)
    return data


def _retries(step: Step) -> dict[str, Any]:
    return {
        "retries": int(step.config.get("retry", 0)),
        "backoff_seconds": step.config.get("backoff", 1000) / 1000,
    }


def _send(run: Run, request: Request, retries: dict[str, Any]) -> Response:
    wait = run.quiet_until - time.monotonic()
    if wait > limits.RETRY_WAIT_SECONDS:
        raise RateLimited(
            "upstream asks for a long pause before the next request", retry_after=math.ceil(wait)
        )
    if wait > 0:
        run.world.sleep(wait)
    return send(run, request, **retries)


def _take_note(run: Run, request: Request, answer: Any) -> None:
    """Keep the answer to a change as its receipt, and the pause that an answer asks for."""
    if request.method not in SAFE_METHODS:
        run.receipts.append(answer)
    seconds = answer.get("backoff") if isinstance(answer, dict) else None
    # In a record, such as a job's settings, the key is data.
    if type(seconds) in (int, float) and seconds and 0 < seconds < 1e9 and not any(map(is_identity, answer)):
        run.warn(f"upstream asks for a pause of {seconds:g} s between requests")
        with _bucket_lock:
            run.quiet_until = max(run.quiet_until, time.monotonic() + seconds)


def _addresses(step: Step) -> list[tuple[Any, KeyPath]]:
    """The URLs to try in turn, each with its place in the adapter."""
    if mirrors := step.config.get("rotate_urls"):
        return [(url, step.place("rotate_urls", position)) for position, url in enumerate(mirrors)]
    return [(step.config["url"], step.place("url"))]


def _may_be_cached(step: Step, state: State) -> bool:
    """The cache is on disk, so it takes no private response. In a write, it takes only a look-up."""
    run, adapter = state.run, state.run.adapter
    is_private = adapter.strategy != "public" or adapter.document.get("confidentiality", "public") != "public"
    has_login = any(map(is_credential_header, step.config.get("headers", {})))
    if is_private or has_login or run.secrets or adapter.has_secret_arguments:
        return False
    return adapter.effect == "read" or (
        step.only_reads and not all(one.only_reads for one in walk(adapter.steps))
    )


def requests_of(
    step: Step, state: State, headers: dict[str, str], mirror: tuple[Any, KeyPath] | None = None
) -> list[Request]:
    """The step's request, or one for each row if it fans out. `headers` give way to the step's own."""
    config, scope = step.config, _scope(step, state)
    address = mirror or (config["url"], step.place("url"))
    if state.data is not None and not state.looping:
        state.observe_config(step.first_request, scope)
    urls = _urls(step, state, scope, address)
    params, own_headers = _fields(step, "params", state, scope, urls), state.mappings(step, "headers", scope)
    sent = [headers | {name.lower(): value for name, value in own.items()} for own in own_headers]
    payloads = _payloads(step, state, scope, sent[0].get("content-type", "").lower() if sent else "")
    settings = {
        "seconds": config.get("timeout", 0) / 1000 or limits.REQUEST_SECONDS,
        "cache_seconds": config["cache"] if "cache" in config and _may_be_cached(step, state) else 0,
        "capture_cookies": config.get("capture_cookies", False),
    }
    with blame(step.place("charset")):
        return [
            new_request(state.run, step.method, *parts, config.get("charset", ""))._replace(**settings)
            for parts in zip(urls, params, sent, payloads, strict=True)
        ]


def new_request(
    run: Run,
    method: str,
    url: str,
    params: Mapping[str, object],
    headers: Mapping[str, str],
    payload: tuple[str, Any] | None,
    charset: str = "",
) -> Request:
    """`payload` is "json", "form" or "text", and the value to send so. Headers' names are in lower case."""
    kind, value = payload or _NO_PAYLOAD
    if kind == "json" and "json" not in headers.get("content-type", "").lower():
        headers = {**headers, "content-type": "application/json"}
    elif kind:
        headers = {"content-type": FORM_TYPE if kind == "form" else "text/plain", **headers}
    text = to_json(value) if kind == "json" else form_encoded(value) if kind == "form" else value
    if not charset:
        return Request(method, with_query(url, params), headers, text.encode("utf-8", "backslashreplace"))
    from unicli.pipeline.payloads import Charset

    site = Charset(run, charset)
    url = with_query(site.url(url), params, site.query)
    return Request(method, url, headers, site.body(text, headers.get("content-type", "").lower()))


def _urls(step: Step, state: State, scope: Scope, address: tuple[Any, KeyPath]) -> list[str]:
    parts = parse_template(to_text(address[0])).parts
    last = parts[-1] if parts and "params" not in step.config else None

    def escape(before: str, hole: Hole, text: str) -> str:
        escaped = escape_in_url(before, hole, text, ends_url=hole is last)
        if "charset" not in step.config or "?" not in before:
            return escaped
        from unicli.pipeline.payloads import Charset

        return Charset(state.run, step.config["charset"]).query(escaped)

    return state.texts(*address, scope, escape)


def _payloads(step: Step, state: State, scope: Scope, content_type: str) -> Sequence[tuple[str, Any] | None]:
    if step.payload is None or step.method in ("GET", "HEAD"):
        return [None] * len(scope.items)
    if "form" in step.config:
        return [("form", fields) for fields in _fields(step, "form", state, scope)]
    written, at = step.payload, step.place("body")
    if isinstance(written, str):
        from unicli.pipeline.payloads import escape_for, is_text_body

        if is_text_body(written, content_type):
            if escape := escape_for(content_type, written):
                return [("text", text) for text in state.texts(written, at, scope, escape)]
            values = state.values(written, at, scope)
            return [("json", one) if type(one) in (dict, list) else ("text", to_text(one)) for one in values]
    return [None if value is ABSENT else ("json", value) for value in state.values(written, at, scope)]


def _fields(
    step: Step, key: str, state: State, scope: Scope, urls: Sequence[str] = ()
) -> list[dict[str, Any]]:
    """For each row, those of the `params` or of the `form` that have a value."""
    rows: list[dict[str, Any]] = [{} for _ in scope.items]
    repeats = key == "form" or step.config.get("repeat_params")
    follows_links = (
        bool(urls)
        and state.looping
        and any(read.root == "vars" for read in parse_template(to_text(step.config["url"])).reads)
    )
    for name, written in step.config.get(key, {}).items():
        if repeats and isinstance(written, list):
            for fields, values in zip(rows, state.values(written, step.place(key, name), scope), strict=True):
                fields[name] = values
            continue
        text = to_text(written)
        reads = parse_template(text).reads
        # A filter makes "" of nothing. Only a "" that was given, or that the adapter spells out, is meant.
        inputs = [] if "''" in text or '""' in text else [scope.read(one.root, one.path) for one in reads]
        # Upstream's link to the next page knows better than a value that was meant for the first.
        gives_way = follows_links and all(read.root != "vars" for read in reads)
        gives_way = gives_way and f"{name}=" not in to_text(step.config["url"])
        for row, value in enumerate(state.values(text, step.place(key, name), scope)):
            is_unset = value == "" and inputs and all(column[row] in (None, ABSENT) for column in inputs)
            if not (value in (None, ABSENT) or is_unset or (gives_way and name in query_names(urls[row]))):
                rows[row][name] = value if repeats and type(value) is list else to_text(value)
    return rows


def rate_limit(step: Step, state: State) -> Any:
    if not state.run.offline:
        domain = step.config.get("domain", state.run.adapter.site)
        with _bucket_lock:
            now = time.monotonic()
            full_at = max(_bucket_full_at.get(domain, now), now) + 60 / step.config.get("rpm", 60)
            _bucket_full_at[domain] = full_at
        if full_at - now > 60:
            state.run.world.sleep(full_at - now - 60)
    return state.data
