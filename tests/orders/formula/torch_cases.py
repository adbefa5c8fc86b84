"""Formulas in torch's spelling, each with the same in numpy's or ours.

The tests compare the two, and tests/benchmarks/pytorch.py compares the first with torch itself.
"""

UNARY = "abs absolute square exp expm1 sign cosh sinh tanh relu sigmoid"
OF_POSITIVES = "sqrt log log1p log2 log10"
_SETTINGS = {
    "mse_loss(X@w, y)": ("MSELoss", "", "(X@w - y)**2"),
    "l1_loss(X@w, y)": ("L1Loss", "", "abs(X@w - y)"),
    "smooth_l1_loss(X@w, y)": ("SmoothL1Loss", "", "huber(X@w - y)/2"),
    "smooth_l1_loss(y, X@w)": ("SmoothL1Loss", "beta=2.5", "huber(X@w - y, 2.5)/5"),
    "smooth_l1_loss(X@w, -y)": ("SmoothL1Loss", "beta=0", "abs(X@w + y)"),
    "huber_loss(X@w, y)": ("HuberLoss", "delta=2.5", "huber(X@w - y, 2.5)/2"),
    "soft_margin_loss(X@w, y)": ("SoftMarginLoss", "", "log(1 + exp(-y*(X@w)))"),
    "poisson_nll_loss(X@w, y)": ("PoissonNLLLoss", "", "exp(X@w) - y*(X@w)"),
    "poisson_nll_loss((X@w)**2, y)": (
        "PoissonNLLLoss",
        "log_input=False, eps=0.5",
        "(X@w)**2 - y*log((X@w)**2 + 0.5)",
    ),
    "hinge_embedding_loss(X@w, y.sign())": (
        "HingeEmbeddingLoss",
        "margin=2",
        "where(y > 0, X@w, pos(2 - X@w))",
    ),
    "hinge_embedding_loss(X@w, 9 + y*y)": ("HingeEmbeddingLoss", "", "X@w + pos(1 - X@w)"),
    "margin_ranking_loss(X@w, y*y, y)": (
        "MarginRankingLoss",
        "margin=0.5",
        "pos(0.5 - y*(X@w - y*y))",
    ),
    "binary_cross_entropy_with_logits(X@w, y)": (
        "BCEWithLogitsLoss",
        "",
        "-y*log(sigmoid(X@w)) - (1 - y)*log(sigmoid(-X@w))",
    ),
    "binary_cross_entropy_with_logits(-X@w, y)": (
        "BCEWithLogitsLoss",
        "weight=y*y, pos_weight=torch.tensor([3.0])",
        "y*y*(3*y*softplus(X@w) + (1 - y)*softplus(-X@w))",
    ),
    "binary_cross_entropy((X@w).sigmoid(), y.sigmoid())": (
        "BCELoss",
        "weight=torch.tensor(2.0)",
        "2*(softplus(X@w) - sigmoid(y)*(X@w))",
    ),
    "binary_cross_entropy((X@w - 200).sigmoid(), y.sigmoid())": (
        "BCELoss",
        "",
        "100*sigmoid(y) + sigmoid(-y)*softplus(X@w - 200)",
    ),
    "binary_cross_entropy((X@w > 0).double(), (y > 0).double())": (
        "BCELoss",
        "",
        "100*((X@w > 0) != (y > 0))",
    ),
}


def losses(table):
    """Each as a function and as a module, under every reduction."""
    for call, (module, settings, each) in table.items():
        name, _, tensors = call[:-1].partition("(")
        for reduction, ours in (
            ("", "mean"),
            ("reduction='sum'", "sum"),
            ("reduction='none'", "max"),
        ):
            given, end = ", ".join(filter(None, (settings, reduction))), ".max()" * (ours == "max")
            yield f"F.{name}({tensors}, {given}){end}", f"{ours}({each})"
            yield f"nn.{module}({given})({tensors}){end}", f"{ours}({each})"


def _both_ways(name, first, rest, ours):
    yield f"torch.{name}({first}, {rest}).sum()", f"sum({ours})"
    yield f"({first}).{name}({rest}).sum()", f"sum({ours})"


_CALLS = [
    *((name, "X@w", "", f"{name}(X@w)") for name in UNARY.split()),
    *((name, "1 + w*w", "", f"{name}(1 + w*w)") for name in OF_POSITIVES.split()),
    *((name, "X@w", "y", f"{name}(X@w, y)") for name in ("maximum", "minimum", "logaddexp")),
    *((name, "X@w", "y", f"{name}imum(X@w, y)") for name in ("max", "min")),
    ("max", "w", "torch.tensor(0.0)", "pos(w)"),
    ("max", "w", "torch.zeros_like(w)", "pos(w)"),
    ("min", "y", "torch.ones_like(y)", "minimum(y, 1)"),
    ("neg", "w", "", "-w"),
    ("reciprocal", "1 + w*w", "", "1/(1 + w*w)"),
    ("pow", "w", "3", "w**3"),
    ("add", "X@w", "y", "X@w + y"),
    ("sub", "X@w", "y", "X@w - y"),
    ("mul", "X@w", "y > 0", "(X@w)*(y > 0)"),
    ("multiply", "X@w", "y", "(X@w)*y"),
    ("div", "y", "1 + y*y", "y/(1 + y*y)"),
    ("xlogy", "y", "1 + y*y", "y*log(1 + y*y)"),
    ("clamp", "w", "min=0", "pos(w)"),
    ("clamp", "w", "max=0.5", "minimum(w, 0.5)"),
    ("clamp", "w", "1, -1", "0*w - 1"),
    ("clip", "w", "-0.5, 0.25", "clip(w, -0.5, 0.25)"),
    ("clamp_min", "w", "0.5", "maximum(w, 0.5)"),
    ("clamp_max", "w", "0.5", "minimum(w, 0.5)"),
    ("count_nonzero", "w > 0", "", "w > 0"),
    ("logsumexp", "X", "dim=1", "logsumexp(X, axis=1)"),
    ("amax", "X", "dim=0", "max(X, axis=0)"),
    ("amin", "X", "-1", "min(X, axis=1)"),
    ("max", "X", "", "max(X)"),
    ("mean", "X", "dim=0", "mean(X, axis=0)"),
    ("norm", "X", "", "norm2(X)"),
    ("norm", "X", "1", "norm1(X)"),
    ("norm", "X", "p=2", "norm2(X)"),
    ("norm", "X", "p=3, dim=1", "pnorm(X, 3, axis=1)"),
    ("norm", "w", "float('inf')", "norm_inf(w)"),
    ("norm", "w", "p=0", "norm0(w)"),
    ("diff", "w", "", "diff(w)"),
    ("squeeze", "X@w", "-1", "X@w"),
    ("flatten", "X@w", "", "X@w"),
    ("matmul", "X", "w", "X@w"),
    ("mv", "X.t()", "y", "X.T@y"),
    ("dot", "w", "w", "w*w"),
]
CASES = [
    *losses(_SETTINGS),
    *(case for call in _CALLS for case in _both_ways(*call)),
    ("torch.sum(X, dim=1).pow(2).sum(dim=0)", "sum_squares(sum(X, axis=1))"),
    ("F.mse_loss(F.linear(X, w, bias=None), y)", "mean((X@w - y)**2)"),
    ("torch.t(X).sum(0).abs().max()", "norm_inf(sum(X, axis=1))"),
    ("torch.where(y > 0, X@w, 2*y).mean()", "mean(where(y > 0, X@w, 2*y))"),
    ("((y > 0).float() + (X@w > 0).double()).sum()", "sum(y > 0) + sum(X@w > 0)"),
    ("(X@w).view(-1).reshape(-1).sum()/X.size(0)*X.size(1)", "mean(X@w)*X.shape[1]"),
    ("torch.linalg.norm(X, 1) + torch.linalg.norm(w)", "np.linalg.norm(X, 1) + norm2(w)"),
    ("torch.linalg.norm(X, ord=1, dim=0).max()", "max(norm1(X, axis=0))"),
    ("torch.linalg.vector_norm(X, torch.inf)", "norm_inf(X)"),
    ("torch.special.expit(w).sum() + torch.special.ndtr(w).sum()", "sum(expit(w) + ndtr(w))"),
    ("torch.special.log_ndtr(w).sum()", "sum(log_ndtr(w))"),
    ("torch.nn.functional.softplus(30*w).sum()", "sum(softplus(30*w))"),
    ("nn.Softplus(2, 1)(w).sum()", "sum(where(2*w > 1, w, softplus(2*w)/2))"),
    (
        "F.logsigmoid(w).sum() + torch.nn.LogSigmoid()(y).sum()",
        "sum(log_expit(w)) + sum(log_expit(y))",
    ),
    ("(F.relu(w) + 2*nn.ReLU()(-w)).sum()", "sum(pos(w) + 2*pos(-w))"),
    ("(F.leaky_relu(w) + nn.LeakyReLU(3)(w)).sum()", "sum(where(w > 0, 2*w, 3.01*w))"),
    (
        "(F.sigmoid(w)*nn.Sigmoid()(w) + F.tanh(w)*nn.Tanh()(w)).sum()",
        "sum(expit(w)**2 + tanh(w)**2)",
    ),
    ("nn.HuberLoss('sum', 0.5)(X@w, y)", "sum(huber(X@w - y, 0.5))/2"),
]
_OWN = "sum(y*(X@w), axis=1)"
_ENTROPY = f"log_sum_exp(X@w, axis=1) - {_OWN}"
_WEIGHT = "weight=torch.tensor([1., 2., 5.])"
_OF_CLASSES = {
    "cross_entropy(X@w, y)": ("CrossEntropyLoss", "", _ENTROPY),
    "cross_entropy(1*X@w, y)": (
        "CrossEntropyLoss",
        "label_smoothing=0.3",
        "-sum((0.7*y + 0.1)*log_softmax(X@w), axis=1)",
    ),
    "nll_loss(F.log_softmax(X@w, dim=1), y)": ("NLLLoss", "", _ENTROPY),
    "nll_loss((X@w).softmax(-1), y)": ("NLLLoss", "", "-sum(y*softmax(X@w), axis=1)"),
    "multi_margin_loss(X@w, y)": (
        "MultiMarginLoss",
        "",
        f"(sum(pos(1 + X@w - {_OWN}), axis=1) - 1)/3",
    ),
    "multi_margin_loss(1*X@w, y)": (
        "MultiMarginLoss",
        "p=2, margin=2",
        f"(sum(pos(2 + X@w - {_OWN})**2, axis=1) - 4)/3",
    ),
}
# Each with its value for these scores and classes, from torch.
SCORES, CLASSES = [[1, 0, -1], [0, 2, 1], [3, 1, 0], [0, 1, 1]], [0, 1, 2, 2]
WEIGHTED = {
    f"F.cross_entropy(X@w, y, {_WEIGHT}, reduction='sum')": 21.382022011,
    f"F.cross_entropy(X@w, y, {_WEIGHT}, reduction='sum', label_smoothing=0.3)": 20.345057610,
    f"nn.NLLLoss({_WEIGHT}, reduction='none')(X@w, y).mean()": -2.500000000,
    f"F.multi_margin_loss(X@w, y, {_WEIGHT})": 2.916666667,
}
# In torch, y then holds the index of each row's class.
WITH_CLASSES = [
    *losses(_OF_CLASSES),
    ("-F.log_softmax(X@w, 1).gather(1, y.long().unsqueeze(1)).mean()", f"mean({_ENTROPY})"),
    ("((X@w).logsumexp(1) - (X@w).gather(1, y[:, None]).squeeze(1)).sum()", f"sum({_ENTROPY})"),
    ("-(F.one_hot(y, 3)*F.log_softmax(X@w, 1)).sum()", f"sum({_ENTROPY})"),
    ("F.cross_entropy(X@w - (X@w).amax(1, keepdim=True), y)", f"mean({_ENTROPY})"),
    ("((X@w).exp()/(X@w).exp().sum(dim=1, keepdim=True)).norm()", "norm2(softmax(X@w))"),
    ("nn.NLLLoss()(nn.LogSoftmax(dim=1)(X@w), y)", f"mean({_ENTROPY})"),
    ("(nn.Softmax(1)(X@w)*F.softmax(X@w, 1)).sum()", "sum_squares(softmax(X@w))"),
    (
        "torch.softmax(X@w, dim=0).pow(2).sum()",
        "sum(sum(exp(2*X@w), axis=0)/sum(exp(X@w), axis=0)**2)",
    ),
]
WITH_TASKS = [
    ("F.mse_loss(X.mm(w), y)", "sum_squares(X@w - y)/(3*n)"),
    ("F.binary_cross_entropy_with_logits(torch.mm(X, w), y)", "mean(softplus(X@w) - y*(X@w))"),
    ("F.mse_loss(F.linear(X, w.t()), y)", "sum_squares(X@w - y)/(3*n)"),
    ("w.norm(1) + w.norm(p=2, dim=1).sum()", "norm1(w) + sum(row_norms(w))"),
    (
        "w.sum(dim=0).abs().max() + w.t().amax(1).sum()",
        "norm_inf(sum(w, axis=0)) + sum(max(w, axis=0))",
    ),
]
