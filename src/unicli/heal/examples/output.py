"""A command's output: the examples that private memory has of it, and a last step that converts its cells."""

from collections.abc import Mapping, Sequence
from typing import Any

from unicli.adapter.steps import Step, walk
from unicli.contract.sample import marks_among
from unicli.heal.draft import Draft, Gap
from unicli.heal.examples.search import Examples, Search
from unicli.heal.examples.transforms import literal
from unicli.template.paths import to_source
from unicli.template.values import to_text

_MOST_ROWS = 100


def is_last_to_shape(draft: Draft, step: Step) -> bool:
    """Whether its columns are the output's. If not, a conversion is for the step that reads them."""
    steps = list(walk(draft.baseline.steps))
    return all(one.keeps_rows for one in steps[steps.index(step) + 1 :])


def marked_examples(draft: Draft) -> dict[str, Examples]:
    """The output of the failing call when it last worked. Only equality with a cell can be tested."""
    memory = draft.upstream.memory
    case = memory.case(draft.upstream.failing.run.args)
    marks = case.sample.marks if case else {}
    known = "".join(marks.values())

    def mark(value: Any) -> str:
        return marks_among([to_text(value)], memory.key, known).strip()

    return {name: Examples([cell.strip() for cell in cells], mark) for name, cells in marks.items()}


def restore_cells(draft: Draft, step: Step) -> None:
    """A script may make anything of a page, so a cell that it now gives in another form is converted back."""
    judgement, examples = draft.latest().judgement, marked_examples(draft)
    if draft.gaps or not (judgement and draft.refused() & examples.keys() and is_last_to_shape(draft, step)):
        return
    rows = judgement.seen.rows[:_MOST_ROWS]
    today = {name: [row.get(name) for row in rows] for name in examples}
    search = Search([one._replace(in_place=today[name]) for name, one in examples.items()], today)
    sources = {}
    for name in (name for name in examples if name in draft.refused() and search.records > 2):
        found = (one for one in search.find(examples[name], [name]) if one.sources == (name,))
        if (best := next(found, None)) and best.conversion:
            sources[name] = best.conversion.source(to_source("item", (name,)))
            draft.record(step, name, name, sources[name], 0, best.evidence)
            draft.doubt(name, best.conversion.caveat)
    if sources:
        is_text = all(isinstance(cell, str) for cells in today.values() for cell in cells)
        convert_after(draft, step, list(rows[0]), sources, is_text=is_text)


def convert_after(
    draft: Draft, step: Step, columns: Sequence[str], sources: Mapping[str, str], *, is_text: bool = True
) -> None:
    """`sources` are expressions in `item`. A `map` makes text of every cell, so other rows get a `select`."""
    if len(step.at) > 2:
        draft.gaps += [Gap(name, f"It needs a `map` with `{source}`.") for name, source in sources.items()]
        return
    cells = {name: sources.get(name) or to_source("item", (name,)) for name in columns}
    if is_text:
        draft.insert_after(step, {"map": {name: hole(source) for name, source in cells.items()}})
    else:
        draft.insert_after(step, {"select": hole(f"data.map(item => {record(cells)})")})


def hole(source: str) -> str:
    return f"${{{{ {source} }}}}"


def record(cells: Mapping[str, str]) -> str:
    members = (f"{name if name.isidentifier() else literal(name)}: {one}" for name, one in cells.items())
    return f"({{ {', '.join(members)} }})"
