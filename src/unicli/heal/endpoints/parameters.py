"""Finding what a request's parameters are called now, from a refusal or from how its answer differs."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, product
from typing import Any
from urllib.parse import unquote, urlsplit

from unicli.errors import KeyPath
from unicli.heal.credentials import is_credential_name
from unicli.heal.endpoints import conventions
from unicli.heal.endpoints.addresses import addresses_in, is_harmless
from unicli.heal.endpoints.conventions import Named
from unicli.heal.endpoints.fit import Examples, Fit
from unicli.heal.endpoints.form import Form
from unicli.heal.endpoints.request import NAMES, is_templated, role_of
from unicli.heal.endpoints.swaps import OF_FIELDS, PAGING, Swap, Tried, effective, is_filter, trace
from unicli.heal.endpoints.tester import Answer, Varied
from unicli.heal.losses import fields_in, keys_in
from unicli.heal.renames import mentions, offered_in
from unicli.heal.upstream import another_word
from unicli.template.values import to_text

_ROUNDS = 4
#: A smaller gain in `Fit.score` may be luck.
_GAIN = 0.2


def asks_for_the_same_records(old: Form, new: Form) -> bool:
    """Whether the two differ only in the fields that they ask for."""
    places = old.parameters.keys() | new.parameters.keys()
    changed = (at for at in places if old.parameters.get(at) != new.parameters.get(at))
    return all(role_of(str(at[-1])) in OF_FIELDS for at in changed)


class ParameterSearch:
    def __init__(self, examples: Examples, ask: Callable[[Form, Varied | None], Answer]) -> None:
        self._examples, self._ask = examples, ask
        #: What upstream says that it takes: names, each with a value if one is given.
        self.documented: list[tuple[str, str]] = []

    def improved(self, tried: Tried) -> Tried:
        """One swap at a time, for as long as the answer gets nearer to the remembered one."""
        for _ in range(_ROUNDS):
            if self._examples.fit(tried.answer).is_close:
                break
            swaps = self._after_refusal(tried) if tried.answer.error else self._by_symptom(tried)
            if not (better := next(filter(None, (self._best(tried, swap) for swap in swaps)), None)):
                break
            tried = better
        return tried

    def heeded(self, tried: Tried, at: KeyPath, varied: Varied) -> Tried | None:
        """For a value that changes nothing in this call, such as page 1: the name under which others do."""
        swap = Swap([at], self._choices(tried, at))
        for other in effective(
            tried, swap, lambda form: self._ask(form, varied), self._examples, is_varied=True
        ):
            same = self._ask(other.form, None)
            is_as_good = self._examples.fit(same).score > self._examples.fit(tried.answer).score - _GAIN
            is_as_good |= same.likeness.has_the_shape and not self._examples.is_same_call
            if other.answer.likeness.content is not None and is_as_good:
                return Tried(other.form, same, tried.doubt)
        return None

    def ignores(self, tried: Tried, at: KeyPath) -> bool:
        """Whether a fixed value might as well be another."""
        value = tried.form.parameters[at]
        opposite = {"true": "false", "false": "true"}.get(text := to_text(value))
        other: object = opposite or (int(text) * 10 + 1 if text.isdecimal() else another_word(value))
        other = not value if isinstance(value, bool) else [other] if isinstance(value, list) else other
        return trace(self._ask(tried.form.edited((), {at: other}), None)) == trace(tried.answer)

    def _best(self, tried: Tried, swap: Swap) -> Tried | None:
        best, floor = None, self._examples.fit(tried.answer).score + _GAIN
        for other in effective(tried, swap, lambda form: self._ask(form, None), self._examples):
            fit = self._examples.fit(other.answer)
            if other.answer.error:  # A server that is strict names one fault at a time.
                faults = _blamed(other)
                if tried.answer.error and faults and faults[0] in tried.form.parameters.keys() - {*swap.old}:
                    return other
            elif fit.score > floor:
                best, floor = other, fit.score
                if fit.is_fair or tried.answer.error:
                    break
        return best

    def _after_refusal(self, tried: Tried) -> Iterator[Swap]:
        parameters, offered = tried.form.parameters, offered_in(tried.answer.refusal)
        if not tried.answer.refusal:
            return
        blamed = _blamed(tried)[:2]
        wanted = [one for one in offered if all(one != at[-1] for at in parameters)]
        # Asked without a field that it refuses, upstream shows what that is called now.
        for at in blamed or parameters:
            if not is_templated(parameters[at]) and role_of(str(at[-1])) in ("order", "fields"):
                yield self._following_fields(tried, [at], self._ask(tried.form.edited([at], {}), None))
        for at in blamed:
            name, written = str(at[-1]), parameters[at]
            if not is_templated(written) and mentions(tried.answer.refusal, to_text(written)):
                yield Swap([at], conventions.revalued(name, written, [], wanted))
            yield self._translation(tried, at)
            if role_of(name) in ("order", "direction"):
                yield self._order(tried)
            yield Swap([at], self._choices(tried, at))
            yield from [Swap([at], [{}])] * (role_of(name) in OF_FIELDS)
            if not is_templated(written):
                most = re.findall(r"\b[1-9]\d{1,4}\b", tried.answer.refusal) * (role_of(name) == "size")
                fewer = [{name: int(one)} for one in most if one not in (str(written), "400", "422")]
                doubt = f"Upstream refuses `{name}` as it was, and the request may mean something else now."
                yield Swap([at], [*fewer[:2], {}], doubt)
        if re.search(r"(?i)required|missing|must|invalid value", tried.answer.refusal):
            for at in (
                one for one in parameters if one not in blamed and not is_credential_name(str(one[-1]))
            ):
                alike = [one for one in wanted if role_of(one) == role_of(str(at[-1]))]
                free = [one for one in wanted if is_filter(one)] * is_filter(str(at[-1]))
                yield Swap([at], [{name: parameters[at]} for name in (alike or free)[:3]])
            needed = [one for name in wanted for one in self._offers(name) if name in one]
            yield Swap([], needed, "Upstream asks for one more parameter, whose value is from its examples.")
            sizes = [one for one in wanted if role_of(one) == "size"][:1]
            yield Swap([], [{name: size} for name in sizes for size in (1000, 100)])

    def _by_symptom(self, tried: Tried) -> Iterator[Swap]:
        fit, parameters = self._examples.fit(tried.answer), tried.form.parameters

        def swaps(*roles: str) -> list[Swap]:
            named = (at for at in parameters if role_of(str(at[-1])) in roles)
            return [Swap([at], list(self._choices(tried, at))) for at in named]

        if fit.likeness.content == []:
            yield from swaps(*OF_FIELDS)
        if fit.lost:
            yield from self._for_fields(tried, fit)
        if fit.is_fair and fit.has_the_size:
            return
        yield self._following_fields(
            tried, [at for at in parameters if at[:-1] == tried.form.holder], tried.answer
        )
        filters = [at for at in parameters if is_filter(str(at[-1]))]
        filters.sort(key=lambda at: (at[-1] not in fit.unmet, not is_templated(parameters[at])))
        sizes, order = swaps("size") * (not fit.has_the_size), self._order(tried)
        has_others = fit.likeness.recall < 0.7
        moves = [order] * bool(order.old and (fit.order < 0.7 or has_others)) + swaps(*PAGING) * has_others
        yield from (Swap([at], self._choices(tried, at)) for at in filters if at[-1] in fit.unmet)
        yield from [*moves, *sizes]
        if has_others or not fit.has_the_size:
            yield from (Swap([at], self._choices(tried, at)) for at in filters[:4] if at[-1] not in fit.unmet)
            yield from (self._translation(tried, at) for at in parameters)
            yield from (self._in_other_terms(tried, at) for at in filters[:2])
        if fit.likeness.size < 0.7 and not (has_others or swaps("size")):
            doubt = "The list is now cut short unless a size is asked for, and a fixed size may cut it too."
            yield Swap([], [{name: size} for size in (1000, 100) for name in NAMES["size"]], doubt)
        for one, other in product(moves, sizes):
            both = product(islice(one.choices, 12), other.choices)
            yield Swap([*one.old, *other.old], [first | second for first, second in both])

    def _following_fields(self, tried: Tried, places: Sequence[KeyPath], answer: Answer) -> Swap:
        old = {str(at[-1]): tried.form.parameters[at] for at in places}
        return Swap(places, [conventions.following_fields(old, self._examples.new_names(answer.data))])

    def _translation(self, tried: Tried, at: KeyPath) -> Swap:
        name, written = str(at[-1]), tried.form.parameters[at]
        values = [
            value for key, value in self.documented if key == name and value and is_harmless(key, value)
        ]
        known, choices = values or offered_in(tried.answer.refusal), tried.form.request.choices_of(written)
        doubt = f"Upstream has other words for `{name}`, and only their spelling shows which is which."
        return Swap([at], conventions.translated(name, written, choices, known), doubt)

    def _for_fields(self, tried: Tried, fit: Fit) -> Iterator[Swap]:
        for at, written in tried.form.parameters.items():
            name = str(at[-1])
            if role_of(name) in OF_FIELDS or any(mentions(to_text(written), n) for n in fit.lost):
                more = [{name: ",".join([written, *fit.lost])}] if isinstance(written, str) else []
                asked = (
                    conventions.asking_for(fit.lost, self._kept(tried)) if not is_templated(written) else ()
                )
                yield Swap([at], [*self._choices(tried, at), *more, *asked])
        if fit.likeness.recall and len(fit.lost) > len({*keys_in(tried.answer.data)} - {*self._old_keys}):
            yield Swap([], conventions.asking_for(fit.lost, self._kept(tried)))

    @property
    def _old_keys(self) -> list[str]:
        return keys_in(self._examples.then)

    @property
    def _names(self) -> list[str]:
        return list(dict.fromkeys(name for name, _ in self.documented if is_harmless(name, "")))

    def _offers(self, name: str) -> list[Named]:
        """The documented names and values that could stand in for a fixed parameter."""
        pairs = [(key, value) for key, value in self.documented if value and is_harmless(key, value)]
        alike = [{key: value} for key, value in pairs if role_of(key) == role_of(name)]
        return (alike + [{key: value} for key, value in pairs if is_filter(key) and is_filter(name)])[:24]

    def _kept(self, tried: Tried) -> list[str]:
        return [one for one in keys_in(tried.answer.data) if one in self._examples.read]

    def _known(self, tried: Tried) -> list[str]:
        fields = [one for one in keys_in(tried.answer.data) if one.isidentifier()]
        return [*offered_in(tried.answer.refusal), *self._names, *fields]

    def _choices(self, tried: Tried, at: KeyPath) -> Iterator[Named]:
        parameters, known = tried.form.parameters, self._known(tried)
        name, written = str(at[-1]), parameters[at]
        role, roles = role_of(name), {role_of(str(one[-1])): value for one, value in parameters.items()}
        holders = sorted(filter(str.isidentifier, self._examples.holders(name, tried.answer)))
        yield from ({one: written} for one in holders)
        renames = list(conventions.renamed(name, written, known))
        yield from renames
        yield from ({one: written} for one in self._names if is_filter(one) and is_filter(name))
        if role in ("page", "offset") and is_templated(written):
            from_zero = self._examples.counts_from_zero
            if not (from_zero and self._has_a_page_zero(tried.form, at)):
                yield from conventions.pages(name, written, roles.get("size"), from_zero=from_zero)
        elif role == "size" and roles.keys().isdisjoint(PAGING):  # A size may count only beside a page.
            yield from ({**one, "_" * next(iter(one)).startswith("_") + "page": 1} for one in renames)
        yield from conventions.revalued(name, written, known, offered_in(tried.answer.refusal))
        if not is_templated(written) and role not in (*PAGING, "size"):
            yield from self._offers(name)
        if at[0] == "body":
            yield from conventions.in_a_body(name, written)
        for one in tried.form.request.bindings:  # A condition in a language of upstream's may be plain now.
            if one.is_in(to_text(written)) and to_text(written) != one.plain:
                for key in sorted(filter(str.isidentifier, self._examples.holders(one.source, tried.answer))):
                    yield from ({key: one.plain}, {f"filter[{key}]": one.plain})

    def _has_a_page_zero(self, form: Form, at: KeyPath) -> bool:
        """If so, records that are now a page further on were only pushed there by newer ones."""
        zero, one = (self._ask(form.edited((), {at: number}), None) for number in (0, 1))
        return bool(zero.likeness.rows) and trace(zero) != trace(one)

    def _order(self, tried: Tried) -> Swap:
        parameters = tried.form.parameters
        old = [at for at in parameters if role_of(str(at[-1])) in ("order", "direction")]
        named = {str(at[-1]): parameters[at] for at in old}
        choices = list(conventions.orders(named, self._known(tried)))
        if len(old) == 1:  # Its value may be a word such as `newest`, and no field.
            choices = list(chain(choices[:12], self._choices(tried, old[0]), choices[12:]))
        return Swap(old, choices)

    def _in_other_terms(self, tried: Tried, at: KeyPath) -> Swap:
        if role_of(name := str(at[-1])) != "term":
            doubt = f"`{name}` is now part of a condition, where a value with a quote in it is not escaped."
            return Swap([at], conventions.conditions(name, to_text(tried.form.parameters[at])), doubt)
        texts: dict[str, Any] = {
            key: one for key, one in fields_in(tried.answer.data) if isinstance(one, str)
        }
        fields = [key for key in texts if key in self._examples.read and key.isidentifier()][:3]
        doubt = f"`{at[-1]}` is ignored, and what stands in for it searches only one field."
        return Swap([at], conventions.searches_in(fields, tried.form.parameters[at]), doubt)


def parameters_linked(answer: Answer) -> list[tuple[str, str]]:
    """Those of the links and forms with which an answer leads to its own path, such as to its next page."""
    for call, reply, _ in answer.exchanges[-1:]:
        path = unquote(urlsplit(call.target).path)
        if reply and "json" in reply.header("content-type"):  # whose many other links would take long to read
            texts = re.findall(rb'"[^"?]*+\?[^"]*+"', reply.body) if b"?" in reply.body else []
            reply = reply._replace(body=b"\n".join(texts))
        own = [one for one in addresses_in(call.target, reply) if one.path == path] if reply else []
        return list(dict.fromkeys(pair for one in own for pair in one.parameters))
    return []


def _blamed(tried: Tried) -> list[KeyPath]:
    """In the order in which the refusal names them."""
    found = {at: mentions(tried.answer.refusal, str(at[-1])) for at in tried.form.parameters}
    places = {at: one.start() for at, one in found.items() if one and not is_credential_name(str(at[-1]))}
    return sorted(places, key=places.__getitem__)
