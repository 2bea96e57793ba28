"""The requests that a model asks for. They are probes, and carry none of the user's credentials."""

from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

from unicli import limits
from unicli.errors import InvalidInput, OutOfScope, UnicliError
from unicli.heal.answer_excerpts import short_answer
from unicli.heal.brief import is_held_out, view_of
from unicli.heal.endpoints.probes import Probes
from unicli.heal.proposal import Proposal
from unicli.heal.upstream import Upstream
from unicli.pipeline.requests import Request, follow_redirects
from unicli.runner.attempt import new_run, reach_of
from unicli.world.addresses import origin_of
from unicli.world.base import Reach

_BODY_CHARACTERS = 8000


class _FurtherProbes(Probes):
    """The search may have used up its own. Each redirect counts as one."""

    def __init__(self, upstream: Upstream) -> None:
        super().__init__(upstream, set())
        self.source, self._most = "model", len(upstream.probes) + limits.MODEL_LOOK_UPS

    @property
    def left(self) -> int:
        made = self._upstream.probes
        return 0 if made and made[-1]["status"] in (429, 503) else self._most - len(made)


class LookUps:
    def __init__(self, proposal: Proposal) -> None:
        self._proposal, upstream = proposal, proposal.upstream
        calls = (one.call for one in proposal.failing.run.world.exchanges)
        #: Where the failing call began, against which a path is resolved.
        self._start = next((one.target for one in calls if one.kind == "http" or one.verb == "navigate"), "")
        origins = {*proposal.baseline.origins, *upstream.allowed_origins}
        with suppress(InvalidInput):
            origins.add(origin_of(self._start))
        local = reach_of(proposal.baseline).local_origins
        local = None if local is None else local | upstream.allowed_origins
        self._reach = Reach(local, frozenset(origins), frozenset(["GET"]))
        self._probes = _FurtherProbes(upstream)
        #: How many were asked for, whether or not they were sent.
        self.asked = 0

    @property
    def left(self) -> int:
        may_ask = self._start and self._proposal.baseline.effect == "read"
        return max(limits.MODEL_LOOK_UPS - self.asked, 0) if may_ask else 0

    def get(self, address: str) -> dict[str, Any]:
        proposal, view = self._proposal, view_of(self._proposal)
        run = new_run(proposal.baseline, proposal.args, self._probes, reach=self._reach)
        self.asked += 1
        try:
            request = Request("GET", urljoin(self._start, address), {}, sends_cookies=False)
            if is_held_out(request.url, proposal):
                raise OutOfScope("it was not sent: keep to the arguments of the failing call")
            reply = follow_redirects(run, request).reply
        except (UnicliError, ValueError) as error:
            return {"url": address, "error": view.mask(str(error))}
        view = view._replace(mask=lambda text: run.secrets.mask(proposal.failing.run.secrets.mask(text)))
        return {"url": address, "status": reply.status, "body": short_answer(reply, view, _BODY_CHARACTERS)}
