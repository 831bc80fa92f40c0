"""Proofs, for every grammar and pattern, of the claims about an operation built with ``copy_nodes``."""
