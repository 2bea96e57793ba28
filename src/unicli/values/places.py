"""What shows that a table's cell is still in the same column."""

from unicli.tuples import NamedTuple


class Place(NamedTuple):
    #: Hashes of the headings over the cell, and of the label before it.
    labels: tuple[str, ...] = ()
    #: If it is read by its position: how many cells its row has, and the form of its numbers.
    width: int = 0
    form: str = ""
    #: A hash of the unit that its heading states.
    unit: str = ""

    def __str__(self) -> str:
        """As memory holds it."""
        return ";".join([" ".join(self.labels), str(self.width or ""), self.form, self.unit]).rstrip(";")

    @classmethod
    def parse(cls, text: str) -> "Place":
        labels, width, form, unit = f"{text};;;".split(";")[:4]
        return cls(tuple(labels.split()), int(width) if width.isdecimal() else 0, form, unit)
