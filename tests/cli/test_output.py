import csv
import io
import json
import os
import re
import subprocess
import time
from unittest.mock import patch

import pytest
import yaml
import yaml_rs
from hypothesis import given
from hypothesis import strategies as st

import unicli
from support import UNICLI
from unicli.cli import documents
from unicli.cli.formats import render
from unicli.envelope import Result
from unicli.formats.yaml_writing import as_yaml

TEXTS = st.text(max_size=6) | st.sampled_from(
    ["no", "1e3", "~", "a: b", "},\n      {", '\n  "data": null', "\x85\u2028"]
)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXTS
NESTED = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=6,
)
ODD_VALUES = [
    ["\ud83d"],
    [float("nan")],
    [{}, [], 1e16, 10**30],
    [1e-7],
    {"e-5": -1.5e-5},
    [10.00001, " 1e-7"],
    1e-5,
]
ROWS = st.lists(st.dictionaries(TEXTS, SCALARS, max_size=3), max_size=3) | st.lists(NESTED, max_size=3)


@given(ROWS)
def test_json_and_yaml_read_back(rows):
    result = Result(rows)
    assert (
        "".join(render(result, "json", ()))
        == json.dumps(result.to_dict(), indent=2, ensure_ascii=False) + "\n"
    )
    text = "".join(render(result, "yaml", ()))
    assert yaml.safe_load(text) == yaml_rs.loads(text) == result.to_dict()


@given(
    st.lists(TEXTS, min_size=1, max_size=3), st.lists(st.lists(NESTED, min_size=3, max_size=3), max_size=5)
)
def test_a_table_written_in_batches_is_what_one_writing_gives(keys, table):
    plain = [dict.fromkeys(keys, "null,"), dict.fromkeys(keys, "é %s")]
    result = Result([*plain, *(dict(zip(keys, cells, strict=False)) for cells in table), {"z": 2**70}])
    with patch.multiple(documents, _BATCH=2, _MANY_ROWS=1):
        assert "".join(render(result, "yaml", ())) == as_yaml(result.to_dict())
        assert (
            "".join(render(result, "json", ()))
            == json.dumps(result.to_dict(), indent=2, ensure_ascii=False) + "\n"
        )


@given(NESTED | st.sampled_from(ODD_VALUES))
def test_long_json_is_indented_like_short_json(value):
    with patch.object(documents, "_LONG_JSON", 0):
        assert documents.as_json(value) == json.dumps(value, indent=2, ensure_ascii=False) + "\n"


@pytest.mark.parametrize(
    ("name", "head", "line"),
    [("csv", "n,t", '{},"a,b|"'), ("compact", "", "{}|a,b/"), ("md", "| --- | --- |", "| {} | a,b\\| |")],
)
def test_a_long_table_has_one_head_and_every_row(name, head, line):
    text = "".join(render(Result([{"n": n, "t": "a,b|"} for n in range(1201)]), name, ()))
    assert text.endswith("\n".join([head, *map(line.format, range(1201)), ""]).lstrip())


@given(
    st.integers(1, 2).flatmap(
        lambda width: st.lists(
            st.lists(st.text('a ,"\r\n\t=+-@'), min_size=width, max_size=width), min_size=1
        )
    )
)
def test_csv_reads_back_and_holds_no_formula(table):
    text = "".join(render(Result([dict(zip("xy", cells, strict=False)) for cells in table]), "csv", ()))
    read = list(csv.reader(io.StringIO(text, newline="")))[1:]
    assert [[cell.removeprefix("'") for cell in cells] for cells in read] == table
    assert not any(re.match(r"\s*[-=+@]", cell) for cells in read for cell in cells)


@pytest.fixture
def shop(cli, upstream):
    upstream.routes["/"] = [{"name": "=1+1", "n": -2, "note": "x"}, {"name": "a|b\rc", "n": 3, "note": "y"}]
    cli.adapter("columns: [name, n]\npipeline: [fetch: $URL]")
    return lambda *words: cli("shop", "items", *words)


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("-f csv", 'name,n\n\'=1+1,-2\n"a|b\rc",3\n'),
        ("-f compact", "=1+1|-2\na/b c|3\n"),
        ("--format=csv --fields note", "note\nx\ny\n"),
        ("--pluck name", "=1+1\na|b c\n"),
        ("--pluck0 n --pluck name", "-2\0003\0"),
        ("--select $[*].n -f csv", "value\n-2\n3\n"),
        ("--select $[1] -f compact", "a/b c|3\n"),
    ],
)
def test_formats(shop, cli, words, text):
    assert (
        subprocess.check_output([*UNICLI, "shop", "items", *words.split()], stdin=subprocess.DEVNULL).decode()
        == text
    )


@pytest.mark.parametrize("name", ["json", "yaml"])
def test_fields_narrow_an_envelope(shop, cli, name):
    rows = yaml.safe_load(shop("-f", name, "--fields", "note,n").stdout)["data"]
    assert [list(row.items()) for row in rows] == [[("note", "x"), ("n", -2)], [("note", "y"), ("n", 3)]]
    described = cli("describe", "shop", "items", "-f", name, "--fields", "columns")
    assert yaml.safe_load(described.stdout)["data"] == {"columns": ["name", "n"]}


def test_an_undeclared_limit_cuts_a_reads_rows_and_says_so(shop, cli, upstream):
    cut = shop("--limit", "1")
    assert [cut.envelope["meta"][key] for key in ("count", "total", "truncated")] == [1, 2, True]
    assert cut.data == unicli.run("shop", "items", limit=1).data == shop().data[:1]
    assert "cut to 1" in shop("--limit", "1", "-f", "csv").stderr and not shop("--limit", "2").warnings
    upstream.requests.clear()
    for bad in (-1, "1", True, 1.5, float("nan"), float("inf")):
        with pytest.raises(unicli.UnicliError, match="whole number"):
            unicli.run("shop", "items", limit=bad)
    assert not upstream.requests
    cli.adapter("pipeline: [fetch: {url: $URL, method: POST}]")
    write = shop("--limit", "1")
    assert len(write.data) == 2 and "nothing was limited" in write.warnings[0]


def test_markdown_is_the_default_in_a_pipe(shop, monkeypatch):
    monkeypatch.delenv("UNICLI_OUTPUT")
    _, head, body = shop().stdout.split("---\n", 2)
    assert yaml.safe_load(head)["count"] == 2
    assert "| a\\|b<br>c | 3 | y |\n" in body


def test_the_flag_wins_over_the_adapter_and_that_over_the_environment(cli):
    cli.adapter("defaultFormat: compact\npipeline: [map: {a: b}]")
    assert cli("shop", "items").stdout == "b\n"
    assert cli("-f", "csv", "shop", "items").stdout == cli("shop", "-f", "csv", "items").stdout == "a\nb\n"


@pytest.mark.parametrize("name", ["csv", "compact", "md", "yaml"])
def test_a_failure_goes_to_standard_error_in_every_format(shop, upstream, name):
    upstream.routes.clear()
    outcome = shop("-f", name)
    assert (outcome.status, outcome.stdout) == (66, "")
    assert "not_found" in outcome.stderr and "unicli repair shop items" in outcome.stderr


@pytest.mark.parametrize("words", ["-f jsno", "--select name[", "--nope 1", "--yes=1", "--fields"])
def test_a_bad_flag_is_refused_before_the_call(shop, upstream, words):
    assert shop(*words.split()).code == "invalid_input"
    assert not upstream.requests


def test_projections_of_nothing(shop, upstream):
    assert "Did you mean `name`" in shop("--pluck", "nme").error["message"]
    upstream.routes["/"] = []
    assert shop("--pluck", "name").status == 66


def test_any_text_is_printed_under_any_locale(shop, cli, upstream):
    upstream.routes["/"] = rows = [{"name": "你好\ud83d", "n": 9007199254740993}]
    assert cli.spawn("shop", "items", env={"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}).data == rows


@pytest.mark.parametrize("blocking", [True, False])
def test_a_slow_pipe_gets_every_row_and_a_closed_one_a_quiet_exit(shop, upstream, blocking):
    upstream.routes["/"] = rows = [{"name": "x" * 40, "n": n} for n in range(5000)]
    for reads_all in (True, False):
        read_end, write_end = os.pipe()
        os.set_blocking(write_end, blocking)
        pipes = {"stdin": subprocess.DEVNULL, "stdout": write_end, "stderr": subprocess.PIPE}
        with subprocess.Popen([*UNICLI, "shop", "items"], **pipes) as process:
            os.close(write_end)
            with open(read_end, "rb") as pipe:
                first = pipe.readline()
                time.sleep(0.05)
                if reads_all:
                    assert json.loads(first + pipe.read())["data"] == rows
            assert (process.stderr.read(), process.wait()) == (b"", 0)


def on_a_terminal(*words, columns=80):
    pty = pytest.importorskip("pty")
    screen, terminal = pty.openpty()
    env = {**os.environ, "UNICLI_OUTPUT": "", "COLUMNS": str(columns), "NO_COLOR": "1", "TERM": "xterm"}
    shown = b""
    with subprocess.Popen([*UNICLI, *words], stdin=terminal, stdout=terminal, stderr=terminal, env=env):
        os.close(terminal)
        try:
            while chunk := os.read(screen, 65536):
                shown += chunk
        except OSError:  # how Linux says that the other side has closed
            pass
    os.close(screen)
    return re.sub(r"\x1b\[[\d;]*m", "", shown.decode()).splitlines()


def test_a_terminal_gets_a_table_that_upstream_cannot_drive(shop, upstream):
    upstream.routes["/"] = [{"name": "[red]a\x1b[2J", "n": 5}, {"name": "b", "n": 10}]
    lines = on_a_terminal("shop", "items")
    assert [line.split() for line in (lines[0], *lines[2:4])] == [
        ["name", "n"],
        ["[red]a\ufffd[2J", "5"],
        ["b", "10"],
    ]


def test_a_narrow_table_wraps_prose_and_keeps_links_whole(shop, upstream):
    link = "https://example.test/" + "a" * 20
    upstream.routes["/"] = [{"name": "some words " * 9, "n": link}]
    lines = on_a_terminal("shop", "items", columns=60)
    assert link in lines[2] and max(map(len, lines)) <= 60


def test_a_table_that_cannot_fit_becomes_records(cli, upstream):
    row = {f"column_{n}": f"unbreakable-{n}" for n in range(9)}
    upstream.routes["/"] = [row, row]
    cli.adapter("pipeline: [fetch: $URL/]")
    record = list(map(list, row.items()))
    assert [line.split() for line in on_a_terminal("shop", "items")] == [*record, [], *record]


def test_sessions_are_a_table(cli, upstream):
    cli.adapter("pipeline: [fetch: $URL/, select: rows]")
    upstream.routes["/"] = {}
    session = cli("heal", "shop", "items").data["session_id"]
    head, _, row = (line.split() for line in on_a_terminal("evolve", "inspect"))
    assert (head[:3], row[:3]) == (["session_id", "command", "state"], [session, "shop.items", "draft"])
    assert f'session_id: "{session}"' in on_a_terminal("evolve", "inspect", session)


@pytest.mark.parametrize("padding", [0, 150])
def test_a_terminal_gets_the_failing_line_with_carets(cli, upstream, padding):
    upstream.routes["/"] = {"data": {}}
    path = cli.adapter(
        f"pipeline:\n  - fetch: $URL\n  - {{label: 'é{'x' * padding}', select: data.items}}  # rows"
    )
    lines = on_a_terminal("shop", "items")
    assert lines[0].startswith("error[selector_miss]: `data.items`")
    assert any(f"{path}:3:" in line for line in lines)
    carets = next(number for number, line in enumerate(lines) if "^" in line)
    assert lines[carets - 1][lines[carets].index("^") : lines[carets].rindex("^") + 1] == "data.items"
    assert "unicli repair shop items" in [line.strip() for line in lines]


@pytest.mark.parametrize(
    ("path", "data", "status"),
    [("$[0].id", [1], 0), ("$[0].tags", ["a", "b"], 0), ("$[*].tags", [["a", "b"]], 0), ("$[*].no", [], 66)],
)
def test_select_narrows_the_data_of_a_calls_envelope(cli, upstream, path, data, status):
    upstream.routes["/"] = [{"id": 1, "tags": ["a", "b"]}]
    cli.adapter("pipeline: [fetch: $URL/]")
    outcome = cli("shop", "items", "--select", path)
    assert (outcome.data, outcome.envelope["meta"]["count"], outcome.status) == (data, len(data), status)
