"""Structure without content, for the memory of commands that see private data.

Each value is replaced by its keyed hash, spelled in the value's own pattern: letters stay letters and digits
stay digits. Equal values stay equal, so `heal` can veil today's response too and compare the two as usual.
"""

import hashlib
import re
from functools import lru_cache
from typing import Any

#: Longer lists and objects are cut to this many members.
MEMBERS = 40
_LONGEST_PATTERN = 160
_SCHEME = re.compile(r"https?://")
_WORDS = r"[^\W\d_]{1,40}+(?:[ _:-]{1,2}[^\W\d_]{1,40}+){0,5}"
# Words, with at most one short number among them, as in `ipv4_address` or `volume_24h`.
_FIELD_NAME = re.compile(rf"[@#$_]*{_WORDS}(?:_?\d{{1,3}}(?:_?{_WORDS})?|_)?")


@lru_cache(1024)
def is_field_name(key: str) -> bool:
    """Whether veiling leaves this key as it is. A veiled key never passes."""
    return _FIELD_NAME.fullmatch(key) is not None


class Veil:
    def __init__(self, key: bytes) -> None:
        self._key = key

    def text(self, value: str) -> str:
        words = " ".join(value.split())
        scheme = found.group() if (found := _SCHEME.match(words)) else ""
        pattern = words[len(scheme) : _LONGEST_PATTERN]
        noise = hashlib.shake_128(self._key + words.encode("utf-8", "replace")).digest(len(pattern))
        return scheme + "".join(map(_look_alike, pattern, noise))

    def name(self, key: str) -> str:
        """A key that reads like a field name is structure. Any other, such as an id, is data."""
        if is_field_name(key):
            return key
        veiled = self.text(key)
        return f"{veiled}~" if is_field_name(veiled) else veiled

    def data(self, value: Any) -> Any:
        if isinstance(value, dict):
            members = list(value.items())[: MEMBERS * 5]
            return {self.name(key): self.data(member) for key, member in members}
        if isinstance(value, list):
            return [self.data(member) for member in value[:MEMBERS]]
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, bool):
            return value ^ bool(self._key[0] & 1)
        if isinstance(value, int):
            return int(self.text(str(value)))
        if isinstance(value, float):
            return float(self.text(f"{value:.6f}".rstrip("0").rstrip("."))) if abs(value) < 1e30 else 0.0
        return None


def _look_alike(character: str, noise: int) -> str:
    if character.isdigit():
        return chr(ord("1") + noise % 9)
    if character.isupper():
        return chr(ord("A") + noise % 26)
    if character.isalpha() or not character.isascii():
        return chr(ord("a") + noise % 26)
    return character
