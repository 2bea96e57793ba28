"""Keeping secrets out of everything that is printed or stored."""

import binascii
import json
import re
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from urllib.parse import quote, quote_plus, unquote, unquote_plus

from unicli.hints import Any

#: A shorter value, such as the cookie `lang=en`, is too likely to be an innocent part of upstream's data.
_SHORTEST_IN_DATA = 8
_SHORTEST = 3
_LONGEST_ESCAPE = 16
#: The marks that each way of putting a value into a URL leaves as they are.
_LEFT_UNESCAPED = ("", "/", "!'()*", "!$'()*,/:@", "!$'()*,/:@%&+;=", "!$%&'()*+,/:;=?@[]|")
PLACEHOLDER_PREFIX = "__SECRET_"
#: With more secrets than this, as when each of many pages has its own token, a text is indexed first.
_FEW = 32

#: How far a value is masked. A setting, such as a host: in requests, messages and traces.
SETTING = 1
#: What may be a credential: also in the responses and rows that are stored.
SENSITIVE = 2
#: A credential: also in the rows that the caller gets.
CREDENTIAL = 3


def placeholder(name: str) -> str:
    """Spelled so that it passes through a URL, a header or JSON unchanged."""
    return f"{PLACEHOLDER_PREFIX}{re.sub('[^A-Za-z0-9]', '_', name)}__"


class Secrets:
    """The secrets that one run has met, such as `env.API_KEY` or `cookie.session`."""

    def __init__(self, stand_ins: Iterable[str] = ()) -> None:
        #: In a replay, the placeholders of the secrets that the recorded run had.
        self.stand_ins = frozenset(stand_ins)
        self._known: dict[str, _Secret] = {}
        self._is_private = False

    def __bool__(self) -> bool:
        """Whether any is the user's own, as opposed to what a site hands to every visitor."""
        return self._is_private

    @property
    def placeholders(self) -> list[str]:
        return sorted({*(secret.placeholder for secret in self._known.values()), *self.stand_ins})

    def make_private(self) -> None:
        self._is_private = True

    def knows(self, value: str) -> bool:
        return value in self._known

    def add(self, name: str, value: str, level: int = CREDENTIAL, *, is_private: bool = True) -> None:
        """A value that is known already keeps its name, and its level can only rise."""
        value = value.strip()  # a header loses the line break that a key read from a file often ends in
        if PLACEHOLDER_PREFIX in value:
            return
        self._is_private = self._is_private or is_private
        if len(value) >= _SHORTEST:
            secret = self._known.setdefault(value, _Secret(value, placeholder(name), level))
            secret.level = max(secret.level, level)

    def add_charset(self, charset: str) -> None:
        """Have those that are known masked also as that charset spells them."""
        for secret in self._known.copy().values():
            try:
                raw = secret.value.encode(charset)
            except UnicodeEncodeError:
                continue
            if secret.value.isascii():
                continue
            for form in (raw.decode("utf-8", "surrogateescape"), quote(raw), quote_plus(raw, safe="*")):
                self._known.setdefault(form, _Secret(form, secret.placeholder, secret.level))

    def mask(self, value: Any) -> Any:
        """Text, bytes or JSON-like data of our own making, with a placeholder for each secret."""
        return self._mask(value, SETTING, _SHORTEST)

    def mask_data(self, value: Any) -> Any:
        """The same for storing what upstream sent, where a very short secret cannot be told from data."""
        return self._mask(value, SENSITIVE, _SHORTEST_IN_DATA)

    def mask_header(self, value: str) -> str:
        """Of a response. A replay has to follow its links, so a setting stays."""
        return str(self._mask(value, SENSITIVE, _SHORTEST))

    def mask_credentials(self, rows: Any) -> Any:
        """For the rows that the caller asked for."""
        return self._mask(rows, CREDENTIAL, _SHORTEST_IN_DATA)

    def restored(self, body: bytes) -> bytes:
        """A recorded body with the harmless values that are at hand, such as a user's name, put back."""
        for secret in self._known.copy().values():
            if secret.level == SENSITIVE and re.fullmatch(r"[\w.@/:-]+", secret.value, re.ASCII):
                body = body.replace(secret.placeholder.encode(), secret.value.encode())
        return body

    def _mask(self, value: Any, level: int, shortest: int) -> Any:
        known = self._known.copy().values()
        secrets = [secret for secret in known if secret.level >= level and len(secret.value) >= shortest]
        if not secrets:
            return value
        # A plain search for each form is far quicker than one pattern of them all, and few are ever there.
        everything = "\0".join(_texts_in(value, []))
        if len(secrets) > _FEW:
            endings = {"", *(word[-8:] for word in re.findall("[A-Za-z0-9]{8,}", everything))}
            secrets = secrets[:_FEW] + [secret for secret in secrets[_FEW:] if secret.ending in endings]
        secrets.sort(key=lambda secret: -len(secret.value))
        found = [(pattern, one.placeholder) for one in secrets if (pattern := one.pattern_for(everything))]
        if not found:
            return value
        # Groups would keep the engine from skipping ahead, so whose a match is gets settled afterwards.
        patterns = [(re.compile(pattern), name) for pattern, name in found]

        def name_of(match: re.Match[str]) -> str:
            return next(name for pattern, name in patterns if pattern.match(match.string, match.start()))

        return _rewritten(value, partial(re.compile("|".join(pattern for pattern, _ in found)).sub, name_of))


class _Secret:
    def __init__(self, value: str, placeholder: str, level: int) -> None:
        self.value, self.placeholder, self.level = value, placeholder, level

    @cached_property
    def _readings(self) -> dict[str, list[str]]:
        """The value, and what a server may decode it to; each with the words that no escaping changes."""
        bare = self.value.strip('"')
        decoded = (one for one in (bare, unquote(bare), unquote_plus(bare)) if len(one) >= _SHORTEST_IN_DATA)
        return {one: re.findall("[A-Za-z0-9]+", one) for one in (self.value, *decoded)}

    @cached_property
    def _spellings(self) -> list[str]:
        return sorted(set().union(*map(_spellings, self._readings)), key=len, reverse=True)

    @cached_property
    def ending(self) -> str:
        """Of its longest word, if that is long. An escape runs into a word's start, never into its end."""
        return str(max(re.findall("[A-Za-z0-9]{8,}", unquote(self.value)), key=len, default="")[-8:])

    def pattern_for(self, text: str) -> str:
        """Matches the ways in which the text may spell it; empty if there is none."""
        alternatives = [_alternative(form) for form in self._spellings if form in text]
        for reading, words in self._readings.items():
            is_telling = not reading.isalnum() and sum(map(len, words)) >= _SHORTEST_IN_DATA
            if is_telling and max(words, key=len) in text and all(word in text for word in words):
                alternatives.append(_however_escaped(reading))
        return "|".join(alternatives)


def _however_escaped(value: str) -> str:
    """Its letters and digits, with the marks between them in any layers of URL, JSON or HTML escaping."""
    first, *rest = re.split("([^A-Za-z0-9]+)", re.sub(r"\A[^A-Za-z0-9]+|[^A-Za-z0-9]+\Z", "", value))
    pattern = first
    for marks, word in zip(rest[::2], rest[1::2], strict=True):
        plain, longest = re.escape(marks), _LONGEST_ESCAPE * len(marks.encode("utf-8", "replace"))
        pattern += rf"(?>(?:{plain}|[{plain}]*[%\\&][\w%\\&#;{plain}]{{1,{longest}}}?){word})"
    return pattern


def _is_long_number(value: Any) -> bool:
    return type(value) is int and value >= 10 ** (_SHORTEST_IN_DATA - 1)


def _texts_in(value: Any, texts: list[str]) -> list[str]:
    if isinstance(value, str):
        texts.append(value)
    elif _is_long_number(value):
        texts.append(str(value))
    elif isinstance(value, bytes):
        texts.append(value.decode("utf-8", "surrogateescape"))
    elif isinstance(value, dict | list | tuple):
        for member in (*value, *value.values()) if isinstance(value, dict) else value:
            if type(member) is str:
                texts.append(member)
            else:
                _texts_in(member, texts)
    return texts


def _rewritten(value: Any, mask: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return mask(value)
    if _is_long_number(value):  # a secret only as a whole: its digits may be part of any longer number
        masked = mask(str(value))
        return masked if masked[0] == masked[-1] == "_" else value
    if isinstance(value, bytes):
        return mask(value.decode("utf-8", "surrogateescape")).encode("utf-8", "surrogateescape")
    if isinstance(value, dict):
        return {_rewritten(key, mask): _rewritten(member, mask) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_rewritten(element, mask) for element in value)
    return value


def _alternative(form: str) -> str:
    """A short secret is masked only where it is a word of its own."""
    escaped = re.escape(form)
    return escaped if len(form) >= _SHORTEST_IN_DATA else rf"(?<![A-Za-z0-9]){escaped}(?![A-Za-z0-9])"


def _spellings(value: str) -> set[str]:
    raw = value.encode("utf-8", "replace")
    spellings = {value} if value.isascii() and value.isalnum() else _escaped(value, raw)
    if len(value) >= _SHORTEST_IN_DATA:
        spellings |= {raw.hex(), raw.hex().upper()}
        # Inside a longer base64 text, the spelling depends on the offset at which the secret starts.
        for offset in range(3):
            encoded = binascii.b2a_base64(b"\0" * offset + raw, newline=False).decode()
            encoded = encoded[(0, 2, 3)[offset] : (offset + len(raw)) * 4 // 3]
            for plus, slash in ("+/", "-_", ("%2B", "%2F"), ("+", "\\/")):
                spellings.add(encoded.replace("+", plus).replace("/", slash))
    return spellings


def _escaped(value: str, raw: bytes) -> set[str]:
    in_json = json.dumps(value)[1:-1]
    return {
        *(value, in_json, in_json.replace("/", "\\/"), json.dumps(value, ensure_ascii=False)[1:-1]),
        *(quote(raw, safe=safe) for safe in _LEFT_UNESCAPED),
        *(quote_plus(raw), quote_plus(raw, safe="*"), value.replace("&", "&amp;")),
    }
