"""The fragment parser of section 4."""
