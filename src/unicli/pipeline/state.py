"""What steps work on: the `Run` that they all share, and the `State` that each hands to the next."""

import os
from binascii import crc32
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count

from unicli.adapter.model import NOT_SECRET, Adapter
from unicli.adapter.steps import Step, walk
from unicli.errors import KeyPath, UnicliError
from unicli.formats.cookies import Jar
from unicli.hints import TYPE_CHECKING, Any, Literal
from unicli.pipeline.readings import Reading, ReadingKey
from unicli.storage.secrets import Secrets, placeholder
from unicli.template.evaluate import Escape, Scope, tails_read
from unicli.template.paths import ABSENT, EACH
from unicli.template.syntax import OPEN, Template, mentions_time, parse_condition, parse_template
from unicli.template.values import is_truthy, to_text
from unicli.tuples import NamedTuple
from unicli.world.recording import RecordingWorld

if TYPE_CHECKING:
    from unicli.pipeline.site import Site

#: Of a loop's passes, how many have their steps' inputs kept until the run ends.
KEPT_PASSES = 10

#: Why `paginate` asked for no more: a later `limit`; `max_pages`; it has as many rows as upstream's total;
#: the link or cursor is absent or blank; a page is empty; or it failed.
Ending = Literal["limit", "max_pages", "total", "absent", "blank", "empty", "failure"]


class Listed(NamedTuple):
    """How a paged list went."""

    #: Those that had new rows.
    pages: int
    rows: int
    #: Rows that came again.
    repeats: int
    ending: Ending
    #: The rows of the first page.
    head: Sequence[Any]

    @property
    def size(self) -> int:
        return len(self.head)

    @property
    def is_accounted_for(self) -> bool:
        return self.ending in ("limit", "max_pages", "total")


class Run:
    """One run of an adapter, and all that is learned on the way."""

    def __init__(
        self,
        adapter: Adapter,
        args: Mapping[str, Any],
        world: RecordingWorld,
        secrets: Secrets,
        *,
        source: str = "shell",
        surface: str = "python",
        offline: bool = False,
        recorded: bool = False,
        authorized: bool = False,
    ) -> None:
        self.adapter = adapter
        self.args = args
        self.world = world
        self.secrets = secrets
        #: Whether the world is a recording, so that missing credentials are no obstacle.
        self.offline = offline
        #: Whether the user asked to keep this run, which makes more evidence worth collecting.
        self.recorded = recorded
        #: Whether the permission rules have been asked already.
        self.authorized = authorized
        #: The saved cookies that have no scope of their own, by name.
        self.cookies: dict[str, str] = {}
        #: The other saved cookies, and those that responses set.
        self.jar = Jar()
        self.temp: dict[str, str] = {}
        self.temp_folder = ""
        self.page_is_open = False
        #: The step after which nobody will look at the replies' bodies again, if there is one.
        self.last_to_need_bodies: Step | None = None
        #: `State.scraped` of the rows that the run ended with.
        self.scraped = False
        #: The rows that the latest `map` made, if it is the last step, and their columns of text.
        self.mapped: tuple[Sequence[Any], Mapping[str, Sequence[str]]] = ((), {})
        self.readings: dict[ReadingKey, Reading] = {}
        #: What each step first read from, by the step's key path. `heal` compares then with now.
        self.inputs: dict[KeyPath, Any] = {}
        #: What it read in each of its first passes, and how often it has run.
        self.passes: dict[KeyPath, list[Any]] = {}
        self.times_run: Counter[KeyPath] = Counter()
        #: By label: the share of its rows that a filter kept, and the values that it tested, if they are few.
        self.filters: dict[str, tuple[float, list[str]]] = {}
        #: How many rows each loop found on its first page.
        self.first_page_sizes: dict[KeyPath, int] = {}
        #: By the key path of each step with `paginate`.
        self.listings: dict[KeyPath, Listed] = {}
        #: The key paths in `inputs` whose value is an HTML page.
        self.pages: set[KeyPath] = set()
        #: The URL and content type of each fetched text, by its hash and then its identity.
        self._sources: dict[int, dict[int, tuple[str, str]]] = {}
        #: The parsed answers to requests that were meant to change something.
        self.receipts: list[Any] = []
        #: Whether an `assert` with `confirms: true` has passed since the last change was sent.
        self.confirmed = False
        #: Whether upstream had more rows than a loop was allowed to ask for.
        self.truncated = False
        #: The moment on the monotonic clock until which upstream has asked for no more requests.
        self.quiet_until = float("-inf")
        self.warnings: list[str] = []
        #: One entry per step run, when it is a list. It holds the data itself: show it with `shown_trace`.
        self.trace: list[dict[str, Any]] | None = None
        for name, argument in adapter.arguments.items():
            if name in args:
                world.spotter.argument(name, args[name], is_secret=argument.secret)
        environment = {name: self.secret_from_environment(name) for name in adapter.environment_names}
        self.names = {
            "args": args,
            "env": {name: value for name, value in environment.items() if value is not None},
            "temp": self.temp,
            "base": adapter.document.get("base", ""),
            "source": source,
            "surface": surface,
            "trace_id": os.urandom(13).hex(),
        }
        self.site: Site | None = None
        if adapter.settings:
            from unicli.pipeline import site

            self.site = site.Site(adapter, secrets, world.spotter, self.secret_from_environment)
        world.clock.is_recorded = mentions_time(adapter.source)
        counters: dict[str, Iterator[int]] = {}
        self._labels = {
            step.at: f"{step.action}#{next(counters.setdefault(step.action, count()))}"
            for step in walk(adapter.steps)
        }

    @property
    def is_public(self) -> bool:
        """Whether its arguments and responses may be stored unasked."""
        return self.adapter.is_public and not self.secrets

    @property
    def loops(self) -> dict[str, tuple[int, int]]:
        """By label: the passes of a loop or the pages of a list, and the rows on its first page."""
        loops = (step for step in walk(self.adapter.steps) if step.at in self.first_page_sizes)
        return {
            self.label(loop): (self.times_run[loop.branches["do"][-1].at], self.first_page_sizes[loop.at])
            for loop in loops
        } | {self._labels[at]: (listed.pages, listed.size) for at, listed in self.listings.items()}

    def secret_from_environment(self, name: str) -> str | None:
        value = os.environ.get(name)
        if value and name not in NOT_SECRET:
            self.world.spotter.setting("env", name, value)
        # In a replay, the placeholder takes the place of a variable that only the recorded run had.
        stand_in = placeholder(f"env.{name}")
        return stand_in if value is None and stand_in in self.secrets.stand_ins else value

    def label(self, step: Step) -> str:
        """A name for the step, such as `map#0`, that stays the same when other kinds of step are added."""
        return self._labels[step.at]

    def reading(self, step: Step, column: str, source: str, at: KeyPath, *, name: str = "") -> Reading:
        key = ReadingKey(self.label(step), column, name or source)
        reading = self.readings.setdefault(key, Reading(key, source, at))
        reading.is_optional = column in self.adapter.output.optional
        return reading

    def start_pass(self, step: Step, data: Any) -> None:
        self.inputs.setdefault(step.at, data)
        self.times_run[step.at] += 1
        if self.times_run[step.at] <= KEPT_PASSES:
            self.passes.setdefault(step.at, []).append(data)

    def keep_input(self, step: Step, data: Any) -> None:
        """For a step that reads something other than the data that it was handed."""
        self.inputs[step.at] = data
        if self.page_is_open and 0 < self.times_run[step.at] <= KEPT_PASSES:
            self.passes[step.at][-1] = data

    def keep_page(self, step: Step, html: str) -> None:
        """Note the page that a step met, so that `heal` can later find its elements again."""
        self.pages.add(step.at)
        self.keep_input(step, html)

    def note_source(self, text: str, url: str, content_type: str) -> None:
        self._sources.setdefault(hash(text), {})[id(text)] = url, content_type

    def source_of(self, text: str) -> tuple[str, str]:
        """The URL and content type that it came with, if it is a whole response. Two may be equal."""
        equal = self._sources.get(hash(text), {})
        return equal.get(id(text)) or next(reversed(equal.values()), ("", ""))

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)


class State:
    def __init__(self, run: Run, data: Any = None, variables: Mapping[str, Any] | None = None) -> None:
        self.run = run
        self.data = data
        self.vars = dict(variables or (run.site.vars if run.site and variables is None else {}))
        #: Whether the data was read off text or a page, where "" means that nothing was found.
        self.scraped = False
        #: Whether the steps are those of a loop, whose last pass is meant to find something missing.
        self.looping = False
        #: The latest response, as expressions see it.
        self.response: Mapping[str, Any] | None = None
        #: The key under which `into` has put each row's text, until a step reads that.
        self.texts_under: str | None = None
        #: The lists in `vars` that nothing else holds, so that `append` need not copy them on each pass.
        self.unshared: dict[str, list[Any]] = {}

    def fork(self) -> "State":
        self.unshared.clear()
        other = State(self.run, self.data, self.vars)
        other.scraped, other.looping, other.response = self.scraped, self.looping, self.response
        return other

    def aside(self, data: Any) -> "State":
        """For trying steps on `data`. Nothing that they note counts for the run."""
        from copy import copy

        trial = self.fork()
        trial.data, trial.run = data, (run := copy(self.run))
        run.readings, run.inputs, run.passes, run.filters, run.listings = {}, {}, {}, {}, {}
        run.warnings, run.trace, run.pages, run.times_run = [], None, set(), Counter()
        return trial

    def scope(self, items: Sequence[Any] | None = None) -> Scope:
        """With no `items`, `item` is the whole of the present data."""
        names = {**self.run.names, "vars": self.vars, "data": self.data, "clock": self.run.world.clock.now}
        names["response"] = self.response
        return Scope(names, [self.data] if items is None else items)

    def text(self, step: Step, key: str, default: str = "", escape: Escape | None = None) -> str:
        """A config value, rendered as text."""
        if key not in step.config:
            return default
        return self.texts(step.config[key], step.place(key), self.scope(), escape)[0]

    def texts(self, written: Any, at: KeyPath, scope: Scope, escape: Escape | None = None) -> list[str]:
        with blame(at):
            return scope.texts(parse_template(to_text(written)), escape)

    def mappings(self, step: Step, key: str, scope: Scope) -> list[dict[str, str]]:
        """For each row, a config value such as `headers` with each of its values rendered as text."""
        written = step.config.get(key, {})
        columns = {name: self.texts(value, step.place(key, name), scope) for name, value in written.items()}
        return [{name: texts[row] for name, texts in columns.items()} for row in range(len(scope.items))]

    def values(self, written: Any, at: KeyPath, scope: Scope) -> list[Any]:
        """For each row, `written` with its templates rendered at any depth. A lone one keeps its type."""
        count = len(scope.items)
        if isinstance(written, str) and OPEN in written:
            with blame(at):
                template = parse_template(written)
                if self.unshared and _may_share(template, self.unshared):
                    self.unshared.clear()
                return scope.values(template)
        if isinstance(written, dict):
            members = {key: self.values(member, (*at, key), scope) for key, member in written.items()}
            return [{k: v[row] for k, v in members.items() if v[row] is not ABSENT} for row in range(count)]
        if isinstance(written, list):
            elements = [self.values(one, (*at, position), scope) for position, one in enumerate(written)]
            return [[None if v[row] is ABSENT else v[row] for v in elements] for row in range(count)]
        return [written] * count

    def holds(self, step: Step, key: str, scope: Scope | None = None) -> list[bool]:
        """For each row, whether the step's condition is true."""
        with blame(step.place(key)):
            condition = parse_condition(to_text(step.config[key]))
            return list(map(is_truthy, (scope or self.scope()).values(condition)))

    def observe_config(self, step: Step, scope: Scope) -> None:
        for at, _, template in step.templates():
            self.observe(step, template, at, scope)

    def observe(
        self,
        step: Step,
        template: Template,
        at: KeyPath,
        scope: Scope,
        column: str = "",
        *,
        keys_only: bool = False,
    ) -> None:
        """Note what the template finds in upstream's data. Call it first, so as to explain a failure too.

        With `keys_only`, any value will do, a null too.
        """
        seen = set()
        # Part of each key, so that memory's old view of a path never judges an expression that was edited.
        wording = f"{crc32(template.text.encode('utf-8', 'replace')):08x}"
        for hole in template.holes:
            is_spare, alternatives = False, set(hole.expression.operands)
            for read in hole.reads:
                if read.root not in ("item", "vars", "response") or (read.root, read.path) in seen:
                    continue
                seen.add((read.root, read.path))
                values = scope.read(read.root, read.path)
                if EACH in read.path:
                    values = [value for value in values if value != []]
                if keys_only:
                    values = [ABSENT if value is ABSENT else True for value in values]
                reading = self.run.reading(step, column, str(read), at, name=f"{read} {wording}")
                rows = scope.items if read.root == "item" else [scope.names[read.root]]
                reading.add(values, rows, blank_is_missing=self.scraped)
                reading.is_spare = is_spare
                if len(alternatives) > 1 and read in alternatives:
                    is_spare = is_spare or reading.present == reading.rows


def _may_share(template: Template, names: Container[str]) -> bool:
    return any(
        not read.path
        or (len(read.path) == 1 and read.path[0] in names and read.path[0] not in tails_read(one))
        for hole in template.holes
        for one in hole.expressions
        for read in one.reads
        if read.root == "vars"
    )


@contextmanager
def blame(at: KeyPath) -> Iterator[None]:
    """Attribute a failure to this part of the adapter, unless a smaller part has been blamed already."""
    try:
        yield
    except UnicliError as error:
        error.at = error.at or at
        raise
