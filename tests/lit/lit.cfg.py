"""Configures lit. `cargo test --test lit` passes the parameters and puts the tools on PATH."""

import os
import shlex
from typing import Any

import lit.formats

# lit runs this file with both names already defined.
config: Any = globals()["config"]
lit_config: Any = globals()["lit_config"]


def parameter(name: str) -> str:
    if name not in lit_config.params:
        lit_config.fatal(f"--param {name} is missing: run `cargo test --test lit`")
    return str(lit_config.params[name])


config.name = "scratch"
config.test_format = lit.formats.ShTest(execute_external=False)
config.suffixes = [".ll", ".c", ".cl", ".cu", ".hip"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = parameter("output")

# `%if llvm-22 %{ ... %}` guards a RUN line that needs at least that version.
config.available_features.update(f"llvm-{major}" for major in range(20, int(parameter("llvm")) + 1))

plugin = shlex.quote(parameter("plugin"))
# clang would take its PTX version, and more, from whichever CUDA toolkit it found.
without_cuda = "--cuda-path=/nonexistent --cuda-feature=+ptx80"
header = shlex.quote(os.path.join(config.test_source_root, "Inputs/older-clang.h"))
clang = f"clang --start-no-unused-arguments {without_cuda} -include {header} --end-no-unused-arguments"
to_ir = f"{clang} -O3 -S -emit-llvm -o - -nogpulib -fpass-plugin={plugin}"
device = f"{to_ir} --offload-device-only -nogpuinc"
config.substitutions += [
    ("%nvptx", f"{to_ir} --target=nvptx64-nvidia-cuda -march=sm_90"),
    ("%amdgpu", f"{to_ir} --target=amdgcn-amd-amdhsa -mcpu=gfx942"),
    ("%cuda", f"{device} -x cuda --offload-arch=sm_90"),
    ("%hip", f"{device} -x hip --offload-arch=gfx942"),
    ("%libdevice", shlex.quote(parameter("libdevice"))),
    ("%opt", f"opt -load-pass-plugin {plugin}"),
    ("%clang", clang),
    ("%plugin", plugin),
    ("%scratch", shlex.quote(parameter("driver"))),
    ("%root", shlex.quote(parameter("root"))),
]
