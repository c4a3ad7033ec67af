//! The one rule by which a candidate replaces another.
//!
//! What the user insists on comes first: a candidate that is nearer to it wins, and one that is further loses. Between
//! equals, the challenger must pay for its change, beyond doubt. Only that price differs by the kind of change, since the model sees
//! less of some than of others.

use super::{Candidate, Rejection, Shortfall};
use crate::Setting;
use crate::facts::{Blocker, Facts};
use crate::options::Policy;
use std::cmp::Ordering;

/// How a challenger differs from the candidate that it would replace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Objects move, in the same code.
    Placing,
    Inlining,
    Unrolling,
    Batching,
}

/// A candidate, and the facts of the code that it is for.
type Entry<'a> = (&'a Facts, &'a Candidate);

pub fn accept(change: Change, incumbent: Entry, challenger: Entry, setting: &Setting) -> Result<(), Rejection> {
    let distance = |entry| distance_from_goal(change, entry, setting);
    let verdict = match distance(challenger).cmp(&distance(incumbent)) {
        _ if !is_possible(change, incumbent, challenger) => Err(Rejection::Unsuitable),
        Ordering::Less => Ok(()),
        Ordering::Equal if pays(change, incumbent, challenger, setting) => {
            // Plans for reshaped code have been through this as placements.
            let doubt = if change == Change::Placing { challenger.1.doubt } else { None };
            doubt.map_or(Ok(()), |doubt| Err(Rejection::Doubtful(doubt)))
        }
        Ordering::Equal => Err(Rejection::NotFaster),
        Ordering::Greater => Err(Rejection::FurtherFromGoal),
    };
    let Candidate { plan, gain, registers, shared_bytes, .. } = challenger.1;
    tracing::debug!(?change, ?verdict, gain, registers, shared_bytes, plan.threads, plan.turns, ?plan.placements);
    verdict
}

/// Code is only reshaped where its registers may change, and loops only for the sake of an object that moves.
fn is_possible(change: Change, incumbent: Entry, challenger: Entry) -> bool {
    let new = challenger.1;
    match change {
        Change::Placing => true,
        Change::Inlining => new.may_reshape,
        Change::Unrolling => new.may_reshape && new.plan.moves_anything(),
        Change::Batching => {
            (new.may_reshape_loops() || (new.may_reshape && incumbent.0.surroundings.has_deferred_loops))
                && left_bytes(challenger) <= left_bytes(incumbent)
        }
    }
}

fn distance_from_goal(change: Change, entry: Entry, setting: &Setting) -> Shortfall {
    let own = entry.1.shortfall;
    if change != Change::Inlining {
        return own;
    }
    // Inlining brings objects in, so those of callees count on both sides.
    let left_bytes = if setting.policy == Policy::Eliminate { left_bytes(entry) } else { 0 };
    Shortfall { unmet_annotations: own.unmet_annotations, left_bytes, ..Shortfall::default() }
}

fn pays(change: Change, incumbent: Entry, challenger: Entry, setting: &Setting) -> bool {
    let (old, new, machine) = (incumbent.1, challenger.1, &setting.machine);
    match change {
        Change::Placing => new.repays_turns && (new.is_free || new.gain >= machine.costs.least_gain),
        // The time spent in callees is not in the facts, so the two are compared by what leaves scratch.
        Change::Inlining => {
            let gains_slab = left_bytes(challenger) < left_bytes(incumbent) && new.plan.moves_anything();
            left_bytes(challenger) <= left_bytes(incumbent)
                && (freed_bytes(challenger) > freed_bytes(incumbent) || gains_slab)
                && new.has_spare_registers
                // Nothing prices variables that only dissolve, which pays for sure if no scratch is left.
                && (new.plan.moves_anything() || left_bytes(challenger) == 0)
        }
        // Trip counts are guessed before unrolling and known after, so the two gains are only roughly comparable. But
        // if the new plan prefers registers to the homes that it could have kept, they are better than those.
        Change::Unrolling => {
            let least = machine.tuning.unrolling_gain;
            new.gain > old.gain * least || (new.registers > old.registers && new.gain > old.gain.sqrt().max(least))
        }
        // The model does not see how loads overlap.
        Change::Batching => true,
    }
}

impl Candidate {
    /// Whether inlining could free anything: some object is in scratch here or in a callee, or only has a slab because
    /// a call receives it or its address is stored.
    pub fn could_gain_by_inlining(&self, facts: &Facts) -> bool {
        left_bytes((facts, self)) > 0 || passed_slab_bytes((facts, self)) > 0
    }
}

fn bytes_where(facts: &Facts, wanted: impl Fn(usize) -> bool) -> u64 {
    let objects = facts.objects.iter().enumerate().filter(|&(index, _)| wanted(index));
    let variables = objects.flat_map(|(_, object)| &object.variables);
    variables.fold(0, |sum, variable| sum.saturating_add(variable.bytes.unwrap_or(1)))
}

/// In the function and its callees.
fn left_bytes((facts, candidate): Entry) -> u64 {
    bytes_where(facts, |index| !candidate.plan.moves(index)).saturating_add(facts.surroundings.callee_object_bytes)
}

fn passed_slab_bytes((facts, candidate): Entry) -> u64 {
    bytes_where(facts, |index| {
        candidate.plan.moves(index)
            && matches!(facts.objects[index].traits.blocker, Some(Blocker::Call | Blocker::Escape))
    })
}

fn freed_bytes(entry: Entry) -> u64 {
    let dissolved: u64 = entry.0.dissolved.iter().flat_map(|variable| variable.bytes).sum();
    bytes_where(entry.0, |index| entry.1.plan.moves(index)) - passed_slab_bytes(entry) + dissolved
}
