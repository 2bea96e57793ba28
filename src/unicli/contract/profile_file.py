"""A profile as `profile.json` holds it. Every call reads one, so its many small parts are lists."""

import json
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

from unicli.contract.norms import Norm, Range
from unicli.contract.profile import Profile, RememberedCall, Tally
from unicli.contract.sample import Sample, SampledColumn
from unicli.hints import Any
from unicli.pipeline.readings import ReadingKey
from unicli.storage.files import damaged, parse_record, parse_stored
from unicli.values.sketch import Sketch

VERSION = 2
#: The parts that are many are checked as they are loaded.
_SHAPE = {
    "readings": [[str, str, str]],
    "tallies": list,
    "pending": list,
    "norms": dict,
    "recipes": {str: str},
    "cases": dict,
    "lapses": {str: [[str, str]]},
    "recurring": [[str, str]],
    "waived": [str],
}


def parse_profile(path: Path, content: bytes) -> Profile:
    try:
        if (
            content.startswith(b'{"version": 1')
            and parse_stored(path, content, {"version": int})["version"] == 1
        ):
            from unicli.contract.profile_v1 import migrated

            return migrated(path, content, _tally)
        return _profile(parse_record(path, content, VERSION, _SHAPE))
    except (TypeError, ValueError, LookupError, AttributeError, OverflowError):
        raise damaged(path, "its counts are not what was stored") from None


def profile_content(profile: Profile) -> bytes:
    """Readings are listed once, and named by their position. A process spells no case out twice."""
    parts = (part for case in profile.cases.values() for part in (case.tallies, case.headings))
    readings = list(dict.fromkeys(chain(profile.tallies, profile.pending, *parts)))
    positions = {key: position for position, key in enumerate(readings)}

    def tallies(by_key: Mapping[ReadingKey, Tally]) -> list[Any]:
        return [(positions[key], *tally[:4], sorted(tally.kinds)) for key, tally in by_key.items()]

    def written(key: str, case: RememberedCall) -> tuple[RememberedCall, list[ReadingKey], str]:
        if (known := profile.written.get(key)) and known[0] is case and known[1] == readings:
            return known
        headings = [(positions[name], heading) for name, heading in case.headings.items()]
        record = case._asdict() | {"tallies": tallies(case.tallies), "headings": headings}
        return case, readings, json.dumps({key: record})[1:-1]

    profile.written = {key: written(key, case) for key, case in profile.cases.items()}
    head = {
        "version": VERSION,
        "tallies": tallies(profile.tallies),
        "pending": tallies(profile.pending),
        "norms": profile.norms,
        "recipes": profile.recipes,
        "lapses": profile.lapses,
        "recurring": profile.recurring,
        "waived": profile.waived,
        "readings": readings,
    }
    cases = ", ".join(text for *_, text in profile.written.values())
    return f'{json.dumps(head)[:-1]}, "cases": {{{cases}}}}}'.encode()


def _profile(record: Mapping[str, Any]) -> Profile:
    keys = [ReadingKey(*parts) for parts in record["readings"]]

    def tallies(listed: Sequence[Any]) -> dict[ReadingKey, Tally]:
        return {keys[position]: _tally(counts) for position, *counts in listed}

    profile = Profile()
    profile.tallies, profile.pending = tallies(record["tallies"]), tallies(record["pending"])
    profile.recipes, profile.waived = record["recipes"], record["waived"]
    profile.lapses = {key: list(map(tuple, pairs)) for key, pairs in record["lapses"].items()}
    profile.recurring = list(map(tuple, record["recurring"]))
    for name, norm in record["norms"].items():
        profile.norms[name] = Norm(
            {key: Range(int(runs), *map(float, (a, b, c))) for key, (runs, a, b, c) in norm.items()}
        )
    for key, case in record["cases"].items():
        headings = {keys[position]: str(heading) for position, heading in case["headings"]}
        profile.cases[key] = RememberedCall(
            float(case["at"]),
            int(case["rows"]),
            tallies(case["tallies"]),
            None if case["args"] is None else {**case["args"]},
            headings,
            _sample(case["sample"]),
            None if case["doubted"] is None else _sample(case["doubted"]),
            int(case["doubted_runs"]),
        )
    return profile


def _tally(counts: Sequence[Any]) -> Tally:
    rows, present, absent, gap, kinds = counts
    return Tally(int(rows), int(present), int(absent), int(gap), frozenset(map(str, kinds)))


def _sample(listed: Sequence[Any]) -> Sample:
    rows, columns, setting, echoes, repeats, filters, loops = listed
    sum(echoes.values())  # raises unless they are numbers
    return Sample(
        int(rows),
        {name: _column(*one) for name, one in columns.items()},
        dict(setting),
        echoes,
        float(repeats),
        {label: (float(kept), "" + marks) for label, (kept, marks) in filters.items()},
        {label: (int(passes), int(size)) for label, (passes, size) in loops.items()},
    )


def _column(marks: str, sketch: Sequence[Any], numbers: str, example: str) -> SampledColumn:
    *counts, size, spread, ascending, traits = sketch
    sum((*counts, size or 0, spread, ascending or 0, *traits.values()))  # raises unless they are numbers
    return SampledColumn("" + marks, Sketch(*sketch), "" + numbers, "" + example)
