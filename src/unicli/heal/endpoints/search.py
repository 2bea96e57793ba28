"""When to look for another request, and going through the candidates until one is proven."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any
from urllib.parse import urlsplit

from unicli.adapter.steps import TEXTS, Step, walk
from unicli.errors import PageRepeated, UnicliError
from unicli.evolve.cases import Withheld
from unicli.heal.credentials import looks_like_a_credential
from unicli.heal.draft import Draft, Gap
from unicli.heal.endpoints.candidates import Candidate, Candidates
from unicli.heal.endpoints.form import Form
from unicli.heal.endpoints.leads import Lead, from_server
from unicli.heal.endpoints.parameters import asks_for_the_same_records, parameters_linked
from unicli.heal.endpoints.patch import write_request
from unicli.heal.endpoints.paths import ends_alike
from unicli.heal.endpoints.prober import Prober
from unicli.heal.endpoints.proof import Endpoint, OtherRecords, Proof
from unicli.heal.endpoints.request import role_of
from unicli.heal.endpoints.spelling import BadLead
from unicli.heal.endpoints.swaps import Tried
from unicli.heal.endpoints.templates import rewrite
from unicli.heal.endpoints.tester import Answer, Tester
from unicli.heal.losses import keys_in
from unicli.template.values import to_json
from unicli.world.addresses import is_among, origin_of

_SHORTLIST = 5
_SETTINGS = ("page", "offset", "order", "direction")
_SOURCE_WORDS = {
    "url": "The URL that you gave",
    "har": "A request in the HAR file",
    "page": "A request of the page",
    "redirect": "The target of upstream's redirect",
    "link": "The successor in upstream's `Link` header",
    "body": "A path that upstream's answer names",
    "version": "The next version",
    "openapi": "An operation in upstream's OpenAPI document",
    "site": "A path that the site's own pages or scripts lead to",
    "guess": "A request of a usual other form",
    "parameters": "The request with other parameters",
}


def find_endpoint(draft: Draft, step: Step) -> None:
    steps, fails = list(walk(draft.adapter.steps)), draft.fails_at(step)
    later = steps[steps.index(draft.current(step)) + 1 :]
    is_hinted = any(draft.upstream.hints)
    if not fails and any(one.spec.gives == "json" and one.at in draft.latest().run.inputs for one in later):
        return
    is_suspect = ignores_an_argument(draft)
    is_in_doubt = fails or is_hinted or is_suspect or step.spec.gives == "json"
    if not (is_in_doubt or draft.suspects_requests or _has_a_setting(draft, step)):
        return
    if (tester := Tester(draft, step)).fan_out == 0 or not tester.remembered:
        return
    search = _Search(prober := Prober(draft, tester))
    # An answer that still has most of the remembered values has only changed its shape.
    is_lost = not prober.present.likeness.shape and prober.examples.fit(prober.present).overlap < 0.6
    found = None if is_hinted else search.in_place(is_suspect=is_suspect or draft.suspects_requests)
    if not found and (is_hinted or (is_lost and is_in_doubt)):
        found = search.elsewhere(asks_upstream=is_lost)
    if not (found or fails) and draft.suspects_requests and not prober.present.likeness.recall:
        found = search.beside()
    if found:
        _adopt(draft, step, tester, found)
    elif is_lost and (fails or is_hinted):
        reason = "No other endpoint gives the remembered data; --url, --har or --page can point to one."
        draft.gaps.append(Gap(f"step {step.index}", reason, search.shortlist[:_SHORTLIST]))


def ignores_an_argument(draft: Draft) -> bool:
    latest = draft.latest()
    found = latest.judgement.found if latest.judgement else []
    return isinstance(latest.error, PageRepeated) or any(one.problem == "ignored" for one in found)


def _has_a_setting(draft: Draft, step: Step) -> bool:
    """The first page, like any default, comes whatever its parameter is called. Only another tells."""
    found = re.findall(r"""([\w\[\]]+)(?:=|":")\$\{\{\s*(?:args\.(\w+))?""", to_json(step.own_config))
    arguments = draft.baseline.arguments
    return any(
        role_of(one) in _SETTINGS or (one in arguments and arguments[one].choices) for one in chain(*found)
    )


def _adopt(draft: Draft, step: Step, tester: Tester, found: Endpoint) -> None:
    likeness, remembered = found.answer.likeness, tester.remembered
    what = "the remembered records" if likeness.has_the_data else "other records with the remembered fields"
    what = what if likeness.has_the_shape else "some of the remembered values"
    evidence = f"{_SOURCE_WORDS[found.lead.source]} gives {what}." if found.answer.exchanges else found.doubt
    draft.upstream.learn(found.answer.exchanges)
    write_request(draft, step, found.config, evidence)
    draft.doubt(f"step {step.index}", found.doubt)
    assert remembered
    if len(step.at) > 2:  # Only the first pass of a loop was tried, so its rows are the first of the output.
        seen = draft.rows_seen(likeness.rows)
        draft.withheld = Withheld(len(draft.adapter.steps) - 1, seen) if draft.withhold else None
    elif tester.fan_out:
        draft.note_withheld(step, 1, tester.fan_out)
    else:
        reader = remembered.reader
        gives_rows = reader.spec.gives == "part" or reader.spec.takes in TEXTS
        draft.note_withheld(reader if gives_rows else step, draft.rows_seen(likeness.rows), likeness.rows)


class _Search:
    def __init__(self, prober: Prober) -> None:
        self._prober, self._draft, self._tester, self._old = prober, prober.draft, prober.tester, prober.old
        self._candidates, self._proof = Candidates(prober), Proof(prober)
        #: What came to nothing: each `url`, with the reason as its `sample`.
        self.shortlist: list[dict[str, str]] = []

    def in_place(self, *, is_suspect: bool) -> Endpoint | None:
        """The same address with other parameters, if it refuses these or no longer answers as it did."""
        prober, proof = self._prober, self._proof
        present, form, examples = prober.present, prober.form, prober.examples
        if not (present.refusal or (not present.error and present.likeness.content is not None)):
            return None
        lead, prober.probes.source = Lead("parameters", self._old.url), "parameters"
        tried, judgement = Tried(form, present), self._draft.latest().judgement
        if judgement and any(one.problem == "missing" for one in judgement.findings):
            # A word cannot show in a column that is blank, so that alone is no sign.
            is_suspect = is_suspect and not examples.fit(present).is_close
        has_a_setting = _has_a_setting(self._draft, self._tester.step)
        if not (is_suspect or has_a_setting) and examples.fit(present).is_close:
            return None
        proof.parameters.documented = linked = parameters_linked(present)
        if present.refusal or self._draft.good_run.is_same_call:
            tried = proof.improved(tried)
        if tried.form is form and form.parameters and (is_suspect or present.refusal):
            documented = self._candidates.documented()
            proof.parameters.documented, prober.probes.source = [*linked, *documented], lead.source
            tried = proof.improved(tried) if documented else tried
        if tried.form is form and not ((is_suspect or has_a_setting) and present.likeness.has_the_shape):
            return None
        fit = examples.fit(tried.answer)
        is_cured = (present.refusal and fit.overlap >= 0.6) or (
            fit.likeness.has_the_shape and not fit.lost and asks_for_the_same_records(form, tried.form)
        )
        if not (tried.form is form or fit.is_fair or (is_cured and not fit.unmet)):
            return None
        found = proof.proven(lead, {}, tried)
        return found if found.config != {} else None

    def elsewhere(self, *, asks_upstream: bool) -> Endpoint | None:
        self._proof.note_method(self._prober.form, self._prober.present)
        others = self._candidates.of_upstream() if asks_upstream else ()
        found = self._first_proven(chain(self._candidates.hinted(), others))
        if not found and (holder := self._proof.last_resort) and (member := self._member_lost(holder.answer)):
            form = self._prober.form._replace(segments=Form.of(self._tester.request(holder.config)).segments)
            self._proof.last_resort = None
            found = self._first_proven(self._candidates.for_a_member(member, form))
            return found or self._proof.last_resort or holder
        return found or self._proof.last_resort

    def _member_lost(self, answer: Answer) -> str:
        """The key that the rows stood under, if this answer has neither it nor their shape."""
        member = self._tester.remembered.member if self._tester.remembered else ""
        is_lost = answer.data and not answer.likeness.has_the_shape and member not in keys_in(answer.data)
        return member if is_lost and member.isidentifier() else ""

    def beside(self) -> Endpoint | None:
        """For an address that still answers, though with something else."""
        sent_on = from_server(self._prober.present.exchanges, self._old.url)
        if found := self._first_proven((one, None) for one in sent_on if one.source == "redirect"):
            return found
        member = self._member_lost(self._prober.present)
        own = self._candidates.for_a_member(member, self._prober.form) if member else ()
        found = self._first_proven(chain(own, self._candidates.of_site()))
        doubt = "The old address still answers, so the new one may be an archive of what it used to give."
        return found and found._replace(doubt=found.doubt or doubt)

    def _first_proven(self, candidates: Iterator[Candidate]) -> Endpoint | None:
        """Or else the best of those that leave a doubt."""
        doubtful: Endpoint | None = None
        tried = []
        for lead, form in candidates:
            try:
                config, credentials = (form.config(), []) if form else self._config(lead)
                if (key := {name: one for name, one in config.items() if one}, lead.is_a_guess) in tried:
                    continue
                tried.append((key, lead.is_a_guess))
                found = self._proof.tried(lead, config, credentials)
            except (BadLead, UnicliError) as problem:
                if not form or isinstance(problem, OtherRecords):
                    self._set_aside(lead, str(problem))
                continue
            if not found.doubt:
                return found
            if not doubtful or (doubtful.lead.source != "url" and found.score > doubtful.score + 0.1):
                doubtful = found
            if lead.is_a_guess and ends_alike(self._prober.form, Form.of(self._tester.request(config))):
                fit = self._prober.examples.fit(found.answer)
                if fit.is_close and fit.overlap >= 0.5:
                    break
        return doubtful

    def _config(self, lead: Lead) -> tuple[dict[str, Any], list[str]]:
        if not is_among(origin := origin_of(lead.url), self._prober.origins):
            raise BadLead(f"it is on another origin, so nothing was sent; --allow-origin {origin} permits it")
        if lead.method not in ("", "GET", "POST", self._tester.step.method):
            raise BadLead(f"its method is {lead.method}")
        if lead.body is not None and "form" in self._tester.step.config:
            raise BadLead("it has a JSON body, and the step sends a `form`")
        config, credentials = rewrite(self._old, lead, self._tester.run.secrets)
        if lead.source == "openapi" and self._tester.step.method != "GET":
            config |= {"method": "GET", "body": None}
        own = self._tester.step.config
        if all(own.get(key) == value for key, value in config.items()) and not lead.headers:
            raise BadLead("it is the request that fails")
        return config, credentials

    def _set_aside(self, lead: Lead, reason: str) -> None:
        """Real traffic may hold a secret in its query or its path, so neither is shown whole."""
        with suppress(UnicliError):
            segments = urlsplit(lead.url).path.split("/")
            is_secret = [
                looks_like_a_credential(one) or any(s in one for s in lead.secrets) for one in segments
            ]
            path = "/".join("…" if hide else one for one, hide in zip(segments, is_secret, strict=True))
            self.shortlist.append({"url": (origin_of(lead.url) + path)[:200], "sample": reason[:300]})
