"""What a patch may have taken from the one call that it was written for: an argument, or a passing state."""

import re
from pathlib import PurePosixPath

from unicli.adapter.steps import walk
from unicli.heal.draft import Draft, Gap
from unicli.heal.renames import mentions
from unicli.template.paths import to_source
from unicli.template.syntax import OPEN

_QUOTED = re.compile(r"'[^'\\]*'")


def argument_in(draft: Draft, text: str) -> str:
    """The argument whose value, or the name of whose file, is in `text` and not in the steps."""
    for name, value in _texts(draft).items():
        for word in (one for one in (value, PurePosixPath(value).stem) if len(one) > 2):
            if mentions(text, word) and not mentions(str(draft.baseline.document["pipeline"]), word):
                return name
    return ""


def generalise(draft: Draft) -> None:
    """An argument's value in a quoted text becomes the argument. What else is of this call is a gap."""

    def templated(quoted: re.Match[str]) -> str:
        if not ((name := argument_in(draft, quoted[0])) and (at := mentions(quoted[0], _texts(draft)[name]))):
            return quoted[0]
        parts = f"{quoted[0][: at.start()]}'", to_source("args", (name,)), f"'{quoted[0][at.end() :]}"
        return "(" + " + ".join(one for one in parts if one != "''") + ")"

    for step in walk(draft.adapter.steps):
        for at, text, _ in step.template_texts() if step.spec.effect == "none" else ():
            if text.startswith(OPEN) and (general := _QUOTED.sub(templated, text)) != text:
                draft.edit(at, general)
    for number, change in enumerate(draft.changes):
        draft.changes[number] = change = change._replace(after=_QUOTED.sub(templated, change.after))
        if name := argument_in(draft, change.after):
            draft.gaps.append(Gap(change.field, f"It spells this call's `{name}`, so others would fail."))
        if change.field == "from":
            from unicli.heal.html.selectors import outcomes_in

            if (state := outcomes_in(change.after)) and not outcomes_in(change.before):
                draft.gaps.append(Gap("from", f"Rows that are not `{min(state)}` would be left out."))


def _texts(draft: Draft) -> dict[str, str]:
    return {name: one for name, one in draft.upstream.failing.run.args.items() if isinstance(one, str)}
