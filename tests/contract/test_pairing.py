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


def stocked(first, names=range(20), prices=range(20)):
    """Twenty rows with a name, a price and a stock of 0 or 1. Each cell's mark is its place after `first`."""

    def column(texts, places):
        return SampledColumn("".join(chr(0x4E00 + first + one) for one in places), sketch_of(texts)[0])

    stock = ["1", "0"] * 10
    columns = {
        "name": column([f"item {chr(97 + one)}" for one in range(20)], names),
        "price": column([f"{one * 7 % 20}.5" for one in range(20)], prices),
        "stock": SampledColumn("".join(stock), sketch_of(stock)[0]),
    }
    return Sample(20, columns)


def test_one_shared_mark_and_a_common_value_are_no_shared_record():
    assert pair_records(stocked(0), stocked(100, names=[-100, *range(1, 20)])) == []


def test_a_second_value_of_its_own_or_more_such_rows_show_shared_records():
    one = [-100, *range(1, 20)]
    assert pair_records(stocked(0), stocked(100, names=one, prices=one)) == [(0, 0)]
    assert pair_records(stocked(0), stocked(100, names=[-100, -99, *range(2, 20)])) == [(0, 0), (1, 1)]


def test_a_small_number_at_the_same_rank_is_no_shared_record_even_beside_a_constant():
    def ranked(names, votes):
        columns = {
            "rank": SampledColumn("123456", sketch_of(list("123456"))[0]),
            "name": SampledColumn(names, sketch_of([f"item {one}" for one in names])[0]),
            "votes": SampledColumn(votes, sketch_of([str(ord(one) * 7 % 90) for one in votes])[0]),
            "kind": SampledColumn("kkkkkk", sketch_of(["book"] * 6)[0]),
        }
        return Sample(6, columns)

    assert pair_records(ranked("abcdef", "ABCDEF"), ranked("ghijkl", "GHCJKL")) == []
    assert pair_records(ranked("abcdef", "ABCDEF"), ranked("ghcjkl", "GHCJKL")) == [(2, 2)]
