//! What each kernel costs, read from the output of the real back end.

pub(super) mod amdgpu;
pub(super) mod ptx;
pub(super) mod ptxas;
pub(super) mod stack;

use serde::Serialize;
use std::collections::HashMap;

/// What one kernel uses. A figure is absent where its source does not give it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Figures {
    /// Stack a thread, with callees and spills.
    pub scratch_bytes: Option<u64>,
    /// The stack also grows by an amount known only at run time.
    pub dynamic_stack: bool,
    /// Static shared memory a block.
    pub shared_bytes: Option<u64>,
    /// Vector registers a thread.
    pub registers: Option<u64>,
    pub spilled_bytes: Option<u64>,
    /// Resident waves a SIMD on AMDGPU, and warps an SM on NVPTX.
    pub occupancy: Option<u64>,
    /// The most threads a block that the kernel can be launched with, if it says.
    pub launch_bound: Option<u64>,
}

impl Figures {
    pub fn has_scratch(&self) -> bool {
        self.dynamic_stack || self.scratch_bytes.is_some_and(|bytes| bytes > 0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FiguresFrom {
    /// LLVM's AMDGPU back end, which has the last word.
    BackEnd,
    Ptxas,
    /// The PTX. ptxas may still remove small arrays, and add spills.
    BeforePtxas,
    /// The optimised IR, on a target whose compilation ends outside LLVM.
    Ir,
}

/// By the kernel's symbol.
pub(super) type ByKernel = HashMap<String, Figures>;

/// The number at the start of `text`, unless it only begins an expression.
fn leading_number(text: &str) -> Option<u64> {
    text.split_whitespace().next()?.parse().ok()
}
