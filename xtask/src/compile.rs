//! Takes a module through stock `opt`, `llc` and the vendor's tools, and reads what each kernel costs.

pub mod back_end;
mod cache;
pub mod middle_end;
pub mod nvptx;
pub mod target;

use crate::{process, tools};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::process::Command;

pub use cache::Cache;

/// A tool's refusal of a module, its crash, or its failure to end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rejection {
    pub tool: String,
    pub message: String,
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} rejects it: {}", self.tool, self.message)
    }
}

/// What a tool made of a module. Failing to run the tool at all is an `anyhow` error instead.
pub type Verdict<T> = Result<T, Rejection>;

/// Runs one stage of a compile, named `tool` in its rejection.
pub(crate) fn stage(tool: &str, command: &mut Command, input: &[u8]) -> Result<Verdict<process::Finished>> {
    // Stock GlobalISel never ends on some valid modules.
    const MOST_SECONDS: u64 = 120;
    // Symbolising a crash takes seconds, and only its first lines are kept.
    let finished = process::measure_within(command.env("LLVM_DISABLE_SYMBOLIZATION", "1"), input, Some(MOST_SECONDS))?;
    if finished.status.success() {
        return Ok(Ok(finished));
    }
    let cause = finished.stderr.lines().filter(|line| !line.starts_with("PLEASE submit") && !line.contains("warning"));
    let cause: Vec<_> = cause.take(4).collect();
    let message = format!("{} ({})", cause.join("\n"), finished.status);
    let message = message.replace(&format!("{}/", tools::llvm("").display()), "");
    Ok(Err(Rejection { tool: tool.to_owned(), message }))
}

/// What the back end gives one kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// Bytes of stack a thread, callees and spills included.
    pub scratch: u64,
    /// The stack also grows by an amount known only at run time.
    pub dynamic_stack: bool,
    /// Bytes of static shared memory a block.
    pub shared: u64,
    pub registers: u64,
    /// Bytes of vector registers that the code spills.
    pub spills: u64,
    /// Bytes of AMDGPU scalar registers spilled, as a rule into lanes of a vector register.
    pub scalar_spills: u64,
    /// Waves a SIMD on AMDGPU, warps an SM on NVPTX.
    pub occupancy: Option<u64>,
    /// The most threads that a block can be launched with, on NVPTX.
    pub largest_block: Option<u64>,
}

impl Usage {
    pub const LEGEND: &str = "scratch B / shared B / registers / spilled B / occupancy";

    pub fn has_scratch(&self) -> bool {
        self.scratch > 0 || self.dynamic_stack
    }

    /// Whether there is more stack than spill slots and their padding can account for.
    pub fn has_scratch_beyond_spills(&self) -> bool {
        const PADDING: u64 = 16;
        let spilled = self.spills + self.scalar_spills;
        self.dynamic_stack || self.scratch > if spilled == 0 { 0 } else { spilled + PADDING }
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let more = if self.dynamic_stack { "+" } else { "" };
        let occupancy = self.occupancy.map_or("?".to_owned(), |waves| waves.to_string());
        write!(f, "{}{more}/{}/{}/{}/{occupancy}", self.scratch, self.shared, self.registers, self.spills)
    }
}
