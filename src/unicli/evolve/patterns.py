"""A `pattern` leaves a cell that it does not match as it is, so a new one must match, or be borne out."""

from collections.abc import Iterator
from contextlib import suppress

from unicli.adapter.model import Adapter
from unicli.contract.judge import Judgement
from unicli.contract.sample import marks_of
from unicli.errors import UnicliError
from unicli.evolve.columns import edited_columns
from unicli.formats.extract import Field, parse_page, read_column, select

_COMPARED_ROWS = 50


def unmatched_cells(baseline: Adapter, judgement: Judgement) -> Iterator[str]:
    run, memory = judgement.seen.run, judgement.baseline.memory
    for step, column, was in edited_columns(baseline, run.adapter):
        field = Field.from_config(step.columns[column]) if step.at in run.pages else Field()
        if field.pattern in ("", Field.from_config(was).pattern) or field.type == "number" or field.multiple:
            continue
        known = "".join(case.sample.marks.get(column, "") for case in memory.profile.cases.values())
        with suppress(UnicliError):  # a selector that holds a template
            rows = select(parse_page(run.inputs[step.at]), str(step.config["from"]))[:_COMPARED_ROWS]
            # This pattern empties just the cells that the field's own does not match.
            matched = read_column(rows, field._replace(pattern=f"^(?![^]*(?:{field.pattern}))"))
            unmatched = {cell for cell, one in zip(read_column(rows, field), matched, strict=True) if not one}
            shown = unmatched.intersection(filter(None, judgement.seen.texts.get(column, ())))
            if any(mark not in known for mark in marks_of(shown, memory.key)):
                yield f"the new `pattern` of `{column}` leaves cells whole that no good call had"
