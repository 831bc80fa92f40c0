"""The constraint solver behind `parse`: arc consistency, then backtracking, then a SAT solver.

Each hook of the source network is a variable. Its *domain* is the set of target *hook classes* that it
may still map to, where a hook class is a set of interchangeable hooks of one target node.

`grammar_index` and `pattern_index` lay out the two networks as arrays. `revision` narrows the domains at
one node, and `propagation` repeats that and backtracks. When backtracking thrashes, `sat_search` solves the
clauses of `sat_encoding` and `symmetry_breaking`. `problem` holds the state of one search, and `expansion`
turns its solutions into homomorphisms.
"""
