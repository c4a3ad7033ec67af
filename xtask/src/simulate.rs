//! Runs GPU kernels on the host by interpreting their IR.
//!
//! Compiling a kernel for the host would hide the faults that matter here. The interpreter keeps each target's pointer
//! widths and null values, tracks poison, fills unwritten memory with junk, and stops at undefined behaviour: an access
//! out of bounds, misaligned or outside a lifetime, a branch on poison, or two threads on one byte of shared memory.
//! The threads of a block take turns, changing after every shared-memory access.

mod arithmetic;
mod execute;
mod intrinsics;
mod ir;
mod launch;
mod llvm;
mod memory;
mod read;
mod thread;
mod types;

pub use ir::Module;
pub use launch::{Launch, Outcome, argument_bytes};
pub use memory::Family;
pub(crate) use types::{Kind, Layout, Type};

use anyhow::{Context, Result};

/// Runs `kernel` from both modules and fails unless the second does what the first does.
pub fn compare(before: &Module, after: &Module, kernel: &str, launch: &Launch) -> Result<Outcome> {
    let expected = before.run(kernel, launch).context("the original is at fault")?;
    let outcome = after.run(kernel, &launch.with_other_junk())?;
    outcome.check_against(&expected)?;
    Ok(outcome)
}
