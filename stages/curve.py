"""Scores one entry of `curves` on the test images, at each value of its listed setting."""

from classicvision.core.files import write_json
from classicvision.study.layout import CURVES
from classicvision.study.running import run
from classicvision.study.study import Study
from classicvision.workflow.evaluation import trace_curve


def main(study: Study, name: str) -> None:
    points = trace_curve(study.workspace, study.params.curves[name], study.params.selection, name)
    write_json(study.root / CURVES / f"{name}.json", points)


if __name__ == "__main__":
    run(main)
