import json
import pickle
import re
import zipfile
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
from helpers import blobs

from classicvision.core.errors import InputError
from classicvision.core.registry import METHODS, method_class
from classicvision.export import migrations, storage
from classicvision.features import HOG
from classicvision.images.resize import Resize
from classicvision.models import LinearSVM

FORMAT_1_SETTINGS = Path(__file__).parents[1] / "released/format1_settings.txt"


@pytest.fixture
def file(tmp_path):
    storage.save(tmp_path / "file", "model", {"it": LinearSVM().fit(*blobs(0))})
    return tmp_path / "file"


def rewrite(file, change=lambda header: header, **replacements):
    arrays = dict(np.load(file))
    arrays["header"] = np.bytes_(change(arrays["header"].item().decode()))
    with file.open("wb") as output:
        np.savez(output, **arrays | replacements)


def as_format_1(header):
    current = json.loads(header)
    return json.dumps({"format": 1, "kind": current["kind"], "content": current["content"]})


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


def test_a_flipped_bit_is_refused_or_harmless(tmp_path):
    # zipfile reads ahead 4 kB, which checks the CRC of a smaller array whatever its header says.
    file, weights = tmp_path / "file", np.random.default_rng(0).normal(size=(30, 99))
    storage.save(file, "model", {"weights": weights})
    content = file.read_bytes()
    array_header, directory = content.rindex(b"\x93NUMPY"), content.index(b"PK\x01\x02")
    places = [*range(array_header - 60, array_header + 80), *range(directory - 4, len(content))]
    refused = 0
    for place in places:
        for bit in range(8):
            damaged = bytearray(content)
            damaged[place] ^= 1 << bit
            file.write_bytes(damaged)
            try:
                loaded = storage.load(file, "model")["weights"]
            except InputError:
                refused += 1
            else:
                np.testing.assert_array_equal(loaded, weights, strict=True)
    assert refused > len(places)


def test_a_cut_file_is_refused(file):
    content = file.read_bytes()
    for length in range(0, len(content), 97):
        file.write_bytes(content[:length])
        with pytest.raises(InputError, match="damaged"):
            storage.load(file, "model")


def test_an_absurd_shape_is_refused_before_memory_is_taken(tmp_path):
    with (
        zipfile.ZipFile(tmp_path / "file", "w") as zipped,
        zipped.open("header.npy", "w") as member,
    ):
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**15,)}
        np.lib.format.write_array_header_1_0(member, header)
    with pytest.raises(InputError, match="does not hold an array"):
        storage.load(tmp_path / "file", "model")


@pytest.mark.parametrize("version", [as_format_1, lambda header: header])
@pytest.mark.parametrize(
    ("step", "name", "value"),
    [(Resize(size=8), "size", 10**9), (HOG(), "cell", 0), (HOG(), "orientations", 10**6)],
)
def test_absurd_settings_are_refused(tmp_path, version, step, name, value):
    storage.save(tmp_path / "file", "step", {"it": step})
    pair = re.compile(rf'"{name}", \d+')
    rewrite(tmp_path / "file", lambda header: version(pair.sub(f'"{name}", {value}', header)))
    with pytest.raises(InputError, match=f"damaged.*{name}"):
        storage.load(tmp_path / "file", "step")


def test_caches_are_not_stored(tmp_path):
    step = HOG()
    step._cache = object()
    storage.save(tmp_path / "file", "step", {"it": step})
    assert "_cache" not in vars(storage.load(tmp_path / "file", "step")["it"])


def test_a_setting_that_the_file_lacks_gets_its_old_value(file, monkeypatch):
    monkeypatch.setitem(migrations.ADDED_SETTINGS, ("models", "linear_svm"), {"C": 7.0, "tol": 7.0})
    rewrite(file, lambda header: header.replace('{"tuple": ["C", 1.0]}, ', ""))
    loaded = storage.load(file, "model")["it"]
    assert (loaded.C, loaded.tol) == (7.0, LinearSVM().tol)


def test_only_older_formats_are_upgraded(file, monkeypatch):
    key = (1, "models", "linear_svm")
    monkeypatch.setitem(migrations.STATE_UPGRADES, key, lambda state: state | {"C": 7.0})
    monkeypatch.setitem(migrations.CONTENT_UPGRADES, (1, "model"), lambda old: {"new": old["it"]})
    assert storage.load(file, "model")["it"].C == 1.0
    rewrite(file, as_format_1)
    assert storage.load(file, "model")["new"].C == 7.0


def test_every_setting_added_since_format_1_has_an_old_value():
    pytest.importorskip("torch")
    unrecorded = {}
    for line in FORMAT_1_SETTINGS.read_text().splitlines()[1:]:
        family, method, *released = line.split()
        assert method in METHODS[family]
        current = {setting.name for setting in fields(method_class(family, method))}
        recorded = migrations.ADDED_SETTINGS.get((family, method), {})
        if missing := current - {*released, *recorded}:
            unrecorded[family, method] = missing
    assert not unrecorded, "Add these to ADDED_SETTINGS in export/migrations.py."
