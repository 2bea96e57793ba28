"""What a browser's selector finds on a page, and the texts that those elements hold."""

from collections.abc import Iterable
from contextlib import suppress

from unicli.errors import AdapterError
from unicli.heal.html.page.tree import Node, Page


def matches(page: Page, selector: str) -> list[Node]:
    with suppress(AdapterError):  # The browser knows selectors that we do not.
        return page.select(selector)
    return []


def texts_of(page: Page, nodes: Iterable[Node]) -> set[str]:
    return {run for node in nodes for run in page.runs_of(node)}
