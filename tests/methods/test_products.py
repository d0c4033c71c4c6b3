import multiprocessing

import numpy as np
import pytest

from classicvision.numerics import products
from classicvision.numerics.products import LARGEST, ZERO, integer_product, transposed


def multiply(A, B):
    left, right = ((rows + ZERO).astype(np.uint8) for rows in (A, B))
    return integer_product(left, transposed(right))


@pytest.fixture(params=[0, 2**62], ids=["ONNX Runtime", "floats"], autouse=True)
def either_library(request, monkeypatch):
    monkeypatch.setattr(products, "SMALL_PRODUCT", request.param)


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 300, 7), (33, 129, 1), (70, 5001, 37)])
def test_products_are_exact(shape):
    rows, columns, others = shape
    values = np.random.default_rng(0).integers(-LARGEST, LARGEST + 1, (rows + others, columns))
    A, B = values[:rows], values[rows:]
    np.testing.assert_array_equal(multiply(A, B), A @ B.T)


def test_the_largest_codes_neither_saturate_nor_overflow():
    A = np.repeat([[LARGEST], [-LARGEST]], 600_001, axis=1)
    assert (A @ A.T).max() > 2**31
    np.testing.assert_array_equal(multiply(A, A), A @ A.T)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_can_multiply():
    A = np.arange(60).reshape(6, 10)
    expected = multiply(A, A)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(multiply, (A, A)).get(timeout=20), expected)
