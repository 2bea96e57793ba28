"""When names say that a candidate is another thing, however much its values look the part."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice, takewhile

from unicli.heal.html.page import names
from unicli.heal.html.page.row_group import RowGroup
from unicli.heal.html.page.selection import Selection
from unicli.heal.html.page.tree import Node
from unicli.values import vocabulary
from unicli.values.words import standard_words


def _stems(words: Iterable[str]) -> frozenset[str]:
    return frozenset().union(*map(names.words, words))


_FORMER = _stems(vocabulary.FORMER)
_CHARGES = _stems(vocabulary.CHARGES)
_ROLES = _stems(vocabulary.ROLES)
_UNITS = _stems(f"in {unit}" for unit in vocabulary.UNITS | vocabulary.CURRENCIES)
_SYNONYMS = [*map(_stems, vocabulary.SYNONYMS)]
#: Beside a field's name, these say how it is shown or that it is the one in force.
_NEUTRAL = _stems(vocabulary.NEUTRAL) | names.words(
    "value text label name title info field meta item count number url date time "
    "now new final actual sale product card tile entry listing row cell col column box block tag link line"
)
#: Names of the boxes that show other things than the one that a page is about.
_OTHER_THINGS = names.words("related similar recommended suggested sponsored trending upsell")
_NUMERIC = 0.5
_ANCESTORS = 6
#: A heading is a list's own when no more text than this stands between them.
_INTRODUCTION = 100


def refusal(name: str, old: Selection, new: Selection, *, is_proven: bool, in_rows: bool) -> str:
    """The rule that `new` breaks, if any. It `is_proven` by equal values in the same records."""
    known = names.words(name) | old.words | _label_words(old)
    own = new.words | (_label_words(new) if new.is_labelled else frozenset())
    if not is_proven and known & _ROLES and own & _ROLES and not own & known & _ROLES:
        return "another role"
    around = (new.words | new.surroundings) - known - old.surroundings
    if not (in_rows or is_proven) and around & _OTHER_THINGS:
        return "another thing's"
    if not in_rows and old.shape.digits <= _NUMERIC:
        # The text of a whole page has too many classes for one more word to mean anything.
        return ""
    gained = own - known - old.surroundings
    said = gained | (_label_words(new) - known)
    if (said & _FORMER or new.has_struck) and not (known & _FORMER or old.has_struck):
        return "a former value"
    if is_proven:
        return ""
    if old.shape.digits > _NUMERIC and ((said & _CHARGES and not known & _CHARGES) or gained & _UNITS):
        return "a charge or another unit"
    narrowing = gained - _NEUTRAL - new.surroundings - _prefixes(new.nodes[0])
    return "a narrower name" if narrowing and own & known and not _keeps_a_name(old, new) else ""


def is_named_otherwise(name: str, old: Selection, new: Selection) -> bool:
    """Whether the name of `new` has a word that the field never went by, as `api` in `api-url`."""
    known = names.words(name) | old.words | _label_words(old)
    known = known.union(old.surroundings, *(group for group in _SYNONYMS if group & known))
    outer = new.nodes[0].layers[0]
    named = outer if new.words else outer.parent or outer
    own = new.words | named.words | (_label_words(new) if new.is_labelled else frozenset())
    return bool(own.difference(known, _NEUTRAL, _prefixes(named), named.parent.words if named.parent else ()))


def are_synonyms(old: Selection, new: Selection) -> bool:
    was, now = (each.words | _label_words(each) for each in (old, new))
    return any(group & was and group & now for group in _SYNONYMS)


def is_aside(old: RowGroup, new: RowGroup, *, moved: bool = True) -> bool:
    """Whether the rows of `new` stand at the side of the page, as `old` did not, and show other records."""
    before = _side_marks(old.rows[0])
    ends = new.rows[0], new.rows[-1]
    is_apart = all(_side_marks(row) - before for row in ends)
    if moved and ends[0].veiled and (heading := _heading(ends[0])):
        # A veiled heading cannot be read, so any new one may say "You may also like".
        is_apart |= heading.tag != "h1" and heading.text not in old.page.runs
    return is_apart and len(old.same_records(new)) * 2 < len(old.rows)


def _side_marks(row: Node) -> set[str]:
    """What says that `row` is not the page's subject: its region, the names around it and its heading."""
    around = takewhile(lambda node: node.tag not in ("main", "body"), islice(row.ancestors(), _ANCESTORS))
    boxes = [row, *around]
    texts = [names.authored(name) for box in boxes for name in (*box.classes, box.attrs.get("id", ""))]
    if not row.veiled:
        texts += (box.attrs.get("aria-label", "") for box in boxes[1:])
        # The page's own title may say "Popular", or quote any query.
        if (heading := _heading(row)) and heading.tag != "h1":
            texts.append(heading.text)
    found = {word for text in texts for word in standard_words(text)}
    return found & (vocabulary.ASIDES | {"like"}) | ({"region"} if row.marginal else set())


def _heading(row: Node) -> Node | None:
    """The heading of the list that `row` is in."""
    outer = row.layers[0]
    siblings: Sequence[Node] = outer.parent.children if outer.parent else [outer]
    first = next(node for node in siblings if node.signature == outer.signature)
    heading = first.heading
    return heading if heading and first.offset - heading.offset - heading.size < _INTRODUCTION else None


def _label_words(selection: Selection) -> frozenset[str]:
    return frozenset() if selection.nodes[0].veiled else names.words(selection.label)


def _keeps_a_name(old: Selection, new: Selection) -> bool:
    """Whether the element still has a whole name that it had, so that a further class narrows nothing."""
    was, now = (
        {names.words(names.authored(mark)) for layer in each.layers for mark in layer.signature[1:]}
        for each in (old, new)
    )
    return any(was & now) or (old.is_labelled and old.label == new.label)


def _prefixes(node: Node) -> set[str]:
    """The words that several of its neighbours' names share, as `book` in `book-title` and `book-price`."""
    parent = node.layers[0].parent
    nearby = parent.children[: _ANCESTORS * 2] if parent else []
    counts = Counter(word for words in {each.words for each in nearby} for word in words)
    return {word for word, count in counts.items() if count > 1}
