//! Picks one choice for each object under one layout of shared memory, by coordinate descent.
//!
//! The objects compete for registers and shared memory, so trying every combination would be exponential. From each of
//! a few greedy starts, a sweep gives one object at a time its best choice with the others as they are, and sweeps
//! repeat while the score falls. Only choices that fit are ever taken, so each step leaves a legal plan.

use super::budget::{Budget, addressing};
use super::goals::{Shortfall, Total};
use super::layout::Layout;
use super::resources::{ResourceUsage, Room};
use super::{Candidate, Doubt, Rejection, Rejections};
use crate::facts::{Annotation, Facts, Object};
use crate::homes::{self, Choice};
use crate::model::Forecast;
use crate::options::{Policy, Wish};
use crate::{Guard, Placement, Plan, Setting, WORD};
use std::cmp::Reverse;
use std::collections::BTreeMap;

const MOST_SWEEPS: usize = 4;

/// Which choices a sweep may make.
pub type Filter = fn(&Choice) -> bool;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Score {
    shortfall: Shortfall,
    /// The predicted time, as a share of the unchanged kernel's.
    time: f64,
}

/// What one object may be given.
pub struct Menu {
    /// The first is to leave it.
    pub choices: Vec<(Choice, Total)>,
    /// Why homes are not among them.
    excluded: Rejections,
}

pub struct Descent<'a> {
    facts: &'a Facts,
    setting: &'a Setting<'a>,
    budget: &'a Budget,
    pub layout: Layout,
    pub menus: Vec<Menu>,
    /// The objects, those with the least freedom first.
    order: Vec<usize>,
    pub unchanged: Total,
    /// The most instructions that the choices may add.
    most_growth: f64,
    forecast: Forecast<'a>,
}

impl Menu {
    fn new(facts: &Facts, setting: &Setting, budget: &Budget, object: &Object, threads: u32) -> Self {
        let mut menu = Self { choices: Vec::new(), excluded: Rejections::default() };
        let priced = |placement| Choice::new(&setting.machine, object, placement, threads);
        let mut choices = vec![priced(Placement::Memory)];
        let annotation = setting.annotation_on(object);
        let is_left = match annotation {
            Some(annotation) => matches!(annotation, Annotation::Leave | Annotation::Conflicting),
            None => setting.wish == Some(Wish::Memory) || setting.leaves_cold(object),
        };
        if !is_left {
            let mut placements = homes::private_placements(setting, object);
            let is_voluntary = (setting.policy, annotation, setting.wish) == (Policy::Speed, None, None);
            // A back end may pick such a value from registers itself, and then shared memory is slower than no change.
            let only_picks = is_voluntary
                && !placements.is_empty()
                && homes::is_refilled(object)
                && 2 * object.words() <= budget.spare_registers();
            placements.retain(|placement| !(object.traits.is_promoted && placement.is_in_registers()));
            // Stock turns such an object into a vector in registers, if it can, after we have run.
            let is_promotable = is_voluntary && object.words() <= setting.machine.registers.back_end_promotes;
            if is_promotable && object.traits.is_vector_value {
                placements.clear();
                menu.excluded.private = Rejection::NotFaster;
            }
            match budget.shared {
                Err(cause) => menu.excluded.shared = Rejection::NoShared(cause),
                Ok(_) if only_picks || is_promotable => menu.excluded.shared = Rejection::NotFaster,
                Ok(_) => placements.extend(homes::shared_placements(facts, setting, budget, object, threads)),
            }
            for choice in placements.into_iter().map(priced) {
                match budget.forbids(&choice) {
                    Some(frozen) => menu.excluded.note(choice.placement.uses_shared(), Rejection::Frozen(frozen)),
                    None if facts.is_out_of_registers && choice.registers > 0 => {
                        let lack = Rejection::LacksRegisters { needed: choice.registers, free: 0 };
                        menu.excluded.note(choice.placement.uses_shared(), lack);
                    }
                    None => choices.push(choice),
                }
            }
        }
        menu.choices = choices.into_iter().map(|choice| (choice, Total::of(&choice, object, setting))).collect();
        menu
    }
}

impl<'a> Descent<'a> {
    pub fn new(facts: &'a Facts, setting: &'a Setting, budget: &'a Budget, layout: Layout) -> Self {
        let menu = |object| Menu::new(facts, setting, budget, object, layout.threads);
        let menus: Vec<_> = facts.objects.iter().map(menu).collect();
        let mut order: Vec<_> = (0..menus.len()).collect();
        order.sort_by_key(|&index| (menus[index].choices.len() > 2, Reverse(facts.objects[index].size())));
        let unchanged = menus.iter().fold(Total::default(), |sum, menu| sum + menu.choices[0].1);
        let for_speed = f64::from(setting.machine.costs.speed_growth) * 2.0 + addressing(facts, setting);
        let is_voluntary = unchanged.shortfall == Shortfall::default();
        let most_growth = budget.most_growth.min(if is_voluntary { for_speed } else { f64::INFINITY });
        let forecast = Forecast::new(facts, setting, budget, layout, unchanged.cost(setting.machine.tuning));
        Self { facts, setting, budget, layout, menus, order, unchanged, most_growth, forecast }
    }

    /// The most words that the objects may have in registers.
    fn register_room(&self, insists: bool) -> u32 {
        let margin = f64::from(self.budget.register_limit) * self.setting.machine.tuning.register_margin;
        let cautious = self.budget.spare_registers().saturating_sub(margin as u32);
        if insists { self.budget.possible_registers() } else { cautious }
    }

    /// Whether choices with this total fit. If not, the fault is laid on `last`, the one added to the others.
    fn fit(&self, total: &Total, taken: &ResourceUsage, last: &Choice) -> Result<(), Rejection> {
        let lack = |taken: u64, room: u32, needed: u32| {
            let over = taken.checked_sub(room.into()).filter(|&over| over > 0)?;
            Some((needed, u64::from(needed).saturating_sub(over) as u32))
        };
        if let Some((needed, free)) = lack(taken.shared_bytes, self.budget.shared.unwrap_or(0), last.shared_bytes) {
            Err(Rejection::LacksShared { needed, free, threads: self.layout.threads })
        } else if let Some((needed, free)) = lack(taken.registers, self.register_room(total.insists), last.registers) {
            Err(Rejection::LacksRegisters { needed, free })
        } else if total.growth > self.most_growth {
            Err(Rejection::TooMuchCode { most: self.most_growth as u32 })
        } else {
            Ok(())
        }
    }

    fn score(&self, total: Total, taken: &ResourceUsage) -> Score {
        let mut shortfall = total.shortfall;
        shortfall.excess_registers = taken.registers.saturating_sub(self.budget.spare_registers().into());
        if taken.shared_bytes > 0 && self.layout.guard != Guard::None {
            shortfall.left_bytes = self.unchanged.shortfall.left_bytes;
        }
        // Between equal predictions, the plan that takes less is the safer one.
        let tuning = self.setting.machine.tuning;
        let is_spare = self.forecast.keeps_residents(taken);
        let each_byte = if is_spare { tuning.spare_shared_byte_penalty } else { tuning.shared_byte_penalty };
        let thrift = 1.0 + each_byte * taken.shared_bytes as f64 + tuning.register_penalty * taken.registers as f64;
        Score { shortfall, time: self.forecast.time((total.cost(tuning), taken)) * thrift * total.penalty(tuning) }
    }

    fn colour(&self, index: usize) -> u32 {
        self.facts.objects[index].traits.stack_colour
    }

    pub fn picked(&self, picks: &[usize]) -> Vec<Choice> {
        self.menus.iter().zip(picks).map(|(menu, &pick)| menu.choices[pick].0).collect()
    }

    /// Gives each object in turn its best choice among those allowed, with the others as they are.
    fn sweep(&self, picks: &mut [usize], score: &mut Score, order: &[usize], allowed: Filter) {
        let mut after = vec![Total::default(); order.len() + 1];
        for (place, &index) in order.iter().enumerate().rev() {
            after[place] = after[place + 1] + self.menus[index].choices[picks[index]].1;
        }
        let (mut before, mut taken) = (Total::default(), ResourceUsage::of(self.facts, &self.picked(picks)));
        for (place, &index) in order.iter().enumerate() {
            let (colour, choices) = (self.colour(index), &self.menus[index].choices);
            taken.remove(index, colour, &choices[picks[index]].0);
            let mut best = (picks[index], allowed(&choices[picks[index]].0).then_some(*score));
            for (pick, (choice, own)) in choices.iter().enumerate().filter(|(_, (choice, _))| allowed(choice)) {
                let total = before + *own + after[place + 1];
                taken.add(index, colour, choice);
                let tried = self.fit(&total, &taken, choice).ok().map(|()| self.score(total, &taken));
                taken.remove(index, colour, choice);
                if tried.is_some() && (best.1.is_none() || tried < best.1) {
                    best = (pick, tried);
                }
            }
            (picks[index], *score) = (best.0, best.1.unwrap_or(*score));
            taken.add(index, colour, &choices[picks[index]].0);
            before = before + choices[picks[index]].1;
        }
    }

    /// The objects, those that scratch costs most for their size first.
    pub fn hottest(&self) -> Vec<usize> {
        let size = |index: usize| f64::from(self.facts.objects[index].size().max(1));
        let heat = |index: usize| self.menus[index].choices[0].0.cost.memory_cycles / size(index);
        let mut hottest = self.order.clone();
        hottest.sort_by(|&a, &b| heat(b).total_cmp(&heat(a)));
        hottest
    }

    /// One sweep from the unchanged function, in which each object takes its best allowed choice, if one fits.
    pub fn greedy(&self, order: &[usize], allowed: Filter) -> (Vec<usize>, Score) {
        let (mut picks, mut score) =
            (vec![0; self.menus.len()], Score { shortfall: self.unchanged.shortfall, time: 1.0 });
        self.sweep(&mut picks, &mut score, order, allowed);
        (picks, score)
    }

    /// The best picks that the descent finds.
    pub fn best(&self) -> Vec<usize> {
        let hottest = self.hottest();
        let starts: [(&[usize], Filter); 4] = [
            (&hottest, |_| true),
            (&hottest, |choice| choice.placement.is_in_shared()),
            (&self.order, |_| true),
            (&self.order, |choice| choice.placement.is_in_registers()),
        ];
        let mut best = self.greedy(&[], |_| true);
        for (order, preferred) in starts {
            let (mut picks, mut score) = self.greedy(order, preferred);
            for _ in 0..MOST_SWEEPS {
                let before = score;
                self.sweep(&mut picks, &mut score, order, |_| true);
                assert!(score.shortfall <= before.shortfall, "a sweep moved away from the user's goal");
                if score == before {
                    break;
                }
            }
            if score < best.1 {
                best = (picks, score);
            }
        }
        best.0
    }

    fn totals(&self, choices: &[Choice]) -> impl DoubleEndedIterator<Item = Total> {
        choices.iter().zip(&self.facts.objects).map(|(choice, object)| Total::of(choice, object, self.setting))
    }

    /// The candidate with one of these choices for each object.
    pub fn candidate(&self, choices: &[Choice]) -> Candidate {
        let unchanged = Candidate::unchanged(self.facts, self.budget, self.unchanged.shortfall);
        if choices.iter().all(|choice| choice.placement == Placement::Memory) {
            return unchanged;
        }
        let total = self.totals(choices).fold(Total::default(), |sum, own| sum + own);
        let taken = ResourceUsage::of(self.facts, choices);
        let score = self.score(total, &taken);
        let (registers, shared_bytes) = (taken.registers as u32, taken.shared_bytes as u32);
        let takes_registers = unchanged.takes_registers || choices.iter().any(Choice::may_take_registers);
        let (threads, guard) =
            if shared_bytes == 0 { (0, Guard::None) } else { (self.layout.threads, self.layout.guard) };
        let (placements, turns) =
            (self.allocate(choices), self.forecast.most_turns((total.cost(self.setting.machine.tuning), &taken)));
        let many = self.setting.machine.tuning.many_registers;
        let turns_grid =
            if turns > 1 && self.forecast.caches_later_threads(&taken) { self.budget.turns_grid } else { 0 };
        // Without a least grid, no thread needs the original code that the layout kept for one.
        let serves_all = turns > 1 && turns_grid == 0 && threads * turns >= self.budget.largest_block;
        let guard = if serves_all && self.budget.turns_grid > 0 { Guard::None } else { guard };
        Candidate {
            plan: Plan { placements, threads, guard, turns, turns_grid, ..unchanged.plan },
            gain: 1.0 / score.time,
            shortfall: score.shortfall,
            registers,
            shared_bytes,
            takes_registers,
            forbids_spills: self.setting.policy == Policy::Eliminate
                && takes_registers
                && (registers > many || self.budget.registers_with(registers) > 2 * many),
            is_free: (shared_bytes == 0 || self.forecast.keeps_residents(&taken))
                && registers <= self.setting.machine.tuning.free_registers
                && !(takes_registers && self.budget.cap.is_some()),
            repays_turns: !self.layout.takes_turns || self.forecast.repays_turns(score.time),
            doubt: Doubt::about(
                (self.facts, self.setting, &self.forecast),
                choices,
                (self.unchanged.cost, total.cost, &taken),
                1.0 / score.time,
            ),
            ..unchanged
        }
    }

    /// Gives rows their slots, and objects in the VGPR address space their offsets.
    fn allocate(&self, choices: &[Choice]) -> Vec<Placement> {
        let (mut next_register, mut slots) = (0, BTreeMap::new());
        let mut placements: Vec<_> = choices.iter().map(|choice| choice.placement).collect();
        for (index, (placement, choice)) in placements.iter_mut().zip(choices).enumerate() {
            match placement {
                Placement::Interleaved(rows) => {
                    let next = slots.len() as u32;
                    rows.slot = *slots.entry(Room::of_shared(index, self.colour(index), choice)).or_insert(next);
                }
                Placement::VgprSpace { offset } => {
                    *offset = next_register * WORD;
                    next_register += choice.registers;
                }
                _ => {}
            }
        }
        placements
    }

    /// Records why each object cannot exchange its choice among `chosen` for another of this layout.
    pub fn record_rejections(&self, chosen: &[Choice], rejections: &mut [Rejections]) {
        let total = self.totals(chosen).fold(Total::default(), |sum, own| sum + own);
        let mut taken = ResourceUsage::of(self.facts, chosen);
        for (index, (menu, rejected)) in self.menus.iter().zip(rejections).enumerate() {
            rejected.note(false, menu.excluded.private);
            rejected.note(true, menu.excluded.shared);
            taken.remove(index, self.colour(index), &chosen[index]);
            for (choice, own) in menu.choices.iter().filter(|(choice, _)| choice.left_bytes == 0) {
                let total = Total { growth: total.growth - chosen[index].growth, ..total } + *own;
                taken.add(index, self.colour(index), choice);
                let why = self.fit(&total, &taken, choice).err().unwrap_or(Rejection::NotFaster);
                taken.remove(index, self.colour(index), choice);
                if own.shortfall.unmet_annotations == 0 {
                    rejected.note(choice.placement.uses_shared(), why);
                }
            }
            taken.add(index, self.colour(index), &chosen[index]);
        }
    }
}
