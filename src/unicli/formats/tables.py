"""Which heading a table's cell stands under, or which label it follows."""

import re
from binascii import crc32

from turbohtml import Element

from unicli.formats.extract import element_text

# A column headed by a year or a day moves on as time passes, and is read by its position on purpose.
_A_TIME = (
    r"(?i)\d|^(mon|tues?|wed|thu|fri|sat|sun)(\b|\w*day)|^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\b"
)
_LABELLED = "dt + dd, th:first-child + td, td:first-child + td:last-child"


def headings_over(element: Element) -> tuple[str, list[str]]:
    """Hashes of the heading over the element's cell, and of all the table's; nothing if that is not plain."""
    cell = element.closest("td, th")
    table = cell.closest("table") if cell is not None else None
    header = (
        table.select_one("thead > tr:last-child, tr:has(> th):not(:has(> td))") if table is not None else None
    )
    if cell is None or header is None or not isinstance(cell.parent, Element):
        return "", []
    cells, labels = _cells(cell.parent), list(map(element_text, _cells(header)))
    if len(cells) != len(labels) or not (own := labels[cells.index(cell)]) or re.search(_A_TIME, own):
        return "", []
    return _hashed(own), list(map(_hashed, labels))


def labels_beside(element: Element, row: Element) -> tuple[str, list[str]]:
    """The same for a value that follows its label, in a table or a description list within `row`."""
    cell = element.closest("td, dd")
    listing = cell.closest("table, dl") if cell is not None else None
    if cell is None or listing is None or not (listing == row or row in listing.ancestors):
        return "", []
    labels = {
        value: element_text(next(one for one in value.previous_siblings if isinstance(one, Element)))
        for value in listing.select(_LABELLED)
    }
    if cell not in labels or re.search(_A_TIME, labels[cell]):
        return "", []
    return _hashed(labels[cell]), list(map(_hashed, labels.values()))


def _cells(row: Element) -> list[Element]:
    return [child for child in row.children if isinstance(child, Element) and child.tag in ("td", "th")]


def _hashed(label: str) -> str:
    """Letters only, so that an arrow that marks the sort order changes nothing."""
    return f"{crc32(''.join(filter(str.isalpha, label.lower())).encode()):08x}"
