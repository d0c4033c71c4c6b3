"""How much memory a solver may use."""

import psutil


def budget_bytes(gigabytes: float | None) -> int:
    """The stated budget, or half of the machine's memory."""
    return psutil.virtual_memory().total // 2 if gigabytes is None else int(gigabytes * 1e9)
