//! `scratch-promote`: places the objects of a module's kernels, then those of its other functions, and reports.
//!
//! Kernels go first, because what they inline may get shared memory there and may leave nothing behind.

use super::calls::{reachable, reaching};
use super::launch::Launches;
use super::measured::keeps_callees;
use super::remarks::Outcomes;
use super::{Job, PLACED, SPENT, place, spent_by};
use crate::llvm::placement::{Function, Layout, Placer};
use crate::options::Policy;
use crate::report::{FunctionReport, Report};
use scratch_planner::{Callers, Candidate, Explanation, Role};
use std::collections::{HashMap, HashSet};

impl Job<'_> {
    /// Returns whether the module changed.
    pub fn promote(&self, report: &mut Report) -> Result<bool, String> {
        let target = self.target;
        *report = Report {
            target: target.name.clone(),
            policy: self.options.policy.unwrap_or_default(),
            functions: Vec::new(),
        };
        if !target.passes.promote && target.triple.is_empty() {
            return Ok(false);
        }
        let mut placer = self.placer()?;
        let frame_attribute = target.shared.as_ref().and_then(|shared| shared.frame_attribute.as_deref());
        let layout =
            target.address_spaces.shared.zip(frame_attribute).and_then(|(space, key)| Layout::of(&placer, space, key));
        let mut promotion =
            Promotion { job: self, layout, outcomes: HashMap::new(), as_measured: HashSet::new(), changed: false };
        promotion.place_kernels(&placer)?;
        placer.delete_unused();
        promotion.as_measured = reachable(&placer, placer.functions().into_iter().filter(|&it| keeps_callees(it)))
            .into_iter()
            .map(Function::name)
            .collect();
        promotion.place_functions(&placer)?;
        if let Some(warning) = self.measured.warning() {
            self.unit.warning(&warning);
        }
        report.functions = promotion.conclude(&placer);
        Ok(promotion.changed)
    }
}

struct Promotion<'a> {
    job: &'a Job<'a>,
    /// Present if shared memory has been laid out already.
    layout: Option<Layout<'a>>,
    /// By a function's place among the kernels, or among the other functions.
    outcomes: HashMap<(bool, usize), Outcomes>,
    /// The names of the functions that a measured kernel calls.
    as_measured: HashSet<String>,
    changed: bool,
}

impl Promotion<'_> {
    fn place_kernels(&mut self, placer: &Placer) -> Result<(), String> {
        let (machine, options) = (self.job.machine(), &self.job.options);
        for (number, kernel) in placer.functions().into_iter().filter(|function| function.is_kernel()).enumerate() {
            let launches = machine.map(|machine| Launches::of(kernel, machine.launch, options.max_block_size));
            let role = Role::Kernel(launches.as_ref().map(|launches| launches.bounds).unwrap_or_default());
            let rewritten = self.visit(placer, kernel, number, role)?;
            let (Some((kernel, candidate)), Some(machine), Some(launches)) = (rewritten, machine, launches) else {
                continue;
            };
            launches.protect(kernel, machine.launch, &candidate);
            if options.policy == Some(Policy::Eliminate) && candidate.registers > machine.tuning.many_registers {
                launches.forbid_spilling_for_occupancy(kernel, machine.launch);
            }
            if candidate.shared_bytes > 0 {
                kernel.set_attribute(SPENT, &spent_by(kernel).saturating_add(candidate.shared_bytes).to_string());
                self.layout.iter_mut().for_each(|layout| layout.append_to(kernel));
            }
        }
        Ok(())
    }

    fn place_functions(&mut self, placer: &Placer) -> Result<(), String> {
        let (kernels, functions): (Vec<_>, Vec<_>) =
            placer.functions().into_iter().partition(|function| function.is_kernel());
        let promise = self.job.options.max_block_size;
        let launch = self.job.machine().map(|machine| machine.launch).filter(|launch| launch.registers_limit_blocks);
        let is_unbounded = |kernel: &Function| {
            launch.is_some_and(|launch| Launches::of(*kernel, launch, promise).bounds.block_size.is_none())
        };
        // A kernel that calls through a pointer gets the registers of every function that the pointer could be.
        let mut endangered = reachable(placer, kernels.iter().copied().filter(is_unbounded));
        let behind_pointers =
            reachable(placer, functions.iter().copied().filter(|function| function.is_address_taken()));
        if !endangered.is_empty() {
            endangered.extend(&behind_pointers);
        }
        let mut changed = HashSet::new();
        for (number, function) in functions.into_iter().enumerate().filter(|&(_, it)| placer.needs_analysis(it)) {
            let callers = if endangered.contains(&function) { Callers::Unbounded } else { Callers::HaveRoom };
            changed
                .extend(self.visit(placer, function, number, Role::Function(callers))?.map(|(function, _)| function));
        }
        if let Some(launch) = launch
            && !changed.is_empty()
        {
            let reaches_all = !behind_pointers.is_disjoint(&changed);
            let affected = reaching(placer, changed);
            for kernel in kernels.into_iter().filter(|kernel| reaches_all || affected.contains(kernel)) {
                Launches::of(kernel, launch, promise).rely_on_promise(kernel, launch);
            }
        }
        Ok(())
    }

    /// Returns the function and its candidate if it was rewritten.
    fn visit<'p>(
        &mut self,
        placer: &'p Placer,
        function: Function<'p>,
        number: usize,
        role: Role,
    ) -> Result<Option<(Function<'p>, Candidate)>, String> {
        let key = (function.is_kernel(), number);
        let mut machine = self.job.machine_for(placer, function);
        if self.as_measured.contains(&function.name()) {
            machine = Err(Explanation::left("measured", "a kernel that calls it was measured with it as it is"));
        }
        let (outcomes, rewritten) = match machine {
            Ok(machine) => {
                let mut setting = self.job.setting(machine, function, role);
                // Once laid out, dynamic shared memory may have a fixed start, which more static bytes would overrun.
                if self.layout.is_some() && placer.surroundings(function).dynamic_shared {
                    setting.shared_budget = setting.shared_budget.and(Some(0));
                }
                place(placer, function, &setting, self.job.ordered(placer, function, &setting)?)?
            }
            Err(excuse) => {
                let findings = placer.analyse(function).into_findings();
                let explain = |object| Explanation::fixed(object).unwrap_or_else(|| excuse.clone());
                let explanations: Vec<_> = findings.facts.objects.iter().map(explain).collect();
                (Outcomes::new(findings, &explanations, false), None)
            }
        };
        self.changed |= rewritten.is_some();
        self.outcomes.insert(key, outcomes);
        Ok(rewritten)
    }

    fn conclude(&mut self, placer: &Placer) -> Vec<FunctionReport> {
        let functions = placer.functions();
        let kernels: Vec<_> = functions.iter().copied().filter(|function| function.is_kernel()).collect();
        let in_use = reachable(placer, kernels.iter().copied());
        let (mut counts, mut reports) = ([0, 0], Vec::new());
        for function in functions {
            let count = &mut counts[usize::from(function.is_kernel())];
            let outcomes = self.outcomes.remove(&(function.is_kernel(), *count));
            *count += 1;
            let Some(outcomes) = outcomes else { continue };
            if self.changed && placer.needs_analysis(function) {
                function.set_attribute(PLACED, &self.job.mark(placer, function));
            }
            let deny = self.job.options.deny == Some(true) && (kernels.is_empty() || in_use.contains(&function));
            reports.push(outcomes.tell(function, &placer.callees(function), deny));
        }
        reports
    }
}
