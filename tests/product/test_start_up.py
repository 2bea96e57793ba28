"""Start-up is hard to win back, so what the quick commands load is pinned."""

import json
import re
import subprocess
import sys

import pytest

HEAVY = {
    *("asyncio", "dataclasses", "inspect", "logging", "subprocess", "shutil", "tempfile", "socket", "ssl"),
    *("difflib", "decimal", "email", "http", "random", "sqlite3", "xml", "concurrent", "traceback"),
    *("hashlib", "ipaddress", "threading", "signal", "pickle", "ctypes", "ast"),
    *("rich", "yaml", "turbohtml", "filelock", "jsonschema_rs", "jsonpath_rfc9535", "mcp", "_quickjs"),
    *("feedparser", "publicsuffixlist", "jiter", "stringzilla", "ada_url", "babel"),
}
OUR_UPPER_FLOORS = re.compile(r"unicli\.(heal|evolve|evidence|fleet|authoring|mcp|demo|world\.browser)\b")
#: Runs the command line. Just before it exits, it tells what it loaded, and what that had Python compile.
WATCHED = """
import os, sys
before, compiled, leave = set(sys.modules), [], os._exit

def note(event, _):
    if event == "compile" and sys._getframe(1).f_globals["__name__"] in ("collections", "typing"):
        frame = sys._getframe()
        while not frame.f_globals["__name__"].startswith(("unicli", "importlib", "_frozen")):
            frame = frame.f_back
        compiled.append(frame.f_globals["__name__"])

def tell(status):
    import json
    ours = [name for name in compiled if name.startswith("unicli")]
    print(json.dumps([list(sys.modules.keys() - before), ours]), file=sys.stderr, flush=True)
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
        modules, self.compiling = json.loads(done.stderr)
        self.packages = {name.partition(".")[0] for name in modules}
        self.ours = [name for name in modules if name.startswith("unicli")]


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
    # `Options` is public, so it has a constructor of its own. The rest take `unicli.tuples.NamedTuple`.
    assert call.compiling == ["unicli.runner.call"]


def test_nor_does_repair(shop, cli):
    assert cli("shop", "items").status == 0
    repair = Started("repair", "shop", "items")
    assert repair.packages & HEAVY == set()
    assert len(repair.ours) <= 113


@pytest.mark.parametrize("words", [["list"], ["search", "books"]])
def test_listing_loads_no_adapter_once_there_is_an_index(shop, words):
    assert "yaml_rs" in Started(*words).packages
    listing = Started(*words)
    assert listing.packages & {*HEAVY, "wreq", "yaml_rs"} == set()
    assert len(listing.ours) <= 47
    assert listing.compiling == []
