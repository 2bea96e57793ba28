"""Selectors and scripts in a widget's new names, from two pages and with no browser."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from unicli.adapter.load import parse_adapter
from unicli.adapter.model import Location
from unicli.contract.inputs import veiled_page
from unicli.contract.veil import Veil
from unicli.errors import SelectorMiss
from unicli.heal.flow.arguments import sections, templated
from unicli.heal.flow.controls import Guesses
from unicli.heal.flow.fragments import moved_attributes, moved_pieces
from unicli.heal.flow.patience import ImpatientWorld
from unicli.heal.flow.respelling import plainly_renamed, renamed
from unicli.heal.flow.scene import Scene
from unicli.heal.recall import GoodRun
from unicli.runner.attempt import new_run
from unicli.world.base import Call, Reply

BIRDS = ["Avocet", "Bittern", "Curlew", "Dunlin", "Eider", "Fulmar"]


def scene_of(then, now, selector=".row", **args):
    """As private memory has it."""
    source = {"description": "x", "args": {name: {} for name in args}}
    source["pipeline"] = [{"navigate": "https://shop.test/"}, {"wait": {"selector": selector}}]
    adapter = parse_adapter(repr(source), Location("shop", "items", Path("items.yaml")), {})
    run, veil, step = new_run(adapter, args), Veil(b"key"), adapter.steps[1]
    draft = SimpleNamespace(
        latest=lambda: SimpleNamespace(run=run),
        then=lambda _: veiled_page(then, step, run, veil),
        is_veiled=True,
        good_run=SimpleNamespace(veil=veil),
    )
    return Scene(draft, step, now)


def birds(row, marked=(), mark=""):
    return "".join(row.format(bird=bird, mark=mark * (n in marked)) for n, bird in enumerate(BIRDS))


def widget(prefix, row, marked=(), mark=""):
    parts = "".join(f"<p class={prefix}{name}>{name}</p>" for name in ("head", "bar", "foot"))
    return f"{parts}<ul class={prefix}list>{birds(row, marked, mark)}</ul>"


OLD = widget("old-", "<li class='old-cell-day {mark}' data-key={bird}>{bird}", (0, 1), "old-off")


@pytest.mark.parametrize(
    "row, mark, selector, expected",
    [
        ("class='ui-cell-day {mark}'", "ui-off", ".old-cell-day.old-off", ".ui-cell-day.ui-off"),
        ("class='ui-cell-day {mark}'", "ui-off", "li:not(.old-off)", "li:not(.ui-off)"),
        ("class='ui-cell-day'", "", ".old-list > :not(.old-off)", ".ui-list > :not(.ui-off)"),
        ("class='ui-cell-day {mark}'", "is-off", ".old-cell-day.old-off", ".ui-cell-day.is-off"),
        ("class=ui-cell-day {mark}", "aria-off=true", "li.old-off", 'li[aria-off="true"]'),
        ("class='ui-cell -day-'", "", ".old-cell-day", ".ui-cell.-day-"),
        ("class=ui-cell-day", "", ".old-cell-day, .old-none", ".ui-cell-day, .ui-none"),
        ("class=ui-cellday", "", ".old-cell-day", ".ui-cellday"),
        ("data-row-key={bird}", "", 'li[data-key^="Du"]', 'li[data-row-key^="Du"]'),
    ],
)
def test_a_selector_keeps_its_meaning_though_other_rows_are_in_that_state(row, mark, selector, expected):
    now = widget("ui-", f"<li {row}>{{bird}}", (4, 5), mark)
    assert plainly_renamed(scene_of(OLD, now, selector), selector).selector == expected


def test_another_state_is_not_the_old_one_renamed():
    now = widget("ui-", "<li class='ui-cell-day {mark}'>{bird}", (4, 5), "ui-on")
    assert plainly_renamed(scene_of(OLD, now, "li.old-off"), "li.old-off") is None


def test_a_name_that_neither_page_has_follows_the_others():
    scene = scene_of(OLD, widget("ui-", "<li class=ui-cell-day>{bird}"))
    assert renamed(scene, ".old-empty, .notice") == ".ui-empty, .notice"


def test_the_pieces_and_attributes_of_a_script():
    scene = scene_of(OLD, widget("ui-", "<li class=ui-cell-day data-row-key={bird}>{bird}"))
    script = "document.querySelector(`.old-list .old-${state}`).dataset.key + 'index.json'"
    moves = (*moved_pieces(script, scene), *moved_attributes(script, scene))
    assert [(script[start:end], text) for start, end, text in moves] == [
        (".old-list", ".ui-list"),
        (".old-", ".ui-"),
        ("key", "rowKey"),
    ]


@pytest.mark.parametrize(
    "selector, tab, expected",
    [
        (".tab:nth-child(${{ args.n + 1 }})", "<a class=tab>{bird}</a>", ".tab:nth-child(${{ args.n }})"),
        ('[rel="${{ args.n }}"]', "<p class='tab tab-{n}'>{bird}", '.tab[class~="tab-${{ args.n }}"]'),
        ('[rel="${{ args.n }}"]', "<a title='Page {n}'>{bird}</a>", '[title="Page ${{ args.n }}"]'),
    ],
)
def test_an_argument_goes_on_choosing_the_control(selector, tab, expected):
    now = "<nav>" + "".join(tab.format(n=n, bird=bird) for n, bird in enumerate(BIRDS, 1))
    scene = scene_of("", now, selector, n=3)
    assert templated(scene, selector, scene.select("nav > :nth-child(3)")[0]).endswith(expected)


def test_the_section_that_an_argument_names():
    selector, rows = '[data-kind="${{ args.kind }}"] .row', birds("<p class=row>{bird}")
    now = f"<a href=#kind/waders>All</a><div id=kind/ducks><p>Teal</div><div id=kind/waders>{rows}</div>"
    scene = scene_of(f"<div data-kind=waders>{rows}</div>", now, selector, kind="waders")
    assert sections(scene, selector)[0] == '[id="kind/${{ args.kind }}"]'


def test_a_heading_with_nothing_but_its_text_is_guessed_by_position():
    then = "<table><tr>" + birds("<th class=sort-{bird}>{bird}<i>up</i>")
    scene = scene_of(then, "<table><tr>" + birds("<th>{bird}"), ".sort-Curlew")
    assert Guesses(scene, ".sort-Curlew").ranked()[0].selector == "th:nth-child(3)"


@pytest.mark.parametrize("now, is_cut", [(birds("<p>{bird}"), True), ("<p>Loading", False)])
def test_a_wait_is_cut_short_only_once_the_page_has_what_was_waited_for(now, is_cut):
    waited = []

    def perform(call):
        if call.verb == "html":
            return Reply(200, now.encode())
        waited.append(call.seconds)
        raise SelectorMiss("no element")

    run = scene_of("", "").run
    world = ImpatientWorld(SimpleNamespace(run=run), None)
    world._inner = SimpleNamespace(perform=perform)
    world._good_run = GoodRun({run.adapter.steps[1].at: birds("<p class=row>{bird}")}, None, None)
    with pytest.raises(SelectorMiss):
        world.perform(Call("browser", "wait", ".row", seconds=10))
    assert sum(waited) == (3 if is_cut else 10)


def test_a_search_field_under_another_name_is_tried_and_a_note_is_not():
    now = "<input class=top-box placeholder='Type to search'><input class=note placeholder=Remarks>"
    guesses = Guesses(scene_of("<input id=narrow>", now, "#narrow"), "#narrow", types=True).ranked()
    assert [one.selector for one in guesses] == [".top-box"]
