"""Fixtures for tests that drive Chromium. The `conftest.py` of each such folder takes them all."""

import json
import shutil

import pytest

from support import Answer, Upstream
from unicli.world.base import Call, Reach
from unicli.world.browser import warm
from unicli.world.browser.session import BrowserSession


class Site(Upstream):
    """Also counts connections, since a preconnect or a refused handshake is no request."""

    connections = 0

    def page(self, body, path="/", status=200, **headers):
        headers = {name.replace("_", "-").title(): value for name, value in headers.items()}
        charset = {"Content-Type": "text/html; charset=utf-8"} if isinstance(body, str) else {}
        self.routes[path] = Answer(body, status, charset | headers)
        return self.url + path

    def verify_request(self, request, address):
        if not self.closing.is_set():  # closing wakes the listener with a connection
            self.connections += 1
        return True


class Driver:
    def __init__(self, reach):
        self.session, self.reach = BrowserSession(), reach

    def perform(self, verb, target="", seconds=15, headers=(), **options):
        body = json.dumps(options).encode()
        return self.session.perform(Call("browser", verb, target, headers, body, (), seconds, self.reach))

    def __call__(self, *arguments, **options):
        return json.loads(self.perform(*arguments, **options).body)

    def evaluate(self, script, **options):
        return self("evaluate", script=script, **options)


@pytest.fixture(scope="session")
def warm_record(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(folder := tmp_path_factory.mktemp("warm")))
        warm.start()
        record = warm.record_path()
    yield record
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(folder))
        warm.stop()


@pytest.fixture
def warm_home(home, warm_record):
    """This test's own home, from which the shared warm browser is found."""
    warm.record_path().parent.mkdir(parents=True)
    shutil.copy(warm_record, warm.record_path())
    return home


@pytest.fixture
def upstream():
    with Site() as server:
        yield server


@pytest.fixture
def elsewhere():
    """On the same host, so that only the port tells the two origins apart."""
    with Site() as server:
        yield server


@pytest.fixture
def drive(upstream):
    drivers = []

    def new(reach=None):
        drivers.append(Driver(reach or Reach(frozenset([upstream.url]))))
        return drivers[-1]

    yield new
    for driver in drivers:
        driver.session.close()


@pytest.fixture
def browser(warm_home, drive):
    return drive()
