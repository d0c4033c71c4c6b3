"""Decodes small, plain PNG files with OpenCV. Pillow takes longer to open one than to decode it."""

import re
from typing import IO

import cv2
import numpy as np

from classicvision.images.raster import Raster

# Under 256 pixels a side, 8 bits deep, and grey or RGB.
HEADER = re.compile(rb"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0.\0\0\0.\x08[\0\2]", re.DOTALL)
HEADER_BYTES = 26
# Transparency, animation, a colour profile, and the places where an orientation can be.
CHUNKS_FOR_PILLOW = (b"tRNS", b"acTL", b"iCCP", b"eXIf", b"exif", b"xmp")


def read_small_png(file: IO[bytes]) -> Raster | None:
    """Return None for any other file, and for a damaged one."""
    header = file.read(HEADER_BYTES)
    content = header + file.read() if HEADER.match(header) else b""
    file.seek(0)
    if not content.endswith(b"IEND\xaeB`\x82") or any(one in content for one in CHUNKS_FOR_PILLOW):
        return None
    values = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    if values is None:
        return None
    return Raster.from_array(
        cv2.cvtColor(values, cv2.COLOR_BGR2RGB) if values.ndim == 3 else values
    )
