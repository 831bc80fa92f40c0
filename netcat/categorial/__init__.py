"""AB categorial grammars, recursive automata and learning by specialisation, after Tellier.

Each public name loads its module on first use.
"""

lazy from netcat.categorial.automata import Automaton, Call, Transition, automaton
lazy from netcat.categorial.categories import Basic, Category, Functor, S, Substitution, Variable
lazy from netcat.categorial.constraints import Constraint, Step, steps
lazy from netcat.categorial.derivations import Derivation, Structure, structure
lazy from netcat.categorial.grammars import Grammar
lazy from netcat.categorial.merging import merge_structures
lazy from netcat.categorial.network_encoding import (
    as_derivation,
    as_homomorphism,
    as_network,
    as_parse,
    as_pattern,
)
lazy from netcat.categorial.notation import category
lazy from netcat.categorial.ranking import language_size, rank
lazy from netcat.categorial.specialisation import first_misfit, specialise
lazy from netcat.categorial.unification import NoRigidGrammar, generalise, initial_assignment

__all__ = [
    "Automaton",
    "Basic",
    "Call",
    "Category",
    "Constraint",
    "Derivation",
    "Functor",
    "Grammar",
    "NoRigidGrammar",
    "S",
    "Step",
    "Structure",
    "Substitution",
    "Transition",
    "Variable",
    "as_derivation",
    "as_homomorphism",
    "as_network",
    "as_parse",
    "as_pattern",
    "automaton",
    "category",
    "first_misfit",
    "generalise",
    "initial_assignment",
    "language_size",
    "merge_structures",
    "rank",
    "specialise",
    "steps",
    "structure",
]
