"""Marking a script's results, so that `nofreelunch prove`, python and pytest each run them."""

from collections.abc import Callable

from proofs.kernel import Theorem
from proofs.scripts.lemmas import lemma

DECLARED = "__theorems__"


class NotProved(AssertionError):
    """A theorem's verdict was not `proved`."""


def theorem(function: Callable[..., Theorem]) -> Callable[..., Theorem]:
    """A lemma that is one of the script's results.

    `python script.py` proves it here and now. For pytest, the script gains a test of it.
    """
    proof = lemma(function)
    namespace = function.__globals__
    namespace.setdefault(DECLARED, []).append(proof)

    def test() -> None:
        from proofs.scripts.verdicts import judge

        __tracebackhide__ = True
        result = judge(function.__name__, proof)
        if result.status != "proved":
            raise NotProved(repr(result))
        print(repr(result))

    if namespace.get("__name__") == "__main__":
        test()
    else:
        namespace[f"test_{function.__name__}_is_proved"] = test
    return proof
