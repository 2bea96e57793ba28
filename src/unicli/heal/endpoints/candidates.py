"""The requests that may have replaced a step's. What somebody names comes before what is guessed."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from urllib.parse import unquote, urlsplit

from unicli.errors import ParseError
from unicli.formats.openapi import Api
from unicli.heal.endpoints import openapi, traffic
from unicli.heal.endpoints.addresses import Address, address_of
from unicli.heal.endpoints.alignment import SURE, Aligner, is_plain
from unicli.heal.endpoints.form import Form
from unicli.heal.endpoints.leads import Lead, from_server, joined
from unicli.heal.endpoints.paths import Segments, harmless, is_filler, keeps_its_meaning, other_paths
from unicli.heal.endpoints.prober import Prober
from unicli.heal.endpoints.site import Site, Visit
from unicli.pipeline.requests import Response
from unicli.world.base import Pairs, Reply

#: With a form, the request is that; without one, it is yet to be made of the lead's URL.
Candidate = tuple[Lead, Form | None]
_MOST_FROM_TRAFFIC = 3
_GUESSES, _FIRST_GUESSES, _GUESSES_BESIDE_AN_ANSWER = 30, 10, 4
_MOST_FROM_A_DOCUMENT, _MOST_FROM_THE_SITE = 4, 20
_VISITS_FOR_NAMES = 5
#: An alignment that costs no more is tried before another page is read.
_LIKELY = 2.5


class Candidates:
    def __init__(self, prober: Prober) -> None:
        self._prober, self._form, self._url = prober, prober.form, prober.old.url
        adapter = prober.draft.baseline
        self._purpose = f"{adapter.command} {adapter.description}"
        self._aligner = Aligner(self._form, prober.tester.run.args, prober.examples.constants)
        self._aligners = [self._aligner]
        self._has_read_a_document = False
        #: By path, the parameters that any mention of it has.
        self._taken: dict[str, dict[tuple[str, str], None]] = {}
        #: The alignments by their settings. One that has been given out stays, as None.
        self._ranked: dict[str, tuple[float, Form, Address] | None] = {repr(self._form.config()): None}

    def hinted(self) -> Iterator[Candidate]:
        upstream = self._prober.draft.upstream
        if upstream.hints.url:
            yield from ((lead, None) for lead in joined("url", self._url, upstream.hints.url))
            self._rank(filter(None, [address_of(self._url, upstream.hints.url)]))
            yield from (self._guess("url", *one) for one in self._best(_MOST_FROM_A_DOCUMENT))
        yield from self._best_of(traffic.as_leads("har", upstream.hints.traffic))
        if upstream.hints.page:
            if upstream.watched is None:
                run = self._prober.tester.run
                upstream.watched = traffic.from_page(upstream.hints.page, run, upstream.allowed_origins)
            yield from self._best_of(traffic.as_leads("page", upstream.watched))

    def of_upstream(self) -> Iterator[Candidate]:
        present, form = self._prober.present, self._form
        yield from ((lead, None) for lead in from_server(present.exchanges, self._url))
        if self._prober.tester.step.spec.gives == "json" and (api := self._document()):
            yield from self._of_document(api)
        if not (present.error or present.likeness.content is None):
            return
        guesses = other_paths(form)[:_GUESSES] if form.segments else []
        if form.method != "GET":
            guesses.insert(0 if present.status == 405 else _FIRST_GUESSES, form.with_method("GET"))
        # A site that gives its front page for any address does not show that this one is still there.
        if present.status in (200, 400, 422) and not isinstance(present.error, ParseError):
            yield from (self._guess("guess", one) for one in guesses[:_GUESSES_BESIDE_AN_ANSWER])
            return
        yield from (self._guess("guess", one) for one in guesses[:_FIRST_GUESSES])
        yield from self.of_site()
        yield from (self._guess("guess", one) for one in guesses[_FIRST_GUESSES:])

    def documented(self) -> Pairs:
        """The parameters that upstream's OpenAPI document, or else its site, gives for this address."""
        if api := self._document():
            addresses = list(openapi.addresses_of(api, self._form.method))
        else:
            addresses = [
                one for visit in islice(self._visits(), _VISITS_FOR_NAMES) for one in visit.addresses
            ]
        pairs = (
            pair
            for address in addresses
            if address.parameters
            and any(one.cost < 1 for one in self._aligner.aligned(address, is_whole=True))
            for pair in address.parameters
        )
        return tuple(dict.fromkeys(pairs))

    def for_a_member(self, name: str, holder: Form) -> Iterator[Candidate]:
        """For a part of the answer that may have got an address of its own."""
        below = holder._replace(segments=(*filter(None, holder.segments), name))
        beside = below._replace(segments=(*below.segments[:-2], name))
        yield from (self._guess("guess", one) for one in harmless(self._form, [below, beside]))
        self._purpose += f" {name}"
        self._aligners.append(Aligner(beside, self._prober.tester.run.args, {}))

    def _document(self) -> Api | None:
        prober = self._prober
        return openapi.find_document(
            prober.present.exchanges, self._url, lambda url: prober.get(url, "openapi")
        )

    def of_site(self) -> Iterator[Candidate]:
        heads: Counter[Segments] = Counter()
        left = _MOST_FROM_THE_SITE
        above = self._form.segments[:-1]  # A folder may simply have gone.
        self._rank(Address("/" + "/".join(above[:n])) for n in range(len(above)))
        for visit in self._visits():
            if visit.api:
                yield from self._of_document(visit.api)
            elif visit.response.reply.status == 200:  # It may be where the front page has led, too.
                visit.addresses.append(here := Address(unquote(urlsplit(visit.response.url).path)))
                yield from self._if_it_has_the_data(here, visit.response.reply)
            heads.update(filter(None, map(_head, visit.addresses)))
            self._rank(visit.addresses)
            for form, address in self._best(4, _LIKELY if left > 0 else SURE):
                left -= 1
                yield self._guess("site", form, address)
                for head, _ in heads.most_common(3) if address.is_partial else ():
                    if set(head).isdisjoint(form.segments):
                        based = form._replace(segments=head + form.segments)
                        self._add(_LIKELY, based, address._replace(is_partial=False))
        yield from (self._guess("site", *one) for one in self._best(left))

    def _visits(self) -> Iterator[Visit]:
        wants_data = self._prober.tester.step.spec.gives == "json"
        site = Site(self._url, self._purpose, self._aligner.has_a_value, wants_data=wants_data)
        return site.visits(self._earlier_answers(), lambda url: self._prober.get(url, "site"))

    def _earlier_answers(self) -> list[Response]:
        """The failing answer, and the last before it, such as the list that links to a record.

        Probes are listed in a stored report, so none is made of an address in a private answer.
        """
        latest, own = self._prober.draft.latest().run, urlsplit(self._url)[:2]
        found = {
            call.target: reply
            for call, reply, _ in (*latest.world.exchanges, *self._prober.present.exchanges)
            if reply and urlsplit(call.target)[:2] == own and (latest.is_public or reply.status >= 400)
        }
        return [Response(*one) for one in list(found.items())[-3:]]

    def _if_it_has_the_data(self, address: Address, reply: Reply) -> Iterator[Candidate]:
        """A page that was read for its links may be the very one, whatever it is called."""
        if form := self._aligner.at(address):
            fit = self._prober.examples.fit(self._prober.recorded(reply, {}))
            has_records = fit.overlap >= 0.5 or (fit.likeness.has_the_shape and fit.likeness.recall)
            if has_records and form != self._form:
                yield from (self._guess("site", one, address) for one in harmless(self._form, [form]))

    def _of_document(self, api: Api) -> Iterator[Candidate]:
        if self._has_read_a_document:
            return
        self._has_read_a_document = True
        self._rank(openapi.addresses_of(api, self._form.method), is_whole=True)
        for form, address in self._best(_MOST_FROM_A_DOCUMENT, 2 * _LIKELY):
            lead, _ = self._guess("openapi", form, address)
            names = {name for name, _ in address.parameters}
            is_described = all(at[-1] in names for at in form.parameters)
            yield lead._replace(is_a_guess=not (is_described and keeps_its_meaning(self._form, form))), form
        yield from ((lead, None) for lead in openapi.operations_like(api, self._url, self._purpose))

    def _rank(self, addresses: Iterable[Address], *, is_whole: bool = False) -> None:
        for address, aligner in product(addresses, self._aligners):
            self._taken.setdefault(address.path, {}).update(dict.fromkeys(address.parameters))
            for cost, form in aligner.aligned(address, is_whole=is_whole):
                self._add(cost, form, address)

    def _add(self, cost: float, form: Form, address: Address) -> None:
        known = self._ranked.get(key := repr(form.config()), (cost + 1,))
        if known and cost < known[0] and harmless(self._form, [form]):
            self._ranked[key] = cost, form, address

    def _best(self, most: int, dearest: float = float("inf")) -> Iterator[tuple[Form, Address]]:
        for _ in range(most):
            waiting = [(one, key) for key, one in self._ranked.items() if one and one[0] <= dearest]
            if not waiting:
                return
            (_, form, address), key = min(waiting, key=lambda pair: pair[0][0])
            self._ranked[key] = None
            yield form, address

    def _guess(self, source: str, form: Form, address: Address | None = None) -> Candidate:
        url = self._prober.tester.request(form.config()).url
        taken = self._taken.get(address.path, ()) if address else ()
        return Lead(source, url, is_a_guess=True, parameters=tuple(taken)), form

    def _best_of(self, leads: Iterator[Lead]) -> Sequence[Candidate]:
        """By the responses that they got then."""
        likenesses = [(self._prober.recorded(lead.reply, {}).likeness, lead) for lead in leads if lead.reply]
        ranked = sorted(likenesses, key=lambda pair: -pair[0].score)
        return [(lead, None) for likeness, lead in ranked if likeness.has_the_shape][:_MOST_FROM_TRAFFIC]


def _head(address: Address) -> Segments:
    """Up to its last segment such as `api` or `v2`: a base that a script may put before its paths."""
    segments = tuple(address.path.split("/")[1:])
    end = max((n + 1 for n, one in enumerate(segments[:3]) if is_filler(one)), default=0)
    return segments[:end] if all(map(is_plain, segments[:end])) else ()
