"""Trying guesses at a control, for the one that brings about what the old control did."""

from collections.abc import Sequence
from typing import Any

from unicli.adapter.steps import Step
from unicli.errors import SelectorMiss
from unicli.heal.draft import Draft
from unicli.heal.flow.controls import Guess, Guesses
from unicli.heal.flow.scene import Scene, steps_after
from unicli.heal.flow.trials import LOOK, PAUSE, Effect, last_page, steps_before, tried
from unicli.heal.html.results import SelectorChange

MOST_TRIES = 4
_CLOSED = "dialog:not([open]), details:not([open])"
#: Shares of the remembered effect: enough to be taken, and enough to look no further.
_ENOUGH, _PLAIN = 0.3, 0.5


def by_effect(
    draft: Draft, step: Step, scene: Scene, effect: Effect, guesses: Sequence[Guess]
) -> SelectorChange | None:
    best, least = None, 0.0
    for guess in guesses[:MOST_TRIES]:
        if guess.likeness < least:  # It may show the same records, and be another control for all that.
            break
        share, evidence = _outcome(draft, step, scene, effect, guess)
        if share >= _ENOUGH and not (best and best.confidence >= share):
            best = SelectorChange(guess.selector, round(share, 2), evidence)
            least = guess.likeness * 2 / 3
        if share >= _PLAIN:
            break
    return best


def _outcome(draft: Draft, step: Step, scene: Scene, effect: Effect, guess: Guess) -> tuple[float, str]:
    end, index = effect.witness or effect.next_step, draft.current(step).index
    if end is None:
        return 0, ""
    steps = steps_before(draft, end)
    steps[index] = {step.action: {**step.config, "selector": guess.selector}}
    later = draft.adapter.steps[index + 1 : len(steps)]
    steps[index + 1 :] = [_unless_waiting(one, steps[one.index]) for one in later]
    outcome = tried(draft, [*steps, *LOOK])
    reached, html = last_page(outcome)
    if reached <= index:
        return 0, ""
    if reached >= len(steps) and effect.witness and (share := effect.share_in(html)) >= _ENOUGH:
        return share, "After it, the page shows what it showed after the old control."
    after = Scene(draft, step, html)
    if guess.is_renaming and after.new.runs != scene.new.runs:  # Today's records may all be new.
        return _ENOUGH, "It has the same name and place, and changes the page."
    # The next control may have been renamed too, or be all that this one reveals.
    is_stopped = reached < len(steps) and isinstance(outcome.error, SelectorMiss)
    control = (
        next((one for one in draft.baseline.steps if draft.current(one).index == reached), end)
        if is_stopped
        else end
    )
    if (is_stopped or not effect.witness) and html != scene.html and is_on(draft, control, html):
        is_new = not is_on(draft, control, scene.html)
        return _PLAIN if is_new else _ENOUGH, "After it, the page has what the next step needs."
    controls = (one for one in steps_after(draft, step) if one.spec.effect in ("activates", "enters"))
    if (control := next(controls, end)) is not end and _is_in_sight(draft, control, html) > _is_in_sight(
        draft, control, scene.html
    ):
        return _PLAIN, "It reveals the control that the flow uses next."
    return 0, ""


def _is_in_sight(draft: Draft, step: Step, html: str) -> bool:
    """Whether the step's control, or its likeliest successor, is outside all that is hidden or closed."""
    scene, selector = Scene(draft, step, html), str(step.config.get("selector", ""))
    guesses = Guesses(scene, selector, types=step.spec.effect == "enters")
    nodes = (scene.select(selector) or [one.node for one in guesses.ranked()])[:1] if selector else []
    return any(not (one.hidden or one.element.closest(_CLOSED)) for one in map(scene.unveiled, nodes))


def _unless_waiting(step: Step, written: Any) -> Any:
    return PAUSE if step.spec.effect == "waits" and "selector" in step.config else written


def is_on(draft: Draft, step: Step, html: str) -> bool:
    """Whether the page has what `step` looks for, or something that is like it."""
    scene, selector = (
        Scene(draft, step, html),
        str(step.config.get("selector") or step.config.get("from", "")),
    )
    return bool(selector) and bool(
        scene.select(selector) or Guesses(scene, selector, types=step.spec.effect == "enters").ranked()
    )
