"""A corollary of the paper: more data never cures a sparse algorithm's instability."""

from proofs.paper.arrays import dot, k, m, n, nought, pad, z, zeros
from proofs.paper.beta_monotone import beta_monotone
from proofs.paper.definitions import ALGORITHM, Z_HAT, any_witness, bound, regression, stable
from proofs.paper.samples import probe_is_in_the_space
from proofs.paper.sharp1 import sharp1
from proofs.scripts import REAL, And, Implies, equal, induction, lemma, prove, theorem

L = ALGORITHM
witness = And(n >= 2, any_witness(L, nought(REAL)))


def beta_is_bounded(size):
    return stable(L, regression, Z_HAT, bound, size, m)


@lemma
def beta_never_falls():
    """A bound on β at n + k samples is a bound on β at n."""
    return induction(
        Implies(And(witness, beta_is_bounded(n + k)), beta_is_bounded(n)),
        k,
        step=[
            beta_monotone(L, Z_HAT).at(n=n + k),
            # That lemma needs the row (0, 0) to lie in X × X.
            probe_is_in_the_space().at(z=zeros(m)),
            equal(pad(zeros(m), m), zeros(2 * m)),
        ],
    )


@theorem
def never_stable():
    """One prediction z·w, made from n samples, bounds β from below at every larger size."""
    return prove(
        Implies(And(k >= 0, witness, beta_is_bounded(n + k)), abs(dot(z, L.w)) <= bound),
        by=[beta_never_falls(), sharp1()],
    )
