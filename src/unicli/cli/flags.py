"""The flags that any command takes, before or after its name."""

from collections.abc import Collection, Sequence

from unicli.errors import InvalidInput
from unicli.hints import Any
from unicli.tuples import NamedTuple

FORMATS = ("md", "json", "yaml", "csv", "compact", "table")


class Flag(NamedTuple):
    #: What to call its value in help; empty if it takes none.
    value: str
    help: str


OUTPUT_FLAGS = {
    "--format": Flag("FORMAT", "json, yaml, csv, md or compact (default: a table on a terminal, else md)"),
    "--fields": Flag("A,B", "print only these fields of each row"),
    "--select": Flag("JSONPATH", "print what a JSONPath, such as $[0].title, finds in the rows"),
    "--pluck": Flag("FIELD", "print one field, a value per line"),
    "--pluck0": Flag("FIELD", "the same, each value ended by NUL"),
}
CALL_FLAGS = {
    "--args-file": Flag("PATH", "read arguments from a JSON object; - is standard input"),
    "--dry-run": Flag("", "show what would run, and run nothing"),
    "--heal": Flag("", "if a read has drifted, install a patch that passes the gate, and go on"),
    "--allow-drift": Flag("", "return the rows once even though they have drifted"),
    "--record": Flag("", "store the call and its responses, with secrets masked"),
    "--trace": Flag("", "show each step's input, output and time"),
    "--permission-profile": Flag("PROFILE", "open, confirm or locked: which effects need --yes"),
    "--yes": Flag("", "approve an effect that the profile gates"),
    "--verbose": Flag("", "show the traceback of an internal error"),
    "--help": Flag("", "show this help"),
}
SHORT = {"-f": "--format", "-h": "--help", "-v": "--verbose", "-V": "--version"}
#: Flags of Uni-CLI's that do nothing here, and what to do instead.
IGNORED = {
    "--auth-retry": "Log in once with `unicli auth login SITE` or `unicli auth import`.",
    "--remember-approval": "Pass --yes with each call, or set UNICLI_APPROVE=1 for a whole script.",
}
_ALL = OUTPUT_FLAGS | CALL_FLAGS | dict.fromkeys(("--version", "--json", *IGNORED), Flag("", ""))


def take_flags(
    words: Sequence[str], taken: Collection[str] = (), *, leading: bool = False
) -> tuple[dict[str, Any], list[str]]:
    """The global flags, and the other words.

    `taken` are a command's own flags, which win over ours. With `leading`, stop at the first other word.
    """
    flags: dict[str, Any] = {}
    rest: list[str] = []
    remaining = iter(words)
    for word in remaining:
        name, has_value, value = word.partition("=")
        if name[:2] == "-f" and name[2:] in FORMATS:
            name, has_value, value = "-f", "=", name[2:]
        if word in taken:
            rest += [word, *([] if (following := next(remaining, None)) is None else [following])]
        elif name in taken or (name := SHORT.get(name, name)) not in _ALL:
            rest += [word, *(remaining if leading or word == "--" else ())]
        elif not _ALL[name].value:
            if has_value:
                raise InvalidInput(f"`{name}` takes no value")
            flags[name] = True
        elif (given := value if has_value else next(remaining, None)) is None:
            raise InvalidInput(f"`{name}` needs a value")
        else:
            flags[name] = given
    if flags.pop("--json", False):
        flags["--format"] = "json"
    return flags, rest


def flag_lines(flags: dict[str, Flag]) -> list[tuple[str, str]]:
    short = {name: f"{letter}, " for letter, name in SHORT.items()}
    return [(f"{short.get(name, '')}{name} {flag.value}".strip(), flag.help) for name, flag in flags.items()]
