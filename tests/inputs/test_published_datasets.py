import io
import shutil
import tarfile
import zipfile
from collections import Counter
from dataclasses import replace

import archives
import pytest

from classicvision.core.errors import InputError
from classicvision.datasets import cifar10, dogs, download, fetching, scenes, signs
from classicvision.datasets.base import DatasetSettings, account_for
from classicvision.datasets.reading import read_pictures
from classicvision.datasets.splitting import split_pictures

DOG_ARCHIVES = [["Images"], ["Annotation"], ["train_list.mat", "test_list.mat"]]


@pytest.fixture
def tree(tmp_path):
    return tmp_path / "tree"


@pytest.fixture
def cifar_source(tree, publisher, monkeypatch):
    monkeypatch.setattr(cifar10, "BATCH_SHA1", archives.cifar10(tree, cifar10.BATCH_SHA1))
    return archives.publish(cifar10.SOURCE, tree, publisher.folder, [[cifar10.FOLDER]])


def load(name, source, tmp_path, **settings):
    download.pack(source, tmp_path / "raw")
    settings, images = DatasetSettings(name=name, path=str(tmp_path / "raw"), **settings), []
    pictures, _ = read_pictures(account_for(settings).samples, settings, images.append)
    return [picture.sample for picture in pictures], images, split_pictures(pictures, settings)


def test_cifar10(cifar_source, tmp_path):
    samples, images, _ = load("cifar10", cifar_source, tmp_path)
    assert Counter(sample.part for sample in samples) == {"train": 50, "test": 10}
    assert (samples[3].label, images[3][0, 0].tolist()) == ("cat", [1, 2, 3])


def test_every_origin_packs_to_the_same_bytes(cifar_source, tree, publisher, tmp_path, monkeypatch):
    download.pack(cifar_source, tmp_path / "downloaded")
    download.pack(cifar_source, tmp_path / "cached")
    shutil.rmtree(tmp_path / "cache")
    for name, local in (("unpacked", tree), ("archive", publisher.folder)):
        monkeypatch.setenv("CLASSICVISION_DATA", str(local))
        download.pack(cifar_source, tmp_path / name)
    assert (
        len({(tmp_path / n).read_bytes() for n in ("downloaded", "cached", "unpacked", "archive")})
        == 1
    )
    assert publisher.requests == 1


def test_retries_then_the_next_mirror(cifar_source, publisher, tmp_path, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    monkeypatch.setenv("CLASSICVISION_MIRRORS", f"{publisher.url}/gone {publisher.url}")
    publisher.faults += ["cut", "corrupt"]
    assert len(load("cifar10", cifar_source, tmp_path)[0]) == 60
    assert publisher.requests == 3


@pytest.mark.parametrize("resumes", [True, False])
def test_a_cut_download_resumes_in_the_next_run(
    cifar_source, publisher, tmp_path, monkeypatch, resumes
):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    monkeypatch.setattr(fetching, "CHUNK_BYTES", 100)
    monkeypatch.setattr(fetching, "PROGRESS_BYTES", 10**6)
    publisher.resumes, publisher.faults = resumes, ["cut"] * 3
    with pytest.raises(InputError, match="again to resume"):
        download.pack(cifar_source, tmp_path / "raw")
    assert len(load("cifar10", cifar_source, tmp_path)[0]) == 60
    starts = (100, 200, 300) if resumes else (100, 100, 100)
    assert publisher.ranges == [None, *(f"bytes={start}-" for start in starts)]
    assert [path.name for path in (tmp_path / "cache").iterdir()] == ["cifar-10-binary.tar.gz"]


def test_cuts_are_not_failures_while_the_download_advances(
    cifar_source, publisher, tmp_path, monkeypatch
):
    monkeypatch.setattr(fetching, "CHUNK_BYTES", 100)
    monkeypatch.setattr(fetching, "PROGRESS_BYTES", 100)
    publisher.faults += ["cut"] * 9
    download.pack(cifar_source, tmp_path / "raw")
    assert publisher.ranges[-1] == "bytes=900-"


def test_a_repacked_mirror_has_its_own_checksum(
    cifar_source, tree, publisher, tmp_path, monkeypatch
):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    download.pack(cifar_source, tmp_path / "original")
    shutil.rmtree(tmp_path / "cache")
    (publisher.folder / "flat").mkdir()
    flat = archives.publish(
        cifar_source, tree / cifar10.FOLDER, publisher.folder / "flat", [list(cifar10.BATCH_SHA1)]
    )
    archive = replace(cifar_source.archives[0], mirrors=[f"{publisher.url}/flat"])
    source = replace(cifar_source, mirrors=[f"{publisher.url}/gone"], archives=[archive])
    monkeypatch.delenv("CLASSICVISION_MIRRORS")
    with pytest.raises(InputError, match=r"(?s)gone.*404.*flat.*wrong checksum"):
        download.pack(source, tmp_path / "raw")
    archive = replace(archive, repacked=[flat.archives[0].checksum])
    download.pack(replace(source, archives=[archive]), tmp_path / "raw")
    assert (tmp_path / "raw").read_bytes() == (tmp_path / "original").read_bytes()


def test_with_no_copy_it_says_what_to_put_where(publisher, tmp_path, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    with pytest.raises(
        InputError, match=r"(?s)cifar-10-binary.tar.gz.*cache.*CLASSICVISION_DATA.*make demo"
    ):
        download.pack(cifar10.SOURCE, tmp_path / "raw")


def test_damaged_cifar10_files_are_named(cifar_source, tree, publisher, tmp_path, monkeypatch):
    for local, name in (
        (tree, f"{cifar10.FOLDER}/data_batch_2.bin"),
        (publisher.folder, "cifar-10-binary.tar.gz"),
    ):
        monkeypatch.setenv("CLASSICVISION_DATA", str(local))
        (local / name).write_bytes(b"damaged")
        with pytest.raises(InputError, match=f"{name} is damaged"):
            download.pack(cifar_source, tmp_path / "raw")


def test_the_publishers_scenes_train_on_a_hundred_a_class(tree, publisher, tmp_path):
    archives.scenes(tree, {".": 102})
    source = archives.publish(scenes.SOURCE, tree, publisher.folder, [archives.PUBLISHED_SCENES])
    counts = Counter((s.label, s.part) for s in load("scenes", source, tmp_path)[0])
    assert counts == {
        (c, part): n for c in scenes.CLASSES for part, n in (("train", 100), ("test", 2))
    }


def test_the_course_copy_of_scenes(tmp_path, monkeypatch):
    archives.scenes(
        tmp_path / "scene15", {"train": 3, "test": 1}, [c.title() for c in scenes.CLASSES]
    )
    monkeypatch.setenv("CLASSICVISION_DATA", str(tmp_path))
    samples = load("scenes", scenes.SOURCE, tmp_path)[0]
    assert sorted(s.label for s in samples if s.part == "test") == scenes.CLASSES
    (tmp_path / "scene15/test/Coast/image_0000.jpg").write_bytes(b"damaged")
    with pytest.raises(InputError, match=r"test/coast/image_0000\.jpg"):
        load("scenes", scenes.SOURCE, tmp_path)
    shutil.rmtree(tmp_path / "scene15/test/Coast")
    with pytest.raises(InputError, match="lacks test images of coast"):
        load("scenes", scenes.SOURCE, tmp_path)


def test_signs(tree, publisher, tmp_path):
    archives.signs(tree)
    source = archives.publish(signs.SOURCE, tree, publisher.folder, [["Training"], ["Testing"]])
    samples, images, groups = load("signs", source, tmp_path, crop=True)
    assert Counter(sample.part for sample in samples) == {"train": 62 * 6, "test": 61 * 2}
    assert images[0].shape == (24, 16, 3)
    assert all(len({samples[i].id[:-10] for i in g.members}) == 1 < len(g.members) for g in groups)
    assert {s.label for s in load("signs", source, tmp_path, classes=["04", "59"])[0]} == {
        "04",
        "59",
    }
    (tree / "Training/00007/GT-00007.csv").unlink()
    with pytest.raises(InputError, match=r"GT-00007\.csv is missing"):
        signs.files(tree)


def test_dogs(tree, publisher, tmp_path):
    archives.dogs(tree)
    source = archives.publish(dogs.SOURCE, tree, publisher.folder, DOG_ARCHIVES)
    samples, images, _ = load("dogs", source, tmp_path, crop=True)
    assert [s.label for s in samples if s.part == "test"] == ["Chihuahua", "soft-coated_terrier"]
    assert {image.shape for image in images} == {(20, 30, 3)}


@pytest.mark.parametrize(
    "name", ["Images/n01-Chihuahua/n01_1.jpg", "Annotation/n01-Chihuahua/n01_2", "test_list.mat"]
)
@pytest.mark.parametrize(
    "spoil", [lambda path: path.unlink(), lambda path: path.write_text("x" * 200)]
)
def test_a_missing_or_damaged_dog_file_is_named(tmp_path, monkeypatch, name, spoil):
    archives.dogs(tmp_path / "stanford_dogs")
    spoil(tmp_path / "stanford_dogs" / name)
    monkeypatch.setenv("CLASSICVISION_DATA", str(tmp_path))
    with pytest.raises(InputError, match=name.rpartition("/")[2]):
        load("dogs", dogs.SOURCE, tmp_path)


def test_archives_cannot_write_outside_their_folder(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as zipped:
        zipped.writestr("../escaped", "x")
    download.unpack(tmp_path / "a.zip", tmp_path / "inside")
    link = tarfile.TarInfo("link")
    link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
    for member in (tarfile.TarInfo("../escaped"), link):
        with tarfile.open(tmp_path / "a.tar", "w") as tarred:
            tarred.addfile(member, io.BytesIO())
        with pytest.raises(InputError, match="unsafe"):
            download.unpack(tmp_path / "a.tar", tmp_path / "inside")
    assert not (tmp_path / "escaped").exists()
