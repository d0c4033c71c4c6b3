"""How much memory a job may use."""

from pathlib import Path

import psutil

from classicvision.core.errors import InputError

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def machine_bytes() -> int:
    total = psutil.virtual_memory().total
    limit = CONTAINER_LIMIT.read_text().strip() if CONTAINER_LIMIT.exists() else ""
    return min(total, int(limit)) if limit.isdigit() else total


def budget_bytes(gigabytes: float | None) -> int:
    """The stated budget, or half of the machine's memory."""
    return machine_bytes() // 2 if gigabytes is None else int(gigabytes * 1e9)


def require_memory(
    size: int, job: str, remedy: str = "Use fewer features, or set per_class"
) -> None:
    """Refuse a job whose `size` in bytes cannot fit, before it starts."""
    if size > (available := machine_bytes()):
        raise InputError(
            f"{job} needs {size / 1e9:.1f} GB, and this machine has {available / 1e9:.1f} GB. "
            f"{remedy}."
        )
