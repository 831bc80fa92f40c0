"""Fletcher's regular graph grammars: everything is a network or a homomorphism.

Each public name loads its module on first use.
"""

from netcat.core.display import register_renderer as _register_renderer
lazy import netcat.categorial as categorial
lazy import netcat.laws as laws
lazy import netcat.operations as operations
lazy import netcat.strategies as strategies
lazy from netcat.algebra.colimits import Coequaliser, Cospan, NoColimit, coequaliser, coproduct, pushout
lazy from netcat.algebra.components import pieces
lazy from netcat.algebra.copying import copy_nodes
lazy from netcat.algebra.counting import count_networks
lazy from netcat.algebra.diagrams import Disagreement, DoesNotCommute, check_commutes
lazy from netcat.algebra.limits import Equaliser, Span, equaliser, pullback
lazy from netcat.algebra.merging import merge
lazy from netcat.algebra.morphisms import image_factorisation, inverse, relabel
lazy from netcat.algebra.products import product
lazy from netcat.algebra.splitting import Portion, split, split_node
lazy from netcat.algebra.subnetworks import image, inclusion, join, meet, prune, subnetwork
lazy from netcat.categorial.unification import NoRigidGrammar
lazy from netcat.conformance.alignment import Alignment, StringEdit
lazy from netcat.conformance.anomalies import Calibration, calibrate_threshold, detect_anomalies
lazy from netcat.conformance.api import check_conformance, repair
lazy from netcat.conformance.rules import BrokenRule, explain, find_broken_rules
lazy from netcat.conformance.summary import Conformance, Deviation
lazy from netcat.conformance.tree_repair import TreeEdit, TreeRepair
lazy from netcat.core.errors import (
    BadInput,
    EndpointMismatch,
    NetcatError,
    NoLift,
    NotAHomomorphism,
    NotANetwork,
    NotAPortion,
    NotationError,
    OutOfBudget,
    RuleBroken,
    TooLarge,
    UnknownName,
    Violation,
)
lazy from netcat.core.homomorphism import Homomorphism, identity
lazy from netcat.core.network import Network
lazy from netcat.core.notation.text import format_grammar, read_grammar_text
lazy from netcat.core.selection import EdgeSelector, select_edges
lazy from netcat.formats.entries import Entry
lazy from netcat.formats.grammars import (
    load,
    load_history,
    load_homomorphism,
    load_multiplicities,
    load_pattern_kind,
    load_refinement,
    save,
)
lazy from netcat.formats.grid.reader import from_text
lazy from netcat.formats.grid.tile_images import write_tiles
lazy from netcat.formats.grid.writer import as_text
lazy from netcat.formats.lexicons import read_lexicon, read_sentences, read_structures, read_types
lazy from netcat.formats.options import ReadOptions
lazy from netcat.formats.reading import read_entries, read_patterns
lazy from netcat.formats.trees.writing import format_document
lazy from netcat.grid.comparison.search import Difference, compare
lazy from netcat.grid.enumeration import drawings
lazy from netcat.grid.generation.completion import complete
lazy from netcat.grid.generation.search import generate
lazy from netcat.grid.repair.result import Edit, Repair, TileEdit, Unrepaired
lazy from netcat.language.ambiguity import Ambiguity, AmbiguityConfig, ambiguity, is_ambiguous
lazy from netcat.language.flows.config import FlowConfig
lazy from netcat.language.inclusion import excess, is_included
lazy from netcat.language.intersection import combine
lazy from netcat.language.language import Language
lazy from netcat.language.limits import Undecided
lazy from netcat.language.minimisation import Minimisation, compute_minimisation, minimise_grammar
lazy from netcat.language.regex import compile_regex
lazy from netcat.language.tree_rules import format_tree_rules
lazy from netcat.language.usefulness import is_empty, useful_part, witness
lazy from netcat.learning.api import learn
lazy from netcat.learning.config import WakeDreamConfig
lazy from netcat.learning.distribution.learner import DistributionLearner
lazy from netcat.learning.examples import Examples
lazy from netcat.learning.online.choose_merge import MergeChoice, choose_merge
lazy from netcat.learning.online.choose_split import SplitChoice, choose_split
lazy from netcat.learning.online.learner import OnlineLearner, learn_online
lazy from netcat.learning.online.parameters import Parameters
lazy from netcat.learning.protocol import Learner
lazy from netcat.learning.reports import CandidateOutcome, CandidateReport, OperationReport
lazy from netcat.learning.result import Learnt
lazy from netcat.learning.wake_dream.learner import WakeDreamLearner
lazy from netcat.parsing.explanation import Rejection
lazy from netcat.parsing.fragments.stages import FragmentParse, Fragments, parse_fragments
lazy from netcat.parsing.lifting import lift, lifts
lazy from netcat.parsing.search import accepts, homomorphisms, parse
lazy from netcat.parsing.solver.config import SolverConfig
lazy from netcat.patterns.automata import Automaton, from_automaton, to_automaton
lazy from netcat.patterns.graphs import from_networkx, to_networkx
lazy from netcat.patterns.grid import grid_edges, grid_pattern
lazy from netcat.patterns.initial_grammar import initial_grammar
lazy from netcat.patterns.kinds import PatternKind, detect_grammar_kind, detect_pattern_kind
lazy from netcat.patterns.populations import sample
lazy from netcat.patterns.strings import string_pattern, string_symbols
lazy from netcat.patterns.tiles import build_tile_pattern, extract_tiles, list_tile_variants
lazy from netcat.patterns.trees import build_tree_pattern, extract_tree
lazy from netcat.rendering.api import draw, picture
lazy from netcat.rendering.graphviz_process import NoGraphviz
lazy from netcat.rendering.notebook import build_mime_bundle as _build_mime_bundle
lazy from netcat.rendering.primitives import Picture
lazy from netcat.rewriting.calls import OperationCall
lazy from netcat.rewriting.double_pushout import NotApplicable, Rewrite
lazy from netcat.rewriting.factorisation import NoFactoring, factor
lazy from netcat.rewriting.history import History
lazy from netcat.rewriting.matching import Matches
lazy from netcat.rewriting.open_networks import Embedding, OpenNetwork, read_open_network
lazy from netcat.rewriting.operations import declare_arguments
lazy from netcat.rewriting.refinement import Refinement, carry
lazy from netcat.rewriting.rules import Rule, read_rule
lazy from netcat.rewriting.steps import MergeStep, PruneStep, SplitStep, Step
lazy from netcat.stochastic.estimates import SplitEstimate, compute_immiscibility_bound, estimate_split
lazy from netcat.stochastic.multiplicities import Multiplicities, cost, fissility, multiplicities, obj
lazy from netcat.stochastic.sampling.graphs import sample_graphs
lazy from netcat.stochastic.sampling.patterns import sample_patterns
lazy from netcat.stochastic.sampling.trees import grow
lazy from netcat.stochastic.scoring.scorer import score, scores, surprises
lazy from netcat.symmetry.isomorphism import Automorphisms, automorphisms, canonical_form, isomorphism

# The lambda defers the import of the renderer until a value is displayed.
_register_renderer(lambda value: _build_mime_bundle(value))

__all__ = [
    "Alignment",
    "Ambiguity",
    "AmbiguityConfig",
    "Automaton",
    "Automorphisms",
    "BadInput",
    "BrokenRule",
    "Calibration",
    "CandidateOutcome",
    "CandidateReport",
    "Coequaliser",
    "Conformance",
    "Cospan",
    "Deviation",
    "Difference",
    "Disagreement",
    "DistributionLearner",
    "DoesNotCommute",
    "EdgeSelector",
    "Edit",
    "Embedding",
    "EndpointMismatch",
    "Entry",
    "Equaliser",
    "Examples",
    "FlowConfig",
    "FragmentParse",
    "Fragments",
    "History",
    "Homomorphism",
    "Language",
    "Learner",
    "Learnt",
    "Matches",
    "MergeChoice",
    "MergeStep",
    "Minimisation",
    "Multiplicities",
    "NetcatError",
    "Network",
    "NoColimit",
    "NoFactoring",
    "NoGraphviz",
    "NoLift",
    "NoRigidGrammar",
    "NotAHomomorphism",
    "NotANetwork",
    "NotAPortion",
    "NotApplicable",
    "NotationError",
    "OnlineLearner",
    "OpenNetwork",
    "OperationCall",
    "OperationReport",
    "OutOfBudget",
    "Parameters",
    "PatternKind",
    "Picture",
    "Portion",
    "PruneStep",
    "ReadOptions",
    "Refinement",
    "Rejection",
    "Repair",
    "Rewrite",
    "Rule",
    "RuleBroken",
    "SolverConfig",
    "Span",
    "SplitChoice",
    "SplitEstimate",
    "SplitStep",
    "Step",
    "StringEdit",
    "TileEdit",
    "TooLarge",
    "TreeEdit",
    "TreeRepair",
    "Undecided",
    "UnknownName",
    "Unrepaired",
    "Violation",
    "WakeDreamConfig",
    "WakeDreamLearner",
    "accepts",
    "ambiguity",
    "as_text",
    "automorphisms",
    "build_tile_pattern",
    "build_tree_pattern",
    "calibrate_threshold",
    "canonical_form",
    "carry",
    "categorial",
    "check_commutes",
    "check_conformance",
    "choose_merge",
    "choose_split",
    "coequaliser",
    "combine",
    "compare",
    "compile_regex",
    "complete",
    "compute_immiscibility_bound",
    "compute_minimisation",
    "coproduct",
    "copy_nodes",
    "cost",
    "count_networks",
    "declare_arguments",
    "detect_anomalies",
    "detect_grammar_kind",
    "detect_pattern_kind",
    "draw",
    "drawings",
    "equaliser",
    "estimate_split",
    "excess",
    "explain",
    "extract_tiles",
    "extract_tree",
    "factor",
    "find_broken_rules",
    "fissility",
    "format_document",
    "format_grammar",
    "format_tree_rules",
    "from_automaton",
    "from_networkx",
    "from_text",
    "generate",
    "grid_edges",
    "grid_pattern",
    "grow",
    "homomorphisms",
    "identity",
    "image",
    "image_factorisation",
    "inclusion",
    "initial_grammar",
    "inverse",
    "is_ambiguous",
    "is_empty",
    "is_included",
    "isomorphism",
    "join",
    "laws",
    "learn",
    "learn_online",
    "lift",
    "lifts",
    "list_tile_variants",
    "load",
    "load_history",
    "load_homomorphism",
    "load_multiplicities",
    "load_pattern_kind",
    "load_refinement",
    "meet",
    "merge",
    "minimise_grammar",
    "multiplicities",
    "obj",
    "operations",
    "parse",
    "parse_fragments",
    "picture",
    "pieces",
    "product",
    "prune",
    "pullback",
    "pushout",
    "read_entries",
    "read_grammar_text",
    "read_lexicon",
    "read_open_network",
    "read_patterns",
    "read_rule",
    "read_sentences",
    "read_structures",
    "read_types",
    "relabel",
    "repair",
    "sample",
    "sample_graphs",
    "sample_patterns",
    "save",
    "score",
    "scores",
    "select_edges",
    "split",
    "split_node",
    "strategies",
    "string_pattern",
    "string_symbols",
    "subnetwork",
    "surprises",
    "to_automaton",
    "to_networkx",
    "useful_part",
    "witness",
    "write_tiles",
]
