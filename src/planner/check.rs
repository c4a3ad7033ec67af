//! Verifies a plan against the facts and the budgets, whoever made it.
//!
//! The search only builds legal plans, but a plan may come from a file, and the search may have a fault. This states
//! what a rewrite relies on a second time, without the search's lists of placements or the cost model:
//!
//! - each placement suits its object's uses, and holds every byte that an access can reach;
//! - objects overlay each other only if they are never live together and give each thread the same bytes;
//! - every thread of every block that launches has shared memory of its own, or runs the original code;
//! - the sums stay within the registers and shared memory that keep the function linking and launching.

use crate::facts::{Annotation, Facts, Object};
use crate::homes::{can_have_slab, row_threads};
use crate::search::{Budget, ResourceUsage, can_take_turns, choices_in};
use crate::{Guard, Interleaving, Placement, Plan, Setting, WIDEST, WORD};
use std::collections::HashMap;

/// What is wrong with a plan.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Illegal(String);

impl std::fmt::Display for Illegal {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Illegal {}

type Verdict = Result<(), &'static str>;

fn require(holds: bool, fault: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(fault) }
}

pub fn check(facts: &Facts, setting: &Setting, plan: &Plan) -> Result<(), Illegal> {
    let of_plan = |fault| Illegal(format!("the plan {fault}"));
    let is_for_these = plan.objects == facts.object_ids() && plan.placements.len() == facts.objects.len();
    require(is_for_these, "is for other objects").map_err(of_plan)?;
    let budget = Budget::new(facts, setting);
    check_threads(facts, setting, &budget, plan).map_err(of_plan)?;
    for ((object, &placement), id) in facts.objects.iter().zip(&plan.placements).zip(&plan.objects) {
        check_placement(facts, setting, plan, object, placement).map_err(|fault| Illegal(format!("{id} {fault}")))?;
    }
    check_overlays(facts, plan).and_then(|()| check_sums(facts, setting, &budget, plan)).map_err(of_plan)
}

fn check_threads(facts: &Facts, setting: &Setting, budget: &Budget, plan: &Plan) -> Verdict {
    let Plan { threads, guard, turns, turns_grid, .. } = *plan;
    let sees_grid = setting.machine.shared.is_some_and(|shared| shared.grid_size.is_some());
    require(turns_grid == 0 || (sees_grid && guard == Guard::Thread), "has no way to leave turns to large grids")?;
    if !plan.placements.iter().any(|placement| placement.uses_shared()) {
        return require((threads, guard, turns) == (0, Guard::None, 1), "lays out shared memory that nothing uses");
    }
    require(budget.shared.is_ok(), "uses shared memory where none may be added")?;
    require((1..=budget.largest_block).contains(&threads), "is for a block that cannot launch")?;
    let wave = setting.machine.launch.wave_size;
    require((1..=budget.largest_block.div_ceil(wave)).contains(&turns), "has more turns than waves, or none")?;
    let may_take_turns = can_take_turns(facts, setting) && threads.is_multiple_of(wave) && guard != Guard::Block;
    require(turns == 1 || may_take_turns, "has threads take turns that may depend on each other")?;
    let around = &facts.surroundings;
    match guard {
        Guard::None => require(threads * turns >= budget.largest_block, "leaves threads without shared memory"),
        _ if around.cannot_duplicate => Err("copies code that cannot be copied"),
        Guard::Thread => require(!around.convergent, "parts threads that wait for each other"),
        Guard::Block => Ok(()),
    }
}

fn check_placement(facts: &Facts, setting: &Setting, plan: &Plan, object: &Object, placement: Placement) -> Verdict {
    let (traits, registers) = (&object.traits, setting.machine.registers);
    match placement {
        Placement::Memory => Ok(()),
        _ if setting.annotation_on(object) == Some(Annotation::Leave) => Err("is annotated to be left alone"),
        Placement::Slab { stride } => {
            require(can_have_slab(facts, object, setting.policy), "has an address that must stay private")?;
            let holds = (traits.bytes..=traits.bytes + 2 * traits.alignment).contains(&stride);
            require(holds && stride.is_multiple_of(traits.alignment), "does not fit its slab")
        }
        _ if traits.blocker.is_some() || traits.has_volatile => Err("has accesses that cannot be rewritten"),
        Placement::Selects => Ok(()),
        Placement::Origin => require(traits.origin.is_some(), "is no copy of a table or an argument"),
        Placement::Vector { words } => {
            require(registers.vector_words.contains(&words) && words >= object.words(), "does not fit its vector")
        }
        Placement::VgprSpace { offset } => require(
            registers.vgpr_space && traits.fits_vgpr_space && offset.is_multiple_of(WORD),
            "cannot be in the VGPR address space",
        ),
        Placement::Interleaved(rows) => check_rows(setting, plan, object, rows),
    }
}

fn check_rows(setting: &Setting, plan: &Plan, object: &Object, rows: Interleaving) -> Verdict {
    let Interleaving { granule, begin, split, end, threads, .. } = rows;
    let shared = setting.machine.shared.ok_or("uses shared memory on a target that has none")?;
    require(granule.is_power_of_two() && granule <= WIDEST, "has a granule that no access has")?;
    require(threads == row_threads(shared, granule, plan.threads), "has rows for other threads than the plan's")?;
    let step = granule.max(WORD);
    let whole = object.traits.bytes.next_multiple_of(step);
    let is_cut_well = [begin, split, end].iter().all(|offset| offset.is_multiple_of(step));
    require(is_cut_well && begin < split && split <= end && end <= whole, "is not cut at its granules")?;
    let covers = object.window().is_none_or(|(low, high)| begin <= low && high <= end);
    require(covers || (begin, end) == (0, whole), "has run-time offsets outside its rows")?;
    let can_split = shared.split_objects && object.variables.len() == 1 && (begin, end) == (0, whole);
    require(split == end || can_split, "cannot be split")
}

fn check_overlays(facts: &Facts, plan: &Plan) -> Verdict {
    let (mut slots, mut rooms, mut next_register) = (HashMap::new(), HashMap::new(), 0);
    for (object, placement) in facts.objects.iter().zip(&plan.placements) {
        match *placement {
            Placement::Interleaved(rows) => {
                let room = (object.traits.stack_colour, rows.granule);
                require(*slots.entry(rows.slot).or_insert(room) == room, "overlays objects that cannot share bytes")?;
                require(*rooms.entry(room).or_insert(rows.slot) == rows.slot, "has more slots than it counts")?;
            }
            Placement::VgprSpace { offset } => {
                require(offset == next_register * WORD, "leaves gaps or overlaps in the VGPR address space")?;
                next_register += object.words();
            }
            _ => {}
        }
    }
    Ok(())
}

fn check_sums(facts: &Facts, setting: &Setting, budget: &Budget, plan: &Plan) -> Verdict {
    let choices = choices_in(facts, setting, plan);
    let is_frozen = choices.iter().any(|choice| budget.forbids(choice).is_some());
    require(!is_frozen, "may take registers that the function's links or launches cannot spare")?;
    let taken = ResourceUsage::of(facts, &choices);
    require(taken.registers <= budget.possible_registers().into(), "takes more registers than there are")?;
    require(taken.shared_bytes <= budget.shared.unwrap_or(0).into(), "takes more shared memory than is free")?;
    // The search sums in another order, so the last bit may differ.
    let growth: f64 = choices.iter().map(|choice| choice.growth).sum();
    require(growth < budget.most_growth + 1.0, "adds more code than `most-growth`")
}
