"""A tree in mathematical notation, for plain LaTeX with amsmath. Users' names stay text."""

import re
import unicodedata
from fractions import Fraction

from orders.formula.atoms import ATOMS, details
from orders.formula.building import make
from orders.formula.problem import Problem
from orders.formula.tree import FEATURES, SAMPLES, Node, constant, node

_RELATION, _SUM, _OPERATOR, _PRODUCT, _POWER, _ATOM = range(6)
Shown = tuple[str, int]  # the text, and how tightly it binds

_GREEK = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho
    sigma tau phi chi psi omega""".split()  # noqa: SIM905
_FREE_LETTER = "[A-Zac-hkloq-v]"  # The others are the data, the weights, sizes and indices.
_SHORT = {"lam": "lambda", "lambd": "lambda", "lamda": "lambda", "eps": "epsilon"}
_IN_TEXT = {
    **{sign: f"\\{sign}" for sign in "#$%&{}"},
    **{sign: f"\\ensuremath{{{sign}}}" for sign in "<>|"},
    **{"\\": r"\ensuremath{\backslash}", "~": r"\ensuremath{\sim}", "^": r"\^{}", "_": r"\_"},
    **{"[": "{[}", "]": "{]}", '"': "''"},
}
_RELATIONS = {"less": "<", "at_most": r"\le", "equal": "="}
_AROUND = {
    "abs": r"\left|{}\right|",
    "exp": r"\exp\left({}\right)",
    "log": r"\log\left({}\right)",
    "maximum": r"\max\left\{{{}\right\}}",
    "hypot": r"\left\|\left({}\right)\right\|_2",
}


def as_text(text: object) -> str:
    """What pdflatex has no glyph for is given by its code point."""

    def escaped(sign: str) -> str:
        if sign.isascii():
            return _IN_TEXT.get(sign, sign if sign.isprintable() else " ")
        letter = _greek(sign)
        return f"\\ensuremath{{\\{letter}}}" if letter else f"(U+{ord(sign):04X})"

    return "".join(map(escaped, str(text)))


def _greek(name: str) -> str | None:
    if len(name) == 1:
        name = unicodedata.name(name, "").removeprefix("GREEK SMALL LETTER ").lower()
    name = _SHORT.get(name, name)
    return name if name in _GREEK else None


def symbols(names: list[str]) -> dict[str, str]:
    """A Greek letter where the name spells one, unless two names would then look alike."""
    shown = {}
    for name in names:
        stem, index = re.fullmatch(r"(.*?)(?:_?([0-9]+)|_)?", name).groups()  # type: ignore[union-attr]
        letter = (
            f"\\{_greek(stem)}"
            if _greek(stem)
            else stem
            if re.fullmatch(_FREE_LETTER, stem)
            else ""
        )
        shown[name] = f"{letter}_{{{index}}}" if letter and index else letter or ""
    is_clear = {
        name: text and list(shown.values()).count(text) == 1 for name, text in shown.items()
    }
    return {name: shown[name] if is_clear[name] else _spelled_out(name) for name in names}


def _spelled_out(name: str) -> str:
    """In italics, a parameter p would pass for the prediction."""
    font = "textsf" if len(name) == 1 else "textit"
    return f"\\text{{\\{font}{{{as_text(name)}}}}}"


def number(value: Fraction | str) -> str:
    top, bottom = Fraction(value).as_integer_ratio()
    return str(top) if bottom == 1 else f"{'-' if top < 0 else ''}\\tfrac{{{abs(top)}}}{{{bottom}}}"


class Typesetter:
    """Rows are indexed by i, and features by j."""

    def __init__(self, problem: Problem, names: dict[str, str]) -> None:
        self.problem, self.names = problem, names

    def formula(self, tree: Node) -> str:
        return self._shown(tree)[0]

    def constraint(self, tree: Node) -> str:
        indices = [index for index, axis in zip("ij", tree.axes, strict=True) if axis is not None]
        condition = self._condition(tree)
        return f"{condition} \\text{{ for all }} {', '.join(indices)}" if indices else condition

    def _within(self, tree: Node, level: int) -> str:
        text, own = self._shown(tree)
        return text if own >= level else f"\\left({text}\\right)"

    def _condition(self, tree: Node) -> str:
        if tree.operation in _RELATIONS:
            return f" {_RELATIONS[tree.operation]} ".join(map(self.formula, tree.arguments))
        if (
            tree.operation == "where"
            and tree.arguments[2] is constant(0)
            and tree.arguments[1].operation in _RELATIONS
        ):
            return r" \text{ and } ".join(map(self._condition, tree.arguments[:2]))
        return f"{self.formula(tree)} \\ne 0"

    def _shown(self, tree: Node) -> Shown:
        operation = tree.operation
        if not tree.arguments:
            return self._leaf(tree)
        if operation in _RELATIONS:
            return f"\\mathbf{{1}}\\left[{self._condition(tree)}\\right]", _ATOM
        if rule := getattr(self, f"_of_{operation}", None):
            return rule(tree)
        if operation != "huber" and (definition := ATOMS[operation].definition):
            return self._shown(definition(make, *tree.arguments, *details(tree.detail)))
        named = f"\\operatorname{{{as_text(operation)}}}\\left({{}}\\right)"
        inside = ", ".join(map(self.formula, tree.arguments))
        text = (
            _AROUND[operation].format(inside)
            if operation in _AROUND
            else named.replace("{}", inside)
        )
        return text, _ATOM

    def _leaf(self, leaf: Node) -> Shown:
        operation, detail = leaf.operation, leaf.detail
        if operation == "constant":
            return number(
                detail
            ), _SUM if detail < 0 else _ATOM if detail.denominator == 1 else _POWER
        if operation in ("parameter", "feature_parameter"):
            return f"{{{self.names[detail]}}}" + ("_j" if operation != "parameter" else ""), _ATOM
        count = self.problem.parts if operation in ("w", "X") else self.problem.tasks
        letter = {"intercept": "b", "label": "y", "X": "x"}.get(operation, operation)
        indices = [*{"X": ["ij"], "w": ["j"], "y": ["i"]}.get(operation, [])]
        indices += [str(detail + 1)] if detail is not None and count > 1 else []
        return f"{letter}_{{{','.join(indices)}}}" if indices else letter, _ATOM

    def _of_add(self, tree: Node) -> Shown:
        if (
            self.problem.group_size > 1
            and all(map(_is_prediction, tree.arguments))
            and len(tree.arguments) == self.problem.group_size
        ):
            return r"x_i^\top w", _PRODUCT
        terms = [self._within(term, _SUM) for term in tree.arguments]
        return " + ".join(terms).replace("+ -", "- "), _SUM

    def _of_multiply(self, tree: Node) -> Shown:
        factors = list(tree.arguments)
        if factors[0].operation == "constant" and -1 != factors[0].detail < 0:
            factors[:1] = constant(-1), constant(-factors[0].detail)
        is_negative = factors[0] is constant(-1)
        below = [f.arguments[0] for f in factors if f.operation == "inverse"]
        above = [f for f in factors[is_negative:] if f.operation != "inverse"]
        above.sort(key=lambda f: (f.operation != "constant", self._shown(f)[1] == _OPERATOR))
        ends_open = bool(above) and self._shown(above[-1])[1] == _OPERATOR
        parts = [
            self._within(f, _OPERATOR if f is above[-1] and above.count(f) == 1 else _PRODUCT)
            for f in above
        ]
        if below:
            divisor = self.formula(make("multiply", *below))
            top = [] if ends_open or not above else [self.formula(make("multiply", *above))]
            parts = [f"\\frac{{{''.join(top) or 1}}}{{{divisor}}}", *([] if top else parts)]
        text = re.sub(r"\\, (?=[0-9]|\\t?frac)", r"\\cdot ", r"\, ".join(parts))
        return (
            f"-{text}" if is_negative else text,
            _SUM if is_negative else _OPERATOR if ends_open else _PRODUCT,
        )

    def _of_inverse(self, tree: Node) -> Shown:
        return f"\\frac{{1}}{{{self.formula(*tree.arguments)}}}", _POWER

    def _of_power(self, tree: Node) -> Shown:
        (base,) = tree.arguments
        if tree.detail == Fraction(1, 2):
            return f"\\sqrt{{{self.formula(base)}}}", _POWER
        return f"{self._within(base, _ATOM)}^{{{tree.detail}}}", _POWER

    def _of_where(self, tree: Node) -> Shown:
        condition, taken, other = tree.arguments
        if (taken, other) == (constant(1), constant(0)):
            return f"\\mathbf{{1}}\\left[{self._condition(condition)}\\right]", _ATOM
        first = f"{self.formula(taken)} & \\text{{if }} {self._condition(condition)}"
        second = f"{self.formula(other)} & \\text{{otherwise}}"
        return rf"\left.\begin{{cases}} {first} \\ {second} \end{{cases}}\right\}}", _PRODUCT

    def _of_sum(self, tree: Node) -> Shown:
        (body,) = tree.arguments
        if _is_prediction(tree) and self.problem.group_size == 1:
            task = f"_{{\\cdot,{body.arguments[1].detail + 1}}}" if self.problem.tasks > 1 else ""
            return f"x_i^\\top w{task}", _PRODUCT
        w = node("w", detail=0)
        norms = {make("abs", w): r"\|w\|_1", make("power", w, detail=Fraction(2)): r"\|w\|_2^2"}
        if self.problem.parts == 1 and body in norms:
            return norms[body], _POWER
        return self._reduced(r"\sum", tree, self._within(body, _OPERATOR))

    def _of_max(self, tree: Node) -> Shown:
        return self._reduced(r"\max", tree, self._within(tree.arguments[0], _OPERATOR))

    def _of_norm_inf(self, tree: Node) -> Shown:
        return self._reduced(r"\max", tree, self.formula(make("abs", *tree.arguments)))

    def _reduced(self, operator: str, tree: Node, body: str) -> Shown:
        index, size = ("i", "n") if tree.detail == SAMPLES else ("j", "m")
        removed = tree.arguments[0].axes[tree.detail]
        end = f"{size}-{removed}" if removed else size
        limits = f"_{{{index}=1}}^{{{end}}}" if operator == r"\sum" else f"_{{{index} \\le {end}}}"
        return f"{operator}{limits} {body}", _OPERATOR

    def _of_diff(self, tree: Node) -> Shown:
        return f"\\Delta {self._within(tree.arguments[0], _ATOM)}", _PRODUCT

    def _of_descending(self, tree: Node) -> Shown:
        return f"\\left[{self.formula(*tree.arguments)}\\right]^{{\\downarrow}}", _POWER


def _is_prediction(tree: Node) -> bool:
    if (tree.operation, tree.detail) != ("sum", FEATURES) or tree.arguments[
        0
    ].operation != "multiply":
        return False
    factors = tree.arguments[0].arguments
    return [f.operation for f in factors] == ["X", "w"] and factors[0].detail in (
        None,
        factors[1].detail,
    )
