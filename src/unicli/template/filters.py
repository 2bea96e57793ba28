"""The pipe filters. Each takes one value and the filter's arguments; a missing value arrives as None."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from urllib.parse import quote

from unicli.hints import Any
from unicli.template.paths import length_of
from unicli.template.sizes import check_text
from unicli.template.values import to_json, to_number, to_text, to_texts
from unicli.values.html_text import ENTITY, character_of, one_line, unescape

_LAYERS_OF_ESCAPING = 4
#: Uni-CLI's rows have these entities as ASCII.
_PLAIN_PUNCTUATION = {
    "hellip": "...",
    "mdash": "-",
    "ndash": "-",
    "lsquo": "'",
    "rsquo": "'",
    "ldquo": '"',
    "rdquo": '"',
}


def _default(value: Any, fallback: Any = "") -> Any:
    return fallback if value is None or value == "" else value


def _join(value: Any, separator: Any = ", ") -> str:
    if type(value) is not list:
        return to_text(value)
    check_text(len(value) * len(separator := to_text(separator)))
    return str(separator.join(to_texts(value)))


def _join_each(values: list[Any], *separators: list[Any]) -> list[str]:
    """Lists of texts with one separator, as they nearly always are, need no look at each element."""
    separator = separators[0][0] if separators and values else ", "
    is_shared = type(separator) is str and all(one.count(separator) == len(values) for one in separators)
    if is_shared:
        with suppress(TypeError):
            sizes = list(map(list.__len__, values))
            check_text((sum(sizes) - len(sizes) + sizes.count(0)) * len(separator))
            return list(map(separator.join, values))
    return list(map(_join, values, *separators))


def _split(value: Any, separator: Any = ",") -> list[str]:
    text, separator = to_text(value), to_text(separator)
    return text.split(separator) if separator else list(text)


def _element(position: int) -> Callable[[Any], Any]:
    return lambda value: (value[position] if value else None) if type(value) is list else value


def _unique(value: Any) -> Any:
    return list({to_json(element): element for element in value}.values()) if type(value) is list else value


def _sequence(value: Any) -> Sequence[Any]:
    return value if type(value) is list else to_text(value)


def _slice(value: Any, start: Any = 0, end: Any = None) -> str:
    """Positions count UTF-16 units, as in JavaScript. Half a character at either end is dropped."""
    text, first, last = to_text(value), _integer(start), None if end is None else _integer(end)
    if text.isascii():
        return text[first:last]
    return text.encode("utf-16-le", "surrogatepass")[2 * first : last and 2 * last].decode(
        "utf-16-le", "ignore"
    )


def _length(value: Any) -> int:
    return length_of(_sequence(value))


def _truncate(value: Any, length: Any = 100) -> str:
    text = to_text(value)
    return _slice(text, 0, length) + "..." if _length(text) > _integer(length) else text


def decode_entities(text: str, *, but: Collection[str] = ()) -> str:
    """Feeds escape text that is already escaped, so this goes through several layers."""

    def decode(entity: re.Match[str]) -> str:
        character = _PLAIN_PUNCTUATION.get(entity[1]) or character_of(entity)
        return entity[0] if character in but else character

    for _ in range(_LAYERS_OF_ESCAPING if "&" in text else 0):
        text, found = re.subn(ENTITY, decode, text)
        if not found:
            break
    return text


def strip_html(value: Any) -> str:
    """Entities come first because feeds carry their markup escaped."""
    return one_line(decode_entities(to_text(value)))


def _slugify(value: Any) -> str:
    from unicodedata import normalize

    unaccented = re.sub("[\u0300-\u036f]", "", normalize("NFKD", to_text(value).lower()))
    return re.sub("[^a-z0-9]+", "-", unaccented).strip("-")


def sanitize(value: Any) -> str:
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", to_text(value)).strip(" .") or "download"


def basename(value: Any) -> str:
    text = to_text(value)
    url = re.match(r"\w+://[^/?#]*([^?#]*)", text)
    return (url[1] if url else text).rpartition("/")[2]


def _extension(value: Any) -> str:
    stem, _, extension = basename(value).rpartition(".")
    return extension if stem else ""


def _float(value: Any) -> int | float:
    return to_number(value, prefix=True) or 0


def _integer(value: Any) -> int:
    return value if type(value) is int else int(_float(value))


def _round(number: int | float) -> int:
    return number if isinstance(number, int) else math.floor(number + 0.5)


def _numeric(operation: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda value: operation(to_number(value) or 0)


def _date_iso(value: Any) -> str:
    epoch = to_number(value)
    if epoch is None or not 0 < epoch < 2.5e14:
        return ""
    milliseconds = int(epoch * 1000 if epoch < 1e12 else epoch)
    if milliseconds >= 2.5e14:
        return ""
    import datetime

    moment = datetime.datetime(1970, 1, 1) + datetime.timedelta(milliseconds=milliseconds)
    return moment.isoformat(timespec="milliseconds") + "Z"


def _date(value: Any, formats: Any = None, language: Any = None, zone: Any = None) -> str | None:
    from unicli.values.dates import read_date

    if not (text := to_text(value).strip()):
        return None
    written = to_texts(formats) if type(formats) is list else [to_text(formats)] if formats else []
    return read_date(text, written, to_text(language), to_text(zone))


def _replace(values: list[Any], *arguments: list[Any]) -> list[Any]:
    """The pattern is a JavaScript one, so the engine applies it, to the whole column at once."""
    from unicli.template.engine import each_text

    rows = list(zip(*map(to_texts, (values, *arguments)), strict=True))
    return each_text("([text, pattern, by]) => text.replace(new RegExp(pattern, 'g'), by ?? '')", rows)


def _each(function: Callable[..., Any]) -> Callable[..., list[Any]]:
    return lambda *columns: list(map(function, *columns))


#: By name: a function from a column of values and columns of arguments to a column, and how many arguments
#: it takes at most. docs/filters.md is made from the comments, and shows what each example gives.
FILTERS: dict[str, tuple[Callable[..., list[Any]], int]] = {
    #: `default(x)`: `x` in place of null, a missing value or empty text.
    #: >>> '' | default('none')
    "default": (_each(_default), 1),
    #: `join(separator)`: A list as text. The separator is `, ` unless given.
    #: >>> [1, 2] | join
    "join": (_join_each, 1),
    #: `split(separator)`: Text as a list. The separator is `,` unless given.
    #: >>> 'a;b' | split(';') | json
    "split": (_each(_split), 1),
    #: `first`: A list's first element. Any other value stays as it is.
    #: >>> [1, 2] | first
    "first": (_each(_element(0)), 0),
    #: `last`: A list's last element. Any other value stays as it is.
    #: >>> [1, 2] | last
    "last": (_each(_element(-1)), 0),
    #: `unique`: A list without repeats.
    #: >>> [1, 2, 1] | unique
    "unique": (_each(_unique), 0),
    #: `length`: The length of a list, or else of the text.
    #: >>> 'dune' | length
    "length": (_each(_length), 0),
    #: `reverse`: A list, or else the text, backwards.
    #: >>> [1, 2] | reverse
    "reverse": (_each(lambda value: _sequence(value)[::-1]), 0),
    #: `keys`: An object's keys, and an empty list for any other value.
    #: >>> {a: 1, b: 2} | keys
    "keys": (_each(lambda value: list(value) if type(value) is dict else []), 0),
    #: `json`: Compact JSON.
    #: >>> {a: 'x'} | json
    "json": (_each(to_json), 0),
    #: `str`: The value as text.
    #: >>> 12 | str | json
    "str": (to_texts, 0),
    #: `lowercase`: The text in lower case.
    #: >>> 'Dune' | lowercase
    "lowercase": (_each(lambda value: to_text(value).lower()), 0),
    #: `uppercase`: The text in upper case.
    #: >>> 'Dune' | uppercase
    "uppercase": (_each(lambda value: to_text(value).upper()), 0),
    #: `trim`: Text without white space at its ends.
    #: >>> ' a ' | trim
    "trim": (_each(lambda value: to_text(value).strip()), 0),
    #: `urlencode`: Text escaped as one URL component.
    #: >>> 'a/b c' | urlencode
    "urlencode": (_each(lambda value: quote(to_text(value), safe="!'()*", errors="replace")), 0),
    #: `slice(start, end)`: A part of the text. A list becomes text first.
    #: >>> 'abcdef' | slice(1, -1)
    "slice": (_each(_slice), 2),
    #: `truncate(length)`: The text cut to that length, 100 unless given, with `...` added.
    #: >>> 'abcdef' | truncate(3)
    "truncate": (_each(_truncate), 1),
    #: `replace(pattern, with)`: The text with every match of a regular expression replaced.
    #: >>> 'a1 b2' | replace(/(\d)/, '<$1>')
    "replace": (_replace, 2),
    #: `strip_html`: The text of HTML, as `html_text` gives it, but entities are decoded first, so escaped
    #: markup goes too.
    #: >>> '<b>R&amp;D</b>' | strip_html
    "strip_html": (_each(strip_html), 0),
    #: `html_text`: The text of HTML, on one line. Blocks and `<br>` part words, and scripts, styles and
    #: templates are left out. Escaped markup stays.
    #: >>> '<b>Vec&lt;T&gt;</b>' | html_text
    "html_text": (_each(lambda value: one_line(to_text(value))), 0),
    #: `unescape`: The text with its entities decoded.
    #: >>> 'Vec&lt;T&gt;' | unescape
    "unescape": (_each(lambda value: unescape(to_text(value))), 0),
    #: `slugify`: Lower-case ASCII with hyphens.
    #: >>> 'Café au lait!' | slugify
    "slugify": (_each(_slugify), 0),
    #: `sanitize`: A safe file name, or `download` if nothing is left.
    #: >>> 'a/b?.txt' | sanitize
    "sanitize": (_each(sanitize), 0),
    #: `basename`: The last segment of a URL or path.
    #: >>> 'https://example.com/a/b.png?v=1' | basename
    "basename": (_each(basename), 0),
    #: `ext`: The extension of a URL or path.
    #: >>> 'a/b.png' | ext
    "ext": (_each(_extension), 0),
    #: `int`: The whole number that the text begins with, or 0.
    #: >>> '12.7 kg' | int
    "int": (_each(_integer), 0),
    #: `float`: The number that the text begins with, or 0.
    #: >>> '12.7 kg' | float
    "float": (_each(_float), 0),
    #: `abs`: The absolute value, or 0 for what is not a number.
    #: >>> -3 | abs
    "abs": (_each(_numeric(abs)), 0),
    #: `round`: The nearest whole number. A half goes up.
    #: >>> 2.5 | round
    "round": (_each(_numeric(_round)), 0),
    #: `ceil`: The number rounded up.
    #: >>> 2.1 | ceil
    "ceil": (_each(_numeric(math.ceil)), 0),
    #: `floor`: The number rounded down.
    #: >>> 2.9 | floor
    "floor": (_each(_numeric(math.floor)), 0),
    #: `date(format, language, zone)`: A written date as ISO 8601. The call fails if it does not fit the
    #: format.
    #: >>> '3. Mai 2024' | date('%d. %B %Y', 'de')
    "date": (_each(_date), 3),
    #: `date_iso`: Epoch seconds (below 1e12) or milliseconds as ISO 8601 in UTC, and otherwise empty text.
    #: >>> 86400 | date_iso
    "date_iso": (_each(_date_iso), 0),
}
