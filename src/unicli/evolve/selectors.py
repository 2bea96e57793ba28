"""A new selector for the rows must take those that the old one took, and leave out the same."""

from collections.abc import Iterator
from contextlib import suppress

from turbohtml import Element

from unicli.adapter.steps import Step
from unicli.contract.checks.empties import remembered_pages
from unicli.contract.checks.unclaimed import unclaimed
from unicli.contract.empty_page import texts_in
from unicli.contract.judge import Judgement
from unicli.contract.veil import Veil
from unicli.contract.veil_page import veil_page
from unicli.errors import UnicliError
from unicli.formats.extract import Field, elements_of, parse_page, select
from unicli.pipeline.state import Run


def objections(old: Step, new: Step, baseline: Run, judgement: Judgement) -> Iterator[str]:
    was, now = old.config["from"], new.config["from"]
    if (count := unclaimed(old, new, judgement.seen, judgement.baseline)) > 1:
        yield f"the page has {count} more rows with all the fields, which `{now}` does not take"
    if count := _let_in(old, new, baseline, judgement):
        yield f"`{now}` takes {count} row(s) that the remembered page had too, and `{was}` left out"


def _let_in(old: Step, new: Step, baseline: Run, judgement: Judgement) -> int:
    """How many of the new rows stood on the remembered page outside its rows, hidden or as headings."""
    seen, selector = judgement.seen, str(new.config["from"])
    if not judgement.baseline.same:
        return 0
    for html, veil_key in remembered_pages(baseline.label(old), seen, judgement.baseline, same_call=True):
        with suppress(UnicliError):  # a selector that holds a template
            page, today = parse_page(html), seen.run.inputs[new.at]
            if rows := select(page, str(old.config["from"])):
                inside = {text for row in rows for text in texts_in(row)}
                outside = set(texts_in(page)) - inside
                taken = select(
                    parse_page(veil_page(today, Veil(veil_key), [selector]) if veil_key else today), selector
                )
                return sum(_stood_outside(row, new, inside, outside) for row in taken[:200])
    return 0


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
