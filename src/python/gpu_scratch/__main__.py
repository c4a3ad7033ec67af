"""Runs a Python program with gpu_scratch enabled. Options come from SCRATCH_OPTIONS."""

import argparse
import atexit
import os
import runpy
import sys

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
    if arguments.is_module:
        runpy.run_module(program, run_name="__main__", alter_sys=True)
    else:
        if not getattr(sys.flags, "safe_path", sys.flags.isolated):
            sys.path[0] = os.path.dirname(os.path.realpath(program))
        runpy.run_path(program, run_name="__main__")


if __name__ == "__main__":
    main()
