"""Readers and writers of pattern, grammar and lexicon files."""
