//! Picks one choice for each object. From a few greedy starts, it changes one object at a time while that helps.

use super::budget::Budget;
use super::choices::{self, Choice};
use super::time::{Prediction, Residence, Usage, predict};
use super::{Facts, Object, Role, Setting, WORD};
use crate::llvm::placement::{Demand, Form, Guard, Placement};
use crate::options::{LARGEST_BLOCK, Policy, Wish};
use std::cmp::Reverse;

const MOST_SWEEPS: usize = 4;
/// Under `speed`, the share of the register limit that is left for errors in the estimate.
const REGISTER_MARGIN: u32 = 8;
/// The block size assumed for a function that is not a kernel.
const USUAL_BLOCK: u32 = 256;

pub struct Plan {
    pub placements: Vec<Placement>,
    pub guard: Guard,
    /// The most threads of a block that get shared memory.
    pub threads: u32,
    /// The register cap that the kernel now needs.
    pub cap: Option<u32>,
    /// Whether the kernel's registers may grow, so that the plan relies on its bound.
    pub takes_registers: bool,
    /// Whether the function's code may be replaced by a draft at all.
    pub may_change: bool,
    /// Whether the function as studied is estimated not to spill.
    pub has_spare_registers: bool,
    /// The predicted speed-up.
    pub gain: f64,
    pub shortfall: Shortfall,
    pub registers: u32,
    pub shared_bytes: u32,
}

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

impl Plan {
    pub fn moves(&self, index: usize) -> bool {
        self.placements[index].form != Form::Memory
    }

    pub fn moves_anything(&self) -> bool {
        (0..self.placements.len()).any(|index| self.moves(index))
    }

    fn unchanged(facts: &Facts, budget: &Budget) -> Self {
        // Variables that dissolve go to registers, whatever becomes of the objects.
        let takes_registers = !facts.dissolved.is_empty();
        Self {
            placements: vec![Placement::default(); facts.objects.len()],
            guard: Guard::None,
            threads: 0,
            cap: budget.cap.filter(|_| takes_registers),
            takes_registers,
            may_change: budget.frozen.is_none(),
            has_spare_registers: budget.spare_registers() > 0,
            gain: 1.0,
            shortfall: Shortfall::default(),
            registers: 0,
            shared_bytes: 0,
        }
    }
}

pub fn plan(facts: &Facts, setting: &Setting) -> Plan {
    let budget = Budget::new(facts, setting);
    let searches = layouts(facts, setting, &budget).into_iter().map(|(threads, guard)| {
        let search = Search::new(facts, setting, &budget, threads, guard);
        let (picks, score) = search.best();
        (search, picks, score)
    });
    let best = searches.reduce(|best, next| if next.2 < best.2 { next } else { best });
    best.map_or_else(|| Plan::unchanged(facts, &budget), |(search, picks, score)| search.conclude(picks, score))
}

/// The numbers of threads that shared memory could be laid out for, and how larger blocks are kept out of it.
pub(super) fn layouts(facts: &Facts, setting: &Setting, budget: &Budget) -> Vec<(u32, Guard)> {
    let Role::Kernel(bounds) = setting.role else { return vec![(USUAL_BLOCK, Guard::None)] };
    let mut layouts = vec![(bounds.block_size.unwrap_or(LARGEST_BLOCK), Guard::None)];
    if bounds.block_size.is_none() && budget.shared.is_ok() && !facts.surroundings.cannot_duplicate {
        // Threads that wait for each other must all run the same copy.
        let guard = if facts.surroundings.convergent { Guard::Block } else { Guard::Thread };
        let likely = setting.machine.launch.likely_block_sizes.iter().filter(|&&threads| threads < LARGEST_BLOCK);
        layouts.extend(likely.map(|&threads| (threads, guard)));
    }
    layouts
}

/// What the user demands of an object in this setting.
pub(super) fn demand_on(object: &Object, setting: &Setting) -> Demand {
    match (setting.role == Role::VgprLowering, object.traits.in_vgpr_space) {
        (true, true) => Demand::Registers,
        (false, false) => object.traits.demand,
        _ => Demand::Leave,
    }
}

/// A sum over the choices for some of the objects.
#[derive(Clone, Copy, Default)]
struct Total {
    usage: Usage,
    registers: u64,
    shared_bytes: u64,
    growth: f64,
    shortfall: Shortfall,
    /// Whether the user has asked for one of the registers, so that spills are their risk.
    insists: bool,
}

impl std::ops::Add for Total {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (a, b) = (self.shortfall, other.shortfall);
        Self {
            usage: self.usage + other.usage,
            registers: self.registers + other.registers,
            shared_bytes: self.shared_bytes + other.shared_bytes,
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

#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Score {
    shortfall: Shortfall,
    /// The predicted time, as a share of the unchanged kernel's.
    time: f64,
}

struct Search<'a> {
    facts: &'a Facts,
    setting: &'a Setting<'a>,
    budget: &'a Budget,
    threads: u32,
    guard: Guard,
    /// For each object. The first choice is to leave it.
    choices: Vec<Vec<(Choice, Total)>>,
    /// The objects, those with the least freedom first.
    order: Vec<usize>,
    unchanged: Total,
    /// The block sizes to plan for, with the unchanged kernel's time at each.
    baselines: Vec<(u32, Prediction)>,
    has_disjoint: bool,
}

impl<'a> Search<'a> {
    fn new(facts: &'a Facts, setting: &'a Setting, budget: &'a Budget, threads: u32, guard: Guard) -> Self {
        let choices: Vec<_> =
            facts.objects.iter().map(|object| choices_for(facts, setting, budget, object, threads)).collect();
        let mut order: Vec<_> = (0..choices.len()).collect();
        order.sort_by_key(|&index| (choices[index].len() > 2, Reverse(facts.objects[index].size())));
        let unchanged = choices.iter().fold(Total::default(), |sum, choices| sum + choices[0].1);
        let likely = &setting.machine.launch.likely_block_sizes;
        let is_open = matches!(setting.role, Role::Kernel(bounds) if bounds.block_size.is_none()) && !likely.is_empty();
        let has_disjoint = facts.objects.iter().any(|object| object.traits.disjoint != 0);
        let mut search = Self {
            facts,
            setting,
            budget,
            threads,
            guard,
            choices,
            order,
            unchanged,
            baselines: Vec::new(),
            has_disjoint,
        };
        let sizes = if is_open { likely.clone() } else { vec![threads] };
        search.baselines = sizes.into_iter().map(|size| (size, search.time(&unchanged, size))).collect();
        search
    }

    fn time(&self, total: &Total, block_size: u32) -> Prediction {
        let placed = match self.guard {
            _ if total.shared_bytes == 0 || block_size <= self.threads => 1.0,
            Guard::Thread => f64::from(self.threads) / f64::from(block_size),
            Guard::Block | Guard::None => 0.0,
        };
        let residence = |total: &Total| Residence {
            threads: block_size,
            registers: self.budget.registers_with(total.registers as u32),
            shared_bytes: self.facts.surroundings.shared_bytes + total.shared_bytes as u32,
        };
        let usage = total.usage * placed + self.unchanged.usage * (1.0 - placed);
        predict(
            &self.setting.machine,
            self.facts,
            (usage, residence(total)),
            (self.unchanged.usage, residence(&self.unchanged)),
        )
    }

    /// Absent if the picks, whose sum is `total`, do not fit.
    fn score(&self, picks: &[usize], mut total: Total) -> Option<Score> {
        if self.has_disjoint {
            (total.registers, total.shared_bytes) = (self.registers(picks), self.slots(picks).1);
        }
        let budget = self.budget;
        let most_registers = if total.insists {
            budget.possible_registers()
        } else {
            budget.spare_registers().saturating_sub(budget.register_limit / REGISTER_MARGIN)
        };
        if total.registers > most_registers.into()
            || total.shared_bytes > budget.shared.unwrap_or(0).into()
            || total.growth > self.setting.machine.costs.most_growth.into()
        {
            return None;
        }
        let mut shortfall = total.shortfall;
        shortfall.excess_registers = total.registers.saturating_sub(budget.spare_registers().into());
        if total.shared_bytes > 0 && self.guard != Guard::None {
            shortfall.left_bytes = self.unchanged.shortfall.left_bytes;
        }
        let times = self.baselines.iter().map(|&(size, baseline)| self.time(&total, size).over(baseline).ln());
        let time = (times.sum::<f64>() / self.baselines.len() as f64).exp();
        // Between equal predictions, the plan that takes less is the safer one.
        let thrift = 1.0 + 4e-7 * total.shared_bytes as f64 + 2e-4 * total.registers as f64;
        Some(Score { shortfall, time: time * thrift })
    }

    fn picked(&self, picks: &[usize], index: usize) -> &Choice {
        &self.choices[index][picks[index]].0
    }

    fn are_disjoint(&self, a: usize, b: usize) -> bool {
        self.has_disjoint && self.facts.objects[a].traits.disjoint >> b & 1 == 1
    }

    /// An upper bound on the registers in use at once.
    fn registers(&self, picks: &[usize]) -> u64 {
        let beside = |one: usize| {
            let together = (0..picks.len()).filter(|&other| !self.are_disjoint(one, other));
            together.map(|other| u64::from(self.picked(picks, other).registers)).sum()
        };
        (0..picks.len()).filter(|&one| self.picked(picks, one).registers > 0).map(beside).max().unwrap_or(0)
    }

    /// Each object's slot of shared memory, and the bytes of all slots. Threads are at different points of a program at
    /// any moment, so objects only share a slot if they give each thread the same bytes of it.
    fn slots(&self, picks: &[usize]) -> (Vec<u32>, u64) {
        let mut slots: Vec<(Vec<usize>, u32)> = Vec::new();
        let mut numbers = vec![0; picks.len()];
        for &index in self.order.iter().filter(|&&index| self.picked(picks, index).is_shared()) {
            let choice = self.picked(picks, index);
            let matches = |&other: &usize| {
                let (a, b) = (choice.placement, self.picked(picks, other).placement);
                self.are_disjoint(index, other) && a.form == Form::Interleaved && (a.form, a.unit) == (b.form, b.unit)
            };
            let found = self.has_disjoint.then(|| slots.iter().position(|(users, _)| users.iter().all(matches)));
            let number = found.flatten().unwrap_or_else(|| {
                slots.push(Default::default());
                slots.len() - 1
            });
            slots[number].0.push(index);
            slots[number].1 = slots[number].1.max(choice.shared_bytes);
            numbers[index] = number as u32;
        }
        (numbers, slots.iter().map(|&(_, bytes)| u64::from(bytes)).sum())
    }

    /// Gives each object in turn its best choice among those allowed, with the others as they are.
    fn sweep(&self, picks: &mut [usize], score: &mut Score, order: &[usize], allowed: fn(&Choice) -> bool) {
        let mut after = vec![Total::default(); order.len() + 1];
        for (place, &index) in order.iter().enumerate().rev() {
            after[place] = after[place + 1] + self.choices[index][picks[index]].1;
        }
        let mut before = Total::default();
        for (place, &index) in order.iter().enumerate() {
            let mut best = (picks[index], allowed(self.picked(picks, index)).then_some(*score));
            for (pick, (_, own)) in self.choices[index].iter().enumerate().filter(|(_, (choice, _))| allowed(choice)) {
                picks[index] = pick;
                let tried = self.score(picks, before + *own + after[place + 1]);
                if tried.is_some() && (best.1.is_none() || tried < best.1) {
                    best = (pick, tried);
                }
            }
            (picks[index], *score) = (best.0, best.1.unwrap_or(*score));
            before = before + self.choices[index][picks[index]].1;
        }
    }

    fn unchanged_score(&self) -> Score {
        Score { shortfall: self.unchanged.shortfall, time: 1.0 }
    }

    fn best(&self) -> (Vec<usize>, Score) {
        let heat = |index: usize| {
            self.choices[index][0].0.usage.memory_cycles / f64::from(self.facts.objects[index].size().max(1))
        };
        let mut hottest = self.order.clone();
        hottest.sort_by(|&a, &b| heat(b).total_cmp(&heat(a)));
        let whole_in_shared: fn(&Choice) -> bool = |choice| choice.is_shared() && choice.left_bytes == 0;
        let starts: [(&[usize], fn(&Choice) -> bool); 4] = [
            (&hottest, |_| true),
            (&hottest, whole_in_shared),
            (&self.order, |_| true),
            (&self.order, Choice::is_registers),
        ];
        let mut best = (vec![0; self.choices.len()], self.unchanged_score());
        for (order, preferred) in starts {
            let (mut picks, mut score) = (vec![0; self.choices.len()], self.unchanged_score());
            self.sweep(&mut picks, &mut score, order, preferred);
            for _ in 0..MOST_SWEEPS {
                let before = score;
                self.sweep(&mut picks, &mut score, order, |_| true);
                if score == before {
                    break;
                }
            }
            if score < best.1 {
                best = (picks, score);
            }
        }
        best
    }

    fn conclude(&self, picks: Vec<usize>, score: Score) -> Plan {
        let picked = || (0..picks.len()).map(|index| self.picked(&picks, index));
        let (slots, shared_bytes) = self.slots(&picks);
        let registers = picked().map(|choice| choice.registers).sum();
        let unchanged = Plan { shortfall: self.unchanged.shortfall, ..Plan::unchanged(self.facts, self.budget) };
        let takes_registers = unchanged.takes_registers || picked().any(Choice::may_take_registers);
        let cap = self.budget.cap.filter(|_| takes_registers);
        // A change that takes nothing cannot lose much, however wrong the prediction is.
        let is_free = shared_bytes == 0 && registers <= WORD && cap.is_none();
        let is_worthwhile = is_free || score.time * self.setting.machine.costs.least_gain <= 1.0;
        if !is_worthwhile && score.shortfall >= self.unchanged.shortfall {
            return unchanged;
        }
        let mut next_register = 0;
        let place = |(choice, slot): (&Choice, u32)| {
            let mut placement = Placement { slot, ..choice.placement };
            if placement.form == Form::VgprSpace {
                placement.begin = next_register * WORD;
                next_register += choice.registers;
            }
            placement
        };
        Plan {
            placements: picked().zip(slots).map(place).collect(),
            guard: if shared_bytes == 0 { Guard::None } else { self.guard },
            threads: self.threads,
            cap,
            takes_registers,
            gain: 1.0 / score.time,
            shortfall: score.shortfall,
            registers,
            shared_bytes: shared_bytes as u32,
            ..unchanged
        }
    }
}

fn choices_for(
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
        let shared = choices::shared_homes(facts, setting, budget, object, threads);
        choices.extend(
            private.into_iter().chain(shared).filter(|choice| budget.frozen.is_none() || !choice.may_take_registers()),
        );
    }
    let eliminates = setting.policy == Policy::Eliminate && demand != Demand::Leave;
    let total = |choice: &Choice| {
        let is_in = |home| {
            if home == Wish::Registers { choice.is_registers() } else { choice.is_shared() && choice.left_bytes == 0 }
        };
        let demanded = [(Demand::Registers, Wish::Registers), (Demand::Shared, Wish::Shared)]
            .into_iter()
            .find(|pair| pair.0 == demand);
        let wished = wish.filter(|&home| home != Wish::Memory);
        Total {
            usage: choice.usage,
            registers: choice.registers.into(),
            shared_bytes: choice.shared_bytes.into(),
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
