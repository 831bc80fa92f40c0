"""Stochastic automata over strings and rooted trees, learnt by statistical state merging."""
