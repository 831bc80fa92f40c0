"""An incomplete parser for one grammar, built as a Boolean circuit over the drawings of another."""

from netcat.grid.encoding import GridEncoding
from netcat.grid.geometry import DOWN, LEFT, RIGHT, UP, Point, get_neighbour, project_point
from netcat.grid.tiles import TileSet

type Domains = dict[Point, list[int]]  # At each point, for each tile: a literal for "it is still possible".

SWEEP_DIRECTIONS = (RIGHT, UP), (LEFT, DOWN), (RIGHT, DOWN), (LEFT, UP)


class ParserCircuit:
    """Arc consistency followed by a greedy choice of tiles. If it fills a component, that has a parse.

    Args:
        encoding: The drawings to parse. The gates are added to it.
        tiles: The tiles of the grammar to parse with.
    """

    def __init__(self, encoding: GridEncoding, tiles: TileSet) -> None:
        self._encoding = encoding
        self._tiles = tiles
        self._domains = {
            point: [encoding.encode_mask(point, mask) for mask in tiles.direction_masks]
            for point in encoding.points
        }

    def add_propagation_round(self) -> dict[Point, int]:
        """Extend the circuit by four sweeps of propagation.

        Returns:
            For each point, a literal that is true if it is occupied and the greedy choice finds no tile.
        """
        encoding = self._encoding
        for directions in SWEEP_DIRECTIONS:
            self._domains = self._encode_sweep(directions, choose_first=False)
        choices = self._encode_sweep((LEFT, DOWN), choose_first=True)
        return {
            point: encoding.encode_conjunction(
                [encoding.encode_occupied(point), -encoding.encode_disjunction(domain)]
            )
            for point, domain in choices.items()
        }

    def _encode_sweep(self, directions: tuple[int, int], *, choose_first: bool) -> Domains:
        """Return the domains restricted to the tiles that have a compatible neighbour in both `directions`.

        The sweep visits those neighbours first, so one pass carries a restriction across the whole box.
        With `choose_first`, each point keeps only its first remaining tile.
        """
        encoding = self._encoding
        false_literal = encoding.false_literal
        horizontal, vertical = directions

        def get_sweep_rank(point: Point) -> tuple[int, int]:
            return -project_point(point, horizontal), -project_point(point, vertical)

        new_domains: Domains = {}
        for point in sorted(self._domains, key=get_sweep_rank):
            neighbour_domains = [
                (direction, new_domains.get(get_neighbour(point, direction))) for direction in directions
            ]
            domain = []
            for literal, neighbours in zip(self._domains[point], self._tiles.neighbours):
                conditions = [literal]
                for direction, neighbour_domain in neighbour_domains:
                    if direction in neighbours:
                        supports = (
                            [neighbour_domain[tile] for tile in neighbours[direction]]
                            if neighbour_domain
                            else []
                        )
                        conditions.append(encoding.encode_disjunction(supports))
                is_impossible = false_literal in conditions
                domain.append(false_literal if is_impossible else encoding.encode_conjunction(conditions))
            if choose_first:
                self._keep_first_tile(domain)
            new_domains[point] = domain
        return new_domains

    def _keep_first_tile(self, domain: list[int]) -> None:
        """Change `domain` in place so that a literal is true only if no earlier one is."""
        encoding = self._encoding
        for tiles in self._tiles.tiles_by_mask:  # Tiles with different masks already exclude each other.
            has_earlier_tile = encoding.false_literal
            for tile in tiles:
                is_possible = domain[tile]
                domain[tile] = encoding.encode_conjunction([is_possible, -has_earlier_tile])
                has_earlier_tile = encoding.encode_disjunction([has_earlier_tile, is_possible])
