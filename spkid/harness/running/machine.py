"""What a run is measured on."""

import os
import platform
import re
from functools import cache
from pathlib import Path


@cache
def machine() -> str:
    """The kind of machine, without its name."""
    listing = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", listing.read_text() if listing.exists() else "")
    processor = model[1] if model else platform.processor() or platform.machine()
    return f"{processor}, {os.cpu_count()} cores, {platform.system()}"
