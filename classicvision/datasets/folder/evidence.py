"""Everything that a folder's names and tables say, before any of it is chosen."""

from dataclasses import dataclass

from classicvision.datasets.base import DatasetSettings
from classicvision.datasets.folder.class_folders import ClassFolders, find_class_folders
from classicvision.datasets.folder.inventory import Inventory, folder_of, take_inventory
from classicvision.datasets.folder.split_folders import SplitFolders, find_split_folders
from classicvision.datasets.folder.tables import Tables, read_tables


@dataclass
class Evidence:
    """`notes` grows as the labels, the split and the groups are chosen."""

    settings: DatasetSettings
    files: Inventory
    split: SplitFolders
    classes: ClassFolders
    tables: Tables
    notes: list[str]


def gather_evidence(settings: DatasetSettings) -> Evidence:
    files = take_inventory(settings)
    folders = dict.fromkeys(map(folder_of, files.images))
    split = find_split_folders(folders, None if settings.split else settings.test_name)
    classes = find_class_folders(folders, split)
    return Evidence(settings, files, split, classes, read_tables(files, classes, settings), [])
