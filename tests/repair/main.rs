//! Runs repaired kernels and checks their numbers: SPIR-V on PoCL, AMDGPU and NVPTX in the interpreter.

mod allocas;
mod byval;
mod cases;
mod harness;
mod julia;
mod scratchpad;
mod wide;
mod wide_operations;
