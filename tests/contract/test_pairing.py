"""Finding the same records in two samples, which know a cell only by a short mark."""

from unicli.contract.comparison import pair_records
from unicli.contract.sample import Sample, SampledColumn
from unicli.values.sketch import sketch_of


def sample(texts, marks):
    return Sample(len(texts), {"name": SampledColumn(marks, sketch_of(texts)[0])})


def test_two_names_that_share_a_mark_by_chance_leave_the_others_paired():
    names = sample(["oak", "ash", "elm", "fir", "yew"], "abcdd")
    assert pair_records(names, names) == [(0, 0), (1, 1), (2, 2)]


def test_a_column_that_repeats_a_value_names_no_record():
    kinds = sample(["oak", "ash", "elm", "fir", "fir"], "abcdd")
    assert pair_records(kinds, kinds) == []
