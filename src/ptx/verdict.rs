//! Has ptxas build the changed module. A function that it rejects, or that leaves a kernel with more spills or smaller
//! blocks, gets the next attempt, and after the last is taken back.

use crate::Error;
use crate::launches::Cap;
use crate::place::{Attempt, Placed, Placer};
use crate::ptxas::{self, Assembler, Kernels, Usage};
use crate::rewrite::Edits;
use crate::syntax::Module;
use scratch_planner::options::LARGEST_BLOCK;
use scratch_planner::{Explanation, Machine};
use std::collections::{BTreeMap, HashSet};

const REJECTED: &str = "ptxas-rejects";

/// The module with these functions' changes.
pub fn spliced<'a>(module: &Module, placed: impl IntoIterator<Item = &'a Placed>) -> String {
    let mut edits = Edits::new(module.text);
    for Placed { index, text, .. } in placed {
        text.iter().for_each(|text| edits.replace(module.functions[*index].text, text));
    }
    edits.apply()
}

pub struct Judge<'a> {
    pub placer: &'a Placer<'a>,
    pub assembler: &'a dyn Assembler,
    pub stock: &'a Kernels,
    /// Those after the first.
    pub attempts: &'a [Attempt<'a>],
}

/// The ways to place a function, in the order to try them. `portable` is the machine with no more shared memory for a
/// block than every ptxas allows.
pub fn attempts<'a>(machine: Machine<'a>, portable: Machine<'a>, is_judged: bool, embedded: bool) -> Vec<Attempt<'a>> {
    let bold = |cap| Attempt { machine, cap, is_cautious: false };
    let cautious = |cap| Attempt { machine: portable, cap, is_cautious: true };
    match (is_judged, embedded) {
        (false, _) => vec![bold(Cap::Full)],
        // The assembler of a later GPU is not at hand, so only a written cap binds it.
        (true, true) => vec![bold(Cap::Tight), bold(Cap::Full), cautious(Cap::Full)],
        (true, false) => vec![bold(Cap::Unwritten), bold(Cap::Full), cautious(Cap::Unwritten), cautious(Cap::Full)],
    }
}

impl Judge<'_> {
    /// Returns warnings.
    pub fn review(&self, placed: &mut [Placed]) -> Result<Vec<String>, Error> {
        let (mut warnings, mut failed) = (Vec::new(), HashSet::new());
        let mut untried = vec![self.attempts.iter(); placed.len()];
        let mut faults = self.faults(&Vec::from_iter(placed.iter().filter(|it| it.text.is_some())));
        while !faults.is_empty() {
            for (own, untried) in placed.iter_mut().zip(&mut untried) {
                let Some(why) = faults.get(&own.index) else { continue };
                failed.extend(own.text.take());
                let mut again = untried.map(|&attempt| self.placer.place(own.index, attempt));
                let is_new = |next: &Placed| next.text.as_ref().is_some_and(|text| !failed.contains(text));
                let next = again.find(|next| next.as_ref().map_or(true, is_new)).transpose()?;
                *own = next.unwrap_or_else(|| self.placer.leave(own.index, why));
                if own.text.is_none() && why.code == REJECTED {
                    warnings.push(format!("{} is left as it was: {}", own.report.name, why.reason));
                }
            }
            // A kernel's code depends on its callees', and on no other kernel's.
            let is_touched = |it: &&Placed| it.text.is_some() || faults.contains_key(&it.index);
            let are_apart = placed.iter().filter(is_touched).all(|it| it.report.is_kernel);
            let is_open = |it: &&Placed| it.text.is_some() && (!are_apart || faults.contains_key(&it.index));
            faults = self.faults(&Vec::from_iter(placed.iter().filter(is_open)));
        }
        Ok(warnings)
    }

    /// The functions to take back, by their numbers in the module.
    fn faults(&self, changed: &[&Placed]) -> BTreeMap<usize, Explanation> {
        if changed.is_empty() {
            return BTreeMap::new();
        }
        let Placer { module, graph, settings, launches, .. } = self.placer;
        let text = spliced(module, changed.iter().copied());
        let names = changed.iter().map(|it| it.report.is_kernel.then_some(it.report.name.as_str()));
        let (names, processor) = (names.collect::<Option<Vec<_>>>(), settings.processor.as_deref());
        let built = Module::parse(&text).map_err(|error| error.to_string()).and_then(|module| {
            ptxas::assemble_some(&module, self.assembler, processor, launches.relocatable, names.as_deref())
        });
        let kernels = match built {
            Ok(kernels) => kernels,
            Err(cause) => {
                let halves = changed.chunks(changed.len().div_ceil(2)).filter(|half| half.len() < changed.len());
                let faults: BTreeMap<_, _> = halves.flat_map(|half| self.faults(half)).collect();
                let why = Explanation::left(REJECTED, format!("moving it was tried, but {cause}"));
                return if faults.is_empty() {
                    changed.iter().map(|it| (it.index, why.clone())).collect()
                } else {
                    faults
                };
            }
        };
        let find = |index: usize| changed.binary_search_by_key(&index, |it| it.index).ok().map(|at| changed[at]);
        let mut faults = BTreeMap::new();
        for (name, after) in &kernels {
            let (Some(before), Some(index)) = (self.stock.get(name), graph.find(name)) else { continue };
            if let Some(why) = self.harm(before, after, find(index).is_some_and(|it| it.is_measured)) {
                let blamed = if find(index).is_some() { vec![index] } else { graph.reached([index]) };
                faults.extend(blamed.into_iter().filter(|&it| find(it).is_some()).map(|it| (it, why.clone())));
            }
        }
        faults
    }

    fn harm(&self, before: &Usage, after: &Usage, is_measured: bool) -> Option<Explanation> {
        let launches =
            |usage: &Usage, block: u32| self.placer.target.resident_waves(usage.registers, 0, block) != Some(0);
        let largest = after.launch_bound.unwrap_or(u64::MAX).min(LARGEST_BLOCK.into()) as u32;
        if let Some(block) =
            (1..=largest).rev().step_by(32).find(|&block| launches(before, block) && !launches(after, block))
        {
            let reason = format!("ptxas then needs {} registers, too many for a block of {block}", after.registers);
            return Some(Explanation::left("no-launch-bound", reason));
        }
        let reason = if after.spilled_bytes > before.spilled_bytes {
            format!("ptxas then spills {} B, where it spilled {} B", after.spilled_bytes, before.spilled_bytes)
        } else if after.frame_bytes > before.frame_bytes.next_multiple_of(16) {
            format!("ptxas then needs {} B of stack, where it needed {} B", after.frame_bytes, before.frame_bytes)
        } else {
            return None;
        };
        (!is_measured).then(|| Explanation::left("would-spill", format!("moving it was tried, but {reason}")))
    }
}
