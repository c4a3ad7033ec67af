//! The planner's explanations, for code whose fallback keeps a depot whole.

use crate::rewrite::moves_in_fallback;
use scratch_planner::facts::Facts;
use scratch_planner::report::Home;
use scratch_planner::{self as planner, Candidate, Explanation, Guard, Setting};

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
