//! A plan: all that a rewrite needs to know, as a value that can be saved and read back.

use crate::facts::Facts;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Plan {
    /// The objects that it was made for, from [`Facts::object_ids`].
    pub objects: Vec<String>,
    /// One for each object.
    pub placements: Vec<Placement>,
    /// The most threads of a block that have shared memory at a time. Zero if the plan adds none.
    pub threads: u32,
    pub guard: Guard,
    /// Blocks of up to this many times `threads` all get shared memory, one group of threads after another.
    pub turns: u32,
    /// A grid of fewer threads than this takes no turns, and its later groups run the original code.
    #[serde(default)]
    pub turns_grid: u32,
}

/// Where one object lives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub enum Placement {
    /// Scratch, where it was.
    #[default]
    Memory,
    /// A register for each word, chosen by selects.
    Selects,
    /// A vector of registers that the back end indexes.
    Vector {
        words: u32,
    },
    /// Registers addressed as memory, from a byte offset in the register file on.
    VgprSpace {
        offset: u32,
    },
    Interleaved(Interleaving),
    /// A contiguous piece of shared memory for each thread, `stride` bytes from the next thread's.
    Slab {
        stride: u32,
    },
    /// The constant table or kernel argument that it copies, with its written words in registers.
    Origin,
}

/// Shared memory in rows: row N holds granule N of each of `threads` threads.
///
/// Bytes `begin` to `split` of the object are there, those from `split` to `end` stay in scratch, and the others, which
/// no run-time offset reaches, are in registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Interleaving {
    /// A thread's adjacent bytes: 1, 2, 4, 8 or 16.
    pub granule: u32,
    pub begin: u32,
    pub split: u32,
    pub end: u32,
    /// The plan's threads, rounded up so that a row is whole passes over the banks.
    pub threads: u32,
    /// Objects with the same number overlay each other.
    pub slot: u32,
}

/// What becomes of the threads that shared memory is not laid out for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Guard {
    /// No launch has any.
    #[default]
    None,
    /// They run a copy of the original code.
    Thread,
    /// Their whole block does.
    Block,
}

impl Plan {
    /// The plan that moves nothing.
    pub fn unchanged(facts: &Facts) -> Self {
        let placements = vec![Placement::Memory; facts.objects.len()];
        Self { objects: facts.object_ids(), placements, threads: 0, guard: Guard::None, turns: 1, turns_grid: 0 }
    }

    pub fn moves(&self, object: usize) -> bool {
        self.placements[object] != Placement::Memory
    }

    pub fn moves_anything(&self) -> bool {
        (0..self.placements.len()).any(|object| self.moves(object))
    }
}

impl Placement {
    pub fn is_in_registers(self) -> bool {
        matches!(self, Self::Selects | Self::Vector { .. } | Self::VgprSpace { .. })
    }

    pub fn uses_shared(self) -> bool {
        matches!(self, Self::Interleaved(_) | Self::Slab { .. })
    }

    /// With no part left in scratch.
    pub fn is_in_shared(self) -> bool {
        self.uses_shared() && !self.is_split()
    }

    pub fn is_split(self) -> bool {
        matches!(self, Self::Interleaved(rows) if rows.split < rows.end)
    }
}
