"""Decodes and packs the images, and fixes the split."""

from collections.abc import Iterator
from pathlib import Path

from classicvision.core.errors import InputError
from classicvision.core.files import atomic, write_json
from classicvision.core.spreadsheet import write_csv
from classicvision.datasets.base import Account, account_for
from classicvision.datasets.packing import Packed, pack_images
from classicvision.datasets.summary import describe, findings
from classicvision.export.graph import IMAGE_STEP
from classicvision.study.layout import FINDINGS, IMAGES, PIPELINE, SAMPLES, SPLIT
from classicvision.study.pixel_memo import PixelMemo
from classicvision.study.running import run
from classicvision.study.steps import save_step
from classicvision.study.study import Study
from classicvision.study.watching import list_files, listing_digest, watched_paths

ATTEMPTS = 3


def main(study: Study) -> None:
    folder = Path(study.dataset.path)
    listing = list_files(folder)
    # DVC hashes the folder again after this stage, and would take late arrivals for read.
    for _ in range(ATTEMPTS):
        account = account_for(study.dataset)
        _require_watched(study)
        packed = prepare(study, account, listing_digest(folder, listing))
        before, listing = listing, list_files(folder)
        if listing == before:
            print(
                *account.notes, describe(packed.pictures, packed.groups, packed.skipped), sep="\n"
            )
            return
    raise InputError(f"{folder} keeps changing while it is read. Run again once it is complete.")


def prepare(study: Study, account: Account, listing: str = "") -> Packed:
    memo = PixelMemo(study.root, study.dataset)
    with atomic(study.root / IMAGES) as folder:
        packed = pack_images(account.samples, study.dataset, folder, memo.recall)
    memo.remember(packed)
    packed.split.save(study.root / SPLIT)
    save_step(study.root, IMAGE_STEP, study.dataset.resize(), {})
    write_csv(study.root / SAMPLES, ["id", "label", "part", "content"], _samples(packed))
    found = findings(packed.pictures, packed.groups)
    write_json(study.root / FINDINGS, found | {"notes": account.notes, "listing": listing})
    return packed


def _require_watched(study: Study) -> None:
    for path in watched_paths(study.dataset, study.root):
        if path not in (study.root / PIPELINE).read_text(encoding="utf-8"):
            raise InputError(
                f"DVC would not see changes to {path}. Run `classicvision upgrade`, which adds it "
                "to the dependencies in dvc.yaml."
            )


def _samples(packed: Packed) -> Iterator[tuple[str, ...]]:
    """One line for each row of the split."""
    split = packed.split
    parts = ["train" if fold < 0 else f"fold{fold}" for fold in split.folds.tolist()]
    parts = ["shifted" if copy else part for part, copy in zip(parts, split.copies, strict=True)]
    for index, part in zip(packed.shown, parts + ["test"] * len(split.test_ids), strict=True):
        picture = packed.pictures[index]
        yield picture.sample.id, picture.sample.label, part, picture.key.hex()[:16]


if __name__ == "__main__":
    run(main)
