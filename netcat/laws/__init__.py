"""Laws as values: state one, run those of proofs/, or check a new operation."""

from netcat.laws.checks import (
    are_jointly_injective,
    call_or_none,
    is_ascending,
    is_close,
    is_identically_zero,
    is_same_refinement,
    take_first,
    validate_homomorphism,
)
from netcat.laws.claim_variants import lifts_acyclic_uniquely
from netcat.laws.claims import keeps_language, keeps_simplicity, keeps_unambiguity, lifts_uniquely
from netcat.laws.counterexample import Counterexample
from netcat.laws.definition import Law, law
from netcat.laws.discovery import proofs, verify
from netcat.laws.operations import check_operation, claim
from netcat.laws.results import ProofResult, Report, Tally, Verdict
from netcat.laws.skipping import suppose
from netcat.strategies.bounds import Bounds
from netcat.strategies.choices import Choices

__all__ = [
    "Bounds",
    "Choices",
    "Counterexample",
    "Law",
    "ProofResult",
    "Report",
    "Tally",
    "Verdict",
    "are_jointly_injective",
    "call_or_none",
    "check_operation",
    "claim",
    "is_ascending",
    "is_close",
    "is_identically_zero",
    "is_same_refinement",
    "keeps_language",
    "keeps_simplicity",
    "keeps_unambiguity",
    "law",
    "lifts_acyclic_uniquely",
    "lifts_uniquely",
    "proofs",
    "suppose",
    "take_first",
    "validate_homomorphism",
    "verify",
]
