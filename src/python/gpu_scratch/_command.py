"""The `scratch` command."""

import os
import signal
import sys

from . import _native


def main() -> int:
    # Python's own handler would wait until the command returns.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command(sys.argv, os.path.realpath(sys.argv[0]), _native.__file__)


def launcher(options: list[tuple[str, str]]) -> list[str]:
    """The words that run a compiler with these options."""
    from importlib.metadata import files

    program = next(file.locate() for file in files("gpu-scratch") or () if file.name == "scratch")
    return [
        "env",
        ";".join([f"SCRATCH_OPTIONS={os.getenv('SCRATCH_OPTIONS', '')}", *map("=".join, options)]),
        str(program),
    ]
