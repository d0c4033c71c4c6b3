"""`train` and `evaluate` in one process."""

from classicvision.study.running import run
from classicvision.study.study import Study

from . import evaluate, train


def main(study: Study, name: str) -> None:
    train.main(study, name)
    evaluate.main(study, name)


if __name__ == "__main__":
    run(main)
