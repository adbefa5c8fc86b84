"""Names of the user's own, written out in ours. Whatever is inferred is said in a sentence."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from orders.formula import calls, frameworks, hints, torch_losses
from orders.formula.syntax import LONGEST, NAME, Source, names_called, names_in, with_names_replaced
from orders.support.errors import InputError, option, shorten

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
    notes = ["y in the loss is the label as given, and not your definition"] * is_recoded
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
    parents = hints.parents_of(source.tree)
    labels = {"y", "Y"} & {*names_in(formula)} or {"b"}
    for each in ast.walk(source.tree):
        is_star = isinstance(each, ast.BinOp) and isinstance(each.op, ast.Mult)
        if is_star and tuple(_words_below(each, source)) == found[0]:
            whole = hints.outermost(each, parents, (ast.Add, ast.Sub))
            beside = [term for term, _ in hints.signed_terms(whole)]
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
        ours = hints.certain_reading(name)
        if name == "N" and "n" not in names and _is_a_divisor(name, texts[0]):
            ours = "n"
        if ours and (ours in "nm" or ours not in names):
            yield name, ours, _MEANINGS[ours]


def _is_a_divisor(name: str, formula: str) -> bool:
    source = Source(formula, "formula")
    return any(_is_word(each, source, name) for each in hints.divisors(source.tree))


def _is_word(syntax: ast.AST, source: Source, word: str) -> bool:
    return isinstance(syntax, ast.Name) and source.word(syntax.id) == word


def _intercept(texts: list[str], parameters: Collection[str]) -> Iterator[tuple[str, str, str]]:
    """A name that is added to every prediction, with one sign."""
    names = {name for text in texts for name in names_in(text)}
    found = sorted(name for name in names - {*parameters} if _INTERCEPTS.fullmatch(name))
    if not found or "intercept" in names:
        return
    sources = [
        frameworks.read_source(text, "constraint" if index else "formula")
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
    parents = hints.parents_of(source.tree)
    for each in ast.walk(source.tree):
        above = parents.get(each)
        is_factor = isinstance(above, ast.expr) and calls.factors_of(above, source)  # as in a@(K@a)
        if (
            isinstance(each, ast.expr)
            and calls.is_prediction(each, source)
            and not (is_factor and "K" in source.words.values())
        ):
            terms = dict(hints.signed_terms(hints.outermost(each, parents, (ast.Add, ast.Sub))))
            yield terms[each] * sum(s for term, s in terms.items() if _is_word(term, source, name))
