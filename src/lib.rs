//! Makes private memory legal on AMDGPU, NVPTX and SPIR-V, gives each object its fastest home, and says why when it
//! cannot.

#![deny(unsafe_code)]

pub mod driver;
#[allow(unsafe_code)]
mod llvm;
mod pipeline;
mod promote;
mod repair;

pub use scratch_planner::{options, report, target, text};

/// The major version of LLVM that this build works with: 22, unless `LLVM_CONFIG` chose another.
pub const LLVM_MAJOR: u32 = llvm::built_for::MAJOR;

/// Links LLVM into a program that uses this library. The library cannot do so itself, since as a plugin it must use
/// its host's LLVM.
#[macro_export]
macro_rules! link_llvm {
    () => {
        #[allow(unsafe_code)]
        #[link(name = "scratch_llvm")]
        unsafe extern "C" {}
    };
}

#[cfg(test)]
link_llvm!();
