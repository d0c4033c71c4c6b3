"""Raw pixels."""

import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array, Count, estimator
from classicvision.features.base import FixedSizeExtractor
from classicvision.images.arrays import Images


@estimator
class Pixels(FixedSizeExtractor):
    """The pixels themselves, from 0 to 1.

    The output has one column for each pixel, or three with `colour`.

    Parameters
    ----------
    colour : bool, default=True
        Keep three channels, not one.
    patch : int, optional
        List one square of this side after another. By default, pixels are listed row by row.
    size
        See `FixedSizeExtractor`.
    mirror, centre, views, average_views, fit_views
        See `Extractor`.

    See Also
    --------
    classicvision.reduction.PCA : Shortens these long rows.

    Examples
    --------
    >>> Pixels(colour=False).fit_transform([255 * np.eye(2, dtype=np.uint8)]).tolist()
    [[1.0, 0.0, 0.0, 1.0]]
    """

    precision = np.float16

    colour: bool = True
    patch: Count | None = None

    def _fit(self, images: Images) -> None:
        super()._fit(images)
        if self.patch and any(side % self.patch for side in self.shape_):
            raise InputError(
                f"patch {self.patch} does not divide the images' {self.shape_[1]}×{self.shape_[0]} "
                "pixels. Set size to a multiple of it."
            )

    def _width(self) -> int | None:
        return self.size**2 * (3 if self.colour else 1) if self.size else None

    def _extract(self, images: list[Array]) -> Array:
        stack = self._stack(images, 3 if self.colour else 1)
        if side := self.patch:
            rows, columns = self.shape_[0] // side, self.shape_[1] // side
            # Split y and x into a square's index and the place within it, then put the two
            # indices first, so that each square's pixels lie together.
            stack = stack.reshape(len(images), rows, side, columns, side, -1).swapaxes(2, 3)
        return stack.reshape(len(images), -1) / np.float32(255)
