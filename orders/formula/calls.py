"""What a call names: a function, a module of torch, or a framework that is refused."""

import ast
import inspect
import re
from collections.abc import Container, Iterator, Mapping, Sequence

from orders.formula import libraries, tensors, torch_losses
from orders.formula.building import ShapeError
from orders.formula.libraries import Function, Setting
from orders.formula.syntax import Source
from orders.formula.values import Value
from orders.support.errors import shorten, suggestion

# Which function a call names, and what a formula calls its weights.

PREFIXES = {"cp": "cvxpy", "cvxpy": "cvxpy", "np": "numpy", "numpy": "numpy"}
# torch's names are kept as "abs", "F.mse_loss" and "nn.MSELoss", whatever the prefix.
_TORCH_PREFIXES = {
    "torch.nn.functional.": "F.",
    "nn.functional.": "F.",
    "F.": "F.",
    "nn.": "nn.",
    "torch.": "",
}
# After a dot, these make the name before it a value, such as a parameter that is called F.
OF_ANY_VALUE = (*libraries.METHODS, "dot", "astype", "T", "shape")
FRAMEWORKS = ("torch", "F", "nn", "tf", "tensorflow", "keras", "optax")
_TABLES = {
    "cvxpy": libraries.CVXPY,
    "numpy": libraries.NUMPY,
    "math": libraries.MATH,
    "scipy": libraries.SCIPY,
    "torch": tensors.TORCH | {f"F.{name}": f for name, f in torch_losses.FUNCTIONAL.items()},
    "": libraries.UNPREFIXED,
}
# Each of these may also be a parameter's name, so it is a prefix only before one of its functions.
_OTHER_PREFIXES = {
    "math.": ("math", ""),
    **dict.fromkeys(("jnp.", "jax.numpy."), ("numpy", "")),
    **dict.fromkeys(("scipy.special.", "special.", "sp.special."), ("scipy", "")),
    **dict.fromkeys(("scipy.stats.norm.", "stats.norm.", "norm."), ("scipy", "norm.")),
    **dict.fromkeys(("scipy.linalg.", "linalg.", "LA."), ("numpy", "linalg.")),
}
_PRODUCTS = [
    ("", "dot"),
    ("", "matmul"),
    ("numpy", "dot"),
    ("numpy", "matmul"),
    ("cvxpy", "matmul"),
    *(("torch", name) for name in ("dot", "matmul", "mm", "mv")),
]


def path_of(syntax: ast.expr, source: Source) -> list[str]:
    """The words of a.b.c. None of them, if it starts with anything but a name."""
    words: list[str] = []
    while isinstance(syntax, ast.Attribute):
        words.insert(0, source.word(syntax.attr))
        syntax = syntax.value
    return [source.word(syntax.id), *words] if isinstance(syntax, ast.Name) else []


def _torch_name(path: list[str]) -> str | None:
    if path[0] != "torch" and path[1] in OF_ANY_VALUE:
        return None
    whole = ".".join(path)
    found = (start for start in _TORCH_PREFIXES if whole.startswith(start))
    return next((_TORCH_PREFIXES[start] + whole.removeprefix(start) for start in found), None)


def dotted_name(syntax: ast.expr, source: Source) -> tuple[str, str] | None:
    """The library, or "" for a plain name, and the rest. None if it is a method of some value."""
    words = path_of(syntax, source)
    if len(words) < 2:
        return ("", words[0]) if words else None
    if library := PREFIXES.get(words[0]):
        return library, ".".join(words[1:])
    if name := _torch_name(words):
        return "torch", name
    prefix = "".join(f"{word}." for word in words[:-1])
    library, start = _OTHER_PREFIXES.get(prefix, ("", ""))
    return (
        (library, start + words[-1]) if library and start + words[-1] in _TABLES[library] else None
    )


def factors_of(syntax: ast.expr, source: Source) -> tuple[ast.expr, ast.expr] | None:
    """The two sides of a @ b, dot(a, b) or a.dot(b)."""
    if isinstance(syntax, ast.BinOp) and isinstance(syntax.op, ast.MatMult):
        return syntax.left, syntax.right
    if not isinstance(syntax, ast.Call) or syntax.keywords:
        return None
    name, function, given = dotted_name(syntax.func, source), syntax.func, syntax.args
    if name in _PRODUCTS and len(given) == 2:
        return given[0], given[1]
    if isinstance(function, ast.Attribute) and not name and len(given) == 1:
        is_product = ("torch", source.word(function.attr)) in _PRODUCTS
        return (function.value, given[0]) if is_product else None
    return None


def cast_to_float(call: ast.Call, source: Source) -> ast.expr | None:
    """The v of v.astype(float), which changes no number."""
    match call:
        case ast.Call(ast.Attribute(operand, method), [kind], []):
            is_float = dotted_name(kind, source) in (("", "float"), ("numpy", "float64"))
            return operand if is_float and source.word(method) == "astype" else None
    return None


def size_asked(call: ast.Call, source: Source) -> tuple[ast.expr, int] | None:
    """The v and the k of v.size(k)."""
    match call:
        case ast.Call(ast.Attribute(operand, method), [ast.Name(index)], []):
            is_size = source.word(method) == "size" and source.word(index) in ("0", "1")
            return (operand, int(source.word(index))) if is_size else None
    return None


def is_infinity(syntax: ast.expr, source: Source) -> bool:
    match syntax:
        case ast.Call(ast.Name(function), [ast.Name(text)], []):
            return source.word(function) == "float" and source.word(text) in ("'inf'", '"inf"')
    return dotted_name(syntax, source) in (("numpy", "inf"), ("torch", "inf"))


def is_prediction(syntax: ast.expr, source: Source) -> bool:
    """X@v or K@v. In a@K@a the left side is more than the matrix."""
    sides = factors_of(syntax, source)
    return bool(
        sides and isinstance(sides[0], ast.Name) and source.word(sides[0].id) in ("X", "A", "K")
    )


def transposed_by(syntax: ast.expr, source: Source) -> ast.expr | None:
    """The v of v.T, v.t() or torch.t(v)."""
    match syntax:
        case ast.Attribute(operand, name) if source.word(name) == "T":
            return operand
        case ast.Call(ast.Attribute(operand, name), [], []) if source.word(name) == "t":
            return operand
        case ast.Call(function, [operand], []) if dotted_name(function, source) == ("torch", "t"):
            return operand
    return None


def multiplied_by_data(source: Source, matrices: Container[str] = ("X", "A")) -> Iterator[str]:
    """Each name v in some X @ v or X @ v.T."""
    for factor in _after_data(source, matrices):
        if isinstance(name := transposed_by(factor, source) or factor, ast.Name):
            yield source.word(name.id)


def transposed_for_data(source: Source) -> Iterator[str]:
    """Each name v in some X @ v.T."""
    for factor in _after_data(source, ("X", "A")):
        if isinstance(name := transposed_by(factor, source), ast.Name):
            yield source.word(name.id)


def _after_data(source: Source, matrices: Container[str]) -> Iterator[ast.expr]:
    for syntax in ast.walk(source.tree):
        sides = factors_of(syntax, source) if isinstance(syntax, ast.expr) else None
        if sides and _ends_in_data(sides[0], source, matrices):
            yield sides[1]


def _ends_in_data(syntax: ast.expr, source: Source, matrices: Container[str]) -> bool:
    while not isinstance(syntax, ast.Name):
        if sides := factors_of(syntax, source):
            syntax = sides[1]
        elif isinstance(syntax, ast.BinOp) and isinstance(syntax.op, ast.Mult):
            syntax = syntax.right
        elif isinstance(syntax, ast.UnaryOp):
            syntax = syntax.operand
        else:
            return False
    return source.word(syntax.id) in matrices


def function_called(library: str, name: str, values: Container[str]) -> Function:
    """`values` are the names that stand for numbers or vectors."""
    if name in _TABLES[library]:
        return _TABLES[library][name]
    if (library, name) in _PRODUCTS:
        raise ShapeError(f"Wrong number of arguments: write {name}(a, b), or a @ b.")
    if library == "torch":
        raise ShapeError(_not_of_torch(name))
    if not library and (name in values or not name.isidentifier()):
        raise ShapeError(f"{shorten(name)} is not a known function. To multiply, write *.")
    if name in libraries.UNSUPPORTED:
        raise ShapeError(f"{name} is not supported here. {libraries.UNSUPPORTED[name]}")
    if name in libraries.UNPREFIXED or ("", name) in _PRODUCTS:
        advice = "np.linalg.norm" if name == "norm" else f"{name} with no prefix"
        raise ShapeError(f"{library} has no function {name}. Write {advice}.")
    hint = suggestion(name, _TABLES[library]) or " docs/formulas.md lists those that there are."
    raise ShapeError(f"{shorten(name)} is not a known function.{hint}")


def _not_of_torch(name: str) -> str:
    """Never the same name with no prefix, which may mean something else, as kl_div does."""
    if name in torch_losses.MODULES:
        return f"{name} is a module. Build it and then call it, as in nn.MSELoss()(X@w, y)."
    if name in tensors.UNSUPPORTED:
        return f"{name} is not supported here. {tensors.UNSUPPORTED[name]}"
    hint = suggestion(name, [*_TABLES["torch"], *torch_losses.MODULES])
    return f"torch's {shorten(name)} is not read.{hint} docs/formulas.md lists those that are."


def method_called(name: str) -> Function:
    if name not in tensors.METHODS:
        hint = (libraries.UNSUPPORTED | tensors.UNSUPPORTED).get(name) or (
            "The methods are .sum(), .mean(), .max(), .min(), .dot(v) and most of torch's, and the "
            "prefixes are cp., np., torch. and F."
        )
        raise ShapeError(f"{shorten(name)} has no meaning after a dot here. {hint}")
    return tensors.METHODS[name]


def apply(
    name: str, function: Function, given: Sequence[Setting], named: Mapping[str, Setting]
) -> Value:
    for key, found in by_name(name, function, given, named).items():
        texts = [x for x in (found if type(found) is tuple else [found]) if isinstance(x, str)]
        if texts and key not in (*libraries.SETTINGS, *torch_losses.SETTINGS, "order"):
            raise ShapeError(f"{name} needs a number or a vector here, not {shorten(texts[0])}.")
    return function(*given, **named)


def by_name(
    name: str, function: Function, given: Sequence[Setting], named: Mapping[str, Setting]
) -> dict[str, Setting]:
    """Every argument of a call, with the defaults."""
    signature = inspect.signature(function)
    try:
        bound = signature.bind(*given, **named)
    except TypeError:
        raise ShapeError(_misuse(name, signature, named)) from None
    bound.apply_defaults()
    return bound.arguments


def _misuse(name: str, signature: inspect.Signature, named: Mapping[str, Setting]) -> str:
    hidden = {"more", "keepdims", "keepdim"}
    if name == "huber":
        hidden.add("delta")
    listed = {k: v for k, v in signature.parameters.items() if k not in hidden}
    usage = ", ".join(
        f"{key}=..." if each.kind == each.KEYWORD_ONLY else key for key, each in listed.items()
    )
    for key in named:
        if key not in signature.parameters:
            return f"{name} has no argument {shorten(key)}: write {name}({usage})."
    return f"Wrong number of arguments: write {name}({usage})."


# Deep learning's ways to call: torch's modules are read, and other frameworks are refused.

_OTHERS = {"tf": "TensorFlow", "tensorflow": "TensorFlow", "keras": "Keras", "optax": "optax"}
_OF_LINEAR = ("input", "weight", "bias")
# Each is matched against the name in lower case, without underscores. The first match counts.
_NEAREST = {
    "sigmoid(binary)?crossentropy.*": (
        'F.binary_cross_entropy_with_logits(X@w, y, reduction="none"), with the labels 0 and 1'
    ),
    "weightedcrossentropy.*": (
        'F.binary_cross_entropy_with_logits(X@w, y, reduction="none", pos_weight=2)'
    ),
    "binarycrossentropy|bce": (
        "F.binary_cross_entropy_with_logits(X@w, y) for from_logits=True, with the labels 0 and 1"
    ),
    ".*(softmax|categorical)crossentropy.*": "F.cross_entropy(X@w, y), with the number of classes",
    "meansquarederror|mse": "mean((X@w - y)**2)",
    "meanabsoluteerror|mae": "mean(abs(X@w - y))",
    "squarederror|squareddifference": "(X@w - y)**2",
    "l2loss": "sum_squares(v)/2 for TensorFlow's, and (X@w - y)**2/2 for optax's",
    "huber(loss)?": "huber(X@w - y, delta)/2 for each row",
    "logcosh": "log(cosh(X@w - y)) for each row",
    "squaredhinge": "mean(pos(1 - y*(X@w))**2), with the labels -1 and 1",
    "hinge(loss)?": "pos(1 - y*(X@w)) for each row, with the labels -1 and 1",
    "l2": "l2*sum_squares(w)",
    "l1": "l1*norm1(w)",
    "l1l2": "l1*norm1(w) + l2*sum_squares(w)",
    "matmul|matvec|tensordot": "X@w",
    "reduce(sum|mean|max|min|logsumexp)": r"\1(v)",
    "(abs|square|sqrt|exp|log|log1p|sigmoid|softplus|relu|tanh|norm|softmax)": r"\1(v)",
    "(maximum|minimum|multiply|pow)": r"\1(a, b)",
    "clipbyvalue": "clip(v, low, high)",
}


class AsFunctions(ast.NodeTransformer):
    """nn.MSELoss(reduction="sum")(a, b) becomes F.mse_loss(a, b, reduction="sum").

    F.linear(X, w, b) becomes X @ w.T + b, in which the weights and the intercept can be found.
    """

    def __init__(self, source: Source) -> None:
        self.source = source

    def visit_Call(self, syntax: ast.Call) -> ast.AST:
        self.generic_visit(syntax)
        built = syntax.func
        if dotted_name(built, self.source) == ("torch", "F.linear"):
            return self._product(syntax)
        called = isinstance(built, ast.Call) and dotted_name(built.func, self.source)
        if not (isinstance(built, ast.Call) and called and called[0] == "torch"):
            return syntax
        if called[1] not in torch_losses.MODULES:
            return built  # The parser refuses that name, with the nearest.
        name, count = torch_losses.MODULES[called[1]]
        if len(syntax.args) != count or syntax.keywords:
            raise self.source.error(syntax, f"Call {called[1]}(...) on {count} tensor(s) alone.")
        self.source.words |= {"module_F": "F", f"module_{name}": name}
        prefix = ast.copy_location(ast.Name("module_F"), syntax)
        function = ast.copy_location(ast.Attribute(prefix, f"module_{name}"), syntax)
        whole = ast.Call(function, [*syntax.args, *built.args], built.keywords)
        return ast.copy_location(whole, syntax)

    def _product(self, call: ast.Call) -> ast.expr:
        keys = [*_OF_LINEAR[: len(call.args)]]
        keys += [self.source.word(each.arg) if each.arg else "" for each in call.keywords]
        values = [*call.args, *(each.value for each in call.keywords)]
        if len(values) not in (2, 3) or sorted(keys) != sorted(_OF_LINEAR[: len(values)]):
            raise self.source.error(call, "Write F.linear(X, weight) or F.linear(X, weight, bias).")
        given = dict(zip(keys, values, strict=True))
        self.source.words["linear_T"] = "T"
        turned = ast.copy_location(ast.Attribute(given["weight"], "linear_T"), call)
        product = ast.copy_location(ast.BinOp(given["input"], ast.MatMult(), turned), call)
        if "bias" not in given or path_of(given["bias"], self.source) == ["None"]:
            return product
        return ast.copy_location(ast.BinOp(product, ast.Add(), given["bias"]), call)


def read_source(text: str, what: str) -> Source:
    source = Source(text, what)
    words = set(source.words.values())
    if not words.isdisjoint(_OTHERS):
        _refuse_others(source)
    if words & {"nn", "linear"}:
        source.rewrite(AsFunctions(source))
    return source


def _refuse_others(source: Source) -> None:
    functions = (each.func for each in ast.walk(source.tree) if isinstance(each, ast.Call))
    paths = [(each, path_of(each, source)) for each in functions]
    found = [(at, path) for at, path in paths if path[1:] and path[0] in _OTHERS]
    found = [(at, path) for at, path in found if path[1] not in OF_ANY_VALUE]
    if not found:
        return
    nearest = {path[-1]: _nearest(path[-1]) for _, path in found}
    advice = "".join(f" For {name}, write {text}." for name, text in nearest.items() if text)
    place, path = found[0]
    raise source.error(
        place,
        f"{_OTHERS['keras' if 'keras' in path else path[0]]}'s functions are not read."
        f"{advice or ' Write it with those of numpy or torch, in X@w and y.'}",
    )


def _nearest(name: str) -> str | None:
    plain = name.lower().replace("_", "")
    matches = ((re.fullmatch(pattern, plain), text) for pattern, text in _NEAREST.items())
    return next((match.expand(text) for match, text in matches if match), None)
