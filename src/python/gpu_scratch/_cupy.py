"""The hook in CuPy, which has no public one.

`_compile_with_cache_cuda` gets our fingerprint as part of its cache key. While it runs, `_NVRTCProgram.compile` also
takes the PTX, which NVRTC keeps beside the cubin, and returns other code if an object moves.
"""

import functools
import inspect
import math
import os
import sys
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from types import FrameType, ModuleType
from typing import Any, TextIO

from . import _command, _native, _saved_reports, _session
from ._nvrtc import Nvrtc
from ._optimize import Options, Request

_ELEMENTWISE = "CUPY_FOR(i, _ind.size())"
_DEFAULT_BLOCK = 128


@dataclass
class Compilation:
    options: Options
    block_size: int | None
    #: Absent if the code came from the cache, or has no objects.
    report: str | None = None


_current: ContextVar[Compilation | None] = ContextVar("compilation", default=None)


def install(compiler: ModuleType) -> None:
    with_cache, compile_program = compiler._compile_with_cache_cuda, compiler._NVRTCProgram.compile
    signature, run_compiler = inspect.signature(with_cache), compiler._run_cc
    is_known = list(inspect.signature(compile_program).parameters) == ["self", "options", "log_stream"]
    if not is_known or not {"source", "options", "extra_source"} <= signature.parameters.keys():
        raise TypeError("this version compiles in a way that we do not know")

    @functools.wraps(with_cache)
    def with_our_key(*args: object, **kwargs: object) -> object:
        options, compilation = _session.options, None
        if options is not None:
            with _session.harmless("CuPy"):
                call = signature.bind(*args, **kwargs)
                block_size = _block_size(call.arguments["source"])
                mark = f"{_native.fingerprint(options, _native.__file__)} {block_size}"
                # The tuner learns of each kernel from its compilation.
                if "SCRATCH_TUNE" in os.environ:
                    call.arguments["cache_in_memory"] = True
                call.arguments["extra_source"] = f"{call.arguments.get('extra_source')} gpu_scratch {mark}"
                key = repr([call.arguments.get(name) for name in signature.parameters if name != "log_stream"])
                compilation = Compilation(options, block_size)
        if compilation is None:
            return with_cache(*args, **kwargs)
        token = _current.set(compilation)
        try:
            module = with_cache(*call.args, **call.kwargs)
        finally:
            _current.reset(token)
        if report := _saved_reports.exchange(key, compilation.report):
            _session.record(report)
        return module

    @functools.wraps(run_compiler)
    def through_launcher(command: list[str], *args: object, **kwargs: object) -> object:
        """For `backend="nvcc"`."""
        if compilation := _current.get():
            with _session.harmless("CuPy"):
                command = [*_command.launcher(compilation.options), *command]
        return run_compiler(command, *args, **kwargs)

    vars(compiler)["_run_cc"] = through_launcher
    compiler._NVRTCProgram.compile = _with_placement(compiler, compile_program)
    vars(compiler)["_compile_with_cache_cuda"] = with_our_key


def _with_placement(compiler: ModuleType, stock: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(stock)
    def compile_program(program: Any, options: tuple[str, ...] = (), log_stream: TextIO | None = None) -> object:  # noqa: ANN401
        compilation = _current.get()
        if compilation is None or getattr(program, "method", None) not in ("cubin", "ptx"):
            return stock(program, options, log_stream)
        # ptxas's figures spare a second run of it. A log that the user reads must not gain them.
        has_figures = program.method == "cubin" and log_stream is None
        code, names = stock(program, (*options, "--ptxas-options=-v") if has_figures else options, log_stream)
        with _session.harmless("CuPy"):
            ptx = compiler.nvrtc.getPTX(program.ptr).decode()
            if _session.may_change(ptx, compilation.options):
                nvrtc = Nvrtc(compiler.nvrtc, options)
                if has_figures:
                    nvrtc.remember(ptx, compiler.nvrtc.getProgramLog(program.ptr))
                is_ptx = program.method == "ptx"
                request = Request(
                    ptx=ptx,
                    options=compilation.options,
                    assembler=nvrtc.log,
                    processor=None if is_ptx else nvrtc.processor,
                    block_size=compilation.block_size,
                    max_block_size=_DEFAULT_BLOCK if _is_library_elementwise(program.src) else None,
                    max_registers=nvrtc.max_registers,
                    portable=is_ptx,
                    relocatable=nvrtc.relocatable,
                )
                placed, report = _native.optimize(request)
                if placed != ptx:
                    code = placed.encode() if is_ptx else nvrtc.cubin(placed)
                compilation.report = report
        return code, names

    return compile_program


def _is_library_elementwise(source: str) -> bool:
    """Only cupyx launches these, and it picks another block only for threads that work together."""
    is_cooperative = any(word in source for word in ("threadIdx", "blockDim", "__shared__", "__shfl"))
    return _ELEMENTWISE in source and "__global__ void cupyx_" in source and not is_cooperative


def _block_size(source: str) -> int | None:
    """What CuPy will most likely launch with. It is only a hint."""
    frame: FrameType | None = sys._getframe()
    while frame:
        if frame.f_globals.get("__name__") == "cupyx.jit._interface" and "block" in frame.f_locals:
            return min(max(int(math.prod(frame.f_locals["block"])), 1), 1024)
        frame = frame.f_back
    if _ELEMENTWISE in source:
        return _DEFAULT_BLOCK
    return 512 if "__shared__ char _sdata_raw[512 " in source else None
