//! What each kernel costs, read from the output of the real back end.

pub mod amdgpu;
pub mod cubin;
pub(crate) mod ptx;
pub(crate) mod stack;

use serde::Serialize;
use std::collections::BTreeMap;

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
    /// The stores and loads of spills, which a cubin records in place of their bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spill_instructions: Option<u64>,
    /// AMDGPU's scalar registers spill into vector registers, and so need no scratch of their own.
    #[serde(skip)]
    pub scalar_spilled_bytes: Option<u64>,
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
    /// A cubin or a code object, as it was built.
    MachineCode,
}

/// By the kernel's symbol.
pub type ByKernel = BTreeMap<String, Figures>;

/// The figures of a cubin or a code object.
#[derive(Clone, Debug, Default)]
pub struct MachineCode {
    pub processor: String,
    pub kernels: ByKernel,
    /// The stack frames that are in no kernel's figures until the code is linked, by symbol.
    pub unlinked_frames: Vec<(String, u64)>,
}

/// The number at the start of `text`, unless it only begins an expression.
fn leading_number(text: &str) -> Option<u64> {
    text.split_whitespace().next()?.parse().ok()
}
