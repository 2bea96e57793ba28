"""A home folder, an upstream, and the ways to time a command against them."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
UNICLI = str(Path(sys.executable).with_name("unicli"))
BARE_COMMAND = [sys.executable, "-c", "pass"]
BARE = "python -c pass"


class Timing(NamedTuple):
    seconds: float
    #: The same for the yardstick, timed in turns with it.
    yardstick: float
    megabytes: float | None = None


class AtLeast(int):
    """A target to reach. Any other is one to stay within."""


def restore(kept, home):
    """Put a copy of the home's folder back, as it was before a heal."""
    shutil.rmtree(Path(home, ".unicli"))
    shutil.copytree(kept, Path(home, ".unicli"))


class Bench:
    def __init__(self, home, port, rounds):
        self.home, self.port, self.rounds = Path(home), port, rounds
        self.url = f"http://127.0.0.1:{port}"
        kept = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy") and "UNICLI" not in k}
        kept.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        # These turn off the update checks and logs of peers, and let them reach loopback.
        switches = (
            "CI",
            "UNICLI_ALLOW_LOCAL",
            "UNICLI_SKIP_UPDATE_CHECK",
            "UNICLI_DISABLE_AUTO_UPDATE",
            "UNICLI_NO_LOG",
        )
        self.env = kept | {"HOME": str(home)} | dict.fromkeys(switches, "1")

    def another(self, name):
        """The same upstream, with an empty home."""
        return Bench(self.home / name, self.port, self.rounds)

    def write(self, name, text):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text.replace("$URL", self.url), encoding="utf-8")
        return str(path)

    def adapter(self, name, text):
        return self.write(f".unicli/adapters/{name}.yaml", text)

    def get(self, path):
        code = f"import urllib.request as r; print(r.urlopen({self.url + path!r}).read().decode())"
        return json.loads(
            subprocess.run([sys.executable, "-c", code], env=self.env, capture_output=True).stdout
        )

    def call(self, *words):
        """The envelope of an untimed call."""
        command = [UNICLI, *map(str, words), "-f", "json"]
        done = subprocess.run(command, env=self.env, stdin=subprocess.DEVNULL, capture_output=True)
        return json.loads(done.stdout or done.stderr)

    def once(self, command):
        """The time and peak memory of a whole process, which has to succeed."""
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        started = time.perf_counter()
        with subprocess.Popen(list(map(str, command)), env=self.env, **quiet) as process:
            errors = process.stderr.read()
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
            process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise SystemExit(f"{command} exited with {process.returncode}:\n{errors.decode()[:2000]}")
        return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)

    def process(self, command, yardstick=BARE_COMMAND, before=None):
        """Medians over several rounds, after one that is not counted. A slow command gets fewer rounds."""
        timings, started = [], time.perf_counter()
        while len(timings) <= self.rounds and (
            len(timings) < 4 or time.perf_counter() - started < self.rounds / 3
        ):
            if before:
                before()
            timings.append((*self.once(command), self.once(yardstick)[0]))
        seconds, megabytes, yardsticks = zip(*timings[1:], strict=True)
        return Timing(statistics.median(seconds), statistics.median(yardsticks), max(megabytes))

    def cli(self, *words, **settings):
        return self.process([UNICLI, *words], **settings)

    def warm(self, interface, verb, arguments, bare_path=None, kept=None):
        """One verb again and again in a live process. The yardstick is the bare request, if there is one."""
        job = {
            "interface": interface,
            "verb": verb,
            "arguments": arguments,
            "kept": kept and str(kept),
            "bare": bare_path and self.url + bare_path,
        }
        command = [sys.executable, HERE / "warm.py", json.dumps(job)]
        seconds, bare = json.loads(
            subprocess.run(command, env=self.env, stdout=subprocess.PIPE, check=True).stdout
        )
        return Timing(seconds, bare or statistics.median(self.once(BARE_COMMAND)[0] for _ in range(5)))
