"""Fits one entry of `features` on the dictionary images, and applies it to all images."""

from classicvision.study.extracted import extract_feature_set
from classicvision.study.running import run
from classicvision.study.study import Study


def main(study: Study, name: str) -> None:
    extract_feature_set(study.root, name, study.params.method(name).build())


if __name__ == "__main__":
    run(main)
