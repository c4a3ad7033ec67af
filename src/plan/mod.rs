//! The planner: facts and a descriptor in, a home for each object out. It calls no LLVM.
//!
//! `choices` lists the homes that an object can have and what each costs, `time` predicts a kernel's time from the sum,
//! `forecast` does so over the likely launches under a `layout` of shared memory, `search` finds the combination that
//! best meets the user's `goals` within the `budget`, and `reasons` puts the outcome into words.

mod accesses;
mod budget;
mod choices;
mod forecast;
mod goals;
mod layout;
mod ledger;
mod reasons;
mod search;
#[cfg(test)]
mod tests;
mod time;

pub use reasons::{Explanation, explain};
pub use search::{Plan, plan};

use crate::llvm::placement::{Access, Spot, Surroundings, Traits, Workload};
use crate::options::{Policy, Wish};
use crate::target::{Costs, Descriptor, Launch, Multiprocessor, Registers, Shared};

const WORD: u32 = 4;
/// The widest single access.
const WIDEST: u32 = 16;

/// What a study found in one function.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub workload: Workload,
    /// The same without a detour that threads take by their own data, if all the objects' accesses lie on one.
    pub direct_workload: Option<Workload>,
    pub surroundings: Surroundings,
    pub objects: Vec<Object>,
    /// Variables that became plain values on the way to this draft.
    pub dissolved: Vec<Variable>,
}

/// Variables whose pointers meet, and so share a home.
#[derive(Clone, Debug, Default)]
pub struct Object {
    pub traits: Traits,
    pub variables: Vec<Variable>,
    pub accesses: Vec<Access>,
    pub blocking_instruction: String,
    pub blocking_spot: Spot,
}

#[derive(Clone, Debug, Default)]
pub struct Variable {
    /// Empty if it has none.
    pub name: String,
    pub spot: Spot,
    pub bytes: Option<u64>,
}

/// The sections of a descriptor that promotes.
#[derive(Clone, Copy)]
pub struct Machine<'a> {
    pub launch: &'a Launch,
    pub registers: &'a Registers,
    pub shared: Option<&'a Shared>,
    pub unit: &'a Multiprocessor,
    pub costs: &'a Costs,
}

impl<'a> Machine<'a> {
    pub fn of(target: &'a Descriptor) -> Option<Self> {
        Some(Self {
            launch: target.launch.as_ref()?,
            registers: target.registers.as_ref()?,
            shared: target.shared.as_ref(),
            unit: target.multiprocessor.as_ref()?,
            costs: target.costs.as_ref()?,
        })
    }
}

/// Everything but the facts that a plan depends on.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub machine: Machine<'a>,
    pub policy: Policy,
    pub wish: Option<Wish>,
    pub shared_budget: Option<u32>,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Kernel(Bounds),
    /// A function that kernels call.
    Function {
        /// Whether more registers here could stop one of those kernels from launching.
        endangers_launch: bool,
    },
    /// Any function, when only its objects in the VGPR address space are to move.
    VgprLowering,
}

/// What a kernel's attributes, and the user's promise, say of its launches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bounds {
    pub block_size: Option<u32>,
    pub resident_blocks: Option<u32>,
    pub waves_per_scheduler: Option<u32>,
    pub registers: Option<u32>,
}
