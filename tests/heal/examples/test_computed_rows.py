"""Rows that a `select` computes, or that `to_entries` makes of an object."""

import pytest
from heal.examples.stockroom import Stockroom

MAP = 'map: {name: "${{ item.name }}", bay: "${{ item.bay }}"}'
FLATTENED = 'select: "${{ data.bays.flatMap(b => b.goods.map(g => ({bay: b.label, name: g.name}))) }}"'
ENTRIES = ["to_entries: {}", 'map: {name: "${{ item.key }}", id: "${{ item.value.id }}"}']


@pytest.fixture(params=["public", "private"])
def room(cli, upstream, request):
    return Stockroom(cli, upstream, request.param)


def bays(holder="bays", label="label", name="name"):
    def render(rows):
        groups = {row["state"]: [] for row in sorted(rows, key=lambda row: row["state"])}
        for row in rows:
            groups[row["state"]].append({name: row["name"], "id": row["id"]})
        return {holder: [{label: f"{state} bay", "goods": goods} for state, goods in groups.items()]}

    return render


def keyed(rows):
    return {f"{row['name']}.txt": {"id": row["id"]} for row in rows}


@pytest.mark.parametrize("new", [bays(holder="halls"), bays(label="title"), bays(name="title")])
def test_a_path_in_an_expression_is_patched_where_it_stands(room, new):
    report = room.heal("fetch", [FLATTENED, MAP], bays(), new)
    assert room.is_repaired()
    assert "flatMap(b =>" in report["changes"][0]["after"]
    assert report["outcome"] == "healed" or room.privacy == "private"  # which has no other call to hold out


def test_an_expression_that_has_lost_its_object_gives_way_to_the_list(room):
    def listed(rows):
        return [{"name": row["name"], "bay": row["state"]} for row in rows]

    steps = ['select: "${{ Object.values(item)[0] }}"', MAP]
    room.heal(
        "fetch", steps, lambda rows: {"stock": listed(rows)}, lambda rows: {"v": {}, "all": listed(rows)}
    )
    assert room.is_repaired()


def test_an_object_of_entries_that_has_gained_a_wrapper(room):
    room.heal("fetch", ENTRIES, keyed, lambda rows: {"meta": {"v": 2}, "files": keyed(rows)})
    assert room.is_repaired()


@pytest.mark.parametrize("select", [["select: files"], []])
def test_entries_that_have_become_a_list(room, select):
    def listed(rows):
        return {"goods": [{"path": key, "id": one["id"]} for key, one in keyed(rows).items()], "meta": {}}

    room.heal(
        "fetch", [*select, *ENTRIES], lambda rows: {"files": keyed(rows)} if select else keyed(rows), listed
    )
    assert room.is_repaired()


def test_a_name_that_has_a_new_meaning_is_not_installed_with_the_rest(room):
    def old(rows):
        return {"items": [{"name": row["name"], "line": row["weight"]} for row in rows]}

    def new(rows):
        return {"results": [{"name": r["name"], "line": r["weight"] - 1, "row": r["weight"]} for r in rows]}

    steps = ["select: items", 'map: {name: "${{ item.name }}", line: "${{ item.line }}"}']
    assert room.heal("fetch", steps, old, new)["outcome"] == "draft"
    assert room.is_repaired()
    careless = room.path.read_text().replace("select: items", "select: results")
    assert "is now at item.row" in room.refusals_of(careless)[0]
