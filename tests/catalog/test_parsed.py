"""An adapter's parsed YAML is kept for its next call, and never stands in for another text."""

import os

import pytest

ITEMS = """
operation_effect: read
pipeline:
  - fetch: {url: "%s/items%s"}
  - map: {one: "${{ item.id }}", numbers: [1, 2.5, null, true]}
"""


@pytest.fixture
def write(cli, upstream):
    upstream.routes["/items"] = [{"id": 1}]
    return lambda query="": cli.adapter(ITEMS % (upstream.url, query))


def kept(cli):
    return list(cli.home.glob("cache/parsed/*/*"))


def test_a_later_call_gives_the_same_without_the_parser(cli, write, monkeypatch):
    write()
    rows = cli("shop", "items").data
    monkeypatch.delattr("unicli.formats.yaml_text.parse_yaml")
    assert cli("shop", "items").data == rows == [{"one": "1", "numbers": "1,2.5,,true"}]


def test_an_edit_that_keeps_the_time_and_size_is_seen(cli, write):
    before = (path := write()).stat()
    assert cli("shop", "items").status == 0
    path.write_text(path.read_text().replace("one:", "two:"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert cli("shop", "items").data[0]["two"] == "1"
    assert len(kept(cli)) == 1


@pytest.mark.parametrize("damage", [lambda _: b"", lambda content: content.replace(b"one", b"two")])
def test_damage_changes_nothing(cli, write, damage):
    write()
    rows = cli("shop", "items").data
    [path] = kept(cli)
    path.write_bytes(damage(path.read_bytes()))
    assert cli("shop", "items").data == rows


@pytest.mark.parametrize(
    "query",
    [
        "?api_key=7Qx9mZ2pLk41",
        '"}\n  - if: "false"\n    then:\n      - fetch: {url: "http://localhost/?api_key=7Qx9mZ2pLk41',
    ],
    ids=["sent", "in a step that is not reached"],
)
def test_a_file_with_a_credential_is_not_copied(cli, write, query):
    write(query)
    assert cli("shop", "items").status == 0
    assert kept(cli) == []
