"""Judges a saved order one instance at a time, by its documented format and the reference."""

from fractions import Fraction
from itertools import product

from orders.samples import Comparison, identifies_redundant_features, predict
from tests.proofs.finite.reference import LOSSES, Reference


def reference_of(report, moves=None):
    scope = report["scope"]
    values = {
        name: tuple(int(x) if x.denominator == 1 else x for x in map(Fraction, scope[name]))
        for name in ("entries", "labels", "weights")
    }
    return Reference(
        report["theorem"],
        report["hypotheses"],
        scope["features"],
        scope["samples"],
        **values,
        loss=report["loss"],
        optimal=report["optimal"],
        moves=moves,
    )


class SavedOrder:
    def __init__(self, report, key, moves=None):
        self.reference = reference = reference_of(report, moves)
        self.table = {
            (Fraction(each["y"]), *map(Fraction, each["products"])): Fraction(each["loss"])
            for each in report[key]["loss_table"] or ()
        }
        self.true, self.relations, self.optima = set(), {}, {}
        for saved in report[key]["order"]:
            vectors = reference.vectors(saved["features"])
            for number, data in enumerate(reference.data_sets(saved["rows"], saved["features"])):
                lines = saved["relations"][
                    saved["relation_of"][number] if saved["relation_of"] else 0
                ]
                bits = zip(product(vectors, repeat=2), "".join(lines), strict=True)
                self.relations[data] = relation = {pair for pair, bit in bits if bit == "1"}
                self.true |= {Comparison(*data, *pair) for pair in relation}
                self.optima[data] = [v for v in vectors if self._is_optimal(v, vectors, relation)]

    def _is_optimal(self, v, vectors, relation):
        if self.reference.optimal == "greatest":
            return all((u, v) in relation for u in vectors)
        return all((u, v) in relation for u in vectors if (v, u) in relation)

    def loss(self, w, row, label):
        if not self.table:
            return LOSSES[self.reference.loss](label, predict(row, w))
        return self.table[label, *sorted(x * u for x, u in zip(row, w, strict=True) if x * u)]

    def meets(self, name):
        return self._keeps_moves(name) and all(self._holds_on(name, data) for data in self.optima)

    def _keeps_moves(self, name):
        for before, after in self.reference.instances(name):
            new = after.X[-1], after.y[-1]
            if name == "2ii" and self.loss(after.w2, *new) > self.loss(after.w1, *new):
                continue
            if before in self.true and after not in self.true:
                return False
        return True

    def _holds_on(self, name, data):
        X, relation = data[0], self.relations[data]
        vectors = self.reference.vectors(len(X[0]))
        converse = {(v, u) for u, v in relation}
        checks = {
            "irf": (identifies_redundant_features(X, w) for w in self.optima[data]),
            "reflexive": ((v, v) in relation for v in vectors),
            "antisymmetric": (u == v for u, v in relation & converse),
            "total": [len(relation | converse) == len(vectors) ** 2],
            "transitive": (
                (u, w) in relation for u, v in relation for w in vectors if (v, w) in relation
            ),
        }
        return any(checks[name]) if name == "irf" else all(checks.get(name, ()))

    def pme(self):
        reference = self.reference
        return max(
            self.loss(w, *test) - self.loss((0,) * len(w), *test)
            for data in reference.data_sets(reference.samples, reference.features)
            for w, test in product(self.optima[data], reference.test_points())
        )

    def beta(self):
        reference = self.reference
        pairs = {
            pair
            for X, y in reference.data_sets(reference.rows, reference.width)
            for i in range(reference.rows)
            for pair in product(
                self.optima[X, y], self.optima[X[:i] + X[i + 1 :], y[:i] + y[i + 1 :]]
            )
        }
        tests = reference.points(reference.width)
        gaps = (abs(self.loss(u, *test) - self.loss(v, *test)) for u, v in pairs for test in tests)
        return max(gaps, default=0)


def assert_evidence_is_true(report, moves=None):
    """The countermodel or the example meets every hypothesis, and has the figures it states."""
    report = report.to_json()
    key = "countermodel" if report["status"] == "refuted" else "example"
    order = SavedOrder(report, key, moves)
    assert [name for name in report["hypotheses"] if not order.meets(name)] == []
    beta, pme = order.beta(), order.pme()
    assert (str(beta), str(pme)) == (report[key]["beta"], report[key]["pme"])
    assert pme > 0
    assert (beta < pme) == (key == "countermodel")
