"""The selector that gives a chosen selection in every row, and nothing else."""

from collections.abc import Sequence
from functools import partial
from itertools import chain

from unicli.formats.extract import Field
from unicli.heal.html import edits, selectors
from unicli.heal.html.page import names
from unicli.heal.html.page.selection import Selection
from unicli.heal.html.page.tree import Node

_WRAPPERS = 3


def selector_for(
    selection: Selection, rows: Sequence[Node], field: Field, name: str = "", unexamined: Sequence[Node] = ()
) -> str | None:
    """A lasting selector with which `field` reads `selection`. It is "" for the row itself.

    In the `unexamined` rows of a long list, it must read only the same kind of element.
    """
    row = selection.first_row(rows)
    is_text = not selection.attribute and field.type != "html"

    def fits(alone: bool, selector: str) -> bool:
        probe = Field(selector, multiple=field.multiple or alone)
        return _reads_exactly(selection, rows, field, probe, is_text) and _reads_alike(
            selection, unexamined, field, probe
        )

    versions = _layerings(selection.nodes) if is_text else [selection.nodes]
    inside = [nodes for nodes in versions if nodes[0] is not row and row.holds(nodes[0])]
    if not inside:
        return "" if fits(True, "") else None
    steps = [step for nodes in inside for step in selectors.lasting_selectors(nodes, row)]
    cells = (step for nodes in inside for step in selectors.cell_selectors(nodes[0], row))
    first = partial(selectors.first_that_fits, in_page=len(rows) == 1, hints=names.words(name))
    loosened = list(edits.loosened(field.selector))
    as_long = (one for one in loosened if len(one.text.split()) == len(field.selector.split()))
    alone = first(as_long, partial(fits, False)) or first(chain(loosened, steps, cells), partial(fits, True))
    return alone if alone or field.multiple else first(steps, partial(fits, False))


def placed_selector(selection: Selection, rows: Sequence[Node], field: Field, name: str = "") -> str | None:
    """The same by a position or a neighbour, for a selection that examples have confirmed."""
    row, is_text = selection.first_row(rows), not selection.attribute
    versions = _layerings(selection.nodes) if is_text else [selection.nodes]
    inside = (nodes[0] for nodes in versions if row.holds(nodes[0]))
    return selectors.first_that_fits(
        (step for node in inside for step in selectors.placed_selectors(node, row)),
        lambda selector: _reads_exactly(selection, rows, field, Field(selector, multiple=True), is_text),
        in_page=len(rows) == 1,
        hints=names.words(name),
    )


def _reads_exactly(
    selection: Selection, rows: Sequence[Node], field: Field, probe: Field, is_text: bool
) -> bool:
    """With a `multiple` probe, no other value may match, not even after the first."""
    for row, cell in zip(rows, selection.cells, strict=True):
        found = selection.page.find(row, probe)
        if not cell:
            found = [node for node in found if node.value(selection.attribute)]
        elif not field.multiple and all(node.size == cell[0].size for node in found):
            found = found[:1] if len({node.value(selection.attribute) for node in found}) == 1 else found
        if len(found) != len(cell):
            return False
        for node, wanted in zip(found, cell, strict=True):
            if not (node is wanted or (is_text and node in wanted.layers and node.text == wanted.text)):
                return False
    return True


def _reads_alike(selection: Selection, rows: Sequence[Node], field: Field, probe: Field) -> bool:
    signatures = {layer.signature for node in selection.nodes for layer in node.layers} if rows else set()
    # Where each row has classes of its own, another one says nothing.
    is_uniform = len({node.signature for node in selection.nodes}) * 4 <= len(selection.nodes)
    for row in rows:
        found = selection.page.find(row, probe)
        if is_uniform and any(node.signature not in signatures for node in found):
            return False
        if not field.multiple and len({node.value(selection.attribute) for node in found}) > 1:
            return False
    return True


def _layerings(nodes: Sequence[Node]) -> list[list[Node]]:
    """`nodes`, and the other ways to name the same texts by their wrappers."""
    levels = range(min(_WRAPPERS, *(len(node.layers) for node in nodes)))
    inner = (tuple(node.layers[-1 - level] for node in nodes) for level in levels)
    outer = (tuple(node.layers[level] for node in nodes) for level in levels)
    return [list(version) for version in dict.fromkeys((tuple(nodes), *inner, *outer))]
