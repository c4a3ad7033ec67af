//! What a function and all that it calls do, as far as the legality of a plan depends on it.

use super::opcodes::{Class, class};
use super::waits::{polls, spins};
use crate::calls::CallGraph;
use crate::ptxas::is_system_call;
use crate::syntax::{Function, Module, Space, Term};
use scratch_planner::facts::Surroundings;
use std::cell::OnceCell;

/// What one function's own instructions do.
#[derive(Clone, Copy, Default)]
struct Summary {
    convergent: bool,
    may_poll: bool,
    waits_for_blocks: bool,
    has_calls: bool,
    calls_unknown: bool,
    reads_shared_size: bool,
}

pub struct Summaries<'a> {
    module: &'a Module<'a>,
    graph: &'a CallGraph<'a>,
    relocatable: bool,
    own: Vec<OnceCell<Summary>>,
    has_dynamic_shared: bool,
    /// Whether the module is for OptiX.
    pub traces_rays: bool,
}

impl<'a> Summaries<'a> {
    pub fn new(module: &'a Module<'a>, graph: &'a CallGraph<'a>, relocatable: bool) -> Self {
        const PROGRAMS: [&str; 8] = [
            "__raygen__",
            "__miss__",
            "__closesthit__",
            "__anyhit__",
            "__intersection__",
            "__exception__",
            "__direct_callable__",
            "__continuation_callable__",
        ];
        let traces_rays = module.functions.iter().any(|function| {
            PROGRAMS.iter().any(|prefix| function.name.starts_with(prefix))
                || function.symbols.iter().any(|symbol| symbol.starts_with("_optix_"))
        });
        let has_dynamic_shared = module.variables.iter().any(|it| it.space == Space::Shared && it.bytes.is_none());
        let own = vec![OnceCell::new(); module.functions.len()];
        Self { module, graph, relocatable, own, has_dynamic_shared, traces_rays }
    }

    /// For `function`, which is the module's number `index` or that with calls inlined.
    pub fn surroundings(&self, index: usize, function: &Function) -> Surroundings {
        let (own, callees) = (self.summarize(function), self.graph.reached(self.graph.called_by(function)));
        let summary = |&callee: &usize| self.own[callee].get_or_init(|| self.summarize(&self.module.functions[callee]));
        let summaries = callees.iter().map(summary).chain([&own]);
        let locals = self.graph.functions(&callees).flat_map(|callee| callee.variables_in(Space::Local));
        let any = |has: fn(&Summary) -> bool| summaries.clone().any(has);
        let shared = self.graph.shared_variables(&self.graph.reached([index]));
        let padded = shared.iter().filter_map(|it| it.bytes?.checked_next_multiple_of(it.alignment.max(4)));
        let has_calls = any(|it| it.has_calls);
        Surroundings {
            shared_bytes: padded.fold(0, u64::saturating_add).try_into().unwrap_or(u32::MAX),
            callee_object_bytes: locals.filter_map(|it| it.bytes).fold(0, u64::saturating_add),
            dynamic_shared: shared.iter().any(|it| it.bytes.is_none()) || any(|it| it.reads_shared_size),
            dynamic_shared_nearby: self.has_dynamic_shared,
            unknown_shared: any(|it| it.calls_unknown),
            // In a whole program, ptxas builds each kernel's callees within that kernel's limit.
            unknown_registers: any(|it| it.calls_unknown) || (self.relocatable && !callees.is_empty()),
            has_calls,
            cannot_duplicate: function.declares_late,
            convergent: any(|it| it.convergent),
            may_poll: has_calls || any(|it| it.may_poll),
            waits_for_blocks: any(|it| it.waits_for_blocks),
            is_ray_program: self.traces_rays,
            ..Surroundings::default()
        }
    }

    fn summarize(&self, function: &Function) -> Summary {
        let reads = |name: &str| function.symbols.iter().any(|symbol| symbol.starts_with(name));
        let mut summary = Summary {
            // Cooperative groups find their grid's barrier through these registers.
            waits_for_blocks: reads("%envreg") || spins(function),
            reads_shared_size: ["%dynamic_smem_size", "%total_smem_size", "%aggr_smem_size"].into_iter().any(reads),
            ..Summary::default()
        };
        for instruction in &function.instructions {
            match class(instruction) {
                Class::Arithmetic | Class::Control => {}
                Class::Memory => summary.may_poll |= polls(instruction),
                Class::Collective | Class::Unknown => (summary.convergent, summary.may_poll) = (true, true),
                Class::Call => {
                    let is_known = match instruction.call().map(|(_, callee, _)| &callee.term) {
                        Some(Term::Symbol(name)) => self.graph.find(name).is_some() || is_system_call(name),
                        _ => !self.relocatable,
                    };
                    summary.has_calls = true;
                    summary.calls_unknown |= !is_known && !self.traces_rays;
                    summary.convergent |= !is_known;
                }
            }
        }
        summary
    }
}
