import os
import sys
from importlib.machinery import PathFinder, SourceFileLoader
from importlib.util import module_from_spec

import pytest

from unicli.cli.bundles import Bundles


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    monkeypatch.setattr(sys, "pycache_prefix", None)
    (tmp_path / "package").mkdir()
    for name in ("a", "b", "c", "package/__init__"):
        (tmp_path / f"{name}.py").write_text("VALUE = 1\n")
    return tmp_path


@pytest.fixture
def process(folder, monkeypatch):
    """Imports these modules as one command would. Gives their values, and those that it loaded singly."""
    singly, get_code = [], SourceFileLoader.get_code
    monkeypatch.setattr(
        SourceFileLoader, "get_code", lambda self, name: singly.append(name[-1]) or get_code(self, name)
    )

    def run(names):
        singly.clear()
        finder = Bundles(str(folder), "call")
        values = [loaded(finder, folder, name).VALUE for name in names]
        finder.save()
        return values, "".join(singly)

    return run


def loaded(finder, folder, name):
    spec = finder.find_spec(f"unicli.{name}", [str(folder)])
    spec.loader.exec_module(module := module_from_spec(spec))
    return module


def bundles(folder):
    return sorted(folder.glob("__pycache__/bundle-*"))


@pytest.mark.parametrize("name", ["a", "package"])
def test_a_module_is_as_python_would_load_it(folder, process, name):
    process([name])
    ours, usual = (loaded(one, folder, name) for one in (Bundles(str(folder), "call"), PathFinder))
    for attribute in ("VALUE", "__name__", "__package__", "__file__", "__path__"):
        assert getattr(ours, attribute, None) == getattr(usual, attribute, None)


@pytest.mark.parametrize("name", ["json", "shlex"])
def test_a_standard_module_is_found_where_python_finds_it(folder, name):
    assert Bundles(str(folder), "call").find_spec(name, None).origin == PathFinder.find_spec(name).origin


@pytest.mark.parametrize("name", ["other.a", "unicli.absent"])
def test_the_rest_is_left_to_python(folder, name):
    assert Bundles(str(folder), "call").find_spec(name, [str(folder)]) is None


def test_modules_settle_into_the_groups_that_are_used_together(folder, process):
    assert [process(names)[1] for names in ("abc", "abc", "ab", "abc")] == ["abc", "", "", "c"]
    settled = [path.stat() for path in bundles(folder)]
    assert [process(names)[1] for names in ("ab", "abc")] == ["", ""]
    assert [(one.st_ino, one.st_mtime_ns) for one in map(os.stat, bundles(folder))] == [
        (one.st_ino, one.st_mtime_ns) for one in settled
    ]
    assert len(settled) == 2


@pytest.mark.parametrize("name", ["a", "b"])
@pytest.mark.parametrize(("value", "later"), [(2, 1), (10, 0)])
def test_an_edited_source_is_loaded_anew(folder, process, name, value, later):
    process("ab")
    before = (source := folder / f"{name}.py").stat()
    source.write_text(f"VALUE = {value}\n")
    os.utime(source, ns=(0, before.st_mtime_ns + later * 10**9))
    values = [value if one == name else 1 for one in "ab"]
    assert process("ab")[0] == values
    assert process("ab") == (values, "")


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda content: content[:60], lambda content: b"\0" + content[1:]]
)
def test_a_damaged_bundle_is_made_again(folder, process, damage):
    process("ab")
    [path] = bundles(folder)
    path.write_bytes(damage(path.read_bytes()))
    assert [process("ab"), process("ab")] == [([1, 1], "ab"), ([1, 1], "")]


def test_nothing_is_written_where_python_would_write_no_bytecode(folder, process, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    assert process("a") == ([1], "a")
    assert bundles(folder) == []
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    (folder / "__pycache__").write_text("")
    assert [process("a"), process("a")] == [([1], "a")] * 2
