"""The hook in numba-cuda, which has no public one.

`CUDACodeLibrary.get_cubin` returns other code if an object moves. That code never enters the fields that
`cache=True` saves, so the disk cache holds only Numba's own.
"""

import dataclasses
import functools
import inspect
import json
import math
import sys
from types import ModuleType
from typing import Any, TypeAlias

from . import _native, _session
from ._optimize import Options, Request
from ._report import from_json

#: Numba's classes, which have no types.
Library: TypeAlias = Any
Cubin: TypeAlias = Any
Capability: TypeAlias = tuple[int | str, ...]


def install(codegen: ModuleType) -> None:
    stock = codegen.CUDACodeLibrary.get_cubin
    is_known = list(inspect.signature(stock).parameters) == ["self", "cc"]
    if not is_known or not hasattr(codegen.CUDACodeLibrary, "get_lto_ptx") or not hasattr(codegen.driver, "Linker"):
        raise TypeError("this version compiles in a way that we do not know")

    @functools.wraps(stock)
    def get_cubin(library: Library, cc: Capability | None = None) -> Cubin:
        options, cubin = _session.options, None
        if options is not None:
            cc = library._ensure_cc(cc)
            with _session.harmless("Numba"):
                # A kernel that is loaded keeps its code.
                placed = library.__dict__.setdefault("_gpu_scratch_cubins", {})
                if cc not in placed and not (library._cufunc_cache and cc in library._cubin_cache):
                    placed[cc] = _place(codegen.driver, library, cc, options)
                cubin = placed.get(cc)
        return stock(library, cc) if cubin is None else cubin

    codegen.CUDACodeLibrary.get_cubin = get_cubin


def _place(driver: ModuleType, library: Library, cc: Any, options: Options) -> Cubin | None:  # noqa: ANN401
    # Numba has made this PTX already.
    ptx = library.get_asm_str(cc=cc)
    if not _session.may_change(ptx, options):
        return None
    if obstacle := _obstacle(library):
        _session.warn_once(f"Numba's kernels that {obstacle} are left as they are")
        return None
    processor = "sm_" + "".join(map(str, cc))
    request = Request(
        ptx=ptx,
        options=options,
        assembler=None,
        processor=processor,
        block_size=_block_size(),
        max_registers=library._max_registers or None,
        portable=False,
    )
    if _session.is_default(options) and not library._linking_files and _surely_stays(request):
        return None
    # Link-time optimisation may round differently, so its PTX is the one to keep.
    if library._lto:
        ptx = library.get_lto_ptx(cc=cc).rstrip("\0")
    linked: dict[str, tuple[Cubin, str]] = {}

    def link(text: str, processor: str) -> str:
        if text not in linked:
            limit = library._max_registers or None
            flags = driver.LinkerOptions(arch=processor, max_register_count=limit, ptxas_options="-v", no_cache=True)
            linker = driver.Linker(driver.ObjectCode.from_ptx(text.encode()), options=flags)
            linked[text] = linker.link("cubin"), linker.get_info_log()
            linker.close()
        return linked[text][1]

    placed, report = _native.optimize(dataclasses.replace(request, ptx=ptx, assembler=link))
    if placed != ptx:
        library._linkerinfo_cache[cc] = link(placed, processor)
    _session.record(report)
    return None if placed == ptx else linked[placed][0]


def _surely_stays(request: Request) -> bool:
    """Plans on estimated registers, so that a kernel which stays is linked only once, by Numba."""
    placed, report = _native.optimize(request)
    codes = {it.code for function in from_json(json.loads(report)) if function.is_kernel for it in function.objects}
    stays = placed == request.ptx and codes.isdisjoint({"no-launch-bound", "may-spill", "no-room"})
    if stays:
        _session.record(report)
    return stays


def _obstacle(library: Library) -> str | None:
    def joins_the_ptx(file: object) -> bool:
        kind = file.rpartition(".")[2] if isinstance(file, str) else getattr(file, "kind", None)
        return bool(library._lto) and kind in ("cu", "ltoir")

    if "g" in library._nvvm_options:
        return "have debug=True"
    if library.needs_cudadevrt or not all(map(joins_the_ptx, library._linking_files)):
        return "are linked with compiled code"
    return None


def _block_size() -> int | None:
    """That of the launch that has caused this compilation, if one has."""
    dispatcher = sys.modules.get("numba.cuda.cext._dispatcher")
    launch = getattr(dispatcher, "get_current_launch_config", lambda: None)()
    return None if launch is None else min(max(int(math.prod(launch.blockdim)), 1), 1024)
