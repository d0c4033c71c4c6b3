"""How much memory a job may use."""

import psutil

from classicvision.core.cgroups import memory_left, memory_limit
from classicvision.core.errors import InputError

# Less than this is not worth asking the system about, which takes a millisecond.
SMALL_JOB_BYTES = 2**27


def machine_bytes() -> int:
    """The machine's memory, or the container's limit if that is lower."""
    return int(min(psutil.virtual_memory().total, memory_limit()))


def free_bytes() -> int:
    """The memory that no other program holds. It changes, so no result may depend on it."""
    unused = min(psutil.virtual_memory().available + _free_swap(), memory_left())
    return int(unused + psutil.Process().memory_info().rss)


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
    if size > SMALL_JOB_BYTES and size > (free := free_bytes()):
        raise InputError(
            f"{job} needs {size / 1e9:.1f} GB, and only {free / 1e9:.1f} of this machine's "
            f"{available / 1e9:.1f} GB are free. Close other programs, and run it again."
        )


def _free_swap() -> int:
    try:
        return int(psutil.swap_memory().free)
    except OSError, RuntimeError:  # on Windows, if its performance counters are turned off
        return 0
