"""Small generated copies of the publishers' archives, with their quirks."""

import hashlib
import shutil
from dataclasses import replace

import numpy as np
from helpers import noise, save_image
from scipy.io import savemat

from classicvision.datasets.base import Archive

PUBLISHED_SCENES = (
    "bedroom CALsuburb industrial kitchen livingroom MITcoast MITforest MIThighway MITinsidecity "
    "MITmountain MITopencountry MITstreet MITtallbuilding PARoffice store"
).split()


def publish(source, tree, folder, members):
    """Pack `members[i]` of `tree` as the source's archive i; return the source with their sums."""
    archives = []
    for archive, names in zip(source.archives, members, strict=True):
        staging = tree.with_name(f"staging-{archive.name}")
        staging.mkdir()
        for name in names:
            (shutil.copytree if (tree / name).is_dir() else shutil.copy)(
                tree / name, staging / name
            )
        kind = {"gz": "gztar", "tar": "tar", "zip": "zip"}[archive.name.rpartition(".")[2]]
        path = shutil.move(shutil.make_archive(staging, kind, staging), folder / archive.name)
        archives.append(Archive(archive.name, f"md5:{hashlib.md5(path.read_bytes()).hexdigest()}"))
    return replace(source, archives=archives)


def cifar10(tree, names):
    """Return the batches' SHA-1s. Each image's first pixel is (1, 2, 3)."""
    (tree / "cifar-10-batches-bin").mkdir(parents=True)
    sums = {}
    for seed, name in enumerate(names):
        records = noise(seed, (10, 3073))
        records[:, 0], records[:, 1::1024] = range(10), (1, 2, 3)
        (tree / "cifar-10-batches-bin" / name).write_bytes(records.tobytes())
        sums[name] = hashlib.sha1(records.tobytes()).hexdigest()
    return sums


def scenes(tree, counts, names=PUBLISHED_SCENES):
    for part, count in counts.items():
        for number, name in enumerate(names):
            for index in range(count):
                image = noise([number, index, count], (18, 20)) // 4 + 12 * number
                save_image(tree / part / name / f"image_{index:04}.jpg", image)
            (tree / part / name / "Thumbs.db").touch()


def signs(tree):
    """Images are 20 wide and 30 high. Class 9 has no test image."""
    for part, poles in (("Training", 3), ("Testing", 1)):
        for label in range(62):
            folder = tree / part / f"{label:05}"
            folder.mkdir(parents=True)
            rows = ["Filename;Width;Height;Roi.X1;Roi.Y1;Roi.X2;Roi.Y2;ClassId"]
            for pole, view in np.ndindex(0 if (part, label) == ("Testing", 9) else poles, 2):
                name = f"{pole:05}_{view:05}.ppm"
                save_image(folder / name, noise([poles, label, pole, view], (30, 20, 3)))
                rows.append(f"{name};30;20;3;2;27;18;{label}")
            rows.append(f"99999_00000.ppm;30;20;3;2;27;18;{label}")
            (folder / f"GT-{label:05}.csv").write_text("\r\n".join(rows))
        (tree / part / "Readme.txt").touch()


def dogs(tree):
    """Images are 40 wide and 30 high. The larger of two boxes runs past the right edge."""
    edges = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
    box = f"<object><bndbox>{edges}</bndbox></object>"
    boxes = box.format(0, 0, 4, 4) + box.format(10, 5, 60, 24)
    text = f"<annotation><filename>%s</filename>{boxes}</annotation>"
    lists = {"train": [], "test": []}
    for number, breed in enumerate(["n01-Chihuahua", "n02-soft-coated_terrier"]):
        (tree / "Annotation" / breed).mkdir(parents=True)
        for index in range(5):
            name, image = f"{breed}/{breed[:3]}_{index}", noise([number, index], (30, 40, 3))
            save_image(tree / "Images" / f"{name}.jpg", image, format="JPEG" if index else "PNG")
            (tree / "Annotation" / name).write_text(text)
            lists["train" if index < 4 else "test"].append([f"{name}.jpg"])
    for part, names in lists.items():
        savemat(tree / f"{part}_list.mat", {"file_list": np.array(names, object)})
