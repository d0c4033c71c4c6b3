"""Makes one feature set, of any section of `params.yaml`."""

from classicvision.core.files import read_json, write_json
from classicvision.study.layout import DIGESTS
from classicvision.study.running import run
from classicvision.study.study import Study
from classicvision.workflow.feature_sets import ABOUT
from classicvision.workflow.features import make_features


def main(study: Study, name: str) -> None:
    make_features(study.workspace, study.params, [name], study.store)
    # dvc.yaml cannot list a combination's sets, so `combine` depends on this folder instead.
    if not study.params.feature_sets[name].sources:
        about = read_json(study.workspace.features_folder(name) / ABOUT)
        write_json(study.root / DIGESTS / f"{name}.json", about)


if __name__ == "__main__":
    run(main)
