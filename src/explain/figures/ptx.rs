//! Takes NVIDIA's figures from the PTX front end.

use super::{ByKernel, Figures};
use scratch_ptx::ptxas::{self, Assembler, Usage};
use scratch_ptx::syntax::Module;

/// The kernels of `code` as `assembler` builds them, or why it would not.
pub fn assembled(code: &str, processor: &str, assembler: &dyn Assembler) -> Result<ByKernel, String> {
    let module = Module::parse(code).map_err(|error| error.to_string())?;
    let figures = |usage: Usage| Figures {
        registers: Some(usage.registers.into()),
        spilled_bytes: Some(usage.spilled_bytes),
        ..before_ptxas(usage)
    };
    let kernels = ptxas::assemble(&module, assembler, Some(processor), false)?;
    Ok(kernels.into_iter().map(|(name, usage)| (name, figures(usage))).collect())
}

/// What the PTX itself tells; nothing if it cannot be read.
pub fn declared(code: &str) -> Option<ByKernel> {
    let kernels = ptxas::declared(&Module::parse(code).ok()?);
    Some(kernels.into_iter().map(|(name, usage)| (name, before_ptxas(usage))).collect())
}

fn before_ptxas(usage: Usage) -> Figures {
    Figures {
        scratch_bytes: Some(usage.frame_bytes),
        dynamic_stack: usage.dynamic_stack,
        shared_bytes: Some(usage.shared_bytes),
        launch_bound: usage.launch_bound,
        ..Figures::default()
    }
}
