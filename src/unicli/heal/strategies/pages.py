"""The container and the fields of an `extract`."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from unicli.adapter.steps import Step
from unicli.contract.veil import Veil
from unicli.formats.extract import Field, Parser, base_of, language_of
from unicli.heal.draft import Draft, Gap
from unicli.heal.examples.embedded import embedded_rows, moved_document
from unicli.heal.examples.empties import repair_empty
from unicli.heal.examples.output import convert_after, hole, is_last_to_shape, marked_examples, record
from unicli.heal.examples.page_cells import MOST_ROWS, Pages, values_of
from unicli.heal.examples.parsed import parsed, with_new_format
from unicli.heal.examples.runs import Runs, runs_in
from unicli.heal.examples.search import Examples, joined
from unicli.heal.flow.lists import with_renamed_fields
from unicli.heal.flow.scene import Scene
from unicli.heal.html.page.tree import Node, Page
from unicli.heal.html.relocation import relocate_in
from unicli.heal.html.results import Confirmed, NoMatch, Relocation, SelectorChange
from unicli.heal.html.siblings import relocate_with_siblings
from unicli.heal.strategies.rows import step_after
from unicli.template.paths import follow, to_source
from unicli.template.syntax import OPEN
from unicli.template.values import to_text


def repair_extract(draft: Draft, step: Step) -> None:
    container, then, now = str(step.config["from"]), draft.then(step), draft.now(step)
    if OPEN in container or then is None or now is None:
        return
    written = step.config["fields"]
    fields = {column: Field.from_config(config) for column, config in written.items()}
    pages = pages_of(draft, step, then, now)
    if _follow_json(draft, step, pages, fields):
        return
    examples = partial(_examples, draft, step, pages, fields)

    def relocate(rows: str, some: Mapping[str, Field]) -> Relocation:
        examples, refused = partial(_examples, draft, step, pages, some), draft.refused()
        return relocate_in(
            pages, rows, some, withhold_rows=draft.withhold, examples=examples, refused=refused
        )

    found = relocate_with_siblings(pages.shown, container, fields, relocate)
    if not isinstance(found.container, NoMatch) and any(field.parser for field in fields.values()):
        shown = pages.shown.select(found.container.selector if found.container else container)
        rows = [pages.real.nodes[row.index] for row in shown[: min(found.rows_seen, MOST_ROWS)]]
        for name, column in examples(pages.old.select(container)).items():
            found = with_new_format(found, name, fields[name], rows, column)
    is_lost = bool(found.unresolved) or isinstance(found.container, NoMatch)
    if (is_lost or found.is_reordered) and len(step.at) == 2:
        columns = examples(pages.old.select(container))
        if (runs := runs_in(pages, container, fields, columns)) and (is_lost or runs.is_in_order):
            _read_runs(draft, step, fields, runs)
            return
        if is_lost and _read_json(draft, step, pages, columns, found):
            return
    if isinstance(found.container, SelectorChange):
        draft.edit_text(draft.current(step).place("from"), found.container.selector)
    adopt(draft, step, fields, _with_names_guessed(draft, step, fields, found), pages.shown)


def _with_names_guessed(
    draft: Draft, step: Step, fields: Mapping[str, Field], found: Relocation
) -> Relocation:
    """A lost field whose value has moved on may still stand under its old names, in another spelling."""
    if not found.unresolved or not (scene := Scene.of(draft, step)):
        return found
    rows = scene.select(str(draft.current(step).config["from"]))
    renamed = with_renamed_fields(scene, rows, fields, found._replace(changes={})).changes
    guessed = {name: found.unresolved[name]._replace(guess=one) for name, one in renamed.items()}
    return found._replace(unresolved=found.unresolved | guessed)


def adopt(draft: Draft, step: Step, fields: Mapping[str, Field], found: Relocation, page: Page) -> None:
    """Writes what was found of the fields, once the rows' selector is written."""
    container = str(step.config["from"])
    draft.has_withheld |= found.rows_seen < found.rows
    if isinstance(moved := found.container, NoMatch):
        draft.has_withheld |= draft.withhold
        draft.gaps.append(gap(draft, container, moved))
        return
    if moved:
        draft.record(step, "from", container, *moved)
        draft.doubt("from", found.caveat)
        repair_empty(draft, step, page)
    changes = {name: found.confirmed.get(name) or Confirmed(*one) for name, one in found.changes.items()}
    guesses = {name: Confirmed(*one.guess) for name, one in found.unresolved.items() if one.guess}
    _change_fields(draft, step, fields, changes | guesses)
    draft.gaps += [gap(draft, column, answer) for column, answer in found.unresolved.items()]
    if moved or found.changes:
        draft.note_withheld(step, found.rows_seen, found.rows)


def _follow_json(draft: Draft, step: Step, pages: Pages, fields: Mapping[str, Field]) -> bool:
    """A script that was all that the step read has no text to be known by, but its keys."""
    (name, field), *others = fields.items()
    container, reader = str(step.config["from"]), step_after(draft, step)
    if others or field._replace(type="text", attribute="") != Field(attribute="", parser=Parser("json")):
        return False
    if not reader or (pages.shown.select(container) and not draft.fails_at(step)):
        return False
    if not (moved := moved_document(pages, follow(draft.then(reader), (0, name)))):
        return False
    draft.change(step, "from", moved[0], "No other JSON in the page has the remembered keys.")
    if Field.from_config(moved[1]) != field:
        draft.edit(draft.current(step).place("fields", name), moved[1])
    return True


def _read_runs(draft: Draft, step: Step, fields: Mapping[str, Field], runs: Runs) -> None:
    """The first sibling of each run is the row."""
    evidence = "Each record is now a run of such siblings."
    draft.change(step, "from", runs.parts[0], evidence)
    changes = {}
    for name, (part, field, conversion) in runs.cells.items():
        field = field._replace(sibling=runs.parts[part] if part else "")
        if conversion or field != fields[name]:
            caveat = conversion.caveat if conversion else ""
            changes[name] = Confirmed(field, 0.67, evidence, conversion, caveat=caveat)
    _change_fields(draft, step, fields, changes)


def _read_json(
    draft: Draft, step: Step, pages: Pages, examples: Mapping[str, Examples], found: Relocation
) -> bool:
    columns = step.config["fields"]
    embedded = embedded_rows(pages, examples, len(pages.old.select(str(step.config["from"]))))
    lost = len(columns) if isinstance(found.container, NoMatch) else len(found.unresolved)
    if not embedded or len(columns) - len(embedded.cells) >= lost:
        return False
    evidence = f"The JSON in it holds {embedded.records} of the remembered records."
    draft.change(step, "from", embedded.selector, evidence)
    draft.edit(draft.current(step).place("fields"), {"json": embedded.field})
    cells = {name: embedded.cells.get(name, "null") for name in columns}
    for name in embedded.cells:
        if (parser := Field.from_config(columns[name]).parser) and parser.type == "url":
            cells[name] = f"URL.parse({cells[name]}, response?.url)?.href"
    rows = embedded.rows.source("data[0].json")
    draft.insert_after(step, {"select": hole(f"{rows}.map(item => {record(cells)})")})
    draft.gaps += [
        Gap(name, "The page's JSON does not hold it.") for name in columns if name not in embedded.cells
    ]
    draft.gaps += [Gap(name, "Only its name speaks for what is now read.") for name in embedded.guessed]
    return True


def pages_of(draft: Draft, step: Step, then: str, now: str) -> Pages:
    shown = real = Page(now)
    if draft.is_veiled and isinstance(html := draft.unveiled(step), str):
        real = Page(html)
    # Markup that no parser would have made may come back from being veiled as another tree.
    is_same_tree = [node.tag for node in real.nodes] == [node.tag for node in shown.nodes]
    return Pages(Page(then), shown, real if is_same_tree else shown, draft.good_run.veil)


def _examples(
    draft: Draft, step: Step, pages: Pages, fields: Mapping[str, Field], rows: Sequence[Node]
) -> dict[str, Examples]:
    """Private memory has a mark of each output cell. Failing that, it has the veiled texts."""
    veil, rows = draft.good_run.veil, rows[:MOST_ROWS]
    run = draft.latest().run
    address = run.source_of(to_text(run.inputs.get(draft.current(step).at)))[0]

    def parser_on(page: Page, field: Field) -> Callable[[Any], Any]:
        return partial(parsed, field.parser, base_of(page.document, address), language_of(page.root.element))

    def through(field: Field, column: Examples) -> Examples:
        parse = parser_on(pages.real, field)
        return column._replace(mark=lambda value: column.mark(parse(value))) if field.parser else column

    if veil and len(rows) > 1 and is_last_to_shape(draft, step) and (marked := marked_examples(draft)):
        return {name: through(fields[name], column) for name, column in marked.items() if name in fields}
    cells = {
        name: values_of(rows, field)
        for name, field in fields.items()
        if not veil or (field.type != "number" and not field.pattern)
    }
    if veil:
        mark = partial(_veiled, veil)
        return {name: Examples([*map(_spaced, one)], mark) for name, one in cells.items()}
    cells = {name: [*map(parser_on(pages.old, fields[name]), one)] for name, one in cells.items()}
    return {
        name: through(fields[name], Examples([*map(_spaced, one)], _spaced, one))
        for name, one in cells.items()
    }


def _veiled(veil: Veil, value: Any) -> str:
    return veil.text(to_text(value))


def _spaced(value: Any) -> str:
    return " ".join(to_text(value).split())


def _change_fields(
    draft: Draft, step: Step, fields: Mapping[str, Field], changes: Mapping[str, Confirmed]
) -> None:
    written, sources = step.config["fields"], {}
    for column, change in changes.items():
        names = [column, *(f"{column}_{number}" for number, _ in enumerate(change.parts, 2))]
        for name, field in zip(names, (change.field, *change.parts), strict=True):
            # A conversion gives the finished value, from the text as it stands.
            field = field._replace(parser=None) if change.parts or change.conversion else field
            if field != fields.get(name):
                config = _config(written[column], fields[column], field)
                draft.edit(draft.current(step).place("fields", name), config)
        reads = [to_source("item", (name,)) for name in names]
        if change.parts:
            sources[column] = joined(reads, change.joint)
        elif change.conversion:
            sources[column] = change.conversion.source(reads[0])
        after = sources.get(column) if change.field == fields[column] else None
        draft.record(step, column, _shown(fields[column]), after or _shown(change.field), *change[1:3])
        draft.doubt(column, change.caveat)
    numbers = [name for name, field in fields.items() if field.type == "number"]
    is_text = not numbers and not any(field.multiple for field in fields.values())
    has_parts = any(change.parts for change in changes.values())
    if sources and (has_parts or is_last_to_shape(draft, step)):
        for name in numbers:
            sources |= {name: f"Number({sources[name]})"} if name in sources and changes[name].parts else {}
        convert_after(draft, step, list(fields), sources, is_text=is_text)


def gap(draft: Draft, field: str, answer: NoMatch) -> Gap:
    options = (one._replace(sample="") if draft.is_veiled else one for one in answer.shortlist)
    return Gap(field, answer.reason, [one._asdict() for one in options])


def _config(written: Any, old: Field, new: Field) -> Any:
    """The field as it was written, with only what differs changed."""
    config = dict(written) if isinstance(written, dict) else {}
    config |= {"sibling": new.sibling, "selector": new.selector}
    config = {key: one for key, one in config.items() if one != ""}
    if new.parser != old.parser:
        lost = ("format",) if new.parser else ("type", "format", "language", "zone")
        config = {key: one for key, one in config.items() if key not in lost}
        config |= {"format": new.parser.formats[0]} if new.parser and new.parser.formats else {}
    if (new.type, new.attribute, bool(new.parser)) != (old.type, old.attribute, bool(old.parser)):
        config.pop("attribute", None)
        is_named = not new.parser and ("type" in config or new.type not in ("text", "attribute"))
        config |= {"type": new.type} if is_named else {}
        config |= {"attribute": new.attribute} if new.type == "attribute" else {}
    if new.pattern != old.pattern:
        config = {key: one for key, one in (config | {"pattern": new.pattern}).items() if one != ""}
    if new.multiple != old.multiple:
        config["multiple"] = new.multiple
    return new.selector if isinstance(written, str) and config.keys() == {"selector"} else config


def _shown(field: Field) -> str:
    formats = field.parser.formats if field.parser else ()
    return " ".join([field.shown("(the row)"), *[f"/{field.pattern}/"] * bool(field.pattern), *formats])
