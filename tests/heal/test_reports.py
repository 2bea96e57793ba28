"""A program that is run as before, and prints its report in another way."""

import json
from pathlib import Path

import pytest

WORDS = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron", "ivory"]
PARCELS = [
    {"name": f"{one}-box", "grams": 113 + 37 * n, "dock": f"{one[::-1]} {n}", "tags": WORDS[n : n + n % 3]}
    for n, one in enumerate(WORDS)
]
THEN, NOW = PARCELS[:7], PARCELS[1:]
ROWS = [{"name": one["name"], "grams": str(one["grams"])} for one in NOW]
PATTERN = r"/^(\S+): (\d+)$/"
BY_PATTERN = {"name": f"item.line.match({PATTERN})[1]", "grams": f"item.line.match({PATTERN})[2]"}
BY_PATH = {"name": "item.name", "grams": "item.grams"}


def lines(form, parcels=NOW):
    return "".join(form.format(**one) + "\n" for one in parcels)


class Depot:
    def __init__(self, cli, folder):
        self.cli, self.report, self.script = cli, folder / "report", folder / "depot.sh"

    def prints(self, report, status=0):
        self.report.write_text(report if isinstance(report, str) else json.dumps(report))
        self.script.write_text(f"cat {self.report}; exit {status}")

    def remember(self, report, cells, parse="lines", steps=()):
        run = {"exec": {"command": "sh", "args": [str(self.script)], "parse": parse}}
        pipeline = [run, *steps, {"map": {name: f"${{{{ {one} }}}}" for name, one in cells.items()}}]
        written = "".join(f"  - {json.dumps(one)}\n" for one in pipeline)
        self.path = self.cli.adapter(f"description: Parcels\noperation_effect: read\npipeline:\n{written}")
        self.prints(report)
        assert self.cli("shop", "items").data

    def heal(self):
        assert self.cli("shop", "items").status
        return self.cli("heal", "shop", "items").data

    def patched_rows(self):
        self.healed = self.heal()
        self.path.write_text(Path(self.healed["candidate"]["path"]).read_text())
        return self.cli("shop", "items").data


@pytest.fixture
def depot(cli, tmp_path):
    return Depot(cli, tmp_path)


@pytest.mark.parametrize(
    "report",
    [
        lines("[{dock}] {name} weighs {grams}g"),
        "Parcel      Grams\n-----       -----\n" + lines("{name:12}{grams}") + "8 parcels\n",
        lines("{name}\n   weight={grams}"),
        lines("{name}:7: {grams}"),  # The old pattern still matches.
    ],
    ids=["parts", "table", "two lines", "miscut"],
)
def test_lines_that_are_laid_out_anew(depot, report):
    depot.remember(lines("{name}: {grams}", THEN), BY_PATTERN)
    depot.prints(report)
    assert depot.patched_rows() == ROWS
    assert depot.healed["outcome"] == "draft" and "birch" not in depot.healed["patch"]


def test_other_records_teach_no_pattern(depot):
    depot.remember(lines("{name}: {grams}", THEN), BY_PATTERN)
    depot.prints(lines("old-{dock} = 9{grams}"))
    assert depot.heal()["outcome"] == "needs_agent"


def test_a_filter_by_form_that_now_keeps_nothing(depot):
    depot.remember(
        lines("{name}: {grams}", THEN), BY_PATTERN, steps=[{"filter": f"{PATTERN}.test(item.line)"}]
    )
    depot.prints("Parcels\n" + lines("{name} ({grams})"))
    assert depot.patched_rows() == ROWS


def test_records_that_left_the_state_that_a_filter_wants_are_no_drift(depot, cli):
    cells = {"name": "item.line.split(' ')[0]", "grams": "item.line.split(' ')[1]"}
    depot.remember(
        lines("{name} {grams} late", THEN), cells, steps=[{"filter": r"/\d late/.test(item.line)"}]
    )
    depot.prints(lines("{name} {grams} sent"))
    assert cli("shop", "items").data == []


@pytest.mark.parametrize("form, is_guessed", [("{name} (9{grams})", True), ("{name} (9{grams}, 4)", False)])
def test_a_number_that_has_moved_on_is_guessed_if_there_is_no_other(depot, form, is_guessed):
    depot.remember(lines("{name}: {grams}", THEN), BY_PATTERN)
    depot.prints(lines(form))
    (gap,) = [one for one in depot.heal()["unresolved"] if "grams" in str(one)]
    assert ("the one number that is left" in gap["reason"]) == is_guessed


def test_the_patterns_of_a_lone_record_are_loosened(depot):
    cells = {"sent": r"data.match(/Sent: (\d+) parcels/)[1]", "dock": "data.match(/^Dock: (.*)$/m)[1]"}
    depot.remember("Sent: 12 parcels\nDock: north quay\n", cells, "text")
    depot.prints("lost = 3 parcels\nsent = 15 parcels\nberth = north quay\n")
    assert depot.patched_rows() == [{"sent": "15", "dock": "north quay"}]


@pytest.mark.parametrize(
    "report, status",
    [
        (f"[info] starting\n{json.dumps(NOW, indent=1)}\nDone\n", 0),
        (
            "\n".join(map(json.dumps, [{"event": "start"}, *({"parcel": one} for one in NOW), {"count": 8}])),
            0,
        ),
        ([{"van": 1, "load": NOW[:4]}, {"van": 2, "load": NOW[4:]}], 0),
        (NOW, 1),
    ],
    ids=["amid text", "messages", "groups", "status"],
)
def test_json_that_comes_in_another_way(depot, report, status):
    depot.remember(THEN, BY_PATH, "json")
    depot.prints(report, status)
    assert depot.patched_rows() == ROWS and depot.healed["outcome"] == "draft"


def test_a_failure_that_prints_something_else_is_no_drift(depot):
    depot.remember(THEN, BY_PATH, "json")
    depot.prints({"error": "the disk is full"}, 1)
    assert depot.heal()["outcome"] == "not_drift"


def test_texts_that_became_records(depot):
    depot.remember([one["name"] for one in THEN], {"name": "item"}, "json")
    depot.prints(NOW)
    assert depot.patched_rows() == [{"name": one["name"]} for one in NOW]


@pytest.mark.parametrize(
    "grown", [lambda tags: dict.fromkeys(tags, 1), lambda tags: [{"tag": one, "n": 1} for one in tags]]
)
def test_a_list_of_names_that_says_more_of_each(depot, grown):
    depot.remember(THEN, {"name": "item.name", "tags": "item.tags | join"}, "json")
    depot.prints([one | {"tags": grown(one["tags"])} for one in NOW])
    assert [one["tags"] for one in depot.patched_rows()] == [", ".join(one["tags"]) for one in NOW]


def test_paths_that_lost_their_leading_dot(depot):
    dotted = [one | {"name": f"./{one['name']}"} for one in THEN]
    depot.remember(dotted, BY_PATH | {"dock": "item.dock"}, "json")
    depot.prints(NOW)
    assert [one["name"] for one in depot.patched_rows()] == [f"./{one['name']}" for one in NOW]
