"""Comparison of two grammars on a bounded grid."""
