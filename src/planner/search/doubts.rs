//! Why a plan that is predicted to win may lose.
//!
//! The compiler sees neither the launch nor the data. So a plan is also predicted for the likely cases in which its
//! price is highest, and must lose in none. Some kinds of plan have moreover fallen far short of their predictions on
//! real programs, and need a wide margin. What stays in doubt is left for `scratch tune`, which measures.

use crate::facts::{Facts, Object, Uniformity};
use crate::homes::Choice;
use crate::model::{Cost, Forecast, Scenario};
use crate::options::Policy;
use crate::search::ResourceUsage;
use crate::{Placement, Setting};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    LosesIn(Scenario),
    /// Nearly all its run-time indices are the same across a wave, and the cache serves those about as well.
    UniformIndices,
    /// Only a cold region uses the objects, and too little is gained there.
    ColdRegion,
    /// Much of the traffic stays in scratch, with fewer waves or less cache to hide it.
    ScratchStays,
    /// A block takes so much shared memory that few threads and little cache are left.
    MuchShared,
    /// It executes many times the instructions, on a target whose costs were never timed.
    ManyInstructions,
}

impl Doubt {
    /// `stock` is the cost with every object in scratch, and `cost` that under the `choices`.
    pub fn about(
        (facts, setting, forecast): (&Facts, &Setting, &Forecast),
        choices: &[Choice],
        (stock, cost, taken): (Cost, Cost, &ResourceUsage),
        gain: f64,
    ) -> Option<Self> {
        if setting.policy != Policy::Speed {
            return None;
        }
        let tuning = setting.machine.tuning;
        let executed = |cost: Cost| facts.workload.instructions + cost.instructions + cost.selects;
        let staying = choices.iter().filter(|choice| choice.left_bytes > 0).map(|choice| choice.cost.memory_cycles);
        let takes_much = taken.shared_bytes > 0 || taken.registers > tuning.free_registers.into();
        let [uniform, drifting, own] = indexed_accesses(&facts.objects, choices);
        let always = [Scenario::LargestBlocks, Scenario::SmallGrid, Scenario::CrowdedCache];
        // Indices from a thread's own data cost so much in scratch that few such accesses repay a move.
        let scenarios = always.into_iter().chain((uniform + drifting > own).then_some(Scenario::RareAccesses));
        // A diverged access may touch a line for each thread, and so outweighs that many uniform ones.
        let are_indices_uniform = uniform > f64::from(setting.machine.launch.wave_size) * (drifting + own);
        let leaves_object = || choices.iter().any(|it| it.placement == Placement::Memory && it.left_bytes > 0);
        let gains_little_alone = || are_mostly_divergent(&facts.objects) || (are_indices_uniform && leaves_object());
        if let Some(scenario) = forecast.losing_scenario(scenarios, (cost, taken)) {
            Some(Self::LosesIn(scenario))
        } else if !forecast.caches_later_threads(taken) && gains_little_alone() {
            // Each access touches few lines, so a lone block finds scratch cheap, and repays neither turns nor misses.
            Some(Self::LosesIn(Scenario::SmallGrid))
        } else if gain < tuning.uniform_gain && are_indices_uniform {
            Some(Self::UniformIndices)
        } else if gain < tuning.uniform_gain && takes_much && facts.without_cold_region.is_some() {
            Some(Self::ColdRegion)
        } else if gain < tuning.partial_gain
            && takes_much
            && staying.sum::<f64>() > tuning.partial_share * stock.memory_cycles
        {
            Some(Self::ScratchStays)
        } else if gain < tuning.displacing_gain
            && facts.workload.scattered_accesses > 0.0
            && forecast.halves_cache(taken)
        {
            Some(Self::LosesIn(Scenario::CrowdedCache))
        } else if gain < tuning.much_shared_gain * forecast.oversize() && is_much(facts, taken, setting) {
            Some(Self::MuchShared)
        } else {
            let most = setting.machine.costs.most_instructions?;
            (executed(cost) > most * executed(stock)).then_some(Self::ManyInstructions)
        }
    }
}

fn are_mostly_divergent(objects: &[Object]) -> bool {
    let accesses = objects.iter().flat_map(|object| &object.accesses);
    accesses.map(|it| if it.in_divergent_loop { it.frequency } else { -it.frequency }).sum::<f64>() > 0.0
}

fn is_much(facts: &Facts, taken: &ResourceUsage, setting: &Setting) -> bool {
    taken.shared_bytes > setting.machine.tuning.much_shared_bytes.saturating_sub(facts.surroundings.shared_bytes).into()
}

/// How often the objects that move from the cache to registers or shared memory get a run-time index that is uniform,
/// drifting, and a thread's own.
fn indexed_accesses(objects: &[Object], choices: &[Choice]) -> [f64; 3] {
    let moved = objects.iter().zip(choices).filter(|(object, choice)| {
        !object.traits.is_promoted && !matches!(choice.placement, Placement::Memory | Placement::Origin)
    });
    let mut sums = [0.0; 3];
    for access in moved.flat_map(|(object, _)| &object.accesses).filter(|access| access.is_dynamic()) {
        sums[access.uniformity.min(Uniformity::Strided) as usize] += access.frequency;
    }
    sums
}
