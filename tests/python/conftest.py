"""These tests need no GPU. They run against the installed wheel."""

import re
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import gpu_scratch
import pytest


@pytest.fixture(autouse=True)
def isolated(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    yield
    gpu_scratch.disable()


@pytest.fixture(scope="session")
def source() -> str:
    return """extern "C" __global__ void bins(const unsigned char *text, unsigned *out) {
      unsigned counts[64] = {}, best = 0, thread = blockIdx.x * blockDim.x + threadIdx.x;
      for (unsigned i = 0; i < 1000; i++) {
        unsigned symbol = text[1000 * thread + i] % 64;
        if (++counts[symbol] > counts[best]) best = symbol;
      }
      out[thread] = best;
    }"""


@pytest.fixture
def frame(tmp_path: Path) -> Callable[[bytes], int]:
    """The largest stack in a cubin."""

    def read(cubin: bytes) -> int:
        (tmp_path / "read.cubin").write_bytes(cubin)
        usage = subprocess.check_output(["cuobjdump", "-res-usage", tmp_path / "read.cubin"], text=True)
        return max(map(int, re.findall(r"STACK:(\d+)", usage)))

    return read
