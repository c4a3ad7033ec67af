//! One kernel's candidates, in the order to try them, and the best so far.
//!
//! The planner's candidates come first. Then the best of them, or the kernel as it was, is tried with other register
//! caps and with its spills in shared memory.

use super::bench::{Measurement, Run, times};
use super::statistics::{LEAST_GAIN, is_faster, median, spread};
use crate::profile::Kernel;
use scratch_planner::measured::{Entry, Receipt, Request};

/// Rounds that are kept for register caps and spills.
const SPILL_ROUNDS: usize = 3;
/// A candidate this much slower or faster than the best, beyond stock's own spread, needs no second run.
const CLEAR_MARGIN: f64 = 1.1;

pub struct Contest {
    pub symbol: String,
    pub stock: Variant,
    /// Absent while nothing has been faster than stock.
    pub best: Option<Variant>,
    /// The planner's candidates.
    offered: usize,
    rounds: usize,
    tried: Vec<Request>,
}

/// A kernel as one trial built and ran it.
#[derive(Clone)]
pub struct Variant {
    pub request: Request,
    /// One for each kernel of this name that the GPU can run.
    pub receipts: Vec<Receipt>,
    /// Absent under `--time`.
    pub profile: Option<Kernel>,
    pub times: Vec<f64>,
}

impl Variant {
    pub fn of(symbol: &str, request: Request, measurement: &Measurement) -> Self {
        let profiles = || measurement.runs.iter().filter_map(Run::profile);
        let gpu = profiles().find_map(|profile| profile.gpus.first());
        let mut receipts: Vec<_> = measurement.receipts.iter().filter(|receipt| receipt.entry.name == symbol).collect();
        // Of the architectures that were built, the driver runs the latest that is no later than the GPU. Where both
        // sm_90a and sm_90 were, the second is only text for later GPUs.
        if let Some(gpu) = gpu {
            let built = receipts.iter().map(|receipt| (capability(receipt), &receipt.entry.target));
            let running = built.filter(|&(built, _)| built <= Some(gpu.capability)).max().map(|(_, target)| target);
            receipts.retain(|receipt| Some(&receipt.entry.target) == running);
        }
        Self {
            request,
            receipts: receipts.into_iter().cloned().collect(),
            profile: profiles().find_map(|profile| profile.kernel(symbol)).cloned(),
            times: times(&measurement.runs, symbol),
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.receipts.iter().map(|receipt| &receipt.entry)
    }

    pub fn changes_anything(&self) -> bool {
        self.entries().any(Entry::changes_anything)
    }

    /// Whether both are known to have run the same machine code.
    pub fn ran_as(&self, other: &Self) -> bool {
        let code = |variant: &Self| variant.profile.as_ref()?.code.clone();
        code(self).is_some() && code(self) == code(other)
    }

    pub fn description(&self) -> String {
        let mut descriptions: Vec<_> = self.receipts.iter().map(|receipt| receipt.entry.describe()).collect();
        descriptions.dedup();
        descriptions.join(" | ")
    }

    fn offered(&self) -> usize {
        self.receipts.iter().map(|receipt| receipt.candidates).max().unwrap_or(0)
    }

    fn has_stack(&self) -> bool {
        self.profile.as_ref().is_some_and(|kernel| kernel.stack_bytes != Some(0))
    }
}

fn capability(receipt: &Receipt) -> Option<u32> {
    receipt.entry.target.strip_prefix("sm_")?.trim_end_matches(char::is_alphabetic).parse().ok()
}

impl Contest {
    /// Absent if the kernel did not run, was not compiled by us, or has no scratch.
    pub fn new(symbol: &str, measurement: &Measurement, rounds: usize) -> Option<Self> {
        let mut stock = Variant::of(symbol, Request::default(), measurement);
        if stock.times.is_empty() || stock.receipts.is_empty() || (stock.offered() == 0 && !stock.has_stack()) {
            return None;
        }
        if let Some(longest) = stock.profile.as_ref().and_then(|kernel| kernel.blocks.first()) {
            stock.request.block_size = Some(longest.block.iter().product());
        }
        // What is offered depends on the block size, which the first build did not know.
        let offered = stock.offered().max(1);
        Some(Self { symbol: symbol.into(), stock, best: None, offered, rounds, tried: Vec::new() })
    }

    pub fn leader(&self) -> &Variant {
        self.best.as_ref().unwrap_or(&self.stock)
    }

    /// What is left to try, as far as is known now.
    pub fn remaining(&self) -> Vec<Request> {
        let spills = self.spill_candidates();
        let homes = self.offered.min(self.rounds - spills.len().min(SPILL_ROUNDS).min(self.rounds / 2));
        let homes = (0..homes).map(|rank| Request { candidate: Some(rank), ..self.stock.request });
        let untried = homes.chain(spills).filter(|request| !self.tried.contains(request));
        untried.take(self.rounds.saturating_sub(self.tried.len())).collect()
    }

    fn spill_candidates(&self) -> Vec<Request> {
        let leader = self.leader();
        let (Some(kernel), Some(receipt)) = (&leader.profile, leader.receipts.first()) else { return Vec::new() };
        // Each cap is the most registers that let some number of blocks be resident.
        let caps = &receipt.register_caps;
        let lower = caps.iter().rfind(|&&cap| cap < kernel.registers);
        let highest = caps.last().filter(|&&cap| cap > kernel.registers.next_multiple_of(8));
        let capped = |&cap: &u32| Request { max_registers: Some(cap), ..leader.request };
        let (lower, highest) = (lower.map(capped), highest.map(capped));
        let sharing = |request| receipt.may_share_spills.then_some(Request { shared_spills: true, ..request });
        // ptxas spills to stay within a cap, so a kernel that is at none has no spills.
        let own_spills =
            if leader.has_stack() && caps.contains(&kernel.registers) { sharing(leader.request) } else { None };
        [highest, lower, lower.and_then(sharing), own_spills].into_iter().flatten().collect()
    }

    pub fn note_tried(&mut self, request: Request) {
        self.tried.push(request);
    }

    /// Whether another run could change the verdict on a candidate.
    pub fn is_in_doubt(&self, runs: &[Run]) -> bool {
        let times = times(runs, &self.symbol);
        if times.is_empty() {
            return true;
        }
        let (ratio, margin) = (median(&times) / median(&self.leader().times), CLEAR_MARGIN * spread(&self.stock.times));
        ratio < margin && (ratio > 1.0 / margin || self.stock.profile.is_none())
    }

    pub fn judge(&mut self, variant: Variant) {
        self.offered = match variant.request.candidate {
            Some(rank) if rank >= variant.offered() => rank,
            _ => self.offered.max(variant.offered()),
        };
        for (stock, receipt) in self.stock.receipts.iter_mut().zip(&variant.receipts) {
            stock.register_caps.clone_from(&receipt.stock_register_caps);
        }
        let leader = self.leader();
        // One figure for the whole program cannot be confirmed kernel by kernel later.
        let is_believable = variant.profile.is_some() || is_faster(&self.stock.times, &variant.times);
        if !variant.times.is_empty()
            && variant.changes_anything()
            && !variant.ran_as(leader)
            && !variant.ran_as(&self.stock)
            && is_believable
            && median(&variant.times) * LEAST_GAIN < median(&leader.times)
        {
            self.best = Some(variant);
        }
    }

    pub fn saving(&self) -> f64 {
        (median(&self.stock.times) - median(&self.leader().times)) * self.launches()
    }

    pub fn launches(&self) -> f64 {
        self.stock.profile.as_ref().map_or(1.0, |kernel| kernel.launches as f64)
    }
}
