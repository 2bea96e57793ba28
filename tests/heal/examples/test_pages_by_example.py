import json
from pathlib import Path

import pytest
from heal.examples.stockroom import Stockroom

from unicli.adapter.load import parse_adapter
from unicli.catalog.find import find_adapter
from unicli.heal.examples.layouts import reading_both

CARD = '<li class="item"><h3>{name}</h3><b class="price">{price}</b> <i class="by">{first} {last}</i></li>'
FIELDS = "fields: {name: h3, price: {selector: .price, type: number}, by: .by}"
EXTRACT = f"extract: {{from: li.item, {FIELDS}}}"


@pytest.fixture(params=["public", "private"])
def room(cli, upstream, request):
    return Stockroom(cli, upstream, request.param)


def page(card, frame="<ul>{}</ul>", empty=""):
    def render(rows):
        cards = (card(row) if callable(card) else card.format(**row) for row in rows)
        return f"<h1>Stock</h1><main>{frame.format(''.join(cards) or empty)}</main>"

    return render


def heal(room, new, old=None, steps=(EXTRACT,), day=1):
    return room.heal("fetch_text", steps, old or page(CARD), new, day)


def test_a_price_in_whole_and_fraction(room):
    def card(row):
        whole, cents = str(row["price"]).split(".")
        price = f'<b class="cost"><span class="whole">{whole}</span><span class="fraction">{cents}</span></b>'
        return CARD.replace('<b class="price">{price}</b>', price).format(**row)

    heal(room, page(card))
    assert room.is_repaired()


def test_a_seller_is_not_the_author(room):
    def card(row):
        return CARD.replace('"by"', '"seller"').format(**row | {"first": row["last"], "last": "Stores"})

    assert (heal(room, page(card))["outcome"] != "healed", room.unresolved) == (True, ["by"])


def test_a_new_prefix_goes_into_a_pattern(room):
    heal(room, page(CARD.replace('"by">', '"note">Grower: ')))
    assert room.is_repaired()
    assert room.report["outcome"] == "healed"
    assert room.privacy == "public" or "Grower" not in room.report["patch"]


def test_a_name_in_two_parts(room):
    parts = '<i class="family">{last}</i><u class="given">{first}</u>'
    heal(room, page(CARD.replace('<i class="by">{first} {last}</i>', parts)))
    assert room.is_repaired()


def test_every_column_is_checked_and_not_only_the_blank(room):
    steps = ["extract: {from: li.item, fields: {name: h3, status: .status}}"]
    card = '<li class="item"><{0}>{1}</{0}><p class="status">{2}</p></li>'.format
    old = page(lambda row: card("h3", row["name"], "Active" if row["is_on"] else "Inactive"))
    heal(room, page(lambda row: card("h2", row["name"], row["is_on"])), old, steps)
    assert room.is_repaired()


def test_cells_without_names_that_changed_places(room):
    fields = "{name: 'td:nth-child(1)', first: 'td:nth-child(2)', last: 'td:nth-child(3)'}"
    old = page("<tr><td>{name}<td>{first}<td>{last}", "<table>{}</table>")
    new = page("<tr><td>{name}<td>{last}<td>{first}", "<table>{}</table>")
    heal(room, new, old, [f"extract: {{from: tr, fields: {fields}}}"])
    assert room.is_repaired()


@pytest.mark.parametrize(
    "hidden", ['class="card gone"', 'class="card" hidden', 'class="card" style="display: none"']
)
def test_a_renamed_row_keeps_its_filter(room, hidden):
    def cards(shown, left_out):
        return page(lambda r: CARD.replace('class="item"', left_out if r["is_on"] else shown).format(**r))

    steps = [EXTRACT.replace("li.item", "'li.item:not(.filtered)'")]
    heal(room, cards('class="card"', hidden), cards('class="item"', 'class="item filtered"'), steps)
    assert room.is_repaired()


@pytest.mark.parametrize(
    "notice", ['<li class="card void">No matches</li>', '<p class="void">Nothing found</p>']
)
def test_the_empty_selector_moves_with_the_rows(room, notice):
    steps = [EXTRACT.replace("from:", "empty_selector: .blank, from:")]
    old = page(CARD, empty='<li class="blank">No matches</li>')
    heal(room, page(CARD.replace('"item"', '"card"'), empty=notice), old, steps)
    assert room.is_repaired()
    assert ("void" in room.report["patch"], room.rows("qxz")) == (True, [])


def test_the_only_list_with_other_tags_classes_and_records(room):
    card = '<div class="x"><em class="p">{name}</em><u class="q">{price}</u><u>{first} {last}</u></div>'
    heal(room, page(card, "<section>{}</section>"), day=8)
    assert room.is_repaired()


def test_a_grid_with_headings_and_no_row_element(room):
    headings = "".join(f'<div class="head {name}">{name.title()}</div>' for name in ("one", "two", "three"))

    def cells(row):
        stripe = "odd" if row["id"] % 2 else "even"
        texts = {"one": "{price}", "two": "<a href=/{id}>{name}</a>", "three": "<p>{first} {last}</p>"}
        return "".join(f'<div class="{name} {stripe}">{text}</div>' for name, text in texts.items()).format(
            **row
        )

    heal(room, page(cells, f'<div class="grid">{headings}{{}}</div>'))
    assert room.is_repaired()


def test_a_state_that_has_moved_on_for_all_is_not_turned_back(room):
    steps = ["extract: {from: li, fields: {name: h3, state: i}}"]
    heal(
        room,
        page("<li><h2>{name}</h2><i>closed</i></li>"),
        page("<li><h3>{name}</h3><i>open</i></li>"),
        steps,
    )
    assert {row["state"] for row in room.rows()} == {"closed"}


def test_headings_that_join_the_rows_are_left_out(room):
    heading = '<li class="item group"><h3>Shelf {weight}</h3></li>'
    heal(room, page(lambda row: (CARD + heading * (not row["is_on"])).format(**row)))
    assert room.is_repaired()


def test_cells_in_attributes_and_in_running_text(room):
    heal(
        room,
        page('<article data-cost="{price}"><img alt="{name}"><p>by {first} {last} · {weight} g</article>'),
    )
    assert room.is_repaired()


def test_a_record_on_two_lines_of_a_table(room):
    lines = "<tr class=entry><td>{name}<td>{price}<tr class=subtext><td colspan=2>{first} {last}"
    heal(room, page(lines, "<table><tr><th>Name<th>Price{}</table>"))
    assert room.is_repaired()


def test_numbers_that_moved_on_are_found_by_their_headings(room):
    def grid(rows):
        line = "<div class=line><p><a>{name}</a></p><p><b>{id}%</b></p><p><b>{weight}%</b></p></div>"
        cells = "".join(line.format(**row) for row in rows)
        return f"<div><div><p>Name</p><p>Damp</p><p>Dry</p></div>{cells}</div>"

    def moved_on(render):
        return lambda rows: render(
            [
                row
                | {"id": rows[0]["id"] % 89 + row["id"] % 7, "weight": rows[0]["id"] % 83 + row["id"] % 11}
                for row in rows
            ]
        )

    old = page("<tr><td>{name}<td>{weight}%<td>{id}%", "<table><tr><th>Name<th>Dry<th>Damp{}</table>")
    fields = "{name: td, dry: 'td:nth-child(2)', damp: 'td:nth-child(3)'}"
    heal(room, moved_on(grid), moved_on(old), [f"extract: {{from: 'tr:has(td)', fields: {fields}}}"])
    assert room.is_repaired()


def test_runs_of_siblings(room):
    heal(room, page("<dt>{name}</dt><dd>{price}</dd><dd>{first} {last}</dd>", "<dl>{}</dl>"))
    assert room.is_repaired()
    assert room.report["gate"]["within_scope"]


@pytest.mark.parametrize(
    "script", ['<script type="application/json">{}</script>', "<script>window.S = {};</script>"]
)
def test_rows_in_json_inside_the_page(room, script):
    heal(room, lambda rows: '<div id="app"></div>' + script.format(json.dumps({"page": {"goods": rows}})))
    assert room.is_repaired()


def test_numbers_that_moved_on_are_found_by_their_labels(room):
    def old(rows):
        return f"<p id=sum>Weight: <b>{rows[0]['weight']}</b> Serial: <b>{rows[0]['id'] % 997}</b></p>"

    def new(rows):
        facts = {"Age": rows[1]["weight"], "Serial": rows[0]["id"] % 997, "Weight": rows[0]["weight"]}
        return "".join(f"<div><em>{value}</em><small>{label}</small></div>" for label, value in facts.items())

    fields = ", ".join(
        f"{name}: {{selector: 'b:nth-child({n})', type: number}}" for n, name in ((1, "w"), (2, "s"))
    )
    heal(room, new, old, [f"extract: {{from: '#sum', fields: {{{fields}}}}}"])
    assert room.is_repaired()


def test_a_label_that_gained_a_word_gives_a_draft(room):
    def new(rows):
        facts = {"Shelf age": rows[1]["weight"], "Weight today": rows[0]["weight"]}
        return "".join(f"<div><h4>{label}</h4><h5>{value}</h5></div>" for label, value in facts.items())

    steps = ["extract: {from: body, fields: {w: {selector: '#sum b', type: number}}}"]
    report = heal(room, new, lambda rows: f"<p id=sum>Weight: <b>{rows[0]['weight']}</b></p>", steps)
    assert (room.is_repaired(), report["outcome"]) == (True, "draft")


@pytest.mark.parametrize("card, container", [("item", "ul > .item"), ("x1y2z3", "li.item")])
def test_a_state_that_every_row_has_today_does_not_select_them(room, card, container):
    def wrapped(row):
        state = "passed" if "bulb" in row["name"] and row["is_on"] else "failed"
        return f'<div class="lot-{state}">{CARD.replace("item", card).format(**row)}</div>'

    heal(room, page(wrapped), steps=[EXTRACT.replace("li.item", container)])
    assert room.is_repaired()


def test_a_no_break_space_is_still_a_space(room):
    heal(room, page(CARD.replace('"by">{first} ', '"grower">{first}&nbsp;')))
    assert room.report["outcome"] == "healed", room.report["gate"]


def reads_both(room, old, new):
    baseline = find_adapter("shop", "items")
    candidate = parse_adapter(Path(room.report["candidate"]["path"]).read_text(), baseline.location)
    for name, layout in {"old": old, "new": new}.items():
        room.cli.adapter(reading_both(baseline, candidate).source, f"shop/{name}")
        room.serve(layout, 1)
        assert room.cli("shop", name, "bulb").data == room.wanted
    return True


def test_one_patch_for_two_layouts_of_a_page(room):
    heal(room, new := page(CARD.replace('"item"', '"card"').replace('"price"', '"cost"')))
    assert reads_both(room, page(CARD), new)


def test_one_patch_for_two_layouts_of_json(room):
    def new(rows):
        return {"data": {"hits": [{"id": row["id"], "about": {"title": row["name"]}} for row in rows]}}

    steps = ["select: items", 'map: {id: "${{ item.id }}", name: "${{ item.name | uppercase }}"}']
    room.heal("fetch", steps, old := lambda rows: {"items": rows}, new)
    assert reads_both(room, old, new)


def test_a_striped_grid_with_a_header_and_an_optional_cell(room):
    def note(row):
        return f'<i class="by">{row["first"]} {row["last"]}</i>' * row["is_on"]

    def card(row):
        return f'<li class="item"><h3>{row["name"]}</h3><b class="price">{row["price"]}</b>{note(row)}</li>'

    def grid(rows):
        cells = ['<div class="head col-1">Price</div><div class="head col-2">Name</div><div>Grower</div>']
        for n, row in enumerate(rows):
            texts = (f"<code>{row['price']}</code>", f"<a>{row['name']}</a>", note(row))
            stripe = ("even", "odd")[n % 2]
            cells += [f'<div class="col-{k} {stripe}-color">{one}</div>' for k, one in enumerate(texts, 1)]
        return f'<main><div class="grid">{"".join(cells)}</div></main>'

    heal(room, grid, page(card))
    assert room.is_repaired()


def test_rows_keep_to_the_section_under_their_heading(room):
    def section(name, cards):
        return f'<section class="group"><h2 id="{name.lower()}">{name}</h2><ul>{cards}</ul></section>'

    card = CARD.replace('"item"', '"entry"')
    tools = section("Tools", card.format(name="Long spade", price=12.5, first="Ulf", last="Smith"))
    heal(room, page(card, tools + section("Plants", "{}")), page(CARD, section("Plants", "{}")))
    # Private memory keeps no heading's anchor to write a selector with.
    assert room.is_repaired() if room.privacy == "public" else room.report["outcome"] == "needs_agent"


def test_a_link_keeps_its_new_letter_case(cli, upstream):
    def card(row):
        return f'<li class="item"><a href="/of/{row["last"]}{row["id"]}">{row["name"]}</a></li>'

    room = Stockroom(cli, upstream, "public")
    step = "extract: {from: li.item, fields: {name: a, link: {selector: a, attribute: href}}}"
    old = page(lambda row: card(row | {"last": row["last"].lower()}))
    heal(room, page(lambda row: card(row).replace("item", "entry")), old, [step])
    links = [row["link"] for row in room.rows()]
    assert [one.lower() for one in links] == [row["link"] for row in room.wanted] != links


def test_the_heading_that_names_one_of_two_like_tables_has_gained_a_wrapper(room):
    def render(heading):
        def page_of(rows):
            goods = "".join(f"<tr><td>{row['name']}<td>{row['id']}" for row in rows)
            staff = "".join(f"<tr><td>{one}<td>{n}" for n, one in enumerate(("Night porter", "Day porter")))
            tables = ((heading.format(name), one) for name, one in (("goods", goods), ("staff", staff)))
            return "".join(f"{above}<table class=plain>{one}</table>" for above, one in tables)

        return page_of

    heading = '<h2 id="{0}">The {0}</h2>'
    steps = ["extract: {from: '#goods + table tr', fields: {name: td, id: 'td:nth-child(2)'}}"]
    heal(room, render(f"<div>{heading}<a href=/new>Add</a></div>"), render(heading), steps)
    assert room.is_repaired()


def test_a_pair_of_siblings_that_has_become_one_aside(room):
    steps = ["extract: {from: dt, fields: {state: b, name: {sibling: dd}}}"]
    old = page("<dt><b>{state}</b></dt><dd>{name}</dd>", "<dl>{}</dl>")
    heal(room, page('<aside class="note"><b>{state}</b><p>{name}</p></aside>', "{}"), old, steps)
    assert room.is_repaired()


def test_a_records_list_is_known_by_the_members_that_stay(room):
    def render(member):
        return lambda rows: f"<main><h1>Stock</h1>{''.join(member.format(**row) for row in rows)}</main>"

    steps = ["extract: {from: main, fields: {title: h1, names: {selector: code.name, multiple: true}}}"]
    new = '<div class="sig"><span class="owner">{last}</span><span class="ident">{name}</span></div>'
    heal(room, render(new), render('<p><i>{last}</i><code class="name">{name}</code></p>'), steps)
    assert room.is_repaired()


def test_numbers_that_now_stand_in_one_sentence(room):
    def render(sentence):
        return lambda rows: f'<div id="sum"><p>{sentence.format(rows[0]["weight"], rows[0]["id"])}</p></div>'

    fields = "{low: {selector: b, type: number}, high: {selector: u, type: number}}"
    old = render("Showing <i>1</i> to <b>{}</b> of <u>{}</u>")
    heal(room, render("Showing 1 to {} of {}"), old, [f"extract: {{from: '#sum', fields: {fields}}}"])
    assert room.is_repaired()


def test_a_number_that_has_moved_on_now_follows_a_label_with_its_old_name(room):
    def card(row):
        lines = (("Name:", row["name"]), ("Shelf:", row["id"] % 7), ("Weight:", f"{row['weight'] * 3 + 1} g"))
        return "<li><table>" + "".join(f"<tr><th>{one}<td>{value}" for one, value in lines) + "</table></li>"

    old = '<li><b>{name}</b><span class="weight">Weighs {weight}</span></li>'
    steps = ["extract: {from: li, fields: {name: b, grams: {selector: .weight, type: number}}}"]
    heal(room, page(card), page(old), steps)
    assert [row["grams"] for row in room.rows()] == [row["grams"] * 3 + 1 for row in room.wanted]


def test_the_gate_knows_a_left_out_record_by_its_cells_under_new_labels(room):
    def render(card, sections):
        tool = card.format(name="Long spade", price=12.5, first="Ulf", last="Smith")
        return page(card, sections.format(tool, "{}"))

    labelled = CARD.replace("<h3>", "<u>Name of the article</u><h3>").replace('"item"', '"entry"')
    old = render(CARD, '<ul id="tools">{}</ul><ul id="plants">{}</ul>')
    heal(room, render(labelled, "<ul>{}</ul><ul>{}</ul>"), old, [EXTRACT.replace("li.item", "'#plants li'")])
    careless = room.path.read_text().replace("#plants li", "li.entry")
    assert "takes 1 row(s) that the remembered page had too" in str(room.refusals_of(careless))


def test_a_number_that_a_pattern_picked_and_a_percentage_follow_their_labels(room):
    def render(layout):
        return lambda rows: layout.format(rows[0]["weight"], rows[0]["id"], rows[0]["weight"] % 89)

    old = '<p id="n">Packed: <b>{} / {}</b></p><p id="s">Share: <b>{}%</b></p>'
    new = "<dl><div><dt>Share:<dd>{2}%</div><div><dt>Packed:<dd>{0}<dd>{1}</div></dl>"
    fields = r"{all: {selector: '#n b', pattern: '\d+$'}, share: '#s b'}"
    heal(room, render(new), render(old), [f"extract: {{from: body, fields: {fields}}}"])
    assert room.is_repaired() if room.privacy == "public" else room.unresolved[-1] == "all"
