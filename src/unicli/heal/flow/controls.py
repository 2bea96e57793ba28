"""The controls that may be what a step clicked or typed in, likeliest first, and which are safe to try."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from unicli.heal.endpoints.probes import actions_in
from unicli.heal.flow.arguments import templated
from unicli.heal.flow.respelling import respellings
from unicli.heal.flow.scene import Scene
from unicli.heal.html import selectors
from unicli.heal.html.page import names
from unicli.heal.html.page.accessibility import Controls, family, role
from unicli.heal.html.page.tree import CAPTIONS, Node
from unicli.pipeline.lookups import without_holes
from unicli.template.syntax import OPEN
from unicli.values.equality import overlap

#: Attributes of a control that only shows or hides something.
_DISCLOSES = ("aria-expanded", "aria-haspopup", "aria-controls", "aria-sort", "data-toggle", "data-bs-toggle")
_PURPOSES = ("name", "href", "aria-controls", "placeholder", "title")
#: Words of action that mean something else in a class or an id.
_OF_MARKUP = frozenset({"block", "mark", "trigger"})
_SEARCHES = names.words("search filter find query lookup")
_CONSIDERED, _PLACES = 12, 40
_LEAST = 1.0


class Guess(NamedTuple):
    selector: str
    node: Node
    likeness: float
    #: Whether only names of the selector changed, and the control is still called what it was.
    is_renaming: bool = False
    #: Whether those names, too, plainly took the old ones' place.
    is_plain: bool = False


class Guesses:
    def __init__(self, scene: Scene, selector: str, *, types: bool = False, submits: bool = False) -> None:
        self._scene, self._selector, self._types, self._submits = scene, selector, types, submits
        self._before, self._today, self._real = map(Controls, (scene.old, scene.new, scene.real))
        self._matched = scene.matched(selector)
        self._old = next(iter(self._matched), None)
        self._name = self._before.name(self._old) if self._old else ""
        self._texts = set(scene.old.runs_of(self._old) if self._old else ())
        self._words = names.words(without_holes(selector)) | (
            self._before.words(self._old) if self._old else set()
        )
        #: Whether the selector means a place, as the last page is, or an argument. No name stands for that.
        self.is_relative = OPEN in selector or (self._name.isdigit() and ":" in selector)

    def ranked(self) -> list[Guess]:
        """One for each control. None of them could plausibly change anything."""
        found: dict[Node, Guess] = {}
        alike = filter(self._is_a_control, self._scene.new.nodes)
        if self.is_relative:
            alike = filter(self._has_its_text if OPEN in self._selector else lambda _: False, alike)
        for guess in sorted([*self._respelled(), *self._written(alike)], key=lambda one: -one.likeness):
            is_new = not any(guess.node.holds(node) and guess.node.size == node.size for node in found)
            if is_new and guess.likeness >= _LEAST and self._is_harmless(guess.node):
                found.setdefault(guess.node, guess)
        return list(found.values())

    def openers(self, hidden: Iterable[Node]) -> list[Guess]:
        """The closed tabs, menus and sections, and other controls that are named like what is looked for."""
        self._words = self._words.union(*map(self._own_words, hidden))

        def opens(node: Node) -> bool:
            attrs = self._scene.unveiled(node).attrs
            is_closed = (
                "false" in (attrs.get("aria-expanded"), attrs.get("aria-selected")) or node.tag == "summary"
            )
            is_closed |= "aria-haspopup" in attrs
            is_named = family(node) == "pressed" and attrs.get("href", "#")[:1] == "#"
            return is_closed or (is_named and bool(self._words & self._own_words(node)))

        return [
            one for one in self._written(filter(opens, self._scene.new.nodes)) if self._is_harmless(one.node)
        ]

    def showing(self, text: str) -> list[Guess]:
        """Those whose whole text this is, in any letter case."""
        real = (
            self._scene.unveiled(node) for node in self._scene.new.nodes if 0 < node.size <= 2 * len(text)
        )
        nodes = {
            self._scene.new.nodes[one.layers[-1].index] for one in real if one.text.lower() == text.lower()
        }
        found = self._written(sorted(nodes, key=lambda node: node.index), keeps_template=False)
        return [one for one in found if self._is_harmless(one.node)]

    def _respelled(self) -> Iterator[Guess]:
        for one in respellings(self._scene, self._selector):
            node = next((node for node in one.nodes if not node.hidden), one.nodes[0])
            is_few = len(one.nodes) <= max(2 * len(self._matched), 1)
            if is_few and self._could_be_used(node) and not (one.moves_a_position and self._name.isdigit()):
                is_renaming = self._has_the_name(node) and not one.moves_a_position
                is_plain = one.is_plain and (is_renaming or self._name == self._today.name(node))
                likeness = self._likeness(node) + max(one.merit, 0.1) + is_plain
                yield Guess(one.selector, node, likeness, is_renaming or is_plain, is_plain)

    def _written(self, nodes: Iterable[Node], *, keeps_template: bool = True) -> Iterator[Guess]:
        """The likeliest of `nodes`, each with a selector of its own."""
        for node in sorted(nodes, key=self._likeness, reverse=True)[:_CONSIDERED]:
            if selector := next(
                (
                    one
                    for one in self._selectors(node, keeps_template)
                    if one and self._scene.select(one) == [node]
                ),
                "",
            ):
                yield Guess(selector, node, self._likeness(node))

    def _selectors(self, node: Node, keeps_template: bool) -> Iterator[str | None]:
        scene, real = self._scene, self._scene.unveiled(node)
        if keeps_template and OPEN in self._selector:
            yield templated(scene, self._selector, node)
            return
        yield selectors.page_selector(scene.new, [node])
        said = [one for one in (*CAPTIONS, "href") if scene.is_public(real.attrs.get(one, "?"))]
        captioned = (one.text for one in selectors.captioned_selectors(real, said))
        yield from (one for one in captioned if one.startswith(real.tag + "["))
        placed = sorted(
            selectors.placed_selectors(node, scene.new.root)
        )  # as for a tab or a column's heading
        yield from (one.text for one in placed[:_PLACES] if ":scope" not in one.text and "+" not in one.text)

    def _has_its_text(self, node: Node) -> bool:
        """An icon's ligature or a count may have come or gone beside it."""
        old, new = self._texts, set(self._scene.new.runs_of(node))
        return bool(old and new) and max(len(old), len(new)) <= 3 and (old <= new or new <= old)

    def _is_a_control(self, node: Node) -> bool:
        real = self._scene.unveiled(node)
        is_marked = node.tag == "label" or any(
            one in real.attrs for one in (*_DISCLOSES, "tabindex", "onclick")
        )
        is_alike = self._old is not None and not family(self._old) and bool(node.words & self._words)
        is_its_text = self._has_its_text(node) and not any(one.size == node.size for one in node.children)
        is_in_a_control = any(family(one) for one in islice(node.ancestors(), 3))
        return self._could_be_used(node) and bool(
            family(node) or is_marked or is_alike or (is_its_text and not is_in_a_control)
        )

    def _could_be_used(self, node: Node) -> bool:
        if self._types:
            return node.tag in ("input", "textarea", "select") or "contenteditable" in node.attrs
        return node.tag not in ("html", "body", "main", "form") and role(node) != "hidden"

    def _has_the_name(self, node: Node) -> bool:
        name = self._today.name(node)
        return name.isdigit() if self.is_relative and self._name.isdigit() else name == self._name != ""

    def _was_inside(self, node: Node) -> bool:
        """Whether it is named like a control that the old element held, as a box holds its field."""
        inner = self._scene.old.within(self._old)[1:9] if self._old else ()
        return bool(name := self._today.name(node)) and any(
            family(one) and self._before.name(one) == name for one in inner
        )

    def _own_words(self, node: Node) -> frozenset[str]:
        return self._today.words(node) | names.words(self._real.name(self._scene.unveiled(node)))

    def _likeness(self, node: Node) -> float:
        """By name, role and place. It only orders the tries."""
        old, above = self._old, _words_above(node)
        likeness = 3 * overlap(self._words, self._own_words(node)) + overlap(self._words, above) - node.hidden
        if old is None:
            return likeness + 0.5 * bool(family(node))
        return (
            likeness
            + max(2.5 * self._has_the_name(node), 2 * self._has_its_text(node), 2 * self._was_inside(node))
            + any(old.attrs.get(one, "#") == node.attrs.get(one) != "#" for one in _PURPOSES)
            + overlap(self._before.context(old), self._today.context(node))
            + overlap(_words_above(old), above)
            + (1 if self._types else 0.5) * (family(old) == family(node))
            + 0.5 * any(one in self._scene.unveiled(node).attrs for one in _DISCLOSES)
        )

    def _is_the_only_field(self, node: Node) -> bool:
        """As the old one was."""
        fields = [
            one for page in (self._scene.old, self._scene.new) for one in page.nodes if role(one) == "textbox"
        ]
        return node.tag == "input" and fields == [self._old, node]

    def _is_harmless(self, node: Node) -> bool:
        """Words of action are known only in English, so it must also be like the old one, or only show."""
        real = self._scene.unveiled(node)
        around = (real, *real.ancestors())
        control = next((one for one in around[:4] if family(one)), real)
        form = next((one for one in around if one.tag == "form"), None)
        said = [self._real.name(control), self._real.name(real), *control.attrs.values(), *real.classes]
        actions = _actions([*said, *_inner_names(control)]) - _OF_MARKUP | _actions(
            [self._real.name(control)]
        )
        if (actions | actions_in(control.attrs.get("href", ""), "")) - _actions([self._selector]):
            return False
        if (
            role(control) in ("password", "file", "checkbox", "radio", "switch", "range")
            or "download" in control.attrs
        ):
            return False
        is_alike = self._has_the_name(node) or bool(
            self._words & (self._own_words(node) | _words_above(node, 2))
        )
        if self._types:
            posts = form is not None and form.attrs.get("method", "get").lower() != "get"
            is_search = (
                "search" in (control.attrs.get("type"), form and role(form)) or role(control) == "searchbox"
            )
            is_alike |= bool(_SEARCHES & self._own_words(node)) or self._is_the_only_field(node)
            return not posts and (is_search or (is_alike and not (self._submits and form)))
        kind = control.attrs.get("type", "submit" if control.tag == "button" else "")
        if (form or "form" in control.attrs) and kind in ("submit", "image", "reset"):
            return False
        is_own = (
            self._has_the_name(node) or self._has_its_text(node) or bool(self._words & self._own_words(node))
        )
        only_shows = (
            any(one in control.attrs for one in _DISCLOSES)
            or role(control) == "tab"
            or control.tag == "summary"
        )
        return is_own or only_shows or family(control) == "typed" or (is_alike and not family(control))


def _words_above(node: Node, levels: int = 4) -> frozenset[str]:
    return frozenset().union(*(above.words for above in islice(node.ancestors(), levels)))


def _inner_names(node: Node) -> list[str]:
    """An icon's class may be all that says what a button does."""
    return [name for child in node.children[:3] for name in child.classes]


def _actions(texts: list[str]) -> set[str]:
    return actions_in("/" + "/".join(word for text in texts for word in names.spelled_words(text)), "")
