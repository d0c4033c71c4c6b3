"""Every method's `help` is complete and true."""

import doctest
from dataclasses import fields
from inspect import getmodule

import pytest

from classicvision.core.docstrings import described_settings
from classicvision.core.errors import InputError
from classicvision.core.estimator import Estimator, estimator
from classicvision.core.registry import METHODS, method_class

ROWS = [(family, method) for family in METHODS for method in METHODS[family]]


@pytest.fixture(params=ROWS, ids="-".join)
def cls(request):
    try:
        return method_class(*request.param)
    except InputError as missing_extra:
        pytest.skip(str(missing_extra))


def test_every_setting_is_described(cls):
    assert set(described_settings(cls)) == {setting.name for setting in fields(cls)}


def test_the_examples_run(cls):
    names = vars(getmodule(cls)).copy()
    examples = doctest.DocTestParser().get_doctest(cls.__doc__, names, cls.__name__, None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert failed == 0 < attempted


def test_a_docstring_inherits_the_settings_that_it_leaves_out():
    @estimator
    class Parent(Estimator):
        """Parent.

        Parameters
        ----------
        a : int
            Old a.
        b : int
            Old b,
            in two lines.
        """

    @estimator
    class Child(Parent):
        """Child.

        Parameters
        ----------
        a : int
            New a.

        Notes
        -----
        Last.
        """

    @estimator
    class Grandchild(Child):
        """Grandchild."""

    section = "Parameters\n----------\na : int\n    New a.\nb : int\n    Old b,\n    in two lines."
    assert Child.__doc__ == f"Child.\n\n{section}\n\nNotes\n-----\nLast."
    assert Grandchild.__doc__ == f"Grandchild.\n\n{section}"
