"""The size of the trusted code is the one that the manual gives."""

import re
from pathlib import Path

import grimp
import pytest

ROOT = Path(__file__).parent.parent
BOUNDS = "proofs.stability.checker.bounds"


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph("orders", "proofs", include_external_packages=True, cache_dir=None)


def lines_of(modules):
    paths = (ROOT / module.replace(".", "/") for module in modules)
    files = (path / "__init__.py" if path.is_dir() else path.with_suffix(".py") for path in paths)
    return sum(len(file.read_text("utf-8").splitlines()) for file in files if file.exists())


def with_imports(graph, module):
    return {module, *graph.find_upstream_modules(module)}


def test_the_checker_of_bounds_is_as_small_as_the_manual_says(graph):
    page = " ".join((ROOT / "docs/trust.md").read_text("utf-8").split())
    limits = [int(each.replace(",", "")) for each in re.findall(r"under ([\d,]+) lines", page)]
    sizes = [
        lines_of(with_imports(graph, f"{BOUNDS}.{name}")) for name in ("derivation", "certificate")
    ]
    assert len(limits) == 2 and limits[0] <= 400 and limits[1] <= 5000
    assert all(0.9 * limit < size < limit for size, limit in zip(sizes, limits, strict=True)), sizes


def test_the_checker_of_bounds_uses_neither_sympy_nor_the_parser_nor_a_search(graph):
    used = with_imports(graph, f"{BOUNDS}.certificate")
    assert not used & {"sympy", "numpy", "orders.formula.parse", "orders.objective"}
    assert not any(".search" in module for module in used)


def test_the_exact_checker_of_families_needs_no_solver(graph):
    assert "z3" not in graph.find_upstream_modules("proofs.stability.checker.families.exact")
