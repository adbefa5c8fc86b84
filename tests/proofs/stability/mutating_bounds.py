"""Seeded damage to a saved bound and its certificate."""

import copy

from orders.support.budget import Budget
from proofs.stability.replay.bound import replay_bound
from proofs.stability.scope import Scope

HOSTILE = [None, -1, 10**400, "", "0", "n", "1/0", "9**9**9", "(" * 500, "exp(exp(99))", [], {}]


def places(saved):
    """Each container and key under it."""
    for key, value in saved.items() if isinstance(saved, dict) else enumerate(saved):
        yield saved, key
        if isinstance(value, dict | list):
            yield from places(value)


def damaged(saved, random):
    """With a bound that is too small, in the report and in the certificate, so that nothing can
    support it. Each kind of damage then keeps the certificate well formed more often than not."""
    saved, share = copy.deepcopy(saved), random.choice([2000, 9000])
    saved.update(bound=f"({saved['bound']})/{share}", sensitivity=None, lower=None)
    del saved["steps"]
    certificate = saved["certificate"]
    terms, old = certificate["terms"], certificate["stated"]["bound"]
    terms += [f"number {share}", f"div {old} {len(terms)}"]
    for container, key in places(
        [certificate["stated"], [each.get("with", {}) for each in certificate["steps"]]]
    ):
        if container[key] == old:
            container[key] = len(terms) - 1
    for _ in range(random.randint(0, 3)):
        _damage(certificate, random)
    return saved


def _damage(certificate, random):
    container, key = random.choice(list(places(certificate)))
    alike = [
        c[k]
        for c, k in places(certificate)
        if k == key or type(c[k]) is type(container[key]) is int
    ]
    container[key] = copy.deepcopy(random.choice(HOSTILE if random.random() < 0.3 else alike))


def stands(objective, saved):
    return replay_bound(objective, Scope(), None, saved, Budget().part(10)).stands
