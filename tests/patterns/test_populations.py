from textwrap import dedent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcat import Network, as_text, grid_edges, grid_pattern, sample, string_pattern
from netcat.core.errors import BadInput, TooLarge
from netcat.patterns.grid import get_grid_embedding
from netcat.patterns.populations import POPULATIONS

FIGURES = {
    ("triangles", 2): " ┌┐\n┌┘│\n└─┘",
    ("staircases", 2): "  ┌─┐\n┌─┘ │\n└───┘",
    ("trellises", 2): " ┌┐\n┌┼┘\n└┘",
    ("stalagmites", 2, 1): "┌┐\n││┌┐\n└┴┴┘",
    ("tessellations", 2, 1): "┌─┬──┬─┐\n│┌┴┐┌┴┐│\n├┤ ├┤ ├┤\n│└┬┘└┬┘│\n└─┴──┴─┘",
    ("carpets", 2, 2): """\
           ┌┐┌┐
         ┌┬┘└┘├┐
        ┌┴┼───┼┤
        └┐│   │└┐
        ┌┘│   │┌┘
        └┐│   │└┐
         ├┼───┼┬┘
         └┤┌┐┌┴┘
          └┘└┘""",
}


@pytest.mark.parametrize(("member", "figure"), FIGURES.items())
def test_member_matches_its_figure(member, figure):
    name, *sizes = member
    assert as_text(POPULATIONS[name].make(*sizes)) == dedent(figure)


@pytest.mark.parametrize("name", POPULATIONS)
def test_only_training_samples_fit_the_grid_of_the_paper(name):
    def fits_grid(pattern):
        x, y = get_grid_embedding(pattern)
        return x.max() < 40 and y.max() < (25 if name == "carpets" else 20)

    training_samples = sample(name, 100, seed=3)
    assert training_samples[:10] == sample(name, 10, seed=3) != sample(name, 10, seed=4)
    assert all(map(fits_grid, training_samples))
    assert not any(map(fits_grid, sample(name, 5, large=True)))


@pytest.mark.parametrize("name", POPULATIONS)
@settings(max_examples=20)
@given(seed=st.integers(0, 1000), data=st.data())
def test_membership_ignores_translation_and_detects_one_edit(name, seed, data):
    population = POPULATIONS[name]
    [member] = sample(name, 1, seed)
    edges = {(x + 7, y - 3, label) for x, y, label in grid_edges(member)}
    assert grid_pattern(edges) in population
    assert member.renamed() in population
    x, y, _ = data.draw(st.sampled_from(sorted(edges)))
    label = data.draw(st.sampled_from("HV"))
    assert grid_pattern(edges ^ {(x, y, label)}) not in population


@pytest.mark.parametrize("name", POPULATIONS)
def test_degenerate_patterns_are_not_members(name):
    distant_edges = grid_pattern([(0, 0, "V"), (10**8, 10**8, "V")])
    for pattern in Network(), string_pattern("HV"), distant_edges:
        assert pattern not in POPULATIONS[name]


@pytest.mark.parametrize(
    ("name", "sizes", "error"),
    [
        ("carpets", (1, 2), BadInput),
        ("carpets", (3,), BadInput),
        ("triangles", (1, 1), BadInput),
        ("triangles", (2.5,), BadInput),
        ("stalagmites", (), BadInput),
        ("tessellations", (2000, 2000), TooLarge),
    ],
)
def test_invalid_sizes_raise(name, sizes, error):
    with pytest.raises(error, match="size"):
        POPULATIONS[name].make(*sizes)
