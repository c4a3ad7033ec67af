"""The real numba-cuda, up to the point where it would load the code into a GPU."""

import pickle
from collections.abc import Callable
from typing import Any, TypeAlias

import gpu_scratch
import numpy as np
import pytest
from numba import cuda, types
from numba.cuda.compiler import compile_cuda
from numba.cuda.dispatcher import kernel_fixup

HOPPER = (9, 0, "a")
Frame = Callable[[bytes], int]
Untyped: TypeAlias = Any


def commonest(text: Untyped, out: Untyped) -> None:
    thread, counts = cuda.grid(1), cuda.local.array(64, np.uint32)
    for i in range(64):
        counts[i] = 0
    for i in range(1000):
        counts[text[i, thread] & 63] += 1
    out[thread] = counts[text[0, thread] & 63]


def seldom_used(text: Untyped, out: Untyped) -> None:
    thread, counts = cuda.grid(1), cuda.local.array(64, np.uint32)
    counts[text[0, 0] & 63] = thread
    total = counts[text[0, 1] & 63]
    for i in range(1000):
        total += text[i, thread]
    out[thread] = total


def library_of(lto: bool, kernel: Untyped = commonest) -> Untyped:
    """What `cuda.jit` makes, once it has asked the GPU for its kind."""
    arguments = (types.uint8[:, ::1], types.uint32[::1])
    result = compile_cuda(kernel, types.void, arguments, cc=HOPPER[:2], lto=lto, nvvm_options={"opt": 3})
    kernel_fixup(result.library.get_function(result.fndesc.llvm_func_name), False)
    return result.library


@pytest.mark.parametrize("lto", [False, True])
def test_a_local_array_moves_and_the_disk_cache_never_holds_our_code(lto: bool, frame: Frame) -> None:
    library = library_of(lto)
    with gpu_scratch.enable(max_block_size=128):
        assert frame(library.get_cubin(HOPPER).code) == 0
        saved = pickle.dumps(library)
    assert any("commonest" in it.name and it.objects[0].moved for it in gpu_scratch.report())
    assert frame(pickle.loads(saved).get_cubin(HOPPER).code) == 256


def test_a_kernel_that_stays_is_numbas_own() -> None:
    library = library_of(lto=False)
    gpu_scratch.enable(home="memory")
    assert library.get_cubin(HOPPER) is library._cubin_cache[HOPPER]


def test_only_a_kernel_that_may_change_is_linked_twice(monkeypatch: pytest.MonkeyPatch, frame: Frame) -> None:
    staying, moving = library_of(lto=True, kernel=seldom_used), library_of(lto=True)
    monkeypatch.setattr(staying, "get_lto_ptx", lambda cc: pytest.fail("it is linked twice"))
    gpu_scratch.enable()
    assert frame(staying.get_cubin(HOPPER).code) == 256
    moving.get_cubin(HOPPER)
    moved = {
        name: it.objects[0].moved for it in gpu_scratch.report() for name in ("seldom", "commonest") if name in it.name
    }
    assert moved == {"seldom": False, "commonest": True}
