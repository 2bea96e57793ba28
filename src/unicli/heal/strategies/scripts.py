"""The selectors, attributes and positions that an `evaluate` script names. The rest is left as it is."""

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from math import ceil

from unicli.adapter.steps import Step, walk
from unicli.contract.veil_page import stand_in
from unicli.formats.extract import Field
from unicli.heal.draft import Change, Draft, Gap
from unicli.heal.examples.output import restore_cells
from unicli.heal.flow.controls import Guesses
from unicli.heal.flow.fragments import moved_attributes, moved_pieces, read_anew
from unicli.heal.flow.lists import is_plain, relocate_list
from unicli.heal.flow.matching import texts_of
from unicli.heal.flow.outline import Outline
from unicli.heal.flow.positions import Move, moved_cells
from unicli.heal.flow.respelling import RENAMED, plainly_renamed, renamed, same_content
from unicli.heal.flow.scene import Scene, rows_of, write
from unicli.heal.flow.trials import can_try, falls_short, steps_before, tried
from unicli.heal.html.elements import relocate_element
from unicli.heal.html.page import names
from unicli.heal.html.page.tree import Node
from unicli.heal.html.results import Confirmed, NoMatch, Relocation, SelectorChange
from unicli.heal.strategies.flows import withhold_all_rows
from unicli.heal.strategies.pages import gap
from unicli.pipeline.lookups import Lookup, without_holes
from unicli.template.syntax import OPEN

_MOST_TRIED = 2


def repair_script(draft: Draft, step: Step) -> None:
    if scene := Scene.of(draft, step):
        _Script(draft, step, scene).repair()
        restore_cells(draft, step)


class _Script:
    def __init__(self, draft: Draft, step: Step, scene: Scene) -> None:
        self._draft, self._step, self._scene = draft, step, scene
        self._outline = Outline(str(step.config["expression"]), scene)
        self._has_failed = falls_short(draft)
        self._moves: dict[Lookup, SelectorChange] = {}
        self._other_edits: list[Move] = []
        #: The share of the page's rows that had a say in a change to a list.
        self._share_seen: float | None = None

    def repair(self) -> None:
        """Controls come first, since they decide the page on which the script ends."""
        answers = {one: self._control(one) for one in self._outline.controls}
        lost = [one for one, answer in answers.items() if isinstance(answer, NoMatch)]
        for one in (one for one in answers if one not in lost):
            self._move(one, answers[one])
        self._write()
        self._scene = Scene.of(self._draft, self._step) or self._scene
        # A script that has stopped on its first page shares no record with the last page of the good run.
        self._scene = max(filter(None, (self._scene, self._scene_before())), key=self._shared_texts)
        outline = self._outline = Outline(self._outline.source, self._scene)
        for container, inner in outline.lists.items():
            self._repair_list(container, inner)
        self._repair_values([one for one in outline.values if self._is_dead(one)])
        for one in filter(self._is_dead, outline.wrappers):
            self._move(one, self._group(one))
        self._follow_names()
        for one in lost:  # A guess can only show its worth once the script can read the rows.
            self._move(one, self._control(one) if self._moves or self._other_edits else answers[one])
        self._write()
        if outline.tests and self._has_failed:
            self._scene = Scene.of(self._draft, self._step) or self._scene
            for one in outline.tests:
                self._move(one, self._test(one) or self._renamed(one))
            self._write()
        if self._share_seen is not None:
            self._note_withheld(self._share_seen)
        step, moves = self._step, sorted(self._moves.items(), key=lambda move: move[0].start)
        self._draft.changes += dict.fromkeys(
            Change(step.index, step.action, one.selector, *to) for one, to in moves
        )

    def _follow_names(self) -> None:
        """The attributes that the script reads, and what it looks for though neither page has it."""
        draft, source = self._draft, self._outline.source
        for one in (one for one in self._outline.unseen if one not in self._moves):
            self._move(one, self._renamed(one))
        for move in (*moved_attributes(source, self._scene), *moved_pieces(source, self._scene)):
            if move.text:
                self._edit(move._replace(text=_escaped(move.text, "'\"`")), "name", RENAMED)
                withhold_all_rows(draft)
            else:
                draft.gaps.append(Gap(source[move.start : move.end], "It no longer matches anything."))

    def _edit(self, move: Move, what: str, evidence: str) -> None:
        if all(move.end <= other.start or other.end <= move.start for other in self._other_edits):
            self._other_edits.append(move)
            old = self._outline.source[move.start : move.end]
            self._draft.record(self._step, what, old, move.text, 0.9, evidence)

    def _renamed(self, one: Lookup) -> SelectorChange | None:
        same = renamed(self._scene, one.selector)
        return SelectorChange(same, 0.9, RENAMED) if same != one.selector else None

    def _note_withheld(self, share: float) -> None:
        """A script may give more rows than the page has, or fewer."""
        draft, latest = self._draft, self._draft.latest()
        following = draft.adapter.steps[draft.current(self._step).index + 1 :]
        given = latest.run.inputs.get(following[0].at) if following else latest.rows
        total = len(given) if isinstance(given, list) else 1
        draft.note_withheld(self._step, ceil(total * share), total)

    def _is_dead(self, one: Lookup) -> bool:
        return not self._scene.select(one.selector)

    def _today(self, one: Lookup) -> str:
        return self._moves[one].selector if one in self._moves else one.selector

    def _move(self, one: Lookup, answer: SelectorChange | NoMatch | None) -> None:
        if isinstance(answer, NoMatch):
            self._draft.gaps.append(gap(self._draft, one.selector, answer))
        elif answer:
            self._moves[one] = answer
            withhold_all_rows(self._draft)

    def _repair_list(self, container: Lookup, inner: Sequence[Lookup]) -> None:
        draft, scene, selector = self._draft, self._scene, container.selector
        rows = scene.select(selector)
        if rows and not self._has_failed and all(scene.within(rows, one.selector) for one in inner):
            return
        fields = {str(one.start): self._outline.field(one) for one in inner} or {"text": Field()}
        found = relocate_list(draft, scene, selector, fields)
        if isinstance(found.container, NoMatch):
            self._move(container, found.container)
            return
        before = len(self._moves) + len(self._other_edits)
        if isinstance(found.container, SelectorChange):
            self._moves[container] = found.container
        rows = scene.select(self._today(container))
        stale = (
            one for one in inner if str(one.start) in found.changes or not scene.within(rows, one.selector)
        )
        self._take(found, list(stale), fields)
        self._follow_cells(scene.matched(selector), rows[: found.rows_seen or None])
        if len(self._moves) + len(self._other_edits) > before:
            self._share_seen = found.rows_seen / max(found.rows, 1)

    def _follow_cells(self, old: Sequence[Node], new: Sequence[Node]) -> None:
        source = self._outline.source
        if old and new and old[0].tag == "tr" != new[0].tag:
            for found in re.finditer(r"(?<=\.)cells\b", source):
                self._edit(Move(*found.span(), "children"), "cells", "The rows are no longer a table's.")
        for move in moved_cells(source, old, new):
            self._edit(move, "position", "The cells at this position hold the remembered values.")

    def _repair_values(self, dead: Sequence[Lookup]) -> None:
        if dead:
            fields = {str(one.start): self._outline.field(one) for one in dead}
            self._take(relocate_list(self._draft, self._scene, "html", fields), dead, fields)

    def _take(self, found: Relocation, stale: Sequence[Lookup], fields: Mapping[str, Field]) -> None:
        for one in stale:
            name = str(one.start)
            change = None if OPEN in one.selector else found.changes.get(name)
            if plain := plainly_renamed(self._scene, one.selector):
                self._moves[one] = plain
            elif (
                change
                and change.field.selector
                and is_plain(found, name)
                and self._reads(one, fields[name], change.field)
            ):
                self._moves[one] = SelectorChange(change.field.selector, *change[1:])
            elif not self._scene.select(one.selector) and (same := same_content(self._scene, one.selector)):
                self._moves[one] = same
            elif one.finds_all and isinstance(inner := self._inner_list(one), SelectorChange):
                self._moves[one] = inner
            elif change and self._reads_anew(one, found.confirmed.get(name) or Confirmed(*change)):
                withhold_all_rows(self._draft)
            elif change:
                reason = f"{change.evidence} The script would have to read it in another way."
                lead = {"selector": change.field.selector, "sample": ""}
                self._draft.gaps.append(Gap(one.selector, reason, [lead]))
            else:
                lost = found.unresolved.get(name, NoMatch("it no longer matches anything"))
                if (
                    (guess := lost.guess)
                    and guess.field.selector
                    and self._reads(one, fields[name], guess.field)
                ):
                    self._moves[one] = SelectorChange(guess.field.selector, *guess[1:])
                self._move(one, lost)

    def _reads_anew(self, one: Lookup, change: Confirmed) -> bool:
        if move := read_anew(self._outline.source, one, change):
            self._edit(move, "value", change.evidence)
            self._draft.doubt(one.selector, change.caveat)
        return bool(move)

    def _inner_list(self, one: Lookup) -> SelectorChange | NoMatch | None:
        """Over all the rows, what each of them lists or counts is a list of records too."""
        return relocate_list(self._draft, self._scene, one.selector, {"text": Field()}).container

    def _reads(self, one: Lookup, old: Field, new: Field) -> bool:
        """Whether the script reads `new` as it stands, or once its `getAttribute` names another."""
        named = self._outline.attribute_read(one)
        if new[1:] != old[1:] and named and named[2] and new[1:] == old._replace(attribute=new.attribute)[1:]:
            self._other_edits.append(Move(*named.span(2), _escaped(new.attribute, "'\"`")))
            return True
        return new[1:] == old[1:]

    def _group(self, one: Lookup) -> SelectorChange | NoMatch | None:
        """What the script only looks into, or climbs to."""
        scene = self._scene
        if same := plainly_renamed(scene, one.selector) or same_content(scene, one.selector):
            return same
        if OPEN in one.selector:
            return NoMatch("no respelling of it holds what it held")
        return relocate_element(scene.then, scene.now, one.selector, many=one.use == "above")

    def _control(self, one: Lookup) -> SelectorChange | NoMatch | None:
        # On its last page a pager may have no Next.
        scenes = filter(None, (self._scene_before(), self._scene) if self._is_dead(one) else ())
        scene = next((scene for scene in scenes if scene.matched(one.selector)), None)
        if not scene or scene.select(one.selector):
            return None
        guesses = Guesses(scene, one.selector, types=self._outline.is_typed_in(one))
        found = relocate_element(scene.then, scene.now, stand_in(one.selector), many=False)
        ranked = guesses.ranked()[:_MOST_TRIED]
        if isinstance(found, SelectorChange) and not (
            guesses.is_relative or any(one.is_plain for one in ranked[:1])
        ):
            return found
        for guess in ranked:
            change = SelectorChange(guess.selector, 0.8, "With it, the script gets its rows again.")
            if guess.is_renaming:
                return change._replace(evidence="It has the same name and place.")
            if can_try(self._draft, self._step) and self._brings_the_rows({**self._moves, one: change}):
                return change
        return found if isinstance(found, NoMatch) else NoMatch("no respelling of it is the same control")

    def _scene_before(self) -> Scene | None:
        """The page of the `wait` just before a script that goes on to change it."""
        steps = list(walk(self._draft.baseline.steps))
        earlier = takewhile(lambda step: step.spec.effect == "waits", steps[: steps.index(self._step)][::-1])
        scenes = (Scene.of(self._draft, step) for step in earlier if self._outline.controls)
        return next(filter(None, scenes), None)

    def _shared_texts(self, scene: Scene) -> float:
        remembered = texts_of(scene.old, scene.matched(rows_of(self._step) or "body"))
        return round(len(remembered.intersection(scene.new.runs)) / max(len(remembered), 1), 1)

    def _brings_the_rows(self, moves: Mapping[Lookup, SelectorChange]) -> bool:
        draft = self._draft
        later = draft.adapter.document["pipeline"][draft.current(self._step).index + 1 :]
        rows = tried(
            draft, [*steps_before(draft, self._step), {"evaluate": self._source(moves)}, *later]
        ).rows
        case, distinct = draft.upstream.memory.case(self._scene.run.args), len(set(map(repr, rows)))
        return bool(case and distinct > len(draft.latest().rows) and 0.6 < distinct / max(case.rows, 1) < 1.6)

    def _test(self, one: Lookup) -> SelectorChange | None:
        """A class that the script asks an element for, as a pager's `disabled` or a row's `failed`."""
        scene = self._scene
        if (subject := self._outline.subject_of(one)) is None:
            return same_content(scene, one.selector) if self._is_dead(one) else None
        old, new = scene.matched(subject.selector)[:1], scene.select(self._today(subject))[:1]
        if (
            not (old and new)
            or old[0] not in scene.matched(one.selector)
            or new[0] in scene.select(one.selector)
        ):
            return None
        real, words = scene.unveiled(new[0]), names.words(one.selector)
        states = [f".{name}" for name in new[0].classes if re.fullmatch(r"[\w-]+", name)]
        states += [
            f"[{name}]" if text != "true" else f'[{name}="true"]'
            for name, text in real.attrs.items()
            if text in ("", "true", name) and re.fullmatch("[a-z-]+", name) and name in new[0].attrs
        ]
        meanings = (words, names.words("disabled"))
        state = next((state for said in meanings for state in states if said & names.words(state)), None)
        return SelectorChange(state, 0.9, "The element now shows that state in this way.") if state else None

    def _source(self, moves: Mapping[Lookup, SelectorChange]) -> str:
        source, edits = self._outline.source, list(self._other_edits)
        for one, move in moves.items():
            (method, argument), quote = one.respelled(move.selector), one.literal.text[0]
            edits.append(Move(one.literal.start + 1, one.literal.end - 1, _escaped(argument, quote)))
            if method != one.method:
                edits.append(Move(one.start, source.rindex("(", 0, one.literal.start), method))
        for start, end, text in sorted(edits, reverse=True):
            source = source[:start] + text + source[end:]
        return source

    def _write(self) -> None:
        current, source = self._draft.current(self._step), self._source(self._moves)
        if source != current.config["expression"]:
            write(self._draft, current.place("expression"), source)


def _escaped(text: str, quotes: str) -> str:
    """For a JavaScript string that neither ends early nor starts code, whatever upstream named things."""
    pieces = list(text)
    for found in re.finditer(rf"[\\{quotes}]|[{{\x00-\x1f]", without_holes(text)):
        pieces[found.start()] = f"\\{found[0]}" if found[0] in f"\\{quotes}" else f"\\x{ord(found[0]):02x}"
    return "".join(pieces)
