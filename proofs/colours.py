"""Sections 6.5 to 6.7: the propagation of colour, and the derivatives of U (equations 18 to 27 and 31).

The formulas are evaluated as printed, on one parsed pattern. Their colours and means are compared with those
of the real split, and their derivatives with finite differences.
"""

from collections import Counter
from collections.abc import Mapping
from math import atanh, fsum, log
from typing import Any

from netcat import Homomorphism, Network, Portion, estimate_split, lift, multiplicities, split
from netcat.laws import Bounds, Choices, is_close, law, suppose

type End = tuple[Any, Any]  # an edge and one of its hooks
type Values = Mapping[Any, float]

BOUNDS = Bounds(max_hooks=4, max_labels=2, max_pattern_nodes=60)
# At a mean colour of ±1, tanh⁻¹ is infinite. The identities hold for indicators of any strength.
INDICATOR_STRENGTH = 0.9


class ColouredPattern:
    """A parsed pattern without folded edges, and a signed portion whose transparent edges form no ring.

    Attributes:
        governing_ends: For each pattern node in the portion, the image of the edge-end at its governing hook.
        sources: For each such node whose governing edge is transparent, the node at the edge's other end.
        free_ends: Each pattern edge-end over J_P, as its node and its image.
    """

    def __init__(self, p: Homomorphism, portion: Portion) -> None:
        suppose(p.dom.is_pattern and p.dom.is_simple and p.dom.node_count <= 60)
        self.node_images = dict(p.nodes)
        self.governing_ends: dict[Any, End] = {}
        self.sources = {}
        self.free_ends: list[tuple[Any, End]] = []
        for edge, (first, second, _) in p.dom.edges.items():
            for hook, other_hook in (first, second), (second, first):
                node = p.dom.hooks[hook]
                image = p.edges[edge], p.hooks[hook]
                if image[1] in portion.governing.values():
                    self.governing_ends[node] = image
                    if image[0] in portion.transparent:
                        self.sources[node] = p.dom.hooks[other_hook]
                elif self.node_images[node] in portion.governing:
                    self.free_ends.append((node, image))
        self.end_counts = Counter(end for _, end in self.free_ends)
        self.node_of_end = {end: self.node_images[node] for node, end in self.free_ends}
        self.indicators = {end: INDICATOR_STRENGTH * sign for end, sign in portion.indicators.items()}

    def list_ancestors(self, node: Any) -> list[Any]:
        """Return the nodes n with Γ(n, ``node``) = 1, by equation 16. The last has the indicator."""
        path = [node]
        while path[-1] in self.sources:
            path.append(self.sources[path[-1]])
            suppose(len(path) <= len(self.governing_ends))
        return path

    def compute_colours(self, indicators: Values, transparency: Values = frozendict()) -> dict[Any, float]:
        """Return each node's colour by equation 30. ``transparency`` has the values of t other than 1."""
        colours = {}
        for node in self.governing_ends:
            *descendants, root = self.list_ancestors(node)
            colour = indicators[self.governing_ends[root]]
            for descendant in reversed(descendants):
                end = self.governing_ends[descendant]
                t = transparency.get(end[0], 1)
                colour = (1 - t) * indicators.get(end, 0) + t * colour
            colours[node] = colour
        return colours

    def compute_means(self, colours: Values) -> tuple[dict[End, float], dict[Any, float]]:
        """Return the mean colours m_j and m_n, by equations 14 and 15."""
        end_means = dict.fromkeys(self.end_counts, 0.0)
        for node, end in self.free_ends:
            end_means[end] += colours[node] / self.end_counts[end]
        node_counts = Counter(self.node_images[node] for node in colours)
        node_means = dict.fromkeys(node_counts, 0.0)
        for node, colour in colours.items():
            node_means[self.node_images[node]] += colour / node_counts[self.node_images[node]]
        return end_means, node_means

    def compute_u(self, end_means: Values, fixed_end_means: Values, fixed_node_means: Values) -> float:
        """Return U' by equation 23. If the fixed means are the true ones, it is U."""
        return fsum(
            count
            * (1 + sign * end_means[end])
            / 2
            * log((1 + sign * fixed_end_means[end]) / (1 + sign * fixed_node_means[self.node_of_end[end]]))
            for end, count in self.end_counts.items()
            for sign in (-1, 1)
        )

    def compute_end_terms(self) -> dict[End, float]:
        """Return tanh⁻¹(m_j) - tanh⁻¹(m_n) for each edge-end j, where n is its node."""
        end_means, node_means = self.compute_means(self.compute_colours(self.indicators))
        return {
            end: atanh(mean) - atanh(node_means[self.node_of_end[end]]) for end, mean in end_means.items()
        }

    def compute_deltas(self) -> dict[Any, float]:
        """Return each node's δ, by equation 24."""
        terms = self.compute_end_terms()
        deltas = dict.fromkeys(self.governing_ends, 0.0)
        for node, end in self.free_ends:
            for ancestor in self.list_ancestors(node):
                deltas[ancestor] += terms[end]
        return deltas

    def compute_a(self) -> dict[End, float]:
        """Return a_i for each indicator end, by equation 26."""
        a = dict.fromkeys(self.indicators, 0.0)
        for node, delta in self.compute_deltas().items():
            if node not in self.sources:
                a[self.governing_ends[node]] += delta
        return a


def generate_parse_and_portion(choose: Choices) -> tuple[Homomorphism, Portion]:
    """Return the parse of a random tree, and a portion that contains every node of the grammar but the root.

    The grammar has a root, one or two inner nodes and a leaf. Each node but the root is governed by the hook
    that joins it to its parent, so colour passes down the tree and has no ring.
    """
    inner_nodes = range(1 + choose.below(2))
    child_counts: dict[Any, int] = {node: 1 + choose.below(3) for node in inner_nodes} | {
        "root": 2,
        "leaf": 0,
    }
    grammar_nodes = {
        node: [*([(node, "parent")] * (node != "root")), *((node, rank) for rank in range(count))]
        for node, count in child_counts.items()
    }
    images: list[Any] = ["root"]
    edges, edge_images = {}, {}
    for parent, image in enumerate(images):  # The list grows as the tree does.
        for rank in range(child_counts[image]):
            is_full = len(images) > 4 * choose.size
            child_image = "leaf" if is_full else choose.one_of(["leaf", *inner_nodes, *inner_nodes])
            label = choose.one_of("ab")
            edges[len(images)] = (parent, rank), (len(images), "parent"), label
            edge_images[len(images)] = (image, rank), (child_image, "parent"), label
            images.append(child_image)
    nodes = {node: [(node, role) for _, role in grammar_nodes[image]] for node, image in enumerate(images)}
    grammar = Network(
        {node: grammar_nodes[node] for node in images}, {edge: edge for edge in edge_images.values()}
    )
    governing = {node: (node, "parent") for node in grammar.nodes if node != "root"}
    transparent = choose.some_of(edge for edge in grammar.edges if edge[0][0] != "root")
    signs = {(edge, edge[1]): choose.one_of([-1, 1]) for edge in grammar.edges if edge not in transparent}
    p = Homomorphism(Network(nodes, edges), grammar, edges=edge_images)
    return p, Portion(governing, signs, transparent, (-1, 1))


@law("Equations 18 to 23", over=generate_parse_and_portion, examples=30, bounds=BOUNDS)
def propagated_colours_are_those_of_the_lift(p: Homomorphism, portion: Portion) -> None:
    """Propagation gives each node its colour in the split grammar, and so gives netcat's m_j, m_n and U."""
    pattern = ColouredPattern(p, portion)
    colours = pattern.compute_colours(portion.indicators)
    r = split(p.cod, portion)
    q = lift(p, along=r)
    assert colours == {node: q.nodes[node][1] for node in colours}
    end_means, node_means = pattern.compute_means(colours)
    estimate = estimate_split(portion, r, multiplicities(q))
    actual_node_means = dict(zip(p.cod.nodes, estimate.node_colour_means))
    assert all(is_close(mean, actual_node_means[node]) for node, mean in node_means.items())
    # U is continuous at ±1, so it is evaluated just inside.
    inner_means = [
        {key: mean * (1 - 1e-12) for key, mean in means.items()} for means in (end_means, node_means)
    ]
    assert is_close(pattern.compute_u(end_means, *inner_means), estimate.u)
    suppose(estimate.u > 1e-6)


@law("Equations 24 and 25", over=generate_parse_and_portion, examples=30, bounds=BOUNDS)
def delta_satisfies_the_backward_recurrence(p: Homomorphism, portion: Portion) -> None:
    """A node's δ is the sum of the terms of its own ends, and of the δ of the nodes that it colours."""
    pattern = ColouredPattern(p, portion)
    terms, deltas = pattern.compute_end_terms(), pattern.compute_deltas()
    for node, delta in deltas.items():
        own_terms = fsum(terms[end] for owner, end in pattern.free_ends if owner == node)
        children = [child for child, source in pattern.sources.items() if source == node]
        assert is_close(delta, own_terms + fsum(deltas[child] for child in children))
    suppose(any(abs(deltas[child]) > 1e-6 for child in pattern.sources))


@law("Equation 26", over=generate_parse_and_portion, examples=30, bounds=BOUNDS)
def a_is_half_the_gain_from_a_positive_sign(p: Homomorphism, portion: Portion) -> None:
    """Changing indicator i from -1 to +1, with the stored means fixed, changes U' by exactly 2 a_i."""
    pattern = ColouredPattern(p, portion)
    fixed_means = pattern.compute_means(pattern.compute_colours(pattern.indicators))
    a = pattern.compute_a()
    for end in a:
        u_by_sign = {}
        for sign in -1, 1:
            end_means, _ = pattern.compute_means(pattern.compute_colours(pattern.indicators | {end: sign}))
            u_by_sign[sign] = pattern.compute_u(end_means, *fixed_means)
        assert is_close(u_by_sign[1] - u_by_sign[-1], 2 * a[end])
    suppose(any(abs(value) > 1e-6 for value in a.values()))


@law("Equation 27", over=generate_parse_and_portion, examples=30, bounds=BOUNDS)
def the_sum_of_a_vanishes_to_first_order(p: Homomorphism, portion: Portion) -> None:
    """Σ a_i = Σ n_j (tanh⁻¹ m_j - tanh⁻¹ m_n), which equation 11 makes 0 if tanh⁻¹ x is replaced by x."""
    pattern = ColouredPattern(p, portion)
    counts, terms = pattern.end_counts, pattern.compute_end_terms()
    assert is_close(fsum(pattern.compute_a().values()), fsum(counts[end] * terms[end] for end in counts))
    end_means, node_means = pattern.compute_means(pattern.compute_colours(pattern.indicators))
    differences = {end: end_means[end] - node_means[pattern.node_of_end[end]] for end in counts}
    assert is_close(fsum(counts[end] * differences[end] for end in counts), 0)
    suppose(any(abs(difference) > 1e-6 for difference in differences.values()))


@law("Equation 31", over=generate_parse_and_portion, examples=30, bounds=BOUNDS)
def theta_is_the_derivative_of_u(p: Homomorphism, portion: Portion) -> None:
    """For a transparent edge, ∂U/∂t is Σ (c_source - sgn a_i) δ_target over its copies in the pattern."""
    pattern = ColouredPattern(p, portion)
    colours, deltas = pattern.compute_colours(pattern.indicators), pattern.compute_deltas()
    step = 1e-6
    thetas = []
    for end in {pattern.governing_ends[node] for node in pattern.sources}:
        copies = [node for node in pattern.sources if pattern.governing_ends[node] == end]
        for sign in -1, 1:
            thetas.append(fsum((colours[pattern.sources[node]] - sign) * deltas[node] for node in copies))
            u_values = []
            for t in 1 + step, 1 - step:
                means = pattern.compute_means(
                    pattern.compute_colours(pattern.indicators | {end: sign}, {end[0]: t})
                )
                u_values.append(pattern.compute_u(means[0], *means))
            assert abs((u_values[0] - u_values[1]) / (2 * step) - thetas[-1]) < 1e-4 * (1 + abs(thetas[-1]))
    suppose(any(abs(theta) > 1e-3 for theta in thetas))
