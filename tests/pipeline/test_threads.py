"""The number of threads changes no byte of a study."""

import shutil

import numpy as np
from helpers import noise, run, save_image

from classicvision.core.threads import THREADS_VARIABLE


def test_the_default_study_writes_the_same_bytes_on_one_two_and_four_threads(tmp_path):
    for index in range(20):
        image = noise(index, (24, 32, 3)).repeat(4, axis=0).repeat(4, axis=1)
        save_image(tmp_path / f"images/{index % 2}/{index}.jpg", image // np.uint8(1 + index % 2))
    run(tmp_path, "classicvision", "init", "new", "--images", "images")
    locks = []
    for threads in "124":
        study = shutil.copytree(tmp_path / "new", tmp_path / "study")
        variables = (THREADS_VARIABLE, "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS")
        run(study, "dvc", "repro", env=dict.fromkeys(variables, threads))
        # It has a checksum of every output.
        locks.append((study / "dvc.lock").read_text())
        shutil.rmtree(study)
    assert "data/models/classical.npz" in locks[0]
    assert locks[0] == locks[1] == locks[2]
