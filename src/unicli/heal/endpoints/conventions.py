"""The usual ways of saying one thing in a request: a search, a filter, an order, a page, a choice of fields.

Each function gives parameters that could stand in for old ones, the likeliest first.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from unicli.heal.endpoints.request import NAMES, is_templated, role_of
from unicli.heal.renames import closest, other_number, respellings, styles, synonyms
from unicli.template.values import to_json, to_text

Named = dict[str, Any]
_OPERATORS = [
    group.split()
    for group in (
        "contains like icontains", "gte min ge from", "lte max le to", "gt after", "lt before", "ne not neq",
        "eq exact in",
    )
]  # fmt: skip
_WITH_OPERATOR = ("{0}_{1}", "{0}__{1}", "{0}:{1}", "{0}[{1}]", "{0}.{1}", "{1}_{0}", "filter[{0}][{1}]")
_DIRECTED = re.compile(r"(?is)(-?)(.+?)(?:[ :,._|](asc|desc)(?:ending)?)?")


def renamed(name: str, written: Any, known: Sequence[str]) -> Iterator[Named]:
    """`known` are names that upstream has used: in an error, a document or its records."""
    role = role_of(name)
    names = [one for one in known if role_of(one) == role and role in NAMES]
    names += [one for one in closest(name, known) if role not in NAMES or role_of(one) not in NAMES][:4]
    bare = name.lstrip("_$")
    names += [bare, *NAMES.get(role, ()), *respellings(name), f"_{bare}"]
    if role not in NAMES:
        names += [*synonyms(bare), f"filter[{bare}]", *_with_other_operator(bare), *_as_reference(bare)]
    for one in dict.fromkeys(names):
        yield from [{one: written}] * (one != name)


def _with_other_operator(name: str) -> Iterator[str]:
    for group in _OPERATORS:
        words = "|".join(group)
        pattern = rf"(?:filter\[)?(.+?)[\]_:.\[]+(?:{words})\]?|(?:{words})_(.+)"
        found = re.fullmatch(pattern, name) or re.fullmatch(pattern, styles(name)[0])
        if found or group is _OPERATORS[-1]:
            field = found[1] or found[2] if found else name
            for operator in group if found else group[:1]:
                yield from (form.format(field, operator) for form in _WITH_OPERATOR)
                yield from (styles(f"{field}_{operator}")[1], styles(f"{operator}_{field}")[1])
            return


def _as_reference(name: str) -> Iterator[str]:
    """`shop` may be `shop_id` or `shopNames`, and the reverse."""
    owner = re.sub(r"_(u?id|name|key|slug)s?$", "", styles(name)[0])
    yield owner
    for key in ("id", "name", "uid", "key", "slug"):
        for one in styles(key if owner == "id" else f"{owner}_{key}")[:2]:
            yield from (one, f"{one}s")


def in_a_body(name: str, written: Any) -> Iterator[Named]:
    """A member of a JSON body that has become a list, or has moved into an object."""
    if not isinstance(written, list):
        yield from ({one: [written]} for one in (name, other_number(name)))
    yield from ({one: {name: written}} for one in ("filter", "filters", "where", "query", "options"))


def searches_in(fields: Sequence[str], written: Any) -> Iterator[Named]:
    """A search of everything that has become a search of one field."""
    for operator in _OPERATORS[0]:
        for field in fields:
            yield from ({form.format(field, operator): written} for form in _WITH_OPERATOR[:5])


def conditions(name: str, written: Any) -> Iterator[Named]:
    """A filter that has become a condition in a language of upstream's."""
    for form in ("{}='{}'", "{} = '{}'", "{}:{}", "{}={}"):
        yield from ({one: form.format(name, written)} for one in ("filter", "filters", "where", "q", "query"))
    yield {"$filter": f"{name} eq '{written}'"}


def revalued(name: str, written: Any, known: Sequence[str], offered: Sequence[str]) -> Iterator[Named]:
    """A fixed value that is spelled in another way, or that names a field which is."""
    if isinstance(written, list) and all(isinstance(one, str) for one in written):
        yield {name: ",".join(written)}
    if isinstance(written, str) and not is_templated(written):
        fresh = re.sub(r"\w+", lambda word: _as_known(word[0], [*known, *offered]), written)
        values = [fresh, *closest(written, offered)[:3], written.lower(), written.upper()]
        values += respellings(written)[:3] if re.fullmatch(r"[A-Za-z][\w-]*", written) else []
        values += offered[:6] if role_of(name) == "order" else []
        yield from ({name: one} for one in dict.fromkeys(values) if one != written)
    elif isinstance(written, str) and re.fullmatch(r"\$\{\{\s*args\.\w+\s*}}", written):
        yield from ({name: f"{written[:-2].rstrip()} | {case}case }}}}"} for case in ("upper", "lower"))
    flag = {"true": 1, "false": 0, "1": "true", "0": "false"}.get(to_text(written))
    yield from [{name: flag}] * (flag is not None and role_of(name) not in NAMES)


def following_fields(old: Named, renames: Mapping[str, str]) -> Named:
    """With the new name of each field that a parameter's name or fixed value has in it."""

    def followed(text: Any) -> Any:
        for name, other in renames.items() if isinstance(text, str) and not is_templated(text) else ():
            text = re.sub(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", other, text)
        return text

    return {followed(name): followed(written) for name, written in old.items()}


def translated(name: str, written: Any, choices: Sequence[Any], known: Sequence[str]) -> Iterator[Named]:
    """An argument's choices, where upstream now has other words for some."""
    words = (one for one in choices if isinstance(one, str) and one not in known)
    if table := {one: near[0] for one in words if (near := closest(one, known))}:
        given = _inner(written)
        yield {name: "${{ (" + to_json(table) + f")[{given}] ?? {given} }}}}"}


def _as_known(word: str, known: Sequence[str]) -> str:
    is_kept = word in known or word.lower() in ("asc", "desc")
    return word if is_kept else next(iter(closest(word, known, least=1)), word)


def orders(old: Named, known: Sequence[str]) -> Iterator[Named]:
    """`old` holds what to sort by, and perhaps the direction."""
    ways = [name for name, one in old.items() if _is_direction(name, one, len(old))]
    name = next((one for one in old if one not in ways), "")
    value = old.get(name)
    if not (found := _DIRECTED.fullmatch(to_text(value[0] if value and isinstance(value, list) else value))):
        return
    field, way = found[2], to_text(old[ways[0]]) if ways else (found[3] or "desc" * bool(found[1]) or "asc")
    field = field if is_templated(field) else _as_known(field, known)
    way = "desc" if name.lower().endswith("desc") else way
    if is_templated(way):
        sign = "${{ " + _inner(way) + " === 'desc' ? '-' : '' }}"
    else:
        way = "desc" if way.lower().startswith("desc") or way in ("-1", "true") else "asc"
        sign = "-" * (way == "desc")
    names = list(dict.fromkeys([name, *(one for one in known if role_of(one) == "order"), *NAMES["order"]]))
    yield from ({one: sign + field} for one in names)
    for one in names[:7]:
        yield from (
            {one: field, other: way} for other in [*ways, "order", *NAMES["direction"]] if other != one
        )
    yield from [{f"{name}_desc": field}] * (way == "desc")
    for separator in ": ,._":
        yield from ({one: f"{field}{separator}{way}"} for one in names)


def _is_direction(name: str, written: Any, among: int) -> bool:
    is_a_way = re.fullmatch(r"(?i)(asc|desc)(ending)?", to_text(written))
    return bool(is_a_way) or role_of(name) == "direction" or (among > 1 and name.strip("_") == "order")


def pages(name: str, written: Any, size: Any, *, from_zero: bool) -> Iterator[Named]:
    """Counted from the other number, or in rows and not in pages, or the reverse."""
    number, rows = _inner(written), _inner(size)
    if role_of(name) == "offset":
        counts = [f"Math.floor({number} / {rows}){more}" for more in (" + 1", "") if size]
        yield from ({one: "${{ " + count + " }}"} for count in counts for one in NAMES["page"])
        return
    start = f"{number} * {rows}" if from_zero else f"({number} - 1) * {rows}"
    yield from ({one: "${{ " + start + " }}"} for one in NAMES["offset"] if size)
    count = f"Number({number}) + 1" if from_zero else f"{number} - 1"
    yield from ({one: "${{ " + count + " }}"} for one in dict.fromkeys([name, *NAMES["page"]]))


def _inner(written: Any) -> str:
    """As an operand."""
    text = to_text(written).strip().removeprefix("${{").removesuffix("}}").strip()
    return text if re.fullmatch(r"[\w.]+", text) else f"({text})"


def asking_for(lost: Sequence[str], kept: Sequence[str]) -> Iterator[Named]:
    """Fields that an answer now holds only on request. `kept` are the others that the adapter reads."""
    for value in dict.fromkeys([",".join(lost), lost[0], other_number(lost[0])]):
        yield from ({name: value} for name in NAMES["expand"])
    yield from ({name: ",".join([*kept, *lost])} for name in NAMES["fields"])
    for name in (*styles(f"include_{lost[0]}")[:2], f"with_{lost[0]}", "full", "verbose", "details"):
        yield {name: "true"}
