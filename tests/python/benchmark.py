"""Times CuPy's and Numba's kernels without gpu_scratch and with it. It needs a GPU.

Each variant runs in a process of its own, with empty caches. All compile at once, and then take turns at timing each
case. `naive` puts the local depot into interleaved shared memory with no analysis, which is right only at 128 threads
a block. Each argument adds a variant with those options, such as `home=shared`.
"""

import hashlib
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeAlias

import cupy
import gpu_scratch
import numpy as np
from cupyx.scipy import ndimage, signal, special
from numba import cuda

Array: TypeAlias = Any
#: A group, a name, and what to time.
Case: TypeAlias = tuple[str, str, Callable[[], Array]]
THREADS, STEPS, BLOCK = 1 << 18, 256, 128


def cupy_cases() -> Iterator[Case]:
    pixels = np.random.default_rng(1).random((2048, 2048)) * 255
    for dtype in "uint8", "int16", "float32", "float64":
        image = cupy.asarray(pixels.astype(dtype))
        for size in 3, 5, 7, 9:
            name = f"{dtype} {size}x{size}"
            yield "filters", f"median {name}", partial(ndimage.median_filter, image, size)
            if size in (5, 9):
                yield "filters", f"rank {name}", partial(ndimage.rank_filter, image, size, size)
            if size == 7:
                yield "filters", f"percentile {name}", partial(ndimage.percentile_filter, image, 80, size)
    single, double = cupy.asarray(pixels.astype("float32")), cupy.asarray(pixels)
    others: dict[str, Callable[[], Array]] = {
        "median 15x15": lambda: ndimage.median_filter(single[:1024, :1024].copy(), 15),
        "median 3x3x3": lambda: ndimage.median_filter(single.reshape(64, 256, 256), 3),
        "medfilt 31": lambda: signal.medfilt(single.ravel(), 31),
        "gaussian": lambda: ndimage.gaussian_filter(single, 3),
        "rotate": lambda: ndimage.rotate(single, 30, prefilter=False),
        "zoom order 5": lambda: ndimage.zoom(single, 1.5, order=5, prefilter=False),
        "sin": lambda: cupy.sin(double),
        "tan float32": lambda: cupy.tan(single),
        "j0": lambda: special.j0(double),
        "gammainc": lambda: special.gammainc(double, double),
        "sum of cos": lambda: cupy.cos(double).sum(axis=0),
    }
    yield from (("other CuPy", name, run) for name, run in others.items())


def histogram(data: Array, out: Array) -> None:
    thread, counts = cuda.grid(1), cuda.local.array(64, np.int32)
    for i in range(64):
        counts[i] = 0
    for i in range(STEPS):
        counts[data[i, thread] & 63] += 1
    out[thread] = counts[data[0, thread] & 63]


def insertion_sort(data: Array, out: Array) -> None:
    thread, items = cuda.grid(1), cuda.local.array(32, np.int32)
    for i in range(32):
        item, j = data[i, thread], i
        while j > 0 and items[j - 1] > item:
            items[j] = items[j - 1]
            j -= 1
        items[j] = item
    out[thread] = items[16]


def stack_machine(data: Array, out: Array) -> None:
    thread, stack = cuda.grid(1), cuda.local.array(24, np.int32)
    depth, stack[0] = 1, 0
    for i in range(STEPS):
        word = data[i, thread]
        if depth == 24 or (depth > 1 and word & 1):
            depth -= 1
            stack[depth - 1] ^= stack[depth] >> 1
        else:
            stack[depth] = word
            depth += 1
    out[thread] = stack[depth - 1]


def edit_distance(data: Array, out: Array) -> None:
    thread, row = cuda.grid(1), cuda.local.array(49, np.int32)
    length = 40 + (data[0, thread] & 7)
    for j in range(length + 1):
        row[j] = j
    for i in range(32):
        diagonal, row[0] = row[0], i + 1
        for j in range(length):
            cost = (data[i, thread] ^ data[64 + j, thread]) & 3 != 0
            diagonal, row[j + 1] = row[j + 1], min(row[j] + 1, row[j + 1] + 1, diagonal + cost)
    out[thread] = row[length]


def rc4(data: Array, out: Array) -> None:
    thread, state = cuda.grid(1), cuda.local.array(256, np.uint8)
    for i in range(256):
        state[i] = i
    j = 0
    for i in range(256):
        j = (j + state[i] + data[i & 15, thread]) & 255
        state[i], state[j] = state[j], state[i]
    out[thread] = state[(state[1] + state[j]) & 255]


def numba_cases() -> Iterator[Case]:
    data = cupy.asarray(np.random.default_rng(2).integers(0, 1 << 30, (STEPS, THREADS), np.int32))
    out = cupy.zeros(THREADS, np.int32)
    arguments = cuda.as_cuda_array(data, sync=False), cuda.as_cuda_array(out, sync=False)

    def launch(kernel: Array) -> Array:
        kernel[THREADS // BLOCK, BLOCK](*arguments)
        return out

    # Numba's own start-up belongs to no kernel.
    launch(cuda.jit(lambda data, out: None))
    for function in histogram, insertion_sort, stack_machine, edit_distance, rc4:
        yield "Numba", function.__name__, partial(launch, cuda.jit(function))


def naive(request: Array) -> tuple[str, str]:
    """Takes the place of `_native.optimize`."""

    def access(match: re.Match[str]) -> str:
        guard, kind, shape, before, base, offset, after = match.groups()
        lanes, size = int(shape[2]) if shape.startswith(".v") else 1, int(re.findall(r"\d+", shape)[-1]) // 8
        values, text = re.findall(r"[^{},\s]+", before or after), "{ .reg .b32 at, low, x, y; .reg .b64 wide;"
        for lane in range(lanes):
            text += f"add.s64 wide, {base}, {int(offset or 0) + lane * size}; cvt.u32.u64 at, wide;"
            text += "and.b32 low, at, 3; and.b32 at, at, 65532; mad.lo.u32 at, at, 128, low; add.u32 at, at, %own;"
            value, scalar = values[lane], shape.rpartition(".")[2]
            if size == 8 and kind == "ld":
                text += f"{guard} ld.shared.b32 x, [at]; {guard} ld.shared.b32 y, [at+512];"
                text += f"{guard} mov.b64 {value}, {{x, y}};"
            elif size == 8:
                text += f"mov.{scalar} wide, {value}; mov.b64 {{x, y}}, wide;"
                text += f"{guard} st.shared.b32 [at], x; {guard} st.shared.b32 [at+512], y;"
            else:
                text += f"{guard} {kind}.shared.{scalar} " + (f"{value}, [at];" if kind == "ld" else f"[at], {value};")
        return text + "}"

    ptx, sizes = request.ptx, [int(size) for size in re.findall(r"__local_depot\d+\[(\d+)\]", request.ptx)]
    if len(sizes) == 1 and sizes[0] * BLOCK < 227 << 10:
        own = "{ .reg .b32 t; mov.u32 t, %tid.x; mov.u32 %own, depot; mad.lo.u32 %own, t, 4, %own; }"
        ptx = re.sub(
            r"(?m)^(\.(?:visible|func))", rf".shared .align 4 .b8 depot[{(sizes[0] + 3) // 4 * 512}];\1", ptx, count=1
        )
        ptx = re.sub(r"(?m)^(\{\n)(?=\s*\.(?:reg|local))", rf"\1.reg .b32 %own; {own}\n", ptx)
        ptx = re.sub(r"\.local [^;]*;", "", ptx)
        ptx = re.sub(r"__local_depot\d+|cvta\.(to\.)?local", lambda it: "mov" if "cvta" in it[0] else "0", ptx)
        pattern = r"(@!?%\w+|)\s*(ld|st)\.local(\S+)\s+([^\[;]*)\[(%\w+)\+?(-?\d+)?\]([^;]*);"
        ptx = re.sub(pattern, access, ptx)
    return ptx, '{"functions": [], "warnings": []}'


def measure(variant: str) -> None:
    """Makes each first call, then times the case whose number it is given, again and again."""
    if variant == "naive":
        vars(gpu_scratch._native)["optimize"] = naive
    elif "=" in variant:
        os.environ["SCRATCH_OPTIONS"] = variant
    if variant != "stock":
        gpu_scratch.enable()
    cupy.arange(2).sum().get()
    rows = []
    for group, name, run in [*cupy_cases(), *numba_cases()]:
        if variant != "naive" or group == "filters":
            known, start = len(gpu_scratch.report()), time.process_time()
            output = run()
            first_call, digest = time.process_time() - start, hashlib.sha256(output.get().tobytes()).hexdigest()
            objects = [it for function in gpu_scratch.report().functions[known:] for it in function.objects]
            homes = ",".join(sorted({f"{it.home}:{it.code}" for it in objects}))
            rows.append((run, [group, name, first_call, digest, homes]))
    print(json.dumps([row for _, row in rows]), flush=True)
    for line in sys.stdin:
        run, begin, end = rows[int(line)][0], cupy.cuda.Event(), cupy.cuda.Event()
        run()
        begin.record()
        for _ in range(5):
            run()
        end.record()
        end.synchronize()
        print(cupy.cuda.get_elapsed_time(begin, end) / 5, flush=True)


def ask(process: subprocess.Popen[str], question: str) -> str:
    assert process.stdin and process.stdout
    process.stdin.write(question)
    process.stdin.flush()
    return process.stdout.readline()


def compare(variants: list[str], caches: str) -> None:
    def start(index: int, variant: str) -> subprocess.Popen[str]:
        cache = f"{caches}/{index}"
        environment = {**os.environ, "CUPY_CACHE_DIR": cache, "XDG_CACHE_HOME": cache, "CUDA_CACHE_DISABLE": "1"}
        command = [sys.executable, __file__, "--measure", variant]
        return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    processes = [start(*variant) for variant in enumerate(["stock", *variants])]
    tables = [json.loads(ask(process, "") or "[]") for process in processes]
    for index in range(len(tables[0])):
        present = [
            (process, table[index]) for process, table in zip(processes, tables, strict=True) if index < len(table)
        ]
        rounds = [[float(ask(process, f"{index}\n")) for process, _ in present] for _ in range(7)]
        for (_, row), times in zip(present, zip(*rounds, strict=True), strict=True):
            row.append(statistics.median(times))
    for process in processes:
        process.communicate()
    stock, *others = [{tuple(row[:2]): row[2:] for row in table} for table in tables]
    gains: dict[tuple[str, str], list[float]] = {}
    print(f"{'':24} stock ms", *(f"{variant:>8}" for variant in variants), " first call")
    for (group, name), (first_call, digest, _, milliseconds) in stock.items():
        line = f"{name:24}{milliseconds:9.3f}"
        for variant, results in zip(variants, others, strict=True):
            row, cell = results.get((group, name)), "-"
            if row and row[1] == digest:
                gains.setdefault((group, variant), []).append(milliseconds / row[3])
                cell = f"{milliseconds / row[3]:.2f}x"
            line += f"{'WRONG' if row and row[1] != digest else cell:>9}"
        if placed := others[0].get((group, name)):
            line += f"  {first_call:.2f} s x {placed[0] / max(first_call, 1e-6):.2f}  {placed[2]}"
        print(line)
    for (group, variant), values in gains.items():
        mean = statistics.geometric_mean(values)
        print(f"{group}, {variant}: {mean:.2f}x over {len(values)}, least {min(values):.2f}x")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure(sys.argv[2])
    else:
        with tempfile.TemporaryDirectory() as folder:
            compare(["placed", "naive", *sys.argv[1:]], folder)
