"""What a script names outside its plain lookups: attributes, and the pieces that it makes selectors of."""

import re
from collections.abc import Iterator

from unicli.heal.examples.search import joined
from unicli.heal.examples.transforms import cut, literal
from unicli.heal.flow.matching import matches
from unicli.heal.flow.outline import data_attribute
from unicli.heal.flow.positions import Move
from unicli.heal.flow.respelling import same_content
from unicli.heal.flow.scene import Scene
from unicli.heal.flow.successors import successors
from unicli.heal.html.results import Confirmed
from unicli.pipeline.lookups import Lookup, lookups, without_holes
from unicli.template.tokens import tokens

_READ = re.compile(r"""\.dataset\??\.(\w+)|\.(?:get|has)Attribute\(\s*['"`]([\w-]+)['"`]""")
_VALUE = re.compile(r"""\s*\)\s*\??\.(?:(?:textContent|innerText)\b(?!\s*=[^=])|getAttribute\([^()]*\))""")
_TEXT = r"textContent.replace(/\s+/g, ' ').trim()"
_NAME = re.compile(r"[.#][A-Za-z_-][\w-]*|(?<=\[)[a-z][\w-]*|\.(?=\$\{$|['\"]$)")
_IN_A_LOOKUP = re.compile(r"(?:querySelector(?:All)?|closest|matches)\((?:[^()]|\([^()]*\))*$")


def moved_attributes(script: str, scene: Scene) -> Iterator[Move]:
    """As in `cell.dataset.day` and `cell.getAttribute('data-day')`."""
    for found in _READ.finditer(script):
        new = successors(scene).attribute(data_attribute(found[1]) if found[1] else found[2])
        key = re.sub("-([a-z])", lambda joint: joint[1].upper(), new.removeprefix("data-"))
        if new and found[2]:
            yield Move(*found.span(2), new)
        elif new.startswith("data-") and key.isidentifier():
            yield Move(*found.span(1), key)


def read_anew(script: str, lookup: Lookup, change: Confirmed) -> Move | None:
    """`row.querySelector('b').textContent` anew, as where the value is now an attribute or a text's part."""
    start = re.search(r"(?<![\w$.])([\w$]+)\??\.$", script[: lookup.start])
    end = _VALUE.match(script, lookup.literal.end)
    if not (start and end) or lookup.use != "first":
        return None
    reads = []
    for field in (change.field, *change.parts):
        if field.sibling or field.multiple or field.type not in ("text", "attribute"):
            return None
        element = f"{start[1]}.querySelector({literal(field.selector)})?" if field.selector else start[1]
        value = f"getAttribute({literal(field.attribute)})" if field.type == "attribute" else _TEXT
        read = f"{element}.{value}"
        reads.append(cut(field.pattern).source(read) if field.pattern else read)
    source = joined(reads, change.joint) if change.parts else reads[0]
    return Move(start.start(), end.end(), change.conversion.source(source) if change.conversion else source)


def moved_pieces(script: str, scene: Scene) -> Iterator[Move]:
    """Each name that is gone, as in `.row-${state} .cell`. The text is empty if it has no successor."""
    whole, masked = {one.literal.start for one in lookups(script)}, without_holes(script)
    for token in tokens(masked):
        if token.kind in ("string", "template") and token.start not in whole:
            is_in_a_lookup = _IN_A_LOOKUP.search(masked[max(0, token.start - 200) : token.start])
            for found in _NAME.finditer(token.text):
                rest = masked[token.start + found.end() :]
                is_open = bool(re.match(r"""\$\{|['"]\s*\+""", rest)) and found[0][-1] in ".-_"
                new = _successor(scene, found[0], is_open) if is_in_a_lookup or not is_open else found[0]
                if new != found[0] and (new or is_in_a_lookup):
                    yield Move(token.start + found.start(), token.start + found.end(), new)


def _successor(scene: Scene, name: str, is_open: bool) -> str:
    """`is_open` if the script adds the end of the name."""
    named = successors(scene)
    if name[0] not in ".#":
        return named.attribute(name) or name
    if is_open:
        return named.with_new_prefix(name)
    if not matches(scene.old, name) or matches(scene.real, name):
        return name
    if (plain := named.plain(name)) != name:
        return plain
    return same.selector if (same := same_content(scene, name)) else ""
