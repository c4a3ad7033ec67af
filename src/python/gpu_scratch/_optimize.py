"""PTX in, PTX out."""

import json
import os
import re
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
    def text(key: str, value: str | int | os.PathLike[str]) -> str:
        # The program may change its folder before a kernel is compiled.
        is_file = isinstance(value, os.PathLike) or (key in ("plan", "target") and os.path.isfile(str(value)))
        return os.path.abspath(str(value)) if is_file else str(value)

    return [(key.replace("_", "-"), text(key, value)) for key, value in options.items() if value is not None]


def _processor(arch: str | int) -> str:
    number = re.fullmatch(r"(?:sm_|compute_)?(\d{2,3}[af]?)", str(arch).lower())
    if not number:
        raise ValueError(f"arch: {arch!r} is not a processor such as 'sm_90'")
    return f"sm_{number[1]}"


def optimize(
    ptx: str | bytes,
    *,
    arch: str | int | None = None,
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
    try:
        source = ptx if isinstance(ptx, str) else str(ptx, "utf-8")
    except UnicodeDecodeError as error:
        raise _native.Error(f"PTX must be ASCII or UTF-8: {error}") from None
    request = Request(
        ptx=source,
        options=as_text(options),
        assembler=program,
        processor=None if arch is None else _processor(arch),
        portable=arch is None,
        relocatable=relocatable,
    )
    text, report = _native.optimize(request)
    return Optimized(text, from_json(json.loads(report)))
