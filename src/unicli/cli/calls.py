"""`unicli SITE COMMAND [ARGUMENTS]`."""

import json
from collections import deque
from contextlib import suppress

from unicli.adapter.arguments import from_words
from unicli.adapter.model import Adapter
from unicli.api.calls import call_adapter, dry_run
from unicli.built_ins import BUILT_IN
from unicli.catalog.find import commands_of, locations, unknown_site
from unicli.cli.argument_files import read_args_file, read_stdin_args
from unicli.cli.flags import IGNORED, take_flags
from unicli.cli.formats import selected
from unicli.cli.output import Printer
from unicli.errors import InvalidInput
from unicli.hints import Any
from unicli.runner.call import Options
from unicli.runner.target import load, resolved, undeclared_limit
from unicli.template.sizes import exhaustion_as_limit

#: The latest call's data. The process ends without freeing it, which would take a tenth of a long call.
_until_exit: deque[object] = deque(maxlen=1)


@exhaustion_as_limit()
def run_adapter(words: list[str], flags: dict[str, Any], printer: Printer) -> int:
    if not words or words[0].startswith("-"):
        raise InvalidInput(
            f"`{words[0]}` is not an option of unicli" if words else "name a site and a command"
        )
    site = words[0]
    between, rest = take_flags(words[1:], leading=True)
    if (not rest or rest[0].startswith("-") or not locations(site, rest[0])) and not commands_of(site):
        raise unknown_site(site, tuple(BUILT_IN))
    if not rest:
        from unicli.api.listing import list_commands

        return printer.result(list_commands(site))
    adapter = load(site, rest[0])
    own_flags = {flag for one in adapter.arguments.values() for flag in (one.flag, f"--{one.name}")}
    after, arguments = take_flags(rest[1:], own_flags)
    printer.flags = flags = flags | between | after
    printer.default_format = adapter.document.get("defaultFormat")
    printer.check_flags()
    if flags.get("--help"):
        from unicli.cli.help import command_help

        return printer.text(command_help(adapter))
    path = flags.get("--args-file")
    from_file = read_args_file(path) if path else None
    from_stdin = None
    if adapter.arguments and path != "-":
        from_stdin = read_stdin_args(needed=_lacks_required(adapter, arguments, from_file or {}))
    args = resolved(adapter, arguments, from_file, from_stdin)
    options = Options(
        allow_drift="--allow-drift" in flags,
        record="--record" in flags,
        yes="--yes" in flags,
        permission_profile=flags.get("--permission-profile"),
        trace="--trace" in flags,
        source="stdin" if from_stdin is not None else "file" if path else "shell",
        surface="cli",
        heal=flags.get("--heal"),
    )
    if "--dry-run" in flags:
        return printer.text(json.dumps(dry_run(adapter, args, options), indent=2, ensure_ascii=False) + "\n")
    limit = undeclared_limit(adapter, arguments, from_file, from_stdin)
    result = call_adapter(adapter, args, options, limit, _until_exit.append)
    result.warn(*(f"`{name}` has no effect. {advice}" for name, advice in IGNORED.items() if name in flags))
    if "--select" in flags and flags.keys().isdisjoint(("--pluck", "--pluck0")):
        result = selected(result, printer.flags.pop("--select"))
    return printer.result(result)


def _lacks_required(adapter: Adapter, words: list[str], from_file: dict[str, Any]) -> bool:
    with suppress(InvalidInput):
        given = {*from_words(adapter.arguments, words), *from_file}
        return any(
            one.required and one.default is None and one.name not in given
            for one in adapter.arguments.values()
        )
    return False
