"""The paths that `dvc.yaml` names, relative to a study's folder."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# A wheel carries the pipeline's files inside the package; a checkout has them beside it.
BUNDLE = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parent

PARAMS = Path("params.yaml")
VERSION = Path("classicvision-version.txt")
CHECKED = Path("data/checked")
RAW = Path("data/raw")
IMAGES = Path("data/images")
SPLIT = Path("data/split.npz")
VOCABULARY = Path("data/vocabulary")
HISTOGRAMS, COLUMNS = "histograms.npy", "columns.json"  # in VOCABULARY
FEATURES = Path("data/features")
STEPS = Path("data/steps")
MODELS = Path("data/models")
PREDICTIONS = Path("data/predictions")
CONFUSION = Path("data/confusion")
DETAILS = Path("data/details")
CURVES = Path("data/details/curves")
PICTURES = Path("data/pictures.json")
PAGE = Path("data/report.html")
METRICS = Path("metrics")
REPORTS = Path("reports")

# The name of the step that resizes images, and of the input to every extractor.
IMAGE_STEP = "images"
