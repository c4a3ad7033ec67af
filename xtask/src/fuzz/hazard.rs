//! The surroundings in which a rewrite that keeps every result can still break a build or a launch.

use crate::compile::target::{Family, Target};

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazard {
    /// A function calls a kernel that the passes may replace
    CalledKernel,
    /// A kernel calls into a second module: by name, through a pointer or through a virtual table
    Linked,
    /// Inline assembly takes an address as an integer, holds a barrier, declares shared memory or calls
    Assembly,
    /// An OptiX program, which may have no shared memory
    Optix,
    /// A kernel waits for the other blocks of its grid, so all must stay resident
    GridBarrier,
    /// One instance of a template uses dynamic shared memory, so the other may be launched with some too
    DynamicShared,
    /// The user limits the registers
    RegisterLimit,
    /// A block is confined to one half of a workgroup processor
    CuMode,
    /// Inlining or selects would multiply the code
    Growth,
}

impl Hazard {
    pub fn suits(self, target: &Target) -> bool {
        let (is_nvptx, is_amdgpu) = (target.family == Family::Nvptx, target.family == Family::Amdgpu);
        match self {
            Self::CalledKernel | Self::Linked | Self::Optix | Self::RegisterLimit => is_nvptx,
            Self::Assembly | Self::GridBarrier | Self::DynamicShared | Self::Growth => is_nvptx || is_amdgpu,
            Self::CuMode => is_amdgpu && target.name.starts_with("gfx1"),
        }
    }
}
