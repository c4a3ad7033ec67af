//! The planner's choice, with the caution that more than 48 KiB calls for, and its explanations.

use crate::PORTABLE_SHARED_BYTES;
use crate::rewrite::moves_in_fallback;
use scratch_planner::facts::{Access, Facts, Uniformity};
use scratch_planner::options::Policy;
use scratch_planner::report::Home;
use scratch_planner::{self as planner, Candidate, Explanation, Guard, Machine, Setting};

/// The predicted speed-ups for which a block takes more than 48 KiB, which leaves few resident threads and little cache.
/// The first is where shared memory is known to suit the objects: less of it would pay too, or most accesses differ
/// between lanes. On an H100, others that were predicted at 1.2x to 3.5x ran at 0.4x to 0.9x.
const LARGE_GAINS: [f64; 2] = [2.0, 8.0];

pub fn choose(facts: &Facts, setting: &Setting) -> Candidate {
    let (best, machine) = (planner::choose(facts, setting), setting.machine);
    let is_large = best.shared_bytes > PORTABLE_SHARED_BYTES.saturating_sub(facts.surroundings.shared_bytes);
    let (true, Policy::Speed, None, Some(shared)) = (is_large, setting.policy, setting.wish, machine.shared) else {
        return best;
    };
    let (mut shared, mut costs) = (shared.clone(), machine.costs.clone());
    shared.per_block = PORTABLE_SHARED_BYTES;
    let portable =
        planner::choose(facts, &Setting { machine: Machine { shared: Some(&shared), ..machine }, ..*setting });
    let lean =
        |access: &Access| if access.uniformity == Uniformity::Uniform { -access.frequency } else { access.frequency };
    let mostly_differ = facts.objects.iter().flat_map(|object| &object.accesses).map(lean).sum::<f64>() > 0.0;
    costs.least_gain = LARGE_GAINS[usize::from(portable.shared_bytes == 0 && !mostly_differ)];
    match (best.gain >= costs.least_gain, portable.plan.moves_anything()) {
        (true, _) => best,
        (false, true) => portable,
        // Asked again, so that the reason is the small gain and not a lack of room.
        (false, false) => {
            planner::choose(facts, &Setting { machine: Machine { costs: &costs, ..machine }, ..*setting })
        }
    }
}

pub fn explain(facts: &Facts, setting: &Setting, candidate: &Candidate) -> Vec<Explanation> {
    let (mut explanations, plan) = (planner::explain(facts, setting, candidate), &candidate.plan);
    for (index, why) in explanations.iter_mut().enumerate() {
        if plan.guard != Guard::None
            && plan.moves(index)
            && !why.home.uses_scratch()
            && !moves_in_fallback(facts, plan, index)
        {
            let reason =
                format!("its home is {} where its neighbours have shared memory, and else scratch", why.home.name());
            *why = Explanation::new(Home::Split, "split-threads", reason);
        }
    }
    explanations
}
