//! The passes that prepare a kernel's loops for placement. Each plans the kernel as `scratch-promote` will, and only
//! touches one in which something then moves.

use super::Job;
use super::candidates::Planned;
use super::launch::Launches;
use crate::llvm::placement::{Function, Placer};
use scratch_planner::{Role, Setting};

impl Job<'_> {
    /// `scratch-hold-loops`: defers the unrolling of loops that we will unroll or batch ourselves. Returns whether the
    /// module changed.
    pub fn defer_unrolling(&self) -> Result<bool, String> {
        let batches = self.options.batch_loops != Some(false);
        self.for_kernels_with_open_loops(|placer, kernel, launches, setting| {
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
            let changed = candidate.may_reshape_loops() && first.analysis.defer_unrolling(&moving, batches);
            if changed {
                launches.protect(kernel, setting.machine.launch, &candidate);
            }
            changed
        })
    }

    /// `scratch-batch-loops`: makes loops of run-time length do several trips at a time. It comes after the inlining
    /// and unrolling that placement wants, so it does those too. Returns whether the module changed.
    pub fn batch_loops(&self) -> Result<bool, String> {
        self.for_kernels_with_open_loops(|placer, kernel, launches, setting| {
            let analysis = placer.analyse(kernel);
            if analysis.is_reshaped() || !analysis.has_loops_to_batch() {
                return false;
            }
            let Some(Planned { analysis, candidate }) = Planned::best(analysis, setting).batched(setting) else {
                return false;
            };
            analysis.adopt();
            launches.protect(kernel, setting.machine.launch, &candidate);
            true
        })
    }

    fn for_kernels_with_open_loops(
        &self,
        change: impl for<'p> Fn(&'p Placer, Function<'p>, &Launches, &Setting) -> bool,
    ) -> Result<bool, String> {
        if self.machine().is_none_or(|machine| machine.costs.batch_size == 0) {
            return Ok(false);
        }
        let (mut placer, mut changed) = (self.placer()?, false);
        for kernel in placer.functions().into_iter().filter(|function| function.is_kernel()) {
            if let Ok(machine) = self.machine_for(&placer, kernel)
                && placer.has_open_loops(kernel)
            {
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
