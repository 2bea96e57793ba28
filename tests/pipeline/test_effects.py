"""What a write reports, and what an interruption leaves behind."""

import json
import os
import signal
import subprocess
import threading
import time

import pytest

from support import UNICLI, Answer, Upstream
from unicli.errors import InvalidInput
from unicli.world.process import batch_command

POST = "fetch: {url: $URL/send, method: POST, timeout: 300}"
POST_EACH = "fetch: {url: '$URL/send?id=${{ item }}', method: POST, concurrency: 1}"


def write(cli, *steps, effect="operation_effect: send_message"):
    cli.adapter(f"{effect}\npipeline:\n" + "".join(f"  - {step}\n" for step in steps))


def verdict(outcome):
    return outcome.envelope["meta"]["effect_verdict"]["status"]


@pytest.mark.parametrize("effect", ["", "operation_effect: send_message"])
@pytest.mark.parametrize(
    "steps",
    [[POST], [POST, "select: data"], [POST, "map: {sent: 'yes'}"], [POST.replace("fetch", "fetch_text")]],
)
def test_a_refusal_with_status_200_fails_after_one_request(cli, upstream, effect, steps):
    upstream.routes["/send"] = {"ok": False, "error": "muted"}
    write(cli, *steps, effect=effect)
    outcome = cli("shop", "items")
    assert (outcome.code, outcome.status, len(upstream.requests)) == ("provider_reported_failure", 1, 1)
    assert "muted" in outcome.error["found"]


@pytest.mark.parametrize(("effect", "is_told"), [("", True), ("operation_effect: send_message", False)])
def test_rows_that_report_failures_point_to_an_undeclared_effect(cli, effect, is_told):
    jobs = json.dumps([{"status": "ok"}, {"status": "failed"}])
    write(cli, f"exec: {{command: echo, args: ['{jobs}'], parse: json}}", effect=effect)
    error = cli("shop", "items").error
    assert error["code"] == "partial_mutation"
    assert ("operation_effect: read" in error["suggestion"]) == is_told


@pytest.mark.parametrize(
    ("second", "code"), [({"ok": False}, "partial_mutation"), (Answer("", 503), "upstream_error")]
)
def test_a_partial_change_has_receipts(cli, upstream, second, code):
    upstream.routes = {
        "/ids": [1, 2],
        "/send": lambda request: {"id": 1} if request.query["id"] == "1" else second,
    }
    write(cli, "fetch: $URL/ids", POST_EACH)
    error = cli("shop", "items").error
    receipts = error["mutation_receipts"]
    assert (error["code"], error["partial_success"], error["retryable"]) == (code, True, False)
    assert (receipts["successful"], receipts["failed_count"]) == ([{"id": 1}], 1)


def test_a_write_with_no_answer_is_ambiguous(cli, upstream):
    upstream.routes["/send"] = lambda _: Upstream.HANDLED
    write(cli, POST)
    outcome = cli("shop", "items")
    assert (outcome.code, outcome.error["retryable"]) == ("operation_outcome_ambiguous", False)
    assert (verdict(outcome), len(upstream.requests)) == ("unverifiable", 1)


CONFIRM = "assert: {condition: data.id, confirms: true}"


@pytest.mark.parametrize(
    ("steps", "status"),
    [
        (["fetch: $URL/send"], "not_applicable"),
        ([POST], "unverifiable"),
        ([POST, CONFIRM], "confirmed"),
        ([POST, CONFIRM, POST], "unverifiable"),
        (["fetch: $URL/absent", POST], "suspected_noop"),
    ],
)
def test_verdicts(cli, upstream, steps, status):
    upstream.routes["/send"] = {"id": 1}
    write(cli, *steps, effect="")
    assert verdict(cli("shop", "items")) == status


def test_a_profile_gates_a_write(cli, upstream):
    upstream.routes["/send"] = {"id": 1}
    write(cli, POST)
    outcome = cli("shop", "items", "--permission-profile", "confirm")
    assert (outcome.code, verdict(outcome), upstream.requests) == ("permission_denied", "suspected_noop", [])
    assert cli("shop", "items", "--permission-profile", "confirm", "--yes").status == 0


def test_a_mistyped_field_does_not_lose_the_receipt_of_a_change(cli, upstream):
    upstream.routes["/send"] = {"id": 1}
    write(cli, POST)
    outcome = cli("shop", "items", "--pluck", "di")
    assert (outcome.status, outcome.data) == (0, [{"id": 1}])
    assert "no row has the field `di`" in outcome.warnings[-1]


def interrupted(is_ready, number, **env):
    pipes = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    # A suite that runs in the background inherits an ignored SIGINT.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen([*UNICLI, "shop", "items"], env=os.environ | env, **pipes) as process:
        signal.signal(signal.SIGINT, previous)
        while not is_ready() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
        envelope = json.loads(process.communicate(timeout=20)[1])
    return process.returncode, envelope


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("frame", ["{}", "parallel: [{}, limit: 1]"])
def test_an_interruption_leaves_no_child_and_no_temporary_file(cli, tmp_path, number, frame):
    fifo, ready, temp = tmp_path / "fifo", tmp_path / "ready", tmp_path / "temp"
    os.mkfifo(fifo)
    temp.mkdir()
    # The pipe reaches its end only when the script and the program that it started have both gone.
    reader = threading.Thread(target=fifo.read_bytes, daemon=True)
    reader.start()
    script = f"exec 3>{fifo}; sleep 60 & touch {ready}; wait"
    steps = (
        f"write_temp: {{filename: job, content: '{script}'}}",
        "exec: {command: sh, args: ['${{ temp.job }}']}",
    )
    write(cli, steps[0], frame.format(steps[1]), effect="operation_effect: read")
    status, envelope = interrupted(ready.exists, number, TMPDIR=str(temp))
    reader.join(10)
    assert (status, envelope["error"]["code"]) == (130, "interrupted")
    assert not reader.is_alive()
    assert not list(temp.iterdir())


@pytest.mark.parametrize("ids", [[1], [1, 2]])
def test_an_interrupted_write_may_have_happened(cli, upstream, ids):
    upstream.routes = {"/ids": ids, "/send": lambda _: upstream.closing.wait()}
    write(cli, "fetch: $URL/ids", POST_EACH.replace("concurrency: 1", "concurrency: 2"))
    _, envelope = interrupted(lambda: len(upstream.requests) > 1, signal.SIGINT)
    assert envelope["error"]["code"] == "operation_outcome_ambiguous"
    assert envelope["meta"]["effect_verdict"]["status"] == "unverifiable"


def test_the_command_line_of_a_windows_batch_file():
    line = batch_command(r"C:\my tools\tool.cmd", ("a & b", "dir\\"))
    assert line == r'cmd.exe /d /s /c ""C:\my tools\tool.cmd" "a & b" "dir\\""'
    with pytest.raises(InvalidInput):
        batch_command("tool.cmd", ('a" & b',))


def test_a_write_that_went_through_is_no_failure_for_a_column_that_its_answer_never_had(cli, upstream):
    cli.adapter("pipeline:\n  - fetch: {url: $URL/vote, method: POST}\ncolumns: [result]\n")
    upstream.routes["/vote"] = {"code": 0}
    outcome = cli("shop", "items")
    assert (outcome.data, "result" in outcome.warnings[0]) == ([{"code": 0}], True)


def test_deny_rules_bind_trial_runs_too(shop, cli):
    shop()
    rule = '{"id": "none", "decision": "deny", "match": {"site": "shop"}}'
    (cli.home / "permission-rules.json").write_text(
        f'{{"schema_version": "2", "default": "allow", "rules": [{rule}]}}'
    )
    shop.upstream.requests.clear()
    assert cli("check", "shop").status == 1
    assert shop.upstream.requests == []


def test_a_query_sent_by_post_that_is_turned_down_fails(cli, upstream):
    cli.adapter("operation_effect: read\npipeline:\n  - fetch: {url: $URL/search, method: POST}\n")
    upstream.routes["/search"] = {"ok": False, "error": "invalid_auth"}
    assert (cli("shop", "items").code, len(upstream.requests)) == ("provider_reported_failure", 1)
