"""Unification as merging: the grammar of some structures, as a quotient of their patterns."""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
lazy from scipy.cluster.hierarchy import DisjointSet

from netcat.algebra.batch import build_disjoint_union
from netcat.algebra.merging import build_quotient
from netcat.categorial.network_encoding import HOOK_ROLES, as_pattern
from netcat.categorial.unification import NoRigidGrammar
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network

type _Application = dict[str, Any]  # the nodes "functor", "argument" and "result", and the "direction"
# (function, arguments, value) states that function(*arguments) == value, on node indices.
type _Equation = tuple[Any, tuple[int, ...], int]


def merge_structures(structures: Iterable[Any]) -> Homomorphism:
    """Perform Buszkowski and Penn's unification as one merge of the structures' patterns.

    The roots are merged, and so are the nodes of each word. Then every element that is unique in a rigid
    grammar is merged, up to a fixed point. The codomain is isomorphic to
    ``as_network(generalise(structures))``, and the domain is the disjoint union of the patterns.

    Args:
        structures: The examples, in any form that `structure` accepts.

    Raises:
        NoRigidGrammar: If directions conflict, S is a functor, or a category contains itself.
    """
    patterns = list(map(as_pattern, structures))
    union = build_disjoint_union(patterns)
    hook_roles = [role for pattern in patterns for role, _ in pattern.hook_names]
    equations, applications, axiom_nodes = _collect_equations(union, hook_roles)
    representatives = _compute_congruence_closure(union.node_count, equations)
    _require_rigid_grammar(axiom_nodes, applications, representatives)
    node_representatives = np.array(representatives, int)
    hook_shifts = union.hook_offsets[node_representatives] - union.hook_offsets[:-1]
    hook_representatives = np.arange(union.hook_count) + hook_shifts[union.node_of_hook]
    return build_quotient(union, node_representatives, hook_representatives)


def _collect_equations(
    union: Network, hook_roles: list[str]
) -> tuple[list[_Equation], list[_Application], list[int]]:
    """Return the functional dependencies between nodes, the applications, and the nodes of category S."""
    node_of_hook = union.node_of_hook.tolist()
    applications: dict[int, _Application] = {
        node_of_hook[hook]: {} for hook, role in enumerate(hook_roles) if role == "result"
    }
    equations: list[_Equation] = []
    axiom_nodes = []
    for (first_hook, second_hook), label_index in zip(union.ends.tolist(), union.label_indices.tolist()):
        label = union.labels[label_index]
        source, target = node_of_hook[first_hook], node_of_hook[second_hook]
        source_role, target_role = hook_roles[first_hook], hook_roles[second_hook]
        if source_role == "word":
            equations.append((("word", label), (), source))
            equations.append(("category", (source,), target))
        elif target_role == "root":
            equations.append(("root", (), target))
            equations.append(("category", (target,), source))
            axiom_nodes.append(source)
        elif source_role == "result":
            applications[source]["result"] = target
        else:
            applications[target][target_role] = source
            if target_role == "functor":
                applications[target]["direction"] = label
    for node, application in applications.items():
        equations += [(role, (node,), application[role]) for role in HOOK_ROLES["apply"]]
        equations.append(("apply", (application["functor"],), node))
        operands = (application["argument"], application["result"])
        equations.append((application["direction"], operands, node))
    return equations, list(applications.values()), axiom_nodes


def _compute_congruence_closure(node_count: int, equations: list[_Equation]) -> list[int]:
    """Merge nodes until each function has one value on equal arguments. Return their representatives."""
    classes = DisjointSet(range(node_count))
    uses: list[list[_Equation]] = [[] for _ in range(node_count)]  # the equations over each class
    for equation in equations:
        for node in equation[1]:
            uses[node].append(equation)
    value_by_call: dict[Any, int] = {}
    pending = equations[::-1]
    while pending:
        function, arguments, value = pending.pop()
        known_value = value_by_call.setdefault((function, *map(classes.__getitem__, arguments)), value)
        if known_value == value:
            continue
        left_root, right_root = classes[known_value], classes[value]
        if left_root != right_root:
            classes.merge(left_root, right_root)
            root = classes[left_root]
            absorbed = right_root if root == left_root else left_root
            pending += uses[absorbed]
            uses[root] += uses[absorbed]
    return [classes[node] for node in range(node_count)]


def _require_rigid_grammar(
    axiom_nodes: list[int], applications: list[_Application], representatives: list[int]
) -> None:
    """Raise ``NoRigidGrammar`` unless the classes of category nodes denote categories."""
    directed_functors = set()
    operands_by_functor = {}
    for application in applications:
        functor, argument, result = (representatives[application[role]] for role in HOOK_ROLES["apply"])
        directed_functors.add((functor, application["direction"]))
        operands_by_functor[functor] = (argument, result)
    prefix = "no rigid grammar fits the structures"
    try:
        TopologicalSorter(operands_by_functor).prepare()
    except CycleError:
        raise NoRigidGrammar(f"{prefix}: a category would contain itself") from None
    if any(representatives[node] in operands_by_functor for node in axiom_nodes):
        raise NoRigidGrammar(f"{prefix}: S would be a functor")
    if len(directed_functors) > len(operands_by_functor):
        raise NoRigidGrammar(f"{prefix}: a functor would have both directions")
