"""What the frameworks' hooks share."""

import json
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from . import _native
from ._optimize import Options
from ._report import FunctionReport, Report, from_json

#: Absent while disabled. A hook reads it once for each compilation.
options: Options | None = None

_lock = threading.Lock()
# Sets that keep their order.
_functions: dict[FunctionReport, None] = {}
_warnings: dict[str, None] = {}


class ScratchWarning(RuntimeWarning):
    """Some kernels are compiled as they would be without gpu_scratch."""


def report() -> Report:
    """What has moved and what has stayed in this process, and why."""
    with _lock:
        return Report(tuple(_functions), tuple(_warnings))


def record(text: str) -> None:
    """Takes a report from `_native.optimize`."""
    new = from_json(json.loads(text))
    with _lock:
        _functions.update(dict.fromkeys(new.functions))
    for warning in new.warnings:
        warn_once(warning)


def warn_once(message: str) -> None:
    with _lock:
        if message in _warnings:
            return
        _warnings[message] = None
    warnings.warn(f"gpu_scratch: {message}", ScratchWarning, stacklevel=2)


@contextmanager
def harmless(framework: str) -> Iterator[None]:
    """Turns a failure of ours into a warning, after which the hook goes on to the framework's own code."""
    try:
        yield
    except _native.Denied:
        raise
    except Exception as error:
        warn_once(f"{framework}'s kernels are left as they are: {type(error).__name__}: {error}")


def is_default(given: Options) -> bool:
    return not (given or os.getenv("SCRATCH_OPTIONS") or os.getenv("SCRATCH_TUNE"))


def may_change(ptx: str, given: Options) -> bool:
    """Only a measured plan changes a kernel that has no objects."""
    is_measured = (
        "SCRATCH_TUNE" in os.environ or "plan" in f"{dict(given).keys()} {os.getenv('SCRATCH_OPTIONS')}".lower()
    )
    return is_measured or ".local" in ptx
