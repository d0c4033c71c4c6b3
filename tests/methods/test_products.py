import multiprocessing
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from helpers import run
from onnx import TensorProto, helper

from classicvision.numerics import products
from classicvision.numerics.products import LARGEST, ZERO, integer_product, transposed


def multiply(A, B):
    left, right = ((rows + ZERO).astype(np.uint8) for rows in (A, B))
    return integer_product(left, transposed(right))


@pytest.fixture(params=[0, 2**62], ids=["ONNX Runtime", "floats"])
def either_library(request, monkeypatch):
    monkeypatch.setattr(products, "FLOAT_MULTIPLICATIONS", request.param)


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 300, 7), (33, 129, 1), (70, 5001, 37)])
def test_products_are_exact(shape, either_library):
    rows, columns, others = shape
    values = np.random.default_rng(0).integers(-LARGEST, LARGEST + 1, (rows + others, columns))
    A, B = values[:rows], values[rows:]
    np.testing.assert_array_equal(multiply(A, B), A @ B.T)


def test_the_largest_codes_neither_saturate_nor_overflow(either_library):
    A = np.repeat([[LARGEST], [-LARGEST]], 600_001, axis=1)
    assert (A @ A.T).max() > 2**31
    np.testing.assert_array_equal(multiply(A, A), A @ A.T)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_can_multiply(either_library):
    A = np.arange(60).reshape(6, 10)
    expected = multiply(A, A)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(multiply, (A, A)).get(timeout=20), expected)


def test_many_small_products_load_onnx_runtime_and_one_does_not(tmp_path):
    script = """
import sys
import numpy as np
from classicvision.numerics.products import integer_product

for count in (1, 100):
    for _ in range(count):
        integer_product(np.ones((100, 100), np.uint8), np.ones((100, 100), np.int8))
    print("onnxruntime" in sys.modules)
"""
    assert run(tmp_path, sys.executable, "-c", script).stdout.split() == ["False", "True"]


def product_graph():
    """To write the shipped file again, pass this to `onnx.save`."""
    inputs = [
        helper.make_tensor_value_info("left", TensorProto.UINT8, ["rows", "inner"]),
        helper.make_tensor_value_info("right", TensorProto.INT8, ["inner", "columns"]),
        helper.make_tensor_value_info("zero", TensorProto.UINT8, []),
    ]
    output = helper.make_tensor_value_info("product", TensorProto.INT32, ["rows", "columns"])
    node = helper.make_node("MatMulInteger", ["left", "right", "zero"], ["product"])
    graph = helper.make_graph([node], "product", inputs, [output])
    # Old versions, so that old releases of ONNX Runtime read it too.
    return helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 13)])


def test_the_shipped_graph_is_the_one_written_here():
    shipped = onnx.load(Path(products.__file__).with_name(products.GRAPH_FILE))
    onnx.checker.check_model(shipped, full_check=True)
    assert shipped == product_graph()
