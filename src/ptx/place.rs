//! One function's way from text to text: analyse it, plan it, rewrite it, and say what became of each object.

use crate::analysis::{Analysis, Summaries, analyse};
use crate::calls::CallGraph;
use crate::launches::{Cap, Launches, directives};
use crate::ptxas::Kernels;
use crate::reasons::explain;
use crate::rewrite::{Change, inline, rewrite};
use crate::syntax::{BARE_HEADER, Function, Module};
use crate::{Error, Settings};
use scratch_planner::facts::{Facts, Object};
use scratch_planner::measured::{self, Decision, Measured};
use scratch_planner::options::{Options, Policy};
use scratch_planner::report::{FunctionReport, Home};
use scratch_planner::target::Descriptor;
use scratch_planner::{self as planner, Candidate, Explanation, Machine, Role, Setting, choose};

/// How many levels of calls are inlined.
const MOST_ROUNDS: usize = 6;

/// What all the functions of a module are placed by.
pub struct Placer<'a> {
    pub module: &'a Module<'a>,
    pub graph: &'a CallGraph<'a>,
    pub summaries: &'a Summaries<'a>,
    pub launches: &'a Launches<'a>,
    pub settings: &'a Settings<'a>,
    pub options: &'a Options,
    pub target: &'a Descriptor,
    pub measured: &'a Measured,
    /// What ptxas makes of the module as it is.
    pub stock: Option<&'a Kernels>,
}

/// How to place a function. ptxas may turn one attempt down and accept the next.
#[derive(Clone, Copy)]
pub struct Attempt<'a> {
    pub machine: Machine<'a>,
    pub cap: Cap,
    /// Whether to keep objects out of registers.
    pub is_cautious: bool,
}

pub struct Placed {
    /// The function's number in the module.
    pub index: usize,
    /// Absent if the function is left as it is.
    pub text: Option<String>,
    pub report: FunctionReport,
    /// Static shared memory, with what is added.
    pub shared_bytes: u32,
    /// Whether the plan was measured, so that any spills are meant.
    pub is_measured: bool,
}

/// A function, as it is or with calls inlined, and the plan for it.
struct Variant<'a> {
    function: &'a Function<'a>,
    analysis: Analysis,
    candidate: Candidate,
}

impl Placer<'_> {
    pub fn place(&self, index: usize, attempt: Attempt) -> Result<Placed, Error> {
        let function = &self.module.functions[index];
        let mut analysis = self.analyse(index, function);
        analysis.facts.is_out_of_registers = attempt.is_cautious;
        let code = if function.is_kernel && self.measured.concerns(function.name) {
            analysis.facts.digest()
        } else {
            String::new()
        };
        let kernel = self.identity(function, &analysis.facts, &code);
        let order = if code.is_empty() { None } else { self.measured.order(&kernel) };
        let setting = Setting {
            advises: self.settings.advises,
            ..Setting::new(attempt.machine, self.options, self.launches.role(index))
        };
        let setting = order.as_ref().map_or(setting, |order| order.adjust(setting));

        let own = Variant { function, candidate: choose(&analysis.facts, &setting), analysis };
        let text = self.inlined_text(index, &own, &setting);
        let reread = text.as_deref().and_then(|text| Module::parse(text).ok());
        let inlined =
            reread.as_ref().and_then(|module| self.better_variant(index, &own, module.functions.first()?, &setting));
        let best = inlined.as_ref().unwrap_or(&own);

        if let Some(order) = &order {
            let variant = if order.is_for_reshaped_code() { best } else { &own };
            let reshaped =
                Some(&best.candidate.plan).filter(|plan| order.is_for_reshaped_code() && plan.moves_anything());
            let decision = self.measured.decide(&kernel, order, (&variant.analysis.facts, &setting), reshaped);
            if let Some(decision) = decision.map_err(Error::outside_text)? {
                let cap = if decision.is_capped || attempt.cap == Cap::Tight { Cap::Full } else { attempt.cap };
                return Ok(Placed { is_measured: true, ..self.carry_out(index, variant, &setting, &decision, cap) });
            }
        }
        let decision = Decision { candidate: best.candidate.clone(), is_capped: false, shared_spills: false };
        Ok(self.carry_out(index, best, &setting, &decision, attempt.cap))
    }

    /// Leaves a function as it is, for a reason that holds for any object that has none of its own.
    pub fn leave(&self, index: usize, why: &Explanation) -> Placed {
        let function = &self.module.functions[index];
        let facts = self.analyse(index, function).facts;
        let explain = |object: &Object| match Explanation::fixed(object) {
            _ if object.traits.is_promoted => Explanation::promoted(),
            own => own.unwrap_or_else(|| why.clone()),
        };
        let report = self.report(function, &facts, &Vec::from_iter(facts.objects.iter().map(explain)));
        Placed { index, text: None, report, shared_bytes: facts.surroundings.shared_bytes, is_measured: false }
    }

    fn analyse(&self, index: usize, function: &Function) -> Analysis {
        let surroundings = self.summaries.surroundings(index, function);
        let is_idle =
            surroundings.callee_object_bytes == 0 && !function.has_frame() && !self.measured.concerns(function.name);
        let mut analysis = if is_idle {
            Analysis::default()
        } else {
            analyse(self.module, self.graph, function, self.options.in_bounds == Some(true))
        };
        analysis.facts.surroundings = surroundings;
        let stock = self.stock.and_then(|stock| stock.get(function.name));
        analysis.facts.measured_registers = stock.map(|usage| usage.registers);
        let is_promoted = stock.is_some_and(|usage| usage.frame_bytes == 0 && !usage.dynamic_stack);
        analysis.facts.objects.iter_mut().for_each(|object| object.traits.is_promoted = is_promoted);
        analysis
    }

    fn identity<'k>(&'k self, kernel: &'k Function, facts: &Facts, code: &'k str) -> measured::Kernel<'k> {
        measured::Kernel {
            name: kernel.name,
            code,
            target: self.settings.processor.as_deref().unwrap_or(self.module.target),
            can_reshape: facts.surroundings.has_calls,
            can_share_spills: self.module.version >= crate::CUDA_13_VERSION && !self.launches.relocatable,
        }
    }

    /// A module of the kernel alone, with those calls inlined that are passed its objects or lead to others.
    fn inlined_text(&self, index: usize, own: &Variant, setting: &Setting) -> Option<String> {
        let facts = &own.analysis.facts;
        if !own.function.is_kernel || !facts.surroundings.has_calls || !own.candidate.could_gain_by_inlining(facts) {
            return None;
        }
        let costs = setting.machine.costs;
        let mut growth = if setting.policy == Policy::Speed { costs.speed_growth } else { costs.most_growth } as usize;
        let mut step = |function: &Function, analysis: &Analysis, round| {
            let mut calls = Vec::new();
            for (at, instruction) in function.instructions.iter().enumerate() {
                let Some(callee) = instruction.call().and_then(|(_, callee, _)| self.graph.find(callee.text)) else {
                    continue;
                };
                let (below, body) = (self.graph.reached(self.graph.callees(callee)), &self.module.functions[callee]);
                let has_objects = self.graph.functions(&below).chain([body]).any(Function::has_frame);
                // libdevice keeps its slow paths in such functions.
                let is_cold = body.name.starts_with("__internal_") && setting.policy == Policy::Speed;
                let is_replaceable = body.is_weak && self.launches.relocatable;
                let is_wanted = !is_cold && (has_objects || analysis.receiving_calls.binary_search(&at).is_ok());
                if is_wanted && !is_replaceable && !below.contains(&callee) && body.instructions.len() <= growth {
                    growth -= body.instructions.len();
                    calls.push((at, body));
                }
            }
            inline(function, &calls, round).map(|text| format!("{BARE_HEADER}{text}"))
        };
        let mut text = step(own.function, &own.analysis, 0)?;
        for round in 1..MOST_ROUNDS {
            let module = Module::parse(&text).ok()?;
            let function = module.functions.first()?;
            let Some(next) = step(function, &self.analyse(index, function), round) else { break };
            text = next;
        }
        Some(text)
    }

    fn better_variant<'v>(
        &self,
        index: usize,
        own: &Variant,
        function: &'v Function<'v>,
        setting: &Setting,
    ) -> Option<Variant<'v>> {
        let mut analysis = self.analyse(index, function);
        analysis.facts.is_out_of_registers = own.analysis.facts.is_out_of_registers;
        let candidate = choose(&analysis.facts, setting).of_reshaped_code();
        let (old, new) = ((&own.analysis.facts, &own.candidate), (&analysis.facts, &candidate));
        let is_better =
            candidate.plan.moves_anything() && planner::accept(planner::Change::Inlining, old, new, setting).is_ok();
        is_better.then_some(Variant { function, analysis, candidate })
    }

    fn carry_out(&self, index: usize, variant: &Variant, setting: &Setting, decision: &Decision, cap: Cap) -> Placed {
        let (Variant { function, analysis, .. }, candidate) = (variant, &decision.candidate);
        let (facts, plan) = (&analysis.facts, &candidate.plan);
        if let Err(fault) = planner::check(facts, setting, plan) {
            return self.leave(index, &Explanation::left("illegal-plan", format!("the planner is at fault: {fault}")));
        }
        let change = Change {
            plan,
            directives: directives(function, facts, setting, candidate, cap),
            shares_spills: decision.shared_spills,
            fuses_updates: self.options.fuse_updates != Some(false),
            can_pad: &|bytes| self.may_have(facts, setting, candidate, bytes),
            banks: setting.machine.shared.map_or(1, |shared| shared.banks),
            number: index,
        };
        let changes = plan.moves_anything() || change.shares_spills || !change.directives.is_empty();
        let rewritten = changes.then(|| rewrite(function, analysis, &change));
        Placed {
            index,
            shared_bytes: facts.surroundings.shared_bytes.saturating_add(rewritten.as_ref().map_or(0, |it| it.1)),
            text: rewritten.map(|it| it.0),
            report: self.report(function, facts, &self.explain(index, variant.function, facts, setting, candidate)),
            is_measured: false,
        }
    }

    fn explain(
        &self,
        index: usize,
        function: &Function,
        facts: &Facts,
        setting: &Setting,
        candidate: &Candidate,
    ) -> Vec<Explanation> {
        let mut explanations = explain(facts, setting, candidate);
        let is_held = |object: &Object, why: &Explanation| object.traits.granule.is_some() && why.home == Home::Memory;
        if setting.advises && facts.objects.iter().zip(&explanations).any(|(object, why)| is_held(object, why)) {
            let mut options = self.options.clone();
            options.in_bounds = Some(true);
            let plan = choose(&Placer { options: &options, ..*self }.analyse(index, function).facts, setting).plan;
            if plan.objects == candidate.plan.objects {
                for at in (0..explanations.len()).filter(|&at| plan.moves(at) && !candidate.plan.moves(at)) {
                    explanations[at].advice =
                        Some("promise that no index leaves its array, with `in-bounds=true`".into());
                }
            }
        }
        explanations
    }

    /// Whether the kernel may have so much shared memory, which is more than the candidate asks for.
    fn may_have(&self, facts: &Facts, setting: &Setting, candidate: &Candidate, bytes: u32) -> bool {
        let (own, plan) = (facts.surroundings.shared_bytes, &candidate.plan);
        let Role::Kernel(bounds) = setting.role else { return false };
        let block = bounds.block_size.unwrap_or(plan.threads);
        let waves = |added| self.target.resident_waves(facts.measured_registers.unwrap_or(0), own + added, block);
        let limits = [crate::PORTABLE_SHARED_BYTES, setting.machine.shared.map_or(0, |shared| shared.per_block)];
        let is_within = |limit: u32| own + bytes <= limit || own + candidate.shared_bytes > limit;
        limits.into_iter().all(is_within)
            && setting.shared_budget.is_none_or(|granted| bytes <= granted)
            && (bounds.resident_blocks.is_none() || waves(bytes) == waves(candidate.shared_bytes))
    }

    fn report(&self, function: &Function, facts: &Facts, explanations: &[Explanation]) -> FunctionReport {
        let callees = self.graph.called_by(function);
        FunctionReport {
            name: function.name.to_owned(),
            is_kernel: function.is_kernel,
            scratch_free: !facts.surroundings.has_calls && !explanations.iter().any(|why| why.home.uses_scratch()),
            callees: self.graph.functions(&callees).map(|callee| callee.name.to_owned()).collect(),
            objects: planner::object_reports(facts, explanations),
        }
    }
}
