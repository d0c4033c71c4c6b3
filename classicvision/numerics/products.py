"""Exact products of 7-bit integer matrices, on the processor's integer instructions.

ONNX Runtime multiplies unsigned by signed bytes. On AVX2 it adds pairs of products in 16 bits,
which full bytes would saturate; with 7 bits every processor gives the same, exact sums.
"""

from functools import cache
from typing import Any

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.parallel import chunks

# A code is an integer from −LARGEST to LARGEST, stored in a uint8 with ZERO added.
LARGEST, ZERO = 63, 64
# The most columns whose products add up exactly in int32, and in float32.
INT32_COLUMNS, FLOAT32_COLUMNS = 2**18, 2**12
# A few products with fewer multiplications do not repay the import of ONNX Runtime.
SMALL_PRODUCT = 2**26


def transposed(codes: Array) -> Array:
    """Lay out codes of shape (rows, columns) as the right side of `integer_product`."""
    import cv2

    return (cv2.transpose(codes) - np.uint8(ZERO)).view(np.int8)


def integer_product(codes: Array, right: Array, one_of_many: bool = False) -> Array:
    """Return (codes − ZERO) @ right as integers, using one thread."""
    is_small = not one_of_many and len(codes) * right.size < SMALL_PRODUCT
    multiply = _in_floats if is_small else _in_integers
    pieces = chunks(len(right), FLOAT32_COLUMNS if is_small else INT32_COLUMNS)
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

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    return onnxruntime.InferenceSession(_onnx_model(), options, ["CPUExecutionProvider"])


def _onnx_model() -> bytes:
    """A graph of one MatMulInteger node. The numbers are those of the fields in onnx.proto."""
    uint8, int8, int32 = 2, 3, 6

    def tensor(name: bytes, element_type: int) -> bytes:
        return _field(1, name) + _field(2, _field(1, _field(1, element_type)))

    inputs = {b"left": uint8, b"right": int8, b"zero": uint8}
    node = b"".join(_field(1, name) for name in inputs)
    node += _field(2, b"product") + _field(4, b"MatMulInteger")
    graph = _field(1, node) + _field(2, b"product")
    graph += b"".join(_field(11, tensor(*entry)) for entry in inputs.items())
    graph += _field(12, tensor(b"product", int32))
    ir_version, operator_set = _field(1, 7), _field(8, _field(2, 13))
    return ir_version + operator_set + _field(7, graph)


def _field(number: int, value: int | bytes) -> bytes:
    """One field of a protocol buffer, whose value or length must be below 128."""
    if isinstance(value, int):
        return bytes([number << 3, value])
    return bytes([number << 3 | 2, len(value)]) + value
