"""Sphinx's settings. Build from the repository's root, so that links to the README resolve:

sphinx-build --fail-on-warning --conf-dir docs . build/docs
"""

import re

from sphinx.application import Sphinx

from classicvision import __version__

project = "classicvision"
release = __version__

extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc"]
root_doc = "docs/index"
include_patterns = ["README.md", "docs/**", "reports/leaderboard.md"]
exclude_patterns = [".*", "build", "data"]

# Headings get the anchors that GitHub gives them.
myst_heading_anchors = 3

# A name in backticks becomes a link where it is documented.
default_role = "py:obj"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
autodoc_default_options = {
    "members": True,
    "show-inheritance": True,
    "exclude-members": "precision",
}
# The reference builds without the deep extra.
autodoc_mock_imports = ["huggingface_hub", "safetensors", "torch"]
numpydoc_show_class_members = False

html_show_copyright = False
html_theme_options = {"page_width": "1100px"}


def setup(app: Sphinx) -> None:
    app.connect("source-read", _title_the_leaderboard)
    app.connect("autodoc-process-docstring", _escape_shapes)


def _title_the_leaderboard(app: Sphinx, page: str, source: list[str]) -> None:
    """The pipeline writes it without a heading, and every page needs one."""
    if page == "reports/leaderboard":
        source[0] = "# The CIFAR-10 leaderboard\n\n" + source[0]


def _escape_shapes(
    app: Sphinx, what: str, name: str, member: object, options: object, lines: list[str]
) -> None:
    """In a shape such as (n_samples, n_components_), the last underscore would mark a link."""
    for number, line in enumerate(lines):
        if not line.lstrip().startswith(">>>"):
            lines[number] = re.sub(r"(?<=[a-z])_(?=[,)]| /)", r"\\_", line)
