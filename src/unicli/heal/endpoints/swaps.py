"""Trying what may stand in for some of a request's parameters.

Most servers ignore a name that they do not know. So many are sent at once, and only a batch that changes the
answer is halved, until one is left.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from unicli.errors import KeyPath, LimitExceeded
from unicli.heal.credentials import is_credential_name
from unicli.heal.endpoints.conventions import Named
from unicli.heal.endpoints.fit import Examples
from unicli.heal.endpoints.form import Form
from unicli.heal.endpoints.request import is_templated, role_of
from unicli.heal.endpoints.tester import Answer
from unicli.heal.losses import keys_in

_NAMES_AT_ONCE = 24
_BATCHES = 12
_REFUSALS = 7
PAGING = ("page", "offset", "cursor")
OF_FIELDS = ("fields", "expand")
_NOT_FILTERS = (*PAGING, *OF_FIELDS, "size", "order", "direction")


class Tried(NamedTuple):
    form: Form
    answer: Answer
    #: Why it may not mean the same, though it gives the same records.
    doubt: str = ""


class Swap(NamedTuple):
    """Old parameters, and what may stand in for them."""

    old: Sequence[KeyPath]
    choices: Iterable[Named]
    doubt: str = ""


def is_filter(name: str) -> bool:
    return role_of(name) not in _NOT_FILTERS and not is_credential_name(name)


def effective(
    tried: Tried, swap: Swap, ask: Callable[[Form], Answer], examples: Examples, *, is_varied: bool = False
) -> Iterator[Tried]:
    """The choices that upstream does not ignore."""
    form, holder = tried.form, swap.old[0][:-1] if swap.old else tried.form.holder
    taken = {at[-1] for at in form.parameters if at[:-1] == holder and at not in swap.old}
    own = {str(at[-1]): form.parameters[at] for at in swap.old}
    choices = [one for one in swap.choices if taken.isdisjoint(one) and one != own]
    idle, refusals = [trace(tried.answer)], 0

    def sent(batch: Sequence[Named]) -> Tried:
        new = form.edited(swap.old, {(*holder, name): one[name] for one in batch for name in one})
        return Tried(new, ask(new), tried.doubt or swap.doubt)

    def halved(batch: Sequence[Named]) -> Iterator[Tried]:
        nonlocal refusals
        if refusals >= _REFUSALS or isinstance((other := sent(batch)).answer.error, LimitExceeded):
            return
        refusals += bool(other.answer.refusal)
        if other.answer.error and not other.answer.refusal:
            return
        if trace(other.answer) not in idle or other.answer.error:
            if len(batch) == 1:
                yield other
            else:
                yield from halved(batch[: len(batch) // 2])
                yield from halved(batch[len(batch) // 2 :])

    if tried.answer.error:
        batches = [[one] for one in choices[:3]] + _batches(choices[3:], own)[: _BATCHES - 3]
    else:
        batches = _batches(choices, own)[:_BATCHES]
        if choices and swap.old and not is_varied:
            # With no page named, the first comes. If that is the right one, `heeded` goes on from there.
            bare = sent([]).answer
            is_paging = all(role_of(name) in PAGING and is_templated(own[name]) for name in own)
            idle += [] if is_paging and examples.fit(bare).is_close else [trace(bare)]
            # A server that takes an unknown name for a filter finds nothing for any batch.
            if tried.answer.likeness.content == [] and bare.likeness.rows and not any(map(is_filter, own)):
                batches += [[one] for one in choices[:_BATCHES]]
    for batch in batches:
        yield from halved(batch)


def trace(answer: Answer) -> object:
    """Equal for two answers that differ only as one request's may."""
    return answer.likeness.content, answer.likeness.rows, set(keys_in(answer.data)), bool(answer.error)


def _batches(choices: Iterable[Named], old: Iterable[str]) -> list[list[Named]]:
    """Choices that do not contradict each other go together. Leaving out an `old` name is a choice too."""
    batches: list[tuple[Named, list[Named]]] = []
    for choice in choices:
        said = dict.fromkeys(old) | choice
        for merged, batch in batches:
            agrees = all(merged.get(name, one) == one for name, one in said.items())
            if agrees and len(merged | said) <= _NAMES_AT_ONCE:
                merged |= said
                batch += [choice] * (choice not in batch)
                break
        else:
            batches.append((said, [choice]))
    return [batch for _, batch in batches]
