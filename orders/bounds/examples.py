"""Examples 1 to 8 of the paper: each algorithm, its sample space and its bounds. No verdicts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache
from typing import Any

import sympy

from orders.bounds import algorithms
from orders.bounds.algorithms import ShrunkMean, Subbagging
from orders.bounds.attack import Claim, Params, Setting
from orders.bounds.enclosures import Enclosure
from orders.bounds.spaces import MOST_FEATURES, Learner, SampleSpace
from orders.formula import reals
from orders.formula.sympy_expressions import exact_value
from orders.objective import Objective
from orders.support.errors import InputError, shorten
from orders.support.rationals import positive, whole

n, lam, kappa, B, M, L, p, eps, k, beta_k = sympy.symbols(
    "n lam kappa B M L p eps k beta_k", positive=True
)
_SIZES = (2, 3, 4, 6, 8, 12, 16, 24)
_space = cache(SampleSpace)  # equal spaces share one object, and so one search strategy


@dataclass(frozen=True)
class Example:
    """`printed` and `corrected` are sympy expressions for βₙ, where λn becomes λ(n − 1).

    `frozen` is the corrected bound where λn is kept. `build` makes the algorithm and its sample
    space from the parameters. `objective` is the linear case in the formula language, if it has
    one. `variants` are other readings of the paper, by name.
    """

    number: int
    title: str
    reading: str
    printed: Any
    corrected: Any
    frozen: Any
    build: Callable[[Params], tuple[Learner, SampleSpace]]
    choices: Mapping[str, str]
    objective: Objective | None = None
    variants: Mapping[str, "Example"] = field(default_factory=dict)

    @property
    def has_lambda(self) -> bool:
        return lam in self.printed.free_symbols

    @property
    def bounds(self) -> dict[str, tuple[Any, bool]]:
        """Each bound by its key in a report, with whether λn is frozen for it."""
        every = {
            "printed": (self.printed, False),
            "frozen": (self.printed, self.has_lambda),
            "corrected": (self.corrected, False),
            "corrected_frozen": (self.frozen, self.has_lambda),
        }
        return {key: pair for key, pair in every.items() if pair[0] is not None}

    def claim(self, bound: Any, *, frozen: bool = False) -> Claim:
        """That `bound` holds for this algorithm, with any parameters."""
        choices = {name: list(map(Fraction, text.split())) for name, text in self.choices.items()}
        return Claim(lambda params: self._setting(bound, params), choices, frozen)

    def _setting(self, bound: Any, params: Params) -> Setting:
        learner, space = self.build(params)
        values = dict(params)
        sizes: Sequence[int] = _SIZES
        if isinstance(learner, Subbagging):
            values["beta_k"] = learner.base_stability(space)
            sizes = range(int(params["k"]) + 1, 9)

        def bound_at(size: int) -> Enclosure:
            return Enclosure.of(exact_value(bound, {**values, "n": Fraction(size)}))

        return Setting(learner, space, sizes, bound_at)


def _ball(params: Params, radius: Fraction, **labels: Any) -> SampleSpace:
    return _space(features=params["features"], radius=radius, **labels)


def _svm_regression(params: Params) -> tuple[Learner, SampleSpace]:
    space = _ball(params, params["kappa"], label_range=(0, positive(params["B"], "B")))
    return algorithms.SVMRegression(params["lam"], params["eps"]), space


def _soft_margin(params: Params) -> tuple[Learner, SampleSpace]:
    return algorithms.SoftMarginSVM(params["lam"]), _ball(params, params["kappa"], labels=(0, 1))


def _least_squares(params: Params) -> tuple[Learner, SampleSpace]:
    space = _ball(params, params["kappa"], label_range=(0, positive(params["B"], "B")))
    return algorithms.LeastSquares(params["lam"]), space


def _prior(params: Params) -> list[Fraction]:
    """The first hypothesis has the mass `prior`, and the others share the rest."""
    others = whole(params["hypotheses"], "hypotheses", 2, MOST_FEATURES) - 1
    return [params["prior"], *[(1 - params["prior"]) / others] * others]


def _relative_entropy(params: Params, *, signed: bool = False) -> tuple[Learner, SampleSpace]:
    most = positive(params["M"], "M")
    losses = (-most if signed else 0, most)
    space = _space(features=params["hypotheses"], entry_range=losses, labels=(0,))
    return algorithms.RelativeEntropy(params["lam"], _prior(params)), space


def _maximum_entropy(params: Params) -> tuple[Learner, SampleSpace]:
    most = positive(params["M"], "M")
    space = _space(features=params["hypotheses"], entry_range=(-most, most), labels=(0, 1))
    return algorithms.MaximumEntropy(params["lam"], _prior(params)), space


def _subbagging(params: Params) -> tuple[Learner, SampleSpace]:
    space = _space(points=((0,),), labels=(-1, 0, 1))
    return Subbagging(ShrunkMean(params["shrink"]), params["k"]), space


def _lipschitz_space(params: Params) -> SampleSpace:
    """Here κ bounds the squared norm of x. With V = L·|f − y|, V(0, y) ≤ B bounds the labels."""
    radius = Enclosure.of(reals.power(positive(params["kappa"], "kappa"), Fraction(1, 2))).low
    most = positive(params["B"], "B") / positive(params["L"], "L")
    return _ball(params, radius, label_range=(-most, most))


def _lp(params: Params, *, above_two: bool = False) -> tuple[Learner, SampleSpace]:
    if (params["p"] > 2) != above_two:
        raise InputError(f"p must be {'above' if above_two else 'at most'} 2 for this bound.")
    learner = algorithms.LpRegularisation(params["lam"], params["p"], L=params["L"])
    return learner, _lipschitz_space(params)


def _elastic_net(params: Params) -> tuple[Learner, SampleSpace]:
    space = _lipschitz_space(params)
    weights = [params["first_weight"], *[params["other_weights"]] * (space.features - 1)]
    return algorithms.ElasticNet(params["lam"], params["eps"], weights, L=params["L"]), space


# The search shrinks towards the first value of each parameter.
_LAMBDAS = "1 2 4 8 1/2 1/4 1/8 1/16"
_KERNEL = {"features": "1 2", "lam": _LAMBDAS, "kappa": "1 2 1/2"}
_MIXTURE = {"hypotheses": "2 3", "prior": "1/2 1/3 1/8", "lam": _LAMBDAS, "M": "1 2 4 8 1/2"}
_LIPSCHITZ = {"features": "1 2", "lam": _LAMBDAS, "kappa": "1 4 1/4", "B": "1 2 1/2", "L": "1 2"}
_LEAST_SQUARES = 4 * kappa**2 * B**2 * (1 + kappa / (2 * sympy.sqrt(lam))) ** 2 / (lam * n)
_LP = (B / lam) ** ((2 - p) / p) * L**2 * kappa / (p * (p - 1) * lam * n)

_ENTROPY_EXAMPLE = Example(
    4,
    "relative entropy regularisation",
    "0 ≤ r ≤ M",
    printed=M**2 / (lam * n),
    corrected=M**2 / (2 * lam * n),
    frozen=M**2 / (4 * lam * n),
    build=_relative_entropy,
    choices=_MIXTURE,
)
_SIGNED = replace(
    _ENTROPY_EXAMPLE,
    reading="|r| ≤ M",
    corrected=2 * M**2 / (lam * n),
    frozen=M**2 / (lam * n),
    build=lambda params: _relative_entropy(params, signed=True),
)
_LP_EXAMPLE = Example(
    7,
    "lp regularisation",
    "1 < p ≤ 2, V(0, y) ≤ B",
    printed=4 * _LP,
    corrected=2 * _LP,
    frozen=_LP,
    build=_lp,
    choices={**_LIPSCHITZ, "p": "2 7/4 3/2 5/4"},
    objective=Objective("norm1(X@w - y) + lam*n*sum(abs(w)**p)", params={"lam": 1, "p": "3/2"}),
)
_ABOVE_TWO = replace(
    _LP_EXAMPLE,
    reading="p > 2, which Section 2 includes",
    corrected=None,
    frozen=None,
    build=lambda params: _lp(params, above_two=True),
    choices={**_LIPSCHITZ, "p": "3 4"},
    objective=None,
)

EXAMPLES = (
    Example(
        1,
        "SVM regression",
        "k(x, x) ≤ kappa², 0 ≤ y ≤ B",
        printed=kappa**2 / (2 * lam * n),
        corrected=kappa**2 / (lam * n),
        frozen=kappa**2 / (2 * lam * n),
        build=_svm_regression,
        choices={**_KERNEL, "B": "1 2 1/2", "eps": "1/4 1/8 1/2"},
        objective=Objective(
            "sum(pos(abs(X@w - y) - eps)) + lam*n*sum_squares(w)",
            params={"lam": 1, "eps": "1/4"},
            loss="pos(abs(y - p) - eps)",
            labels=(0, 1),
        ),
    ),
    Example(
        2,
        "soft-margin SVM",
        "k(x, x) ≤ kappa², y is 0 or 1",
        printed=kappa**2 / (2 * lam * n),
        corrected=kappa**2 / (lam * n),
        frozen=kappa**2 / (2 * lam * n),
        build=_soft_margin,
        choices=_KERNEL,
        objective=Objective(
            "sum(pos(1 - (2*y - 1)*(X@w))) + lam*n*sum_squares(w)",
            params={"lam": 1},
            loss="pos(1 - (2*y - 1)*p)",
            labels=(0, 1),
        ),
    ),
    Example(
        3,
        "regularised least squares",
        "k(x, x) ≤ kappa², 0 ≤ y ≤ B",
        printed=2 * kappa**2 * B**2 / (lam * n),
        corrected=_LEAST_SQUARES,
        frozen=_LEAST_SQUARES / 2,
        build=_least_squares,
        choices={**_KERNEL, "B": "1 2 1/2"},
        objective=Objective(
            "sum_squares(X@w - y) + lam*n*sum_squares(w)",
            params={"lam": 1},
            loss="(y - p)**2",
            labels=(0, 1),
        ),
    ),
    replace(_ENTROPY_EXAMPLE, variants={"signed": _SIGNED}),
    Example(
        5,
        "maximum entropy discrimination",
        "every margin lies between -M and M",
        printed=M / (lam * n),
        corrected=2 * M**2 / (lam * n),
        frozen=M**2 / (lam * n),
        build=_maximum_entropy,
        choices=_MIXTURE,
    ),
    Example(
        6,
        "subbagging",
        "absolute loss, beta_k measured on predictions",
        printed=k * beta_k / n,
        corrected=2 * k * beta_k / n,
        frozen=2 * k * beta_k / n,
        build=_subbagging,
        choices={"k": "2 3", "shrink": "2 1 0 4 16 64"},
    ),
    replace(_LP_EXAMPLE, variants={"p-above-2": _ABOVE_TWO}),
    Example(
        8,
        "elastic net",
        "V(0, y) ≤ B",
        printed=2 * L**2 * kappa / (eps * lam * n),
        corrected=L**2 * kappa / (eps * lam * n),
        frozen=L**2 * kappa / (2 * eps * lam * n),
        build=_elastic_net,
        choices={
            **_LIPSCHITZ,
            "eps": "1 2 1/2",
            "first_weight": "0 1/16 1/4 1",
            "other_weights": "0 1/16 1/4 1",
        },
        objective=Objective(
            "norm1(X@w - y) + lam*n*(norm1(w) + eps*sum_squares(w))",
            params={"lam": "1/4", "eps": 1},
        ),
    ),
)


def find(name: object) -> Example:
    """The example numbered 3, "3" or "example3"."""
    number = str(name).strip().lower().removeprefix("example").strip(" -")
    for example in EXAMPLES:
        if number == str(example.number):
            return example
    raise InputError(f"There is no example {shorten(name)} with a bound. Choose from 1 to 8.")
