"""Fields on other records, whose names and values alone do not settle them."""

import pytest

from unicli.contract.veil import Veil
from unicli.heal.data.answers import Intact, Moved, Rows, Unresolved
from unicli.heal.data.fields import remap
from unicli.heal.data.rows import relocate_rows
from unicli.values.words import standard_words

FINNISH = ["tunnus", "nimi", "hinta", "paino", "luotu", "osoite"]
ENGLISH = ["code", "title", "price", "weight", "created", "link"]
THEN = [
    ["BK-7310", "The Left Hand", 19.99, 410, "2023-11-14T22:13:20Z", "https://shop.example/b/left"],
    ["BK-7355", "A Wizard of Old", 7.25, 265, "2023-11-15T08:01:02Z", "https://shop.example/b/wizard"],
    ["BK-7402", "Lathe of Heaven", 12.45, 330, "2023-11-16T10:40:51Z", "https://shop.example/b/lathe"],
]
NOW = [
    ["BK-9120", "Small Gods Abroad", 14.15, 385, "2024-03-02T09:15:00Z", "https://shop.example/b/gods"],
    ["BK-9188", "Going Postal", 9.95, 512, "2024-03-09T17:22:41Z", "https://shop.example/b/postal"],
    ["BK-9241", "The Last Hero", 22.85, 298, "2024-04-01T06:05:13Z", "https://shop.example/b/hero"],
]


def rows(keys, records):
    return [{key: cell for key, cell in zip(keys, record, strict=True) if key} for record in records]


def moves(old, new):
    """For each old key: its new one, or None."""
    answers = remap(old, new, [(key,) for key in old[0]])
    return {
        read[0]: each.path[-1] if isinstance(each, Moved) else read[0] if each == Intact() else None
        for read, each in answers.items()
    }


@pytest.mark.parametrize("hide", [lambda data: data, Veil(b"key").data], ids=["plain", "veiled"])
def test_translated_fields_are_known_by_their_order(hide):
    old, new = hide(rows(FINNISH, THEN)), hide(rows(ENGLISH, NOW))
    assert moves(old, new) == dict(zip(FINNISH, ENGLISH, strict=True))
    assert "line up" in remap(old, new, [("hinta",)])["hinta",].evidence
    assert relocate_rows({"kirjat": old}, ("kirjat",), {"books": new}, [("nimi",)]).path == ("books",)


@pytest.mark.parametrize("deleted", range(len(ENGLISH)))
def test_a_field_deleted_in_a_translation_gets_no_neighbour(deleted):
    kept = [None if index == deleted else key for index, key in enumerate(ENGLISH)]
    found = moves(rows(FINNISH, THEN), rows(kept, NOW))
    assert all(found[old] in (new, None) for old, new in zip(FINNISH, kept, strict=True))


def test_order_says_nothing_where_the_other_names_survived():
    new = rows(["pages" if key == "weight" else key for key in ENGLISH], NOW)
    assert moves(rows(ENGLISH, THEN), new)["weight"] is None


@pytest.mark.parametrize(
    ("old", "before", "new", "after", "is_same"),
    [
        ("rating", [4, 5, 3], "rating_count", [7, 2, 12], False),
        ("rating", [4.5, 3.5, 4.1], "rating_count", [71, 20, 120], False),
        ("ratings", [40, 15, 83], "rating_count", [71, 20, 120], True),
        ("order_weight", [40, 15, 83], "order_total", [71, 20, 120], False),
        ("risk_score", [4.5, 3.5, 4.1], "trust_score", [4.4, 3.9, 2.8], False),
        ("price_label", ["Low", "High", "Fair"], "label", ["Tor", "Orbit", "Corgi"], False),
        ("statement", ["Paid", "Owing", "Late"], "state", ["Texas", "Ohio", "Utah"], False),
        ("country", ["NZ", "PE", "FI"], "country_name", ["Chile", "Ghana", "Nepal"], False),
        ("country", ["NZ", "PE", "FI"], "country_code", ["CL", "GH", "NP"], True),
        ("zip", ["02134", "01002", "07302"], "postal_code", ["75093", "94110", "60601"], True),
        ("catégorie", ["Roman", "Essai", "Conte"], "category", ["Novel", "Essay", "Poetry"], True),
    ],
)
def test_a_similar_name_needs_values_that_agree_with_it(old, before, new, after, is_same):
    then = [{**row, old: cell} for row, cell in zip(rows(ENGLISH, THEN), before, strict=True)]
    now = [{**row, new: cell} for row, cell in zip(rows(ENGLISH, NOW), after, strict=True)]
    assert moves(then, now)[old] == (new if is_same else None)


def test_accents_do_not_set_words_apart():
    assert standard_words("prénomÉlève") == ("prenom", "eleve")


def test_a_common_value_does_not_lead_into_an_embedded_record():
    old = [{**row, "state": "open"} for row in rows(ENGLISH, THEN)]
    new = [{**row, "series": {"id": 7, "state": "open"}} for row in rows(ENGLISH, NOW)]
    assert moves(old, new)["state"] is None


def test_a_link_that_became_something_else_is_not_intact():
    new = [{**row, "link": "yes"} for row in rows(ENGLISH, NOW)]
    assert moves(rows(ENGLISH, THEN), new)["link"] is None


def test_an_array_that_keeps_a_few_of_the_values_is_still_the_row():
    old = [{f"part_{n}": f"Piece number {n}" for n in range(20)}]
    found = relocate_rows(old, (), {"rows": [[f"Piece number {n}" for n in (3, 17, 18)]]}, [("part_3",)])
    assert isinstance(found, Rows) and found.path == ("rows",)


def test_a_common_name_for_rows_does_not_make_them_the_same_rows():
    other = [{"title": "Buy milk", "done": False, "owner": 7}]
    reads = [(key,) for key in ENGLISH]
    found = relocate_rows({"results": rows(ENGLISH, THEN)}, ("results",), {"results": other}, reads)
    assert isinstance(found, Unresolved)


@pytest.mark.parametrize(("old", "new", "place"), [("updated_at", "last_modified", 4), ("uid", "book_id", 0)])
def test_a_word_that_only_spells_a_name_out_makes_no_other_field(old, new, place):
    before, after = ([*ENGLISH[:place], name, *ENGLISH[place + 1 :]] for name in (old, new))
    assert moves(rows(before, THEN), rows(after, NOW))[old] == new
