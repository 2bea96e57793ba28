"""What relocation answers: a change with its evidence, or a refusal with a shortlist."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from unicli.formats.extract import Field
from unicli.heal.data.conversions import Conversion


class Option(NamedTuple):
    """A place that came close. Its selector works today, but may rest on positions or generated names."""

    selector: str
    sample: str


class SelectorChange(NamedTuple):
    selector: str
    confidence: float
    evidence: str


class FieldChange(NamedTuple):
    field: Field
    confidence: float
    evidence: str


class NoMatch(NamedTuple):
    reason: str
    shortlist: tuple[Option, ...] = ()
    #: For a field: a candidate that is more likely than not, and so is worth a draft.
    guess: FieldChange | None = None


class Confirmed(NamedTuple):
    """A field's change as examples give it, which may take more than a field can say."""

    field: Field
    confidence: float
    evidence: str
    #: What a later step must do to the value: convert it, or join the values of `parts` to it.
    conversion: Conversion | None = None
    parts: Sequence[Field] = ()
    joint: str = ""
    #: Why the change is a guess, which a person should look at.
    caveat: str = ""


class Relocation(NamedTuple):
    #: None when the container still finds the rows.
    container: SelectorChange | NoMatch | None
    changes: dict[str, FieldChange]
    unresolved: dict[str, NoMatch]
    #: Only the first `rows_seen` of today's `rows` had a say in the choice.
    rows_seen: int
    rows: int
    #: The rest of those `changes` that come from examples.
    confirmed: Mapping[str, Confirmed] = {}
    #: Whether new rows hold the remembered records in another order, as another view of them may.
    is_reordered: bool = False
    #: Why the new rows are a guess, which a person should look at.
    caveat: str = ""

    def confirming(self, name: str, change: Confirmed) -> "Relocation":
        return self._replace(
            changes={**self.changes, name: FieldChange(*change[:3])},
            confirmed={**self.confirmed, name: change},
            unresolved={other: gap for other, gap in self.unresolved.items() if other != name},
        )


class SuggestedList(NamedTuple):
    container: str
    fields: dict[str, Field]
    rows: int
