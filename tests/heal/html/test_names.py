import pytest

from unicli.heal.html.page.names import is_generated, module_stem


@pytest.mark.parametrize(
    "name",
    [
        "css-viqvuv",
        "sc-bdVaJa",
        "fwQMuu",
        "PLTXZ",
        "e_bG",
        "_608bd440",
        "post-48213",
        "Card_title__3xK9a",
        "Head-fkdeqx",
    ],
)
def test_generated(name):
    assert is_generated(name)


@pytest.mark.parametrize(
    "name",
    ["title", "myCart", "topBar", "card__title", "product_card__price", "ArticleHeader-header", "价格"],
)
def test_authored(name):
    assert not is_generated(name)


@pytest.mark.parametrize(
    ("stem", "end"),
    [
        ("Card_title__", "3xK9a"),
        ("card--title---", "3xK9a"),
        ("card--title---", "qwert"),
        ("price-box--old-price---", "a1_b-2Zq"),
        ("Card__title--", "3xK9a"),
        ("title---", "3xK9a"),
        ("card__title___", "qwert"),
        ("card-module--title--", "fwQMu"),
    ],
)
def test_a_css_modules_class_keeps_its_stem(stem, end):
    assert module_stem(stem + end) == stem


@pytest.mark.parametrize(
    "name", ["card__head__title", "card__title--level2", "Card__title--isOpen", "card--wide--active"]
)
def test_a_bem_name_is_no_css_module(name):
    assert not module_stem(name)
