"""Pages whose values and states have moved on, so that only names, headings and forms are left to go by."""

import json
from pathlib import Path

import pytest

HUTS = ["Alder Bothy", "Birch Lodge", "Cedar Cabin", "Damson Shed", "Elder Croft", "Fir Hollow", "Gorse Barn"]


@pytest.fixture
def heal(cli, upstream):
    def run(extract, old, new, *args):
        """The heal's report, and the rows of its candidate."""
        cli.adapter(
            "args: {hut: {type: str, default: Alder Bothy, positional: true}}\n"
            f"pipeline:\n- fetch_text: $URL/\n- extract: {json.dumps(extract)}\n"
        )
        upstream.routes["/"] = lambda request: old
        assert cli("shop", "items").data
        upstream.routes["/"] = lambda request: new
        report = cli("heal", "shop", "items").data
        assert report["outcome"] != "healthy"
        cli.adapter(Path(report["candidate"]["path"]).read_text(), "shop/after")
        return report, cli("shop", "after", *args, "--allow-drift").data

    return run


def listed(row, day, frame="{}"):
    values = (
        {"name": name, "a": 11 + 7 * n + 50 * day, "b": 200 + 9 * n + 90 * day}
        | {"state": "shut" if n % 3 == day else "staffed"}
        for n, name in enumerate(HUTS)
    )
    return frame.format("".join(row.format(**one) for one in values))


def number(selector, **more):
    return {"selector": selector, "type": "number", **more}


def column(rows, name):
    return [row[name] for row in rows]


@pytest.mark.parametrize(
    "card",
    [
        '<div class="hut {state}"><h3>{name}</h3><i>{a} beds</i></div>',
        '<div class="hut"><h3>{name}</h3><i class="{state}">{a} beds</i></div>',
    ],
)
def test_a_class_that_chose_the_rows_is_kept_though_records_have_changed_sides(heal, card):
    old = listed("<tr class={state}><td class=name>{name}<td>{a} beds", 0, "<table>{}</table>")
    _, rows = heal({"from": "tr.staffed", "fields": {"name": "td.name"}}, old, listed(card, 1))
    assert column(rows, "name") == [name for n, name in enumerate(HUTS) if n % 3 != 1]


def test_the_open_panel_is_known_by_its_state_and_not_by_its_name(heal):
    def tabs(shown, hidden):
        north, south = ("".join(f"<li><b>{name}</b></li>" for name in some) for some in (HUTS[:4], HUTS[4:]))
        return (
            f"<div class=pane id=south {hidden}><ul>{south}</ul></div>"
            f"<div class=pane id=north {shown}><ul>{north}</ul></div>"
        )

    extract = {"from": ".pane[aria-expanded=true] li", "fields": {"name": "b"}}
    report, rows = heal(
        extract, tabs("aria-expanded=true", ""), tabs("aria-hidden=false", "aria-hidden=true")
    )
    assert column(rows, "name") == HUTS[:4]
    assert "north" not in report["patch"]


@pytest.mark.parametrize("joint", ["-", "_", ""])
def test_an_argument_that_is_now_spelled_as_an_anchor(heal, joint):
    def page(spell):
        rooms = "<li><b>Loft over {0}</b><li><b>Annex behind {0}</b><li><b>Porch of {0}</b>"
        return "".join(f'<div id="{spell(name)}"><ul>{rooms.format(name)}</ul></div>' for name in HUTS)

    extract = {"from": 'div[id="${{ args.hut }}"] li', "fields": {"room": "b"}}
    _, rows = heal(extract, page(str), page(lambda name: name.lower().replace(" ", joint)), "Fir Hollow")
    assert rows[0] == {"room": "Loft over Fir Hollow"}


@pytest.mark.parametrize(
    ("cells", "times"),
    [
        ("<p>{b}</p><p>{a}.5s</p>", [f"{61 + 7 * n}.5" for n in range(7)]),
        ("<p>{b}.5s</p><p>{a}.5s</p>", [None] * 7),
        ("<p>{b}</p><del>{a}.5s</del>", [None] * 7),
    ],
)
def test_the_only_value_of_its_form_is_a_guess(heal, cells, times):
    old = listed("<li><h3>{name}</h3><em class=result>reached by the usual path in {a}.25s</em></li>", 0)
    fields = {"name": "h3", "time": {"selector": ".result", "pattern": r"([\d.]+)s"}}
    report, rows = heal(
        {"from": "li", "fields": fields}, old, listed(f"<li><h3>{{name}}</h3>{cells}</li>", 1)
    )
    assert report["outcome"] != "healed"
    assert column(rows, "time") == times


def test_a_column_that_was_split_is_known_by_its_headings(heal):
    old = listed(
        "<tr><td>{name}<td>{a} / {b}<td>{b} / {b}", 0, "<table><tr><th>Hut<th>Beds<th>Meals{}</table>"
    )
    head = "<tr><th rowspan=2>Hut<th colspan=2>Meal count<th colspan=2>Bed count<tr>" + "<th>All<th>Taken" * 2
    new = listed("<tr><td>{name}<td>{b}<td>1{a}<td>{b}<td>{a}", 1, f"<table>{head}{{}}</table>")
    fields = {"name": "td:nth-child(1)", "beds_taken": number("td:nth-child(2)")}
    report, rows = heal({"from": "tr:has(> td)", "fields": fields}, old, new)
    assert (report["outcome"], rows[0]["beds_taken"]) == ("draft", 61)


def test_numbers_beside_one_label_follow_their_headings(heal):
    table = "<h1>Alder Bothy</h1><table><tr><td><td>{}<td>{}<tr><td>Beds:<td>{}<td>{}</table>"
    fields = {"name": "h1", "taken": number("tr:nth-child(2) > td:nth-child(2)")}
    old, new = table.format("Taken", "All", 12, 40), table.format("All", "Taken", 44, 17)
    assert heal({"from": "body", "fields": fields}, old, new)[1][0]["taken"] == 17


def test_a_label_that_is_there_twice_is_taken_among_its_old_neighbours(heal):
    box = "<div id={0}-box><p>{0} ({1})</p><p class=free>{2} free</p><p class=taken>{3} taken</p></div>"
    old = "<h1>Alder Bothy</h1><div id=count>20 beds: 13 free / 7 taken</div>"
    new = "<h1>Alder Bothy</h1>" + box.format("rooms", 19, 14, 5) + box.format("beds", 24, 15, 9)
    fields = {"name": "h1", "free": number("#count", pattern=r"\d+ free")}
    assert heal({"from": "body", "fields": fields}, old, new)[1][0]["free"] == 15


@pytest.mark.parametrize(("name", "warden"), [("club-keeper", "B. Oak-Jones III"), ("club-weather", None)])
def test_a_lost_field_under_its_old_name_with_a_prefix(heal, name, warden):
    page = "<h1 id={0}title>Alder Bothy</h1><p id={0}intro>By the ford.</p>{1}"
    page += "<p id={0}foot>Drawn by <a class=page href=/users/c>Cato Rue</a></p>"
    old = page.format("", "<p id=keeper>Kept by <a href=/ada>Ada Fenn</a></p>")
    new = page.format("club-", f"<div id={name}>Since May, <a href=/users/b>B. Oak-Jones III</a></div>")
    _, rows = heal({"from": "body", "fields": {"name": "h1", "who": "#keeper a"}}, old, new)
    assert rows[0]["who"] == warden


@pytest.mark.parametrize(("key", "count"), [("bookings", 3), ("bookmark_ids", None)])
def test_a_count_that_is_now_a_list_in_the_page_s_json(heal, key, count):
    old = listed("<li><h3>{name}</h3><i>{a}</i></li>", 0)
    records = json.dumps([{"title": name, key: ["x"] * (3 + n)} for n, name in enumerate(HUTS)])
    new = f'<script id=state type="application/json">{records}</script>'
    report, rows = heal({"from": "li", "fields": {"name": "h3", "booked": number("i")}}, old, new)
    assert (report["outcome"], rows[0]["booked"]) == ("draft", count)
