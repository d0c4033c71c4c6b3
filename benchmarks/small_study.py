"""Times a small study from `init` to the report, in turns with another checkout's.

    python benchmarks/small_study.py IMAGES [--against CHECKOUT]

Give a folder of about 20 photographs. The time is the fastest of five runs.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from common import study_seconds

RUNS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path)
    parser.add_argument("--against", type=Path)
    arguments = parser.parse_args()
    checkouts = [None, arguments.against] if arguments.against else [None]
    seconds = defaultdict(list)
    for checkout in checkouts * RUNS:
        with TemporaryDirectory() as scratch:
            images, study = arguments.images.resolve(), Path(scratch, "study")
            seconds[checkout].append(study_seconds(images, study, checkout))
    for checkout, times in seconds.items():
        print(f"{checkout or 'This checkout'}: {min(times):.1f} s, at worst {max(times):.1f} s")


if __name__ == "__main__":
    main()
