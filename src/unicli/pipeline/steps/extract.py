"""extract, and the page checks of assert: the same for a fetched page and the browser's."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from turbohtml import Element

from unicli.adapter.steps import Step
from unicli.errors import AdapterError, ChallengeRequired, KeyPath, SelectorMiss
from unicli.formats.bodies import barrier
from unicli.formats.extract import (
    Field,
    base_of,
    element_text,
    elements_of,
    language_of,
    parse_page,
    read_column,
    select,
)
from unicli.formats.live_tree import with_shadow_roots
from unicli.formats.reuse import read_once
from unicli.formats.tables import place_of
from unicli.pipeline.readings import Reading
from unicli.pipeline.state import State, blame
from unicli.pipeline.steps.text import text_of, texts_of
from unicli.world.base import Call

#: Gives the reading for a column, a selector and its place. That of the rows themselves has no column.
ReadingOf = Callable[[str, str, KeyPath], Reading]


def extract(step: Step, state: State) -> list[dict[str, Any]]:
    run = state.run

    def reading_of(column: str, source: str, at: KeyPath) -> Reading:
        return run.reading(step, column, source, at, name="" if column else "from")

    rows: list[dict[str, Any]] = []
    for html in [_page_html(step, state)] if run.page_is_open else texts_of(step, state):
        html = _as_read(html, step, state)
        if not rows:  # Of several pages, the first with rows is the fullest.
            run.keep_page(step, html)
        rows += rows_in(html, step, state, reading_of)
    return rows


def rows_in(html: str, step: Step, state: State, reading_of: ReadingOf) -> list[dict[str, Any]]:
    page = parse_page(html)

    def matches(key: str) -> list[Any]:
        with blame(step.place(key)):
            return select(page, selector) if (selector := state.text(step, key)) else []

    if matches("challenge_selector"):
        suggestion = step.config.get("challenge_suggestion")
        raise ChallengeRequired(
            "the page is a bot check", suggestion=suggestion, at=step.place("challenge_selector")
        )
    rows, container = matches("from"), state.text(step, "from")
    if not rows and matches("empty_selector"):
        return []
    columns, readings = {}, {}
    fields = {column: Field.from_config(written) for column, written in step.config["fields"].items()}
    for column, field in fields.items():
        at = step.place("fields", column, "selector")
        with blame(at):
            columns[column] = read_once((html, container, field), partial(read_column, rows, field))
        if field.parser and rows:
            with blame(step.place("fields", column)):
                parse = partial(
                    field.parser.value,
                    base=base_of(page, state.run.source_of(html)[0]),
                    language=language_of(rows[0]),
                )
                columns[column] = [
                    [*map(parse, one)] if field.multiple else parse(one) for one in columns[column]
                ]
        reading = reading_of(column, field.shown(container), at)
        reading.add(columns[column], [row.html for row in rows[:1]], blank_is_missing=True)
        readings[reading] = field
    _note_places(rows, readings)
    if not any(any(cells) for cells in columns.values()) and (wall := barrier(html, "upstream")):
        raise wall
    found = page.select_one("body") or page
    if not rows and step.config.get("required"):
        raise SelectorMiss(
            f"`{container}` matches nothing", at=step.place("from"), expected=container, found=found.html
        )
    reading_of("", container, step.place("from")).add_rows(bool(rows), None if rows else found.html, html)
    state.scraped = not any(field.parser and field.parser.type == "json" for field in fields.values())
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def _note_places(rows: list[Element], fields: dict[Reading, Field]) -> None:
    cells = {
        reading: [
            cell
            for row in rows[:3]
            for element in elements_of(row, field)[:1]
            if (cell := element.closest("td, th, dd")) is not None
        ]
        for reading, field in fields.items()
    }
    read = {cell for some in cells.values() for cell in some}
    for reading in filter(cells.get, cells):
        is_positional = bool(re.search(r":(nth|first|last)-", fields[reading].selector))
        lone_row = rows[0] if len(rows) == 1 else None
        place, reading.headings = place_of(cells[reading], lone_row, read, is_positional)
        reading.heading = str(place)


def failed_page_check(step: Step, state: State) -> tuple[str, str, Any] | None:
    """The key of an `assert` that does not hold on the page, what it expected, and what is there."""
    if wanted := state.text(step, "url"):
        if not state.run.page_is_open:
            raise AdapterError("`assert.url` needs a page: put a `navigate` before it", at=step.place("url"))
        from unicli.pipeline.steps.browser import page_url

        if wanted not in (url := page_url(state)):
            return "url", f"a URL with {wanted}", url
    if step.config.keys() & {"selector", "text"}:
        page = parse_page(_as_read(_page_html(step, state), step, state))
        text = " ".join(element_text(page.select_one("body") or page).split())
        if (wanted := state.text(step, "selector")) and not select(page, wanted):
            return "selector", f"an element {wanted}", text
        if (wanted := state.text(step, "text")) and " ".join(wanted.split()) not in text:
            return "text", f"the text {wanted!r}", text
    return None


def _page_html(step: Step, state: State) -> str:
    if state.run.page_is_open:
        options = b'{"shadow": true}' if step.config.get("shadow") else b""
        reply = state.run.world.perform(Call("browser", "html", "", body=options))
        state.run.note_source(html := reply.body.decode("utf-8", "replace"), reply.header("url"), "text/html")
        return html
    return text_of(step, state)


def _as_read(html: str, step: Step, state: State) -> str:
    if not step.config.get("shadow"):
        return html
    state.run.note_source(shown := with_shadow_roots(html), *state.run.source_of(html))
    return shown
