"""A step's request as the adapter writes it, and the values that its templates had in this call."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote, unquote_plus, urlsplit

from unicli.adapter.steps import Step, leaves, strings_in
from unicli.errors import KeyPath
from unicli.heal.endpoints.spelling import as_json
from unicli.pipeline.state import State
from unicli.pipeline.steps.http import fans_out
from unicli.template.syntax import OPEN, Hole, parse_template
from unicli.template.urls import escape_in_url
from unicli.template.values import to_text
from unicli.world.addresses import origin_of

#: While a URL is cut into its parts, each template in it is one private-use character from here on.
_FIRST_MARK = 0xF0000
_MARK = re.compile("[\U000f0000-\U000ffffd]")
_ENCODING = r"\|\s*urlencode\b|\bencodeURI(Component)?(?=\()"
_AS_JSON = r"\|\s*json\s*}}$"
_USUAL_NAMES = {
    "term": "q query search term keyword keywords text s terms search_term searchTerm search_query kw wd k",
    "size": """limit per_page page_size pageSize perPage size count max_results maxResults _limit _per_page
        page[size] page[limit] first take max top $top rows n num hitsPerPage ps""",
    "page": "page _page p page_number pageNumber page[number] pageIndex page_no page_num pn pg",
    "offset": "offset skip start _start from page[offset] $skip startIndex start_at",
    "cursor": """cursor after page_token pageToken next next_token nextToken continuation continuation_token
        starting_after next_cursor start_cursor page[after] page[cursor] marker _next""",
    "order": "sort order_by sort_by orderBy sortBy ordering order _sort $orderby sort_field sort_desc",
    "direction": "direction dir sort_order sortOrder sort_dir sort_direction sortDirection order_direction",
    "fields": "fields select _fields $select attributes columns properties attributesToRetrieve",
    "expand": "include expand embed _embed _expand $expand with populate includes extra _extra",
}
#: For each role that a parameter can have, its usual names, the commonest first.
NAMES = {role: names.split() for role, names in _USUAL_NAMES.items()}


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


_ROLES = {_bare(name): role for role, names in NAMES.items() for name in names}


def role_of(name: str) -> str:
    """The same for parameter names that mean the same, such as `limit` and `per_page`."""
    if re.search(r"(?:^id|_id|-id|Id|ID)$", name):
        return "id"
    return _ROLES.get(_bare(name), _bare(name))


class Binding(NamedTuple):
    """One `${{ }}` of the request."""

    source: str
    value: str
    #: path, query or body
    part: str
    #: Of the parameter that holds it, and of what it reads.
    roles: frozenset[str]
    #: Each as a root and a name, such as `("args", "query")`.
    reads: tuple[tuple[str, str], ...]

    @property
    def plain(self) -> str:
        """The source for a place that does its own escaping."""
        return re.sub(_AS_JSON, "}}", _unescaping(self.source))

    def is_in(self, text: str) -> bool:
        forms = self.source, _unescaping(self.source), self.plain, as_json(self.plain)
        return any(form in text for form in forms)


class Slot(NamedTuple):
    """A query parameter, or a leaf of the body."""

    written: Any
    value: str


class StepRequest:
    def __init__(self, step: Step, state: State) -> None:
        self.step, self._state = step, state
        self._scope = state.scope(state.data if fans_out(step, state.data) else None)
        self._holes: list[str] = []
        self.bindings: list[Binding] = []
        marked = "".join(self._marked(*part) for part in _parts(str(step.config["url"]))).strip()
        found = re.fullmatch(rf"(?s)(\w+://[^/?]*|{_MARK.pattern}?)([^?#]*)\??([^#]*).*", marked)
        assert found
        #: The URL's start, such as an origin or `${{ base }}`, its path and its query.
        self.start, self.path, self.query = map(self._unmarked, found.groups())
        self.fixed_path = _MARK.sub(" ", found[2])
        self.start_value = self._rendered(self.start)
        self.url = state.texts(step.config["url"], (), self._scope, escape_in_url)[0].strip()
        self._bind(self.path, "path", "")
        pairs = (piece.partition("=") for piece in found[3].split("&") if piece)
        inline = {self._unmarked(unquote_plus(k)): self._unmarked(unquote_plus(v)) for k, _, v in pairs}
        #: Whether a template makes the query's names or separators, and not only its values.
        self.builds_its_query = any(map(is_templated, inline)) or any(
            "&" in source.replace("&&", "") for source, hole in _parts(self.query) if hole
        )
        self.params = {
            name: self._slot(_plain(written), "query", name)
            for name, written in {**inline, **step.config.get("params", {})}.items()
        }
        self.body = {
            at: self._slot(written, "body", name_at(at))
            for at, written in (() if step.payload is None else leaves(step.payload))
        }

    @property
    def starts_with_base(self) -> bool:
        return bool(re.fullmatch(r"\$\{\{\s*base\s*}}", self.start))

    def choices_of(self, written: Any) -> Sequence[Any]:
        """Those of the argument that a parameter is, if it is one."""
        found = re.fullmatch(r"\$\{\{\s*args\.(\w+)\s*}}", to_text(written))
        argument = self._state.run.adapter.arguments.get(found[1]) if found else None
        return argument.choices if argument else ()

    def split(self, origin: str, path: str) -> tuple[str, str]:
        """How to write the start of a URL that lies outside the present start, and the path after that."""
        adapter = self._state.run.adapter
        if not self.starts_with_base or adapter.has_own_base or origin != origin_of(self.start_value):
            return origin, path
        # The site's `base` is another for each user and profile, so the way leads up from it.
        base, wanted = urlsplit(self.start_value).path.split("/"), path.split("/")
        shared = max(n for n in range(len(base) + 1) if base[:n] == wanted[:n])
        return self.start + "/.." * (len(base) - shared), "".join(f"/{one}" for one in wanted[shared:])

    def _marked(self, text: str, hole: Hole | None) -> str:
        self._holes += [text] * bool(hole)
        return chr(_FIRST_MARK + len(self._holes) - 1) if hole else text

    def _unmarked(self, text: str) -> str:
        return _MARK.sub(lambda found: self._holes[ord(found[0]) - _FIRST_MARK], text)

    def _rendered(self, written: Any) -> str:
        return self._state.texts(written, (), self._scope)[0]

    def _slot(self, written: Any, part: str, name: str) -> Slot:
        self._bind(to_text(written), part, name)
        return Slot(written, self._rendered(written))

    def _bind(self, text: str, part: str, name: str) -> None:
        for source, hole in _parts(text):
            if hole:
                reads = tuple((one.root, str(one.path[0])) for one in hole.reads if one.path)
                roles = frozenset(map(role_of, filter(None, [name, *(read for _, read in reads)])))
                value = self._rendered(source)
                value = unquote(value) if re.search(_ENCODING, source) else value
                value = to_text(json.loads(value or "null")) if re.search(_AS_JSON, source) else value
                self.bindings.append(Binding(source, value, part, roles, reads))

    def missing_from(self, config: Any) -> list[Binding]:
        """The bindings that a new request leaves out."""
        texts = " ".join(text for _, text in strings_in(config))
        return [one for one in self.bindings if not one.is_in(texts)]


def _unescaping(hole: str) -> str:
    return re.sub(_ENCODING, lambda found: "" if found[0][0] == "|" else "String", hole)


def _plain(written: Any) -> Any:
    if not isinstance(written, str):
        return written
    return "".join(_unescaping(text) if hole else text for text, hole in _parts(written))


def _parts(text: str) -> Iterator[tuple[str, Hole | None]]:
    """Each part of a template, with its own text."""
    for part in parse_template(text).parts:
        yield (part, None) if isinstance(part, str) else (part.text, part)


def name_at(at: KeyPath) -> str:
    return next((key for key in reversed(at) if isinstance(key, str)), "")


def is_templated(written: Any) -> bool:
    return isinstance(written, str) and OPEN in written
