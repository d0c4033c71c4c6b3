"""What a released version stored must open in every later one.

Each archive is a finished study of the bundled digits that uses every classical method, with each
experiment exported to `exported/`. Add an archive for a new format; never change an old one.
"""

import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import digit_images, metrics, run

import classicvision
from classicvision.core.spreadsheet import read_csv
from classicvision.export.model import Model
from classicvision.study.checking import check_params
from classicvision.study.params import read_params


@pytest.fixture(params=["format1.tar.xz"])
def study(request, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(request.param), tmp_path, filter="data")
    return tmp_path


def test_its_models_predict_as_they_did(study):
    images, _ = digit_images()
    assert len(metrics(study)) == 6
    for name in metrics(study):
        rows = read_csv(io.StringIO((study / f"data/predictions/{name}.csv").read_text()))
        shown = images[[int(row["id"].removeprefix("digit/")) for row in rows]]
        for model in (classicvision.load(study / "exported" / name), Model.from_study(name, study)):
            assert model.predict(shown).tolist() == [row["predicted"] for row in rows]
            scores = [float(row["score"]) for row in rows]
            np.testing.assert_allclose(model.predict_proba(shown).max(axis=1), scores, atol=0.02)


def test_its_pipeline_still_runs(study):
    check_params(read_params(study / "params.yaml"))
    before = metrics(study)["knn"]
    run(study, "dvc", "init", "--no-scm")
    run(study, "dvc", "repro", "--force", "evaluate@knn")
    assert metrics(study)["knn"]["test_set"] == before["test_set"]
    assert metrics(study)["knn"]["accuracy"] == pytest.approx(before["accuracy"], abs=0.03)
