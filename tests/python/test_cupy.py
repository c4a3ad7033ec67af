"""The real CuPy, up to the point where it would load the code into a GPU."""

import io
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gpu_scratch
import pytest
from cupy.cuda import compiler

Frame = Callable[[bytes], int]


class Module:
    """Stands in for the driver's module."""

    def load(self, code: bytes) -> None:
        # CuPy drops the last byte, and the driver reads the zero that ends every `bytes`.
        self.code = code + b"\0"

    def _set_mapping(self, mapping: dict[str, str]) -> None:
        self.mapping = mapping


@pytest.fixture(autouse=True)
def without_gpu(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(compiler.function, "Module", Module)
    monkeypatch.setattr(compiler, "_get_arch_for_options_for_nvrtc", lambda arch: (f"-arch=sm_{arch}", "cubin"))
    monkeypatch.setattr(compiler, "_kernel_cache_backend", compiler._DiskKernelCacheBackend(str(tmp_path / "cupy")))


def build(source: str, *options: str, **more: object) -> bytes:
    code: bytes = compiler._compile_module_with_cache(source, options, arch="90", **more).code
    return code


def test_the_disk_cache_follows_the_switch_and_the_options(source: str, frame: Frame) -> None:
    stock = build(source)
    for _ in range(2):
        with gpu_scratch.enable(max_block_size=128):
            assert frame(build(source)) == 0
            with gpu_scratch.enable(policy="off"):
                assert frame(build(source)) == 256
            assert frame(build(source)) == 0
        assert build(source) == stock
    assert len(list(Path("cupy").iterdir())) == 3


def test_a_new_plan_or_a_tuner_is_never_served_from_the_cache(source: str, monkeypatch: pytest.MonkeyPatch) -> None:
    plan = Path("plan.toml")
    for count in 1, 2:
        plan.write_text(f"version = 1 # {count}\n")
        gpu_scratch.enable(plan=plan)
        build(source)
        assert len(list(Path("cupy").iterdir())) == count
    monkeypatch.setenv("SCRATCH_TUNE", "trial")
    for _ in range(2):
        gpu_scratch._session._warnings.clear()
        # Only the optimiser notices that there is no such folder.
        with pytest.warns(gpu_scratch.ScratchWarning, match="SCRATCH_TUNE: trial"):
            build(source)
    assert len(list(Path("cupy").iterdir())) == 2


def test_the_report_survives_the_cache(source: str) -> None:
    gpu_scratch.enable(max_block_size=128)
    for _ in range(2):
        gpu_scratch._session._functions.clear()
        build(source)
        assert [(it.name, it.objects[0].moved) for it in gpu_scratch.report()] == [("bins", True)]


def test_cupys_block_is_a_hint_for_the_users_kernels_and_a_bound_for_its_own(source: str, frame: Frame) -> None:
    gpu_scratch.enable()
    source = source.replace("blockDim.x + threadIdx.x", "out[*text]") + "// CUPY_FOR(i, _ind.size())"
    assert frame(build(source.replace("bins", "mine"))) == 256
    assert "128" in gpu_scratch.report().functions[-1].objects[0].reason
    assert frame(build(source.replace("bins", "cupyx_own"))) == 0


def test_templates_line_info_and_logs_work_as_before(source: str, frame: Frame) -> None:
    gpu_scratch.enable(max_block_size=128)
    template, log = source.replace('extern "C"', "template <int>"), io.StringIO()
    options = ("-lineinfo", "--maxrregcount=32")
    module = compiler._compile_module_with_cache(
        template, options, arch="90", name_expressions=("bins<1>",), log_stream=log
    )
    assert frame(module.code) == 0 and b".debug_line" in module.code
    assert module.mapping["bins<1>"].encode() in module.code
    assert "ptxas" not in log.getvalue()
    with pytest.raises(compiler.CompileException, match="wrong"):
        build("wrong")


def test_the_nvcc_back_end_goes_through_the_launcher(source: str, frame: Frame) -> None:
    gpu_scratch.enable(max_block_size=128)
    assert frame(build(source, backend="nvcc")) == 0


def test_a_failure_of_ours_leaves_the_stock_kernel(source: str, frame: Frame, monkeypatch: pytest.MonkeyPatch) -> None:
    gpu_scratch.enable()
    monkeypatch.setattr(gpu_scratch._native, "optimize", lambda _: 1 / 0)
    with pytest.warns(gpu_scratch.ScratchWarning, match="left as they are"):
        assert frame(build(source)) == 256


def test_deny_reaches_the_program(source: str) -> None:
    gpu_scratch.enable(home="memory", deny=True)
    with pytest.raises(gpu_scratch.Denied):
        build(source)


def test_threads_compile_at_once(source: str, frame: Frame) -> None:
    gpu_scratch.enable(max_block_size=128)
    names = [f"threaded{index}" for index in range(4)]
    with ThreadPoolExecutor(len(names)) as pool:
        cubins = list(pool.map(lambda name: build(source.replace("bins", name)), names))
    assert [(frame(cubin), name.encode() in cubin) for name, cubin in zip(names, cubins, strict=True)] == [
        (0, True)
    ] * 4
    assert {function.name for function in gpu_scratch.report()} >= set(names)
