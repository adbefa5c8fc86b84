"""Example 6: the mean prediction of a base learner over all subsets of one size."""

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations, product

from orders.bounds.enclosures import Enclosure, total
from orders.bounds.spaces import Learner, Predictor, Sample, SampleSpace, absolute_error
from orders.support.errors import InputError, shorten
from orders.support.rationals import positive, whole

_MOST_FITS = 100_000
_LARGEST_SUBSET = 64


class ShrunkMean(Learner):
    """Predicts Σy / (number of samples + shrink) everywhere. The loss is absolute."""

    def __init__(self, shrink: object) -> None:
        self._shrink = positive(shrink, "shrink", or_zero=True)

    def train(self, samples: Sequence[Sample], n: Fraction) -> Predictor:
        mean = Enclosure.of(sum(sample.y for sample in samples) / (len(samples) + self._shrink))
        return lambda x: mean

    def loss(self, label: Fraction, prediction: Enclosure) -> Enclosure:
        return absolute_error(label, prediction)


class Subbagging(Learner):
    """Example 6: averages `base` over every subset of k samples. The loss is absolute."""

    def __init__(self, base: Learner, k: object) -> None:
        if not isinstance(base, Learner):
            raise InputError(f"base must be a learner of orders.bounds, not {shorten(base)}.")
        self._base, self._k = base, whole(k, "k", 2, _LARGEST_SUBSET)

    def train(self, samples: Sequence[Sample], n: Fraction) -> Predictor:
        subsets = math.comb(len(samples), self._k)
        if not 1 <= subsets <= _MOST_FITS:
            raise InputError(
                f"{len(samples)} samples have {subsets} subsets of size {self._k}. "
                f"Choose sizes that give from 1 to {_MOST_FITS}."
            )
        distinct = list(dict.fromkeys(samples))
        counts = Counter(combinations(sorted(map(distinct.index, samples)), self._k))
        members = [
            (self._train_base([distinct[index] for index in subset]), Fraction(copies, subsets))
            for subset, copies in counts.items()
        ]
        return lambda x: total(predict(x) * share for predict, share in members)

    def loss(self, label: Fraction, prediction: Enclosure) -> Enclosure:
        return absolute_error(label, prediction)

    def base_stability(self, space: SampleSpace) -> Fraction:
        """βₖ of the base learner's predictions, over every data set of a finite space."""
        samples = space.every_sample()
        if len(samples) ** self._k > _MOST_FITS:
            raise InputError(f"That is more than {_MOST_FITS} data sets. Use a smaller k or space.")
        inputs = {sample.x for sample in samples}
        widest = Fraction(0)
        for kept in product(samples, repeat=self._k - 1):  # the order of samples has no effect
            reduced = self._train_base(kept)
            for removed in samples:
                full = self._train_base([*kept, removed])
                widest = max(widest, *(abs(full(x) - reduced(x)).high for x in inputs))
        return widest

    def _train_base(self, samples: Sequence[Sample]) -> Predictor:
        return self._base.train(samples, Fraction(len(samples)))
