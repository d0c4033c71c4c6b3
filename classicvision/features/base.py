"""What every extractor shares: chunks on all cores, a common image size, and views."""

from collections.abc import Iterator, Sequence
from math import prod
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array, Count, Fraction, Transformer, estimator
from classicvision.core.operations import learned_values, pixel_operations
from classicvision.core.parallel import chunks, parallel_stream
from classicvision.images.arrays import (
    CentralParts,
    Images,
    central_part,
    check_image,
    resize,
    with_channels,
)
from classicvision.images.views import AllViews, ViewKind, mirrored, view_count, views_of
from classicvision.numerics.linalg import interleave

if TYPE_CHECKING:
    from sklearn.utils import Tags

CHUNK_PIXELS = 2**18
# A few images are still cut into this many chunks. BLAS rounds by a chunk's size, so that must not
# depend on the number of cores.
LEAST_CHUNKS = 16
MEASURED_IMAGES = 16


@estimator
class Extractor(Transformer):
    """Turns images into a float32 matrix of shape (images, features).

    A subclass writes `_extract`, and `_fit` if it learns. It may also state its width in `_width`
    and its work in `_operations`. The width that a subclass documents is that of one view: `mirror`
    doubles it, and views that are kept apart multiply it.

    Parameters
    ----------
    mirror : bool, default=False
        Each feature becomes two columns: its sum with, and its difference from, the mirrored
        image's. A classifier can then be made blind to mirroring.
    centre : float, default=1.0
        Only this share of an image's height and width, around its middle, is looked at.
    views : sequence of {"mirrored", "turned", "shifted", "zoomed"}, default=()
        The image is also described in every combination of these views. In that order, they
        multiply the work by 2, 4, 5 and 3.
    average_views : bool, default=True
        Average the views' features, which makes them blind to those changes. Otherwise they are
        kept apart, one view's columns after another's.
    fit_views : sequence of {"mirrored", "turned", "shifted", "zoomed"}, default=()
        Learn from these views of the training images too, which helps when there are few.

    Attributes
    ----------
    n_features_out_ : int
        The number of columns.

    See Also
    --------
    FixedSizeExtractor : For methods that need images of one shape.
    classicvision.encoders.base.Encoder : For methods that summarise local descriptors.
    """

    # The narrowest type in which features can be stored without harm.
    precision: ClassVar[type[np.floating]] = np.float32

    mirror: bool = False
    centre: Fraction = 1.0
    views: Sequence[ViewKind] = ()
    average_views: bool = True
    fit_views: Sequence[ViewKind] = ()

    @property
    def resolution(self) -> int | None:
        """The longer side of the images that it needs, in pixels, or None if any size will do.

        A study that shrinks its images to less than this decodes them again for this extractor.
        """
        return None

    def fit(self, X: Images, y: Any = None) -> Self:
        """Learn from the images, if the method has anything to learn.

        Parameters
        ----------
        X : sequence of ndarray
            uint8 images, each of shape (height, width) or (height, width, 3).
        y : None
            Ignored.

        Returns
        -------
        self
        """
        self.check_settings()
        if len(X) == 0:
            raise InputError("There are no images to fit on.")
        images = CentralParts(X, self.centre)
        self._fit(AllViews(images, self.fit_views))
        self.n_features_out_ = self._describe([images[0]]).shape[1]
        return self

    def transform(self, X: Images) -> Array:
        """Describe each image.

        Parameters
        ----------
        X : sequence of ndarray
            uint8 images, each of shape (height, width) or (height, width, 3).

        Returns
        -------
        ndarray of shape (n_images, n_features_out_)
        """
        self._check_fitted()
        features = np.empty((len(X), self.n_features_out_), np.float32)
        done = 0
        for part in self.stream(X):
            features[done : done + len(part)] = part
            done += len(part)
        return features

    def stream(self, X: Images, label: str | None = None) -> Iterator[Array]:
        """Yield the rows of `transform`, a few at a time."""
        pixels = max(
            (prod(check_image(image).shape[:2]) for image in X[:MEASURED_IMAGES]), default=1
        )
        size = min(CHUNK_PIXELS // pixels, len(X) // LEAST_CHUNKS)
        return parallel_stream(
            lambda images: self._describe([central_part(image, self.centre) for image in images]),
            [X[rows] for rows in chunks(len(X), size)],
            label,
            portable=True,
        )

    def describe_each(self, X: Images) -> Array:
        """As `transform`, on one thread, but no row's last bits depend on the other images."""
        rows = [self._describe([central_part(image, self.centre)]) for image in X]
        return np.vstack(rows, dtype=np.float32)

    @property
    def output_width(self) -> int | None:
        """The number of columns, or None if only fitting can tell."""
        if self.__sklearn_is_fitted__():
            return self.n_features_out_
        if (width := self._width()) is None:
            return None
        views_apart = 1 if self.average_views else view_count(self.views)
        return width * views_apart * (2 if self.mirror else 1)

    @property
    def passes(self) -> int:
        """How many times the method runs for one image: once for each view and mirror image."""
        return view_count(self.views) * (2 if self.mirror else 1)

    def operations(self, image: Array) -> int:
        """Count roughly the multiply-adds that describing an image takes, over all passes.

        The settings are enough for this, except in a pretrained network, which must be fitted.

        Parameters
        ----------
        image : ndarray of shape (height, width) or (height, width, 3)
            An image like those that `transform` will get.

        Returns
        -------
        int
        """
        return self.passes * self._operations(central_part(image, self.centre))

    def _describe(self, images: list[Array]) -> Array:
        plain = self._extract_views(images)
        if not self.mirror:
            return plain
        reflected = self._extract_views([mirrored(image) for image in images])
        return interleave(plain + reflected, plain - reflected) / 2

    def _extract_views(self, images: list[Array]) -> Array:
        if not self.views:
            return self._extract(images)
        views = [view for image in images for view in views_of(image, self.views)]
        features = self._extract(views)
        features = features.reshape(len(images), -1, features.shape[1])
        return features.mean(axis=1) if self.average_views else features.reshape(len(images), -1)

    def _fit(self, images: Images) -> None:
        """Learn from the training images, if the method has anything to learn."""

    def _extract(self, images: list[Array]) -> Array:
        """Return one row for each image. Views, `mirror` and `centre` are already applied."""
        raise NotImplementedError

    def _width(self) -> int | None:
        """The length of a row of `_extract`, if the settings decide it."""
        return None

    def _operations(self, image: Array) -> int:
        """The multiply-adds of one pass. By default, a filtering and each learned number once."""
        return pixel_operations(self._seen_shape(image)) + learned_values(self)

    def _seen_shape(self, image: Array) -> tuple[int, ...]:
        """The height and width at which the method works on this image."""
        return image.shape[:2]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags


@estimator
class FixedSizeExtractor(Extractor):
    """An extractor that first stretches every image to one shape.

    Parameters
    ----------
    size : int, optional
        The side of a square, in pixels. By default, images get the first training image's shape.
    mirror, centre, views, average_views, fit_views
        See `Extractor`.

    Attributes
    ----------
    shape_ : tuple of int
        That height and width.
    """

    size: Count | None = None

    @property
    def resolution(self) -> int | None:
        return round(self.size / self.centre) if self.size else None

    def _fit(self, images: Images) -> None:
        height, width = (self.size, self.size) if self.size else images[0].shape[:2]
        self.shape_ = (height, width)

    def _seen_shape(self, image: Array) -> tuple[int, ...]:
        if self.__sklearn_is_fitted__():
            return self.shape_
        return (self.size, self.size) if self.size else image.shape[:2]

    def _stack(self, images: list[Array], channels: Literal[1, 3]) -> Array:
        """Return an array of shape (images, height, width, channels)."""
        stack = np.stack([with_channels(resize(image, self.shape_), channels) for image in images])
        return stack.reshape(len(images), *self.shape_, channels)

    def _require_side(self, side: int, setting: str) -> None:
        if min(self.shape_) < side:
            raise InputError(
                f"The images are {self.shape_[1]}×{self.shape_[0]} pixels, but {setting} needs "
                f"{side} a side. Raise size or lower {setting}."
            )
