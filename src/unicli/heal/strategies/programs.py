"""How a program is invoked, and where its report is read from.

A changed command line could do something else, so it is run only with approval. Without that, the program is
asked for nothing but its help, and the best supported line is written as an untried draft.
"""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice, takewhile
from typing import Any

from unicli.adapter.parse_steps import with_exec_args
from unicli.adapter.steps import Step, walk
from unicli.heal.draft import Draft, Gap
from unicli.heal.examples.output import hole
from unicli.heal.losses import keys_in, lost_fields, values_in, words_read
from unicli.heal.program_help import said_in
from unicli.heal.programs import command_lines
from unicli.heal.programs.command_lines import Rewrite, blamed_in, entries_of, names_in, with_name
from unicli.heal.renames import closest
from unicli.heal.strategies.rows import step_after
from unicli.pipeline.usage import complaint_in, options_wanted_in
from unicli.template.syntax import OPEN
from unicli.template.values import to_json, to_texts
from unicli.world.base import Call, Reply
from unicli.world.tape import Exchange

_ROUNDS = 4
_TRIES = 4
_JSON_AMID_TEXT = r"^(?:\x7b|\[\s*[\x7b\x22\]])[\s\S]*[\]\x7d]$"
_MAY_HAVE_FAILED = "The status may also mean that the report is not complete."
UNTRIED = "The changed command line is untried, as it may do something else; `--allow-rewrite --yes` runs it."


def repair_invocation(draft: Draft, step: Step) -> None:
    if not (draft.latest().error and (program := _Program(draft, step)).last_run()):
        return
    program.find_report()
    for _ in range(_ROUNDS):
        if not (program.complaint() and program.adopt(program.after_complaint())):
            break
    if draft.now(program.reader) is not None:
        program.follow_fields()


def find_report(draft: Draft, step: Step) -> None:
    _Program(draft, step).find_report()


class _Program:
    def __init__(self, draft: Draft, step: Step) -> None:
        self._draft, self._step, self.reader = draft, step, step_after(draft, step) or step

    @property
    def _current(self) -> Step:
        return with_exec_args(self._draft.current(self._step), self._draft.adapter.document)

    @property
    def _words(self) -> list[str]:
        written = self._current.config.get("args")
        return to_texts(written) if isinstance(written, list) else []

    def last_run(self) -> tuple[Call, Reply] | None:
        """The step's own, if the draft gets that far."""
        run, fixed = self._draft.latest().run, [one for one in self._words if OPEN not in one]
        runs = [(call, reply) for call, reply, _ in run.world.exchanges if reply and call.kind == "exec"]
        own = [one for one in runs if set(fixed) <= set(one[0].arguments)]
        return own[-1] if own and self._current.at in run.inputs else None

    def complaint(self) -> str:
        """All that the program said, if it found fault with its command line."""
        last = self.last_run()
        said = said_in(last[1]) if last and last[1].status and self._draft.fails_at(self._step) else ""
        return said if complaint_in(said) or options_wanted_in(said) else ""

    def find_report(self) -> None:
        """On the other stream, in another form or with another status. The program is run just as before."""
        draft, config, last = self._draft, self._current.config, self.last_run()
        stream = "stdout" if config.get("stream") == "stderr" else "stderr"
        form = {"json": "jsonl", "jsonl": "json"}.get(config.get("parse", ""))
        ways: list[tuple[str, Any]] = [("stream", stream), *[("parse", form)] * bool(form)]
        ways += [("parse", "text")] * (form == "jsonl" and self.reader is not self._step)
        if last and last[1].status > 0 and last[1].status not in (allowed := config.get("allow_exit", [])):
            ways = [("allow_exit", [*allowed, last[1].status])]
        for key, value in ways:
            at = self._current.at
            if (error := draft.latest().error) and error.at[: len(at)] == at and not self.complaint():
                before = draft.adapter
                draft.edit((*at, self._step.action, key), value)
                if value == "text":
                    source = f"JSON.parse(data.match(/{_JSON_AMID_TEXT}/m)[0])"
                    draft.insert_after(self._step, {"select": hole(source)})
                is_comparable = form and (error.drift or draft.then(self.reader))
                if self._gives_the_report(whole=False) if is_comparable else self._gives_the_records():
                    evidence = f"The remembered report is read with `{key}: {value}`."
                    draft.record(self._step, key, str(config.get(key, "")), str(value), 0.9, evidence)
                    draft.doubt(key, _MAY_HAVE_FAILED * (key == "allow_exit"))
                else:
                    draft.undo(before)

    def _gives_the_records(self) -> bool:
        """A program that says it has failed is believed, unless the rows are whole and remembered."""
        latest = self._draft.latest()
        judgement = None if latest.error else latest.judgement
        return bool(judgement and judgement.baseline.comparison.pairs and not judgement.doubts)

    def _command(self, blamed: str = "") -> list[str]:
        """The leading words that say whose help to ask for."""
        words, start = self._words, 2 * (self._words[:1] == ["-m"])
        leading = takewhile(lambda one: one[:1] != "-" and OPEN not in one and one != blamed, words[start:])
        return [*words[:start], *islice(leading, 2)]

    def after_complaint(self) -> Iterator[Rewrite]:
        said, words, adapter = self.complaint(), self._words, self._draft.baseline
        own = self._command(blamed := blamed_in(said, words))
        help_text = self._help(*own, "--help")
        purpose, form = f"{adapter.command} {adapter.description}", str(self._current.config.get("parse"))
        is_approved = self._draft.upstream.may_run_changes

        def whole(one: Rewrite, text: str) -> Rewrite:
            return one if is_approved else command_lines.up_to_date(one, text)

        for one in command_lines.with_a_subcommand(words[len(own) :], help_text, purpose, form):
            longer = one._replace(words=[*own, *one.words])
            asking = command_lines.for_help_on(one.words[0], help_text)
            if asking and blamed not in entries_of(further := self._help(*own, *asking)):
                for other in islice(command_lines.rewrites(longer.words, said, further, form), 2):
                    yield whole(other._replace(evidence=f"{one.evidence} {other.evidence}"), further)
            yield whole(longer, further if asking else help_text)
        yield from (whole(one, help_text) for one in command_lines.rewrites(words, said, help_text, form))

    def follow_fields(self) -> None:
        """A field that the command line names, and that the output has renamed or lost."""
        draft, upstream = self._draft, self._draft.upstream
        then, now = draft.then(self.reader), draft.now(self.reader)
        old, new, lost = keys_in(then), keys_in(now), lost_fields(words_read(draft.baseline), then, now)
        fresh = [one for one in new if one not in old and one.isidentifier()]
        for name in [one for one in names_in(self._words) if one in old and one not in new]:
            if (successors := closest(name, fresh)) and (last := self.last_run()):
                evidence = f"The output now has `{successors[0]}` for `{name}`."
                if not upstream.may_run_changes:  # Today's output still serves to repair the later steps.
                    words = with_name(last[0].arguments, name, successors[0], "").words
                    upstream.learn([Exchange(last[0]._replace(arguments=tuple(words)), last[1])])
                self.adopt([with_name(self._words, name, successors[0], evidence)])
            elif name in lost:
                shorter = name.split("_", 1)[1:] if name.count("_") > 1 else []
                names = [*closest(name, re.findall(r"[a-z]\w{2,39}", self._help("--help")), 1.1), *shorter]
                evidence = "The output has lost `{}`, which may now be `{}`."
                self.adopt(with_name(self._words, name, one, evidence.format(name, one)) for one in names)
        if lost and self.last_run() and not self._gives_the_report():
            help_text, may_try = self._help(*self._command(), "--help"), upstream.may_run_changes
            self.adopt(command_lines.with_more_output(self._words, help_text, lost, may_try=may_try))

    def adopt(self, rewrites: Iterable[Rewrite]) -> bool:
        """The first that works, or with no approval just the first. It tells whether one was tried."""
        draft, words, said = self._draft, self._words, self.complaint()
        before, written = draft.adapter, self._current.config.get("args")
        for one in islice(rewrites, _TRIES) if isinstance(written, list) else ():
            as_written = dict(zip(words, written or (), strict=True))
            draft.edit(self._current.place("args"), [as_written.get(word, word) for word in one.words])
            record = partial(draft.record, self._step, "args", to_json(words), to_json(one.words), 0)
            if not draft.upstream.may_run_changes:
                record(f"{one.evidence} Untried.")
                draft.doubt("args", one.doubt)
                draft.gaps.append(Gap(f"step {self._step.index}", UNTRIED))
                if not self.last_run():
                    self._rename_field(*one.renamed)
                return False
            next_fault = blamed_in(self.complaint(), one.words)
            is_further = bool(said) and next_fault in names_in(words) and next_fault != blamed_in(said, words)
            if is_further or self._gives_the_report(whole=not said):
                record(one.evidence)
                draft.doubt("args", one.doubt)
                return True
            draft.undo(before)
        return False

    def _gives_the_report(self, *, whole: bool = True) -> bool:
        draft = self._draft
        then, now = draft.then(self.reader), draft.now(self.reader)
        if then is None or now is None:
            return then is None and bool(self.last_run()) and not draft.fails_at(self._step)
        is_alike = 2 * len({*keys_in(then)} & {*keys_in(now)}) >= len(keys_in(then))
        is_alike = is_alike or 2 * len(values_in(then) & values_in(now)) >= len(values_in(then))
        return is_alike and not (whole and lost_fields(words_read(draft.baseline), then, now))

    def _rename_field(self, old: str, new: str) -> None:
        """With no output to go by, a field is taken to be called what it is asked for by."""
        draft = self._draft
        if old in keys_in(draft.then(self.reader)) and new.isidentifier():
            for step in walk(draft.baseline.steps):
                for at, text, _ in draft.current(step).template_texts() if step.at > self._step.at else ():
                    if (changed := re.sub(rf"(?<=item\.){re.escape(old)}\b", new, text)) != text:
                        draft.edit(at, changed)
                        draft.record(
                            step, str(at[-1]), text, changed, 0.4, f"`{old}` is now asked for as `{new}`."
                        )

    def _help(self, *words: str) -> str:
        last = self.last_run()
        reply = last and self._draft.upstream.help_of(last[0]._replace(arguments=words, body=b""))
        return said_in(reply) if reply else ""
