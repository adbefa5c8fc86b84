"""A user's own names: what each stands for, and hints for those that are unknown."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from orders.formula import calls, torch_losses
from orders.formula.syntax import LONGEST, NAME, Source, names_called, names_in, with_names_replaced
from orders.support.errors import InputError, option, shorten

# What an unknown name probably stands for, judged by its spelling and by its place.
#
# Declaring a size or an intercept as a parameter gives the verdict of another algorithm, so the
# hint offers the likely reading before it offers a parameter.

_ROWS = "If it is the number of rows, write n."
_FEATURES = "If it is the number of features, write m."
_INTERCEPT = "If it is a fitted offset, write intercept, as in X@w + intercept."
_LABELS = "If it is the labels, write y."
_DATA = "If it is the data matrix, write X."
_WEIGHTS = "If it is the weights, write {weights}."
_PREDICTIONS = "If it is the predictions, write {predictions}."
_RESIDUALS = "If it is the residuals, write (y - {predictions})."
_MATRIX = (
    "If it is a matrix, formulas have none but X. The nearest are diff(w) for differences, and one "
    'number for each feature, declared as "v[j]>0".'
)
_OLD_PRODUCT = "If it is the weights, write @ for their product with the data."
_SECOND_VARIABLE = (
    "If it is a second vector to fit, formulas have only the weights and an intercept. Minimise "
    "over it by hand, as pos or huber does for a slack variable."
)
_PER_ROW = (
    "If it has a number for each row, formulas have no such data but y. The nearest is a weight "
    "that depends on the label, such as where(y > 0, 2, 1)."
)


def _count_of(things: str) -> str:
    return rf"(n|m|nb|no|num|number)(of)?({things})s?|({things})s?(count|size|num)"


# Each is matched against the name in lower case, without underscores.
_SIZES = {
    _count_of("sample|samp|row|obs|observation|example|instance|point|data|train|batch"): _ROWS,
    "samples|rows|examples": _ROWS,
    _count_of("feature|feat|col|column|dim|dimension|var|variable|predictor|coef"): _FEATURES,
    "d|p|dim|dims|dimension|features|cols|columns": _FEATURES,
}
_CERTAIN = {
    "(n|m|nb|num|number)(of)?(sample|row|obs|observation|example|instance|point|train)s?": "n",
    "(n|m|nb|num|number)(of)?(feature|feat|col|column|dim|predictor)s?": "m",
    "y(true|train)": "y",
    "xtrain": "X",
}
_IN_ANY_TEXT = {
    "y(true|train|obs|data)|labels?|targets?|response": _LABELS,
    "y(hat|pred)|preds?|predictions?|scores?|logits?": _PREDICTIONS,
    "res|resid|residuals?": _RESIDUALS,
}
_OUTSIDE_A_LOSS = {
    "bias|offset|icpt|intercept|(b|w|beta|theta)0": _INTERCEPT,
    "x(train|data|mat)|data|design": _DATA,
    "weights?|coefs?|coeffs?|coefficients?": _WEIGHTS,
}
_CONSTANTS = {
    "e": "If it is Euler's number, write exp(1).",
}
# As a divisor of the loss, these are more often a strength or a temperature than a count.
_SCALES = ("C", "c", "T", "t")


def likely_reading(name: ast.Name, source: Source, weights: str) -> str:
    """A sentence, or nothing where the name may as well be a parameter."""
    word = source.word(name.id)
    if source.what == "loss":
        found = _by_spelling(word, _IN_ANY_TEXT)
        return found.format(predictions="p")
    by_place = _by_place(name, source)
    sizes = {} if by_place == _MATRIX else _SIZES
    found = (
        _by_spelling(word, sizes | _IN_ANY_TEXT | _OUTSIDE_A_LOSS)
        or by_place
        or _CONSTANTS.get(word, _ROWS if word == "N" else "")
    )
    return found.format(weights=weights, predictions=f"X@{weights}")


def certain_reading(word: str) -> str | None:
    """Our name for one that is spelled as a size, the labels or the data, and as nothing else."""
    plain = word.lower().replace("_", "")
    return next((ours for pattern, ours in _CERTAIN.items() if re.fullmatch(pattern, plain)), None)


def could_be_a_size(word: str) -> bool:
    return len(word) > 1 and bool(_by_spelling(word, _SIZES))


def parents_of(tree: ast.AST) -> dict[ast.AST, ast.AST]:
    return {child: each for each in ast.walk(tree) for child in ast.iter_child_nodes(each)}


def signed_terms(syntax: ast.AST) -> Iterator[tuple[ast.AST, int]]:
    """Of a sum, each with 1 or −1."""
    pending = [(syntax, 1)]
    while pending:
        current, sign = pending.pop()
        if not _is_link(current, (ast.Add, ast.Sub)):
            yield current, sign
        elif isinstance(current, ast.BinOp):
            right = -sign if isinstance(current.op, ast.Sub) else sign
            pending += [(current.left, sign), (current.right, right)]
        elif isinstance(current, ast.UnaryOp):
            pending.append((current.operand, -sign if isinstance(current.op, ast.USub) else sign))


def _by_spelling(word: str, readings: dict[str, str]) -> str:
    plain = word.lower().replace("_", "")
    return next((text for pattern, text in readings.items() if re.fullmatch(pattern, plain)), "")


def _by_place(name: ast.Name, source: Source) -> str:
    parents = parents_of(source.tree)
    words, word = set(source.words.values()), source.word(name.id)
    parent = parents.get(name)
    sides = calls.factors_of(parent, source) if isinstance(parent, ast.expr) else None
    if sides and sides[0] is name and words.isdisjoint(("X", "A")):
        return _DATA
    if (
        parent
        and _is_link(parent, (ast.Mult,))
        and _words(parent, source) - {word} in ({"X"}, {"A"})
    ):
        return _OLD_PRODUCT
    if sides and _words(sides[0], source) in ({"X"}, {"A"}):
        return _SECOND_VARIABLE
    if sides or _is_argument_of("quad_form", parent, source):
        return _MATRIX
    terms = _operands(outermost(name, parents, (ast.Add, ast.Sub)), (ast.Add, ast.Sub))
    if any(_is_prediction(term, source) for term in terms):
        is_unlabelled = source.what == "formula" and words.isdisjoint(("y", "Y", "b"))
        return f"{_LABELS} {_INTERCEPT}" if is_unlabelled else _INTERCEPT
    product = outermost(name, parents, (ast.Mult, ast.Div))
    if _reads_data(product, source) and re.search("sample_?weight|^s$|^wts?$|exposure", word):
        return _PER_ROW
    if name in divisors(product) and _reads_data(product, source) and _may_count(word):
        return "" if "mean" in _words(product, source) else _ROWS
    return ""


def _is_argument_of(function: str, syntax: ast.AST | None, source: Source) -> bool:
    called = isinstance(syntax, ast.Call) and calls.dotted_name(syntax.func, source)
    return bool(called and called[1] == function)


def _may_count(word: str) -> bool:
    is_letter = len(word) == 1 and word.isascii() and word not in _SCALES
    return is_letter or bool(re.search("^[nm][_\\d]|num|count|size|len|total", word.lower()))


def _is_link(syntax: ast.AST | None, operators: tuple[type, ...]) -> bool:
    is_signed = isinstance(syntax, ast.UnaryOp) and not isinstance(syntax.op, ast.Not)
    return is_signed or (isinstance(syntax, ast.BinOp) and isinstance(syntax.op, operators))


def outermost(
    syntax: ast.AST, parents: dict[ast.AST, ast.AST], operators: tuple[type, ...]
) -> ast.AST:
    """The whole sum, or product, that it is an operand of."""
    while _is_link(parents.get(syntax), operators):
        syntax = parents[syntax]
    return syntax


def _operands(syntax: ast.AST, operators: tuple[type, ...]) -> Iterator[ast.expr]:
    pending = [syntax]
    while pending:
        current = pending.pop()
        if _is_link(current, operators):
            pending.extend(ast.iter_child_nodes(current))
        elif isinstance(current, ast.expr):
            yield current


def divisors(product: ast.AST) -> Iterator[ast.expr]:
    for each in ast.walk(product):
        if isinstance(each, ast.BinOp) and isinstance(each.op, ast.Div):
            yield from _operands(each.right, (ast.Mult,))


def _words(syntax: ast.AST, source: Source) -> set[str]:
    names = (getattr(each, "id", None) or getattr(each, "attr", None) for each in ast.walk(syntax))
    return {source.word(name) for name in names if name}


def _reads_data(syntax: ast.AST, source: Source) -> bool:
    return not _words(syntax, source).isdisjoint(("X", "A"))


def _is_prediction(syntax: ast.expr, source: Source) -> bool:
    return calls.factors_of(syntax, source) is not None and _reads_data(syntax, source)


# Names of the user's own, written out in ours. Whatever is inferred is said in a sentence.

Definitions = Mapping[str, object] | Iterable[str]

_OURS = ("X", "y", "w", "n", "m", "j", "intercept")
_OF_A_LOSS = ("y", "p", "b")
# Only these are read unasked, so that a parameter which was not declared is refused.
_INTERCEPTS = re.compile(r"b|v|bias|icpt|intercept_|(a|b|c|w|W|B|beta|theta|β)_?0")
_MEANINGS = {
    "n": "the number of rows",
    "m": "the number of features",
    "X": "the data matrix",
    "y": "the labels",
}


class Reading(NamedTuple):
    formula: str
    constraints: tuple[str, ...]
    loss: str
    notes: tuple[str, ...]

    @property
    def texts(self) -> tuple[str, ...]:
        return self.formula, *self.constraints


def read_definitions(given: Definitions | None, parameters: Collection[str]) -> dict[str, str]:
    """From {"r": "X@w - y"} or ["r=X@w - y"]."""
    if not isinstance(given, Iterable | None):
        raise InputError("Give the definitions as a dictionary, such as {'r': 'X@w - y'}.")
    if isinstance(given, Mapping):
        given = [f"{name}={text}" for name, text in given.items()]
    found: dict[str, str] = {}
    for statement in [given] if isinstance(given, str) else given or ():
        parts = re.fullmatch(rf"\s*({NAME})\s*=(?!=)\s*(\S.*?)\s*", str(statement), re.S)
        if not parts:
            example = option('--let "r=X@w - y"', 'let={"r": "X@w - y"}')
            raise InputError(f"Cannot read the definition {shorten(statement)}. Write {example}.")
        name, text = parts.groups()
        Source(text, f"definition of {name}")  # A stray bracket must not reach past it.
        if name in parameters or found.setdefault(name, text) != text:
            raise InputError(f"{name} is given two meanings. Keep one.")
    return found


def read_names(
    formula: str,
    constraints: tuple[str, ...],
    loss: str,
    parameters: Collection[str],
    definitions: Mapping[str, str],
) -> Reading:
    texts = [formula, *constraints]
    if not all(isinstance(text, str) for text in (*texts, loss)):
        return Reading(formula, constraints, loss, ())  # The parser says what is wrong.
    _require_values(definitions, [*texts, loss])
    written = _written_out(definitions)
    texts = [with_names_replaced(text, written) for text in texts]
    loss = with_names_replaced(loss, {k: v for k, v in written.items() if k not in _OF_A_LOSS})
    is_recoded = "y" in definitions and "y" in names_in(loss)
    notes = ["y in the loss is the label as given, and not your definition"] if is_recoded else []
    notes += torch_losses.notes_on(" ".join([*texts, loss]))
    *texts, loss = map(torch_losses.without_lists, [*texts, loss])
    if old := _old_product(texts[0], parameters):
        texts = [re.sub(rf"\b{old[0]}\s*\*\s*{old[1]}\b", "@".join(old), text) for text in texts]
        notes.append(f"{'*'.join(old)} is the product {'@'.join(old)}, as in early cvxpy")
    for infer in (_sizes_and_data, _intercept):
        for name, meaning, note in list(infer(texts, parameters)):
            texts = [with_names_replaced(text, {name: meaning}) for text in texts]
            notes.append(f"{name} is {note}")
    return Reading(texts[0], tuple(texts[1:]), loss, tuple(notes))


def _require_values(definitions: Mapping[str, str], texts: list[str]) -> None:
    for text in (*texts, *definitions.values()):
        for name in (name for name in names_called(text) if name in definitions):
            raise InputError(
                f"{name} is defined as a value, and is called as a function. A definition cannot "
                "be a function: write the function out, or give the value another name."
            )


def _written_out(definitions: Mapping[str, str]) -> dict[str, str]:
    """Each may use the others. One of our names, alone or in its own definition, is ours."""
    done: dict[str, str] = {}

    def write(name: str, waiting: tuple[str, ...]) -> str:
        if name in waiting or len(waiting) > 100:
            raise InputError(f"{name} is defined by itself, or through too many other names.")
        if name not in done:
            text = definitions[name]
            is_own = [each for each in names_in(text) if each == name and name in _OURS]
            used = (
                []
                if text in _OURS
                else [e for e in names_in(text) if e in definitions and e not in is_own]
            )
            text = with_names_replaced(text, {each: write(each, (*waiting, name)) for each in used})
            if len(text) > LONGEST:
                raise InputError(
                    f"Written out, {name} is past the limit of {LONGEST:,} characters."
                )
            done[name] = text if re.fullmatch(NAME, text) else f"({text})"
        return done[name]

    return {name: write(name, ()) for name in definitions}


def _old_product(formula: str, parameters: Collection[str]) -> tuple[str, str] | None:
    """The X and v of an X*v that meets the labels, which a product by entries could not do."""
    found = re.findall(rf"\b([XA])\s*\*\s*({NAME})", formula)
    if len({*found}) != 1 or found[0][1] in {*parameters, *_OURS, "Y", "b", "A"} - {"w"}:
        return None
    source = Source(formula, "formula")
    parents = parents_of(source.tree)
    labels = {"y", "Y"} & {*names_in(formula)} or {"b"}
    for each in ast.walk(source.tree):
        is_star = isinstance(each, ast.BinOp) and isinstance(each.op, ast.Mult)
        if is_star and tuple(_words_below(each, source)) == found[0]:
            whole = outermost(each, parents, (ast.Add, ast.Sub))
            beside = [term for term, _ in signed_terms(whole)]
            beside += ast.iter_child_nodes(parents.get(whole, whole))
            if any(_is_word(term, source, label) for term in beside for label in labels):
                return found[0]
    return None


def _words_below(syntax: ast.AST, source: Source) -> list[str]:
    operands = ast.iter_child_nodes(syntax)
    return [source.word(each.id) for each in operands if isinstance(each, ast.Name)]


def _sizes_and_data(
    texts: list[str], parameters: Collection[str]
) -> Iterator[tuple[str, str, str]]:
    names = list(dict.fromkeys(name for text in texts for name in names_in(text)))
    for name in (name for name in names if name not in parameters):
        ours = certain_reading(name)
        if name == "N" and "n" not in names and _is_a_divisor(name, texts[0]):
            ours = "n"
        if ours and (ours in "nm" or ours not in names):
            yield name, ours, _MEANINGS[ours]


def _is_a_divisor(name: str, formula: str) -> bool:
    source = Source(formula, "formula")
    return any(_is_word(each, source, name) for each in divisors(source.tree))


def _is_word(syntax: ast.AST, source: Source, word: str) -> bool:
    return isinstance(syntax, ast.Name) and source.word(syntax.id) == word


def _intercept(texts: list[str], parameters: Collection[str]) -> Iterator[tuple[str, str, str]]:
    """A name that is added to every prediction, with one sign."""
    names = {name for text in texts for name in names_in(text)}
    found = sorted(name for name in names - {*parameters} if _INTERCEPTS.fullmatch(name))
    if not found or "intercept" in names:
        return
    sources = [
        calls.read_source(text, "constraint" if index else "formula")
        for index, text in enumerate(texts)
    ]
    weights = {name for each in sources for name in calls.multiplied_by_data(each)}
    if not (names - weights - {*parameters}) & {"y", "Y"}:  # Then one of these is the labels.
        found = [name for name in found if name != "b" and "b" in names - weights]
    signs = {name: {s for each in sources for s in _signs_beside(name, each)} for name in found}
    match [(name, sorted(each)) for name, each in signs.items() if each != {0}]:
        case [(name, [1])]:
            yield name, "intercept", "a fitted intercept"
        case [(name, [-1])]:
            yield name, "(-intercept)", "minus a fitted intercept"


def _signs_beside(name: str, source: Source) -> Iterator[int]:
    """For each prediction, how many times the name is added to it."""
    parents = parents_of(source.tree)
    for each in ast.walk(source.tree):
        above = parents.get(each)
        is_factor = isinstance(above, ast.expr) and calls.factors_of(above, source)  # as in a@(K@a)
        if (
            isinstance(each, ast.expr)
            and calls.is_prediction(each, source)
            and not (is_factor and "K" in source.words.values())
        ):
            terms = dict(signed_terms(outermost(each, parents, (ast.Add, ast.Sub))))
            yield terms[each] * sum(s for term, s in terms.items() if _is_word(term, source, name))
