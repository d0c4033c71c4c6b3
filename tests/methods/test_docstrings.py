"""Every method's `help` is complete and true."""

import doctest
from dataclasses import fields
from inspect import getdoc, getmodule

import pytest
from numpydoc.docscrape import NumpyDocString

from classicvision.core.errors import InputError
from classicvision.core.registry import METHODS, method_class
from classicvision.descriptors.base import GridDescriptor
from classicvision.encoders.base import Encoder
from classicvision.features.base import Extractor, FixedSizeExtractor

ROWS = [(family, method) for family in METHODS for method in METHODS[family]]


@pytest.fixture(params=ROWS, ids="-".join)
def cls(request):
    try:
        return method_class(*request.param)
    except InputError as missing_extra:
        pytest.skip(str(missing_extra))


def descriptions(cls):
    """The text of each setting in the Parameters section, where an entry may name several."""
    entries = NumpyDocString(getdoc(cls))["Parameters"]
    return {name: " ".join(entry.desc) for entry in entries for name in entry.name.split(", ")}


def assert_describes_every_setting(cls):
    described = {name: text for name, text in descriptions(cls).items() if text}
    assert set(described) == {setting.name for setting in fields(cls)}
    parents = {f"See `{parent.__name__}`.": parent for parent in cls.__mro__[1:]}
    for name, text in described.items():
        if text.startswith("See `"):
            assert not descriptions(parents[text])[name].startswith("See `")


def test_every_setting_is_described(cls):
    assert_describes_every_setting(cls)


@pytest.mark.parametrize("base", [Extractor, FixedSizeExtractor, Encoder, GridDescriptor])
def test_every_setting_of_a_base_class_is_described(base):
    assert_describes_every_setting(base)


def test_the_examples_run(cls):
    names = vars(getmodule(cls)).copy()
    examples = doctest.DocTestParser().get_doctest(cls.__doc__, names, cls.__name__, None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert failed == 0 < attempted
