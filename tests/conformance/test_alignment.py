import itertools

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from netcat import (
    Alignment,
    Automaton,
    BadInput,
    Network,
    Repair,
    StringEdit,
    check_conformance,
    from_automaton,
    grid_pattern,
    multiplicities,
    parse,
    repair,
    string_pattern,
)
from netcat.conformance.aligner import Aligner

_STATES = st.integers(0, 4)
_AUTOMATA = st.builds(
    Automaton,
    st.lists(st.tuples(_STATES, st.sampled_from("abc"), _STATES), min_size=2, max_size=10),
    st.lists(_STATES, min_size=1, max_size=2),
    st.lists(_STATES, min_size=1, max_size=2),
)
PROTOCOL = from_automaton(
    Automaton([(0, "open", 1), (1, "read", 1), (1, "abort", 2), (1, "commit", 2), (2, "close", 3)], [0], [3])
)


def compute_least_cost(automaton, word):
    """Return the least (edits, substitutions), by relaxing every move until nothing changes."""
    costs = {(0, state): (0, 0) for state in automaton.initial}
    previous = None
    while costs != previous:
        previous = dict(costs)
        for (position, state), (edit_count, substitution_count) in previous.items():
            moves = [(position + 1, state, 1, 0)]
            for source, symbol, target in automaton.transitions:
                if source == state:
                    differs = word[position : position + 1] != symbol
                    moves += [(position, target, 1, 0), (position + 1, target, differs, differs)]
            for next_position, target, edit_step, substitution_step in moves:
                if next_position <= len(word):
                    cost = edit_count + edit_step, substitution_count + substitution_step
                    costs[next_position, target] = min(cost, costs.get((next_position, target), cost))
    return min(costs[len(word), state] for state in automaton.final if (len(word), state) in costs)


def apply_edits(symbols, edits):
    symbols = list(symbols)
    for edit in reversed(edits):
        removed = symbols[edit.position : edit.position + (edit.action != "insert")]
        assert removed == ([] if edit.found is None else [edit.found])
        symbols[edit.position : edit.position + len(removed)] = [edit.expected] * (edit.action != "delete")
    return tuple(symbols)


@given(_AUTOMATA, st.text("abcx", max_size=9))
def test_alignment_is_accepted_and_minimal(automaton, word):
    assume(automaton.trimmed().initial)
    grammar = from_automaton(automaton)
    alignment = repair(string_pattern(word), grammar)
    substitution_count = sum(edit.action == "substitute" for edit in alignment.edits)
    assert (len(alignment.edits), substitution_count) == compute_least_cost(automaton, word)
    assert alignment.symbols == apply_edits(word, alignment.edits)
    assert automaton.accepts(alignment.symbols)
    assert alignment.max_edit_count == max(len(word), compute_least_cost(automaton, "")[0])
    assert Aligner(grammar, max_cell_count=1).align_symbols(word) == alignment


def test_long_string_is_aligned_through_checkpoints():
    symbols = ["open", *["read", "read", "open"] * 20_000, "close"]
    alignment = Aligner(PROTOCOL, max_cell_count=10_000).align_symbols(symbols)
    assert len(alignment.edits) == 20_000
    assert parse(alignment.pattern, PROTOCOL) is not None


def test_cost_levels_far_apart_are_both_searched():
    """Staying in the first state costs an edit a symbol, so its cost soon lies far above the other's."""
    grammar = from_automaton(Automaton([(0, "a", 0), (0, "b", 1), (1, "c", 1)], [0], [1]))
    assert len(repair(string_pattern("b" + "c" * 50 + "a" * 300 + "b"), grammar).edits) == 51


def test_ties_go_to_the_likeliest_symbol_and_the_last_position():
    examples = [["open", "commit", "close"]] * 3 + [["open", "read", "abort", "close"]]
    weights = multiplicities(parse(string_pattern(symbols), PROTOCOL) for symbols in examples)
    pattern = string_pattern(["open", "read", "close"])
    assert repair(pattern, weights).edits == (StringEdit(2, "insert", None, "commit"),)
    assert repair(pattern, PROTOCOL).edits == (StringEdit(2, "insert", None, "abort"),)
    assert repair(string_pattern("abb"), string_pattern("ab")).edits == (StringEdit(2, "delete", "b", None),)


def test_kind_of_the_pattern_and_grammar_selects_the_repair():
    square = grid_pattern([(0, 0, "H"), (0, 1, "H"), (0, 0, "V"), (1, 0, "V")])
    assert isinstance(repair(grid_pattern([(0, 0, "H"), (1, 0, "V")]), square), Repair)
    assert isinstance(repair(string_pattern("HV"), string_pattern("HVHV")), Alignment)
    assert repair(string_pattern("ab"), string_pattern("")).symbols == ()


def test_invalid_arguments_are_named():
    with pytest.raises(BadInput, match="grammar must accept some string"):
        repair(string_pattern("a"), Network({"n": [0, 1]}, {"e": (0, 1, "a")}))
    with pytest.raises(BadInput, match="got one Network"):
        check_conformance(string_pattern("a"), PROTOCOL)
    with pytest.raises(BadInput, match="patterns must be a Network"):
        check_conformance(["open"], PROTOCOL)


def test_summary_ranks_deviations_by_cases():
    log = ["open abort close", "open x x x abort close", *itertools.repeat("open abort", 2)]
    summary = check_conformance((string_pattern(line.split()) for line in log), PROTOCOL)
    assert (summary.case_count, summary.accepted_count, summary.edit_count) == (4, 1, 5)
    assert summary.fitness == pytest.approx(1 - 5 / (3 + 6 + 3 + 3))
    assert summary.deviations == (("insert", None, "close", 2, 2, 2, 2), ("delete", "x", None, 1, 3, 1, 1))
