"""Patterns that cut the remembered cells out of lines of text. Python and JavaScript read them alike."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product

from unicli.contract.checks.miscut import LONGEST_LINE, parts_of
from unicli.heal.examples.search import AGREED, Examples
from unicli.heal.examples.transforms import escaped

_MOST_LINES, _MOST_PARTS, _EXAMPLES = 400, 150_000, 5
_NUMBER = r"\d+(?:\.\d+)?"


class Lines:
    def __init__(self, lines: Sequence[str], columns: Mapping[str, Examples]) -> None:
        self._lines, self._columns = lines, columns
        #: For a record and a line: where each of the record's cells stands in the line.
        self._places: dict[tuple[int, int], dict[str, list[tuple[int, int]]]] = defaultdict(dict)
        holders: dict[tuple[object, str], list[tuple[int, str]]] = defaultdict(list)
        for name, column in columns.items():
            for record, cell in enumerate(column.cells):
                holders[column.mark, cell] += [(record, name)] * bool(cell)
        marks, budget = {one.mark for one in columns.values()}, _MOST_PARTS
        for number, line in enumerate(lines[:_MOST_LINES]):
            for (start, end), mark in product(parts_of(line), marks) if budget > 0 else ():
                budget -= 1
                for record, name in holders.get((mark, mark(line[start:end])), ()):
                    self._places[record, number].setdefault(name, []).append((start, end))
        self._least = min(2, *(len(one.cells) for one in columns.values()))
        fullest = Counter[int]()
        for (record, _), cells in self._places.items():
            fullest[record] = max(fullest[record], len(cells))
        most = min((count for _, count in fullest.most_common(self._least)), default=0)
        self._pairs = [pair for pair, cells in self._places.items() if len(cells) >= most]

    def pattern_for(self, name: str, *, by_label: bool = False) -> str | None:
        """Of those that give the most cells, the one that assumes least. `by_label` is for a lone value."""
        column = self._columns[name]
        shown = [pair for pair in self._pairs if name in self._places[pair]]
        options = dict.fromkeys(
            pattern
            for pair in shown[:: len(shown) // _EXAMPLES + 1]
            for start, end in self._places[pair][name][:3]
            for pattern in _patterns(self._lines[pair[1]], start, end, by_label)
        )

        def hits(pattern: str) -> int:
            cells = {line: column.mark(cut(pattern, self._lines[line])) for _, line in shown}
            return len({record for record, line in shown if cells[line] == column.cells[record]})

        best = max(options, key=hits, default=None)
        records = len({record for record, _ in self._pairs if column.cells[record]})
        return best if best and hits(best) >= max(self._least, AGREED * records) else None

    def known(self, patterns: Mapping[str, str]) -> list[tuple[int, int]]:
        """The records that the patterns give again, each with its line."""
        return [
            (record, line)
            for record, line in self._pairs
            if all(
                self._columns[name].mark(cut(one, self._lines[line])) == self._columns[name].cells[record]
                for name, one in patterns.items()
            )
        ]


def spare_number(lines: Sequence[str], patterns: Iterable[str]) -> str | None:
    """The pattern of the one number in these lines that no other pattern takes."""
    line = rest = lines[0][:LONGEST_LINE]
    for start, end in (found.span(1) for one in patterns if (found := re.search(one, line))):
        rest = rest[:start] + " " * (end - start) + rest[end:]
    numbers = [*re.finditer(_NUMBER, rest)]
    options = _patterns(line, *numbers[0].span(), False) if len(numbers) == 1 else ()
    fitting = (one for one in options if cut(one, line) == numbers[0][0])
    return next(
        (one for one in fitting if all(re.fullmatch(_NUMBER, cut(one, each)) for each in lines)), None
    )


def cut(pattern: str, line: str) -> str:
    return found[1] if (found := re.search(pattern, line[:LONGEST_LINE])) else ""


def _patterns(line: str, start: int, end: int, by_label: bool) -> Iterator[str]:
    before, cell, after = line[:start], line[start:end], line[end:]
    groups = [rf"(\d.*?){one}" for one in _endings(after)] * cell[0].isdigit()
    groups = [r"(\d+)"] * cell.isdigit() + groups + [rf"(\S.*?){one}" for one in _endings(after)]
    groups += [r"([\d.]+)", r"([A-Za-z]+\d+)"]
    label = re.search(r"(?<!\S)[A-Za-z]{2,20}(?: [A-Za-z]{2,20})?[^\w\n]*$", before)
    labels = [r"\b" + _loosely(label[0])] if label else []
    openings = labels if by_label else [*_openings(before, after), *labels]
    yield from (re.sub(r"\(\?:([^()]*)\)\{1\}", r"\1", "".join(one)) for one in product(openings, groups))
    if unit := re.match(r"\W{0,3}[A-Za-z]{1,20}\b", after):
        yield rf"(\d[\d.,]*){_loosely(unit[0])}\b"
    yield from [r"\b([A-Z]+\d+)\b"] * (not by_label)


def _loosely(text: str) -> str:
    return re.sub(r"\s+", r"\\s+", escaped(text))


def _openings(before: str, after: str) -> Iterator[str]:
    """What may lead up to a cell: the start of the line, or so many words or signs."""
    glued = re.split(r"\s", before)[-1]
    words = len(before.split()) - bool(glued)
    if not re.search(r"\w", before):
        yield rf"^\s*{_loosely(before.lstrip())}"
    by_words = [rf"^\s*(?:\S+\s+){{{words}}}{escaped(glued)}"] * bool(re.fullmatch(r"\W*v?", glued))
    last = re.search(r"([^\w\s])(\s*)$", before)
    yield from by_words if not (last and last[1] in "([|") else ()
    if last:
        sign, gap = escaped(last[1]), r"\s+" * bool(last[2])
        yield from [f"^.*{sign}{gap}"] * (last[1] + after.strip() in ("()", "[]"))
        yield rf"^(?:[^{sign}]*{sign}){{{before.count(last[1])}}}{gap}"
        yield from (f"{sign}{gap}", f"^.*{sign}{gap}", *by_words)
    if not glued:
        cells = len(re.findall(r"\S\s\s", before))
        yield rf"^\s*(?:\S+(?: \S+)*\s\s+){{{cells}}}"
        yield r"^.*\s"


def _endings(after: str) -> Iterator[str]:
    if not after.strip():
        yield r"\s*$"
    if not after[:1].strip():
        yield from (r"(?:\s|$)", r"(?:\s\s|\t|$)")
    if following := re.match(r"(\s*)([^\w\s]|_)", after):
        gap, sign = r"\s+" * bool(following[1]), escaped(following[2])
        yield from (f"{gap}{sign}", rf"{gap}{sign}(?:\s|$)", f"{gap}{sign}[^{sign}]*$")
    if after[:1].isspace():
        yield rf"(?:\s+\S+){{{len(after.split())}}}\s*$"


def tests_for_rows(lines: Sequence[str], known: Sequence[int], patterns: Sequence[str]) -> list[str]:
    """The fewest patterns that keep headings and summaries out. All the `known` lines pass them."""

    def failing(pattern: str) -> set[int]:
        return {n for n, line in enumerate(lines) if not re.search(pattern, line[:LONGEST_LINE])}

    left_out = {one: failing(one) for one in patterns}
    # A heading may have the very form of a row. Only its place and its characters give it away.
    for one in (r"\w", r"\d", "[a-z]", r"^\s", r"^\S"):
        if (others := failing(one)) and not any(min(known) <= n <= max(known) for n in others):
            left_out[one] = others
    left_out = {one: others for one, others in left_out.items() if others.isdisjoint(known)}
    tests, remaining = [], set().union(*left_out.values())
    while remaining:
        tests.append(max(left_out, key=lambda one: (len(left_out[one] & remaining), r"(\d" in one)))
        remaining -= left_out[tests[-1]]
    return tests


def loosened(pattern: str) -> Iterator[str]:
    """With other signs and spaces between its words, and then with one word in another form or gone."""
    pieces = re.findall(
        r"\\.[*+?]*|\[(?:\\.|[^\]])*\]|\(\?(?:<\w+>|<?.)|\{[\d,]*\}|[A-Za-z]+|[ :=,]+|.", pattern
    )
    plain = [n for n, after in enumerate([*pieces[1:], ""]) if not after.startswith(("*", "+", "?", "{"))]
    for n in plain:
        pieces[n] = r"[ \t:=,]*" if not pieces[n].strip(" :=,") else pieces[n]
    yield "".join(pieces)
    words = [n for n in plain if pieces[n].isalpha()]
    for n in words:
        yield "".join([*pieces[:n], rf"{pieces[n][:4]}\w*", *pieces[n + 1 :]])
    for n in reversed(words) if len(words) > 1 else ():
        yield "".join([*pieces[:n], "[a-z]*", *pieces[n + 1 :]])
