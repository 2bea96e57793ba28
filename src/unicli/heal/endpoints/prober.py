"""One step's search for another request: what it compares answers with, and where it may ask."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import repeat
from typing import Any

from unicli.errors import UnicliError
from unicli.heal.draft import Draft
from unicli.heal.endpoints.fit import Examples
from unicli.heal.endpoints.form import Form
from unicli.heal.endpoints.probes import Probes, actions_in
from unicli.heal.endpoints.tester import Answer, Tester, Varied
from unicli.pipeline import requests
from unicli.runner.attempt import reach_of
from unicli.template.values import to_json
from unicli.world.addresses import origin_of
from unicli.world.base import Reach, Reply
from unicli.world.canned import CannedWorld
from unicli.world.recording import RecordingWorld


class Prober:
    def __init__(self, draft: Draft, tester: Tester) -> None:
        self.draft, self.tester = draft, tester
        #: What the request gives as it stands.
        self.present = tester.as_it_stands()
        self.old = tester.request()
        self.form = Form.of(self.old)
        self.examples = Examples(draft, tester)
        self.probes = Probes(draft.upstream, actions_in(self.old.url, to_json(tester.step.payload)))
        allowed, local = draft.upstream.allowed_origins, reach_of(draft.baseline).local_origins
        self.origins = frozenset({origin_of(self.old.url), *allowed})
        methods = frozenset(("GET", tester.step.method))
        self._reach = Reach(None if local is None else local | allowed, self.origins, methods)

    def send(self, config: Mapping[str, Any], varied: Varied | None = None) -> Answer:
        return self.tester.ask(config, self.probes, self._reach, varied)

    def ask(self, form: Form, varied: Varied | None) -> Answer:
        own = {key: form.request.step.config.get(key) for key in ("method", "headers")}
        return self.send({**own, **form.config()}, varied)

    def recorded(self, reply: Reply, config: Mapping[str, Any]) -> Answer:
        """What the step would make of this reply, which costs no probe."""
        return self.tester.ask(config, CannedWorld(repeat(reply)), Reach())

    def get(self, url: str, source: str) -> requests.Response | None:
        """A document is public, so it is asked for without the step's headers."""
        self.probes.source, run = source, self.tester.run
        run.world = RecordingWorld(self.probes, self._reach, run.secrets)
        with suppress(UnicliError):
            return requests.send(run, requests.Request("GET", url, {}, sends_cookies=False))
        return None
