"""Telling a credential from an ordinary value, by its name and its look.

Patterns are kept as text, so that a call compiles only those that it needs.
"""

import re
from functools import lru_cache
from itertools import pairwise

from unicli.hints import Literal

#: `sure` is a name such as `api_key`; `possible` is one such as `key`, where the value decides.
Naming = Literal["sure", "possible", "identifier", "other"]

_SURE_ENDINGS = (
    *("token", "secret", "password", "passwd", "passphrase", "passcode", "authorization", "credential"),
    *("credentials", "apikey", "appkey", "accesskey", "authkey", "privatekey", "subscriptionkey", "jwt"),
    *("sessid", "sesskey", "sessdata", "jsessionid", "csrf", "xsrf", "bearer", "pwd"),
)
_POSSIBLE_WORDS = "key auth oauth pass pw pat sig sign signature sid sess session sessionid hmac otp ticket"
_POSSIBLE = frozenset((*_POSSIBLE_WORDS.split(), "cookie", "cookies", "appid"))
#: As its last word, these make a name one for something about a credential: `TOKEN_URL`, `auth_user`.
_ABOUT_WORDS = """
    url uri host endpoint domain user username name email type kind method mode scope count limit length path
    file dir at in expires expiry expiration ttl start time date lang locale version address symbol
"""
_ABOUT = frozenset(_ABOUT_WORDS.split())
#: These make a token or a key a place in a list, or the name of a record.
_PLACE_WORDS = """
    page paging pagination next prev previous cursor continuation continue resumption sync scroll after before
    marker offset since sort order group partition primary foreign idempotency cache project issue object
"""
_PLACES = frozenset(_PLACE_WORDS.split())
_IDENTIFIER_WORDS = "id ids uid uuid guid sha hash commit ref rev slug address q query search term list"
_IDENTIFIERS = frozenset(_IDENTIFIER_WORDS.split())
_TOKEN_STARTS = ("eyJ", "k-", "k_", "gh", "github_pat_", "xox", "glpat-", "AIza", ":AA", "hf_", "npm_")
_TOKEN_FORMS = (
    r"(?<![A-Za-z0-9])(?:eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|[sr]k_(?:live|test)_\w{8,}|AIza[\w-]{30,}"
    r"|(?:sk-|gh[pousr]_|github_pat_|xox[a-z]-|glpat-|hf_|npm_)(?=[\w-]{0,40}?[A-Za-z0-9]{16})[\w-]+"
    r"|(?:bot)?[0-9]{6,12}:AA[\w-]{30,})"
)


def name_words(name: str) -> list[str]:
    return re.findall("[a-z0-9]+", re.sub("(?<=[a-z0-9])(?=[A-Z])", "_", name).lower())


@lru_cache(1024)
def naming(name: str) -> Naming:
    words = [word.rstrip("0123456789") for word in name_words(name)] or [""]
    if words[-1] in _ABOUT:
        return "identifier" if words[-1] in _IDENTIFIERS else "other"
    joined = [*words, *(one + "key" for one, after in pairwise(words) if after == "key")]
    is_place = any(word.removesuffix("token") in _PLACES for word in words)
    if is_place and not {"access", "api", "auth", "secret", "password", "csrf"} & {*words}:
        return "identifier"
    if words[-1] != "id" and any(word.endswith(_SURE_ENDINGS) for word in joined):
        return "sure"
    if words[-2:] in (["session", "id"], ["app", "id"]):
        return "possible"
    if words[-1] in _IDENTIFIERS:
        return "identifier"
    return "possible" if _POSSIBLE.intersection(words) else "other"


def is_named_credential(name: str, value: str) -> bool:
    """`api_key=abc` and `key=7Qx9mZ2p` are; `key=name`, `token=ETH` and `page_token=7Qx9mZ2p` are not."""
    kind = naming(name)
    if kind == "possible":
        return len(value) >= 8 and not _is_ordinary(value)
    if kind != "sure" or value.lower() in ("", "0", "1", "true", "false", "null", "none", "undefined"):
        return False
    return name.lower() != "token" or not re.fullmatch("[A-Za-z]{1,5}|0x[0-9a-fA-F]{40}", value)


def _is_ordinary(value: str) -> bool:
    """Words, a field's name, a path, a date or a ticket's number."""
    if not value.isascii() or " " in value:
        return True
    if re.search("(?i)secret|token|passw", value):
        return False
    is_name = re.fullmatch(r"[-+]?[A-Za-z_.,:/-]+(?:[-_][0-9]{1,6})?", value) and not is_random(value)
    is_path = value[0] == "/" and not value.endswith("=") and not is_random(value, 24)
    is_number = re.fullmatch("[0-9]{1,10}|[0-9-]{10}", value)
    return bool(is_name and max(map(len, name_words(value)), default=0) < 16) or is_path or bool(is_number)


def is_random(value: str, shortest: int = 12) -> bool:
    """Whether it changes between letters and digits, or between cases, more often than a name does."""
    if len(value) < shortest or " " in value:
        return False
    with_digits = len(re.findall("[A-Za-z](?=[0-9])|[0-9](?=[A-Za-z])", value))
    with_cases = len(re.findall("[a-z](?=[A-Z])|[A-Z](?=[A-Z][a-z])", value))
    return with_digits >= 3 or with_digits + with_cases >= max(4, len(value) / 5)


def is_plain(value: str) -> bool:
    """A number, a date, a host's name or a simple address, which is no credential unless so named."""
    host = r"[a-z0-9-]+(?:\.[a-z0-9-]+)*"
    address = rf"(?:[a-z]+://(?:{host}|\[[0-9a-f:]+\])|{host}\.[a-z]{{2,12}})(?::[0-9]+)?"
    path = r"(?:/[A-Za-z_.-]{0,15}[0-9]{0,4})*"
    return bool(re.fullmatch(rf"[0-9.:+TZ -]{{1,25}}|{address}{path}", value))


def tokens_in(text: str) -> list[str]:
    """Those whose issuer gives them a form of their own, such as a JWT."""
    is_possible = len(text) >= 16 and any(start in text for start in _TOKEN_STARTS)
    return re.findall(_TOKEN_FORMS, text, re.ASCII) if is_possible else []
