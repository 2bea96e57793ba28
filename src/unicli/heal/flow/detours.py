"""A way to the rows that has another length: a page that moved, or a click more, less or by script."""

from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from unicli.adapter.steps import Step
from unicli.errors import ExpectationFailed
from unicli.heal.draft import Draft
from unicli.heal.endpoints.probes import actions_in
from unicli.heal.examples import transforms
from unicli.heal.flow.controls import Guesses
from unicli.heal.flow.matching import texts_of
from unicli.heal.flow.scene import Scene, rows_of, steps_after
from unicli.heal.flow.search import by_effect, is_on
from unicli.heal.flow.trials import LOOK, Effect, last_page, steps_before, tried
from unicli.heal.flow.waits import has_the_rows, repaired_on
from unicli.heal.html.page import names
from unicli.heal.html.page.tree import Page
from unicli.heal.html.selectors import lasting_selectors
from unicli.pipeline.lookups import rendered
from unicli.template.syntax import OPEN, literal, parse_template
from unicli.template.values import to_text
from unicli.values.equality import overlap

_MOST_TRIED, _MOST_GROUPS = 3, 40
_CLICK_BY_TEXT = """[...document.querySelectorAll(%s)]
  .find(one => one.textContent.trim().toLowerCase() === '%s'.toLowerCase()).click()"""
_MOST_OF_THEM = 0.5


def skip_control(draft: Draft, step: Step, scene: Scene) -> bool:
    """The page now starts with the rows that the click used to bring, and with few others."""
    reader = next((one for one in steps_after(draft, step) if one.spec.effect != "waits"), None)
    if not (reader and rows_of(reader) and has_the_rows(draft, reader, scene.html, _MOST_OF_THEM)):
        return False
    selector, rows = str(step.config["selector"]), rows_of(repaired_on(draft, reader, scene.html))
    read = Scene(draft, reader, scene.html)
    remembered, shown = read.matched(rows_of(reader)), texts_of(scene.new, scene.select(rows))
    left_out = set(scene.old.runs) - texts_of(read.old, remembered)
    if len(shown & left_out) > 0.1 * len(shown):  # The click was a filter.
        return False
    # An argument that only the click carried would be lost.
    is_heeded = all(hole.text in rows for hole in parse_template(selector).holes)
    if not is_heeded or not 0 < len(scene.select(rows)) <= 1.5 * len(remembered):
        return False
    draft.edit(draft.current(step).at, {"wait": {"selector": rows}})
    draft.record(step, step.action, selector, "", 0.8, "The page shows the remembered rows without it.")
    return True


def open_first(draft: Draft, step: Step, scene: Scene) -> bool:
    """What the step needs is now behind a tab, a menu or a closed section."""
    selector, waits = str(step.config["selector"]), step.spec.effect == "waits"
    reader = next(filter(rows_of, steps_after(draft, step)), None)
    types, nodes = step.spec.effect == "enters", scene.select(selector)
    own = [draft.adapter.document["pipeline"][draft.current(step).index]] * bool(nodes)
    # A field may have been renamed as well.
    for guess in Guesses(scene, selector, types=True).ranked()[:1] if types and not nodes else ():
        written = {step.action: {**step.config, "selector": guess.selector}}
        if isinstance(tried(draft, [*steps_before(draft, step), written]).error, ExpectationFailed):
            own, nodes = [written], [guess.node]
    is_hidden = bool(own)
    for opener in [] if OPEN in selector else Guesses(scene, selector).openers(nodes[:1])[:_MOST_TRIED]:
        steps = [*steps_before(draft, step), {"click": opener.selector}, *own, *LOOK]
        reached, html = last_page(tried(draft, steps))
        if reached == len(steps) - 1 and (
            has_the_rows(draft, reader, html)
            if waits and reader
            else is_hidden or (is_on(draft, step, html) and not is_on(draft, step, scene.html))
        ):
            draft.insert_before(step, {"click": opener.selector})
            draft.record(step, "click", "", opener.selector, 0.8, "It opens what the next step needs.")
            return True
    return False


def click_by_text(draft: Draft, step: Step, scene: Scene) -> bool:
    """The argument is now only the control's text, which no selector can ask for."""
    selector = str(step.config["selector"])
    holes = parse_template(selector).holes
    if len(holes) != 1 or (text := rendered(holes[0].text, scene.run)) == holes[0].text:
        return False
    guesses = Guesses(scene, selector).showing(text)
    if not (found := by_effect(draft, step, scene, Effect(draft, step, scene), guesses)):
        return False
    node = scene.select(found.selector)[0]
    for group in (one.text for one in sorted(lasting_selectors([node], None))[:_MOST_GROUPS]):
        texts = {one: scene.unveiled(one).text.lower() for one in scene.select(group)}
        is_first = next((one for one in texts if texts[one] == text.lower()), None) is node
        if is_first and len(texts) > 1 and len({one.kind for one in texts}) <= 3:
            script = _CLICK_BY_TEXT % (transforms.literal(group), holes[0].text)
            draft.edit(draft.current(step).at, {"wait": {"selector": group}})
            draft.insert_after(step, {"evaluate": script})
            draft.record(step, step.action, selector, script, *found[1:])
            return True
    return False


def linked_page(draft: Draft, step: Step, address: str) -> str | None:
    """Where a page that is not found has gone, among the links of the folders above it."""
    witness = next((one for one in steps_after(draft, step) if isinstance(draft.then(one), str)), None)
    if witness is None:
        return None
    folders = dict.fromkeys(urljoin(address, above) for above in (".", "..", "/"))
    links = next(filter(None, (list(_links(draft, step, one, address)) for one in folders)), [])
    ranked = sorted(dict.fromkeys(links), key=lambda link: -_likeness(link, address))
    for link in ranked[:_MOST_TRIED]:
        scene = Scene(draft, witness, _page_at(draft, step, link))
        if overlap(set(scene.old.runs), set(scene.new.runs)) >= _MOST_OF_THEM or (
            rows_of(witness) and has_the_rows(draft, witness, scene.html, _MOST_OF_THEM)
        ):
            return link
    return None


def _links(draft: Draft, step: Step, folder: str, address: str) -> Iterator[str]:
    """Those that are spelled like `address`, and have the arguments that it had."""
    given = [text for text in map(to_text, draft.latest().run.args.values()) if text in unquote(address)]
    for node in Page(_page_at(draft, step, folder)).select("a[href]"):
        with suppress(ValueError):
            link = urldefrag(urljoin(folder, node.attrs["href"])).url
            is_near = urlsplit(link)[:2] == urlsplit(address)[:2] and link != address
            if is_near and all(text in unquote(link) for text in given) and not actions_in(link, ""):
                yield from [link] * bool(_likeness(link, address))


def _likeness(link: str, address: str) -> float:
    return overlap(*(names.words(unquote(urlsplit(one).path)) - {"html", "htm"} for one in (link, address)))


def _page_at(draft: Draft, step: Step, url: str) -> str:
    steps = [*steps_before(draft, step), {"navigate": literal(url)}, *LOOK]
    reached, html = last_page(tried(draft, steps))
    return html if reached == len(steps) - 1 else ""
