"""Theorem 1 without Assumption 1(ii), and at n samples. This covers a loss averaged over n."""

from proofs.paper.arrays import dot, m, magnitude, n, nought, z
from proofs.paper.definitions import (
    ALGORITHM,
    Z_HAT,
    Algorithm,
    any_witness,
    bound,
    regression,
    stable,
)
from proofs.paper.sharp2 import sharp2
from proofs.paper.sums import zero_has_no_error
from proofs.scripts import And, Implies, Theorem, prove, theorem


@theorem
def sharp1(L: Algorithm = ALGORITHM) -> Theorem:
    """β at n samples is at least the pseudo maximal error at n, without (ii)."""
    zero = nought(L.y.sort)
    is_stable = stable(L, regression, Z_HAT, bound, n, m)
    return prove(
        Implies(And(is_stable, n >= 2, any_witness(L, zero)), magnitude(dot(z, L.w)) <= bound),
        by=[sharp2(L, regression).at(y=zero), zero_has_no_error(L)],
    )
