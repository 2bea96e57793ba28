"""`unicli evolve`."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unicli.api import evolution
from unicli.cli.allowances import add_allowances, allowances, may_ask
from unicli.cli.parser import Given, Parser, parse_target_args
from unicli.cli.progress import progress_bar
from unicli.cli.runs import add_scope, scope
from unicli.envelope import Result
from unicli.evolve.gate import score
from unicli.evolve.trial import Progress
from unicli.evolve.verification import Plan

if TYPE_CHECKING:
    from rich.console import Console

_MANY: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}


def _evolve(parser: Parser) -> None:
    def subcommand(name: str, summary: str) -> Parser:
        one = parser.subcommand(name, summary)
        one.add_argument(
            "--root", metavar="FOLDER", help="where the sessions are (default: ~/.unicli/evolution)"
        )
        return one

    _adapter(subcommand("adapter", "Open a session from failed runs; with --candidate, verify it too"))
    _verify(subcommand("verify", "Put a session's draft through the gate"))
    inspect = subcommand("inspect", "Show one session, or list them all")
    inspect.add_argument("session_id", metavar="SESSION", nargs="?")
    inspect.calls(lambda given: evolution.inspect(given.session_id, root=given.root), _show_inspection)
    rollback = subcommand("rollback", "Restore the override from before a promotion")
    rollback.add_argument("session_id", metavar="SESSION")
    rollback.calls(lambda given: evolution.rollback(given.session_id, root=given.root), _show_rollback)


def _adapter(parser: Parser) -> None:
    def call(given: Given) -> Result:
        with _progress(given) as progress:
            return evolution.evolve(
                given.site,
                given.command,
                given.run,
                _plan(given),
                candidate=given.candidate,
                promote=given.promote,
                allow_origins=given.allow_origin,
                scope=scope(given),
                session_id=given.session_id,
                run_root=given.run_root,
                root=given.root,
                progress=progress,
            )

    parser.add_argument("site", metavar="SITE")
    parser.add_argument("command", metavar="COMMAND")
    parser.add_argument(
        "--run", required=True, metavar="RUN_ID", help="recorded failures: the evidence", **_MANY
    )
    parser.add_argument(
        "--candidate", metavar="FILE", help="the changed adapter; without it you get a draft to edit"
    )
    parser.add_argument(
        "--allow-origin", metavar="ORIGIN", help="further origins that the candidate may reach", **_MANY
    )
    parser.add_argument("--session-id", metavar="ID", help="a name for the session, starting with evo-")
    parser.add_argument("--run-root", metavar="FOLDER", help="where the runs are")
    add_scope(parser)
    _add_plan(parser)
    parser.calls(call, _show_verification)


def _verify(parser: Parser) -> None:
    def call(given: Given) -> Result:
        with _progress(given) as progress:
            return evolution.verify(
                given.session_id, _plan(given), promote=given.promote, root=given.root, progress=progress
            )

    parser.add_argument("session_id", metavar="SESSION")
    _add_plan(parser)
    parser.calls(call, _show_verification)


def _progress(given: Given) -> AbstractContextManager[Progress | None]:
    """A bar would draw over the question."""
    return nullcontext() if may_ask(given) else progress_bar("Verifying")


def _add_plan(parser: Parser) -> None:
    parser.add_argument("--validation", metavar="EVAL", help="cases that must improve", **_MANY)
    parser.add_argument(
        "--held-out", metavar="EVAL", help="cases that the candidate's author did not see", **_MANY
    )
    parser.add_argument(
        "--validation-run", metavar="RUN_ID", help="recorded calls to use as validation", **_MANY
    )
    parser.add_argument("--held-out-run", metavar="RUN_ID", help="recorded calls to use as held-out", **_MANY)
    for split in ("validation", "held-out"):
        explanation = f"a {split} call, by its arguments, as in '[\"dune\"]'"
        parser.add_argument(f"--{split}-args", metavar="JSON", action="append", default=[], help=explanation)
    parser.add_cli()
    parser.add_argument("--hypothesis", metavar="TEXT", help="why the candidate should work")
    parser.add_argument("--expect", metavar="CASE", help="cases that it should fix", **_MANY)
    parser.add_argument("--risk", metavar="CASE", help="cases that it might break", **_MANY)
    parser.add_argument("--promote", action="store_true", help="install the candidate if it passes")
    add_allowances(parser, with_yes=True)
    parser.add_argument(
        "--allow-mutation-eval",
        action="store_true",
        help="run the cases of a write, which really writes; "
        "only for when every target is a controlled environment",
    )
    parser.add_argument(
        "--timeout", type=int, default=30_000, metavar="MS", help="for each case (default: 30000)"
    )


def _plan(given: Given) -> Plan:
    return Plan(
        given.validation,
        given.held_out,
        given.validation_run,
        given.held_out_run,
        list(map(parse_target_args, given.validation_args)),
        list(map(parse_target_args, given.held_out_args)),
        given.hypothesis,
        given.expect,
        given.risk,
        given.allow_mutation_eval,
        given.timeout,
        **allowances(given),
    )


def _show_verification(result: Result, out: "Console") -> None:
    from unicli.cli.patches import show_cases, show_gate, show_patch
    from unicli.cli.terminal import plain, show_next_actions

    session, report = result.data.get("session", result.data), result.data.get("report")
    if report:
        show_patch(out, Path(report["patch_path"]).read_text(encoding="utf-8"))
        show_gate(
            out,
            report["decision"] | {key: report.get(key) for key in ("allowed", "confirmed")},
            {report[key]["split"]: score(report[key]) for key in ("validation", "held_out")},
        )
    out.print(plain(f"{session['session_id']} is {session['state']}", "bold"))
    show_cases(out, session["promotion"])
    show_next_actions(out, result.next_actions)


def _show_inspection(result: Result, out: "Console") -> None:
    from unicli.cli.terminal import plain, table
    from unicli.formats.yaml_writing import as_yaml

    if "sessions" not in result.data:
        out.print(plain(as_yaml(result.data)), end="", soft_wrap=True)
        return
    rows = [
        {**one, "command": one.get("component_id", "").removeprefix("adapter:"), "updated": day[:10]}
        for one in result.data["sessions"]
        for day in [one.get("updated_at", "")]
    ]
    columns = ["session_id", "command", "state", "updated"]
    out.print(table(rows, columns) if rows else plain("(no sessions)", "dim"))
    for one in result.data["invalid_sessions"]:
        out.print(plain(f"{one['session_id']} cannot be read: {one['error']}", "yellow"))


def _show_rollback(result: Result, out: "Console") -> None:
    from unicli.cli.patches import show_rollback

    show_rollback(result, out)


COMMANDS = {"evolve": _evolve}
