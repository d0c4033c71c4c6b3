"""Everything that a folder's names and tables say, before any of it is chosen."""

from collections.abc import Collection
from dataclasses import dataclass

from classicvision.datasets.base import DatasetSettings
from classicvision.datasets.folder.class_folders import ClassFolders, find_class_folders
from classicvision.datasets.folder.inventory import Inventory, folder_of, take_inventory, upwards
from classicvision.datasets.folder.spelling import means_no_label
from classicvision.datasets.folder.split_folders import SplitFolders, find_split_folders
from classicvision.datasets.folder.split_names import other_words, words
from classicvision.datasets.folder.tables import Tables, read_tables


@dataclass
class Evidence:
    """`notes` grows as the labels, the split and the groups are chosen.

    `unlabelled` holds the folders whose names say that their images have no label.
    """

    settings: DatasetSettings
    files: Inventory
    split: SplitFolders
    classes: ClassFolders
    unlabelled: set[str]
    tables: Tables
    notes: list[str]


def gather_evidence(settings: DatasetSettings) -> Evidence:
    files = take_inventory(settings)
    folders = dict.fromkeys(map(folder_of, files.images))
    marked = {folder: top for folder in folders if (top := _unlabelled_top(folder, settings))}
    if len(marked) == len(folders):
        marked = {}
    split, classes = _layout([folder for folder in folders if folder not in marked], settings)
    # Images in cat/unsorted are still cats.
    tops = set(classes.tops.values()) if len(set(classes.labels.values())) > 1 else set()
    unlabelled = {folder for folder, top in marked.items() if tops.isdisjoint(upwards(top))}
    if len(unlabelled) < len(marked):
        split, classes = _layout([f for f in folders if f not in unlabelled], settings)
    _drop_placeholders(classes, split)
    tables = read_tables(files, classes, settings)
    return Evidence(settings, files, split, classes, unlabelled, tables, [])


def _layout(
    folders: Collection[str], settings: DatasetSettings
) -> tuple[SplitFolders, ClassFolders]:
    split = find_split_folders(folders, None if settings.split else settings.test_name)
    return split, find_class_folders(folders, split)


def _unlabelled_top(folder: str, settings: DatasetSettings) -> str:
    """The outermost folder on this path with a name such as `no_label`, if there is one."""
    for parent in reversed(upwards(folder)):
        name = parent.rpartition("/")[2]
        if means_no_label(name) and name not in (*(settings.classes or ()), settings.test_name):
            return parent
    return ""


def _drop_placeholders(classes: ClassFolders, split: SplitFolders) -> None:
    """A lone folder such as test/unknown or test/images holds images that have no label."""
    trained = {c for f, c in classes.labels.items() if split.parts.get(f) in ("train", None)}
    for part in ("validation", "test"):
        folders = [folder for folder in classes.labels if split.parts.get(folder) == part]
        names = {classes.labels[folder] for folder in folders}
        say_nothing = all(words(n) and other_words(n) in ((), ("unknown",)) for n in names)
        if len(trained) > 1 and names.isdisjoint(trained) and say_nothing:
            classes.drop(folders)
