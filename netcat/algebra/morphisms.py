"""Inverses, image factorisation and label maps."""

from collections.abc import Mapping
from typing import Any

from netcat.algebra.subnetworks import corestrict_homomorphism, image
from netcat.core.coercion import ArrowLike, GrammarLike, convert_to_homomorphism, convert_to_network
from netcat.core.errors import BadInput, UnknownName
from netcat.core.homomorphism import Homomorphism, build_homomorphism_unchecked, identity
from netcat.core.messages import format_value
from netcat.core.network import Network


def inverse(f: ArrowLike) -> Homomorphism:
    """Return the inverse of an isomorphism (Proposition 2).

    Args:
        f: A bijective homomorphism.
    """
    f = convert_to_homomorphism(f, "f")
    if not f.is_isomorphism:
        reason = "not surjective" if f.is_injective else "not injective on elements and labels"
        raise BadInput(f"f must be an isomorphism, got {f}, which is {reason}")
    return build_homomorphism_unchecked(f.cod, f.dom, *(index_map.argsort() for index_map in f.maps))


def image_factorisation(f: ArrowLike) -> tuple[Homomorphism, Homomorphism]:
    """Return the surjection onto the image of ``f``, and the image's inclusion (Proposition 3(b)).

    Args:
        f: A homomorphism, which is the composite of the two results.
    """
    f = convert_to_homomorphism(f, "f")
    image_inclusion = image(f)
    return corestrict_homomorphism(f, image_inclusion), image_inclusion


def relabel(network: GrammarLike, labels: Mapping[Any, Any]) -> Homomorphism:
    """Return the map onto the same network with new labels.

    Args:
        network: The domain.
        labels: The new label for each old one. An omitted label is unchanged, and several may merge.

    >>> relabel(Network({"n": [1, 2]}, {"e": (1, 2, "H")}), {"H": "V"}).cod
    Network(nodes={'n': (1, 2)}, edges={'e': (1, 2, 'V')})
    """
    network = convert_to_network(network, "network")
    if not isinstance(labels, Mapping):
        raise BadInput(f"labels must be a mapping from old labels to new, got {format_value(labels)}")
    if labels and network.labels and not any(label in labels for label in network.labels):
        raise UnknownName(
            f"labels must map at least one of {format_value(network.labels)}, got {format_value(labels)}"
        )
    new_labels = [labels.get(label, label) for label in network.labels]
    relabelled = Network.from_arrays(
        network.hook_counts, network.ends, network.label_indices, new_labels, *network.element_names
    )
    return build_homomorphism_unchecked(network, relabelled, *identity(network).maps)


def preserves_labels(f: Homomorphism) -> bool:
    """Return whether ``f`` maps every label to itself."""
    return tuple(f.labels.values()) == f.dom.labels
