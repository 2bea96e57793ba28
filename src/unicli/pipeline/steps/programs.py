"""exec and write_temp."""

import _thread
import os
import re
from collections.abc import Container
from itertools import takewhile
from typing import Any

from unicli import limits
from unicli.adapter.parse_steps import with_exec_args
from unicli.adapter.steps import Step, walk
from unicli.errors import (
    AdapterError,
    AuthRequired,
    ConfigError,
    InvalidInput,
    KeyPath,
    ParseError,
    PermissionDenied,
    RejectedValue,
    ResponseTooLarge,
    UnicliError,
    UpstreamError,
    UsageError,
)
from unicli.formats.bodies import decode_body, parse_json
from unicli.pipeline.answers import judge_refusals
from unicli.pipeline.interpreters import Code, code_in, language_of_file
from unicli.pipeline.refusals import refusal_in
from unicli.pipeline.state import Run, State, blame
from unicli.storage import home
from unicli.storage.files import decode_text
from unicli.storage.secrets import SENSITIVE
from unicli.template.filters import sanitize
from unicli.template.reads import Read
from unicli.template.sizes import check_size
from unicli.template.syntax import OPEN, parse_template
from unicli.template.values import to_number, to_text, to_texts
from unicli.world.base import Call, Reply

_ASKS_FOR_LOGIN = (
    r"(?i)not (logged|signed) in|(log ?in|authentication) (is )?required|auth login|unauthori[sz]ed"
)
_CREDENTIAL_FILES = (
    r"(^|[/\\=])(\.ssh[/\\]id_\w+|\.aws[/\\]credentials|\.netrc|\.git-credentials|\.gnupg)($|[/\\])"
)
_KEPT_OF_STDERR = 8 * limits.KIB
_END_OF_OPTIONS = {"--", "--end-of-options"}
_temp_folder_lock = _thread.allocate_lock()


def run_program(step: Step, state: State) -> Any:
    run = state.run
    step = with_exec_args(step, run.adapter.document)
    milliseconds = to_number(state.text(step, "timeout") or limits.PROCESS_SECONDS * 1000)
    if milliseconds is None or not 0 < milliseconds < 1e9:
        raise AdapterError("`timeout` must be a number of milliseconds", at=step.place("timeout"))
    allowed_statuses = step.config.get("allow_exit", [])
    if not all(type(status) is int and status >= 0 for status in allowed_statuses):
        raise AdapterError("`allow_exit` must list exit statuses, such as [1]", at=step.place("allow_exit"))
    command = state.text(step, "command")
    code = code_in(command, _written_arguments(step))
    stdin = _rendered(
        state, step.config.get("stdin"), step.place("stdin"), code.language if code.on_stdin else ""
    )
    call = Call(
        "exec",
        "run",
        command,
        tuple(state.mappings(step, "env", state.scope())[0].items()),
        stdin.encode("utf-8", "replace"),
        tuple(_arguments(step, state, command, code)),
        milliseconds / 1000,
    )
    with blame(step.place("command")):
        output = output_of(run, call, allowed_statuses, step.config.get("stream", "stdout"))
    if file := state.text(step, "output_file"):
        if not run.offline and not os.path.isfile(file):
            raise UpstreamError(f"`{call.target}` did not write {file}", at=step.place("output_file"))
        return {"file": file, "size": os.path.getsize(file) if os.path.isfile(file) else None}
    form = step.config.get("parse", "lines")
    state.scraped = not form.startswith("json")
    with blame(step.place("parse")):
        data = _parsed(output, form, f"`{call.target}`")
    to_change = run.adapter.declared_effect not in (None, "read")
    if refusal := refusal_in(data, to_change=to_change):
        judge_refusals(step, state, data, [(data, refusal)], to_change)
    return data


def output_of(run: Run, call: Call, allowed_statuses: Container[int], stream: str = "stdout") -> bytes:
    reply = run.world.perform(call)
    output, said = reply.body, reply.header("stderr")
    if stream == "stderr":
        output, said = said.encode(), ""
    # With no output, there is nothing to tell a partial answer from a failure.
    if reply.status != 0 and reply.status in allowed_statuses and output.strip():
        said = "; ".join(said.strip().splitlines())
        run.warn(f"`{call.target}` exited with status {reply.status}" + (f": {said}" if said else ""))
    elif reply.status in allowed_statuses and not output.strip() and re.match(r"\s*\[\s*\{", said):
        raise ParseError(f"`{call.target}` printed its report on standard error", found=said)
    elif reply.status != 0:
        raise _failure(run, call, reply)
    if stream == "stderr" and reply.body.strip() and len(output) >= _KEPT_OF_STDERR:
        raise ResponseTooLarge(f"only the end of what `{call.target}` printed on standard error is kept")
    return output


def _written_arguments(step: Step) -> list[str]:
    written = step.config.get("args")
    return to_texts(written) if isinstance(written, list) else []


def _rendered(state: State, written: Any, at: KeyPath, language: str, *, alone: bool = True) -> str:
    """The text of a template, which is a script if it has a `language`."""
    if not language or OPEN not in to_text(written):
        return state.texts(written, at, state.scope())[0]
    from unicli.pipeline.scripts import render_script

    return render_script(state, to_text(written), at, language, alone=alone)


def _arguments(step: Step, state: State, command: str, code: Code) -> list[str]:
    if not isinstance(step.config.get("args", []), list):
        return _computed_arguments(step, state, command)
    words: list[str] = []
    for position, source in enumerate(_written_arguments(step)):
        at = step.place("args", position)
        language = code.language if position in code.arguments else ""
        word = _rendered(state, source, at, language, alone=len(code.arguments) == 1)
        with blame(at):
            if not source.startswith("-") and _END_OF_OPTIONS.isdisjoint(words):
                _refuse_smuggled_option(word, parse_template(source).reads, state, compared=2)
            words.append(allowed_argument(word))
    return words


def _computed_arguments(step: Step, state: State, command: str) -> list[str]:
    written, at = step.config["args"], step.place("args")
    value = state.values(written, at, state.scope())[0]
    if not isinstance(value, list):
        raise AdapterError("`args` must be a list, or one expression that gives a list", at=at)
    words = to_texts(value)
    if any(words[position] not in to_text(written) for position in code_in(command, words).arguments):
        from unicli.pipeline.scripts import computed_script

        raise computed_script(at)
    hole = parse_template(to_text(written)).only_hole
    # A list that is simply handed on is the caller's own command line, options and all.
    reads = hole.reads if hole and not hole.expression.operands else []
    with blame(at):
        return checked_arguments(words, reads, state)


def checked_arguments(words: list[str], reads: list[Read], state: State) -> list[str]:
    """A command line that was computed from these values."""
    for word in takewhile(lambda word: word not in _END_OF_OPTIONS, words):
        _refuse_smuggled_option(word, reads, state, compared=None)
    return list(map(allowed_argument, words))


def _refuse_smuggled_option(word: str, reads: list[Read], state: State, *, compared: int | None) -> None:
    """A value that begins with `-` would be an option to the program, where the adapter meant it as data.

    A word counts as made from a value if it begins with the value's first `compared` characters.
    """
    if not word.startswith("-") or word == "-" or to_number(word) is not None:
        return
    for read in reads:
        name = str(read.path[0]) if read.root == "args" and read.path else ""
        argument = state.run.adapter.arguments.get(name)
        authors = to_texts([argument.default, *argument.choices]) if argument else []
        value = state.scope().read(read.root, read.path)[0]
        texts = [text.strip() for text in to_texts(value if isinstance(value, list) else [value])]
        if any(
            text[:1] == "-" and word.startswith(text[:compared]) and text not in authors
            for text in texts
            if compared or text not in ("-", "--")  # every option begins with those
        ):
            raise InvalidInput(
                f"`{read}` begins with `-`, so the program would take it for an option",
                suggestion="Change the value, or let the adapter pass it after `--` or as `--option=VALUE`.",
            )


def allowed_argument(word: str) -> str:
    stores = (str(home.folder("cookies")), str(home.folder("auth")), ".unicli/cookies", ".unicli/auth")
    if "\n" not in word and (re.search(_CREDENTIAL_FILES, word) or any(store in word for store in stores)):
        raise PermissionDenied("an argument names a credential file", suggestion="Pass another file.")
    return word


def _failure(run: Run, call: Call, reply: Reply) -> UnicliError:
    """A program has no typed way to say what went wrong, so here its words have to do."""
    from unicli.pipeline.usage import complaint_in, options_wanted_in

    # A complaint may come before a long help, and a failure after long output.
    ends = reply.body if len(reply.body) < 2000 else reply.body[:500] + b"\n...\n" + reply.body[-1500:]
    said = reply.header("stderr").strip() or ends.decode("utf-8", "replace").strip()
    message = f"`{call.target}` exited with status {reply.status}"
    details: dict[str, Any] = {"expected": "exit status 0", "found": said or None}
    if re.search(_ASKS_FOR_LOGIN, complaint := complaint_in(said) or said):
        return AuthRequired(message, suggestion=f"Log in with `{call.target}` itself.", **details)
    named = set(re.findall(r"[\w./-]*\w", complaint))
    given = {name: to_texts(one if isinstance(one, list) else [one]) for name, one in run.args.items()}
    # A program may list every word that it could not place, and then an option among them is the cause.
    own = named.intersection(call.arguments).difference(*given.values())
    blamed = [name for name, values in given.items() if named.intersection(values)]
    if not _faults_a_word(call, complaint_in(said)):
        if not blamed and (wanted := [one for one in options_wanted_in(said) if one not in call.arguments]):
            return UsageError(f"{message}, and asks for `{wanted[0]}`", **details)
        return UpstreamError(message, **details)
    if blamed and (re.search("(?i)invalid", complaint) or not any(one.startswith("-") for one in own)):
        return RejectedValue(
            f"{message}, and blames the value of `{blamed[0]}`", argument=blamed[0], **details
        )
    return UsageError(f"{message}, and does not understand its command line", **details)


def _faults_a_word(call: Call, complaint: str) -> bool:
    """Such words as `unknown field` may also be about a file that it reads."""
    sent = {one.lstrip("-") for word in call.arguments for one in re.split("[=,:]", word)}
    sent |= {one.removeprefix("no-") for one in sent}  # as some parsers name a negated option
    named = {one.lstrip("-") for one in re.findall(r"[\w./-]*\w", complaint)}
    return bool(sent & named or re.search("(?i)^usage:|command|arguments are required", complaint))


def _parsed(output: bytes, form: str, source: str) -> Any:
    if form in ("lines", "jsonl"):
        check_size(output.count(b"\n"), limits.ROWS, "the program's output has {} lines")
    if form in ("text", "lines"):
        text = decode_body(output, "")
        return text if form == "text" else [{"line": line} for line in re.split(r"\r?\n", text) if line]
    try:
        text = decode_text(output)
    except UnicodeDecodeError as error:
        line = output.count(b"\n", 0, error.start) + 1
        raise ConfigError(
            f"the output of {source} is not UTF-8 text, at line {line}",
            suggestion="Have the program write UTF-8, by an option or in the step's `env`.",
        ) from None
    if form == "json":
        return parse_json(text, source)
    if form == "jsonl":
        return [parse_json(line, source) for line in text.split("\n") if line.strip()]
    from unicli.formats.delimited import parse_csv

    return parse_csv(text)


def write_temp(step: Step, state: State) -> Any:
    import tempfile

    run = state.run
    name = state.text(step, "filename")
    key = re.sub("[^A-Za-z0-9]", "_", name)
    content = _rendered(
        state, step.config["content"], step.place("content"), _language(step, state, name, key)
    )
    with _temp_folder_lock:  # the steps of a `parallel` share one folder
        if not run.temp_folder:
            run.temp_folder = tempfile.mkdtemp(prefix="unicli-")
            # Masked where it is stored, so that a replay matches under another name.
            run.secrets.add("temp", run.temp_folder, SENSITIVE)
    path = os.path.join(run.temp_folder, sanitize(name))
    with open(path, "wb") as file:
        file.write(content.encode("utf-8", "replace"))
    run.temp[key] = path
    return state.data


def _language(step: Step, state: State, name: str, key: str) -> str:
    """That of the interpreter which some step runs the file with, or else what the file itself suggests."""
    for other in walk(state.run.adapter.steps):
        if other.settings("program"):
            words = _written_arguments(other)
            code = code_in(to_text(other.config["command"]), words)
            reads = parse_template(words[code.file]).reads if code.file is not None else []
            if any((read.root, read.path) == ("temp", (key,)) for read in reads):
                return code.language
    content = to_text(step.config["content"])
    # A file that is one value, such as a fetched script to be formatted, is a copy and not a template.
    return "" if parse_template(content).only_hole else language_of_file(name, content)
