"""Isomorphisms, automorphisms and canonical forms of networks."""
