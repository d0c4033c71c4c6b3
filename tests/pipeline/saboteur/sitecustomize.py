"""Loaded by every Python process of a fault test: spoils the stage that FAULT_STAGE names."""

import os
import resource
import signal
import sys
from dataclasses import replace

# One script serves every stage that makes features.
SHARING_A_SCRIPT = {"extract bow4": "vocabulary", "extract pca": "reduce"}
command = " ".join(sys.orig_argv[2:]).removeprefix("classicvision.stages.")
stage = SHARING_A_SCRIPT.get(command, command.partition(" ")[0])

if stage == "download":
    from classicvision.datasets import scenes

    archive = replace(scenes.SOURCE.archives[0], checksum=os.environ["ARCHIVE_CHECKSUM"])
    scenes.SOURCE = replace(scenes.SOURCE, archives=[archive])


def interrupt(event, arguments):
    """Signal DVC and the stage together, as a terminal does, just before an output is final."""
    if event == "os.rename" and str(arguments[0]).endswith(".partial"):
        os.killpg(0, getattr(signal, os.environ["FAULT"]))
        signal.pause()


if stage and stage == os.environ.get("FAULT_STAGE"):
    if os.environ["FAULT"] == "FULL_DISK":
        # Writes fail part-way, as they do on a full disk.
        sys.dont_write_bytecode = True
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))
    else:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.addaudithook(interrupt)
