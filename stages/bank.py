"""Makes every feature set of a study of the user's own images, and its novelty detector."""

from functools import partial

from classicvision.core.parallel import side_by_side
from classicvision.study.running import run
from classicvision.study.study import Study
from classicvision.workflow.features import make_features

from . import novelty


def main(study: Study) -> None:
    params = study.params
    features = partial(make_features, study.workspace, params, params.feature_sets, study.store)
    side_by_side([features, partial(novelty.main, study)])


if __name__ == "__main__":
    run(main)
