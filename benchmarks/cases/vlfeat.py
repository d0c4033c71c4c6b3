"""The few calls into VLFeat's C library that the benchmarks need. They release the GIL."""

import ctypes
from ctypes import POINTER, c_double, c_float, c_int, c_size_t, c_void_p
from ctypes.util import find_library

import numpy as np

FLOAT = 1
IMPROVED_AND_FAST = 3 | 4

library = ctypes.CDLL(find_library("vl"))
library.vl_dsift_new_basic.restype = c_void_p


class DsiftFilter(ctypes.Structure):
    """Its setters and getters are inline functions, so the structure is read directly."""

    _fields_ = (
        ("sizes_steps_bounds_geometry", c_int * 13),
        ("use_flat_window", c_int),
        ("window_size", c_double),
        ("count", c_int),
        ("length", c_int),
        ("frames", POINTER(c_double)),
        ("descriptors", POINTER(c_float)),
    )


def dense_sift(grey: np.ndarray, size: int, step: int) -> tuple[np.ndarray, np.ndarray]:
    """Flat-window descriptors, and their positions from 0 to 1."""
    (height, width), pixels = grey.shape, grey.astype(np.float32)
    handle = c_void_p(library.vl_dsift_new_basic(width, height, step, size))
    state = DsiftFilter.from_address(handle.value)
    state.use_flat_window = 1
    library.vl_dsift_process(handle, pixels.ctypes)
    descriptors = np.ctypeslib.as_array(state.descriptors, (state.count, state.length)).copy()
    positions = np.ctypeslib.as_array(state.frames, (state.count, 4))[:, :2] / (width, height)
    library.vl_dsift_delete(handle)
    return descriptors, positions.astype(np.float32)


def fisher_vector(
    points: np.ndarray, means: np.ndarray, variances: np.ndarray, priors: np.ndarray
) -> np.ndarray:
    library.vl_set_num_threads(c_size_t(1))
    (gaussians, width), vector = means.shape, np.empty(2 * means.size, np.float32)
    library.vl_fisher_encode(
        *(vector.ctypes, FLOAT, means.ctypes, c_size_t(width), c_size_t(gaussians)),
        *(variances.ctypes, priors.ctypes, points.ctypes, c_size_t(len(points)), IMPROVED_AND_FAST),
    )
    return vector
