"""Stating and running one law: its cases, its counterexamples and its status."""

import json
import pickle
import signal
import subprocess
import sys

import hypothesis
import networkx as nx
import pytest
from hypothesis import strategies as st

from netcat import (
    BadInput,
    NetcatError,
    Network,
    OutOfBudget,
    Refinement,
    SolverConfig,
    TooLarge,
    Undecided,
    split,
)
from netcat.laws import Bounds, ProofResult, law, suppose, verify
from netcat.parsing.solver.problem import ConstraintProblem
from netcat.strategies import generate_grammar, generate_weighted_split, networks, small_networks

PATH = Network({"s": [1], "t": [2]}, {"e": (1, 2, "x")})


def generate_integer(choose):
    return choose.below(10**6)


def generate_pattern(choose):
    return choose.pattern()


CASE_SOURCES = [generate_integer, st.integers(0, 10**6), range(30)]


@law("Conjecture", over=generate_grammar, exhaustive=2)
def has_fewer_than_two_edges(network):
    suppose(network.edges)
    assert network.edge_count < 2


def collect_cases(generator, **options):
    cases = []
    law("Any", over=generator, exhaustive=0)(lambda case: cases.append(case)).run(**options)
    return cases


def test_calling_a_law_checks_the_given_objects():
    assert has_fewer_than_two_edges(PATH) is True
    assert has_fewer_than_two_edges(network=Network()) is False
    with pytest.raises(AssertionError):
        has_fewer_than_two_edges(Network({"n": [1]}, {"e": (1, 1, "x"), "f": (1, 1, "x")}))


@pytest.mark.parametrize(
    "options", [{"examples": 0}, {"exhaustive": 0}, {"exhaustive": 0, "size": 6, "seed": 5}]
)
def test_counterexample_is_minimal(options):
    verdict = has_fewer_than_two_edges.run(**options)
    network = verdict.counterexample.arguments["network"]
    assert not verdict and verdict.status == "FAILS"
    assert network.edge_count == 2 and network.node_count <= 2


def test_counterexample_prints_as_python_that_rebuilds_it():
    @law("Conjecture", over=lambda choose: (*(case := generate_weighted_split(choose)), [split(*case[:2])]))
    def weights_are_small(grammar, portion, weights, arrows):
        assert weights.of_edges.sum() < 3, "it is\nlarge"

    verdict = weights_are_small.run(shrink_attempts=20)
    namespace = {}
    exec("\n".join(repr(verdict).splitlines()[1:]), namespace)
    assert {
        name: namespace[name] for name in verdict.counterexample.arguments
    } == verdict.counterexample.arguments
    assert repr(pickle.loads(pickle.dumps(verdict))) == repr(verdict)


@pytest.mark.parametrize(
    "over",
    [lambda choose: {"items": [1 + choose.below(3)]}, st.builds(lambda: {"items": [1]}), [{"items": [1]}]],
)
def test_counterexample_shows_arguments_from_before_the_check(over):
    @law("Mutating", over=over)
    def empties_its_argument(table):
        table["items"].clear()
        raise AssertionError

    assert empties_its_argument.run(shrink_attempts=50).counterexample.arguments["table"]["items"] in (
        [1],
        [2],
        [3],
    )


def test_exception_or_false_result_is_a_failure():
    crash = law("Crash", over=st.integers(0, 9))(lambda n: 1 / (n - 7)).run().counterexample
    assert crash.arguments == {"n": 7} and "ZeroDivisionError" in crash.reason
    unequal = law("False", over=[(1, 1), (1, 2)])(lambda a, b: a == b).run().counterexample
    assert unequal.arguments == {"a": 1, "b": 2}


@pytest.mark.parametrize("over", [st.integers(), range(1000), [], generate_integer])
def test_law_that_few_cases_meet_does_not_hold(over):
    verdict = law("Rare", over=over)(lambda n: suppose(n == 0)).run(examples=10)
    assert verdict.status == "TOO FEW" and not verdict


@pytest.mark.parametrize("over", CASE_SOURCES)
@pytest.mark.parametrize(
    ("error", "reason"), [(Undecided, "undecided"), (OutOfBudget, "out of budget"), (TooLarge, "too large")]
)
def test_inconclusive_cases_give_undecided(over, error, reason):
    @law("Open", over=over)
    def never_decides(n):
        raise error("no answer")

    verdict = never_decides.run(examples=5)
    assert verdict.status == "undecided" and not verdict and verdict.counterexample is None
    assert verdict.skip_counts[reason] == verdict.tallies[0].tried_count > 0
    assert f"{verdict.skip_counts[reason]} {reason}" in repr(verdict)
    assert never_decides(1) is False


def test_inconclusive_cases_on_a_given_grammar_give_undecided():
    @law("Open", over=generate_grammar)
    def never_decides(grammar):
        small_networks(9)

    assert never_decides.run(grammar=PATH).status == "undecided"


def test_a_few_inconclusive_cases_are_counted_but_leave_a_search_holding():
    def is_mostly_decided(n):
        if n % 5 == 0:
            raise Undecided("no answer")

    sampled = law("Open", over=generate_integer)(is_mostly_decided).run()
    assert (
        sampled.status == "holds" and sampled.skip_counts["undecided"] == sampled.tallies[0].tried_count - 100
    )
    assert law("Open", over=range(30))(is_mostly_decided).run().status == "undecided"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("over", CASE_SOURCES)
def test_hypothesis_assume_skips_a_case(over):
    @law("Even", over=over)
    def is_even(n):
        hypothesis.assume(n % 2 == 0)
        assert n % 2 == 0

    verdict = is_even.run(examples=10)
    assert verdict.status == "holds" and verdict.skip_counts["hypothesis not met"] > 0
    assert (is_even(1), is_even(2)) == (False, True)


@pytest.mark.parametrize("over", CASE_SOURCES)
@pytest.mark.parametrize("is_wrapped", [False, True])
def test_interrupt_propagates_and_refutes_nothing(over, is_wrapped):
    @law("Interrupted", over=over)
    def is_interrupted(n):
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt as interrupt:
            if is_wrapped:  # as numba reports it
                raise SystemError("returned a result with an exception set") from interrupt
            raise

    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            is_interrupted.run()
    finally:
        signal.signal(signal.SIGINT, previous_handler)


@pytest.mark.parametrize(
    ("over", "options"),
    [
        (lambda choose: choose.grammar().missing, {"exhaustive": 0}),
        (lambda choose: choose.grammar().missing, {"exhaustive": 1}),
        (lambda choose: choose.grammar().missing, {}),
        (networks().map(lambda network: network.missing), {}),
    ],
)
def test_exception_while_building_a_case_names_the_law(over, options):
    @law("Broken", over=over)
    def has_no_cases(case):
        raise AssertionError

    with pytest.raises(BadInput, match=r"has_no_cases \(Broken\) cannot build a case: AttributeError"):
        has_no_cases.run(**options)


def test_limit_while_building_a_case_is_a_skip():
    verdict = law("Large", over=lambda choose: small_networks(9))(lambda case: False).run(examples=5)
    assert verdict.status == "undecided" and verdict.skip_counts["too large"] > 0


def test_only_distinct_cases_count():
    verdict = law("Few", over=st.integers().map(lambda n: n % 4))(lambda n: suppose(n)).run(examples=10)
    assert str(verdict.tallies[0]) == "sampled 3/4" and verdict
    assert verdict.skip_counts["duplicate"] > 0


def test_seed_and_size_select_the_cases():
    def collect_grammars(**options):
        return collect_cases(generate_grammar, examples=15, **options)

    assert collect_grammars(seed=1) == collect_grammars(seed=1) != collect_grammars(seed=2)
    assert max(grammar.node_count for grammar in collect_grammars(size=2)) == 2
    assert max(grammar.node_count for grammar in collect_grammars(size=8)) > 3
    assert collect_grammars(grammar=PATH) == collect_grammars(grammar=Refinement(PATH)) == [PATH]


@pytest.mark.parametrize(
    ("options", "expected"), [({}, (8, 6, 4)), ({"size": 10, "max_hooks": 2, "max_labels": 5}, (10, 2, 5))]
)
def test_search_reaches_and_reports_its_bounds(options, expected):
    grammars = []
    verdict = law("Any", over=generate_grammar, exhaustive=0)(lambda g: grammars.append(g)).run(**options)
    sizes = [(g.node_count, g.hook_counts.max(), len(g.labels)) for g in grammars]
    assert tuple(map(max, zip(*sizes))) == expected
    assert tuple(map(max, zip(*sizes[:20]))) <= (3, 3, 2)
    row = json.loads(json.dumps(verdict.build_json_object()))
    assert tuple(row["bounds"][key] for key in ("max_nodes", "max_hooks", "max_labels")) == expected
    assert (
        tuple(row["searches"][0]["largest"][key] for key in ("nodes", "hooks_per_node", "labels")) == expected
    )
    assert "bounds {} nodes, {} hooks, {} labels".format(*expected) in repr(verdict)


def build_graph(pattern):
    return nx.MultiGraph(
        [(pattern.hooks[first], pattern.hooks[second]) for first, second, _ in pattern.edges.values()]
    )


@pytest.mark.parametrize("seed", range(3))
def test_default_cases_include_rare_shapes(seed):
    patterns = [pattern for pattern in collect_cases(generate_pattern, seed=seed) if pattern.edges]
    graphs = list(map(build_graph, patterns))
    assert all(pattern.is_pattern and pattern.node_count <= 300 for pattern in patterns)
    assert any(len(graph) >= 100 for graph in graphs)
    assert any(not nx.is_planar(graph) for graph in graphs)
    cycles = [graph for graph in graphs if nx.is_connected(graph) and {d for _, d in graph.degree} == {2}]
    assert any(len(cycle) >= 5 and len(cycle) % 2 for cycle in cycles)
    parses = collect_cases(lambda choose: choose.parse(choose.grammar()), seed=seed)
    assert any(p.dom.node_count >= 100 for p in parses)


def test_default_parses_are_too_hard_for_backtracking_alone():
    def needs_sat_solver(p):
        problem = ConstraintProblem.build_from_networks(p.dom, p.cod, SolverConfig())
        return next(problem.iterate_backtracking_solutions(), None) is None

    assert any(map(needs_sat_solver, collect_cases(lambda choose: choose.parse(choose.grammar()))))


@pytest.mark.parametrize("method", ["into", "out_of"])
@pytest.mark.parametrize("fix_labels", [False, True])
def test_maps_move_labels_unless_they_are_fixed(method, fix_labels):
    maps = collect_cases(
        lambda choose: getattr(choose, method)(choose.grammar(), fix_labels=fix_labels), examples=40
    )
    assert any(label != image for f in maps for label, image in f.checked().labels.items()) != fix_labels


def test_law_about_one_network_is_exhaustive_to_three_edges():
    def run_without_samples(over):
        return law("Any", over=over)(lambda case: None).run(examples=0)

    assert str(run_without_samples(generate_grammar).tallies[0]) == "exhaustive(3) 4,034/4,034"
    assert run_without_samples(lambda choose: choose.into(choose.grammar())).status == "no case"


def test_law_over_a_few_of_many_options_does_not_list_every_subset():
    verdict = law("Any", over=lambda choose: choose.few_of(range(100)))(lambda case: None).run(examples=5)
    assert [tally.method for tally in verdict.tallies] == ["sampled"]


def test_time_limit_grows_the_bounds_until_a_counterexample_appears():
    bounds = Bounds(max_nodes=2, max_hooks=1)
    is_small = law("Small", over=generate_grammar, exhaustive=0, bounds=bounds)(
        lambda g: g.hook_counts.max() < 2
    )
    assert is_small.run(examples=5).status == "holds"
    verdict = is_small.run(examples=5, time_limit=600, shrink_attempts=10)
    assert verdict.status == "FAILS" and verdict.tallies[0].bounds.max_hooks > 1


@pytest.mark.parametrize("over", [generate_grammar, *CASE_SOURCES])
def test_search_that_the_time_limit_cuts_short_is_undecided(over):
    verdict = law("Any", over=over)(lambda case: None).run(time_limit=1e-9)
    assert verdict.status == "undecided" and "(out of time)" in repr(verdict)


def run_with_proof(check, result, **options):
    return law("Claim", over=generate_integer, examples=5, proof=lambda: result)(check).run(**options)


def test_proof_gives_proved_and_lists_its_assumptions():
    result = ProofResult("proved", "Z3", 2, ["induction on n"])
    verdict = run_with_proof(lambda n: n >= 0, result)
    assert verdict.status == "proved" and verdict and verdict.assumptions == ("induction on n",)
    assert "Z3 proof (2 obligations, 1 assumption), sampled 5/5" in repr(verdict)
    assert repr(verdict).endswith("\n    assumes induction on n")
    assert verdict.build_json_object()["proof"]["assumptions"] == ("induction on n",)
    assert run_with_proof(lambda n: n >= 0, result, examples=0).status == "proved"


def test_proof_does_not_override_the_tests():
    result = ProofResult("proved", "Z3")
    assert run_with_proof(lambda n: n < 0, result).status == "FAILS"
    assert run_with_proof(lambda n: suppose(n < 0), result).status == "TOO FEW"


def test_unfinished_proof_is_never_reported_as_proved():
    result = ProofResult("undecided", "Z3", reason="unknown")
    assert run_with_proof(lambda n: n >= 0, result).status == "holds"
    assert run_with_proof(lambda n: n >= 0, result, examples=0).status == "undecided"


def test_model_of_the_prover_refutes_only_if_the_check_fails_on_it():
    result = ProofResult("refuted", "Z3", case=-7)
    assert run_with_proof(lambda n: n >= 0, result).counterexample.arguments == {"n": -7}
    unconfirmed = run_with_proof(lambda n: n != -8, result)
    assert (unconfirmed.status, unconfirmed.proof.status) == ("holds", "undecided")


def test_cases_that_ignore_a_given_grammar_do_not_count():
    for over in networks(), [PATH], generate_pattern:
        assert law("Other", over=over)(lambda network: None).run(grammar=PATH).status == "no case"


def test_report_is_true_only_if_every_verdict_is():
    sound = law("Sound", over=[1])(lambda n: None)
    report = verify([sound, has_fewer_than_two_edges])
    assert verify([sound]) and not report
    assert report.format_summary() == "1 held, 1 failed"


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("size", 0),
        ("examples", -1),
        ("exhaustive", 9),
        ("max_hooks", 0),
        ("max_labels", 1.5),
        ("time_limit", 0),
        ("time_limit", float("nan")),
    ],
)
def test_invalid_option_is_named_with_its_value(option, value):
    with pytest.raises(NetcatError, match=f"{option}.*got {value}"):
        has_fewer_than_two_edges.run(**{option: value})


def test_invalid_definition_raises():
    with pytest.raises(BadInput, match="title must be a string"):
        law(generate_grammar)
    with pytest.raises(BadInput, match="over must be"):
        law("Number", over=3)
    for over in [(1, 2, 3)], st.just((1, 2, 3)):
        with pytest.raises(BadInput, match=r"^<lambda> takes \(a, b\)"):
            law("Pairs", over=over)(lambda a, b: None).run()


def test_laws_refuse_to_run_without_assertions():
    code = "from netcat.laws import law; print(law('Any', over=[1])(lambda n: None).run())"
    result = subprocess.run([sys.executable, "-O", "-B", "-c", code], capture_output=True, text=True)
    assert result.returncode and "python -O" in result.stderr
