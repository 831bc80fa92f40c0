from math import inf

import pytest

from netcat import OutOfBudget
from netcat.core.budget import SearchBudget


def test_spending_raises_only_beyond_the_limit():
    budget = SearchBudget(1000, activity="the test search")
    budget.spend_steps(1000)
    assert budget.is_exhausted
    with pytest.raises(OutOfBudget, match="the test search exceeded its budget of 1,000 steps"):
        budget.spend_steps()


def test_charging_does_not_raise():
    budget = SearchBudget(10)
    budget.charge_steps(25)
    assert (budget.spent_steps, budget.remaining_steps) == (25, 0)


def test_allocated_budget_is_limited_by_and_charged_to_its_parent():
    parent = SearchBudget(100)
    first_child, second_child = parent.allocate_fraction(0.8), parent.allocate_steps(500)
    assert (first_child.max_steps, second_child.max_steps) == (80, 100)
    first_child.spend_steps(50)
    first_child.charge_steps(20)
    assert (parent.remaining_steps, second_child.remaining_steps) == (30, 30)
    with pytest.raises(OutOfBudget):
        second_child.spend_steps(31)


def test_unlimited_budget_allocates_unlimited_fractions():
    budget = SearchBudget(None)
    budget.spend_steps(10**30)
    assert budget.allocate_fraction(0.1).remaining_steps == inf
    assert budget.allocate_steps(7).remaining_steps == 7
