"""Editing a tracked file in place never changes an earlier commit's bytes.

Root ignores a file's read-only mode. Anyone else is first given the permission that root has.
"""

import hashlib
import shutil

import pytest
from configobj import ConfigObj
from dvc.api import DVCFileSystem
from helpers import class_folders, commit, noise, run, save_image, set_param

from classicvision.cli.init import init_study
from classicvision.cli.upgrade import upgrade_study
from classicvision.core.errors import InputError

COPY = "dataset/photos"
IMAGE, TABLE = f"{COPY}/a/0-0.png", f"{COPY}/labels.csv"


@pytest.fixture
def photos(tmp_path):
    folder = class_folders(tmp_path / "photos", {"a": 8, "b": 8})
    images = sorted(path.relative_to(folder) for path in folder.rglob("*.png"))
    rows = "".join(f"{path.as_posix()},{path.parent}\n" for path in images)
    (folder / "labels.csv").write_text(f"path,label\n{rows}")
    return folder


@pytest.fixture
def study(photos, tmp_path, monkeypatch):
    """Its owner's global configuration asks for links."""
    (tmp_path / "global").mkdir()
    (tmp_path / "global/config").write_text("[cache]\ntype = hardlink\n")
    monkeypatch.setenv("DVC_GLOBAL_CONFIG_DIR", str(tmp_path / "global"))
    study = tmp_path / "study"
    init_study(study, None, photos, {}, track_images=True)
    commit(study)
    monkeypatch.chdir(study)
    return study


def link_to_cache(study, kind):
    """As release 0.3.0 left a study, or as its owner may have configured it."""
    if kind == "hardlink":
        config = study / ".dvc/config"
        config.write_text(config.read_text().replace("reflink,copy", "hardlink,copy"))
    else:
        (study / ".dvc/config.local").write_text(f"[cache]\ntype = {kind}\n")
    run(study, "dvc", "checkout", "--relink", f"{COPY}.dvc")
    assert (study / IMAGE).is_symlink() or (study / IMAGE).stat().st_nlink > 1


def contents(study):
    return {name: (study / name).read_bytes() for name in (IMAGE, TABLE)}


def overwrite(study, seed):
    for name in (IMAGE, TABLE):
        (study / name).chmod(0o644)
    save_image(study / IMAGE, noise(seed))
    with (study / TABLE).open("a") as table:
        table.write("\n")
    for name in (IMAGE, TABLE):
        (study / name).chmod(0o444)


def committed(study, revision):
    files = DVCFileSystem(study, rev=revision)
    return {name: files.read_bytes(name) for name in (IMAGE, TABLE)}


def test_a_new_study_keeps_every_commits_bytes(study, tmp_path):
    first = contents(study)
    overwrite(study, 1)
    assert committed(study, "HEAD") == first

    second = contents(study)
    set_param(study, "features", {"pixels": {"method": "pixels", "size": 8}})
    set_param(study, "experiments", {"majority": {"features": "pixels", "method": "majority"}})
    for section in ("encodings", "combinations"):
        set_param(study, section, {})
    run(study, "dvc", "repro")
    commit(study)
    overwrite(study, 2)
    assert (committed(study, "HEAD~1"), committed(study, "HEAD")) == (first, second)

    (study / ".dvc/cache").rename(tmp_path / "remote")
    shutil.rmtree(study / COPY)
    (study / ".dvc/config.local").write_text("['remote \"team\"']\nurl = ../../remote\n")
    run(study, "dvc", "pull", "--remote", "team", f"{COPY}.dvc")
    overwrite(study, 3)
    assert committed(study, "HEAD") == second


@pytest.mark.parametrize("kind", ["hardlink", "symlink"])
def test_an_upgraded_study_keeps_every_commits_bytes(study, kind, capsys):
    link_to_cache(study, kind)
    first = contents(study)
    (study / "notes.txt").write_text("linked, but not to the cache")
    (study / "notes-again.txt").hardlink_to(study / "notes.txt")
    upgrade_study()
    output = capsys.readouterr().out
    assert "17 file(s) that were links" in output and "damaged" not in output
    assert contents(study) == first and (study / IMAGE).stat().st_mode & 0o200
    assert (study / "notes.txt").stat().st_nlink == 2
    overwrite(study, 1)
    assert committed(study, "HEAD") == first

    run(study, "dvc", "checkout", "--force", f"{COPY}.dvc")
    assert contents(study) == first
    overwrite(study, 2)
    assert committed(study, "HEAD") == first


def test_damaged_entries_are_named_and_set_aside(study, capsys):
    link_to_cache(study, "hardlink")
    first = contents(study)
    overwrite(study, 1)
    edited = contents(study)
    assert committed(study, "HEAD") == edited
    upgrade_study()
    output = capsys.readouterr().out
    head = run(study, "git", "log", "--format=%h").stdout.strip()
    for name, content in first.items():
        digest = hashlib.md5(content).hexdigest()
        entry, file = f"files/md5/{digest[:2]}/{digest[2:]}", name.removeprefix(f"{COPY}/")
        assert f"{entry}: {file}, recorded in {COPY}.dvc at commit {head}\n" in output
        assert not (study / ".dvc/cache" / entry).exists()
    assert contents(study) == edited
    assert {path.read_bytes() for path in study.glob("data/damaged/*")} == set(edited.values())


def test_joining_a_repository_changes_only_what_would_harm(photos, tmp_path):
    root = tmp_path / "team"
    run(tmp_path, "git", "init", root)
    (root / ".dvc").mkdir()
    shared, local = root / ".dvc/config", root / ".dvc/config.local"
    shared.write_text("# ours\n[core]\n    check_update = true\n[cache]\n    type = hardlink\n")
    local.write_text("[cache]\n    type = hardlink, copy\n['remote \"a\"']\n    url = /mnt/a\n")
    local.chmod(0o600)
    run(root, "dvc", "add", shutil.copytree(photos, root / "photos"))

    init_study(root / "digits", "digits", None, {})
    assert ConfigObj(str(shared)) == {
        "core": {"check_update": "true", "analytics": "false"},
        "cache": {"type": "hardlink"},
    }
    init_study(root / "ours", None, root / "photos", {})
    assert shared.read_text().startswith("# ours\n")
    assert ConfigObj(str(shared))["cache"] == {"type": "reflink,copy"}
    assert ConfigObj(str(local)) == {
        "cache": {"type": "reflink,copy"},
        'remote "a"': {"url": "/mnt/a"},
    }
    assert local.stat().st_mode & 0o777 == 0o600
    assert (root / "photos/labels.csv").stat().st_nlink == 1

    local.write_text("[cache\n")
    with pytest.raises(InputError, match=r"Correct .*config\.local"):
        init_study(root / "third", None, photos, {})
    assert not (root / "third").exists()


def test_only_a_ready_made_study_links_to_the_cache(photos, tmp_path):
    init_study(tmp_path / "digits", "digits", None, {})
    init_study(tmp_path / "ours", None, photos, {})
    for name, kind in (("digits", "hardlink,copy"), ("ours", "reflink,copy")):
        assert ConfigObj(str(tmp_path / name / ".dvc/config"))["cache"]["type"] == kind
