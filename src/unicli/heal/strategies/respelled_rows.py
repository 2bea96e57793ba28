"""An `extract` whose `from` is respelled: its names changed, it holds a template, or no search found it."""

from unicli.adapter.steps import Step
from unicli.formats.extract import Field
from unicli.heal.draft import Draft
from unicli.heal.html.results import SelectorChange
from unicli.heal.strategies.pages import adopt, repair_extract
from unicli.template.syntax import OPEN


def repair_rows(draft: Draft, step: Step) -> None:
    """A widget's new names come before a search, since they keep what the author meant."""
    if not (draft.baseline.uses_browser and _respell(draft, step, is_plain=True)):
        repair_extract(draft, step)
        selector = str(step.config["from"])
        if OPEN in selector or any(one.field == selector for one in draft.gaps):
            _respell(draft, step, is_plain=False)


def _respell(draft: Draft, step: Step, *, is_plain: bool) -> bool:
    from unicli.heal.flow.lists import relocate_list, renamed_list
    from unicli.heal.flow.scene import Scene, write

    selector = str(step.config["from"])
    if not (scene := Scene.of(draft, step)) or not (
        is_plain or OPEN in selector or len(scene.matched(selector)) > 1
    ):
        return False
    fields = {column: Field.from_config(config) for column, config in step.config["fields"].items()}
    found = (renamed_list if is_plain else relocate_list)(draft, scene, selector, fields)
    if found and isinstance(found.container, SelectorChange):
        write(draft, draft.current(step).place("from"), found.container.selector)
    elif not found or not (is_plain or OPEN in selector):
        return False
    draft.gaps = [one for one in draft.gaps if one.field != selector]
    adopt(draft, step, fields, found, scene.new)
    return True
