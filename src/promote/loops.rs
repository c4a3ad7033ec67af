//! The passes that prepare a kernel's loops for placement. Each plans the kernel as `scratch-promote` will, and only
//! touches one in which something then moves.

use super::Job;
use super::candidates::Planned;
use super::launch::Launches;
use super::marks::Marks;
use crate::llvm::placement::{Function, Placer};
use scratch_planner::facts::Unrolling;
use scratch_planner::{Role, Setting};

impl Job<'_> {
    /// `scratch-hold-loops`: defers the unrolling of loops that we will unroll or batch ourselves. Returns whether the
    /// module changed.
    pub fn defer_unrolling(&self) -> Result<bool, String> {
        let batches = self.options.batch_loops != Some(false);
        self.for_kernels(|placer, kernel, _, setting| {
            if !placer.has_open_loops(kernel) {
                return false;
            }
            let first = Planned::as_it_is(placer.analyse(kernel), setting);
            let mut candidate = first.candidate.clone();
            if !candidate.plan.moves_anything()
                && candidate.may_reshape
                && let Some(reshaped) = (first.unrolled(setting, setting.machine.costs.speed_growth))
                    .or_else(|| if batches { first.batched(setting) } else { None })
                && reshaped.facts().objects.len() == first.facts().objects.len()
            {
                candidate = reshaped.candidate;
            }
            let moving: Vec<_> = (0..first.facts().objects.len()).map(|index| candidate.plan.moves(index)).collect();
            candidate.may_reshape_loops() && first.analysis.defer_unrolling(&moving, batches)
        })
    }

    /// `scratch-batch-loops`: makes loops of run-time length do several trips at a time. It comes after the inlining
    /// and unrolling that placement wants, so it does those too, and placement keeps them. Returns whether the module changed.
    pub fn batch_loops(&self) -> Result<bool, String> {
        self.for_kernels(|placer, kernel, launches, setting| {
            if !placer.needs_analysis(kernel) {
                return false;
            }
            let analysis = placer.analyse(kernel);
            let may_unroll = analysis.facts().objects.iter().any(|object| object.traits.unrolling != Unrolling::None);
            let may_have_loops = may_unroll || !placer.callees(kernel).is_empty() || analysis.has_loops_to_batch();
            if analysis.is_reshaped() || !may_have_loops {
                return false;
            }
            let best = Planned::best(analysis, setting);
            let Planned { analysis, candidate, is_copy } = best.batched(setting).unwrap_or(best);
            if is_copy {
                analysis.adopt();
                launches.protect(kernel, setting.machine.launch, &candidate);
            }
            is_copy
        })
    }

    fn for_kernels(
        &self,
        change: impl for<'p> Fn(&'p Placer, Function<'p>, &Launches, &Setting) -> bool,
    ) -> Result<bool, String> {
        if self.machine().is_none_or(|machine| machine.costs.batch_size == 0) {
            return Ok(false);
        }
        let (mut placer, mut changed) = (self.placer()?, false);
        let marks = Marks::new(self, &placer);
        for kernel in placer.functions().into_iter().filter(|function| function.is_kernel()) {
            if let Ok(machine) = self.machine_for(&placer, &marks, kernel) {
                let _span = tracing::debug_span!("function", name = kernel.name()).entered();
                let launches = Launches::of(kernel, machine.launch, self.options.max_block_size);
                let setting = self.setting(machine, kernel, Role::Kernel(launches.bounds));
                if let Some(setting) = self.setting_for_loops(&placer, kernel, setting) {
                    changed |= change(&placer, kernel, &launches, &setting);
                }
            }
        }
        placer.delete_unused();
        Ok(changed)
    }
}
