"""From a concrete request to a step's settings, with this call's values turned back into templates.

Whatever else the request holds is upstream's text: it stays text, and is left out if it may be a credential.
"""

import re
from collections import Counter
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from unicli.adapter.steps import leaves
from unicli.errors import KeyPath
from unicli.heal.credentials import is_credential_name, looks_like_a_credential
from unicli.heal.endpoints.leads import Lead
from unicli.heal.endpoints.request import Binding, Slot, StepRequest, is_templated, name_at, role_of
from unicli.heal.endpoints.spelling import (
    BadLead,
    Spelled,
    as_json,
    as_parameter,
    as_setting,
    opened,
    quoted_for_url,
)
from unicli.storage.secrets import Secrets
from unicli.template.syntax import OPEN, literal
from unicli.template.values import to_json, to_text
from unicli.world.addresses import origin_of

_PLACEHOLDER = re.compile(r"\{(\??)([\w.%$\[\]:-]+)\}")
#: The names, and the folders, under which a long random text is a query's id or a build's, and no secret.
_PUBLIC_IDS = re.compile(r"(?i)sha256_?hash|(query|doc|document|operation)_?(id|hash)|graphql|gql|data")
_SHORT = 2
_LEFT_OUT = object()


class Rewritten(NamedTuple):
    #: `url`, and whichever of `params`, `body` and `method` change. None removes a setting.
    config: dict[str, Any]
    #: The names of what was left out as a credential.
    credentials: list[str]


def rewrite(old: StepRequest, lead: Lead, secrets: Secrets) -> Rewritten:
    return _Rewriter(old, lead, secrets).run()


class _Rewriter:
    def __init__(self, old: StepRequest, lead: Lead, secrets: Secrets) -> None:
        self._old, self._lead, self._secrets = old, lead, secrets
        self._unplaced = list(old.bindings)
        self._credentials: list[str] = []

    def run(self) -> Rewritten:
        old, lead = self._old, self._lead
        start, path = self._split()
        pairs = parse_qsl(urlsplit(lead.url).query, keep_blank_values=True)
        if not pairs and lead.reply is None:
            url = start + self._path(path)
            if all(one.part == "path" or one in self._unplaced for one in old.bindings):
                return self._checked({"url": url + f"?{old.query}" * bool(old.query)})
            self._unplaced = list(old.bindings)
        if old.builds_its_query:
            raise BadLead("its parameters differ, and the step builds its query in an expression")
        times = Counter(name for name, _ in pairs)
        sent = {
            "query": {name: self._opened(name, value) for name, value in pairs if times[name] == 1},
            "body": lead.body,
        }
        is_templated_path = bool(_PLACEHOLDER.search(path))
        url = start + self._path(path) if is_templated_path else ""
        written = self._rebuilt(sent, (), self._decided(sent))
        url = url or start + self._path(path)
        repeated = [(name, value) for name, value in pairs if times[name] > 1 and self._may_keep(name, value)]
        url += "?" * bool(repeated) + "&".join(
            f"{quoted_for_url(name)}={quoted_for_url(value)}" for name, value in repeated
        )
        params = {name: as_parameter(value) for name, value in written["query"].items()}
        config = {"url": url, "params": {**params, **self._carried_over(params)} or None}
        if lead.reply:
            config["body"] = None if lead.body is None else as_setting(written["body"])
            config |= {"method": lead.method} if lead.method != old.step.method else {}
        return self._checked(config)

    def _opened(self, name: str, value: str) -> Any:
        """A parameter that is JSON is looked into, unless it is what the step already sends."""
        slot = self._old.params.get(name)
        return slot.value if slot and opened(slot.value) == opened(value) else opened(value)

    def _split(self) -> tuple[str, str]:
        """The start as it is to be written, and the path after it."""
        old, url = self._old, origin_of(self._lead.url) + urlsplit(self._lead.url).path
        start = old.start_value.rstrip("/")
        if start and f"{url}/".startswith(f"{start}/"):
            return old.start, url[len(old.start_value) :]
        if is_templated(old.start) and not old.starts_with_base:
            raise BadLead("it does not start as the step's URL does, which a template decides")
        if OPEN in origin_of(url):
            raise BadLead("its host is no host name")
        return old.split(origin_of(url), urlsplit(url).path)

    def _checked(self, config: dict[str, Any]) -> Rewritten:
        whole = {key: self._old.step.config.get(key) for key in ("params", "body", "form")} | config
        if lost := [one for one in self._old.missing_from(whole) if "size" not in one.roles]:
            raise BadLead(f"it has no place for `{lost[0].source}`")
        return Rewritten(config, self._credentials)

    def _carried_over(self, params: dict[str, Any]) -> dict[str, Any]:
        """The old parameters to keep. A server's hint is only a path, while real traffic shows them all."""

        def is_kept(name: str, written: Any) -> bool:
            if is_templated(written):
                return any(one.is_in(written) for one in self._unplaced)
            return self._lead.reply is None or is_credential_name(name)

        old = self._old.params.items()
        return {name: written for name, (written, _) in old if name not in params and is_kept(name, written)}

    def _path(self, path: str) -> str:
        pieces: list[str] = []
        for position, piece in enumerate(re.split(r"\{([\w.-]+)\}", unquote(path))):
            if position % 2 and not (binding := self._take_by_name(piece, "path", is_needed=True)):
                raise BadLead(f"nothing in the call fills its `{piece}`")
            pieces.append(Spelled(binding.source) if position % 2 and binding else piece)
        for one in list(self._unplaced):
            is_telling = one.part == "path" or len(one.value) > _SHORT
            # What stood in the old path as a fixed word is not this value, though it may be spelled alike.
            fixed = 0 if one.part == "path" else len(_occurrences(one.value, self._old.fixed_path))
            if is_telling and sum(len(_occurrences(one.value, piece)) for piece in pieces) > fixed:
                pieces = self._substituted(pieces, one, one.source)
        text = "".join(" " if isinstance(piece, Spelled) else piece for piece in pieces).split("/")
        for before, segment in zip(["", *text], text, strict=False):
            if segment not in self._old.fixed_path and self._is_secret(before, segment, is_named=False):
                raise BadLead("its path seems to hold a credential")
        return "".join(
            piece if isinstance(piece, Spelled) else quoted_for_url(piece, "/$&+;=") for piece in pieces
        )

    def _substituted(self, pieces: list[str], binding: Binding, source: str) -> list[str]:
        """`pieces`, with `source` where the binding's value last stands as a word."""
        for position in reversed(range(len(pieces))):
            if found := _occurrences(binding.value, piece := pieces[position]):
                self._placed(binding)
                start, end = found[-1].span()
                return [
                    *pieces[:position],
                    piece[:start],
                    Spelled(source),
                    piece[end:],
                    *pieces[position + 1 :],
                ]
        return pieces

    def _decided(self, sent: dict[str, Any]) -> dict[KeyPath, Any]:
        """What to write for each leaf: the surest rule has the first pick of the bindings."""
        every = {at: value for at, value in leaves(sent) if at != ("body",)}
        decided: dict[KeyPath, Any] = {}
        rules = self._by_same_name, self._by_role_and_value, self._by_value, self._by_role, self._as_text
        for rule in rules:
            for at, value in every.items():
                if at not in decided and (written := rule(at, value)) is not None:
                    decided[at] = written
        return decided

    def _by_same_name(self, at: KeyPath, value: Any) -> Any:
        old = self._old
        slot: Slot | None = old.params.get(str(at[1])) if at[0] == "query" and len(at) == 2 else None
        slot = old.body.get(at[1:]) if at[0] == "body" else slot
        if slot is None:
            return None
        own = [one for one in old.bindings if one.is_in(to_text(slot.written))]
        is_whole = any(to_text(slot.written).strip() in (one.plain, one.source) for one in own)
        is_asked = _PLACEHOLDER.fullmatch(to_text(value))
        if not (is_whole or is_asked or slot.value == to_text(value) or is_credential_name(name_at(at))):
            return None
        for one in own:
            self._placed(one)
        if not own and slot.value == to_text(value):
            return Spelled(value) if isinstance(value, str) and OPEN not in value else value
        return Spelled(slot.written) if isinstance(slot.written, str) else slot.written

    def _by_role_and_value(self, at: KeyPath, value: Any) -> Any:
        role = role_of(name_at(at))
        if asked := _PLACEHOLDER.fullmatch(to_text(value)):
            found = self._take_by_name(asked[2], "query", is_needed=False)
        else:
            found = next(
                (one for one in self._old.bindings if role in one.roles and one.value == to_text(value)), None
            )
        return self._written(found)

    def _by_value(self, at: KeyPath, value: Any) -> Any:
        if asked := _PLACEHOLDER.fullmatch(to_text(value)):
            return self._written(self._take_by_name(asked[2], "query", is_needed=not asked[1])) or _LEFT_OUT
        long = (one for one in self._old.bindings if len(one.value) > _SHORT)
        telling = [one for one in long if one.value not in ("true", "false")]
        if whole := next((one for one in telling if one.value == to_text(value)), None):
            return self._written(whole)
        pieces = [value] if isinstance(value, str) and not is_credential_name(name_at(at)) else []
        for one in telling:
            if one in self._unplaced and pieces:
                quoted = one._replace(value=to_json(one.value))
                is_quoted = any(quoted.value in piece for piece in pieces)
                pieces = self._substituted(
                    pieces, *((quoted, as_json(one.plain)) if is_quoted else (one, one.plain))
                )
        if len(pieces) < 2 or not all(
            isinstance(one, Spelled) or self._may_keep(name_at(at), one) for one in pieces
        ):
            return None
        return Spelled("".join(piece if isinstance(piece, Spelled) else literal(piece) for piece in pieces))

    def _by_role(self, at: KeyPath, value: Any) -> Any:
        """Real traffic may have been made with other values, such as the page's own number of rows."""
        role = role_of(name_at(at))
        is_a_document = isinstance(value, str) and "{" in value
        if is_a_document or (role == "id" and _PUBLIC_IDS.fullmatch(name_at(at))):
            return None
        return self._written(next((one for one in self._unplaced if role in one.roles), None))

    def _as_text(self, at: KeyPath, value: Any) -> Any:
        """What stands under a credential's name is one, however deep."""
        names = [key for key in at[1:] if isinstance(key, str)]
        name = next(
            (one for one in names if is_credential_name(one) or self._is_secret("", one)), name_at(at)
        )
        return _LEFT_OUT if type(value) in (str, int) and not self._may_keep(name, str(value)) else value

    def _may_keep(self, name: str, value: str) -> bool:
        if is_secret := self._is_secret(name, value) or self._is_secret("", name):
            self._credentials.append("a parameter" if self._is_secret("", name) else name)
        return not is_secret

    def _is_secret(self, name: str, value: str, *, is_named: bool = True) -> bool:
        is_known = self._secrets.mask_data(value) != value or any(one in value for one in self._lead.secrets)
        is_so_named = is_named and is_credential_name(name)
        names_an_id = _PUBLIC_IDS.fullmatch(name) and (name != "data" or not is_named)
        is_random = looks_like_a_credential(value) and not (names_an_id and re.fullmatch(r"[\w-]+", value))
        return bool(value) and (is_known or is_so_named or is_random)

    def _take_by_name(self, name: str, part: str, *, is_needed: bool) -> Binding | None:
        """With no binding of that meaning, a value that is needed takes the first that is free."""
        alike = [one for one in self._unplaced if role_of(name) in one.roles]
        free = [one for one in self._unplaced if is_needed and "size" not in one.roles]
        free = [one for one in free if all(root != "env" for root, _ in one.reads)]
        if found := next(iter(alike or sorted(free, key=lambda one: one.part != part)), None):
            self._placed(found)
        return found

    def _written(self, binding: Binding | None) -> Spelled | None:
        if binding:
            self._placed(binding)
        return binding and Spelled(binding.plain)

    def _placed(self, binding: Binding) -> None:
        self._unplaced = [one for one in self._unplaced if one.plain != binding.plain]

    def _rebuilt(self, node: Any, at: KeyPath, decided: dict[KeyPath, Any]) -> Any:
        if not isinstance(node, dict | list):
            return decided.get(at)
        keys = node if isinstance(node, dict) else range(len(node))
        members = ((key, self._rebuilt(node[key], (*at, key), decided)) for key in keys)
        kept = {key: new for key, new in members if not (new is _LEFT_OUT or self._is_secret("", str(key)))}
        return kept if isinstance(node, dict) else list(kept.values())


def _occurrences(value: str, piece: str) -> list[re.Match[str]]:
    is_open = value and not isinstance(piece, Spelled)
    return list(re.finditer(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", piece)) if is_open else []
