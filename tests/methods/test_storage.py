import json
import pickle

import numpy as np
import pytest
from helpers import blobs

from classicvision.core.errors import InputError
from classicvision.export import storage
from classicvision.models import LinearSVM


@pytest.fixture
def file(tmp_path):
    storage.save(tmp_path / "file", "model", {"it": LinearSVM().fit(*blobs(0))})
    return tmp_path / "file"


def rewrite(file, change=lambda header: header, **replacements):
    arrays = dict(np.load(file))
    arrays["header"] = np.bytes_(change(arrays["header"].item().decode()))
    with file.open("wb") as output:
        np.savez(output, **arrays | replacements)


def test_a_newer_format_is_refused(file):
    rewrite(file, lambda header: json.dumps(json.loads(header) | {"format": 99}))
    with pytest.raises(InputError, match=r"version 99.*Upgrade"):
        storage.load(file, "model")


def test_only_registered_classes_are_built(file):
    rewrite(file, lambda header: header.replace('"models", "linear_svm"', '"os", "system"'))
    with pytest.raises(InputError, match="unknown method"):
        storage.load(file, "model")


def test_pickles_are_not_opened(file):
    rewrite(file, **{"0": np.array([{}])})
    with pytest.raises(InputError, match="damaged"):
        storage.load(file, "model")
    file.write_bytes(pickle.dumps({}))
    with pytest.raises(InputError, match="damaged"):
        storage.load(file, "model")


def test_damage_anywhere_is_refused_or_harmless(file):
    content, X = file.read_bytes(), blobs(1)[0]
    expected, refused = storage.load(file, "model")["it"].class_scores(X), 0
    for place in range(0, len(content), 7):
        flipped = content[:place] + bytes([content[place] ^ 0x55]) + content[place + 1 :]
        for damaged in (flipped, content[:place]):
            file.write_bytes(damaged)
            try:
                np.testing.assert_array_equal(
                    storage.load(file, "model")["it"].class_scores(X), expected
                )
            except InputError:
                refused += 1
    assert refused > len(content) // 7
