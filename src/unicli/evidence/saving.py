"""Saving good runs as eval cases: a file for each, which people can read and git can merge."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from unicli import limits
from unicli.adapter.arguments import to_words
from unicli.adapter.model import Adapter
from unicli.contract.memory import Memory
from unicli.errors import Conflict, InvalidInput, LimitExceeded, UnicliError
from unicli.evidence.eval_files import VERSION, EvalCase, KeptCase, parse_eval_file
from unicli.evidence.evals import args_of, is_about_all_rows, judged
from unicli.evidence.responses import from_exchange
from unicli.evidence.shapes import shape_of
from unicli.formats.yaml_text import parse_yaml
from unicli.formats.yaml_writing import as_yaml
from unicli.runner.attempt import Attempt
from unicli.runner.replay import replay
from unicli.runner.report import shown_args
from unicli.storage.files import read_text, write_atomic
from unicli.storage.home import is_plain_name, root
from unicli.storage.secrets import PLACEHOLDER_PREFIX
from unicli.world.replay import identity
from unicli.world.tape import Exchange

_LONGEST_ID = 40
_SHAPES_INSTEAD = "`eval save --shapes-only` saves a case without its responses."
#: The keys of a case that a run fills. A refresh keeps the others.
_FILLED = ("secrets", "responses", "shape")


class Slot(NamedTuple):
    """A call, and the case that is to hold it."""

    args: Mapping[str, Any]
    #: Of the file, from the folder of evals.
    name: str
    #: The recorded case that it has already.
    earlier: KeptCase | None = None


def slot_for(adapter: Adapter, args: Mapping[str, Any], known: Sequence[KeptCase]) -> Slot:
    for kept in known:
        with suppress(UnicliError):  # arguments of an earlier version
            if kept.case.is_recorded and args_of(kept.case, adapter) == shown_args(adapter, args):
                return Slot(args, kept.name, kept)
    return Slot(args, f"{adapter.site}/{adapter.command}/{_case_id(adapter, args)}.yaml")


def _case_id(adapter: Adapter, args: Mapping[str, Any]) -> str:
    """From the arguments alone, so that two people who save the same call write the same file."""
    words = to_words(adapter.arguments, shown := shown_args(adapter, args))
    plain = "-".join(re.findall("[a-z0-9]+", " ".join(words).lower()))[:_LONGEST_ID].strip("-")
    if not words or ([plain] == words != ["default"] and is_plain_name(plain)):
        return plain or "default"
    return f"{plain or 'call'}-{hashlib.sha256(ascii(sorted(shown.items())).encode()).hexdigest()[:6]}"


def passes(case: EvalCase, adapter: Adapter) -> Attempt | None:
    """The replay of an offline case, if it satisfies its judges."""
    with suppress(UnicliError):
        args, exchanges = args_of(case, adapter), case.exchanges or ()
        outcome = replay(adapter, args, exchanges, Memory.blank(), placeholders=case.secrets)
        return None if judged(outcome, case.judges) else outcome
    return None


def save(slot: Slot, outcome: Attempt, folder: Path, *, shapes_only: bool = False) -> dict[str, Any]:
    """Write a good run into `folder`, unless its case says the same already. Gives a row on it."""
    run, path = outcome.run, folder / slot.name
    adapter, had_shape = run.adapter, bool(slot.earlier and slot.earlier.case.shape)
    if slot.earlier and not (run.is_public or had_shape or shapes_only):
        raise InvalidInput(
            f"{slot.earlier.file.path} holds responses, and those of a private call are not saved unasked",
            suggestion=_SHAPES_INSTEAD,
        )
    if not outcome.rows:
        raise InvalidInput("the call gave no rows, so a case made from it would prove nothing")
    document = _document_for(slot, adapter, path)
    position = slot.earlier.file.cases.index(slot.earlier.case) if slot.earlier else 0
    case, holds = document["cases"][position], "responses"
    if shapes_only or had_shape or not run.is_public:
        assert outcome.judgement
        holds, filled = "shapes", {"shape": shape_of(outcome.judgement.seen)}
        _fill(case, {"type": "exitCode", "equals": 0}, filled)
        text = as_yaml(document)
        is_same = bool(slot.earlier and text == as_yaml(_parsed(slot.earlier.file.path)))
    else:
        # A response may change with every request, by a clock or a counter that no row shows.
        then = slot.earlier and passes(slot.earlier.case, adapter)
        is_same = then is not None and then.rows == outcome.rows
        text = "" if is_same else _replaying_text(document, position, outcome, path)
    if not is_same:
        write_case(path, text.encode("utf-8", "backslashreplace"))
    return {
        "site": adapter.site,
        "command": adapter.command,
        "id": slot.earlier.case.id if slot.earlier else path.stem,
        "status": "unchanged" if is_same else "refreshed" if slot.earlier else "added",
        "holds": holds,
        "rows": len(outcome.rows),
        "path": str(slot.earlier.file.path if slot.earlier and is_same else path),
    }


def _parsed(path: Path) -> dict[str, Any]:
    return dict(parse_yaml(read_text(path), path, InvalidInput))


def _document_for(slot: Slot, adapter: Adapter, path: Path) -> dict[str, Any]:
    if not slot.earlier:
        if path.exists():
            raise Conflict(f"{path} holds another case", suggestion="Rename that file, or remove it.")
        args = dict(sorted(shown_args(adapter, slot.args).items()))
        if secret := next((name for name, value in args.items() if PLACEHOLDER_PREFIX in str(value)), None):
            raise InvalidInput(
                f"`{secret}` holds a secret, so a case could not make this call again",
                suggestion="Have the adapter read the secret from `env` instead.",
            )
        case = {"id": path.stem, "command": adapter.command, "args": args, "recorded": True}
        name = f"{adapter.site}-{adapter.command}-{path.stem}"
        return {"version": VERSION, "name": name, "adapter": adapter.site, "cases": [case]}
    source = slot.earlier.file.path
    document = _parsed(source)
    if read_text(source).count("#") > as_yaml(document).count("#"):
        raise Conflict(
            f"{source} has comments, which a refresh would lose",
            suggestion="Move them to the case's `description`, which is kept.",
        )
    return document | {"version": VERSION}


def _fill(case: dict[str, Any], judge: Mapping[str, Any], filled: Mapping[str, Any]) -> None:
    """The first judge is the run's. Any others are the user's."""
    own = [one for one in case.get("judges", ()) if one != judge and not is_about_all_rows(one)]
    for key in _FILLED:
        case.pop(key, None)
    case.update(judges=[judge, *own], **filled)


def _replaying_text(document: dict[str, Any], position: int, outcome: Attempt, path: Path) -> str:
    """The most readable form of the file in which the case passes."""
    run = outcome.run
    exchanges = [one.masked(run.secrets) for one in run.world.exchanges]
    for text in _texts_of(
        document, position, exchanges, outcome.rows, run.secrets.placeholders, run.adapter.source
    ):
        with suppress(InvalidInput):  # data that is too deep for YAML
            if passes(parse_eval_file(text, path).cases[position], run.adapter):
                return text
    has_own_judges = len(document["cases"][position]["judges"]) > 1
    raise InvalidInput(
        "the case would fail offline: a replay of its responses "
        + ("does not satisfy its judges" if has_own_judges else "does not give the same rows"),
        suggestion=f"Check the judges in {path}." if has_own_judges else _SHAPES_INSTEAD,
    )


def _texts_of(
    document: dict[str, Any],
    position: int,
    exchanges: Sequence[Exchange],
    rows: list[Any],
    secrets: list[str],
    source: str,
) -> Iterator[str]:
    """The file with its responses laid out for reading, and then with their very bytes."""
    # Requests that ran side by side were answered in any order. Repeats of one request keep theirs.
    ordered = sorted(exchanges, key=lambda one: identity(one.call))
    exact = [
        from_exchange(call, reply, source)
        for call, reply, _ in ordered
        if reply and call.verb != "screenshot"
    ]
    forms: tuple[Callable[[Any], Any], ...] = (_readable, dict)
    for form in forms:
        filled = {**({"secrets": secrets} if secrets else {}), "responses": list(map(form, exact))}
        _fill(document["cases"][position], {"type": "equals", "field": "data", "value": rows}, filled)
        text = as_yaml(document, keep_lines=form is _readable).encode("utf-8", "backslashreplace")
        if len(text) <= limits.USER_FILE_BYTES:
            yield text.decode()
        elif form is dict:
            size = limits.USER_FILE_BYTES // limits.MIB
            raise LimitExceeded(f"the case would be larger than {size} MiB", suggestion=_SHAPES_INSTEAD)


def _readable(response: dict[str, Any]) -> dict[str, Any]:
    """JSON as data and text as lines, so that a diff shows what upstream changed."""
    if "encoding" in response:
        return response
    rest = {key: value for key, value in response.items() if key != "text"}
    with suppress(ValueError, RecursionError):
        if isinstance(data := json.loads(response["text"]), dict | list):
            return rest | {"json": data}
    return rest | {"text": response["text"].replace("\r\n", "\n")}


def write_case(path: Path, content: bytes) -> None:
    """Outside the home, it is a file to share like those around it."""
    is_shared = not path.is_relative_to(root())
    if is_shared:
        path.parent.mkdir(parents=True, exist_ok=True)
    write_atomic(path, content, mode=0o644 if is_shared else 0o600)
