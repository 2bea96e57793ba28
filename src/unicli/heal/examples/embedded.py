"""Rows that have left the markup for JSON inside the page."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from unicli.contract.veil import is_field_name
from unicli.errors import UnicliError
from unicli.formats.script_data import data_in
from unicli.heal.examples import data
from unicli.heal.examples.lists import Listing, list_with
from unicli.heal.examples.page_cells import Pages
from unicli.heal.examples.search import Examples, Search
from unicli.heal.html import selectors
from unicli.heal.html.page.tree import Node
from unicli.heal.losses import keys_in
from unicli.template.paths import to_source
from unicli.values.equality import overlap
from unicli.values.words import shared_start, split_name


class Embedded(NamedTuple):
    selector: str
    #: The field that reads the JSON from the script, as it is written.
    field: dict[str, str]
    rows: Listing
    #: An expression in `item` for each column that was found.
    cells: dict[str, str]
    records: int
    #: The columns that only a name speaks for.
    guessed: Collection[str] = ()


def embedded_rows(pages: Pages, examples: Mapping[str, Examples], count: int) -> Embedded | None:
    """The page showed `count` rows. A far longer list is what those were one page of, or chosen from."""
    is_private = pages.veil is not None
    for node, field, document in _documents(pages):
        found = list_with(examples.values(), document, lambda _: False, is_private=is_private)
        if found and len(found.rows) <= 3 * count and (selector := _selector(pages, node)):
            sources = data.sources_in(found.rows[: data.MOST_ROWS], is_private=is_private)
            search = Search(list(examples.values()), sources)
            best = {name: search.find(column)[:1] for name, column in examples.items()}
            cells = {name: data.moved(one[0]).source("item") for name, one in best.items() if one}
            counts = {name: _count(name, examples[name], found.rows[0]) for name in best if not best[name]}
            guessed = {name: one for name, one in counts.items() if one}
            return Embedded(selector, field, found, cells | guessed, len(search.pairs), guessed)
    return None


def _count(name: str, column: Examples, record: Any) -> str:
    """Numbers move on. The one number or list that is named like the column may still give them."""
    if not (
        isinstance(record, dict) and column.values and all(map(str.isdecimal, filter(None, column.cells)))
    ):
        return ""
    keys = [key for key, one in record.items() if type(one) in (int, list) and is_field_name(key)]
    alike = [key for key in keys if key == name] or [
        key
        for key in keys
        if len(split_name(key)) == 1 and len(shared_start([key, name])) >= max(4, len(name) - 2)
    ]
    if len(alike) != 1:
        return ""
    return to_source("item", (alike[0],)) + "?.length" * isinstance(record[alike[0]], list)


def moved_document(pages: Pages, remembered: Any) -> tuple[str, dict[str, str]] | None:
    """The selector and the field for the one piece of JSON that has most of the remembered keys."""
    keys = {*keys_in(remembered)}
    alike = [one for one in _documents(pages) if overlap(keys, {*keys_in(one[2])}) > 0.6]
    selector = _selector(pages, alike[0][0]) if len(alike) == 1 else None
    return (selector, alike[0][1]) if selector else None


def _documents(pages: Pages) -> Iterator[tuple[Node, dict[str, str], Any]]:
    for node in pages.real.nodes:
        texts = [({"attribute": name}, text) for name, text in node.attrs.items() if text[:2] in ('{"', "[{")]
        for field, text in [*texts, ({}, node.element.text)] if node.tag == "script" else texts:
            with suppress(UnicliError):
                yield node, {"type": "json", **field}, data_in(text)


def _selector(pages: Pages, node: Node) -> str | None:
    twin = pages.shown.nodes[node.index]
    tests = (selectors.Selector(1, node.tag + test) for test in selectors.tests_of(twin, pages.shown))
    by_id = [selectors.Selector(1, f"#{name}")] if (name := twin.attrs.get("id", "")).isidentifier() else []
    return selectors.page_selector(pages.shown, [twin], [*by_id, *tests])
