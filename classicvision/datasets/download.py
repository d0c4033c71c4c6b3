"""Gets a data set from a local copy or from its publisher, and packs it into one file."""

import os
import shutil
import tarfile
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from classicvision.core.errors import InputError
from classicvision.core.files import cache_folder
from classicvision.core.parallel import progress
from classicvision.datasets.base import Archive, Source


def pack(source: Source, target: Path) -> None:
    """Write the files that the loader needs as a zip, the same byte for byte from any origin."""
    local = Path(data).expanduser() if (data := os.environ.get("CLASSICVISION_DATA")) else None
    if local and (local / source.folder).is_dir():
        _write_zip(source, local / source.folder, target)
        return
    archives = [_obtain(source, archive, local) for archive in source.archives]
    with TemporaryDirectory(prefix=".unpacked-", suffix=".partial", dir=target.parent) as unpacked:
        for archive in archives:
            unpack(archive, Path(unpacked))
        _write_zip(source, Path(unpacked), target)


def unpack(archive: Path, folder: Path) -> None:
    """Unpack without writing outside `folder`: zipfile drops "..", and tarfile's filter refuses."""
    try:
        if archive.suffix == ".zip":
            with zipfile.ZipFile(archive) as zipped:
                zipped.extractall(folder)
        else:
            with tarfile.open(archive) as tarred:
                tarred.extractall(folder, filter="data")
    except (tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
        raise InputError(f"{archive} is damaged or unsafe ({error}). Get it again.") from None


def _write_zip(source: Source, folder: Path, target: Path) -> None:
    with zipfile.ZipFile(target, "w") as packed:
        for name, path in progress(sorted(source.files(folder).items()), "packing"):
            member = zipfile.ZipInfo(name)
            member.create_system = 3
            with path.open("rb") as original, packed.open(member, "w") as copy:
                shutil.copyfileobj(original, copy)


def _obtain(source: Source, archive: Archive, local: Path | None) -> Path:
    if local and (path := local / archive.name).is_file():
        if not archive.matches(path):
            raise InputError(f"{path} is damaged: it should have {archive.checksum}. Replace it.")
        return path
    cache = cache_folder()
    path = cache / archive.name
    if archive.matches(path):
        return path
    from classicvision.datasets.fetching import fetch

    mirrors = os.environ.get("CLASSICVISION_MIRRORS", "").split()
    try:
        fetch(archive, mirrors or [*source.mirrors, *archive.mirrors], path)
    except InputError as error:
        raise InputError(
            f"{error}\nRun this again to resume. Or put that file in {cache}, or set "
            f"CLASSICVISION_DATA to a folder that holds it or the unpacked {source.folder}. "
            "`make demo` needs no download."
        ) from None
    return path
