"""Each numbered folder is a home that a release wrote. Every later one must open it, so never edit them."""

import json
import re
import shutil
from pathlib import Path

import pytest
from homes.furnish import furnish, serve_orders

from shop import books, renamed

KEPT = sorted(Path(__file__).parent.glob("[0-9]*"))
ORIGIN = re.compile(r"http://127\.0\.0\.1:\d+")


@pytest.fixture(params=KEPT, ids=lambda folder: folder.name, autouse=True)
def kept(request, cli, upstream, monkeypatch):
    shutil.copytree(request.param, cli.home)
    for path in cli.home.rglob("*"):  # git keeps no modes
        path.chmod(0o700 if path.is_dir() else 0o600)
    monkeypatch.setenv("UNICLI_CDP_ENDPOINT", upstream.url)  # so that `doctor` starts no browser
    return request.param


def point_at(upstream, cli, *commands):
    """The stored port is never contacted. Memory outlives this edit."""
    for command in commands:
        path = cli.home / f"adapters/shop/{command}.yaml"
        path.write_text(ORIGIN.sub(upstream.url, path.read_text()))


def the_session(cli):
    (session,) = cli("evolve", "inspect").data["sessions"]
    return session["session_id"]


def test_it_opens_whole(cli):
    assert [row for row in cli("doctor").data if row["status"] == "error"] == []
    assert cli("team", "note").data == [{"says": "hello"}]
    assert [(row["name"], row["status"]) for row in cli("collection", "list").data] == [("team", "ok")]
    assert [(row["command"], row["status"]) for row in cli("overrides").data] == [("items", "current")]
    assert "It is being rewritten" in cli("own", "paused").error["message"]
    report = cli("report")
    assert (report.data["repairs"], report.warnings) == (1, [])
    assert "healthy" in Path(report.data["path"]).read_text(encoding="utf-8")


def test_its_run_replays_and_its_eval_passes(cli):
    (run,) = cli("runs", "list").data["runs"]
    replay = cli("runs", "replay", run["run_id"]).data
    assert (replay["comparison"]["status"], replay["result"]["result_count"]) == ("match", 6)
    assert cli("eval", "run", "shop/items").status == 0


@pytest.mark.parametrize("command", ["items", "orders"])
def test_drift_is_caught_and_healed_from_its_memory_public_or_veiled(cli, upstream, command):
    def change(rows):
        return renamed(rows, "legacy", "sales")  # which `|| 0` hides from all but memory

    point_at(upstream, cli, command)
    serve_orders(upstream, change)
    upstream.routes["/search"] = lambda request: {
        "data": {"items": change(renamed(books(request.query["q"]), "title", "name"))}
    }
    assert cli("shop", command).code == "contract_drift"
    assert upstream.requests[-1].headers["cookie"] == {"orders": "session=not-a-real-one"}.get(command)
    assert cli("heal", "shop", command, "--promote").data["outcome"] == "healed"
    assert cli("shop", command).data[0]["sold"] == "104"


def test_its_promotion_rolls_back(cli):
    session = cli("evolve", "inspect", the_session(cli)).data
    assert session["promotion"]["destination"] == str(adapter := cli.home / "adapters/shop/items.yaml")
    assert cli("evolve", "rollback", session["session_id"]).data["restored"] == "previous_overlay"
    assert adapter.read_bytes() == Path(session["promotion"]["rollback_path"]).read_bytes()
    assert "item.title" in adapter.read_text()


REBUILT = ("cache/index", "cache/parsed")


def kinds_of_file(home):
    files = (path.relative_to(home).as_posix() for path in home.rglob("*") if path.is_file())
    kept = (name for name in files if not name.endswith("lock") and not name.startswith(REBUILT))
    return {re.sub(r"[0-9A-Z]{26}|[0-9a-f]{8,}", "*", name) for name in kept}


def test_this_release_writes_no_kind_of_file_that_no_kept_home_has_and_each_has_a_version(cli, request):
    shutil.rmtree(cli.home)
    furnish(request.getfixturevalue("shop"))
    assert kinds_of_file(cli.home) <= set().union(*map(kinds_of_file, KEPT))
    # Adapters, patches and cookie files have formats that are not ours. The rest is made anew.
    ours = r"(?!.*cache/(index|parsed))(?!.*(\.yaml|\.patch|lock|\.sizes|cookies/shop\.json)$)"
    for path in cli.home.rglob("*"):
        if path.is_file() and re.match(ours, path.as_posix()):
            assert json.JSONDecoder().raw_decode(path.read_text("latin-1"))[0]["version"] >= 1, path
    assert all("version: 2" in path.read_text() for path in cli.home.glob("evals/**/*.yaml"))


def test_wrong_values_are_caught_on_the_first_call_and_nothing_is_forgotten(cli, upstream):
    profile = cli.home / "memory/shop/items/profile.json"
    before = json.loads(profile.read_bytes())
    point_at(upstream, cli, "items")
    upstream.routes["/search"] = lambda request: {
        "data": {
            "items": [
                row | {"name": row["title"], "legacy": {"count": row["legacy"]["count"] * 100}}
                for row in books(request.query["q"])
            ]
        }
    }
    assert "`sold` is 100 times what it was" in cli("shop", "items").error["message"]
    after = json.loads(profile.read_bytes())
    assert (after["version"], len(after["tallies"])) == (2, len(before["tallies"]))
    assert {key: case["args"] for key, case in after["cases"].items()} == {
        key: case["args"] for key, case in before["cases"].items()
    }
