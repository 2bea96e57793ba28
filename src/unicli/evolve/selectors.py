"""A new selector for the rows must take those that the old one took, and leave out the same."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from turbohtml import Document, Element, Text

from unicli.adapter.steps import Step
from unicli.contract.checks.empties import remembered_pages
from unicli.contract.checks.unclaimed import unclaimed
from unicli.contract.empty_page import texts_in
from unicli.contract.judge import Judgement
from unicli.contract.veil import Veil
from unicli.contract.veil_page import veil_page
from unicli.errors import UnicliError
from unicli.evolve.objection import Objection
from unicli.formats.extract import Field, elements_of, parse_page, select
from unicli.pipeline.state import Run, State

_COMPARED_ROWS = 200
_POSITION = r":(?:nth-[a-z-]+\([^()]*\)|(?:first|last)-(?:child|of-type))"
_LAST_POSITION = rf"(?<=[\w)\]])(?:{_POSITION}|:not\({_POSITION}\))+$"
_HEADINGS = "h1, h2, h3, h4, h5, h6"


def objections(old: Step, new: Step, baseline: Run, judgement: Judgement) -> Iterator[Objection]:
    was, now = old.config["from"], new.config["from"]
    if (count := unclaimed(old, new, judgement.seen, judgement.baseline)) > 1:
        yield Objection(f"the page has {count} more rows with all the fields, which `{now}` does not take")
    if not (judgement.baseline.same and (pages := _then_and_now(old, new, baseline, judgement))):
        return
    page, rows, taken = pages
    owners = Counter(text for row in rows for text in set(texts_in(row)))
    inside = set(owners)
    outside = set(texts_in(page)) - inside
    keys = {text for text, count in owners.items() if count == 1}
    if count := sum(_stood_outside(row, new, inside, outside) for row in taken[:_COMPARED_ROWS]):
        yield Objection(
            f"`{now}` takes {count} row(s) that the remembered page had too, and `{was}` left out"
        )
    if taken and _is_another_list(rows, taken, keys):
        yield Objection(
            f"the remembered records are still under their heading, and `{now}` reads under another"
        )
    if left_out := [one for one in _siblings(taken, new) if not _stood_outside(one, new, inside, outside)]:
        had, looks = _siblings(rows, old), set(map(_look, taken))
        anywhere = re.sub(_LAST_POSITION, "", State(judgement.seen.run).text(new, "from"))
        # A filter may rightly leave out a record whose state has changed. Position alone is no filter.
        by_position = [one for one in left_out if one.matches(anywhere)]
        suspects = by_position if _has_a_filter(str(was)) and _has_a_filter(str(now)) else left_out
        lacking = {text for text in keys if len(text) > 3}.difference(*map(texts_in, taken))
        if count := sum(not lacking.isdisjoint(texts_in(one)) for one in (by_position if had else suspects)):
            yield Objection(f"`{now}` leaves out {count} remembered record(s) that stand among its rows")
        elif (count := sum(_look(one) in looks for one in suspects)) > len(had):
            yield Objection(f"`{now}` leaves out {count} row(s) that are built just like the others", False)


def _is_another_list(rows: list[Element], taken: list[Element], keys: set[str]) -> bool:
    """`keys` are the texts that only one of the remembered rows had."""
    if not (heading := _heading_over(rows[0])) or _heading_over(taken[0]) in ("", heading):
        return False
    return 2 * sum(not text[0].isdigit() for text in keys & _texts_under(heading, taken[0])) > len(rows)


def _then_and_now(
    old: Step, new: Step, baseline: Run, judgement: Judgement
) -> tuple[Document, list[Element], list[Element]] | None:
    """The remembered page, its rows, and today's rows, which are veiled if those are."""
    seen = judgement.seen
    for html, veil_key in remembered_pages(baseline.label(old), seen, judgement.baseline, same_call=True):
        with suppress(UnicliError):  # a selector that reads what the steps had made
            was, now = State(baseline).text(old, "from"), State(seen.run).text(new, "from")
            if rows := select(page := parse_page(html), was):
                today = seen.run.inputs[new.at]
                today = veil_page(today, Veil(veil_key), [now]) if veil_key else today
                return page, rows, select(parse_page(today), now)
    return None


def _siblings(rows: list[Element], step: Step) -> list[Element]:
    """What stands beside the rows and is none of them, though it has their tag and their fields."""
    fields = [one for one in map(Field.from_config, step.columns.values()) if not one.sibling]
    usual = [field for field in fields if all(elements_of(row, field) for row in rows[:10])]
    tags, taken = {row.tag for row in rows}, set(rows)
    beside = (
        one
        for parent in dict.fromkeys(row.parent for row in rows)
        for one in (parent.children if parent is not None else ())
        if isinstance(one, Element) and one.tag in tags and one not in taken
    )
    return [
        one
        for one in islice(beside, _COMPARED_ROWS)
        if one.text.strip() and all(elements_of(one, field) for field in usual)
    ]


def _heading_over(row: Element) -> str:
    """The last heading before the element that holds the rows."""
    for holder in row.ancestors:
        for before in (one for one in holder.previous_siblings if isinstance(one, Element)):
            if headings := [before] if before.matches(_HEADINGS) else before.select(_HEADINGS):
                return " ".join(headings[-1].text.split())
    return ""


def _texts_under(heading: str, row: Element) -> set[str]:
    """Those of the row's page that stand between such a heading and the next."""
    texts, is_under = set(), False
    for node in [*row.ancestors][-1].descendants:
        if isinstance(node, Element) and node.matches(_HEADINGS):
            is_under = " ".join(node.text.split()) == heading
        elif is_under and isinstance(node, Text):
            texts.add(" ".join(node.data.split()))
    return texts


def _look(row: Element) -> tuple[object, ...]:
    return row.attr("class"), row.attr("style"), row.attr("hidden"), *sorted(row.attrs)


def _has_a_filter(selector: str) -> bool:
    """One that goes by an attribute or by content, which a row's own look does not show."""
    return bool(re.search(r"\[[^]]*=|:has\(|:not\((?!:(nth|first|last)-)", selector))


def _stood_outside(row: Element, step: Step, inside: set[str], outside: set[str]) -> bool:
    """By all its texts or, since it may have new labels, by those of its cells."""
    fields = (Field.from_config(one) for one in step.columns.values())
    inner = (field for field in fields if field.type != "attribute" and not field.sibling)
    cells = [one for field in inner for one in elements_of(row, field)]
    for elements, least in (([row], 1), (cells, 2)):
        texts = {text for one in elements for text in texts_in(one)} - inside
        if len(texts) >= least and texts <= outside and sum(map(len, texts)) > 5:
            return True
    return False
