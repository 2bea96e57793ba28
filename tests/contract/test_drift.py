import random

import pytest

import unicli
from shop import books, renamed, without
from support import Answer

PAGE = """
    args:
      q: {default: tea}
    pipeline:
      - fetch_text: $URL/page?q=${{ args.q }}
      - extract:
          from: li.card
          empty_selector: .no-results
          fields:
            name: {selector: h2}
            price: {selector: .price}
"""
CARDS = '<li class="card"><h2>Sencha</h2><b class="price">4.50</b></li>' * 3


def reading(cli, upstream, columns, rows):
    """A command with these columns, and a function that serves other rows and calls it."""
    head = "confidentiality: private\nargs: {id: {required: true}}"  # so that no call is made again
    cli.adapter(f"{head}\npipeline:\n  - fetch: $URL/rows\n  - map: {columns}\n")

    def call(rows, *words):
        upstream.routes["/rows"] = rows
        return cli("shop", "items", *(words or ["--id", "a"]))

    assert call(rows).status == 0
    return call


def test_a_fallback_cannot_hide_a_moved_field(shop):
    assert shop().data[0]["sold"] == "104"
    shop.serve(lambda rows: renamed(rows, "legacy", "stats"))
    outcome = shop()
    assert (outcome.status, outcome.code, outcome.error["fields"]) == (1, "contract_drift", ["sold"])
    assert (outcome.error["step"], outcome.error["location"]) == (2, {"line": 16, "column": 17})
    assert "stats" in outcome.error["found"]
    assert "6 of 6" in outcome.error["expected"]


@pytest.mark.parametrize("key, value", [("legacy", {"count": 0}), ("title", ""), ("author", {"name": ""})])
def test_a_real_zero_or_empty_text_is_data_unless_every_record_has_turned_to_it(shop, key, value):
    shop()
    shop.serve(lambda rows: [{**row, key: value} for row in rows])
    assert shop().code == "contract_drift"
    shop.serve(lambda rows: [{**rows[0], key: value}, *rows[1:]])
    assert (shop().status, shop().warnings) == (0, [])


def test_another_list_never_stands_in(shop):
    shop.serve(lambda rows: rows, lambda rows: {"ads": rows})
    outcome = shop()
    assert (outcome.code, outcome.error["step"]) == ("selector_miss", 1)
    assert "ads" in outcome.error["message"]


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: [{**row, "title": {"text": row["title"]}} for row in rows],
        lambda rows: [{**row, "title": [row["title"]]} for row in rows],
        lambda rows: [{**row, "title": 7} for row in rows],
        lambda rows: [{**row, "title": None} for row in rows],
        lambda rows: rows[0],
        lambda rows: {row["id"]: row for row in rows},
    ],
)
@pytest.mark.parametrize("query", ["dune", "solaris"])
def test_a_change_of_kind_is_drift(shop, change, query):
    shop("dune")
    shop.serve(change)
    outcome = shop(query)
    assert outcome.code == "contract_drift" or (
        query == "solaris" and outcome.warnings and len(outcome.data) == 1
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: [],
        lambda rows: [*without(rows[:2], "title"), *rows[2:]],
        lambda rows: without(rows, "subtitle"),
        lambda rows: [{**row, "new": 1, "legacy": {"count": str(row["legacy"]["count"])}} for row in rows],
    ],
)
def test_changes_that_leave_the_rows_right_pass(shop, change):
    shop()
    shop.serve(change)
    assert (shop().status, shop().warnings) == (0, [])


def test_an_empty_answer_does_not_erase_the_evidence(shop):
    shop()
    shop.serve(lambda rows: [])
    shop()
    shop.serve(lambda rows: without(rows, "title"), count=1)
    assert shop().code == "contract_drift"


def test_rows_with_nothing_in_them_fail_with_no_memory(shop):
    shop.serve(lambda rows: [{"other": 1}] * 2)
    assert (shop().code, shop().error["fields"]) == ("contract_drift", ["title", "author", "sold"])


def test_one_blank_column_with_no_memory_is_a_warning(shop):
    shop.rename_title()
    outcome = shop()
    assert outcome.status == 0
    assert "item.title" in outcome.warnings[0]


def without_a_control(shop):
    """Private memory has no arguments to make a remembered call with."""
    shop.path.write_text(shop.edited("description:", "confidentiality: private\ndescription:"))


def test_a_remembered_call_settles_what_new_arguments_leave_in_doubt(shop):
    shop("six")
    shop.serve(lambda rows: without(rows, "title"), count=2)
    assert "a remembered call, made again, shows it too" in shop("two").error["message"]


def test_new_arguments_need_three_rows_and_the_same_ones_need_one(shop):
    without_a_control(shop)
    shop.serve(lambda rows: rows, count=1)
    shop("one")
    shop.serve(lambda rows: rows)
    shop("six")
    shop.serve(lambda rows: without(rows, "title"), count=2)
    assert shop("two").warnings
    shop.serve(lambda rows: without(rows, "title"), count=1)
    assert shop("one").code == "contract_drift"
    shop.serve(lambda rows: without(rows, "title"), count=3)
    assert shop("three").code == "contract_drift"


def test_doubtful_runs_do_not_teach_that_a_broken_field_is_optional(shop):
    without_a_control(shop)
    shop("emma")
    shop.serve(lambda rows: without(rows, "title"), count=1)
    assert all(shop(f"new{number}").warnings for number in range(40))
    assert shop("emma").code == "contract_drift"


def test_a_field_that_comes_back_is_learned_to_be_optional(cli, upstream):
    call = reading(cli, upstream, '{t: "${{ item.t }}", note: "${{ item.note }}"}', [{"t": "x", "note": "n"}])
    assert call([{"t": "y"}], "--id", "b").warnings
    assert not call([{"t": "z", "note": "m"}], "--id", "c").warnings
    assert not call([{"t": "w"}], "--id", "d").warnings
    assert call([{"t": "another record"}], "--id", "c").status == 0
    assert call([{"t": "x"}], "--id", "a").code == "contract_drift"


def test_an_alternative_that_takes_over_is_no_drift(cli, upstream):
    call = reading(
        cli, upstream, '{t: "${{ item.old || item.new }}", n: "${{ item.n }}"}', [{"old": "x", "n": 1}] * 3
    )
    for key in ("new", "old", "new", "new", "old"):
        assert call([{key: "x", "n": 1}] * 3).data[0]["t"] == "x"


def test_losing_a_spare_alternative_is_no_drift_but_losing_the_first_is(cli, upstream):
    call = reading(cli, upstream, '{t: "${{ item.name ?? item.id }}"}', [{"name": "x", "id": "i"}] * 3)
    assert call([{"id": "i"}] * 3).code == "contract_drift"
    assert call([{"name": "x"}] * 3).status == 0


def test_reads_inside_a_callback_count(cli, upstream):
    call = reading(
        cli,
        upstream,
        '{t: "${{ (item.tags || []).map(t => t.name).join() }}"}',
        [{"tags": [{"name": "a"}]}] * 3,
    )
    assert call([{"tags": [{"label": "a"}]}] * 3).code == "contract_drift"


def test_a_pattern_that_stops_matching_is_drift(cli, upstream):
    columns = """{n: "${{ item.n }}", t: "${{ (item.s.match(/id=(\\\\d+)/) || [])[1] || '' }}"}"""
    call = reading(cli, upstream, columns, [{"n": 1, "s": "id=4"}] * 3)
    assert call([{"n": 1, "s": "key:4"}] * 3).error["fields"] == ["t"]


def test_a_failing_expression_is_explained_by_the_drift_behind_it(cli, upstream):
    call = reading(cli, upstream, """{t: "${{ item.tags.join('+') }}"}""", [{"tags": ["a"]}] * 3)
    assert "was a list and is now text" in call([{"tags": "a"}] * 3).error["message"]


@pytest.mark.parametrize("later", [1700000000000, "2023-11-14T22:13:20Z"])
def test_a_time_in_another_unit_is_drift(cli, upstream, later):
    assert (
        reading(cli, upstream, '{at: "${{ item.at }}"}', [{"at": 1700000000}])([{"at": later}]).code
        == "contract_drift"
    )


def test_a_filter_that_loses_its_field_does_not_just_return_nothing(shop):
    shop.path.write_text(shop.edited("  - map:", "  - filter: item.id\n  - map:"))
    shop()
    shop.serve(lambda rows: without(rows, "id"))
    assert (shop().code, shop().error["step"]) == ("contract_drift", 2)


def test_memory_outlives_an_edit(shop):
    shop()
    shop.path.write_text(shop.edited("item.title", "item.titel"))
    assert shop().error["fields"] == ["title"]
    shop.path.write_text(shop.edited("item.title", "item.author"))
    assert shop().error["fields"] == ["title"]
    shop.path.write_text(shop.edited("item.title }}", "item.subtitle }}\n      fresh: ${{ item.nothing }}"))
    assert shop().status == 0


def test_a_container_that_matches_nothing(cli, upstream):
    cli.adapter(PAGE)
    upstream.routes["/page"] = CARDS
    cli("shop", "items")
    upstream.routes["/page"] = CARDS.replace("card", "tile")
    outcome = cli("shop", "items")
    assert (outcome.code, outcome.error["location"]["line"]) == ("selector_miss", 6)
    assert cli("shop", "items", "--q", "other").code == "selector_miss"
    upstream.routes["/page"] = '<p class="no-results">Nothing</p>'
    assert cli("shop", "items").data == []
    upstream.routes["/page"] = CARDS.replace("price", "cost")
    assert cli("shop", "items").error["fields"] == ["price"]


def test_declared_types_are_given_and_held(shop):
    shop.path.write_text(
        shop.source + "output:\n  items: {rank: integer, sold: integer}\n  required: [title]\n"
    )
    assert shop().data[0] == {"rank": 1, "title": "Messiah of dune", "author": "writer0dune", "sold": 104}
    shop.serve(lambda rows: [{**rows[0], "legacy": {"count": "many"}}, *rows])
    assert shop().error["fields"] == ["sold"]
    shop.serve(lambda rows: [{**rows[0], "title": ""}, *rows])
    assert shop().error["fields"] == ["title"]
    assert shop.cli("accept", "shop", "items").code == "contract_drift"


def test_a_declared_column_that_no_row_has_can_be_accepted(cli, upstream):
    cli.adapter("pipeline:\n  - fetch: $URL/rows\ncolumns: [id, size]\n")
    upstream.routes["/rows"] = [{"id": 1}]
    assert cli("shop", "items").error["fields"] == ["size"]
    assert cli("accept", "shop", "items").status == 0
    assert cli("shop", "items").data == [{"id": 1}]


def test_allow_drift_is_once_and_accept_is_for_good(shop):
    shop("solaris")
    shop.serve(lambda rows: without(rows, "author"))
    allowed = shop("solaris", "--allow-drift")
    assert (allowed.data[0]["author"], "drift was allowed" in allowed.warnings[0]) == ("", True)
    failure = shop("solaris")
    assert shop.cli(*failure.suggested("accept")).data["accepted"][0]["field"] == "author"
    assert (shop("solaris").status, shop("other").warnings) == (0, [])


def test_an_outage_cannot_be_accepted(shop):
    shop()
    shop.upstream.routes["/search"] = Answer("down", 503)
    assert shop.cli("accept", "shop", "items").code == "upstream_error"
    shop.rename_title()
    assert shop().code == "contract_drift"


@pytest.mark.parametrize("is_live", [False, True], ids=["stable answers", "changing answers"])
def test_healthy_calls_rarely_raise_an_alarm(cli, upstream, is_live):
    """1,000 calls over optional fields, nulls, mixed types, and answers of no, one or many rows."""
    cli.adapter("""
        args: {q: {}}
        pipeline:
          - fetch: $URL/rows?q=${{ args.q }}
          - select: hits
          - filter: "!item.dead"
          - map:
              id: ${{ item.id }}
              title: ${{ item.title }}
              url: ${{ item.url || '' }}
              owner: ${{ item.owner?.login }}
              tags: ${{ (item.tags || []).map(t => t.name).join() }}
              note: ${{ item.note }}
              version: ${{ item.version }}
    """)
    chance = random.Random(7)

    def rows(request):
        luck = chance if is_live else random.Random(request.query["q"])
        hits = []
        for row in books(f"{luck.random():.6f}", luck.choice([0, 1, 1, 1, 2, 3, 5, 10, 20])):
            row["id"] = luck.choice([luck.randrange(10**6), f"x{luck.randrange(99)}y"])
            row["version"] = luck.choice([2, 1.5, "1.0.3", "beta", None])
            row["owner"] = {"login": "someone"} if luck.random() < 0.9 else None
            row["tags"] = [{"name": "t"}] * luck.choice([0, 0, 1, 3])
            optional = {"url": (0.8, "https://example.org"), "note": (0.15, "a note"), "dead": (0.05, True)}
            hits.append(row | {key: value for key, (rate, value) in optional.items() if luck.random() < rate})
        return {"hits": hits}

    upstream.routes["/rows"] = rows
    alarms = []
    for _ in range(1000):
        try:
            unicli.run("shop", "items", q=f"query{int(chance.paretovariate(0.4)) % 200}")
        except unicli.UnicliError as error:
            alarms.append(error.message)
    assert len(alarms) <= 2, alarms


def test_blanks_that_are_allowed_do_not_spoil_a_later_repair(shop, cli):
    shop()
    shop.serve(lambda rows: [{**row, "title": "", "name": row["title"]} for row in rows[:3]] + rows[3:])
    assert shop().warnings
    shop.rename_title()
    assert cli("heal", "shop", "items").data["outcome"] == "healed"


def test_a_column_that_is_suddenly_blank_in_most_rows_is_drift(shop):
    shop()
    shop.serve(lambda rows: [rows[0], *without(rows[1:], "title")])
    assert "5 of 6" in shop().error["message"]


def test_a_typo_is_a_warning_until_it_is_fixed_or_accepted(shop, cli):
    shop.path.write_text(shop.edited("item.title", "item.titel"))
    assert all("item.titel" in shop(query).warnings[0] for query in ("dune", "dune", "ubik"))
    cli("accept", "shop", "items")
    assert shop().warnings == []


def test_versions_may_gain_a_part(cli, upstream):
    call = reading(cli, upstream, '{v: "${{ item.v }}"}', [{"v": f"1.{n}"} for n in range(4)])
    assert call([{"v": f"1.{n}.1"} for n in range(4)]).status == 0


@pytest.mark.parametrize("title", ["Untitled", "${{ item.author.name }}"])
def test_repair_does_not_verify_a_column_that_is_merely_filled(shop, cli, title):
    shop()
    shop.rename_title()
    shop.path.write_text(shop.edited("${{ item.title }}", title))
    outcome = cli("repair", "shop", "items")
    assert outcome.error["fields"] == ["title"]
    cli(*outcome.suggested("accept"))
    assert cli("repair", "shop", "items").status == 0


def test_repair_warns_of_other_values_for_the_same_records(shop, cli):
    shop()
    shop.path.write_text(shop.edited("item.title", "item.subtitle"))
    assert "6 of 6 unchanged records" in cli("repair", "shop", "items").warnings[0]


def test_a_page_of_placeholders_is_drift_and_one_of_few_rows_a_warning(cli, upstream):
    cli.adapter(PAGE)
    cards = [f'<li class="card"><h2>Tea {n}</h2><b class="price">{n}.50</b></li>' for n in range(8)]
    upstream.routes["/page"] = "".join(cards)
    cli("shop", "items")
    upstream.routes["/page"] = '<li class="card"><h2>Loading…</h2><b class="price">0.00</b></li>' * 8
    assert cli("shop", "items").code == "contract_drift"
    upstream.routes["/page"] = cards[0]
    assert "where the same call gave 8" in cli("shop", "items").warnings[0]
