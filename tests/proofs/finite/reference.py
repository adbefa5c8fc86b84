"""The plain encoding: every axiom instance as SMT-LIB text, with nothing shared or left out.

The fast encodings are tested against it, and the benchmark times it. It takes the axioms from the
moves of `orders.axioms`, and uses no code of `proofs.finite`.
"""

from dataclasses import dataclass
from fractions import Fraction
from itertools import permutations, product

from orders import axioms
from orders.samples import Comparison, identifies_redundant_features, predict

LOSSES = {
    "absolute": lambda y, p: abs(y - p),
    "epsilon": lambda y, p: max(0, abs(y - p) - Fraction(1, 2)),
    "hinge": lambda y, p: max(0, 1 - y * p),
    "zero-one": lambda y, p: 0 if y == (-1 if p < 0 else 1) else 1,
}


@dataclass
class Reference:
    theorem: str
    hypotheses: list
    features: int = 1
    samples: int = 1
    entries: tuple = (0, 1)
    labels: tuple = (0, 1)
    weights: tuple = (0, 1)
    loss: str = "absolute"
    optimal: str = "greatest"
    moves: dict | None = None

    def __post_init__(self):
        self.rows = self.samples + self.theorem.startswith("theorem")
        self.width = 2 * self.features
        self.shapes = list(product(range(1, self.rows + 1), range(1, self.width + 1)))
        self.atoms = {
            Comparison(*data, u, v): f"c{rows}_{width}_{number}"
            for rows, width in self.shapes
            for number, (data, u, v) in enumerate(
                product(self.data_sets(rows, width), self.vectors(width), self.vectors(width))
            )
        }

    def vectors(self, width):
        return list(product(self.weights, repeat=width))

    def points(self, width):
        return list(product(product(self.entries, repeat=width), self.labels))

    def data_sets(self, rows, width):
        return [tuple(zip(*each, strict=True)) for each in product(self.points(width), repeat=rows)]

    def test_points(self):
        """Definition 2 tests on the label 0 only, and Definition 4 on every label."""
        points = self.points(self.features)
        return [(x, y) for x, y in points if y == 0 or self.theorem.endswith("2")]

    def instances(self, name):
        """Every (before, after) of a move that stays in scope."""
        for before in self.atoms:
            own = (self.moves or {}).get(name)
            for after in [own(before)] if own else self._moved(name, before):
                if after in self.atoms:
                    yield before, after

    def _moved(self, name, before):
        rows, width = len(before.X), len(before.w1)
        if name == "1i":
            for feature, column in product(range(width), product(self.entries, repeat=rows)):
                yield axioms.replace_unused_column(before, feature, column)
        elif name == "1ii" and rows < self.rows:
            for row in product(self.entries, repeat=width):
                yield axioms.add_perfect_row(before, row, self.labels)
        elif name == "1iii":
            yield axioms.add_zero_feature(before)
        elif name == "1iv":
            for order in permutations(range(width)):
                yield axioms.permute_features(before, order)
        elif name == "2ii" and rows < self.rows:
            # With any loss, `script` states the premise and the move must not decide it.
            loss = LOSSES.get(self.loss, lambda y, p: 0)
            for row, label in self.points(width):
                yield axioms.add_favourable_row(before, row, label, loss)

    def script(self, goal="beta < pme"):
        """The hypotheses and Definition 1, with the goal "beta < pme" or "pme > 0"."""
        optima = {
            (data, w): f"o{rows}_{width}_{number}"
            for rows, width in self.shapes
            for number, (data, w) in enumerate(
                product(self.data_sets(rows, width), self.vectors(width))
            )
        }
        facts = ["(>= beta 0.0)", *self._loss_conditions(), *self._move_facts()]
        for rows, width in self.shapes:
            for data in self.data_sets(rows, width):
                facts += self._order_facts(data, self.vectors(width), optima)
        facts += self._definition_1(optima)
        floor = "beta" if goal == "beta < pme" else "0.0"
        zero = (0,) * self.features
        cases = (
            f"(and {optima[data, w]} (> (- {self._loss(w, s)} {self._loss(zero, s)}) {floor}))"
            for data in self.data_sets(self.samples, self.features)
            for w, s in product(self.vectors(self.features), self.test_points())
        )
        facts.append(f"(or false {' '.join(cases)})")
        lines = ["(set-logic QF_UFLRA)" if self.loss == "any" else "(set-logic QF_LRA)"]
        lines.append("(declare-const beta Real)")
        if self.loss == "any":
            for width in range(1, self.width + 1):
                lines.append(f"(declare-fun f{width} ({' '.join(['Real'] * (width + 1))}) Real)")
        lines += (f"(declare-const {p} Bool)" for p in (*self.atoms.values(), *optima.values()))
        return "\n".join([*lines, *(f"(assert {fact})" for fact in facts), "(check-sat)"])

    def _loss(self, w, sample):
        row, label = sample
        if self.loss != "any":
            return _real(LOSSES[self.loss](label, predict(row, w)))
        return _apply(label, [x * weight for x, weight in zip(row, w, strict=True)])

    def _loss_conditions(self):
        """Conditions (a) and (b)."""
        products = {x * weight for x in self.entries for weight in self.weights} | {0}
        for width in range(1, self.width + 1) if self.loss == "any" else ():
            for label, values in product(self.labels, product(products, repeat=width)):
                padded = [(*values, 0)] if width < self.width else []
                for other in (*permutations(values), *padded):
                    yield f"(= {_apply(label, values)} {_apply(label, other)})"

    def _move_facts(self):
        for name in self.hypotheses:
            for before, after in self.instances(name):
                fact = f"(=> {self.atoms[before]} {self.atoms[after]})"
                if name == "2ii" and self.loss == "any":
                    new = after.X[-1], after.y[-1]
                    fact = (
                        f"(=> (<= {self._loss(after.w2, new)} {self._loss(after.w1, new)}) {fact})"
                    )
                yield fact

    def _order_facts(self, data, vectors, optima):
        c = {(u, v): self.atoms[Comparison(*data, u, v)] for u, v in product(vectors, repeat=2)}
        for v in vectors:
            needs = (
                c[u, v] if self.optimal == "greatest" else f"(=> {c[v, u]} {c[u, v]})"
                for u in vectors
            )
            yield f"(= {optima[data, v]} (and true {' '.join(needs)}))"
        if "irf" in self.hypotheses:
            sparse = (w for w in vectors if identifies_redundant_features(data[0], w))
            yield f"(or false false {' '.join(optima[data, w] for w in sparse)})"
        if "reflexive" in self.hypotheses:
            yield from (c[v, v] for v in vectors)
        if "total" in self.hypotheses:
            yield from (f"(or {c[u, v]} {c[v, u]})" for u, v in c)
        if "antisymmetric" in self.hypotheses:
            yield from (f"(not (and {c[u, v]} {c[v, u]}))" for u, v in c if u != v)
        if "transitive" in self.hypotheses:
            for u, v, w in product(vectors, repeat=3):
                yield f"(or (not {c[u, v]}) (not {c[v, w]}) {c[u, w]})"

    def _definition_1(self, optima):
        vectors, points = self.vectors(self.width), self.points(self.width)
        close = {pair: self._close(*pair, points) for pair in product(vectors, repeat=2)}
        for (X, y), i in product(self.data_sets(self.rows, self.width), range(self.rows)):
            rest = X[:i] + X[i + 1 :], y[:i] + y[i + 1 :]
            for u, v in close:
                yield f"(or (not {optima[(X, y), u]}) (not {optima[rest, v]}) {close[u, v]})"

    def _close(self, u, v, points):
        if self.loss != "any":
            loss = LOSSES[self.loss]
            gap = max(abs(loss(y, predict(x, u)) - loss(y, predict(x, v))) for x, y in points)
            return f"(>= beta {_real(gap)})"
        losses = [(self._loss(u, s), self._loss(v, s)) for s in points]
        bounds = (f"(<= (- {a} {b}) beta) (<= (- {b} {a}) beta)" for a, b in losses)
        return f"(and {' '.join(bounds)})"


def _real(number):
    size = f"(/ {abs(number.numerator)}.0 {number.denominator}.0)"
    return f"(- {size})" if number < 0 else size


def _apply(label, products):
    return f"(f{len(products)} {' '.join(map(_real, (label, *products)))})"


def ask_z3(script):
    import z3

    solver = z3.SimpleSolver()
    solver.from_string(script)
    return str(solver.check())


def ask_cvc5(script):
    import cvc5

    terms = cvc5.TermManager()
    solver, symbols = cvc5.Solver(terms), cvc5.SymbolManager(terms)
    parser = cvc5.InputParser(solver, symbols)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, script, "script")
    output = ""
    while not (command := parser.nextCommand()).isNull():
        output += command.invoke(solver, symbols)
    return output.strip()
