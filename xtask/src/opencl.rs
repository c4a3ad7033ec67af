//! Runs SPIR-V kernels through OpenCL.
