//! How many of a block's threads shared memory is laid out for, and what becomes of the others.

use super::budget::Budget;
use super::{Facts, Role, Setting};
use crate::llvm::placement::Guard;
use crate::options::LARGEST_BLOCK;
use std::iter::successors;

/// The block size assumed for a function that is not a kernel.
const USUAL_BLOCK: u32 = 256;
/// With more, too few threads run to hide any latency.
pub const MOST_TURNS: u32 = 4;

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub threads: u32,
    /// How threads beyond those are sent through the original code.
    pub guard: Guard,
    /// Whether they can wait for the memory instead.
    pub takes_turns: bool,
}

/// The layouts worth planning for. The first is for the largest block that may launch.
pub fn layouts(facts: &Facts, setting: &Setting, budget: &Budget) -> Vec<Layout> {
    let whole = |threads| Layout { threads, guard: Guard::None, takes_turns: false };
    let Role::Kernel(bounds) = setting.role else { return vec![whole(USUAL_BLOCK)] };
    let (machine, around) = (&setting.machine, &facts.surroundings);
    let mut layouts = vec![whole(bounds.block_size.unwrap_or(LARGEST_BLOCK))];
    let Some(room) = budget.shared.ok().filter(|_| !around.cannot_duplicate) else { return layouts };

    let wave = machine.launch.wave_size;
    let has_turns =
        machine.shared.is_some_and(|shared| shared.barrier.is_some()) && !around.convergent && !around.may_poll;
    let guard = match bounds.block_size {
        Some(_) => Guard::None,
        // Threads that wait for each other must all run the same copy.
        None if around.convergent => Guard::Block,
        None => Guard::Thread,
    };
    let partial = |threads: u32| Layout { threads, guard, takes_turns: has_turns && threads.is_multiple_of(wave) };
    let planned = block_sizes(setting);
    if bounds.block_size.is_none() {
        let largest = planned.iter().max().map(|&threads| 2 * threads);
        let likely = planned.iter().copied().chain(largest).filter(|&threads| threads < LARGEST_BLOCK);
        layouts.extend(likely.map(partial));
    }
    if has_turns {
        let bytes: u64 = facts.objects.iter().map(|object| u64::from(object.traits.bytes)).sum();
        let halved = |&threads: &u32| {
            let overflows = threads > wave && bytes * u64::from(threads) > room.into();
            overflows.then(|| threads.div_ceil(2).next_multiple_of(wave))
        };
        let fewest = planned.iter().max().map_or(0, |&threads| threads.div_ceil(MOST_TURNS));
        let smaller = successors(planned.iter().copied().min(), halved).skip(1);
        layouts.extend(smaller.take_while(|&threads| threads >= fewest).map(partial));
    }
    layouts
}

/// The block sizes to plan for.
pub fn block_sizes(setting: &Setting) -> Vec<u32> {
    let likely = &setting.machine.launch.likely_block_sizes;
    match setting.role {
        Role::Kernel(bounds) if bounds.block_size.is_none() && !likely.is_empty() => likely.clone(),
        Role::Kernel(bounds) => vec![bounds.block_size.unwrap_or(LARGEST_BLOCK)],
        _ => vec![USUAL_BLOCK],
    }
}
