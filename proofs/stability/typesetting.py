"""The checker's terms as a person writes them, in plain text or in LaTeX."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from proofs.stability.building import (
    ONE,
    factors_of,
    is_constant,
    times,
)
from proofs.stability.checker.bounds.claims import at
from proofs.stability.checker.bounds.polynomials import rational
from proofs.stability.checker.bounds.setting import Setting
from proofs.stability.checker.bounds.terms import Term, make, number

SUM, QUOTIENT, PRODUCT, ATOM = range(4)  # how tightly a piece of text holds together
Piece = tuple[str, int]


class Style(NamedTuple):
    """`forms` has a template for each head and each sign. `constant` writes a formula in n, m and
    the parameters, and `name` a parameter with an entry for each feature."""

    forms: Mapping[str, str]
    constant: Callable[[Term], Piece]
    name: Callable[[str], str]


class Typesetter:
    """A point holds the weights and any intercept. `functions` names terms in the point u."""

    def __init__(self, setting: Setting, style: Style, functions: Mapping[Term, str]) -> None:
        self.setting, self.style, self.forms = setting, style, style.forms
        self._named: dict[Term, str] = {}
        self._squares = (setting.squared_weights, setting.squared_norm)
        for square, norm in ((setting.squared_weights, "weights"), (setting.squared_norm, "norm")):
            self._named[make("sqrt", square)] = self.forms[norm]
            self._named[square] = self.forms["square"].format(self.forms[norm])
        for task, prediction in enumerate(setting.predictions):
            letter = self._indexed(self.forms["p"], *self._places(task, len(setting.predictions)))
            self._named[prediction] = _escaped(letter) + "({})"
        self._named |= {term: _escaped(name) + "({})" for term, name in functions.items()}
        self.piece = cache(self._piece)

    def __call__(self, term: Term) -> str:
        return self.piece(term)[0]

    def in_full(self, term: Term) -> str:
        """A named function without its name."""
        return self._unnamed(term)[0]

    def _at_least(self, term: Term, rank: int) -> str:
        text, own = self.piece(term)
        return text if own >= rank else f"({text})"

    def _piece(self, term: Term) -> Piece:
        if term.sort == "real" and is_constant(term) and term.head != "where":
            return self.style.constant(term)
        for template, form in self._named.items():
            if (point := _point_in(template, term)) is not None:
                is_indexed = self.forms["weights"] in form and bool(self.setting.offsets)
                text = form.format(self._at_least(point, ATOM if is_indexed else SUM))
                return text, PRODUCT if template in self._squares else ATOM
        return self._unnamed(term)

    def _unnamed(self, term: Term) -> Piece:
        head, parts = term.head, term.arguments
        if head in ("add", "sub"):
            return self._sum(term)
        if head in ("mul", "div", "neg"):
            return self._product(term)
        if head == "minus" and parts[1].head == "origin":
            return self.piece(parts[0])
        if head in ("pow", "power"):
            return self._power(parts[0], parts[1].value if head == "pow" else rational(parts[1]))
        if head in ("weight", "offset", "x", "y", "entry"):
            return self._coordinate(term), ATOM
        if head in ("sum", "total", "largest"):
            body = self._at_least(parts[-1], PRODUCT)
            return self.forms[head].format(*map(self, parts[:-1]), body), QUOTIENT
        shown = [self(each) for each in parts if each.sort not in ("index", "feature")]
        return self.forms[head].format(*shown), {"minus": SUM, "sqrt": PRODUCT}.get(head, ATOM)

    def _sum(self, term: Term) -> Piece:
        parts = [each for each in _summands(self, term) if self(each) != self(number(0))]
        if len(parts) < 2:
            return self.piece(parts[0] if parts else number(0))
        text = self(parts[0])
        for each in parts[1:]:
            is_negative = self._is_negative(each)
            own = self._at_least(times(-1, each) if is_negative else each, QUOTIENT)
            text += f" {self.forms['sub'] if is_negative else '+'} {own}"
        return text, SUM

    def is_named(self, term: Term) -> bool:
        return any(_point_in(template, term) is not None for template in self._named)

    @staticmethod
    def _is_negative(term: Term) -> bool:
        numbers = (rational(each) for each in factors_of(term))
        return sum(bool(each and each < 0) for each in numbers) % 2 == 1

    def _product(self, term: Term) -> Piece:
        """The constants come first, as one."""
        if self._is_negative(term):
            text = self._at_least(_without_sign(term), QUOTIENT)
            return (text, ATOM) if text == self(number(0)) else (self.forms["sub"] + text, SUM)
        factors = factors_of(term)
        scale = times(*(each for each in factors if is_constant(each)))
        below = [e.arguments[1] for e in factors if not is_constant(e) and e.head == "div"]
        above = [e for e in factors if not is_constant(e) and e.head != "div"]
        if any(self(each) == self(number(0)) for each in (scale, *above)):
            return self.piece(number(0))
        above = above if self(scale) == self(ONE) and above else [scale, *above]
        if len(above) == 1 and not below:
            return self.piece(above[0])
        *first, last = above
        is_open = not below and last.head in ("sum", "total", "largest")
        pieces = [
            *(self._at_least(e, PRODUCT) for e in first),
            self._at_least(last, QUOTIENT if is_open else PRODUCT),
        ]
        text = self.forms["mul"].join(pieces) + "".join(
            f"/{self._at_least(e, ATOM)}" for e in below
        )
        return text, QUOTIENT if below or is_open else PRODUCT

    def _power(self, base: Term, exponent: Fraction | int | None) -> Piece:
        if exponent == 1:
            return self.piece(base)
        form = self.forms["square"] if exponent == 2 else self.forms["pow"]
        return form.format(self._at_least(base, ATOM), exponent), PRODUCT

    def _coordinate(self, term: Term) -> str:
        setting, (index, *rest) = self.setting, term.arguments
        if term.head == "entry":
            return self._indexed(self.style.name(index.value), "j")
        own = {"weight": setting.weights, "offset": setting.offsets, "x": setting.features}
        places = self._places(index.value, len(own.get(term.head, setting.labels)))
        if term.head in ("x", "y"):
            return self._indexed(term.head, *(["j"] if term.head == "x" else []), *places)
        point = self._at_least(rest[0], ATOM)
        return self._indexed(point, "j" if term.head == "weight" else "0", *places)

    @staticmethod
    def _places(index: int, count: int) -> list[str]:
        return [str(index + 1)] if count > 1 else []

    def _indexed(self, letter: str, *indices: str) -> str:
        return self.forms["indexed"].format(letter, ",".join(indices)) if indices else letter


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _summands(typesetter: Typesetter, term: Term, is_inner: bool = False) -> list[Term]:
    is_whole = is_inner and (is_constant(term) or typesetter.is_named(term))
    if term.head not in ("add", "sub") or is_whole:
        return [term]
    left, right = term.arguments
    rest = _summands(typesetter, right, True) if term.head == "add" else [times(-1, right)]
    return [*_summands(typesetter, left, True), *rest]


def _without_sign(term: Term) -> Term:
    return times(*(e if (v := rational(e)) is None else number(abs(v)) for e in factors_of(term)))


def _point_in(template: Term, term: Term) -> Term | None:
    """The point at which the template, a term in u, is this term."""
    if template.head != term.head or term.depth < template.depth - 2:
        return None
    point = _first_point(template, term)
    return point if point is not None and at(template, point) is term else None


def _first_point(template: Term, term: Term) -> Term | None:
    if template.head in ("weight", "offset"):
        return _point_of(term, template.head == "weight")
    if template.head != term.head:
        return None
    pairs: Sequence[tuple[Term, Term]] = list(zip(template.arguments, term.arguments, strict=True))
    return next((_first_point(a, b) for a, b in pairs if "u" in a.free), None)


def _point_of(coordinate: Term, is_weight: bool) -> Term | None:
    if coordinate.head in ("weight", "offset"):
        return coordinate.arguments[1]
    if coordinate.head == "sub" and not is_constant(coordinate):
        sides = [_point_of(each, is_weight) for each in coordinate.arguments]
        return None if None in sides else make("minus", *sides)  # type: ignore[arg-type]
    if rational(coordinate) == 0:
        return make("origin")
    return make("uniform", coordinate) if is_weight else None
