"""Expecting a failure that a framework may have wrapped in its own."""

from contextlib import contextmanager

import pytest


@contextmanager
def fails_with(kind, words):
    with pytest.raises(Exception) as caught:
        yield
    error = caught.value
    while not isinstance(error, kind) and error.__cause__:
        error = error.__cause__
    assert isinstance(error, kind) and words in str(error), repr(caught.value)
