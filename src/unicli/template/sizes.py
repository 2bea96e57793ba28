"""Refusing data that has outgrown a limit, before it takes the machine's memory."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from unicli import limits
from unicli.errors import LimitExceeded
from unicli.hints import Any


def check_size(size: int, limit: int, what: str) -> None:
    """`what` has `{}` in the place of the limit, as in "the step gives {} rows"."""
    if size > limit:
        raise LimitExceeded(what.format(f"more than {limit:,}"))


def check_text(characters: int) -> None:
    check_size(characters, limits.TEXT_CHARACTERS, "one column or template would give {} characters")


def check_texts(values: list[Any]) -> None:
    """The texts among the values. Counting the members of lists too is quicker, and mostly settles it."""
    with suppress(TypeError):
        if sum(map(len, values)) <= limits.TEXT_CHARACTERS:
            return
    check_text(sum([len(value) for value in values if type(value) is str]))


def check_cells(rows: int, columns: int) -> None:
    check_size(rows * columns, limits.CELLS, "the rows would have {} cells")


def check_structure(value: Any) -> None:
    """A part that is held twice counts twice, as it would once it is written out."""
    level, count = [value], 0
    while level:
        members = [
            part.values() if type(part) is dict else part for part in level if type(part) in (dict, list)
        ]
        count += sum(map(len, members))
        check_size(count, limits.JSON_VALUES, "a variable would hold {} values")
        level = [member for some in members for member in some]


@contextmanager
def exhaustion_as_limit() -> Iterator[None]:
    """Running out of stack or of memory is the data's doing, and no fault of ours."""
    try:
        yield
    except RecursionError:
        raise LimitExceeded("the data is nested too deeply") from None
    except MemoryError:
        raise LimitExceeded("the call ran out of memory") from None
