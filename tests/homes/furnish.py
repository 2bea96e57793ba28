"""A home with one of every stored format in it.

`HOME=/home/user PYTHONPATH=tests python tests/homes/furnish.py tests/homes/2` keeps one as a fixture.
Paths are stored in it, so use an empty home with a name that says nothing of your machine.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from shop import ADAPTER, Shop, books
from support import Cli, Upstream

NOTE = "pipeline:\n  - map: {says: hello}\n"
PRIVATE = ADAPTER.replace("/search", "/orders").replace("description:", "strategy: cookie\n    description:")
CACHED = ADAPTER.replace("/search", "/orders").replace("params:", "cache: 3600\n          params:")


def commit(repository, files):
    for name, text in files.items():
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        (repository / name).write_text(text)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "change"]):
        subprocess.run([*git, *words], cwd=repository, check=True, capture_output=True)
    return repository.as_uri()


def serve_orders(upstream, change=lambda rows: rows):
    upstream.routes["/orders"] = lambda request: {"data": {"items": change(books(request.query["q"]))}}


def furnish(shop):
    """Upstream renames `title` on the way, and heal's patch is promoted. Gives its session and a run."""
    cli = shop.cli

    def must(*words):
        outcome = cli(*words)
        assert outcome.status == 0, outcome
        return outcome

    team = commit(cli.home.parent / "team", {"shop/items.yaml": shop.source, "team/note.yaml": NOTE})
    must("collection", "add", "team", team)
    for name, text in {
        "shop/orders": PRIVATE,
        "shop/cached": CACHED,
        "own/note": NOTE,
        "own/paused": NOTE,
    }.items():
        cli.adapter(text, name)
    serve_orders(shop.upstream)
    cookies = shop.file("cookies.txt", "127.0.0.1\tFALSE\t/\tFALSE\t4102444800\tsession\tnot-a-real-one\n")
    must("auth", "import", "shop", cookies)
    must("quarantine", "add", "own", "paused", "--reason", "It is being rewritten")
    for words in (["orders"], ["cached"], ["items", "dune"], ["items", "solaris"]):
        must("shop", *words)
    must("eval", "save", "shop", "orders")
    must("eval", "save", "shop", "items", "--target-args", '["solaris"]')
    shop.rename_title()
    session = must("heal", "shop", "items", "--promote").data["session_id"]
    run = shop.record("dune")
    must("eval", "add", run, "--name", "items")
    must("runs", "distill", run)
    must("check", "shop")
    must("list")
    return session, run


class Spawning(Cli):
    __call__ = Cli.spawn


if __name__ == "__main__":
    os.environ["UNICLI_OUTPUT"] = "json"
    with Upstream() as server:
        command_line = Spawning(Path.home(), server, None)
        assert not command_line.home.exists()
        furnish(Shop(command_line, server))
    # The index is rebuilt by every release, and names the folder that this one is installed in.
    shutil.copytree(
        command_line.home, sys.argv[1], ignore=shutil.ignore_patterns("index", "parsed", "*lock", "locks")
    )
