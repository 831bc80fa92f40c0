"""Graph grammars for the learner to recover, and a sampler that shares no code with netcat's."""

from collections import defaultdict

import networkx as nx

from netcat import Network, from_networkx
from tests.graphs import build_label_attributes

NO_LABEL = "-"
CYCLE_CLOSING_PROBABILITY = 0.3

# Each string describes a vertex: its label, and then its ports. An edge joins port "x>" to port "x<", and is
# labelled with the part of x after a colon, if any. Sampling starts from the first vertex.
PLANTED_GRAMMARS = {
    "binary trees": ["- t> t>", "- t< t> t>", "- t<", "- t<"],
    "red-black trees": ["root b> b>", "black b< r> b>", "red r< b> b>", "nil b<", "nil b<", "nil r<"],
    "leaves agree with the root": [
        *("root s> s>", "a s< a>", "b s< b>"),
        *(
            vertex.replace("x", label)
            for label in "ab"
            for vertex in ("- x< x> x>", "- x< x>", "x x<", "x x<")
        ),
    ],
    "leaves at even depth": ["root o> o>", "- o< e>", "- o< e> e>", "- e< o>", "- e<", "- e<"],
    "rings of aabb": ["a 0< 1>", "a 1< 2>", "b 2< 3>", "b 3< 0>"],
    "rings with tails": ["- r< r>", "- r< r> t:tail>", "- t:tail< t:tail>", "end t:tail<"],
    "series-parallel": [
        "source s>",
        "a s< s>",
        "fork s< p:p> p:p>",
        "b p:p< p:p>",
        "join p:p< p:p< s>",
        "sink s<",
    ],
    "parallel paths of even length": ["pole o> o> o>", "- o< e>", "- e< o>", "end e< e< e<"],
}


def get_edge_label(port_name):
    return port_name.partition(":")[2] or None


def build_planted_grammar(vertices, directed):
    """Return the grammar of `vertices`, a value of PLANTED_GRAMMARS, in the encoding of `from_networkx`."""
    nodes, edges, hooks_by_port = {}, [], defaultdict(list)
    for node, (label, *ports) in enumerate(map(str.split, vertices)):
        nodes[node] = [(node, rank) for rank in range(len(ports))]
        for hook, port in zip(nodes[node], ports):
            hooks_by_port[port].append(hook)
        if label != NO_LABEL:
            nodes[node].append((node, "label"))
            nodes[label] = [label]
            edges.append(((node, "label"), label, ("node", label)))
    for port_name in sorted({port[:-1] for port in hooks_by_port}):
        label = get_edge_label(port_name)
        outgoing, incoming = port_name + ">", port_name + "<"
        if directed:
            edges += [
                (source, target, label)
                for source in hooks_by_port[outgoing]
                for target in hooks_by_port[incoming]
            ]
        else:
            nodes["middle", port_name] = [outgoing, incoming]
            edges += [
                (hook, port, ("end", label)) for port in (outgoing, incoming) for hook in hooks_by_port[port]
            ]
    return Network(nodes, dict(enumerate(edges)))


def sample_planted_pattern(rng, name, directed, min_vertex_count=1, max_vertex_count=40):
    """Return a random pattern of the grammar PLANTED_GRAMMARS[name], by rejection sampling on its size."""
    vertices = [vertex.split() for vertex in PLANTED_GRAMMARS[name]]
    closing_probability = CYCLE_CLOSING_PROBABILITY * (3 if "parallel" in name else "ring" in name)
    while True:
        graph = nx.MultiDiGraph() if directed else nx.MultiGraph()
        grow_graph(rng, graph, vertices, closing_probability, max_vertex_count)
        if min_vertex_count <= len(graph) <= max_vertex_count:
            return from_networkx(graph)


def grow_graph(rng, graph, vertices, closing_probability, max_vertex_count):
    """Join each open port to a new vertex or, with `closing_probability`, to a matching open port."""
    open_ports = []

    def add_vertex(label, *ports):
        vertex = len(graph)
        graph.add_node(vertex, **build_label_attributes(None if label == NO_LABEL else label))
        open_ports.extend((vertex, port) for port in ports)
        return vertex

    add_vertex(*vertices[0])
    while open_ports and len(graph) <= max_vertex_count:
        outgoing_indices = [index for index, (_, port) in enumerate(open_ports) if port.endswith(">")]
        vertex, port = open_ports.pop(rng.choice(outgoing_indices or [0]))
        port_name, is_outgoing = port[:-1], port.endswith(">")
        matching_port = port_name + ("<" if is_outgoing else ">")
        matching_indices = [
            index for index, (_, candidate) in enumerate(open_ports) if candidate == matching_port
        ]
        if matching_indices and rng.random() < closing_probability:
            neighbour, _ = open_ports.pop(rng.choice(matching_indices))
        else:
            neighbour = add_vertex(*rng.choice([ports for ports in vertices if matching_port in ports[1:]]))
            open_ports.remove((neighbour, matching_port))
        source, target = (vertex, neighbour) if is_outgoing else (neighbour, vertex)
        graph.add_edge(source, target, **build_label_attributes(get_edge_label(port_name)))
