//! Everything but the facts that a plan depends on: the machine, the user's options and the function's launches.

use crate::facts::{Annotation, Object};
use crate::options::{LARGEST_BLOCK, Options, Policy, Wish};
use crate::target::{Costs, Descriptor, Launch, Multiprocessor, Registers, Shared, Tuning};
use serde::{Deserialize, Serialize};

/// The sections of a descriptor that promotes.
#[derive(Clone, Copy)]
pub struct Machine<'a> {
    pub launch: &'a Launch,
    pub registers: &'a Registers,
    pub shared: Option<&'a Shared>,
    pub unit: &'a Multiprocessor,
    pub costs: &'a Costs,
    pub tuning: &'a Tuning,
}

impl<'a> Machine<'a> {
    pub fn of(target: &'a Descriptor) -> Option<Self> {
        Some(Self {
            launch: target.launch.as_ref()?,
            registers: target.registers.as_ref()?,
            shared: target.shared.as_ref(),
            unit: target.multiprocessor.as_ref()?,
            costs: target.costs.as_ref()?,
            tuning: &target.tuning,
        })
    }

    /// The most registers that a thread of a kernel with these bounds can have.
    pub fn register_limit(&self, bounds: Bounds) -> u32 {
        let most = self.unit.registers_for(self.waves_asked(bounds)).min(self.registers.per_thread);
        most.min(bounds.registers.unwrap_or(most))
    }

    /// The waves that one multiprocessor must hold of such a kernel.
    pub(crate) fn waves_asked(&self, bounds: Bounds) -> u32 {
        let waves = bounds.block_size.unwrap_or(LARGEST_BLOCK).div_ceil(self.launch.wave_size);
        let by_blocks = waves.saturating_mul(bounds.resident_blocks.unwrap_or(1));
        by_blocks.max(self.unit.schedulers.saturating_mul(bounds.waves_per_scheduler.unwrap_or(1)))
    }
}

#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub machine: Machine<'a>,
    pub role: Role,
    pub policy: Policy,
    pub wish: Option<Wish>,
    pub shared_budget: Option<u32>,
    /// The block size to be fastest at. Others still launch.
    pub block_size: Option<u32>,
    /// The limit that the user gives the back end.
    pub max_registers: Option<u32>,
    /// Whether anybody will read advice, which takes several more searches to find.
    pub advises: bool,
}

impl<'a> Setting<'a> {
    /// `options` are complete: see [`Options::or_those_of`].
    pub fn new(machine: Machine<'a>, options: &Options, role: Role) -> Self {
        Self {
            machine,
            role,
            policy: options.policy.unwrap_or_default(),
            wish: options.home,
            shared_budget: options.shared_budget,
            block_size: options.block_size,
            max_registers: options.max_registers,
            advises: true,
        }
    }

    /// Whether the object is too rarely used to be worth any register or shared memory, and nobody has asked to move it.
    pub(crate) fn leaves_cold(&self, object: &Object) -> bool {
        object.traits.is_cold && (self.policy, self.wish, self.annotation_on(object)) == (Policy::Speed, None, None)
    }

    /// What the user asks of an object in this setting.
    pub(crate) fn annotation_on(&self, object: &Object) -> Option<Annotation> {
        match (self.role == Role::VgprLowering, object.traits.in_vgpr_space) {
            (true, true) => Some(Annotation::Registers),
            (false, false) => object.traits.annotation,
            _ => Some(Annotation::Leave),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Kernel(Bounds),
    /// A function that kernels call.
    Function(Callers),
    /// Any function, when only its objects in the VGPR address space are to move.
    VgprLowering,
}

/// What more registers in a function could do to the kernels that reach it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Callers {
    /// Nothing: all are known, and have room.
    HaveRoom,
    /// One has no launch bound, and could stop launching.
    Unbounded,
    /// One has a register limit so low that the function would spill.
    Limited,
    /// Some may be in another module.
    Unknown,
    /// One waits for other blocks, and could lose the occupancy that it needs.
    WaitForBlocks,
}

/// What a kernel's attributes, and the user's promise, say of its launches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Bounds {
    pub block_size: Option<u32>,
    /// Whether `block_size` comes from `max-block-size`, so that a changed kernel gets a bound that it did not have.
    pub is_promised: bool,
    pub resident_blocks: Option<u32>,
    pub waves_per_scheduler: Option<u32>,
    pub registers: Option<u32>,
}
