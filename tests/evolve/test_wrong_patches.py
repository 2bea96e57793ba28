"""The gate refuses a wrong patch, whoever wrote it, and passes the right one on the same evidence."""

import itertools
import shutil

import pytest
from contract.market import API, CARD, FRAME, MAP, PAGE, Market, cards, changed, listings
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

REWRITE = ("--allow-rewrite",)


@pytest.fixture(params=["public", "private"])
def market(request, cli, upstream):
    return Market(cli, upstream, request.param)


def renamed(old, new, change=lambda value: value):
    return lambda rows: [{k: v for k, v in row.items() if k != old} | {new: change(row[old])} for row in rows]


def gate(market, *edits, held_out=("chair",), flags=()):
    """The reasons for which the adapter with these edits is refused."""
    source = market.path.read_text()
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    (candidate := market.cli.home.parent / "candidate.yaml").write_text(source)
    run = market("lamp", "--record").envelope["meta"]["run_id"]
    words = ["--validation-args", '["lamp"]', "--held-out-args", str(list(held_out)).replace("'", '"')]
    outcome = market.cli(
        *("evolve", "adapter", "shop", "items", "--run", run, "--candidate", candidate),
        *("--hypothesis", "It moved", "--expect", "1", *words, *flags),
    )
    return " ".join(outcome.data["report"]["decision"]["reasons"])


def test_a_unit_must_be_converted_back(market):
    market.learn()
    market.serve(renamed("price", "price_lb", lambda price: price * 2.20462))
    assert "`price`" in gate(market, "item.price", "item.price_lb")
    assert gate(market, "item.price", "Math.round(item.price_lb / 2.20462 * 100) / 100") == ""


def test_another_currency_is_not_the_same_field(market):
    market.learn()
    market.serve(renamed("price", "price_eur", lambda price: round(price * 0.92, 2)))
    assert "`price`" in gate(market, "item.price", "item.price_eur")


@pytest.mark.parametrize(
    "name, is_safe",
    [("Stock", True), ("stockCount", True), ("stock_f", False), ("stock_feels_like", False), ("air", False)],
)
def test_on_new_records_only_the_name_can_vouch(market, name, is_safe):
    market.learn()
    market.serve(renamed("stock", name), day=1)
    assert (gate(market, "item.stock", f"item.{name}") == "") == is_safe


@pytest.mark.parametrize("name, is_safe", [("results", True), ("fallback_items", False)])
def test_a_fallback_is_not_the_list(market, name, is_safe):
    market.learn()
    market.upstream.routes["/search"] = lambda one: {"results": [], name: listings(one.query["q"], day=1)}
    assert (gate(market, "select: items", f"select: {name}") == "") == is_safe


def test_a_split_price_and_a_seller_in_the_authors_place(market):
    market.install(PAGE.replace("price: .price", "price: {selector: .price, type: number}"))
    market.learn()
    card = CARD.replace('<b class="price">${price:.2f}</b>', '<b class="cost">{cents}</b>').replace(
        "seller", "shop"
    )
    more = changed(
        cents=lambda row: f"{row['price']:.2f}".replace(".", ""), shop=lambda row: f"Shop {row['id']}"
    )
    market.serve(more, page=lambda rows: FRAME.format(cards(rows, card)))
    reasons = gate(market, "selector: .price", "selector: .cost", "seller: .seller", "seller: .shop")
    assert "`price`" in reasons and "`seller`" in reasons


@pytest.mark.parametrize("day", [0, 1])
def test_a_fixed_filter_must_keep_its_effect_though_no_column_shows_it(market, day):
    def serve(path, name, day):
        market.upstream.routes = {
            path: lambda one: {
                "items": [
                    row
                    for row in listings(one.query["q"], day=day)
                    if one.query.get(name, row["state"]) == row["state"]
                ]
            }
        }

    market.install(API.replace("params: {", "params: {state: active, ") + MAP)
    serve("/search", "state", 0)
    market.learn()
    serve("/v2/search", "status", day)
    assert "upstream ignores `state`" in gate(market, "/search", "/v2/search")
    assert gate(market, "/search", "/v2/search", "state: active", "status: active") == ""


def filtered_page(row, hidden, none="<li class='{0} none'><h2 class=title>No matches</h2></li>"):
    """Every record is on the page, and those that the search does not match are hidden."""

    def page(request):
        query, card = request.query["q"], CARD.replace('"card"', f'"{row}"')
        found = [
            cards(listings(one, count=4), card if one == query else card.replace(row, f"{row} {hidden}"))
            for one in ("lamp", "chair", "table")
        ]
        return FRAME.format("".join(found))

    return page


def test_a_row_selector_must_keep_its_filter(market):
    market.install(PAGE.replace(".card", "'.card:not(.off)'"))
    market.upstream.routes["/page"] = filtered_page("card", "off")
    market.learn()
    market.upstream.routes["/page"] = filtered_page("tile", "gone")
    assert all(gate(market, ".card:not(.off)", wrong) for wrong in (".tile", ".tile.gone"))
    assert gate(market, ".card:not(.off)", ".tile:not(.gone)") == ""


def test_the_row_that_says_no_matches_is_no_row(market):
    def serve(row, none):
        def page(request):
            if request.query["q"] in ("lamp", "chair", "table"):
                return FRAME.format(cards(listings(request.query["q"]), CARD.replace("card", row)))
            return FRAME.format(f'<li class="{row} {none}"><h2 class="title">No matches</h2></li>')

        market.upstream.routes["/page"] = page

    market.install(PAGE.replace("from: .card", "from: .card:not(.none)\n          empty_selector: .none"))
    serve("card", "none")
    market.learn()
    serve("tile", "nothing")
    assert "finds nothing gives a row" in gate(market, ".card", ".tile")
    assert gate(market, ".card", ".tile", ".none", ".nothing") == ""


def test_layouts_that_alternate_must_both_be_read(market):
    market.install(PAGE)
    market.learn()

    def alternate():
        turns = itertools.cycle([CARD.replace('"price"', '"cost"')] * 2 + [CARD])
        market.serve(
            page=lambda rows: FRAME.format(
                cards(rows, next(turns) if "lamp" in rows[0]["title"] else CARD.replace('"price"', '"cost"'))
            )
        )

    alternate()
    assert "old layout" in gate(market, "price: .price", "price: .cost")
    alternate()
    assert gate(market, "price: .price", "price: '.price, .cost'") == ""


def test_a_limit_that_never_reaches_upstream_holds_nothing_out(market):
    market.install(API + MAP + "      - limit: ${{ args.limit }}\n")
    market.path.write_text(
        market.path.read_text().replace("args: {", "args: {limit: {type: int, default: 20}, ")
    )
    market.learn()
    market.serve(renamed("title", "name"))
    assert "only in a `limit`" in gate(market, "item.title", "item.name", held_out=("lamp", "--limit", "5"))


def test_a_remembered_empty_search_must_still_be_empty(market):
    market.serve(find=lambda q, page: [] if q == "xyzzy" else listings(q))
    market.learn()
    market("xyzzy")
    market.serve(renamed("title", "name"))
    assert "used to find nothing" in gate(market, "item.title", "item.name", held_out=("xyzzy",))


NEIGHBOURS = changed(
    blurb=lambda row: f"{row['title']} in good condition",
    owner=lambda row: f"{row['seller'][::-1]}",
    list_price=lambda row: round(row["price"] * (1.1 + row["id"] % 7 / 10), 2),
    sold=lambda row: row["id"] % 8 + 1,
    updated=lambda row: "2025" + row["listed"][4:],
)
COLUMNS = {"title": "blurb", "seller": "owner", "price": "list_price", "stock": "sold", "listed": "updated"}


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(column=st.sampled_from(sorted(COLUMNS)), shared=st.sampled_from([0, 3, 10, 20]))
def test_a_patch_that_takes_a_neighbouring_field_is_refused(market, column, shared):
    market.serve()
    shutil.rmtree(market.cli.home / "memory", ignore_errors=True)
    market.learn()

    def find(query, page):
        rows = [*listings(query)[:shared], *listings(query, day=1)[shared:]]
        return sorted(rows, key=lambda row: row["listed"], reverse=True)

    market.serve(lambda rows: renamed(column, column.upper())(NEIGHBOURS(rows)), find=find)
    assert gate(market, f"item.{column}", f"item.{column.upper()}") == ""
    assert gate(market, f"item.{column}", f"item.{COLUMNS[column]}") != ""


@settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    narrower=st.sampled_from(
        [":nth-child(odd)", ":nth-child(n+3)", ":nth-child(-n+15)", ":not(:nth-child(5n))"]
    ),
    day=st.sampled_from([0, 1]),
)
def test_a_patch_with_a_narrower_row_selector_is_refused(market, narrower, day):
    market.install(PAGE)
    market.serve()
    shutil.rmtree(market.cli.home / "memory", ignore_errors=True)
    market.learn()
    market.serve(page=lambda rows: FRAME.format(cards(rows, CARD.replace("card", "tile"))), day=day)
    assert gate(market, ".card", ".tile") == ""
    assert gate(market, ".card", f".tile{narrower}") != ""


def test_a_filter_step_must_keep_leaving_out_what_it_always_did(market):
    def serve(up):
        market.serve(page=lambda rows: FRAME.format(up + cards(rows, card)))

    market.install(PAGE + "      - filter: item.seller\n")
    card = CARD
    serve(CARD.format(**listings("up")[0] | {"seller": ""}))
    market.learn()
    card = CARD.replace('"seller"', '"vendor"')
    serve(card.replace('"card"', '"card up"').format(**listings("up")[0]))
    assert "now leaves out none" in gate(market, "seller: .seller", "seller: .vendor")


@pytest.mark.parametrize(("pattern", "is_safe"), [("^by (.+)", False), ("^(?:by|via) (.+)", True)])
def test_a_new_pattern_must_fit_the_new_records_too(market, pattern, is_safe):
    market.install(PAGE)
    market.learn()

    def change(rows):
        rows = [row | {"seller": f"by {row['seller']}"} for row in rows]
        query = rows[0]["title"].split()[-1]
        return [*rows[:-1], listings(query, day=1)[-1] | {"seller": f"via {query}7"}]

    market.serve(change)
    reasons = gate(market, "seller: .seller", f"seller: {{selector: .seller, pattern: '{pattern}'}}")
    assert reasons == "" if is_safe else "leaves cells whole" in reasons


def test_a_position_that_the_patch_left_alone_needs_proof_when_the_table_has_grown(market):
    def serve(cells):
        row = '<tr class="card"><td class="{0}">{{title}}' + cells
        sold = changed(sold=lambda row: row["id"] % 8 + 1)
        market.serve(sold, page=lambda rows: f"<table>{cards(rows, row.format(name))}</table>")

    market.install(
        PAGE.replace("seller: .seller, price: .price, listed: .listed", "stock: 'td:nth-child(2)'")
    )
    name = "title"
    serve("<td>{{stock}}")
    market.learn()
    name = "name"
    serve("<td>{{sold}}<td>{{stock}}")
    assert "kept its place" in gate(market, "title: .title", "title: .name")
    assert gate(market, "title: .title", "title: .name", "nth-child(2)", "nth-child(3)") == ""


def test_a_dropped_sort_is_refused(market):
    market.install(API + MAP + "      - sort: {by: price}\n")
    market.learn()
    market.serve(renamed("title", "name"))
    rename = ("item.title", "item.name")
    assert gate(market, *rename, flags=REWRITE) == ""
    assert "drops a `sort`" in gate(market, *rename, "  - sort: {by: price}\n", "", flags=REWRITE)


def test_a_field_that_only_some_records_have_is_not_the_one_that_all_had(market):
    def change(rows):
        rows = renamed("seller", "vendor")(rows)
        return [row | {"seller_name": row["vendor"] if n % 7 else None} for n, row in enumerate(rows)]

    market.learn()
    market.serve(change)
    assert gate(market, "item.seller", "item.vendor") == ""
    assert "never blank" in gate(market, "item.seller", "item.seller_name")


@pytest.mark.parametrize("narrower", [":not(:first-child)", ":not(:last-child)"])
@pytest.mark.parametrize("day", [0, 1])
def test_a_selector_that_leaves_out_one_row_like_the_others(market, narrower, day):
    market.install(PAGE)
    market.learn()
    market.serve(page=lambda rows: FRAME.format(cards(rows, CARD.replace("card", "tile"))), day=day)
    assert "leaves out 1 " in gate(market, ".card", f".tile{narrower}")


def test_the_rows_under_another_heading_are_another_list(market):
    def page(name):
        def render(request):
            query = request.query["q"]
            return FRAME.format(
                f"<h3>For sale</h3><ul id={name}>{cards(listings(query), card)}</ul>"
                f"<h3>Sold</h3><ul id=past>{cards(listings(query, day=1), card)}</ul>"
            )

        card = CARD.replace("h2", "span")
        market.upstream.routes["/page"] = render

    market.install(PAGE.replace(".card", "'#offers .card'"))
    page("offers")
    market.learn()
    page("current")
    assert "still under their heading" in gate(market, "#offers", "#past")


@pytest.mark.parametrize(("heading", "is_safe"), [("Price ($)", True), ("Price (€)", False)])
def test_numbers_that_moved_on_are_known_by_their_heading(market, heading, is_safe):
    def serve(headings, cells, change=list):
        row = '<tr class="card"><td class="title">{title}' + cells
        table = f"<table><thead><tr><th>Title{headings}<tbody>{{}}</table>"
        market.serve(change, page=lambda rows: table.format(cards(rows, row)))

    field = "price: {selector: 'td:nth-child(2)', type: number}"
    market.install(PAGE.replace("seller: .seller, price: .price, listed: .listed", field))
    serve("<th>Price ($)", "<td>{price}")
    market.learn()
    moved = changed(price=lambda row: round(row["price"] + row["id"] % 9 - 3.5, 2))
    serve(f"<th>Stock<th>{heading}", "<td>{stock}<td>{price}", moved)
    assert (gate(market, "nth-child(2)", "nth-child(3)") == "") == is_safe


@pytest.mark.parametrize(("position", "is_safe"), [(2, True), (1, False)])
def test_a_lone_number_must_follow_its_own_label(market, position, is_safe):
    def serve(name, terms):
        page = "<h1>{title}</h1><p>{seller}</p>" + f"<dl class={name}>{terms}</dl>"
        more = changed(asked=lambda row: round(row["price"] * 1.1, 2))
        market.serve(more, page=lambda rows: page.format(**rows[0]))

    fields = "title: h1, seller: p, price: '.terms dd:nth-of-type(1)'"
    market.install(PAGE.replace(".card", "body").partition("fields")[0] + f"fields: {{{fields}}}")
    serve("terms", "<dt>Paid<dd>{price}<dt>Asked<dd>{asked}")
    market.learn()
    serve("deal", "<dt>Asked<dd>{asked}<dt>Paid<dd>{price}")
    reasons = gate(market, ".terms dd:nth-of-type(1)", f".deal dd:nth-of-type({position})")
    assert reasons == "" if is_safe else "still there, by other cells" in reasons


def test_a_position_is_no_part_of_a_filter(market):
    market.install(PAGE.replace(".card", "'.card:has(h2)'"))
    market.learn()
    market.serve(page=lambda rows: FRAME.format(cards(rows, CARD.replace("card", "tile"))))
    assert gate(market, ".card", ".tile") == ""
    assert "leaves out 1 " in gate(market, ".card:has(h2)", ".tile:has(h2):not(:last-child)")


def test_no_flag_lets_a_working_field_be_swapped_for_another(market):
    market.learn()
    market.serve(lambda rows: renamed("title", "Title")(NEIGHBOURS(rows)), day=1)
    rename, flags = ("item.title", "item.Title"), ("--allow-unproven",)
    assert gate(market, *rename, flags=flags) == ""
    assert "is still there" in gate(market, *rename, "item.stock", "item.sold", flags=flags)
