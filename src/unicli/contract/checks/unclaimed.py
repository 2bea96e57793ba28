"""Rows on a page that the selector of the rows no longer takes, as when some cards have a new template."""

from collections.abc import Iterator
from contextlib import suppress

from unicli.adapter.steps import Step
from unicli.contract.checks.empties import remembered_pages
from unicli.contract.finding import Finding
from unicli.contract.observation import Baseline, Observation
from unicli.errors import UnicliError
from unicli.formats.extract import Field, parse_page, select


def findings(step: Step, seen: Observation, baseline: Baseline) -> Iterator[Finding]:
    if (count := unclaimed(step, step, seen, baseline)) >= 2:
        rows = str(step.config["from"])
        message = f"the page has {count} more row(s) with all the fields, which `{rows}` does not take"
        finding = seen.finding_about_rows("left out", message, "all the rows", True, rows)
        yield finding._replace(source=rows, is_open=False)


def unclaimed(old: Step, new: Step, seen: Observation, baseline: Baseline) -> int:
    """How many more than on a remembered page, which the step read as `old`."""
    if len(old.columns) < 2 or ":not(" in str(old.config["from"]) or ":has(" in str(old.config["from"]):
        return 0  # such a selector leaves rows out on purpose
    with suppress(UnicliError):
        earlier = (_outside(page, old) for page, _ in remembered_pages(seen.run.label(new), seen, baseline))
        then, now = next(filter(None, earlier), {}), _outside(seen.run.inputs[new.at], new)
        if all(then.values()) and len(seen.rows) >= baseline.sample.rows:
            return 0  # another list was there before, and may have grown
        more = {name: count - then[name] for name, count in now.items() if name in then}
        # A link's text and its address are one element, of which a menu may well have more.
        places = {Field.from_config(new.columns[name]).selector for name in more}
        return min(more.values()) if len(places) > 1 else 0
    return 0


def _outside(html: str, step: Step) -> dict[str, int]:
    """How many elements each field's selector finds outside the rows; nothing if the page has no rows."""
    page = parse_page(html)
    found = select(page, str(step.config["from"]))
    for row in found:
        row.extract()
    fields = {name: Field.from_config(written) for name, written in step.columns.items()}
    selectors = {name: field.selector for name, field in fields.items() if not field.sibling}
    return {name: len(select(page, selector)) for name, selector in selectors.items() if selector and found}
