"""Whatever the rows are, the judge gives a verdict, and what memory keeps of them reads back the same."""

import json
import math
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from unicli.contract.norms import chance_of
from unicli.contract.profile_file import parse_profile, profile_content
from unicli.values.sketch import sketch_of

TEXTS = st.text("0123456789.,-/:$€e T…a\u0663²", max_size=14) | st.text(max_size=8)
CELLS = (
    TEXTS
    | st.none()
    | st.booleans()
    | st.integers(-(10**45), 10**45)
    | st.floats(allow_nan=False, allow_infinity=False)
)
ROWS = st.lists(
    st.fixed_dictionaries({"id": st.integers(0, 9), "a": CELLS}, optional={"b": CELLS}), max_size=8
)


@settings(max_examples=400)
@given(st.lists(TEXTS, max_size=12))
def test_any_cells_have_a_finite_sketch(texts):
    sketch, numbers = sketch_of(texts)
    assert sketch.filled == sum(map(bool, texts))
    assert all(math.isfinite(one or 0) for one in (sketch.size, sketch.spread, *numbers))


@given(st.integers(1, 30), st.floats(0, 1), st.integers(1, 500))
def test_a_tail_is_a_probability_that_falls(among, rate, weight):
    tails = [chance_of(count, among, rate, weight) for count in range(among + 1)]
    assert math.isclose(tails[0], 1, rel_tol=1e-6) and tails == sorted(tails, reverse=True)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(ROWS, min_size=2, max_size=4))
def test_any_history_is_judged_and_stored(cli, upstream, answers):
    cli.adapter("pipeline:\n  - fetch: $URL/rows\n")
    for rows in answers:
        upstream.routes["/rows"] = rows
        outcome = cli("shop", "items")
        assert outcome.code in (None, "contract_drift")
        assert outcome.code or (outcome.data == rows and cli("shop", "items").code is None)
    for path in Path(cli.home, "memory").glob("*/*/profile.json"):
        stored = path.read_bytes()
        assert json.loads(profile_content(parse_profile(path, stored))) == json.loads(stored)
