"""Exact products of 7-bit integer matrices, on the processor's integer instructions.

ONNX Runtime multiplies unsigned by signed bytes. On AVX2 it adds pairs of products in 16 bits,
which full bytes would saturate; with 7 bits every processor gives the same, exact sums.
"""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.parallel import chunks

# A code is an integer from −LARGEST to LARGEST, stored in a uint8 with ZERO added.
LARGEST, ZERO = 63, 64
# The most columns whose products add up exactly in int32, and in float32.
INT32_COLUMNS, FLOAT32_COLUMNS = 2**18, 2**12
# Until a process has done this many multiplications, importing ONNX Runtime would not pay.
FLOAT_MULTIPLICATIONS = 2**26
# A graph of one MatMulInteger node. tests/methods/test_products.py shows how it is written.
GRAPH_FILE = "integer_product.onnx"

_multiplications = 0


def transposed(codes: Array) -> Array:
    """Lay out codes of shape (rows, columns) as the right side of `integer_product`."""
    import cv2

    return (cv2.transpose(codes) - np.uint8(ZERO)).view(np.int8)


def integer_product(codes: Array, right: Array) -> Array:
    """Return (codes − ZERO) @ right as integers, using one thread.

    A process takes its first few small products in floats, which give the same sums.
    """
    global _multiplications
    _multiplications += len(codes) * right.size
    use_floats = _multiplications < FLOAT_MULTIPLICATIONS
    multiply = _in_floats if use_floats else _in_integers
    pieces = chunks(len(right), FLOAT32_COLUMNS if use_floats else INT32_COLUMNS)
    if len(pieces) == 1:
        return multiply(codes, right)
    total = np.zeros((len(codes), right.shape[1]), np.int64)
    for columns in pieces:
        total += multiply(codes[:, columns], right[columns])
    return total


def _in_floats(codes: Array, right: Array) -> Array:
    left = np.subtract(codes, ZERO, dtype=np.float32)
    return (left @ right.astype(np.float32)).astype(np.int32)


def _in_integers(codes: Array, right: Array) -> Array:
    inputs = {"left": codes, "right": right, "zero": np.array(ZERO, np.uint8)}
    return _session().run(None, inputs)[0]


@cache
def _session() -> Any:
    """A session with no threads of its own: any thread may call it, and it survives a fork."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    graph = files("classicvision.numerics").joinpath(GRAPH_FILE).read_bytes()
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
