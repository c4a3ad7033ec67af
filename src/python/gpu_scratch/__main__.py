"""Runs a Python program with gpu_scratch enabled. Options come from SCRATCH_OPTIONS."""

import argparse
import atexit
import os
import pkgutil
import runpy
import sys
from io import BytesIO
from pathlib import Path
from types import ModuleType

from ._session import report
from ._switch import enable


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m gpu_scratch", description=__doc__, allow_abbrev=False)
    parser.add_argument("--report", action="store_true", help="at the end, print what moved and why")
    parser.add_argument("-m", dest="is_module", action="store_true", help="run a module, as python -m does")
    parser.add_argument("program", metavar="PROGRAM ARGS", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    if not arguments.program:
        parser.error("name a script, or a module after -m")
    program = arguments.program[0]
    if not arguments.is_module and not os.path.exists(program):
        parser.error(f"cannot open {program!r}")
    try:
        enable()
    except ValueError as error:
        parser.error(str(error))
    if arguments.report:
        atexit.register(lambda: print(report(), file=sys.stderr))
    sys.argv = arguments.program
    _run(program, arguments.is_module)


def _run(program: str, is_module: bool) -> None:
    """As `python` does. runpy's public calls take `__main__` back while threads and exit handlers still need it."""
    module = sys.modules["__main__"] = ModuleType("__main__")
    run_module = vars(runpy)["_run_module_as_main"]
    path = os.path.abspath(program)
    adds_folder = not getattr(sys.flags, "safe_path", sys.flags.isolated)
    if is_module:
        run_module(program)
    elif pkgutil.get_importer(path):
        if adds_folder:
            del sys.path[0]
        sys.path.insert(0, path)
        run_module("__main__", alter_argv=False)
    else:
        if adds_folder:
            sys.path[0] = os.path.dirname(os.path.realpath(path))
        module.__file__ = path
        content = Path(path).read_bytes()
        exec(pkgutil.read_code(BytesIO(content)) or compile(content, path, "exec"), vars(module))


if __name__ == "__main__":
    main()
