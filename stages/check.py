"""Checks `params.yaml`. The output never changes, and only makes the other stages wait."""

import warnings

from classicvision import __version__
from classicvision.core.files import write_text
from classicvision.study.checking import check_params
from classicvision.study.layout import CHECKED, VERSION
from classicvision.study.params import Block
from classicvision.study.running import run


def main(params: Block) -> None:
    check_params(params)
    if VERSION.exists() and (pinned := VERSION.read_text().strip()) != __version__:
        warnings.warn(
            f"These results are from classicvision {pinned}, and {__version__} is installed. "
            f"Write {__version__} in {VERSION} to compute them again.",
            stacklevel=1,
        )
    write_text(CHECKED, "params.yaml is valid\n")


if __name__ == "__main__":
    run(main)
