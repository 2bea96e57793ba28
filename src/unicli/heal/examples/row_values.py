"""The texts and attributes by which a record is known on a page."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from unicli.formats.extract import Field
from unicli.heal.examples.page_cells import LINKS
from unicli.heal.html.page.tree import Node, Page


def _own_texts(page: Page, node: Node) -> list[str]:
    """The texts that are in none of its children. A place for a line break does not part a word."""
    if node.children and all(child.tag == "wbr" for child in node.children):
        return [node.text]
    if node.end_run - node.first_run == 1:
        return [] if any(child.size for child in node.children) else [page.runs[node.first_run]]
    runs = Counter(page.runs_of(node)) if node.end_run - node.first_run < 9 else Counter()
    runs.subtract(run for child in node.children if runs for run in page.runs_of(child))
    return [*+runs]


def _attribute(node: Node, name: str) -> str:
    """A link that differs only in its letter case is still the record's."""
    value = node.attrs.get(name, "")
    return value.lower() if name in LINKS else value


def own_values(page: Page, node: Node) -> set[str]:
    return {*_own_texts(page, node), *(_attribute(node, name) for name in node.attrs if name != "class")}


def values_in(page: Page, row: Node, fields: Iterable[Field]) -> Iterator[str]:
    for field in fields:
        for node in page.read(row, field):
            if field.type == "attribute":
                yield _attribute(node, field.attribute)
            else:
                yield from (text for inner in page.within(node) for text in _own_texts(page, inner))


def is_a_category(column: Sequence[tuple[str, ...]]) -> bool:
    """Such a value tells no record, even if only one of the remembered ones has it."""
    cells = [*filter(None, column)]
    return len(set(cells)) < 0.75 * len(cells)
