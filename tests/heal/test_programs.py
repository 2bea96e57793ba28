"""Programs that are upgraded under their adapter."""

import json
import sys
from pathlib import Path

import pytest

from unicli.heal.programs import command_lines

PROGRAM = """
import argparse, json, sys
open(__file__ + ".log", "a").write(" ".join(sys.argv[1:]) + "\\n")
parser = root = argparse.ArgumentParser(prog="shelf", allow_abbrev=False)
if {command!r}:
    commands = root.add_subparsers(title="commands", required=True)
    commands.add_parser("delete", help="delete books")
    parser = commands.add_parser({command!r}, help="print books", allow_abbrev=False)
parser.add_argument({option!r}, dest="form", choices=["json", "text"])
parser.add_argument({width!r}, dest="width")
parser.add_argument("--fields", default="title,{field}")
parser.add_argument("word")
args = root.parse_args()
rows = [{{"title": f"{{args.word}} {{one}}", {field!r}: f"by {{one}}"}} for one in ("one", "two", "three")]
for name in set(args.fields.split(",")) - set(rows[0]) if {is_strict} else ():
    sys.exit(f"Unknown field: {{name}}\\nAvailable fields:\\n  title\\n  {field}")
print(json.dumps(rows), file=sys.{stream})
"""
AS_IT_WAS = {
    "command": "list", "option": "--format", "width": "--max-width", "field": "author", "stream": "stdout",
    "is_strict": True,
}  # fmt: skip
WORDS = 'list, --format, json, --max-width, 80, --fields, "title,author"'


class Shelf:
    def __init__(self, cli, folder):
        self.cli, self.file = cli, folder / "shelf.py"

    def install(self, **changes):
        self.file.write_text(PROGRAM.format(**AS_IT_WAS | changes))
        Path(f"{self.file}.log").write_text("")

    def remember(self, words=WORDS, **changes):
        self.path = self.cli.adapter(f"""
            description: Print books
            operation_effect: read
            args:
              word: {{positional: true, default: dune}}
            pipeline:
              - exec:
                  command: {sys.executable}
                  args: [{self.file}, {words}, "${{{{ args.word }}}}"]
                  parse: json
              - map: {{title: "${{{{ item.title }}}}", author: "${{{{ item.author }}}}"}}
        """)
        self.install(**changes)
        assert self.cli("shop", "items").data

    @property
    def runs(self):
        return Path(f"{self.file}.log").read_text().splitlines()

    def heal(self):
        source = self.path.read_text()
        data = self.cli("heal", "shop", "items", "--promote").data
        assert self.path.read_text() == source
        return data

    def assert_right(self, data, outcome="draft"):
        assert data["outcome"] == outcome, data["unresolved"]
        self.path.write_text(Path(data["candidate"]["path"]).read_text())
        assert self.cli("shop", "items", "emma").data[1] == {"title": "emma two", "author": "by two"}


@pytest.fixture
def shelf(cli, tmp_path):
    return Shelf(cli, tmp_path)


@pytest.mark.parametrize(
    "change",
    [
        {"option": "--output-format"},
        {"command": "ls"},
        {"field": "author_name"},
        {"field": "author_name", "is_strict": False},
    ],
)
def test_a_changed_command_line_is_drafted_and_not_run(shelf, change):
    shelf.remember()
    shelf.install(**change)
    data = shelf.heal()
    assert all(one.endswith("--help") for one in shelf.runs[1:])
    assert (
        "untried" in json.dumps(data["unresolved"]) and "author_name" * ("field" in change) in data["patch"]
    )
    shelf.assert_right(data)


def test_the_help_shows_a_second_option_that_was_renamed(shelf):
    shelf.remember()
    shelf.install(option="--output-format", width="--width")
    shelf.assert_right(shelf.heal())


def test_an_option_with_no_successor_is_dropped_only_in_a_draft(shelf, cli):
    shelf.remember(WORDS.replace("--max-width, 80", "--max-width=80"))
    shelf.install(width="--jobs")
    data = cli("heal", "shop", "items", "--allow-rewrite", "--yes", "--promote").data
    assert "is dropped" in data["unresolved"][0]["reason"]
    shelf.assert_right(data)


def test_an_option_that_may_hold_the_program_back_is_never_dropped():
    assert not [*command_lines.rewrites(["check", "--dry-run"], "unknown option --dry-run", HELP)]


def test_a_positional_argument_is_no_subcommand():
    said = "positional arguments:\n  targets  Files, by default all\n  {list}\n    list   Print them\n"
    assert [*command_lines.entries_of(said)] == ["list"]


def test_a_complaint_before_a_long_help_on_standard_output_is_drift(shelf, cli):
    shelf.remember()
    shelf.file.write_text(
        "print('Usage Error: no such command', 'More words.\\n' * 500); raise SystemExit(1)"
    )
    assert cli("shop", "items").envelope["error"]["message"].endswith("does not understand its command line")


def test_a_program_that_now_wants_a_subcommand(shelf):
    shelf.remember("--format, json", command="")
    shelf.install()
    data = shelf.heal()
    assert shelf.runs[1:] == ["--help"]
    shelf.assert_right(data)


def test_with_approval_each_fault_is_tried_in_turn(shelf, cli):
    shelf.remember()
    shelf.install(command="ls", option="--output-format", width="--width", field="author_name")
    data = cli("heal", "shop", "items", "--allow-rewrite", "--yes").data
    assert data["unresolved"] == [] and not [one for one in shelf.runs if one.startswith("delete")]
    shelf.assert_right(data, "healed")


def test_a_command_that_changes_things_is_never_offered(shelf):
    shelf.remember(WORDS.replace("list", "deleted"), command="deleted")
    shelf.install(command="purge")
    assert shelf.heal()["outcome"] == "needs_agent"


HELP = """usage: shelf [options] <command>
Commands:
  check    Look for damage
  dump     Write the books as JSON
Options:
  --catalog <file>  Where the books are listed
  --no-catalog      Do without
See `shelf <command> --help`.
"""


@pytest.mark.parametrize(
    "words, wanted",
    [(["-s"], ["--no-catalog", "-s"]), (["-k", "books.txt"], ["--catalog", "books.txt"])],
)
def test_an_error_that_asks_for_an_option(words, wanted):
    said = "There is no catalog here. Use --no-catalog to do without."
    assert next(command_lines.rewrites(words, said, HELP)).words == wanted


NEW_HELP = """Commands:
  loans  What is lent
  list   Print the books
Options:
  -o, --output FORM  One of text, json, json-tree
  --csv              Print CSV
  --covers           Show covers
  --no-covers        Do not
  --no-cache         Read afresh
  --with-author      Name the author
  --prune            Delete each author that has no book
"""


@pytest.mark.parametrize(
    "words, said, wanted",
    [
        ("-o plain", "invalid choice: 'plain' (choose from 'text', 'json')", "-o json"),
        ("--json-tree", "unknown option --json-tree", "--output json-tree"),
        ("-f json", "unknown option -f", "--output json"),
        ("--format=csv", "unknown option --format", "--csv"),
        ("--covers=n", "argument --covers: ignored explicit argument 'n'", "--no-covers"),
        ("--list", 'The "--list" option does not exist.', "list"),
        ("list-loans", "No such command 'list-loans'", "loans list"),
        ("--no-cover", "Invalid option '--cover'", "--no-covers"),
        ("--no-lending", "unknown option --no-lending", None),
        ("prune", "No such command 'prune'", None),
    ],
)
def test_the_same_words_in_other_roles(words, said, wanted):
    found = command_lines.rewrites(words.split(), said, NEW_HELP, "json")
    assert next((" ".join(one.words) for one in found), None) == wanted


def test_with_no_trial_only_a_flag_that_is_named_for_a_lost_field_is_added():
    found = command_lines.with_more_output(["list"], NEW_HELP, ["author"], may_try=False)
    assert [one.words for one in found] == [["list", "--with-author"]]


def test_the_subcommand_that_gives_the_format_is_asked_for_help_as_the_program_says():
    assert next(command_lines.with_a_subcommand([], HELP, "", "json")).words == ["dump"]
    assert command_lines.for_help_on("dump", HELP) == ["dump", "--help"]
    assert command_lines.for_help_on("dump", HELP.partition("See")[0]) == []


def test_a_report_that_moved_to_standard_error(shelf):
    shelf.remember()
    shelf.install(stream="stderr")
    data = shelf.heal()
    assert (data["unresolved"], len({*shelf.runs}), "stream: stderr" in data["patch"]) == ([], 1, True)
    shelf.assert_right(data)


@pytest.mark.parametrize(
    "said, code",
    [
        ("error: unknown option '--format'", "api_error"),
        ("flag provided but not defined: -format", "api_error"),
        ("error: invalid value 'emma' for '--format'", "invalid_input"),
        ("error: unknown field `colour` in shelf.toml", "upstream_error"),
        ("error: no shelf is set up; pass --no-shelf to do without", "api_error"),
        ("error: emma is lent; pass --lent to see it", "upstream_error"),
        ("the disk is full; run with --verbose for more", "upstream_error"),
        ("the disk is full", "upstream_error"),
    ],
)
def test_only_a_fault_in_the_adapters_own_words_is_drift(shelf, cli, said, code):
    shelf.remember()
    shelf.file.write_text(f"raise SystemExit({said!r})")
    assert cli("shop", "items", "emma").code == code
