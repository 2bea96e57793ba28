"""`--allow-rewrite` and `--allow-unproven`: what they let in, what they never do, and the way there."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from heal.test_programs import Shelf

from shop import books, renamed, without
from support import UNICLI
from unicli import api

ALL = ("--allow-rewrite", "--allow-unproven", "--yes")
MAP = "  - map:"


def heal(cli, *words):
    return cli("heal", "shop", "items", *words)


def first_action(outcome):
    return shlex.split(outcome.envelope["next_actions"][0]["command"])[1:]


def reasons(outcome):
    return " ".join(outcome.data["report"]["decision"]["reasons"])


def wrapped(shop, *calls, header="", count=6):
    """`[…]` becomes `{"items": […]}`. Gives the rows of the first call."""
    shop.path.write_text(header + shop.edited("  - select: data.items\n", ""))
    shop.source = shop.path.read_text()
    shop.serve(lambda rows: rows, lambda rows: rows, count)
    rows = [shop(call).data for call in calls or ["dune"]]
    shop.serve(lambda rows: rows, lambda rows: {"items": rows}, count)
    return rows[0]


@pytest.mark.parametrize("header", ["", "confidentiality: private\n"], ids=["public", "private"])
@pytest.mark.parametrize(
    "calls, count, flags",
    [
        (["ubik", "dune"], 6, ["--allow-rewrite"]),
        (["ubik"], 1, ["--allow-rewrite", "--allow-unproven"]),
    ],
    ids=["another call", "nothing to hold out"],
)
def test_the_first_action_installs_a_draft_with_a_new_step(shop, cli, header, calls, count, flags):
    before = wrapped(shop, *calls, header=header, count=count)
    draft = heal(cli, "--target-args", '["ubik"]', "--promote")
    assert (draft.data["outcome"], shop.path.read_text()) == ("draft", shop.source)
    installed = cli(*first_action(draft))
    assert (installed.status, installed.data["session"]["latest_attempt"]["allowed"]) == (0, flags)
    assert shop("ubik").data == before
    assert not header or b"ubik" not in cli.stored()
    assert cli(*installed.suggested("evolve")).status == 0
    assert shop.path.read_text() == shop.source


def test_the_first_action_of_an_unfinished_draft_runs_and_the_next_installs_the_finished_one(shop, cli):
    shop()
    shop("ubik")
    shop.serve(lambda rows: renamed(without(rows, "title"), "legacy", "stats"))
    draft = heal(cli, "--promote")
    assert (draft.data["outcome"], cli(*first_action(draft)).status) == ("draft", 0)
    shop.serve(lambda rows: renamed(renamed(rows, "title", "name"), "legacy", "stats"))
    path = Path(draft.data["candidate"]["path"])
    path.write_text(path.read_text().replace("item.title", "item.name"))
    assert cli(*draft.suggested("evolve")).data["session"]["state"] == "promoted"


def test_withheld_rows_count_for_a_draft_until_it_is_edited(shop, cli):
    shop()
    shop.serve(lambda rows: rows, lambda rows: {"results": {row["id"]: row for row in rows}})
    verified = cli(*first_action(heal(cli))[:-1])
    assert (verified.status, verified.data["report"]["allowed"]) == (0, ["--allow-rewrite"])
    draft = heal(cli)
    path = Path(draft.data["candidate"]["path"])
    path.write_text(path.read_text() + "# Edited.\n")
    refused = cli(*first_action(draft))
    assert "no held-out case" in reasons(refused)
    assert cli(*first_action(refused)).data["report"]["allowed"] == ["--allow-rewrite", "--allow-unproven"]


@pytest.mark.parametrize("flags", [["--yes"], ["--allow-unproven"], ["--allow-unproven", "--yes"]])
def test_nothing_implies_a_flag(shop, cli, monkeypatch, flags):
    monkeypatch.setenv("UNICLI_APPROVE", "1")
    wrapped(shop, "dune", "ubik")
    assert heal(cli, "--promote", *flags).data["promotion"] is None
    verified = heal(cli, "--allow-rewrite")
    assert cli("evolve", "verify", verified.data["session_id"], "--promote", *flags).status == 78
    assert shop.path.read_text() == shop.source
    assert cli(*first_action(verified)).data["session"]["state"] == "promoted"


def test_check_and_python_take_the_flags(shop, cli):
    wrapped(shop, count=1)
    assert cli("check", "--allow-rewrite").code == "invalid_input"
    assert api.heal("shop", "items", allow_rewrite=True).data["outcome"] == "draft"
    assert api.heal("shop", "items", allow_rewrite=True, allow_unproven=True).data["outcome"] == "healed"
    assert cli("check", "--heal", "--promote", *ALL).data[0]["status"] == "healed"


def test_a_flag_that_was_not_needed_is_not_recorded_and_older_attempts_open(broken, cli):
    session = broken.evolve(broken.fix, *ALL).data["session"]
    assert session["latest_attempt"]["allowed"] == []
    path = cli.home / "evolution" / session["session_id"] / "session.json"
    record = json.loads(path.read_text())
    del record["withheld"], record["attempts"][0]["allowed"]
    path.write_text(json.dumps(record))
    assert cli("evolve", "verify", session["session_id"], "--promote").data["promotion"]


@pytest.mark.parametrize(
    "old, new, says",
    [
        (MAP, "  - exec: {command: echo}\n" + MAP, "no `exec` step may be added"),
        (MAP, "  - write_temp: {filename: a.sh, content: x}\n" + MAP, "`write_temp`"),
        (MAP, "  - download: {url: $URL/file}\n" + MAP, "`download`"),
        (MAP, "  - if: 'true'\n    then: [{websocket: {url: $URL/ws}}]\n" + MAP, "`websocket`"),
        (MAP, "  - oauth2-token: {token_url: $URL/token}\n" + MAP, "`oauth2-token`"),
        (MAP, "  - evaluate: document.cookie\n" + MAP, "uses no browser"),
        (MAP, "  - fetch: {url: $URL/all, method: DELETE}\n" + MAP, "a read may not send DELETE"),
        (MAP, "  - fetch: http://127.0.0.2:1/\n" + MAP, "new origin"),
        (MAP, "  - set: {key: '${{ env.SHOP_KEY }}'}\n" + MAP, "env.SHOP_KEY"),
        ("      params:", "      headers: {X-HTTP-Method-Override: DELETE}\n      params:", "or method"),
        ("      params:", "      headers: {Host: other}\n      params:", "origin or method"),
        ("  - limit:", "  - map: {title: '${{ item.title }}'}\n  - limit:", "drops the column `rank`"),
        ("effect: read", "effect: destructive", "`operation_effect` is frozen"),
    ],
)
def test_what_no_flag_allows_is_refused_before_anything_runs(broken, old, new, says):
    broken.upstream.requests.clear()
    outcome = broken.evolve(broken.fix.replace(old, new.replace("$URL", broken.upstream.url)), *ALL)
    assert (outcome.status, len(broken.upstream.requests)) == (78, 1)
    assert says in outcome.error["message"]


@pytest.mark.parametrize(
    "old, new, says",
    [
        ("      params:", "      method: POST\n      params:", "it sends POST"),
        (MAP, "  - navigate: $URL/\n" + MAP, "browser profile"),
    ],
)
def test_what_could_have_another_effect_waits_for_a_confirmation(broken, old, new, says):
    broken.upstream.requests.clear()
    candidate = broken.fix.replace(old, new.replace("$URL", broken.upstream.url))
    outcome = broken.evolve(candidate, "--allow-rewrite", "--promote")
    assert (outcome.status, len(broken.upstream.requests)) == (78, 1)
    assert says in outcome.error["message"]
    if "POST" in new:
        report = broken.cli(*first_action(outcome)).data["report"]
        assert (report["decision"]["eligible"], report["allowed"]) == (True, ["--allow-rewrite", "--yes"])


def test_a_read_that_now_posts_must_say_that_it_is_still_a_read(broken):
    broken.path.write_text(broken.edited("operation_effect: read\n", ""))
    candidate = broken.fix.replace("      params:", "      method: POST\n      params:")
    undeclared = candidate.replace("operation_effect: read\n", "")
    assert "the effect is frozen" in broken.evolve(undeclared, *ALL).error["message"]
    assert broken.evolve(candidate, *ALL).status == 0


KEYED = """
    operation_effect: read
    args: {query: {positional: true}}
    pipeline:
      - fetch: {url: "OTHER/ping", headers: {Accept: "*/*"}}
      - fetch: {url: "$URL/search?q=${{ args.query }}", headers: {X-Api-Key: "KEY"}}
      - select: data.items
      - map: {title: "${{ item.title }}"}
"""


@pytest.mark.parametrize("key", ["${{ env.SHOP_KEY }}", "k3y-of-the-shop"])
def test_a_credential_may_change_its_header_but_not_its_origin(shop, elsewhere, monkeypatch, key):
    monkeypatch.setenv("SHOP_KEY", "k3y-of-the-shop")
    elsewhere.routes["/ping"] = {"ok": True}
    shop.source = shop.cli.adapter(
        KEYED.replace("OTHER", elsewhere.url).replace('"KEY', f'"{key}')
    ).read_text()
    shop("dune")
    shop.rename_title()

    def tried(*edit, flags=ALL):
        return shop.evolve(shop.edited("item.title", "item.name", *edit), *flags)

    assert "where the baseline does not send it" in tried('"*/*"', f'"{key}"').error["message"]
    assert (
        "could then go anywhere"
        in tried("  - select", f'  - set: {{k: "{key}"}}\n  - select').error["message"]
    )
    assert not any("k3y" in str(one.headers) for one in elsewhere.requests)
    bearer = ('X-Api-Key: "', 'Authorization: "Bearer ')
    unconfirmed = tried(*bearer, flags=ALL[:1])
    assert "headers.authorization" in unconfirmed.error["message"]
    assert "k3y" not in unconfirmed.stderr
    assert tried(*bearer).status == 0
    assert tried("*/*", "application/json", flags=ALL[:1]).status == 0


TOOL = """
import json, pathlib, sys
folder = pathlib.Path(__file__).parent
with (folder / "calls").open("a") as calls:
    print(*sys.argv[1:], file=calls)
is_new = (folder / "upgraded").exists()
rows = [{"title": f"{word} of {sys.argv[2]}"} for word in ("Winds", "Sands", "Spice")]
print(json.dumps(rows) if sys.argv[1] == ("--output=json" if is_new else "--json") else "a plain table")
"""
PROGRAM = """
    operation_effect: read
    args: {query: {positional: true, default: dune}}
    pipeline:
      - exec: {command: PYTHON, args: [TOOL, --json, "${{ args.query }}"], parse: json}
      - map: {title: "${{ item.title }}"}
"""


@pytest.fixture
def tool(shop):
    """A program whose flag has been renamed. Gives the file in which it notes its calls."""
    path = shop.file("tool.py", TOOL)
    text = PROGRAM.replace("PYTHON", json.dumps(sys.executable)).replace("TOOL", json.dumps(str(path)))
    shop.source = shop.cli.adapter(text).read_text()
    shop("dune")
    shop.file("upgraded", "")
    shop.fix = shop.edited("--json", "--output=json")
    return path.with_name("calls")


def test_the_first_action_runs_and_installs_a_drafted_command_line(shop, cli, tmp_path):
    shelf = Shelf(cli, tmp_path)
    shelf.remember()
    shelf.install(option="--output-format")
    draft = heal(cli, "--promote", "--yes")
    assert (draft.data["outcome"], "--output-format" in str(shelf.runs)) == ("draft", False)
    assert "--output-format" in draft.envelope["next_actions"][0]["description"]
    installed = cli(*first_action(draft))
    assert shop("emma").data[1] == {"title": "emma two", "author": "by two"}
    assert cli(*installed.suggested("evolve")).status == 0
    assert heal(cli, *ALL).data["gate"]["allowed"] == list(ALL)


def test_a_changed_argument_runs_only_once_confirmed(shop, tool, monkeypatch):
    monkeypatch.setenv("UNICLI_APPROVE", "1")
    for flags in ([], ["--yes"], ["--allow-rewrite"]):
        refused = shop.evolve(shop.fix, "--promote", *flags)
        assert (refused.status, "--output" in tool.read_text()) == (78, False)
    assert "--output=json" in refused.envelope["next_actions"][0]["description"]
    assert shop.cli(*first_action(refused)).data["promotion"]
    assert shop("ubik").data[0] == {"title": "Winds of ubik"}


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a pseudo-terminal")
@pytest.mark.parametrize("answer, status", [(b"y\n", 0), (b"\n", 78)])
def test_a_terminal_shows_the_change_and_asks(shop, tool, answer, status):
    words = [word for word in first_action(shop.evolve(shop.fix)) if word != "--yes"]
    ours, theirs = os.openpty()
    os.write(ours, answer)
    done = subprocess.run([*UNICLI, *words], stdin=theirs, stderr=theirs, stdout=subprocess.PIPE, timeout=120)
    shown = b""
    while b"Run it?" not in shown:
        shown += os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    assert b"--output=json" in shown.partition(b"Run it?")[0]
    assert (done.returncode, "--output" in tool.read_text()) == (status, not status)


@pytest.mark.parametrize(
    "was, now",
    [
        ("command: echo, args: [a]", "command: printf, args: [a]"),
        ("command: echo, args: [a]", "command: echo, args: [a], env: {LANG: C}"),
        ("command: echo, args: [a]", "command: echo, args: '${{ [args.query] }}'"),
        ("command: sh, args: [-c, echo a]", "command: sh, args: [-c, echo b]"),
        ("command: sh, stdin: echo a", "command: sh, stdin: echo b"),
        ("command: env, args: [echo, a]", "command: env, args: [printf, a]"),
    ],
)
def test_the_program_and_its_script_stay_frozen(shop, was, now):
    text = PROGRAM.partition("- exec")[0] + f"- exec: {{{was}, parse: json}}\n"
    shop.source = shop.cli.adapter(text).read_text()
    assert "the program is frozen" in shop.evolve(shop.edited(was, now), *ALL).error["message"]


@pytest.mark.parametrize("count", [1, 6])
@pytest.mark.parametrize(
    "steps",
    [
        "  - select: '${{ ROWS }}'\n",
        "  - set: {rows: '${{ ROWS }}'}\n  - select: ${{ vars.rows }}\n",
        "  - select: '${{ data.map((row, n) => ({...row, title: ROWS[n].title})) }}'\n",
    ],
    ids=["select", "set", "one column"],
)
def test_rows_that_are_made_up_are_refused(shop, cli, steps, count):
    shop.serve(lambda rows: rows, count=count)
    shop()
    shop.serve(lambda rows: without(rows, "title"), count=count)
    draft = heal(cli).data
    rows = json.dumps(books("dune", count), separators=(" , ", " : ")).replace("}}", "} }")
    Path(draft["candidate"]["path"]).write_text(shop.edited(MAP, steps.replace("ROWS", rows) + MAP))
    outcome = cli("evolve", "verify", draft["session_id"], *ALL, "--promote")
    assert outcome.data["promotion"] is None
    assert "whatever the response says" in reasons(outcome) or "spelled out" in reasons(outcome)


def test_a_dropped_filter_is_refused(shop, cli):
    shop.source = shop.edited(MAP, "  - filter: item.legacy.count < 230\n" + MAP)
    shop.path.write_text(shop.source)
    shop()
    shop.rename_title()
    candidate = shop.edited("item.title", "item.name", "  - filter: item.legacy.count < 230\n", "")
    assert "drops a `filter`" in reasons(shop.evolve(candidate, *ALL))


@pytest.mark.parametrize("through_a_step", [False, True])
@pytest.mark.parametrize("name, passes", [("copies", True), ("sold_pct", False), ("previous_count", False)])
def test_unproven_waives_a_name_but_not_a_unit(shop, name, passes, through_a_step):
    shop.path.write_text(source := shop.edited("item.legacy.count || 0", "item.sold"))
    shop.source = source
    shop.serve(lambda rows: [{**row, "sold": row["legacy"]["count"]} for row in rows])
    shop()
    shop.upstream.routes["/search"] = lambda request: {
        "data": {
            "items": [{**row, name: row["legacy"]["count"]} for row in books(request.query["q"] + " two")]
        }
    }
    edit = ("item.sold", f"item.{name}")
    if through_a_step:
        shop.path.write_text(source := source.replace("item.author.name", "item.id"))
        cells = ", ".join(f"{key}: '${{{{ item.{key} }}}}'" for key in ("title", "id"))
        shop.source, edit = source, (MAP, f"  - map: {{{cells}, sold: '${{{{ item.{name} }}}}'}}\n{MAP}")
    assert "no remembered record" in reasons(shop.evolve(shop.edited(*edit), "--allow-rewrite"))
    assert shop.evolve(shop.edited(*edit), *ALL).data["report"]["decision"]["eligible"] == passes


def test_a_small_number_at_the_same_rank_is_no_remembered_record(shop):
    shop.path.write_text(source := shop.edited("item.legacy.count || 0", "item.sold"))
    shop.source = source
    shop.serve(lambda rows: [{**row, "sold": row["legacy"]["count"]} for row in rows])
    shop()

    def other_books(request):
        rows = [{**row, "returned": row["legacy"]["count"]} for row in books(request.query["q"] + " two")]
        rows[2]["returned"] = books("dune")[2]["legacy"]["count"]
        return {"data": {"items": rows}}

    shop.upstream.routes["/search"] = other_books
    assert "no remembered record" in reasons(shop.evolve(shop.edited("item.sold", "item.returned")))


def test_unproven_never_waives_a_contradiction(shop, cli):
    shop.serve(lambda rows: rows, count=1)
    shop()
    shop("ubik")
    shop.serve(lambda rows: renamed(rows, "title", "name" if "dune" in rows[0]["id"] else "label"), count=1)
    assert heal(cli, *ALL, "--promote").data["promotion"] is None
    # Leaving the other call out does not help, since memory has it.
    words = ("--validation-args", '["dune"]', "--hypothesis", "It moved", "--expect", "1", *ALL)
    candidate = shop.file("candidate.yaml", shop.edited("item.title", "item.name"))
    outcome = cli(
        "evolve", "adapter", "shop", "items", "--run", shop.record(), "--candidate", candidate, *words
    )
    assert "no held-out case passes" in reasons(outcome)


def test_the_first_action_installs_a_draft_of_which_heal_is_not_sure(shop, cli, upstream):
    cli.adapter(
        "pipeline:\n  - fetch: $URL/\n  - map: {name: '${{ item.name }}', state: '${{ item.state }}'}\n"
    )
    jobs = [{"name": f"nightly build {n}", "state": ["queued", "running", "done"][n % 3]} for n in range(12)]
    upstream.routes["/"] = jobs
    shop()
    upstream.routes["/"] = [{**job, "state": n % 3} for n, job in enumerate(jobs)]
    draft = heal(cli, *ALL, "--promote")
    assert (draft.data["promotion"], draft.data["unresolved"][0]["field"]) == (None, "state")
    # An agent that hands the draft back vouches for it, which is no proof.
    agent = ("--agent", f"{sys.executable} -c pass")
    assert heal(cli, "--allow-rewrite", *agent).data["agent"]["stopped"] == "out_of_rounds"
    assert heal(cli, *ALL, *agent).data["agent"]["stopped"] == "passed"
    assert cli(*first_action(draft)).data.get("promotion")
    assert shop().data == jobs


@pytest.mark.parametrize(
    "path, kept_as, calls, passes_with",
    [
        ("state", None, 1, ["--allow-unproven"]),
        ("state", "was", 1, None),  # the remembered values are in another field
        ("state", None, 3, None),  # they have been seen to hold still
        ("phase", None, 1, None),
    ],
)
def test_cells_that_may_have_moved_on_are_unproven(shop, cli, upstream, path, kept_as, calls, passes_with):
    source = (
        "pipeline:\n  - fetch: $URL/\n  - map: {name: '${{ item.name }}', state: '${{ item.job.state }}'}\n"
    )
    installed = cli.adapter(source)
    names, words = [f"nightly build {n}" for n in range(12)], ["queued", "paused", "running", "stopped"]
    for call in range(calls):
        upstream.routes["/"] = [{"name": one, "job": {"state": words[n % 2]}} for n, one in enumerate(names)]
        names.append(f"weekly build {call}")
        shop()
    upstream.routes["/"] = [
        {"name": one, path: words[2 + n % 2], **({kept_as: words[n % 2]} if kept_as else {})}
        for n, one in enumerate(["hourly build", *names], -1)
    ]
    candidate = shop.file("candidate.yaml", installed.read_text().replace("job.state", path))
    run = cli("shop", "items", "--record").envelope["meta"]["run_id"]
    plan = ("--validation-args", "[]", "--hypothesis", "It moved", "--expect", "1")
    report = cli("evolve", "adapter", "shop", "items", "--run", run, "--candidate", candidate, *plan).data[
        "report"
    ]
    assert "contradicts" in str(report["decision"]["reasons"])
    assert report["decision"]["passes_with"] == passes_with


@pytest.mark.parametrize(
    "read, passes",
    [
        ("item.failures.length", True),
        ("item.retries.length", False),
        ("item.failures.length * 0 + index % 3", False),
    ],
)
def test_a_small_count_that_became_a_list_may_have_moved_on(shop, cli, upstream, read, passes):
    source = (
        "pipeline:\n  - fetch: $URL/\n  - map: {name: '${{ item.name }}', failed: '${{ item.failed }}'}\n"
    )
    installed, names = cli.adapter(source), ["basket", "shipping", "warehouse", "invoices"]
    upstream.routes["/"] = [{"name": one, "failed": n} for one, n in zip(names, (2, 1, 0, 1), strict=True)]
    shop()
    counts = zip(names, (1, 2, 1, 0), strict=True)
    suites = [{"name": one, "failures": ["x"] * n, "retries": ["y"] * n} for one, n in counts]
    upstream.routes["/"] = {"suites": suites}
    patched = installed.read_text().replace("item.failed", read).replace(MAP, f"  - select: suites\n{MAP}")
    agent = shop.file(
        "agent.py",
        f"import json, sys\nopen(json.load(sys.stdin)['candidate']['path'], 'w').write({patched!r})",
    )
    fix = ("--agent", f"{sys.executable} {agent}", "--promote")
    assert not heal(cli, "--allow-rewrite", *fix).data["promotion"]
    assert bool(heal(cli, *ALL, *fix).data["promotion"]) == passes


@pytest.mark.parametrize("tags, passes", [(["sand", "spice", "worms", "water"], True), (["a", "b"], False)])
def test_a_lone_records_list_may_gain_a_member(shop, cli, upstream, tags, passes):
    fields = "{title: h1, by: i, tags: {selector: b.tag, multiple: true}}"
    path = cli.adapter(f"pipeline:\n  - fetch_text: $URL/\n  - extract: {{from: main, fields: {fields}}}\n")

    def serve(tag, names):
        listed = "".join(f'<{tag} class="tag">{name}</{tag}>' for name in names)
        upstream.routes["/"] = f"<main><h1>Dune Messiah</h1><i>Frank Herbert</i>{listed}</main>"

    serve("b", ["sand", "spice", "worms"])
    shop()
    shop()
    serve("em", tags)
    draft = heal(cli).data
    Path(draft["candidate"]["path"]).write_text(path.read_text().replace("b.tag", "em.tag"))
    assert (cli("evolve", "verify", draft["session_id"], *ALL).status == 0) == passes
