"""The hook in numba-cuda, which has no public one.

`CUDACodeLibrary.get_cubin` returns other code if an object moves. That code never enters the fields that
`cache=True` saves, so the disk cache holds only Numba's own. `_Linker._get_linker_options` has Numba's own link print
ptxas's figures, where we need them.
"""

import dataclasses
import functools
import inspect
import math
import sys
from collections.abc import Callable
from contextvars import ContextVar
from types import ModuleType
from typing import Any, TypeAlias

from . import _native, _session
from ._optimize import Options, Request

#: Numba's classes, which have no types.
Library: TypeAlias = Any
Cubin: TypeAlias = Any
Capability: TypeAlias = tuple[int | str, ...]
#: Runs Numba's own link, and returns its log.
Link: TypeAlias = Callable[[], str]

_wants_figures = ContextVar("wants_figures", default=False)


def install(codegen: ModuleType) -> None:
    stock, stock_flags = codegen.CUDACodeLibrary.get_cubin, codegen.driver._Linker._get_linker_options
    is_known = list(inspect.signature(stock).parameters) == ["self", "cc"]
    if not is_known or not hasattr(codegen.CUDACodeLibrary, "get_lto_ptx") or not hasattr(codegen.driver, "Linker"):
        raise TypeError("this version compiles in a way that we do not know")

    @functools.wraps(stock_flags)
    def with_figures(*args: object, **kwargs: object) -> object:
        flags = stock_flags(*args, **kwargs)
        return dataclasses.replace(flags, ptxas_options="-v") if _wants_figures.get() else flags

    def link_stock(library: Library, cc: Capability | None) -> str:
        # A log from the disk cache may be that of our code.
        if cc in library._cubin_cache:
            return ""
        token = _wants_figures.set(True)
        try:
            stock(library, cc)
        finally:
            _wants_figures.reset(token)
        return str(library._linkerinfo_cache.get(cc))

    @functools.wraps(stock)
    def get_cubin(library: Library, cc: Capability | None = None) -> Cubin:
        options, cubin = _session.options, None
        if options is not None:
            cc = library._ensure_cc(cc)
            with _session.harmless("Numba"):
                # A kernel that is loaded keeps its code.
                placed = library.__dict__.setdefault("_gpu_scratch_cubins", {})
                if cc not in placed and not (library._cufunc_cache and cc in library._cubin_cache):
                    placed[cc] = _place(codegen.driver, library, cc, options, lambda: link_stock(library, cc))
                cubin = placed.get(cc)
        return stock(library, cc) if cubin is None else cubin

    codegen.driver._Linker._get_linker_options = with_figures
    codegen.CUDACodeLibrary.get_cubin = get_cubin


def _place(driver: ModuleType, library: Library, cc: Any, options: Options, link_stock: Link) -> Cubin | None:  # noqa: ANN401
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
    # A plan on the figures of Numba's own link shows whether the kernel stays, and then it is not linked again.
    figures = link_stock() if _session.is_default(options) and not library._linking_files else ""
    if " registers" in figures:
        placed, report = _native.optimize(dataclasses.replace(request, assembler=lambda text, processor: figures))
        if placed == ptx:
            _session.record(report)
            return None
    # Link-time optimisation may round differently, so its PTX is the one to keep.
    if library._lto:
        ptx = library.get_lto_ptx(cc=cc).rstrip("\0")
    linked: dict[str, tuple[Cubin, str]] = {ptx: (None, figures)} if " registers" in figures else {}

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
