"""Likelihoods and margin losses with a free intercept, whose families need z3."""

import pytest

from orders import Objective
from orders.objective import problem_of
from proofs.stability.checker.families.separation import _with_plain_exponentials
from tests.proofs.stability.refitting import keeps_its_gap

P = "(X@w + intercept)"
# Each with its labels, and a query that its proof needs
OBJECTIVES = {
    f"mean(exp({P}/2) + y*exp(-{P}/2)) + w@w": ("y>=0", "level"),
    f"mean(softplus({P}) - y*log(softplus({P}))) + w@w": ("y>=0", "level"),
    f"mean({P} + y*exp(-{P})) + norm1(w)/10": ("y>0", "merged into first"),
    f"mean(where(y*{P} <= 1/2, 1 - y*{P}, 1/(4*y*{P}))) + w@w": ("-1,1", "compact"),
}


@pytest.mark.sweep
@pytest.mark.parametrize("formula", OBJECTIVES)
def test_the_gap_is_confirmed_and_another_solver_sees_it(formula, run, tmp_path):
    """As whole commands, because z3's nonlinear search depends on what its process asked before."""
    labels, rule = OBJECTIVES[formula]
    result = run("check", formula, f"--labels={labels}", "--only", "stability", "--json")
    answer = result.report["stability"]
    assert answer["status"] == "unstable", answer["reason"]
    assert rule in [query["rule"] for query in answer["certificate"]["queries"]]
    (tmp_path / "report.json").write_text(result.stdout)
    assert run("recheck", "report.json").returncode == 0
    assert keeps_its_gap(Objective(formula, labels=labels), answer["family"])


def test_a_power_of_an_exponential_is_an_exponential():
    cost = problem_of(Objective("exp(intercept)**(3/2)")).written.cost
    plain = problem_of(Objective("exp(1.5*intercept)")).written.cost
    assert cost is not plain and _with_plain_exponentials(cost) is plain
