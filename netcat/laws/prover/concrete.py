"""The interpretation of a theorem on real networks, with an array axis for each quantified variable."""

import operator
from collections.abc import Sequence
from functools import lru_cache, reduce
from math import isclose, log, prod
from typing import Any

import numpy as np

from netcat.core.errors import TooLarge
from netcat.core.network import Network
from netcat.laws.prover.interpreter import Interpreter, RawDomain, RawFunction, StepKind
from netcat.laws.prover.parameters import Parameter, bind_networks
from netcat.laws.prover.structures import ELEMENT_TYPES, Carrier, Domain, NetworkTerm
from netcat.laws.prover.wrapping import wrap_parameter
from netcat.laws.skipping import HypothesisNotMet

MAX_ASSIGNMENT_COUNT = 20_000_000  # for the variables of nested quantifiers
REAL_TOLERANCE = 1e-11


class ConcreteInterpreter(Interpreter):
    """Evaluates each step. A false hypothesis skips the case, and any other false step fails it."""

    def __init__(self) -> None:
        self.index_by_label: dict[Any, int] = {}
        self.assignment_count = 1
        self.networks: dict[str, NetworkTerm] = {}

    def bind_parameters(self, parameters: Sequence[Parameter], values: Sequence[Any]) -> list[Any]:
        """Return the terms that stand for ``values``."""
        networks = bind_networks(parameters, values)
        self.networks = {name: self._bind_network(name, network) for name, network in networks.items()}
        return [
            wrap_parameter(parameter, _encode_value(parameter, value, networks), self.networks)
            for parameter, value in zip(parameters, values)
        ]

    def _bind_network(self, name: str, network: Network) -> NetworkTerm:
        labels = np.array([self.encode_label(label) for label in network.labels], np.intp)[
            network.label_indices
        ]
        arrays = network.node_of_hook, network.ends[:, 0], network.ends[:, 1], labels
        sizes = dict(zip(ELEMENT_TYPES, network.element_counts))
        carrier = Carrier(name, sizes, *(array.__getitem__ for array in arrays))
        return NetworkTerm(*(Domain(carrier, part, _contains_every_index) for part in ELEMENT_TYPES))

    def conjoin(self, values: Sequence[Any]) -> Any:
        return reduce(operator.and_, values) if values else np.True_

    def negate(self, value: Any) -> Any:
        return ~value

    def imply(self, premise: Any, conclusion: Any) -> Any:
        return ~premise | conclusion

    def quantify_universally(self, domains: Sequence[RawDomain], body: RawFunction) -> Any:
        def evaluate_guarded_body(*variables: Any) -> Any:
            members = [domain.contains(variable) for domain, variable in zip(domains, variables)]
            return self.imply(self.conjoin(members), body(*variables))

        sizes = tuple([domain.sort for domain in domains])
        if 0 in sizes:
            return np.True_
        is_restricted = any(domain.contains is not _contains_every_index for domain in domains)
        table = self._tabulate(sizes, evaluate_guarded_body if is_restricted else body)
        if not self.depth:
            return np.bool(np.count_nonzero(table) == table.size)
        # A table with few axes does not depend on the variables of the missing ones.
        return np.logical_and.reduce(table, axis=tuple(range(table.ndim - self.depth)))

    def _tabulate(self, sizes: tuple[int, ...], body: RawFunction) -> Any:
        """Return ``body`` of all indices below ``sizes``. Each variable adds a leading axis, in turn."""
        depth, assignment_count = self.depth, self.assignment_count
        count = assignment_count * prod(sizes)
        if count > MAX_ASSIGNMENT_COUNT:
            raise TooLarge(f"a formula has {count:,} assignments; the limit is {MAX_ASSIGNMENT_COUNT:,}")
        self.depth += len(sizes)
        self.assignment_count = count
        try:
            return body(*_build_variables(sizes, depth))
        finally:
            self.depth, self.assignment_count = depth, assignment_count

    def encode_label(self, label: Any) -> int:
        return self.index_by_label.setdefault(label, len(self.index_by_label))

    def choose_function(
        self, name: str, domain: RawDomain, codomain: RawDomain, body: RawFunction
    ) -> RawFunction:
        if not domain.sort or not codomain.sort:
            return np.zeros(domain.sort, np.intp).__getitem__
        table = self._tabulate((domain.sort, codomain.sort), lambda x, y: codomain.contains(y) & body(x, y))
        return np.broadcast_to(table, (codomain.sort, domain.sort)).argmax(axis=0).__getitem__

    def name_predicate(self, name: str, domains: Sequence[RawDomain], body: RawFunction) -> RawFunction:
        sizes = tuple(domain.sort for domain in domains)
        table = np.broadcast_to(self._tabulate(sizes, body) if all(sizes) else False, sizes[::-1])
        return lambda *indices: table[indices[::-1]]

    def compare_reals(self, left: Any, right: Any) -> Any:
        return np.bool(left <= right or isclose(left, right, rel_tol=REAL_TOLERANCE, abs_tol=REAL_TOLERANCE))

    def compute_logarithm(self, value: Any) -> float:
        return log(value) if value > 0 else 0.0

    def record_step(
        self, kind: StepKind, name: str, clause: str, value: Any, using: Sequence[str] | None = None
    ) -> None:
        if value:
            return
        if kind == StepKind.HYPOTHESIS:
            raise HypothesisNotMet
        details = ": ".join(filter(None, [name, clause.replace("_", " ")]))
        raise AssertionError(f"a {kind} is false" + (f": {details}" if details else ""))


@lru_cache(1024)
def _build_variables(sizes: tuple[int, ...], depth: int) -> list[Any]:
    """Return the indices below each of ``sizes``, each along a new axis before the first ``depth``."""
    return [np.arange(size).reshape(size, *[1] * (depth + index)) for index, size in enumerate(sizes)]


def _contains_every_index(_: Any) -> Any:
    return np.True_


def _encode_value(parameter: Parameter, value: Any, networks: dict[str, Network]) -> Any:
    """Return the raw form of ``value``, as ``wrap_parameter`` takes it."""
    columns = [
        networks[name].element_names[ELEMENT_TYPES.index(part)]
        for name, part in zip(parameter.networks, parameter.element_types)
    ]
    match parameter.kind:
        case "homomorphism" | "function":
            return [array.__getitem__ for array in value.maps]
        case "element":
            return np.intp(columns[0].index(value, parameter.element_types[0]))
        case "relation":
            table = np.zeros([len(names) for names in columns], bool)
            rows = [(name,) for name in value] if len(columns) == 1 else list(value)
            if rows:
                table[tuple(names.find_indices(column) for names, column in zip(columns, zip(*rows)))] = True
            return lambda *indices: table[indices]
        case "bool":
            return np.bool(value)
        case "real":
            return float(value)
    return None
