"""The thresholds and step budgets of the flow solver."""

import attrs


@attrs.frozen(kw_only=True)
class FlowConfig:
    """How flow equations are solved. Every limit counts steps, so no result depends on the machine's speed.

    Attributes:
        exact_solver_max_unknowns: Up to this size, the exact simplex method is used at once.
        scaling_min_unknowns: Above this size, entropy scaling is tried before a linear programme.
        max_simplex_steps: The budget of one floating-point linear programme, as simplex iterations times
            non-zero coefficients.
        max_exact_steps: The budget of the exact simplex method, in operations on machine words.
        max_certification_steps: The budget for verifying one floating-point solution, in multiplications.
    """

    exact_solver_max_unknowns: int = 40
    scaling_min_unknowns: int = 1000
    max_simplex_steps: int = 2 * 10**9
    max_exact_steps: int = 2 * 10**7
    max_certification_steps: int = 10**10


DEFAULT_FLOW_CONFIG = FlowConfig()
