"""The sizes that samples aim at."""

from numbers import Integral
from random import Random

from netcat.core.errors import BadInput, TooLarge
from netcat.core.messages import format_value
from netcat.core.network import Network

MAX_SIZE = 1_000_000
# A grammar without multiplicities gives samples of its own number of nodes on average, within these bounds.
MIN_DEFAULT_MEAN_SIZE, MAX_DEFAULT_MEAN_SIZE = 20, 100
SIZE_GAMMA_SHAPE = 4  # Target sizes have a gamma distribution with this shape parameter.
SIZE_TOLERANCE = 0.25  # the relative error at which a sample has the requested size
MAX_SIZE_ATTEMPTS = 50  # patterns grown in search of one with the requested size


def check_sample_size(size: object) -> None:
    """Raise `BadInput` or `TooLarge` unless `size` is None or a valid number of nodes."""
    if size is None:
        return
    if not isinstance(size, Integral) or size < 1:
        raise BadInput(f"size must be a positive integer, got {format_value(size)}")
    if int(size) > MAX_SIZE:
        raise TooLarge(f"size must be at most {MAX_SIZE:,} nodes, got {size:,}")


def get_default_mean_size(grammar: Network) -> float:
    """Return the mean number of nodes in the samples of `grammar`, which has no multiplicities."""
    return float(min(max(grammar.node_count, MIN_DEFAULT_MEAN_SIZE), MAX_DEFAULT_MEAN_SIZE))


def sample_target_size(mean_size: float, rng: Random) -> float:
    """Return a random size whose expectation is `mean_size`."""
    return rng.gammavariate(SIZE_GAMMA_SHAPE, mean_size / SIZE_GAMMA_SHAPE)
