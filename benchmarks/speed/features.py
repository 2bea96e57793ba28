"""What is timed. Each feature yields rows of a name, an interface, a timing, its yardstick and its target."""

import json
import shutil
import sys

from bench import BARE, UNICLI, AtLeast, restore
from documents import documents

HEAD = """\
description: {}
operation_effect: read
args: {{n: {{type: int, default: 20}}, q: {{default: ''}}}}
pipeline:
"""
REQUEST = "$URL/{}?n=${{{{ args.n }}}}&q=${{{{ args.q }}}}{}"
COLUMNS = """\
  - select: data.items
  - map:
      rank: ${{ index + 1 }}
      title: ${{ item.title }}
      score: ${{ item.score || 0 }}
      author: ${{ item.author?.name }}
      tags: ${{ item.tags | join(', ') }}
"""
EXTRACT = """\
  - extract:
      from: li.story
      fields: {title: h2.title, url: {selector: a, attribute: href}, score: {selector: .score, type: number}}
"""
SCRIPTED = """\
  - select: data.items
  - filter: item.score % 50 !== 1 && !item.hidden
  - map:
      title: "${{ item.title.length > 30 ? item.title.slice(0, 30) : item.title }}"
      tags: ${{ item.tags.map(tag => tag.toUpperCase()).join() }}
  - sort: {by: title}
"""
# The same command for OpenCLI, whose adapters are JavaScript.
OPENCLI = """\
import { cli, Strategy } from '@jackwener/opencli/registry';
cli({ site: 'bench', name: 'rows', access: 'read', description: 'Rows', strategy: Strategy.PUBLIC,
  browser: false, args: [{ name: 'n', type: 'int', default: 20 }],
  pipeline: [{ fetch: { url: '$URL/json?n=${{ args.n }}' } }, { select: 'data.items' },
    { map: { rank: '${{ index + 1 }}', title: '${{ item.title }}', score: '${{ item.score || 0 }}',
      author: '${{ item.author?.name }}', tags: "${{ item.tags | join(', ') }}" } }] });
"""
# The same columns for jq, which checks and remembers nothing.
JQ = """\
.data.items | to_entries | map({rank: (.key + 1)} + (.value |
  {title, score: (.score // 0), author: .author.name, tags: (.tags | join(", "))}))
"""
BARE_PAGES = """\
import http.client, json, sys
connection, after = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1])), 0
while after is not None:
    connection.request("GET", f"{sys.argv[2]}&after={after}")
    after = json.load(connection.getresponse())["next"]
"""
TOPICS = ("stories", "papers", "prices", "issues", "weather", "trains", "recipes", "videos", "jobs", "books")
CALL = ("bench", "rows", "-f", "json")
COLD = [UNICLI, *CALL]
CALL_TARGETS = {20: 4, 10_000: 8, 100_000: 35}
ONE_CALL = "one cold call"


def source(action, kind, rest, flag="", description="List stories"):
    return HEAD.format(description) + f'  - {action}: {{url: "{REQUEST.format(kind, flag)}"}}\n' + rest


def install(bench, count):
    bench.adapter("bench/rows", source("fetch", "json", COLUMNS))
    for number in range(1, count):
        description = f"List the {TOPICS[number % 10]} of site {number // 10}"
        bench.adapter(
            f"site{number // 10}/{TOPICS[number % 10]}", source("fetch", "json", COLUMNS, "", description)
        )


def calls(bench):
    for rows, target in CALL_TARGETS.items():
        most_megabytes = 150 if rows == 100_000 else None
        yield f"call, {rows:,} rows", "cli", bench.cli(*CALL, "--n", rows), BARE, target, most_megabytes
    forget = lambda: shutil.rmtree(bench.home / ".unicli/memory", ignore_errors=True)  # noqa: E731
    for rows, target in CALL_TARGETS.items():
        yield f"first call, {rows:,} rows", "cli", bench.cli(*CALL, "--n", rows, before=forget), BARE, target


def curl_and_jq(bench):
    for rows in CALL_TARGETS:
        by_hand = ["sh", "-c", 'curl -qsSf "$0" | jq -e "$1"', f"{bench.url}/json?n={rows}&q=", JQ]
        yield (
            f"call, {rows:,} rows",
            "cli",
            bench.cli(*CALL, "--n", rows, yardstick=by_hand),
            "curl and jq",
            None,
        )


def fresh_home(bench):
    """A first call that takes its memory from three saved cases, beside one that has none."""
    forget = lambda: shutil.rmtree(bench.home / ".unicli/memory", ignore_errors=True)  # noqa: E731
    for rows in (20, 2_000):
        bench.adapter(f"bench/saved{rows}", source("fetch", "json", COLUMNS))
        for query in ("", "a", "b"):
            args = json.dumps({"n": rows, "q": query})
            assert bench.call("eval", "save", "bench", f"saved{rows}", "--target-args", args)["ok"]
        words = ("bench", f"saved{rows}", "-f", "json", "--n", rows)
        timing = bench.cli(*words, before=forget, yardstick=[*COLD, "--n", rows])
        yield f"first call with three cases, {rows:,} rows", "cli", timing, "a first call with none", None
    repository = bench.another("repository")
    install(repository, 100)
    folder = shutil.move(repository.home / ".unicli", repository.home / "checkout")
    assert repository.call("eval", "save", "--repo", folder)["ok"]
    timing = repository.cli(
        "check", "--repo", folder, "--strict", "-f", "json", yardstick=["env", f"HOME={bench.home}", *COLD]
    )
    yield "check --repo, 100 adapters with cases", "cli", timing, ONE_CALL, None


def judging(bench):
    """Rows that change with every call, so that each is judged and remembered."""
    for name, output in (("judged", ""), ("volatile", "output: {volatile: true}\n")):
        bench.adapter(f"bench/{name}", source("fetch", "json", COLUMNS + output, "&moves=1"))
    for rows in (20, 100_000):
        judged, volatile = (
            [UNICLI, "bench", name, "-f", "json", "--n", rows] for name in ("judged", "volatile")
        )
        yield f"changed rows, {rows:,}", "cli", bench.process(judged), BARE, CALL_TARGETS[rows]
        yield (
            f"changed rows, {rows:,}",
            "cli",
            bench.process(judged, volatile),
            "the same, unjudged",
            1.1,
        )


def warm_calls(bench):
    for interface, target in (("python", 3), ("mcp", 8)):
        for rows in (20, 200):
            arguments = {"site": "bench", "command": "rows", "args": {"n": rows}}
            timing = bench.warm(interface, "call", arguments, f"/json?n={rows}")
            yield (
                f"warm call, {rows} rows",
                interface,
                timing,
                "ms over the bare request",
                target if rows == 20 else None,
            )


def formats(bench):
    for name in ("yaml", "csv", "md", "compact"):
        for rows in (20, 10_000, 100_000):
            yield (
                f"{name}, {rows:,} rows",
                "cli",
                bench.cli("bench", "rows", "-f", name, "--n", rows),
                BARE,
                None,
            )


def through_each(bench, name, command, rows):
    arguments = {"site": "bench", "command": command, "args": {"n": rows}}
    yield f"{name}, {rows:,} rows", "cli", bench.cli("bench", command, "-f", "json", "--n", rows), BARE, None
    for interface in ("python", "mcp"):
        yield f"{name}, {rows:,} rows", interface, bench.warm(interface, "call", arguments), BARE, None


def readers(bench):
    bench.adapter("bench/script", source("fetch", "json", SCRIPTED))
    bench.adapter("bench/page", source("fetch_text", "html", EXTRACT))
    bench.adapter("bench/feed", source("fetch_text", "feed", "  - parse_rss: {}\n"))
    bench.adapter("bench/markdown", source("fetch_text", "html", "  - html_to_md:\n"))
    program = '  - exec: {command: seq, args: ["${{ args.n }}"]}\n  - map: {n: "${{ item.line }}"}\n'
    bench.adapter("bench/exec", HEAD.format("Count") + program)
    names = {
        "script": "JavaScript and sort",
        "page": "extract",
        "feed": "feed",
        "markdown": "Markdown",
        "exec": "exec",
    }
    for command, name in names.items():
        for rows in (20, 2_000, 20_000):
            yield from through_each(bench, name, command, rows)


def discovery(bench):
    for name, words, verb, arguments in (
        ("list", ["list"], "list_commands", {}),
        ("search", ["search", "train times"], "search", {"query": "train times"}),
        ("describe", ["describe", "bench", "rows"], "describe", {"site": "bench", "command": "rows"}),
        ("repair", ["repair", "bench", "rows"], "repair", {"site": "bench", "command": "rows"}),
    ):
        yield (
            name,
            "cli",
            bench.cli(*words, "-f", "json"),
            BARE,
            {"repair": 5, "describe": None}.get(name, 3.5),
        )
        for interface in ("python", "mcp"):
            yield name, interface, bench.warm(interface, verb, arguments), BARE, None


def fan_out(bench):
    steps = "  - select: data.items\n  - fetch: {url: '$URL/slow?id=${{ item.id }}', concurrency: WIDTH}\n"
    for width in (5, 20):
        bench.adapter("bench/fan", source("fetch", "json", steps.replace("WIDTH", str(width))))
        opened = bench.get("/state")["connections"]
        bench.call("bench", "fan", "--n", 200)
        opened = bench.get("/state")["connections"] - opened - 1
        timing = bench.cli("bench", "fan", "--n", 200, "-f", "json")._replace(yardstick=200 / width * 0.05)
        yield f"fan-out of 200, {width} at once ({opened} connections)", "cli", timing, "the ideal", 1.3


def paging(bench):
    """The yardstick is a process that makes the same requests on one connection, and parses the answers."""
    rest = '    paginate: {rows: data.items, cursor: "${{ item.next }}", param: after}\n'
    rest += COLUMNS.partition("\n")[2]
    for pages, wait, target in ((400, 5, 1.3), (400, 0, None), (4000, 0, None)):
        bench.adapter("bench/paged", source("fetch", "paged", rest, f"&wait={wait / 1000}"))
        bare = [sys.executable, "-c", BARE_PAGES, bench.port, f"/paged?n={pages * 20}&wait={wait / 1000}"]
        timing = bench.cli("bench", "paged", "--n", pages * 20, "-f", "json", yardstick=bare)
        yield f"{pages:,} pages of 20 rows, {wait} ms each", "cli", timing, "their bare requests", target


def scale(bench):
    small, large = bench.another("small"), bench.another("large")
    install(small, 10)
    install(large, 10_000)
    run_id = large.call("bench", "rows", "--record")["meta"]["run_id"]
    for number in range(10_000):
        shutil.copytree(large.home / ".unicli/runs" / run_id, large.home / f".unicli/runs/run-0{number:05}")
    with_few = ["env", f"HOME={small.home}", *COLD]
    for name, more in (("call", []), ("--record", ["--record"])):
        timing = large.process(["env", *COLD, *more], [*with_few, *more])
        yield f"{name} with 10,000 adapters and runs", "cli", timing, "the same with 10", 1.1
    yield "list, 10,000 adapters", "cli", large.cli("list", "-f", "json"), BARE, None
    yield "search, 10,000 adapters", "cli", large.cli("search", "train times", "-f", "json"), BARE, None
    yield "runs list, 10,000 runs", "cli", large.cli("runs", "list", "-f", "json"), BARE, None


def recording(bench):
    for rows in (20, 2_000, 20_000):
        yield f"--record, {rows:,} rows", "cli", bench.cli(*CALL, "--n", rows, "--record"), BARE, None
        run_id = bench.call("bench", "rows", "--n", rows, "--record")["meta"]["run_id"]
        yield f"replay, {rows:,} rows", "cli", bench.cli("runs", "replay", run_id, "-f", "json"), BARE, None
        yield (
            f"replay, {rows:,} rows",
            "python",
            bench.warm("python", "replay_run", {"run_id": run_id}),
            BARE,
            None,
        )


def broken(bench, command, *words):
    """A good run, and then the change upstream."""
    bench.get("/drift?on=0")
    bench.call("bench", command, *words)
    bench.get("/drift?on=1")


def evolving(bench):
    baseline = source("fetch", "json", COLUMNS, "&drifts=1")
    bench.adapter("bench/moving", baseline)
    broken(bench, "moving")
    words = [
        "evolve",
        "adapter",
        "bench",
        "moving",
        "--hypothesis",
        "title is now headline",
        "--expect",
        "v0",
    ]
    words += ["--run", bench.call("bench", "moving", "--record")["meta"]["run_id"], "-f", "json"]
    words += ["--candidate", bench.write("candidate.yaml", baseline.replace("item.title", "item.headline"))]
    for total, target in ((40, 8), (400, None)):
        splits = []
        for split in ("validation", "held-out"):
            names = [f"{split[0]}{number}" for number in range(total // 2)]
            cases = [
                {"id": q, "command": "moving", "args": {"q": q}, "judges": [{"type": "nonEmpty"}]}
                for q in names
            ]
            file = json.dumps({"name": split, "adapter": "bench", "cases": cases})
            splits += [f"--{split}", bench.write(f"{split}.yaml", file)]
        yield f"evolve, {total} cases", "cli", bench.cli(*words, *splits, yardstick=COLD), ONE_CALL, target


def healing(bench):
    for name, kind, action, rest, target in (
        ("JSON", "json", "fetch", COLUMNS, 4),
        ("HTML", "html", "fetch_text", EXTRACT, 6),
    ):
        bench.adapter("bench/steady", source(action, kind, rest))
        for rows in (20, 200, 2_000):
            command = f"{kind}{rows}"
            bench.adapter(f"bench/{command}", source(action, kind, rest, "&drifts=1"))
            broken(bench, command, "--n", rows)
            words = ["heal", "bench", command, "--target-args", json.dumps(["--n", str(rows)]), "-f", "json"]
            timing = bench.cli(*words, yardstick=[UNICLI, "bench", "steady", "--n", rows, "-f", "json"])
            yield f"heal {name}, {rows:,} rows", "cli", timing, "a cold call on that response", target
            arguments = {"site": "bench", "command": command, "args": {"n": rows}}
            for interface in ("python", "mcp") if rows == 20 else ():
                yield (
                    f"heal {name}, {rows:,} rows",
                    interface,
                    bench.warm(interface, "heal", arguments),
                    BARE,
                    None,
                )


def healing_calls(bench):
    """`--heal` on a call that is healthy, on one that it heals, and on one that it has given up on."""
    own = bench.another("healing")
    install(own, 1)
    own.adapter("bench/moving", source("fetch", "json", COLUMNS, "&drifts=1"))
    broken(own, "moving")
    kept = shutil.copytree(own.home / ".unicli", own.home / "kept")
    words = ("bench", "moving", "--heal", "-f", "json")
    yield "--heal, nothing to heal", "cli", own.cli(*CALL, "--heal", yardstick=COLD), ONE_CALL, 1.1
    timing = own.cli(*words, yardstick=COLD, before=lambda: restore(kept, own.home))
    yield "--heal, a renamed field", "cli", timing, ONE_CALL, 4
    arguments = {"site": "bench", "command": "moving", "heal": True}
    for interface, verb in (("python", "run"), ("mcp", "call")):
        yield (
            "--heal, a renamed field",
            interface,
            own.warm(interface, verb, arguments, kept=kept),
            BARE,
            None,
        )
    restore(kept, own.home)
    own.call("evolve", "rollback", own.call("bench", "moving", "--heal")["meta"]["healed"]["session_id"])
    yield "--heal, not repeated", "cli", own.cli(*words, "--allow-drift", yardstick=COLD), ONE_CALL, None


def checking(bench):
    for count, target in ((100, None), (1000, 100)):
        fleet = bench.another(f"fleet{count}")
        install(fleet, count)
        yield (
            f"check, {count:,} adapters",
            "cli",
            fleet.cli("check", "-f", "json", yardstick=COLD),
            ONE_CALL,
            target,
        )
        page = fleet.home / "report.html"
        yield (
            f"report, {count:,} adapters",
            "cli",
            fleet.cli("report", "--output", page, yardstick=COLD),
            ONE_CALL,
            None,
        )


def browsing(bench):
    bench.adapter("bench/live", source("navigate", "html", EXTRACT))
    words = ("bench", "live", "-f", "json")
    yield "browser started by the call", "cli", bench.cli(*words, yardstick=COLD), ONE_CALL, None
    bench.call("browser", "start")
    try:
        for rows, target in ((20, 6), (200, None), (2_000, None)):
            yield (
                f"warm browser, {rows:,} rows",
                "cli",
                bench.cli(*words, "--n", rows, yardstick=COLD),
                ONE_CALL,
                target,
            )
    finally:
        bench.call("browser", "stop")


def peer(bench, command):
    bench.write(".opencli/clis/bench/rows.js", OPENCLI)
    yield "the peer's call, 20 rows", "cli", bench.process([*command, *CALL], COLD), "ours", AtLeast(10)


FEATURES = (
    calls,
    curl_and_jq,
    fresh_home,
    judging,
    warm_calls,
    discovery,
    fan_out,
    paging,
    scale,
    formats,
    readers,
    recording,
    evolving,
    healing,
    healing_calls,
    documents,
    checking,
    browsing,
)
