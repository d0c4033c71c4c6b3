import pytest
from helpers import ROOT, small_params

from classicvision.core.errors import InputError
from classicvision.study.checking import check_params
from classicvision.study.params_file import parse_yaml
from classicvision.training.experiment import Experiment


def experiment(**block):
    return {"experiments": {"x": {"features": "hog", "method": "svm"} | block}}


@pytest.mark.parametrize("path", [ROOT / "params.yaml", *ROOT.glob("studies/*.yaml")], ids=str)
def test_shipped_studies_are_valid(path):
    if "cnn" in path.name:
        pytest.importorskip("torch")
    assert check_params(parse_yaml(path.read_bytes())).experiments


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"experiment": {}}, "^experiment: unknown key.*Did you mean 'experiments'"),
        (experiment(c=1), r"^experiments.x.c: unknown key.*Choose from: .*C, kernel"),
        (experiment(C=[1, -1]), "^experiments.x.C: got -1; expected greater than 0"),
        (experiment(C=[]), "^experiments.x.C: the list is empty"),
        (experiment(C="1,5"), "^experiments.x.C: got '1,5'; expected a valid number"),
        (experiment(kernel="gauss"), "^experiments.x.kernel: .*'rbf'"),
        (experiment(method="svn"), "^experiments.x.method: .*Did you mean 'svm'"),
        (experiment(features="hgo"), "^experiments.x.features: .*Choose from: hog"),
        (experiment(per_class=0), "^experiments.x.per_class: got 0"),
        (experiment(method="kernel_ridge", mirror=True), "^experiments.x.mirror: .*'hog' need"),
        (experiment(method="kernel_ridge", weights=[1, 2]), "^experiments.x.weights: give one"),
        ({"features": {"a.b": {"method": "hog"}}}, "^features.a.b: a name is"),
        ({"features": {10: {"method": "hog"}}}, "^features.10: a name is"),
        ({"reductions": None}, r"^reductions: got None; expected keys and values, or \{\}"),
        ({"reductions": {"hog": {"features": "hog", "method": "pca"}}}, "another feature set"),
        (
            {"encodings": {"f": {"method": "fisher"}}},
            "^encodings.f: the key 'descriptor' is missing",
        ),
        ({"combinations": {"c": {"features": ["hog"]}}}, "^combinations.c.features: list two"),
        ({"curves": experiment(C=1)["experiments"]}, "^curves.x: give a list"),
        ({"dataset": {"name": "mnist", "path": "data/raw"}}, "^dataset.name: .*'cifar10'"),
    ],
)
def test_a_mistake_gets_its_path_and_the_choices(sections, message):
    with pytest.raises(InputError, match=message):
        check_params(small_params(**sections))


def test_yaml_means_what_it_means_to_dvc():
    assert parse_yaml(b"\xef\xbb\xbfa: 1e-4\r\nb: no") == {"a": 0.0001, "b": "no"}


def test_a_list_is_one_value_where_the_setting_takes_a_list():
    def candidates(weights):
        return Experiment("hog", "kernel_ridge", {"alpha": [1, 2], "weights": weights}).candidates()

    assert candidates([1, 3]) == [{"alpha": 1}, {"alpha": 2}]
    assert len(candidates([[1, 3], [1, 1]])) == 4


def test_absent_sections_are_empty():
    kept = {key: small_params()[key] for key in ("dataset", "features", "experiments")}
    params = check_params(kept)
    assert (list(params.feature_sets), params.curves, params.vocabulary.sizes) == (["hog"], {}, [])


def test_a_reduction_in_the_middle_of_a_long_combination_is_refused():
    sections = {
        "features": {name: {"method": "hog"} for name in ("hog", "b", "c", "d")},
        "reductions": {"pca": {"features": "hog", "method": "pca"}},
    }
    check_params(
        small_params(**sections, combinations={"x": {"features": ["hog", "b", "c", "d", "pca"]}})
    )
    with pytest.raises(InputError, match="move 'pca' to the first two or the last two"):
        check_params(
            small_params(
                **sections, combinations={"x": {"features": ["hog", "b", "pca", "c", "d"]}}
            )
        )
