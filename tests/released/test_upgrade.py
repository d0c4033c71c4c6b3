"""`upgrade` keeps what a user added to a pipeline, and changes nothing if a file is broken."""

import io
import shutil
import tarfile
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from classicvision.cli.pipeline_merge import with_users_additions
from classicvision.cli.upgrade import upgrade_study
from classicvision.core.errors import InputError
from classicvision.study.layout import BUNDLE, PIPELINE

ARCHIVES = sorted(Path(__file__).parent.glob("*.xz"))
NEW = (BUNDLE / PIPELINE).read_text(encoding="utf-8")
CALLS_OURS = """
  # Trains once more,
  #
  # for the audit.
  audit:
    cmd: python -m classicvision.stages.train knn  # ours
"""
SCRIPT = "  notify:\n    cmd: |\n      echo done\n      # a part of the command\n"
SECTION = "\n# For the model registry.\nartifacts:\n  best:\n    path: model.npz\n"


def released_pipeline(archive):
    with tarfile.open(archive) as files:
        member = next(member for member in files if Path(member.name) == PIPELINE)
        return files.extractfile(member).read().decode()


@pytest.fixture(scope="module", params=ARCHIVES, ids=lambda path: path.name)
def old(request):
    return released_pipeline(request.param)


def test_nothing_of_a_released_pipeline_is_taken_for_the_users(old):
    """If this fails for a new archive, add its comments to released_comments.txt."""
    assert with_users_additions(NEW, old) == NEW


def test_a_users_stages_and_comments_are_kept(old):
    edited = (
        f"# Our study\n{old}".replace("\nstages:\n", f"\n# All stages\nstages:{CALLS_OURS}")
        .replace("  prepare:\n", "  # Slow on Mondays\n  prepare:\n")
        .replace("  illustrate:\n", f"{SCRIPT}  illustrate:\n")
    )
    merged = with_users_additions(NEW, f"{edited}{SECTION}# The end\n")
    assert merged.count("# Our study\n") == 1
    for part in (
        CALLS_OURS,
        SCRIPT,
        SECTION,
        "  # Slow on Mondays\n  prepare:\n",
        "# All stages\n",
    ):
        assert part in merged
    assert merged.endswith("# The end\n")
    assert list(YAML().load(merged)["stages"]) == [*YAML().load(NEW)["stages"], "audit", "notify"]
    assert with_users_additions(NEW, merged) == merged


def test_a_comment_outlives_the_stage_of_ours_below_it():
    old = released_pipeline(ARCHIVES[0]).replace("  aggregate:\n", "  # Ask Ana\n  aggregate:\n")
    merged = with_users_additions(NEW, old)
    assert "  # Ask Ana\n" in merged and "aggregate" not in merged


def test_variables_are_kept_however_the_file_is_indented():
    document, text, yaml = YAML(typ="safe").load(NEW), io.StringIO(), YAML()
    document["vars"] += ["more.yaml", {"wiki": {"page": 7}}]
    document["stages"]["publish"] = {"cmd": "echo ${wiki.page}", "deps": ["reports"]}
    yaml.indent(mapping=4, sequence=2, offset=0)
    yaml.dump(document, text)
    merged = with_users_additions(NEW, text.getvalue().replace("- more", "# Shared\n- more"))
    assert YAML(typ="safe").load(merged) == document
    assert "  # Shared\n  - more.yaml\n" in merged


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ("stages.report\n", "stages.report && cp -r reports /mnt\n", r"rename .*\['report'\]"),
        ("stages.report\n", "stages.train knn\n", r"rename .*\['report'\]"),
        ("  check:\n", "  check: &ours\n", "no alias"),
    ],
)
def test_what_cannot_be_kept_is_refused(before, after, message):
    old = NEW.replace(before, after) + "  again: *ours\n" * ("&ours" in after)
    with pytest.raises(InputError, match=message):
        with_users_additions(NEW, old)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    shutil.unpack_archive(ARCHIVES[1], folder, filter="data")
    return folder


@pytest.mark.parametrize(
    "name", ["dvc.yaml", "params.yaml", "dvc.lock", "classicvision-version.txt"]
)
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (b"<<<<<<< HEAD\n=======\n>>>>>>> theirs\n", "has the conflict markers"),
        (b"a: [\n", "(is not valid YAML|should hold only)"),
        (b"# \xe9\n", "is not saved as UTF-8"),
    ],
)
def test_a_broken_file_is_named_and_nothing_changes(study, name, damage, message, monkeypatch):
    def state():
        return {path: path.stat().st_mtime_ns for path in study.rglob("*")}

    monkeypatch.chdir(study)
    content = (study / name).read_bytes()
    (study / name).write_bytes(content + damage)
    before = state()
    try:
        with pytest.raises(InputError, match=f"{name} {message}"):
            upgrade_study()
        assert state() == before
    finally:
        (study / name).write_bytes(content)
