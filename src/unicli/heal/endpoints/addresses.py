"""The addresses that an answer names: in links and forms, in scripts, in data and in prose."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urljoin, urlsplit

from unicli import limits
from unicli.errors import UnicliError
from unicli.formats.bodies import decode_body
from unicli.heal.credentials import is_credential
from unicli.heal.endpoints.probes import actions_in
from unicli.world.base import Pairs, Reply

ASSET = re.compile(r"(?i)\.(css|m?js|map|png|jpe?g|gif|svg|ico|webp|woff2?|ttf|dtd|pdf|zip|gz|mp[34])$")
_IN_PROSE = re.compile(r"(?:https?://[\w.:\[\]-]+|(?<![\w<./-]))/(?!/)[\w{:<][\w./{}:%~@+?=&\[\]-]{0,300}")
_TEXT = r"""["'`](?:[\w./:?=&%@~{}\[\]-]|\$\{[^{}`]{1,60}\}){1,200}+["'`]"""
_OPERAND = r"[\w$.]{1,60}+(?:\([\w$., ]{0,60}\))?"
_SUM = re.compile(rf"(?:\b\d{{1,3}}\s?\+\s?)?{_TEXT}(?:\s{{0,9}}\+\s{{0,9}}(?:{_TEXT}|{_OPERAND})){{0,20}}")
_NO_PATH = re.compile(r"\W(#|(application|text|image|multipart)/)")
_SENT_ALONG = re.compile(r"\s*,\s*(?:\{[^{}]{0,80}?(?:params|query|data)\s*:\s*)?\{([^{}]{1,400})\}")
#: As routers and URI templates write one.
_PLACEHOLDER = re.compile(r"/:([A-Za-z]\w*)|\{/(\w+)\}")
_REFRESH = re.compile(r"""(?i)<meta\b[^<>]{0,80}?\bcontent=["']?\s*\d+\s*;\s*url\s*=\s*['"]?([^"'<>\s]+)""")
#: A dashboard's links may act on a GET, with more verbs than a probe always refuses.
_MAY_ACT = re.compile(
    r"(?i)/(re(queue|try|run|build|load|index|fresh|store|sume)|stop|pause|empty|flush|clean|prune"
    r"|start|sync)([_-]?all)?(/|$)"
)
_MOST = 3000


class Address(NamedTuple):
    #: From the site's root. `{name}` stands for a value.
    path: str
    #: A name with no value is one that may be sent. For a path's `{name}`, the value is an example.
    parameters: Pairs = ()
    #: What is said of it, such as a link's text.
    label: str = ""
    #: Whether it is a text of a script, which may put a base before it.
    is_partial: bool = False


def addresses_in(url: str, reply: Reply) -> list[Address]:
    """Those on the origin of `url`, which gave this reply."""
    with suppress(UnicliError):
        return list(dict.fromkeys(filter(None, _all_in(url, reply))))[:_MOST]
    return []


def _all_in(url: str, reply: Reply) -> list[Address | None]:
    kind = reply.header("content-type")
    text = decode_body(reply.body[: 4 * limits.MIB], kind)
    found = [address_of(url, one) for one in re.findall(r"<([^<>]*)>", reply.header("link"))]
    is_code = "script" in kind or urlsplit(url).path.endswith("js")
    if not is_code and re.search(r"(?i)<(a|form|html|script|meta|i?frame)\b", text[: 64 * limits.KIB]):
        text, links = _of_page(url, text)
        found, is_code = found + links, True
    elif not is_code:
        found += [address_of(url, one) for one in in_prose(text.replace("<loc>", " "))[:_MOST]]
    for written in dict.fromkeys(_texts(text.replace("\\/", "/"))):
        # A script is not where its page is, so its relative addresses are taken from the root.
        address = address_of(urljoin(url, "/") if is_code else url, written)
        found.append(address and address._replace(is_partial=is_code))
    return found


def in_prose(text: str) -> list[str]:
    return list(dict.fromkeys(one.rstrip(".:?") for one in _IN_PROSE.findall(text.replace("\\/", "/"))))


def is_harmless(name: str, value: str) -> bool:
    """Whether upstream's words can be neither a template nor a secret."""
    is_plain = re.fullmatch(r"[\w$\[\].:-]{1,60}=[\w .,:+-]{0,40}", f"{name}={value}")
    return bool(is_plain) and not is_credential(name, value or name)


def refresh_in(reply: Reply) -> str:
    """Where a page sends the browser on to, as static sites do in place of a redirect."""
    found = _REFRESH.search(reply.body[: 16 * limits.KIB].decode("utf-8", "replace"))
    return found[1] if found else ""


def _of_page(url: str, html: str) -> tuple[str, list[Address | None]]:
    """The text of its scripts, and what it links to."""
    from unicli.formats.extract import base_of, parse_page

    page = parse_page(html)
    base, found = base_of(page, url), [address_of(url, one) for one in _REFRESH.findall(html)]
    for node in page.select("[href], [src], [data-url], [spec-url]")[:_MOST]:
        written = next(filter(None, map(node.attr, ("href", "src", "data-url", "spec-url"))), "")
        found.append(address_of(base, written, (node.text or "").strip()[:80]))
    for form in page.select("form:not([method=post i])"):
        names = [(one.attr("name") or "", one.attr("value") or "") for one in form.select("[name]")]
        for menu in form.select("select[name]"):
            names += [(menu.attr("name") or "", one.attr("value") or "") for one in menu.select("option")]
        address = address_of(base, form.attr("action") or "")
        found.append(address and address._replace(parameters=tuple(names)))
    is_own = urlsplit(base).netloc == urlsplit(url).netloc
    return "\n".join(one.text or "" for one in page.select("script")), found if is_own else []


def _texts(code: str) -> Iterator[str]:
    """Quoted paths. What a script puts into one becomes `{name}`, and what it sends along `{?name}`."""
    code = re.sub(r"\.concat\(([^()]{1,200})\)", lambda call: "+" + call[1].replace(",", "+"), code)
    for found in _SUM.finditer(code):
        if re.search(r"/|\.(json|ya?ml)\b", found[0]) and not _NO_PATH.match(found[0]):
            parts = (
                one[1:-1] if one[0] in "\"'`" else one if one.isdecimal() else "${" + one + "}"
                for one in re.findall(f"{_TEXT}|{_OPERAND}", found[0])
            )
            text = re.sub(r"\$\{.*?(\w*)\W*?\}", r"{\1}", "".join(parts))
            sent = _SENT_ALONG.match(code, found.end())
            names = re.findall(r"(?:^|,)\W*(\w+)", sent[1]) if sent else []
            yield re.sub(r"^\{\w*\}", "", text) + ("{?" + ",".join(names) + "}") * bool(names)


def address_of(base: str, written: str, label: str = "") -> Address | None:
    with suppress(ValueError):
        new = urlsplit(urljoin(base, _PLACEHOLDER.sub(r"/{\1\2}", written.strip())))
        may_act = actions_in(f"/?{new.query}", "") or _MAY_ACT.search(new.path)
        if new[:2] == urlsplit(base)[:2] and not may_act:
            # What follows `{?` in a URI template are the names of parameters.
            names = re.findall(r"\w+", written.partition("{?")[2])
            pairs = [(one, "") for one in names] or parse_qsl(new.query, keep_blank_values=True)
            return Address(unquote(new.path).removesuffix("{") or "/", tuple(pairs), label)
    return None
