"""The losses that have names. Wherever a loss is asked for, a name or a formula will do."""

NAMED_LOSSES = {
    "absolute": "abs(y - p)",
    "epsilon": "pos(abs(y - p) - 1/2)",
    "hinge": "pos(1 - y*p)",
    "zero-one": "y != where(p >= 0, 1, -1)",
}
