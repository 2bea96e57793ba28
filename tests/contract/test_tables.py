"""A cell that is read by its position, in a table that has changed."""

import pytest


@pytest.mark.parametrize(
    "before, after, drifts",
    [
        ("Name Bid Ask", "Name Ask Bid", True),
        ("Name Bid Ask", "Name Last Bid Ask", True),
        ("Name Bid Ask", "Name Buy Bid Sell", True),
        ("Name Bid Ask", "Name Buy Sell Last", False),
        ("Name Mon Tue", "Name Tue Wed", False),
    ],
)
def test_a_table_whose_headings_show_that_a_column_has_moved(cli, upstream, before, after, drifts):
    cli.adapter("""
        pipeline:
          - fetch_text: $URL/
          - extract: {from: tbody tr, fields: {a: "td:nth-child(2)", b: "td:nth-child(3)"}}
    """)
    for seed, headings in enumerate((before.split(), after.split())):
        rows = ("".join(f"<td>{seed}{row}{n}" for n in range(len(headings))) for row in range(4))
        upstream.routes["/"] = f"<table><thead><tr><th>{'<th>'.join(headings)}<tbody><tr>{'<tr>'.join(rows)}"
        outcome = cli("shop", "items")
    assert outcome.code == ("contract_drift" if drifts else None)


@pytest.mark.parametrize("line", ["<tr><th>{}<td>{}", "<tr><td>{}<td>{}"])
@pytest.mark.parametrize(("labels", "drifts"), [("Size Name", True), ("Name Bytes", False)])
def test_a_value_read_by_position_that_now_follows_another_label(cli, upstream, line, labels, drifts):
    cli.adapter("""
        pipeline:
          - fetch_text: $URL/
          - extract: {from: body, fields: {size: "tr:nth-child(2) > :last-child"}}
    """)
    for each in ("Name Size", labels):
        upstream.routes["/"] = "<table>" + "".join(line.format(one, f"the {one}") for one in each.split())
        outcome = cli("shop", "items")
    assert outcome.code == ("contract_drift" if drifts else None)


def after_a_change(cli, upstream, extract, before, after):
    cli.adapter(f"pipeline:\n  - fetch_text: $URL/\n  - extract: {extract}\n")
    for table in (before, after):
        upstream.routes["/"] = f"<table>{table}</table>"
        outcome = cli("shop", "items")
    return outcome


@pytest.mark.parametrize(("groups", "drifts"), [("Sent Lost", False), ("Lost Sent", True)])
def test_a_heading_over_several_columns(cli, upstream, groups, drifts):
    def table(groups, day):
        upper = "".join(f"<th colspan=2>{one}" for one in groups.split())
        header = f"<tr><th rowspan=2>Link{upper}<tr><th>Packets<th>Bytes<th>Packets<th>Bytes"
        return header + "".join(
            f"<tr class=r><td>eth{day}{n}<td>1{n}<td>2{n}<td>1{n}<td>2{n}" for n in range(4)
        )

    extract = "{from: .r, fields: {link: td, sent: 'td:nth-child(3)'}}"
    outcome = after_a_change(cli, upstream, extract, table("Sent Lost", 0), table(groups, 1))
    assert outcome.code == ("contract_drift" if drifts else None)


@pytest.mark.parametrize(
    ("fields", "drifts"),
    [("", True), (", first: 'tr:first-child > td:nth-child(2)'", False)],
    ids=["headings", "names that the adapter reads"],
)
def test_numbers_under_plain_cells(cli, upstream, fields, drifts):
    extract = "{from: body, fields: {won: 'tr:nth-child(2) > td:nth-child(2)'" + fields + "}}"
    before, after = (
        "<tr><td><td>North<td>South<tr><td><td>4<td>5",
        "<tr><td><td>South<td>North<tr><td><td>3<td>6",
    )
    assert after_a_change(cli, upstream, extract, before, after).code == (
        "contract_drift" if drifts else None
    )


@pytest.mark.parametrize(
    ("cells", "code", "warns"),
    [
        ("<td>{all}<td>{done}", "contract_drift", False),
        ("<td>{done} / {all}<td>new", None, True),
        ("<td>{was} / {all}<td>new", None, False),
    ],
    ids=["another form", "other values", "the same values"],
)
def test_a_row_with_no_heading_that_has_gained_a_cell(cli, upstream, cells, code, warns):
    def table(cells):
        rows = (cells.format(was=n + 10, done=n + 12 + n % 2, all=n + 14) for n in range(5))
        return "".join(f"<tr><td>job {name}{row}" for name, row in zip("abcde", rows, strict=True))

    extract = "{from: tr, fields: {job: td, done: {selector: 'td:nth-child(2)', type: number}}}"
    outcome = after_a_change(cli, upstream, extract, table("<td>{was} / {all}"), table(cells))
    assert outcome.code == code
    assert code or any("by its position" in one for one in outcome.warnings) == warns


@pytest.mark.parametrize(
    ("heading", "has_moved", "drifts"),
    [
        ("Wind (mph)", True, True),
        ("Wind (mph)", False, False),
        ("Wind speed (km/h)", True, False),
        ("Wind (asc)", True, False),
    ],
)
def test_a_heading_that_states_another_unit(cli, upstream, heading, has_moved, drifts):
    def table(heading, speeds):
        rows = (f"<tr class=r><td>Port {name}<td>{one}" for name, one in zip("ABCD", speeds, strict=True))
        return f"<tr><th>Place<th>{heading}{''.join(rows)}"

    speeds = [12, 30, 21, 17]
    after = table(heading, [14, 19, 25, 11] if has_moved else speeds)
    extract = "{from: .r, fields: {place: td, wind: {selector: 'td:nth-child(2)', type: number}}}"
    outcome = after_a_change(cli, upstream, extract, table("Wind (km/h)", speeds), after)
    assert outcome.code == ("contract_drift" if drifts else None)
