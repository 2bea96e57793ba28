"""Whether a request gives the remembered data, and heeds the call's arguments and filters."""

import re
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from unicli.adapter.steps import leaves, walk
from unicli.errors import LimitExceeded
from unicli.heal.endpoints.fit import Fit
from unicli.heal.endpoints.form import Form
from unicli.heal.endpoints.leads import Lead, path_words
from unicli.heal.endpoints.likeness import Likeness
from unicli.heal.endpoints.parameters import ParameterSearch, parameters_linked
from unicli.heal.endpoints.patch import headers_wanted
from unicli.heal.endpoints.paths import ends_alike, has_new_names, keeps_its_meaning
from unicli.heal.endpoints.prober import Prober
from unicli.heal.endpoints.probes import actions_in
from unicli.heal.endpoints.request import Binding, is_templated
from unicli.heal.endpoints.spelling import BadLead
from unicli.heal.endpoints.swaps import Tried, is_filter
from unicli.heal.endpoints.tester import Answer, Varied
from unicli.heal.renames import mentions
from unicli.template.values import to_json, to_text

_PROBES_TO_PROVE = 4


class OtherRecords(BadLead):
    """It came close, and so is worth a place on the shortlist."""


class Endpoint(NamedTuple):
    lead: Lead
    config: dict[str, Any]
    answer: Answer
    #: Why it is not proven, if it is not.
    doubt: str = ""
    #: How near its answer is to the remembered one.
    score: float = 0


class Proof:
    def __init__(self, prober: Prober) -> None:
        self._prober, self._draft, self._tester = prober, prober.draft, prober.tester
        self._old, self._examples, self._ask = prober.old, prober.examples, prober.ask
        self.parameters = ParameterSearch(prober.examples, prober.ask)
        #: A request that is worth a draft, if nothing better is found.
        self.last_resort: Endpoint | None = None

    def note_method(self, form: Form, answer: Answer) -> None:
        """A method that the baseline does not use is never sent, so this is a last resort."""
        reply = answer.exchanges[-1].reply if answer.status == 405 else None
        if reply and "POST" in (reply.header("allow").upper() or "POST") and form.method == "GET":
            config = form.with_method("POST").config()
            doubt = "Upstream refuses a GET here. The POST that may have replaced it is untried."
            says_so = reply.header("allow") or answer is self._prober.present
            if says_so and not self.last_resort:
                self.last_resort = Endpoint(
                    Lead("guess", config["url"]), config, Answer(Likeness(), None, []), doubt
                )

    def improved(self, tried: Tried) -> Tried:
        self._prober.probes.reserved = _PROBES_TO_PROVE
        try:
            return self.parameters.improved(tried)
        finally:
            self._prober.probes.reserved = 0

    def tried(self, lead: Lead, config: dict[str, Any], credentials: list[str]) -> Endpoint:
        self._prober.probes.source = lead.source

        if config.get("method", "GET") != "GET":
            return self._unsent(lead, config)
        answer = self._prober.send(config)
        headers, secret_headers = headers_wanted(lead, self._tester.step)
        if headers and not answer.likeness.has_the_shape:
            config = {**config, "headers": headers}
            answer = self._prober.send(config)
        tried = Tried(Form.of(self._tester.request(config)), answer)
        self.parameters.documented = [
            *lead.parameters,
            *parameters_linked(answer) * answer.likeness.has_the_shape,
        ]
        self.note_method(tried.form, answer)
        is_comparable = self._draft.good_run.is_same_call and answer.likeness.has_the_shape
        if not lead.reply and (answer.refusal or is_comparable):
            better = self.improved(tried)
            tried = better if self._examples.fit(better.answer).is_fair else tried
            answer = tried.answer
        fit = self._examples.fit(answer)
        answer = answer._replace(likeness=fit.likeness)
        if answer.error:
            left_out = ", ".join(dict.fromkeys([*credentials, *secret_headers]))
            status = answer.error.details.get("status")
            problem = f"it answers {status}" if status else answer.error.message
            raise BadLead(
                problem + f"; credentials are never copied, and it had: {left_out}" * bool(left_out)
            )
        if not answer.likeness.has_the_shape:
            # The same names under another prefix are upstream's word that the records are the same.
            is_data = isinstance(answer.data, dict | list) and fit.overlap > 0
            if fit.overlap >= 0.5 or (is_data and self._has_the_old_names(tried.form)):
                self._keep(lead, config, answer, "The new path gives its records in another form.")
            raise BadLead("its answer does not have the remembered fields")
        if lead.is_a_guess:
            is_right = fit.is_fair and answer.likeness.has_the_data
        else:
            is_right = answer.likeness.has_the_data or self._may_have_new_content(lead)
        if not is_right:
            is_a_listing = not any(map(self._identifies, self._old.bindings)) or self._examples.filters
            if lead.is_a_guess and (is_a_listing or fit.likeness.recall) and not fit.unmet:
                doubt = "The new path is a guess, and gives other records than the remembered ones."
                self._keep(lead, config, answer, doubt)
            if lead.source != "url" or lead.is_a_guess:
                raise OtherRecords("its answer has the remembered fields, but other records")
            return Endpoint(lead, config, answer, "The new URL gives other records than the remembered ones.")
        if lead.is_a_guess and (doubt := self._doubt_of_a_guess(lead, tried.form, fit)):
            tried = tried._replace(doubt=doubt)
        return self.proven(lead, config, tried)

    def _has_the_old_names(self, form: Form) -> bool:
        """Perhaps followed by the key that the rows stood under."""
        has_member = self._tester.remembered and form.segments[-1:] == (self._tester.remembered.member,)
        forms = [form, *[form._replace(segments=form.segments[:-1])] * bool(has_member)]
        return any(keeps_its_meaning(self._prober.form, one) for one in forms)

    def _keep(self, lead: Lead, config: dict[str, Any], answer: Answer, doubt: str) -> None:
        score = self._examples.fit(answer).score
        if not self.last_resort or score > self.last_resort.score + 0.5:
            self.last_resort = Endpoint(lead, config, answer, doubt, score)

    def _doubt_of_a_guess(self, lead: Lead, form: Form, fit: Fit) -> str:
        old, likeness, is_a_page = self._prober.form, fit.likeness, isinstance(self._examples.then, str)
        # Every record is still there, and `proven` goes on to test each argument and filter.
        has_grown = likeness.recall > 0.9 and likeness.size > 1 and not fit.is_too_long
        if not (fit.has_the_size or (has_grown and keeps_its_meaning(old, form))):
            return "The new path is a guess, and gives a list of another length."
        if is_a_page and fit.overlap < 0.5:
            return "The new page names the remembered records, but lacks most of their values."
        in_path = (one for one in form.request.bindings if one.part == "path")
        is_of_a_record = any(map(self._identifies, in_path))
        is_named_so = ends_alike(old, form) or (is_of_a_record and not has_new_names(old, form))
        if lead.source != "guess" and not is_named_so:
            return (
                "The new path has the remembered records under another name, so it may mean something else."
            )
        # A link to one record may name its folder too, which is another for the next.
        if lead.source == "site" and has_new_names(old, form) and is_of_a_record:
            return "The new path has a fixed part that may be good for this call only."
        return ""

    def _unsent(self, lead: Lead, config: dict[str, Any]) -> Endpoint:
        """A method that the baseline does not use is never probed, so the traffic has to speak for itself."""
        if actions_in(lead.url, to_json(lead.body)):
            raise BadLead("it looks like an action")
        assert lead.reply
        if not (answer := self._prober.recorded(lead.reply, config)).likeness.has_the_data:
            raise BadLead("its answer has other records")
        return Endpoint(lead, config, answer)

    def _may_have_new_content(self, lead: Lead) -> bool:
        """A listing such as `/hot` changes by the hour. What a word or an id asks for does not."""
        old, new = path_words(self._old.fixed_path), path_words(urlsplit(lead.url).path)
        is_named = lead.source in ("url", "link", "redirect") or (bool(old) and old == new)
        is_a_listing = self._tester.remembered and self._tester.remembered.count > 1
        return bool(is_named and is_a_listing) and not any(map(self._identifies, self._old.bindings))

    def _identifies(self, binding: Binding) -> bool:
        arguments = self._draft.baseline.arguments
        is_a_setting = binding.roles & {"size", "page", "offset", "cursor", "order", "direction"} or all(
            root == "env" or (root == "args" and name in arguments and arguments[name].choices)
            for root, name in binding.reads
        )
        return bool(binding.value) and not is_a_setting

    def proven(self, lead: Lead, config: dict[str, Any], tried: Tried) -> Endpoint:
        """An endpoint that ignores a parameter would pass today, and give wrong rows for any other value."""
        likeness, doubt = tried.answer.likeness, ""
        may_be_signed = bool(config) and not lead.is_a_guess and self._has_new_fixed_value(config)
        # The very records of a search word or an id, from where the server sent us, show that it was heeded.
        is_exact = not (lead.reply or may_be_signed) and likeness.recall > 0.9 and 0.8 < likeness.size < 1.25
        is_exact = is_exact and not isinstance(tried.answer.data, str)  # A page's rows are not counted.
        is_exact = is_exact and bool(config or tried.form.parameters != self._prober.form.parameters)
        for varied, binding in self._to_vary(likeness, is_exact=is_exact).items():
            if not doubt:
                tried, doubt = self._with_heeded(tried, varied, binding, may_be_signed=may_be_signed)
        if tried.form.parameters != Form.of(tried.form.request).parameters:
            config = config | tried.form.config()
        fit, doubt = (
            self._examples.fit(tried.answer),
            doubt or tried.doubt or self._lost_filter(tried, config),
        )
        return Endpoint(lead, config, tried.answer._replace(likeness=fit.likeness), doubt, fit.score)

    def _with_heeded(
        self, tried: Tried, varied: Varied, binding: Binding, *, may_be_signed: bool
    ) -> tuple[Tried, str]:
        """The request, under another name for the parameter if need be; and any doubt that is left."""
        other, name = self._ask(tried.form, varied), ".".join(varied)
        is_ignored = other.likeness.content == tried.answer.likeness.content and (
            other.likeness.rows == tried.answer.likeness.rows
        )
        if isinstance(other.error, LimitExceeded):
            return tried, f"No probe was left to see whether the new endpoint heeds `{name}`."
        # A made-up word or id may rightly be refused. But a request with a fixed signature of the real
        # value is refused too, and only another remembered call, in the gate, tells the two apart.
        is_excused = self._identifies(binding) and (self._draft.upstream.has_other_calls or not may_be_signed)
        is_excused = is_excused and (other.error is None or other.error.drift)
        if not is_ignored and (other.likeness.content is not None or is_excused):
            return tried, ""
        places = [at for at, one in tried.form.parameters.items() if name in to_text(one)]
        may_be_renamed = len(places) == 1 and (is_ignored or mentions(other.refusal, str(places[0][-1])))
        if may_be_renamed and (renamed := self.parameters.heeded(tried, places[0], varied)):
            return renamed, ""
        if is_ignored:
            return tried, f"The new endpoint does not seem to heed `{name}`: it may have another name there."
        return tried, f"The new request fails with another `{name}`: it may be good for this call only."

    def _lost_filter(self, tried: Tried, config: dict[str, Any]) -> str:
        """A fixed filter must keep its effect, even if today's records happen to pass it."""
        fit, old = self._examples.fit(tried.answer), self._prober.form.parameters
        lost = list(fit.unmet)
        for at, written in old.items() if config else ():
            name = str(at[-1])
            is_telling = name in self._examples.filters or fit.likeness.size > 1.2
            if is_telling and is_filter(name) and not is_templated(written) and at in tried.form.parameters:
                lost += [name] * self.parameters.ignores(tried, at)
        return f"The new request does not seem to heed `{lost[0]}`: it may have another name." if lost else ""

    def _has_new_fixed_value(self, config: dict[str, Any]) -> bool:
        """Whether it has a new fixed value, which may be a signature or a slug of this call's arguments."""
        settings = [
            {key: one.get(key) for key in ("params", "body", "form")}
            for one in (self._tester.step.config, config)
        ]
        old, new = ({value for _, value in leaves(one) if not is_templated(value)} for one in settings)
        path = config["url"].partition("?")[0]
        segments = [*re.findall(r"/(\d{3,})(?=/)", path), *path.partition("}}")[2].split("/")[1:]]
        fresh = [one for one in segments if not is_templated(one) and one not in self._old.fixed_path]
        return bool(fresh) or any(type(one) in (str, int) for one in new - old)

    def _to_vary(self, likeness: Likeness, *, is_exact: bool) -> dict[tuple[str, str], Binding]:
        is_limited_later = any(one.spec.gives == "head" for one in walk(self._draft.baseline.steps))
        mask, found = self._tester.run.secrets.mask, {}
        for binding in self._old.bindings:
            is_size = "size" in binding.roles and (is_limited_later or likeness.rows < 2)
            if is_size or (is_exact and binding.value and binding.roles & {"term", "id"}):
                continue
            for root, name in binding.reads:
                value = to_text(self._tester.value_of(root, name))
                is_free = root == "args" or (root == "vars" and value.isdecimal())
                is_free = is_free or (root == "vars" and bool(self._tester.on_the_second_pass(name)))
                if is_free and mask(value) == value:
                    found[root, name] = binding
        return found
