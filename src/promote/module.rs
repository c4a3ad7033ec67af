//! `scratch-promote`: places the objects of a module's kernels, then those of its other functions, and reports.
//!
//! Kernels go first, because what they inline may get shared memory there and may leave nothing behind.

use super::calls::{callers, reachable, reaching};
use super::marks::Marks;
use super::measured::keeps_callees;
use super::names::Sources;
use super::remarks::{Audience, Outcomes, tell_of_recursion};
use super::{Job, SPENT, place, spent_by};
use crate::llvm::placement::{Function, Layout, Placer};
use crate::report::{FunctionReport, Report};
use scratch_planner::options::{Policy, Wish};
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
        let changed = self.may_pass_values()? && self.unit.pass_values();
        let mut placer = self.placer()?;
        let frame_attribute = target.shared.as_ref().and_then(|shared| shared.frame_attribute.as_deref());
        let layout =
            target.address_spaces.shared.zip(frame_attribute).and_then(|(space, key)| Layout::of(&placer, space, key));
        let mut promotion =
            Promotion { job: self, layout, outcomes: HashMap::new(), as_measured: HashSet::new(), changed };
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

    /// It is for objects that can have no slab. It changes the whole module, so all of that must be ours to change.
    fn may_pass_values(&self) -> Result<bool, String> {
        let spaces = &self.target.address_spaces;
        let pins_objects = spaces.alloca.unwrap_or_else(|| self.unit.alloca_space()) != spaces.generic;
        if self.options.policy != Some(Policy::Eliminate) || self.options.home == Some(Wish::Memory) || !pins_objects {
            return Ok(false);
        }
        let placer = self.placer()?;
        let marks = Marks::new(self, &placer);
        let is_open = |function| !Marks::is_on(function) && self.machine_for(&placer, &marks, function).is_ok();
        Ok(placer.functions().into_iter().all(is_open))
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
        let machine = self.job.machine();
        let marks = Marks::new(self.job, placer);
        for (number, kernel) in placer.functions().into_iter().filter(|function| function.is_kernel()).enumerate() {
            let launches = self.job.launches(kernel);
            let role = Role::Kernel(launches.as_ref().map(|launches| launches.bounds).unwrap_or_default());
            let rewritten = self.visit(placer, &marks, kernel, number, role)?;
            let (Some((kernel, candidate)), Some(machine), Some(launches)) = (rewritten, machine, launches) else {
                continue;
            };
            launches.protect(kernel, machine.launch, &candidate);
            if candidate.forbids_spills {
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
        let (marks, callers) = (Marks::new(self.job, placer), callers(self.job, placer));
        let functions = placer.functions().into_iter().filter(|function| !function.is_kernel());
        let mut changed = Vec::new();
        for (number, function) in functions.enumerate().filter(|&(_, function)| placer.needs_analysis(function)) {
            let role = Role::Function(callers.get(&function).copied().unwrap_or(Callers::HaveRoom));
            let rewritten = self.visit(placer, &marks, function, number, role)?;
            changed.extend(rewritten.filter(|(_, candidate)| candidate.takes_registers).map(|(function, _)| function));
        }
        if let Some(launch) = self.job.target.launch.as_ref().filter(|launch| launch.registers_limit_blocks) {
            let kernels = reaching(placer, changed).into_iter().filter(|function| function.is_kernel());
            kernels
                .for_each(|kernel| self.job.launches(kernel).iter().for_each(|it| it.rely_on_promise(kernel, launch)));
        }
        Ok(())
    }

    /// Returns the function and its candidate if it was rewritten.
    fn visit<'p>(
        &mut self,
        placer: &'p Placer,
        marks: &Marks,
        function: Function<'p>,
        number: usize,
        role: Role,
    ) -> Result<Option<(Function<'p>, Candidate)>, String> {
        let key = (function.is_kernel(), number);
        let mut machine = self.job.machine_for(placer, marks, function);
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
                (Outcomes::new(findings, &explanations, None), None)
            }
        };
        self.changed |= rewritten.is_some();
        self.outcomes.insert(key, outcomes);
        Ok(rewritten)
    }

    fn conclude(&mut self, placer: &Placer) -> Vec<FunctionReport> {
        let functions = placer.functions();
        let is_library = !self.job.unit.has_kernels();
        let is_root = |function: &Function| function.is_kernel() || function.is_address_taken();
        let (in_use, marks) =
            (reachable(placer, functions.iter().copied().filter(is_root)), Marks::new(self.job, placer));
        let (mut counts, mut reports) = ([0, 0], Vec::new());
        let is_read = self.job.reports || self.job.options.deny == Some(true) || self.job.unit.wants_remarks();
        let mut audience = Audience { target: &self.job.target.name, sources: is_read.then(Sources::default) };
        for function in functions {
            let count = &mut counts[usize::from(function.is_kernel())];
            let outcomes = self.outcomes.remove(&(function.is_kernel(), *count));
            *count += 1;
            let Some(outcomes) = outcomes else { continue };
            if self.changed && placer.needs_analysis(function) {
                marks.set(placer, function);
            }
            let deny = self.job.options.deny == Some(true) && (is_library || in_use.contains(&function));
            reports.push(outcomes.tell(function, &placer.callees(function), deny, &mut audience));
            if placer.is_recursive(function) {
                tell_of_recursion(function, audience.target);
            }
        }
        reports
    }
}
