"""Hard and long formulas end within counted work, and say when the budget is the cause."""

from fractions import Fraction

import pytest

from orders import Objective
from orders.falsify.axiom_search import ChargedProblem
from orders.formula import reals
from orders.objective import problem_of
from orders.samples import Point
from orders.support.budget import Budget
from proofs import check
from proofs.conditions.decider import Decider
from proofs.smt.attempts import attempt
from proofs.stability.checker.numbers import NotShown
from proofs.stability.scope import Scope
from proofs.stability.search.bounds.deriving import find_bound

LOSS = "mean((X@w - y)**2)"
ONE = Fraction(1)


def fee(formula, rows=1, **options):
    budget = Budget()
    problem = ChargedProblem(problem_of(Objective(formula, **options)), budget)
    problem.score(Point(((ONE,),) * rows, (ONE,) * rows, (ONE,)), {})
    return budget.spent


def test_an_evaluation_costs_more_with_more_rows_or_logs_and_less_where_it_is_infeasible():
    logs = f"{LOSS} + sum(log(1 + abs(w)))"
    assert 0 < fee(LOSS) < fee(LOSS, rows=2) < fee(logs)
    assert fee(logs, subject_to="w <= 0") < fee(LOSS)


def test_a_total_cancels_equal_atoms_exactly():
    a, b = reals.log(Fraction(2)), reals.log(Fraction(3))
    assert reals.total([a, ONE, b, -a, ONE / 2, -b]) == Fraction(3, 2)
    assert reals.total([a, b, a]) == 2 * a + b
    assert reals.total([]) == 0


def test_what_a_worker_spends_is_charged_to_its_parent():
    budget = Budget().part(5)
    attempt(lambda allowed: allowed.spend(2), budget, 3)
    assert budget.remaining == 3


@pytest.mark.sweep
def test_the_conditions_share_one_budget():
    hard = Objective(f"{LOSS} + " + " + ".join(f"norm2(w - {k})" for k in range(1, 4)))
    budget = Budget(scale=1 / 16)
    decider = Decider(problem_of(hard), seed=0, examples=None, budget=budget)
    verdicts = decider.decide(["1iii", "1iv", "2ii", "irf"])
    assert budget.spent < 1.2  # of 14/16, since a step notices only between two queries
    assert verdicts["irf"].status in ("unknown", "unrefuted")
    assert "budget of work was spent: budget=0.25 allows" in verdicts["irf"].reason


def test_a_search_whose_size_was_asked_for_runs_in_full():
    ridge = "mean(abs(X@w - y)) + sum_squares(w)"
    short, full = (check(ridge, only="1iv", budget=1e-4, examples=n)["1iv"] for n in (None, 20))
    assert short.cases < 5 and full.cases > 20


def test_a_loss_that_plainly_bends_down_costs_no_query():
    budget = Budget()
    with pytest.raises(NotShown, match="in the loss, its terms were not shown to be convex"):
        find_bound(Objective("mean(tanh(X@w - y)**2) + sum_squares(w)"), Scope(), budget)
    assert budget.spent < 0.1


def test_a_sum_of_many_ranged_parameters_gets_its_bound():
    names = [f"a{k}" for k in range(40)]
    formula = f"mean(abs(X@w - y)) + ({' + '.join(names)})*sum_squares(w)"
    objective = Objective(formula, params=dict.fromkeys(names, ">0"))
    found = check(objective, only="stability", timeout=60).stability
    assert found.status == "stable"
    assert str(found.bound) == f"kappa**2/(n*({' + '.join(sorted(names))}))"


def test_no_family_is_sought_at_a_value_that_has_a_bound():
    ridge = Objective("sum_squares(X@w - y)/n + lam*sum_squares(w)", params=["lam>=0"])
    found = check(ridge, only="stability").stability
    assert (found.status, found.family["params"]) == ("unstable", {"lam": "0"})
