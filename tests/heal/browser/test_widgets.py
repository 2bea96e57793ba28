"""A new major version of a widget, under flows that click it, wait for it and script it."""

import json
from pathlib import Path

import pytest

SEEDS = [
    {"name": f"{colour} {thing}", "crop": ["bean", "kale", "leek"][n % 3], "price": f"{n + 2}.{n % 9}5"}
    for n, (colour, thing) in enumerate(
        (colour, thing)
        for colour in ("Amber", "Dusky", "Frosted", "Golden", "Mossy", "Ruby")
        for thing in ("Lantern", "Rigging", "Thimble", "Whistle")
    )
]
#: A list of five rows to a page. `row`, `pager` and `more` are script for its parts.
GRID = """<h1>Seeds</h1>%(more)s<table><tbody id=rows></tbody></table><div class=%(bar)s id=bar></div><script>
const seeds = %(seeds)s, last = Math.ceil(seeds.length / 5);
let page = 1;
function show(n) {
  page = n;
  rows.innerHTML = seeds.slice(5 * n - 5, 5 * n).map(seed => `%(row)s`).join('');
  bar.innerHTML = Array.from({length: last}, (_, i) => i + 1).map(n => `%(number)s`).join('') + `%(next)s`;
}
%(start)s</script>"""
OLD = {
    "row": "<tr class=grid-row><td>${seed.name}<td>${seed.crop}<td>${seed.price}",
    "number": "<a class=pager-number data-page=${n} onclick='show(${n})'>${n}</a> ",
    "next": "<a id=forward class='${page < last ? '' : 'disabled'}' onclick='show(page + 1)'>Next</a>",
    "bar": "pager",
    "more": "",
    "start": "show(1)",
}
NEW = OLD | {
    "row": "<tr class=grid-line><td><input type=checkbox><td>${seed.name}<td>${seed.crop}<td>${seed.price}",
    "number": "<button class=pager-link data-target=page-${n} onclick='show(${n})'>${n}</button> ",
    "next": "<button class=go-next ${page < last ? '' : 'disabled'} onclick='show(page + 1)'>Next</button>",
}
READER = """
      - extract: {from: .grid-row, fields: {name: "td:nth-last-child(3)", price: "td:last-child"}}
"""


@pytest.fixture(autouse=True)
def _warm(warm_home):
    pass


def adapter(cli, steps, args="{}"):
    start = f"    operation_effect: read\n    args: {args}\n    pipeline:\n      - navigate: $URL/\n"
    return cli.adapter(start + steps)


def grid(upstream, version, seeds=SEEDS, **parts):
    upstream.page(GRID % (version | parts | {"seeds": json.dumps(seeds)}))


def heal(cli, outcome="healed"):
    data = cli("heal", "shop", "items", "--promote").data
    assert data["outcome"] == outcome, str([data.get(key) for key in ("gate", "unresolved", "patch")])
    return data


def names(cli, *words):
    return [row["name"] for row in cli("shop", "items", *words).data]


def test_a_template_stays_one_and_the_wait_follows_the_rows(cli, upstream):
    steps = """
      - wait: {selector: ".grid-row, .grid-empty", timeout: 300}
      - click: {selector: 'a.pager-number[data-page="${{ args.page }}"]', timeout: 200}"""
    path = adapter(cli, steps + READER, "{page: {type: int, default: 2}}")
    grid(upstream, OLD)
    names(cli)
    grid(upstream, NEW)
    heal(cli)
    assert ", .grid-empty" in path.read_text()
    assert names(cli, "--page", "4") == [seed["name"] for seed in SEEDS[15:20]]


def test_the_last_page_is_still_the_last_and_not_the_one_with_its_number(cli, upstream):
    adapter(cli, "      - click: {selector: '.pager .pager-number:nth-last-child(2)', timeout: 200}" + READER)
    grid(upstream, OLD, SEEDS[:15])
    names(cli)
    grid(upstream, OLD, SEEDS[:20], number=NEW["number"])
    heal(cli)
    grid(upstream, OLD, number=NEW["number"])
    assert names(cli) == [seed["name"] for seed in SEEDS[20:]]


def test_a_control_is_known_by_what_it_shows_and_one_that_acts_is_never_tried(cli, upstream):
    adapter(cli, "      - click: {selector: .stock-toggle, timeout: 200}" + READER)
    grid(upstream, OLD, more="<a class=stock-toggle onclick='show(1)'>Stock</a>", start="")
    names(cli)
    controls = """<button class=stock-remove onclick="fetch('/touched')">Stock</button>
        <form action=/touched><button class=stock-toggle-all>Lager</button></form>
        <button class=stock-help onclick="fetch('/touched', {method: 'POST'}); show(3)">Help</button>
        <button class=stock-panel-opener onclick='show(1)'>Inventory</button>"""
    grid(upstream, OLD, more=controls.replace(">Stock<", "><"), start="")
    assert heal(cli)["changes"][0]["after"] == ".stock-panel-opener"
    assert "/touched" not in [request.path for request in upstream.requests]


def test_a_scripts_pager_state_and_positions_move_together(cli, upstream):
    steps = """
      - evaluate: |
          (() => {
            const found = [];
            for (let n = 0; n < 9; n++) {
              for (const row of document.getElementsByClassName('grid-row')) {
                const [name, crop] = [...row.cells].map(cell => cell.textContent);
                found.push({name, crop, price: row.cells[2].textContent});
              }
              const next = document.getElementById('forward');
              if (!next || next.classList.contains('disabled')) break;
              next.click();
            }
            return found;
          })()
    columns: [name, crop, price]
    """
    path = adapter(cli, steps)
    grid(upstream, OLD)
    names(cli)
    grid(upstream, NEW)
    heal(cli)
    assert cli("shop", "items").data == SEEDS
    assert "const [, name, crop] =" in path.read_text()


def test_rows_that_now_come_late_are_waited_for(cli, upstream):
    adapter(cli, "      - wait: {selector: '#rows', timeout: 3000}" + READER)
    grid(upstream, OLD)
    before = names(cli)
    grid(upstream, OLD, start="rows.innerHTML = '<tr class=grid-row><td>Wait'; setTimeout(show, 1200, 1)")
    heal(cli)
    assert names(cli) == before


def test_rows_under_an_argument_are_found_under_its_new_attribute(cli, upstream):
    steps = """
      - wait: {selector: "#crop_${{ args.crop }} .seed", timeout: 200}
      - extract: {from: "#crop_${{ args.crop }} .seed", fields: {name: .seed-name, price: i}}
    """
    adapter(cli, steps, "{crop: {default: kale}}")

    def publish(section, row):
        rows = {
            crop: [row.format(**one) for one in SEEDS if one["crop"] == crop] for crop in ("bean", "kale")
        }
        upstream.page("".join(section.format(crop, "".join(rows[crop])) for crop in rows))

    publish("<ul id=crop_{}>{}</ul>", "<li class=seed><b class=seed-name>{name}</b><i>{price}</i>")
    names(cli)
    section = "<div class=group><h2 data-key={}>Seeds</h2><div>{}</div></div>"
    publish(section, "<p class=entry><span class=entry-title>{name}</span><i>{price}</i></p>")
    heal(cli)
    assert names(cli, "--crop", "bean") == [seed["name"] for seed in SEEDS[::3]]


FETCH = "fetch('/seeds.json').then(answer => answer.json())"


@pytest.mark.parametrize(
    "page, outcome",
    [
        (f"<a class=list-opener>All</a><script>{FETCH}</script>", "healed"),
        (f'<a class=list-help>Help</a><button class=list-toggle onclick="{FETCH}">All</button>', "healed"),
        (f"<a class=list-opener>All</a><script>const stock = {json.dumps({'all': SEEDS})}</script>", "draft"),
    ],
    ids=["with the page", "after another control", "in the page"],
)
def test_intercepted_data_that_comes_another_way(cli, upstream, page, outcome):
    steps = """
      - intercept: {trigger: "click:.list-opener", capture: seeds.json, select: docs, timeout: 500}
      - map: {name: "${{ item.name }}"}
    """
    path = adapter(cli, steps)
    upstream.page(f'<a class=list-opener onclick="{FETCH}">All</a>')
    upstream.routes["/seeds.json"] = {"docs": SEEDS}
    before = names(cli)
    upstream.page(page)
    upstream.routes["/seeds.json"] = {"index": {"entries": SEEDS}}
    data = heal(cli, outcome)
    path.write_text(Path(data["candidate"]["path"]).read_text())
    assert names(cli) == before


@pytest.mark.parametrize("is_needed", [True, False], ids=["now closed", "now open"])
def test_a_click_more_or_less_is_a_draft(cli, upstream, is_needed):
    toggle = "<button class=stock aria-expanded=false onclick='show(1)'>Stock</button>"
    closed, wait = {"more": toggle, "start": ""}, "      - wait: {selector: .grid-row, timeout: 200}"
    path = adapter(cli, "      - click: {selector: .stock, timeout: 200}\n" * (not is_needed) + wait + READER)
    grid(upstream, OLD, **({} if is_needed else closed))
    before = names(cli)
    grid(upstream, OLD, **(closed if is_needed else {}))
    path.write_text(Path(heal(cli, "draft")["candidate"]["path"]).read_text())
    assert names(cli) == before


def test_a_page_that_moved_is_found_among_the_sites_links(cli, upstream):
    path = adapter(cli, READER, "{crop: {default: kale}}")
    path.write_text(path.read_text().replace("/\n", "/crops/${{ args.crop }}.html\n", 1))
    rows = {crop: [one for one in SEEDS if one["crop"] == crop] for crop in ("bean", "kale")}
    pages = {crop: GRID % (OLD | {"seeds": json.dumps(rows[crop])}) for crop in rows}
    upstream.page(pages["kale"], "/crops/kale.html")
    names(cli)
    upstream.routes = {f"/guide/{crop}/": page for crop, page in pages.items()}
    upstream.page("<a href=/crops/kale/delete>Kale</a> <a href=guide/bean/>B</a> <a href=guide/kale/>K</a>")
    heal(cli)
    assert names(cli, "--crop", "bean") == [seed["name"] for seed in rows["bean"][:5]]
    assert not [request for request in upstream.requests if "delete" in request.path]


def test_a_search_that_moved_into_a_dialog_and_marks_its_word(cli, upstream):
    steps = """
      - click: {selector: "#find .field label", timeout: 200}
      - type: {selector: "#find-field", text: "${{ args.q }}", timeout: 200}
      - extract: {from: "#find li", fields: {name: a, url: {selector: a, attribute: href}}}
    """
    adapter(cli, steps, "{q: {default: Lantern}}")

    def publish(markup, name):
        hit = f"<li class=hit><a href=/seeds/${{s.crop}}/${{s.price}}>{name}</a>"
        hits = f"{json.dumps(SEEDS)}.filter(s => s.name.includes(q)).map(s => `{hit}`)"
        upstream.page(f"{markup}<script>const go = q => out.innerHTML = {hits}.join('')</script>")

    field = "<p class=field><label for=find-field>Search</label><input id=find-field oninput=go(value)></p>"
    publish(f"<div id=find>{field}<ul id=out></ul></div>", "${s.name}")
    names(cli)
    publish(
        "<button id=find-trigger aria-label='Search all' onclick=box.showModal()>o</button>"
        "<dialog id=box><input id=find-input oninput=go(value)><ul id=out></ul></dialog>",
        "${s.name.replace(q, `<mark>${q}</mark>`)}",
    )
    heal(cli)
    assert names(cli, "--q", "Whistle") == [seed["name"] for seed in SEEDS[3::4]]


def test_a_fetched_page_that_a_script_now_renders_becomes_a_flow(cli, upstream):
    path = adapter(cli, READER)
    path.write_text(path.read_text().replace("navigate:", "fetch_text:"))
    row = "<tr class=grid-row><td>{name}<td>{crop}<td>{price}"
    upstream.page("<h1>Seeds</h1><table>" + "".join(row.format(**one) for one in SEEDS[:5]))
    before = names(cli)
    upstream.routes["/grid.js"] = (GRID % (NEW | {"seeds": json.dumps(SEEDS)})).split("script>")[1][:-2]
    upstream.page("<h1>Seeds</h1><table><tbody id=rows></table><p id=bar></p><script src=/grid.js></script>")
    path.write_text(Path(heal(cli, "draft")["candidate"]["path"]).read_text())
    assert names(cli) == before


def test_what_a_script_counts_in_each_row_is_found_by_its_records(cli, upstream):
    steps = """
      - evaluate: |
          [...document.querySelectorAll('.bed')].map(bed => ({
            name: bed.querySelector('h2').textContent, seeds: bed.querySelectorAll('li.seed').length,
          }))
    """

    def publish(bed, markup):
        beds = {f"{crop} bed": SEEDS[n :: n + 2] for n, crop in enumerate(("Bean", "Kale", "Leek"))}
        seeds = {
            name: "".join(markup.format(**seed) for seed in beds[name][n:]) for n, name in enumerate(beds)
        }
        upstream.page(
            "".join(f"<div class={bed}><h2>{name}</h2><div>{seeds[name]}</div></div>" for name in beds)
        )

    path = adapter(cli, steps)
    publish(
        "bed", "<li class=seed><b>{name}</b> <u>{price}</u>" + "<p>Sow {name} in spring, for {price}.</p>" * 3
    )
    before = cli("shop", "items").data
    publish("raised-bed", "<div class=packet><span>{name}</span> <span>{price}</span></div>")
    path.write_text(Path(heal(cli, "draft")["candidate"]["path"]).read_text())  # too few rows to hold any out
    assert cli("shop", "items").data == before


def test_an_argument_that_is_now_only_a_text_and_a_table_that_is_none(cli, upstream):
    steps = """
      - click: {selector: '[data-page="${{ args.page }}"]', timeout: 200}
      - evaluate: |
          [...document.querySelectorAll('.grid-row')].map(row => ({
            name: row.querySelector('b').textContent, price: row.querySelector('i').textContent,
            crop: row.cells[1].textContent,
          }))
    """
    path = adapter(cli, steps, "{page: {type: int, default: 2}}")
    grid(
        upstream,
        OLD,
        row="<tr class=grid-row><td><b>${seed.name}</b><td>${seed.crop}<td><i>${seed.price}</i>",
    )
    names(cli)
    number = "<button class=pager-link onclick='show(+textContent)'>${n}</button>"
    row = "<div class=grid-row><b>${seed.name}</b><p>${seed.crop}</p><p>Price: ${seed.price}</p></div>"
    page = GRID.replace("<table><tbody id=rows></tbody></table>", "<div id=rows></div>")
    upstream.page(page % (OLD | {"number": number, "row": row, "seeds": json.dumps(SEEDS)}))
    path.write_text(Path(heal(cli, "draft")["candidate"]["path"]).read_text())
    assert cli("shop", "items", "--page", "4").data == SEEDS[15:20]


def test_a_script_that_has_lost_a_key_is_not_installed(cli, upstream):
    script = (
        "[...document.querySelectorAll('.grid-row')].map(row => ({name: row.title, crop: row.dataset.crop}))"
    )
    adapter(cli, f'      - evaluate: "{script}"\n')
    grid(upstream, OLD, row="<tr class=grid-row title='${seed.name}' data-crop=${seed.crop}><td>${seed.name}")
    names(cli)
    grid(upstream, OLD, row="<tr class=ui-grid-row title='${seed.name}'><td>${seed.name}")
    assert "`crop` is no longer in any row" in str(heal(cli, "draft")["gate"])


def test_a_field_that_is_now_behind_a_button(cli, upstream):
    steps = "      - type: {selector: '#narrow', text: '${{ args.page }}', timeout: 200}"
    path = adapter(cli, steps + READER, "{page: {default: '2'}}")
    grid(upstream, OLD, more="<input id=narrow oninput=show(+value)>")
    before = names(cli)
    dialog = "<dialog id=box><input placeholder=Search oninput=show(+value)></dialog>"
    grid(upstream, OLD, more=f"<button class=opener onclick=box.show()>Search</button>{dialog}")
    path.write_text(Path(heal(cli, "draft")["candidate"]["path"]).read_text())
    assert names(cli) == before


@pytest.mark.parametrize(("word", "is_restored"), [("sown ${seed.crop}", True), ("${seed.price}", False)])
def test_a_cell_that_a_script_now_gives_in_another_form(cli, upstream, word, is_restored):
    script = "[...document.querySelectorAll('li')].map(li => ({name: li.textContent, crop: li.className}))"
    adapter(cli, f"      - evaluate: {json.dumps(script)}")
    page = "<ul id=list></ul><script>list.innerHTML = %s"
    page += ".map(seed => `<li class='%s'>${seed.name}`).join('')</script>"
    upstream.page(page % (json.dumps(SEEDS), "${seed.crop}"))
    names(cli)
    upstream.page(page % (json.dumps(SEEDS), word))
    report = heal(cli, "draft" if is_restored else "needs_agent")
    crops = [row["crop"] for row in report["rows"]["after"] or []]
    assert crops[:2] == (["bean", "kale"] if is_restored else [])
