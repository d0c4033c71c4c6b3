"""Reads `params.yaml`, with the YAML library and version that DVC uses, into typed objects."""

from dataclasses import dataclass, field
from typing import Any, Self

from ruamel.yaml import YAML, YAMLError

from classicvision.core.errors import InputError
from classicvision.core.registry import build
from classicvision.datasets.base import DatasetSettings
from classicvision.study.layout import PARAMS
from classicvision.training.experiment import Experiment
from classicvision.training.selection import Selection

Block = dict[str, Any]


@dataclass(frozen=True)
class Method:
    """A feature set that one method makes: from the images, or else from the set `source`."""

    family: str
    method: str
    settings: Block
    source: str | None = None

    @classmethod
    def from_block(cls, family: str, block: Block) -> Self:
        return cls(family, block["method"], _settings(block), block.get("features"))

    def build(self) -> Any:
        return build(self.family, {"method": self.method, **self.settings})


@dataclass(frozen=True)
class Combination:
    features: list[str]
    weights: list[float] | None = None


@dataclass(frozen=True)
class Vocabulary:
    """A sweep: a bag of words of each size, and an experiment for each with each classifier."""

    sizes: list[int] = field(default_factory=list)
    encoder: Block = field(default_factory=dict)
    models: dict[str, Block] = field(default_factory=dict)

    def feature_sets(self) -> dict[str, Method]:
        return {
            f"bow{size}": Method("encoders", "bag_of_words", {"words": size, **self.encoder})
            for size in self.sizes
        }

    def experiments(self) -> dict[str, Experiment]:
        return {
            f"{features}_{method}": Experiment(features, method, settings)
            for features in self.feature_sets()
            for method, settings in self.models.items()
        }


@dataclass(frozen=True)
class Params:
    """`feature_sets` and `experiments` include the sweep's. `source` is the file as it was read."""

    dataset: DatasetSettings
    selection: Selection
    vocabulary: Vocabulary
    feature_sets: dict[str, Method | Combination]
    experiments: dict[str, Experiment]
    curves: dict[str, Experiment]
    published: dict[str, float]
    source: Block

    @classmethod
    def from_source(cls, source: Block) -> Self:
        """Absent sections are empty. `checking` words the mistakes that this fails on."""

        def section(name: str) -> Block:
            return source.get(name, {})

        def experiments(name: str) -> dict[str, Experiment]:
            return {
                key: Experiment(block["features"], block["method"], _settings(block))
                for key, block in section(name).items()
            }

        vocabulary = Vocabulary(**section("vocabulary"))
        feature_sets: dict[str, Method | Combination] = {**vocabulary.feature_sets()}
        for name, family in FAMILY_OF_SECTION.items():
            for key, block in section(name).items():
                feature_sets[key] = Method.from_block(family, block)
        for key, block in section("combinations").items():
            feature_sets[key] = Combination(**block)
        return cls(
            dataset=DatasetSettings(**source["dataset"]),
            selection=Selection(**section("selection")),
            vocabulary=vocabulary,
            feature_sets=feature_sets,
            experiments=experiments("experiments") | vocabulary.experiments(),
            curves=experiments("curves"),
            published=section("published"),
            source=source,
        )

    def method(self, name: str) -> Method:
        entry = self.feature_sets[name]
        assert isinstance(entry, Method)
        return entry

    def parts(self, name: str) -> list[str]:
        """The sets that `name` puts side by side, through any nested combinations."""
        entry = self.feature_sets[name]
        if isinstance(entry, Method):
            return [name]
        return [part for member in entry.features for part in self.parts(member)]


FAMILY_OF_SECTION = {"features": "features", "encodings": "encoders", "reductions": "reduction"}


def parse_yaml(content: bytes | str) -> Any:
    try:
        return YAML(typ="safe").load(content)
    except YAMLError as error:
        raise InputError(f"{PARAMS} is not valid YAML: {error}") from None


def _settings(block: Block) -> Block:
    return {key: value for key, value in block.items() if key not in ("method", "features")}
