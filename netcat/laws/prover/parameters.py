"""The types of a theorem's parameters, and the generator of cases that follows from them."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import islice, product
from typing import Any, Literal

import attrs

from netcat.core.errors import BadInput
from netcat.core.homomorphism import Homomorphism
from netcat.core.messages import format_value
from netcat.core.network import Network
from netcat.laws.prover.structures import ElementType
from netcat.parsing.search import homomorphisms
from netcat.strategies.choices import Choices

_NAME = r"([^\W\d][\w']*)"
_ARROW_PATTERN = re.compile(rf"{_NAME} *(->|~>) *{_NAME}")
_ELEMENT_PATTERN = re.compile(rf"(node|hook|edge) +of +{_NAME}")
TYPE_SYNTAX = '"network", "A -> B", "edge of A", "{node of A}", "{edge of A, hook of A}", "real" or "bool"'


@attrs.frozen
class Parameter:
    """A parameter of a theorem.

    Attributes:
        name: Its name.
        kind: Its type. A "function" is a map that is not assumed to be a homomorphism.
        networks: The network's own name, a map's domain and codomain, or the network of each element.
        element_types: The type of an element, or of each column of a relation.
    """

    name: str
    kind: Literal["network", "homomorphism", "function", "element", "relation", "real", "bool"]
    networks: tuple[str, ...] = ()
    element_types: tuple[ElementType, ...] = ()


def parse_parameter(name: str, text: object) -> Parameter:
    """Return the parameter ``name``, whose type is written ``text``."""
    text = text.strip() if isinstance(text, str) else text
    if text == "network":
        return Parameter(name, "network", (name,))
    if text == "real" or text == "bool":
        return Parameter(name, "real" if text == "real" else "bool")
    if isinstance(text, str):
        if arrow := _ARROW_PATTERN.fullmatch(text):
            return Parameter(name, "homomorphism" if arrow[2] == "->" else "function", (arrow[1], arrow[3]))
        is_relation = text.startswith("{") and text.endswith("}")
        columns: list[Any] = [
            _ELEMENT_PATTERN.fullmatch(part.strip())
            for part in (text[1:-1].split(",") if is_relation else [text])
        ]
        if all(columns):
            element_types, networks = zip(*(column.groups() for column in columns))
            return Parameter(name, "relation" if is_relation else "element", networks, element_types)
    raise BadInput(f"the type of {name} must be written like {TYPE_SYNTAX}; got {format_value(text)}")


def list_network_names(parameters: Sequence[Parameter]) -> list[str]:
    """Return the networks that are parameters or ends of maps. Raise if an element belongs to another."""
    names = [name for parameter in parameters if not parameter.element_types for name in parameter.networks]
    for parameter in parameters:
        for name in set(parameter.networks) - set(names):
            raise BadInput(
                f"the type of {parameter.name} mentions {name}, which is no network or end of a map"
            )
    return list(dict.fromkeys(names))


def bind_networks(parameters: Sequence[Parameter], values: Sequence[Any]) -> dict[str, Network]:
    """Return the network that each name stands for, when ``parameters`` have ``values``."""
    networks: dict[str, Network] = {}
    for parameter, value in zip(parameters, values):
        if parameter.networks and not parameter.element_types:
            expected_type = Network if parameter.kind == "network" else Homomorphism
            if not isinstance(value, expected_type):
                raise BadInput(
                    f"{parameter.name} must be a {expected_type.__name__}, got {format_value(value)}"
                )
            ends = [value] if isinstance(value, Network) else [value.dom, value.cod]
            for name, network in zip(parameter.networks, ends):
                if networks.setdefault(name, network) != network:
                    raise BadInput(
                        f"{parameter.name} and an earlier parameter disagree on the network {name}"
                    )
    return networks


def build_generator(parameters: Sequence[Parameter]) -> Callable[[Choices], Any]:
    """Return a generator of cases for ``parameters``: a tuple of values, or the value if there is one."""

    def generate_case(choose: Choices) -> Any:
        networks: dict[str, Network] = {}
        values = {}
        for parameter in sorted(parameters, key=lambda parameter: bool(parameter.element_types)):
            values[parameter.name] = _choose_value(choose, parameter, networks)
        case = tuple(values[parameter.name] for parameter in parameters)
        return case[0] if len(case) == 1 else case

    return generate_case


def _choose_value(choose: Choices, parameter: Parameter, networks: dict[str, Network]) -> Any:
    """Return a value for ``parameter``, and add to ``networks`` those that it determines."""

    def choose_network(name: str) -> Network:
        if name not in networks:
            networks[name] = choose.network() if networks else choose.grammar()
        return networks[name]

    match parameter.kind:
        case "network":
            return choose_network(parameter.name)
        case "real":
            return choose.one_of([0, 1, 2, -1, 0.5, 3, -2.5, 100])
        case "bool":
            return bool(choose.below(2))
        case "element":
            return choose.one_of(_list_columns(parameter, networks)[0])
        case "relation":
            columns = _list_columns(parameter, networks)
            return set(choose.few_of(columns[0] if len(columns) == 1 else product(*columns)))
    dom_name, cod_name = parameter.networks
    if dom_name in networks and cod_name not in networks:
        f = choose.out_of(networks[dom_name])
    else:
        cod = choose_network(cod_name)
        if dom_name in networks:
            f = choose.one_of(islice(homomorphisms(networks[dom_name], cod), 12))
        else:
            f = choose.parse(cod) if choose.below(2) else choose.into(cod)
    networks.update({dom_name: f.dom, cod_name: f.cod})
    return f


def _list_columns(parameter: Parameter, networks: Mapping[str, Network]) -> list[list[Any]]:
    return [
        list(getattr(networks[name], f"{part}s"))
        for name, part in zip(parameter.networks, parameter.element_types)
    ]
