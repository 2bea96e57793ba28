"""No program outlives the command that started it, and Ctrl-C reaches every thread."""

import json
import signal
import sys
import threading
import time

import pytest
from harness import eventually, is_running, start

from unicli.threads import pause, side_by_side, within

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="processes are looked up in /proc")

#: Gives a row; on its second call, one that has drifted; and then it hangs, with a child.
TOOL = """
cd "$(dirname "$0")"
echo >> "$1.calls"
case $(wc -l < "$1.calls") in
  1) echo '[{"title": "Dune"}]' ;;
  2) echo '[{"name": "Dune"}]' ;;
  *) head -c 200000 /dev/zero >&2  # more than a pipe holds, so this waits until the start is complete
     sh -c 'sleep 60; :' "$0" & touch "$1.ready"; wait ;;
esac
"""


@pytest.fixture
def tool(cli, tmp_path):
    (path := tmp_path / "tool.sh").write_text(TOOL)
    for site in ("one", "two"):
        steps = [
            {"write_temp": {"filename": "scratch", "content": "x"}},
            {"exec": {"command": "sh", "args": [str(path), site], "parse": "json"}},
            {"map": {"title": "${{ item.title }}"}},
        ]
        cli.adapter(json.dumps({"operation_effect": "read", "pipeline": steps}), f"{site}/books")
        assert cli(site, "books").data == [{"title": "Dune"}]
    return path


def test_a_program_and_its_children_end_when_we_are_killed(cli, tool):
    assert cli("one", "books").code == "contract_drift"
    process = start("one", "books")
    assert eventually(tool.with_name("one.ready").exists) and is_running(tool)
    process.kill()
    process.communicate()
    assert eventually(lambda: not is_running(tool), 5)


def test_an_application_that_a_program_launches_is_left_running(cli, tmp_path):
    script = f"(sleep 0.3; touch {tmp_path}/alive) >/dev/null 2>&1 &"
    cli.adapter(json.dumps({"pipeline": [{"exec": {"command": "sh", "args": ["-c", script]}}]}))
    assert cli.spawn("shop", "items").status == 0
    assert eventually((tmp_path / "alive").exists, 5)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_inside_a_check_that_is_healing(cli, tool, tmp_path, monkeypatch, number):
    (temp := tmp_path / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(temp))
    process = start("check", "--heal", "--promote", "--pause", 0)
    assert eventually(lambda: len(list(tmp_path.glob("*.ready"))) == 2) and list(temp.iterdir())
    process.send_signal(number)
    error = json.loads(process.communicate(timeout=10)[1])["error"]
    assert (process.returncode, error["code"], list(temp.iterdir())) == (130, "interrupted", [])
    assert eventually(lambda: not is_running(tool), 5)


def test_workers_at_any_depth_unwind_before_ctrl_c_is_raised():
    unwound, started = [], threading.Barrier(4)

    def wait(way):
        try:
            if started.wait() == 0:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            pause(30) if way else within(30, lambda: time.sleep(3))
        except KeyboardInterrupt:
            unwound.append(way)
            raise

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        side_by_side(lambda _: side_by_side(wait, [0, 1], 2), [0, 1], 2)
    signal.signal(signal.SIGINT, previous)
    assert sorted(unwound) == [0, 0, 1, 1]
