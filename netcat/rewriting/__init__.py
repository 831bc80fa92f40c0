"""Chains of grammar operations: typed steps, histories, refinements and their factorisation."""
