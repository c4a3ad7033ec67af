//! The registers and shared memory that a function's objects may draw on, so that what linked and launched still does.

use crate::facts::{Annotation, Facts, Object};
use crate::homes::Choice;
use crate::options::{LARGEST_BLOCK, Policy};
use crate::{Bounds, Callers, Placement, Role, Setting, WIDEST};

pub struct Budget {
    /// The registers of the function as it is, measured or estimated.
    pub registers_used: u32,
    /// Those of them that stay beside an object in registers, whose words need no loading.
    other_registers: u32,
    /// The most that it can have without spilling.
    pub register_limit: u32,
    /// The most words of objects that may be in registers, however many are spare.
    most_words: u32,
    /// The most instructions that placements may add.
    pub most_growth: f64,
    /// The most threads of a block that launch.
    pub largest_block: u32,
    /// The cap that a changed kernel needs, to launch that block and to keep the user's limit.
    pub cap: Option<u32>,
    /// Why nothing may change that could take more registers.
    pub frozen: Option<Frozen>,
    /// Bytes for each block.
    pub shared: Result<u32, NoShared>,
    /// The fewest threads of a grid that may take turns.
    pub turns_grid: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Frozen {
    /// Under the cap the kernel would spill.
    NeedsMoreThanCap {
        needed: u32,
        cap: u32,
    },
    /// It might, once the back end has started its loads early.
    MaySpill {
        cap: u32,
    },
    /// The registers of its callees count too. A cap or a bound below them would not link.
    HasCalls,
    /// Fewer of its blocks might be resident than it waits for.
    WaitsForBlocks,
    ByCallers(Callers),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NoShared {
    OnThisTarget,
    NotAKernel,
    InRayProgram,
    BesideDynamic,
    NearDynamic,
    BesideUnknown,
}

impl Budget {
    pub fn new(facts: &Facts, setting: &Setting) -> Self {
        let (registers, work) = (setting.machine.registers, &facts.workload);
        let estimate = |words: u32| registers.overhead + (f64::from(words) * registers.per_live_word).min(1e6) as u32;
        let (all, others) = (estimate(work.live_words), estimate(work.other_live_words));
        let registers_used = facts.measured_registers.unwrap_or(all);
        let mut budget = Self {
            registers_used,
            other_registers: (others + registers_used).saturating_sub(all),
            register_limit: registers.per_thread,
            most_words: u32::MAX,
            most_growth: f64::from(setting.machine.costs.most_growth) + addressing(facts, setting),
            largest_block: LARGEST_BLOCK,
            cap: None,
            frozen: None,
            shared: Err(NoShared::NotAKernel),
            turns_grid: 0,
        };
        match setting.role {
            Role::VgprLowering => (budget.registers_used, budget.other_registers) = (0, 0),
            Role::Function(callers) => {
                budget.register_limit = registers.per_function.min(setting.max_registers.unwrap_or(u32::MAX));
                if registers.vgpr_space {
                    budget.most_words = registers.vgpr_space_per_function.unwrap_or(u32::MAX);
                }
                // A compiler keeps an exported copy even of a function that it has inlined everywhere.
                let is_overruled = matches!(callers, Callers::Limited | Callers::Unknown) && is_annotated(facts);
                budget.frozen = (callers != Callers::HaveRoom && !is_overruled).then_some(Frozen::ByCallers(callers));
            }
            Role::Kernel(bounds) => budget.limit_by(bounds, facts, setting),
        }
        budget
    }

    /// For a choice that nobody has measured or asked for. Under a limit ptxas schedules as if registers were free, and then
    /// spills, so a kernel only changes if even that schedule fits. And threads only wait for a turn where other blocks
    /// fill the wait.
    pub fn without_risk(facts: &Facts, setting: &Setting) -> Self {
        let mut budget = Self::new(facts, setting);
        let is_asked = setting.policy != Policy::Speed || setting.wish.is_some() || is_annotated(facts);
        if !is_asked && setting.machine.shared.is_some_and(|shared| shared.grid_size.is_some()) {
            budget.turns_grid = setting.machine.tuning.turns_grid;
        }
        let cap = budget.register_limit;
        let is_limited = matches!(setting.role, Role::Kernel(_)) && setting.machine.launch.registers_limit_blocks;
        if is_limited && !is_asked && facts.measured_registers.is_none() {
            let margin = (f64::from(cap) * setting.machine.tuning.register_margin) as u32;
            let needed = setting.machine.registers.overhead + facts.workload.eager_live_words + margin;
            budget.frozen = budget.frozen.or((needed > cap).then_some(Frozen::MaySpill { cap }));
        }
        budget
    }

    fn limit_by(&mut self, bounds: Bounds, facts: &Facts, setting: &Setting) {
        let (machine, around) = (&setting.machine, &facts.surroundings);
        let wave = machine.launch.wave_size;
        let as_measured = facts.measured_registers.map(|registers| machine.unit.waves_with(registers).max(1) * wave);
        self.largest_block = bounds.block_size.or(as_measured).unwrap_or(LARGEST_BLOCK).min(LARGEST_BLOCK);
        let most = machine.register_limit(Bounds { block_size: Some(self.largest_block), ..bounds });
        self.register_limit = most.min(setting.max_registers.unwrap_or(most));

        // A ray-tracing run time sets the limit itself, and launches no blocks.
        if machine.launch.registers_limit_blocks && !around.is_ray_program {
            let needs_cap = bounds.block_size.is_none() && bounds.registers.is_none_or(|own| own > most);
            // ptxas drops the limit of its command line for a kernel that has a bound.
            let hides_limit = bounds.is_promised && self.register_limit < most;
            self.cap = (needs_cap || hides_limit).then_some(self.register_limit);
            let gains_limit = self.cap.is_some() || (bounds.is_promised && most < machine.registers.per_thread);
            if gains_limit && around.unknown_registers {
                self.frozen = Some(Frozen::HasCalls);
            } else if needs_cap && self.registers_used > most {
                self.frozen = Some(Frozen::NeedsMoreThanCap { needed: self.registers_used, cap: most });
            }
        }
        if around.waits_for_blocks {
            self.frozen = Some(Frozen::WaitsForBlocks);
        }
        let waves = self.largest_block.div_ceil(wave);
        let asks = bounds.resident_blocks.is_some() || bounds.waves_per_scheduler.is_some();
        self.shared = shared_bytes(facts, setting, asks.then(|| machine.waves_asked(bounds).div_ceil(waves)));
    }

    /// Why the function cannot have this choice however few registers it is expected to take.
    pub fn forbids(&self, choice: &Choice) -> Option<Frozen> {
        let frozen = self.frozen?;
        // There one register more could cost a resident block, so even a table stays.
        let waits = matches!(frozen, Frozen::WaitsForBlocks | Frozen::ByCallers(Callers::WaitForBlocks));
        (choice.may_take_registers() || (waits && choice.placement != Placement::Memory)).then_some(frozen)
    }

    /// The words that fit if the estimate of the rest is right.
    pub fn spare_registers(&self) -> u32 {
        self.register_limit.saturating_sub(self.other_registers).min(self.most_words)
    }

    /// The estimated registers with so many words of objects in them.
    pub fn registers_with(&self, words: u32) -> u32 {
        self.registers_used.max(self.other_registers + words).min(self.register_limit)
    }

    /// The words that may fit, since the back end can often shorten or recompute other values when it has to.
    pub fn possible_registers(&self) -> u32 {
        let squeezed = (self.other_registers / 2).min(self.register_limit / 2);
        (self.register_limit - squeezed).min(self.most_words)
    }
}

fn is_annotated(facts: &Facts) -> bool {
    let asks = |object: &Object| matches!(object.traits.annotation, Some(Annotation::Registers | Annotation::Shared));
    facts.objects.iter().any(asks)
}

/// The instructions that the accesses take in any home.
pub fn addressing(facts: &Facts, setting: &Setting) -> f64 {
    let accesses: usize = facts.objects.iter().map(|object| object.accesses.len()).sum();
    setting.machine.tuning.growth_per_access * accesses as f64
}

/// `resident_blocks` is how many the kernel asks a multiprocessor to hold.
fn shared_bytes(facts: &Facts, setting: &Setting, resident_blocks: Option<u32>) -> Result<u32, NoShared> {
    let around = &facts.surroundings;
    let free = setting.machine.shared.ok_or(NoShared::OnThisTarget)?.per_block.saturating_sub(around.shared_bytes);
    let granted = match setting.shared_budget {
        _ if around.is_ray_program => return Err(NoShared::InRayProgram),
        Some(granted) => granted.min(free),
        None if around.dynamic_shared => return Err(NoShared::BesideDynamic),
        None if around.unknown_shared => return Err(NoShared::BesideUnknown),
        None if around.dynamic_shared_nearby => return Err(NoShared::NearDynamic),
        None => resident_blocks.map_or(free, |blocks| {
            let unit = setting.machine.unit;
            let share = unit.shared_bytes / blocks / unit.shared_granule * unit.shared_granule;
            share.saturating_sub(unit.shared_reserved).saturating_sub(around.shared_bytes).min(free)
        }),
    };
    Ok(granted / WIDEST * WIDEST)
}
