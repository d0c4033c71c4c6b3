"""The model file: a NumPy archive of arrays and one JSON header. Loading it runs no code.

The header names estimators by their row in the registry, so only those classes can be built.
"""

import json
import math
import zipfile
import zlib
from dataclasses import dataclass, fields
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array, Estimator
from classicvision.core.files import atomic
from classicvision.core.registry import METHODS, is_method, method_class, stored_name
from classicvision.export.migrations import FORMAT_VERSION, upgrade_content, upgrade_state

# The settings that decide how much memory and time one image takes, and limits far beyond any use.
LARGEST = {
    **dict.fromkeys(["size", "cell", "step", "patch", "patch_sizes", "bin_sizes", "radii"], 8192),
    **dict.fromkeys(["block", "orientations", "blur", "edge_sigma"], 1024),
    **dict.fromkeys(["grid", "grids", "pyramid"], 256),
}

_SYMPTOMS_OF_DAMAGE = (
    *(zipfile.BadZipFile, EOFError, OSError, RuntimeError),
    *(LookupError, ValueError, TypeError, AttributeError, ArithmeticError),
    *(SyntaxError, TokenError),  # An array's header is a Python literal.
)


def save(path: Path, kind: str, content: dict[str, Any]) -> None:
    """Store nested estimators, arrays and plain values. Equal content gives equal bytes.

    An estimator's attributes that start with an underscore are caches, and are left out.
    """
    arrays: dict[str, Any] = {}
    flat = _flatten(content, arrays)
    header = {"format": FORMAT_VERSION, "kind": kind, "content": flat, "checksum": _checksum(flat)}
    with atomic(path) as partial, partial.open("wb") as file:
        np.savez(file, header=np.bytes_(json.dumps(header)), allow_pickle=False, **arrays)


def load(path: Path, kind: str) -> dict[str, Any]:
    """Return what `save` stored, in this or any older format, or raise `InputError`."""
    with path.open("rb") as file:
        try:
            return _Reader(path, zipfile.ZipFile(file)).content(kind)
        except InputError:
            raise
        except _SYMPTOMS_OF_DAMAGE as error:
            raise InputError(
                f"{path} is damaged or is not a classicvision {kind} ({error}). "
                "Copy it or make it again."
            ) from None


def _flatten(value: Any, arrays: dict[str, Array]) -> Any:
    if isinstance(value, np.ndarray):
        name = str(len(arrays))
        arrays[name] = value
        return {"array": name}
    if isinstance(value, Estimator):
        state = {name: item for name, item in vars(value).items() if not name.startswith("_")}
        return {"method": stored_name(type(value)), "state": _flatten(state, arrays)}
    if isinstance(value, dict):
        return {"pairs": [_flatten(pair, arrays) for pair in value.items()]}
    if isinstance(value, list | tuple):
        items = [_flatten(item, arrays) for item in value]
        return {"tuple": items} if isinstance(value, tuple) else items
    return value.item() if isinstance(value, np.generic) else value


def _checksum(flat: Any) -> int:
    return zlib.crc32(json.dumps(flat).encode())


@dataclass
class _Reader:
    path: Path
    archive: zipfile.ZipFile

    def content(self, kind: str) -> dict[str, Any]:
        header = json.loads(self._array("header").item())
        self.version = header["format"]
        if self.version not in range(1, FORMAT_VERSION + 1):
            raise InputError(
                f"{self.path} has format version {self.version}, and this classicvision reads "
                f"versions 1 to {FORMAT_VERSION}. Upgrade classicvision."
            )
        if header["kind"] != kind:
            raise InputError(f"{self.path} holds a {header['kind']}, not a {kind}.")
        self.as_saved = header.get("checksum") == _checksum(header["content"])
        return upgrade_content(self._restore(header["content"]), self.version, kind)

    def _array(self, name: str) -> Array:
        entry = self.archive.getinfo(f"{name}.npy")
        if entry.compress_type != zipfile.ZIP_STORED or entry.file_size > self.path.stat().st_size:
            raise ValueError(f"{entry.filename} is compressed, or larger than the file")
        with self.archive.open(entry) as member:
            np.lib.format.read_magic(member)
            shape, _, dtype = np.lib.format.read_array_header_1_0(member)
            # zipfile checks the CRC only at a member's last byte, so the array must end there.
            if member.tell() + math.prod(shape) * dtype.itemsize != entry.file_size:
                raise ValueError(f"{entry.filename} does not hold an array of shape {shape}")
            member.seek(0)
            return np.lib.format.read_array(member, allow_pickle=False)

    def _restore(self, value: Any) -> Any:
        match value:
            case {"array": name}:
                return self._array(name)
            case {"method": [family, method], "state": state}:
                return self._estimator(family, method, self._restore(state))
            case {"pairs": pairs}:
                return dict(self._restore(pairs))
            case {"tuple": items}:
                return tuple(self._restore(items))
            case list():
                return [self._restore(item) for item in value]
        return value

    def _estimator(self, family: str, method: str, state: dict[str, Any]) -> Estimator:
        if not is_method(family, method):
            raise InputError(
                f"This model uses an unknown method, {method!r}. "
                "Upgrade classicvision, or install the package that adds the method."
            )
        cls = method_class(family, method)
        state = upgrade_state(state, self.version, family, method)
        learned = {name: value for name, value in state.items() if name.endswith("_")}
        settings = {name: value for name, value in state.items() if name not in learned}
        if unknown := set(settings) - {setting.name for setting in fields(cls)}:
            raise InputError(f"This model has unknown settings, {unknown}. Upgrade classicvision.")
        restored: Estimator = cls(**settings)
        # `fit` has checked what `save` wrote, and a second check would slow every prediction.
        if not self.as_saved:
            _check_annotations(restored)
        if family not in ("reduction", "models") and method in METHODS[family]:
            _check_sizes(settings)
        vars(restored).update(learned)
        return restored


def _check_annotations(estimator: Estimator) -> None:
    from classicvision.core.settings import check_fields

    try:
        check_fields(estimator)
    except InputError as error:
        raise ValueError(str(error).removesuffix(".")) from None


def _check_sizes(settings: dict[str, Any]) -> None:
    for name, limit in LARGEST.items():
        value = settings.get(name)
        if value is not None and np.max(value, initial=0) > limit:
            raise ValueError(f"{name} is {value}, and the limit is {limit}")
