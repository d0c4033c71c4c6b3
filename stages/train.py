"""Chooses one experiment's settings on validation, and stores its classifier."""

from classicvision.study.running import run
from classicvision.study.study import Study
from classicvision.workflow.training import train


def main(study: Study, name: str) -> None:
    params = study.params
    study.save_trained(name, train(study.workspace, params.experiments[name], params.selection))


if __name__ == "__main__":
    run(main)
