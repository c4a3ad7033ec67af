//! Finds candidates: for each `layout` of shared memory, a `descent` picks the choices that best meet the user's `goals`
//! within the `budget`, and the `rule` says whether they are better than no change.

mod budget;
mod candidate;
mod descent;
mod doubts;
mod goals;
mod layout;
mod resources;
mod rule;

pub use budget::{Budget, Frozen, NoShared};
pub use candidate::{Candidate, Rejection, Rejections};
pub use doubts::Doubt;
pub use goals::{Shortfall, misses};
pub use layout::{Layout, block_sizes, can_take_turns};
pub use resources::ResourceUsage;
pub use rule::{Change, accept};

use crate::facts::Facts;
use crate::homes::Choice;
use crate::options::Policy;
use crate::{Guard, Illegal, Placement, Plan, Setting, check};
use descent::{Descent, Filter};

/// The best candidate that the rule accepts, which may be to change nothing.
pub fn choose(facts: &Facts, setting: &Setting) -> Candidate {
    tracing::trace!(?facts.workload, ?facts.surroundings, ?facts.objects);
    let budget = Budget::without_risk(facts, setting);
    let descents = descents(facts, setting, &budget);
    let unchanged = descents[0].candidate(&[]);
    let mut found: Vec<_> = descents.iter().map(|it| it.candidate(&it.picked(&it.best()))).collect();
    // Where the best plan is in doubt, a plainer one may not be: without selects, or with tables and arguments only.
    for (index, descent) in descents.iter().enumerate() {
        if found[index].doubt.is_some() {
            let plainer: [Filter; 2] =
                [|choice| !choice.placement.is_in_registers(), |choice| choice.placement == Placement::Origin];
            let plans = plainer.map(|allows| descent.greedy(&descent.hottest(), allows).0);
            found.extend(plans.iter().map(|plan| descent.candidate(&descent.picked(plan))));
        }
    }
    rank(&mut found);
    let (mut chosen, mut rejections) = (unchanged.clone(), vec![Rejections::default(); facts.objects.len()]);
    for candidate in found {
        match accept(Change::Placing, (facts, &unchanged), (facts, &candidate), setting) {
            Ok(()) => {
                chosen = candidate;
                break;
            }
            Err(why @ Rejection::Doubtful(_)) => {
                for (index, placement) in candidate.plan.placements.iter().enumerate() {
                    // An annotation that goes unmet has another cause.
                    if *placement != Placement::Memory && facts.objects[index].traits.annotation.is_none() {
                        rejections[index].note(placement.uses_shared(), why);
                    }
                }
            }
            Err(_) => {}
        }
    }

    let choices = choices_in(facts, setting, &chosen.plan);
    chosen.rejections = rejections;
    // Eliminating leaves no original code for larger blocks.
    let counts = |descent: &&Descent| descent.layout.guard == Guard::None || setting.policy != Policy::Eliminate;
    descents.iter().filter(counts).for_each(|descent| descent.record_rejections(&choices, &mut chosen.rejections));
    tracing::debug!(?chosen.plan, ?chosen.rejections);
    chosen
}

/// The legal candidates that are worth measuring, in the order of the model's predictions.
///
/// They are to change nothing; and for each layout, the best plan, all objects in each kind of home, and the best plan
/// or the unchanged function with one of the hottest objects placed otherwise.
pub fn candidates(facts: &Facts, setting: &Setting) -> Vec<Candidate> {
    const MOST_VARIED: usize = 4;
    let kinds: [Filter; 3] = [
        |choice| choice.placement.is_in_shared(),
        |choice| choice.placement.is_in_registers(),
        |choice| choice.placement == Placement::Origin,
    ];
    let budget = Budget::new(facts, setting);
    let mut found: Vec<Candidate> = Vec::new();
    for descent in descents(facts, setting, &budget) {
        let (best, hottest) = (descent.best(), descent.hottest());
        let mut all = vec![best.clone(), vec![0; best.len()]];
        for start in all.clone() {
            for &index in hottest.iter().take(MOST_VARIED) {
                let varied = |pick| [&start[..index], &[pick], &start[index + 1..]].concat();
                all.extend((0..descent.menus[index].choices.len()).map(varied));
            }
        }
        all.extend(kinds.map(|kind| descent.greedy(&hottest, kind).0));
        for candidate in all.iter().map(|picks| descent.candidate(&descent.picked(picks))) {
            if found.iter().all(|known| known.plan != candidate.plan) && check(facts, setting, &candidate.plan).is_ok()
            {
                found.push(candidate);
            }
        }
    }
    rank(&mut found);
    found
}

/// The candidate for a plan that comes from elsewhere, such as a file.
pub fn take(facts: &Facts, setting: &Setting, plan: &Plan) -> Result<Candidate, Illegal> {
    check(facts, setting, plan)?;
    let budget = Budget::new(facts, setting);
    let threads = if plan.threads == 0 { budget.largest_block } else { plan.threads };
    let layout = Layout { threads, guard: plan.guard, takes_turns: plan.turns > 1 };
    let candidate = Descent::new(facts, setting, &budget, layout).candidate(&choices_in(facts, setting, plan));
    Ok(Candidate { plan: plan.clone(), ..candidate })
}

/// The price of each of the plan's placements.
pub fn choices_in(facts: &Facts, setting: &Setting, plan: &Plan) -> Vec<Choice> {
    let placed = facts.objects.iter().zip(&plan.placements);
    placed.map(|(object, &placement)| Choice::new(&setting.machine, object, placement, plan.threads)).collect()
}

fn descents<'a>(facts: &'a Facts, setting: &'a Setting, budget: &'a Budget) -> Vec<Descent<'a>> {
    let layouts = layout::layouts(facts, setting, budget);
    layouts.into_iter().map(|layout| Descent::new(facts, setting, budget, layout)).collect()
}

fn rank(candidates: &mut [Candidate]) {
    candidates.sort_by(|a, b| a.shortfall.cmp(&b.shortfall).then(b.gain.total_cmp(&a.gain)));
}
