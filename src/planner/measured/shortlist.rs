//! Orders a kernel's candidates so that the first few are worth a build each.
//!
//! The model's favourites tend to be near copies of each other, and when it is wrong about one it is wrong about all. So
//! after its first choice, the next is always the one that differs most from those before it and from no change at all,
//! with a bias towards a high predicted gain. Objects count by how often they are accessed.

use crate::facts::Facts;
use crate::{Candidate, Placement, Plan, Setting, candidates};
use std::mem::discriminant;

const LONGEST: usize = 64;
/// Nearer than this, two plans are not worth telling apart.
const NEAREST: f64 = 0.03;
/// The power of the predicted gain by which a distance is multiplied.
const TRUST: f64 = 0.5;

pub fn shortlist(facts: &Facts, setting: &Setting) -> Vec<Candidate> {
    // With fewer threads than the block's, most of it would run the original code.
    let serves = |plan: &Plan| plan.threads == 0 || Some(plan.threads * plan.turns) >= setting.block_size;
    let (weights, unchanged) = (weights(facts), Plan::unchanged(facts));
    let distance = |a: &Plan, b: &Plan| distance(&weights, setting.block_size.unwrap_or(0), a, b);
    let mut pool = candidates(facts, setting);
    pool.retain(|candidate| candidate.plan.moves_anything() && serves(&candidate.plan));
    // Annotations and the policy hold for a measured plan too.
    let least = pool.first().map(|best| best.shortfall.unmet_annotations);
    pool.retain(|candidate| Some(candidate.shortfall.unmet_annotations) == least);

    let mut pool: Vec<_> =
        pool.into_iter().map(|candidate| (distance(&candidate.plan, &unchanged), candidate)).collect();
    let (mut list, mut next) = (Vec::new(), (!pool.is_empty()).then_some(0));
    while let Some(index) = next
        && list.len() < LONGEST
    {
        let (_, chosen) = pool.remove(index);
        pool.iter_mut().for_each(|(nearest, other)| *nearest = nearest.min(distance(&other.plan, &chosen.plan)));
        pool.retain(|&(nearest, _)| nearest >= NEAREST);
        let merit = |&index: &usize| pool[index].0 * pool[index].1.gain.powf(TRUST);
        next = (0..pool.len()).rev().max_by(|a, b| merit(a).total_cmp(&merit(b)));
        list.push(chosen);
    }
    list
}

/// They sum to one. Frequencies are guesses, so the root is taken.
fn weights(facts: &Facts) -> Vec<f64> {
    let heats =
        facts.objects.iter().map(|object| object.accesses.iter().map(|access| access.frequency).sum::<f64>().sqrt());
    let total = heats.clone().sum::<f64>().max(f64::MIN_POSITIVE);
    heats.map(|heat| heat / total).collect()
}

fn distance(weights: &[f64], block: u32, a: &Plan, b: &Plan) -> f64 {
    let placements = a.placements.iter().zip(&b.placements);
    let homes: f64 = placements.zip(weights).map(|((&a, &b), weight)| weight * difference(a, b)).sum();
    let layouts = match (a.threads.min(b.threads), a.threads.max(b.threads)) {
        (fewer, more) if fewer == 0 || fewer == more => 0.0,
        // They take a different number of turns.
        (fewer, _) if fewer < block => 0.25,
        _ => 0.05,
    };
    homes + layouts
}

fn difference(a: Placement, b: Placement) -> f64 {
    match (a, b) {
        (Placement::Interleaved(x), Placement::Interleaved(y))
            if a.is_split() != b.is_split() || x.split != y.split =>
        {
            if a.is_split() || b.is_split() {
                0.5
            } else {
                0.1
            }
        }
        (Placement::Interleaved(x), Placement::Interleaved(y)) if x.granule != y.granule => 0.2,
        _ if discriminant(&a) == discriminant(&b) => 0.0,
        _ => 1.0,
    }
}
