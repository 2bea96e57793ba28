"""One patch for two layouts, where upstream serves now the old one and now the new."""

from collections.abc import Iterator
from typing import Any

from unicli.adapter.load import parse_adapter
from unicli.adapter.model import Adapter
from unicli.adapter.source import set_value
from unicli.adapter.steps import Step, strings_in, walk
from unicli.errors import KeyPath, UnicliError
from unicli.evolve.session import site_defaults_of
from unicli.heal.examples.output import hole
from unicli.template.paths import from_dotted, to_lenient_source
from unicli.template.syntax import OPEN, parse_template


def reading_both(baseline: Adapter, candidate: Adapter) -> Adapter | None:
    """`candidate`, with each old selector or path beside its new one; None if a change cannot be written so.

    An old selector may match something else in the new layout, so the result must be judged on both.
    """
    old_steps, new_steps = list(walk(baseline.steps)), list(walk(candidate.steps))
    if [one.at for one in old_steps] != [one.at for one in new_steps]:
        return None
    source = candidate.source
    try:
        for old, new in zip(old_steps, new_steps, strict=True):
            for at, value in _united(old, new):
                if value is None:
                    return None
                source = set_value(source, at, value)
        return parse_adapter(source, baseline.location, site_defaults_of(baseline))
    except UnicliError:
        return None


def _united(old: Step, new: Step) -> Iterator[tuple[KeyPath, Any]]:
    for key, now in new.own_config.items():
        was, at, kind = old.config.get(key), new.place(key), new.spec.keys.get(key, "").rstrip("!")
        if was == now:
            continue
        if kind == "fields" and was and was.keys() == now.keys():
            yield from (((*at, name), _field(was[name], now[name])) for name in now if was[name] != now[name])
        elif kind == "css" or key == "selector":
            yield at, f"{was}, {now}" if was else now
        elif kind == "path" and OPEN not in f"{was}{now}":
            yield (
                at,
                hole(" ?? ".join(to_lenient_source("item", from_dotted(str(one))) for one in (now, was))),
            )
        elif kind == "condition" and OPEN not in f"{was}{now}":
            yield at, f"({now}) || ({was})" if "!" not in f"{was}{now}" else None
        else:
            before = dict(strings_in(was, at))
            changed = [(place, text) for place, text in strings_in(now, at) if before.get(place) != text]
            yield from [(place, _template(before.get(place, ""), text)) for place, text in changed] or [
                (at, None)
            ]


def _field(was: Any, now: Any) -> Any:
    from unicli.formats.extract import Field

    old, new = Field.from_config(was), Field.from_config(now)
    if old[1:] != new[1:] or not (old.selector and new.selector):
        return None
    both = f"{old.selector}, {new.selector}"
    return {**now, "selector": both} if isinstance(now, dict) else both


def _template(was: str, now: str) -> str | None:
    """Each read that differs falls back on the old one, so the expression around it stays as it is."""
    old, new = parse_template(was).reads, parse_template(now).reads
    if not old or len(old) != len(new):
        return None
    pairs = list(zip(*(sorted(reads, key=lambda one: -one.start) for reads in (old, new)), strict=True))
    bare_was, bare_now, text = was, now, now
    for before, after in pairs:
        bare_was = bare_was[: before.start] + bare_was[before.end :]
        bare_now = bare_now[: after.start] + bare_now[after.end :]
        if before.path != after.path:
            if not after.variable or after.target is not None or before.depth or after.depth:
                return None
            either = " ?? ".join(to_lenient_source(one.variable, one.path) for one in (after, before))
            is_whole = now[: after.start].rstrip().endswith(OPEN) and now[after.end :].lstrip().startswith(
                ("}}", "| ")
            )
            text = text[: after.start] + (either if is_whole else f"({either})") + text[after.end :]
    return text if bare_was == bare_now else None
