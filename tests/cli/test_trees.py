"""Every command on JSON and XML documents."""

import json
from random import Random
from xml.etree import ElementTree

import pytest

from netcat import Language, accepts, build_tree_pattern, extract_tree, learn, load, read_patterns, save
from netcat.formats.graphs.node_link import format_node_link
from tests.cli.helpers import run_command, write_text_file
from tests.tree_populations import sample_catalogue, sample_configuration

SAMPLERS = {"json-tree": lambda rng: json.dumps(sample_configuration(rng)), "xml-tree": sample_catalogue}
CONFIGURATION = {
    "servers": [{"port": 80, "host": "a"}] * 7,
    "name": "b",
    "level": "info",
    "users": [],
    "origin": [1, 2.5],
    "labels": {"name": "c", "any thing": "d"},
    "storage": {"type": "disk", "path": "e", "size": 1},
}
BOOK = (
    '<book id="1" format="paper"><title>1984</title>'
    "<author><name><first>a</first><last>b</last></name></author><price>2</price></book>"
)


def write_documents(path, format, count, seed):
    rng = Random(seed)
    return write_text_file(path, "".join(SAMPLERS[format](rng) + "\n" for _ in range(count)))


@pytest.fixture(scope="module")
def grammars(tmp_path_factory):
    directory = tmp_path_factory.mktemp("trees")
    for format in SAMPLERS:
        examples = write_documents(directory / "examples", format, 150, 0)
        assert (
            run_command("learn", examples, "--format", format, "-o", directory / f"{format}.json").status == 0
        )
    return {format: directory / f"{format}.json" for format in SAMPLERS}


@pytest.mark.parametrize("format", SAMPLERS)
def test_unseen_documents_are_accepted_by_commands_and_functions(grammars, tmp_path, format):
    path = write_documents(tmp_path / "unseen", format, 50, 1)
    assert run_command("parse", grammars[format], path).err == "50 of 50 accepted.\n"
    assert run_command("score", grammars[format], path).status == 0
    patterns, grammar = read_patterns(path, format), load(grammars[format])
    assert all(accepts(patterns, grammar)) and patterns[0] in Language(grammar, "tree")


@pytest.mark.parametrize(
    ("format", "parse_text"), [("json-tree", json.loads), ("xml-tree", ElementTree.fromstring)]
)
@pytest.mark.parametrize("options", [[], ["--size", 40]])
def test_generated_documents_are_valid_and_accepted(grammars, tmp_path, format, parse_text, options):
    output = run_command("generate", grammars[format], "-n", 20, *options).out
    assert len(list(map(parse_text, output.splitlines()))) == 20
    assert run_command("parse", grammars[format], write_text_file(tmp_path / "generated", output)).status == 0


@pytest.mark.parametrize(
    ("changes", "message", "cost"),
    [
        (
            {"level": "inof"},
            'at $.level: found "inof"; here the grammar allows "debug", "error" or "info"',
            1,
        ),
        ({"name": ...}, 'at $: found no "name"; here the grammar requires it, as string', 1),
        ({"a b": [1]}, 'at $["a b"]: found the key "a b"; here the grammar allows "debug", "labels", ', 2),
        (
            {"servers": [{"host": "a", "port": "80"}]},
            'at $.servers[0].port: found "80"; here the grammar allows number',
            1,
        ),
        ({"users": [{"host": "a", "port": 80}]}, 'at $.users[0]: found no "id"', 1),
        ({"origin": [1, 2, 3]}, "at $.origin[2]: found 3 after 2; here the grammar allows nothing more", 1),
        ({"labels": {"x": 1}}, "at $.labels.x: found 1; here the grammar allows string", 1),
        (
            {"storage": {"type": "cloud", "path": "e", "size": 1}},
            'at $.storage.type: found "cloud"; here the grammar allows "disk"',
            1,
        ),
    ],
)
def test_json_fault_is_explained_and_repaired(grammars, tmp_path, changes, message, cost):
    grammar = grammars["json-tree"]
    document = {key: value for key, value in (CONFIGURATION | changes).items() if value is not ...}
    path = write_text_file(tmp_path / "faulty.json", json.dumps(document, indent=2))
    verdict = json.loads(run_command("parse", grammar, path, "--json").out)
    assert verdict["message"].startswith(message) and message.startswith(f"at {verdict['path']}: ")
    record = json.loads(run_command("repair", grammar, path, "--json").out)
    assert record["cost"] == cost
    repaired = json.loads(record["document"])
    kept_keys = [key for key in document if key not in changes]
    assert [item for item in repaired.items() if item[0] in kept_keys] == [
        (key, document[key]) for key in kept_keys
    ]
    assert run_command("parse", grammar, write_text_file(path, record["document"])).status == 0


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (' id="1"', "", "book[2]: found no @id; here the grammar requires it, as number"),
        ("paper", "stone", 'book[2]/@format: found "stone"; here the grammar allows "audio" or "paper"'),
        (
            "<price>2</price>",
            "",
            "book[2]: found nothing after <author>; here the grammar requires <author>, <price> or <pub",
        ),
        (">2<", ">free<", 'book[2]/price/text(): found "free"; here the grammar allows number'),
        (
            "<first>a</first><last>b</last>",
            "a",
            'book[2]/author/name/text(): found "a", which <name> may contain only in',
        ),
    ],
)
def test_xml_fault_is_explained_and_repaired(grammars, tmp_path, old, new, message):
    grammar = grammars["xml-tree"]
    text = f'<catalogue xmlns="urn:books">\n{BOOK}\n{BOOK.replace(old, new)}\n</catalogue>'
    path = write_text_file(tmp_path / "faulty.xml", text)
    heading = run_command("parse", grammar, path).out.split("\n")[0]
    assert heading.startswith(f"{path}:3:") and f"rejected: at /catalogue/{message}" in heading
    assert run_command("repair", grammar, path, "-o", tmp_path / "repaired.xml").status == 0
    assert run_command("parse", grammar, tmp_path / "repaired.xml").status == 0


def test_sound_document_is_printed_unchanged(grammars, tmp_path):
    text = json.dumps(CONFIGURATION, indent=3) + "\n"
    result = run_command("repair", grammars["json-tree"], write_text_file(tmp_path / "sound.json", text))
    assert result == (0, text, "1 sound, 0 repaired, 0 not repaired.\n")


def test_surprise_has_a_path(grammars, tmp_path):
    path = write_text_file(tmp_path / "rare.json", json.dumps(CONFIGURATION | {"level": "trace"}))
    assert "inf nats at $.level" in run_command("score", grammars["json-tree"], path, "--surprises", 1).out


def test_inspect_prints_rules(grammars):
    lines = run_command("inspect", grammars["xml-tree"]).out.splitlines()
    assert '<book> -> @format=("audio" | "paper") @id=number <title> <author>+ <publisher>? <price>' in lines
    assert "ambiguous  no, for trees" in lines
    rules = json.loads(run_command("inspect", grammars["json-tree"], "--json").out)["rules"]
    assert {'"origin": array -> number number', '"labels": object -> (any key: string)*'} <= set(rules)


def test_other_trees_are_repaired_as_node_link_json(tmp_path):
    pair = "pair", [("x", []), ("y", [])]
    save(learn([build_tree_pattern(pair)] * 30), tmp_path / "pairs.json")
    path = write_text_file(
        tmp_path / "trees.jsonl", format_node_link(build_tree_pattern(("pair", [("x", [])])))
    )
    result = run_command("repair", tmp_path / "pairs.json", path, "-o", tmp_path / "repaired.jsonl")
    assert "at /pair: insert 'y'" in result.err
    assert list(map(extract_tree, read_patterns(tmp_path / "repaired.jsonl"))) == [pair]


def test_field_with_few_examples_stands_for_its_type(tmp_path):
    documents = [{"id": index} for index in range(20)] + [{"id": 0, "rare": {"count": 1}}]
    path = write_text_file(tmp_path / "examples", "\n".join(map(json.dumps, documents)))
    learnt = learn(read_patterns(path, "json-tree"))
    write_text_file(path, '{"id": 99, "rare": {"count": 2}} {"id": 99, "rare": {"count": "2"}}')
    assert accepts(read_patterns(path, "json-tree"), learnt) == [True, False]
