import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unicli.contract.veil import Veil
from unicli.contract.veil_page import veil_page
from unicli.formats.extract import parse_page, select

VEIL = Veil(b"a key")
HIDING_PLACES = [
    "<p>{}</p>",
    "<title>{}</title>",
    "<!-- {} -->",
    "<?note {} ?>",
    '<!DOCTYPE {0} PUBLIC "{0}">',
    "<script>var user = '{}'</script>",
    '<script type="application/ld+json">{{"name": "{0}", "user-{0}": ["{0}"], "@id": "{0}"}}</script>',
    '<script type="application/ld+json">{{{}</script>',
    "<style>.a::after {{content: '{}'}}</style>",
    "<textarea>{}</textarea>",
    "<template><p>{}</p></template>",
    "<div><template shadowrootmode=open>{}</template></div>",
    "<noscript><img alt={}></noscript>",
    "<svg><text><![CDATA[{}]]></text></svg>",
    "<iframe srcdoc='{0}'>{0}</iframe>",
    "<a href='/u/{0}' title='{0}' data-owner='{0}' onclick='go({0})' style='content:{0}' aria-label='{0}'>",
    "<input type=hidden value={0}><input value={0} placeholder={0}><meta content={0}>",
    "<p class='row user-{0}' id='author-{0}'>",
    "<p class='chat-{0}' id='{0}' data-testid='row-{0}' data-{0}=1>Talk with {0}</p>",
    "<p id='{0}@example.org' name='{0}.pdf' class='{0}4711'>",
    "<td colspan={}>",
    "<img alt='Tom's friend {0} waves'>{0}",
]


@pytest.mark.parametrize("place", HIDING_PLACES)
def test_nothing_private_is_left(place):
    assert "marguerite" not in veil_page(place.format("marguerite"), VEIL).lower()


@pytest.mark.parametrize(
    "token", ["4111111111111111", "k3J9xQ2mP", "a1b2c3d4", "xKqPzLmwTr", "order-90417", "小明"]
)
def test_a_name_that_looks_like_data_is_veiled(token):
    assert token not in veil_page(f"<p id={token} class={token} data-testid={token}>", VEIL)


def test_structure_stays_and_equal_values_stay_equal():
    page = "<ul class=order-list><li itemprop=price>Price $12.50<li class=price> Price  $12.50 </ul>"
    first, second = select(parse_page(veil_page(page, VEIL)), ".order-list > [itemprop=price], li.price")
    assert first.text == second.text.strip() != "Price $12.50"
    assert re.fullmatch(r"[A-Z][a-z]{4} \$\d\d\.\d\d", first.text)
    assert veil_page(page, Veil(b"another key")) != veil_page(page, VEIL)


def test_a_word_in_the_text_does_not_take_an_attribute_of_that_name_away():
    page = "<p class=note itemprop=text><a href=/x>A class about the href and itemprop</a>"
    assert select(parse_page(veil_page(page, VEIL)), ".note[itemprop=text] > [href]")


@pytest.mark.parametrize(
    "selector",
    [
        "#post-1234",
        ".css-9x8y7z > a",
        r".md\:w-1\/2",
        "a[href^='/item/']",
        'a[href*="tem/4"][href$=".pdf"][href^="/i"]',
        "[data-kind=story]",
        '[data-kind="STORY" i]',
        "[class*=x8y]",
        "[lang|=en]",
        "[data-tags~=two]",
        "a:not([href^='/item/'])",
        "div[style]",
        "[onclick*='open(']",
        "div > :nth-child(3)",
    ],
)
def test_the_adapters_selectors_match_the_same_elements(selector):
    page = """<div id=post-1234 class="css-9x8y7z md:w-1/2" style="top:0" lang=en-GB><script>1</script>
        <a href=/item/42.pdf data-kind=story data-tags="one two">x</a>
        <a href=/user/7 onclick="open(7)">y</a></div>"""
    plain, veiled = (parse_page(each) for each in (page, veil_page(page, VEIL, [selector])))
    assert places(plain, selector) == places(veiled, selector) != []


def places(document, selector):
    everything = select(document, "*")
    return [everything.index(element) for element in select(document, selector)]


PIECES = [
    "<p>",
    "</p>",
    "<ul><li>",
    "</ul>",
    "<table><tr><td>",
    "</table>",
    "<br>",
    "<script>",
    "</script>",
    "<!--",
    "-->",
]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.sampled_from(
        ["", "<!DOCTYPE html>", '<!DOCTYPE html PUBLIC "-//W3C//DTD HTML 4.0 Transitional//EN">']
    ),
    st.lists(
        st.sampled_from([*PIECES, "&lt;b&gt;", "&amp;", " ", "Marguerite", "é 9", "<p><table></table><b>"]),
        max_size=14,
    ),
)
def test_every_element_stays_in_its_place(doctype, pieces):
    page = doctype + "<body>" + "".join(pieces)
    veiled = veil_page(page, VEIL)
    before, after = (
        [(one.tag, one.parent.tag) for one in select(parse_page(each), "body *")] for each in (page, veiled)
    )
    assert before == after
    assert "Marguerite" not in veiled


@pytest.mark.parametrize(
    "more, selectors",
    [
        ("<link rel=stylesheet href=/marigold.css>", []),
        ("<h1>Marigold</h1>", [".marigold-row"]),
        ("<h1>Marigold</h1><p class='marigold-bar marigold-list marigold-title marigold-menu'>", []),
    ],
    ids=["its style sheet's name", "a word of the adapter's", "the prefix of many classes"],
)
def test_the_name_of_a_widget_is_not_private(more, selectors):
    assert "marigold-cell" in veil_page(f"{more}<p class=marigold-cell>", VEIL, selectors)
    assert "marigold" not in veil_page("<h1>Marigold</h1><p class='marigold-cell marigold-bar'>", VEIL)
