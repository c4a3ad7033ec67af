//! Applies a measured plan, or a trial of `scratch tune`, to a kernel.
//!
//! The loop passes change a kernel before it is placed, and whether they may is itself in the plan. So the first pass
//! that asks takes the kernel's identity, and an attribute carries that to the others.

use super::Job;
use super::candidates::Planned;
use crate::llvm::placement::{Function, Placer};
use scratch_planner::Setting;
use scratch_planner::measured::{Decision, Kernel, Order};

/// Holds the kernel's digest until it is placed, and then one of the two words below.
const MEASURED: &str = "scratch-measured";
/// Its callees were measured as they are, too.
const ALONE: &str = "alone";
const WITH_CALLEES: &str = "with-callees";

/// Whether a later run must leave the kernel as it was measured.
pub fn follows_plan(kernel: Function) -> bool {
    kernel.attribute(MEASURED).is_some_and(|state| state == ALONE || state == WITH_CALLEES)
}

pub fn keeps_callees(kernel: Function) -> bool {
    kernel.attribute(MEASURED).is_some_and(|state| state == ALONE)
}

impl Job<'_> {
    /// The setting for a loop pass. Absent if the plan has no use for those.
    pub(super) fn setting_for_loops<'s>(
        &self,
        placer: &Placer,
        kernel: Function,
        setting: Setting<'s>,
    ) -> Option<Setting<'s>> {
        let adjusted = |_: &Kernel, order: Order| order.is_for_reshaped_code().then(|| order.adjust(setting));
        self.with_order(placer, kernel, adjusted).unwrap_or(Some(setting))
    }

    /// Absent if the default applies.
    pub(super) fn ordered<'p>(
        &self,
        placer: &'p Placer,
        function: Function<'p>,
        setting: &Setting,
    ) -> Result<Option<Planned<'p>>, String> {
        let follow = |kernel: &Kernel, order: Order| {
            let (setting, analysis) = (order.adjust(*setting), placer.analyse(function));
            let planned = if order.is_for_reshaped_code() {
                Planned::best(analysis, &setting)
            } else {
                let first = Planned::as_it_is(analysis, &setting);
                let growth = setting.machine.costs.speed_growth;
                let inlined = if order.moves_objects() { first.inlined(&setting, growth) } else { None };
                inlined.unwrap_or(first)
            };
            let own = order.is_for_reshaped_code().then_some(&planned.candidate.plan);
            let decision = self.measured.decide(kernel, &order, (planned.facts(), &setting), own)?;
            let Some(Decision { mut candidate, .. }) = decision else { return Ok(None) };
            if planned.is_copy && candidate.plan.moves_anything() {
                candidate = candidate.of_reshaped_code();
            }
            function.set_attribute(MEASURED, if order.is_for_reshaped_code() { WITH_CALLEES } else { ALONE });
            Ok(Some(Planned { candidate, ..planned }))
        };
        self.with_order(placer, function, follow).unwrap_or(Ok(None))
    }

    fn with_order<T>(&self, placer: &Placer, function: Function, act: impl FnOnce(&Kernel, Order) -> T) -> Option<T> {
        let name = &function.name();
        if !function.is_kernel() || !self.measured.concerns(name) {
            return None;
        }
        let code = &function.attribute(MEASURED).unwrap_or_else(|| placer.analyse(function).facts().digest());
        function.set_attribute(MEASURED, code);
        let target = &function.attribute("target-cpu").unwrap_or_else(|| self.target.name.clone());
        // The pragma for spills needs a ptxas of CUDA 13, and the plugin cannot see which one will run.
        let kernel = Kernel { name, code, target, can_reshape: true, can_share_spills: false };
        Some(act(&kernel, self.measured.order(&kernel)?))
    }
}
