"""The laws of proofs/, and loading and selecting laws."""

import ast
import importlib
import re
import shutil
from pathlib import Path

import attrs
import pytest

import netcat
from netcat import NetcatError, Network, initial_grammar
from netcat.laws import proofs
from netcat.laws.discovery import find_proof_files
from netcat.strategies import generate_grammar

LOOP = Network(
    {"s": [1], "n": [2, 3], "m": [5, 6], "t": [4]},
    {"a": (1, 2, "a"), "b": (1, 2, "b"), "c": (3, 5, "c"), "d": (6, 2, "d"), "z": (3, 4, "z")},
)
# Two edges would make the default `verify` too slow for these.
LAWS_WITH_DEEPER_TESTS = {
    "the_inverse_is_an_isomorphism",
    "a_map_factors_uniquely_through_its_image",
    "two_signs_give_the_papers_split",
    "a_pruning_pulls_back_to_a_pruning",
    "subnetworks_form_a_lattice",
    "identities_change_nothing",
    "a_parse_factors_iff_colours_separate",
    "a_node_split_pulls_back_to_at_most_two",
}
PUBLIC_MODULES = (
    "netcat",
    "netcat.categorial",
    "netcat.laws",
    "netcat.laws.prover",
    "netcat.stochastic.symbolic",
    "netcat.strategies",
)


@pytest.mark.parametrize("law", proofs(), ids=lambda law: law.name)
def test_every_law_holds(law):
    exhaustive = law.exhaustive if law.exhaustive is not None else 2 if law.over is generate_grammar else 0
    if law.name in LAWS_WITH_DEEPER_TESTS:
        exhaustive = 2
    # test_premises.py runs the proofs.
    verdict = attrs.evolve(law, proof=None).run(examples=min(law.examples, 15), exhaustive=exhaustive)
    assert verdict.status == "holds", verdict
    assert law.name not in LAWS_WITH_DEEPER_TESTS or verdict.tallies[0].met_count


def test_every_proved_clause_has_a_proof():
    clauses = [
        "1",
        "2",
        "3(a)",
        "3(b)",
        "4",
        *(f"5({x})" for x in "abc"),
        "6, corrected",
        *(f"7({x})" for x in "abcdef"),
        "8",
        "9",
    ]
    titles = {law.title for law in proofs() if law.proof is not None}
    assert {
        "Category",
        "Product",
        "Equaliser, corrected",
        *(f"Proposition {clause}" for clause in clauses),
    } <= titles
    verdict = proofs("7(c)")[0].run(examples=2)
    assert verdict.status == "proved" and verdict.assumptions[0].startswith("coinduction")


@pytest.mark.parametrize("law", proofs("4", "5", "7", "9"), ids=lambda law: law.name)
def test_laws_hold_on_a_given_grammar(law):
    verdict = law.run(examples=3, grammar=LOOP)
    applies = callable(law.over) and "grid" not in law.name
    assert verdict.status == ("holds" if applies else "no case"), verdict


@pytest.mark.parametrize("law", proofs("values", "notation", "refinements"), ids=lambda law: law.name)
def test_no_law_fails_on_a_grammar_that_prints_as_a_summary(law):
    assert (verdict := law.run(examples=1, grammar=initial_grammar([2, 3, 4]))), verdict


def test_every_clause_has_a_law():
    clauses = ["1", "2", "3a", "3b", "4", "5a", "5b", "5c", "6", *(f"7{x}" for x in "abcdef"), "8", "9"]
    assert all(proofs(clause) for clause in clauses)
    assert len({law.name for law in proofs()}) == len(proofs())
    assert all(law.statement for law in proofs())


@pytest.mark.parametrize(
    "path", sorted(find_proof_files()[0].parent.glob("*.py")), ids=lambda path: path.name
)
def test_proofs_import_only_public_names(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            assert not any(alias.name.startswith("netcat.") for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level and node.module.startswith("netcat"):
            for alias in node.names:
                if f"{node.module}.{alias.name}" not in PUBLIC_MODULES:
                    assert node.module in PUBLIC_MODULES
                    assert alias.name in importlib.import_module(node.module).__all__


def test_selectors_match_titles_names_and_files():
    assert {law.title for law in proofs("7c")} == {"Proposition 7(c)"}
    assert proofs("proofs/proposition_5.py") == proofs("PROPOSITION 5") == proofs("5c", "5(a)", "5 b")
    for selector in "10", "7g", "", "prop":
        with pytest.raises(NetcatError, match="no law is called"):
            proofs(selector)


def test_law_files_import_each_other_and_share_laws_once(tmp_path):
    (tmp_path / "base.py").write_text(
        "from netcat.laws import law\nfirst = law('A', over=[1])(lambda n: n)\n"
    )
    (tmp_path / "more.py").write_text(
        "from .base import first, law\nsecond = law('B', over=[1])(lambda n: n)\n"
    )
    assert [law.title for law in proofs(files=[tmp_path / "more.py", tmp_path / "base.py"])] == ["A", "B"]


def test_installed_package_has_the_proofs_inside(tmp_path):
    paths = find_proof_files()
    shutil.copytree(paths[0].parent, tmp_path / "netcat" / "proofs")
    installed_paths = find_proof_files(tmp_path / "netcat")
    assert installed_paths == [tmp_path / "netcat" / "proofs" / path.name for path in paths]
    assert [law.name for law in proofs(files=installed_paths)] == [law.name for law in proofs()]


@pytest.mark.parametrize("page", ["errata.md", "propositions.md"])
def test_manual_names_only_laws_that_exist(page):
    text = (Path(netcat.__file__).parents[1] / "docs" / page).read_text(encoding="utf-8")
    if page == "errata.md":
        selectors = re.findall(r"`([a-z0-9]+(?:_[a-z0-9]+){2,})`", text)
    else:
        section = text.partition("## Where each statement is checked")[2].partition("\n## ")[0]
        cells = [line.split("|")[2] for line in section.splitlines() if line.startswith("|")]
        selectors = [name for cell in cells for name in re.findall(r"`([^`-]+)`", cell)]
    assert len(selectors) > 20 and all(proofs(selector) for selector in selectors)
