"""What the gate holds against a candidate's rows."""

from typing import NamedTuple


class Objection(NamedTuple):
    message: str
    #: Otherwise upstream may simply have moved on, which leaves the candidate unproven and not disproved.
    is_certain: bool = True
