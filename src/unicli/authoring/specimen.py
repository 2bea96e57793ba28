"""A request that an adapter is being made of, and running it before there is a file."""

from copy import deepcopy
from typing import Any, NamedTuple

from unicli.adapter.load import parse_adapter
from unicli.adapter.location import Location
from unicli.adapter.validation import resolve
from unicli.authoring.blueprint import Blueprint, effect_of
from unicli.authoring.layout import Layout
from unicli.authoring.request import RequestPlan
from unicli.contract.memory import Memory
from unicli.errors import AuthRequired
from unicli.formats.yaml_writing import as_yaml
from unicli.runner.attempt import Attempt, attempt, new_run
from unicli.runner.login import with_login
from unicli.template.syntax import OPEN
from unicli.world.base import Reply

_ACCEPT = "application/json, */*;q=0.8"


class Specimen(NamedTuple):
    request: RequestPlan
    #: None for a request that may change something, and so was not sent.
    layout: Layout | None
    text: str = ""
    #: Whether the site's saved cookies go along.
    uses_cookies: bool = False
    notes: tuple[str, ...] = ()
    only_reads: bool = True

    def blueprint(self, command: str) -> Blueprint:
        request = self.request
        return Blueprint(
            f"{command.replace('-', ' ').capitalize()} {'from' if self.layout else 'at'} {request.host}",
            "read" if self.only_reads else effect_of(request.sent.method),
            request.args,
            request.config,
            self.layout,
            list(request.environment),
            request.host if self.uses_cookies else "",
        )


def fetched(location: Location, specimen: Specimen) -> Attempt:
    config = specimen.request.config
    site = location.settings.headers if location.settings else {}
    headers = ({} if "accept" in site else {"accept": _ACCEPT}) | config.get("headers", {})
    return tried(location, specimen, [{"fetch_text": {**config, "headers": headers}}])


def tried(location: Location, specimen: Specimen, steps: list[Any] | None = None, **args: Any) -> Attempt:
    """A live run of the adapter, or of other steps, with the credentials that came with the request."""
    request, document = specimen.request, specimen.blueprint("probe").document()
    document = {key: document[key] for key in ("args", "pipeline", "strategy", "domain") if key in document}
    document |= {"operation_effect": "read", "pipeline": steps or document["pipeline"]}
    document["confined"] = location.is_confined
    environment = dict(request.environment)
    if request.cookies:  # they are not saved until there is an adapter
        environment["COOKIE"] = "; ".join(f"{one.name}={one.value}" for one in request.cookies)
        ((action, written),) = document["pipeline"][0].items()
        config = dict(written) if isinstance(written, dict) else {"url": written}
        config["headers"] = {**config.get("headers", {}), "cookie": f"{OPEN} env.COOKIE }}}}"}
        document |= {"strategy": "environment", "pipeline": [{action: config}, *document["pipeline"][1:]]}
    probe = parse_adapter(as_yaml(document), location, {})

    def once() -> Attempt:
        secrets = deepcopy(request.secrets)
        for cookie in request.cookies:
            secrets.add(f"cookie.{cookie.name}", cookie.value)
        run = new_run(probe, resolve(probe.arguments, args), secrets=secrets)
        run.names["env"] = environment
        return attempt(run, Memory.blank())

    return with_login(once, None) if probe.settings and probe.settings.login else once()


def reply_of(outcome: Attempt) -> Reply:
    if error := outcome.error:
        for key in ("adapter_path", "location", "step"):  # there is no file yet
            error.details.pop(key, None)
        if isinstance(error, AuthRequired) and outcome.run.world.exchanges:
            error.suggestion = (
                'Make the request in a browser, choose "Copy as cURL", and give that with --curl.'
            )
        elif error.drift:
            error.suggestion = "Check the URL."
        raise error
    return next(reply for _, reply, _ in reversed(outcome.run.world.exchanges) if reply)
