"""Assembles PTX with the ptxas inside NVRTC.

That is the very ptxas that built the stock kernel, and the only one that every CuPy has; nvJitLink and the driver's
linker would make relocatable code, which is slower. NVRTC takes no PTX, but it copies inline assembly into its own. So
the module goes in as assembly that ends one empty kernel and begins one empty function.
"""

import re
from types import ModuleType

_SOURCE = (
    'extern "C" __global__ void __gpu_scratch() {{ asm(R"scratch(ret; }}{}\n.func __gpu_scratch_end() {{)scratch"); }}'
)


class Nvrtc:
    def __init__(self, library: ModuleType, options: tuple[str, ...]) -> None:
        """`options` are those of the stock compilation."""
        self._library = library
        self._logs: dict[str, str] = {}
        self._cubins: dict[str, bytes] = {}
        line = " " + " ".join(options)
        limits = re.findall(r"-maxrregcount[= ](\d+)", line)
        self.max_registers = (int(limits[-1]) or None) if limits else None
        self.relocatable = bool(
            re.search(r" -+(dc|device-c|ewp|extensible-whole-program|(rdc|relocatable-device-code)=true)", line)
        )
        # The cubin is for this device alone, and from sm_90 its own variant has more static shared memory.
        number = int(re.findall(r"(?:sm|compute)_(\d+)", line)[-1])
        self.processor = f"sm_{number}a" if number >= 90 and not self.relocatable else f"sm_{number}"
        self._options = [f"--ptxas-options={flag}" for flag in ["-v", *_ptxas_flags(line)]]
        self._options += ["--device-c"] if self.relocatable else []

    def remember(self, ptx: str, log: str) -> None:
        # NVRTC has a cache of its own, which keeps no log.
        if " registers" in log:
            self._logs[ptx] = log

    def log(self, ptx: str, processor: str) -> str:
        if ptx not in self._logs:
            self._assemble(ptx, processor)
        return self._logs[ptx]

    def cubin(self, ptx: str) -> bytes:
        if ptx not in self._cubins:
            self._assemble(ptx, self.processor)
        return self._cubins[ptx]

    def _assemble(self, ptx: str, processor: str) -> None:
        nvrtc, body = self._library, ptx.split(".address_size 64", 1)[1]
        program = nvrtc.createProgram(_SOURCE.format(body), "gpu_scratch.cu", (), ())
        try:
            uncached = ["--no-cache"] if nvrtc.getVersion() >= (12, 9) else []
            nvrtc.compileProgram(program, (f"-arch={processor}", *self._options, *uncached))
            if body not in nvrtc.getPTX(program).decode():
                raise RuntimeError("NVRTC has changed the inline assembly")
            self._logs[ptx], self._cubins[ptx] = nvrtc.getProgramLog(program), nvrtc.getCUBIN(program)
        except nvrtc.NVRTCError as error:
            raise RuntimeError(nvrtc.getProgramLog(program).strip()) from error
        finally:
            nvrtc.destroyProgram(program)


def _ptxas_flags(line: str) -> list[str]:
    """What NVRTC's options `line` tell ptxas."""
    flags = re.findall(r" (?:-Xptxas|--ptxas-options)[= ](\S+)", line)
    flags += [f"--{name}={value}" for name, value in re.findall(r" -+(fmad|maxrregcount)[= ](\S+)", line)]
    return flags + (["--generate-line-info"] if re.search(r" -+(lineinfo|generate-line-info)", line) else [])
