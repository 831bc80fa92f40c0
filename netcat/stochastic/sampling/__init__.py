"""Random patterns from a grammar."""
