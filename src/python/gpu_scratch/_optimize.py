"""PTX in, PTX out."""

import json
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeAlias

from . import _native
from ._report import Report, from_json

OptionValue: TypeAlias = str | int | bool | os.PathLike[str] | None
Options: TypeAlias = list[tuple[str, str]]
#: Takes PTX and a processor. Returns the log of `ptxas -v`, or raises.
Assembler: TypeAlias = Callable[[str, str], str]


class Optimized(NamedTuple):
    ptx: str
    report: Report


@dataclass(kw_only=True)
class Request:
    """What `_native.optimize` takes."""

    ptx: str
    options: Options
    assembler: Assembler | Path | None
    processor: str | None = None
    block_size: int | None = None
    max_block_size: int | None = None
    max_registers: int | None = None
    #: The PTX must stay valid for every GPU that it ran on.
    portable: bool = True
    relocatable: bool = False


def as_text(options: dict[str, OptionValue]) -> Options:
    def text(value: str | int | os.PathLike[str]) -> str:
        return os.path.abspath(value) if isinstance(value, os.PathLike) else str(value)

    return [(key.replace("_", "-"), text(value)) for key, value in options.items() if value is not None]


def optimize(
    ptx: str | bytes,
    *,
    arch: str | None = None,
    relocatable: bool = False,
    ptxas: str | os.PathLike[str] | None = None,
    **options: OptionValue,
) -> Optimized:
    """Returns `ptx` with its local objects in the homes that pay, and the report.

    `arch` is the processor that it will be assembled for, such as "sm_90"; by default the PTX's own target. With
    "sm_90a" or a later such name, the result may need exactly that processor. `relocatable` says that it will be
    linked with other code. `ptxas` checks the result; by default it is the one at hand, if any. The other keywords are
    scratch's options, such as `block_size=128`.

    Raises `Error` for PTX that cannot be read, `Denied` under `deny=True`, and `ValueError` for a bad option.
    """
    if ptxas is None:
        program = _native.find_ptxas(_native.__file__)
    elif found := shutil.which(ptxas):
        program = Path(found)
    else:
        raise ValueError(f"ptxas: {os.fspath(ptxas)!r} is not a program")
    request = Request(
        ptx=ptx.decode() if isinstance(ptx, bytes) else ptx,
        options=as_text(options),
        assembler=program,
        processor=arch,
        portable=arch is None,
        relocatable=relocatable,
    )
    text, report = _native.optimize(request)
    return Optimized(text, from_json(json.loads(report)))
