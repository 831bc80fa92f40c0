"""Matching of ordered trees by a tree automaton, for wildcard labels, explanations and repairs."""
