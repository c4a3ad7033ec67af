//! How many of a block's threads shared memory is laid out for, and what becomes of the others.

use super::Budget;
use crate::facts::Facts;
use crate::{Guard, Role, Setting};
use std::iter::successors;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub threads: u32,
    /// How threads beyond those are sent through the original code.
    pub guard: Guard,
    /// Whether they can wait for the memory instead.
    pub takes_turns: bool,
}

/// The layouts worth planning for. The first is for the largest block that may launch.
pub fn layouts(facts: &Facts, setting: &Setting, budget: &Budget) -> Vec<Layout> {
    let (machine, around) = (&setting.machine, &facts.surroundings);
    let whole = |threads| Layout { threads, guard: Guard::None, takes_turns: false };
    let Role::Kernel(bounds) = setting.role else { return vec![whole(machine.tuning.usual_block_size)] };
    let mut layouts = vec![whole(budget.largest_block)];
    let (Ok(room), false) = (budget.shared, around.cannot_duplicate) else { return layouts };

    let (wave, has_turns) = (machine.launch.wave_size, can_take_turns(facts, setting));
    let planned = block_sizes(setting, budget);
    let (smallest, largest) = (planned.iter().copied().min(), planned.iter().copied().max().unwrap_or(0));
    let guard = match bounds.block_size {
        Some(bound) if bound == largest => Guard::None,
        // Threads that wait for each other must all run the same copy.
        _ if around.convergent => Guard::Block,
        _ => Guard::Thread,
    };
    let partial = |threads: u32| Layout { threads, guard, takes_turns: has_turns && threads.is_multiple_of(wave) };
    if guard != Guard::None {
        let likely = planned.iter().copied().chain([2 * largest]).map(|threads| threads.next_multiple_of(wave));
        layouts.extend(likely.filter(|&threads| threads < budget.largest_block).map(partial));
        // Turns may be in doubt where the layout itself is not.
        let at_once = |threads: &u32| Layout { takes_turns: false, ..partial(threads.next_multiple_of(wave)) };
        layouts.extend(planned.iter().filter(|&&threads| has_turns && threads < largest).map(at_once));
    }
    if has_turns {
        let bytes: u64 = facts.objects.iter().map(|object| u64::from(object.traits.bytes)).sum();
        let halved = |&threads: &u32| {
            let overflows = threads > wave && bytes * u64::from(threads) > room.into();
            overflows.then(|| threads.div_ceil(2).next_multiple_of(wave))
        };
        let fewest = largest.div_ceil(machine.tuning.most_turns);
        // A small grid needs the original code.
        let guard = if budget.turns_grid > 0 { Guard::Thread } else { guard };
        let in_turns = |threads| Layout { guard, ..partial(threads) };
        layouts.extend(successors(smallest, halved).skip(1).take_while(|&threads| threads >= fewest).map(in_turns));
        // Where half a block would outgrow the cache that is left: as many waves as have room, at once.
        let least_cache = machine.unit.cache_bytes.saturating_sub(machine.unit.shared_bytes);
        let outgrows = bytes * u64::from(largest / 2) > least_cache.into();
        let threads = (u64::from(room) / bytes.max(1)) as u32 / wave * wave;
        if guard == Guard::Thread && outgrows && (largest / 2 + 1..largest).contains(&threads) {
            layouts.push(Layout { threads, guard, takes_turns: false });
        }
    }
    layouts
}

/// Whether the kernel's threads are independent, so that some can wait at a barrier until others have finished.
pub fn can_take_turns(facts: &Facts, setting: &Setting) -> bool {
    let around = &facts.surroundings;
    setting.machine.shared.is_some_and(|shared| shared.barrier.is_some()) && !around.convergent && !around.may_poll
}

/// The block sizes to be fast at.
pub fn block_sizes(setting: &Setting, budget: &Budget) -> Vec<u32> {
    let likely = &setting.machine.launch.likely_block_sizes;
    let sizes = match (setting.role, setting.block_size) {
        (_, Some(hint)) => vec![hint],
        (Role::Kernel(bounds), _) if bounds.block_size.is_none() && !likely.is_empty() => likely.clone(),
        (Role::Kernel(_), _) => vec![budget.largest_block],
        _ => vec![setting.machine.tuning.usual_block_size],
    };
    sizes.into_iter().map(|size| size.min(budget.largest_block)).collect()
}
