//! Has ptxas build the changed module, and takes back each change that it rejects or that leaves a kernel worse off.

use crate::place::{Placed, Placer};
use crate::ptxas::{self, Assembler, Kernels, Usage};
use crate::rewrite::Edits;
use crate::syntax::Module;
use scratch_planner::Explanation;
use scratch_planner::options::LARGEST_BLOCK;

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
}

impl Judge<'_> {
    /// Returns warnings.
    pub fn review(&self, placed: &mut [Placed]) -> Vec<String> {
        let mut warnings = Vec::new();
        loop {
            let changed: Vec<_> = placed.iter().filter(|it| it.text.is_some()).collect();
            let mut faults = self.faults(&changed, &mut warnings);
            // A kernel's code depends on no other kernel's, so only a callee that changes back needs another look.
            let is_settled = faults.iter().all(|fault| self.placer.module.functions[fault.0].is_kernel);
            faults.sort_by_key(|fault| fault.0);
            for own in &mut *placed {
                if let Ok(found) = faults.binary_search_by_key(&own.index, |fault| fault.0) {
                    *own = self.placer.leave(own.index, &faults[found].1);
                }
            }
            if is_settled && (faults.is_empty() || placed.iter().all(|it| it.text.is_none() || it.report.is_kernel)) {
                return warnings;
            }
        }
    }

    /// The functions to take back, by their numbers in the module.
    fn faults(&self, changed: &[&Placed], warnings: &mut Vec<String>) -> Vec<(usize, Explanation)> {
        if changed.is_empty() {
            return Vec::new();
        }
        let Placer { module, graph, settings, launches, .. } = self.placer;
        let text = spliced(module, changed.iter().copied());
        let built = Module::parse(&text).map_err(|error| error.to_string()).and_then(|module| {
            ptxas::assemble(&module, self.assembler, settings.processor.as_deref(), launches.relocatable)
        });
        let kernels = match (built, changed) {
            (Ok(kernels), _) => kernels,
            (Err(cause), [only]) => {
                warnings
                    .push(format!("{} is left as it was, since its rewrite did not build: {cause}", only.report.name));
                return vec![(
                    only.index,
                    Explanation::left("ptxas-rejects", format!("the rewritten function did not build: {cause}")),
                )];
            }
            (Err(cause), _) => {
                let halves = changed.chunks(changed.len().div_ceil(2));
                let faults: Vec<_> = halves.flat_map(|half| self.faults(half, warnings)).collect();
                let why = Explanation::left("ptxas-rejects", format!("the rewritten module did not build: {cause}"));
                return if faults.is_empty() {
                    changed.iter().map(|it| (it.index, why.clone())).collect()
                } else {
                    faults
                };
            }
        };
        let find = |index: usize| changed.binary_search_by_key(&index, |it| it.index).ok().map(|at| changed[at]);
        let mut faults = Vec::new();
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
