"""The table of steps. Everything else asks it what a step is like, and names none."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from unicli.errors import KeyPath
from unicli.hints import Any, Literal
from unicli.template.syntax import OPEN, Template, parse_condition, parse_template
from unicli.tuples import NamedTuple

#: What a step does outside the run. "requests" is HTTP, which reads or writes as its method says.
Effect = Literal[
    "none", "requests", "logs_in", "transfers", "runs",
    "views", "waits", "reveals", "activates", "enters", "drives",
]  # fmt: skip
ON_A_PAGE = ("views", "waits", "reveals", "activates", "enters", "drives")
_HARMLESS = ("none", "logs_in", "views", "waits", "reveals")

#: What it looks into: each of the "rows", the "whole" of the data, or text in some format.
Input = Literal["nothing", "rows", "whole", "html", "xml", "feed", "delimited"]
TEXTS = ("html", "xml", "feed", "delimited")

#: What it gives: its "input" as it is; a "subset", a new "order" or the "head" of the rows; a "part" of its
#: input; what its own steps give, as a "branch", a "loop" or a "merge"; or new data.
Output = Literal["input", "subset", "order", "head", "part", "branch", "loop", "merge", "json", "text", "any"]
SAME_ROWS = ("subset", "order", "head")


class Rule(NamedTuple):
    """What the types of a step's keys cannot say. It points at `key`, or with none at the step."""

    key: str
    holds: Callable[[Mapping[str, Any]], object]
    message: str


class StepSpec(NamedTuple):
    #: The module of `pipeline.steps` and its function, which gives the new data.
    function: str
    effect: Effect
    takes: Input
    gives: Output
    #: Modules of `heal.strategies` and their functions, in the order in which they are tried.
    repairs: Sequence[str]
    #: Each key's type, with `!` if it is required. `a|b` lists the allowed words; for the rest see TYPES.
    keys: Mapping[str, str]
    #: The key that a config which is not a mapping stands for. `*` means that the whole config is that key.
    shorthand: str = ""
    #: More keys, which stand only beside the action.
    beside: Mapping[str, str] = {}
    #: Keys that a patch may not change. Headers, methods and origins are frozen in every step.
    frozen: Sequence[str] = ()
    method: str = "GET"
    #: Whether its text is never a script or a path, so that `${item.x}` in it can only be a slip.
    holds_data: bool = False
    rule: Rule | None = None


#: The types of config values that hold templates, as Python types. Some say what the value is for.
TEMPLATED: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("template", "path", "xpath", "css", "script", "program"), (str, int, float)),
    **dict.fromkeys(("templates", "cells", "variables"), (dict,)),
    "deep": (object,),
    "paging": (dict,),
    "condition": (str, bool),
}
TYPES: dict[str, tuple[type, ...]] = {
    **TEMPLATED,
    **dict.fromkeys(("text", "regex", "list_name", "env_name", "charset"), (str,)),
    **dict.fromkeys(("mapping", "fields", "login"), (dict,)),
    **dict.fromkeys(("list", "steps"), (list,)),
    "texts": (str, list),
    "number": (int, float),
    "flag": (bool,),
}
#: The keys in which a step spells out where it may connect to.
ADDRESS_KEYS = ("url", "token_url", "rotate_urls", "trigger", "values")

REQUEST = {
    "url": "template!",
    "method": "GET|HEAD|OPTIONS|POST|PUT|PATCH|DELETE",
    "params": "templates",
    "repeat_params": "flag",
    "headers": "templates",
    "body": "deep",
    "form": "templates",
    "charset": "charset",
    "paginate": "paging",
    "empty_status": "list",
    "into": "text",
    "timeout": "number",
    "retry": "number",
    "backoff": "number",
}
_TARGET = {"selector": "template", "shadow": "flag"}
PAGING_STYLES = ("next", "cursor", "page", "offset")
PAGING_KEYS = {**dict.fromkeys((*PAGING_STYLES, "param", "rows", "total"), "text"), "max_pages": "template"}
_ROWS, _ELEMENT = ["rows.repair_rows"], ["flows.repair_element"]
REQUEST_REPAIRS = [*_ROWS, "requests.repair_request", "paging.repair_paging"]

# Each entry starts with a line of function, effect, input, output and repairs.
# fmt: off
STEPS: dict[str, StepSpec] = {
    "fetch": StepSpec(
        "http.fetch", "requests", "rows", "json", REQUEST_REPAIRS,
        {**REQUEST, "cache": "number", "concurrency": "number"}, "url",
        frozen=("empty_status",), holds_data=True,
    ),
    "fetch_text": StepSpec(
        "http.fetch_text", "requests", "whole", "text", REQUEST_REPAIRS,
        {**REQUEST, "capture_cookies": "flag", "rotate_urls": "deep", "rotate_on_field": "text"}, "url",
        frozen=("empty_status",), holds_data=True,
        rule=Rule("rotate_urls", lambda c: type(c["rotate_urls"]) is list, "`rotate_urls` must be a list"),
    ),
    "rate_limit": StepSpec(
        "http.rate_limit", "none", "nothing", "input", [],
        {"domain": "text", "rpm": "number"},
        rule=Rule("rpm", lambda c: 1 <= c["rpm"] <= 60_000, "`rpm` must be from 1 to 60000"),
    ),
    "select": StepSpec(
        "rows.select", "none", "whole", "part", ["rows.repair_select", "selections.repair_computed"],
        {"path": "path!"}, "path",
    ),
    "map": StepSpec(
        "rows.map_rows", "none", "rows", "any", _ROWS,
        {"columns": "cells!"}, "*", holds_data=True,
    ),
    "filter": StepSpec(
        "rows.filter_rows", "none", "rows", "subset", _ROWS,
        {"condition": "condition!"}, "condition",
    ),
    "sort": StepSpec(
        "rows.sort_rows", "none", "rows", "order", _ROWS,
        {"by": "template!", "order": "template"}, "by",
        rule=Rule(
            "order", lambda c: OPEN in str(c["order"]) or str(c["order"]).lower() in ("asc", "desc"),
            "`order` must be asc or desc, not {order!r}",
        ),
    ),
    "limit": StepSpec(
        "rows.limit", "none", "nothing", "head", [],
        {"count": "template!"}, "count", holds_data=True,
    ),
    "to_entries": StepSpec(
        "rows.to_entries", "none", "whole", "any", ["selections.repair_entries"],
        {"key_name": "text", "value_name": "text"},
    ),
    "set": StepSpec(
        "control.set_variables", "none", "whole", "input", [*_ROWS, "requests.repair_cursor"],
        {"values": "variables!"}, "*", holds_data=True,
    ),
    "append": StepSpec(
        "control.append", "none", "nothing", "input", [],
        {"name": "list_name!"}, "name",
    ),
    "assert": StepSpec(
        "control.assert_holds", "none", "whole", "input", [],
        {
            "condition": "condition", "url": "template", **_TARGET, "text": "template",
            "message": "template", "confirms": "flag",
            "code": "not_found|rate_limited|upstream_error|auth_required|invalid_input",
        },
        "condition",
        rule=Rule(
            "", lambda c: c.keys() & {"condition", "url", "selector", "text"},
            "`assert` needs a `condition`, `url`, `selector` or `text`",
        ),
    ),
    "if": StepSpec(
        "control.branch", "none", "nothing", "branch", [],
        {"condition": "condition!"}, "condition", beside={"then": "steps", "else": "steps"},
    ),
    "each": StepSpec(
        "control.repeat", "none", "nothing", "loop", [],
        {"do": "steps!", "max": "template", "until": "condition"},
    ),
    "parallel": StepSpec(
        "control.parallel", "none", "nothing", "merge", [],
        {"steps": "steps!"}, "steps", beside={"merge": "concat|zip|object"},
    ),
    "split_text": StepSpec(
        "text.split_text", "none", "delimited", "any", ["text.repair_columns"],
        {
            "mode": "blob|per_item", "record_separator": "text", "field_separator": "text", "columns": "list",
            "strip_prefix": "regex", "strip_suffix": "regex", "strip_each": "regex", "decode": "uri",
        },
        rule=Rule(
            "", lambda c: c.get("mode") == "per_item" or c.get("record_separator"),
            "`split_text` needs `record_separator`, or `mode: per_item`",
        ),
    ),
    "parse_rss": StepSpec(
        "text.parse_rss", "none", "feed", "any", ["text.repair_feed"],
        {"fields": "mapping"},
        rule=Rule(
            "fields", lambda c: all(isinstance(tag, str) for tag in c["fields"].values()),
            "each of `fields` must name a tag",
        ),
    ),
    "select-xml": StepSpec(
        "text.select_xml", "none", "xml", "part", ["rows.repair_xpath"],
        {"xpath": "xpath!", "unwrap_single": "flag", "namespaces": "mapping"}, "xpath",
    ),
    "html_to_md": StepSpec("text.html_to_md", "none", "html", "text", [], {}),
    "extract": StepSpec(
        "extract.extract", "none", "html", "any",
        ["respelled_rows.repair_rows", "rendering.repair_rendering"],
        {
            "from": "css!", "fields": "fields!", "required": "flag",
            "empty_selector": "css", "challenge_selector": "css", "challenge_suggestion": "text",
            "shadow": "flag",
        },
    ),
    "exec": StepSpec(
        "programs.run_program", "runs", "nothing", "any", ["programs.repair_invocation"],
        {
            "command": "program!", "args": "deep", "stdin": "template", "env": "templates",
            "timeout": "template", "parse": "lines|json|jsonl|csv|text", "output_file": "template",
            "allow_exit": "list", "stream": "stdout|stderr",
        },
    ),
    "write_temp": StepSpec(
        "programs.write_temp", "runs", "nothing", "input", [],
        {"filename": "template!", "content": "template!"},
    ),
    "download": StepSpec(
        "download.download", "transfers", "rows", "any", _ROWS,
        {
            "url": "template!", "dir": "template", "filename": "template", "headers": "templates",
            "concurrency": "number", "skip_existing": "flag", "type": "auto|image|video|document",
            "content": "template", "use_ytdlp": "flag", "cookies_from_browser": "text",
        },
        frozen=("dir", "filename", "skip_existing", "use_ytdlp", "cookies_from_browser"), holds_data=True,
    ),
    "oauth2-token": StepSpec(
        "oauth.obtain_token", "logs_in", "nothing", "input", [],
        {
            "token_url": "template!", "client_id_env": "env_name", "client_secret_env": "env_name",
            "site": "text", "scope": "text", "destination": "text",
        },
        frozen=("client_id_env", "client_secret_env", "site", "scope"), method="POST",
    ),
    "websocket": StepSpec(
        "websocket.websocket", "transfers", "nothing", "any", [],
        {"url": "template!", "send": "template", "parse": "json|text", "timeout": "number", "auth": "login"},
        frozen=("auth",),
    ),
    "navigate": StepSpec(
        "browser.navigate", "views", "nothing", "input", ["flows.repair_address"],
        {"url": "template!", "settleMs": "number", "waitUntil": "load|domcontentloaded|networkidle|commit"},
        "url", holds_data=True,
    ),
    "wait": StepSpec(
        "browser.wait", "waits", "nothing", "input", _ELEMENT,
        {"ms": "number", "time": "number", **_TARGET, "timeout": "number"}, "ms",
    ),
    "click": StepSpec(
        "browser.click", "activates", "nothing", "input", _ELEMENT,
        {**_TARGET, "x": "number", "y": "number", "timeout": "number"}, "selector",
    ),
    "type": StepSpec(
        "browser.type_text", "enters", "nothing", "input", _ELEMENT,
        {"text": "template!", **_TARGET, "submit": "flag", "timeout": "number"},
    ),
    "press": StepSpec(
        "browser.press", "drives", "nothing", "input", [],
        {"key": "template!", "modifiers": "list"}, "key",
    ),
    "scroll": StepSpec(
        "browser.scroll", "reveals", "nothing", "input", _ELEMENT,
        {
            "to": "down|up|top|bottom", "auto": "flag", "max": "number", "times": "number", "delay": "number",
            **_TARGET,
        },
        "to",
    ),
    "evaluate": StepSpec(
        "browser.evaluate", "drives", "nothing", "any", ["scripts.repair_script"],
        {"expression": "script!"}, "expression",
    ),
    "intercept": StepSpec(
        "browser.intercept", "drives", "nothing", "any", ["captures.repair_capture"],
        {
            "capture": "template!", "trigger": "template", "select": "text", "timeout": "number",
            "regex": "flag", "all": "flag", "captureText": "flag",
        },
    ),
    "snapshot": StepSpec(
        "browser.snapshot", "views", "nothing", "text", [],
        {"interactive": "flag", "compact": "flag", "max_depth": "number", "raw": "flag"},
    ),
    "tap": StepSpec(
        "browser.tap", "drives", "nothing", "any", [],
        {
            "store": "template!", "action": "template!", "capture": "template!", "args": "deep",
            "select": "text", "timeout": "number", "framework": "auto|pinia|vuex",
        },
    ),
}
# fmt: on

#: Steps that drive a desktop. They load, and fail when reached, since no provider for them is included.
DESKTOP = StepSpec("desktop.unavailable", "runs", "nothing", "any", [], {"config": "deep"}, "*")
DESKTOP_NAMES = (
    "applescript",
    "launch_app",
    "ax_",
    "uia_",
    "atspi_",
    "visual_",
    "cua_",
    "clipboard_",
    "focus_",
)

#: Keys that stand beside a step's action.
SIBLINGS = ("then", "else", "merge", "retry", "backoff")
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


def spec_of(action: str) -> StepSpec | None:
    return STEPS.get(action) or (DESKTOP if action.startswith(DESKTOP_NAMES) else None)


class Step(NamedTuple):
    action: str
    spec: StepSpec
    #: Always a mapping: a shorthand is spelled out, and the keys that stood beside the action are merged in.
    config: Mapping[str, Any]
    #: The key path of the step in the adapter file.
    at: KeyPath
    #: The key path of each config value, which depends on the form in which it was written.
    places: Mapping[str, KeyPath]
    #: The nested steps under `then`, `else`, `do` or `steps`.
    branches: Mapping[str, tuple["Step", ...]]

    @property
    def index(self) -> int:  # type: ignore[override]
        """The position of its top-level step."""
        return int(self.at[1])

    @property
    def method(self) -> str:
        return str(self.config.get("method", self.spec.method)).upper()

    @property
    def payload(self) -> Any:
        """Its request's form or body, as it is written."""
        return self.config.get("form", self.config.get("body"))

    @property
    def first_request(self) -> "Step":
        """The step without what it says of further pages, and of what becomes of its answers."""
        later = ("paginate", "empty_status", "into") if self.spec.effect == "requests" else ()
        return self._replace(config={key: value for key, value in self.config.items() if key not in later})

    @property
    def only_reads(self) -> bool:
        effect = self.spec.effect
        return self.method in SAFE_METHODS if effect == "requests" else effect in _HARMLESS

    @property
    def stays_public(self) -> bool:
        """Whether it sees nothing but what anyone could fetch."""
        return self.spec.effect in ("none", "requests") and not self.config.get("capture_cookies")

    @property
    def keeps_rows(self) -> bool:
        """Whether it has no effect, and the rows still have the same fields after it."""
        return self.spec.effect == "none" and self.spec.gives in ("input", *SAME_ROWS)

    @property
    def passes_on(self) -> bool:
        """Whether it hands the data on, to the next step or to its own, with nothing in it to repair."""
        return (self.keeps_rows or self.spec.gives == "branch") and not self.spec.repairs

    @property
    def columns(self) -> Mapping[str, Any]:
        """What fills each column that it makes."""
        return self.setting("cells") or self.setting("fields") or {}

    @property
    def own_config(self) -> dict[str, Any]:
        return {key: value for key, value in self.config.items() if key not in self.branches}

    def settings(self, *kinds: str) -> dict[str, Any]:
        """The part of its config that has one of these types."""
        keys = self.spec.keys
        return {key: value for key, value in self.config.items() if keys.get(key, "").rstrip("!") in kinds}

    def setting(self, kind: str) -> Any:
        return next(iter(self.settings(kind).values()), None)

    def place(self, key: str, *deeper: str | int) -> KeyPath:
        return (*self.places.get(key, (*self.at, self.action)), *deeper)

    def template_texts(self) -> Iterator[tuple[KeyPath, str, bool]]:
        """Each string that is a template: its place, its text, and whether it is a condition."""
        for key, value in self.settings(*TEMPLATED).items():
            is_condition = self.spec.keys[key].startswith("condition")
            yield from ((at, text, is_condition) for at, text in strings_in(value, self.place(key)))

    def templates(self) -> Iterator[tuple[KeyPath, str, Template]]:
        for at, text, is_condition in self.template_texts():
            yield at, text, parse_condition(text) if is_condition else parse_template(text)


def leaves(value: Any, at: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(member, (*at, key))
    else:
        yield at, value


def strings_in(value: Any, at: KeyPath = ()) -> Iterator[tuple[KeyPath, str]]:
    return (leaf for leaf in leaves(value, at) if isinstance(leaf[1], str))


def walk(steps: tuple[Step, ...]) -> Iterator[Step]:
    """Every step, nested ones included, in the order of the file."""
    for step in steps:
        yield step
        for branch in step.branches.values():
            yield from walk(branch)
