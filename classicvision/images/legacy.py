"""How models of formats 1 to 3 read images. They must see a file as they did in training.

They apply no colour profile, take every alpha for opacity, read a film's first frame, and take a
TIFF's grey pages for channels, whatever its axes are. Never improve this file.
"""

from dataclasses import replace
from typing import IO, Any

import numpy as np
from PIL import Image

from classicvision.core.estimator import Array
from classicvision.images.decoding import decode_source, open_image, read_frame, read_image
from classicvision.images.raster import Raster, check_size, is_tiff
from classicvision.images.sources import ImageSource


def read_legacy_raster(source: ImageSource, at_least: int | None, full_depth: bool) -> Raster:
    """Without `full_depth`, as in format 1, Pillow reads one page, and 8 bits of each colour."""

    def from_file(file: IO[bytes]) -> Raster:
        if full_depth and is_tiff(file) and (raster := _read_pages(file)):
            return raster
        # Given a turned TIFF by name, Pillow scrambles it. Format-1 models learned from that.
        by_name = not full_depth and is_tiff(file) and hasattr(file, "name")
        with Image.open(file.name, formats=["TIFF"]) if by_name else open_image(file) as image:
            check_size(image.width * image.height)
            if image.mode == "CMYK":
                image.info.pop("icc_profile", None)
            return read_image(image, file, at_least, full_depth)

    def from_pillow(image: Image.Image) -> Raster:
        return read_frame(image.convert("RGB") if image.mode == "CMYK" else image)

    return replace(decode_source(source, from_file, from_pillow), profile=None)


def legacy_scale(height: int, width: int, max_side: int) -> float:
    """The longer side is limited, however thin that leaves a strip."""
    return min(1.0, max_side / max(height, width))


def _read_pages(file: IO[bytes]) -> Raster | None:
    from tifffile import TiffFile

    from classicvision.images.tiff import as_raster, needs_pillow, refuse_if_cut

    with TiffFile(file, name="image") as tiff:
        first: Any = tiff.pages.first
        if needs_pillow(first):
            return None
        pages = [first]
        if first.samplesperpixel == 1:
            pages = [
                one for one in tiff.pages if (one.shape, one.dtype) == (first.shape, first.dtype)
            ]
        check_size(first.imagewidth * first.imagelength, first.size * len(pages))
        refuse_if_cut(tiff, pages)
        values = np.concatenate([_channels_last(page) for page in pages], axis=2)
        if tiff.is_shaped and first.imagewidth < min(len(pages), first.imagelength):
            values = values.transpose(2, 0, 1)
        return as_raster(values, first)


def _channels_last(page: Any) -> Array:
    planes = page.asarray(squeeze=False, maxworkers=1)
    height, width = planes.shape[2:4]
    return np.moveaxis(planes, (2, 3), (0, 1)).reshape(height, width, -1)
