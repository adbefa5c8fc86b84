"""A condition's name selects that condition, however it is written."""

import pytest

from orders import InputError
from orders.axioms import CONDITIONS, TITLES, canonical_name


@pytest.mark.parametrize("name", CONDITIONS)
def test_a_title_stands_for_its_condition(name):
    assert canonical_name(name) == canonical_name(f" {TITLES[name]} ") == name


def test_a_users_own_name_is_kept_as_written():
    assert canonical_name("Mine(1)", ["Mine(1)"]) == "Mine(1)"


def test_an_unknown_name_is_refused():
    with pytest.raises(InputError, match="is not one of"):
        canonical_name("2i")
