"""What a check reports."""

from unicli.errors import KeyPath
from unicli.hints import Any
from unicli.pipeline.readings import Reading, ReadingKey
from unicli.tuples import NamedTuple


class Finding(NamedTuple):
    """One way in which a run contradicts its contract or its memory."""

    field: str
    #: One word for the kind of contradiction; docs/drift.md lists them.
    problem: str
    message: str
    expected: str
    found: Any
    at: KeyPath
    source: str = ""
    #: The reading that it is about, if it is about one.
    key: ReadingKey | None = None
    #: One that is not certain is a warning.
    is_certain: bool = True
    #: Whether a remembered call, made again, can settle it.
    is_open: bool = False
    #: Whether it is not even a warning, unless such a call bears it out.
    is_quiet: bool = False
    #: Whether such a call has borne it out.
    is_confirmed: bool = False
    #: The column, or `LIST`, if it is about values and not about shapes.
    values_of: str | None = None
    #: Whether it would be certain, had the adapter not been edited.
    is_excused: bool = False

    def quiet(self) -> "Finding":
        return self._replace(is_certain=False, is_open=True, is_quiet=True)


def finding_about(reading: Reading, problem: str, what: str, expected: str, certain: bool = True) -> Finding:
    subject = f"`{reading.source or reading.column}`"
    if reading.column and reading.source:
        subject += f", which fills `{reading.column}`,"
    field, message = reading.column or reading.source, f"{subject} {what}"
    return Finding(
        field, problem, message, expected, reading.example, reading.at, reading.source, reading.key, certain
    )


def times(power: float) -> str:
    """A factor, given as its power of ten, in words."""
    factor = float(f"{10 ** min(abs(power), 300):.3g}")
    return (
        f"{factor:,g} times"
        if power > 0
        else f"1/{factor:,g} of"
        if factor >= 10
        else f"{1 / factor:.2g} times"
    )
