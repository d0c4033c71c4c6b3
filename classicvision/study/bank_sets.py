"""Chooses the feature sets that suit a survey of the images. docs/bank.md gives the reasons."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.parallel import parallel_map
from classicvision.core.registry import build, is_method
from classicvision.descriptors.base import Descriptor, GridDescriptor
from classicvision.features.base import Extractor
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
COVARIANCE_WINDOWS = 1000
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
class BankEntry:
    """One feature set of the bank: its name, comment and block in `params.yaml`."""

    name: str
    about: str
    settings: Settings

    @property
    def is_encoding(self) -> bool:
        return is_method("encoders", self.settings["method"])

    @cached_property
    def extractor(self) -> Extractor:
        """Unfitted. It states the set's width and work."""
        return build("encoders" if self.is_encoding else "features", self.settings)

    @property
    def columns(self) -> int:
        width = self.extractor.output_width
        assert width is not None, "the bank gives every extractor its size"
        return width

    @property
    def row_bytes(self) -> int:
        return self.columns * np.dtype(self.extractor.precision).itemsize


class Bank:
    """Sizes each feature set to the images' side and number, and to what they show."""

    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.side = round(np.median([np.prod(image.shape[:2]) for image in survey.images]) ** 0.5)
        self.is_small = self.side <= SMALL_SIDE
        # Past the kernel's rows, the compact classifier still reads every image's features.
        rows = max(min(survey.development, MOST_KERNEL_ROWS), survey.development / 3)
        self.most_columns = MOST_VALUES / rows

    def feature_sets(self) -> list[BankEntry]:
        """The sets that apply and fit, the most widely useful first."""
        images = self.survey.images
        is_coloured = any(image.ndim == 3 and np.ptp(image, axis=2).max() > 8 for image in images)
        is_cut_out = np.mean([_is_cut_out(image) for image in images]) > 0.5
        is_striped = np.median([_striped_share_of_variance(image) for image in images]) > 0.7
        candidates = [
            self._patches(),
            self._sift_fisher(),
            self._patch_covariance() if self.is_small else None,
            self._filter_quantiles(),
            self._hog(),
            self._orientation_field(),
            self._fine_patches() if self.is_small and not is_coloured else None,
            self._colour_fisher(),
            self._sift_covariance(),
            self._levelled_quantiles() if is_striped and not self.is_small else None,
            self._colour_histogram() if is_coloured else None,
            None if self.is_small else self._colour_covariance(),
            None if self.is_small else self._centre_sift_fisher(),
            self._contour_fisher() if is_cut_out and not self.is_small else None,
        ]
        chosen: list[BankEntry] = []
        room = self.most_columns
        for candidate in filter(None, candidates):
            if candidate.columns <= room or not chosen:
                chosen.append(candidate)
                room -= candidate.columns
        return chosen

    def _patches(self) -> BankEntry:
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
        settings = {"method": "patches", "size": size, **layers, **views}
        return BankEntry("patches", "learned patterns, in layers", settings)

    def _patch_covariance(self) -> BankEntry:
        size = max(32, self.side)
        channels = 64 if self.most_columns >= FULL_COLUMNS else 48
        settings = {"method": "patch_covariance", "size": size, "atoms": [128]}
        settings |= {"channels": [channels], "views": ["mirrored"]}
        return BankEntry("patch_covariance", "which learned patterns occur together", settings)

    def _fine_patches(self) -> BankEntry:
        settings = {"method": "patches", "size": 32, "patch_sizes": [3], "atoms": [128]}
        settings |= {"grids": [8], "channels": [24]}
        return BankEntry("fine_patches", "the finest patterns, and where they are", settings)

    def _filter_quantiles(self) -> BankEntry:
        octaves = 3 if self.is_small else 4
        settings = {"method": "filter_quantiles", "octaves": octaves}
        about = "brightness, contrast and small defects"
        return BankEntry("filter_quantiles", about, settings)

    def _levelled_quantiles(self) -> BankEntry:
        settings = self._filter_quantiles().settings | {"level": True}
        about = "small defects between the stripes of a manufactured part"
        return BankEntry("levelled_quantiles", about, settings)

    def _hog(self) -> BankEntry:
        size = 64 if self.side >= 64 else 32
        settings = {"method": "hog", "size": size, "cell": size // 8}
        return BankEntry("hog", "where the edges are", settings)

    def _orientation_field(self) -> BankEntry:
        size = int(np.clip(self.side // 4 * 4, 32, 96))
        settings = {"method": "orientation_field", "size": size}
        return BankEntry("orientation_field", "fine detail, under any lighting", settings)

    def _colour_histogram(self) -> BankEntry:
        settings = {"method": "colour_histogram", "bins": 6}
        return BankEntry("colour_histogram", "the mix of colours", settings)

    def _sift_fisher(self) -> BankEntry | None:
        about = "upright local gradients, and where they are"
        settings = {"method": "fisher", "components": 32 if self.is_small else 48}
        settings["position"] = 2 if self.is_small else 1
        descriptor = self._sift("dense_sift", self.side, [2, 4], OCTAVES)
        if self.side < TINY_SIDE:
            # Differences between neighbouring pixels miss the finest gradients, unless enlarged.
            step = max(4, self._step(self.side, [2] * 4))
            descriptor |= {"bin_sizes": [3, 4, 6, 9], "scales": [2], "step": step}
            settings["temperature"] = 2
        return self._encoding("sift_fisher", about, settings, descriptor)

    def _sift_covariance(self) -> BankEntry | None:
        about = "how local gradients vary together, at any angle"
        settings = {"method": "covariance", "components": 40 if self.is_small else 64}
        descriptor = self._sift("oriented_sift", self.side, [4], HALF_OCTAVES)
        return self._encoding("sift_covariance", about, settings, descriptor)

    def _centre_sift_fisher(self) -> BankEntry | None:
        about = "local gradients in the middle, at any angle"
        settings = {"method": "fisher", "components": 48, "position": 0, "centre": CENTRE}
        descriptor = self._sift("oriented_sift", CENTRE * self.side, [4], HALF_OCTAVES)
        return self._encoding("centre_sift_fisher", about, settings, descriptor)

    def _colour_fisher(self) -> BankEntry | None:
        """In a small image, a patch is a part of the object, and its place and angle matter."""
        about = "local patterns with their colour, brightness and contrast"
        settings = {"method": "fisher", "components": 24, "position": 2 if self.is_small else 0}
        scales = [1, 0.5] if self.is_small else [1, 0.5, 0.35, 0.25]
        descriptor = {"method": "patch", "scales": scales, "oriented": not self.is_small}
        descriptor["step"] = self._step(self.side, scales)
        return self._encoding("colour_fisher", about, settings, descriptor)

    def _colour_covariance(self) -> BankEntry | None:
        about = "how neighbouring pixels vary together"
        step = self._step(self.side, OCTAVES, COVARIANCE_WINDOWS)
        descriptor = {"method": "patch", "scales": OCTAVES, "step": step}
        return self._encoding(
            "colour_covariance", about, {"method": "covariance", "components": 40}, descriptor
        )

    def _contour_fisher(self) -> BankEntry | None:
        about = "the shape of an object on a plain background"
        settings = {"method": "fisher", "components": 24, "position": 0}
        return self._encoding("contour_fisher", about, settings, {"method": "contour"}, share=0.5)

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
    ) -> BankEntry | None:
        """Complete an encoder's settings, unless the images are too flat or thin to learn it."""
        is_mixture = settings["method"] == "fisher"
        ample = MOST_GAUSSIANS * DESCRIPTORS_PER_GAUSSIAN if is_mixture else FEWEST_DESCRIPTORS
        available = self._count(build("descriptors", descriptor), settings.get("centre", 1), ample)
        if available < FEWEST_DESCRIPTORS:
            return None
        if is_mixture:
            affordable = share * MOST_GAUSSIANS * min(1, self.most_columns / FULL_COLUMNS)
            gaussians = int(max(2, min(affordable, available / DESCRIPTORS_PER_GAUSSIAN)))
            settings = settings | {"gaussians": gaussians, "saturate": True}
        settings = settings | {"samples": MOST_DESCRIPTORS, "descriptor": descriptor}
        return BankEntry(name, about, settings)

    def _count(self, descriptor: Descriptor, centre: float, ample: int) -> float:
        """The dictionary images' descriptors, or a lower bound on them if even that is ample."""
        parts = [central_part(image, centre) for image in self.survey.images[:COUNTED_IMAGES]]

        def total(count: Callable[[Array], float]) -> float:
            return float(np.quantile(parallel_map(count, parts), 0.25) * self.survey.dictionary)

        # Describing loads Numba, which would be a third of a small study's `init`.
        if isinstance(descriptor, GridDescriptor):
            least = total(lambda part: descriptor.count(part) * _textured_share(part) / 2)
            if least >= ample:
                return least
        return total(lambda part: len(descriptor.describe(part)[0]))


def _textured_share(image: Array) -> float:
    """The share of pixels with a gradient. A window that holds one is not flat."""
    grey = to_grey(image)
    return np.count_nonzero(grey[2:] != grey[:-2]) / grey.size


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
