//! What the graph of direct calls says of the kernels that reach each function.

use super::Job;
use crate::llvm::placement::{Function, Placer};
use scratch_planner::Callers;
use std::collections::{HashMap, HashSet};

/// For each function that more registers could harm a caller of, the worst such harm.
pub fn callers<'p>(job: &Job, placer: &'p Placer) -> HashMap<Function<'p>, Callers> {
    let Some(machine) = job.machine() else { return HashMap::new() };
    let own_harm = |function: Function| {
        let is_limited = machine.launch.registers_limit_blocks;
        if !function.is_kernel() || function.is_called() {
            // The linker holds such a function's registers against the limit of any kernel that may reach it.
            let is_open = function.is_exported() || function.is_address_taken() || function.is_kernel();
            return if is_limited && is_open { Callers::Unknown } else { Callers::HaveRoom };
        }
        let bounds = job.launches(function).map(|launches| launches.bounds).unwrap_or_default();
        let limit = machine.register_limit(bounds).min(job.options.max_registers.unwrap_or(u32::MAX));
        // Making the promise a bound would put a limit on the kernel's other callees, and lift the user's own.
        let is_bounded = bounds.block_size.is_some() && !(bounds.is_promised && limit < machine.registers.per_thread);
        match placer.surroundings(function).waits_for_blocks {
            true => Callers::WaitForBlocks,
            false if is_limited && !is_bounded => Callers::Unbounded,
            false if limit < machine.registers.per_function => Callers::Limited,
            false => Callers::HaveRoom,
        }
    };
    let harms: Vec<_> = placer.functions().into_iter().map(|function| (function, own_harm(function))).collect();
    let mut worst = HashMap::new();
    for harm in [Callers::Unbounded, Callers::Limited, Callers::Unknown, Callers::WaitForBlocks] {
        let mut roots: Vec<_> = harms.iter().filter(|(_, own)| *own == harm).map(|&(function, _)| function).collect();
        if harm == Callers::WaitForBlocks && !roots.is_empty() {
            roots.extend(placer.functions().into_iter().filter(|it| !it.is_kernel() && it.is_address_taken()));
        }
        worst.extend(reachable(placer, roots).into_iter().map(|function| (function, harm)));
    }
    worst
}

/// The roots and all that they call.
pub fn reachable<'p>(placer: &'p Placer, roots: impl IntoIterator<Item = Function<'p>>) -> HashSet<Function<'p>> {
    closure(roots, |function| placer.callees(function))
}

/// The leaves and all that call them.
pub fn reaching<'p>(placer: &'p Placer, leaves: impl IntoIterator<Item = Function<'p>>) -> HashSet<Function<'p>> {
    let mut callers: HashMap<_, Vec<_>> = HashMap::new();
    for caller in placer.functions() {
        placer.callees(caller).into_iter().for_each(|callee| callers.entry(callee).or_default().push(caller));
    }
    closure(leaves, |function| callers.remove(&function).unwrap_or_default())
}

fn closure<'p>(
    starts: impl IntoIterator<Item = Function<'p>>,
    mut neighbours: impl FnMut(Function<'p>) -> Vec<Function<'p>>,
) -> HashSet<Function<'p>> {
    let mut pending: Vec<_> = starts.into_iter().collect();
    let mut reached: HashSet<_> = pending.iter().copied().collect();
    while let Some(function) = pending.pop() {
        pending.extend(neighbours(function).into_iter().filter(|&next| reached.insert(next)));
    }
    reached
}
