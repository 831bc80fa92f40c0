"""Flows: the solutions of ``matrix @ x == 0`` with ``x >= 0``, in exact integers.

A floating-point solver proposes a solution, and integer arithmetic verifies it. The smallest flow can be
exponentially large, so an exact simplex method decides whenever verification fails.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any
lazy from fractions import Fraction

import attrs
import numpy as np
lazy from scipy.optimize import linprog, milp
lazy from scipy.sparse import csr_array, hstack, vstack

from netcat.core.arrays import BoolArray, FloatArray, IntArray, build_mask
from netcat.core.budget import SearchBudget
from netcat.language.flows.config import DEFAULT_FLOW_CONFIG, FlowConfig
from netcat.language.flows.exact_simplex import solve_exact_flow
lazy from netcat.language.flows.certification import SupportCandidate, estimate_support_by_scaling

MAX_UNREDUCED_FLOW_TOTAL = 300  # a smaller integer flow is searched for only above this
MAX_BRANCH_NODE_COUNT = 50  # in that search
MAX_SEARCHED_WEIGHT = 20  # of one unknown in that search
BRANCH_NODE_COST = 6  # its steps for each node, row and non-zero coefficient
MAX_COMMON_DENOMINATOR = 10**9
MIN_RELATIVE_WEIGHT = 1e-100  # keeps a weight of an exponentially large flow from underflowing
ITERATION_LIMIT_STATUS = 1  # of `linprog`


@attrs.frozen(eq=False)
class FlowEquations:
    """Homogeneous linear equations, as terms: unknown ``columns[i]`` occurs in ``rows[i]`` with ``signs[i]``.

    A ``target_mask`` argument has shape (unknown_count,), and selects the unknowns of interest.
    """

    rows: IntArray
    columns: IntArray
    signs: IntArray
    unknown_count: int
    config: FlowConfig = DEFAULT_FLOW_CONFIG

    @classmethod
    def build_from_incidence(
        cls,
        edge_hooks: IntArray,
        node_of_hook: IntArray,
        node_count: int,
        config: FlowConfig = DEFAULT_FLOW_CONFIG,
    ) -> FlowEquations:
        """Return the equations that equate the total weight of each hook's edges with its node's weight.

        The unknowns are the edges, and then the nodes.

        Args:
            edge_hooks: The hooks that each edge counts towards, shape (edge_count, hooks_per_edge).
            node_of_hook: The node of each hook.
            node_count: The number of nodes.
            config: The solver's thresholds and budgets.
        """
        edge_count, hooks_per_edge = edge_hooks.shape
        rows = np.concatenate([edge_hooks.ravel(), np.arange(len(node_of_hook))])
        columns = np.concatenate([np.arange(edge_count).repeat(hooks_per_edge), edge_count + node_of_hook])
        signs = np.repeat([1, -1], [edge_hooks.size, len(node_of_hook)])
        return cls(rows, columns, signs, edge_count + node_count, config)

    @property
    def equation_count(self) -> int:
        """The number of equations."""
        return int(self.rows.max(initial=-1)) + 1

    @cached_property
    def matrix(self) -> Any:
        """The coefficients, as a sparse integer matrix."""
        shape = (self.equation_count, self.unknown_count)
        return csr_array((self.signs.astype(np.int64), (self.rows, self.columns)), shape)

    @property
    def _uses_floating_point(self) -> bool:
        return self.unknown_count > self.config.exact_solver_max_unknowns

    def compute_support(self) -> BoolArray:
        """Return the mask of the unknowns that are positive in some flow."""
        return self.compute_positive_flow() > 0

    def compute_positive_flow(self) -> FloatArray:
        """Return a floating-point approximation of a flow whose support is exactly the maximal one."""
        for candidate in self._generate_candidates():
            if candidate.verify_dual_certificate() and candidate.verify_primal_certificate():
                return np.where(candidate.support, candidate.flow, 0.0)
        flow = self._solve_exactly(np.ones(self.unknown_count, bool)).tolist()
        scale = max(flow, default=1)
        return np.array([max(weight / scale, MIN_RELATIVE_WEIGHT) if weight else 0.0 for weight in flow])

    def has_flow_through(self, target_mask: BoolArray) -> bool:
        """Return whether some target is positive in some flow. Either answer needs only one certificate."""
        if self._uses_floating_point and self.propose_support(target_mask) is not None:
            return True
        for candidate in self._generate_candidates():
            if candidate.support[target_mask].any():
                if candidate.verify_primal_certificate():
                    return True
            elif candidate.verify_dual_certificate():
                return False
        return bool(self._solve_exactly(target_mask)[target_mask].any())

    def find_flow(self, target_mask: BoolArray) -> IntArray | None:
        """Return a small flow, as Python integers, in which some target is positive; or None."""
        if not target_mask.any():
            return None
        if self._uses_floating_point:
            flow = self.propose_flow(target_mask)
            if flow is not None:
                return flow
        elif np.count_nonzero(target_mask) == 1:  # One solution both decides and gives the flow.
            flow = self._solve_exactly(target_mask)
            return flow if flow[target_mask].any() else None
        if not self.has_flow_through(target_mask):
            return None
        first_target = (target_mask & self.compute_support()).argmax()
        return self._solve_exactly(build_mask(self.unknown_count, [first_target]))

    def propose_support(self, target_mask: BoolArray) -> BoolArray | None:
        """Return the verified support of one sparse flow through a target. None is inconclusive."""
        solution = self._minimise_total_weight(target_mask)
        if solution is None:
            return None
        support = solution.x > 1e-9
        scaled_flow = solution.x / solution.x[support].min()
        candidate = SupportCandidate(self.matrix, support, scaled_flow, config=self.config)
        return support if candidate.verify_primal_certificate() and support[target_mask].any() else None

    def propose_flow(self, target_mask: BoolArray) -> IntArray | None:
        """Return a verified flow through a target, found in floating point. None is inconclusive.

        The minimal fractional flow can have a large denominator. An integer programme is then tried too.
        """
        solution = self._minimise_total_weight(target_mask)
        if solution is None:
            return None
        scaled_flow = _scale_to_integers(solution.x)
        proposals = [scaled_flow]
        if scaled_flow is None or scaled_flow.sum() > max(MAX_UNREDUCED_FLOW_TOTAL, 4 * solution.fun):
            proposals.append(self._search_integer_flow(target_mask))
        flows = [
            flow.astype(object)
            for flow in proposals
            if flow is not None and flow.min() >= 0 and flow[target_mask].any()
            if not (self.matrix @ flow).any()
        ]
        return min(flows, key=sum, default=None)

    def _append_target_row(self, target_mask: BoolArray) -> Any:
        """Return ``matrix`` with one more row, which sums the targets."""
        return vstack([self.matrix, csr_array(target_mask[None, :].astype(float))])

    def _minimise_total_weight(self, target_mask: BoolArray) -> Any:
        """Solve the linear programme for the minimal flow whose targets sum to 1."""
        totals = build_mask(self.equation_count + 1, [-1]).astype(float)
        costs = np.ones(self.unknown_count)
        return self._solve_linear_programme(costs, self._append_target_row(target_mask), totals, (0, None))

    def _generate_candidates(self) -> Iterator[SupportCandidate]:
        """Estimate the maximal support: by scaling if the system is large, then by a linear programme."""
        if not self._uses_floating_point:
            return
        count = self.unknown_count
        if count > self.config.scaling_min_unknowns:
            candidate = estimate_support_by_scaling(self.matrix, self.config)
            if candidate is not None:
                yield candidate
        # Maximise the sum of min(x, 1): each unknown is the sum of a part in [0, 1] and an unbounded part.
        costs = np.repeat([-1, 0], count)
        bounds = np.repeat([[0, 1], [0, np.inf]], count, axis=0)
        totals = np.zeros(self.equation_count)
        solution = self._solve_linear_programme(costs, hstack([self.matrix, self.matrix]), totals, bounds)
        if solution is not None:
            flow = solution.x[:count] + solution.x[count:]
            yield SupportCandidate(self.matrix, flow > 0.5, flow, -solution.eqlin.marginals, self.config)

    def _solve_exactly(self, target_mask: BoolArray) -> IntArray:
        entries = zip(self.rows.tolist(), self.columns.tolist(), self.signs.tolist())
        return solve_exact_flow(entries, self.equation_count, target_mask, self.config.max_exact_steps)

    def _solve_linear_programme(self, costs: Any, matrix: Any, totals: Any, bounds: Any) -> Any:
        """Return the result of ``linprog``, or None if it found no optimum."""
        max_steps = self.config.max_simplex_steps
        options = {"maxiter": min(max_steps // max(matrix.nnz, 1), np.iinfo(np.int32).max)}
        result = linprog(costs, A_eq=matrix, b_eq=totals, bounds=bounds, method="highs-ds", options=options)
        if result.status == ITERATION_LIMIT_STATUS:
            activity = f"a linear programme in {len(costs):,} unknowns"
            raise SearchBudget(max_steps, activity=activity).build_error()
        return result if result.success else None

    def _search_integer_flow(self, target_mask: BoolArray) -> IntArray | None:
        """Search briefly, by branch and bound, for a flow through a target with small integer weights."""
        matrix = self._append_target_row(target_mask)
        row_count = matrix.shape[0]
        affordable_node_count = self.config.max_simplex_steps // (BRANCH_NODE_COST * row_count * matrix.nnz)
        target_row = build_mask(row_count, [-1])
        result = milp(
            np.zeros(self.unknown_count),
            integrality=1,
            bounds=(0, MAX_SEARCHED_WEIGHT),
            constraints=(matrix, target_row, np.where(target_row, np.inf, 0)),
            options={"node_limit": min(max(affordable_node_count, 1), MAX_BRANCH_NODE_COUNT)},
        )
        return None if result.x is None else np.rint(result.x).astype(np.int64)


def _scale_to_integers(values: FloatArray) -> IntArray | None:
    """Return ``values`` times their apparent common denominator, or None if that is too large."""
    denominator = 1
    while True:
        scaled = values * denominator
        is_fractional = np.abs(scaled - np.rint(scaled)) > 1e-6
        if not is_fractional.any():
            return np.rint(scaled).astype(np.int64) if np.abs(scaled).max() < 2**40 else None
        factor = Fraction(scaled[is_fractional.argmax()]).limit_denominator(10**5).denominator
        denominator *= factor
        if factor == 1 or denominator > MAX_COMMON_DENOMINATOR:
            return None
