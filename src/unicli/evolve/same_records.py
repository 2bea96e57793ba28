"""Holding a candidate to the remembered records that are still upstream.

A call gets the benefit of the doubt, since the world moves. A candidate does not: those records must come
out, with the cells that held still, in the order that held.
"""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise

from unicli.contract.checks.left_behind import left_behind, marks_offered
from unicli.contract.judge import Judgement
from unicli.contract.norms import LIST
from unicli.contract.profile import ENOUGH_ROWS
from unicli.contract.sample import BLANK_MARK, MARKS, marks_of
from unicli.evolve.headings import has_left_its_heading, keeps_its_heading
from unicli.template.values import to_text
from unicli.values.traits import AGO

#: In powers of ten, how far a number may have moved on, where memory has not seen how it moves.
_SMALL_MOVE = 0.2
#: A mark is short, so it may be in a long response by chance.
_BY_CHANCE = 0.05
#: A column, or `LIST`; what is wrong with it; and whether that is only that its cells are other ones.
Contradiction = tuple[str, str, bool]


def objections(judgement: Judgement, edited: Collection[str]) -> Iterator[Contradiction]:
    for finding in (*judgement.excused, *judgement.doubts):
        # Other arguments may rightly give other values, and a list may rightly shrink a little.
        is_telling = finding.is_excused or (judgement.baseline.sample.rows and finding.problem != "lost")
        if finding.values_of is not None and is_telling:
            message = finding.message.removeprefix("since the adapter was edited, ")
            yield finding.values_of, message, finding.problem == "rewritten" and not finding.is_excused
    for name, *_ in judgement.baseline.columns(judgement.seen):
        if _contradicts(judgement, name, name in edited):
            moved = judgement.baseline.moved(name)
            yield (
                name,
                f"`{name}` contradicts what it held for {moved.changed} of the very same records",
                True,
            )
        elif name in edited and (blanked := _blanked(judgement, name)):
            yield name, f"`{name}` was never blank, and now is in {blanked} of the very same records", False
        elif name in edited and _has_left_its_values(judgement, name):
            yield name, f"what `{name}` held is still in the response, and not in its cells", False
        elif name in edited and has_left_its_heading(judgement, name):
            yield name, f"the heading that `{name}` had is still there, by other cells", False
    yield from ((LIST, message, False) for message in _about_the_list(judgement))


def is_shown(judgement: Judgement, column: str) -> bool:
    """Whether remembered records have the cells that they had, or a table's numbers their heading."""
    return judgement.baseline.has_held(column) or keeps_its_heading(judgement, column)


def _contradicts(judgement: Judgement, name: str, is_edited: bool) -> bool:
    baseline = judgement.baseline
    moved, norm, sketch = (
        baseline.moved(name),
        baseline.norm(name),
        judgement.seen.sample.columns[name].sketch,
    )
    others = set(baseline.comparison.steady_columns()) - {name}
    if not moved.pairs or baseline.has_held(name) or norm["changed"].high >= 0.5 or not others:
        return False
    if sketch.is_numeric and (baseline.then(name).is_numeric or not baseline.then(name).cells):
        shifts = sorted(map(abs, moved.ratios)) or [abs(baseline.comparison.step(name) or 0)]
        has_held_still = norm["changed"].runs >= 2 and not norm["changed"].high
        has_leapt = shifts[len(shifts) // 2] > _SMALL_MOVE
        has_leapt = has_leapt and not keeps_its_heading(judgement, name)
        return is_edited and moved.pairs > 1 and (has_held_still or has_leapt)
    is_a_time = any(trait == AGO or trait.startswith("a date") for trait in sketch.traits)
    if not is_edited:
        return moved.changed == moved.pairs >= ENOUGH_ROWS and not is_a_time
    return moved.pairs > 1 or (
        len(others) > 1 and not is_a_time and not _is_a_list_that_moved_on(judgement, name)
    )


def _blanked(judgement: Judgement, name: str) -> int:
    norm = judgement.baseline.norm(name)
    return judgement.baseline.moved(name).blanked * (norm["filled"].total == norm["cells"].total)


def _has_left_its_values(judgement: Judgement, name: str) -> bool:
    """The wrong column may be the very one by which records pair, so this goes by its values alone."""
    seen, baseline = judgement.seen, judgement.baseline
    if name not in baseline.comparison.shared or baseline.then(name).is_numeric:
        return False
    keys = (
        one for other, one in baseline.sample.columns.items() if other != name and not one.sketch.is_numeric
    )
    if not baseline.comparison.pairs and any(one.is_unique for one in keys):
        return False  # The records are other ones, and the earlier ones may be on show elsewhere.
    held = set(baseline.sample.marks[name]) - {BLANK_MARK}
    spaced = (" ".join(to_text(row.get(name)).split()) for row in seen.rows[: len(seen.marks[name])])
    if not held or 5 * len(held & {*seen.marks[name], *marks_of(spaced, baseline.memory.key)}) > len(held):
        return False
    offered = marks_offered(seen.run, baseline.memory.key)
    found, luck = len(held & offered), len(offered) / len(MARKS)
    return found >= len(held) * (1 + luck) / 2 and luck**found < _BY_CHANCE


def _is_a_list_that_moved_on(judgement: Judgement, name: str) -> bool:
    """One member more or less changes the whole cell. With no values in memory, its name must vouch."""
    cell = judgement.seen.rows[judgement.baseline.comparison.pairs[0][1]].get(name)
    then = judgement.baseline.sample.columns[name].example
    if not isinstance(cell, list) or judgement.baseline.sample.rows > 1:
        return False
    before, after = (set(re.findall(r"\w+", text)) for text in (then, to_text(cell)))
    return 2 * len(before & after) >= len(before)


def _about_the_list(judgement: Judgement) -> Iterator[str]:
    seen, baseline = judgement.seen, judgement.baseline
    pairs = baseline.comparison.pairs
    if baseline.same and not baseline.same.sample.rows:
        yield "these arguments used to find nothing, and now give rows"
    # A record that newer ones have pushed past the end is rightly left out.
    has_holes = any(after - before > 1 for (before, _), (after, _) in pairwise(pairs))
    if (has_holes or len(seen.rows) < baseline.sample.rows) and (count := left_behind(seen, baseline)) > 1:
        yield f"{count} remembered records are still in the response, and not in the rows"
    in_order = [one < after for (_, one), (_, after) in pairwise(pairs)]
    if len(in_order) >= ENOUGH_ROWS and sum(in_order) <= len(in_order) / 4:
        yield "the remembered records come in the opposite order"
    kept_their_order = bool(pairs) and sum(in_order) >= 0.8 * len(in_order)
    for name, column, norm in () if kept_their_order else baseline.columns(seen):
        then, now = baseline.then(name).ascending, column.sketch.ascending
        was_sorted = norm["ascending"].low == norm["ascending"].high in (0, 1)
        if was_sorted and then is not None and now is not None and abs(now - then) > 0.3:
            yield f"the rows were sorted by `{name}`, and no longer are"
