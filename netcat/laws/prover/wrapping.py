"""The terms that a theorem's function receives, built from the raw values of either interpreter."""

from collections.abc import Mapping, Sequence
from typing import Any

from netcat.laws.prover.arithmetic import RealTerm
from netcat.laws.prover.definitions import is_homomorphism, is_network
from netcat.laws.prover.formulas import Formula
from netcat.laws.prover.interpreter import StepKind
from netcat.laws.prover.parameters import Parameter
from netcat.laws.prover.steps import record_step
from netcat.laws.prover.structures import (
    ELEMENT_TYPES,
    MapTerm,
    NetworkTerm,
    wrap_function,
    wrap_predicate,
)


def wrap_parameter(parameter: Parameter, raw: Any, networks: Mapping[str, NetworkTerm]) -> Any:
    """Return the term for ``parameter``.

    Args:
        parameter: The parameter.
        raw: For a map, its three raw functions. For a relation, a raw predicate. Otherwise a raw value.
        networks: The term of each named network.
    """
    domains = [
        networks[name].get_domain(part) for name, part in zip(parameter.networks, parameter.element_types)
    ]

    match parameter.kind:
        case "network":
            return networks[parameter.name]
        case "element":
            return domains[0].wrap_element(raw)
        case "relation":
            return wrap_predicate(raw, domains, parameter.name)
        case "real":
            return RealTerm(raw)
        case "bool":
            return Formula(raw)
    dom, cod = (networks[name] for name in parameter.networks)
    functions = [
        wrap_function(function, dom.get_domain(part), cod.get_domain(part))
        for function, part in zip(raw, ELEMENT_TYPES)
    ]
    return MapTerm(dom, cod, *functions)


def record_axioms(
    parameters: Sequence[Parameter], terms: Sequence[Any], networks: Mapping[str, NetworkTerm]
) -> None:
    """State what the types of ``parameters`` say about ``terms``."""
    for name, network in networks.items():
        record_step(StepKind.AXIOM, is_network(network), f"{name} is a network")
    for parameter, term in zip(parameters, terms):
        if parameter.kind == "homomorphism":
            record_step(StepKind.AXIOM, is_homomorphism(term), f"{parameter.name} is a homomorphism")
        elif parameter.kind == "element":
            domain = networks[parameter.networks[0]].get_domain(term.element_type)
            record_step(StepKind.AXIOM, domain.contains(term), f"{parameter.name} is an element")
