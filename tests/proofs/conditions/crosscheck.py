"""Prove and falsify one objective independently, so that the two can be compared."""

from contextlib import suppress

from orders.axioms import CONDITIONS, ORDER_AXIOMS
from orders.falsify.axiom_search import refutation
from orders.falsify.strategies import families, find_example
from orders.objective import problem_of
from orders.support.budget import Budget
from orders.support.isolation import Deadline, Stopped, stream_isolated
from proofs.conditions import redundancy
from proofs.conditions.counterexamples import data_without_minimiser
from proofs.conditions.decider import Decider
from proofs.symbolic.all_sizes import prove_axiom, prove_defined, prove_merging
from proofs.symbolic.existence import prove_minimiser_exists


def violates(problem, axiom, seed, examples, deadline):
    """The search of `check`, but stopping at the first violation, since shrinking is slow."""

    def stop_at_violation(family):
        for instance in family:
            with suppress(ArithmeticError):
                if not problem.holds(instance.after, instance.settings):
                    raise StopIteration(instance)
        return False

    options = {"seed": seed, "examples": examples, "deadline": deadline}
    try:
        find_example(families(problem, axiom), stop_at_violation, **options)
    except StopIteration as found:
        return refutation(problem, axiom, found.value, 1) is not None
    return None if deadline.expired else False


def finds(search, problem, budget):
    return True if search(problem, budget) else None if budget.is_spent else False


def crosscheck(objective, seed, examples, seconds):
    """For each condition, and for the existence of a minimiser: (proved, falsified).

    `falsified` is None where the search ran out of time, which is no agreement.
    """
    problem = problem_of(objective)
    Decider(problem, seed=seed, examples=examples, budget=Budget())  # warms the workers

    def cells():
        def soon():
            return Budget(Deadline(20 * seconds)).part(seconds)

        is_defined = bool(prove_defined(problem, soon()))
        for axiom in ORDER_AXIOMS:
            is_proved = is_defined and bool(prove_axiom(problem, axiom, soon(), patient=False))
            yield axiom, (is_proved, violates(problem, axiom, seed, examples, Deadline(seconds)))
        is_proved = is_defined and bool(prove_merging(problem, soon(), patient=False))
        yield "irf", (is_proved, finds(redundancy.refute_simply, problem, soon()))
        if is_defined and prove_minimiser_exists(problem, soon()):
            yield "minimiser", (True, finds(data_without_minimiser, problem, soon()))

    found = dict.fromkeys(CONDITIONS, (False, None))
    with suppress(Stopped):
        found.update(stream_isolated(cells, Deadline(20 * seconds)))
    return found
