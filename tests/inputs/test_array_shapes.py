"""An array is one image or several, or is refused with the way to reshape it."""

import numpy as np
import pytest

from classicvision.core.errors import InputError
from classicvision.images.sources import as_sources


class Tensor:
    """Like PyTorch's, it is iterable, and gives an array only once it is detached."""

    def __init__(self, values, is_attached=True):
        self.values, self.is_attached = values, is_attached

    def detach(self):
        return Tensor(self.values, is_attached=False)

    def cpu(self):
        return self

    def __iter__(self):
        return map(Tensor, self.values)

    def __array__(self, dtype=None, copy=None):
        assert not self.is_attached
        return self.values


def shapes(images, **options):
    return [source.shape for source in as_sources(images, **options)]


@pytest.mark.parametrize("many_bands", [False, True])
@pytest.mark.parametrize("wrap", [np.asarray, Tensor])
@pytest.mark.parametrize("shape", [(3, 32, 32), (4, 20, 30), (6, 3, 32, 32), (1, 4, 32, 32)])
def test_channels_first_is_refused_with_advice_that_works(shape, wrap, many_bands):
    array = np.zeros(shape, np.uint8)
    with pytest.raises(InputError, match=r"Transpose.*np.moveaxis\(array, -3, -1\)"):
        as_sources(wrap(array), many_bands)
    found = shapes(wrap(np.moveaxis(array, -3, -1)), many_bands=many_bands)
    assert found == [(*shape[-2:], shape[-3])] * (shape[0] if len(shape) == 4 else 1)


def test_channels_first_in_a_list_or_with_many_bands_is_refused():
    with pytest.raises(InputError, match="channels first"):
        as_sources([Tensor(np.zeros((3, 8, 8)))])
    with pytest.raises(InputError, match="channels first"):
        as_sources(np.zeros((13, 64, 64)), many_bands=True)


@pytest.mark.parametrize("many_bands", [False, True])
def test_one_leading_channel_is_grey(many_bands):
    assert shapes(np.zeros((1, 8, 9)), many_bands=many_bands) == [(8, 9)]
    assert shapes(Tensor(np.zeros((5, 1, 8, 9))), many_bands=many_bands) == [(8, 9)] * 5


def test_a_list_or_the_number_of_labels_settles_a_stack():
    assert shapes(list(np.zeros((3, 8, 9)))) == shapes(np.zeros((3, 8, 9)), count=3) == [(8, 9)] * 3
    assert shapes(np.zeros((20, 64, 4)), count=20) == [(64, 4)] * 20


@pytest.mark.parametrize("wrap", [np.asarray, list, Tensor])
@pytest.mark.parametrize(
    ("length", "advice"), [(1024, r"\(-1, 32, 32\)"), (3072, r"\(-1, 32, 32, 3\)"), (600, "")]
)
def test_rows_of_pixels_are_refused(wrap, length, advice):
    with pytest.raises(InputError, match=f"reshape.*{advice}"):
        as_sources(wrap(np.zeros((24, length), np.uint8)), count=24)


def test_an_array_of_paths_gives_paths():
    sources = as_sources(np.array(["a.png", "b.png"]), count=2)
    assert [isinstance(source, str) for source in sources] == [True, True]
