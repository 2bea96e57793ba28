"""The rules by which a column is another field, however well it would score."""

from unicli.heal.data import conversions, names, patterns
from unicli.heal.data.evidence import Comparison
from unicli.heal.data.table import Column, Table
from unicli.values import vocabulary

#: Whole numbers up to this may be marks on a scale, and no count.
_TOP_MARK = 10


def refusal(old: Column, new: Column, values: Comparison, today: Table, *, most_names_stayed: bool) -> str:
    """The rule that `new` breaks, if any. Most give way to equal values in the same records."""
    was, now, found = old.name, new.name, values.agreement
    lost, gained = names.difference(was, now)
    if old.style != "flag" and vocabulary.FORMER & {*now.weights} and not vocabulary.FORMER & {*was.weights}:
        return "a former value"
    if names.are_opposed(was, now) and not (found.proves and found.equal >= 3):
        return "an opposite"
    if found.holds and found.is_telling:
        return ""
    if (lost | gained) & vocabulary.QUALIFIERS or gained & vocabulary.ASIDES:
        return "a qualifier"
    if old.style == "number" and gained & vocabulary.CHARGES:
        return "a charge"
    if old.style == "number" and gained & (vocabulary.UNITS | vocabulary.CURRENCIES):
        return "" if values.conversion or found.holds else "another unit"
    if names.is_by_another(was, now):
        return "another role"
    # Any two flags agree on a few records.
    if found.holds and old.style != "flag":
        return ""
    if most_names_stayed and names.are_unrelated(was, now):
        return "a stranger"
    if _is_narrower(old, new, today):
        return "a narrower name"
    if not values.obstacle and patterns.is_another_sort(old, values.restored):
        return "another sort of value"
    return "another quantity" if _is_another_quantity(old, new) else ""


def _is_narrower(old: Column, new: Column, today: Table) -> bool:
    """Whether the new name says all that the old one did and more, as `member_price` and `price_drop` do."""
    added, leaf = names.added_words(old.name, new.name), new.name.leaf
    if not added or old.name.leaf == ("id",):
        return False
    if added == {leaf[0]}:
        # A prefix that other fields have too names the record, as in `book_title` and `book_price`.
        sharers = sum(each.name.leaf[:1] == leaf[:1] != each.name.leaf for each in today.leaves)
        return sharers < max(2, len(today.leaves) / 5)
    # A word at the end only spells the name out, if the values are the remembered words.
    return added != {leaf[-1]} or old.style == "number" or old.distinct.isdisjoint(new.distinct)


def _is_another_quantity(old: Column, new: Column) -> bool:
    """Whether they are two numbers about one thing: `rating_count` may be `ratings`, but is not `rating`."""
    if old.style != "number" or not old.name.core & new.name.core or conversions.is_moment(old):
        return False
    if old.name.is_tally == new.name.is_tally:
        differ = names.differ_in_head(old.name, new.name) or names.differ_in_modifier(old.name, new.name)
        return differ and "id" not in old.name.leaf
    thing = new if old.name.is_tally else old
    return thing.fractional or (thing is old and not old.name.is_plural and max(old.numbers) <= _TOP_MARK)
