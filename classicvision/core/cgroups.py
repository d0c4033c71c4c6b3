"""The limits that Linux control groups put on this process, in a container or a batch job.

joblib reads only the outermost group, which misses the limits of Slurm and systemd, and it does
not read memory limits.
"""

from collections.abc import Iterator
from math import inf
from pathlib import Path

MEMBERSHIP = Path("/proc/self/cgroup")
MOUNT = Path("/sys/fs/cgroup")


def cpu_limit() -> float:
    """How many cores' worth of time the process may use; infinite without a limit."""
    limits = [inf]
    for folder in _groups("cpu"):
        words = _read(folder, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        if words and words[0].isdigit():
            quota, period = map(int, words)
            limits.append(quota / period)
    return min(limits)


def memory_limit() -> float:
    """How many bytes the process may use; infinite without a limit."""
    return min(map(_memory_limit, _groups("memory")), default=inf)


def memory_left() -> float:
    """How many more bytes the groups may take. Cached files give way, and do not count."""
    left = [inf]
    for folder in _groups("memory"):
        words = _read(folder, "memory.stat")
        used = dict(zip(words[::2], words[1::2], strict=True))
        left.append(_memory_limit(folder) - int(used.get("anon", used.get("total_rss", 0))))
    return min(left)


def _memory_limit(folder: Path) -> float:
    words = _read(folder, "memory.max", "memory.limit_in_bytes")
    return int(words[0]) if words and words[0].isdigit() else inf


def _groups(controller: str) -> Iterator[Path]:
    """The folders of the process's group and of all groups around it, whose limits apply too."""
    if not MEMBERSHIP.exists():
        return
    for line in MEMBERSHIP.read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        # Version 1 mounts each controller by its name. Version 2 has one tree, with no name.
        if controller in controllers.split(","):
            yield from (MOUNT / controller / folder for folder in (group, *group.parents))
        elif not controllers:
            yield from (MOUNT / folder for folder in (group, *group.parents))


def _read(folder: Path, *names: str) -> list[str]:
    """The words in those of the named files that exist."""
    files = [folder / name for name in names]
    return [word for file in files if file.exists() for word in file.read_text().split()]
