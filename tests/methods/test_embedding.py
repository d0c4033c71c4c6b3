"""Tiny networks with random weights, in folders laid out as on the hub."""

import json

import numpy as np
import pytest
from helpers import digit_images, noise

import classicvision
from classicvision.core.errors import InputError
from classicvision.export import storage

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from classicvision.features import embedding  # noqa: E402

TRANSFORMER = {
    "hidden_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 16,
}
VISION = TRANSFORMER | {"image_size": 28, "patch_size": 14}
CONFIGS = {
    "dinov2": VISION,
    "resnet": {"embedding_size": 8, "hidden_sizes": [8, 32], "depths": [1, 1]},
    "clip": {"vision_config": VISION, "text_config": TRANSFORMER | {"vocab_size": 9}},
}
IMAGES = [noise(seed, (28, 28, 3)) for seed in range(3)]


def save_network(folder, kind="dinov2"):
    torch.manual_seed(0)
    network = transformers.AutoModel.from_config(
        transformers.AutoConfig.for_model(kind, **CONFIGS[kind])
    )
    network.save_pretrained(folder)
    processor = {
        "crop_size": {"height": 28, "width": 28},
        "image_mean": [0.5] * 3,
        "image_std": [0.25] * 3,
    }
    (folder / "preprocessor_config.json").write_text(json.dumps(processor))
    return getattr(network, "vision_model", network).eval()


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("kind", CONFIGS)
def test_it_is_the_networks_last_layer_and_needs_no_files_once_stored(
    tmp_path, monkeypatch, kind, dtype
):
    monkeypatch.setattr(embedding, "_arithmetic", lambda: dtype)
    network = save_network(tmp_path / "network", kind)
    pixels = torch.tensor((np.stack(IMAGES) / 255 - 0.5) / 0.25).float().permute(0, 3, 1, 2)
    last = network(pixel_values=pixels).last_hidden_state.detach().numpy()
    expected = (
        last.mean(axis=(2, 3)) if kind == "resnet" else np.hstack([last[:, 0], last[:, 1:].mean(1)])
    )

    fitted = embedding.Embedding(**embedding.pinned(str(tmp_path / "network"))).fit(IMAGES)
    storage.save(tmp_path / "file", "step", {"it": fitted})
    (tmp_path / "network").rename(tmp_path / "gone")
    found = storage.load(tmp_path / "file", "step")["it"].transform(IMAGES)
    np.testing.assert_allclose(found, expected, atol=1e-4 if dtype == torch.float32 else 0.1)


def test_pickled_or_changed_weights_are_refused(tmp_path):
    network = save_network(tmp_path)
    settings = embedding.pinned(str(tmp_path))
    (tmp_path / "model.safetensors").unlink()
    torch.save(network.state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match="have changed"):
        embedding.Embedding(**settings).fit(IMAGES)
    with pytest.raises(InputError, match="safetensors"):
        embedding.Embedding(pretrained=str(tmp_path)).fit(IMAGES)


def test_a_configuration_cannot_name_code():
    named = {"auto_map": {"AutoModel": "module.Class"}, "attn_implementation": "someone/kernel"}
    text = json.dumps({"model_type": "clip", "vision_config": VISION | named} | named)
    config = embedding._configuration(text)
    assert "someone" not in repr([vars(config), vars(config.vision_config)])
    assert "module.Class" not in config.to_json_string(use_diff=False)


def test_fit_with_a_pretrained_network(tmp_path):
    save_network(tmp_path)
    images, labels = digit_images(150)
    model = classicvision.fit(images[:100], labels[:100], pretrained=str(tmp_path))
    assert np.mean(model.predict(images[100:]) == labels[100:].astype(str)) > 0.75
