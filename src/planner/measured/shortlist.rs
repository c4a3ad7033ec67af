//! Orders a kernel's candidates so that the first few are worth a build each.
//!
//! The model's favourites tend to be near copies of each other, and when it is wrong about one it is wrong about all. So
//! after its first choice, the next is always the one that differs most from those before it and from no change at all,
//! with a bias towards a high predicted gain and towards the kinds of plan that win most often. Objects count by how often they are accessed.

use crate::facts::Facts;
use crate::target::Shared;
use crate::{Candidate, Guard, Machine, Placement, Plan, Setting, candidates};
use std::mem::discriminant;

const LONGEST: usize = 64;
/// Nearer than this, two plans are not worth telling apart.
const NEAREST: f64 = 0.03;
/// Further than this, they are simply different.
const FARTHEST: f64 = 0.3;
/// The power of the predicted gain by which a distance is multiplied.
const TRUST: f64 = 0.25;
/// Plans are also sought within each of these many bytes, since the model is least sure of what shared memory costs.
const ROOMS: [u32; 4] = [96 << 10, 48 << 10, 24 << 10, 12 << 10];

pub fn shortlist(facts: &Facts, setting: &Setting) -> Vec<Candidate> {
    let (weights, unchanged) = (weights(facts), Plan::unchanged(facts));
    let block = setting.block_size.unwrap_or(0);
    let distance = |a: &Plan, b: &Plan| distance(&weights, block, a, b);
    let pool = pool(facts, setting);
    let mut pool: Vec<_> =
        pool.into_iter().map(|candidate| (distance(&candidate.plan, &unchanged), candidate)).collect();
    let (mut list, mut next) = (Vec::new(), (!pool.is_empty()).then_some(0));
    while let Some(index) = next
        && list.len() < LONGEST
    {
        let (_, chosen) = pool.remove(index);
        pool.iter_mut().for_each(|(nearest, other)| *nearest = nearest.min(distance(&other.plan, &chosen.plan)));
        pool.retain(|&(nearest, _)| nearest >= NEAREST);
        list.push(chosen);
        let merit = |&index: &usize| pool[index].0.min(FARTHEST) * promise(&pool[index].1, block, &list);
        next = (0..pool.len()).rev().max_by(|a, b| merit(a).total_cmp(&merit(b)));
    }
    list
}

/// The candidates that move something and suit the block, the predicted best first.
fn pool(facts: &Facts, setting: &Setting) -> Vec<Candidate> {
    let mut pool = candidates(facts, setting);
    if let Some(shared) = setting.machine.shared {
        for per_block in ROOMS.into_iter().filter(|&room| room < shared.per_block) {
            let shared = Some(&Shared { per_block, ..shared.clone() });
            pool.extend(candidates(facts, &Setting { machine: Machine { shared, ..setting.machine }, ..*setting }));
        }
    }
    let suits = |Candidate { plan, shared_bytes, .. }: &Candidate, block: u32| {
        let is_whole = !plan.placements.iter().any(|placement| placement.is_split());
        match plan.threads {
            0 => true,
            // Turns are the price of having whole objects in shared memory.
            threads if threads < block => threads * plan.turns >= block && is_whole,
            threads if threads <= block.next_multiple_of(setting.machine.launch.wave_size) => true,
            // Rows for more threads than launch are wasted, unless they are cheap and spare the guard.
            _ => plan.guard == Guard::None && *shared_bytes <= ROOMS[2] && is_whole,
        }
    };
    pool.retain(|candidate| candidate.plan.moves_anything());
    // A kernel that cannot be copied has only the layout for its largest block.
    if let Some(block) = setting.block_size
        && pool.iter().any(|candidate| candidate.plan.threads > 0 && suits(candidate, block))
    {
        pool.retain(|candidate| suits(candidate, block));
    }
    let least = pool.iter().map(|candidate| candidate.shortfall.unmet_annotations).min();
    pool.retain(|candidate| Some(candidate.shortfall.unmet_annotations) == least);
    pool.sort_by(|a, b| a.shortfall.cmp(&b.shortfall).then(b.gain.total_cmp(&a.gain)));
    pool
}

/// In measurements, whole objects in shared memory win most often, then splits; turns and long chains of selects seldom.
fn promise(candidate: &Candidate, block: u32, listed: &[Candidate]) -> f64 {
    let Candidate { plan, registers, .. } = candidate;
    let splits_in = |plan: &Plan| plan.placements.iter().filter(|placement| placement.is_split()).count();
    let (splits, listed_splits) = (splits_in(plan), listed.iter().filter(|it| splits_in(&it.plan) > 0).count());
    let is_mixed = *registers > 0 && plan.threads > 0;
    let doubts = [
        (splits > 0, 0.75f64.powi(1 + listed_splits as i32)),
        (splits > 1, 0.5),
        ((1..block).contains(&plan.threads), 0.4),
        (*registers > 8, 0.5),
        (is_mixed, 0.7),
    ];
    doubts.into_iter().filter(|doubt| doubt.0).fold(candidate.gain.powf(TRUST), |promise, doubt| promise * doubt.1)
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
        _ if discriminant(&a) != discriminant(&b) => 1.0,
        (Placement::Interleaved(x), Placement::Interleaved(y)) => {
            let doublings = (f64::from(x.split - x.begin) / f64::from(y.split - y.begin)).log2().abs();
            let kinds = if a.is_split() == b.is_split() { 0.0 } else { 0.3 };
            let granules = if x.granule == y.granule { 0.0 } else { 0.2 };
            (0.25 * doublings + kinds + granules).min(0.8)
        }
        _ => 0.0,
    }
}
