"""The report, built in this process from small studies and used in a real browser."""

import re
import shutil
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from helpers import digit_images, noise, save_image
from ruamel.yaml import YAML
from sklearn.metrics import precision_recall_curve

from classicvision.core.files import read_json
from classicvision.core.spreadsheet import read_table
from classicvision.export.graph import run_steps
from classicvision.report import gallery
from classicvision.report.charts import BOTTOM, LEFT, RIGHT, TOP, chart
from classicvision.report.costs import model_bytes, operations
from classicvision.report.curves import precision_recall
from classicvision.report.explanations import nearest_training_images, occlusion_map
from classicvision.report.fitted import describe_model
from classicvision.report.markdown import rounded
from classicvision.study.study import Study

NAMES = ["<b>", "=1+1", "a|b", "007", "<!--<script>", "$x^$ ${y} {{z}} " + "long " * 12 + "end"]
MISLABELLED = "=1+1/<img src=x onerror=alert(1)>.png"


def run_stage(root, stage, *arguments):
    import_module(f"classicvision.stages.{stage}").main(Study(root), *arguments)


def build(root, **sections):
    """Runs every stage of a study of the folder `images`."""
    dataset = {"name": "folder", "path": "images", "size": 16}
    params = sections | {"dataset": dataset | sections.get("dataset", {})}
    YAML().dump(params, root / "params.yaml")
    run_stage(root, "prepare")
    run_stage(root, "bank")
    for stage, section in (("experiment", "experiments"), ("curve", "curves")):
        for name in sections.get(section, {}):
            run_stage(root, stage, name)
    run_stage(root, "conclude")
    return root


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    """Noisy digits with awkward names, one of them filed under the wrong class."""
    root = tmp_path_factory.mktemp("digits")
    for number, (image, label) in enumerate(zip(*digit_images(700), strict=True)):
        if label < len(NAMES):
            path = MISLABELLED if number == 10 else f"{NAMES[label]}/{number}.png"
            spoilt = image if number == 10 else image // 2 + noise(number, (8, 8)) // 2
            save_image(root / "images" / path, spoilt)
    return build(
        root,
        dataset={"folds": 3, "group_copies": False},
        selection={"recall": {"a|b": 0.9}},
        features={"hog": {"method": "hog", "cell": 4}, "grey": {"method": "pixels", "size": 8}},
        reductions={"plane": {"features": "grey", "method": "lda"}},
        combinations={"both": {"features": ["hog", "grey"]}},
        experiments={
            "majority": {"features": "grey", "method": "majority"},
            "summed": {"features": "both", "method": "kernel_sum"},
            "twin": {"features": "both", "method": "kernel_sum"},
            "near": {"features": "plane", "method": "knn", "k": [1, 2]},
        },
        curves={"neighbours": {"features": "grey", "method": "knn", "k": [1, 5, 50]}},
        published={"near": 0.5},
    )


def visit(page, root, width=1280, scheme="light", fragment=""):
    """Returns a list that gathers every request and complaint after the page's own loading."""
    address, events = (root / "data/report.html").as_uri(), []
    page.on("request", lambda r: r.url.startswith((address, "data:")) or events.append(r.url))
    page.on("console", lambda message: events.append(message.text))
    page.set_viewport_size({"width": width, "height": 700})
    page.emulate_media(color_scheme=scheme)
    page.goto("about:blank")
    page.goto(address + fragment)
    return events


def brightness(page, name):
    colour = page.evaluate(f"getComputedStyle(document.body).{name}")
    return np.mean([int(value) for value in re.findall(r"\d+", colour)])


def assert_fits(page, width):
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    page.locator(".experiment").last.locator(".matrix table").wait_for()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.evaluate("() => Promise.all([...document.images].map(image => image.decode()))")


def test_from_the_leaderboard_to_a_confusions_images(digits, page):
    predictions = read_table(digits / "data/predictions/near.csv")
    for width, scheme in ((1280, "light"), (1280, "dark"), (375, "light"), (375, "dark")):
        events = visit(page, digits, width, scheme)
        contrast = brightness(page, "backgroundColor") - brightness(page, "color")
        assert contrast * (1 if scheme == "light" else -1) > 150

        page.locator("#leaderboard").get_by_role("link", name="near").click()
        assert 0 <= page.locator("#near summary").bounding_box()["y"] < 30
        cell = page.locator("#near .matrix button").first
        title = cell.get_attribute("title")
        actual, predicted = re.match("Labelled (.*), predicted (.*):", title).groups()
        cell.click()
        ids = [p["id"] for p in predictions if (p["actual"], p["predicted"]) == (actual, predicted)]
        assert sorted(page.locator("dialog .id").all_inner_texts()) == sorted(ids) != []
        card = page.locator("dialog .card").first
        assert f"Labelled {actual}. Predicted {predicted}, " in card.text_content()
        assert "most probable class is " in card.text_content()
        assert card.locator(".nearest img").count() == 3
        box = card.bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= width
        page.get_by_role("button", name="Close").click()

        assert_fits(page, width)
        assert events == page.errors == []


def test_what_the_page_says(digits, page):
    events = visit(page, digits, fragment="#summed")

    def column(number):
        return page.locator(f"#leaderboard td:nth-child({number})").all_inner_texts()

    assert column(1) == ["summed", "twin", "near", "majority"]
    assert [cell.startswith("≈") for cell in column(2)][::3] == [False, False]
    assert column(2)[1].startswith("≈")
    page.get_by_role("button", name="Size").click()
    assert column(1)[2:] == ["near", "majority"]
    page.get_by_role("button", name="Size").click()
    assert column(1)[:2] == ["majority", "near"]
    page.get_by_role("button", name="Published").click()
    assert column(1)[0] == "near"

    best = page.locator("#summed")
    chain = ["images", "hog", "grey", "both", "classifier"]
    assert best.locator(".chain dt").all_inner_texts() == chain
    assert re.search(r"k: [12]\b", page.locator("#near .chain").text_content())
    weights = best.locator(".weights td:nth-child(2)").all_inner_texts()
    assert sum(map(float, weights)) == pytest.approx(100, abs=0.02)
    assert best.locator(".thresholds td").all_inner_texts()[:2] == ["a|b", "90.00"]
    assert best.locator(".chart").count() == 2
    assert best.get_by_alt_text("The regions that decided").count() > 0
    assert page.locator(".caution").count() == 0

    assert set(best.locator(".matrix thead th").all_text_contents()) == set(NAMES)
    assert set(best.locator(".classes td:first-child").all_text_contents()) == set(NAMES)
    suspects = page.locator(".suspects .id").all_inner_texts()
    assert suspects[0] == read_table(digits / "data/review/labels.csv")[0]["id"]
    assert MISLABELLED in suspects
    assert events == page.errors == []


def test_a_mistake_says_when_a_threshold_decided_it(digits, page):
    visit(page, digits)
    [row] = read_json(digits / "data/details/summed.json")["thresholds"]
    classes, threshold = Study(digits).split.classes.tolist(), row["threshold"]

    def card(score, rival_score):
        image = page.evaluate("Object.keys(images)[0]")
        mistake = [image, classes.index("a|b"), score, classes.index("007"), rival_score]
        return page.evaluate("one => cards('summed', [one]).textContent", mistake)

    assert "reaches that class's threshold" in card(threshold, 0.999)
    assert "The most probable class is 007" in card(threshold, 0.999)
    assert "threshold" not in card(threshold - 0.01, 0.999)
    plain = "Predicted a|b, with a probability of 96%.The next most probable class is 007, at 0.4%."
    assert plain in card(0.96, 0.004)


def test_the_page_is_the_same_every_time_and_can_do_without_models(digits, tmp_path):
    root = Path(shutil.copytree(digits, tmp_path / "study"))
    run_stage(root, "report")
    assert (root / "data/report.html").read_bytes() == (digits / "data/report.html").read_bytes()
    for folder in ("models", "features", "steps"):
        shutil.rmtree(root / "data" / folder)
    run_stage(root, "report")
    assert "Some models were not at hand" in (root / "data/report.html").read_text("utf-8")


def test_many_classes_and_a_misleading_split(tmp_path, page, monkeypatch):
    """Each class's training images are alike, and its test image is like nothing."""
    for label in range(120):
        name, look = f"class number {label}", noise(label, (8, 8)) // 2
        for copy in range(3):
            image = look + noise([label, copy], (8, 8)) // 2
            save_image(tmp_path / f"images/train/{name}/{label}-{copy}.png", image)
        save_image(tmp_path / f"images/test/{name}/{label}.png", noise([label, 9], (8, 8)))
    shutil.copy(tmp_path / f"images/train/{name}/119-0.png", tmp_path / f"images/test/{name}/a.png")
    monkeypatch.setattr(gallery, "BEST_IMAGES", 20)
    build(
        tmp_path,
        dataset={"size": 8},
        selection={"metric": "balanced_accuracy"},
        features={"grey": {"method": "pixels"}},
        experiments={"near": {"features": "grey", "method": "knn", "k": 1}},
    )
    events = visit(page, tmp_path, 375)
    for text in ((tmp_path / "reports/leaderboard.md").read_text("utf-8"), page.inner_text("body")):
        assert "differ by more than noise for near" in text
        assert "1 group(s) or copied picture(s) on both sides" in text
    assert_fits(page, 375)
    page.locator(".matrix tbody tr").last.locator("td").last.scroll_into_view_if_needed()
    assert 0 <= page.locator(".matrix tbody th").last.bounding_box()["x"] < 100
    assert page.evaluate("gallery.experiments.near.mistakes.length") == 20
    assert events == page.errors == []


def test_the_nearest_images_are_the_nearest_training_images(digits):
    study = Study(digits)
    rows = np.arange(len(study.split.labels))[study.split.test]
    nearest, searched = nearest_training_images(study, "near", describe_model(study, "near"), rows)
    points = study.workspace.features("plane").read(slice(None))
    distances = np.linalg.norm(points[rows, None] - points[study.split.development], axis=2)
    assert searched == distances.shape[1]
    np.testing.assert_array_equal(nearest, distances.argsort(axis=1)[:, :3])


def test_the_map_finds_the_region_that_decides(tmp_path):
    for number in range(40):
        image = noise(number, (16, 16)) // 4
        image[:4, -4:] += np.uint8(190 * (number % 2))
        save_image(tmp_path / f"images/{number % 2}/{number}.png", image)
    experiments = {"ridge": {"features": "grey", "method": "kernel_ridge", "kernel": "linear"}}
    build(
        tmp_path,
        dataset={"group_copies": False},
        features={"grey": {"method": "pixels"}},
        experiments=experiments,
    )
    heat = occlusion_map(Study(tmp_path).model("ridge"), {"images": image}, predicted=1, actual=0)
    assert heat[0, -1] == 1
    assert heat[3:].max() < 0.1 > heat[:, :2].max()


def test_costs(digits, tmp_path):
    model, image = Study(digits).model("summed"), np.zeros((16, 16), np.uint8)
    model.save(tmp_path / "model")
    assert 0 < (tmp_path / "model").stat().st_size - model_bytes(model) < 20_000
    # A kernel compares each feature with that of every training image.
    comparisons = run_steps(model.steps, [image]).size * len(Study(digits).split.folds)
    assert comparisons < operations(model, image) < 2 * comparisons
    assert [rounded(n, "B") for n in (0, 999, 12_345, 1_250_001)] == [
        "0 B",
        "1 kB",
        "12 kB",
        "1.3 MB",
    ]


def test_precision_and_recall_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    positive = rng.random(200) < 0.3
    scores = (rng.random(200) + positive / 3).round(1)
    expected = np.array(precision_recall_curve(positive, scores)[:2])[:, -2::-1]
    np.testing.assert_allclose(precision_recall(scores, positive), expected)


@pytest.mark.parametrize("xs", [[3], [0, 0.3], [-5.5, 7], [1e-4, 30], ["rbf", None], [[1], [2]]])
def test_a_chart_keeps_its_points_in_its_frame(xs):
    [series] = chart({"a": (xs, [99.5] * len(xs))}, "x", "y")["series"]
    points = np.array([point.split() for point in series["points"]], float)
    assert np.all((points >= [LEFT, TOP]) & (points <= [RIGHT, BOTTOM]))
    assert np.all(np.diff(points[:, 0]) > 0)
