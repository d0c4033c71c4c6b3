"""The model file: a NumPy archive of arrays and one JSON header. Loading it runs no code.

The header names estimators by their row in the registry, so only those classes can be built.
"""

import json
import zipfile
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array, Estimator
from classicvision.core.files import atomic
from classicvision.core.registry import is_method, method_class, stored_name

FORMAT_VERSION = 1


def save(path: Path, kind: str, content: dict[str, Any]) -> None:
    """Store nested estimators, arrays and plain values. Equal content gives equal bytes."""
    arrays: dict[str, Any] = {}
    header = {"format": FORMAT_VERSION, "kind": kind, "content": _flatten(content, arrays)}
    with atomic(path) as partial, partial.open("wb") as file:
        np.savez(file, header=np.bytes_(json.dumps(header)), allow_pickle=False, **arrays)


def load(path: Path, kind: str) -> dict[str, Any]:
    with path.open("rb") as file:
        try:
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            header = json.loads(archive["header"].item())
            if header["format"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {header['format']}, and this classicvision reads "
                    f"up to version {FORMAT_VERSION}. Upgrade classicvision."
                )
            if header["kind"] != kind:
                raise InputError(f"{path} holds a {header['kind']}, not a {kind}.")
            return _restore(header["content"], archive)
        except InputError:
            raise
        except (zipfile.BadZipFile, *_SYMPTOMS_OF_DAMAGE) as error:
            raise InputError(
                f"{path} is damaged or is not a classicvision {kind} ({error}). "
                "Copy it or make it again."
            ) from None


_SYMPTOMS_OF_DAMAGE = (LookupError, ValueError, TypeError, EOFError, OSError, RuntimeError)


def _flatten(value: Any, arrays: dict[str, Array]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[name := str(len(arrays))] = value
        return {"array": name}
    if isinstance(value, Estimator):
        method = stored_name(type(value))
        return {"method": method, "state": _flatten(vars(value), arrays)}
    if isinstance(value, dict):
        return {"pairs": [_flatten(pair, arrays) for pair in value.items()]}
    if isinstance(value, list | tuple):
        items = [_flatten(item, arrays) for item in value]
        return {"tuple": items} if isinstance(value, tuple) else items
    return value.item() if isinstance(value, np.generic) else value


def _restore(value: Any, archive: Any) -> Any:
    match value:
        case {"array": name}:
            return archive[name]
        case {"method": [family, method], "state": state}:
            return _restore_estimator(family, method, _restore(state, archive))
        case {"pairs": pairs}:
            return dict(_restore(pairs, archive))
        case {"tuple": items}:
            return tuple(_restore(items, archive))
        case list():
            return [_restore(item, archive) for item in value]
    return value


def _restore_estimator(family: str, method: str, state: dict[str, Any]) -> Estimator:
    if not is_method(family, method):
        raise InputError(
            f"This model uses an unknown method, {method!r}. "
            "Upgrade classicvision, or install the package that adds the method."
        )
    cls = method_class(family, method)
    learned = {name: state.pop(name) for name in list(state) if name.endswith("_")}
    if unknown := set(state) - {setting.name for setting in fields(cls)}:
        raise InputError(f"This model has unknown settings, {unknown}. Upgrade classicvision.")
    restored: Estimator = cls(**state)
    vars(restored).update(learned)
    return restored
