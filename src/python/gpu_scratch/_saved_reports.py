"""Keeps the reports of kernels that a framework caches on disk, so that `report()` knows them in later runs."""

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path


def exchange(key: str, report: str | None) -> str | None:
    """Saves `report`, or without one returns what was saved. A cache that does not work only loses reports."""
    with suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "gpu-scratch", "reports")
        path = folder / hashlib.sha256(key.encode()).hexdigest()
        if report is None:
            return path.read_text(encoding="utf-8")
        if "SCRATCH_TUNE" not in os.environ:
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=folder, delete=False) as file:
                file.write(report)
            os.replace(file.name, path)
    return report
