//! Runs the passes that make private memory legal, as far as the descriptor enables them.

use crate::llvm::{Repair, Spaces, Unit};
use crate::target::Descriptor;

/// Every repair, in the order that lets each see what the ones before it made.
pub const ALL: [Repair; 5] =
    [Repair::Byval, Repair::LowerAlloca, Repair::AllocaAddrspace, Repair::GuardPromotion, Repair::EarlyI128];

/// The repairs whose faults the optimiser and placement can bring back.
pub const LATE: [Repair; 3] = [Repair::AllocaAddrspace, Repair::GuardPromotion, Repair::I128];

/// Returns whether the module changed.
pub fn run(unit: &Unit, target: &Descriptor, repairs: &[Repair]) -> bool {
    let spaces = Spaces {
        alloca_space: target.address_spaces.alloca.unwrap_or_else(|| unit.alloca_space()),
        generic_space: target.address_spaces.generic,
        register_space: target.address_spaces.vgpr.unwrap_or(u32::MAX),
    };
    let enabled = |repair: &&Repair| match repair {
        Repair::LowerAlloca => target.passes.lower_alloca,
        Repair::AllocaAddrspace => target.passes.alloca_addrspace,
        Repair::Byval => target.passes.byval,
        Repair::I128 | Repair::EarlyI128 => target.passes.i128,
        Repair::GuardPromotion => target.passes.guard_promotion,
    };
    repairs.iter().filter(enabled).fold(false, |changed, &repair| unit.repair(repair, spaces) | changed)
}
