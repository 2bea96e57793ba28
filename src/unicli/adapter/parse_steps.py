"""From the `pipeline` of an adapter file to checked steps. A bad step is refused before any runs."""

from collections.abc import Mapping

from unicli import limits
from unicli.adapter.steps import PAGING_KEYS, SIBLINGS, STEPS, TYPES, Step, StepSpec, spec_of, strings_in
from unicli.errors import (
    AdapterError,
    AdapterInvalid,
    ConfigError,
    InvalidInput,
    KeyPath,
    UnknownAction,
    nearest,
)
from unicli.hints import Any
from unicli.template.syntax import OPEN, TemplateError, parse_condition, parse_template

#: Something in an adapter that is ignored and is probably a mistake: its place and a message.
Doubt = tuple[KeyPath, str]

INERT = ("label", "continue_on_error")
_TYPE_WORDS = {"condition": "an expression", "flag": "true or false", "steps": "a list of steps"}
_PLAIN_WORDS: dict[type, str] = {str: "text", dict: "a mapping", list: "a list"}
FIELD_KEYS = {
    "selector": "text",
    "sibling": "text",
    "type": "text|number|html|attribute|url|json|date",
    "attribute": "text",
    "pattern": "text",
    "multiple": "flag",
}
_DATE_KEYS = {"format": "texts", "language": "text", "zone": "text"}
FIELD_KEYS |= _DATE_KEYS


def parse_steps(written: Any, at: KeyPath, doubts: list[Doubt], depth: int = 0) -> tuple[Step, ...]:
    if not isinstance(written, list):
        raise AdapterInvalid(f"`{at[-1]}` must be a list of steps", at=at)
    if depth > limits.STEP_NESTING:
        raise AdapterInvalid(f"steps are nested more than {limits.STEP_NESTING} deep", at=at)
    return tuple(_step(one, (*at, position), doubts, depth) for position, one in enumerate(written))


def _step(written: Any, at: KeyPath, doubts: list[Doubt], depth: int) -> Step:
    keys = [key for key in written if key not in SIBLINGS + INERT] if isinstance(written, dict) else []
    if not keys:
        raise AdapterInvalid("a step is a mapping with an action, such as `- select: data.items`", at=at)
    action = keys[0]
    if "fallback" in keys:
        raise InvalidInput("`fallback` is not supported: use `if`, or a second command", at=(*at, "fallback"))
    if (spec := spec_of(action)) is None:
        hint = (
            nearest(action, STEPS) or " The usual ones are fetch, fetch_text, exec, select, extract and map."
        )
        raise UnknownAction(f"`{action}` is not a step.{hint}", at=at)
    config, places = _spelled_out(written[action], spec, (*at, action))
    for key in written:
        if key in keys[1:] and key not in spec.keys:
            raise AdapterInvalid(
                f"`{key}` stands beside `{action}` and would be ignored; a new step starts with `- `",
                at=(*at, key),
            )
        if key != action and key not in INERT:
            config[key], places[key] = written[key], (*at, key)
    kinds = {**spec.keys, **spec.beside}
    _check_config(action, config, places, kinds, (*at, action), doubts)
    branches = {
        key: parse_steps(config[key], places[key], doubts, depth + 1)
        for key, kind in kinds.items()
        if kind.startswith("steps") and key in config
    }
    step = Step(action, spec, config, at, places, branches)
    _check_templates(step)
    _check_rules(step)
    _check_fields(step, doubts)
    _check_xpath(step)
    if spec.effect == "requests":
        _check_payload(step, doubts)
        _check_answers(step)
    return step


def with_exec_args(step: Step, document: Mapping[str, Any]) -> Step:
    """The step with its `args: ${{ execArgs }}`, if it has that, replaced by the file's top-level list."""
    if not step.settings("program") or "".join(str(step.config.get("args")).split()) != "${{execArgs}}":
        return step
    if not isinstance(document.get("execArgs"), list):
        raise AdapterInvalid("there is no top-level list `execArgs`", at=step.place("args"))
    listed = step._replace(
        config={**step.config, "args": document["execArgs"]}, places={**step.places, "args": ("execArgs",)}
    )
    _check_templates(listed)
    # What an adapter reads of secrets and of upstream is judged from its pipeline.
    for at, text in strings_in(document["execArgs"], ("execArgs",)):
        if any(read.root != "args" for read in parse_template(text).reads):
            raise AdapterInvalid("`execArgs` may read only `args`: move the list into the step", at=at)
    return listed


def _spelled_out(written: Any, spec: StepSpec, at: KeyPath) -> tuple[dict[str, Any], dict[str, KeyPath]]:
    if spec.shorthand == "*" or (spec.shorthand and written is not None and not isinstance(written, dict)):
        key = next(iter(spec.keys)) if spec.shorthand == "*" else spec.shorthand
        return {key: written}, {key: at}
    if not isinstance(written, dict | None) and spec.keys:
        raise AdapterInvalid(f"`{at[-1]}` takes a mapping with the keys {', '.join(spec.keys)}", at=at)
    members = written.items() if isinstance(written, dict) else ()
    config = {key: value for key, value in members if value is not None}
    return config, {key: (*at, key) for key in config}


def _check_config(
    name: str,
    config: dict[str, Any],
    places: dict[str, KeyPath],
    kinds: dict[str, str],
    at: KeyPath,
    doubts: list[Doubt],
) -> None:
    for key, value in config.items():
        if key == "fallback":
            raise InvalidInput("`fallback` is not supported: use `if`, or a second command", at=places[key])
        if key in ("retry", "backoff") and key not in kinds:
            raise ConfigError(f"`{key}` is allowed only on fetch and fetch_text", at=places[key])
        if key not in kinds:
            doubts.append((places[key], f"`{name}` ignores the key `{key}`.{nearest(key, kinds)}"))
        elif problem := _mismatch(value, kinds[key].rstrip("!")):
            subject = f"`{name}`" if places[key] == at else f"`{key}` of `{name}`"
            raise AdapterInvalid(f"{subject} must be {problem}", at=places[key])
    for key, kind in kinds.items():
        if kind.endswith("!") and key not in config:
            hint = next((f" Is `{other}` meant to be it?" for other in config if nearest(other, [key])), "")
            raise AdapterInvalid(f"`{name}` needs `{key}`.{hint}", at=at)


def _mismatch(value: Any, kind: str) -> str:
    if kind not in TYPES:
        words = kind.split("|")
        fits = isinstance(value, str) and (value in words or value.upper() in words)
        return "" if fits else f"one of {', '.join(words)}"
    if kind == "charset":
        return "" if isinstance(value, str) and is_charset(value) else "a charset, such as gbk or shift_jis"
    if kind == "number":
        return "" if type(value) in (int, float) and 0 <= value < 1e9 else "a number from 0 to 999,999,999"
    return "" if isinstance(value, TYPES[kind]) else _TYPE_WORDS.get(kind) or _PLAIN_WORDS[TYPES[kind][0]]


def _check_templates(step: Step) -> None:
    for at, text, is_condition in step.template_texts():
        try:
            parse_condition(text) if is_condition else parse_template(text)
        except TemplateError as error:
            error.at = at
            raise


def _check_fields(step: Step, doubts: list[Doubt]) -> None:
    for column, field in (step.setting("fields") or {}).items():
        at = step.place("fields", column)
        if isinstance(field, dict):
            _check_config(column, field, {key: (*at, key) for key in field}, FIELD_KEYS, at, doubts)
            for key in _DATE_KEYS.keys() & field if field.get("type") != "date" else ():
                doubts.append(((*at, key), f"`{key}` is ignored without `type: date`"))
        elif not isinstance(field, str):
            raise AdapterInvalid(f"the field `{column}` must be a selector or a mapping", at=at)


def _check_xpath(step: Step) -> None:
    for key, xpath in step.settings("xpath").items():
        from unicli.formats.xml import parse_xpath

        try:
            if OPEN not in str(xpath):
                parse_xpath(str(xpath))
        except AdapterError as error:
            raise AdapterInvalid(error.message, suggestion=error.suggestion, at=step.place(key)) from None


def _check_payload(step: Step, doubts: list[Doubt]) -> None:
    config = step.config
    if "form" in config and ("body" in config or step.method in ("GET", "HEAD")):
        problem = "takes the place of `body`" if "body" in config else "needs a `method` such as POST"
        raise AdapterInvalid(f"`form` {problem}", at=step.place("form"))
    for name, value in config.get("headers", {}).items():
        kind, at = str(value).lower(), step.place("headers", name)
        if str(name).lower() != "content-type" or OPEN in kind:
            continue
        if "form" in config and "x-www-form-urlencoded" not in kind:
            raise AdapterInvalid(f"`form` is URL-encoded, and cannot be sent as {value}", at=at)
        if not isinstance(config.get("body", ""), str) and "json" not in kind:
            doubts.append((at, f"`body` is sent as JSON, not as {value}; write it as text, or as `form`"))


def _check_answers(step: Step) -> None:
    # A login, a limit or an outage says nothing about a row.
    for status in step.config.get("empty_status", ()):
        if not (type(status) is int and (status == 204 or 400 <= status < 500)) or status in (401, 408, 429):
            message = f"`empty_status` takes 204, or a 4xx other than 401, 408 and 429, not {status!r}"
            raise AdapterInvalid(message, at=step.place("empty_status"))
    if (config := step.config.get("paginate")) is not None:
        from unicli.adapter.paginate import check_paginate

        at = step.place("paginate")
        unknown: list[Doubt] = []
        _check_config("paginate", config, {key: (*at, key) for key in config}, PAGING_KEYS, at, unknown)
        for place, message in unknown:
            raise AdapterInvalid(message.replace("ignores the", "has no"), at=place)
        check_paginate(step)


def is_charset(name: str) -> bool:
    """Whether a URL can be written in it."""
    try:
        return "a=%".encode(name) == b"a=%"
    except (LookupError, ValueError):
        return False


def _check_rules(step: Step) -> None:
    rule, config = step.spec.rule, step.config
    if rule and (not rule.key or rule.key in config) and not rule.holds(config):
        raise AdapterInvalid(
            rule.message.format_map(config), at=step.place(rule.key) if rule.key else step.at
        )
    for key, columns in step.settings("cells", "fields").items():
        if not columns:
            raise AdapterInvalid(f"`{step.action}` needs at least one column", at=step.place(key))
