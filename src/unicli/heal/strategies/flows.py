"""The page that a browser flow opens, and the elements that it waits for, clicks or types in."""

from unicli.adapter.steps import Step, walk
from unicli.contract.inputs import selectors_of
from unicli.contract.veil_page import stand_in
from unicli.evolve.cases import Withheld
from unicli.heal.draft import Draft, Gap
from unicli.heal.flow.controls import Guesses
from unicli.heal.flow.detours import click_by_text, linked_page, open_first, skip_control
from unicli.heal.flow.respelling import RENAMED
from unicli.heal.flow.scene import Scene, page_met, rows_of, steps_after, write
from unicli.heal.flow.search import by_effect
from unicli.heal.flow.trials import LOOK, PAUSE, Effect, can_try, falls_short, last_page, steps_before, tried
from unicli.heal.flow.waits import awaited, has_the_rows, repaired_on
from unicli.heal.html.elements import relocate_element
from unicli.heal.html.results import NoMatch, SelectorChange
from unicli.heal.html.selectors import is_fragile
from unicli.heal.strategies.pages import gap
from unicli.heal.upstream import another_word
from unicli.template.values import to_json, to_texts

#: With less of its remembered effect than this, a control is suspected of being another.
_NO_EFFECT = 0.15


def repair_element(draft: Draft, step: Step) -> None:
    """The next step's page comes from running the draft, which only a read does."""
    selector = str(step.config.get("selector", ""))
    if selector and (scene := Scene.of(draft, step)):
        found = _successor(draft, step, scene, selector)
        is_stuck = isinstance(found, NoMatch) or (not found and draft.fails_at(step))
        if isinstance(found, SelectorChange):
            _write(draft, step, found.selector)
        if can_try(draft, step):
            if step.spec.effect == "activates" and (
                ((is_stuck or _hides_the_rows(draft, step)) and skip_control(draft, step, scene))
                or (is_stuck and click_by_text(draft, step, scene))
            ):
                found = None
            elif is_stuck and open_first(draft, step, scene):
                found = _successor(draft, step, Scene.of(draft, step) or scene, selector)
        if isinstance(found, NoMatch):
            draft.gaps.append(gap(draft, selector, found))
            if step.spec.effect == "waits" and can_try(draft, step) and scene.is_the_same_page:
                draft.edit(draft.current(step).at, PAUSE)
                draft.record(
                    step, step.action, selector, "", 0.5, "A pause lets the later steps be repaired."
                )
        elif found:
            _write(draft, step, found.selector)
            draft.record(step, step.action, selector, *found)
            withhold_all_rows(draft)
    _before_the_reader(draft, step)


def _successor(draft: Draft, step: Step, scene: Scene, selector: str) -> SelectorChange | NoMatch | None:
    if step.spec.effect != "waits":
        return _control(draft, step, scene, selector)
    return None if scene.select(selector) else awaited(draft, step, scene, selector)


def _hides_the_rows(draft: Draft, step: Step) -> bool:
    """As a toggle does, once what it used to open starts out open."""
    later = steps_after(draft, step)
    reader, pages = next(filter(rows_of, later), None), [page_met(draft, one) for one in later]
    after = next(filter(None, reversed(pages)), "") if falls_short(draft) else ""
    return bool(reader and after and not has_the_rows(draft, reader, after))


def _write(draft: Draft, step: Step, selector: str) -> None:
    if draft.current(step).config["selector"] != selector:
        write(draft, draft.current(step).place("selector"), selector)


def _control(draft: Draft, step: Step, scene: Scene, selector: str) -> SelectorChange | NoMatch | None:
    """A control that is plainly the old one is kept, unless it does nothing and another does what it did."""
    types = step.spec.effect == "enters"
    guesses = Guesses(scene, selector, types=types, submits=bool(step.config.get("submit")))
    found = relocate_element(scene.then, scene.now, stand_in(selector), many=False)
    if guesses.is_relative and found:
        found = None if scene.select(selector) else NoMatch("no respelling of it does what it did")
    if not scene.select(selector) and (
        plain := next((one for one in guesses.ranked()[:1] if one.is_plain), None)
    ):
        found = SelectorChange(plain.selector, 0.9, RENAMED)
    if not can_try(draft, step):
        renamed = next((one for one in guesses.ranked()[:1] if one.is_renaming), None)
        is_taken = isinstance(found, NoMatch) and renamed and draft.baseline.effect != "read"
        return (
            SelectorChange(renamed.selector, 0.7, "It has the same name.") if renamed and is_taken else found
        )
    if isinstance(found, SelectorChange):
        _write(draft, step, found.selector)
    effect = Effect(draft, step, scene)
    if not isinstance(found, NoMatch) and not draft.fails_at(step):
        may_be_another = (
            found or is_fragile(selector) or len(scene.select(selector)) > len(scene.matched(selector))
        )
        after = may_be_another and falls_short(draft) and effect.witness and page_met(draft, effect.witness)
        if not after or effect.share_in(after) >= _NO_EFFECT:
            return found
    in_use = scene.select(str(draft.current(step).config["selector"]))[:1]
    # A click in a field does something only for a step that goes on to type.
    enters = any(one.spec.effect == "enters" for one in (step, *steps_after(draft, step)[:2]))
    was_a_field = any(
        node.tag == "input" for one in scene.matched(selector)[:1] for node in scene.old.within(one)
    )
    fitting = (one for one in guesses.ranked() if enters or was_a_field or one.node.tag != "input")
    untried = [one for one in fitting if one.node not in in_use]
    return by_effect(draft, step, scene, effect, untried) or found


def _before_the_reader(draft: Draft, step: Step) -> None:
    if (reader := next(iter(steps_after(draft, step)), None)) and rows_of(reader):
        _await_late_rows(draft, step, reader)


def _await_late_rows(draft: Draft, step: Step, reader: Step) -> None:
    """Where the rows now come only after the page has been read, the flow is to wait for them."""
    if not (can_try(draft, reader) and falls_short(draft)):
        return
    early = isinstance(draft.then(reader), str) and page_met(draft, reader)
    if not early or has_the_rows(draft, reader, early):
        return
    late = last_page(tried(draft, [*steps_before(draft, reader), PAUSE, *LOOK]))[1]
    if not has_the_rows(draft, reader, late):
        return
    repaired = repaired_on(draft, reader, late)
    rows, scene = rows_of(repaired), Scene(draft, reader, early)
    # A row that says "loading" may match too, and lacks the cells.
    cells = (f"{rows} {cell}" for cell in selectors_of(repaired)[1:])
    telling = (
        one for one in (rows, *cells) if not scene.select(one) and Scene(draft, reader, late).select(one)
    )
    if not (selector := next(telling, "")):
        return
    if step.spec.effect == "waits" and len(step.at) == 2:
        draft.edit((*draft.current(step).at[:2], step.action), {"selector": selector})
    else:
        draft.insert_before(reader, {"wait": {"selector": selector}})
    draft.record(
        step, "wait", str(step.config.get("selector", "")), selector, 0.9, "The rows now come later."
    )
    withhold_all_rows(draft)


def ignored_arguments(draft: Draft) -> list[Gap]:
    """A repaired flow may lead to a list that is no answer to the call, such as the site's best sellers.

    So if none of the remembered rows is back, it is run with another word for each argument that is one.
    """
    latest, veil = draft.latest(), draft.good_run.veil
    if draft.baseline.effect != "read" or not latest.rows:
        return []
    remembered = to_json(list(draft.good_run.inputs.values()))
    cells = [
        max(to_texts(list(row.values())), key=len) for row in latest.rows if isinstance(row, dict) and row
    ]
    if any(to_json(veil.text(cell) if veil else cell)[1:-1] in remembered for cell in cells if cell):
        return []
    args, arguments = latest.run.args, draft.baseline.arguments
    words = (name for name, one in arguments.items() if one.type == "str" and not (one.choices or one.secret))
    varied = {name: {**args, name: another_word(args[name])} for name in words if args.get(name)}
    ignored = (name for name in varied if draft.upstream.rows_for(draft.adapter, varied[name]) == latest.rows)
    reason = "The flow gives none of the remembered rows, and the same rows for another value."
    return [Gap(f"args.{name}", reason) for name in ignored]


def repair_address(draft: Draft, step: Step) -> None:
    """The user's `--url` says where a page is. Without it, a missing one is looked for among links."""
    url, error = draft.upstream.hints.url, draft.latest().error
    is_missing = draft.fails_at(step) and error is not None and error.details.get("status") in (404, 410)
    if not url and is_missing and can_try(draft, step):
        calls = (one.call for one in reversed(draft.latest().run.world.exchanges))
        url = linked_page(draft, step, next(call.target for call in calls if call.verb == "navigate"))
    if url and (draft.fails_at(step) or _is_the_only_address(draft, step)):
        from unicli.heal.endpoints.pages import move_page

        if move_page(draft, step, url):
            if not draft.upstream.hints.url:
                evidence = "The site links to this page, which has the remembered content."
                draft.changes[-1] = draft.changes[-1]._replace(evidence=evidence)
            withhold_all_rows(draft)
    _before_the_reader(draft, step)


def _is_the_only_address(draft: Draft, step: Step) -> bool:
    return [one for one in walk(draft.baseline.steps) if "url" in one.config] == [step]


def withhold_all_rows(draft: Draft) -> None:
    """This change was found without looking at any row, so the gate may hold them all out."""
    if draft.withhold and not draft.withheld:
        draft.withheld = Withheld(len(draft.adapter.steps) - 1, 0)
