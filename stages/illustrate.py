"""Draws what the fitted features see, for the report."""

from classicvision.core.files import write_json
from classicvision.report.illustrations import illustrate
from classicvision.study.layout import PICTURES
from classicvision.study.running import run
from classicvision.study.study import Study


def main(study: Study) -> None:
    write_json(study.root / PICTURES, illustrate(study))


if __name__ == "__main__":
    run(main)
