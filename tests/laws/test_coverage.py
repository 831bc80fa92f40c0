"""Every public construction and decision procedure has a law in proofs/."""

import ast
import importlib

import pytest

from netcat.laws.discovery import find_proof_files

# The public callables that are neither. Exceptions are omitted.
EXEMPT_NAMES = {
    "netcat": {
        "the types of results, which laws check through the function that returns them": """
            Ambiguity Automorphisms BrokenRule Coequaliser Conformance Cospan Deviation Difference
            EdgeSelector Edit Equaliser FragmentParse Fragments Matches MergeChoice Minimisation OperationCall
            Disagreement Rejection SplitChoice SplitEstimate Step StringEdit TileEdit TreeEdit Violation
        """,
        "options": "AmbiguityConfig FlowConfig ReadOptions WakeDreamConfig declare_arguments",
        "statistical estimates, which no definition determines": """
            Calibration CandidateOutcome CandidateReport DistributionLearner Examples Learner Learnt
            OnlineLearner OperationReport WakeDreamLearner calibrate_threshold learn learn_online
        """,
        "the paper's data": "sample",
        "readers and writers of other programs' formats": """
            Entry format_document read_entries read_lexicon read_patterns read_sentences read_structures
            read_types write_tiles
        """,
        "presentation": "Picture draw format_tree_rules picture",
    },
    "netcat.operations": {},
    "netcat.categorial": {"the types of results": "Automaton Call Constraint Derivation Step Transition"},
}


def list_used_names(module_name):
    """Return the names that a file of proofs/ imports from the module, or reads as its attributes."""
    names = set()
    for path in find_proof_files()[0].parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            match node:
                case ast.ImportFrom(module=module) if module == module_name:
                    names.update(alias.name for alias in node.names)
                case ast.Attribute(ast.Name(parent), attribute) if f"netcat.{parent}" == module_name:
                    names.add(attribute)
    return names


@pytest.mark.parametrize("module_name", EXEMPT_NAMES)
def test_only_exempt_callables_have_no_law(module_name):
    module = importlib.import_module(module_name)
    values = {name: getattr(module, name) for name in module.__all__}
    callables = {
        name
        for name, value in values.items()
        if callable(value) and not (isinstance(value, type) and issubclass(value, Exception))
    }
    exempt_names = {name for names in EXEMPT_NAMES[module_name].values() for name in names.split()}
    assert callables - list_used_names(module_name) == exempt_names
