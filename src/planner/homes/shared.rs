//! The homes in shared memory: interleaved rows, for all or the start of an object, and slabs.

use crate::facts::{Facts, Object};
use crate::options::Policy;
use crate::search::Budget;
use crate::target::Shared;
use crate::{Interleaving, Placement, Setting, WIDEST, WORD};

/// The placements for so many threads, whether or not they fit.
pub fn shared_placements(
    facts: &Facts,
    setting: &Setting,
    budget: &Budget,
    object: &Object,
    threads: u32,
) -> Vec<Placement> {
    let (Some(shared), Ok(room)) = (setting.machine.shared, budget.shared) else { return Vec::new() };
    let traits = &object.traits;
    if traits.blocker.is_some() {
        // An odd number of alignment units from one thread to the next spreads the threads over all banks.
        let slab = || Placement::Slab { stride: (traits.bytes.div_ceil(traits.alignment) | 1) * traits.alignment };
        return Vec::from_iter(can_have_slab(facts, object, setting.policy).then(slab));
    }
    // Each access to a split object keeps an address in each memory, which a function short of registers would spill.
    let addresses = object.accesses.iter().filter(|access| access.is_dynamic()).count();
    let has_registers =
        budget.spare_registers() > 0 && addresses <= setting.machine.tuning.most_split_accesses as usize;
    let may_split = shared.split_objects && has_registers && object.variables.len() == 1 && !traits.is_vector_value;
    // Besides words, only granules that some access could move in one piece are worth trying.
    let is_used = |granule| object.accesses.iter().any(|access| access.alignment().min(access.bytes) == granule);
    let is_worth_trying = |&own: &u32| traits.granule.map_or_else(|| own == WORD || is_used(own), |only| own == only);
    let mut placements = Vec::new();
    for granule in [WORD, 1, 2, 8, WIDEST].into_iter().filter(is_worth_trying) {
        let (threads, step) = (row_threads(shared, granule, threads), granule.max(WORD));
        let rows =
            |(begin, end), split| Placement::Interleaved(Interleaving { granule, begin, split, end, threads, slot: 0 });
        let rounded = |(begin, end): (u32, u32)| (begin / step * step, end.next_multiple_of(step));
        let whole = rounded((0, traits.bytes));
        placements.push(rows(whole, whole.1));
        placements.extend(object.window().map(rounded).filter(|&part| part != whole).map(|part| rows(part, part.1)));
        if may_split {
            let splits = [1, 2, 4].map(|part| room / part / threads / step * step);
            let partial = splits.into_iter().filter(|&split| split > 0 && split <= whole.1 / 4 * 3);
            placements.extend(partial.map(|split| rows(whole, split)));
        }
    }
    placements
}

/// The threads of a row: whole passes over the banks, so that a thread stays in its bank at any offset.
pub fn row_threads(shared: &Shared, granule: u32, threads: u32) -> u32 {
    threads.next_multiple_of(shared.banks * (WORD / granule).max(1))
}

/// Whether the object's address may move to shared memory with its accesses as they are.
pub fn can_have_slab(facts: &Facts, object: &Object, policy: Policy) -> bool {
    let (traits, around) = (&object.traits, &facts.surroundings);
    traits.can_change_space
        && (!traits.has_volatile || policy == Policy::Eliminate)
        && !(traits.escapes && (around.unknown_shared || around.tests_spaces))
}
