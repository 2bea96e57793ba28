"""The entry point. It readies the process, and only then imports the rest."""

import gc
import os
import sys

from unicli.built_ins import BUILT_IN
from unicli.cli.bundles import Bundles

_LONG_RUNNING = ("mcp", "check", "evolve", "eval")
#: At Python's 700, those spend a tenth of their time on walking what they hold.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main() -> None:
    # A call is short and makes few cycles, so collecting them and tearing down would be time lost.
    if not any(word in _LONG_RUNNING for word in sys.argv):
        gc.disable()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    command = sys.argv[1] if sys.argv[1:] and sys.argv[1] in BUILT_IN else "call"
    sys.meta_path.insert(0, bundles := Bundles(os.path.dirname(__file__), command))
    from unicli.cli.stand_ins import import_standard_modules

    import_standard_modules(command)
    from contextlib import suppress

    from unicli.cli.dispatch import execute
    from unicli.errors import Interrupted
    from unicli.threads import fit_address_space

    _treat_termination_as_ctrl_c()
    fit_address_space()
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # the caller has closed it
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
    status = Interrupted.exit_code
    with suppress(KeyboardInterrupt):  # a second Ctrl-C
        status = execute(sys.argv[1:])
        with suppress(OSError, ValueError, MemoryError):
            sys.stdout.flush()
            sys.stderr.flush()
            bundles.save()
    os._exit(status)


def _treat_termination_as_ctrl_c() -> None:
    """So that programs and temporary files are cleaned up then too. `signal` itself is slow to import."""
    import _signal  # type: ignore[import-not-found]

    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
        if hasattr(_signal, name) and _signal.getsignal(getattr(_signal, name)) == _signal.SIG_DFL:
            _signal.signal(getattr(_signal, name), _signal.default_int_handler)
