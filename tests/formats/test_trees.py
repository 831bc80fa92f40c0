"""The formats json-tree and xml-tree, against the standard library's parsers."""

import json
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import NetcatError, TooLarge, format_document, read_entries, read_patterns

SCALARS = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=4)
)
VALUES = st.recursive(
    SCALARS,
    lambda values: st.lists(values, max_size=3) | st.dictionaries(st.text(max_size=2), values, max_size=3),
)


@pytest.fixture(scope="module")
def read_documents(tmp_path_factory):
    path = tmp_path_factory.mktemp("documents") / "input"

    def read_content(content, format, read=read_patterns):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read(path, format))

    return read_content


@settings(max_examples=30)
@given(st.lists(VALUES, min_size=1, max_size=3), st.sampled_from([None, 2]))
def test_json_round_trips_and_ignores_key_order(read_documents, values, indent):
    patterns = read_documents("\n".join(json.dumps(value, indent=indent) for value in values), "json-tree")
    assert [json.loads(format_document(pattern, indent)) for pattern in patterns] == values
    assert (
        read_documents(" ".join(json.dumps(value, sort_keys=True) for value in values), "json-tree")
        == patterns
    )


def test_json_vertices_are_located_at_their_keys(read_documents):
    _, entry = read_documents('1\n\n  {"b": [true, "x:"],\r\n   "a" : {}}', "json-tree", read_entries)
    assert [entry.locate(node) for node in range(1, 6)] == [(3, 3), (4, 4), (3, 4), (3, 10), (3, 16)]


@pytest.mark.parametrize("indent", [None, 2])
def test_xml_round_trips(read_documents, indent):
    text = (
        '<a xmlns="urn:a" xmlns:p="urn:p" p:k="1&lt;2&#10;" xml:lang="en"><p:b>x &amp; <c/> y</p:b>'
        '<d xmlns=""><![CDATA[<é>]]></d></a>'
    )
    [pattern] = read_documents(text, "xml-tree")
    actual, expected = (
        ElementTree.canonicalize(xml, strip_text=True, rewrite_prefixes=True)
        for xml in (format_document(pattern, indent), text)
    )
    assert actual == expected


@pytest.mark.parametrize(
    "content",
    [
        '\n <?xml version="1.0"?>\r\n<!-- note -->\r\n<a y="2"  x=\'é\'>\r\n  <b></b>\r\n</a>\r\n',
        '\ufeff<!DOCTYPE a><a x="&#233;" y="2"><?skip?><b/></a>',
        '<?xml version="1.0" encoding="ISO-8859-1"?><a x="é" y="2"><b/></a>'.encode("latin-1"),
        '<?xml version="1.0" encoding="UTF-16"?><a x="é" y="2"><b/></a>'.encode("utf-16"),
    ],
)
def test_xml_spelling_does_not_matter(read_documents, content):
    assert read_documents(content, "xml-tree") == read_documents('<a x="é" y="2"><b/></a>', "xml-tree")


def test_xml_file_may_hold_several_documents(read_documents):
    text = "<a/>\n" + f'<?xml version="1.0"?>\n<b>{"<c/>" * 2000}</b>\n' * 2
    assert [entry.line for entry in read_documents(text, "xml-tree", read_entries)] == [1, 2, 4]


@pytest.mark.parametrize(
    ("format", "content", "message"),
    [
        ("json-tree", '{}\n{"a": 1,}', "input:2:8: not valid JSON"),
        ("json-tree", '{"a": 1, "a": 2}', "the key 'a' is given twice"),
        ("json-tree", "[NaN]", "NaN is not a JSON value"),
        ("json-tree", "2024-01-02", "not valid JSON"),
        ("json-tree", " \n", "the file is empty"),
        ("xml-tree", "<a/>\n<a><b></a>", "input:2:9: not valid XML: mismatched tag"),
        ("xml-tree", "<a/> text", "not valid XML"),
        ("xml-tree", '<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', "entities other than XML's own"),
        ("xml-tree", '<?xml version="1.0" encoding="none"?><a/>', "encoding"),
    ],
)
def test_bad_input_is_located(read_documents, format, content, message):
    with pytest.raises(NetcatError, match=message):
        read_documents(content, format)


@pytest.mark.parametrize(
    ("format", "opening", "closing"), [("json-tree", "[", "]"), ("xml-tree", "<a>", "</a>")]
)
def test_nesting_is_limited(read_documents, format, opening, closing):
    [pattern] = read_documents(opening * 500 + closing * 500, format)
    assert read_documents(format_document(pattern), format) == [pattern]
    for depth in 501, 300_000:
        with pytest.raises(TooLarge, match="nested at most 500 deep"):
            read_documents(opening * depth + closing * depth, format)
