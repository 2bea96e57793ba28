import gc
import os

import pytest
from hypothesis import settings

from shop import Shop
from support import Cli, Upstream
from unicli import limits

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    # Otherwise the collector walks thousands of collected tests again and again.
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Each test has an empty home, and none of the settings of whoever runs it."""
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if (name.startswith("UNICLI_") and name != "UNICLI_BROWSER") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("UNICLI_OUTPUT", "json")
    monkeypatch.setattr(limits, "PROBE_PAUSE_SECONDS", 0)
    return folder


@pytest.fixture
def upstream():
    with Upstream() as server:
        yield server


@pytest.fixture
def elsewhere():
    """A second upstream, on another host and so another origin."""
    with Upstream("127.0.0.2") as server:
        yield server


@pytest.fixture
def cli(home, upstream, capfd):
    return Cli(home, upstream, capfd)


@pytest.fixture
def shop(cli, upstream):
    return Shop(cli, upstream)
