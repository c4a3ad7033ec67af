//! Where each private object ended up, and why.

use crate::options::Policy;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Report {
    pub target: String,
    pub policy: Policy,
    /// Every kernel, and every other function that has private objects or calls.
    pub functions: Vec<FunctionReport>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct FunctionReport {
    /// The symbol, not demangled.
    pub name: String,
    pub is_kernel: bool,
    /// No object is left in memory and no call needs a stack. The back end may still spill.
    pub scratch_free: bool,
    /// The defined functions that this one still calls directly.
    pub callees: Vec<String>,
    pub objects: Vec<ObjectReport>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ObjectReport {
    /// The source name; without debug info the IR name, or `#N` for the function's Nth object.
    pub name: String,
    pub location: Option<Location>,
    /// Absent when only known at run time.
    pub bytes: Option<u64>,
    pub home: Home,
    /// A stable word for the kind of reason, such as `escapes` or `no-launch-bound`.
    pub code: &'static str,
    pub reason: String,
    /// What keeps the object in memory.
    pub blocker: Option<Blocker>,
    /// What would free it.
    pub advice: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Blocker {
    pub location: Option<Location>,
    /// The instruction's opcode, and a call's callee.
    pub instruction: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    /// The file as the debug info names it; if relative, it is relative to `directory`.
    pub file: String,
    pub directory: String,
    pub line: u32,
    /// Zero when unknown.
    pub column: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Home {
    Registers,
    /// Shared memory, interleaved among the threads.
    Shared,
    /// A contiguous piece of shared memory for each thread, with a real address.
    Slab,
    /// Shared memory, but for a part of the object or of the threads, which stays in scratch.
    Split,
    /// One read-only table for all threads.
    Constant,
    /// The kernel argument itself, read in place.
    Argument,
    /// Scratch.
    Memory,
}

impl Home {
    pub fn name(self) -> &'static str {
        match self {
            Self::Registers => "registers",
            Self::Shared => "shared",
            Self::Slab => "slab",
            Self::Split => "split",
            Self::Constant => "constant",
            Self::Argument => "argument",
            Self::Memory => "memory",
        }
    }

    pub fn uses_scratch(self) -> bool {
        matches!(self, Self::Memory | Self::Split)
    }
}
