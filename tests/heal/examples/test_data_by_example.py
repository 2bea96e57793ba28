from datetime import UTC, datetime

import pytest
from heal.examples.stockroom import Stockroom, records
from hypothesis import given, settings
from hypothesis import strategies as st

from unicli.contract.veil import Veil
from unicli.heal.data.answers import Intact, Unresolved
from unicli.heal.data.conversions import Conversion, apply_all
from unicli.heal.examples import transforms
from unicli.heal.examples.data import confirmed
from unicli.heal.examples.search import Examples, Search
from unicli.template.syntax import parse_template
from unicli.template.values import to_text

MAP = 'map: {name: "${{ item.name }}", id: "${{ item.id }}", cell: "${{ item.cell }}"}'


@pytest.fixture(params=["public", "private"])
def room(cli, upstream, request):
    return Stockroom(cli, upstream, request.param)


@pytest.fixture
def public(cli, upstream):
    return Stockroom(cli, upstream, "public")


def rows_with(cells):
    return lambda rows: [{"name": row["name"], "id": row["id"], **cells(row)} for row in rows]


WITH_STATE = rows_with(lambda row: {"cell": row["state"]})


def heal_cell(room, old, new):
    return room.heal("fetch", [MAP], rows_with(lambda row: {"cell": old(row)}), rows_with(new))


def moment(row, form):
    return datetime.fromtimestamp(row["at"], UTC).strftime(form)


CHANGES = {
    "pounds": (lambda r: r["weight"], lambda r: {"cell_lb": round(r["weight"] / 0.45359237, 1)}),
    "cents": (lambda r: r["price"], lambda r: {"cell": round(r["price"] * 100)}),
    "day first": (lambda r: moment(r, "%Y-%m-%d"), lambda r: {"cell": moment(r, "%d/%m/%Y")}),
    "named month": (lambda r: moment(r, "%B %-d, %Y"), lambda r: {"stamp": r["at"] * 1000}),
    "compact date": (lambda r: moment(r, "%Y%m%d %H:%M:%S.000"), lambda r: {"start": moment(r, "%FT%T.%f")}),
    "joined": (lambda r: f"{r['first']} {r['last']}", lambda r: {"who": {"a": r["first"], "b": r["last"]}}),
    "prefix": (lambda r: f"{r['last']}{r['weight']}", lambda r: {"ref": f"urn:x:{r['last']}{r['weight']}"}),
    "case": (lambda r: r["state"], lambda r: {"phase": r["state"].upper()}),
    "markup": (
        lambda r: f"{r['first']} & {r['last']}",
        lambda r: {"body": f"<p>{r['first']} &amp; {r['last']}</p>"},
    ),
    "negated": (lambda r: r["is_on"], lambda r: {"retired": not r["is_on"]}),
    "list": (lambda r: f"{r['first']}, {r['last']}", lambda r: {"who": [r["first"], r["last"]]}),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_transform_leads_back_to_the_remembered_cells(room, change):
    heal_cell(room, *CHANGES[change])
    assert room.is_repaired()
    assert room.report["outcome"] == "healed", room.report["gate"]


def test_a_prefix_that_upstream_dropped_is_put_back(public):
    heal_cell(public, lambda r: f"https://example.org/p/{r['at']}", lambda r: {"path": f"/p/{r['at']}"})
    assert public.is_repaired()


def test_a_table_of_values_is_a_draft(public):
    codes = {"ready": "R", "packed": "P", "sent": "S"}
    heal_cell(public, lambda r: r["state"], lambda r: {"cell_code": codes[r["state"]]})
    assert public.is_repaired()
    assert public.report["outcome"] == "draft"


def test_another_currency_is_a_draft(room):
    report = heal_cell(room, lambda r: r["price"], lambda r: {"cell_eur": round(r["price"] * 0.9137, 2)})
    assert (report["outcome"] != "healed", room.unresolved) == (True, ["cell"])


def test_a_former_price_is_no_example(room):
    heal_cell(
        room, lambda r: r["price"], lambda r: {"cell_was": r["price"], "cost": r["price"] + r["id"] % 7}
    )
    assert "cell_was" not in room.report["patch"]


def test_a_lone_count_under_a_new_name_is_a_draft(room):
    def count(key):
        return lambda rows: {key: rows[0]["weight"], "took": rows[1]["weight"]}

    room.heal("fetch", ['map: {n: "${{ item.nbHits }}"}'], count("nbHits"), count("estimatedTotalHits"))
    assert room.is_repaired()


def test_a_lone_list_that_has_moved_on_under_a_new_name(room):
    def lone(key):
        return lambda rows: {"bay": "north wall", key: [row["name"] for row in rows]}

    steps = ['map: {bay: "${{ item.bay }}", n: "${{ item.header.length }}"}']
    room.heal("fetch", steps, lone("header"), lone("labels"))
    assert room.is_repaired()


def test_members_that_became_a_list_of_names_and_values(room):
    def entries(row):
        pairs = [("colour", "red")] * row["is_on"] + [("cell", row["last"])]
        return {"facts": [{"key": key, "value": value} for key, value in pairs]}

    heal_cell(room, lambda row: row["last"], entries)
    assert room.is_repaired()


def test_one_record_does_not_show_where_to_cut_a_running_text(public):
    steps = ['map: {label: "${{ item.Label }}"}']
    public.heal(
        "fetch",
        steps,
        lambda _: {"Label": "4 Mill Lane, Ely"},
        lambda _: {"label": "Old Forge Seed Hall, 4 Mill Lane, Ely"},
    )
    assert "match" not in public.report["patch"]


def test_a_filter_meets_its_word_in_capitals(room):
    steps = ["filter: item.cell == 'ready'", MAP]
    room.heal(
        "fetch",
        steps,
        *(rows_with(lambda r, case=case: {"cell": case(r["state"])}) for case in (str, str.upper)),
    )
    assert room.is_repaired()


def test_rows_that_are_now_in_groups(room):
    flat = rows_with(lambda r: {"cell": r["last"]})
    room.heal(
        "fetch",
        ["select: items", MAP],
        lambda rows: {"items": flat(rows)},
        lambda rows: {"shelves": [{"label": f"{n}", "goods": flat(rows[n : n + 5])} for n in (0, 5, 10)]},
    )
    assert room.is_repaired()


def by_state(rows):
    states = dict.fromkeys(row["state"] for row in rows)
    return {one: [{"name": r["name"], "id": r["id"]} for r in rows if r["state"] == one] for one in states}


def keyed_by_name(rows):
    return {row["name"]: {"id": row["id"], "cell": row["state"]} for row in rows}


REGROUPINGS = {
    "a field moves to the group": lambda rows: [
        {"bay": key, "goods": one} for key, one in by_state(rows).items()
    ],
    "the key is the argument": lambda rows: {rows[0]["name"].split()[1]: WITH_STATE(rows)},
    "the key is an address": lambda rows: {f"file:///{rows[0]['id']}.txt": {"goods": WITH_STATE(rows)}},
    "a key that could end a template": lambda rows: {"at": 1, "a.b'}}${{ 1 }}": WITH_STATE(rows)},
    "the rows are keyed": keyed_by_name,
}


@pytest.mark.parametrize("change", REGROUPINGS)
def test_rows_that_are_regrouped(public, change):
    def in_order(render):
        return lambda rows: {"stock": render(sorted(rows, key=lambda row: row["state"]))}

    public.heal("fetch", ["select: stock", MAP], in_order(WITH_STATE), in_order(REGROUPINGS[change]))
    assert public.is_repaired()
    assert public.unresolved == []


def test_the_one_group_that_was_read_stays_the_one(public):
    public.heal(
        "fetch",
        ["select: bays.0.goods", MAP],
        lambda rows: {"bays": [{"goods": WITH_STATE(rows)}]},
        lambda rows: {"halls": [{"goods": WITH_STATE(rows)}]},
    )
    assert "+- select: halls.0.goods" in public.report["patch"]


def test_records_that_name_each_other_keep_their_own_names(public):
    def linked(rows):
        before = records(rows[0]["name"].split()[1])[::-1]
        return [one | {"next": other["name"]} for one, other in zip(WITH_STATE(rows), before, strict=True)]

    steps = ["select: stock", 'map: {name: "${{ item.name }}"}']
    names = lambda rows: {"stock": [{"name": row["name"]} for row in rows]}  # noqa: E731
    public.heal("fetch", steps, names, lambda rows: {"goods": linked(rows)})
    assert public.is_repaired()


def test_an_address_that_upstream_no_longer_gives_is_a_draft(public):
    report = heal_cell(public, lambda row: f"/goods/{row['at']}", lambda row: {"serial": row["at"]})
    assert (report["outcome"], public.unresolved) == ("draft", ["cell"])


def test_an_argument_is_not_spelled_out(public):
    heal_cell(public, lambda r: f"{r['name'].split()[1]}: {r['at']}", lambda r: {"serial": r["at"]})
    assert public.is_repaired()


def test_one_short_number_does_not_show_a_unit():
    search = Search([column := Examples(["45"], values=[45])], {"miles": [28]})
    assert search.find(column, favoured=["miles"]) == []


def test_a_veiled_digit_is_not_met_by_a_tiny_number():
    for key in range(20):
        veil = Veil(bytes([key]))
        column = Examples([str(veil.data(7))], lambda value, veil=veil: to_text(veil.data(value)))
        assert Search([column], {"seconds": [0.000000517]}).find(column) == []


def test_delimited_output_in_another_unit_gets_a_map(room):
    steps = ['split_text: {record_separator: "\\n", field_separator: ";", columns: [name, size]}']
    lines = lambda unit: lambda rows: "\n".join(f"{r['name']};{r['weight'] * unit}" for r in rows)  # noqa: E731
    room.heal("fetch_text", steps, lines(1), lines(1024))
    assert room.is_repaired()


def test_a_feed_with_another_date_format_gets_a_map(room):
    def feed(tag, form):
        entry = f"<item><title>{{}}</title><{tag}>{{}}</{tag}></item>".format
        return lambda rows: f"<rss>{''.join(entry(r['name'], moment(r, form)) for r in rows)}</rss>"

    steps = ["parse_rss: {fields: {title: title, day: pubDate}}"]
    room.heal("fetch_text", steps, feed("pubDate", "%a, %d %b %Y %T GMT"), feed("issued", "%FT%TZ"))
    assert room.is_repaired()


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(["${{", "}}", "'", "\\", "\n", "`", "é", "a", "\u2028"])).map("".join))
def test_any_text_of_upstream_stays_text(text):
    source = transforms.literal(text)
    assert apply_all([([Conversion("", source)], [1])]) == [[[text]]]
    assert len(parse_template(f"${{{{ {source} }}}}").holes) == 1


WORDS = st.sampled_from(["a", "b", "key", "", "true", "2024-01-02", "x: long words", "12.5"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 3000) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(VALUES, VALUES), min_size=1, max_size=5))
def test_a_field_that_is_as_it_was_stays_whatever_stands_beside_it(values):
    then, now = (
        [{"name": f"record {n}", "a": pair[side]} for n, pair in enumerate(values)] for side in (0, 1)
    )
    answers = confirmed({("name",): Intact(), ("a",): Unresolved("gone")}, then, now, None)
    assert isinstance(answers[("name",)], Intact)


def test_a_few_records_show_a_flag_that_is_named_for_its_opposite():
    def record(name, note, **flag):
        return {"name": name, "note": note, **flag}

    old = [record("north-yard", "", on=False), record("south-yard", "Kept for the winter", on=False)]
    old += [record("river-dock", "Open to all comers", on=True), record("east-gate", "Bolted", on=True)]
    new = [record(row["name"], row["note"], paused=not row["on"], strict=True) for row in old]
    new[1] = record("south-shed", "Kept for the winter", paused=False, strict=True)
    answers = {("name",): Intact(), ("note",): Intact(), ("on",): Unresolved("gone")}
    found = confirmed(answers, old, new, None)["on",]
    assert (found.path, found.conversion) == (("paused",), transforms.NEGATED)


def test_a_path_that_became_absolute(room):
    def path(row):
        return f"stock/{row['state']}/{row['last']}{row['id']}"

    heal_cell(room, path, lambda row: {"cell": f"/srv/shop/{path(row)}"})
    assert room.is_repaired()


def test_a_transform_that_makes_all_values_one_gives_no_column_back():
    veil = Veil(b"k" * 32)
    old = [{"name": f"frame number {n}", "is_key": 0} for n in range(20)]
    new = [row | {"is_key": int(n % 5 == 0)} for n, row in enumerate(old)]
    answers = {("name",): Intact(), ("is_key",): Intact()}
    assert confirmed(answers, veil.data(old), new, veil, [("is_key",)]) == answers


def test_the_one_new_flag_that_is_as_the_old_one_was_is_a_guess(room):
    report = heal_cell(room, lambda row: True, lambda row: {"zeta": True, "size": row["weight"]})
    assert room.is_repaired()
    assert (report["outcome"], room.unresolved) == ("draft", ["cell"])
