"""From a response's bytes to text or JSON, with an error that says what came instead."""

import json
import re
from contextlib import suppress

from unicli import limits
from unicli.errors import AuthRequired, ChallengeRequired, LimitExceeded, ParseError, UnicliError
from unicli.formats.blocks import translated_blocks
from unicli.hints import Any
from unicli.template.sizes import check_size

#: From this size on, jiter saves more time than its import takes.
_LONG_JSON = 256 * limits.KIB
_NUMBER_SHAPES = bytes.maketrans(b"123456789E", b"000000000e")
#: With fewer digits than this, and at most two in its exponent, a number is finite.
_MANY_DIGITS = b"0" * 200
_LARGE_EXPONENT = rb"e(?<=0e)\+?000+[\s,\]}]"
_CHARSET = r"""(?i);\s*charset\s*=\s*["']?([\w.:-]+)"""
_XML_ENCODING = r"""\s*<\?xml\s[^>]*?encoding\s*=\s*["']([\w.:-]+)"""
_CHALLENGE = (
    r"(?i)<title>\s*(just a moment|attention required|verify you are human|are you a robot|security check)"
    r"|id=[\"']?(challenge-form|cf-challenge|px-captcha)|captcha-delivery\.com"
)


def decode_body(body: bytes, content_type: str) -> str:
    """As a browser reads it. UTF-8, which nearly everything is, does not load the HTML library."""
    label = _declared_encoding(body, content_type)
    if label == "utf-8" or (not label and b"\x1b$" not in body):  # ISO-2022-JP passes for UTF-8
        with suppress(UnicodeDecodeError):
            return body.removeprefix(b"\xef\xbb\xbf").decode()
    import turbohtml.detect  # which registers the `whatwg-` codecs

    check_size(body.count(b"<"), limits.MARKUP_TAGS, "the document has {} tags")
    try:
        page = turbohtml.parse(body, encoding=label, detect_encoding=True)
    except LookupError:  # a browser passes over a label that it does not know
        page = turbohtml.parse(body, detect_encoding=True)
    return body.decode(f"whatwg-{page.encoding}", "replace").removeprefix("\ufeff")


def _declared_encoding(body: bytes, content_type: str) -> str | None:
    """What the header or an XML declaration names. What is neither markup nor text is UTF-8."""
    start = body[:256].decode("latin-1")
    named = "=" in content_type and re.search(_CHARSET, content_type)
    if named := named or ("<?xml" in start and re.match(_XML_ENCODING, start)):
        label = named[1].lower()
        # What can be read as ASCII is not UTF-16, whatever it says. .NET services often say so.
        return None if label.startswith("utf-16") and "\0" not in start else label
    return None if start.lstrip().startswith("<") or content_type.lower().startswith("text/") else "utf-8"


def parse_json(content: str | bytes, source: str, content_type: str = "") -> Any:
    """Bytes are read as `decode_body` reads them."""
    if isinstance(content, bytes) and _declared_encoding(content, content_type) not in ("utf-8", None):
        content = decode_body(content, content_type)
    check_json(content)
    if len(content) > _LONG_JSON:
        import jiter

        # What it refuses may still be read below: half a surrogate pair, NaN, another encoding.
        with suppress(ValueError):
            raw = content.encode() if isinstance(content, str) else content
            if not _may_overflow(raw):
                return jiter.from_json(raw, allow_inf_nan=False)
    text = decode_body(content, content_type) if isinstance(content, bytes) else content
    try:
        return json.loads(text, parse_constant=lambda _: None, parse_float=_finite)
    except RecursionError:
        raise LimitExceeded(f"the JSON from {source} is nested too deeply") from None
    except json.JSONDecodeError as error:
        raise unexpected(text, "JSON", source, str(error)) from None
    except ValueError:
        raise LimitExceeded(f"the JSON from {source} has an integer with too many digits") from None


def check_json(content: str | bytes) -> None:
    if len(content) > limits.JSON_VALUES:
        import stringzilla

        raw = content.encode("utf-8", "replace") if isinstance(content, str) else content
        count = sum(stringzilla.count(raw, mark) for mark in ",[{")
        check_size(count, limits.JSON_VALUES, "the JSON has {} values")


def _may_overflow(raw: bytes) -> bool:
    """Whether a number may be too large for a float. jiter would give an infinity for it."""
    from stringzilla import contains

    for shapes in translated_blocks(raw, _NUMBER_SHAPES, 2 * len(_MANY_DIGITS)):
        has_exponent = contains(shapes, b"0e000") or contains(shapes, b"0e+000")  # or a hash that looks so
        if contains(shapes, _MANY_DIGITS) or (has_exponent and re.search(_LARGE_EXPONENT, shapes)):
            return True
    return raw[-1:].isdigit()


def check_markup(text: str) -> None:
    check_size(text.count("<"), limits.MARKUP_TAGS, "the document has {} tags")


def _finite(digits: str) -> float | None:
    """JSON has no way to write an infinity back, so one is null, as in JavaScript."""
    number = float(digits)
    return number if number - number == 0 else None


def unexpected(text: str, expected: str, source: str, problem: str) -> UnicliError:
    """The failure for a body that is not what the step reads."""
    if wall := barrier(text, source):
        return wall
    if re.match(r"(?is)\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html|head|body)", text):
        title = re.search(r"(?i)<title[^<>]*>([^<]{1,120})(?![^<\s])", text)  # half a secret is not masked
        problem = "it is an HTML page" + (f" titled {title[1].strip()!r}" if title else "")
    return ParseError(f"{source} did not give {expected}: {problem}", expected=expected, found=text)


def barrier(text: str, source: str) -> AuthRequired | None:
    """The failure for a page that is a bot check or a login form, which no patch can cure."""
    if challenge := bot_check(text, source):
        return challenge
    asks_password = re.search(r"""(?i)<input[^<>]*type\s*=\s*["']?password""", text)
    # Many ordinary pages keep a login box in a corner, so a long page must also say so in its title.
    says_so = re.search(r"(?i)<title[^<>]*>[^<]*(log ?in|sign ?in|log ?on|登录|登入)", text)
    if (asks_password and (says_so or text.count("<") < 150)) or (says_so and len(text) < 2000):
        return AuthRequired(f"{source} answered with a login page")
    return None


def bot_check(text: str, source: str) -> ChallengeRequired | None:
    if len(text) < 100_000 and re.search(_CHALLENGE, text):
        return ChallengeRequired(f"{source} answered with a bot check")
    return None
