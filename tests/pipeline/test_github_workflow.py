"""The GitHub workflow: where it installs from, which comment it edits, and how it is renewed."""

import json
import os
import shutil
import sys

import pytest
from helpers import ROOT, commit, run
from ruamel.yaml import YAML

from classicvision.study import github_workflow
from classicvision.study.github_workflow import installed_from, renew_workflow, write_workflow

STUDY = "our study"
ADDRESS = "https://git.example.invalid/cv.git"
RELEASED = (ROOT / "tests/released/workflow-0.3.0.yml").read_text()
# Stands for `gh api`: it lists the comments in a file, and records any other request.
FAKE_GH = """#!/bin/sh
if [ "$3" = --paginate ]; then jq -r "$5" comments.json; else echo "$4 $2 $6" >> requests; fi
"""


@pytest.fixture
def root(tmp_path):
    run(tmp_path, "git", "init")
    (tmp_path / STUDY).mkdir()
    return tmp_path


def install_record(folder, monkeypatch, **origin):
    record = folder / "classicvision-1.dist-info/direct_url.json"
    record.parent.mkdir()
    record.write_text(json.dumps(origin))
    monkeypatch.setattr(sys, "path", [str(folder)])


def test_no_workflow_is_overwritten(tmp_path):
    run(tmp_path, "git", "init")
    taken = tmp_path / ".github/workflows/classicvision.yml"
    taken.parent.mkdir(parents=True)
    taken.write_text("mine")
    assert "classicvision-2.yml" in write_workflow(tmp_path)
    assert taken.read_text() == "mine"


@pytest.mark.parametrize(
    ("url", "source"),
    [
        (ADDRESS, f"git+{ADDRESS}@abc"),
        ("https://token@git.example.invalid/cv.git", ""),
        ("https://:token@git.example.invalid/cv.git", ""),
        ("file:///home/me/cv", ""),
    ],
)
def test_the_workflow_installs_from_a_public_address_only(tmp_path, monkeypatch, url, source):
    install_record(tmp_path, monkeypatch, url=url, vcs_info={"vcs": "git", "commit_id": "abc"})
    assert installed_from() == source


def test_a_clone_stands_for_its_origin_if_that_has_this_release(root, monkeypatch):
    def push():
        run(root, "git", "update-ref", "refs/remotes/origin/main", "HEAD")
        return run(root, "git", "rev-parse", "HEAD").stdout.strip()

    (root / "classicvision").mkdir()
    for name in ("__init__.py", "results-version.txt"):
        shutil.copy(ROOT / "classicvision" / name, root / "classicvision")
    commit(root)
    install_record(root, monkeypatch, url=root.as_uri(), dir_info={})
    run(root, "git", "remote", "add", "origin", ADDRESS)
    assert installed_from() == ""
    head = push()
    for origin, source in (
        ("https://me:token@git.example.invalid/cv.git", ""),
        ("/mnt/cv.git", ""),
        ("git@github.com:example/cv.git", f"git+https://github.com/example/cv.git@{head}"),
        (ADDRESS, f"git+{ADDRESS}@{head}"),
    ):
        run(root, "git", "remote", "set-url", "origin", origin)
        assert installed_from() == source
    (root / "classicvision/results-version.txt").write_text("999")
    commit(root)
    push()
    assert installed_from() == ""


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ("", f"git+{ADDRESS}@new"),
        (f"git+{ADDRESS}@old", f"git+{ADDRESS}@new"),
        ("wheels/ours.whl", "wheels/ours.whl"),
    ],
)
def test_an_unchanged_workflow_is_renewed(root, monkeypatch, stated, expected):
    monkeypatch.setattr(github_workflow, "installed_from", lambda: f"git+{ADDRESS}@new")
    write_workflow(root / STUDY)
    path = root / ".github/workflows/results.yml"
    path.write_text(RELEASED.replace('SOURCE: ""', f'SOURCE: "{stated}"'))
    notes = " ".join(renew_workflow(root, same_release=False))
    text = path.read_text()
    assert f' SOURCE: "{expected}"' in text
    assert 'python-version: "{}.{}"'.format(*sys.version_info) in text
    assert "vars." not in text and "--edit-last" not in text
    assert ("Change its SOURCE" in notes) == (stated == expected)
    for study in (root, root / STUDY):
        assert list(renew_workflow(study, same_release=True)) == []


def test_an_unknown_source_is_asked_for_once(root, monkeypatch):
    monkeypatch.setattr(github_workflow, "installed_from", lambda: "")
    path = root / ".github/workflows/classicvision.yml"
    path.parent.mkdir(parents=True)
    path.write_text(RELEASED)
    [note] = renew_workflow(root, same_release=False)
    assert "once its SOURCE line says" in note


def test_a_changed_workflow_is_left_and_the_advice_works(root):
    path = root / ".github/workflows/classicvision.yml"
    path.parent.mkdir(parents=True)
    path.write_text(changed := RELEASED.replace("ubuntu-latest", "self-hosted"))
    assert "delete it and run" in " ".join(renew_workflow(root, same_release=True))
    assert path.read_text() == changed
    path.unlink()
    assert "will review" in " ".join(renew_workflow(root, same_release=True))
    assert "MARKER" in path.read_text()


@pytest.mark.skipif(not shutil.which("jq"), reason="jq is not on PATH")
@pytest.mark.parametrize("study", [".", STUDY, None])
def test_only_our_own_comment_is_edited(root, study):
    path = ROOT / ".github/workflows/review.yml"
    if study:
        write_workflow(root / study)
        [path] = root.glob(".github/workflows/*")
    step = list(YAML().load(path)["jobs"].values())[-1]["steps"][-1]
    marker, bot = step["env"]["MARKER"], "github-actions[bot]"
    (root / "gh").write_text(FAKE_GH)
    (root / "gh").chmod(0o755)
    (root / "comment.md").write_text("Results\n")

    def requests(status, *comments):
        listed = [
            {"id": number, "user": {"login": login}, "body": body}
            for number, (login, body) in enumerate(comments)
        ]
        (root / "comments.json").write_text(json.dumps(listed))
        (root / "requests").write_text("")
        runner = {"PATH": f"{root}{os.pathsep}{os.environ['PATH']}", "RUNNER_TEMP": str(root)}
        event = {"GITHUB_REPOSITORY": "a/b", "NUMBER": "7", "STATUS": status, "MARKER": marker}
        run(root, "bash", "-eo", "pipefail", "-c", step["run"], env=runner | event)
        return (root / "requests").read_text()

    others = ("ana", marker), (bot, "Coverage: 90%"), (bot, "<!-- classicvision compare x -->")
    new = "POST repos/a/b/issues/7/comments body=@marked.md\n"
    assert requests("failure", *others) == new
    assert requests("success", *others) == ("" if study == STUDY else new)
    posted = (root / "marked.md").read_text()
    assert posted == f"{marker}\nResults\n"
    edit = "PATCH repos/a/b/issues/comments/0 body=@marked.md\n"
    assert requests("success", (bot, posted), *others) == edit


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_the_workflows_are_valid(tmp_path):
    run(tmp_path, "git", "init")
    (tmp_path / STUDY).mkdir()
    write_workflow(tmp_path)
    write_workflow(tmp_path / STUDY)
    workflows = [*tmp_path.glob(".github/workflows/*"), *ROOT.glob(".github/workflows/*")]
    assert run(ROOT, "actionlint", *workflows).stdout == ""
