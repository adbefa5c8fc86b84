"""Group sparsity, which the paper only states: each weight is a row of a matrix W.

The proofs of Theorem 1 are run again, with weights and labels that are rows of any one length.
A feature is unused when its whole row is 0, and the loss is the Euclidean norm of y − z·W.
"""

from proofs.paper.definitions import GROUP_ALGORITHM
from proofs.paper.sharp1 import sharp1
from proofs.paper.theorem1 import theorem1
from proofs.scripts import Theorem, theorem


@theorem
def group() -> Theorem:
    """Theorem 1 for several tasks, where each weight is a row of a matrix."""
    return theorem1(GROUP_ALGORITHM)


@theorem
def group_sharp() -> Theorem:
    """The same at n samples, without (ii)."""
    return sharp1(GROUP_ALGORITHM)
