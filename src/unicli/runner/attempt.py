"""One run of an adapter in a given world, judged by its contract and memory. It writes nothing."""

import os
import time
from collections.abc import Mapping

from unicli.adapter.model import Adapter
from unicli.contract.judge import Judgement, as_error, explain, judge
from unicli.contract.memory import Memory
from unicli.errors import ConfigError, Interrupted, InvalidInput, RejectedValue, StorageError, UnicliError
from unicli.hints import TYPE_CHECKING, Any
from unicli.pipeline.credentials import load_credentials
from unicli.pipeline.execute import run_steps
from unicli.pipeline.state import Run, State
from unicli.runner.effects import effect_verdict, failure_of_change
from unicli.runner.permissions import authorize
from unicli.storage.secrets import PLACEHOLDER_PREFIX, Secrets
from unicli.template.sizes import exhaustion_as_limit
from unicli.template.values import sample
from unicli.world.base import Reach, World
from unicli.world.live import LiveWorld
from unicli.world.recording import RecordingWorld

if TYPE_CHECKING:
    from unicli.runner.control import Caller


class Attempt:
    def __init__(self, run: Run) -> None:
        self.run = run
        #: Masked for storing. There are rows beside an error when it is the contract that failed.
        self.rows: list[Any] = []
        #: The same rows for the caller, with nothing masked but credentials.
        self.data: list[Any] = []
        #: Masked, and pointing at its place in the adapter.
        self.error: UnicliError | None = None
        #: None if the pipeline did not reach its end.
        self.judgement: Judgement | None = None
        self.seconds = 0.0

    @property
    def warnings(self) -> list[str]:
        doubts = [one.message for one in self.judgement.doubts] if self.judgement else []
        warnings: list[str] = self.run.secrets.mask([*self.run.warnings, *doubts])
        return warnings

    @property
    def effect_verdict(self) -> dict[str, str]:
        return effect_verdict(self.run, self.error)


def new_run(
    adapter: Adapter,
    args: Mapping[str, Any],
    world: World | None = None,
    *,
    reach: Reach | None = None,
    secrets: Secrets | None = None,
    seconds: float | None = None,
    **settings: Any,
) -> Run:
    """A run that is ready for `attempt`. `args` are resolved ones; `settings` are those of `Run`."""
    secrets = Secrets() if secrets is None else secrets
    recording = RecordingWorld(world or LiveWorld(), reach or reach_of(adapter), secrets, seconds)
    return Run(adapter, args, recording, secrets, **settings)


def reach_of(adapter: Adapter) -> Reach:
    if os.environ.get("UNICLI_ALLOW_LOCAL") == "1":
        return Reach(None)
    return Reach(frozenset() if adapter.is_confined else adapter.origins)


def attempt(run: Run, memory: Memory, control: "Caller | None" = None) -> Attempt:
    """Failures are kept in the result. Only Ctrl-C is raised, with what it leaves undecided as its cause.

    `control` makes another call of the same command, should that be needed to settle a doubt.
    """
    outcome = Attempt(run)
    started = time.perf_counter()
    try:
        with exhaustion_as_limit():
            rows = _rows(run)
            outcome.judgement = judge(run, rows, memory)
            if control and outcome.judgement.is_open:
                from unicli.runner.control import settle_by_control

                run.world.close()  # a browser serves one call at a time
                settle_by_control(outcome.judgement, control)
            outcome.rows = run.secrets.mask_data(rows)
            outcome.data = rows if outcome.rows is rows else run.secrets.mask_credentials(rows)
        if outcome.data is not rows and outcome.data != rows:
            run.warn(f"the rows held a credential; a placeholder, {PLACEHOLDER_PREFIX}…, stands in its place")
        if outcome.judgement.findings:
            outcome.error = as_error(outcome.judgement.findings)
    except UnicliError as error:
        causes = explain(run, memory) if error.drift else []
        outcome.error = as_error(causes) if causes else error
        if isinstance(error, RejectedValue):
            from unicli.runner.rejections import reconsidered

            outcome.error = reconsidered(error, run, memory)
        elif isinstance(error, InvalidInput) and not run.names["base"] and run.adapter.reads_base:
            advice = f"Give it one in {run.adapter.path.with_name('_site.json')}."
            outcome.error = ConfigError(f"{run.adapter.site} has no `base`", suggestion=advice, at=error.at)
    except OSError as error:
        outcome.error = StorageError(f"{error.filename or 'a file'}: {error.strerror or error}")
    except KeyboardInterrupt as ctrl_c:
        undecided = failure_of_change(run, [], Interrupted("the call was interrupted"))
        if undecided:
            make_presentable(undecided, run)
            undecided.command = run.adapter.name
            undecided.meta["effect_verdict"] = effect_verdict(run, undecided)
        raise ctrl_c from undecided
    finally:
        _clean_up(run)
    outcome.error = failure_of_change(run, outcome.rows, outcome.error) or outcome.error
    if outcome.error:
        make_presentable(outcome.error, run)
    outcome.seconds = time.perf_counter() - started
    return outcome


def _rows(run: Run) -> list[Any]:
    if not run.adapter.steps:
        raise ConfigError("the adapter has no `pipeline`", suggestion="Add the steps that it should run.")
    if not (run.offline or run.authorized):
        authorize(run.adapter, "open", False)  # the rules bind every run, trial runs too
    load_credentials(run)
    state = State(run)
    data = run_steps(run.adapter.steps, state)
    run.scraped = state.scraped
    rows = data if isinstance(data, list) else [] if data is None else [data]
    return run.site.grant(rows) if run.site and run.adapter.is_login else rows


def _clean_up(run: Run) -> None:
    run.world.close()
    if run.temp_folder:
        import shutil

        shutil.rmtree(run.temp_folder, ignore_errors=True)


def make_presentable(error: UnicliError, run: Run) -> None:
    mask = run.secrets.mask
    run.adapter.pinpoint(error)
    details = error.details
    if details.get("found") is not None:
        details["found"] = sample(details["found"], mask)
    details.setdefault("stage", "execute")
    error.details = {key: value if key == "adapter_path" else mask(value) for key, value in details.items()}
    error.message, error.suggestion = mask(error.message), mask(error.suggestion)
    error.args, error.__cause__, error.__context__ = (error.message,), None, None
