"""Reads the TIFFs of microscopes, satellites and industrial cameras at their full depth."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from math import prod
from typing import IO, Any

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array
from classicvision.images.frames import Frames, chosen_frames, project
from classicvision.images.raster import Raster, check_size, is_preview, upright, white_of

GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
# tifffile's letters for channels, a pixel's samples and wavelengths; and for axes with no name.
CHANNEL_AXES, UNNAMED_AXES = "CSE", "IQ"
FRAME_AXES = {"Z": "a z-stack of {} slices", "T": "a time series of {} frames"}
# A colour map whose neighbouring entries differ by less than this share is a ramp.
RAMP_STEP = 0.03
OME_FILE = re.compile(r"<(?:\w+:)?UUID\b[^>]*>([^<]*)</(?:\w+:)?UUID>")


def read_tiff(file: IO[bytes], frames: Frames, chooses_channels: bool) -> Raster | None:
    """Return the picture, or None if it is one for Pillow, such as a palette's or CMYK's."""
    with _open(file) as tiff:
        series = [one for one in tiff.series if not _is_extra(one.keyframe)] or tiff.series
        main, page = series[0], series[0].keyframe
        alike = [one for one in series if (one.shape, one.dtype) == (main.shape, main.dtype)]
        if needs_pillow(page) and not _has_display_map(tiff, main):
            return None
        if _has_unlike_pages(series, alike):
            return None
        shape = (len(alike), *main.shape)
        axes = _named_axes(tiff, main, shape, frames is not None and not chooses_channels)
        frame_axes = [i for i, axis in enumerate(axes) if axis not in "YX" + CHANNEL_AXES]
        channel_axes = [i for i, axis in enumerate(axes) if axis in CHANNEL_AXES]
        counts = [shape[i] for i in frame_axes]
        chosen = chosen_frames(frames, counts, _describe(axes, shape, frame_axes))
        height, width = shape[axes.index("Y")], shape[axes.index("X")]
        check_size(height * width, prod(shape))

        refuse_if_cut(tiff, chain.from_iterable(alike))
        parts = [one.asarray(maxworkers=1).reshape(main.shape) for one in alike]
        stored = np.stack(parts) if len(parts) > 1 else parts[0][None]
        stored = stored.transpose(*frame_axes, axes.index("Y"), axes.index("X"), *channel_axes)
        pictures = (stored[np.unravel_index(number, counts)] for number in chosen)
        values = project(pictures, frames).reshape(height, width, -1)

        # The tags describe a page's samples, which the axes may call something else.
        are_samples = values.shape[2] == page.samplesperpixel
        names = {axes[i] for i in channel_axes if shape[i] > 1}
        raster = as_raster(values, page, are_samples and names == {"S"} and not chooses_channels)
        is_guess = "C" in axes and "C" not in main.axes
        profile = page.iccprofile if are_samples else None
        return replace(raster, profile=profile, may_be_frames=is_guess)


def needs_pillow(page: Any) -> bool:
    """Whether a page's values are not yet grey or RGB."""
    is_plain = page.photometric in (*GREY, PHOTOMETRIC.RGB)
    return not is_plain or page.compression == COMPRESSION.OJPEG or page.dtype.kind == "c"


def as_raster(values: Array, page: Any, may_have_alpha: bool = True) -> Raster:
    """Apply a page's tags to (height, width, channels), which may be overwritten."""
    values = upright(values, page.tags.valueof("Orientation"))
    white = 2**page.bitspersample - 1 if values.dtype.kind == "u" else white_of(values.dtype)
    has_extra = may_have_alpha and page.extrasamples and page.samplesperpixel > 1
    extra = page.extrasamples[-1] if has_extra else None
    has_alpha = extra in (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
    colours = values[..., :-1] if has_alpha else values
    if extra == EXTRASAMPLE.ASSOCALPHA:
        opacity = np.maximum(values[..., -1:] / white, 1e-9)
        colours[:] = np.minimum(colours / opacity, white)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        colours[:] = white - colours
    return Raster(values, white, has_alpha)


def refuse_if_cut(tiff: TiffFile, pages: Iterable[Any]) -> None:
    """tifffile would fill the missing pixels with zeros."""
    for page in filter(None, pages):
        lengths = page.databytecounts
        if page.keyframe.compression == COMPRESSION.NONE:
            # Some writers overstate the length of a plain strip.
            lengths = np.minimum(lengths, page.keyframe.nbytes)
        if np.any(np.add(page.dataoffsets, lengths) > tiff.filehandle.size):
            raise InputError("damaged or unreadable (the file is cut short)")


def _open(file: IO[bytes]) -> TiffFile:
    """Open this file alone. Some metadata would have tifffile look for others beside it."""
    flags: dict[str, Any] = {"name": "image", "is_mmstack": False, "is_ndtiff": False}
    tiff = TiffFile(file, **flags)
    description = tiff.ome_metadata or ""
    files = set(OME_FILE.findall(description))
    if not files:
        return tiff
    tiff.close()
    file.seek(0)
    if len(files) == 1:
        return TiffFile(file, omexml=OME_FILE.sub("", description), **flags)
    return TiffFile(file, is_ome=False, **flags)


def _is_extra(page: Any) -> bool:
    """Whether a page says that it is a preview, a level of a pyramid or a mask."""
    return bool(page.is_reduced or page.is_mask)


def _has_unlike_pages(series: Any, alike: list[Any]) -> bool:
    """Whether further pictures of other sizes follow, as in a scanned document."""
    if series[0].kind not in ("generic", "shaped") or len(series[0]) > 1:
        return False
    first, *others = ((one.keyframe.imagewidth, one.keyframe.imagelength) for one in series)
    return sum(not is_preview(size, first) for size in others) >= len(alike)


def _has_display_map(tiff: TiffFile, series: Any) -> bool:
    """Whether a microscope's palette only tints measured values for the screen."""
    page = series.keyframe
    if page.photometric != PHOTOMETRIC.PALETTE or not (tiff.is_imagej or tiff.is_ome):
        return False
    if "C" in series.axes or page.colormap is None:
        return True
    colours = page.colormap.astype(np.float64)
    steps = np.abs(np.diff(colours))
    return bool(steps.mean() <= RAMP_STEP * colours.max())


def _named_axes(tiff: TiffFile, series: Any, shape: tuple[int, ...], wants_frames: bool) -> str:
    """A letter for each axis of `shape`. The first axis counts the file's like series."""
    axes = ("R" if series.kind == "ome" else "I") + series.axes
    if "Y" not in axes or "X" not in axes:
        raise InputError(f"its axes, {series.axes}, have no Y and X; save it as a picture")
    long = [i for i, length in enumerate(shape) if length > 1 and axes[i] not in "YX"]
    unnamed = [i for i in long if axes[i] in UNNAMED_AXES]
    if not unnamed or len(unnamed) < len(long) or tiff.is_imagej:
        return axes
    if len(unnamed) > 1:
        raise InputError(
            f"it has the shape {series.shape}, and does not say which axis holds channels; save "
            "it with its axes named, as tifffile.imwrite does with metadata={'axes': 'ZCYX'}"
        )
    # Of an array of (height, width, bands), `tifffile.imwrite` makes a page for each row.
    has_a_page_per_row = axes == "IQYX" and shape[3] < min(shape[1:3])
    if has_a_page_per_row and (shape[3] <= 4 or not wants_frames):
        return "IYXC"
    # Plain grey pages may be either, so the settings decide.
    return axes if wants_frames else axes[: unnamed[0]] + "C" + axes[unnamed[0] + 1 :]


def _describe(axes: str, shape: tuple[int, ...], frame_axes: list[int]) -> str:
    kinds = (
        FRAME_AXES.get(axes[i], "a stack of {} pictures").format(shape[i])
        for i in frame_axes
        if shape[i] > 1
    )
    return ", each ".join(kinds)
