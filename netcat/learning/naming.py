"""Short names for learnt grammars, as in the paper's figures: nodes a, b, ..., hooks a.0, edges e0."""

from collections.abc import Container, Iterator
from itertools import count, islice, product
from string import ascii_lowercase

from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked
from netcat.core.names import Name
from netcat.core.network import Network


def generate_letter_names(excluded_names: Container[Name] = ()) -> Iterator[str]:
    """Yield a to z, then aa, ab and so on, skipping `excluded_names`."""
    for length in count(1):
        for letters in product(ascii_lowercase, repeat=length):
            name = "".join(letters)
            if name not in excluded_names:
                yield name


def assign_short_names(grammar: Network, node_names: list[str] | None = None) -> Network:
    """Return `grammar` with `node_names` (by default, letters), and hooks and edges named to match."""
    if node_names is None:
        node_names = list(islice(generate_letter_names(), grammar.node_count))
    hook_names = [
        f"{node_name}.{rank}"
        for node_name, hook_count in zip(node_names, grammar.hook_counts.tolist())
        for rank in range(hook_count)
    ]
    return grammar.renamed(node_names, hook_names, [f"e{index}" for index in range(grammar.edge_count)])


def assign_letter_names(r: Homomorphism) -> Homomorphism:
    """Rename `r.dom` so that each node's first copy keeps its name and the others get unused letters."""
    new_names = generate_letter_names(r.cod.node_names)
    available_names = set(r.cod.node_names)
    node_names = []
    for name in r.cod.node_names.take(r.node_map):
        node_names.append(name if name in available_names and isinstance(name, str) else next(new_names))
        available_names.discard(name)
    return build_homomorphism_unchecked(assign_short_names(r.dom, node_names), r.cod, *r.maps)
