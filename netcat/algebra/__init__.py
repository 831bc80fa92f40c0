"""Constructions on networks. Each returns its arrows."""
