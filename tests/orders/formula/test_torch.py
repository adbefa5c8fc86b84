"""torch's spellings. tests/benchmarks/pytorch.py holds the same formulas to torch itself."""

import numpy as np
import pytest

from orders import InputError, Objective
from orders.fitting.loader import objective_from_text
from orders.fitting.options import Options
from orders.objective import readings_of, written_out
from proofs import check
from tests.orders.formula.torch_cases import (
    CASES,
    CLASSES,
    SCORES,
    WEIGHTED,
    WITH_CLASSES,
    WITH_TASKS,
)

_generator = np.random.default_rng(0)
X, Y, W = (_generator.integers(-12, 13, shape) / 8 + 1 / 16 for shape in ((5, 4), (5, 3), (4, 3)))


def assert_same(theirs, ours, y, w, **options):
    found, expected = (float(Objective(text, **options).value(X, y, w)) for text in (theirs, ours))
    assert found == pytest.approx(expected, rel=1e-12, abs=1e-12)


@pytest.mark.parametrize(("theirs", "ours"), CASES)
def test_it_is_the_documented_function(theirs, ours):
    assert_same(theirs, ours, Y[:, 0], W[:, 0])


@pytest.mark.parametrize(("theirs", "ours"), WITH_TASKS)
def test_with_tasks(theirs, ours):
    assert_same(theirs, ours, Y, W, tasks=3)


@pytest.mark.parametrize(("theirs", "ours"), WITH_CLASSES)
def test_with_classes(theirs, ours):
    assert_same(theirs, ours, np.eye(3)[[0, 1, 2, 2, 0]], W, classes=3)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("F.cross_entropy(X@w, y)", {"tasks": 3}, "needs classes"),
        ("F.cross_entropy(X@w, y, weight=2)", {"classes": 3}, "for each class"),
        ("F.cross_entropy(X@w, y, torch.tensor([1, 2]))", {"classes": 2}, "not by n"),
        ("F.nll_loss(X@w, y, torch.tensor([1, 2]))", {"classes": 2}, "not by n"),
        ("F.multi_margin_loss(X@w, y, weight=torch.tensor([1, 2]))", {"classes": 4}, "needs 4"),
        ("(torch.tensor([1, 2])*(X@w).sum(1)).sum()", {"classes": 2}, "only as the weight"),
        ("torch.tensor([1, 2]).mul(X@w).sum()", {"classes": 2}, "only as the weight"),
        ("F.mse_loss(X@w, F.one_hot(y, 4))", {"classes": 3}, "number of classes"),
        ("(X@w + X@w.T).sum()", {"classes": 3}, "everywhere"),
        ("(X@w).sum(1, keepdim=True).sum(-1).norm()", {"classes": 3}, "second axis"),
        ("(X@w).sum(1, keepdims=True).T.sum()", {"classes": 3}, "second axis"),
        ("(X@w).t().sum(0, keepdims=True).sum()", {"classes": 3}, "keepdims"),
        ("((X@w).sum(1, keepdim=True) - (X@w).amax(1)).sum()", {"classes": 3}, "n-by-n"),
        ("((X@w).gather(1, y[:, None]) - (X@w).amax(1)).sum()", {"classes": 3}, "n-by-n"),
        ("F.nll_loss(X@w, y, ignore_index=0)", {"classes": 3}, "not by n"),
        ("F.cross_entropy(y, X@w)", {"classes": 3}, "y itself"),
        ("F.cross_entropy(w, y)", {"classes": 3}, "one shape"),
        ("F.cross_entropy(X@w, y, label_smoothing=2)", {"classes": 3}, "from 0 to 1"),
        ("F.multi_margin_loss(X@w, y, p=3)", {"classes": 3}, "1 or 2"),
        ("F.softmax(X@w, None).sum()", {"classes": 3}, "Give dim"),
    ],
)
def test_what_is_refused_of_classes(formula, options, message):
    with pytest.raises(InputError, match=message):
        Objective(formula, **options)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("F.mse_loss(X@w, y.mean())", "one shape"),
        ("F.mse_loss(X@w, y, reduction='batchmean')", '"mean", "sum" or "none"'),
        ("F.mse_loss(X@w, y, False)", "deprecated"),
        ("F.mse_loss(X@w, y, weight=y)", "no argument 'weight'"),
        ("F.binary_cross_entropy_with_logits(X@w, y, X@w)", "cannot depend on w"),
        ("F.poisson_nll_loss(X@w, y, full=True)", "Leave full out"),
        ("F.huber_loss(X@w, y, delta=0)", "above 0"),
        ("F.smooth_l1_loss(X@w, y, beta=c)", "above 0"),
        ("F.smooth_l1_loss(X@w, y, beta=y)", "above 0"),
        ("F.softplus(w, -1).sum()", "above 0"),
        ("F.relu(w, inplace=True).sum()", "overwrite"),
        ("F.kl_div(X@w, y)", "xlogy"),
        ("F.linear(X, bias=w).sum()", "Write F.linear"),
        ("F.mse_los(X@w, y)", "F.mse_loss"),
        ("nn.MSELoss(X@w, y)", "Build it and then call it"),
        ("nn.MSELoss()(X@w, y, None)", "2 tensor"),
        ("nn.CTCLoss()(X@w, y)", "not read"),
        ("(X@w - y.unsqueeze(1)).sum()", "n by n"),
        ("(X@w - y.view(-1, 1)).sum()", "n by n"),
        ("X.view(-1).sum()", "Only a vector"),
        ("(y - X.sum(dim=1, keepdim=True)).sum()", "keepdim"),
        ("X.max(dim=1).sum()", "amax"),
        ("torch.max(w, 0).sum()", "amax"),
        ("X.sum(0, dim=1).sum()", "not both"),
        ("w.norm(p='nuc')", "nuclear"),
        ("w.clamp().sum()", "min, max or both"),
        ("torch.add(w, w, alpha=2).sum()", "no argument 'alpha'"),
        ("w.detach().sum()", "gradient"),
        ("torch.tensor(w).sum()", "one number"),
        ("torch.sum((y > 0) + (y > 1))", '"or"'),
        ("torch.add(y > 0, y > 1).sum()", "boolean"),
        ("((y > 0).squeeze() + (y > 1)).sum()", "boolean"),
        ("((y > 0).mul(y < 2) + (y > 1)).sum()", '"or"'),
        ("tf.reduce_mean(tf.square(X@w - y))", r"TensorFlow.*write mean\(v\).*write square"),
        ("tf.keras.losses.Huber()(y, X@w)", r"Keras.*huber\(X@w - y, delta\)/2"),
        ("optax.sigmoid_binary_cross_entropy(X@w, y).mean()", "optax.*with_logits"),
        ("optax.ctc_loss(X@w, y)", "numpy or torch"),
    ],
)
def test_what_torch_would_read_otherwise_is_refused(formula, message):
    with pytest.raises(InputError, match=message):
        objective_from_text(formula, Options(params=["c>=0"]))


@pytest.mark.parametrize("term", ["w.sum(dim=1).sum()", "w.amax(1).sum()", "w.norm(2, 1).sum()"])
def test_the_places_in_a_group_are_no_dimension(term):
    with pytest.raises(InputError, match="With groups"):
        Objective(f"F.mse_loss(X@w, y) + {term}", group_size=2)


@pytest.mark.parametrize("name", ["F", "nn", "tf"])
def test_a_parameter_may_still_have_the_name_of_a_prefix(name):
    objective = Objective(f"{name}.dot(w) + {name}.sum()", params={name: [1, 2]})
    assert objective.value([[0, 0]], [0], [3, 4]) == 14


def test_the_report_says_where_torch_surprises():
    def readings(formula):
        return " ".join(readings_of(Objective(formula)))

    assert "-100" in readings("nn.BCELoss()(torch.sigmoid(X@w), y)")
    assert "threshold" in readings("F.softplus(X@w).sum()")
    assert not readings("F.binary_cross_entropy_with_logits(X@w, y) + sum(softplus(w))")


@pytest.mark.parametrize(("formula", "expected"), WEIGHTED.items())
def test_a_weight_for_each_class(formula, expected):
    found = Objective(formula, classes=3).value(SCORES, np.eye(3)[CLASSES], np.eye(3))
    assert float(found) == pytest.approx(expected)


@pytest.mark.parametrize("scores", ["F.linear(X, w, bias)", "X@w.T + b", "X.mm(w.t()) + b"])
@pytest.mark.parametrize("name", ["w", "weight"])
def test_a_layers_weight_has_a_row_for_each_class(scores, name):
    formula = f"({scores} - y).norm(1) + w.norm(dim=0).sum()".replace("w", name)
    objective = Objective(formula, classes=3)
    expected = abs(X @ W + [0, 1, 1]).sum() + np.linalg.norm(W.T, axis=0).sum()
    assert float(objective.value(X, np.eye(3)[[0] * 5], W, [1] * 3)) == pytest.approx(expected)
    assert "a row for each class" in readings_of(objective)[-1]


def test_our_names_for_the_weights_and_the_intercept_are_found():
    text = "nn.BCEWithLogitsLoss(pos_weight=torch.tensor([2.]))(torch.matmul(X, beta) + b, y)"
    ours = Objective("mean(2*y*softplus(-X@w - intercept) + (1 - y)*softplus(X@w + intercept))")
    found, expected = (
        float(each.value(X, Y[:, 0], W[:, 0], 1)) for each in (written_out(Objective(text)), ours)
    )
    assert found == pytest.approx(expected)


@pytest.mark.sweep
@pytest.mark.parametrize(("reduction", "status"), [("mean", "stable"), ("sum", "unstable")])
def test_the_reduction_decides_the_verdict(reduction, status):
    loss = f"F.binary_cross_entropy_with_logits(X@w, y, reduction='{reduction}')"
    objective = Objective(f"{loss} + w.pow(2).sum()", labels=[0, 1])
    assert check(objective, only="stability").stability.status == status
