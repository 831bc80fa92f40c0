"""First-order theorems about networks, proved with Z3 for every size.

A theorem is one function. Run on Z3 terms it yields proof obligations, and run on real networks it evaluates
the same formulas.

>>> from netcat.laws import law
>>> @law("Conjecture")
... @declare_theorem(f="A -> B")
... def a_simple_image_has_no_folded_preimage(f):
...     assume_hypothesis(is_simple(f.cod))
...     prove_conclusion(forall(f.dom.edges, lambda e: e.first != e.second))
>>> a_simple_image_has_no_folded_preimage.run().status
'proved'
"""

from netcat.laws.prover.arithmetic import RealTerm, compute_logarithms
from netcat.laws.prover.definitions import (
    are_equal,
    fixes_labels,
    is_homomorphism,
    is_injective,
    is_isomorphism,
    is_network,
    is_pattern,
    is_simple,
    is_surjective,
)
from netcat.laws.prover.formulas import Formula, all_of, any_of, iff, implies
from netcat.laws.prover.steps import (
    abbreviate_predicate,
    assume_hypothesis,
    assume_principle,
    choose_function,
    prove_conclusion,
    prove_lemma,
    state_definition,
)
from netcat.laws.prover.structures import Element, MapTerm, NetworkTerm, exists, forall
from netcat.laws.prover.theorems import Theorem, declare_theorem

__all__ = [
    "Element",
    "Formula",
    "MapTerm",
    "NetworkTerm",
    "RealTerm",
    "Theorem",
    "abbreviate_predicate",
    "all_of",
    "any_of",
    "are_equal",
    "assume_hypothesis",
    "assume_principle",
    "choose_function",
    "compute_logarithms",
    "declare_theorem",
    "exists",
    "fixes_labels",
    "forall",
    "iff",
    "implies",
    "is_homomorphism",
    "is_injective",
    "is_isomorphism",
    "is_network",
    "is_pattern",
    "is_simple",
    "is_surjective",
    "prove_conclusion",
    "prove_lemma",
    "state_definition",
]
