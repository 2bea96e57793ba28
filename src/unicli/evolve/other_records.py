"""What is safe to install when no remembered record shows that an edit reads the same field as before.

Only a name can vouch for it then, and a name that adds a unit or a qualifier is another field.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from unicli.adapter.steps import Step, strings_in, walk
from unicli.contract.judge import Judgement
from unicli.evolve.columns import edited_columns, fields_read
from unicli.evolve.same_records import is_shown
from unicli.runner.attempt import Attempt
from unicli.template.paths import follow_all
from unicli.template.syntax import parse_template
from unicli.values import vocabulary
from unicli.values.words import standard_words

#: What any list of rows, or any amount, may be called.
_PLAIN = frozenset(
    ["row", "entry", "hit", "edge", "element", "object", "document", "content", "count", "total"]
)
#: What a response may offer beside the list that was asked for.
_OTHER_LISTS = frozenset(
    ["fallback", "suggestion", "suggested", "related", "similar", "sponsored", "recommended", "popular"]
)
#: These say how exactly a thing is known. They do not make it another thing, nor show that it is the same.
_HEDGES = frozenset(["estimated", "estimate", "approximate", "approx"])
_QUALIFYING = (
    vocabulary.QUALIFIERS | vocabulary.FORMER | vocabulary.UNITS | vocabulary.CURRENCIES | vocabulary.CHARGES
)


class Unshown(NamedTuple):
    reason: str
    #: Whether something speaks against it, such as a unit in its name, and does not merely fail to vouch.
    is_another_field: bool


def unshown(baseline: Attempt, runs: Sequence[Attempt], vouched: Sequence[str]) -> Iterator[Unshown]:
    """`runs` are the candidate's, and `vouched` the columns that the user's own judges speak for."""
    judgements = [one.judgement for one in runs if one.judgement and one.rows]
    profile = judgements[0].baseline.profile if judgements else None
    if not profile or not (profile.norms or profile.is_lent):
        return
    old, new = baseline.run.adapter, runs[0].run.adapter
    in_doubt = {
        name for name in judgements[0].seen.cells if not any(is_shown(one, name) for one in judgements)
    }
    for step, column, was in edited_columns(old, new):
        if column in vouched or any(is_shown(one, column) for one in judgements):
            continue
        if is_vouched_by_name(step, column, was, judgements[0]):
            continue
        if _leaves_a_working_path(step, column, was, judgements[0]):
            yield Unshown(f"the field that `{column}` read is still there, and it now reads another", True)
        else:
            yield _unshown(f"`{column}` reads the same field", _qualifiers_added(step, column, was))
    misplaced = {each.field for one in judgements for each in one.doubts if each.problem == "displaced"}
    for column in sorted(misplaced & in_doubt - set(vouched)):
        yield Unshown(f"the table has other columns, and nothing shows that `{column}` kept its place", False)
    earlier = [str(step.setting("path")) for step in walk(old.steps) if step.settings("path")]
    known = {word for path in (*earlier, old.command) for word in _words(path)}
    for path in (str(one.setting("path")) for one in walk(new.steps) if one.settings("path")):
        if path in earlier:
            continue
        if not vouched and not any(one.baseline.comparison.pairs for one in judgements):
            if added := _words(path.rpartition(".")[2]) - known - _PLAIN:
                yield _unshown(f"`{path}` is the same list", added & (_QUALIFYING | _OTHER_LISTS))
        elif in_doubt - set(vouched):  # an expression can fill an old name from another field
            read = " ".join(name for one in _names_read(path) for name in one[1:])
            if added := (_words(read) - _words(old.source)) & _QUALIFYING:
                yield _unshown("`select` gives the same fields", added)


def is_vouched_by_name(step: Step, column: str, was: Any, judgement: Judgement) -> bool:
    return _is_named_alike(step, column, was) or _is_the_rows_link(judgement, column)


def _leaves_a_working_path(step: Step, column: str, was: Any, judgement: Judgement) -> bool:
    """Whether all that the column read still has plain values of the same sort, and it reads none of it."""
    paths, items = fields_read(was), judgement.seen.run.inputs.get(step.at)
    if not (step.setting("cells") and paths) or paths & fields_read(step.columns[column]):
        return False
    sorts = (int, float) if judgement.baseline.then(column).is_numeric else (str,)
    values = (follow_all(items if isinstance(items, list) else [items], path) for path in paths)
    return all(type(value) in sorts and value != "" for each in values for value in each)


def _unshown(claim: str, qualifiers: set[str]) -> Unshown:
    ending = f"its name adds `{min(qualifiers)}`" if qualifiers else "nor does its name"
    return Unshown(f"no remembered record shows that {claim}, and {ending}", bool(qualifiers - _HEDGES))


def _qualifiers_added(step: Step, column: str, was: Any) -> set[str]:
    if not step.setting("cells"):
        last = re.split(r"[\s>+~]+", _selector(step.columns[column]))[-1]
        return (_words(last) - _words(_selector(was)) - _words(column)) & _QUALIFYING
    before = _words(" ".join([column, *(name for path in _names_read(was) for name in path)]))
    old_names = [words for path in _names_read(was) if (words := _words(path[-1]) - _PLAIN)]
    found: set[str] = set()
    for path in _names_read(step.columns[column]):
        added = _words(" ".join(path[-2:])) - before - _PLAIN
        # Any word beside the old name qualifies it, whether or not the vocabulary knows the word.
        extends = any(_words(path[-1]) >= words for words in old_names)
        found |= (added & _QUALIFYING) | (added & _words(path[-1]) if extends else set())
    return found


def _is_named_alike(step: Step, column: str, was: Any) -> bool:
    if not step.setting("cells"):
        from unicli.formats.extract import Field

        if Field.from_config(was).parser != Field.from_config(step.columns[column]).parser:
            return False  # no name says whether the day or the month comes first
        old, new = _selector(was), _selector(step.columns[column])
        # A name's first word is often a prefix that all the page's names have.
        names = (standard_words(name) for name in re.findall(r"[.#=][\"']?([\w-]+)", old))
        known = _words(" ".join([column, *(word for words in names for word in words[len(words) > 1 :])]))
        return not _qualifiers_added(step, column, was) and (old == new or bool(_words(new) & known))
    before, after = _names_read(was), _names_read(step.columns[column])
    earlier = [*before, (column,)]
    return all(
        _says_the_same(name, earlier)
        or (name[1:] and name[-1] == "length" and _says_the_same(name[:-1], earlier))
        for name in after
        if name not in before
    )


def _says_the_same(path: tuple[str, ...], earlier: list[tuple[str, ...]]) -> bool:
    """Whether the path's last name, with its parent's if need be, has the words of an earlier one."""
    leaf, whole = _words(path[-1]) - _PLAIN, _words(" ".join(path[-2:]))
    for other in earlier:
        old_leaf, old_whole = _words(other[-1]) - _PLAIN, _words(" ".join(other[-2:]))
        adds_nothing = leaf <= old_whole and not (whole - old_whole) & _QUALIFYING
        keeps_enough = old_leaf <= whole or (
            len(old_leaf & whole) >= 2 and not (old_leaf - whole) & _QUALIFYING
        )
        if adds_nothing and keeps_enough and (whole & old_whole):
            return True
    return False


def _is_the_rows_link(judgement: Judgement, column: str) -> bool:
    """A row of a page has a link of its own, whatever it is called."""
    sketch = judgement.seen.sample.columns[column].sketch if column in judgement.seen.sample.columns else None
    is_scraped = any(one.is_scraped for one in judgement.seen.feeding(column))
    return bool(
        sketch
        and is_scraped
        and sketch.share("a URL") + sketch.share("a path") == 1
        and sketch.distinct == sketch.cells > 1
    )


def _selector(written: Any) -> str:
    from unicli.formats.extract import Field

    field = Field.from_config(written)
    return f"{field.sibling} {field.selector}".strip()


def _names_read(written: Any) -> list[tuple[str, ...]]:
    reads = (
        read for _, text in strings_in(written) for read in parse_template(text).reads if read.root != "args"
    )
    paths = (tuple(key for key in read.path if isinstance(key, str) and key.strip("*")) for read in reads)
    return [path for path in paths if path]


def _words(name: str) -> set[str]:
    """Synonyms count as one word, and those that say nothing are left out."""
    spelled = standard_words(name)
    # A `list` at the end says nothing, while a `list_price` is not the price.
    words = (set(spelled) - vocabulary.FILLER - vocabulary.NEUTRAL) | ({"list"} & set(spelled[:-1]))
    return {next((group[0] for group in vocabulary.EXACT_SYNONYMS if word in group), word) for word in words}
