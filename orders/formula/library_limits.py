"""Formulas that have a value here, but that their library refuses or reads otherwise."""

import ast
from collections.abc import Iterator, Mapping, Set
from fractions import Fraction

from orders.formula import calls, tensors
from orders.formula.building import ShapeError, substituted
from orders.formula.libraries import Setting
from orders.formula.parameters import Parameter
from orders.formula.syntax import Source
from orders.formula.tensors import ONLY_A_WEIGHT, PerClass
from orders.formula.torch_losses import OF_CLASSES
from orders.formula.tree import Node, constant, has_unknowns, node
from orders.formula.values import Value
from orders.support.errors import is_saved, option

# Calls that have a value here, but that the library they name refuses or reads otherwise.

Arguments = Mapping[str, Setting]


_NUMPY_WITH_KEYWORDS = ("sum", "mean", "max", "min", "count_nonzero", "linalg.norm", "diff", "clip")
# cvxpy has other names than ours for the operands of these.
_CVXPY_BY_POSITION = ("sum", "sum_squares", "norm1", "norm_inf", "maximum", "minimum")
_LARGEST_DENOMINATOR = 1024  # cvxpy's max_denom
_SIZES = (1, 10**6)
_TORCH_SCALES = {"F.smooth_l1_loss": "beta", "F.huber_loss": "delta", "F.softplus": "beta"}


def check_spelling(library: str, name: str, keywords: Set[str], quoted: Set[str]) -> None:
    if is_saved.get():
        return
    if library == "numpy":
        refused = set() if name in _NUMPY_WITH_KEYWORDS else keywords
        if "inf" in map(str.lower, quoted):
            raise ShapeError("numpy does not take infinity in quotes. Write np.inf.")
    else:
        refused = keywords & {"x", "a", "b"} if name in _CVXPY_BY_POSITION else set()
    for keyword in sorted(refused):
        raise ShapeError(f"{library}'s {name} has no argument {keyword}. Give it by position.")
    for word in sorted(quoted):
        if word.lower() in ("inf", "fro") and word not in ("inf", "Inf", "fro"):
            raise ShapeError(f'Write "{word.lower()}" in lower case, as {library} does.')


def check_classes(name: str, has_classes: bool) -> None:
    if name in OF_CLASSES and not has_classes:
        raise ShapeError(f"{name} needs classes: give {option('--classes 3', 'classes=3')}.")


def check_lists(arguments: Arguments, tasks: int) -> None:
    for key, each in arguments.items():
        if not isinstance(each, PerClass):
            continue
        if key not in ("weight", "pos_weight"):
            raise ShapeError(ONLY_A_WEIGHT)
        if len(each.parts) != tasks:
            raise ShapeError(
                f"{key} has {len(each.parts)} numbers, and needs {tasks}: one for each class or "
                "task. Formulas have no number for each row."
            )


def check_arguments(
    library: str, name: str, arguments: Arguments, parameters: Mapping[str, Parameter]
) -> None:
    """`arguments` go by the names in `libraries`. With no prefix, `library` is ""."""
    if is_saved.get():
        return
    if name == "huber" and _can_be_negative(arguments["M"], parameters):
        raise ShapeError("The M of huber cannot be negative, for any size or value of a parameter.")
    if name in _TORCH_SCALES:
        _check_scale(name, arguments[_TORCH_SCALES[name]], parameters)
    if library == "cvxpy":
        _check_cvxpy(name, arguments)
    elif (library, name) == ("numpy", "linalg.norm"):
        _check_numpy_norm(arguments["x"], arguments["ord"])


def _check_scale(name: str, scale: Setting, parameters: Mapping[str, Parameter]) -> None:
    """Each is a divisor, or torch refuses it. At a beta of exactly 0, smooth_l1_loss is l1_loss."""
    if name == "F.smooth_l1_loss" and _constant(scale) == 0:
        return
    found = list(_near_the_ends(scale, parameters))
    if not found or any(each.operation != "constant" or each.detail <= 0 for each in found):
        raise ShapeError(
            f"The {_TORCH_SCALES[name]} of {name} must be a number or a parameter above 0."
        )


def _check_cvxpy(name: str, arguments: Arguments) -> None:
    plainly = f"Write {name} with no prefix."
    if any(each.is_condition and _is_variable(each) for each in _values(arguments)):
        raise ShapeError(
            f"In cvxpy, a comparison of variables is a constraint and no number. {plainly}"
        )
    if name in ("huber", "sum_largest", "sum_smallest"):
        key = "M" if name == "huber" else "k"
        if isinstance(x := arguments[key], Value) and (not x.is_scalar or _is_variable(x)):
            raise ShapeError(f"cvxpy's {name} needs one fixed number for {key}. {plainly}")
    if name == "pnorm" and arguments["p"] == "fro":
        raise ShapeError('cvxpy\'s pnorm does not take "fro". Write 2.')
    has_axis = name == "mixed_norm" or arguments.get("axis", "None") != "None"
    if has_axis and _constant(arguments.get("p")) not in (None, 1, 2):
        raise ShapeError(f"Along an axis, cvxpy has norms only for p = 1, 2 and inf. {plainly}")
    for exponent in filter(None, (_constant(arguments.get(key)) for key in "pq")):
        if (used := as_cvxpy_rounds(exponent)) != exponent:
            raise ShapeError(f"cvxpy rounds {exponent} to {used}. Write that, or drop the prefix.")


def as_cvxpy_rounds(exponent: Fraction) -> Fraction:
    """The exponent that cvxpy solves with: for 1.0001 it is 1, and the penalty is the Lasso's."""
    if 0 <= exponent <= 1:
        return exponent.limit_denominator(_LARGEST_DENOMINATOR)
    if exponent > 1:
        share = (1 / exponent).limit_denominator(_LARGEST_DENOMINATOR)
        return 1 / share if share else exponent
    share = (exponent / (exponent - 1)).limit_denominator(_LARGEST_DENOMINATOR)
    return share / (share - 1) if share != 1 else exponent


def _check_numpy_norm(x: Setting, order: Setting) -> None:
    assert isinstance(x, Value)
    if order != "None" and x.is_scalar:
        raise ShapeError("numpy takes no ord for the norm of a scalar. Write np.abs.")
    if order == "fro" and len(x.dimensions) < 2:
        raise ShapeError('numpy has the "fro" norm only for a matrix. Write 2.')


def _values(arguments: Arguments) -> Iterator[Value]:
    for found in arguments.values():
        listed = found if isinstance(found, tuple) else [found]
        yield from (each for each in listed if isinstance(each, Value))


def _is_variable(value: Value) -> bool:
    return any(map(has_unknowns, value.parts))


def _constant(setting: Setting | None) -> Fraction | None:
    is_number = isinstance(setting, Value) and setting.parts[0].operation == "constant"
    return setting.parts[0].detail if isinstance(setting, Value) and is_number else None


def _can_be_negative(value: Setting, parameters: Mapping[str, Parameter]) -> bool:
    found = _near_the_ends(value, parameters)
    return any(each.operation == "constant" and each.detail < 0 for each in found)


def _near_the_ends(value: Setting, parameters: Mapping[str, Parameter]) -> Iterator[Node]:
    """A fixed number, with one parameter or size at a time near an end of its range."""
    if not isinstance(value, Value) or not value.is_scalar or _is_variable(value):
        return
    choices: dict[Node, list[Fraction]] = {node(size): [*map(Fraction, _SIZES)] for size in "nm"}
    choices |= {
        node("parameter", detail=name): each.examples()
        for name, each in parameters.items()
        if each.is_range and not each.is_per_feature
    }
    usual = {leaf: constant(numbers[0]) for leaf, numbers in choices.items()}
    yield from (
        substituted(value.parts[0], usual | {leaf: constant(end(numbers))})
        for leaf, numbers in choices.items()
        for end in (min, max)
    )


# numpy keeps comparisons as booleans, on which + is "or". Here they are the numbers 1 and 0.
#
# So in a text that uses numpy's prefix or methods, what numpy would compute otherwise is refused.
# torch keeps booleans too, and refuses them in most of its functions.

_KEEPING_BOOLEANS = ("abs", "absolute", "maximum", "minimum", "multiply", "mul", "max", "min")
_TAKING_BOOLEANS = (*calls.OF_ANY_VALUE, "float", "double", "count_nonzero", "where", "mul")
_CALLS = {
    "diff": 'numpy\'s diff of a comparison is "differs", and never -1.',
    "sign": "numpy has no sign of a comparison.",
}


def refuse_boolean_arithmetic(source: Source) -> None:
    parts = [each for each in ast.walk(source.tree) if isinstance(each, ast.expr)]
    if not any(_is_numpys(each, source) for each in parts):
        return
    booleans: set[ast.expr] = set()
    for syntax in reversed(parts):  # operands first
        if difference := _difference(syntax, booleans, source):
            raise source.error(syntax, f"{difference} For 1 or 0, write 1*(a < b).")
        if _is_boolean(syntax, booleans, source):
            booleans.add(syntax)


def _is_numpys(syntax: ast.expr, source: Source) -> bool:
    if not isinstance(syntax, ast.Call):
        return False
    called = calls.dotted_name(syntax.func, source)
    return called is None or called[0] in ("numpy", "torch")


def _call(syntax: ast.expr, source: Source) -> tuple[str, list[ast.expr]]:
    """The function and its operands. cvxpy's functions turn booleans into numbers."""
    if not isinstance(syntax, ast.Call):
        return "", []
    library, name = calls.dotted_name(syntax.func, source) or ("", "")
    if not name and isinstance(syntax.func, ast.Attribute):
        name = source.word(syntax.func.attr)
        factors = _arguments(syntax) if name in ("mul", "multiply") else []
        return name, [syntax.func.value, *factors]
    if library == "torch" and name != "where":
        return name, _arguments(syntax)
    named = [x.value for x in syntax.keywords if x.arg and source.word(x.arg) in ("a", "x")]
    operands = [*syntax.args, *named]
    has_settings = name in ("max", "min", "diff")
    return "" if library == "cvxpy" else name, operands[:1] if has_settings else operands


def _arguments(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(each.value for each in call.keywords)]


def _gives_torch_a_boolean(syntax: ast.expr, booleans: set[ast.expr], source: Source) -> bool:
    if not isinstance(syntax, ast.Call) or not isinstance(syntax.func, ast.Attribute):
        return False
    called = calls.dotted_name(syntax.func, source)
    name = called[1] if called else source.word(syntax.func.attr)
    is_torchs = called[0] == "torch" if called else name in tensors.METHODS
    operands = [syntax.func.value, *_arguments(syntax)]
    return is_torchs and name not in _TAKING_BOOLEANS and not booleans.isdisjoint(operands)


def _is_boolean(syntax: ast.expr, booleans: set[ast.expr], source: Source) -> bool:
    match syntax:
        case ast.Compare() | ast.BoolOp() | ast.UnaryOp(op=ast.Not()):
            return True
        case ast.BinOp(op=ast.Mult() | ast.BitAnd() | ast.BitOr()):
            return {syntax.left, syntax.right} <= booleans
        case ast.Attribute():
            return syntax.value in booleans and source.word(syntax.attr) == "T"
    name, operands = _call(syntax, source)
    if name == "where":
        return set(operands[1:]) <= booleans
    return name in _KEEPING_BOOLEANS and set(operands) <= booleans


def _difference(syntax: ast.expr, booleans: set[ast.expr], source: Source) -> str | None:
    if sides := calls.factors_of(syntax, source):
        is_logical = set(sides) <= booleans
        return 'In numpy, a product of two comparisons is "any".' if is_logical else None
    if _gives_torch_a_boolean(syntax, booleans, source):
        return "torch keeps a comparison as a boolean here, or refuses it."
    match syntax:
        case ast.BinOp(op=ast.Add()) if {syntax.left, syntax.right} <= booleans:
            return 'In numpy, + of two comparisons is "or", which is written |.'
        case ast.BinOp(op=ast.Sub()) if {syntax.left, syntax.right} <= booleans:
            return "numpy does not subtract two comparisons."
        case ast.UnaryOp(op=ast.USub() | ast.UAdd()) if syntax.operand in booleans:
            return "numpy takes no sign before a comparison."
    name, operands = _call(syntax, source)
    return _CALLS.get(name) if set(operands) <= booleans else None
