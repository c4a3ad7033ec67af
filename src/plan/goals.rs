//! What the user insists on, and how each of an object's choices measures up to it.

use super::budget::Budget;
use super::choices::{self, Choice};
use super::time::Usage;
use super::{Facts, Object, Role, Setting};
use crate::llvm::placement::Demand;
use crate::options::{Policy, Wish};

/// How far a plan is from what the user insists on. Less is better, and earlier fields count first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shortfall {
    pub unmet_demands: u64,
    /// Bytes that are not in the home that was wished for.
    pub unwished_bytes: u64,
    /// Under `eliminate`, bytes in scratch.
    pub left_bytes: u64,
    /// Registers beyond the estimate of what is free.
    pub excess_registers: u64,
}

/// What the user demands of an object in this setting.
pub fn demand_on(object: &Object, setting: &Setting) -> Demand {
    match (setting.role == Role::VgprLowering, object.traits.in_vgpr_space) {
        (true, true) => Demand::Registers,
        (false, false) => object.traits.demand,
        _ => Demand::Leave,
    }
}

/// A sum over the choices for some of the objects.
#[derive(Clone, Copy, Default)]
pub struct Total {
    pub usage: Usage,
    pub growth: f64,
    pub shortfall: Shortfall,
    /// Whether the user has asked for one of the registers, so that spills are their risk.
    pub insists: bool,
}

impl std::ops::Add for Total {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (a, b) = (self.shortfall, other.shortfall);
        Self {
            usage: self.usage + other.usage,
            growth: self.growth + other.growth,
            shortfall: Shortfall {
                unmet_demands: a.unmet_demands + b.unmet_demands,
                unwished_bytes: a.unwished_bytes + b.unwished_bytes,
                left_bytes: a.left_bytes + b.left_bytes,
                excess_registers: 0,
            },
            insists: self.insists || other.insists,
        }
    }
}

/// The first choice is to leave the object.
pub fn choices_for(
    facts: &Facts,
    setting: &Setting,
    budget: &Budget,
    object: &Object,
    threads: u32,
) -> Vec<(Choice, Total)> {
    let (machine, demand) = (&setting.machine, demand_on(object, setting));
    let mut choices = vec![choices::in_scratch(machine, object)];
    let wish = setting.wish.filter(|_| demand == Demand::None);
    if !matches!(demand, Demand::Leave | Demand::Conflicting) && wish != Some(Wish::Memory) {
        let emits_vgpr_space = machine.registers.vgpr_space && setting.role != Role::VgprLowering;
        let private = choices::private_homes(machine, object, emits_vgpr_space);
        // A back end may pick such a value from registers itself, and then shared memory is slower than no change.
        let only_picks = setting.policy == Policy::Speed
            && (demand, wish) == (Demand::None, None)
            && !private.is_empty()
            && object.is_refilled()
            && 2 * object.words() <= budget.spare_registers();
        let shared =
            if only_picks { Vec::new() } else { choices::shared_homes(facts, setting, budget, object, threads) };
        choices.extend(
            private.into_iter().chain(shared).filter(|choice| budget.frozen.is_none() || !choice.may_take_registers()),
        );
    }
    let eliminates = setting.policy == Policy::Eliminate && demand != Demand::Leave;
    let total = |choice: &Choice| {
        let is_in = |home| {
            if home == Wish::Registers { choice.placement.is_in_registers() } else { choice.placement.is_in_shared() }
        };
        let demanded = [(Demand::Registers, Wish::Registers), (Demand::Shared, Wish::Shared)]
            .into_iter()
            .find(|pair| pair.0 == demand);
        let wished = wish.filter(|&home| home != Wish::Memory);
        Total {
            usage: choice.usage,
            growth: choice.growth,
            shortfall: Shortfall {
                unmet_demands: demanded.is_some_and(|(_, home)| !is_in(home)).into(),
                unwished_bytes: if wished.is_some_and(|home| !is_in(home)) { object.size().into() } else { 0 },
                left_bytes: if eliminates { choice.left_bytes.into() } else { 0 },
                excess_registers: 0,
            },
            insists: choice.registers > 0
                && (eliminates || demand == Demand::Registers || wish == Some(Wish::Registers)),
        }
    };
    choices.into_iter().map(|choice| (choice, total(&choice))).collect()
}
