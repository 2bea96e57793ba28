"""What the parsers of the built-in commands share.

A command's module has a table `COMMANDS` from its name to a function that sets up its `Parser`.
"""

import argparse
import json
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path

from unicli.built_ins import BUILT_IN
from unicli.cli.flags import CALL_FLAGS, IGNORED, OUTPUT_FLAGS, take_flags
from unicli.cli.output import Printer, Show
from unicli.envelope import Result, target_args_advice
from unicli.errors import InvalidInput
from unicli.hints import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from unicli.runner.call import Options

Given = argparse.Namespace
#: These run adapters and take no --permission-profile, so to ignore one would be to allow what it forbids.
_RUN_ADAPTERS = ("evolve", "check", "mcp")


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # Each argument is tried on a formatter, which would import `shutil` to ask for the terminal's width.
        any_width = partial(argparse.HelpFormatter, width=80)
        super().__init__(allow_abbrev=False, formatter_class=any_width, **settings)
        self._subcommands: Any = None
        for name, flag in OUTPUT_FLAGS.items():
            names = ["-f", name] if name == "--format" else [name]
            shown = flag.help if name == "--format" else argparse.SUPPRESS
            self.add_argument(*names, metavar=flag.value, help=shown, default=argparse.SUPPRESS)
        for names in (["--json"], ["-v", "--verbose"]):
            self.add_argument(*names, action="store_true", help=argparse.SUPPRESS, default=argparse.SUPPRESS)

    def format_help(self) -> str:
        self.formatter_class = argparse.HelpFormatter
        return super().format_help()

    def error(self, message: str) -> NoReturn:
        raise InvalidInput(message, suggestion=f"`{self.prog} --help` shows what it takes.")

    def subcommand(self, name: str, summary: str) -> "Parser":
        self._subcommands = self._subcommands or self.add_subparsers(required=True, metavar="ACTION")
        parser: Parser = self._subcommands.add_parser(name, help=summary, description=summary)
        return parser

    def calls(self, function: Callable[[Given], Result | str | None], show: Show | None = None) -> None:
        """The library call to make, and how a terminal shows its result. Text is printed as it is."""
        self.set_defaults(function=function, show=show)

    def add_call_flags(self, *names: str) -> None:
        for name in names:
            flag = CALL_FLAGS[name]
            kind: dict[str, Any] = {"metavar": flag.value} if flag.value else {"action": "store_true"}
            self.add_argument(name, help=flag.help, **kind)

    def ignore(self, *names: str, takes_value: bool = False) -> None:
        """Options of Uni-CLI's that would change nothing here."""
        for name in names:
            self.add_argument(name, action="store" if takes_value else "store_true", help=argparse.SUPPRESS)

    def refuse(self, advice: str, *names: str) -> None:
        """Options of Uni-CLI's that ask for what is not done here."""

        def refusal(_: str) -> NoReturn:
            raise InvalidInput(f"{' or '.join(names)} is not supported", suggestion=advice)

        self.add_argument(*names, type=refusal, help=argparse.SUPPRESS)

    def add_cli(self) -> None:
        """Uni-CLI starts this program for each case. It changes nothing as long as it is ourselves."""

        def ourselves(command: str) -> None:
            if not any(Path(word).stem == "unicli" for word in command.split()[-1:]):
                raise InvalidInput(
                    f"cases run in this process, so --cli cannot name another program: {command}",
                    suggestion="Drop --cli, or run this command with that program.",
                )

        self.add_argument("--cli", type=ourselves, help=argparse.SUPPRESS)

    def add_repository(self) -> None:
        self.add_argument(
            "--repo", metavar="FOLDER", help="work on this repository's adapters/ and evals/ alone"
        )

    def add_target(self, *, optional: bool = False) -> None:
        """The words that name one call; `target` reads them back."""
        for name in ("site", "command"):
            self.add_argument(name, metavar=name.upper(), nargs="?" if optional else None)
        self.add_argument(
            "--target-args", metavar="JSON", help='the call\'s arguments, as in \'["dune", "--limit", "5"]\''
        )
        self.add_argument(
            "--timeout", type=float, metavar="SECONDS", help="a bound on the call, 1 to 300 (default: 90)"
        )
        self.add_call_flags("--args-file", "--permission-profile", "--yes")


def target(given: Given) -> tuple[str, str, Any, "Options"]:
    """The site, command, arguments and options that `Parser.add_target` asked for."""
    from unicli.cli.argument_files import read_args_file
    from unicli.runner.call import Options
    from unicli.runner.target import load, resolved

    args = parse_target_args(given.target_args or "[]")
    if given.args_file:
        args = resolved(load(given.site, given.command), args, read_args_file(given.args_file))
    options = Options(
        yes=given.yes, permission_profile=given.permission_profile, timeout=given.timeout, surface="cli"
    )
    return given.site, given.command, args, options


def parse_target_args(text: str) -> Any:
    """A call's arguments, as a JSON array of words or a JSON object of values."""
    try:
        args = json.loads(text)
    except ValueError as error:
        raise InvalidInput(f"the call's arguments are not JSON: {error}") from None
    if isinstance(args, list) and all(type(word) in (str, int, float) for word in args):
        return list(map(str, args))
    if not isinstance(args, dict):
        raise InvalidInput(
            'give the call\'s arguments as a JSON array of words, such as ["dune", "--limit", "5"]'
        )
    return args


def parser_for(name: str) -> Parser:
    module, summary = BUILT_IN[name]
    parser = Parser(prog=f"unicli {name}", description=summary)
    import_module(f"unicli.cli.{module}").COMMANDS[name](parser)
    return parser


def _without_idle_flags(name: str, extra: list[str]) -> list[str]:
    """A script may pass its approval and profile to every command, though most have nothing to approve."""
    idle = {"--yes", *IGNORED, *(() if name in _RUN_ADAPTERS else ("--permission-profile",))}
    try:
        flags, rest = take_flags(extra)
    except InvalidInput:
        return extra
    return rest if flags.keys() <= idle else extra


def run_built_in(name: str, words: list[str], printer: Printer) -> int:
    parser = parser_for(name)
    given, extra = parser.parse_known_args(words)
    extra = _without_idle_flags(name, extra)
    if extra and hasattr(given, "target_args"):
        raise InvalidInput(f"unrecognized arguments: {' '.join(extra)}", suggestion=target_args_advice(extra))
    if extra:
        parser.error(f"unrecognized arguments: {' '.join(extra)}")
    printer.flags = {flag: value for flag in OUTPUT_FLAGS if (value := getattr(given, flag[2:], None))} | {
        "--verbose": hasattr(given, "verbose"),
        **({"--format": "json"} if hasattr(given, "json") else {}),
    }
    printer.check_flags()
    outcome = given.function(given)
    return printer.result(outcome, given.show) if isinstance(outcome, Result) else printer.text(outcome or "")
