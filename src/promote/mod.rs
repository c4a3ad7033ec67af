//! The LLVM front end of the planner. [`place`] takes one function through analysis, planning and rewriting; `module`
//! does that for all functions in the right order, and `loops` prepares kernels for it.

mod calls;
mod candidates;
mod launch;
mod loops;
mod marks;
mod measured;
mod module;
mod names;
mod remarks;

use crate::llvm::Unit;
use crate::llvm::placement::{Function, Placer};
use crate::options::{Options, Policy};
use crate::target::Descriptor;
use candidates::Planned;
use launch::Launches;
use marks::Marks;
use remarks::Outcomes;
use scratch_planner::measured::Measured;
use scratch_planner::{Candidate, Explanation, Machine, Role, Setting, check, explain};

/// The attribute that tells a later run how much of the shared budget a kernel has spent.
const SPENT: &str = "scratch-shared-bytes";

/// One run of the passes on one module.
pub struct Job<'a> {
    pub unit: &'a Unit,
    pub target: &'a Descriptor,
    /// With the descriptor's where the user set none.
    pub options: Options,
    pub measured: Measured,
    /// False in an -O0 pipeline.
    pub optimizing: bool,
    /// Whether the caller reads the report.
    pub reports: bool,
}

/// Returns what became of the function's variables and, if it was rewritten, its new handle and the candidate.
fn place<'p>(
    placer: &'p Placer,
    function: Function<'p>,
    setting: &Setting,
    ordered: Option<Planned<'p>>,
) -> Result<(Outcomes, Option<(Function<'p>, Candidate)>), String> {
    let _span = tracing::debug_span!("function", name = function.name()).entered();
    let Planned { analysis, candidate, .. } =
        ordered.unwrap_or_else(|| Planned::best(placer.analyse(function), setting));
    check(analysis.facts(), setting, &candidate.plan)
        .map_err(|fault| format!("internal error in `{}`, please report it: {fault}", function.name()))?;
    let explanations = explain(analysis.facts(), setting, &candidate);
    let is_reshaped = candidate.takes_registers && candidate.may_reshape;
    if !candidate.plan.moves_anything() && !is_reshaped {
        return Ok((Outcomes::new(analysis.into_findings(), &explanations, None), None));
    }
    let (function, findings) = analysis.rewrite(&candidate.plan);
    Ok((Outcomes::new(findings, &explanations, Some(placer.surroundings(function))), Some((function, candidate))))
}

impl<'a> Job<'a> {
    /// `scratch-lower-vgpr`. Returns whether the module changed.
    pub fn lower_vgpr(&self) -> Result<bool, String> {
        let (Some(machine), Some(space)) = (Machine::of(self.target), self.target.address_spaces.vgpr) else {
            return Ok(false);
        };
        if !self.target.passes.lower_vgpr || !self.unit.has_allocas_in(space) {
            return Ok(false);
        }
        let mut placer = self.placer()?;
        let setting = Setting::new(machine, &Options::default(), Role::VgprLowering);
        for function in placer.functions().into_iter().filter(|function| function.has_allocas_in(space)) {
            let (outcomes, rewritten) = place(&placer, function, &setting, None)?;
            outcomes.insist(rewritten.map_or(function, |(function, _)| function), &self.target.name);
        }
        placer.delete_unused();
        Ok(true)
    }

    /// Tells later runs that what other passes have just made of the placed functions is still as placement left them.
    pub fn renew_marks(&self) -> Result<(), String> {
        let placer = self.placer()?;
        let marks = Marks::new(self, &placer);
        placer.functions().into_iter().filter(|&it| Marks::is_on(it)).for_each(|it| marks.set(&placer, it));
        Ok(())
    }

    /// Notes what placement needs to know and the optimiser would hide. Returns whether the module changed.
    pub fn take_notes(&self) -> bool {
        let may_add = self.optimizing && self.options.policy != Some(Policy::Off) && self.machine().is_some();
        let notes_shared =
            || self.target.address_spaces.shared.is_some_and(|space| self.unit.note_dynamic_shared(space));
        may_add && (notes_shared() | self.unit.note_library(&self.target.functions.library))
    }

    /// Absent if the target does not say how kernels are launched.
    fn launches(&self, kernel: Function) -> Option<Launches> {
        Some(Launches::of(kernel, self.target.launch.as_ref()?, self.options.max_block_size))
    }

    fn placer(&self) -> Result<Placer<'a>, String> {
        let target = &self.target.name;
        let unusable =
            |name| format!("target {target:?}: [shared] names {name:?}, which is no intrinsic that gives that");
        Placer::new(self.unit, self.target).map_err(unusable)
    }

    /// Absent if the target does not promote.
    fn machine(&self) -> Option<Machine<'a>> {
        let machine = Machine::of(self.target)?;
        let triple = self.unit.triple();
        let is_named = |system: &String| triple.split('-').any(|part| part == system);
        let shared = machine.shared.filter(|shared| shared.operating_system.as_ref().is_none_or(is_named));
        self.target.passes.promote.then_some(Machine { shared, ..machine })
    }

    /// The machine to plan the function for, or why it is not planned.
    fn machine_for(&self, placer: &Placer, marks: &Marks, function: Function) -> Result<Machine<'a>, Explanation> {
        let machine =
            self.machine().ok_or_else(|| Explanation::left("no-promotion", "this target does not promote objects"))?;
        if self.options.policy == Some(Policy::Off) {
            Err(Explanation::left("policy-off", "the policy is `off`"))
        } else if !self.optimizing || !function.is_optimized() {
            Err(Explanation::left("not-optimized", "the function is not optimised")
                .advising("compile with -O1 or above"))
        } else if measured::follows_plan(function) {
            Err(Explanation::left("left-before", "an earlier run left it there, as the measured plan says"))
        } else if self.unit.uses_global_isel() {
            Err(Explanation::left(
                "global-isel",
                "GlobalISel miscompiles or rejects some of the code that moving it makes",
            )
            .advising("compile without -fglobal-isel"))
        } else if function.is_kernel() && function.is_called() {
            Err(Explanation::left("called-kernel", "the kernel is also called, within launches that are not its own")
                .advising("move its body to a function that both kernels call"))
        } else if marks.is_current(placer, function) {
            Err(Explanation::left("left-before", "an earlier run with the same options left it there"))
        } else {
            Ok(machine)
        }
    }

    fn setting(&self, machine: Machine<'a>, function: Function, role: Role) -> Setting<'a> {
        Setting {
            shared_budget: self.options.shared_budget.map(|granted| granted.saturating_sub(spent_by(function))),
            advises: self.reports || self.options.deny == Some(true) || self.unit.wants_remarks(),
            ..Setting::new(machine, &self.options, role)
        }
    }
}

/// The shared memory that earlier runs have added to a kernel.
fn spent_by(kernel: Function) -> u32 {
    kernel.attribute(SPENT).and_then(|bytes| bytes.parse().ok()).unwrap_or(0)
}
