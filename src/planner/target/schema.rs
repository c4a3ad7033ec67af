//! The descriptor format. The doc comments here are what editors show through the JSON Schema.

use crate::options::{LARGEST_BLOCK, Policy};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The version of the descriptor format that this release writes.
pub const FORMAT: u32 = 1;

macro_rules! section {
    ($(#[$meta:meta])* pub struct $name:ident { $($fields:tt)* }) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
        $(#[$meta])*
        #[serde(deny_unknown_fields, rename_all = "kebab-case")]
        #[non_exhaustive]
        pub struct $name { $($fields)* }
    };
}

mod machine;
mod tuning;
pub use machine::*;
pub use tuning::Tuning;

/// A dotted key, and what is wrong with it.
type Problem = (&'static str, String);

section! {
    /// All that scratch knows of one target.
    pub struct Descriptor {
        /// The version of this file's format.
        pub format: u32,
        /// The name shown in reports.
        pub name: String,
        /// One line for `scratch target list`.
        #[serde(default)]
        pub description: String,
        /// The LLVM triple; empty for any CPU.
        pub triple: String,
        /// The processor given to modules that name none.
        #[serde(default)]
        pub processor: String,
        /// LLVM target features for the driver, such as `+ptx80`.
        #[serde(default)]
        pub features: String,
        /// The data layout, for a target that this LLVM has no back end for.
        pub data_layout: Option<String>,
        /// The policy when the user names none.
        #[serde(default)]
        pub policy: Policy,
        /// A promise that no block has more threads, when the user makes none.
        pub max_block_size: Option<u32>,
        pub address_spaces: AddressSpaces,
        pub passes: Passes,
        /// How blocks are launched. `scratch-promote` needs it.
        pub launch: Option<Launch>,
        /// `scratch-promote` needs it.
        pub registers: Option<Registers>,
        /// Without it, no object moves to shared memory.
        pub shared: Option<Shared>,
        /// What one SM, compute unit or workgroup processor holds. `scratch-promote` needs it.
        pub multiprocessor: Option<Multiprocessor>,
        /// The constants of the cost model. `scratch-promote` needs them.
        pub costs: Option<Costs>,
        /// Functions with a meaning on this target, each by the start of its name.
        #[serde(default)]
        pub functions: Functions,
        /// Words by which inline assembly shows what it may do.
        #[serde(default)]
        pub assembly: Assembly,
        /// Guesses and margins of the cost model and the search.
        #[serde(default)]
        pub tuning: Tuning,
    }
}

section! {
    /// LLVM address space numbers.
    pub struct AddressSpaces {
        /// Where allocas belong; the module's data layout decides if absent.
        pub alloca: Option<u32>,
        /// The space whose pointers can point into any other.
        pub generic: u32,
        /// Shared memory (LDS).
        pub shared: Option<u32>,
        /// Where constant tables go; without it none are made.
        pub constant: Option<u32>,
        /// Where a kernel argument is read in place: `byval` if this is the generic space, else `byref`.
        pub argument: Option<u32>,
        /// Registers addressed as memory.
        pub vgpr: Option<u32>,
    }
}

section! {
    /// Which passes run.
    pub struct Passes {
        /// `scratch-lower-alloca`: turn the alloca intrinsic into allocas.
        pub lower_alloca: bool,
        /// `scratch-alloca-addrspace`: move allocas to their address space and to the entry block.
        pub alloca_addrspace: bool,
        /// `scratch-byval`: copy byval arguments in the alloca address space.
        pub byval: bool,
        /// `scratch-i128`: split integers wider than 64 bits.
        pub i128: bool,
        /// `scratch-guard-promotion`: remove the shapes on which the back end's own promotion of allocas goes wrong.
        #[serde(default)]
        pub guard_promotion: bool,
        /// `scratch-promote`: give objects a faster home.
        pub promote: bool,
        /// `scratch-lower-vgpr`: turn objects in the VGPR address space into registers.
        pub lower_vgpr: bool,
    }
}

impl Descriptor {
    /// Checks what types alone cannot.
    pub(super) fn validate(&self) -> Result<(), Problem> {
        if self.format != FORMAT {
            return Err(("format", format!("is {}, but this release reads format {FORMAT}", self.format)));
        }
        if self.max_block_size.is_some_and(|size| !(1..=LARGEST_BLOCK).contains(&size)) {
            return Err(("max-block-size", format!("must be from 1 to {LARGEST_BLOCK}")));
        }
        self.tuning.validate()?;
        self.validate_machine()
    }
}
