//! What each function must allow for: a kernel's bounds, and the kernels that call any other function.

use crate::analysis::Summaries;
use crate::calls::CallGraph;
use crate::syntax::{Function, Module};
use scratch_planner::facts::Facts;
use scratch_planner::options::LARGEST_BLOCK;
use scratch_planner::{Bounds, Callers, Candidate, Role, Setting};

/// With no more registers than this, a thread costs no other its place.
const FREE_REGISTERS: u32 = 32;

pub struct Launches<'a> {
    module: &'a Module<'a>,
    /// The user's `max-block-size`.
    promise: Option<u32>,
    /// Whether the module will be linked with others.
    pub relocatable: bool,
    /// For each function, the worst that its callers hold for it.
    callers: Vec<Callers>,
}

impl<'a> Launches<'a> {
    pub fn new(
        module: &'a Module<'a>,
        graph: &CallGraph,
        summaries: &Summaries,
        promise: Option<u32>,
        relocatable: bool,
    ) -> Self {
        let mut callers = vec![Callers::HaveRoom; module.functions.len()];
        for (index, function) in module.functions.iter().enumerate().filter(|(_, function)| function.is_defined()) {
            let is_open =
                summaries.traces_rays || (relocatable && (function.is_visible || graph.is_address_taken(index)));
            let own = match function.is_kernel {
                false if is_open => Callers::Unknown,
                false => continue,
                true if graph.callees(index).next().is_none() => continue,
                true if summaries.surroundings(index, function).waits_for_blocks => Callers::WaitForBlocks,
                // A promise would not bind a kernel that is not changed itself.
                true if function.launch_bound().is_none() => Callers::Unbounded,
                // The linker, unlike ptxas, cannot fit a callee to its caller's bound.
                true if relocatable => Callers::Limited,
                true => continue,
            };
            graph.reached([index]).into_iter().for_each(|callee| callers[callee] = own.max(callers[callee]));
        }
        Self { module, promise, relocatable, callers }
    }

    pub fn role(&self, index: usize) -> Role {
        let function = &self.module.functions[index];
        if function.is_kernel { Role::Kernel(self.bounds(function)) } else { Role::Function(self.callers[index]) }
    }

    fn bounds(&self, kernel: &Function) -> Bounds {
        let number = |name| kernel.directive(name)?.values.first().map(|&value| value.clamp(1, 1 << 16) as u32);
        let own = kernel.launch_bound().map(|threads| threads.clamp(1, LARGEST_BLOCK.into()) as u32);
        let promise = self
            .promise
            .filter(|&promise| kernel.directive(".reqntid").is_none() && own.is_none_or(|own| promise < own));
        Bounds {
            block_size: promise.or(own),
            is_promised: promise.is_some(),
            resident_blocks: number(".minnctapersm"),
            waves_per_scheduler: None,
            registers: number(".maxnreg"),
        }
    }
}

/// How to keep an unbounded kernel's registers within what its largest block leaves. ptxas takes a cap as leave to fill
/// it, which costs resident threads, so the less is said the better.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cap {
    /// By seeing that ptxas stays within it unasked.
    Unwritten,
    /// By a cap just above what the kernel is expected to need.
    Tight,
    Full,
}

/// What keeps a changed kernel launching as it did.
pub fn directives(
    kernel: &Function,
    facts: &Facts,
    setting: &Setting,
    candidate: &Candidate,
    cap: Cap,
) -> Vec<(&'static str, u32)> {
    let Role::Kernel(bounds) = setting.role else { return Vec::new() };
    let promised = if bounds.is_promised && candidate.takes_registers { bounds.block_size } else { None };
    let cap = match (candidate.register_cap(), cap, facts.measured_registers) {
        (full, ..) if full == setting.max_registers => full,
        (_, Cap::Unwritten, _) => None,
        (Some(full), Cap::Tight, Some(stock)) => Some(full.min(
            (stock + candidate.registers).next_multiple_of(setting.machine.unit.register_granule).max(FREE_REGISTERS),
        )),
        (full, ..) => full,
    };
    // Unless asked for a number of resident blocks, ptxas may spill to fit one more.
    let forbids_spills =
        candidate.forbids_spills && bounds.block_size.is_some() && kernel.directive(".minnctapersm").is_none();
    let wanted = [(".maxntid", promised), (".maxnreg", cap), (".minnctapersm", forbids_spills.then_some(1))];
    wanted.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}
