"""Everything about the models that is chosen rather than fitted."""

from typing import NamedTuple


class Settings(NamedTuple):
    variants: list[str]
    #: The features whose weight may not be negative. The others may not be positive, unless they are `free`.
    speaks_for: list[str]
    #: How much one question counts, by its origin.
    shares: dict[str, float]
    #: The penalties on each squared weight, and on its squared distance from the mean of the variants.
    shrinkage: float = 0.02
    pooling: float = 0.3
    free: tuple[str, ...] = ("prior",)


_RECORDS = ["same records", "other records"]
_LIKE = "words named named_nearby label tags pattern same_kind"

#: In the order of fitting. The features of rows depend on the models of their fields.
MODELS = {
    "data_field": Settings(
        _RECORDS,
        """
        name rare_words same_words same_leaf same_generic_leaf all_explained same_values equal shared_values
        same_parent principal_member close named_and_in_order translated_half_in_order in_order alone
        rewording
        """.split(),
        {"real": 1.5, "backwards": 1, "deleted": 0.15, "reshuffled": 0.2, "generated": 0.1},
        free=("prior", "reformatted"),
    ),
    "page_field": Settings(
        ["one", "one, other record", "many", "many, other record"],
        f"""
        {_LIKE} same_value same_value_elsewhere same_short_value similar_value shortened same_idiom
        exact_tie within_fact stated same_count leads_to_name named_section named_box same_sequel
        """.split(),
        {
            "real": 1,
            "backwards": 0.6,
            "across": 0.3,
            "veiled": 0.2,
            "real, deleted": 0.15,
            "backwards, deleted": 0.15,
            "across, deleted": 0.06,
            "generated": 0.1,
        },
        shrinkage=0.01,
    ),
    "column": Settings(
        _RECORDS,
        f"{_LIKE} agreement vocabulary carrier nearness near_amounts path same_label synonym leads nameless".split(),
        {"generated": 1},
        shrinkage=0.05,
    ),
    "data_rows": Settings(
        [""],
        """
        fields read_fields explained intact recalled styles named commonly_named
        only_list
        """.split(),
        {"real": 3, "backwards": 2, "generated": 0.25},
    ),
    "page_rows": Settings(
        [""], ["fields", "records", "inner_words", "words"], {"generated": 1}, shrinkage=0.05
    ),
}
