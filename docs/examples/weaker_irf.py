"""Theorem 1 needs IRF only on data whose columns are all doubled."""

from proofs.paper.arrays import A, doubled
from proofs.paper.definitions import ALGORITHM, data_set, some_optimum_identifies
from proofs.paper.theorem1 import theorem1
from proofs.scripts import Implies, assume, replace_hypothesis, theorem

L, b = ALGORITHM, ALGORITHM.b
on_doubled = Implies(data_set(b, A), some_optimum_identifies(L, b, doubled(A)))
weak_irf = assume("IRF on doubled data", on_doubled, for_all=[b, A])


@theorem
def weaker_irf():
    """Theorem 1, with IRF on doubled data only."""
    return replace_hypothesis(theorem1(), "irf", by=weak_irf)
