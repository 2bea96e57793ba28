"""Finding the secrets in what a run is given, sends and receives."""

import binascii
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice
from urllib.parse import parse_qsl, unquote, urlsplit

from unicli.formats.blocks import BLOCK_BYTES, translated_blocks
from unicli.hints import Any
from unicli.storage.secrets import CREDENTIAL, SENSITIVE, SETTING, Secrets
from unicli.template.values import to_text
from unicli.values.credentials import is_named_credential, is_plain, is_random, naming, tokens_in
from unicli.world.base import Call, Reply

#: The answer to a login is small. In a larger one, only a name that leaves no doubt is looked for.
_SMALL_BYTES = 8192
_MOST_IN_A_REPLY = 100
_CLUES = (
    b"token",
    b"csrf",
    b"xsrf",
    b"secret",
    b"api_key",
    b"apikey",
    b"jwt",
    b"nonce",
    b"sess",
    b"form_key",
)
_LONGEST_CLUE = max(map(len, _CLUES))
_LOWER_CASE = bytes(range(256)).lower()
_NAME_CHARACTERS = b"abcdefghijklmnopqrstuvwxyz0123456789_-"
_FORGERY_GUARD = (
    r"(?i)[cx]srf|authenticity|(?:verification|form|security)_?token|^_token$|sesskey|nonce$|^form_key$"
)
_SESSION_IN_A_LINK = r"(?i)sessid$|^jsessionid$"
_GRANT = r"(?i)(?:access|refresh|auth|session|api|bearer|(?<![a-z])id)[_-]?token|client_?secret|api_?key|jwt$"
_VALUE = r"""(?:[\w.~+/=:%|$!*-]|\\/|\\u00[0-9a-fA-F]{2}|&#\w{2,4};){8,}+"""
_UUID = r"\w{8}(?:-\w{4}){3}-\w{12}"
_QUOTE = r"""(?:\\?["']|&quot;|&#34;)"""
#: A member of JSON or of a script, a pair of a form, an element of XML; then `input` and `meta` of HTML.
_PAIRS = (
    rf"(?<![\w-])(?P<name>[\w-]{{1,64}}+)(?:{_QUOTE}?\s{{0,4}}[:=]\s{{0,4}}{_QUOTE}|=|>)(?P<value>{_VALUE})",
    rf"\b(?:name|id)={_QUOTE}?(?P<name>[\w-]{{1,64}}+)[^<>]{{0,200}}?\b(?:value|content)={_QUOTE}?(?P<value>{_VALUE})",
    rf"\b(?:value|content)={_QUOTE}?(?P<value>{_VALUE})[^<>]{{0,200}}?\bname={_QUOTE}?(?P<name>[\w-]{{1,64}})",
)


class Spotter:
    """Tells `secrets` of each one. `came_from_upstream` says whether an earlier reply held a value."""

    def __init__(self, secrets: Secrets, came_from_upstream: Callable[[str], bool] = lambda _: False) -> None:
        self._secrets = secrets
        self._came_from_upstream = came_from_upstream

    def argument(self, name: str, value: Any, *, is_secret: bool) -> None:
        if is_secret:
            for one in (value, *(value if isinstance(value, list) else ())):
                self._secrets.add(f"args.{name}", to_text(one))
        else:
            self._data("args", name, value)

    def setting(self, source: str, name: str, value: str) -> None:
        """An environment variable or a saved cookie: private, though it may be just a host or a name."""
        value, label = value.strip(), f"{source}.{name}"
        is_url = "://" in value
        is_identifier = naming(name) == "identifier" and name.lower() != "id"
        if is_named_credential(name, value) or (tokens_in(value) and not is_url):
            self._secrets.add(label, value)
        elif is_plain(value) or len(value) < 8:
            self._secrets.make_private()
            if source == "env":  # so that a recording replays under another value
                self._secrets.add(label, value, SETTING)
        else:
            is_credential = is_random(value) and not is_identifier and not is_url
            self._secrets.add(label, value, CREDENTIAL if is_credential else SENSITIVE)
        if is_url:
            self.url(value)
        elif source == "cookie":  # A signed cookie's session id is often shown without its signature.
            for part in re.split("[.:|&]", unquote(value)):
                if is_random(part, 20):
                    self._secrets.add(label, part, SENSITIVE)

    def url(self, url: str) -> None:
        try:
            parts = urlsplit(url.strip())
        except ValueError:
            return
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        if password or user:
            self._secrets.add("url.password", password or user)
        if password and is_random(user):
            self._secrets.add("url.user", user)
        path, _, parameters = parts.path.partition(";")
        for pairs in (parts.query, parts.fragment, parameters):
            for name, value in parse_qsl(pairs) if "=" in pairs else ():
                self._pair("url", name, value)
        before = parts.hostname or ""
        for segment in map(unquote, path.split("/")):
            stem = segment.partition(".")[0]
            is_announced = len(stem) >= 16 and re.search(r"hooks?\b|\b(?:token|(?:api)?key|secret)$", before)
            if is_announced and is_random(stem) and not self._came_from_upstream(stem):
                self._secrets.add("url.path", stem)
            self._unnamed("url.path", segment)
            before += f"/{segment}"

    def call(self, call: Call) -> None:
        if call.kind == "exec":
            return
        if "://" in call.target:
            self.url(call.target)
        if call.kind == "browser":
            if call.verb == "type" and "passw" in call.target.lower():
                self._secrets.add("typed.password", json.loads(call.body).get("text", ""))
            self._tokens("script", call.body.decode("utf-8", "replace"))
            return
        for name, value in call.headers:
            if name not in ("accept", "user-agent", "content-type"):
                self._header(name.lower(), value)
        if call.body and call.verb != "WRITE":
            self._body(call.body.decode("utf-8", "replace"))

    def reply(self, call: Call, reply: Reply) -> None:
        """What upstream hands out is masked where it is stored. The caller may see it until it is used."""
        found = list(islice(_handed_out(call, reply, bool(self._secrets)), _MOST_IN_A_REPLY))
        sent = unquote(call.target) + call.body.decode("utf-8", "replace") if found else ""
        for source, name, value in found:
            if value in sent:
                continue
            if source == "cookie" and self._secrets:
                self.setting(source, name, value)
            else:
                # A key in a page, or in a long list, is shown to every visitor.
                is_answer = len(reply.body) <= _SMALL_BYTES and "html" not in reply.header("content-type")
                is_grant = source != "cookie" and is_answer and bool(re.search(_GRANT, name))
                self._secrets.add(f"{source}.{name}", value, SENSITIVE, is_private=is_grant)

    def _header(self, name: str, value: str) -> None:
        if name == "cookie":
            for key, _, text in (pair.strip().partition("=") for pair in value.split(";")):
                if not self._came_from_upstream(text):
                    self.setting("cookie", key, text)
            return
        scheme, _, token = value.rpartition(" ")
        if scheme.lower() == "basic":
            with suppress(ValueError):
                user, _, password = binascii.a2b_base64(token).decode().partition(":")
                self._secrets.add("header.password", password or user)
        if scheme.lower() in ("basic", "bearer") or is_named_credential(name, token):
            if not (re.search(_FORGERY_GUARD, name) and self._came_from_upstream(token)):
                self._secrets.add(f"header.{name}", token)
        elif naming(name) != "identifier":
            self._pair("header", name, value)

    def _body(self, text: str) -> None:
        try:
            self._data("body", "", json.loads(text))
        except (ValueError, RecursionError):
            is_form = not re.search(r"[\s<]", text)
            for name, value in parse_qsl(text) if is_form else _pairs_in(text):
                self._pair("body", name, value)
            self._tokens("body", "" if is_form else text)

    def _data(self, source: str, name: str, value: Any) -> None:
        if isinstance(value, dict):
            for key, member in value.items():
                self._data(source, str(key), member)
        elif isinstance(value, list):
            for element in value:
                self._data(source, name, element)
        elif type(value) in (str, int):
            self._pair(source, name, str(value))
            if source == "body" and name == "query" and "{" in str(value):  # GraphQL
                for pair in re.findall(r'(\w{1,64}): ?"([^"\\]+)"', value):
                    self._pair(source, *pair)

    def _pair(self, source: str, name: str, value: str) -> None:
        label = f"{source}.{name}"
        if is_named_credential(name, value):
            # A place in a list, a signed link and a form's guard are upstream's own, and prove no login.
            is_grant = re.search(_GRANT, name) or re.search("(?i)passw|secret", name)
            is_handed_back = not is_grant and self._came_from_upstream(value)
            if not is_handed_back or (self._secrets.knows(value) and not re.search(_FORGERY_GUARD, name)):
                self._secrets.add(label, value)
        elif "://" in value:
            for url in re.findall(r"\b[a-z]{2,12}://\S+", value):
                self.url(url)
        elif naming(name) != "identifier":
            self._unnamed(label, value)
        elif not value.startswith("eyJ"):  # a cursor may be a JWT
            self._tokens(label, value)

    def _unnamed(self, label: str, value: str) -> None:
        """A long random text in both cases may be a token or an id, so it is kept out of files only."""
        self._tokens(label, value)
        is_long_word = len(value) >= 32 and re.fullmatch(r"[\w-]+", value)
        has_both_cases = value not in (value.lower(), value.upper())
        # A short `code` is a product's or a country's. A long one is OAuth's, or a key.
        is_long_code = label.endswith(".code") and re.fullmatch(rf"(?!{_UUID})[\w+/=-]{{32,}}", value)
        if (
            ((is_long_word and has_both_cases) or is_long_code)
            and is_random(value)
            and not self._came_from_upstream(value)
        ):
            self._secrets.add(label, value, SENSITIVE)

    def _tokens(self, label: str, text: str) -> None:
        for token in tokens_in(text):
            if self._secrets.knows(token) or not self._came_from_upstream(token):
                self._secrets.add(label, token)


def _handed_out(call: Call, reply: Reply, is_private: bool) -> Iterator[tuple[str, str, str]]:
    """The source, name and value of each cookie and token in a reply."""
    for name, value in reply.headers:
        if name == "set-cookie":
            name, _, value = (part.strip() for part in value.partition(";")[0].partition("="))
            if len(value) >= 8 and (is_private or _may_be_a_session(name, value)):
                yield "cookie", name, value
        elif name == "location":
            yield from (("token", *pair) for pair in _certain_pairs(value.encode("utf-8", "replace")))
        elif name.endswith(("token", "authorization", "key")) and naming(name) == "sure" and len(value) >= 8:
            yield "header", name, value.rpartition(" ")[2]
    yield from (("token", *pair) for pair in _certain_pairs(reply.body))
    may_be_a_login = is_private or call.verb != "GET"
    if len(reply.body) <= _SMALL_BYTES and (may_be_a_login or b"token" in reply.body):
        text = reply.body.decode("utf-8", "replace")
        pairs = list(_pairs_in(text))
        counts = Counter(name for name, _ in pairs)
        for name, value in pairs if may_be_a_login or not re.search(r"\[\s*\{", text) else ():
            is_sure = naming(name) == "sure"
            if counts[name] == 1 and is_named_credential(name, value) and (is_sure or is_random(value)):
                yield "token", name, value


def _may_be_a_session(name: str, value: str) -> bool:
    """Otherwise it is a setting, such as a region, which upstream's data may well hold too."""
    return is_named_credential(name, value) or not (value.replace("-", "").isalpha() or is_plain(value))


def _certain_pairs(body: bytes) -> Iterator[tuple[str, str]]:
    """Only the text around a clue is read, since a plain search is far quicker than a pattern."""
    seen = set()
    for at in _clues_in(body):
        start = max(at - 40, 0)
        start += len(body[start:at].lower().rstrip(_NAME_CHARACTERS))
        written = body[start : at + 40]
        name = written[: len(written) - len(written.lower().lstrip(_NAME_CHARACTERS))].decode()
        for value in _values_at(body, start, name) if _is_certain(name) else ():
            is_count = name.lower().endswith("nonce") and re.fullmatch(r"\d+|0x\w+", value)  # in a ledger
            if value not in seen and _is_issued(value) and not is_count:
                seen.add(value)
                yield name, value


def _clues_in(body: bytes) -> Iterator[int]:
    """Where each clue stands, in either case."""
    find: Callable[[bytes, bytes, int], int] = bytes.find
    if len(body) > BLOCK_BYTES:
        import stringzilla

        find = stringzilla.find
    places: dict[bytes, list[int]] = {clue: [] for clue in _CLUES}
    for number, block in enumerate(translated_blocks(body, _LOWER_CASE, _LONGEST_CLUE)):
        for clue, found in places.items():
            at = -1
            while 0 <= (at := find(block, clue, at + 1)) < BLOCK_BYTES:
                found.append(number * BLOCK_BYTES + at)
    return chain.from_iterable(places.values())


@lru_cache(256)
def _is_certain(name: str) -> bool:
    is_telling = any(re.search(pattern, name) for pattern in (_GRANT, _FORGERY_GUARD, _SESSION_IN_A_LINK))
    # A caller's own `nonce` or `form_key` is no credential, so `naming` is not sure of them.
    return is_telling and (naming(name) == "sure" or name.lower().endswith(("nonce", "form_key")))


def _values_at(body: bytes, start: int, name: str) -> Iterator[str]:
    """What is given for the name at `start`: straight after it, or in another attribute of its tag."""
    after = body[start : start + _SMALL_BYTES].decode("latin-1")
    if match := re.match(_PAIRS[0], after, re.ASCII):
        yield _unescaped(match["value"])
    elif (opening := body.rfind(b"<", max(start - 400, 0), start)) >= 0:
        tag = body[opening:start].decode("latin-1") + after.partition(">")[0]
        yield from (value for key, value in _pairs_in(tag[:1024]) if key == name)


def _is_issued(value: str) -> bool:
    """As opposed to an example's `YOUR_API_KEY`, or the name of a header or a variable."""
    return (
        is_random(value)
        or not re.fullmatch(r"[A-Za-z_.$*/-]+", value)
        or bool(re.search(r"[a-z]{16}", value))
    )


def _pairs_in(text: str) -> Iterator[tuple[str, str]]:
    for pattern in _PAIRS if "<" in text else _PAIRS[:1]:
        for match in re.finditer(pattern, text, re.ASCII):
            yield match["name"], _unescaped(match["value"])


def _unescaped(value: str) -> str:
    if "&" in value:
        from html import unescape

        value = unescape(value)
    return str(json.loads(json.dumps(value).replace("\\\\", "\\"))) if "\\" in value else value
