"""The bytecode of our modules, and of some standard ones, kept together for the command line.

A call loads a hundred small modules. Read from one file, they take a third less time than from a hundred, as
they share their names too. The file is a cache like any other in `__pycache__`: it is used only for sources
that have not changed, and where it cannot be written, Python loads each module as usual.
"""

import marshal
import mmap
import os
import sys
import types
from _frozen_importlib import ModuleSpec  # `importlib.util` would cost what this saves
from _frozen_importlib_external import MAGIC_NUMBER, SourceFileLoader, cache_from_source

TYPE_CHECKING = False
if TYPE_CHECKING:  # what is imported here cannot come from a bundle
    from collections.abc import Sequence

#: A source's path, time and size.
Stamp = tuple[str, int, int]
Bundle = dict[Stamp, types.CodeType]

_STANDARD = {
    *("argparse", "collections", "contextlib", "copyreg", "enum", "functools", "importlib", "json"),
    *("keyword", "operator", "pathlib", "re", "reprlib", "shlex", "urllib"),
}
_STANDARD_FOLDER = os.path.dirname(types.__file__)


class Bundles:
    """A finder for `sys.meta_path`.

    What a process had to load singly becomes a bundle, named for the command and the first of those modules.
    A bundle drops the modules that a process did not need. So they settle into groups that are used together.
    """

    def __init__(self, folder: str, command: str) -> None:
        self._prefix = os.path.join(folder, f"bundle-{command}-")
        self._opened: dict[str, Bundle] = {}
        self._unused: Bundle = {}
        self._missed: Bundle = {}
        self._path_for_missed = ""

    def find_spec(
        self, name: str, folders: "Sequence[str] | None", target: object = None
    ) -> ModuleSpec | None:
        if not name.startswith("unicli.") and name.partition(".")[0] not in _STANDARD:
            return None
        stem = f"{folders[0] if folders else _STANDARD_FOLDER}{os.sep}{name.rpartition('.')[2]}"
        module = _stamp(f"{stem}.py")
        if not (stamp := module or _stamp(f"{stem}{os.sep}__init__.py")):
            return None
        loader = _Loader(name, stamp[0])
        loader.code = self._unused.pop(stamp) if stamp in self._unused else self._load(name, stamp)
        spec = ModuleSpec(name, loader, origin=stamp[0])
        spec.submodule_search_locations = None if module else [stem]
        return spec

    def save(self) -> None:
        for path, bundle in list(self._opened.items()):
            if not self._unused.keys().isdisjoint(bundle):
                _write(path, {stamp: code for stamp, code in bundle.items() if stamp not in self._unused})
        if self._missed:
            _write(self._path_for_missed, self._missed)

    def _load(self, name: str, stamp: Stamp) -> types.CodeType:
        path = cache_from_source(f"{self._prefix}{name}.py")
        if stamp in (bundle := _read(path)):
            self._opened[path] = bundle
            self._unused |= bundle
            return self._unused.pop(stamp)
        code = SourceFileLoader(name, stamp[0]).get_code(name)
        assert code
        self._missed[stamp] = code
        self._path_for_missed = self._path_for_missed or path
        return code


class _Loader(SourceFileLoader):
    code: types.CodeType

    def exec_module(self, module: types.ModuleType) -> None:
        module.__file__ = self.path
        exec(self.code, vars(module))


def _stamp(source: str) -> Stamp | None:
    try:
        status = os.stat(source)
    except OSError:
        return None
    return source, status.st_mtime_ns, status.st_size


def _read(path: str) -> Bundle:
    try:
        with open(path, "rb", buffering=0) as file:
            content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        magic, code = content[: len(MAGIC_NUMBER)], content[len(MAGIC_NUMBER) :]
        return dict(marshal.loads(code)) if magic == MAGIC_NUMBER else {}
    except (OSError, EOFError, ValueError, TypeError):
        return {}


def _write(path: str, bundle: Bundle) -> None:
    """Whole, or silently not at all."""
    if not sys.dont_write_bytecode:
        SourceFileLoader("", path).set_data(path, MAGIC_NUMBER + marshal.dumps(bundle), _mode=0o644)
