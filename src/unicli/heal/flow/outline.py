"""What a script does with each element that it looks up, going by its text and by the remembered page."""

import re

from unicli.contract.veil_page import stand_in
from unicli.formats.extract import Field
from unicli.heal.flow.scene import Scene, inside
from unicli.heal.html.page.tree import Node
from unicli.pipeline.lookups import Lookup, lookups

_READS_ATTRIBUTE = (
    r"""\s*\)\s*\??\.(?:(href|src|content|alt|title)\b|getAttribute\(\s*['"`]([\w:-]+)|dataset\??\.(\w+))"""
)
_TYPES = r"\??\.value\s*=[^=]"
_ACTS = rf"(?:\??\.(?:click|focus|submit|requestSubmit|dispatchEvent|scrollIntoView)\b|{_TYPES})"


def data_attribute(key: str) -> str:
    """The attribute behind a key of `dataset`."""
    return "data-" + re.sub("(?=[A-Z])", "-", key).lower()


class Outline:
    def __init__(self, source: str, scene: Scene) -> None:
        self.source, self._scene, self._all = source, scene, lookups(source)
        #: Each list, with the lookups that are made in its rows.
        self.lists: dict[Lookup, list[Lookup]] = {}
        #: What it reads outside any list, what it only looks into or climbs to, and what it acts on.
        self.values: list[Lookup] = []
        self.wrappers: list[Lookup] = []
        self.controls: list[Lookup] = []
        #: What it looked for and did not find.
        self.unseen: list[Lookup] = []
        self.tests = [one for one in self._all if one.use == "test"]
        self._found: dict[Lookup, list[Node]] = {}
        # A helper that reads a row may be written before the list is looked up.
        for one in sorted(self._all, key=lambda one: not one.finds_all):
            if one.use != "test":
                self._file(one)
        nested = [one for inner in self.lists.values() for one in inner if one in self.lists]
        for one in nested:  # With no lookups of its own, a list in a row is one of the row's values.
            if self.lists[one]:
                next(inner for inner in self.lists.values() if one in inner).remove(one)
            else:
                del self.lists[one]

    def _file(self, one: Lookup) -> None:
        holder = None if one.use == "above" else self._holder(one)
        old = self._scene.old
        found = (
            inside(old, self._found[holder], one.selector) if holder else self._scene.matched(one.selector)
        )
        self._found[one] = found
        if holder:
            self.lists[holder].append(one)
        elif one.use == "first" and self._is_used(one, _ACTS):
            self.controls.append(one)
        self.unseen += [one] * (not found and one not in self.controls)
        if not found or one in self.controls:
            return
        if one.finds_all or (one.use == "passed" and not holder and len(found) > 1):
            self.lists[one] = []
        elif not holder:
            local = (other for other in self._all if other.receiver != "document")
            is_in_each = one.receiver != "document" and len(found) > 1  # as after a `closest`
            is_wrapper = (
                one.use == "above"
                or is_in_each
                or any(inside(old, found[:1], other.selector) for other in local)
            )
            (self.wrappers if is_wrapper else self.values).append(one)

    def _holder(self, one: Lookup) -> Lookup | None:
        """The nearest list in whose rows it found something."""
        before = [other for other in self.lists if other.start < one.start]
        for other in () if one.receiver == "document" else (*reversed(before), *self.lists):
            is_beside = other.receiver == one.receiver and one.receiver.isidentifier()
            if not is_beside and inside(self._scene.old, self._found[other], one.selector):
                return other
        return None

    def field(self, one: Lookup) -> Field:
        """What the script seems to read from the element."""
        named, first, selector = self.attribute_read(one), self._found[one][0], stand_in(one.selector)
        attribute = named and (named[1] or named[2] or data_attribute(named[3]))
        if not attribute and not first.text:
            attribute = next((name for name in ("src", "href", "content") if first.attrs.get(name)), None)
        if attribute:
            return Field(selector, "attribute", attribute, multiple=one.finds_all)
        return Field(selector, multiple=one.finds_all)

    def attribute_read(self, one: Lookup) -> re.Match[str] | None:
        return re.compile(_READS_ATTRIBUTE).match(self.source, one.literal.end)

    def is_typed_in(self, one: Lookup) -> bool:
        return self._is_used(one, _TYPES)

    def subject_of(self, test: Lookup) -> Lookup | None:
        """The control that `test` is made on."""
        return next((one for one in self.controls if self._variable(one) == test.receiver), None)

    def _variable(self, one: Lookup) -> str:
        found = re.search(r"([\w$]+)\s*=\s*[\w$?.]+$", self.source[: one.start])
        return found[1] if found else ""

    def _is_used(self, one: Lookup, pattern: str) -> bool:
        name = self._variable(one)
        is_at_once = re.compile(rf"\s*\)\s*{pattern}").match(self.source, one.literal.end)
        return bool(
            is_at_once or (name and re.search(rf"(?<![\w$.]){re.escape(name)}{pattern}", self.source))
        )
