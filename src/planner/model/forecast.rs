//! Compares a kernel's predicted time under one layout with its time as it is, over the launches that it may get.

use super::time::{Cost, Prediction, Residence, predict};
use crate::facts::{Facts, Workload};
use crate::options::LARGEST_BLOCK;
use crate::search::{Budget, Layout, ResourceUsage, block_sizes};
use crate::{Guard, Role, Setting};

/// A launch, or data, under which a plan's price is highest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scenario {
    /// Blocks are as large as launch, as occupancy calculators make them, unless the user has named their size.
    LargestBlocks,
    /// Each multiprocessor has one block, so nothing hides a longer chain of instructions or a wait for a turn.
    SmallGrid,
    /// Only a part of each object is in use and stays cached, and the kernel's other data needs the rest of the cache.
    CrowdedCache,
    /// The objects are used far less often than estimated, as the heap of a nearest-neighbour search is. This is only
    /// asked of a plan that leaves too few waves running to hide the latency of all else.
    RareAccesses,
}

/// What a plan's objects do, and what they hold.
type Outlay<'a> = (Cost, &'a ResourceUsage);

pub struct Forecast<'a> {
    facts: &'a Facts,
    setting: &'a Setting<'a>,
    budget: &'a Budget,
    layout: Layout,
    /// With every object in scratch.
    stock: Cost,
    most_blocks: u32,
    /// The block sizes to plan for, with the unchanged kernel's time at each.
    baselines: Vec<(u32, Prediction)>,
}

impl<'a> Forecast<'a> {
    pub fn new(facts: &'a Facts, setting: &'a Setting, budget: &'a Budget, layout: Layout, stock: Cost) -> Self {
        let mut forecast = Self { facts, setting, budget, layout, stock, most_blocks: u32::MAX, baselines: Vec::new() };
        forecast.baselines =
            block_sizes(setting, budget).into_iter().map(|size| (size, forecast.unchanged(size))).collect();
        forecast
    }

    /// The predicted time, as a share of the unchanged kernel's.
    pub fn time(&self, outlay: Outlay) -> f64 {
        let tuning = self.setting.machine.tuning;
        let at = |&(size, baseline): &(u32, Prediction)| {
            let takes_turns = self.layout.takes_turns && size > self.layout.threads && outlay.1.shared_bytes > 0;
            let mut time = self.predict(outlay, size, takes_turns).over(baseline).ln();
            if let Some(loss) =
                self.without_cold_region(outlay.1, size, takes_turns).map(f64::ln).filter(|&it| it > 0.0)
            {
                time += (loss - time).max(0.0) * tuning.cold_chance * (loss / tuning.clear_loss.ln()).min(1.0);
            }
            time
        };
        (self.baselines.iter().map(at).sum::<f64>() / self.baselines.len() as f64).exp()
            * self.credit_for_width(outlay.1)
            * if outlay.1.shared_bytes > 0 && self.layout.threads < self.smallest_block() {
                tuning.turns_penalty
            } else {
                1.0
            }
    }

    /// The first of the scenarios in which the plan is clearly slower than no change.
    pub fn losing_scenario(&self, mut scenarios: impl Iterator<Item = Scenario>, outlay: Outlay) -> Option<Scenario> {
        let turns = self.most_turns(outlay);
        scenarios.find(|&scenario| self.loses_in(scenario, outlay, turns))
    }

    /// The predicted time in blocks of one size, as a share of the unchanged kernel's in the same scenario.
    fn time_in(&self, scenario: Scenario, (cost, taken): Outlay, size: u32, takes_turns: bool) -> f64 {
        let tuning = self.setting.machine.tuning;
        let (used, cached) = match scenario {
            Scenario::LargestBlocks | Scenario::SmallGrid => (1.0, 1.0),
            Scenario::CrowdedCache => (1.0, tuning.stack_footprint),
            Scenario::RareAccesses => (tuning.rare_share, tuning.stack_footprint),
        };
        let is_small_grid = scenario == Scenario::SmallGrid;
        // There the time is that of the slowest wave, in which a few threads enter a cold region and touch few sectors.
        let entering = if is_small_grid && self.facts.without_cold_region.is_some() { tuning.rare_share } else { 1.0 };
        let touched = |cost: Cost| Cost {
            footprint: cost.footprint * cached,
            sectors_read: cost.sectors_read * used * entering,
            sectors_written: cost.sectors_written * used * entering,
            ..cost * used
        };
        let most_blocks = if is_small_grid { 1 } else { u32::MAX };
        let case = Self { stock: touched(self.stock), most_blocks, baselines: Vec::new(), ..*self };
        case.predict((touched(cost), taken), size, takes_turns).over(case.unchanged(size))
    }

    fn loses_in(&self, scenario: Scenario, outlay @ (_, taken): Outlay, turns: u32) -> bool {
        let tuning = self.setting.machine.tuning;
        let loses_at = |size: u32| {
            let takes_turns = turns > 1 && (self.layout.threads + 1..=turns * self.layout.threads).contains(&size);
            let running = self.residents(size, taken) * if takes_turns { self.layout.threads } else { size };
            let has_few_waves = running < tuning.few_waves * self.setting.machine.launch.wave_size;
            let time = self.time_in(scenario, outlay, size, takes_turns);
            time > tuning.clear_loss && (scenario != Scenario::RareAccesses || has_few_waves)
        };
        match (scenario, self.setting.role) {
            (Scenario::LargestBlocks, Role::Kernel(_)) if self.setting.block_size.is_none() => {
                loses_at(self.budget.largest_block)
            }
            _ => self.baselines.iter().any(|&(size, _)| loses_at(size)),
        }
    }

    /// Whether the threads that shared memory is not laid out for keep their objects cached, in a likely block that is
    /// alone. The driver takes shared memory from the cache for as many blocks as could be resident, whatever the grid.
    pub fn caches_later_threads(&self, taken: &ResourceUsage) -> bool {
        let (unit, step) = (self.setting.machine.unit, self.setting.machine.tuning.shared_step);
        let block = unit.shared_taken(self.facts.surroundings.shared_bytes + taken.shared_bytes as u32);
        let fits = |&(size, _): &(u32, Prediction)| {
            let carved = self.residents(size, taken).saturating_mul(block).saturating_add(step).min(unit.shared_bytes);
            let needed = self.stock.footprint * f64::from(size.saturating_sub(self.layout.threads));
            needed <= f64::from(unit.cache_bytes.saturating_sub(carved))
        };
        taken.shared_bytes == 0 || !unit.shared_takes_cache || self.baselines.iter().all(fits)
    }

    /// Whether the added shared memory takes more than half of the cache, at some likely block size.
    pub fn halves_cache(&self, taken: &ResourceUsage) -> bool {
        let unit = self.setting.machine.unit;
        let in_all = |size| u64::from(self.residents(size, taken)) * taken.shared_bytes;
        unit.shared_takes_cache && self.baselines.iter().any(|&(size, _)| 2 * in_all(size) > unit.cache_bytes.into())
    }

    /// How many times the smallest likely block the layout is for.
    pub fn oversize(&self) -> f64 {
        (f64::from(self.layout.threads) / f64::from(self.smallest_block())).max(1.0)
    }

    fn credit_for_width(&self, taken: &ResourceUsage) -> f64 {
        let smallest = self.smallest_block();
        let is_free = taken.shared_bytes > 0
            && self.residents(smallest, taken) == self.residents(smallest, &ResourceUsage::default());
        if is_free {
            self.setting
                .machine
                .tuning
                .width_credit
                .powf((f64::from(self.layout.threads) / f64::from(smallest)).log2().max(0.0))
        } else {
            1.0
        }
    }

    fn smallest_block(&self) -> u32 {
        self.baselines.iter().map(|&(size, _)| size).min().unwrap_or(self.layout.threads)
    }

    fn residents(&self, block_size: u32, taken: &ResourceUsage) -> u32 {
        let machine = &self.setting.machine;
        let shared_bytes = self.facts.surroundings.shared_bytes + taken.shared_bytes as u32;
        let waves = block_size.div_ceil(machine.launch.wave_size);
        machine.unit.resident_blocks(self.budget.registers_with(0), shared_bytes, waves)
    }

    /// Whether so small a share of the time is worth the turns that blocks of the planned sizes would take.
    pub fn repays_turns(&self, time: f64) -> bool {
        self.baselines.iter().all(|&(size, _)| size <= self.layout.threads || time * self.gain_for_turns(size) <= 1.0)
    }

    /// Blocks of the planned sizes take turns. Larger ones, if they may launch, do as long as that is clearly faster.
    pub fn most_turns(&self, outlay: Outlay) -> u32 {
        let Layout { threads, guard, takes_turns } = self.layout;
        if !takes_turns || outlay.1.shared_bytes == 0 {
            return 1;
        }
        let mut turns = self.baselines.iter().map(|&(size, _)| size.div_ceil(threads)).max().unwrap_or(1);
        let pays = |size| {
            let gain = |takes_turns| 1.0 / self.predict(outlay, size, takes_turns).over(self.unchanged(size));
            gain(true) > gain(false).max(self.gain_for_turns(size))
        };
        let may_grow = guard != Guard::None && self.facts.without_cold_region.is_none();
        while may_grow
            && 2 * turns <= self.setting.machine.tuning.most_turns
            && 2 * turns * threads <= self.budget.largest_block
            && pays(2 * turns * threads)
        {
            turns *= 2;
        }
        turns
    }

    /// Whether the kernel's own bounds show that shared memory costs it no resident thread, whatever its registers.
    pub fn keeps_residents(&self, taken: &ResourceUsage) -> bool {
        let (Role::Kernel(bounds), threads) = (self.setting.role, self.layout.threads) else { return false };
        let before = || self.residents(threads, &ResourceUsage::default());
        bounds.block_size == Some(threads)
            && bounds.resident_blocks.is_some_and(|asked| asked >= before())
            && self.residents(threads, taken) == before()
    }

    fn unchanged(&self, block_size: u32) -> Prediction {
        self.predict((self.stock, &ResourceUsage::default()), block_size, false)
    }

    fn predict(&self, (cost, taken): Outlay, block_size: u32, takes_turns: bool) -> Prediction {
        let placed = match self.layout.guard {
            _ if takes_turns || taken.shared_bytes == 0 || block_size <= self.layout.threads => 1.0,
            Guard::Thread => f64::from(self.layout.threads) / f64::from(block_size),
            Guard::Block | Guard::None => 0.0,
        };
        let cost = cost * placed + self.stock * (1.0 - placed);
        self.predict_for(&self.facts.workload, (cost, taken), self.stock, block_size, takes_turns)
    }

    /// The share of the time if no thread enters the cold region that holds all the objects' accesses.
    fn without_cold_region(&self, taken: &ResourceUsage, block_size: u32, takes_turns: bool) -> Option<f64> {
        let (work, none) = (self.facts.without_cold_region.as_ref()?, Cost::default());
        let time = |taken, takes_turns| self.predict_for(work, (none, taken), none, block_size, takes_turns);
        Some(time(taken, takes_turns).over(time(&ResourceUsage::default(), false)))
    }

    fn predict_for(&self, work: &Workload, outlay: Outlay, stock: Cost, threads: u32, takes_turns: bool) -> Prediction {
        let residence = |taken: &ResourceUsage| Residence {
            threads,
            registers: self.budget.registers_with(taken.registers as u32),
            shared_bytes: self.facts.surroundings.shared_bytes + taken.shared_bytes as u32,
            running: if takes_turns { self.layout.threads } else { threads },
            most_blocks: self.most_blocks,
        };
        predict(
            &self.setting.machine,
            work,
            (outlay.0, residence(outlay.1)),
            (stock, residence(&ResourceUsage::default())),
        )
    }

    fn gain_for_turns(&self, block_size: u32) -> f64 {
        self.setting.machine.tuning.turns_gain * f64::from(block_size) / f64::from(LARGEST_BLOCK)
    }
}
