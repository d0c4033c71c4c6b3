"""The files that every study has, apart from `params.yaml`."""

import re
import subprocess
from collections.abc import Sequence
from json import dumps
from pathlib import Path

from classicvision.study.layout import (
    BUNDLE,
    OWN_IMAGES_PIPELINE,
    PACKAGE,
    PIPELINE,
    RESULTS_VERSION,
    VERSION,
)
from classicvision.study.versions import installed_release

PLOTS = ("plots/confusion.json", "plots/vocabulary.json", "plots/training.json")
CLUTTER = (".*.partial", "__pycache__", ".DS_Store", "._*", "Thumbs.db", "desktop.ini")
# Files to which users add lines of their own.
LISTS = {
    ".gitignore": ("/dvc_plots/", *CLUTTER),
    ".dvcignore": CLUTTER,
    ".gitattributes": ("* text=auto eol=lf",),
    "data/.gitignore": ("*", "!.gitignore"),
}
# For a ready-made study, whose files nobody edits. DVC moves an output into its cache only if hard
# links come first; otherwise it copies.
LINKING_CACHE = "hardlink,copy"
# For a user's own images. A write through a link would change the cache, and so earlier commits.
COPYING_CACHE = "reflink,copy"
# All that a clone of a DVC repository has. To import DVC for them would double `init`'s time.
DVC_FILES = {
    ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
    ".dvc/config": f"""\
[core]
    analytics = false
    check_update = false
[cache]
    type = "{LINKING_CACHE}"
""",
}
CODE_DEPENDENCY = re.compile(r"^( +- )((?:classicvision|stages)/.*\n)", re.MULTILINE)
DATASET_DEPENDENCY = "      - ${dataset.path}\n"


def generated_files(directory: Path, watched: Sequence[str], own_images: bool) -> dict[str, str]:
    """The text of each file that a release replaces. `prepare` also depends on `watched`.

    Stages depend on the code if it is in their repository, and on its release otherwise.
    """
    files = {name: (BUNDLE / name).read_text(encoding="utf-8") for name in PLOTS}
    template = OWN_IMAGES_PIPELINE if own_images else BUNDLE / PIPELINE
    pipeline, checkout = template.read_text(encoding="utf-8"), PACKAGE.parent.resolve()
    if enclosing_repository(directory) == checkout:
        up = "../" * len(directory.relative_to(checkout).parts)
        pipeline = CODE_DEPENDENCY.sub(rf"\1{up}\2", pipeline)
    else:
        pipeline = pipeline.replace(f"classicvision/{RESULTS_VERSION.name}", str(VERSION))
        pipeline = CODE_DEPENDENCY.sub("", pipeline)
        files[str(VERSION)] = f"{installed_release()}\n"
    more = "".join(f"      - {dumps(path, ensure_ascii=False)}\n" for path in watched)
    return files | {str(PIPELINE): pipeline.replace(DATASET_DEPENDENCY, DATASET_DEPENDENCY + more)}


def enclosing_repository(directory: Path) -> Path | None:
    """The DVC repository that would track a study here."""
    root = next((p for p in (directory, *directory.parents) if (p / ".dvc").is_dir()), None)
    if root is None:
        return None
    question = ["git", "check-ignore", "--quiet", str(directory / "dvc.lock")]
    return root if subprocess.run(question, cwd=root, capture_output=True).returncode else None
