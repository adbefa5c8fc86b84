"""Questions about z3 terms, for tests. An undecided one fails the test."""

import z3

from proofs.smt.solving import solve


def follows(goal, *premises):
    outcome = solve([*premises, z3.Not(goal)], 60).outcome
    assert outcome != "unknown"
    return outcome == "unsat"


def same(a, b):
    return follows(a == b)


def known(theory):
    return z3.And(True, *theory.all_facts())
