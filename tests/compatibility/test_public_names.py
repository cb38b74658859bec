"""No public name is lost, and none is added unseen. The integrations' are checked in tests/stack."""

import inspect

import pytest

from compatibility import json_output, surface


@pytest.mark.parametrize("name", ["c", "command", "exits", "json", "python"])
def test_the_names_are_those_promised(name):
    surface.check(name)


def test_the_json_of_every_command_is_listed():
    run = {" ".join(line.split()[:2]) for line in surface.listed("json")}
    assert surface.listed("command").keys() <= run


def test_users_keys_are_left_out_of_the_json():
    value = {"a": [{"sku": {"b": 1}}, {"c": None}], "properties": {"owner": "x"}}
    assert set(json_output.paths_in(value)) == {".a", ".a[]", ".a[].*", ".a[].*.b", ".a[].c", ".properties"}


def test_every_class_that_a_program_is_given_is_exported():
    exports = surface.all_exports().values()
    given = {kind for value in exports for kind in surface.classes_given_by(value)}
    assert given - set(filter(inspect.isclass, exports)) == set()


@pytest.mark.parametrize(
    "later", [lambda a: 0, lambda b, a: 0, lambda a, b: 0, lambda a, *, b=1: 0, lambda a, b=1, *, c: 0]
)
def test_a_signature_that_breaks_a_call_loses_a_fact(later):
    promised = {"f": surface.parameters_of(lambda a, b=1: 0)}
    assert surface.missing(promised, {"f": surface.parameters_of(later)})
    assert not surface.missing(promised, {"f": surface.parameters_of(lambda a, b=1, c=2: 0)})
