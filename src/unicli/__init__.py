"""Run adapters, notice when upstream drifts, repair them and prove the repair.

>>> import unicli
>>> for commit in unicli.run("git", "log", limit=5):
...     print(commit["subject"])

Every other verb of the command line is in `unicli.api`. `command` and `Context` are for adapters
that are written in Python.
"""

from unicli.hints import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from unicli.api.calls import call, run
    from unicli.envelope import Result
    from unicli.errors import UnicliError
    from unicli.pipeline.context import Context, command
    from unicli.runner.call import Options

    __version__: str

__all__ = ["Context", "Options", "Result", "UnicliError", "call", "command", "run"]

_HOMES = {
    "Context": "pipeline.context",
    "Options": "runner.call",
    "Result": "envelope",
    "UnicliError": "errors",
    "call": "api.calls",
    "command": "pipeline.context",
    "run": "api.calls",
}


def __getattr__(name: str) -> Any:
    """Import on use, so that the command line pays only for what a call needs."""
    from importlib import import_module

    if name == "api":
        return import_module("unicli.api")
    if name == "__version__":
        return import_module("unicli.version").VERSION
    if name not in _HOMES:
        raise AttributeError(f"module 'unicli' has no attribute {name!r}")
    return getattr(import_module(f"unicli.{_HOMES[name]}"), name)
