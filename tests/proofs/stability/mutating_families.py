"""Seeded edits of a saved family or of its certificate."""

import copy
from fractions import Fraction

from orders import InputError
from orders.support.budget import Budget
from proofs.stability.replay.family import replay_family
from proofs.stability.scope import Scope

JUNK = [None, True, -1, 0, 10**30, 0.5, "", "x", "1/0", "9" * 300, [], {}, [[]], {"1": "1"}]


def places(saved):
    """Each container in it, with each of its keys."""
    for key in saved if isinstance(saved, dict) else range(len(saved)):
        yield saved, key
        if isinstance(saved[key], dict | list):
            yield from places(saved[key])


def nudged(value, random):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value + random.choice((-1, 1))
    try:
        number = Fraction(value)
    except (TypeError, ValueError, ZeroDivisionError):
        return random.choice(JUNK)
    return str(random.choice((-number, number + 1, number - 1, 2 * number, 0)))


def mutated(saved, random):
    """One value is nudged, dropped, or replaced by junk or by another part."""
    saved = copy.deepcopy(saved)
    everywhere = list(places(saved))
    (parent, key), (donor, other) = random.choices(everywhere, k=2)
    match random.randrange(6):
        case 0:
            del parent[key]
        case 1:
            parent[key] = copy.deepcopy(random.choice(JUNK))
        case 2:
            parent[key] = copy.deepcopy(donor[other])
        case _:
            parent[key] = nudged(parent[key], random)
    return saved


def stands(objective, family, certificate):
    """True, False, None for undecided, or "refused"."""
    answer = {"family": family, "certificate": certificate}
    try:
        return replay_family(objective, Scope(), answer, Budget().part(10)).stands
    except InputError:
        return "refused"
