//! `scratch-hold-loops`: rehearses placement before LLVM's vectoriser and unroller, and keeps loops whole for it.

use super::drafts::{may_reshape_loops, with_batches, with_unrolling};
use super::launch::Launches;
use super::{placer, policy_and_promise, promoting_machine};
use crate::llvm::Unit;
use crate::options::{Options, Policy};
use crate::plan::{Role, Setting, plan};
use crate::target::Descriptor;

/// Returns whether the module changed.
pub fn hold_loops(unit: &Unit, target: &Descriptor, options: &Options) -> Result<bool, String> {
    let (policy, promise) = policy_and_promise(options, target);
    let machine = promoting_machine(unit, target);
    let Some(machine) = machine.filter(|machine| machine.costs.batch_size > 0 && policy != Policy::Off) else {
        return Ok(false);
    };
    let placer = placer(unit, target)?;
    let mut changed = false;
    for kernel in placer.functions() {
        if !kernel.is_kernel() || !kernel.is_optimized() || !placer.has_open_loops(kernel) {
            continue;
        }
        let launches = Launches::of(kernel, machine.launch, promise);
        let (wish, shared_budget) = (options.home, options.shared_budget);
        let setting = Setting { machine, policy, wish, shared_budget, role: Role::Kernel(launches.bounds) };
        let study = placer.study(kernel);
        let mut plan = plan(study.facts(), &setting);
        if !plan.moves_anything()
            && plan.may_change
            && let Some((draft, tried)) = with_unrolling(&study, &plan, &setting, machine.costs.speed_growth)
                .or_else(|| with_batches(&study, &plan, &setting))
            && draft.facts().objects.len() == study.facts().objects.len()
        {
            plan = tried;
        }
        tracing::debug!(function = kernel.name(), plan.gain, plan.registers, plan.shared_bytes);
        let moving: Vec<_> = (0..plan.placements.len()).map(|index| plan.moves(index)).collect();
        if may_reshape_loops(&plan) && study.hold_loops(&moving) {
            launches.protect(kernel, machine.launch, &plan);
            changed = true;
        }
    }
    Ok(changed)
}
