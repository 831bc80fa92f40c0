"""Assertion helpers and strategies for the tests of the readers."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from netcat import to_networkx

# Each example overwrites the same temporary file, so the examples can share a fixture.
allow_shared_fixtures = settings(
    max_examples=50, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow]
)


def list_edges(pattern):
    return sorted(to_networkx(pattern).edges(data="label"), key=str)


def get_vertex_labels(pattern):
    return dict(to_networkx(pattern).nodes(data="label"))


def join_fragments(fragments, min_size=0, max_size=3):
    """Return a strategy for concatenations of `fragments`."""
    return st.lists(st.sampled_from(fragments), min_size=min_size, max_size=max_size).map("".join)


def mutate_text(rng, text):
    for _ in range(rng.randint(1, 3)):
        offset = rng.randrange(len(text) + 1)
        excerpt = text[rng.randrange(len(text)) :][:12]
        insertion = rng.choice([*"{}[]\"'<>,;:=#\\-\n 1", "", "null", "[]", "{}", excerpt])
        text = text[:offset] + insertion + text[offset + rng.choice([0, 0, 1, 3]) :]
    return text
