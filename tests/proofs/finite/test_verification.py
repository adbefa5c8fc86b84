"""The verifier looks at one data set for each pair of relations, so it must miss no pair."""

from itertools import product

import numpy as np
import pytest

from proofs.finite.verification import distinct_pairs


@pytest.mark.parametrize(("lefts", "rights"), list(product([1, 2, 3, 5], repeat=2)))
def test_every_distinct_pair_comes_once_with_its_first_place(lefts, rights):
    pairs = list(product(range(lefts), range(rights)))[::-1]
    left, right = np.array(pairs * 2).T
    expected = sorted((*pair, place) for place, pair in enumerate(pairs))
    assert sorted(distinct_pairs(left, right)) == expected
