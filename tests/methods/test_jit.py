"""Inner loops are compiled once, and compiled again when their source changes."""

import pickle
import sys

from helpers import run

from classicvision.models.knn.nearest import keep_nearest

INNERMOST = """
from classicvision.core.jit import compiled

@compiled
def largest(values):
    return values.{}()
"""
MIDDLE = """
from innermost import largest
from classicvision.core.jit import compiled

@compiled
def unit(values):
    return abs(largest(values))
"""
CALLER = """
import sys
import numpy as np
from middle import unit
from classicvision.core.jit import vectorised

@vectorised
def scaled(values):
    return values / unit(values)

def main():
    assert "numba" not in sys.modules
    from numba.core.event import install_recorder

    with install_recorder("numba:compile") as compilations:
        print(scaled(np.array([2.0, 4.0])), bool(compilations.buffer))
"""


def test_cached_code_is_used_until_a_callee_in_another_file_changes(tmp_path):
    def result_and_whether_it_compiled():
        return run(tmp_path, sys.executable, "-Bc", "import caller; caller.main()").stdout.strip()

    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "middle.py").write_text(MIDDLE)
    (tmp_path / "innermost.py").write_text(INNERMOST.format("max"))
    assert result_and_whether_it_compiled() == "[0.5 1. ] True"
    assert result_and_whether_it_compiled() == "[0.5 1. ] False"
    (tmp_path / "innermost.py").write_text(INNERMOST.format("min"))
    assert result_and_whether_it_compiled() == "[1. 2.] True"


def test_fresh_code_rounds_as_cached_code_does(tmp_path):
    script = (
        "import zlib, numpy as np; from classicvision.descriptors import DenseSIFT;"
        "image = np.random.default_rng(0).integers(256, size=(64, 64), dtype=np.uint8);"
        "print(zlib.crc32(DenseSIFT(root=True).describe(image)[0].tobytes()))"
    )
    cache = {"NUMBA_CACHE_DIR": str(tmp_path)}
    fresh, cached = (run(tmp_path, sys.executable, "-c", script, env=cache) for _ in range(2))
    assert fresh.stdout == cached.stdout


def test_a_compiled_function_travels_to_a_cluster_by_its_name():
    assert pickle.loads(pickle.dumps(keep_nearest)) is keep_nearest
