"""Formulas on which some search gives up, each with its `--param` values."""

LOSS = "mean((X@w - y)**2)"


def summed(term, count):
    return " + ".join(term.format(k=k) for k in range(1, count + 1))


def declared(text):
    return [text.format(k=k) for k in range(1, 101)]


HARD = {
    "a bounded loss": ["mean(tanh(X@w - y)**2) + sum_squares(w)"],
    "ten bounded losses": [f"{summed('mean(tanh(X@w - {k}*y)**2)', 9)} + sum_squares(w)"],
    "ten logs": [f"{LOSS} + {summed('sum(log(1 + abs(w - {k})))/{k}', 9)}"],
    "ten norms": [f"{LOSS} + {summed('norm2(w - {k})', 9)}"],
    "ten terms with logs and roots": [
        "mean(log(1 + exp(-y*(X@w)))) + mean(sqrt(1 + abs(X@w - y))) + norm2(w) + norm1(w)/3"
        " + norm_inf(w) + sum(log(1 + abs(w))) + sum(abs(diff(w))) + sum(sqrt(abs(w)))"
        " + mean(tanh(X@w - y)**2) + sum(w**4)"
    ],
    "ten terms with powers": [
        "mean(huber(X@w - y, 1)) + max(abs(X@w - y)) + mean(exp(-y*(X@w))) + norm1(w)**2"
        " + norm2(w)**3 + sum(abs(w)**1.5) + sum(minimum(abs(w), 1)) + sum(diff(w)**2)"
        " + sum(w**2/(1 + w**2)) + sum(abs(w)/j)"
    ],
}
LONG = {
    "a hundred logs": [f"{LOSS} + {summed('sum(log(1 + abs(w - {k})))', 99)}"],
    "a hundred losses": [f"{summed('mean(log(1 + exp(-{k}*y*(X@w))))', 99)} + norm1(w)"],
    "a hundred norms": [f"{LOSS} + {summed('a{k}*norm2(w - {k})', 100)}", *declared("a{k}=1")],
    "a hundred ranges": [f"{LOSS} + {summed('a{k}*norm1(w - {k})', 100)}", *declared("a{k}>0")],
    "a sum of ranges": [f"{LOSS} + ({summed('a{k}', 100)})*sum_squares(w)", *declared("a{k}>0")],
    "a hundred thresholds": [
        f"{summed('mean(huber(X@w - y, d{k}))', 100)} + sum_squares(w)",
        *declared("d{k}={k}"),
    ],
}
