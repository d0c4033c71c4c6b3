"""Chooses the feature sets that suit a survey of the images. docs/bank.md gives the reasons."""

from dataclasses import dataclass, replace

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.parallel import parallel_map
from classicvision.core.registry import build, is_method, method_class
from classicvision.images.arrays import border_pixels, central_part, to_grey
from classicvision.study.survey import Survey
from classicvision.training.experiment import Settings

# The kernel matrix of this many images takes 4 GB. Past it, only part of each class is used.
MOST_KERNEL_ROWS = 64_000
# Images × columns. The kernel sum then holds under 3 GB of features.
MOST_VALUES = 5.5e8
# Each kind of local descriptor is taken at about this many places: in one image, and in all.
IMAGE_WINDOWS, ALL_WINDOWS = 3200, 3e7
# The covariance of a few components settles with fewer.
GRAIN_WINDOWS = 1000
SMALL_SIDE, TINY_SIDE = 64, 48
CENTRE = 0.6
OCTAVES, HALF_OCTAVES = [1, 0.5, 0.25], [1, 0.7, 0.5, 0.35, 0.25]
MOST_GAUSSIANS, DESCRIPTORS_PER_GAUSSIAN = 64, 50
FEWEST_DESCRIPTORS, MOST_DESCRIPTORS = 400, 30_000
COUNTED_IMAGES = 16
AMPLE_DICTIONARY = 32
# About the width of the whole bank, with the most Gaussians.
FULL_COLUMNS = 24_000


@dataclass(frozen=True)
class FeatureSet:
    """A block of `params.yaml`, its width, and about the CPU time that one image takes."""

    name: str
    about: str
    settings: Settings
    columns: int
    milliseconds: float

    @property
    def is_encoding(self) -> bool:
        return is_method("encoders", self.settings["method"])

    @property
    def row_bytes(self) -> int:
        family = "encoders" if self.is_encoding else "features"
        precision = method_class(family, self.settings["method"]).precision
        return self.columns * np.dtype(precision).itemsize


class Bank:
    """Sizes each feature set to the images' side and number, and to what they show."""

    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.side = round(np.median([np.prod(image.shape[:2]) for image in survey.images]) ** 0.5)
        self.is_small = self.side <= SMALL_SIDE
        # Past the kernel's rows, the compact classifier still reads every image's features.
        rows = max(min(survey.development, MOST_KERNEL_ROWS), survey.development / 3)
        self.most_columns = MOST_VALUES / rows

    def feature_sets(self) -> list[FeatureSet]:
        """The sets that apply and fit, the most widely useful first."""
        images = self.survey.images
        is_coloured = any(image.ndim == 3 and np.ptp(image, axis=2).max() > 8 for image in images)
        is_cut_out = np.mean([_is_cut_out(image) for image in images]) > 0.5
        is_striped = np.median([_striped_share_of_variance(image) for image in images]) > 0.7
        candidates = [
            self._patches(),
            self._gradients(),
            self._pairs() if self.is_small else None,
            self._quantiles(),
            self._layout(),
            self._relief(),
            self._strokes() if self.is_small and not is_coloured else None,
            self._spots(),
            self._texture(),
            self._flaws() if is_striped and not self.is_small else None,
            self._colours() if is_coloured else None,
            None if self.is_small else self._grain(),
            None if self.is_small else self._subject(),
            self._outline() if is_cut_out and not self.is_small else None,
        ]
        chosen: list[FeatureSet] = []
        room = self.most_columns
        for candidate in filter(None, candidates):
            if candidate.columns <= room or not chosen:
                chosen.append(candidate)
                room -= candidate.columns
        return chosen

    def _patches(self) -> FeatureSet:
        """The last layer has no more atoms and channels than the dictionary's images can fill."""
        dictionary = self.survey.dictionary
        views = {"views": ["mirrored"]}
        if dictionary < AMPLE_DICTIONARY and not self.is_small:
            views["fit_views"] = ["turned", "zoomed"]
            dictionary *= 4
        if self.is_small:
            size = max(32, self.side)
            plenty = 2 if self.survey.development > 10_000 else 1
            atoms = [128 * plenty, min(32 * dictionary, 1024 * plenty)]
            channels = [64, min(16 * dictionary, 192 * plenty)]
            layers = {"patch_sizes": [4, 2], "atoms": atoms, "grids": [10, 4], "channels": channels}
            milliseconds = plenty * (0.8 + size**2 / 3000)
        else:
            size = min(128, self.side)
            atoms = [64, 256, min(32 * dictionary, 512)]
            channels = [32, 96, min(6 * dictionary, 384)]
            grids = [size // 4 - 2, size // 12, 2]
            layers = {
                "patch_sizes": [5, 3, 2],
                "atoms": atoms,
                "grids": grids,
                "channels": channels,
            }
            milliseconds = size**2 / 2800
        settings = {"method": "patches", "size": size, **layers, **views}
        columns = layers["grids"][-1] ** 2 * channels[-1] // 2
        return FeatureSet("patches", "learned patterns, in layers", settings, columns, milliseconds)

    def _pairs(self) -> FeatureSet:
        size = max(32, self.side)
        channels = 64 if self.most_columns >= FULL_COLUMNS else 48
        settings = {"method": "patch_covariance", "size": size, "atoms": [128]}
        settings |= {"channels": [channels], "views": ["mirrored"]}
        about, columns = "which learned patterns occur together", (channels + 1) * (channels + 2)
        return FeatureSet("pairs", about, settings, columns, 0.7 + size**2 / 4000)

    def _strokes(self) -> FeatureSet:
        settings = {"method": "patches", "size": 32, "patch_sizes": [3], "atoms": [128]}
        settings |= {"grids": [8], "channels": [24]}
        return FeatureSet("strokes", "the finest patterns, and where they are", settings, 1536, 0.4)

    def _quantiles(self) -> FeatureSet:
        octaves = 3 if self.is_small else 4
        settings = {"method": "filter_quantiles", "octaves": octaves}
        about = "brightness, contrast and small defects"
        return FeatureSet(
            "quantiles", about, settings, 39 + 65 * octaves, 0.3 + self.side**2 / 22e3
        )

    def _flaws(self) -> FeatureSet:
        plain = self._quantiles()
        about = "small defects between the stripes of a manufactured part"
        return replace(plain, name="flaws", about=about, settings=plain.settings | {"level": True})

    def _layout(self) -> FeatureSet:
        size = 64 if self.side >= 64 else 32
        settings = {"method": "hog", "size": size, "cell": size // 8}
        return FeatureSet("hog", "where the edges are", settings, 1764, 0.3)

    def _relief(self) -> FeatureSet:
        size = int(np.clip(self.side // 4 * 4, 32, 96))
        settings = {"method": "orientation_field", "size": size}
        return FeatureSet("relief", "fine detail, under any lighting", settings, size**2 // 4, 0.5)

    def _colours(self) -> FeatureSet:
        settings = {"method": "colour_histogram", "bins": 6}
        return FeatureSet("colours", "the mix of colours", settings, 216, 0.3)

    def _gradients(self) -> FeatureSet | None:
        about = "upright local gradients, and where they are"
        settings = {"method": "fisher", "components": 32 if self.is_small else 48}
        settings["position"] = 2 if self.is_small else 1
        descriptor = self._sift("dense_sift", self.side, [2, 4], OCTAVES)
        if self.side < TINY_SIDE:
            # Differences between neighbouring pixels miss the finest gradients, unless enlarged.
            step = max(4, self._step(self.side, [2] * 4))
            descriptor |= {"bin_sizes": [3, 4, 6, 9], "scales": [2], "step": step}
            settings["temperature"] = 2
        return self._encoding("gradients", about, settings, descriptor)

    def _texture(self) -> FeatureSet | None:
        about = "how local gradients vary together, at any angle"
        settings = {"method": "covariance", "components": 40 if self.is_small else 64}
        descriptor = self._sift("oriented_sift", self.side, [4], HALF_OCTAVES)
        return self._encoding("texture", about, settings, descriptor)

    def _subject(self) -> FeatureSet | None:
        about = "local gradients in the middle, at any angle"
        settings = {"method": "fisher", "components": 48, "position": 0, "centre": CENTRE}
        descriptor = self._sift("oriented_sift", CENTRE * self.side, [4], HALF_OCTAVES)
        return self._encoding("subject", about, settings, descriptor)

    def _spots(self) -> FeatureSet | None:
        """In a small image, a patch is a part of the object, and its place and angle matter."""
        about = "local patterns with their colour, brightness and contrast"
        settings = {"method": "fisher", "components": 24, "position": 2 if self.is_small else 0}
        scales = [1, 0.5] if self.is_small else [1, 0.5, 0.35, 0.25]
        descriptor = {"method": "patch", "scales": scales, "oriented": not self.is_small}
        descriptor["step"] = self._step(self.side, scales)
        return self._encoding("spots", about, settings, descriptor)

    def _grain(self) -> FeatureSet | None:
        about = "how neighbouring pixels vary together"
        step = self._step(self.side, OCTAVES, GRAIN_WINDOWS)
        descriptor = {"method": "patch", "scales": OCTAVES, "step": step}
        return self._encoding(
            "grain", about, {"method": "covariance", "components": 40}, descriptor
        )

    def _outline(self) -> FeatureSet | None:
        about = "the shape of an object on a plain background"
        settings = {"method": "fisher", "components": 24, "position": 0}
        return self._encoding("outline", about, settings, {"method": "contour"}, share=0.5)

    def _sift(
        self, method: str, side: float, bin_sizes: list[int], scales: list[float]
    ) -> Settings:
        """A small image cannot spare pixels, so it gets more sizes of cell and fewer scales."""
        if self.is_small:
            bin_sizes = [2, 3, 4]
            scales = [1] if side < TINY_SIDE else [1, 0.5]
        step = max(2, self._step(side, scales * len(bin_sizes)))
        return {
            "method": method,
            "bin_sizes": bin_sizes,
            "scales": scales,
            "step": step,
            "root": True,
        }

    def _step(self, side: float, scales: list[float], most: int = IMAGE_WINDOWS) -> int:
        area = sum((side * scale) ** 2 for scale in scales)
        windows = min(most, ALL_WINDOWS / self.survey.total)
        return max(1, round((area / windows) ** 0.5))

    def _encoding(
        self, name: str, about: str, settings: Settings, descriptor: Settings, share: float = 1
    ) -> FeatureSet | None:
        """Complete an encoder's settings, unless the images are too flat or thin to learn it."""
        describe = build("descriptors", descriptor).describe
        parts = [central_part(image, settings.get("centre", 1)) for image in self.survey.images]
        counts = parallel_map(lambda part: len(describe(part)[0]), parts[:COUNTED_IMAGES])
        available = np.quantile(counts, 0.25) * self.survey.dictionary
        if available < FEWEST_DESCRIPTORS:
            return None
        components = settings["components"]
        columns = (components + 1) * (components + 2) // 2
        if settings["method"] == "fisher":
            affordable = share * MOST_GAUSSIANS * min(1, self.most_columns / FULL_COLUMNS)
            gaussians = int(max(2, min(affordable, available / DESCRIPTORS_PER_GAUSSIAN)))
            settings = settings | {"gaussians": gaussians, "saturate": True}
            columns = gaussians * (2 * components + (5 if settings["position"] else 1))
        settings = settings | {"samples": MOST_DESCRIPTORS, "descriptor": descriptor}
        return FeatureSet(name, about, settings, columns, 0.3 + float(np.mean(counts)) / 750)


def _is_cut_out(image: Array) -> bool:
    """Whether the border is plain, and its shade is a background and not just a thin frame."""
    grey = to_grey(image)
    is_plain = np.abs(grey - np.median(border_pixels(grey))) <= 16
    return bool(border_pixels(is_plain).mean() > 0.7 and is_plain.mean() > 0.15)


def _striped_share_of_variance(image: Array) -> float:
    """How much of the log brightness is explained by one value for each row and each column."""
    logarithm = np.log1p(to_grey(image), dtype=np.float64)
    explained = logarithm.mean(axis=0).var() + logarithm.mean(axis=1).var()
    return float(explained / (logarithm.var() + 1e-9))
