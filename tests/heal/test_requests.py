"""Requests that change with no word from upstream of what they have become."""

import json
from pathlib import Path

import pytest

from support import Answer

NOUNS = ("river", "garden", "atlas")
BOOKS = [
    {
        "id": 7000 + n,
        "title": f"The {NOUNS[n % 3]} of {chr(65 + n) * 3}ton",
        "price": 10.5 + n * 11 % 24,
        "state": "closed" if n % 4 == 3 else "open",
        "shop": ("north", "south", "west")[n // 8],
    }
    for n in range(24)
]
GONE = Answer({"error": "gone"}, 404)


def listing(**meanings):
    """A route that heeds the parameters that are named, in this order, and ignores any other."""

    def answer(request):
        sent, rows = {**request.query, **json.loads(request.body or "{}")}, BOOKS
        for name, meaning in meanings.items():
            rows = meaning(rows, sent[name], sent) if name in sent else rows
        return {"items": rows}

    return answer


def having(field):
    return lambda rows, value, _: [row for row in rows if value in row[field]]


def first(rows, value, _):
    return rows[: int(value)]


def paged(start):
    return lambda rows, value, _: rows[max(int(value) - start, 0) * 5 :][:5]


def ordered(is_descending):
    def sort(rows, value, sent):
        by_price = sorted(rows, key=lambda row: row["price"], reverse=is_descending(value, sent))
        return by_price if "price" in value else rows

    return sort


def strict(route, *known):
    def answer(request):
        unknown = [
            name for name in {**request.query, **json.loads(request.body or "{}")} if name not in known
        ]
        words = f"Unknown parameter `{unknown and unknown[0]}`: expected one of {', '.join(known)}"
        return Answer({"message": words}, 400) if unknown else route(request)

    return answer


@pytest.fixture
def upgrade(cli, upstream):
    """Remembers two calls, heals the first, and checks the patch on a third. It gives the report."""

    def run(
        fetch,
        before,
        after,
        calls=("river", "garden", "atlas"),
        more="",
        privacy="public",
        column="",
        default="",
    ):
        path = cli.adapter(f"""
            operation_effect: read
            confidentiality: {privacy}
            args:
              x: {{positional: true, default: "{default or calls[1]}"}}
            pipeline:
              - fetch: {fetch.replace("X", "${{ args.x }}")}
              - select: items
              - map: {{title: "${{{{ item.title }}}}", price: "${{{{ item.price }}}}"{column}}}
        """)
        upstream.routes = before
        right = cli("shop", "items", calls[2]).data
        for one in (cli.home / "memory").rglob("*.*"):
            one.unlink()
        assert all(cli("shop", "items", call).data for call in calls[:2])
        upstream.routes = after
        source = path.read_text()
        data = cli("heal", "shop", "items", "--promote", "--target-args", json.dumps(calls[:1])).data
        if data["outcome"] == "draft":
            assert path.read_text() == source
            path.write_text(Path(data["candidate"]["path"]).read_text())
        data["methods"] = {request.method for request in upstream.requests}
        outcome = cli("shop", "items", calls[2], "--allow-drift")
        data["is_right"] = outcome.status == 0 and outcome.data == right
        return data

    return run


def assert_healed(data):
    assert (data["outcome"], data["is_right"]) == ("healed", True), (data["unresolved"], data["patch"])


SEARCH = listing(q=having("title"))


@pytest.mark.parametrize(
    "old, new",
    [
        ("/books", "/api/books"),
        ("/books", "/api/v1/books"),
        ("/api/book", "/api/books"),
        ("/book", "/api/books"),
        ("/api/v1/books", "/api/v3/books"),
        ("/api/v1beta1/books", "/api/v1/books"),
        ("/api/v1/books", "/api/books"),
        ("/app/books", "/app/data/books"),
        ("/api/beta/books/list", "/api/books/search"),
        ("/api/rare_books", "/api/rare-books"),
        ("/books.json", "/books"),
    ],
)
def test_a_path_that_nothing_names(upgrade, old, new):
    assert_healed(upgrade(f'"$URL{old}?q=X"', {old: SEARCH}, {new: SEARCH}))


def test_an_argument_is_varied_by_a_value_that_is_known_to_matter(upgrade):
    def by_shop(name):
        return lambda request: {"items": having("shop")(BOOKS, request.query.get(name, "?"), {}) or BOOKS[:8]}

    routes = {"/books": by_shop("shop")}, {"/api/books": by_shop("shop_id")}
    assert_healed(upgrade('"$URL/books?shop=X"', *routes, ("north", "south", "west"), default="north"))


def test_a_break_that_only_a_control_shows(upgrade):
    def from_one(request):
        rows = listing(page=paged(1))(request)["items"]
        return (
            {"items": rows[:-1]}
            if int(request.query.get("page", 1))
            else Answer({"error": "page: too low"}, 422)
        )

    data = upgrade(
        '"$URL/books?page=X"', {"/books": listing(page=paged(0))}, {"/books": from_one}, ("1", "0", "2")
    )
    assert data["outcome"] == "healed", data["gate"]


def test_a_path_that_the_sites_script_names(upgrade):
    site = {"/": '<script src="/app.js"></script>', "/app.js": 'get("/backend/shelf/books?q="+q)'}
    data = upgrade('"$URL/books?q=X"', {"/books": SEARCH}, {**site, "/backend/shelf/books": SEARCH})
    assert_healed(data)
    assert data["probes"][-1]["source"] == "site"


def test_a_guess_with_other_records_is_only_a_draft(upgrade):
    other = {"items": [{**row, "id": n, "title": f"Tale {n}", "price": 99.5} for n, row in enumerate(BOOKS)]}
    assert upgrade("$URL/books", {"/books": SEARCH}, {"/api/books": other})["outcome"] == "draft"


SHOPS = ("north", "south", "west")
NESTED = {f"/shops/{one}/books": {"items": having("shop")(BOOKS, one, {})} for one in SHOPS}


@pytest.mark.parametrize("name", ["shop", "shop_id", "shopNames"])
def test_a_segment_that_became_a_parameter(upgrade, name):
    assert_healed(upgrade("$URL/shops/X/books", NESTED, {"/books": listing(**{name: having("shop")})}, SHOPS))


def test_a_parameter_that_became_a_segment(upgrade):
    assert_healed(upgrade('"$URL/books?shop=X"', {"/books": listing(shop=having("shop"))}, NESTED, SHOPS))


@pytest.mark.parametrize("privacy", ["public", "private"])
@pytest.mark.parametrize(
    "old, new", [("q", "search"), ("title_like", "title:contains"), ("book_title", "bookTitle")]
)
def test_a_filter_that_is_ignored_under_its_old_name(upgrade, old, new, privacy):
    before, after = ({"/books": listing(**{name: having("title")})} for name in (old, new))
    data = upgrade(f'"$URL/books?{old}=X"', before, after, privacy=privacy)
    assert_healed(data)
    assert len(data["probes"]) < 16


def test_a_search_that_is_now_of_one_field_is_a_draft(upgrade):
    data = upgrade(
        '"$URL/books?q=X"', {"/books": SEARCH}, {"/books": listing(title__contains=having("title"))}
    )
    assert (data["outcome"], data["is_right"]) == ("draft", True)


def test_a_strict_server_names_one_fault_at_a_time(upgrade):
    before = listing(needle=having("title"), howMany=first)
    after = strict(listing(needles=having("title"), many=first), "lang", "many", "needles")
    fetch = '{url: $URL/books, method: POST, body: {needle: "X", howMany: 5}}'
    assert_healed(upgrade(fetch, {"/books": before}, {"/books": after}))


@pytest.mark.parametrize(
    "name, is_descending",
    [
        ("sort", lambda value, _: value == "-price"),
        ("order_by", lambda value, _: value == "price desc"),
        ("sortBy", lambda _, sent: sent.get("sortOrder") == "desc"),
    ],
)
def test_another_way_to_sort(upgrade, name, is_descending):
    before = listing(q=having("title"), sort=ordered(lambda _, sent: sent["order"] == "desc"))
    after = listing(q=having("title"), **{name: ordered(is_descending)})
    assert_healed(upgrade('"$URL/books?q=X&sort=price&order=desc"', {"/books": before}, {"/books": after}))


@pytest.mark.parametrize("call", ["1", "2"])
@pytest.mark.parametrize(
    "meanings",
    [
        {"pageNumber": paged(1)},
        {"page": paged(0)},
        {"offset": lambda rows, value, _: rows[int(value) :]},
    ],
)
def test_another_way_to_page(upgrade, meanings, call):
    before, after = listing(page=paged(1), limit=first), listing(**meanings, limit=first)
    calls = (call, "3", "4")
    assert_healed(
        upgrade('"$URL/v1/books?page=X&limit=5"', {"/v1/books": before}, {"/v2/books": after}, calls)
    )


@pytest.mark.parametrize("is_pushed", [False, True])
def test_a_page_that_now_counts_from_one_is_told_from_records_that_were_pushed_on(upgrade, is_pushed):
    newer = [{**row, "id": n, "title": f"Tale {n}", "price": 50.5 + n} for n, row in enumerate(BOOKS[:5])]
    after = (lambda rows, *more: paged(0)(newer + rows, *more)) if is_pushed else paged(1)
    before, after = {"/v1/books": listing(page=paged(0))}, {"/v2/books": listing(page=after)}
    data = upgrade('"$URL/v1/books?page=X"', before, after, ("1", "0", "3"))
    assert ("+ 1" in data["patch"], data["is_right"]) == (not is_pushed, not is_pushed)


@pytest.mark.parametrize("privacy", ["public", "private"])
@pytest.mark.parametrize("name, outcome", [("state", "healed"), ("status", "healed"), ("lot", "draft")])
def test_a_fixed_filter_keeps_its_effect_or_nothing_is_promoted(upgrade, name, outcome, privacy):
    before = {"/v1/books": listing(q=having("title"), state=having("state"))}
    after = {"/v2/books": listing(q=having("title"), **{name: having("state")})}
    data = upgrade('{url: $URL/v1/books, params: {q: "X", state: open}}', before, after, privacy=privacy)
    assert (data["outcome"], data["is_right"]) == (outcome, outcome == "healed")


def test_a_filter_that_todays_records_happen_to_pass_is_still_tested(upgrade):
    def still_open(rows, value, sent):
        return having("state")(having("title")(rows, value, sent), "open", sent)

    before, after = {"/v1/books": listing(q=still_open)}, {"/v2/books": listing(q=still_open)}
    assert upgrade('"$URL/v1/books?q=X&state=open"', before, after)["outcome"] == "draft"


def with_notes(rows, value, _):
    return [{**row, "notes": [f"note {row['id']}"]} for row in rows] if value == "notes" else rows


@pytest.mark.parametrize("old", ["", "&embed=notes", "&include=note"])
def test_a_field_that_must_now_be_asked_for(upgrade, old):
    before = listing(q=lambda rows, *more: with_notes(having("title")(rows, *more), "notes", {}))
    after = listing(q=having("title"), include=with_notes)
    column = ', note: "${{ item.notes[0] }}"'
    assert_healed(upgrade(f'"$URL/books?q=X{old}"', {"/books": before}, {"/books": after}, column=column))


@pytest.mark.parametrize("old, new", [("GET", "POST"), ("POST", "GET")])
def test_another_method_is_a_draft_and_a_new_post_is_never_sent(upgrade, old, new):
    def only(method):
        return {"/books": lambda r: SEARCH(r) if r.method == method else Answer("", 405, {"Allow": method})}

    part = "params" if old == "GET" else "body"
    data = upgrade(f'{{url: $URL/books, method: {old}, {part}: {{q: "X"}}}}', only(old), only(new))
    assert (data["outcome"], data["is_right"], data["methods"]) == ("draft", True, {"GET", old})
    assert ("untried" in data["changes"][0]["evidence"]) == (new == "POST")


@pytest.mark.parametrize("field", ["next", "next_cursor"])
def test_a_loops_cursor_under_another_name(cli, upstream, field):
    cli.adapter("""
        pipeline:
          - set: {cursor: ""}
          - each:
              max: 9
              do:
                - fetch: {url: $URL/books, params: {after: "${{ vars.cursor }}"}}
                - set: {cursor: "${{ item.next }}"}
                - select: items
                - append: all
              until: "!vars.cursor"
          - select: ${{ vars.all }}
          - map: {title: "${{ item.title }}"}
    """)

    def serve(parameter, field):
        def answer(request):
            start = int(request.query.get(parameter, "")[4:] or 0)
            return {"items": BOOKS[start : start + 8], field: f"from{start + 8}" if start < 16 else None}

        upstream.routes["/books"] = answer

    serve("after", "next")
    before = cli("shop", "items").data
    serve("page_token", field)
    data = cli("heal", "shop", "items", "--promote").data
    assert (data["outcome"], len(before)) == ("healed", 24), (data["unresolved"], data["gate"])
    assert cli("shop", "items").data == before


def test_a_post_is_never_guessed_onto_a_path_where_it_could_add_a_record(upgrade, upstream):
    fetch = '{url: $URL/api/books/search, method: POST, body: {q: "X"}}'
    assert upgrade(fetch, {"/api/books/search": SEARCH}, {})["outcome"] == "needs_agent"
    endings = {one.path.rpartition("/")[2] for one in upstream.requests if one.method == "POST"}
    assert endings == {"search", "list", "query"}


def test_a_name_that_only_the_openapi_document_has(upgrade):
    document = {"paths": {"/books": {"get": {"parameters": [{"name": "needle", "in": "query"}]}}}}
    after = {"/books": listing(needle=having("title")), "/openapi.json": document}
    assert_healed(upgrade('"$URL/books?q=X"', {"/books": SEARCH}, after))


def test_a_filter_that_became_a_condition_is_a_draft(upgrade):
    def condition(rows, value, _):
        return [row for row in rows if value in (f"shop='{row['shop']}'", "")] if "='" in value else rows

    before, after = {"/books": listing(shop=having("shop"))}, {"/books": listing(filter=condition)}
    data = upgrade('"$URL/books?shop=X"', before, after, SHOPS)
    assert (data["outcome"], data["is_right"]) == ("draft", True)


def test_a_size_that_is_near_the_new_default_is_still_followed(upgrade):
    def sized(rows, value, sent):
        return having("title")(rows, value, sent)[: int(sent.get("page_size", 7))]

    before, after = {"/v1/books": listing(q=having("title"), limit=first)}, {"/v2/books": listing(q=sized)}
    assert_healed(upgrade('"$URL/v1/books?q=X&limit=6"', before, after))


def test_a_new_path_that_wants_a_size(upgrade):
    def wanting(request):
        refusal = Answer({"message": "Missing value for required parameter 'page_size'."}, 400)
        return SEARCH(request) if "page_size" in request.query else refusal

    assert_healed(upgrade('"$URL/books/list?q=X"', {"/books/list": SEARCH}, {"/books/search": wanting}))


def test_a_sort_and_a_size_that_count_only_together(upgrade):
    dearest = {"items": sorted(BOOKS, key=lambda row: -row["price"])}

    def together(request):
        sent = request.query
        is_known = (sent.get("sort"), sent.get("per_page")) == ("-price", "8")
        return {"items": having("title")(dearest["items"], sent["q"], {})[:8] if is_known else BOOKS}

    before = listing(q=having("title"), sort=ordered(lambda *_: True), limit=first)
    fetch = '"$URL/books?q=X&sort=price&order=desc&limit=8"'
    assert_healed(upgrade(fetch, {"/books": before}, {"/books": together}))


@pytest.mark.parametrize("path, name", [("/book", "search"), ("/books", "q"), ("/books", "search")])
def test_a_page_of_html_under_another_path_or_parameter(cli, upstream, path, name):
    cli.adapter("""
        args:
          word: {positional: true}
        pipeline:
          - fetch_text: $URL/book?q=${{ args.word }}
          - extract: {from: li, fields: {title: b}}
    """)

    def serve(path, name):
        def page(request):
            rows = having("title")(BOOKS, request.query.get(name, ""), {})
            return "<ul>" + "".join(f"<li><b>{row['title']}</b></li>" for row in rows)

        upstream.routes = {path: page}

    serve("/book", "q")
    before = [cli("shop", "items", word).data for word in NOUNS]
    serve(path, name)
    data = cli("heal", "shop", "items", "--promote", "--target-args", '["river"]').data
    assert data["outcome"] == "healed", (data["unresolved"], data["probes"])
    assert [cli("shop", "items", word).data for word in NOUNS] == before


@pytest.mark.parametrize("is_strict", [True, False])
def test_a_sort_follows_its_field_to_a_new_name(upgrade, is_strict):
    def by_outlay(request):
        rows, field = SEARCH(request)["items"], request.query.get("sort")
        if is_strict and field not in (None, "-outlay"):
            return Answer({"error": "Unknown field for `sort`"}, 400)
        rows = sorted(rows, key=lambda row: -row["price"] * (field == "-outlay"))
        return {"items": [{key.replace("price", "outlay"): row[key] for key in row} for row in rows]}

    before = listing(q=having("title"), sort=ordered(lambda *_: True))
    assert_healed(upgrade('"$URL/books?q=X&sort=-price"', {"/books": before}, {"/books": by_outlay}))


def test_choices_that_upstream_has_other_words_for_are_a_draft(cli, upstream):
    cli.adapter("""
        operation_effect: read
        args: {state: {positional: true, choices: [open, closed], default: open}}
        pipeline:
          - fetch: $URL/books?state=${{ args.state }}
          - select: items
          - map: {title: "${{ item.title }}"}
    """)
    upstream.routes["/books"] = listing(state=having("state"))
    assert cli("shop", "items").data and cli("shop", "items", "closed").data

    def stricter(request):
        if state := {"is_open": "open", "is_closed": "closed"}.get(request.query.get("state")):
            return {"items": having("state")(BOOKS, state, {})}
        return Answer({"error": "Unknown `state`: expected one of is_open, is_closed"}, 400)

    upstream.routes["/books"] = stricter
    data = cli("heal", "shop", "items", "--promote").data
    assert data["outcome"] == "draft"
    assert "is_closed" in data["patch"]


def test_a_parameter_and_a_field_that_change_together(upgrade):
    def after(request):
        rows = listing(search=having("title"))(request)["items"]
        return {"results": [{"name": row["title"], "price": row["price"]} for row in rows]}

    assert_healed(upgrade('"$URL/books?q=X"', {"/books": SEARCH}, {"/books": after}))


def test_a_page_that_is_ignored_behind_a_renamed_field(upgrade):
    def renamed(request):
        rows = listing(p=paged(1))(request)["items"][:5]
        return {"items": [{key.replace("title", "name"): row[key] for key in row} for row in rows]}

    routes = {"/books": listing(page=paged(1))}, {"/books": renamed}
    assert_healed(upgrade('"$URL/books?page=X"', *routes, ("1", "2", "3"), default="1"))


def test_a_renamed_field_alone_takes_no_probe(upgrade):
    def after(request):
        return {"items": [{"name": row["title"], "price": row["price"]} for row in SEARCH(request)["items"]]}

    data = upgrade('"$URL/books?q=X"', {"/books": SEARCH}, {"/books": after})
    assert_healed(data)
    assert data["probes"] == []


def test_a_value_that_a_strict_server_now_spells_otherwise(upgrade):
    def after(request):
        words = "Invalid value 'open' for `state`. Expected one of: 'opened', 'closed'"
        is_known = request.query.get("state", "closed") in ("opened", "closed")
        route = listing(q=having("title"), state=lambda rows, value, _: having("state")(rows, value[:4], {}))
        return route(request) if is_known else Answer({"detail": words}, 422)

    before = listing(q=having("title"), state=having("state"))
    assert_healed(upgrade('"$URL/books?q=X&state=open"', {"/books": before}, {"/books": after}))


def test_a_path_that_now_keeps_an_arguments_letter_case(cli, upstream):
    cli.adapter("""
        operation_effect: read
        args: {shop: {positional: true}}
        pipeline:
          - fetch: $URL/shops/${{ args.shop | lowercase }}/books
          - select: items
          - map: {title: "${{ item.title }}"}
    """)
    upstream.routes = NESTED
    right = [cli("shop", "items", one).data for one in ("North", "South")]
    upstream.routes = {f"/shops/{one.title()}/books": NESTED[f"/shops/{one}/books"] for one in SHOPS}
    assert cli("heal", "shop", "items", "--promote", "--target-args", '["South"]').data["outcome"] == "healed"
    assert cli("shop", "items", "North").data == right[0]


def test_a_server_that_takes_an_unknown_name_for_a_filter(upgrade):
    def expanding(name):
        def answer(request):
            rows = SEARCH(request)["items"] if request.query.keys() <= {"q", name} else []
            return {
                "items": [
                    row | {"maker": {"name": row["shop"]}} if name in request.query else row for row in rows
                ]
            }

        return {"/books": answer}

    column = ', maker: "${{ item.maker.name }}"'
    data = upgrade('"$URL/books?q=X&_expand=maker"', expanding("_expand"), expanding("_embed"), column=column)
    assert data["is_right"], (data["outcome"], data["unresolved"])


@pytest.mark.parametrize("new, outcome", [("/api/book", "healed"), ("/beta/books", "draft")])
def test_a_list_that_has_grown_proves_only_a_path_with_the_same_names(upgrade, new, outcome):
    before = listing(q=lambda rows, value, sent: having("title")(rows, value, sent)[:5])
    assert upgrade('"$URL/beta/book?q=X"', {"/beta/book": before}, {new: SEARCH})["outcome"] == outcome
