"""An `extract` step's container and fields, carried from a remembered page to today's."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache

from unicli.formats.extract import Field
from unicli.heal.examples.cells_by_value import CellsByExample
from unicli.heal.examples.page_cells import Pages
from unicli.heal.examples.page_rows import RowsByExample
from unicli.heal.examples.rivals import Rivals
from unicli.heal.examples.search import Examples
from unicli.heal.html import edits
from unicli.heal.html.fields import FieldMatch
from unicli.heal.html.page.row_group import RowGroup
from unicli.heal.html.page.tree import Node, Page
from unicli.heal.html.results import FieldChange, NoMatch, Relocation, SelectorChange
from unicli.heal.html.rows import relocate_rows, rows_to_see
from unicli.heal.html.scoring.meaning import is_aside


def relocate(
    old_html: str, new_html: str, container: str, fields: Mapping[str, Field], *, withhold_rows: bool = False
) -> Relocation:
    """What must change for `container` and `fields` to read from `new_html` what they read from `old_html`.

    A field that is in neither `changes` nor `unresolved` stays as it is.
    """
    page = Page(new_html)
    return relocate_in(
        Pages(Page(old_html), page, page, None), container, fields, withhold_rows=withhold_rows
    )


def relocate_in(
    pages: Pages,
    container: str,
    fields: Mapping[str, Field],
    *,
    withhold_rows: bool = False,
    examples: Callable[[Sequence[Node]], Mapping[str, Examples]] | None = None,
    refused: Collection[str] = (),
) -> Relocation:
    """`examples` gives the cells of the remembered rows. `refused` names what the judge complains of."""
    old_page, new_page = pages.old, pages.shown
    old_rows = old_page.select(container)
    old = RowGroup(old_page, [row for row in old_rows if any(old_page.read(row, f) for f in fields.values())])
    if not old.rows:
        return Relocation(NoMatch("the remembered page has no rows to compare with"), {}, {}, 0, 0)

    def within(selector: str, change: SelectorChange | None) -> tuple[Relocation, bool]:
        new = RowGroup(new_page, new_page.select(selector))
        seen = rows_to_see(len(new.rows), withhold_rows)
        match = FieldMatch(old, new, fields, seen, moved=change is not None)
        verdicts = match.verdicts()
        changes = {name: each for name, each in verdicts.items() if isinstance(each, FieldChange)}
        unresolved = {name: each for name, each in verdicts.items() if isinstance(each, NoMatch)}
        found = Relocation(change, changes, unresolved, seen, len(new.rows))
        if examples:
            cells = CellsByExample(pages, old.rows, new.rows, seen, fields, examples(old.rows))
            found = cells.corrected(found, refused)
        return found, bool(match.found() or found.changes)

    by_example = cache(lambda: RowsByExample(old, container, fields, new_page, pages.real))
    found = _likeliest(old, new_page, container, fields, within, by_example, withhold_rows, refused)
    if examples and len(old.rows) > 1 and (found.container or found.unresolved):
        rivals = Rivals(pages, container, fields, examples(old.rows), by_example())
        return rivals.best(found, lambda change: within(change.selector, change)[0])
    is_lost = isinstance(found.container, NoMatch) or found.unresolved.keys() == fields.keys()
    if examples and len(old.rows) == 1 and is_lost and old.rows[0].tag not in ("tr", "li"):
        whole = within("body", SelectorChange("body", 0.67, "The record's fields are on the page."))[0]
        return whole if 2 * len(whole.unresolved) < len(fields) and whole.changes else found
    return found


def _likeliest(
    old: RowGroup,
    page: Page,
    container: str,
    fields: Mapping[str, Field],
    within: Callable[[str, SelectorChange | None], tuple[Relocation, bool]],
    by_example: Callable[[], RowsByExample],
    withhold_rows: bool,
    refused: Collection[str],
) -> Relocation:
    in_place, is_list = None, len(old.rows) > 1
    rows = page.select(container)
    if rows and not is_aside(old, RowGroup(page, rows), moved=False):
        in_place, holds_a_field = within(container, None)
        if holds_a_field or rows[0].tag in ("html", "body"):
            is_in_doubt = is_list and (in_place.unresolved or refused) and "," not in container
            better = by_example().checked(container) if is_in_doubt else None
            if isinstance(better, SelectorChange):
                return within(better.selector, better)[0]
            return in_place._replace(container=better)
    moved = _loosened(old, page, container) or relocate_rows(old, page, fields, withhold_rows)
    if is_list:
        moved = by_example().checked(moved.selector if isinstance(moved, SelectorChange) else None) or moved
    if isinstance(moved, SelectorChange):
        in_place, holds_a_field = within(moved.selector, moved)
        if holds_a_field or is_list:
            return in_place
    if is_list and not rows and (only := by_example().only_list()):
        found = within(only.selector, only)[0]
        if 2 * len(found.unresolved) < len(fields):
            return found
    return in_place or Relocation(moved, {}, {}, 0, 0)


def _loosened(old: RowGroup, page: Page, container: str) -> SelectorChange | None:
    """The old selector without a part that made no difference then, if it finds the records today."""
    rows = old.page.select(container)
    for _, selector in edits.loosened(container) if len(old.rows) > 2 else ():
        new = RowGroup(page, page.select(selector))
        if new.rows and old.page.select(selector) == rows and not is_aside(old, new):
            records = len(old.same_records(new))
            if 2 * records > len(old.rows) and len(new.rows) < 2 * len(rows):
                return SelectorChange(
                    selector, 0.9, f"It is the old one, loosened, and has {records} of its records."
                )
    return None
