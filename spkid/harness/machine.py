"""What a run was measured on."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

_LIBRARIES = ("spkid", "numpy", "scipy", "numba", "scikit-learn", "tensorly", "factor-analyzer")


def machine() -> str:
    """The kind of machine, without its name."""
    listing = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", listing.read_text() if listing.exists() else "")
    processor = model[1] if model else platform.processor() or platform.machine()
    return f"{processor}, {os.cpu_count()} cores, {platform.system()}"


def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
