"""Small changes to a selector that has stopped matching. They keep what its author meant."""

import re
from collections.abc import Iterator

from unicli.heal.html.selectors import NAME_IN_SELECTOR, Selector, is_positional

#: A compound selector or a combinator.
_PART = r"(?:\[[^\]]*\]|\((?:[^()]|\([^()]*\))*\)|[^\s>+~])+|[>+~]"


def own_tests(selector: str) -> list[str]:
    """The classes and attributes that `selector` asks of the element itself."""
    last = re.findall(_PART, selector)[-1] if "," not in selector else ""
    parts = re.findall(r"\((?:[^()]|\([^()]*\))*\)|(\[[^\]]*\]|\.[A-Za-z][\w-]*+(?!\\))", last)
    return [*filter(None, parts)]


def loosened(selector: str) -> Iterator[Selector]:
    """`selector` with one part left out, or a class turned into a tag."""
    if "," in selector or is_positional(selector):
        return
    parts = re.findall(_PART, selector)
    for position, part in enumerate(parts):
        others = [""] if part == ">" or ">" not in parts[max(0, position - 1) : position + 2] else []
        if found := re.fullmatch(r"[a-z]\w*(\.([\w-]+))", part):
            others += [found[1], found[2]]
        for other in others:
            words = [*parts[:position], *[other] * bool(other), *parts[position + 1 :]]
            if NAME_IN_SELECTOR.search(text := " ".join(words)) or (other and len(words) > 1):
                yield Selector(0.9, text)


def mended(selector: str) -> Iterator[str]:
    """`selector` for a page on which an element has gained or lost a wrapper, or has another tag."""
    parts = re.findall(_PART, selector) if "," not in selector else []
    for n, part in enumerate(parts):
        before, after = parts[:n], parts[n + 1 :]
        ways = []
        if part == ">" and before and after:
            ways = [[*before, *after], [*before, "> * >", *after]]
        elif part in ("+", "~") and before and after:
            wrapped = [*before[:-1], f":has(> {before[-1]})", part, *after]
            ways = [wrapped, [*before, f"{part} *", *after], [*before, f"{part} * +", *after]]
        elif found := re.fullmatch(r"\w*:has\(>? ?([^()]+)\)|[a-z]\w*([.#\[].+)", part):
            ways = [[*before, found[1] or found[2], *after]]
        yield from map(" ".join, ways)
