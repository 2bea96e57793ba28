"""From cases to a weights file."""

import json
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

from training import data_questions, migrations, page_questions, real_pages, redesigns
from training.cache import cached
from training.fitting import fit
from training.questions import Question
from training.settings import MODELS
from unicli.heal.matcher import scorer

#: Raised when a feature changes its meaning, or the file its form.
VERSION = 3
FOLDS = 5
Models = dict[str, Any]


class Cases(NamedTuple):
    #: Folders of real cases.
    json: list[Path]
    html: list[Path]
    #: The seeds of the generated ones.
    seeds: range
    cache: Path | None = None

    @classmethod
    def of(cls, folder: Path | None, seeds: range, cache: Path | None = None) -> "Cases":
        found = [
            sorted(p.parent for p in folder.glob(f"{kind}/*/case.json")) if folder else []
            for kind in ("json", "html")
        ]
        return cls(*found, seeds, cache)

    def questions(self, model: str) -> list[Question]:
        def each(name: str, ask: Callable[[Any], Iterable[Question]], cases: Callable[[], Iterable[Any]]):
            return cached(self.cache, f"{model}/{name}", lambda: (q for case in cases() for q in ask(case)))

        seeds = f"seeds {self.seeds.start}-{self.seeds.stop}"
        # Rows have few weights, and their features are slow to measure.
        some_seeds = self.seeds[::3] if model.endswith("rows") else self.seeds
        if model.startswith("data"):
            ask = data_questions.fields if model == "data_field" else data_questions.rows
            real = [each(folder.name, ask, partial(_with_derived, folder)) for folder in self.json]
            return [
                *(q for some in real for q in some),
                *each(seeds, ask, lambda: map(migrations.generated, some_seeds)),
            ]
        if model == "page_field":
            real = [each(folder.name, real_pages.questions, lambda f=folder: [f]) for folder in self.html]
            for fold in range(FOLDS):
                # Two sites are paired only within a fold.
                folders = [folder for folder in self.html if fold_of(real_pages.site(folder)) == fold]
                real.append(each(f"across {fold}", real_pages.across, lambda f=folders: [f]))
            made = each(seeds, page_questions.fields, lambda: self.pages("detail"))
            return [*(q for some in real for q in some), *made]
        ask = page_questions.fields if model == "column" else page_questions.rows
        return each(seeds, ask, lambda: self._replace(seeds=some_seeds).pages("cards", "table"))

    def pages(self, *layouts: str) -> Iterator[redesigns.Redesign]:
        return (redesigns.generated(seed, layout) for seed in self.seeds[::4] for layout in layouts)


def _with_derived(folder: Path) -> list[migrations.Migration]:
    case = migrations.real(folder)
    return [case, *migrations.derived(case)]


def fold_of(source: str) -> int:
    return zlib.crc32(source.encode()) % FOLDS


@contextmanager
def using(models: Models) -> Iterator[None]:
    """Has the product use these weights, and not its file."""
    with mock.patch.object(scorer, "models", lambda: models):
        yield


def train(cases: Cases) -> tuple[Models, dict[str, list[Question]]]:
    """The models, and the questions that each was fitted to. Nothing comes from the present weights."""
    models: Models = {
        name: {"variants": settings.variants, "weights": {"prior": [0.0] * len(settings.variants)}}
        for name, settings in MODELS.items()
    }
    questions = {}
    with using(models):
        for name in MODELS:
            questions[name] = cases.questions(name)
            models[name] = fit(name, questions[name])
    return models, questions


def without_fold(models: Models, questions: dict[str, list[Question]], fold: int) -> Models:
    """The models, fitted again without the sites and APIs of one fold."""
    kept = {
        name: [q for q in asked if not q.source or fold_of(q.source) != fold]
        for name, asked in questions.items()
    }
    return {
        name: models[name] if len(asked) == len(questions[name]) else fit(name, asked)
        for name, asked in kept.items()
    }


def to_text(models: Models, cases: Cases) -> str:
    """JSON with one feature to a line, so that a change can be read."""
    fitted_to = {"apis": len(cases.json), "pages": len(cases.html), "seeds": len(cases.seeds)}
    entries = []
    for name, model in models.items():
        lines = ",\n".join(
            f'    "{feature}": {weights}'
            for feature, weights in model["weights"].items()
            if any(weights) or feature == "prior"
        )
        entries.append(
            f'  "{name}": {{"variants": {json.dumps(model["variants"])}, "weights": {{\n{lines}\n  }}}}'
        )
    head = f'"version": {VERSION}, "cases": {json.dumps(fitted_to)}'
    return f'{{{head}, "models": {{\n' + ",\n".join(entries) + "\n}}\n"
