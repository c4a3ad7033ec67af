//! Why a plan that is predicted to win may lose.
//!
//! The compiler sees neither the launch nor the data. So a plan is also predicted for the likely cases in which its
//! price is highest, and must lose in none. Two kinds of plan have moreover fallen far short of their predictions on
//! real programs, and need a wide margin. What stays in doubt is left for `scratch tune`, which measures.

use crate::facts::{Access, Facts, Object, Uniformity};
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
    /// Much of the traffic stays in scratch, with fewer waves or less cache to hide it.
    ScratchStays,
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
        if let Some(scenario) = forecast.losing_scenario((cost, taken)) {
            Some(Self::LosesIn(scenario))
        } else if gain < tuning.uniform_gain
            && are_indices_uniform(&facts.objects, choices, setting.machine.launch.wave_size)
        {
            Some(Self::UniformIndices)
        } else if gain < tuning.partial_gain
            && takes_much
            && staying.sum::<f64>() > tuning.partial_share * stock.memory_cycles
        {
            Some(Self::ScratchStays)
        } else {
            let most = setting.machine.costs.most_instructions?;
            (executed(cost) > most * executed(stock)).then_some(Self::ManyInstructions)
        }
    }
}

/// Of the objects that move from the cache to registers or shared memory.
fn are_indices_uniform(objects: &[Object], choices: &[Choice], wave_size: u32) -> bool {
    let moved = objects.iter().zip(choices).filter(|(object, choice)| {
        !object.traits.is_promoted && !matches!(choice.placement, Placement::Memory | Placement::Origin)
    });
    let indexed = moved.flat_map(|(object, _)| &object.accesses).filter(|access| access.is_dynamic());
    let (uniform, others): (Vec<&Access>, Vec<_>) =
        indexed.partition(|access| access.uniformity == Uniformity::Uniform);
    let [uniform, others] =
        [uniform, others].map(|accesses| accesses.iter().map(|access| access.frequency).sum::<f64>());
    // A diverged access may touch a line for each thread, and so outweighs that many uniform ones.
    uniform > f64::from(wave_size) * others
}
