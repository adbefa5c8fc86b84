"""Prove and falsify one objective independently, so that the two can be compared."""

from functools import partial

from orders.axioms import CONDITIONS
from orders.falsify.order import falsify
from orders.isolation import Deadline
from orders.objective import problem_of
from proofs.decide import redundancy
from proofs.decide.all_sizes import prove_axiom, prove_defined, prove_merging
from proofs.decide.conditions import Decider, attempt
from proofs.decide.existence import prove_minimiser_exists
from proofs.decide.no_minimiser import data_without_minimiser


def crosscheck(objective, seed, examples, seconds):
    """For each condition, and for the existence of a minimiser: (proved, falsified)."""
    problem = problem_of(objective)
    Decider(problem, seed=seed, examples=examples, deadline=Deadline(None))  # warms the workers

    def run(step, *arguments, **options):
        work = partial(step, problem, *arguments, **options)
        return attempt(lambda soon: work(deadline=soon), Deadline(seconds))

    def is_refuted(verdict):
        return verdict is not None and verdict.status == "refuted"

    is_defined = bool(run(prove_defined))
    cells = {}
    for axiom in CONDITIONS[:-1]:
        cells[axiom] = (
            is_defined and bool(run(prove_axiom, axiom, patient=False)),
            is_refuted(run(falsify, axiom, seed=seed, examples=examples)),
        )
    cells["irf"] = (
        is_defined and bool(run(prove_merging, patient=False)),
        is_refuted(run(redundancy.refute_simply)),
    )
    exists = is_defined and bool(run(prove_minimiser_exists))
    cells["minimiser"] = (exists, exists and bool(run(data_without_minimiser)))
    return cells
