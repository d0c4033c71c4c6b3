"""`review`, `illustrate` and `report` in one process."""

from functools import partial

from classicvision.core.parallel import side_by_side
from classicvision.study.running import run
from classicvision.study.study import Study

from . import illustrate, report, review


def main(study: Study) -> None:
    side_by_side([partial(review.main, study), partial(illustrate.main, study)])
    report.main(study)


if __name__ == "__main__":
    run(main)
