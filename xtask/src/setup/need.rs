//! What a task can ask set-up for.

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Need {
    /// LLVM 22, clang and a C++ compiler
    Build,
    /// The CUDA toolkit: nvcc, ptxas, nvlink, cuobjdump, libdevice, NVRTC and CUPTI
    #[value(alias = "ptxas")]
    Cuda,
    /// PoCL and spirv-val
    Spirv,
    /// lit, FileCheck, lld, clang's offload tools, CMake and a rustc for GPUs
    Test,
    /// The formatters and linters
    Lint,
}
