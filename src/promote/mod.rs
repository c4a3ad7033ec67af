//! `scratch-promote` and `scratch-lower-vgpr`: study each function, plan it, apply the plan, and tell the user.

mod calls;
mod drafts;
mod hold;
mod launch;
mod telling;

pub use hold::hold_loops;

use crate::llvm::Unit;
use crate::llvm::placement::{Function, Layout, Placer, Study};
use crate::options::{Options, Policy};
use crate::plan::{self, Explanation, Facts, Machine, Plan, Role, Setting};
use crate::report::Report;
use crate::target::Descriptor;
use calls::{reachable, reaching};
use launch::Launches;
use std::collections::{HashMap, HashSet};
use telling::Account;

/// The attribute that tells a later run that a function is as placement left it.
const PLACED: &str = "scratch-placed";
/// The attribute that tells a later run how much of the shared budget a kernel has spent.
const SPENT: &str = "scratch-shared-bytes";

/// With more words than this in registers, the back end may prefer to spill some.
const MANY_REGISTERS: u32 = 32;

/// Returns whether the module changed.
pub fn run(
    unit: &Unit,
    target: &Descriptor,
    options: &Options,
    optimizing: bool,
    report: &mut Report,
) -> Result<bool, String> {
    let (policy, promise) = policy_and_promise(options, target);
    *report = Report { target: target.name.clone(), policy, functions: Vec::new() };
    if !target.passes.promote && target.triple.is_empty() {
        return Ok(false);
    }
    let mut placer = placer(unit, target)?;
    let machine = promoting_machine(unit, target);
    let frame_attribute = target.shared.as_ref().and_then(|shared| shared.frame_attribute.as_deref());
    let layout =
        target.address_spaces.shared.zip(frame_attribute).and_then(|(space, key)| Layout::of(&placer, space, key));
    let mut promotion = Promotion {
        machine,
        target,
        options,
        policy,
        promise,
        optimizing,
        layout,
        accounts: HashMap::new(),
        changed: false,
    };

    // Kernels go first: what they inline may get shared memory there, and may leave nothing behind.
    promotion.place_kernels(&placer);
    placer.delete_unused();
    promotion.place_functions(&placer);
    promotion.conclude(&placer, report);
    Ok(promotion.changed)
}

/// Absent if the target does not promote.
fn promoting_machine<'a>(unit: &Unit, target: &'a Descriptor) -> Option<Machine<'a>> {
    let machine = Machine::of(target).filter(|_| target.passes.promote)?;
    let triple = unit.triple();
    let is_named = |system: &String| triple.split('-').any(|part| part == system);
    let shared = machine.shared.filter(|shared| shared.operating_system.as_ref().is_none_or(is_named));
    Some(Machine { shared, ..machine })
}

/// The policy and the promised block size: the user's, else the descriptor's.
fn policy_and_promise(options: &Options, target: &Descriptor) -> (Policy, Option<u32>) {
    (options.policy.unwrap_or(target.policy), options.max_block_size.or(target.max_block_size))
}

/// Tells later runs that what a repair has just made of the placed functions is still as placement left them.
pub fn renew_marks(unit: &Unit, target: &Descriptor, options: &Options) -> Result<(), String> {
    let placer = placer(unit, target)?;
    for function in placer.functions().into_iter().filter(|function| function.attribute(PLACED).is_some()) {
        function.set_attribute(PLACED, &mark(&placer, function, options, target));
    }
    Ok(())
}

/// What a plan depends on. Planning again would otherwise spend the registers and the growth a second time.
fn mark(placer: &Placer, function: Function, options: &Options, target: &Descriptor) -> String {
    let Options { home, shared_budget, .. } = options;
    let (policy, promise) = policy_and_promise(options, target);
    let state = format!("{policy} {promise:?} {home:?} {shared_budget:?} {}", placer.callees(function).len());
    let hash = state.bytes().fold(function.fingerprint(), |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    format!("{hash:016x}")
}

/// Returns whether the module changed.
pub fn lower_vgpr(unit: &Unit, target: &Descriptor) -> Result<bool, String> {
    let Some(machine) = Machine::of(target).filter(|_| target.passes.lower_vgpr) else { return Ok(false) };
    let Some(space) = target.address_spaces.vgpr.filter(|&space| unit.has_allocas_in(space)) else { return Ok(false) };
    let mut placer = placer(unit, target)?;
    let setting = Setting { machine, policy: Policy::Speed, wish: None, shared_budget: None, role: Role::VgprLowering };
    for function in placer.functions().into_iter().filter(|function| function.has_allocas_in(space)) {
        let (function, facts, plan, _) = place(function, placer.study(function), &setting);
        let outcomes = telling::outcomes(&facts, &plan::explain(&facts, &setting, &plan));
        outcomes.iter().for_each(|outcome| outcome.insist(function));
    }
    placer.delete_unused();
    Ok(true)
}

fn placer<'a>(unit: &'a Unit, target: &'a Descriptor) -> Result<Placer<'a>, String> {
    let unusable =
        |name| format!("target {:?}: [shared] names {name:?}, which is no intrinsic that gives that", target.name);
    Placer::new(unit, target).map_err(unusable)
}

/// Returns the function, the facts and plan that hold for it, and whether it changed.
fn place<'a>(function: Function<'a>, study: Study<'a>, setting: &Setting) -> (Function<'a>, Facts, Plan, bool) {
    let (study, plan) = drafts::best_draft(study, setting);
    let facts = study.facts();
    tracing::debug!(function = function.name(), plan.gain, plan.registers, plan.shared_bytes, plan.threads, ?facts.workload);
    tracing::trace!(?facts.objects, ?plan.placements);
    let adopts_draft = plan.takes_registers && plan.may_change;
    if !plan.moves_anything() && !adopts_draft {
        return (function, study.into_facts(), plan, false);
    }
    let (function, facts) = study.apply(&plan);
    (function, facts, plan, true)
}

struct Promotion<'a> {
    /// Absent if the target does not promote.
    machine: Option<Machine<'a>>,
    target: &'a Descriptor,
    options: &'a Options,
    policy: Policy,
    promise: Option<u32>,
    optimizing: bool,
    /// Present if shared memory has been laid out already.
    layout: Option<Layout<'a>>,
    /// By a function's place among the kernels, or among the other functions.
    accounts: HashMap<(bool, usize), Account>,
    changed: bool,
}

impl<'a> Promotion<'a> {
    fn place_kernels(&mut self, placer: &Placer) {
        for (number, kernel) in placer.functions().into_iter().filter(|function| function.is_kernel()).enumerate() {
            let launches = self.machine.map(|machine| Launches::of(kernel, machine.launch, self.promise));
            let role = Role::Kernel(launches.as_ref().map(|launches| launches.bounds).unwrap_or_default());
            let (account, placed) = self.visit(placer, kernel, role);
            if let (Some((kernel, plan)), Some(machine), Some(launches)) = (placed, self.machine, launches) {
                launches.protect(kernel, machine.launch, &plan);
                if self.policy == Policy::Eliminate && plan.registers > MANY_REGISTERS {
                    launches.forbid_spilling_for_occupancy(kernel, machine.launch);
                }
            }
            self.accounts.insert((true, number), account);
        }
    }

    fn place_functions(&mut self, placer: &Placer) {
        let (kernels, functions): (Vec<_>, Vec<_>) =
            placer.functions().into_iter().partition(|function| function.is_kernel());
        let launch = self.machine.map(|machine| machine.launch).filter(|launch| launch.registers_limit_blocks);
        let is_unbounded = |kernel: &Function| {
            launch.is_some_and(|launch| Launches::of(*kernel, launch, self.promise).bounds.block_size.is_none())
        };
        // A kernel that calls through a pointer gets the registers of every function that the pointer could be.
        let mut endangered = reachable(placer, kernels.iter().copied().filter(is_unbounded));
        let behind_pointers =
            reachable(placer, functions.iter().copied().filter(|function| function.is_address_taken()));
        if !endangered.is_empty() {
            endangered.extend(&behind_pointers);
        }
        let mut changed = HashSet::new();
        for (number, function) in
            functions.into_iter().enumerate().filter(|&(_, function)| placer.needs_study(function))
        {
            let role = Role::Function { endangers_launch: endangered.contains(&function) };
            let (account, placed) = self.visit(placer, function, role);
            changed.extend(placed.map(|(function, _)| function));
            self.accounts.insert((false, number), account);
        }
        if let Some(launch) = launch.filter(|_| !changed.is_empty()) {
            let reaches_all = !behind_pointers.is_disjoint(&changed);
            let affected = reaching(placer, changed);
            for kernel in kernels.into_iter().filter(|kernel| reaches_all || affected.contains(kernel)) {
                Launches::of(kernel, launch, self.promise).rely_on_promise(kernel, launch);
            }
        }
    }

    /// Also returns the function and its plan if it changed.
    fn visit<'p>(
        &mut self,
        placer: &'p Placer,
        function: Function<'p>,
        role: Role,
    ) -> (Account, Option<(Function<'p>, Plan)>) {
        let study = placer.study(function);
        let (facts, explanations, placed) = match self.machine_for(placer, function) {
            Ok(machine) => {
                let spent = function.attribute(SPENT).and_then(|bytes| bytes.parse().ok()).unwrap_or(0);
                // Once laid out, dynamic shared memory may have a fixed start, which more static bytes would overrun.
                let is_full = self.layout.is_some() && study.facts().surroundings.dynamic_shared;
                let shared_budget =
                    self.options.shared_budget.map(|granted| if is_full { 0 } else { granted.saturating_sub(spent) });
                let wish = self.options.home;
                let setting = Setting { machine, policy: self.policy, wish, shared_budget, role };
                let (function, facts, plan, changed) = place(function, study, &setting);
                if plan.shared_bytes > 0 {
                    function.set_attribute(SPENT, &spent.saturating_add(plan.shared_bytes).to_string());
                    if let Some(layout) = &mut self.layout {
                        layout.append_to(function);
                    }
                }
                let explanations = plan::explain(&facts, &setting, &plan);
                (facts, explanations, changed.then_some((function, plan)))
            }
            Err(excuse) => {
                let facts = study.into_facts();
                let explain = |object| Explanation::fixed(object).unwrap_or_else(|| excuse.clone());
                let explanations = facts.objects.iter().map(explain).collect();
                (facts, explanations, None)
            }
        };
        self.changed |= placed.is_some();
        let mut outcomes = telling::outcomes(&facts, &explanations);
        if placed.is_none() {
            // A draft that was not adopted has dissolved nothing.
            let kept = outcomes.len() - facts.dissolved.len();
            outcomes[kept..].iter_mut().for_each(|outcome| {
                outcome.stays(&Explanation::left("not-optimized", "the optimiser has not run on it"))
            });
        }
        let may_use_stack = facts.surroundings.has_calls || facts.surroundings.packs_odd_lanes;
        (Account { outcomes, may_use_stack }, placed)
    }

    /// The machine to plan the function for, or why it is not planned.
    fn machine_for(&self, placer: &Placer, function: Function) -> Result<Machine<'a>, Explanation> {
        let machine =
            self.machine.ok_or_else(|| Explanation::left("no-promotion", "this target does not promote objects"))?;
        if self.policy == Policy::Off {
            Err(Explanation::left("policy-off", "the policy is `off`"))
        } else if !self.optimizing || !function.is_optimized() {
            Err(Explanation::left("not-optimized", "the function is not optimised")
                .advising("compile with -O1 or above"))
        } else if function
            .attribute(PLACED)
            .is_some_and(|left| left == mark(placer, function, self.options, self.target))
        {
            Err(Explanation::left("left-before", "an earlier run with the same options left it there"))
        } else {
            Ok(machine)
        }
    }

    fn conclude(&mut self, placer: &Placer, report: &mut Report) {
        let functions = placer.functions();
        let kernels: Vec<_> = functions.iter().copied().filter(|function| function.is_kernel()).collect();
        let in_use = reachable(placer, kernels.iter().copied());
        let mut counts = [0, 0];
        for function in functions {
            let count = &mut counts[usize::from(function.is_kernel())];
            let account = self.accounts.remove(&(function.is_kernel(), *count));
            *count += 1;
            let Some(account) = account else { continue };
            if self.changed && placer.needs_study(function) {
                function.set_attribute(PLACED, &mark(placer, function, self.options, self.target));
            }
            let deny = self.options.deny == Some(true) && (kernels.is_empty() || in_use.contains(&function));
            report.functions.push(account.tell(function, &placer.callees(function), deny));
        }
    }
}
