import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from support import Answer
from unicli.errors import InvalidInput
from unicli.formats.yaml_text import parse_yaml
from unicli.formats.yaml_writing import as_yaml

BOOKS = """
    args:
      term: {positional: true, default: all}
    pipeline:
      - fetch: {url: $URL/books, params: {q: "${{ args.term }}"}%s}
      - select: items
      - map: {title: "${{ item.title }}", price: "${{ item.price }}"}
    columns: [title, price]
"""
PRIVATE = ', headers: {authorization: "Bearer ${{ env.SHOP_TOKEN }}"}'
TITLES = ("Dune", "Emma", "Ulysses", "Beloved", "Solaris")


@pytest.fixture
def books(cli, upstream):
    cli.adapter(BOOKS % "")
    items = [{"title": title, "price": 731.25 + n} for n, title in enumerate(TITLES)]
    upstream.routes["/books"] = lambda _: {"items": items, "request": len(upstream.requests)}
    return items


def save(cli, *words, flags=()):
    return cli(
        "eval", "save", "shop", "items", *(["--target-args", json.dumps(words)] if words else []), *flags
    )


def test_a_case_is_readable_passes_offline_and_changes_only_with_its_rows(cli, books):
    (row,) = save(cli, "dune").data
    path = cli.home / "evals/shop/items/dune.yaml"
    assert (row["status"], row["holds"], row["rows"], row["path"]) == ("added", "responses", 5, str(path))
    text = path.read_text()
    assert '- title: "Dune"\n' in text.partition("json:")[2]
    assert cli("eval", "run", "shop/items").data["score"] == 1
    assert [row["status"] for row in save(cli).data] == ["unchanged"]
    assert path.read_text() == text
    books[0]["price"] = 730
    assert [row["status"] for row in save(cli).data] == ["refreshed"]
    assert cli("eval", "run", "shop").data["score"] == 1
    assert "730" in path.read_text()


def test_each_call_has_a_file_of_its_own(cli, books):
    terms = ["dune", "Dune", "dune!", "default", "all", "../x", "沙丘", "x" * 300]
    paths = {save(cli, term).data[0]["path"] for term in terms}
    assert paths == set(map(str, (cli.home / "evals/shop/items").iterdir()))
    assert len(paths) == len(terms) == cli("eval", "run", "shop").data["score"]


def test_with_no_cases_it_saves_the_remembered_calls(cli, books):
    cli("shop", "items", "emma"), cli("shop", "items", "dune")
    assert {row["id"] for row in cli("eval", "save", "shop").data} == {"dune", "emma"}


def test_a_page_is_saved_line_by_line_without_its_cookie(cli, upstream):
    cli.adapter("pipeline: [{fetch_text: {url: $URL/}}, {extract: {from: li, fields: {name: b}}}]")
    page = "<ul data-s=9f8e7d6c5b4a39281706>\r\n  <li><b>Dune</b>\r\n  <li><b>Emma</b>\r\n</ul>\r\n"
    upstream.routes["/"] = Answer(page, headers={"Set-Cookie": "session=9f8e7d6c5b4a39281706"})
    text = Path(save(cli).data[0]["path"]).read_text()
    assert "    <li><b>Dune</b>\n" in text
    assert "9f8e7d" not in text
    assert cli("eval", "run", "shop").data["score"] == 1


def test_a_private_case_holds_no_value(cli, books, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "hunter2-hunter2")
    cli.adapter(BOOKS % PRIVATE)
    (row,) = save(cli).data
    text = Path(row["path"]).read_text()
    assert row["holds"] == "shapes"
    assert "item.price" in text
    assert [word for word in (*TITLES, "731", "hunter2", "127.0.0.1") if word in text] == []
    assert cli("eval", "run", "shop").data["score"] == 1
    assert save(cli).data[0]["status"] == "unchanged"


def test_a_refresh_keeps_what_the_user_added_or_refuses(cli, books):
    path = cli.home / "evals/shop/items/default.yaml"
    save(cli)
    own = "    split: validation\n    judges:\n      - {type: contains, value: Emma}\n"
    path.write_text(path.read_text().replace("    judges:\n", own))
    books[0]["price"] = 730
    assert save(cli).data[0]["status"] == "refreshed"
    (case,) = yaml.safe_load(path.read_text())["cases"]
    assert (case["split"], case["judges"][1]) == ("validation", {"type": "contains", "value": "Emma"})
    del books[1]
    for text, cause in ((path.read_text(), "its judges"), ("# ours\n" + path.read_text(), "comments")):
        path.write_text(text)
        outcome = save(cli)
        assert (outcome.status, path.read_text()) == (1, text)
        assert cause in outcome.data[0]["reason"]


def test_drifted_or_empty_rows_and_writes_are_not_saved(cli, books, upstream):
    cli("shop", "items", "dune")
    for book in books:
        book["price"] *= 100
    assert save(cli, "dune").code == "contract_drift"
    assert not (cli.home / "evals").exists()
    assert save(cli, "dune", flags=["--allow-drift"]).data[0]["status"] == "added"
    books.clear()
    assert "no rows" in save(cli, "none").error["message"]
    cli.adapter(BOOKS % ", method: POST")
    upstream.requests.clear()
    assert "only a read" in save(cli).error["message"]
    assert cli("eval", "save", "shop").data[0]["status"] == "skipped"
    assert upstream.requests == []


def test_a_call_with_a_secret_argument_is_refused(cli, books):
    cli.adapter((BOOKS % "").replace("default: all", "secret: true"))
    assert "`term` holds a secret" in save(cli, "hunter2-hunter2").error["message"]
    assert not (cli.home / "evals").exists()


@given(st.text(alphabet=" \t\n\r#-:|a\x85é", max_size=12))
def test_kept_lines_read_back_exactly(text):
    value = {"cases": [{"text": text, "after": [text]}], "last": text}
    written = as_yaml(value, keep_lines=True)
    assert parse_yaml(written, "it", InvalidInput) == value == yaml.safe_load(written)
