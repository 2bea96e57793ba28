"""Start-up is hard to win back, so what the quick commands load is pinned."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import unicli

HEAVY = {
    *("asyncio", "dataclasses", "inspect", "logging", "subprocess", "shutil", "tempfile", "socket", "ssl"),
    *("difflib", "decimal", "email", "http", "random", "sqlite3", "xml", "concurrent", "traceback"),
    *("hashlib", "ipaddress", "threading", "signal", "pickle", "ctypes", "ast"),
    *("typing", "warnings", "gettext", "locale", "ntpath", "fnmatch", "yaml_rs"),
    *("rich", "yaml", "turbohtml", "filelock", "jsonschema_rs", "jsonpath_rfc9535", "mcp", "_quickjs"),
    *("feedparser", "publicsuffixlist", "jiter", "stringzilla", "ada_url", "babel"),
}
OUR_UPPER_FLOORS = re.compile(r"unicli\.(heal|evolve|evidence|fleet|authoring|mcp|demo|world\.browser)\b")
#: Runs the command line. Just before it exits, it tells what it loaded, and from which files.
WATCHED = """
import os, sys
before, opened, leave = set(sys.modules), [], os._exit

def note(event, details):
    if event == "open" and str(details[0]).endswith(".pyc"):
        opened.append(os.path.basename(details[0]))

def tell(status):
    import json
    print(json.dumps([list(sys.modules.keys() - before), opened]), file=sys.stderr, flush=True)
    leave(status)

sys.addaudithook(note)
os._exit = tell
from unicli.cli.main import main
main()
"""


class Started:
    def __init__(self, *words):
        command = [sys.executable, "-c", WATCHED, *words, "-f", "json"]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True)
        self.modules, self.opened = json.loads(done.stderr)
        self.packages = {name.partition(".")[0] for name in self.modules}
        self.ours = [name for name in self.modules if name.startswith("unicli")]


@pytest.mark.parametrize(("added", "most_modules"), [(0, 106), (1, 118)], ids=["same rows", "changed rows"])
def test_a_plain_call_loads_nothing_heavy(shop, cli, added, most_modules):
    assert cli("shop", "items").status == 0
    shop.serve(lambda rows: rows, count=6 + added)
    call = Started("shop", "items")
    assert "wreq" in call.packages
    assert call.packages & {*HEAVY, "argparse"} == set()
    assert list(filter(OUR_UPPER_FLOORS.match, call.ours)) == []
    assert ("unicli.contract.checks.records" in call.ours) == bool(added)
    assert len(call.ours) <= most_modules


def test_nor_does_repair(shop, cli):
    assert cli("shop", "items").status == 0
    repair = Started("repair", "shop", "items")
    assert repair.packages & HEAVY == set()
    assert len(repair.ours) <= 113


@pytest.mark.parametrize("words", [["list"], ["search", "books"]])
def test_listing_loads_no_adapter_once_there_is_an_index(shop, words):
    assert "yaml_rs" in Started(*words).packages
    listing = Started(*words)
    assert listing.packages & {*HEAVY, "wreq", "urllib", "_datetime"} == set()
    assert len(listing.ours) <= 47


def test_modules_come_from_one_bundle(shop, cli, tmp_path, monkeypatch):
    assert cli("shop", "items").status == 0
    # A copy of its own, since other tests' processes regroup the bundles of the usual one.
    shutil.copytree(
        Path(unicli.__file__).parent, tmp_path / "unicli", ignore=shutil.ignore_patterns("bundle-*")
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    assert len(Started("shop", "items").opened) > 100
    opened = Started("shop", "items").opened
    assert sum(name.startswith("bundle-") for name in opened) == 1
    assert len(opened) <= 20
