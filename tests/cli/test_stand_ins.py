import os
import subprocess
import sys

import pytest

from unicli.cli.stand_ins import StandIn, standing_in

USES = """
import argparse, datetime, pathlib, pickle, urllib.parse, warnings
from datetime import *
print(pathlib.Path("/a b/é").as_uri(), pathlib.PurePath("a.json").match("*.json"))
print(pathlib.PureWindowsPath("C:/a") / "b", urllib.parse.urlsplit("http://[::1]:8/").hostname)
print(pickle.loads(pickle.dumps(datetime.strptime("2024", "%Y").replace(tzinfo=UTC))), timedelta(1))
parser = argparse.ArgumentParser("it", exit_on_error=False)
parser.add_argument("--pair", nargs=2)
parser.print_help()
try:
    parser.parse_args(["--pair", "1"])
except argparse.ArgumentError as error:
    print(error)
with warnings.catch_warnings(record=True) as caught:
    pathlib.Path().__enter__() if hasattr(pathlib.Path, "__enter__") else warnings.warn("it")
print(len(caught))
"""


@pytest.mark.parametrize("code", ["import sample", "import sample; from sample import VALUE"])
def test_the_module_is_imported_on_first_use(tmp_path, monkeypatch, code):
    (tmp_path / "sample.py").write_text("VALUE = 1\n")
    monkeypatch.syspath_prepend(tmp_path)
    with standing_in(StandIn("sample", GIVEN=2), StandIn("os")):
        exec(f"from sample import GIVEN; {code}", importer := {})
    assert ("sample" in sys.modules) == ("VALUE" in importer)
    assert importer["sample"].VALUE == sys.modules.pop("sample").VALUE == 1
    assert sys.modules["os"] is os


@pytest.mark.parametrize("command", ["call", "list", "repair"])
def test_the_standard_library_works_as_ever(command):
    ours = f"from unicli.cli.stand_ins import *; import_standard_modules({command!r})"
    printed = [subprocess.check_output([sys.executable, "-c", first + USES]) for first in (ours, "")]
    assert printed[0] == printed[1]
