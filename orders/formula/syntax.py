"""Text to Python's syntax tree, with limits and with errors that point at the place.

Nothing is run. Every name, number and quoted word is swapped for a placeholder before Python parses
the text, so `lambda` is an ordinary name and 0.1 keeps its exact value.
"""

import ast
import re
import warnings
from collections.abc import Mapping

from orders.support.errors import InputError, shorten
from orders.support.rationals import DECIMAL

LONGEST = 10_000
DEEPEST = 100
TOO_DEEP = f"A formula may nest at most {DEEPEST} levels. Flatten it."
NAME = r"[^\W\d]\w*"

_TOKEN = re.compile(
    rf"(?P<space>\s+)|(?P<word>{DECIMAL}|{NAME}|'\w*'|\"\w*\")"
    r"|(?P<sign>\*\*|[<>=!]=|[-+*/@^<>(),.&|−≤≥·×])|(?P<index>(?<=\.shape)\[\s*-?\d\s*\]"
    r"|\[\s*(?:1\s*:|:\s*:?\s*-\s*1)\s*\])|.",
    re.S,
)
_ARGUMENT_NAME = re.compile(rf"[(,]\s*{NAME}\s*=")
_CALLED, _KEYWORD = re.compile(r"\s*\("), re.compile(r"\s*=(?!=)")
_KEYWORDS = ("and", "or", "not")
NO_INDEXING = (
    "There is no indexing, apart from w[1:] - w[:-1] and sort(v)[::-1]. Pick features by j, as in "
    "sum(where(j > 1, w, 0))."
)
_HINTS = {
    "=": "Write == to compare.",
    "[": NO_INDEXING,
}
_SIGNS = {"^": "**", "−": "-", "≤": "<=", "≥": ">=", "·": "*", "×": "*"}


def _is_value(token: re.Match[str], text: str) -> bool:
    """And not a function, a keyword or an attribute."""
    is_attribute = text[: token.start()].rstrip().endswith(".")
    is_keyword = _KEYWORD.match(text, token.end()) and text[: token.start()].rstrip().endswith(
        ("(", ",")
    )
    return not (is_attribute or is_keyword or _CALLED.match(text, token.end()))


def names_in(text: str) -> list[str]:
    """Those that stand for values."""
    tokens = (each for each in _TOKEN.finditer(text[:LONGEST]) if re.fullmatch(NAME, each[0]))
    return [each[0] for each in tokens if _is_value(each, text)]


def names_called(text: str) -> list[str]:
    """Those that are called, with no prefix."""
    tokens = (each for each in _TOKEN.finditer(text[:LONGEST]) if re.fullmatch(NAME, each[0]))
    return [
        each[0]
        for each in tokens
        if _CALLED.match(text, each.end()) and not text[: each.start()].rstrip().endswith(".")
    ]


def with_names_replaced(text: str, replacements: Mapping[str, str]) -> str:
    """Only where a name stands for a value."""

    def replaced(token: re.Match[str]) -> str:
        is_replaced = token[0] in replacements and _is_value(token, text)
        return replacements[token[0]] if is_replaced else token[0]

    return _TOKEN.sub(replaced, text) if replacements and len(text) <= LONGEST else text


class Source:
    """One formula's text and syntax tree."""

    def __init__(self, text: str, what: str) -> None:
        if not isinstance(text, str):
            raise InputError(f"The {what} must be text, not {shorten(text)}.")
        if len(text) > LONGEST:
            raise InputError(f"The {what} is past the limit of {LONGEST:,} characters. Shorten it.")
        if not text.strip():
            raise InputError(f"The {what} is empty. Write one such as sum_squares(X@w - y).")
        self.text, self.what = text, what
        self.words: dict[str, str] = {}
        self._places: list[int] = []  # for each character that Python sees, its place in `text`
        self._named_arguments = {each.end() for each in _ARGUMENT_NAME.finditer(text)}
        self.tree = self._parse(self._translate())

    def word(self, placeholder: str) -> str:
        return self.words[placeholder]

    def rewrite(self, transformer: ast.NodeTransformer) -> None:
        try:
            self.tree = transformer.visit(self.tree)
        except RecursionError:
            raise self.error(0, TOO_DEEP) from None

    def excerpt(self, call: ast.Call) -> str:
        """A function call as the user typed it."""
        end = self._places[(call.end_col_offset or 0) - 1]
        return " ".join(self.text[self._places[call.col_offset] : end + 1].split())

    def error(self, where: ast.expr | int, message: str) -> InputError:
        """An error that shows the text with a caret under the place."""
        place = where if isinstance(where, int) else self._places[where.col_offset]
        start = max(0, place - 45)
        excerpt = "".join(c if c.isprintable() else " " for c in self.text[start : start + 72])
        return InputError(
            f"In the {self.what}, at character {place + 1}: {message}\n"
            f"  {excerpt}\n  {' ' * (place - start)}^"
        )

    def _translate(self) -> str:
        pieces = []
        open_brackets: list[int] = []
        for token in _TOKEN.finditer(self.text):
            if token.lastgroup == "space":
                continue
            self._track_brackets(token, open_brackets)
            piece = self._piece(token) + " "
            pieces.append(piece)
            self._places += [token.start()] * len(piece)
        if open_brackets:
            raise self.error(open_brackets[-1], "This bracket is never closed. Add a ')'.")
        return "".join(pieces)

    def _track_brackets(self, token: re.Match[str], open_brackets: list[int]) -> None:
        if token[0] == "(":
            open_brackets.append(token.start())
            if len(open_brackets) > DEEPEST:
                raise self.error(token.start(), TOO_DEEP)
        elif token[0] == ")":
            if not open_brackets:
                raise self.error(token.start(), "This bracket closes nothing. Remove it.")
            open_brackets.pop()

    def _piece(self, token: re.Match[str]) -> str:
        text = token[0]
        if token.lastgroup == "index":
            return "".join(text.split())
        if text == "=" and token.end() in self._named_arguments:
            return text
        if text == "=" and self.what == "constraint":
            return "=="
        if token.lastgroup is None:
            hint = _HINTS.get(text, "Remove it.")
            raise self.error(token.start(), f"{text!r} has no meaning in a formula. {hint}")
        is_choice = text == "if" or (text == "else" and re.search(r"\bif\b", self.text))
        if token.lastgroup == "sign" or text in _KEYWORDS or is_choice:
            return _SIGNS.get(text, text)
        placeholder = f"t{len(self.words)}"
        self.words[placeholder] = text
        return placeholder

    def _parse(self, translated: str) -> ast.expr:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return ast.parse(translated, mode="eval").body
        except (RecursionError, MemoryError):
            raise self.error(0, TOO_DEEP) from None
        except SyntaxError as error:
            index = (error.offset or len(translated)) - 1
            place = self._places[min(index, len(self._places) - 1)]
            message = "An operator or a value is missing or out of place. Write 2*w, not 2w."
            raise self.error(place, message) from None
