"""Changes that keep the shape and make the rows wrong."""

import shutil

import pytest
from contract.market import API, CARD, FRAME, MAP, PAGE, cards, changed, listings

from support import Answer


def day_first(row):
    return "/".join(reversed(row["listed"].split("-")))


def without(key, kept=0):
    return lambda rows: [{k: v for k, v in row.items() if k != key or n < kept} for n, row in enumerate(rows)]


FAULTS = {
    "cents": (changed(price=lambda row: round(row["price"] * 100)), ["price"]),
    "yen": (changed(price=lambda row: round(row["price"] * 151.3)), ["price"]),
    "zero": (changed(price=lambda row: 0), ["price"]),
    "day first": (changed(listed=day_first), ["listed"]),
    "a hundredth": (changed(price=lambda row: row["price"] / 100), ["price"]),
    "month last": (changed(listed=lambda row: "{0}-{2}-{1}".format(*row["listed"].split("-"))), ["listed"]),
    "ellipsis": (changed(title=lambda row: row["title"][:9] + "…"), ["title"]),
    "cut": (changed(title=lambda row: row["title"][:12]), ["title"]),
    "placeholder": (changed(seller=lambda row: "N/A"), ["seller"]),
    "one value": (changed(seller=lambda row: "Market Ltd"), ["seller"]),
    "markup": (changed(title=lambda row: f"<em>{row['title']}</em>"), ["title"]),
    "texts swap": (
        changed(title=lambda row: row["seller"], seller=lambda row: row["title"]),
        ["title", "seller"],
    ),
    "numbers swap": (
        changed(price=lambda row: row["stock"], stock=lambda row: row["price"]),
        ["price", "stock"],
    ),
    "fallback": (without("stats"), ["likes"]),
    "nearly gone": (without("stock", kept=1), ["stock"]),
    "half null": (
        lambda rows: [row | {"seller": None} if n % 2 else row for n, row in enumerate(rows)],
        ["seller"],
    ),
    "repeated": (lambda rows: rows[:5] * 4, ["rows"]),
    "falls to two": (lambda rows: rows[:2], ["rows"]),
    "falls to none": (lambda rows: [], ["rows"]),
    "unsorted": (lambda rows: sorted(rows, key=lambda row: row["title"]), ["listed"]),
}


@pytest.mark.parametrize("day", [0, 1], ids=["same records", "new records"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_wrong_value_fails_a_remembered_call(market, fault, day):
    change, fields = FAULTS[fault]
    market.learn()
    market.serve(change, day=day)
    outcome = market("lamp")
    assert outcome.code == "contract_drift"
    assert set(fields) <= set(outcome.error["fields"])


@pytest.mark.parametrize("fault", FAULTS)
def test_new_arguments_are_settled_by_a_remembered_call(public_market, fault):
    public_market.learn()
    public_market.serve(FAULTS[fault][0])
    assert public_market("mirror").code == "contract_drift"


def test_the_failure_says_what_changed_and_where(public_market):
    public_market.learn()
    public_market.serve(FAULTS["cents"][0])
    error = public_market("lamp").error
    assert error["message"] == "`price` is 100 times what it was, on 20 of 20 unchanged records"
    assert "item.price" in public_market.path.read_text().splitlines()[error["location"]["line"] - 1]


def test_only_a_public_failure_shows_values(market):
    market.learn()
    market.serve(changed(listed=day_first))
    first = listings("lamp")[0]
    shows = f"'{first['listed']}', then '{day_first(first)}'" in market("lamp").error["message"]
    assert shows == (market.confidentiality == "public")


def test_private_memory_holds_no_value(cli, upstream, market):
    market.learn()
    first = listings("lamp")[0]
    profile = (cli.home / "memory/shop/items/profile.json").read_text()
    held = [str(first[key]) in profile for key in ("title", "seller", "price", "id", "listed")]
    assert held == [market.confidentiality == "public"] * 5


def test_a_unit_shows_on_the_same_records(public_market):
    public_market.learn()
    public_market.serve(changed(price=lambda row: round(row["price"] * 2.20462, 2)))
    assert "2.2 times" in public_market("lamp").error["message"]


@pytest.mark.parametrize(
    ("formula", "drifts"),
    [(lambda x: x * 1.8 + 32, True), (lambda x: x + 3, False), (lambda x: x * 0.6 + 1, False)],
    ids=["another scale", "a surcharge", "a sale with postage"],
)
def test_a_conversion_with_an_offset(public_market, formula, drifts):
    public_market.serve(changed(price=lambda row: row["price"] // 3))
    public_market.learn()
    public_market.serve(changed(price=lambda row: round(formula(row["price"] // 3))))
    assert public_market("lamp").code == ("contract_drift" if drifts else None)


def test_a_decimal_comma_in_place_of_the_point(market):
    market.install(PAGE)
    market.serve(page=lambda rows: FRAME.format(cards(rows).replace("$", "")))
    market.learn()
    market.serve(page=lambda rows: FRAME.format(cards(rows).replace("$", "").replace(".", ",")))
    assert market("lamp").error["fields"] == ["price"]


def test_a_lost_column_is_not_blamed_on_the_word_that_it_showed(market):
    market.learn()
    market.serve(without("title"))
    assert market("lamp").error["fields"] == ["title"]


def test_one_record_whose_decimal_point_moves(public_market):
    public_market.serve(count=1)
    public_market("lamp")
    public_market.serve(FAULTS["cents"][0], count=1)
    assert public_market("lamp").error["fields"] == ["price"]


def test_allow_drift_is_once_and_accept_is_for_good(market):
    market.learn()
    market.serve(FAULTS["cents"][0])
    assert "drift was allowed" in market("lamp", "--allow-drift").warnings[0]
    assert market.cli(*market("lamp").suggested("accept")).data["accepted"][0]["field"] == "price"
    assert [(market(query).status, market(query).warnings) for query in ("lamp", "chair")] == [(0, [])] * 2
    market.serve()
    assert market("lamp").error["fields"] == ["price"]


@pytest.mark.parametrize(
    "volatile, fault", [("[price]", "cents"), ("true", "cents"), ("true", "falls to two")]
)
def test_an_adapter_can_say_what_is_free_to_move(market, volatile, fault):
    market.install(API + MAP, f"output: {{volatile: {volatile}}}")
    market.learn()
    market.serve(FAULTS[fault][0])
    assert (market("lamp").status, market("lamp").warnings) == (0, [])


def test_the_users_own_edit_is_a_warning_once(market):
    market.learn()
    market.install(API + MAP.replace("item.price", "Math.round(item.price * 100)"))
    assert market.cli("repair", "shop", "items", "--target-args", '["lamp"]').error["fields"] == ["price"]
    assert "since the adapter was edited" in market("lamp").warnings[0]
    assert [(market(query).status, market(query).warnings) for query in ("lamp", "chair")] == [(0, [])] * 2


def test_an_edit_to_one_column_excuses_no_other(market):
    market.learn()
    market.install(API + MAP.replace("item.seller", "item.seller.trim()"))
    market.serve(FAULTS["cents"][0])
    assert market("lamp").error["fields"] == ["price"]


def test_a_write_is_not_failed_for_its_values(market):
    market.path.write_text(market.path.read_text().replace("effect: read", "effect: remote_resource"))
    market.learn()
    market.serve(FAULTS["cents"][0])
    assert market("lamp").status == 0


@pytest.mark.parametrize("ignored", ["q", "page"])
def test_an_argument_that_is_ignored(market, ignored):
    calls = [("lamp",), ("chair",), ("chair", "--page", "2")]
    assert [market(*words).status for words in calls] == [0, 0, 0]
    market.serve(find=lambda q, page: listings("anything", page) if ignored == "q" else listings(q))
    assert market(*calls[2]).error["fields"][0] == f"args.{ignored}"


def test_an_ignored_argument_that_no_cell_shows(public_market):
    public_market.serve(changed(title=lambda row: row["title"].rpartition(" ")[0]))
    public_market.learn()
    public_market.serve(find=lambda q, page: listings("anything"))
    assert "upstream ignores `q`" in public_market("lamp").error["message"]


def test_a_new_page_that_is_the_first_one_moved_on(public_market):
    for page in "12":
        public_market("lamp", "--page", page)
    public_market.serve(find=lambda q, page: listings(q, day=1)[:3] + listings(q)[:17])
    assert "upstream ignores `page`" in public_market("lamp", "--page", "3").error["message"]


def test_an_ignored_page_of_records_that_only_a_number_names(public_market):
    def find(query, page, first=0):
        alike = {"title": query, "seller": "oak", "listed": "2024-05-01"}
        return [row | alike for row in listings(query, page)[first : first + 15]]

    public_market.serve(find=find)
    for query, page in (("lamp", "1"), ("lamp", "2"), ("chair", "2")):
        assert public_market(query, "--page", page).status == 0
    public_market.serve(find=lambda query, page: find(query, "1", first=1))
    assert "upstream ignores `page`" in public_market("lamp", "--page", "2").error["message"]


@pytest.mark.parametrize(("prefix", "code"), [("is-", "contract_drift"), ("", None)])
def test_states_that_gain_a_prefix_while_some_of_them_change(market, prefix, code):
    def state(row):
        return prefix + ("sold" if row["id"] % 5 == 0 else row["state"])

    market.install(API + MAP + "          state: ${{ item.state }}\n")
    assert market("lamp").status == 0
    market.serve(changed(state=state))
    assert market("lamp").code == code


def test_another_spelling_of_a_search_that_has_moved_on_is_no_drift(public_market):
    public_market.learn()
    public_market.serve(find=lambda q, page: listings(q.lower(), day=1)[:3] + listings(q.lower())[:17])
    outcome = public_market("Lamp")
    assert (outcome.status, outcome.warnings) == (0, [])


def test_pages_that_now_count_from_one(public_market):
    for page in "01":
        public_market("lamp", "--page", page)
    first = {"items": listings("lamp", "0")[2:]}
    public_market.upstream.routes["/search"] = lambda it: (
        first if it.query["page"] == "1" else Answer("", 422)
    )
    assert public_market("lamp", "--page", "1").error["fields"][0] == "args.page"


@pytest.mark.parametrize("rewrite", ["shop {}".format, "{} ¶".format, str.upper])
def test_one_rewrite_of_every_text_needs_no_history(market, rewrite):
    market("lamp")
    market.serve(changed(seller=lambda row: rewrite(row["seller"])))
    assert market("lamp").error["fields"] == ["seller"]


def test_a_feed_that_has_moved_on_by_a_page_is_no_drift(public_market):
    for page in "12":
        public_market("lamp", "--page", page)
    public_market.serve(find=lambda q, page: listings(q, str(int(page) - 1)))
    assert public_market("lamp", "--page", "2").status == 0


@pytest.mark.parametrize("condition", ["item.state === 'active'", "item.state !== 'sold'"])
@pytest.mark.parametrize("respell", [str.upper, {"active": "live", "sold": "gone"}.get])
def test_a_filter_whose_word_is_respelled(market, condition, respell):
    market.install(f"{API}      - filter: {condition}{MAP}")
    market.learn()
    market.serve(changed(state=lambda row: respell(row["state"])))
    assert "spelled in a new way" in market("lamp").error["message"]


@pytest.mark.parametrize(("count", "code"), [(40, "contract_drift"), (12, None)])
def test_a_long_list_that_is_empty_at_the_second_call(cli, upstream, count, code):
    cli.adapter("pipeline:\n  - fetch: $URL/\n  - map: {title: '${{ item.title }}'}\n  - limit: 10\n")
    upstream.routes["/"] = listings("lamp", count=count)
    assert cli("shop", "items").data
    upstream.routes["/"] = []
    assert cli("shop", "items").code == code


def test_a_filter_that_rightly_keeps_nothing(market):
    market.install(f"{API}      - filter: item.state === 'active'{MAP}")
    market.learn()
    market.serve(changed(state=lambda row: "sold"))
    assert market("lamp").data == []


def test_a_loop_that_stops_early_once_pages_are_smaller(market):
    market.install("""
      - set: {page: 1}
      - each:
          do:
            - fetch: $URL/all?q=${{ args.q }}&page=${{ vars.page }}
            - append: all
            - set: {page: "${{ vars.page + 1 }}"}
          until: item.length < 20
      - select: ${{ vars.all }}""" + MAP)  # fmt: skip

    def serve(size):
        def page(request):
            start = (int(request.query["page"]) - 1) * size
            return listings(request.query["q"], count=33)[start : start + size]

        market.upstream.routes["/all"] = page

    serve(20)
    market.learn()
    serve(10)
    assert "one page of 10 rows" in market("lamp").error["message"]
    assert market("mirror").status == (market.confidentiality == "public")


HEADING = '<li class="card"><h2 class="title">Featured</h2></li>'
LABELS = CARD.replace("${price:.2f}", "Price").format(title="Title", seller="Seller", listed="Listed")
PAGES = {
    "currency": lambda rows: cards(rows, CARD.replace("$", "¥")),
    "half in a new template": lambda rows: (
        cards(rows[:10]) + cards(rows[10:], CARD.replace('"price"', '"cost"'))
    ),
    "a section's heading": lambda rows: HEADING + cards(rows),
    "the columns' headings": lambda rows: LABELS + cards(rows),
}


@pytest.mark.parametrize("change", PAGES)
def test_a_wrong_value_on_a_page(market, change):
    market.install(PAGE)
    market.learn()
    market.serve(page=lambda rows: FRAME.format(PAGES[change](rows)))
    assert market("lamp").code == "contract_drift"


@pytest.mark.parametrize("query", ["lamp", "mirror"])
def test_cards_that_the_selector_of_the_rows_no_longer_takes(market, query):
    market.install(PAGE)
    market.learn()
    market.serve(
        page=lambda rows: FRAME.format(cards(rows[::2]) + cards(rows[1::2], CARD.replace("card", "tile")))
    )
    assert market(query).code == "contract_drift"


@pytest.mark.parametrize("query", ["lamp", "mirror"])
def test_another_list_that_was_always_there_may_grow(market, query):
    def beside(count):
        sold = cards(listings("sold", count=count), CARD.replace("card", "gone"))
        return lambda rows: FRAME.format(cards(rows)) + f"<ul>{sold}</ul>"

    market.install(PAGE)
    market.serve(page=beside(3))
    assert market("lamp").code is None
    market.serve(page=beside(9), day=1)
    assert market(query).code is None


def test_a_maintenance_page_as_markdown(market):
    market.install("\n      - fetch_text: $URL/page?page=1&q=${{ args.q }}\n      - html_to_md: {}")
    market.learn()
    market.serve(page=lambda rows: "<h1>Back soon</h1><p>We are doing some maintenance.</p>")
    assert market("lamp").code == "contract_drift"


REDESIGNS = {
    "renamed": lambda rows: FRAME.format(cards(rows, CARD.replace("card", "tile"))),
    "rebuilt": lambda rows: (
        "<body><table>" + cards(rows, "<tr><td>{title}<td>{seller}<td>{price}<td>{listed}")
    ),
}


@pytest.mark.parametrize("redesign", REDESIGNS)
def test_new_words_after_a_redesign_are_a_miss(market, redesign):
    market.install(PAGE)
    market.learn()
    market.serve(page=REDESIGNS[redesign])
    assert market("mirror").code == "selector_miss"


def test_new_words_on_a_page_that_a_script_now_fills_are_a_miss(public_market):
    public_market.install(PAGE)
    public_market.learn()
    public_market.serve(page=lambda rows: '<div id="app"></div><script src="app.js"></script>')
    assert public_market("mirror").code == "selector_miss"


def test_empty_runs_never_push_good_ones_out(cli, market):
    market.install(PAGE)
    market.learn()
    market.serve(lambda rows: [])
    assert {market(f"word{number}", "--allow-drift").status for number in range(40)} == {0}
    market.serve(page=REDESIGNS["renamed"])
    assert cli("heal", "shop", "items", "--target-args", '["lamp"]').data["changes"][0]["after"] == ".tile"


PYTHON = """
import unicli

@unicli.command(operation_effect="read")
def items(ctx, q: str):
    rows = ctx.fetch("$URL/search", params={"q": q, "page": 1})["items"]
    return [{"title": row["title"], "likes": dict(row).get("stats", {}).get("likes", 0)} for row in rows]
"""


def test_a_fallback_in_a_python_adapter(cli, public_market):
    public_market.path.unlink()
    public_market.path.with_suffix(".py").write_text(cli.source(PYTHON))
    assert [public_market("--q", query).status for query in ("lamp", "chair", "table")] == [0, 0, 0]
    public_market.serve(without("stats"))
    assert public_market("--q", "lamp").error["fields"] == ["likes"]


def test_a_program_is_judged_by_the_folder_that_it_runs_in(cli, tmp_path, monkeypatch):
    cli.adapter(
        "operation_effect: read\npipeline:\n  - exec: {command: cat, args: [sizes.csv], parse: csv}\n"
    )

    def call(folder, factor):
        (tmp_path / folder).mkdir(exist_ok=True)
        rows = "".join(f"part {n} of it,{(17 + n * n) * factor}\n" for n in range(12))
        (tmp_path / folder / "sizes.csv").write_text("name,size\n" + rows)
        monkeypatch.chdir(tmp_path / folder)
        return cli("shop", "items").code

    assert [call("one", 1), call("two", 0), call("one", 1)] == [None] * 3
    assert call("one", 100) == "contract_drift"


def test_an_outage_of_the_control_settles_nothing(public_market):
    public_market.learn()
    rows = {"items": FAULTS["cents"][0](listings("mirror"))}
    public_market.upstream.routes["/search"] = lambda one: (
        rows if one.query["q"] == "mirror" else Answer("", 503)
    )
    assert "`price`" in public_market("mirror").warnings[0]


def test_two_calls_that_run_dry_at_once(public_market):
    for query, count in (("lamp", 4), ("chair", 7)):
        public_market.serve(count=count)
        public_market(query)
    public_market.serve(find=lambda q, page: listings(q, count=7 * (q == "chair")))
    assert (public_market("lamp", "--allow-drift").warnings, len(public_market.upstream.requests)) == ([], 4)
    shutil.rmtree(public_market.cli.home / "memory")
    public_market.serve(count=5)
    public_market("lamp"), public_market("chair")
    public_market.serve(count=0)
    assert public_market("lamp").error["findings"][0]["problem"] == "emptied"


@pytest.mark.parametrize("request_says, code", [("&sort=-listed", "contract_drift"), ("", None)])
def test_one_run_shows_an_order_that_was_asked_for(market, request_says, code):
    market.install(API.replace("$URL/search", f'"$URL/search?all{request_says}"') + MAP)
    market("lamp")
    market.serve(lambda rows: rows[::-1])
    assert market("lamp").code == code


def test_text_that_becomes_a_path_on_the_same_records(market):
    market("lamp")
    market.serve(changed(seller=lambda row: f"/users/{row['seller']}"))
    assert "was text and is now a path" in market("lamp").error["message"]


def test_one_good_run_is_enough_for_a_factor_on_the_same_records(market):
    market("lamp")
    market.serve(changed(price=lambda row: round(row["price"] * 151.37, 2)))
    assert market("lamp").error["fields"] == ["price"]


def test_a_lone_amount_that_turns_to_zero(market):
    market.serve(count=1)
    market("lamp")
    market.serve(changed(price=lambda row: 0), count=1)
    assert market("lamp").error["fields"] == ["price"]


@pytest.mark.parametrize("flipped, status", [(range(8), 1), ((0, 1), 0), (range(0, 8, 2), 0)])
def test_a_flag_that_is_inverted_on_all_records_fails(cli, upstream, flipped, status):
    cli.adapter("pipeline:\n  - fetch: $URL/\n  - map: {host: '${{ item.host }}', up: '${{ item.up }}'}\n")
    hosts = [{"host": f"node-{name}", "up": n % 2 == 0} for n, name in enumerate("abcdefgh")]
    upstream.routes["/"] = hosts
    cli("shop", "items")
    upstream.routes["/"] = [{**row, "up": row["up"] != (n in flipped)} for n, row in enumerate(hosts)]
    assert cli("shop", "items").status == status


@pytest.mark.parametrize(("shared", "code"), [(2, "contract_drift"), (0, None)])
def test_a_key_that_some_records_lack_is_gone_from_those_that_had_it(market, shared, code):
    market.serve(without("seller", kept=2), count=4)
    market("chair")
    market.serve(count=3)
    market("lamp")

    def find(query, page):
        rows = listings(query, count=3)[:shared] + listings(query, count=3, day=1)[shared:]
        return sorted(rows, key=lambda row: row["listed"], reverse=True)

    market.serve(without("seller"), find=find)
    assert market("lamp").code == code
