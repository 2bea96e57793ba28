"""The rows of a script, or of a selector that is respelled, and what is read in them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from unicli.errors import AdapterError
from unicli.formats.extract import Field
from unicli.heal.draft import Draft
from unicli.heal.examples.page_cells import MOST_ROWS, Pages, values_of
from unicli.heal.examples.search import Examples
from unicli.heal.flow.arguments import sections
from unicli.heal.flow.respelling import RENAMED, by_content, plainly_renamed, renamed
from unicli.heal.flow.scene import Scene
from unicli.heal.html.page.tree import Node
from unicli.heal.html.relocation import relocate_in
from unicli.heal.html.results import FieldChange, NoMatch, Relocation, SelectorChange
from unicli.heal.html.rows import rows_to_see
from unicli.template.syntax import OPEN
from unicli.template.values import to_text, to_texts

_MARK = "veiled-row"
_MOST_TRIED = 3


def relocate_list(draft: Draft, scene: Scene, selector: str, fields: Mapping[str, Field]) -> Relocation:
    """Rows that no search finds, such as those that lie inside each other, may still be respelled."""
    return _List(draft, scene, selector, fields).found()


def renamed_list(draft: Draft, scene: Scene, selector: str, fields: Mapping[str, Field]) -> Relocation | None:
    """The rows and their fields under today's names, if that finds every field."""
    return _List(draft, scene, selector, fields).renamed()


class _List:
    def __init__(self, draft: Draft, scene: Scene, selector: str, fields: Mapping[str, Field]) -> None:
        self._draft, self._scene, self._selector, self._fields = draft, scene, selector, fields
        self._is_alive = bool(scene.select(selector))
        self._respelled = [] if self._is_alive else by_content(scene, selector)
        self._plain = [change for change, one in self._respelled if one.is_plain]
        if self._is_alive and (same := plainly_renamed(scene, selector)):
            self._plain = [same]

    def renamed(self) -> Relocation | None:
        plain: Sequence[SelectorChange | None] = self._plain[:_MOST_TRIED]
        names = [one.selector for one in self._fields.values()]
        if self._is_alive and not plain and any(renamed(self._scene, one) != one for one in names):
            plain = [None]
        found = filter(None, map(self._within, plain))
        return next((one for one in found if (one.container or one.changes) and not one.unresolved), None)

    def found(self) -> Relocation:
        return min(self._attempts(), key=_faults)

    def _attempts(self) -> Iterator[Relocation]:
        """Up to the first without a fault."""
        is_templated = OPEN in self._selector
        ways: list[Callable[[], Relocation | None]] = [self.renamed]
        ways += [partial(self._search, self._selector)] * (not is_templated)
        ways += [partial(self._within, None)] * (is_templated and self._is_alive)
        ways += [partial(self._within, change) for change, _ in self._respelled[:_MOST_TRIED]]
        ways += [self._in_its_section] * (is_templated and not self._is_alive)
        for found in filter(None, (way() for way in ways)):
            yield found
            if not any(_faults(found)):
                return
        yield Relocation(NoMatch("no respelling of it holds the rows"), {}, {}, 0, 0)

    def _search(self, selector: str, scene: Scene | None = None) -> Relocation:
        draft, scene, fields = self._draft, scene or self._scene, self._fields
        found = relocate_in(
            Pages(scene.old, scene.new, scene.real, draft.good_run.veil),
            selector,
            fields,
            withhold_rows=draft.withhold,
            examples=partial(_examples, draft, fields),
            refused=fields if draft.refused() else (),
        )
        draft.has_withheld |= draft.withhold and (found.rows_seen < found.rows or not found.rows)
        return found

    def _within(self, change: SelectorChange | None) -> Relocation | None:
        """The fields, with these as the rows."""
        scene = self._scene
        rows = scene.select(change.selector if change else self._selector)
        with _marked([*scene.matched(self._selector), *rows, *map(scene.unveiled, rows)]) as mark:
            found = self._search(mark)
        if found.container is None:
            found = with_renamed_fields(scene, rows, self._fields, found)
            return found._replace(container=change and self._without_headings(change, rows, found))
        if change not in self._plain:
            return None
        # The search doubts these rows, as when they are now in a dialog, but their names speak for them.
        lost = (name for name, field in self._fields.items() if not _is_read(scene, rows, field))
        unresolved = dict.fromkeys(lost, NoMatch("it is not in the rows"))
        found = Relocation(change, {}, unresolved, rows_to_see(len(rows), self._draft.withhold), len(rows))
        return with_renamed_fields(scene, rows, self._fields, found)

    def _without_headings(
        self, change: SelectorChange, rows: list[Node], found: Relocation
    ) -> SelectorChange:
        """A respelling may take in rows that have no field, where the old selector had none such."""
        scene, old = self._scene, self._fields.values()
        fields = [
            found.changes[name].field if name in found.changes else one for name, one in self._fields.items()
        ]
        filled = [row for row in rows if any(_is_read(scene, [row], one) for one in fields)]
        had_none = all(any(scene.old.read(row, one) for one in old) for row in scene.matched(self._selector))
        narrower = (f"{change.selector}:has({one.selector})" for one in fields if had_none and filled != rows)
        return change._replace(
            selector=next((one for one in narrower if scene.select(one) == filled != []), change.selector)
        )

    def _in_its_section(self) -> Relocation | None:
        """The argument names a part of the page, which is then searched as if there were no other."""
        scene = self._scene
        for section in sections(scene, self._selector)[:_MOST_TRIED]:
            with _marked(scene.matched(self._selector)) as mark:
                found = self._search(mark, scene.only(mark, section))
            if isinstance(rows := found.container, SelectorChange):
                ways = (f"{section} {rows.selector}", f"{section} :is({rows.selector})")
                if selector := next(filter(scene.select, ways), ""):
                    return found._replace(container=rows._replace(selector=selector))
        return None


def with_renamed_fields(
    scene: Scene, rows: Sequence[Node], fields: Mapping[str, Field], found: Relocation
) -> Relocation:
    """A field's own selector in today's names stands, unless remembered values vouch for another."""
    changes, unresolved = dict(found.changes), dict(found.unresolved)
    for name in [*changes.keys() - found.confirmed.keys(), *unresolved]:
        new = fields[name]._replace(selector=renamed(scene, fields[name].selector))
        if not _is_read(scene, rows, fields[name]) and _is_read(scene, rows, new):
            changes[name] = FieldChange(new, 0.9, RENAMED)
            unresolved.pop(name, None)
    return found._replace(changes=changes, unresolved=unresolved)


def _is_read(scene: Scene, rows: Sequence[Node], field: Field) -> bool:
    with suppress(AdapterError):
        return any(scene.real.read(scene.unveiled(row), field) for row in rows)
    return False


def _faults(found: Relocation) -> tuple[bool, int]:
    return isinstance(found.container, NoMatch), len(found.unresolved)


@contextmanager
def _marked(nodes: Sequence[Node]) -> Iterator[str]:
    """A selector for just these elements."""
    for node in nodes:
        node.element.attrs[_MARK] = ""
    yield f"[{_MARK}]"
    for node in nodes:
        node.element.attrs.pop(_MARK, None)


def _examples(draft: Draft, fields: Mapping[str, Field], rows: Sequence[Node]) -> dict[str, Examples]:
    """A script may make anything of a text, so the examples are the texts and not the output."""
    veil = draft.good_run.veil
    mark = (lambda value: veil.text(to_text(value))) if veil else to_text
    plain = {name: one for name, one in fields.items() if one.type != "number" and not one.pattern}
    return {name: Examples(to_texts(values_of(rows[:MOST_ROWS], one)), mark) for name, one in plain.items()}


def is_plain(found: Relocation, name: str) -> bool:
    """Whether the field's change needs no conversion and is no guess."""
    change = found.confirmed.get(name)
    return not (change and (change.conversion or change.parts or change.caveat))
