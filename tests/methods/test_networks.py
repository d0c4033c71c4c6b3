import sys

import numpy as np
import pytest
from helpers import digit_images, make_study, metrics, run, small_params
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import classicvision
from classicvision import features, models
from classicvision.export import storage

WITHOUT_TORCH = "import sys; sys.modules['torch'] = None; "


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    """A file laid out like the published one, with random values."""
    torch = pytest.importorskip("torch")
    from safetensors.torch import save_file

    from classicvision.core.deep import vgg16

    torch.manual_seed(0)
    state = {
        f"features.{key}": torch.nn.init.kaiming_normal_(value) if value.ndim > 1 else value.zero_()
        for key, value in vgg16(slice(None)).state_dict().items()
    }
    save_file(state, path := tmp_path_factory.mktemp("vgg") / "model.safetensors")
    return str(path)


def test_both_networks_in_a_study(weights, tmp_path):
    network = {"method": "network", "epochs": 3, "pretrained": weights}
    params = small_params(
        dataset={"name": "digits", "path": "data/raw", "classes": ["0", "1"]},
        features={
            "pixels": {"method": "pixels", "size": 16},
            "vgg16": {"method": "vgg16", "size": 32, "pretrained": weights},
        },
        experiments={
            "cnn_scratch": network | {"features": "pixels", "shift": 0.05, "rotation": 5},
            "cnn_vgg16": network
            | {"features": "vgg16", "architecture": "vgg16", "learning_rate": 1e-4},
        },
    )
    study = make_study(tmp_path / "study", params)
    run(study, "dvc", "repro")
    assert [scores["accuracy"] > 0.9 for scores in metrics(study).values()] == [True, True]
    assert '"measure": "loss"' in run(study, "dvc", "plots", "show", "--json").stdout
    run(study, "classicvision", "export", "cnn_vgg16", "model")
    assert classicvision.load(study / "model").predict(digit_images(2)[0]).tolist() == ["0", "1"]


def test_training_is_seeded_and_keeps_the_best_epoch(weights):
    from classicvision.models.network.hold_out import hold_out

    images, labels = digit_images(80)
    X = features.Pixels().fit_transform(images)
    labels = np.random.default_rng(0).permutation(labels % 2)
    network = models.NetworkClassifier(patience=2, shift=0.1, flip=True)
    first, second = (network.fit(X, labels).class_scores(X) for _ in range(2))
    np.testing.assert_array_equal(first, second)
    losses = [record["validation"]["loss"] for record in network.history_]
    assert len(losses) == np.argmin(losses) + 3
    _, held = hold_out(labels, None, np.random.default_rng(0))
    chances = np.exp(first[held, labels[held]]) / np.exp(first[held]).sum(axis=1)
    assert -np.log(chances).mean() == pytest.approx(min(losses), abs=1e-4)


def test_validation_images_do_not_choose_the_epoch(weights):
    images, labels = digit_images(120)
    X = features.Pixels().fit_transform(images)
    groups = np.arange(120) // 2
    network = models.NetworkClassifier(epochs=4)
    expected = network.fit(X[:80], labels[:80], groups[:80]).class_scores(X[80:])
    labels[80:] = (labels[80:] + 1) % 10
    folds = np.repeat([-1, 0], [80, 40])
    np.testing.assert_array_equal(network.held_out_scores(X, labels, folds, groups), expected)


@pytest.mark.parametrize("seed", range(3))
def test_the_hold_out_keeps_groups_whole_and_every_class_in_training(weights, seed):
    from classicvision.models.network.hold_out import hold_out

    rng = np.random.default_rng(seed)
    groups = rng.integers(101, size=2000)
    labels = np.where(groups == 100, 2, groups % 2)
    training, held = hold_out(labels, groups, rng)
    assert sorted([*training, *held]) == list(range(2000))
    assert not set(groups[training]) & set(groups[held])
    assert len(set(groups[held])) == 10
    assert set(labels[training]) == {0, 1, 2}
    with pytest.raises(ValueError, match="different groups"):
        hold_out(labels, labels, rng)


def test_frozen_features_survive_storage_after_use(weights, tmp_path):
    images, _ = digit_images(2)
    extractor = features.VGG16Features(size=32, pretrained=weights)
    assert extractor.output_width == 2 * 2 * 512
    expected = extractor.fit_transform(images)
    storage.save(tmp_path / "file", "step", {"it": extractor})
    loaded = storage.load(tmp_path / "file", "step")["it"]
    np.testing.assert_array_equal(loaded.transform(images), expected)


@pytest.mark.parametrize("architecture", ["scratch", "vgg16"])
def test_what_a_gpu_trained_predicts_alike_on_a_cpu(weights, architecture, tmp_path, monkeypatch):
    import torch

    if not torch.cuda.is_available():
        pytest.skip("there is no CUDA GPU")
    images, labels = digit_images(600)
    frozen = features.VGG16Features(size=64, pretrained=weights)
    extractor = frozen if architecture == "vgg16" else features.Pixels(size=16)
    network = models.NetworkClassifier(
        architecture=architecture, epochs=8, shift=0.05, learning_rate=3e-4, pretrained=weights
    )
    torch.cuda.reset_peak_memory_stats()
    X = extractor.fit_transform(images)
    on_gpu = network.fit(X[:500], labels[:500]).class_scores(X[500:])
    assert torch.cuda.max_memory_allocated() > torch.cuda.memory_allocated()
    assert np.mean(on_gpu.argmax(axis=1) == labels[500:]) > 0.8
    np.testing.assert_array_equal(network.fit(X[:500], labels[:500]).class_scores(X[500:]), on_gpu)

    storage.save(tmp_path / "model", "steps", {"extractor": extractor, "network": network})
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    extractor, network = storage.load(tmp_path / "model", "steps").values()
    on_cpu = network.class_scores(extractor.transform(images[500:]))
    np.testing.assert_allclose(on_cpu, on_gpu, atol=0.05)


def test_grid_search(weights):
    pipeline = make_pipeline(features.Pixels(), models.NetworkClassifier(batch_size=8))
    search = GridSearchCV(pipeline, {"networkclassifier__epochs": [1, 8]}, cv=2)
    assert search.fit(*digit_images(200)).best_params_ == {"networkclassifier__epochs": 8}


def test_without_the_extra_a_study_says_how_to_install_it(tmp_path):
    run(tmp_path, "classicvision", "init", ".", "--study", "signs_cnn")
    check = "import runpy; runpy.run_module('classicvision.stages.check', run_name='__main__')"
    result = run(tmp_path, sys.executable, "-c", WITHOUT_TORCH + check, check=False)
    assert "pip install '.[deep]'" in result.stderr
    assert "Traceback" not in result.stderr


def test_nothing_else_imports_torch(tmp_path):
    script = (
        "from classicvision import cli, load; from classicvision.core import registry as r;"
        "[r.method_class(f, m) for f in r.METHODS for m in r.METHODS[f]"
        " if m not in ('vgg16', 'embedding', 'network')]; print('done')"
    )
    assert run(tmp_path, sys.executable, "-c", WITHOUT_TORCH + script).stdout == "done\n"
