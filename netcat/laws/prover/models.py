"""The search for a small finite model of Z3 formulas, and its conversion to real networks."""

from collections.abc import Iterator, Sequence
from itertools import count, product
from string import ascii_lowercase
from typing import Any

lazy import z3

from netcat.core.errors import NetcatError
from netcat.core.homomorphism import Homomorphism
from netcat.core.network import Network
from netcat.laws.prover.interpreter import RawFunction
from netcat.laws.prover.parameters import Parameter
from netcat.laws.prover.solver import DEFAULT_RESOURCE_LIMIT, find_model
from netcat.laws.prover.structures import ELEMENT_TYPES, ElementType, NetworkTerm
from netcat.laws.prover.symbolic import SymbolicInterpreter

# The maximum numbers of nodes, hooks and edges of each network, in the order in which they are tried.
MODEL_SIZES = (1, 1, 1), (1, 2, 1), (2, 2, 1), (2, 2, 2), (2, 4, 2), (3, 4, 3), (3, 6, 4), (5, 10, 6)


def iterate_small_cases(
    interpreter: SymbolicInterpreter,
    parameters: Sequence[Parameter],
    formulas: Sequence[Any],
    resource_limit: int = DEFAULT_RESOURCE_LIMIT,
    minimise: bool = True,
) -> Iterator[tuple[Any, ...]]:
    """Yield values of ``parameters`` that satisfy ``formulas``: at most one case for each model size.

    Args:
        interpreter: The interpreter that declared ``parameters``.
        parameters: The parameters.
        formulas: Z3 formulas. They must include the axioms of the parameters.
        resource_limit: Z3's rlimit for each size.
        minimise: Whether to remove the elements that a model does not need.
    """
    keys = list(product(interpreter.networks, ELEMENT_TYPES))
    for sizes in MODEL_SIZES if interpreter.networks else MODEL_SIZES[:1]:
        constants = {}
        constraints = list(formulas)
        for name, part in keys:
            sort = interpreter.networks[name].get_domain(part).raw.sort
            size = sizes[ELEMENT_TYPES.index(part)]
            constants[name, part] = [z3.Const(f"{sort}.{index}", sort) for index in range(size)]
            constraints.append(_limit_values(sort, lambda _: True, constants[name, part]))
        model = find_model(constraints, resource_limit)
        if model is None:
            continue
        # Remove elements, one domain at a time, for as long as a model remains.
        for name, part in keys if minimise else ():
            sort, contains = interpreter.networks[name].get_domain(part).raw
            for size in reversed(range(len(constants[name, part]))):
                limit = _limit_values(sort, contains, constants[name, part][:size])
                smaller_model = find_model([*constraints, limit], resource_limit)
                if smaller_model is None:
                    break
                model = smaller_model
                constraints.append(limit)
        try:
            reader = _ModelReader(model, interpreter, constants)
            case = tuple(map(reader.read_value, parameters))
        except NetcatError, KeyError:  # A parameter of type "~>" need not be a homomorphism in the model.
            continue
        yield case


def _limit_values(sort: Any, predicate: RawFunction, constants: Sequence[Any]) -> Any:
    """Return the statement that each value of ``sort`` with ``predicate`` is one of ``constants``."""
    x = z3.Const("x", sort)
    return z3.ForAll(x, z3.Implies(predicate(x), z3.Or([x == constant for constant in constants])))


class _ModelReader:
    """Reads networks, maps and elements from a finite model."""

    def __init__(self, model: Any, interpreter: SymbolicInterpreter, constants: dict[Any, list[Any]]) -> None:
        self.model = model
        self.interpreter = interpreter
        self.label_by_code = dict(enumerate(interpreter.labels))
        # For each network and element type: a constant for each element, and each element's name.
        self.members: dict[tuple[str, ElementType], list[Any]] = {}
        self.names: dict[tuple[str, ElementType], dict[str, str]] = {}
        for (name, part), candidates in constants.items():
            contains = interpreter.networks[name].get_domain(part).has_raw_member
            by_value = {
                str(self._evaluate(x)): x for x in candidates if z3.is_true(self._evaluate(contains(x)))
            }
            self.members[name, part] = list(by_value.values())
            self.names[name, part] = {value: f"{part[0]}{index}" for index, value in enumerate(by_value)}
        self.networks = {name: self._read_network(name, term) for name, term in interpreter.networks.items()}

    def _evaluate(self, term: Any) -> Any:
        return self.model.eval(term, model_completion=True)

    def _read_name(self, network: str, part: ElementType, term: Any) -> str:
        return self.names[network, part][str(self._evaluate(term))]

    def _read_label(self, term: Any) -> Any:
        code = self._evaluate(term).as_long()
        if code not in self.label_by_code:
            candidates = (f"{letter}{cycle or ''}" for cycle in count() for letter in ascii_lowercase)
            self.label_by_code[code] = next(
                label for label in candidates if label not in self.label_by_code.values()
            )
        return self.label_by_code[code]

    def _read_network(self, name: str, term: NetworkTerm) -> Network:
        carrier = term.nodes.carrier
        nodes: dict[str, list[str]] = {node: [] for node in self.names[name, "node"].values()}
        for hook in self.members[name, "hook"]:
            nodes[self._read_name(name, "node", carrier.node_of_hook(hook))].append(
                self._read_name(name, "hook", hook)
            )
        edges = {
            self._read_name(name, "edge", edge): (
                self._read_name(name, "hook", carrier.first(edge)),
                self._read_name(name, "hook", carrier.second(edge)),
                self._read_label(carrier.label(edge)),
            )
            for edge in self.members[name, "edge"]
        }
        return Network(nodes, edges)

    def read_value(self, parameter: Parameter) -> Any:
        """Return the real value of ``parameter``."""
        raw = self.interpreter.raw_values[parameter.name]
        columns = list(zip(parameter.networks, parameter.element_types))
        match parameter.kind:
            case "network":
                return self.networks[parameter.name]
            case "element":
                return self._read_name(*columns[0], raw)
            case "relation":
                rows = product(*(self.members[column] for column in columns))
                named_rows = [
                    tuple(self._read_name(*column, x) for column, x in zip(columns, row))
                    for row in rows
                    if z3.is_true(self._evaluate(raw(*row)))
                ]
                return {row[0] if len(row) == 1 else row for row in named_rows}
            case "bool":
                return z3.is_true(self._evaluate(raw))
            case "real":
                value = self._evaluate(raw)
                return float((value.approx(20) if z3.is_algebraic_value(value) else value).as_fraction())
        dom_name, cod_name = parameter.networks
        dom, cod = self.networks[dom_name], self.networks[cod_name]
        nodes, hooks, edges = (
            {
                self._read_name(dom_name, part, x): self._read_name(cod_name, part, function(x))
                for x in self.members[dom_name, part]
            }
            for part, function in zip(ELEMENT_TYPES, raw)
        )
        labels = {dom.edges[edge][2]: cod.edges[image][2] for edge, image in edges.items()}
        return Homomorphism(dom, cod, nodes, hooks, edges, labels)
