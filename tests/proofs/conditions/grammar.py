"""Seeded random objectives that draw on the whole formula language."""

from random import Random

from orders import InputError, Objective

NUMBERS = ["0", "1", "2", "3", "1/2", "-1", "lam"]
LEAVES = {
    "features": ["w", "w", "w", "abs(w)", "abs(w)", "j", "column_norms", "X.T@y"],
    "samples": ["X@w - y", "X@w - y", "X@w", "y", "1 - y*(X@w)", "X@w + intercept - y"],
    "scalar": ["n", "m", *NUMBERS],
}
UNARY = [
    *["abs({})", "abs({})", "({})**2", "({})**2", "pos({})", "sign({})", "-({})", "huber({}, 1)"],
    *["sqrt(abs({}))", "log(1 + abs({}))", "exp(-abs({}))", "abs({})**(3/2)", "exp({})"],
    *["1/(1 + ({})**2)", "sqrt({})", "log({})", "1/({})", "({})**3"],
]
BINARY = ["{} + {}", "{} - ({})", "({})*({})", "maximum({}, {})", "minimum({}, {})"]
REDUCTIONS = [
    *["sum({})", "sum({})", "sum_squares({})", "sum_squares({})", "norm1({})", "norm1({})"],
    *["mean({})", "max({})", "min({})", "norm0({})", "norm2({})", "norm_inf({})", "norm({}, 3)"],
]
RELATIONS = ["<=", "<=", ">=", "<", "==", "!="]


def expression(random, kind, depth):
    def inner(other=kind):
        return expression(random, other, depth - 1)

    def beside():
        return inner() if random.random() < 0.4 else expression(random, "scalar", 0)

    roll = random.random()
    if depth <= 0 or (kind != "scalar" and roll < 0.3):
        return random.choice(LEAVES[kind])
    if kind == "scalar" and roll < 0.6:
        return reduction(random, random.choice(["features", "samples"]), depth - 1)
    if roll < 0.7:
        return random.choice(UNARY).format(inner())
    if roll < 0.85:
        return random.choice(BINARY).format(inner(), beside())
    if roll < 0.93 or kind == "scalar":
        return f"where({inner()} {random.choice(RELATIONS)} {beside()}, {inner()}, {beside()})"
    other = (
        "X.T@({})".format(inner("samples")) if kind == "features" else f"X@({inner('features')})"
    )
    return random.choice([f"descending({inner()})", other])


def reduction(random, kind, depth):
    body = expression(random, kind, depth)
    return random.choice(REDUCTIONS).format(f"diff({body})" if random.random() < 0.07 else body)


def _options(random):
    options = {"params": {"lam": random.choice(["1", "1/2", "lam>0", "lam>=0", "-1<lam<1"])}}
    if random.random() < 0.25:
        side = expression(random, random.choice(list(LEAVES)), 1)
        options["subject_to"] = [f"{side} {random.choice(RELATIONS)} {random.choice(NUMBERS)}"]
    if random.random() < 0.2:
        options["labels"] = random.choice([[-1, 1], [0, 1], [2]])
    if random.random() < 0.2:
        options["loss"] = random.choice(["pos(1 - y*p)", "(y - p)**2", "y*p <= 0", "1/p", "1"])
    elif random.random() < 0.1:
        options["tasks"] = 2
    return options


def random_objective(seed):
    random = Random(seed)
    while True:
        terms = [reduction(random, kind, random.randint(0, 2)) for kind in ("samples", "features")]
        terms = [
            random.choice(BINARY).format(term, expression(random, "scalar", 1))
            if random.random() < 0.25
            else term
            for term in terms
        ]
        try:
            return Objective(" + ".join(terms), **_options(random))
        except InputError:  # such as sorting a matrix
            continue
