"""A field or a list is deleted, and something that looks like it is in the response."""

import pytest
from heal.data.test_fields import OTHER_TITLES, PRICES, TITLES, answer, both_ways

from unicli.heal.data.answers import Moved, Unresolved
from unicli.heal.data.rows import relocate_rows

PEOPLE = ["Ann Lee", "Bob Ray", "Cy Tan", "Di Fox", "Ed Kim"]
FEW_PEOPLE = PEOPLE[:2] * 2 + PEOPLE[2:3]
NEAR_PRICES = [20.49, 7.15, 12.9, 30.05, 8.45]
FEES = [4.99, 3.99, 5.99, 4.99, 2.99]

any_records = pytest.mark.parametrize("titles", [TITLES, OTHER_TITLES], ids=["same records", "other records"])


def books(titles=TITLES, **columns):
    first = 0 if titles is TITLES else 100
    return [
        {"id": first + n, "title": title} | {name: cells[n] for name, cells in columns.items()}
        for n, title in enumerate(titles)
    ]


SHAPES = {
    "plain": (lambda name: name, ()),
    "named": (lambda name: {"name": name}, ("name",)),
    "record": (lambda name: {"id": 4100 + PEOPLE.index(name) * 17, "name": name}, ("name",)),
}


@both_ways
@any_records
@pytest.mark.parametrize("people", [FEW_PEOPLE, PEOPLE], ids=["repeated", "once each"])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("role", ["reviewer", "assignee", "merged_by"])
def test_the_same_people_in_another_role(role, shape, people, titles, veiled):
    build, below = SHAPES[shape]
    cells = [*map(build, people)]
    new = books(titles, **{role: cells[1:] + cells[:1]})
    assert isinstance(answer(books(author=cells), new, "author", *below, veiled=veiled), Unresolved)


@both_ways
@pytest.mark.parametrize(("role", "titles"), [("creator", OTHER_TITLES), ("reporter", TITLES)])
def test_a_related_name_or_the_same_records_settle_it(role, titles, veiled):
    cells = [{"name": name} for name in FEW_PEOPLE]
    found = answer(books(author=cells), books(titles, **{role: cells}), "author", "name", veiled=veiled)
    assert found.path == (role, "name")


@both_ways
@pytest.mark.parametrize(
    ("name", "decoy", "cells"),
    [
        ("origin", "destination", ["Lisbon", "Oslo", "Lisbon", "Vienna", "Oslo"]),
        ("language", "subtitles", ["English", "French", "English", "German", "French"]),
        ("priority", "severity", ["high", "medium", "high", "critical", "medium"]),
        ("billing_country", "shipping_country", ["France", "Norway", "France", "Spain", "Norway"]),
        ("status", "payment_status", ["pending", "complete", "pending", "failed", "complete"]),
    ],
)
def test_a_shared_vocabulary_on_other_records(name, decoy, cells, veiled):
    new = books(OTHER_TITLES, **{decoy: cells[::-1]})
    assert isinstance(answer(books(**{name: cells}), new, name, veiled=veiled), Unresolved)


@both_ways
@any_records
@pytest.mark.parametrize("cells", [FEES, NEAR_PRICES], ids=["smaller", "near"])
@pytest.mark.parametrize(
    "decoy",
    [
        "shipping",
        "shipping_price",
        "price_shipping",
        "shipping_cost",
        "old_price",
        "price_was",
        "tax",
        "list_price",
        "price_per_kg",
        "member_price",
        "cost_price",
    ],
)
def test_another_sum_is_not_the_price(decoy, cells, titles, veiled):
    found = answer(books(price=PRICES), books(titles, **{decoy: cells}), "price", veiled=veiled)
    assert isinstance(found, Unresolved)


@both_ways
@any_records
def test_the_price_of_something_else_is_not_the_price(titles, veiled):
    new = books(titles, shipping=[{"price": fee} for fee in NEAR_PRICES])
    assert isinstance(answer(books(price=PRICES), new, "price", veiled=veiled), Unresolved)


@both_ways
@pytest.mark.parametrize("decoy", ["old_price", "previous_price", "was", "compare_at_price"])
def test_a_former_price_is_not_the_price_even_with_its_values(decoy, veiled):
    found = answer(books(price=PRICES), books(**{decoy: PRICES}), "price", veiled=veiled)
    assert isinstance(found, Unresolved)


@both_ways
def test_an_added_word_and_other_values_on_the_same_records(veiled):
    found = answer(books(price=PRICES), books(price_drop=FEES), "price", veiled=veiled)
    assert isinstance(found, Unresolved)


@both_ways
@pytest.mark.parametrize("decoy", ["manager_email", "referrer"])
def test_any_address_is_not_the_address(decoy, veiled):
    was, now = ([f"{name.split()[part].lower()}@example.org" for name in PEOPLE] for part in (0, 1))
    found = answer(books(email=was), books(OTHER_TITLES, **{decoy: now}), "email", veiled=veiled)
    assert isinstance(found, Unresolved)


def test_a_price_that_changed_a_little_is_told_from_the_former_one():
    found = answer(books(price=PRICES), books(old_price=PRICES, current_price=NEAR_PRICES), "price")
    assert isinstance(found, Moved)
    assert found.path == ("current_price",)


@pytest.mark.parametrize("name", ["you_may_also_like", "recentlyViewed", "upsells", "sidebar"])
def test_a_list_at_the_side_is_never_the_rows(name):
    old, new = {"books": books(price=PRICES)}, {name: books(OTHER_TITLES, price=FEES)}
    assert isinstance(relocate_rows(old, ("books",), new, [("title",), ("price",)]), Unresolved)


@both_ways
@pytest.mark.parametrize(
    ("name", "decoy", "before", "after"),
    [
        ("temp", "temp_f", PRICES, NEAR_PRICES),
        ("temp", "tempFeelsLike", PRICES, NEAR_PRICES),
        ("price", "price_eur", PRICES, NEAR_PRICES),
        ("author", "seller", PEOPLE, PEOPLE[::-1]),
    ],
)
def test_a_unit_a_qualifier_or_a_role_makes_another_field(name, decoy, before, after, veiled):
    found = answer(books(**{name: before}), books(OTHER_TITLES, **{decoy: after}), name, veiled=veiled)
    assert isinstance(found, Unresolved)
    assert [lead.path for lead in found.shortlist] == [(decoy,)]


@both_ways
def test_another_member_of_the_same_object_is_another_field(veiled):
    old = books(dates=[{"created": f"2023-11-1{n}T08:01:02Z"} for n in range(5)])
    new = books(OTHER_TITLES, dates=[{"scheduled": f"2024-03-1{n}T09:15:00Z"} for n in range(5)])
    assert isinstance(answer(old, new, "dates", "created", veiled=veiled), Unresolved)


def test_a_flag_that_agrees_on_one_record_is_no_proof():
    old, new = books(enabled=[True] * 5)[:1], books(archived=[True] * 5)[:1]
    assert isinstance(answer(old, new, "enabled"), Unresolved)


def test_a_narrower_name_is_seen_above_a_principal_member():
    cells = ["pending", "complete", "pending", "failed", "complete"]
    new = books(OTHER_TITLES, payment_status=[{"value": cell} for cell in cells[::-1]])
    assert isinstance(answer(books(status=cells), new, "status"), Unresolved)
