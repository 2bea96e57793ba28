"""One good run as memory keeps it, for `heal` to compare with today.

A public run is kept as its responses, from which a replay gives what each step read. A private one is kept as
what each step read, veiled; and one too large to keep whole, as the first rows of that.
"""

from collections.abc import Mapping
from pathlib import Path

from unicli import limits
from unicli.adapter.steps import walk
from unicli.hints import Any
from unicli.pipeline.state import Run
from unicli.template.values import to_json
from unicli.tuples import NamedTuple
from unicli.world.tape import Exchange, read_tape, write_tape

_VERSION = 1
_HEADER = {"args": (dict, None), "adapter_sha256": str, "inputs": dict, "is_veiled": bool, "secrets": [str]}
_ROWS_OF_LARGE_RUNS = 40


class Snapshot(NamedTuple):
    #: None where memory may hold no values.
    args: Mapping[str, Any] | None
    #: The adapter's hash at the time.
    adapter_sha256: str
    #: Empty if the run was private or too large.
    exchanges: list[Exchange]
    #: What each step read, by `Run.label`, when there are no exchanges to replay.
    inputs: Mapping[str, Any]
    is_veiled: bool
    #: The placeholders of the run's secrets, which a replay needs.
    secrets: list[str]


def write_snapshot(path: Path, run: Run, veil_key: bytes | None) -> None:
    exchanges = run.world.exchanges
    is_whole = veil_key is None and run.world.fits_a_snapshot
    inputs = {} if is_whole else _step_inputs(run, veil_key)
    header = {
        "args": None if veil_key else run.secrets.mask(dict(run.args)),
        "adapter_sha256": run.adapter.sha256,
        "inputs": inputs if len(to_json(inputs)) <= limits.MEMORY_SNAPSHOT_BYTES else {},
        "is_veiled": veil_key is not None,
        "secrets": run.secrets.placeholders,
    }
    write_tape(
        path, _VERSION, header, [one.masked(run.secrets) for one in exchanges if is_whole], durable=False
    )


def read_snapshot(path: Path) -> Snapshot:
    header, exchanges = read_tape(path, _VERSION, _HEADER)
    return Snapshot(exchanges=exchanges, **{key: header[key] for key in _HEADER})


def _step_inputs(run: Run, veil_key: bytes | None) -> dict[str, Any]:
    """What the run's steps read, by label: cut short, and veiled if there is a key."""
    from unicli.contract.inputs import comparable
    from unicli.contract.veil import Veil

    veil = Veil(veil_key) if veil_key else None
    inputs = {run.label(step): comparable(step, run, veil) for step in walk(run.adapter.steps)}
    return {
        label: data if veil else _first_rows(data, run) for label, data in inputs.items() if data is not None
    }


def _first_rows(data: Any, run: Run) -> Any:
    if isinstance(data, dict):
        return {run.secrets.mask_data(key): _first_rows(member, run) for key, member in data.items()}
    if isinstance(data, list):
        return [_first_rows(element, run) for element in data[:_ROWS_OF_LARGE_RUNS]]
    return run.secrets.mask_data(data)
