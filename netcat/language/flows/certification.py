"""Estimating in floating point which unknowns some flow uses, and verifying the estimate exactly."""

from functools import cached_property
from typing import Any, NamedTuple

import attrs
import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array
from scipy.sparse.linalg import aslinearoperator, cg, lsqr, splu

from netcat.algebra.components import label_graph_components
from netcat.core.arrays import BoolArray, FloatArray
from netcat.core.budget import SearchBudget
from netcat.language.flows.config import DEFAULT_FLOW_CONFIG, FlowConfig

MAX_NEWTON_STEPS = 60
MAX_CONJUGATE_GRADIENT_STEPS = 400  # in one Newton step
MAX_UNCONVERGED_STEPS = 3
HESSIAN_DAMPING = 1e-4  # bounds the Newton step where weights have decayed to nearly zero
LINE_SEARCH_LENGTHS = (1, 2, 4, 0.5, 0.125)
MIN_SUPPORT_WEIGHT = 1e-6
FIXED_POINT_SCALE = 2**30  # a flow is rounded to multiples of 1 / FIXED_POINT_SCALE
COMMON_DENOMINATOR = 720720 * 16  # divisible by the usual denominators, so most residuals are zero
BITS_PER_REFINEMENT = 12


class _Contraction(NamedTuple):
    """The equations that remain after eliminating the link columns of a support.

    A link column has coefficient 1 in each of two rows, or 2 in one. Links can satisfy any right-hand side
    on a connected set of rows, except that the two sides of a bipartite set must have equal totals.

    Attributes:
        row_sums: One row for each bipartite set, with coefficient 1 on one side and -1 on the other.
        reduced_matrix: ``row_sums`` times the support's other columns.
        link_mask: Which columns of the support are links.
    """

    row_sums: Any
    reduced_matrix: Any
    link_mask: BoolArray


@attrs.frozen(eq=False)
class SupportCandidate:
    """A floating-point estimate of the support of a flow.

    Attributes:
        matrix: The sparse integer coefficients of the flow equations.
        support: The unknowns that the estimate makes positive.
        flow: The estimate, scaled so that its minimum on ``support`` is at least about 1.
        dual_values: The dual solution, if ``support`` is estimated to be maximal.
        config: The budget for verification.
    """

    matrix: Any
    support: BoolArray
    flow: FloatArray
    dual_values: FloatArray | None = None
    config: FlowConfig = DEFAULT_FLOW_CONFIG

    @cached_property
    def _contraction(self) -> _Contraction:
        columns = self.matrix[:, self.support].tocsc()
        row_count = self.matrix.shape[0]
        link_mask = (columns.sum(axis=0) == 2) & (abs(columns).sum(axis=0) == 2)
        first_rows = columns.indices[columns.indptr[:-1][link_mask]]
        second_rows = columns.indices[columns.indptr[1:][link_mask] - 1]
        # In the bipartite double cover, the two copies of a row are disconnected iff its set is bipartite.
        sources = np.concatenate([first_rows, second_rows])
        targets = row_count + np.concatenate([second_rows, first_rows])
        sides = label_graph_components(2 * row_count, sources, targets).reshape(2, -1)
        bipartite_rows = np.flatnonzero(sides[0] != sides[1])
        set_labels, set_of_row = np.unique(sides.min(axis=0)[bipartite_rows], return_inverse=True)
        signs = np.where(sides[0] < sides[1], 1, -1)[bipartite_rows]
        row_sums = csr_array((signs, (set_of_row, bipartite_rows)), (len(set_labels), row_count))
        return _Contraction(row_sums, (row_sums @ columns[:, ~link_mask]).tocsr(), link_mask)

    def verify_primal_certificate(self) -> bool:
        """Return whether an exact flow that is positive on all of ``support`` provably exists."""
        _, reduced_matrix, link_mask = self._contraction
        columns = self.matrix[:, self.support]
        flow = self.flow[self.support]
        if flow.min(initial=1) < 0.9 or (abs(columns) @ flow).max(initial=0) > FIXED_POINT_SCALE:
            return False
        # Along a tree and an odd cycle, no link has to change by more than twice the total residual.
        rounded_flow = np.rint(flow * FIXED_POINT_SCALE).astype(np.int64)
        total_residual = np.abs(columns @ rounded_flow).sum(dtype=float) / FIXED_POINT_SCALE
        if link_mask.any() and total_residual < 0.1:
            distance = 0.25 / max(abs(columns[:, ~link_mask]).sum(), 1) - 1 / FIXED_POINT_SCALE
            if verify_nearby_solution(reduced_matrix, flow[~link_mask], distance, self.config):
                return True
        return verify_nearby_solution(columns, flow, 0.25, self.config)

    def verify_dual_certificate(self) -> bool:
        """Return whether every flow is provably zero outside ``support``.

        The proof is an exact dual solution whose reduced cost is zero on ``support``, and positive elsewhere.
        """
        if self.support.all():
            return True
        row_sums, reduced_matrix, _ = self._contraction
        set_duals = row_sums @ self.dual_values / np.diff(row_sums.indptr)
        reduced_costs = set_duals @ row_sums @ self.matrix
        if not (reduced_costs[~self.support] > 0.5).all():
            return False
        distance = 0.25 / abs(self.matrix).sum(axis=0).max(initial=1)
        return verify_nearby_solution(reduced_matrix.T, set_duals, distance, self.config)


def estimate_support_by_scaling(
    matrix: Any, config: FlowConfig = DEFAULT_FLOW_CONFIG
) -> SupportCandidate | None:
    """Estimate the maximum-entropy flow by Newton's method on the dual. Return None if it converges slowly.

    Each weight is ``exp(-reduced cost)``, so weights that no flow uses decay to zero. One step takes a few
    sparse matrix products.
    """
    coefficients = matrix.astype(float)
    transposed = coefficients.T.tocsr()
    squared = coefficients.multiply(coefficients)
    dual_values = np.zeros(coefficients.shape[0])
    flow = np.ones(coefficients.shape[1])
    unconverged_count = 0
    for _ in range(MAX_NEWTON_STEPS):
        support = flow > MIN_SUPPORT_WEIGHT
        min_weight = flow[support].min(initial=1)
        if np.abs(coefficients @ (flow * support)).sum() < 1e-4 * min_weight:
            if support.any() and not support.all():
                support_rows = transposed[support]
                dual_values -= lsqr(support_rows, support_rows @ dual_values, atol=1e-14, btol=1e-14)[0]
            return SupportCandidate(matrix, support, flow / min_weight, dual_values, config)

        residual = coefficients @ flow
        damping = HESSIAN_DAMPING * np.abs(residual).max()
        hessian = aslinearoperator(coefficients * flow) @ aslinearoperator(transposed)
        hessian += aslinearoperator(damping * eye_array(len(dual_values)))
        preconditioner = diags_array(1 / (squared @ flow + damping))
        step, status = cg(
            hessian, residual, rtol=0.01, maxiter=MAX_CONJUGATE_GRADIENT_STEPS, M=preconditioner
        )
        unconverged_count += status != 0
        if unconverged_count > MAX_UNCONVERGED_STEPS:
            break
        length, flow = _search_step_length(transposed @ dual_values, transposed @ step)
        dual_values = dual_values + length * step
    return None


def _search_step_length(reduced_costs: FloatArray, change: FloatArray) -> tuple[float, FloatArray]:
    """Return the step length that minimises the total weight, and the weights. A near tie goes to 1."""
    flows = {
        length: np.exp(np.minimum(-reduced_costs - length * change, 50)) for length in LINE_SEARCH_LENGTHS
    }
    best_length = min(flows, key=lambda length: flows[length].sum() * (1 + 1e-12 * (length != 1)))
    return best_length, flows[best_length]


def verify_nearby_solution(
    matrix: Any, estimate: FloatArray, distance: float, config: FlowConfig = DEFAULT_FLOW_CONFIG
) -> bool:
    """Return whether ``matrix @ x == 0`` provably holds for some x within ``distance`` of ``estimate``.

    Iterative refinement corrects the estimate a few bits at a time, with the residual in exact integers. By
    Cramer's rule the remaining correction is at most the residual times a minor, which Hadamard's
    inequality bounds.

    Raises:
        OutOfBudget: If that requires more than ``config.max_certification_steps`` multiplications.
    """
    if np.abs(estimate).max(initial=0) > 2**26:
        return False
    residual = matrix @ np.rint(estimate * COMMON_DENOMINATOR).astype(np.int64)
    total_correction = 1.0  # in units of 1 / COMMON_DENOMINATOR; the rounding accounts for the first
    if not residual.any():
        return bool(total_correction < distance * COMMON_DENOMINATOR)

    gram_matrix = matrix @ matrix.T
    required_bits = np.log2(np.maximum(gram_matrix.diagonal(), 1)).sum() / 2 + np.log2(len(residual)) + 32
    refinement_count = int(required_bits) // BITS_PER_REFINEMENT + 1
    regularised = (gram_matrix + 1e-11 * eye_array(len(residual))).tocsc()
    factors = splu(regularised, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    activity = f"verifying a flow in {matrix.shape[1]:,} unknowns"
    SearchBudget(config.max_certification_steps, activity=activity).spend_steps(
        refinement_count * factors.nnz
    )
    radix = 2**BITS_PER_REFINEMENT
    for refinement in range(1, refinement_count + 1):
        correction = np.rint(radix * (matrix.T @ factors.solve(residual.astype(float))))
        max_correction = np.abs(correction).max()
        if not max_correction < 2**40:  # also true of NaN
            return False
        residual = radix * residual - matrix @ correction.astype(np.int64)
        total_correction += max_correction * 2.0 ** (-BITS_PER_REFINEMENT * refinement)
        if np.abs(residual).max() >= 2**32:
            return False
    return bool(total_correction + 1 < distance * COMMON_DENOMINATOR)
