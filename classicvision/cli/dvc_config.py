"""Sets the options of a DVC repository that a study needs."""

import re
import shutil
from pathlib import Path

from configobj import ConfigObj, ConfigObjError

from classicvision.core.errors import InputError
from classicvision.core.files import atomic
from classicvision.study.scaffold import COPYING_CACHE


def configure(repository: Path, has_own_images: bool) -> list[str]:
    """Turn DVC's reporting off, and have it copy a user's files. Return what to tell the user."""
    shared, local = read_configs(repository)
    notes = []
    # Whoever has turned one of these on by name keeps it.
    core = shared.setdefault("core", {})
    if unset := [key for key in ("analytics", "check_update") if key not in core]:
        core.update(dict.fromkeys(unset, "false"))
        _write(shared)
        notes.append(f"Turned off DVC's {' and '.join(unset)} in {shared.filename}.")
    if not has_own_images:
        return notes
    for config in (shared, local):
        stated = str(config.get("cache", {}).get("type", ""))
        # The shared file always states a type, and so overrides the global and system files.
        if re.search("hardlink|symlink", stated.lower()) or (config is shared and not stated):
            config.setdefault("cache", {})["type"] = COPYING_CACHE
            _write(config)
            notes.append(
                f"Set cache.type to {COPYING_CACHE} in {config.filename}, "
                "so that editing a file cannot change its earlier versions."
            )
    return notes


def read_configs(repository: Path) -> list[ConfigObj]:
    """The committed file, and this clone's own, which overrides it."""
    configs = []
    for path in (repository / ".dvc/config", repository / ".dvc/config.local"):
        try:
            configs.append(ConfigObj(str(path), encoding="utf-8", indent_type="    "))
        except (ConfigObjError, UnicodeDecodeError) as error:
            raise InputError(f"Correct {path}, which cannot be read: {error}") from None
    return configs


def _write(config: ConfigObj) -> None:
    path = Path(config.filename).resolve()
    with atomic(path) as partial, partial.open("wb") as file:
        if path.exists():
            shutil.copymode(path, partial)  # it may be private, and hold a password
        config.write(file)
