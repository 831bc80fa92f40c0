"""Inputs shared by the tests of the online learner."""

from netcat import Network, Parameters, string_pattern

FAST_PARAMETERS = Parameters(num_patterns=200, max_age=30)
# The paper's Figure 10, which accepts (a|b)c*(d|e).
FIGURE_10 = Network(
    {"s": [0], "n": [1, 2], "t": [3]},
    {"a": (0, 1, "a"), "b": (0, 1, "b"), "c": (2, 1, "c"), "d": (2, 3, "d"), "e": (2, 3, "e")},
)


def build_strings(*texts):
    return [string_pattern(text) for text in texts]
