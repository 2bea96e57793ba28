import csv
import io
import json
from unittest.mock import patch
from xml.sax.saxutils import escape, quoteattr

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unicli.adapter.parse_steps import parse_steps
from unicli.errors import AdapterError, AdapterInvalid, AuthRequired, ChallengeRequired, ParseError
from unicli.formats import bodies
from unicli.formats.bodies import decode_body, parse_json
from unicli.formats.delimited import parse_csv
from unicli.formats.extract import Field, parse_page, read_column, select
from unicli.formats.feeds import parse_feed
from unicli.formats.markdown import page_to_markdown
from unicli.formats.xml import parse_xml, select_xml
from unicli.formats.yaml_text import parse_yaml


@pytest.mark.parametrize(
    ("body", "content_type", "text"),
    [
        ("你好".encode("utf-8-sig"), "text/html; charset=gbk", "你好"),
        ("你好".encode("utf-16"), "", "你好"),
        ("镕".encode("gbk"), "text/html; charset=GB2312", "镕"),
        ('<meta charset="gbk">你'.encode("gbk"), "text/html", '<meta charset="gbk">你'),
        (b"\x93a\x94", "text/plain; charset=iso-8859-1", "“a”"),
        ('{"a": "charset=gbk é"}'.encode(), "application/json", '{"a": "charset=gbk é"}'),
    ],
)
def test_declared_encodings(body, content_type, text):
    assert decode_body(body, content_type) == text


ODD_JSON = [
    "-0",
    "-0.0",
    "1e999",
    "-1.5E+0400",
    "1" + "0" * 250 + "e99",
    "1" * 400 + ".5",
    '"3e400a 3e400"',
    "1e-999",
    "1E5",
    "NaN",
    '"\\ud83d"',
    '"\\ud83d\\ude00"',
    "9" * 40,
    "-" + "9" * 19,
    "1." + "3" * 400,
    '{"a": 1, "b": 2, "a": 3}',
    '"书\x7f"',
]


@given(
    st.lists(
        st.sampled_from(ODD_JSON) | (st.floats() | st.integers() | st.text()).map(json.dumps), max_size=3
    )
)
def test_long_json_reads_like_short_json(values):
    text = f"[{','.join(values)}]"
    short = repr(parse_json(text, "x"))
    with patch.object(bodies, "_LONG_JSON", 0):
        for content, charset in (
            (text, ""),
            (text.encode(), ""),
            (text.encode("utf-8-sig"), ""),
            (text.encode("gbk"), "gbk"),
        ):
            assert repr(parse_json(content, "x", f"application/json; charset={charset}")) == short
        assert parse_json(" 1e999", "x") is None


def test_json_keeps_what_real_apis_send():
    assert parse_json('[9007199254740993, "\\ud83d", NaN, 1e999, 1.5]', "x") == [
        9007199254740993,
        "\ud83d",
        None,
        None,
        1.5,
    ]


@pytest.mark.parametrize(
    ("body", "failure", "words"),
    [
        ("<html><title>Sign in</title><input type=password>", AuthRequired, "login page"),
        ("<html><title>Just a moment...</title>", ChallengeRequired, "bot check"),
        ("<!doctype html><title>Home</title>", ParseError, "HTML page titled 'Home'"),
        ('{"a": ', ParseError, "did not give"),
    ],
)
def test_a_body_of_the_wrong_kind_says_what_it_is(body, failure, words):
    for read in (lambda: parse_json(body, "x"), lambda: parse_feed(body, None)):
        with pytest.raises(failure, match=words):
            read()


PRINTABLE = st.text(st.characters(categories=("L", "N", "P", "S")) | st.sampled_from("<>&\"' ,"), min_size=1)
TRIMMED = PRINTABLE.map(str.strip).filter(bool)


@given(TRIMMED, TRIMMED)
def test_xml_text_and_attributes_read_back(text, attribute):
    root = parse_xml(f"<a><x:b c={quoteattr(attribute)}>{escape(text)}</x:b></a>")
    assert select_xml(root, "/a/x:b") == [{"#text": text, "@_c": attribute}]


XML_PIECES = [
    "<a>",
    "</a>",
    "<b c='1'/>",
    "&",
    "&#0;",
    "&#x110000;",
    "&#٣;",
    "&nbsp;",
    "&#xD800;",
    "\0",
    "<![CDATA[",
    "]]>",
    "é",
]


@given(
    st.lists(st.sampled_from([*XML_PIECES, "<?xml version='1.0' encoding='gbk'?>", "<!DOCTYPE a>"])).map(
        "".join
    )
)
@settings(max_examples=300)
def test_any_xml_parses_or_is_a_parse_error(text):
    for document in (text, f"<a>{text}</a>"):
        try:
            assert parse_xml(document).tag in ("a", "b")
        except ParseError as error:
            assert error.details["found"] == document


@given(
    st.lists(st.sampled_from([*"/@[]'=*.:(){}!-01 ab", "//", "last()", "text()"]), max_size=8).map("".join)
)
@settings(max_examples=500)
def test_any_xpath_selects_or_is_the_adapters_error(xpath):
    try:
        assert isinstance(select_xml(parse_xml("<a b='1'><b>x</b><b/></a>"), xpath), list)
    except AdapterError as error:
        assert repr(xpath) in error.message


@pytest.mark.parametrize(
    ("xpath", "found"),
    [
        ("//b", [{"#text": "x", "@_k": "1"}, "y"]),
        ("/a/b[2]", ["y"]),
        ("//b[@k='1']/@k", ["1"]),
        ("//@k", ["1"]),
        ("/b", []),
    ],
)
def test_xpath(xpath, found):
    assert select_xml(parse_xml("<a><b k='1'>x</b><b>y</b></a>"), xpath) == found


def test_untidy_xml_is_read_and_no_entity_expands():
    assert parse_xml("\n<a>R&D&nbsp;&#11;\x0c<![CDATA[&lt;]]></a>").text == "R&D\xa0&lt;"
    assert parse_xml('<!DOCTYPE a [<!ENTITY e "boom">]><a>&e;</a>').text == "&e;"


def test_rss_and_atom():
    rss = "<rss><channel><item id='1'><title><![CDATA[A\n B]]></title><link>l</link></item></channel></rss>"
    assert parse_feed(rss, None) == [
        {"title": "A B", "description": "", "link": "l", "url": "l", "pubDate": "", "guid": ""}
    ]
    atom = """<feed xmlns="urn:atom"><entry><link rel="self" href="s"/><link href="p"/>
        <author><name>A</name></author><author><name>B</name></author></entry></feed>"""
    assert parse_feed(atom, {"by": "author.name", "link": "link"}) == [
        {"by": "A, B", "link": "p", "url": "p"}
    ]
    assert parse_feed("<rss><channel/></rss>", None) == []
    with pytest.raises(ParseError, match="<error>"):
        parse_feed("<error>gone</error>", None)


CELLS = st.text('ab,"\n\r é;', min_size=1).map(str.strip).filter(bool)


@given(st.lists(st.tuples(CELLS, CELLS), max_size=4), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_csv_reads_back(rows, quoting):
    file = io.StringIO()
    csv.writer(file, quoting=quoting).writerows([("x", "y"), *rows])
    assert parse_csv(file.getvalue()) == [{"x": x, "y": y} for x, y in rows]


@given(st.text('ab,"\n\r \0;'))
def test_any_csv_parses_or_is_a_parse_error(text):
    try:
        rows = parse_csv(text)
    except ParseError as error:
        assert "CSV" in error.message
    else:
        assert len({tuple(row) for row in rows}) <= 1


@pytest.mark.parametrize(
    "text",
    ['a,b,\r\n"1,5",,\r\n,,\r\n', "a;b\n1,5;", "\na\tb\n1,5\t", "sep=;\na;b\n1,5", 'a, b\n "1,5", '],
)
def test_csv_as_programs_write_it(text):
    assert parse_csv(text) == [{"a": "1,5", "b": ""}]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Report,,\na,b,c\n1,2,3", "line 2"),
        ("a,a\n1,2", "twice"),
        ("a,b\n1,2,3", "line 2"),
        ('a\n"1', "line 2"),
    ],
)
def test_csv_that_could_be_misread_is_refused(text, words):
    with pytest.raises(ParseError, match=words):
        parse_csv(text)


@pytest.mark.parametrize(
    ("config", "value"),
    [
        ("a", "One"),
        ({"selector": "a", "attribute": "href"}, "/1"),
        ({"selector": "a", "multiple": True}, ["One", "Two"]),
        ({"selector": "b", "type": "html"}, "<i>x</i>"),
        ({"selector": "a", "type": "attribute", "pattern": r"/(\d)"}, "1"),
        ({"selector": "a", "pattern": r"\d"}, "One"),
        ("u", None),
        ({"selector": "u", "multiple": True}, []),
    ],
)
def test_fields(config, value):
    rows = select(parse_page("<p><a href='/1'> One </a><a>Two</a><b><i>x</i></b></p>"), "p")
    assert read_column(rows, Field.from_config(config)) == [value]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("$1,299.50", 1299.5),
        ("1.299,50 €", 1299.5),
        ("1 299", 1299),
        ("-3", -3),
        ("more...12.", 12),
        ("No.5", 5),
        ("$.99", 0.99),
        ("1 299,5", 1299.5),
        ("ID-3", 3),
        ("0,125", 0.125),
        ("none", None),
        ("1.2k", 1200),
        ("1,1K views", 1100),
        ("-3M", -3_000_000),
        ("2 million", 2_000_000),
        ("1.5万", 15_000),
        ("$5m", 5_000_000),
        ("1.5B", 1_500_000_000),
        ("5m", 5),
        ("512B", 512),
        ("5kg", 5),
        ("1.5MB", 1.5),
        ("(4.50)", 4.5),
        ("($7)", -7),
        ("$(1,200)", -1200),
        ("(12)", 12),
        ("(1,234)", 1234),
        ("Dune ($12.50)", 12.5),
        ("Save 20% $83.05", 83.05),
        ("-20 % 83,05 €", 83.05),
        ("20% of 50", 20),
        ("2 for $5", 2),
    ],
)
def test_numbers_on_a_page(text, number):
    assert read_column(select(parse_page(f"<p>{text}"), "p"), Field(type="number")) == [number]


def test_markdown_is_of_the_main_content():
    page = (
        "<nav>menu</nav><article>ad</article><article><h1>Title</h1><script>x</script><p>Body</p></article>"
    )
    assert page_to_markdown(page) == "# Title\n\nBody"


def test_yaml_is_1_2_with_text_keys():
    assert parse_yaml("a: [no, on, 2024-01-02]\ntrue: 1\n7: 2", "f", AdapterInvalid) == {
        "a": ["no", "on", "2024-01-02"],
        "true": 1,
        "7": 2,
    }


@pytest.mark.parametrize(
    ("text", "line", "column"),
    [
        ("a: b\nb:\n  - c: a\n    a: {c: 1}\n    c: 2\n", 5, 5),
        ("a: {b: 1, 'b': 2}", 1, 11),
        ("a:\n\tb: 1", 2, 2),
        ("a: 1\nb:\xa02\nc: 3", 2, 3),
    ],
)
def test_a_repeated_key_or_an_odd_space_gets_its_place(text, line, column):
    with pytest.raises(AdapterInvalid) as raised:
        parse_yaml(text, "f", AdapterInvalid)
    assert raised.value.details["location"] == {"line": line, "column": column}


@pytest.mark.parametrize(
    "text",
    [
        "[" * 5000,
        "- " * 5000,
        "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)),
    ],
    ids=["brackets", "dashes", "aliases"],
)
def test_yaml_past_a_limit_is_refused(text):
    with pytest.raises(AdapterInvalid):
        parse_yaml(text, "f", AdapterInvalid)


def test_markdown_keeps_the_pages_title_and_drops_its_furniture():
    page = "<title>Tides</title><div class=sidebar>ad</div><aside>ad</aside><p>Body</p>"
    assert page_to_markdown(page) == "# Tides\n\nBody"
    assert page_to_markdown("<body class=sidebar><aside><h1>Tides</h1></aside>") == "# Tides"


def test_entities_in_cdata_are_decoded_but_never_into_tags():
    [row] = parse_feed(
        "<rss><item><title><![CDATA[R&#38;D &lt;T&gt;]]></title><link>/?a=1&amp;copy=2</link>"
        "<description><![CDATA[<p>caf&eacute; &lt;T&gt;</p>]]></description></item></rss>",
        None,
    )
    assert (row["title"], row["link"]) == ("R&D <T>", "/?a=1&copy=2")
    assert row["description"] == "<p>café &lt;T&gt;</p>"


def test_an_atom_entrys_description_is_its_content_before_its_summary():
    feed = "<feed><entry><summary>short</summary><content>long</content></entry></feed>"
    assert parse_feed(feed, None)[0]["description"] == "long"


@pytest.mark.parametrize(
    ("text", "encoding", "content_type"),
    [
        ("<script src=a charset=gbk></script><script>u = '?charset=gbk'</script>你好", "utf-8", "text/html"),
        (f"<!--{' ' * 2000}--><meta charset=gbk>你好", "gbk", "text/html"),
        ("<meta http-equiv=content-type content='text/html; charset=koi8-r'>да", "koi8-r", ""),
        ("<p>你好", "utf-8", "text/html; charset=utf8mb4"),
        ("<meta charset=utf8mb4>你好", "utf-8", "text/html"),
        ("<p>café", "latin-1", "text/html; charset=latin-1"),
        ("<meta charset=gbk>你好", "gbk", "text/html; charset=nonsense"),
        ("<meta charset=gbk>café", "latin-1", 'text/html; Charset="ISO-8859-1"'),
        ("<meta charset=iso-2022-jp>日本", "iso-2022-jp", "text/html"),
        ("<p>你好，世界。这是一个测试页面", "gbk", "text/html"),
        ("<?xml version='1.0' encoding='Shift_JIS'?><a>日本</a>", "shift_jis", "application/xml"),
        ("<p>é", "utf-16-le", "text/html; charset=utf-16le"),
        ("<meta charset=iso-8859-1><main>café</main>", "latin-1", "text/html"),
        ("<meta charset=Shift_JIS><main>①日本", "cp932", "text/html"),
        ("<main>café</main>", "latin-1", "text/html"),
        ("<p>é", "utf-16", "text/html; charset=utf-8"),
        ('["é"]', "utf-16", "application/json"),
        ('["é"]', "utf-8-sig", "application/json"),
        ('["你好"]', "gbk", "application/json; charset=gbk"),
        ('["你好"]', "utf-8", "application/json; charset=utf8"),
    ],
)
def test_an_encoding_is_found_as_a_browser_finds_it(text, encoding, content_type):
    assert decode_body(text.encode(encoding), content_type) == text


@given(
    st.binary(max_size=40), st.sampled_from(["", "text/html", "a/b; charset=x", "a/b; charset=hz-gb-2312"])
)
def test_any_bytes_are_decoded(body, content_type):
    assert isinstance(decode_body(body, content_type), str)


def test_one_bad_byte_does_not_garble_json():
    assert decode_body('["é'.encode() + b'\xff"]', "application/json") == '["é\ufffd"]'


@pytest.mark.parametrize(
    ("xml", "data"),
    [
        ("A <b>bold</b> word", {"b": "bold", "#text": "A bold word"}),
        ("H<sub>2</sub>O<br/>ice", {"sub": "2", "br": "", "#text": "H2O ice"}),
        ("\n <b>one</b>\n <i>two</i>\n", {"b": "one", "i": "two"}),
    ],
)
def test_mixed_content_keeps_all_its_text(xml, data):
    assert select_xml(parse_xml(f"<a>{xml}</a>"), "/a") == [data]


@pytest.mark.parametrize(
    ("xpath", "found"),
    [
        ("//c | //b", ["1", "2", "3"]),
        ("//b|/a/b[1]", ["1", "3"]),
        ("//d[@k='x|y']/@k | a/c", ["2", "x|y"]),
        ("/a//@k", ["0", "x|y"]),
    ],
)
def test_a_union_is_in_the_documents_order(xpath, found):
    assert select_xml(parse_xml("<a k='0'><b>1</b><c>2</c><b>3</b><d k='x|y'/></a>"), xpath) == found


@pytest.mark.parametrize(
    "xpath",
    [
        "//a |",
        "//a/text()",
        "count(//a)",
        "//a[@b>1]",
        "//a[@b or @c]",
        "//child::a",
        "//a/@*",
        "//x:*",
        "a b",
    ],
)
def test_a_path_that_is_not_supported_does_not_load(xpath):
    with pytest.raises(AdapterInvalid, match="not a path") as raised:
        parse_steps([{"select-xml": {"xpath": xpath}}], ("pipeline",), [])
    assert raised.value.at == ("pipeline", 0, "select-xml", "xpath")
