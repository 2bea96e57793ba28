"""Fields on a page about one thing."""

from heal.examples.stockroom import Stockroom
from heal.html.redesigns import column

from unicli.formats.extract import Field
from unicli.heal.html.page.structured_data import facts_of, titles
from unicli.heal.html.page.tree import Page
from unicli.heal.html.relocation import relocate

TOWNS = ["Aberdeen", "Bologna", "Cordoba", "Dresden", "Eindhoven", "Funchal", "Geneva", "Haarlem"]
PROSE = "".join(
    f"<p>The path from {town} follows the river for an hour, and then climbs to the pass.</p>"
    for town in TOWNS
)


def page(title, main):
    return f"<title>{title}</title><h1>{title}</h1><main>{main}</main>"


def stops(towns, name=""):
    return f"<ul class='{name}'>" + "".join(f"<li>A night in {town}</li>" for town in towns) + "</ul>"


def test_a_list_in_a_box_named_as_an_aside_is_not_the_field():
    old = page("Walking in Geneva", stops(TOWNS[:4], "plan") + PROSE)
    fields = {"nights": Field(".plan li", multiple=True)}

    def changes(name):
        return relocate(
            old, page("Cycling round Oslo", stops(TOWNS[4:], name) + PROSE), "html", fields
        ).changes

    assert changes("route")["nights"].field.selector == ".route li"
    assert not changes("related")


def test_a_list_is_not_cut_short_of_remembered_members():
    old = page("Walking in Geneva", stops(TOWNS, "plan"))
    new = page("Walking in Geneva", f"<div class=route>{stops(TOWNS[:7], 'plans')}{stops(TOWNS[7:])}</div>")
    found = relocate(old, new, "html", {"nights": Field(".plan li", multiple=True)})
    assert column(new, "html", found.changes["nights"].field) == [[f"A night in {town}" for town in TOWNS]]


def test_a_short_title_is_told_from_its_sites_longer_name():
    html = "<title>Oslo | Walks for All Seasons</title>"
    html += "<meta property=og:site_name content='Walks for All Seasons'>"
    assert titles(facts_of(Page(html)))[-1].values == ("Oslo",)


def test_a_title_that_gained_a_word_is_not_cut_back(cli, upstream):
    def version(name, title):
        return lambda _: page("Walks", f"<h2 class={name}>{title}</h2>{PROSE}")

    room = Stockroom(cli, upstream, "public")
    old, new = (
        version("trip-name", "Lake and River Walk"),
        version("trip__name", "Gentle Lake and River Walk"),
    )
    room.heal("fetch_text", ["extract: {from: html, fields: {name: .trip-name}}"], old, new)
    assert room.rows() == [{"name": "Gentle Lake and River Walk"}]


def test_the_templates_step_numbers_are_left_out_of_a_list():
    steps = "".join(
        f"<li><b>Day {n}</b> <p>A night in {town}</p></li>" for n, town in enumerate(TOWNS[4:], 1)
    )
    old = page("Walking in Geneva", stops(TOWNS[:4], "plan") + PROSE)
    new = page("Cycling round Oslo", f"<ul class=nights>{steps}</ul>{PROSE}")
    found = relocate(old, new, "html", {"nights": Field(".plan li", multiple=True)})
    assert column(new, "html", found.changes["nights"].field) == [
        [f"A night in {town}" for town in TOWNS[4:]]
    ]
