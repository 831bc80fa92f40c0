"""The paper's six pattern populations (sections 3.1 and 9), as generators and membership tests.

The text fixes the shapes of four. Tessellations and carpets are reconstructed from its description.
An *edge array* has shape (3, edge_count), with rows x, y and whether the edge is vertical.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice
from math import prod
from numbers import Integral
from random import Random

import attrs
import numpy as np
from numpy.typing import ArrayLike

from netcat.core.arrays import BoolArray, IntArray, expand_runs
from netcat.core.errors import BadInput, TooLarge
from netcat.core.messages import format_count, format_value
from netcat.core.network import Network
from netcat.patterns.grid import build_grid_pattern_from_arrays, extract_edge_arrays, get_grid_embedding

type Sizes = Sequence[int]

MAX_MOTIF_COUNT = 10**6


def _build_lines(x: ArrayLike, y: ArrayLike, length: ArrayLike, vertical: bool) -> IntArray:
    """Return the edge array of straight lines that start at (x, y). The arguments are broadcast."""
    start_x, start_y, lengths = (column.ravel() for column in np.broadcast_arrays(x, y, length))
    line_indices, distances = expand_runs(lengths)
    edge_x = start_x[line_indices] + distances * (not vertical)
    edge_y = start_y[line_indices] + distances * vertical
    return np.stack([edge_x, edge_y, np.full(len(line_indices), vertical)])


def _build_horizontal_lines(x: ArrayLike, y: ArrayLike, length: ArrayLike = 1) -> IntArray:
    return _build_lines(x, y, length, vertical=False)


def _build_vertical_lines(x: ArrayLike, y: ArrayLike, length: ArrayLike = 1) -> IntArray:
    return _build_lines(x, y, length, vertical=True)


def _build_rectangles(x: ArrayLike, y: ArrayLike, width: ArrayLike, height: ArrayLike) -> IntArray:
    bottom = _build_horizontal_lines(x, y, width)
    top = _build_horizontal_lines(x, np.add(y, height), width)
    left = _build_vertical_lines(x, y, height)
    right = _build_vertical_lines(np.add(x, width), y, height)
    return np.hstack([bottom, top, left, right])


def _build_steps(step_count: int, tread_width: int) -> list[IntArray]:
    steps = np.arange(step_count)
    base = _build_horizontal_lines(0, 0, tread_width * step_count)
    wall = _build_vertical_lines(tread_width * step_count, 0, step_count)
    risers = _build_vertical_lines(tread_width * steps, steps)
    treads = _build_horizontal_lines(tread_width * steps, steps + 1, tread_width)
    return [base, wall, risers, treads]


def _build_trellis(square_count: int) -> list[IntArray]:
    diagonal = np.arange(square_count)
    return [_build_rectangles(diagonal, diagonal, 1, 1)]


def _build_stalagmites(*heights: int) -> list[IntArray]:
    base = _build_horizontal_lines(0, 0, 2 * len(heights) - 1)
    return [base, _build_rectangles(2 * np.arange(len(heights)), 0, 1, heights)]


def _build_tessellation(column_count: int, row_count: int) -> list[IntArray]:
    x, y = np.meshgrid(3 * np.arange(column_count + 1), 3 * np.arange(row_count + 1))
    frame = _build_rectangles(0, 0, 3 * column_count + 1, 3 * row_count + 1)
    squares = _build_rectangles(x[:-1, :-1] + 1, y[:-1, :-1] + 1, 2, 2)
    horizontal_links = _build_horizontal_lines(x[:-1], y[:-1] + 2)
    vertical_links = _build_vertical_lines(x[:, :-1] + 2, y[:, :-1])
    return [frame, squares, horizontal_links, vertical_links]


def _build_carpet(half_width: int, half_height: int) -> list[IntArray]:
    """Build a rectangle with bottom and right fringes, and the same fringes rotated by 180 degrees."""
    width = 2 * half_width
    height = 2 * half_height
    x = np.arange(width)
    y = np.arange(height)
    bottom_fringe = _build_vertical_lines(x + 2, 0), _build_horizontal_lines(x + 2, x % 2)
    right_fringe = _build_horizontal_lines(width + 3, y + 2), _build_vertical_lines(width + 4 - y % 2, y + 2)
    corners = _build_rectangles([1, width + 2], 1, 1, 1)
    fringes = np.hstack([*bottom_fringe, *right_fringe, corners])
    fringe_x, fringe_y, vertical = fringes
    rotated_fringes = np.stack([width + 3 + vertical - fringe_x, height + 4 - vertical - fringe_y, vertical])
    return [_build_rectangles(2, 2, width, height), fringes, rotated_fringes]


def _sample_geometric(rng: Random, minimum: int, mean: int, maximum: int) -> int:
    """Sample the paper's min(minimum + Exp(mean), maximum), where Exp is geometric on 0, 1, 2, ..."""
    return min(minimum + int(rng.expovariate(np.log1p(1 / mean))), maximum)


def _sample_stalagmite_heights(rng: Random) -> Sizes:
    max_height = rng.randint(1, 19)
    stalagmite_count = _sample_geometric(rng, 1, 9, 20)
    return [_sample_geometric(rng, 1, 4, max_height) for _ in range(stalagmite_count)]


def _infer_tessellation_sizes(x: IntArray, y: IntArray, _vertical: BoolArray) -> Sizes:
    sizes = [int(x.max()) // 3, int(y.max()) // 3]
    return sizes if prod(sizes) < len(x) else []  # A sparse pattern must not cause a large allocation.


@attrs.frozen(kw_only=True)
class Population:
    """A family of drawings, with the paper's distribution over it. `in` tests membership.

    Attributes:
        build_edges: Returns the edge arrays of the member with the given sizes.
        sample_training_sizes: Samples the sizes of a training example.
        sample_large_sizes: Samples sizes above those of every training example.
        infer_sizes: Returns the only sizes that could give the edges (x, y, vertical) at the origin.
        size_count: The number of sizes that a member has, or None for any positive number.
        min_size: The lower bound on each size.
        count_motifs: Returns the number of repeats of the motif for the given sizes.

    >>> staircases = POPULATIONS["staircases"]
    >>> staircases.make(3) in staircases, POPULATIONS["triangles"].make(3) in staircases
    (True, False)
    """

    build_edges: Callable[..., list[IntArray]]
    sample_training_sizes: Callable[[Random], Sizes]
    sample_large_sizes: Callable[[Random], Sizes] = lambda rng: [rng.randint(20, 60)]
    infer_sizes: Callable[[IntArray, IntArray, BoolArray], Sizes] = lambda x, y, vertical: [y.max()]
    size_count: int | None = 1
    min_size: int = 1
    count_motifs: Callable[[Sizes], int] = sum

    def make(self, *sizes: int) -> Network:
        """Build the member with the given sizes.

        Args:
            sizes: m and n for tessellations and carpets, the height of each stalagmite, and otherwise n.
        """
        if not sizes or self.size_count not in (None, len(sizes)):
            expected = "at least 1 size" if self.size_count is None else format_count(self.size_count, "size")
            raise BadInput(f"this population takes {expected}, got {format_value(sizes)}")
        if not all(isinstance(size, Integral) and size >= self.min_size for size in sizes):
            raise BadInput(f"sizes must be integers of at least {self.min_size}, got {format_value(sizes)}")
        if self.count_motifs(sizes) > MAX_MOTIF_COUNT:
            raise TooLarge(
                f"sizes must give at most {MAX_MOTIF_COUNT:,} repeats of the motif, got {format_value(sizes)}"
            )
        return build_grid_pattern_from_arrays(*np.hstack(self.build_edges(*sizes)))

    def sample_member(self, rng: Random, *, large: bool = False) -> Network:
        """Build a random member with `rng`. If `large`, it is larger than every training example."""
        sample_sizes = self.sample_large_sizes if large else self.sample_training_sizes
        return self.make(*sample_sizes(rng))

    def __contains__(self, pattern: Network) -> bool:
        if not pattern.edge_count or not pattern.hook_counts.all() or get_grid_embedding(pattern) is None:
            return False
        x, y, vertical = extract_edge_arrays(pattern)
        x = x - x.min()
        y = y - y.min()
        if max(x.max(), y.max()) > len(x):  # A member is connected, so its edge count bounds its extent.
            return False
        sizes = [int(size) for size in self.infer_sizes(x, y, vertical)]
        if min(sizes, default=0) < self.min_size:
            return False
        return self.make(*sizes) == build_grid_pattern_from_arrays(x, y, vertical)


POPULATIONS = frozendict(
    triangles=Population(
        build_edges=lambda step_count: _build_steps(step_count, tread_width=1),
        sample_training_sizes=lambda rng: [rng.randint(1, 19)],
    ),
    staircases=Population(
        build_edges=lambda step_count: _build_steps(step_count, tread_width=2),
        sample_training_sizes=lambda rng: [rng.randint(1, 19)],
    ),
    trellises=Population(
        build_edges=_build_trellis,
        sample_training_sizes=lambda rng: [_sample_geometric(rng, 1, 9, 19)],
    ),
    stalagmites=Population(
        build_edges=_build_stalagmites,
        sample_training_sizes=_sample_stalagmite_heights,
        sample_large_sizes=lambda rng: [rng.randint(1, 30) for _ in range(rng.randint(21, 30))],
        infer_sizes=lambda x, y, vertical: np.bincount(x[vertical])[::2].tolist(),
        size_count=None,
    ),
    tessellations=Population(
        build_edges=_build_tessellation,
        sample_training_sizes=lambda rng: [_sample_geometric(rng, 1, 4, 6), _sample_geometric(rng, 1, 3, 6)],
        sample_large_sizes=lambda rng: [rng.randint(7, 12), rng.randint(7, 12)],
        infer_sizes=_infer_tessellation_sizes,
        size_count=2,
        count_motifs=prod,
    ),
    carpets=Population(
        build_edges=_build_carpet,
        sample_training_sizes=lambda rng: [
            _sample_geometric(rng, 2, 12, 17),
            _sample_geometric(rng, 2, 8, 10),
        ],
        sample_large_sizes=lambda rng: [rng.randint(18, 40), rng.randint(11, 30)],
        infer_sizes=lambda x, y, vertical: [x.max() // 2 - 2, y.max() // 2 - 2],
        size_count=2,
        min_size=2,
    ),
)


def get_population(name: str) -> Population:
    """Return the population called `name`, in any letter case."""
    if not isinstance(name, str) or name.lower() not in POPULATIONS:
        raise BadInput(f"population name must be one of {', '.join(POPULATIONS)}, got {format_value(name)}")
    return POPULATIONS[name.lower()]


def samples(name: str, seed: int = 0, *, large: bool = False) -> Iterator[Network]:
    """Return an infinite iterator of random members of a population.

    Args:
        name: A key of `POPULATIONS`.
        seed: The seed of the random number generator.
        large: Whether each member is larger than any that the paper trains on.
    """
    population = get_population(name)
    rng = Random(seed)
    return (population.sample_member(rng, large=large) for _ in count())


def sample(name: str, count: int, seed: int = 0, *, large: bool = False) -> list[Network]:
    """Return random members of one of the paper's populations.

    Args:
        name: "triangles", "staircases", "trellises", "stalagmites", "tessellations" or "carpets".
        count: The number of members, which may repeat.
        seed: The seed of the random number generator.
        large: Whether each member is larger than any that the paper trains on.

    >>> len(sample("trellises", 5, seed=1))
    5
    """
    return list(islice(samples(name, seed, large=large), count))
