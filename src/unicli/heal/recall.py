"""What each step read in the last good run."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from unicli.adapter.steps import walk
from unicli.contract.inputs import comparable
from unicli.contract.memory import Memory
from unicli.contract.snapshot import Snapshot
from unicli.contract.veil import Veil
from unicli.errors import KeyPath
from unicli.runner.attempt import Attempt
from unicli.runner.replay import replay_snapshot


class GoodRun(NamedTuple):
    #: By the key path of the step, in the form of `contract.inputs.comparable`.
    inputs: Mapping[KeyPath, Any]
    #: Set when those are veiled: today's must then be veiled alike before the two are compared.
    veil: Veil | None
    #: The run itself, where memory keeps values.
    replayed: Attempt | None
    #: Whether that run had today's arguments.
    is_same_call: bool = False


def recall(failing: Attempt, memory: Memory) -> GoodRun | None:
    """From the run with the same arguments, or else from the newest that the adapter can read."""
    same = memory.snapshot(failing.run.args)
    for snapshot in _in_order(same, memory, failing.run.adapter.sha256):
        if found := _from_snapshot(snapshot, failing, memory):
            return found._replace(is_same_call=snapshot is same or snapshot.args == failing.run.args)
    return None


def _in_order(same: Snapshot | None, memory: Memory, adapter_sha256: str) -> Iterator[Snapshot]:
    """Those that this very adapter made come first: after a rollback, the newest are the patch's."""
    if same and same.adapter_sha256 == adapter_sha256:
        yield same
    yield from sorted(
        filter(None, [same, *memory.snapshots()]), key=lambda one: one.adapter_sha256 != adapter_sha256
    )


def _from_snapshot(snapshot: Snapshot, failing: Attempt, memory: Memory) -> GoodRun | None:
    adapter = failing.run.adapter
    steps = list(walk(adapter.steps))
    if not snapshot.exchanges:
        inputs = {step.at: snapshot.inputs.get(failing.run.label(step)) for step in steps}
        veil = Veil(memory.key) if snapshot.is_veiled else None
        # Of a program's plain text memory keeps nothing, but its complaints and the rows' marks still serve.
        return GoodRun(inputs, veil, None) if snapshot.inputs or adapter.programs else None
    then = replay_snapshot(adapter, snapshot, Memory.blank())
    if then.error or not then.rows:
        return None
    return GoodRun({step.at: comparable(step, then.run) for step in steps}, None, then)
