"""Marks single cases of a parametrised test as `long`, which leaves them to `make test-all`."""

import pytest


def long(*values, id=None):
    """Return one long case with these values."""
    return pytest.param(*values, id=id, marks=pytest.mark.long)


def long_except(values, *in_ci):
    """Return a case for each value, of which all but those named are long."""
    assert all(each in values for each in in_ci), in_ci
    return [each if each in in_ci else long(each) for each in values]
