"""torch.nn.functional, by torch's documentation. A module of torch.nn calls one of these."""

import re
from collections.abc import Iterator
from fractions import Fraction

from orders.formula import functions
from orders.formula.building import ShapeError
from orders.formula.functions import FUNCTIONS, ONE, TWO, ZERO
from orders.formula.libraries import Function, Setting
from orders.formula.tensors import TORCH, PerClass, minus, over, plus, times
from orders.formula.tree import has_unknowns
from orders.formula.values import TASKS, Value, constant_of, elementwise, negate, number

SETTINGS = (
    *("dim", "keepdim", "min", "max", "reduction", "size_average", "reduce", "inplace"),
    *("weight", "pos_weight", "log_input", "full"),
)
_softplus, _pos = FUNCTIONS["softplus"], FUNCTIONS["pos"]
_THRESHOLD, _LEAST_LOG = number(20), number(-100)
_NO_CLASS = number(-100)  # the default of ignore_index
_SLOPE, _EPS = number(Fraction(1, 100)), number(Fraction(1, 10**8))


def _reduced(losses: Value, reduction: Setting, *legacy: Setting) -> Value:
    if any(each != "None" for each in legacy):
        raise ShapeError("size_average and reduce are deprecated. Write reduction=.")
    if reduction not in ("mean", "sum", "none"):
        raise ShapeError('The reduction is "mean", "sum" or "none".')
    if reduction == "none":
        return losses
    return functions.mean(losses) if reduction == "mean" else functions.total(losses)


def _require_alike(input: Value, *others: Value) -> None:
    for other in others:
        if (other.axes, other.dimensions) != (input.axes, input.dimensions):
            raise ShapeError(
                f"A loss of torch needs arguments of one shape, not {input.describe()} and "
                f"{other.describe()}, which it would broadcast or refuse."
            )


def _error(input: Value, target: Value) -> Value:
    _require_alike(input, target)
    return minus(input, target)


def _weighted(losses: Value, weight: Setting) -> Value:
    """Each entry's factor. A mean still divides by the number of entries."""
    if weight == "None":
        return losses
    if isinstance(weight, str) or any(map(has_unknowns, weight.parts)):
        raise ShapeError("A weight is a number or a function of y, and cannot depend on w.")
    if not weight.is_scalar and not isinstance(weight, PerClass):
        _require_alike(losses, weight)
    return times(weight, losses)


def _mse_loss(
    input: Value,
    target: Value,
    size_average: Setting = "None",
    reduce: Setting = "None",
    reduction: Setting = "mean",
) -> Value:
    return _reduced(functions.square(_error(input, target)), reduction, size_average, reduce)


def _smooth_l1_loss(
    input: Value,
    target: Value,
    size_average: Setting = "None",
    reduce: Setting = "None",
    reduction: Setting = "mean",
    beta: Value = ONE,
) -> Value:
    error = _error(input, target)
    if beta.parts == ZERO.parts:
        return _reduced(elementwise("abs", error), reduction, size_average, reduce)
    losses = over(elementwise("huber", error, beta), times(TWO, beta))
    return _reduced(losses, reduction, size_average, reduce)


def _l1_loss(
    input: Value,
    target: Value,
    size_average: Setting = "None",
    reduce: Setting = "None",
    reduction: Setting = "mean",
) -> Value:
    return _smooth_l1_loss(input, target, size_average, reduce, reduction, ZERO)


def _huber_loss(
    input: Value, target: Value, reduction: Setting = "mean", delta: Value = ONE
) -> Value:
    return _reduced(over(elementwise("huber", _error(input, target), delta), TWO), reduction)


def _with_logits(
    input: Value,
    target: Value,
    weight: Setting = "None",
    size_average: Setting = "None",
    reduce: Setting = "None",
    reduction: Setting = "mean",
    pos_weight: Setting = "None",
) -> Value:
    _require_alike(input, target)
    if pos_weight == "None":
        losses = minus(_softplus(input), times(target, input))
    else:
        of_one = _weighted(times(target, _softplus(negate(input))), pos_weight)
        losses = plus(of_one, times(minus(ONE, target), _softplus(input)))
    return _reduced(_weighted(losses, weight), reduction, size_average, reduce)


def _clamped_log(chance: Value) -> Value:
    """The log of a sigmoid is rewritten as a softplus, and needs no case for 0."""
    exact = FUNCTIONS["log"](chance)
    clamped = FUNCTIONS["maximum"](exact, _LEAST_LOG)
    if all(part.operation == "multiply" for part in exact.parts):
        return clamped
    return elementwise("where", elementwise("equal", chance, ZERO), _LEAST_LOG, clamped)


def _binary_cross_entropy(
    input: Value,
    target: Value,
    weight: Setting = "None",
    size_average: Setting = "None",
    reduce: Setting = "None",
    reduction: Setting = "mean",
) -> Value:
    _require_alike(input, target)
    of_zero = times(minus(ONE, target), _clamped_log(minus(ONE, input)))
    losses = negate(plus(times(target, _clamped_log(input)), of_zero))
    return _reduced(_weighted(losses, weight), reduction, size_average, reduce)


def _soft_margin_loss(
    input: Value,
    target: Value,
    size_average: Setting = "None",
    reduce: Setting = "None",
    reduction: Setting = "mean",
) -> Value:
    _require_alike(input, target)
    return _reduced(_softplus(times(negate(target), input)), reduction, size_average, reduce)


def _poisson_nll_loss(
    input: Value,
    target: Value,
    log_input: Setting = "True",
    full: Setting = "False",
    size_average: Setting = "None",
    eps: Value = _EPS,
    reduce: Setting = "None",
    reduction: Setting = "mean",
) -> Value:
    _require_alike(input, target)
    if full != "False" or log_input not in ("True", "False"):
        raise ShapeError("log_input is True or False. Leave full out: its term has no weights.")
    if log_input == "True":
        losses = minus(elementwise("exp", input), times(target, input))
    else:
        losses = minus(input, times(target, FUNCTIONS["log"](plus(input, eps))))
    return _reduced(losses, reduction, size_average, reduce)


def _hinge_embedding_loss(
    input: Value,
    target: Value,
    margin: Value = ONE,
    size_average: Setting = "None",
    reduce: Setting = "None",
    reduction: Setting = "mean",
) -> Value:
    """For any other label than -1 and 1, torch adds the two cases."""
    _require_alike(input, target)
    cases = ((ONE, _pos(minus(margin, input))), (negate(ONE), input))
    terms = (elementwise("where", elementwise("equal", target, y), ZERO, v) for y, v in cases)
    return _reduced(plus(*terms), reduction, size_average, reduce)


def _margin_ranking_loss(
    input1: Value,
    input2: Value,
    target: Value,
    margin: Value = ZERO,
    size_average: Setting = "None",
    reduce: Setting = "None",
    reduction: Setting = "mean",
) -> Value:
    _require_alike(input1, target)
    losses = _pos(minus(margin, times(target, _error(input1, input2))))
    return _reduced(losses, reduction, size_average, reduce)


def _is_label(target: Value) -> bool:
    return not target.is_transposed and all(
        part.operation in ("y", "label") and part.detail == place
        for place, part in enumerate(target.parts)
    )


def _one_hot(tensor: Value, num_classes: Value) -> Value:
    """Without num_classes, torch would count those that the data happen to have."""
    if not _is_label(tensor) or constant_of(num_classes, "num_classes") != len(tensor.parts):
        raise ShapeError("one_hot takes y itself, and then the number of classes.")
    return tensor


def _require_classes(
    input: Value, target: Value, weight: Setting, ignored: Value = _NO_CLASS
) -> None:
    """A one-hot y stands for the class's index. The parser requires classes for these."""
    if not _is_label(target) or input.is_transposed:
        raise ShapeError("This loss takes a score for each class, and then y itself.")
    _require_alike(input, target)
    if weight != "None" and not isinstance(weight, PerClass):
        raise ShapeError("weight has a number for each class, as in torch.tensor([1., 2., 5.]).")
    if ignored.parts != _NO_CLASS.parts:
        raise ShapeError(
            "ignore_index is not read: with it torch's mean divides by a count that depends on "
            "the labels, and not by n."
        )


def _refuse_weighted_mean(weight: Setting, reduction: Setting) -> None:
    if weight != "None" and reduction == "mean":
        raise ShapeError(
            "With weight, torch's mean divides by the sum of the rows' weights, and not by n, so "
            'it is no sum of one loss for each row. With reduction="sum" and then /n it is read, '
            "but that is another objective: its penalty has another share."
        )


def _by_own_class(losses: Value, target: Value, weight: Setting) -> Value:
    return losses if isinstance(weight, str) else times(_own_score(weight, target), losses)


def _nll_loss(
    input: Value,
    target: Value,
    weight: Setting = "None",
    size_average: Setting = "None",
    ignore_index: Value = _NO_CLASS,
    reduce: Setting = "None",
    reduction: Setting = "mean",
) -> Value:
    _require_classes(input, target, weight, ignore_index)
    _refuse_weighted_mean(weight, reduction)
    losses = _by_own_class(negate(_own_score(input, target)), target, weight)
    return _reduced(losses, reduction, size_average, reduce)


def _own_score(scores: Value, label: Value) -> Value:
    return functions.total(times(label, scores), TASKS)


def _cross_entropy(
    input: Value,
    target: Value,
    weight: Setting = "None",
    size_average: Setting = "None",
    ignore_index: Value = _NO_CLASS,
    reduce: Setting = "None",
    reduction: Setting = "mean",
    label_smoothing: Value = ZERO,
) -> Value:
    _require_classes(input, target, weight, ignore_index)
    share, score = constant_of(label_smoothing, "label_smoothing"), _own_score(input, target)
    if not 0 <= share <= 1:
        raise ShapeError("label_smoothing is from 0 to 1.")
    _refuse_weighted_mean(weight, reduction)
    total = TORCH["logsumexp"](input, negate(ONE))
    if share and isinstance(weight, Value):  # Each class's share of the target has its own weight.
        smoothed = plus(times(number(1 - share), target), number(share / len(target.parts)))
        losses = functions.total(times(weight, smoothed, minus(total, input)), TASKS)
        return _reduced(losses, reduction, size_average, reduce)
    if share:
        usual = functions.mean(input, TASKS)
        score = plus(times(number(1 - share), score), times(label_smoothing, usual))
    losses = _by_own_class(minus(total, score), target, weight)
    return _reduced(losses, reduction, size_average, reduce)


def _multi_margin_loss(
    input: Value,
    target: Value,
    p: Setting = ONE,
    margin: Value = ONE,
    weight: Setting = "None",
    size_average: Setting = "None",
    reduce: Setting = "None",
    reduction: Setting = "mean",
) -> Value:
    """The hinges of the other classes, divided by the number of all. Its mean divides by n."""
    _require_classes(input, target, weight)
    if isinstance(p, str) or constant_of(p, "p") not in (1, 2) or not margin.is_scalar:
        raise ShapeError("p is 1 or 2, and margin is one number.")
    hinges = _pos(plus(margin, input, negate(_own_score(input, target))))
    losses = functions.mean(times(minus(ONE, target), TORCH["pow"](hinges, p)), TASKS)
    return _reduced(_by_own_class(losses, target, weight), reduction, size_average, reduce)


def _torch_softplus(input: Value, beta: Value = ONE, threshold: Value = _THRESHOLD) -> Value:
    """From 20 on, the threshold only guards against overflow: see `notes_on`."""
    scaled = input if beta.parts == ONE.parts else times(beta, input)
    smooth = _softplus(scaled) if scaled is input else over(_softplus(scaled), beta)
    if constant_of(threshold, "The threshold") >= 20:
        return smooth
    return elementwise("where", elementwise("less", threshold, scaled), input, smooth)


def _not_in_place(result: Value, inplace: Setting) -> Value:
    if inplace != "False":
        raise ShapeError("Leave inplace out: it would overwrite the argument.")
    return result


def _leaky_relu(input: Value, negative_slope: Value = _SLOPE, inplace: Setting = "False") -> Value:
    return _not_in_place(minus(_pos(input), times(negative_slope, _pos(negate(input)))), inplace)


FUNCTIONAL: dict[str, Function] = {
    "mse_loss": _mse_loss,
    "l1_loss": _l1_loss,
    "smooth_l1_loss": _smooth_l1_loss,
    "huber_loss": _huber_loss,
    "binary_cross_entropy": _binary_cross_entropy,
    "binary_cross_entropy_with_logits": _with_logits,
    "soft_margin_loss": _soft_margin_loss,
    "poisson_nll_loss": _poisson_nll_loss,
    "hinge_embedding_loss": _hinge_embedding_loss,
    "margin_ranking_loss": _margin_ranking_loss,
    "cross_entropy": _cross_entropy,
    "nll_loss": _nll_loss,
    "multi_margin_loss": _multi_margin_loss,
    "one_hot": _one_hot,
    "softplus": _torch_softplus,
    "logsigmoid": lambda input: negate(_softplus(negate(input))),
    "relu": lambda input, inplace="False": _not_in_place(_pos(input), inplace),
    "leaky_relu": _leaky_relu,
    **{name: TORCH[name] for name in ("sigmoid", "tanh", "softmax", "log_softmax")},
}

OF_CLASSES = ("F.cross_entropy", "F.nll_loss", "F.multi_margin_loss", "F.one_hot")

# Each is built with the settings of its function, in their order, and called on so many tensors.
MODULES = {
    "nn.MSELoss": ("mse_loss", 2),
    "nn.L1Loss": ("l1_loss", 2),
    "nn.SmoothL1Loss": ("smooth_l1_loss", 2),
    "nn.HuberLoss": ("huber_loss", 2),
    "nn.BCELoss": ("binary_cross_entropy", 2),
    "nn.BCEWithLogitsLoss": ("binary_cross_entropy_with_logits", 2),
    "nn.SoftMarginLoss": ("soft_margin_loss", 2),
    "nn.PoissonNLLLoss": ("poisson_nll_loss", 2),
    "nn.HingeEmbeddingLoss": ("hinge_embedding_loss", 2),
    "nn.MarginRankingLoss": ("margin_ranking_loss", 3),
    "nn.CrossEntropyLoss": ("cross_entropy", 2),
    "nn.NLLLoss": ("nll_loss", 2),
    "nn.MultiMarginLoss": ("multi_margin_loss", 2),
    "nn.Softplus": ("softplus", 1),
    "nn.LogSigmoid": ("logsigmoid", 1),
    "nn.ReLU": ("relu", 1),
    "nn.LeakyReLU": ("leaky_relu", 1),
    "nn.Sigmoid": ("sigmoid", 1),
    "nn.Softmax": ("softmax", 1),
    "nn.LogSoftmax": ("log_softmax", 1),
    "nn.Tanh": ("tanh", 1),
}

_NOTES = {
    r"\b((F|functional)\s*\.\s*softplus|nn\s*\.\s*Softplus)\b": (
        "torch's softplus has no threshold from 20 on, where that changes it by under 3e-9/beta"
    ),
    r"\.\s*(binary_cross_entropy|BCELoss)\b": (
        "torch's binary_cross_entropy cuts each log off at -100, so it is not convex. "
        "binary_cross_entropy_with_logits does not"
    ),
}


def notes_on(text: str) -> Iterator[str]:
    """Where a reader would expect another function, for the first lines of a report."""
    return (note for pattern, note in _NOTES.items() if re.search(pattern, text))


def without_lists(text: str) -> str:
    """torch.tensor([2.0]) spreads as its number does. Every character keeps its place."""
    return re.sub(r"(\btorch\.tensor\(\s*)\[([^][]*)\](?=\s*\))", r"\1 \2 ", text)
