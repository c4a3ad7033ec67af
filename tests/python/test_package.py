"""`optimize`, the command, and `python -m gpu_scratch`."""

import py_compile
import shutil
import subprocess
import sys
import zipapp
from collections.abc import Callable
from pathlib import Path

import gpu_scratch
import pytest


def run(*words: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(words, capture_output=True, text=True)


@pytest.fixture(scope="module")
def ptx(source: str) -> str:
    command = ["nvcc", "-arch=sm_90", "-x", "cu", "-ptx", "-", "-o", "-"]
    return subprocess.check_output(command, input=source, text=True)


def test_optimize_returns_ptx_and_its_report(ptx: str, frame: Callable[[bytes], int]) -> None:
    placed, report = gpu_scratch.optimize(ptx.encode() + b"\0", max_block_size=128)
    [kernel] = report
    assert (kernel.name, [(it.bytes, it.home) for it in kernel.objects]) == ("bins", [(256, "shared")])
    assert "(256 B) moved to shared" in str(report)
    Path("k.ptx").write_text(placed.rstrip("\0"))
    subprocess.check_call(["ptxas", "-arch=sm_90", "k.ptx", "-o", "k.cubin"])
    assert frame(Path("k.cubin").read_bytes()) == 0
    assert gpu_scratch.optimize(ptx, policy="off").ptx == ptx


@pytest.mark.parametrize("arch", [90, "90", "SM_90", "compute_90"])
def test_a_processor_may_be_spelt_as_the_frameworks_do(ptx: str, arch: str | int) -> None:
    assert gpu_scratch.optimize(ptx, arch=arch).ptx == gpu_scratch.optimize(ptx, arch="sm_90").ptx != ptx


def test_failures_are_ordinary_exceptions(ptx: str) -> None:
    with pytest.raises(gpu_scratch.Error, match=r"line \d+"):
        gpu_scratch.optimize(ptx[: len(ptx) // 2])
    with pytest.raises(gpu_scratch.Denied, match="bins"):
        gpu_scratch.optimize(ptx, home="memory", deny=True)
    with pytest.raises(ValueError, match="polcy"):
        gpu_scratch.optimize(ptx, polcy="off")
    with pytest.raises(gpu_scratch.Error, match="UTF-8"):
        gpu_scratch.optimize(b"\x7fELF\xff")
    with pytest.raises(ValueError, match="hopper"):
        gpu_scratch.optimize(ptx, arch="hopper")
    with pytest.raises(ValueError, match="absent.toml"):
        gpu_scratch.enable(plan=Path("absent.toml"))


def test_the_command_launches_nvcc_and_says_what_llvm_ir_needs(source: str) -> None:
    Path("k.cu").write_text(source)
    assert run("scratch", "--max-block-size=128", "nvcc", "-arch=sm_90", "-fatbin", "k.cu").returncode == 0
    assert ".shared" in run("cuobjdump", "-ptx", "k.fatbin").stdout
    assert "kernel bins" in run("scratch", "explain", "k.fatbin").stdout
    assert [run("scratch", *words).returncode for words in (["doctor"], ["tune", "-h"], ["profile", "-h"])] == [0] * 3
    Path("k.ll").write_text("define void @f() { ret void }")
    for words in ["compile", "k.ll"], ["explain", "k.ll"], ["plugin-path"]:
        refusal = run("scratch", *words)
        assert refusal.returncode == 1 and "needs LLVM" in refusal.stderr and "cargo install" in refusal.stderr


def test_a_program_runs_as_under_python_and_no_framework_is_imported_for_it() -> None:
    Path("my app").mkdir()
    Path("my app/beside.py").write_text("import sys\nprint(sys.argv[1:], 'cupy' in sys.modules)\nsys.exit(7)")
    Path("my app/app.py").write_text("if __name__ == '__main__':\n    import beside")
    Path("module.py").write_text(Path("my app/beside.py").read_text())
    for program in ["my app/app.py"], ["-m", "module"]:
        done = run(sys.executable, "-m", "gpu_scratch", *program, "--report", "--", "-m")
        assert (done.returncode, done.stdout, done.stderr) == (7, "['--report', '--', '-m'] False\n", "")


def test_a_program_stays_main_and_keeps_its_files_in_another_folder() -> None:
    Path("plan.toml").write_text("version = 1\n")
    Path("app.py").write_text(
        "import atexit, os, pickle, gpu_scratch\n"
        "class Mine: pass\n"
        "atexit.register(lambda: print(type(pickle.loads(pickle.dumps(Mine()))).__name__))\n"
        "gpu_scratch.enable(plan='plan.toml')\n"
        "os.chdir('/')\n"
        "print(os.path.isabs(__file__))\n"
        "print(os.path.exists(__file__), os.path.exists(dict(gpu_scratch._session.options)['plan']))"
    )
    Path("folder").mkdir()
    for copy in "script", "folder/__main__.py":
        shutil.copy("app.py", copy)
    py_compile.compile("app.py", "compiled.pyc")
    zipapp.create_archive("folder", "zipped.pyz")
    for program in ["app.py"], ["-m", "app"], ["script"], ["compiled.pyc"], ["folder"], ["zipped.pyz"]:
        done = run(sys.executable, "-m", "gpu_scratch", *program)
        is_on_disk = program != ["zipped.pyz"]
        assert (done.stdout, done.stderr) == (f"True\n{is_on_disk} True\nMine\n", "")


@pytest.mark.parametrize("module", ["cupy/cuda/compiler", "numba/cuda/codegen"])
def test_an_unknown_version_gets_one_warning_and_no_change(module: str) -> None:
    package = Path(module).parent
    package.mkdir(parents=True)
    for file in package.parent / "__init__.py", package / "__init__.py", Path(f"{module}.py"):
        file.touch()
    # numba-cuda would send the import to its own files.
    name = module.replace("/", ".")
    Path("app.py").write_text(
        "import sys, gpu_scratch\n"
        "sys.meta_path[:] = [it for it in sys.meta_path if 'Numba' not in repr(it)]\n"
        f"import {name} as it\ngpu_scratch.enable()\nprint([name for name in vars(it) if name[:2] != '__'])"
    )
    done = run(sys.executable, "-W", "always", "-m", "gpu_scratch", "app.py")
    assert (done.returncode, done.stdout, done.stderr.count("ScratchWarning: ")) == (0, "[]\n", 1)
