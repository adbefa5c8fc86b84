"""The proposition for a paper, and the report in a notebook."""

import re
import shutil
import subprocess

import pytest

from orders import Objective, catalog
from orders.formula.latex import symbols
from proofs import check
from proofs.commands.check.latex import Notation, to_latex

HOSTILE = Objective(
    "mean(abs(X@w - y)) + a_b_c*λ*权*sum_squares(w)",
    name=r"\input{/etc/passwd} 100% $x$ <b>^_~#&",
    params={"a_b_c": 1, "λ": 2, "权": 3},
)


@pytest.fixture(scope="module")
def reports():
    return [check(each, conditions=["stability", "1i"]) for each in (HOSTILE, "lasso-mean")]


@pytest.mark.parametrize(
    "formula, expected",
    [
        ("sum_squares(X@w - y)/n", r"\frac{1}{n} \sum_{i=1}^{n} (x_i^\top w - y_{i})^{2}"),
        ("norm1(w) - (sum(w) + 2)", r"\|w\|_1 - (\sum_{j=1}^{m} w_{j} + 2)"),
        ("sum(w)*2*3*sum(j)", r"2\cdot 3 (\sum_{j=1}^{m} w_{j}) \sum_{j=1}^{m} j"),
        ("sum(-w)**2", r"(\sum_{j=1}^{m} (-w_{j}))^{2}"),
    ],
)
def test_formulas(formula, expected):
    assert re.sub(r"\\left|\\right|\\,", "", Notation(Objective(formula)).cost()).endswith(expected)


def test_two_names_never_look_alike():
    assert len(set(symbols(["lam", "lambda_", "λ", "i", "a1", "a_1"]).values())) == 6


def test_no_name_looks_like_the_data():
    shown = symbols(["p", "b1", "w_1", "n_"]).values()
    assert all(text.startswith(r"\text") for text in shown) and "textsf" in symbols(["p"])["p"]


def stability_of(penalty, params):
    objective = Objective(f"mean(abs(X@w - y)) + {penalty}", params=params)
    return check(objective, conditions=["stability"])


def test_the_bound_uses_only_the_symbols_of_the_statement():
    names = ["kappa", "R", "lam", "lambda"]
    report = stability_of("*".join([*names, "sum_squares(w)"]), dict.fromkeys(names, ">0"))
    statement, bound = report.to_latex().split(r"\beta_n \le")
    assert r"\|x\|_2 \le {\kappa'}" in statement
    assert set(re.findall(r"\{(R|\\kappa'?|\\lambda|lam\w*|R_)\}", bound)) == {
        "R", r"\kappa", r"\kappa'", "lam", "lambda",
    }  # fmt: skip


def test_the_extremes_of_a_vector_are_not_confused_with_a_parameter():
    report = stability_of("v_min*sum(v*w**2)", ["v[j]>0", "v_min>0"])
    assert "v_min_ ≤ v[j] ≤ v_max" in report.stability.assumes
    assert r"\min_j {v}_j" in report.to_latex()


def test_a_list_shows_that_its_last_entry_goes_on():
    objective = Objective("sum_squares(X@w - y) + sum(v*abs(w))", params="v=[1, 2]")
    assert r"{v} = (1, 2, 2, 2, \ldots)" in to_latex(objective, None, {})


def test_the_number_of_copies_is_not_named_like_a_parameter():
    report = stability_of("k*norm1(w)", "k=1/10")
    assert r"$k' \ge" in report.to_latex() and "For every k' ≥" in repr(report)


def test_names_stay_text(reports):
    assert r"\input" not in reports[0].to_latex() and reports[0].to_latex().isascii()
    page = reports[0]._repr_html_()
    assert "<b>" not in page and "$x$" not in page
    assert "<table>" in page and r"$$\beta_n \le" in page


@pytest.mark.sweep
def test_the_command(run):
    printed = run("check", "svm", "--latex", "--examples", "5").stdout
    assert r"\beta_n \le \frac{{\kappa}^{2}}{{\lambda} {n}}" in printed and "IRF &" not in printed
    assert "IRF &" in run("check", "lasso", "--latex").stdout


OTHER_PROOFS = [
    "mean(sqrt(1 + (X@w + intercept - y)**2)) + w@w",
    "mean(abs(X@w + intercept - y)) + sum(abs(w)**3) + intercept**2 + sum(minimum(abs(w), 1))/n",
    "sum(cosh(X@w - y)) + w@w",
    "mean(abs(X@w - y)) + (w@w)**2 + norm2(w)",
    "sum(log(cosh(X@w - y))) + sqrt(n)*sum(j*w**2) + 2*sum(j*sort(abs(w)))",
]


@pytest.mark.sweep
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_it_compiles(reports, tmp_path):
    parts = [report.to_latex() for report in reports]
    softmax = "mean(logsumexp(X@W, axis=1) - (X@W)[range(n), y]) + sum_squares(W)"
    parts += [check(softmax, classes=3, only="stability").to_latex()]
    parts += [to_latex(catalog.get(name), None, {}) for name in catalog.names()]
    parts += [check(each, only="stability").to_latex() for each in OTHER_PROOFS]
    body = "\n\n".join(parts)
    source = (
        rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}\end{{document}}"
    )
    (tmp_path / "paper.tex").write_text(source)
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    compiled = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert compiled.returncode == 0 and "Overfull" not in compiled.stdout, compiled.stdout


def test_a_proof_keeps_its_own_symbols_and_argues_about_the_typed_penalty():
    formula = "mean((X@w - y)**2) + mu*norm2(w)**3 + a*norm1(w)"
    text = check(formula, params=["mu>0", "a>0"], only="stability", rows=4).to_latex()
    assert r"the slope of $\|u\|^{3}$" in text and "m^{" not in text
    assert "any 4 of the $n > 4$ rows" in text and "+ (-" not in text
