"""An adapter: one command of one site."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

from unicli.adapter.arguments import Argument
from unicli.adapter.location import Location
from unicli.adapter.output import Output
from unicli.adapter.steps import ADDRESS_KEYS, ON_A_PAGE, Step, strings_in, walk
from unicli.errors import KeyPath, UnicliError
from unicli.hints import Any
from unicli.template.syntax import Template
from unicli.values.credentials import naming

EFFECTS = (
    "read",
    "download_file",
    "send_message",
    "publish_content",
    "account_state",
    "remote_transform",
    "remote_resource",
    "service_state",
    "local_app",
    "local_file",
    "destructive",
    "unknown_write",
)
CHOICES = {
    "type": ("web-api", "browser", "desktop", "bridge", "service"),
    "strategy": ("public", "cookie", "header", "environment", "intercept", "ui"),
    "operation_effect": EFFECTS,
    "trust": ("public", "user", "system"),
    "confidentiality": ("public", "internal", "private"),
    "schema_version": ("v2",),
}
SHAPES: dict[str, tuple[type, str]] = {
    "columns": (list, "a list of names"),
    "auth_cookies": (list, "a list of names"),
    "capabilities": (list, "a list"),
    "availability": (dict, "a mapping"),
    "quarantine": (bool, "true or false"),
    "confined": (bool, "true or false"),
    "domain": (str, "text"),
    "base": (str, "text"),
}
#: Fields that describe a command without changing how it runs, most of them from Uni-CLI.
DESCRIPTIVE = """
    minimum_capability target_surface defaultFormat browser browserSession operation_family execution_operator
    retrieval executables binary detect autoInstall passthrough auth health stream paginated timeout
    lint_listing_detail url method path params body headers navigate wait extract execArgs
"""
#: Fields whose loss to a typo changes what the command does or says.
NEEDED = (*CHOICES, *SHAPES, "args", "pipeline", "output", "description", "quarantineReason")
FIELDS = {*NEEDED, *DESCRIPTIVE.split(), "site", "name", "category", "auth_requirement", "idempotency"}
#: Variables that describe the machine. Masking them would garble every path that is stored.
NOT_SECRET = frozenset(
    ("HOME", "USER", "USERNAME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PATH", "PWD", "TMPDIR", "LANG")
)
_ORIGIN = re.compile(
    r"((?:http|ws)s?://(?:[\w.-]+|\[[0-9a-fA-F:]+\]))(:\d+|:\$\{\{)?(?![\w.:@-]|(?<=[.-])\$)"
)


class Adapter:
    def __init__(
        self,
        location: Location,
        source: str,
        document: Mapping[str, Any],
        arguments: Mapping[str, Argument],
        steps: tuple[Step, ...],
        output: Output,
        doubts: list[tuple[KeyPath, str]],
    ) -> None:
        self.location = location
        self.site, self.command, self.path, self.tier, self.settings = location[:5]
        self.source = source
        #: The file's top-level fields, over the defaults of the site's `_site.json`.
        self.document = document
        self.arguments = arguments
        self.steps = steps
        self.output = output
        self.doubts = doubts

    @property
    def name(self) -> str:
        return f"{self.site}.{self.command}"

    @property
    def description(self) -> str:
        return " ".join(str(self.document.get("description") or "").split())

    @property
    def columns(self) -> list[str]:
        return [str(column) for column in self.document.get("columns") or ()]

    @property
    def type(self) -> str:
        return str(self.document.get("type") or "web-api")

    @property
    def strategy(self) -> str:
        return str(self.document.get("strategy") or "public")

    @property
    def uses_cookies(self) -> bool:
        return self.strategy in ("cookie", "header")

    @property
    def domain(self) -> str:
        """The host in `domain`, which may be written as a URL or with a port; empty if there is none."""
        written = str(self.document.get("domain") or "")
        domain = _host(written)
        if domain and self.settings and self.settings.base:
            # The domain of the site's usual address says nothing about a user's own, or a profile's.
            own, *others = (f".{_host(one.origin)}" for one in (self.settings, *self.settings.others))
            if not own.endswith(f".{domain}") and any(one.endswith(f".{domain}") for one in others):
                return own[1:]
        return domain

    @property
    def needs_auth(self) -> bool:
        requirement = self.document.get("auth_requirement")
        has_login = self.strategy != "public" or bool(self.site_secrets)
        return requirement == "required" or (requirement is None and has_login)

    @property
    def quarantine_reason(self) -> str | None:
        """What the file says, if it says `quarantine: true`."""
        reason = str(self.document.get("quarantineReason") or "no reason is given")
        return " ".join(reason.split()) if self.document.get("quarantine") else None

    @property
    def uses_browser(self) -> bool:
        return any(step.spec.effect in ON_A_PAGE for step in walk(self.steps))

    @property
    def surface(self) -> str:
        inferred = {"desktop": "desktop", "bridge": "system"}.get(self.type, "web")
        return str(self.document.get("target_surface") or inferred)

    @property
    def required_environment(self) -> list[str]:
        return [str(name) for name in (self.document.get("availability") or {}).get("environment") or ()]

    @cached_property
    def sha256(self) -> str:
        from unicli.storage.hashes import sha256_of

        return sha256_of(self.source.encode())

    @property
    def declared_effect(self) -> str | None:
        return self.document.get("operation_effect")

    @cached_property
    def effect(self) -> str:
        only_reads = bool(self.steps) and all(step.only_reads for step in walk(self.steps))
        return self.declared_effect or ("read" if only_reads else "unknown_write")

    @property
    def known_effect(self) -> str | None:
        """None for a write that declares no effect, and so may have any."""
        return "read" if self.effect == "read" else self.declared_effect

    @property
    def is_confined(self) -> bool:
        """Whether it is kept from local addresses, and from all that its site's `_site.json` gives."""
        return bool(self.document.get("confined"))

    @cached_property
    def is_public(self) -> bool:
        """Whether it is an HTTP read without credentials, whose responses anyone could fetch."""
        return (
            self.effect == "read"
            and self.strategy == "public"
            and self.document.get("confidentiality", "public") == "public"
            and not self.environment_names
            and not self.site_secrets
            and self._stays_public()
            and not self.has_secret_arguments
        )

    @property
    def has_secret_arguments(self) -> bool:
        return any(one.secret or naming(one.name) == "sure" for one in self.arguments.values())

    def _stays_public(self) -> bool:
        return all(step.stays_public for step in walk(self.steps))

    @property
    def programs(self) -> list[str]:
        """The programs that it starts, as it writes them; a computed name holds `${{`."""
        return sorted({str(one) for step in walk(self.steps) for one in step.settings("program").values()})

    @property
    def oauth_sites(self) -> list[str]:
        """The sites whose OAuth client credentials it reads."""
        steps = (step for step in walk(self.steps) if step.spec.effect == "logs_in")
        return sorted({step.config.get("site", self.site) for step in steps})

    @property
    def secrets_read(self) -> list[str]:
        """Such as `cookies`, `env.API_KEY` or `auth/SITE.json`."""
        return [
            *["cookies"] * self.uses_cookies,
            *["browser profile"] * self.uses_browser,
            *(f"env.{name}" for name in sorted(self.environment_names - NOT_SECRET)),
            *(f"auth/{site}.json" for site in self.oauth_sites),
            *self.site_secrets,
        ]

    @property
    def is_login(self) -> bool:
        return self.settings is not None and self.settings.login == self.command

    @cached_property
    def site_secrets(self) -> list[str]:
        """The credentials that its site's settings send along, or hand to its expressions."""
        return self.settings.secrets(self.variables_read) if self.settings else []

    @cached_property
    def site_credentials(self) -> frozenset[str]:
        """Those that its own expressions can see, such as `vars.token`."""
        if not self.settings:
            return frozenset()
        return self.settings.credentials_among(self.variables_read, self.environment_names)

    @cached_property
    def variables_read(self) -> frozenset[str] | None:
        """The names of the `vars` that it spells out; None if it reads them as a whole."""
        reads = [
            read for _, _, template in self.templates() for read in template.reads if read.root == "vars"
        ]
        is_whole = any(not read.path or not isinstance(read.path[0], str) for read in reads)
        return None if is_whole else frozenset(str(read.path[0]) for read in reads)

    @property
    def reads_base(self) -> bool:
        return any(read.root == "base" for _, _, template in self.templates() for read in template.reads)

    @property
    def has_own_base(self) -> bool:
        return self.document.get("base", "") not in ("", self.settings.base if self.settings else "")

    def templates(self) -> Iterator[tuple[Step, KeyPath, Template]]:
        return ((step, at, template) for step in walk(self.steps) for at, _, template in step.templates())

    @cached_property
    def environment_names(self) -> frozenset[str]:
        """The `env` names that it spells out, which are all that its expressions can see."""
        if "env" not in self.source:
            return frozenset()
        reads = (read for _, _, template in self.templates() for read in template.reads)
        names = [read.path[0] for read in reads if read.root == "env" and read.path]
        for step in walk(self.steps):
            settings = step.settings("env_name") | (step.setting("login") or {})
            names += [name for key, name in settings.items() if str(key).endswith("_env") and name]
        return frozenset(map(str, names))

    @cached_property
    def origins(self) -> frozenset[str]:
        """The origins that it and its site spell out for its requests; `host:*` for a templated port."""
        if not self.settings:
            return self.own_origins
        variables = [self.settings.vars[name] for name in self.settings.vars_used(self.variables_read)]
        return self.own_origins | _origins_in([self.settings.origin, variables])

    @cached_property
    def own_origins(self) -> frozenset[str]:
        defaults = [argument.default for argument in self.arguments.values()]
        return _origins_in([self.has_own_base and self.document["base"], defaults, self._addresses()])

    def _addresses(self) -> list[Any]:
        return [step.config.get(key) for step in walk(self.steps) for key in ADDRESS_KEYS]

    def pinpoint(self, error: UnicliError) -> None:
        pinpoint(error, self.path, self.source)


def _host(address: str) -> str:
    return re.split(r"/|:[0-9]*(?:/|$)", address.rpartition("://")[2].lstrip("."))[0].strip("[]").lower()


def _origins_in(written: Any) -> frozenset[str]:
    found = (match for _, text in strings_in(written) for match in _ORIGIN.findall(text))
    return frozenset(_origin(host.lower(), port) for host, port in found)


def _origin(host: str, port: str) -> str:
    is_default = port == (":443" if host.startswith(("https", "wss")) else ":80")
    return host + ("" if is_default else port.replace("${{", "*"))


def pinpoint(error: UnicliError, path: Path, source: str) -> None:
    """Say in the error which file, step, line and column it is about."""
    details = error.details
    needle = details.pop("needle", None)
    details.setdefault("adapter_path", str(path))
    details.setdefault("step", error.at[1] if error.at[:1] == ("pipeline",) and len(error.at) > 1 else 0)
    if error.at and not details.get("location"):
        from unicli.adapter.source import locate

        line, column = locate(source, error.at, needle=needle)
        details["location"] = {"line": line, "column": column}
