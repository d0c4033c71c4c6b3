"""Image classification with classical methods, as a DVC pipeline."""

import os
import sys

import lazy_loader

__version__ = "0.4.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _disable_telemetry() -> None:
    """Libraries read these when they are imported. Every command, stage and worker starts here."""
    for variable in (
        "ORT_DISABLE_TELEMETRY",
        "DVC_NO_ANALYTICS",
        "HF_HUB_DISABLE_TELEMETRY",
        # Otherwise Transformers asks a web service to convert a checkpoint that lacks safetensors.
        "DISABLE_SAFETENSORS_CONVERSION",
    ):
        os.environ[variable] = os.environ.get(variable) or "1"
    if onnxruntime := sys.modules.get("onnxruntime"):
        # It is too late for the variable, but further events can still be stopped.
        onnxruntime.disable_telemetry_events()


_disable_telemetry()
