"""Our named tuples behave as the standard ones do."""

import copy
import inspect
import itertools
import pickle
import typing

import pytest

from unicli import tuples
from unicli.world.base import Reply


def declared(base):
    class Place(base):
        site: str
        index: int = 0
        note: str | None = None

        @property
        def label(self):
            return f"{self.site}:{self.index}"

    return Place


OURS, STANDARD = declared(tuples.NamedTuple), declared(typing.NamedTuple)
NAMES = ("site", "index", "note", "other")
KEYWORDS = [
    dict.fromkeys(names, "named") for size in range(5) for names in itertools.combinations(NAMES, size)
]


def outcome(make, /, *values, **named):
    try:
        made = make(*values, **named)
    except (TypeError, ValueError):
        return "refused"
    return made, hash(made), repr(made), made._asdict(), made.label


@pytest.mark.parametrize("count", range(5))
def test_every_way_to_make_one(count):
    assert outcome(OURS._make, range(count)) == outcome(STANDARD._make, range(count))
    for named in KEYWORDS:
        assert outcome(OURS, *range(count), **named) == outcome(STANDARD, *range(count), **named)


def test_replacing():
    for named in KEYWORDS:
        assert outcome(OURS("a", 1)._replace, **named) == outcome(STANDARD("a", 1)._replace, **named)


@pytest.mark.parametrize("name", ["_fields", "_field_defaults", "__match_args__"])
def test_the_class_describes_itself(name):
    assert getattr(OURS, name) == getattr(STANDARD, name)


def test_so_does_its_constructor():
    assert inspect.signature(OURS) == inspect.signature(STANDARD)


@pytest.mark.parametrize("name", ["site", "other"])
def test_it_cannot_be_changed(name):
    with pytest.raises(AttributeError):
        setattr(OURS("a"), name, "b")


def test_copies_are_whole():
    reply = Reply(200, b"body", (("a", "b"),))
    for twin in (pickle.loads(pickle.dumps(reply)), copy.deepcopy(reply)):
        assert (type(twin), twin) == (Reply, reply)
