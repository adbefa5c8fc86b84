"""Deep learning's ways to call: torch's modules are read, and other frameworks are refused."""

import ast
import re

from orders.formula import calls, torch_losses
from orders.formula.syntax import Source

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
        if calls.dotted_name(built, self.source) == ("torch", "F.linear"):
            return self._product(syntax)
        called = isinstance(built, ast.Call) and calls.dotted_name(built.func, self.source)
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
        if "bias" not in given or calls.path_of(given["bias"], self.source) == ["None"]:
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
    paths = [(each, calls.path_of(each, source)) for each in functions]
    found = [(at, path) for at, path in paths if path[1:] and path[0] in _OTHERS]
    found = [(at, path) for at, path in found if path[1] not in calls.OF_ANY_VALUE]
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
