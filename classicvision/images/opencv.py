"""Explains a clash between OpenCV's packages, which all install themselves as `cv2`."""

import cv2

from classicvision.core.errors import InputError


def require_opencv(name: str) -> None:
    """Raise `InputError` with the remedy if `cv2` lacks this class or function."""
    if not hasattr(cv2, name):
        raise InputError(
            f"cv2 has no {name}, so another OpenCV package has replaced the one that is needed. "
            "Run `pip uninstall opencv-python opencv-python-headless opencv-contrib-python "
            "opencv-contrib-python-headless`, then `pip install opencv-contrib-python-headless`."
        )
