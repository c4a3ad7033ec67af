"""Times nvcc with and without the `scratch` on PATH, on a small file with no local memory. It needs no GPU."""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

RUNS = 15

with tempfile.TemporaryDirectory() as folder:
    Path(folder, "k.cu").write_text("__global__ void twice(float *data) { data[threadIdx.x] *= 2; }\n")
    times: dict[str, list[tuple[float, float]]] = {"nvcc": [], "scratch nvcc": []}
    for _ in range(RUNS):
        for compiler, own in times.items():
            start, processor = time.perf_counter(), sum(os.times()[2:4])
            subprocess.run([*compiler.split(), "-arch=sm_90", "-c", "k.cu"], cwd=folder, check=True)
            own.append((time.perf_counter() - start, sum(os.times()[2:4]) - processor))
    for compiler, own in times.items():
        elapsed, processor = (statistics.median(column) for column in zip(*own, strict=True))
        print(f"{compiler:13}{elapsed:6.3f} s elapsed,{processor:6.3f} s of processor time")
