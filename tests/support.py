"""A loopback upstream, and the command line run in an empty home."""

import json
import os
import shlex
import socket
import subprocess
import sys
import textwrap
import threading
from collections import namedtuple
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from unicli.cli.dispatch import execute

UNICLI = [sys.executable, "-m", "unicli"]

Request = namedtuple("Request", "method path query headers body handler")
Answer = namedtuple("Answer", "body status headers", defaults=(200, {}))


class Upstream(ThreadingHTTPServer):
    """`routes` maps a path to JSON data, text, an `Answer`, or a function of the `Request` that gives one.

    A function that writes to `request.handler` itself returns `Upstream.HANDLED`.
    """

    HANDLED = object()
    request_queue_size = 256

    def __init__(self, host="127.0.0.1"):
        super().__init__((host, 0), _Handler)
        self.url = f"http://{host}:{self.server_port}"
        self.routes = {}
        self.requests = []
        self.closing = threading.Event()

    def __enter__(self):
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        return self

    def _listen(self):
        # `serve_forever` polls, which is either slow to stop or takes time from the test.
        while not self.closing.is_set():
            self.handle_request()

    def __exit__(self, *_):
        if self.closing.is_set():
            return
        self.closing.set()
        socket.create_connection(self.server_address).close()  # wakes the listener
        self._listener.join()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # clients are meant to hang up on some answers
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        url = urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("content-length", 0)))
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        request = Request(self.command, url.path, query, self.headers, sent, self)
        self.server.requests.append(request)
        answer = self.server.routes.get(url.path, self.server.routes.get("*", Answer("not found", 404)))
        answer = answer(request) if callable(answer) else answer
        if answer is Upstream.HANDLED:
            self.close_connection = True
            return
        body, status, headers = answer if isinstance(answer, Answer) else Answer(answer)
        is_json = not isinstance(body, str | bytes)
        body = json.dumps(body) if is_json else body
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json" if is_json else "text/html",
            **headers,
        }.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = answer

    def log_message(self, *_):
        pass


class Outcome(namedtuple("Outcome", "status stdout stderr")):
    @property
    def envelope(self):
        return json.loads(self.stdout or self.stderr)

    @property
    def data(self):
        assert self.stdout, self.stderr
        return self.envelope["data"]

    @property
    def error(self):
        assert not self.stdout, self.stdout
        return self.envelope["error"]

    @property
    def code(self):
        """The error's code, or None on success."""
        return (self.envelope["error"] or {}).get("code")

    @property
    def warnings(self):
        return self.envelope["meta"].get("warnings", [])

    def suggested(self, verb):
        """The words of the next action that starts with this verb."""
        commands = [shlex.split(one["command"])[1:] for one in self.envelope["next_actions"]]
        return next(words for words in commands if words[0] == verb)


class Cli:
    """Call it with a command line's words. Output is JSON unless they ask for another format."""

    def __init__(self, home, upstream, capfd):
        self.home = home / ".unicli"
        self._upstream = upstream
        self._capfd = capfd

    def __call__(self, *words):
        self._capfd.readouterr()
        status = execute([str(word) for word in words])
        return Outcome(status, *self._capfd.readouterr())

    def spawn(self, *words, env=None, **settings):
        """The same in a process of its own."""
        settings = settings if "input" in settings else {"stdin": subprocess.DEVNULL, **settings}
        command, env = [*UNICLI, *map(str, words)], os.environ | (env or {})
        done = subprocess.run(
            command, env=env, capture_output=True, encoding="utf-8", timeout=120, **settings
        )
        return Outcome(done.returncode, done.stdout, done.stderr)

    def source(self, text):
        """Indented text as a file's content, with `$URL` standing for the upstream's origin."""
        return textwrap.dedent(text).lstrip("\n").replace("$URL", self._upstream.url)

    def adapter(self, text, name="shop/items"):
        path = self.home / "adapters" / f"{name}.yaml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self.source(text), encoding="utf-8")
        return path

    def stored(self):
        """Every byte under the home but the adapters and credentials, to search for what must not be kept."""
        files = (path for path in self.home.rglob("*") if path.is_file())
        own = ("adapters", "cookies", "auth")
        return b"\n".join(
            path.read_bytes() for path in files if path.relative_to(self.home).parts[0] not in own
        )
