"""Addresses that only upstream's own documents, pages and scripts name."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import Answer
from unicli.heal.endpoints.addresses import addresses_in
from unicli.world.base import Reply

SHELVES = ("North.Wing", "South.Wing", "West.Wing")


def books(shelf):
    start = 10 * SHELVES.index(shelf)
    return [
        {"title": f"The {chr(65 + n) * 3}ton papers", "price": f"{n}7.25", "branch": "downtown"}
        for n in range(start, start + 5)
    ]


def data(shelf):
    return {"items": books(shelf)}


def page(shelf):
    rows = "".join(f"<li><b>{one['title']}</b> <i>{one['price']}</i></li>" for one in books(shelf))
    return f"<html><body><ul>{rows}</ul></body></html>"


def each(path, answer, spelled=str):
    return {path.replace("X", spelled(one)): answer(one) for one in SHELVES}


def links(*addresses):
    return "<html>" + "".join(f'<a href="{one}">more</a>' for one in addresses)


def document(*paths, **parameters):
    listed = [{"name": name, "in": "path", "schema": one} for name, one in parameters.items()]
    return {"paths": {one: {"get": {"parameters": listed}} for one in ("/health", "/users/{id}", *paths)}}


def script(code):
    return {"/": '<script src="/main.js"></script>', "/main.js": code}


@pytest.fixture
def move(cli, upstream):
    """Remembers two shelves and heals. It gives the outcome, once the patch has read the third."""

    def run(old, before, after, *, is_page=False, more="", flags=()):
        url = f'"$URL{old}"'.replace("X", "${{ args.shelf }}")
        read = f"{{fetch: {{url: {url}{more}}}}}, {{select: items}}"
        read = (
            f"{{fetch_text: {url}}}, {{extract: {{from: li, fields: {{title: b, price: i}}}}}}"
            if is_page
            else read
        )
        path = cli.adapter(f"""
            operation_effect: read
            args: {{{"shelf: {positional: true}" * ("X" in old)}}}
            pipeline: [{read}, {{map: {{title: "${{{{ item.title }}}}", price: "${{{{ item.price }}}}"}}}}]
        """)
        calls = [[one] if "X" in old else [] for one in SHELVES]
        upstream.routes = before
        assert all(cli("shop", "items", *one).data for one in calls[:2])
        upstream.routes = after
        report = cli("heal", "shop", "items", "--promote", *flags, "--target-args", json.dumps(calls[0])).data
        if report["changes"]:
            if report["outcome"] == "draft":
                path.write_text(Path(report["candidate"]["path"]).read_text())
            rows = cli("shop", "items", *calls[2], "--allow-drift").data
            assert [row["title"] for row in rows] == [
                one["title"] for one in books([*calls[2], SHELVES[0]][0])
            ]
        return report["outcome"]

    return run


@pytest.mark.parametrize(
    "new, site",
    [
        ("/store/shelves/X/all", {"/openapi.json": document("/store/shelves/{path}")}),
        (
            "/branches/downtown/shelves/X/all",
            {"/openapi.json": document("/branches/{branch_id}/shelves/{shelf}/all")},
        ),
        (
            "/en/shelves/X/all",
            {
                "/docs": "<script>show({url: '/meta/spec.json'})</script>",
                "/meta/spec.json": document("/{lang}/shelves/{shelf}/all", lang={"default": "en"}),
            },
        ),
        ("/api/stock/shelves/X/all", {"/api/": {"shelves": "/api/stock/shelves/", "me": "/api/me/"}}),
        ("/new/shelves/X/all", {"/": {"shelf": "/new/shelves{/id}"}}),
        ("/7/ui/shelves/X/all", script("get('/' + 7 + '/ui/shelves/' + escape(name) + '/all')")),
        ("/svc/v4/shelves/X/all", script('base="/svc/v4";get(`${base}/shelves/${this.name}/all`)')),
    ],
)
def test_data_at_an_address_that_upstream_names(move, new, site):
    old = "/old/shelves/X/all"
    assert move(old, each(old, data), {**site, **each(new, data)}) in ("healed", "draft")


@pytest.mark.parametrize(
    "new, spelled, site",
    [
        ("/shelves/X/", lambda one: one.replace(".", "/"), {"/": links("about.html", "shelves/North/Wing/")}),
        (
            "/shelves/X.htm",
            str.lower,
            {"/sitemap.xml": "<urlset><loc>/shelves/north.wing.htm</loc></urlset>"},
        ),
    ],
)
def test_a_page_that_spells_its_argument_otherwise(move, new, spelled, site):
    old = "/shelves/X.html"
    assert move(old, each(old, page), {**site, **each(new, page, spelled)}, is_page=True) == "healed"


@pytest.mark.parametrize("url", ["/gateway", "/gateway/shelves/Attic"])
def test_the_users_url_may_be_a_prefix_or_another_records(move, url):
    routes = each("/shelves/X", data), each("/gateway/shelves/X", data)
    assert move("/shelves/X", *routes, flags=["--url", url]) == "healed"


def test_a_folder_that_has_gone(move):
    old = "/manual/en/X.html"
    assert move(old, each(old, page), each("/manual/X.html", page), is_page=True) == "healed"


def test_a_folder_that_only_another_records_link_shows_is_a_draft(move):
    site = {"/": links("guide/"), "/guide/": links("../rooms/Attic.html")}
    assert (
        move("/X.html", each("/X.html", page), {**site, **each("/rooms/X.html", page)}, is_page=True)
        == "draft"
    )


def test_a_page_under_another_name_is_preferred_to_one_that_only_mentions_its_records(move):
    names = " ".join(one["title"] for one in books(SHELVES[0]))
    after = {
        "/": links("news.html", "stock.html") + names,
        "/news.html": names,
        "/stock.html": page(SHELVES[0]),
    }
    assert move("/shelf.html", {"/shelf.html": page(SHELVES[0])}, after, is_page=True) == "draft"


def test_a_page_that_sends_the_browser_on(move):
    def stub(shelf):
        return f'<meta http-equiv="refresh" content="0; url=/a/b/{shelf}.html">'

    after = each("/X.html", stub) | each("/a/b/X.html", page)
    assert move("/X.html", each("/X.html", page), after, is_page=True) == "healed"


def test_a_list_that_has_left_a_page_which_still_answers_is_a_draft(move):
    after = {
        "/": links("/books/") + "<main><h1>Welcome</h1><li>Opening hours</li></main>",
        "/books/": page(SHELVES[0]),
    }
    assert move("/", {"/": page(SHELVES[0])}, after, is_page=True) == "draft"


def test_a_member_that_has_got_its_own_address(move):
    after = {"/api/shop": {"staff": [{"name": "Ann"}]}, "/api/stock/items": books(SHELVES[0])}
    after |= script('fetch("/api/stock/items")')
    assert (
        move("/api/shop", {"/api/shop": {"staff": [{"name": "Ann"}], "count": 5, **data(SHELVES[0])}}, after)
        == "draft"
    )


def test_a_member_that_has_left_its_record_under_a_new_prefix(move):
    after = {"/api/v2/shop": {"shops": [{"branch": "downtown"}]}, "/api/v2/shop/items": data(SHELVES[0])}
    assert move("/json/shop", {"/json/shop": data(SHELVES[0])}, after) == "healed"


def test_a_collection_that_an_index_lists_by_name(move):
    after = {"/api": {"collections": ["staff", "volumes"]}, "/api/volumes": data(SHELVES[0])}
    assert move("/stock", {"/stock": data(SHELVES[0])}, after) == "draft"


def by(name, answer):
    return lambda request: answer(request.query.get(name, SHELVES[2]))


def test_a_search_form_names_the_path_and_the_parameter(move):
    after = {"/": '<form action="/lookup"><input name="wanted"></form>', "/lookup": by("wanted", page)}
    assert move("/find?q=X", {"/find": by("q", page)}, after, is_page=True) == "draft"


def test_a_parameter_that_only_a_script_names(move):
    after = {"/books": by("activeRack", data), **script('http.get("/books",{params:{activeRack:e,tz:t}})')}
    assert move("/books?at=X", {"/books": by("at", data)}, after) == "healed"


def test_a_post_goes_to_no_named_path_that_lacks_one_of_its_words(move, upstream):
    after = {"/openapi.json": {"paths": {"/api/books": {"post": {}}}}, "/api/books": data(SHELVES[0])}
    outcome = move(
        "/find/books", {"/find/books": data(SHELVES[0])}, after, more=", method: POST, body: {a: 1}"
    )
    assert outcome != "healed"
    assert ("POST", "/api/books") not in {(one.method, one.path) for one in upstream.requests}


def test_the_walk_opens_no_action_and_no_other_origin(move, upstream, elsewhere):
    front = links(
        "/logout", "/docs/flush", "/shelf?action=delete", f"{elsewhere.url}/shelf", "/${{ env.HOME }}/X.html"
    )
    after = {"/": front, "/docs/": Answer("", 302, {"Location": elsewhere.url})}
    assert move("/docs/X.html", each("/docs/X.html", page), after, is_page=True) == "needs_agent"
    assert not elsewhere.requests
    assert not {"/logout", "/docs/flush", "/shelf"} & {one.path for one in upstream.requests}


@settings(max_examples=150, derandomize=True)
@given(
    st.lists(
        st.sampled_from([*"\"'`/+{}?:[]<>.a ", "${", "//", "<a href=", "<script>", "http://", "<base href="])
    )
)
def test_any_text_gives_only_paths_of_its_own_origin(pieces):
    for one in addresses_in("http://shop.test/a/b", Reply(200, "".join(pieces).encode(), ())):
        assert one.path.startswith("/")
