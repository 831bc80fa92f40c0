"""Checking laws. No other tool checks them, so there is no peer."""

from functools import partial

from hypothesis import HealthCheck, given, settings

from netcat import laws, pullback, save, split_node, strategies
from tests.benchmarks.harness import Row, create_temporary_directory, measure_command, measure_seconds
from tests.grid.oracles import STAIRCASES


def isolate_edge(grammar, edge):
    return split_node(grammar, grammar.edges[edge][0], [edge])


def draw_parses(case_count):
    @settings(max_examples=case_count, database=None, deadline=None, suppress_health_check=list(HealthCheck))
    @given(strategies.parses())
    def discard_parse(p):
        pass

    discard_parse()


@laws.law("Pullback", over=strategies.generate_cospan, exhaustive=0)
def the_square_commutes(r1, r2):
    square = pullback(r1, r2)
    assert square.left >> r1 == square.right >> r2


def measure_rows(scale):
    case_count = 20 * scale
    size = f"{case_count:,} cases a law"
    check_operation = partial(laws.check_operation, isolate_edge)
    check_operation(examples=5, exhaustive=0)  # loads the kernels
    seconds = measure_seconds(partial(check_operation, examples=case_count, exhaustive=0), 1)
    yield Row("check_operation, four claims", size, seconds)
    if scale == 1:
        seconds = measure_seconds(partial(check_operation, examples=0), 1)
        yield Row("check_operation, exhaustive", "networks of up to 2 edges", seconds)
    run_law = partial(the_square_commutes.run, examples=1000 * scale, size=3, max_hooks=3, max_labels=2)
    yield Row(
        "a law about pullbacks", f"{1000 * scale:,} cases of up to 3 nodes", measure_seconds(run_law, 2)
    )
    seconds = measure_seconds(partial(draw_parses, case_count), 1)
    yield Row("draw parses from the strategy", f"{case_count:,} cases", seconds)

    options = "--examples", case_count, "--exhaustive", 0
    yield Row(
        "`verify --law 7b --law 4` command", size, measure_command("verify", "-l", "7b", "-l", 4, *options)
    )
    with create_temporary_directory() as directory:
        save(STAIRCASES, directory / "grammar.json")
        seconds = measure_command("verify", directory / "grammar.json", "-l", "7b", *options)
    yield Row("`verify GRAMMAR --law 7b` command", size, seconds)
