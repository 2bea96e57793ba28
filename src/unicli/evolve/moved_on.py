"""Edited columns whose cells differ from the remembered ones, where upstream's data may simply have moved on.

That leaves a patch unproven, and not disproved, so it takes `--allow-unproven`.
"""

from collections.abc import Iterator

from unicli.adapter.model import Adapter
from unicli.contract.checks.left_behind import marks_offered
from unicli.contract.judge import Judgement
from unicli.evolve.columns import edited_columns
from unicli.evolve.other_records import is_vouched_by_name
from unicli.values.sketch import Sketch
from unicli.values.traits import FRACTION

#: In powers of ten: up to about five.
_SMALL = 0.7


def may_have_moved_on(old: Adapter, judgement: Judgement) -> Iterator[str]:
    """A list's cells under the old name, never seen to hold still: counts, or texts that are nowhere else."""
    seen, baseline = judgement.seen, judgement.baseline
    for step, column, was in edited_columns(old, seen.run.adapter) if baseline.sample.rows > 1 else ():
        if column not in baseline.comparison.shared or baseline.norm(column)["changed"].runs:
            continue
        then, now = baseline.sample.columns[column], seen.sample.columns[column]
        written = step.columns[column]
        is_in_its_row = not (isinstance(written, dict) and written.get("sibling"))
        if not is_in_its_row or not is_vouched_by_name(step, column, was, judgement):
            continue
        if now.sketch.is_numeric:
            yield from [column] * (_is_a_small_count(then.sketch) and _is_a_small_count(now.sketch))
            continue
        pairs = baseline.comparison.pairs
        lost = {then.marks[row] for row, _ in pairs} - set(now.marks)
        # A mark is short, so one in a long list may be there by chance.
        if 5 * len(lost & marks_offered(seen.run, baseline.memory.key)) <= max(len(lost), len(pairs) / 2):
            yield column


def _is_a_small_count(sketch: Sketch) -> bool:
    """One more or less is a large factor for such a number, and no sign of another field."""
    return sketch.is_numeric and (sketch.size or 0) < _SMALL and not sketch.share(FRACTION)
