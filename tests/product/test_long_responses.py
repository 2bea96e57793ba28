"""The short cuts that long lists take give what short lists give."""

import json
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unicli import limits
from unicli.pipeline.steps import extract
from unicli.template import evaluate, values
from unicli.template.evaluate import Scope
from unicli.template.paths import ABSENT
from unicli.template.syntax import parse_template
from unicli.template.values import to_text, to_texts

CELLS = st.sampled_from([None, ABSENT, "", "1", "a b", 0, 1, -7, 10**30, True, 1.0, [], ["a"], {}])
ROWS = st.sampled_from([None, 3, "text", [], ["x"], {}, {"a": None}, {"a": {"b": 1}}, {"c": ["x", "y"]}])
LIST = """
    pipeline:
      - fetch: $URL/items
      - map: {rank: "${{ index + 1 }}", name: "${{ item.name }}", size: "${{ item.size }}"}
"""
ITEMS = [{"name": f"item {number}", "size": number % 3 + 1} for number in range(30)]


@given(st.lists(CELLS, min_size=1, max_size=4), st.integers(1, 4))
def test_a_long_column_has_the_texts_of_its_cells(cells, times):
    with patch.object(values, "_MANY_VALUES", 3):
        assert to_texts(cells * times) == list(map(to_text, cells * times))


@given(
    st.lists(ROWS, min_size=2, max_size=4),
    st.sampled_from(["item.a", "item.a?.b ?? 5", "item.c | join", "item.length", "item[0]", "item.d | json"]),
)
def test_a_key_that_many_rows_lack_reads_as_in_each_row(rows, expression):
    template = parse_template("${{ " + expression + " }}")
    with patch.object(evaluate, "_MANY_ROWS", 1):
        assert Scope({}, rows).values(template) == [Scope({}, [row]).values(template)[0] for row in rows]


@pytest.mark.parametrize("row", [{}, {"other": 1}, 7, [], None])
def test_very_many_rows_with_nothing_to_map_are_refused_at_once(cli, upstream, monkeypatch, row):
    monkeypatch.setattr(limits, "BLANK_ROWS", 1500)
    cli.adapter(LIST)
    upstream.routes["/items"] = [row] * 1501
    error = cli("shop", "items").error
    assert (error["code"], error["expected"]) == ("contract_drift", "name, size")
    assert "none of the 1,501 rows" in error["message"]
    upstream.routes["/items"].append(ITEMS[0])
    assert cli("shop", "items").data[-1] == {"rank": "1502", "name": "item 0", "size": "1"}


def test_a_response_too_long_for_memory_is_still_recorded_and_healed(cli, upstream, monkeypatch):
    monkeypatch.setattr(limits, "MEMORY_SNAPSHOT_BYTES", 4000)
    cli.adapter(LIST)
    upstream.routes["/items"] = json.dumps(ITEMS).ljust(5000)
    rows = cli("shop", "items").data
    upstream.routes["/items"] = upstream.routes["/items"].replace('"name"', '"title"')
    assert cli("shop", "items").code == "contract_drift"
    assert cli("shop", "items", "--heal").data == rows
    run_id = cli("shop", "items", "--record").envelope["meta"]["run_id"]
    upstream.routes.clear()
    assert cli("runs", "replay", run_id).status == 0


def test_a_heal_reads_each_column_of_a_page_once(cli, upstream):
    cli.adapter(
        "pipeline: [{fetch_text: $URL/items}, {extract: {from: li, fields: {name: b, size: i.size}}}]"
    )
    page = "".join("<li><b>{name}</b> <i class=size>{size} kg</i></li>".format(**one) for one in ITEMS)
    upstream.routes["/items"] = page
    rows = cli("shop", "items").data
    upstream.routes["/items"] = page.replace("class=size", "class=weight")
    with patch.object(extract, "read_column", wraps=extract.read_column) as read_column:
        assert cli("heal", "shop", "items", "--promote").data["outcome"] == "healed"
    assert read_column.call_count == 5  # two on each of the two pages, and the patched one
    assert cli("shop", "items").data == rows


def test_a_long_list_that_is_much_as_it_was_needs_no_control(cli, upstream):
    cli.adapter("args: {n: {type: int}}\npipeline: [{fetch: '$URL/items?n=${{ args.n }}'}]")
    upstream.routes["/items"] = lambda asked: [{"name": f"item {n}"} for n in range(int(asked.query["n"]))]
    for count in (3000, 200):
        cli("shop", "items", "--n", count)
    upstream.requests.clear()
    assert cli("shop", "items", "--n", 200, "--record").status == 0
    assert [one.query for one in upstream.requests] == [{"n": "200"}]
