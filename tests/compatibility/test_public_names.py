"""No public name is lost, and none is added unseen. The integrations' are checked in tests/stack."""

import pytest

from compatibility import surface


@pytest.mark.parametrize("name", ["c", "command", "python"])
def test_the_names_are_those_promised(name):
    surface.check(name)


@pytest.mark.parametrize(
    "later", [lambda a: 0, lambda b, a: 0, lambda a, b: 0, lambda a, *, b=1: 0, lambda a, b=1, *, c: 0]
)
def test_a_signature_that_breaks_a_call_loses_a_fact(later):
    promised = {"f": surface.parameters_of(lambda a, b=1: 0)}
    assert surface.missing(promised, {"f": surface.parameters_of(later)})
    assert not surface.missing(promised, {"f": surface.parameters_of(lambda a, b=1, c=2: 0)})
