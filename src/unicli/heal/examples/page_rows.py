"""A page's rows, by the remembered records that they hold and by those that the old selector left out."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, filterfalse, islice, takewhile
from math import log
from statistics import fmean
from typing import NamedTuple

from unicli.formats.extract import Field
from unicli.heal.examples.left_out import LeftOut
from unicli.heal.examples.row_values import is_a_category, own_values, values_in
from unicli.heal.html import edits, selectors
from unicli.heal.html.page import names
from unicli.heal.html.page.repeats import marks, repeated
from unicli.heal.html.page.row_group import RowGroup
from unicli.heal.html.page.tree import Node, Page
from unicli.heal.html.results import NoMatch, SelectorChange
from unicli.heal.html.scoring.meaning import is_aside
from unicli.values.equality import bits_in
from unicli.values.pairing import RowKeys

_FILTER = re.compile(r":not\((?:[^()]|\([^()]*\))*\)")
_HIDING = (":not([hidden])", ':not([style*="none"])', ':not([aria-hidden="true"])')
_OPEN = re.compile(r"\b(active|selected|current|expanded|open|show|visible|hidden|hide)\b\S*[ >]")
_FINALISTS = 8


class _Group(NamedTuple):
    members: Sequence[Node]
    #: The members that hold one remembered record, and the count of its values that they hold.
    known: Sequence[Node]
    values: int


class RowsByExample:
    """`shown` is today's page as memory would keep it, and `real` the same with all its attributes."""

    def __init__(
        self, old: RowGroup, container: str, fields: Mapping[str, Field], shown: Page, real: Page
    ) -> None:
        self._old, self._page, self._real, self._container = old, shown, real, container
        self._filters = _FILTER.findall(container.rpartition(",")[2])
        self._words = names.words(_FILTER.sub("", container))
        columns = {
            one: [tuple(values_in(old.page, row, [one])) for row in old.rows] for one in fields.values()
        }
        telling = [cells for cells in columns.values() if not is_a_category(cells)] or columns.values()
        records = map(chain.from_iterable, zip(*telling, strict=True))
        self._record_of = RowKeys(records, lambda key: bits_in(key) >= 9).row_of
        self._passed_over = LeftOut(old, columns, shown)
        self._left_out = self._passed_over.names
        #: For each element, the remembered values in it, by record.
        self._held: dict[Node, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
        #: The kinds of element in which those values stand.
        self._kinds: Counter[object] = Counter()
        #: For each element, the names in it of records that the old selector left out.
        self._others: dict[Node, set[str]] = defaultdict(set)
        for node in (node for node in shown.nodes if not node.unseen):
            values = own_values(shown, node)
            for holder in (node, *node.ancestors()) if values & self._left_out else ():
                self._others[holder] |= values & self._left_out
            for value in self._record_of.keys() & values:
                self._kinds[node.kind] += 1
                for holder in (node, *node.ancestors()):
                    self._held[holder][self._record_of[value]].add(value)

    def checked(self, proposed: str | None) -> SelectorChange | NoMatch | None:
        """Rows that hold more of the records than `proposed` does, or that selector with its filter."""
        own = self._group(self._page.select(proposed)) if proposed else _Group((), (), 0)
        for group in islice(filter(self._are_whole_records, self._ranked), _FINALISTS):
            if len(group.known) <= len(own.known) and group.values <= 1.5 * own.values:
                break
            if self._is_the_list(group) and (selector := self._selector(group)):
                return self._filtered(selector, group, None)
        if len(self._in_their_section(own)) < len(own.members):
            if not (selector := self._selector(own)):
                return NoMatch("no lasting selector keeps to the section that holds the remembered records")
            return self._filtered(selector, own, proposed)
        selector = self._in_the_open_panel(own.members) if proposed != self._container else None
        return self._filtered(selector or proposed, own, proposed) if proposed else None

    @property
    def most_records(self) -> int:
        """How many of the remembered records one list on the page has."""
        return len(self._ranked[0].known) if self._ranked else 0

    def alternatives(self) -> Iterator[SelectorChange]:
        """What else could be the rows: the old selector with a small change, then any list of the records."""
        for mended in edits.mended(self._container):
            if 2 * len(known := self._group(self._page.select(mended)).known) > self.most_records > 0:
                evidence = f"It is the old one with a small change, and has {len(known)} of its records."
                yield SelectorChange(mended, 0, evidence)
        for group in filterfalse(self._stood_beside, self._ranked[: 3 * _FINALISTS]):
            if self._share(group.members, self._state or "*") and (selector := self._selector(group)):
                if not (self._filters or self._state):
                    yield SelectorChange(selector, 0, self._evidence(group))
                change = self._filtered(selector, group, None)
                yield from [change] if isinstance(change, SelectorChange) else self._by_state(selector, group)

    def _evidence(self, group: _Group) -> str:
        return f"Its elements hold {len(group.known)} of the {len(self._old.rows)} remembered records."

    def _by_state(self, selector: str, group: _Group) -> Iterator[SelectorChange]:
        """Filters that some remembered records no longer pass, as when the rows are those that are open."""
        if not self._passed_over.stood_between:
            return
        unwanted = [row for row in group.members if row not in group.known and row in self._others]
        for test in dict.fromkeys(
            one for row in group.known[:4] for one in selectors.tests_of(row, self._page)
        ):
            if self._share(group.known, test) >= 0.5 and self._share(unwanted, test) <= 0.3:
                evidence = f"`{test}` keeps most remembered records, and few that the old selector left out."
                yield SelectorChange(selector + test, 0, evidence)

    def let_in(self, rows: Sequence[Node], fields: Collection[Field]) -> set[Node]:
        """Those of `rows` that the old selector would not have taken, going by what `fields` read in them."""
        elsewhere = set(rows).difference(self._in_their_section(self._group(rows)))
        return elsewhere | self._passed_over.let_in(rows, fields)

    def parts(self) -> Iterator[list[Node]]:
        """One part of each record, with all that wraps it, where no element holds a whole record."""
        ranked = self._ranked[: 8 * _FINALISTS]
        for group in (one for one in ranked if len(one.known) >= 0.75 * len(ranked[0].known)):
            above = takewhile(lambda one: self._record_in(one) is not None, group.known[0].ancestors())
            height = len(list(above))
            for members in (self._rows(group), self._in_their_section(group)):
                yield list(dict.fromkeys([one, *islice(one.ancestors(), height)][-1] for one in members))

    def only_list(self) -> SelectorChange | None:
        """With no record and no name to go by: the one list of a page that had no other before."""
        old, size = self._old, fmean(row.size for row in self._old.rows)
        for first, *_ in _lists(old.page, size):
            if not any(first.holds(row) or row.holds(first) for row in old.rows):
                return None
        lists = _lists(self._page, size)
        widest = max(lists, key=lambda group: (sum(one.size for one in group), -group[0].index), default=())
        if not widest or not all(any(row.holds(group[0]) for row in widest) for group in lists):
            return None
        if self._filters or self._left_out or not self._is_the_list(_Group(widest, widest, 0)):
            return None
        selector = selectors.page_selector(self._page, self._in_their_section(self._group(widest)))
        evidence = "It is the page's only list, as the old one was."
        return SelectorChange(selector, 0.5, evidence) if selector else None

    def _record_in(self, node: Node | None) -> int | None:
        """The one remembered record that it holds. A number of another may have turned up in it by chance."""
        held = self._held.get(node, {}) if node and len(self._others.get(node, ())) < 2 else {}
        if len(held) < 2:
            return next(iter(held), None)
        bits = {record: sum(map(bits_in, values)) for record, values in held.items()} if len(held) < 4 else {}
        best = max(bits, key=bits.__getitem__, default=None)
        is_clear = all(1.3 * bits[other] < bits[best] for other in bits if best is not None and other != best)
        return best if is_clear else None

    def _group(self, members: Sequence[Node]) -> _Group:
        """Another record may share a value with a remembered one, so the member with the most is taken."""
        held = [(record, one) for one in members[::-1] if (record := self._record_in(one)) is not None]
        holders = dict(sorted(held, key=lambda pair: len(self._held[pair[1]][pair[0]])))
        values = sum(len(self._held[one][record]) for record, one in holders.items())
        return _Group(members, sorted(holders.values(), key=lambda one: one.index), values)

    @cached_property
    def _ranked(self) -> list[_Group]:
        """A side region is looked at last, and must hold half of the records."""
        count = len(self._old.rows)
        central = self._holding(max(2, count / 4), in_margins=self._old.rows[0].marginal)
        return central or self._holding(max(2, count / 2), in_margins=True)

    def _holding(self, least: float, *, in_margins: bool) -> list[_Group]:
        if len(self._held.get(self._page.root, ())) < least:
            return []
        tags = {node.tag for node in self._held}
        nodes = (n for n in self._page.nodes if n.tag in tags and not n.unseen and in_margins >= n.marginal)
        groups = [group for group in map(self._group, repeated(nodes)) if len(group.known) >= least]
        size = fmean(row.size for row in self._old.rows) + 10

        def merit(group: _Group) -> tuple[float, ...]:
            gap = abs(log((fmean(row.size for row in group.known) + 10) / size))
            return (
                len(group.known),
                group.values,
                -round(gap, 1),
                len(self._rows(group)),
                -len(group.members),
                bool(marks(group.known[0])),
            )

        return sorted(groups, key=merit, reverse=True)

    def _are_whole_records(self, group: _Group) -> bool:
        """Not parts of records, nor a mix of several lists, nor links that only name the records."""
        parts = sum(self._record_in(row.layers[0].parent) is not None for row in group.known)
        is_one_list = len({(row.tag, row.parent and row.parent.tag) for row in group.known}) == 1
        runs = fmean(row.end_run - row.first_run for row in group.known)
        remembered = len(self._record_of) / len(self._old.rows)
        return is_one_list and 2 * parts < len(group.known) and runs > min(1, remembered - 2)

    def _stood_beside(self, group: _Group) -> bool:
        """Whether the remembered page had such a list too, apart from its rows."""
        old, signature = self._old, group.known[0].signature
        alike = (one for one in old.page.nodes if len(signature) > 1 and one.signature == signature)
        apart = (not any(row.holds(one) or one.holds(row) for row in old.rows) for one in alike)
        return not self._left_out and any(apart)

    def _is_the_list(self, group: _Group) -> bool:
        """Not one that stood beside the remembered list, nor one that leaves some records to another."""
        old, first = self._old, group.known[0]
        if self._stood_beside(group):
            return False
        found = {record for row in group.members for record in self._held.get(row, ())}
        named = {
            self._record_in(one) for one in self._held if not one.marginal and one.size >= first.size / 2
        }
        elsewhere = named - found - {None}
        is_central = 2 * len(found) > len(old.rows) or not is_aside(old, RowGroup(self._page, group.members))
        return len(elsewhere) < max(2, len(found) / 4) and is_central

    def _rows(self, group: _Group) -> list[Node]:
        """Without the members that have no element like those that name the records, as headings do not."""
        kinds = {kind for kind, count in self._kinds.items() if 2 * count >= len(group.known)}
        within, known = self._page.within, set(group.known)
        return [
            one
            for one in self._in_their_section(group)
            if one in known or any(n.kind in kinds for n in within(one))
        ]

    def _in_their_section(self, group: _Group) -> Sequence[Node]:
        """If one list was read: without the lists under other headings, or those left out before."""
        old, members = self._old.rows, group.members
        if len(group.known) < 2 or old[0].parent is not old[-1].parent:
            return members
        section = _around(group.known)
        if not self._has_left_out(section) and any(map(self._has_left_out, members)):
            return [*filter(section.holds, members)]
        first = next(filter(section.holds, members))
        if first.heading and old[0].heading and first.heading.text == old[0].heading.text:
            return [*filter(_around([first.heading, *group.known]).holds, members)]
        return members

    def _has_left_out(self, holder: Node) -> bool:
        nodes = self._page.within(holder) if self._left_out else ()
        return any(own_values(self._page, node) & self._left_out for node in nodes)

    def _selector(self, group: _Group) -> str | None:
        rows, section = self._rows(group), self._in_their_section(group)
        whole = self._in_the_open_panel(section) or selectors.page_selector(self._page, section)
        if not whole:
            return selectors.page_selector(self._page, rows, selectors.after_a_landmark(rows))
        if len(rows) == len(section):
            return whole
        extra = (selectors.Selector(3, whole + test) for test in selectors.tests_of(rows[0], self._page))
        return selectors.page_selector(self._page, rows, extra)

    def _filtered(
        self, selector: str, group: _Group, proposed: str | None
    ) -> SelectorChange | NoMatch | None:
        rows = self._page.select(selector)
        has_filter = bool(_FILTER.search(selector))
        known = set(group.known)
        unwanted = [row for row in rows if row not in known and self._is_no_row(row, group)]
        kept = "".join(
            one for one in self._filters if not has_filter and self._share(group.known or rows, one) > 0.5
        )
        if self._state and (share := self._share(rows, self._state)):
            kept += self._state * (share < 1)
        elif unwanted and group.known and (not kept or self._share(unwanted, kept) > 0.2):
            tests = self._tests(group.known, unwanted[0])
            if test := next((test for test in tests if self._share(unwanted, test) <= 0.2), ""):
                kept = test
            elif 2 * len(unwanted) > len(self._left_out) > 0 or self._filters:
                return NoMatch("nothing tells its rows from those that the old selector left out")
        if selector + kept == proposed:
            return None
        evidence = self._evidence(group)
        evidence += f" `{kept}` leaves out what the old selector left out." * bool(kept)
        return SelectorChange(
            selector + kept, round((len(group.known) + 1) / (len(group.known) + 2), 2), evidence
        )

    @cached_property
    def _state(self) -> str:
        """The old selector's own tests that still part the list, though some records have changed sides."""

        def parts(test: str) -> bool:
            return any(
                self._share(one.known, test) > 0.3 and self._share(one.members, test) < 1
                for one in self._ranked[:1]
            )

        tests = filter(self._passed_over.are_kept_out_by, edits.own_tests(self._container))
        return "".join(next(filter(parts, (one, f":is({one} *)", f":has({one})")), "") for one in tests)

    def _in_the_open_panel(self, rows: Sequence[Node]) -> str | None:
        """If the old selector asked for that. The panel's own name would hold for this call alone."""
        ways = selectors.in_an_open_panel(rows) if rows and _OPEN.search(self._container) else ()
        return selectors.first_that_fits(ways, lambda one: self._page.select(one) == [*rows], in_page=True)

    def _is_no_row(self, row: Node, group: _Group) -> bool:
        """It was left out before; or, like a heading, it has its own class and few of a record's parts."""
        nodes = self._page.within(row)
        kinds = {kind for kind, count in self._kinds.items() if count >= len(group.known) > 2}
        is_heading = 2 * len(kinds & {node.kind for node in nodes}) < len(kinds) > 2 and all(
            row.signature != one.signature for one in group.known
        )
        return is_heading or self._has_left_out(row)

    def _share(self, rows: Sequence[Node], test: str) -> float:
        return fmean(self._real.nodes[row.index].element.matches(test) for row in rows) if rows else 0

    def _tests(self, known: Sequence[Node], unwanted: Node) -> Iterator[str]:
        """Those that the known rows pass. Records change state, so one named as before may miss more."""
        own = dict.fromkeys(test for row in known[:3] for test in selectors.tests_of(row, self._page))
        named = (test for test in own if not test.startswith(":") and names.words(test) & self._words)
        yield from (test for test in named if self._share(known, test) > 0.5)
        tests, against = [*_HIDING], list(selectors.tests_of(unwanted, self._page))
        for is_inner in (False, True):
            tests += (f":not({test})" for test in against if test.startswith(":") == is_inner)
            tests += (test for test in own if test.startswith(":") == is_inner)
        yield from (test for test in tests if self._share(known, test) >= 0.8)


def _lists(page: Page, size: float) -> list[tuple[Node, ...]]:
    """The groups in plain sight whose members are about as long as a remembered row."""
    nodes = (one for one in page.nodes if size / 3 < one.size < size * 3 and not (one.unseen or one.marginal))
    outermost = (one for one in nodes if one.parent and one.parent.size >= 2 * one.size)
    return [group for group in repeated(outermost) if len(group) > 2 and group[0].parent is group[1].parent]


def _around(nodes: Sequence[Node]) -> Node:
    """The innermost element above all of `nodes`."""
    return next(one for one in nodes[0].ancestors() if all(map(one.holds, nodes)))
