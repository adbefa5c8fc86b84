"""Terms and theorems as mathematics, at a Python prompt and in a notebook.

The methods are added from here, so that the trusted kernel needs to know no notation.
"""

import html

from orders.axioms import TITLES
from proofs.kernel import Hypothesis, Sort, Symbol, Term, Theorem
from proofs.scripts.notation import Page, show
from proofs.scripts.registry import is_the_papers


def _theorem(theorem: Theorem) -> str:
    own = [each for each in theorem.hypotheses if not is_the_papers(each)]
    page = Page([theorem.statement, *(each.statement for each in own)])
    papers = [
        TITLES.get(each.name, each.name) for each in filter(is_the_papers, theorem.hypotheses)
    ]
    notes = [page.legend(theorem.statement), f"Hypotheses: {', '.join(papers)}" if papers else ""]
    notes += [f"Assumes {each.name}: {page.text(each.statement)}" for each in own]
    return "\n  ".join([f"⊢ {page.text(theorem.statement)}", *filter(None, notes)])


def _as_html(thing: object) -> str:
    style = "font-family: math, serif; white-space: pre-wrap"
    return f'<div style="{style}">{html.escape(repr(thing))}</div>'


def install() -> None:
    methods = [
        (Term, "__repr__", show),
        (Theorem, "__repr__", _theorem),
        (Hypothesis, "__repr__", lambda each: f"{each.name}: {show(each.statement)}"),
        (Symbol, "__repr__", lambda symbol: symbol.name),
        (Sort, "__repr__", lambda sort: str(sort.name)),
        (Term, "_repr_html_", _as_html),
        (Theorem, "_repr_html_", _as_html),
    ]
    for kind, name, method in methods:
        setattr(kind, name, method)
