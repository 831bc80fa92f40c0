"""A finite model finder for theorems about networks. It grounds their formulas for a SAT solver.

A raw value holds an array of literals, with a leading axis for each quantified variable. That of an element
or a label has one more axis, last, along which exactly one literal is true.
"""

from functools import cache, reduce
from itertools import combinations, count
from typing import NamedTuple

import numpy as np
from pysat.solvers import Solver

from netcat.laws.prover.interpreter import ACTIVE_INTERPRETER, Interpreter, StepKind
from netcat.laws.prover.parameters import list_network_names
from netcat.laws.prover.structures import ELEMENT_TYPES, Carrier, Domain, NetworkTerm
from netcat.laws.prover.wrapping import record_axioms, wrap_parameter

TRUE, FALSE = 1, -1
LABEL_COUNT = 2


class Premise(NamedTuple):
    kind: StepKind
    name: str
    clause: str
    literal: int


class Truth:
    def __init__(self, literals):
        self.literals = np.asarray(literals, object)

    def __eq__(self, other):
        left, right = self.literals, other.literals
        grounder = ACTIVE_INTERPRETER.get()
        return Truth(grounder.or_gate(grounder.and_gate(left, right), grounder.and_gate(-left, -right)))


class OneHot:
    def __init__(self, literals):
        self.literals = literals

    def __eq__(self, other):
        grounder = ACTIVE_INTERPRETER.get()
        return Truth(-grounder.and_gate.reduce(-grounder.and_gate(self.literals, other.literals), axis=-1))


class CountermodelFinder(Interpreter):
    """Grounds `theorem` on networks with at most `sizes` nodes, hooks and edges."""

    def __init__(self, theorem, sizes):
        self.sizes = dict(zip(ELEMENT_TYPES, sizes))
        self.solver = Solver("cadical195", bootstrap_with=[[TRUE]])
        self.variables = count(2)
        self.and_gate = np.frompyfunc(cache(self.add_and_gate), 2, 1)
        self.premises = []
        self.goals = []
        with ACTIVE_INTERPRETER.set(self):
            networks = {name: self.declare_network(name) for name in list_network_names(theorem.parameters)}
            terms = [wrap_parameter(x, self.declare_value(x), networks) for x in theorem.parameters]
            record_axioms(theorem.parameters, terms, networks)
            theorem.function(**{parameter.name: term for parameter, term in zip(theorem.parameters, terms)})
        self.solver.add_clause([-goal for goal in self.goals])

    def has_countermodel(self, without=None):
        """Return whether a lemma or conclusion can be false, if all premises but `without` are true."""
        kept = [premise.literal for premise in self.premises if without not in (premise.name, premise.clause)]
        return self.solver.solve(kept)

    def add_and_gate(self, left, right):
        if FALSE in (left, right) or left == -right:
            return FALSE
        if left in (TRUE, right):
            return right
        if right == TRUE:
            return left
        output = next(self.variables)
        self.solver.append_formula([[-output, left], [-output, right], [output, -left, -right]])
        return output

    def or_gate(self, left, right):
        return -self.and_gate(-left, -right)

    def create_literals(self, *shape):
        return np.fromiter(self.variables, object, np.prod(shape)).reshape(shape)

    def look_up(self, table, arguments):
        """Return the row of `table` at the indices `arguments`."""
        rows = [
            reduce(
                self.and_gate, (x.literals[..., i, None] for x, i in zip(arguments, indices)), table[indices]
            )
            for indices in np.ndindex(table.shape[:-1])
        ]
        return reduce(self.or_gate, rows)

    def build_predicate(self, table):
        return lambda *arguments: Truth(self.look_up(table[..., None], arguments)[..., 0])

    def declare_function(self, domain_size, codomain_size):
        table = self.create_literals(domain_size, codomain_size)
        for row in table.tolist():
            self.solver.append_formula([row, *([-x, -y] for x, y in combinations(row, 2))])
        return lambda argument: OneHot(self.look_up(table, [argument]))

    def declare_network(self, name):
        node_count, hook_count, edge_count = self.sizes.values()
        shapes = (hook_count, node_count), *[(edge_count, hook_count)] * 2, (edge_count, LABEL_COUNT)
        carrier = Carrier(name, self.sizes, *(self.declare_function(*shape) for shape in shapes))
        return NetworkTerm(
            *(
                Domain(carrier, part, self.build_predicate(self.create_literals(size)))
                for part, size in self.sizes.items()
            )
        )

    def declare_value(self, parameter):
        if parameter.kind == "relation":
            return self.build_predicate(self.create_literals(*map(self.sizes.get, parameter.element_types)))
        assert parameter.kind in ("homomorphism", "function"), parameter
        return [self.declare_function(size, size) for size in self.sizes.values()]

    def conjoin(self, values):
        return Truth(reduce(self.and_gate, (value.literals for value in values), TRUE))

    def negate(self, value):
        return Truth(-value.literals)

    def tabulate(self, domains, body):
        """Return the literals of `body`, with a leading axis for each of `domains`, the last one first."""
        variables = []
        for domain in domains:
            one_hot_rows = np.where(np.eye(domain.sort, dtype=bool), TRUE, FALSE).astype(object)
            variables.append(OneHot(one_hot_rows.reshape(domain.sort, *[1] * self.depth, domain.sort)))
            self.depth += 1
        literals = np.array(body(*variables).literals, ndmin=self.depth)
        self.depth -= len(domains)
        return literals

    def quantify_universally(self, domains, body):
        def is_not_counterexample(*variables):
            members = [domain.contains(variable) for domain, variable in zip(domains, variables)]
            return self.negate(self.conjoin([*members, self.negate(body(*variables))]))

        literals = self.tabulate(domains, is_not_counterexample)
        for _ in domains:
            literals = self.and_gate.reduce(literals, axis=0)
        return Truth(literals)

    def choose_function(self, name, domain, codomain, body):
        function = self.declare_function(domain.sort, codomain.sort)
        specification = self.quantify_universally(
            [domain], lambda x: self.conjoin([codomain.contains(function(x)), body(x, function(x))])
        )
        self.solver.add_clause(
            [-self.goals[-1], specification.literals.item()]
        )  # That goal is its existence.
        return function

    def name_predicate(self, name, domains, body):
        shape = [domain.sort for domain in reversed(domains)]
        return self.build_predicate(np.broadcast_to(self.tabulate(domains, body), shape).T)

    def record_step(self, kind, name, clause, value, using=None):
        if kind in (StepKind.LEMMA, StepKind.CONCLUSION):
            self.goals.append(value.literals.item())
        else:
            self.premises.append(Premise(kind, name, clause, value.literals.item()))

    def encode_label(self, label):
        raise NotImplementedError("constant labels are not grounded")

    def compare_reals(self, left, right):
        raise NotImplementedError("real numbers are not grounded")

    def compute_logarithm(self, value):
        raise NotImplementedError("real numbers are not grounded")
