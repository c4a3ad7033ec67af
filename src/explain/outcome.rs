//! Compares two compilations of a module.

use crate::explanation::{Explanation, Function, JSON_VERSION, Kernel};
use crate::figures::{ByKernel, Figures, FiguresFrom, amdgpu, ptx, stack};
use scratch_planner::report::{FunctionReport, Report};
use scratch_planner::target::Descriptor;
use scratch_planner::text::printable;
use scratch_ptx::ptxas::Assembler;
use std::collections::{HashMap, HashSet};

/// The block size at which NVPTX occupancy is given for a kernel with no launch bound.
const USUAL_BLOCK: u64 = 128;

/// What one compilation gave.
pub struct Outcome {
    pub target: Descriptor,
    pub processor: String,
    /// The block size that the user expects.
    pub block_size: Option<u32>,
    pub report: Report,
    /// Absent where the back end gives no figures.
    pub code: Option<Code>,
    pub warnings: Vec<String>,
}

pub enum Code {
    Amdgpu(String),
    Ptx(String),
}

/// Explains the module `input` from its outcomes without placement and with it. NVPTX figures come from `ptxas` if
/// one is given and accepts the code.
pub fn compare(input: &str, before: Option<&Outcome>, after: &Outcome, ptxas: Option<&dyn Assembler>) -> Explanation {
    let mut warnings = after.warnings.clone();
    let (figures_from, earlier, figures) = measure(before, after, ptxas, &mut warnings);
    let Report { policy, functions, .. } = &after.report;
    let kernel = |report: &FunctionReport| {
        after.with_occupancy(Kernel {
            function: Function::new(input, report),
            processor: after.processor.clone(),
            figures_from,
            before: earlier.get(&report.name).copied(),
            after: figures.get(&report.name).copied().unwrap_or_default(),
            occupancy_block_size: None,
        })
    };
    let kernels: Vec<_> = functions.iter().filter(|function| function.is_kernel).map(kernel).collect();
    let others = functions.iter().filter(|function| !function.is_kernel);
    Explanation {
        version: JSON_VERSION,
        target: after.target.name.clone(),
        processor: after.processor.clone(),
        policy: *policy,
        figures_from,
        scratch_remains: kernels.iter().any(|kernel| kernel.after.has_scratch()) || unreached_use_scratch(functions),
        kernels,
        functions: others.map(|report| Function::new(input, report)).collect(),
        warnings: warnings.iter().map(|text| printable(text)).collect(),
    }
}

impl Outcome {
    /// The figures that need no ptxas. Those of the report serve a kernel that has no others.
    fn own_figures(&self) -> (FiguresFrom, ByKernel) {
        let mut figures = stack::from_report(&self.report);
        let (source, better) = match &self.code {
            Some(Code::Amdgpu(assembly)) => (FiguresFrom::BackEnd, amdgpu::read(assembly)),
            Some(Code::Ptx(code)) => ptx::declared(code)
                .map_or((FiguresFrom::Ir, ByKernel::new()), |figures| (FiguresFrom::BeforePtxas, figures)),
            None => (FiguresFrom::Ir, ByKernel::new()),
        };
        figures.extend(better);
        (source, figures)
    }

    fn with_occupancy(&self, mut kernel: Kernel) -> Kernel {
        // A family's cautious descriptor does not know this processor's real limits.
        if self.target.serves(&self.processor) {
            let is_ptx = matches!(self.code, Some(Code::Ptx(_)));
            let block = kernel.after.launch_bound.or(self.block_size.map(u64::from)).unwrap_or(USUAL_BLOCK);
            // AMD counts the waves of one SIMD.
            let units = if is_ptx { 1 } else { self.target.multiprocessor.as_ref().map_or(1, |unit| unit.schedulers) };
            for figures in kernel.before.iter_mut().chain([&mut kernel.after]) {
                let block = if is_ptx { block } else { figures.launch_bound.unwrap_or(block) };
                figures.occupancy = figures
                    .occupancy
                    .or_else(|| Some(resident_waves(&self.target, figures, block)?.div_ceil(units).into()));
            }
            if is_ptx && kernel.after.occupancy.is_some() {
                kernel.occupancy_block_size = Some(block);
            }
        }
        kernel
    }
}

/// The figures before and after, both from one source so that they compare.
fn measure(
    before: Option<&Outcome>,
    after: &Outcome,
    ptxas: Option<&dyn Assembler>,
    warnings: &mut Vec<String>,
) -> (FiguresFrom, ByKernel, ByKernel) {
    if let (Some(ptxas), Some(Code::Ptx(code))) = (ptxas, &after.code) {
        match ptx::assembled(code, &after.processor, ptxas) {
            Ok(figures) => {
                let earlier = match before.and_then(|before| before.code.as_ref()) {
                    Some(Code::Ptx(earlier)) if earlier == code => Ok(figures.clone()),
                    Some(Code::Ptx(earlier)) => ptx::assembled(earlier, &after.processor, ptxas),
                    _ => Ok(ByKernel::new()),
                };
                let earlier = earlier.map_err(|cause| warnings.push(format!("no figures without placement: {cause}")));
                return (FiguresFrom::Ptxas, earlier.unwrap_or_default(), figures);
            }
            Err(cause) => warnings.push(format!("{cause}; the figures are before ptxas")),
        }
    }
    let (source, figures) = after.own_figures();
    (source, before.map(|before| before.own_figures().1).unwrap_or_default(), figures)
}

fn resident_waves(target: &Descriptor, figures: &Figures, block: u64) -> Option<u32> {
    let [registers, shared, block] = [figures.registers?, figures.shared_bytes?, block].map(u32::try_from);
    target.resident_waves(registers.ok()?, shared.ok()?, block.ok()?)
}

/// Whether a function that is in no kernel's figures, as in a device library, has an object in memory.
fn unreached_use_scratch(functions: &[FunctionReport]) -> bool {
    let by_name: HashMap<_, _> = functions.iter().map(|function| (&function.name, function)).collect();
    let mut pending: Vec<_> = functions.iter().filter(|function| function.is_kernel).collect();
    let mut reached: HashSet<_> = pending.iter().map(|kernel| &kernel.name).collect();
    while let Some(caller) = pending.pop() {
        pending.extend(
            caller.callees.iter().filter(|&callee| reached.insert(callee)).filter_map(|callee| by_name.get(callee)),
        );
    }
    let unreached = functions.iter().filter(|function| !reached.contains(&function.name));
    unreached.flat_map(|function| &function.objects).any(|object| object.home.uses_scratch())
}
