"""Reads the TIFFs of microscopes, satellites and industrial cameras at their full depth."""

from typing import IO, Any

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array
from classicvision.images.raster import MAX_PIXELS, TOO_LARGE, Raster, upright, white_of

GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)


def read_tiff(file: IO[bytes]) -> Raster | None:
    """Return the picture, or None if its colours need converting, as a palette's or CMYK's do."""
    with TiffFile(file, name="image") as tiff:
        first: Any = tiff.pages.first
        if first.photometric not in (*GREY, PHOTOMETRIC.RGB):
            return None
        if first.compression == COMPRESSION.OJPEG or first.dtype.kind == "c":
            return None
        pages = _channel_pages(tiff)
        area = first.imagewidth * first.imagelength
        if area > MAX_PIXELS or first.size * len(pages) > 4 * MAX_PIXELS:
            raise InputError(TOO_LARGE)
        values = np.concatenate([_channels_last(page) for page in pages], axis=2)
        if _has_a_page_per_row(tiff, len(pages)):
            values = values.transpose(2, 0, 1)
        values = upright(values, first.tags.valueof("Orientation"))

    white = 2**first.bitspersample - 1 if values.dtype.kind == "u" else white_of(values.dtype)
    extra = first.extrasamples[-1] if first.extrasamples and first.samplesperpixel > 1 else None
    has_alpha = extra in (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
    colours = values[..., :-1] if has_alpha else values
    if extra == EXTRASAMPLE.ASSOCALPHA:
        opacity = np.maximum(values[..., -1:] / white, 1e-9)
        colours[:] = np.minimum(colours / opacity, white)
    if first.photometric == PHOTOMETRIC.MINISWHITE:
        colours[:] = white - colours
    return Raster(values, white, has_alpha)


def _channel_pages(tiff: TiffFile) -> list[Any]:
    """Grey pages like the first are channels. Others are previews, masks or further pictures."""
    first = tiff.pages.first
    if first.samplesperpixel > 1:
        return [first]
    return [page for page in tiff.pages if (page.shape, page.dtype) == (first.shape, first.dtype)]


def _has_a_page_per_row(tiff: TiffFile, pages: int) -> bool:
    """Whether this is what `tifffile.imwrite` makes of an array of (height, width, bands)."""
    first = tiff.pages.first
    return tiff.is_shaped and first.imagewidth < min(pages, first.imagelength)


def _channels_last(page: Any) -> Array:
    planes = page.asarray(squeeze=False, maxworkers=1)
    height, width = planes.shape[2:4]
    return np.moveaxis(planes, (2, 3), (0, 1)).reshape(height, width, -1)
