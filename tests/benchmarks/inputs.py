"""Generated inputs that several topics use."""

import random

import numpy as np

from netcat import Network, grid_pattern
from netcat.core.arrays import compute_offsets, expand_runs

OFFSET_BY_LABEL = {"H": (1, 0), "V": (0, 1)}


def build_rings(*lengths):
    """Return the disjoint union of directed rings of the given lengths."""
    ring_index, position = expand_runs(lengths)
    successor = compute_offsets(lengths)[ring_index] + (position + 1) % np.array(lengths)[ring_index]
    ends = np.column_stack([2 * np.arange(len(ring_index)) + 1, 2 * successor])
    return Network.from_arrays(np.full(len(ring_index), 2), ends, np.zeros_like(ring_index), "H")


def build_string_grammar(node_count):
    """Return a random connected grammar with two edges from each node."""
    rng = random.Random(0)
    edges = {}
    for node in range(node_count):
        edges[node, 0] = (node, "out"), ((node + 1) % node_count, "in"), "a"
        edges[node, 1] = (node, "out"), (rng.randrange(node_count), "in"), "b"
    return Network({node: [(node, "in"), (node, "out")] for node in range(node_count)}, edges)


def grow_random_drawing(rng, node_count):
    """Return a connected drawing, grown one unit edge at a time from a recently added point."""
    points, visited, edges = [(0, 0)], {(0, 0)}, set()
    while len(points) < node_count:
        x, y = rng.choice(points[-40:])
        label = rng.choice("HV")
        is_backward = rng.choice((0, 1))
        dx, dy = OFFSET_BY_LABEL[label]
        edges.add((x - is_backward * dx, y - is_backward * dy, label))
        neighbour = (x - dx, y - dy) if is_backward else (x + dx, y + dy)
        if neighbour not in visited:
            visited.add(neighbour)
            points.append(neighbour)
        elif rng.random() < 0.02:
            # Bring back an old point, in case the recent ones are enclosed.
            index = rng.randrange(len(points))
            points[-1], points[index] = points[index], points[-1]
    return grid_pattern(sorted(edges))


def format_boxes(count, broken=False):
    """Return the text of `count` small rectangles, each without one corner if `broken`."""
    corner = "─" if broken else "┘"
    boxes = [
        f"┌{'─' * width}┐\n" + f"│{' ' * width}│\n" * height + f"└{'─' * width}{corner}"
        for width in range(7)
        for height in range(3)
    ]
    return "\n\n".join(random.Random(0).choices(boxes, k=count))


def format_traces(count):
    """Return the text of `count` traces, one a line."""
    rng = random.Random(0)
    return "".join(f"open {'read write ' * rng.randrange(9)}close\n" for _ in range(count))
