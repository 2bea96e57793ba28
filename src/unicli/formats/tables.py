"""Where a field's cell stands in a table: under which headings, after which label, and in how wide a row."""

import re
from binascii import crc32
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice, takewhile

from turbohtml import Element, Node

from unicli.formats.extract import element_text
from unicli.values.places import Place

# A column headed by a year or a day moves on as time passes, and is read by its position on purpose.
_A_TIME = (
    r"(?i)\d|^(mon|tues?|wed|thu|fri|sat|sun)(\b|\w*day)|^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\b"
)
_LABELLED = "dt + dd, th:first-child + td, td:first-child + td:last-child"
_MOST_HEADER_ROWS, _MOST_SPAN = 4, 50


def place_of(
    cells: Sequence[Element], lone_row: Element | None, read: Collection[Element], is_positional: bool
) -> tuple[Place, list[str]]:
    """The place of a field's first cells, and the headings and labels of each of their table's columns.

    `lone_row` is the step's row if it has only one, and `read` has the first cells of each of its fields.
    """
    own, others = headings_over(cells[0], read, is_positional)
    if lone_row is not None and is_positional:
        label, labels = _label_before(cells[0], lone_row)
        # Under a heading, the row's first cell is more often a record's name than a label.
        if label and (not own or label.endswith(":")):
            own, others = [*own, label], [*others, *labels]
    if any(re.search(_A_TIME, label) for label in own):
        return Place(), []
    place = Place(tuple(map(_hashed, own)), unit=_unit(own[-1]) if own else "")
    widths = {len(_cells(cell.parent)) for cell in cells if isinstance(cell.parent, Element)}
    if is_positional and len(widths) == 1 and cells[0].tag != "dd":
        forms = {_form(element_text(cell)) for cell in cells}
        place = place._replace(width=widths.pop(), form=forms.pop() if len(forms) == 1 else "")
    return place, list(map(_hashed, others))


def headings_over(
    cell: Element, read: Collection[Element] = (), is_positional: bool = True
) -> tuple[list[str], list[str]]:
    """Those over `cell`, the topmost first, and all that its table has."""
    table, row = cell.closest("table"), cell.parent
    if table is None or not isinstance(row, Element) or row.tag != "tr":
        return [], []
    above = list(islice(takewhile(lambda one: one != row, _rows(table)), _MOST_HEADER_ROWS))
    header = [one for one in above if one.matches("thead > tr, tr:not(:has(> td))")]
    if not header and is_positional and re.search(r"\d", cell.text):
        # Older pages head their numbers with plain cells.
        header = list(takewhile(lambda one: not any(each in read for each in _cells(one)), above))
        header = list(takewhile(lambda one: not re.search(r"\d", _cells(one)[-1].text), header))
    columns = [one for one in _cells(row) for _ in range(_span(one, "colspan"))]
    grid = [line for line in _grid(header) if len(line) == len(columns)]
    own = dict.fromkeys(line[columns.index(cell)] for line in grid)
    return [*filter(None, own)], [
        label for column in zip(*grid, strict=True) for label in dict.fromkeys(column) if label
    ]


def _grid(header: Sequence[Element]) -> list[list[str]]:
    """For each row of a header, the text over each column."""
    lines: list[dict[int, str]] = [{} for _ in header]
    for number, row in enumerate(header):
        column = 0
        for cell in _cells(row):
            while column in lines[number]:
                column += 1
            covered = range(column, column + _span(cell, "colspan"))
            for line in lines[number : number + _span(cell, "rowspan")]:
                line |= dict.fromkeys(covered, element_text(cell))
    return [[line[column] for column in sorted(line)] for line in lines]


def _label_before(cell: Element, row: Element) -> tuple[str, list[str]]:
    """The same for a value that follows its label, in a table or a description list within `row`."""
    listing = cell.closest("table, dl")
    if listing is None or not (listing == row or row in listing.ancestors):
        return "", []
    labels = {}
    for value in listing.select("td, dd"):
        before = [element_text(one) for one in islice(_elements(value.previous_siblings), 5)]
        ends_in_a_colon = next((one for one in before if one.endswith(":")), "")
        labels[value] = before[0] if value.matches(_LABELLED) else ends_in_a_colon
    return labels.get(cell, ""), [*filter(None, labels.values())]


def _rows(table: Element) -> Iterator[Element]:
    for child in _elements(table.children):
        yield from (
            one for one in (child, *islice(_elements(child.children), 50)) if one.tag == "tr" and _cells(one)
        )


def _cells(row: Element) -> list[Element]:
    return [child for child in _elements(row.children) if child.tag in ("td", "th")]


def _elements(nodes: Iterable[Node]) -> Iterator[Element]:
    return (one for one in nodes if isinstance(one, Element))


def _span(cell: Element, attribute: str) -> int:
    span = (cell.attr(attribute) or "").strip()[:4]
    return min(int(span) or 1, _MOST_SPAN) if span.isdecimal() else 1


def _form(text: str) -> str:
    """The numbers and signs of a short cell, such as `9/9` or `9%`."""
    signs = re.findall(r"\d[\d.,]*|[%/:]", text) if sum(map(str.isalpha, text)) < 5 else []
    return "".join(one if one in "%/:" else "9" for one in signs)


def _unit(heading: str) -> str:
    """As in `Wind (km/h)`. Other words in brackets, such as a sort's direction, are no unit."""
    if not (found := re.search(r"[(\[]([^)\]]{1,12})[)\]]", heading.lower())):
        return ""
    from unicli.values.vocabulary import CURRENCIES, UNITS

    is_a_unit = re.search("[%$€£¥°]", found[1]) or (UNITS | CURRENCIES) & set(re.findall("[a-z]+", found[1]))
    return f"{crc32(found[1].encode()):08x}" if is_a_unit else ""


def _hashed(label: str) -> str:
    """Letters only, so that an arrow that marks the sort order changes nothing."""
    return f"{crc32(''.join(filter(str.isalpha, label.lower())).encode()):08x}"
