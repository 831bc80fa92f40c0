"""The merge of the nodes of a tree grammar that have the same subtrees, which keeps its language."""

import numpy as np

from netcat.algebra.merging import build_quotient
from netcat.core.arrays import find_unique_rows
from netcat.core.homomorphism import Homomorphism
from netcat.learning.spaces.trees.slots import ROLES, SlotGrammar, classify_rows


def build_bisimulation_merge(grammar: SlotGrammar) -> Homomorphism:
    """Return the quotient that identifies two nodes if their edges have equal labels and equal targets."""
    network = grammar.network
    sources, targets = network.edge_nodes.T
    classes, class_count = np.zeros(network.node_count, np.int64), 0
    while class_count <= classes.max():
        class_count = int(classes.max()) + 1
        classes = classify_rows(sources, network.node_count, network.label_indices, classes[targets])
    hook_roles = np.full(network.hook_count, len(ROLES))  # The last role is that of a hook that edges enter.
    hook_roles[network.ends[:, 0]] = grammar.roles
    first_nodes, node_groups = find_unique_rows(classes, network.hook_counts)
    first_hooks, hook_groups = find_unique_rows(node_groups[network.node_of_hook], hook_roles)
    return build_quotient(network, first_nodes[node_groups], first_hooks[hook_groups])
