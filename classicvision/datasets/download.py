"""Gets a data set from a local copy or from its publisher, and packs it into one file."""

import os
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from classicvision.core.errors import InputError, listing
from classicvision.core.parallel import progress
from classicvision.datasets.base import Archive, Source

RETRIES = 2
TIMEOUT_SECONDS = (3, 30)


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
    import pooch
    from requests import RequestException

    if local and (path := local / archive.name).is_file():
        algorithm, _, digest = archive.checksum.partition(":")
        if pooch.file_hash(str(path), algorithm) != digest:
            raise InputError(f"{path} is damaged: its {algorithm} should be {digest}. Replace it.")
        return path
    cache = Path(os.environ.get("CLASSICVISION_CACHE") or pooch.os_cache("classicvision"))
    mirrors = os.environ.get("CLASSICVISION_MIRRORS", "").split() or source.mirrors
    failures = []
    for mirror in mirrors:
        base_url = mirror.removesuffix("/") + "/"
        store = pooch.Pooch(cache, base_url, {archive.name: archive.checksum}, None, RETRIES)
        downloader = pooch.HTTPDownloader(sys.stderr.isatty(), 2**20, timeout=TIMEOUT_SECONDS)
        try:
            return Path(store.fetch(archive.name, downloader=downloader))
        except RequestException as error:
            failures.append(f"{base_url}{archive.name}: {type(error).__name__}")
        except ValueError:
            failures.append(f"{base_url}{archive.name}: wrong checksum")
    raise InputError(
        f"Could not download {archive.name}:{listing(failures)}\n"
        f"Put that file in {cache}, or set CLASSICVISION_DATA to a folder that holds it or the "
        f"unpacked {source.folder}. `make demo` needs no download."
    )
