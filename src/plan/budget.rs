//! The registers and shared memory that a function's objects may draw on.

use super::{Facts, Role, Setting, WIDEST};
use crate::options::LARGEST_BLOCK;

pub struct Budget {
    /// The estimated registers of the function as it is.
    pub registers_used: u32,
    /// Those of them that stay beside an object in registers, whose words need no loading.
    other_registers: u32,
    /// The most that it can have without spilling.
    pub register_limit: u32,
    /// The cap that a changed kernel needs, so that it still launches with the largest block.
    pub cap: Option<u32>,
    /// Why nothing may change that could take more registers.
    pub frozen: Option<Frozen>,
    /// Bytes for each block.
    pub shared: Result<u32, NoShared>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frozen {
    /// Under the cap the kernel would spill.
    NeedsMoreThanCap,
    /// The registers of its callees count too, and are not known.
    HasCalls,
    CallerHasNoBound,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoShared {
    OnThisTarget,
    NotAKernel,
    BesideDynamic,
    BesideUnknownCallee,
}

impl Budget {
    pub fn new(facts: &Facts, setting: &Setting) -> Self {
        let (machine, around) = (setting.machine, &facts.surroundings);
        let registers = machine.registers;
        let estimate = |words: u32| registers.overhead + (f64::from(words) * registers.per_live_word).min(1e6) as u32;
        let mut budget = Self {
            registers_used: estimate(facts.workload.live_words),
            other_registers: estimate(facts.workload.other_live_words),
            register_limit: registers.per_thread,
            cap: None,
            frozen: None,
            shared: Err(NoShared::NotAKernel),
        };
        match setting.role {
            Role::VgprLowering => (budget.registers_used, budget.other_registers) = (0, 0),
            Role::Function { endangers_launch } => {
                budget.register_limit = registers.per_function;
                budget.frozen = endangers_launch.then_some(Frozen::CallerHasNoBound);
            }
            Role::Kernel(bounds) => {
                let waves = bounds.block_size.unwrap_or(LARGEST_BLOCK).div_ceil(machine.launch.wave_size);
                let by_blocks = waves.saturating_mul(bounds.resident_blocks.unwrap_or(1));
                let by_waves = machine.unit.schedulers.saturating_mul(bounds.waves_per_scheduler.unwrap_or(1));
                let most = machine.unit.registers_for(by_blocks.max(by_waves)).min(registers.per_thread);
                budget.register_limit = most.min(bounds.registers.unwrap_or(most));
                let is_capped = bounds.block_size.is_some() || bounds.registers.is_some_and(|cap| cap <= most);
                if machine.launch.registers_limit_blocks && !is_capped {
                    budget.cap = Some(most);
                    if around.calls_defined || around.unknown_callee {
                        budget.frozen = Some(Frozen::HasCalls);
                    } else if budget.registers_used > most {
                        budget.frozen = Some(Frozen::NeedsMoreThanCap);
                    }
                }
                let asks = bounds.resident_blocks.is_some() || bounds.waves_per_scheduler.is_some();
                budget.shared = shared_bytes(facts, setting, asks.then(|| by_blocks.max(by_waves).div_ceil(waves)));
            }
        }
        budget
    }

    /// The words that fit if the estimate of the rest is right.
    pub fn spare_registers(&self) -> u32 {
        self.register_limit.saturating_sub(self.other_registers)
    }

    /// The estimated registers with so many words of objects in them.
    pub fn registers_with(&self, words: u32) -> u32 {
        self.registers_used.max(self.other_registers + words).min(self.register_limit)
    }

    /// The words that may fit, since the back end can often shorten or recompute other values when it has to.
    pub fn possible_registers(&self) -> u32 {
        let squeezed = (self.other_registers / 2).min(self.register_limit / 2);
        self.register_limit - squeezed
    }
}

/// `resident_blocks` is how many the kernel asks a multiprocessor to hold.
fn shared_bytes(facts: &Facts, setting: &Setting, resident_blocks: Option<u32>) -> Result<u32, NoShared> {
    let around = &facts.surroundings;
    let free = setting.machine.shared.ok_or(NoShared::OnThisTarget)?.per_block.saturating_sub(around.shared_bytes);
    let granted = match setting.shared_budget {
        Some(granted) => granted.min(free),
        None if around.dynamic_shared => return Err(NoShared::BesideDynamic),
        None if around.unknown_callee => return Err(NoShared::BesideUnknownCallee),
        None => resident_blocks.map_or(free, |blocks| {
            let unit = setting.machine.unit;
            let share = unit.shared_bytes / blocks / unit.shared_granule * unit.shared_granule;
            share.saturating_sub(unit.shared_reserved).saturating_sub(around.shared_bytes).min(free)
        }),
    };
    Ok(granted / WIDEST * WIDEST)
}
