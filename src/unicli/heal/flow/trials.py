"""Running the start of a flow to see what a guess brings about. Such a run cannot write."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from math import sqrt
from typing import Any

from unicli.adapter.load import parse_adapter
from unicli.adapter.source import set_value
from unicli.adapter.steps import SAFE_METHODS, Step
from unicli.contract.inputs import veiled_page
from unicli.contract.memory import Memory
from unicli.evolve import scope
from unicli.evolve.session import site_defaults_of
from unicli.heal.draft import Draft
from unicli.heal.flow.scene import Scene, steps_after
from unicli.heal.html.page.tree import Page
from unicli.heal.upstream import Upstream
from unicli.runner.attempt import Attempt, attempt, new_run

#: In place of a `wait` for something that may have been renamed too.
PAUSE = {"wait": {"ms": 1500}}
#: The last steps of a run that is made for its page.
LOOK = (PAUSE, {"wait": {"selector": "html"}})
_TELLING_TEXTS = 3
_PARTLY = 0.35
_MARKED = "mark, b, em, strong, [class*=highlight]"


def steps_before(draft: Draft, step: Step) -> list[Any]:
    """As they are written now."""
    return list(draft.adapter.document["pipeline"][: draft.current(step).index])


def can_try(draft: Draft, step: Step) -> bool:
    return draft.baseline.effect == "read" and len(step.at) == 2


def falls_short(draft: Draft) -> bool:
    """The judge excuses wrong rows from an edited adapter, and a draft is one."""
    latest = draft.latest()
    return bool(latest.error or not latest.rows or (latest.judgement and latest.judgement.excused))


def tried(draft: Draft, steps: Sequence[Any]) -> Attempt:
    return _run(draft.upstream, set_value(draft.adapter.source, ("pipeline",), list(steps)))


@lru_cache(maxsize=8)
def _run(upstream: Upstream, source: str) -> Attempt:
    """The page may repeat the requests that it made by itself, and otherwise only read."""
    failing = upstream.failing.run
    adapter = parse_adapter(source, failing.adapter.location, site_defaults_of(failing.adapter))
    replies = (reply for _, reply, _ in failing.world.exchanges if reply)
    own = (value for reply in replies for name, value in reply.headers if name == "reached")
    reach = scope.reach(upstream.failing, adapter, upstream.allowed_origins)
    reach = reach._replace(methods=frozenset({*SAFE_METHODS[:2], *own}))
    return attempt(new_run(adapter, failing.args, upstream.live_world(adapter), reach=reach), Memory.blank())


def last_page(outcome: Attempt) -> tuple[int, str]:
    """The last step that met a page, and that page."""
    at = max(outcome.run.pages, default=None)
    return (int(at[1]), str(outcome.run.inputs[at])) if at else (-1, "")


class Effect:
    """What a control did to the page's text in the remembered run, as the first step to see it saw it."""

    def __init__(self, draft: Draft, step: Step, scene: Scene) -> None:
        self._draft, self._step, self._scene = draft, step, scene
        later = [
            one for one in steps_after(draft, step) if isinstance(draft.then(one), str) and len(one.at) == 2
        ]
        seen = ((one, Page(draft.then(one))) for one in later)
        telling = (pair for pair in seen if len(_change(scene.old.runs, pair[1].runs)) >= _TELLING_TEXTS)
        nothing: tuple[Step | None, Page] = None, scene.old
        #: None if nothing was seen to change, as when a style sheet shows what was there all along.
        self.witness, self._after = next(telling, nothing)
        self.next_step = next(iter(later), None)

    def share_in(self, html: str) -> float:
        """From 0 to 1: how much of it has happened on the way from today's page to `html`."""
        scene, draft = self._scene, self._draft
        veil, then = draft.good_run.veil, self._after
        after = Page(veiled_page(html, self._step, scene.run, veil))
        if len(_gained(scene.old.runs, then.runs)) >= _TELLING_TEXTS:
            # A search marks its word, which cuts a remembered text in pieces.
            whole = [node.parent.text for node in Page(html).select(_MARKED) if node.parent]
            old = _gained(_content(scene.old), _content(then))
            new = _gained(_content(scene.new), [*_content(after), *map(veil.text if veil else str, whole)])
        else:
            # Records come and go, so only texts that the page had both then and today can tell.
            shared = {*scene.old.runs, *then.runs} & {*scene.new.runs, *after.runs}
            old, new = (
                _change(*([run for run in page.runs if run in shared] for page in pages))
                for pages in ((scene.old, then), (scene.new, after))
            )
        if not old or not new:
            return 0
        examples = old[: draft.rows_seen(len(old))]
        recall = len(set(examples) & set(new)) / len(examples)
        # A long list may now draw only its first rows.
        is_their_start = len(new) > _TELLING_TEXTS and len(set(new) & set(examples)) >= 0.6 * len(new)
        return max(recall * sqrt(min(len(old), len(new)) / max(len(old), len(new))), _PARTLY * is_their_start)


def _content(page: Page) -> list[str]:
    """Its texts and the addresses of its links, in their order."""
    links = [(node.first_run, node.attrs["href"]) for node in page.select("a[href]")]
    return [text for _, text in sorted([*enumerate(page.runs), *links])]


def _gained(before: Sequence[object], after: Sequence[object]) -> list[object]:
    had = set(before)
    return [one for one in dict.fromkeys(after) if one not in had]


def _change(before: Sequence[str], after: Sequence[str]) -> list[object]:
    """New texts; new neighbours, which a sort or a filter makes; and lost texts."""
    lost = [("lost", one) for one in _gained(after, before)]
    return [*_gained(before, after), *_gained(list(pairwise(before)), list(pairwise(after))), *lost]
