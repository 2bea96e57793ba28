"""What shows that a table's cell is still in the same column."""

from unicli.tuples import NamedTuple


class Place(NamedTuple):
    #: Hashes of the headings over the cell, and of the label before it.
    labels: tuple[str, ...] = ()
    #: If it is read by its position: how many cells its row has, and the form of its numbers.
    width: int = 0
    form: str = ""

    def __str__(self) -> str:
        """As memory holds it."""
        return " ".join(self.labels) + (f";{self.width};{self.form}" if self.width else "")

    @classmethod
    def parse(cls, text: str) -> "Place":
        labels, width, form = [*text.split(";"), "", ""][:3]
        return cls(tuple(labels.split()), int(width) if width.isdecimal() else 0, form)
