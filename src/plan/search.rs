//! Picks one choice for each object. From a few greedy starts, it changes one object at a time while that helps.

use super::budget::Budget;
use super::choices::Choice;
use super::forecast::Forecast;
use super::goals::{Shortfall, Total, choices_for};
use super::layout::{Layout, layouts};
use super::ledger::{Ledger, Room};
use super::{Facts, Setting, WORD};
use crate::llvm::placement::{Form, Guard, Placement};
use std::cmp::Reverse;
use std::collections::BTreeMap;

const MOST_SWEEPS: usize = 4;
/// Under `speed`, the share of the register limit that is left for errors in the estimate.
const REGISTER_MARGIN: u32 = 8;
/// Under `speed`, the instructions that each access may take without counting as growth.
const GROWTH_EACH: f64 = 8.0;

pub struct Plan {
    pub placements: Vec<Placement>,
    pub guard: Guard,
    /// The most threads of a block that get shared memory.
    pub threads: u32,
    /// Blocks of up to this many times `threads` all get it, one group of threads after another.
    pub turns: u32,
    /// The register cap that the kernel needs if its registers may grow.
    cap: Option<u32>,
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

impl Plan {
    /// The register cap that the kernel now needs.
    pub fn cap(&self) -> Option<u32> {
        self.cap.filter(|_| self.takes_registers)
    }

    /// The same plan for code that has been inlined or unrolled, which may itself take registers.
    pub fn of_reshaped_code(mut self) -> Self {
        self.takes_registers = true;
        self
    }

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
            turns: 1,
            cap: budget.cap,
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
    let searches = layouts(facts, setting, &budget).into_iter().map(|layout| {
        let search = Search::new(facts, setting, &budget, layout);
        let (picks, score) = search.best();
        tracing::trace!(layout.threads, score.time, ?picks);
        (search, picks, score)
    });
    let is_sound = |(search, _, score): &(Search, _, Score)| {
        !search.layout.takes_turns
            || score.shortfall < search.unchanged.shortfall
            || search.forecast.repays_turns(score.time)
    };
    let best = searches.filter(is_sound).reduce(|best, next| if next.2 < best.2 { next } else { best });
    best.map_or_else(|| Plan::unchanged(facts, &budget), |(search, picks, score)| search.conclude(picks, score))
}

/// Which choices a sweep may make.
type Filter = fn(&Choice) -> bool;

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
    layout: Layout,
    /// For each object. The first choice is to leave it.
    choices: Vec<Vec<(Choice, Total)>>,
    /// The objects, those with the least freedom first.
    order: Vec<usize>,
    unchanged: Total,
    /// The most instructions that the choices may add.
    most_growth: f64,
    forecast: Forecast<'a>,
}

impl<'a> Search<'a> {
    fn new(facts: &'a Facts, setting: &'a Setting, budget: &'a Budget, layout: Layout) -> Self {
        let choices: Vec<_> =
            facts.objects.iter().map(|object| choices_for(facts, setting, budget, object, layout.threads)).collect();
        let mut order: Vec<_> = (0..choices.len()).collect();
        order.sort_by_key(|&index| (choices[index].len() > 2, Reverse(facts.objects[index].size())));
        let unchanged = choices.iter().fold(Total::default(), |sum, choices| sum + choices[0].1);
        let costs = setting.machine.costs;
        let accesses: usize = facts.objects.iter().map(|object| object.accesses.len()).sum();
        let for_speed = f64::from(costs.speed_growth) * 2.0 + GROWTH_EACH * accesses as f64;
        let is_voluntary = unchanged.shortfall == Shortfall::default();
        let most_growth = f64::from(costs.most_growth).min(if is_voluntary { for_speed } else { f64::INFINITY });
        let forecast = Forecast::new(facts, setting, budget, layout, unchanged.usage);
        Self { facts, setting, budget, layout, choices, order, unchanged, most_growth, forecast }
    }

    /// Absent if the choices do not fit.
    fn score(&self, total: Total, taken: &Ledger) -> Option<Score> {
        let budget = self.budget;
        let most_registers = if total.insists {
            budget.possible_registers()
        } else {
            budget.spare_registers().saturating_sub(budget.register_limit / REGISTER_MARGIN)
        };
        if taken.registers > most_registers.into()
            || taken.shared_bytes > budget.shared.unwrap_or(0).into()
            || total.growth > self.most_growth
        {
            return None;
        }
        let mut shortfall = total.shortfall;
        shortfall.excess_registers = taken.registers.saturating_sub(budget.spare_registers().into());
        if taken.shared_bytes > 0 && self.layout.guard != Guard::None {
            shortfall.left_bytes = self.unchanged.shortfall.left_bytes;
        }
        let time = self.forecast.time((total.usage, taken));
        // Between equal predictions, the plan that takes less is the safer one.
        let each_byte = if self.forecast.keeps_residents(taken) { 4e-8 } else { 4e-7 };
        let thrift = 1.0 + each_byte * taken.shared_bytes as f64 + 2e-4 * taken.registers as f64;
        Some(Score { shortfall, time: time * thrift })
    }

    fn picked(&self, picks: &[usize], index: usize) -> &Choice {
        &self.choices[index][picks[index]].0
    }

    fn succession(&self, index: usize) -> u32 {
        self.facts.objects[index].traits.succession
    }

    fn ledger(&self, picks: &[usize]) -> Ledger {
        let mut taken = Ledger::default();
        (0..picks.len()).for_each(|index| taken.add(index, self.succession(index), self.picked(picks, index)));
        taken
    }

    /// Gives each object in turn its best choice among those allowed, with the others as they are.
    fn sweep(&self, picks: &mut [usize], score: &mut Score, order: &[usize], allowed: Filter) {
        let mut after = vec![Total::default(); order.len() + 1];
        for (place, &index) in order.iter().enumerate().rev() {
            after[place] = after[place + 1] + self.choices[index][picks[index]].1;
        }
        let (mut before, mut taken) = (Total::default(), self.ledger(picks));
        for (place, &index) in order.iter().enumerate() {
            let succession = self.succession(index);
            taken.remove(index, succession, self.picked(picks, index));
            let mut best = (picks[index], allowed(self.picked(picks, index)).then_some(*score));
            for (pick, (choice, own)) in
                self.choices[index].iter().enumerate().filter(|(_, (choice, _))| allowed(choice))
            {
                taken.add(index, succession, choice);
                let tried = self.score(before + *own + after[place + 1], &taken);
                taken.remove(index, succession, choice);
                if tried.is_some() && (best.1.is_none() || tried < best.1) {
                    best = (pick, tried);
                }
            }
            (picks[index], *score) = (best.0, best.1.unwrap_or(*score));
            taken.add(index, succession, self.picked(picks, index));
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
        let starts: [(&[usize], Filter); 4] = [
            (&hottest, |_| true),
            (&hottest, |choice| choice.placement.is_in_shared()),
            (&self.order, |_| true),
            (&self.order, |choice| choice.placement.is_in_registers()),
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
        let taken = self.ledger(&picks);
        let (registers, shared_bytes) = (taken.registers as u32, taken.shared_bytes as u32);
        let unchanged = Plan { shortfall: self.unchanged.shortfall, ..Plan::unchanged(self.facts, self.budget) };
        let takes_registers = unchanged.takes_registers || picked().any(Choice::may_take_registers);
        // A change that takes nothing cannot lose much, however wrong the prediction is.
        let is_free = (shared_bytes == 0 || self.forecast.keeps_residents(&taken))
            && registers <= WORD
            && !(takes_registers && self.budget.cap.is_some());
        let is_worthwhile = is_free || score.time * self.setting.machine.costs.least_gain <= 1.0;
        if !is_worthwhile && score.shortfall >= self.unchanged.shortfall {
            return unchanged;
        }
        let (mut next_register, mut slots) = (0, BTreeMap::new());
        let place = |(index, choice): (usize, &Choice)| {
            let next_slot = slots.len() as u32;
            let slot = *slots.entry(Room::of_shared(index, self.succession(index), choice)).or_insert(next_slot);
            let mut placement = Placement { slot, ..choice.placement };
            if placement.form == Form::VgprSpace {
                placement.begin = next_register * WORD;
                next_register += choice.registers;
            }
            placement
        };
        let total = (0..picks.len()).fold(Total::default(), |sum, index| sum + self.choices[index][picks[index]].1);
        Plan {
            placements: picked().enumerate().map(place).collect(),
            guard: if shared_bytes == 0 { Guard::None } else { self.layout.guard },
            turns: self.forecast.most_turns((total.usage, &taken)),
            threads: self.layout.threads,
            takes_registers,
            gain: 1.0 / score.time,
            shortfall: score.shortfall,
            registers,
            shared_bytes,
            ..unchanged
        }
    }
}
