"""What `params.yaml` asks for, as typed objects."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

from classicvision.core.errors import InputError
from classicvision.core.registry import build
from classicvision.datasets.base import DatasetSettings
from classicvision.export.graph import IMAGE_STEP
from classicvision.training.experiment import Experiment, Settings
from classicvision.training.selection import Selection

# The name under which the store keeps the whole vocabulary sweep. No feature set can have it.
SWEEP = "vocabulary@all"


@dataclass(frozen=True)
class Method:
    """A feature set that one method makes: from the images, or else from the set `source`."""

    family: str
    method: str
    settings: Settings
    source: str | None = None

    @classmethod
    def from_block(cls, family: str, block: Settings) -> Self:
        return cls(family, block["method"], _settings(block), block.get("features"))

    @property
    def sources(self) -> list[str]:
        return [self.source] if self.source else []

    def build(self) -> Any:
        return build(self.family, {"method": self.method, **self.settings})


@dataclass(frozen=True)
class Combination:
    features: list[str]
    weights: list[float] | None = None

    @property
    def sources(self) -> list[str]:
        return self.features


@dataclass(frozen=True)
class Vocabulary:
    """A sweep: a bag of words of each size, and an experiment for each with each classifier."""

    sizes: list[int] = field(default_factory=list)
    encoder: Settings = field(default_factory=dict)
    models: dict[str, Settings] = field(default_factory=dict)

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
    source: Settings

    @classmethod
    def from_source(cls, source: Settings) -> Self:
        """Absent sections are empty. `checking` words the mistakes that this fails on."""

        def section(name: str) -> Settings:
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

    def blocks(self, name: str) -> list[str]:
        """The sets that `name` puts side by side, through any nested combinations."""
        entry = self.feature_sets[name]
        if isinstance(entry, Method):
            return [name]
        return [block for member in entry.features for block in self.blocks(member)]

    def needed_for(self, names: Iterable[str], users: tuple[str, ...] = ()) -> list[str]:
        """Those feature sets and all that they are made from, each after its sources."""
        needed: list[str] = []
        for name in names:
            if name in users:
                circle = " → ".join([*users[users.index(name) :], name])
                raise InputError(f"A feature set cannot be made from itself: {circle}.")
            needed += [*self.needed_for(self.feature_sets[name].sources, (*users, name)), name]
        return list(dict.fromkeys(needed))

    def image_step(self, name: str) -> str:
        """The name of the step that reads the images for an extracted set."""
        side = self._finer_side(name)
        return f"{IMAGE_STEP}@{side}" if side else IMAGE_STEP

    def finer_images(self) -> dict[str, int]:
        """The steps that read the images at a higher resolution, and the side of each."""
        extracted = [name for name, entry in self.feature_sets.items() if not entry.sources]
        sides = sorted({side for side in map(self._finer_side, extracted) if side})
        return {f"{IMAGE_STEP}@{side}": side for side in sides}

    def _finer_side(self, name: str) -> int | None:
        """`max_side` is a budget, which an extractor may exceed. `size` holds for all of them."""
        side = None if self.dataset.size else self.method(name).build().resolution
        return side if side and side > self.dataset.max_side else None


FAMILY_OF_SECTION = {"features": "features", "encodings": "encoders", "reductions": "reduction"}


def _settings(block: Settings) -> Settings:
    return {key: value for key, value in block.items() if key not in ("method", "features")}
