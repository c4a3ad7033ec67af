//! Compiles a module without placement and with it, and says what changed and why.

use super::compile::Job;
use super::figures::{ByKernel, Figures, FiguresFrom, amdgpu, ptx, ptxas, stack};
use super::{Emit, Error, Input, Settings, on_large_stack};
use crate::llvm::{self, Context};
use crate::options::Policy;
use crate::report::{FunctionReport, ObjectReport, Report};
use crate::target::Descriptor;
use crate::text::printable;
use serde::Serialize;
use std::collections::{HashMap, HashSet};
use std::path::Path;

/// Rises when a field of [`Explanation`] is removed or changes its meaning, but not when one is added.
pub const JSON_VERSION: u32 = 1;

/// The block size at which NVPTX occupancy is given for a kernel with no launch bound.
const USUAL_BLOCK: u64 = 128;

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    pub version: u32,
    /// The descriptor's name.
    pub target: String,
    pub processor: String,
    pub policy: Policy,
    pub figures_from: FiguresFrom,
    /// A kernel has scratch after placement, or a function that no kernel calls has an object in memory.
    pub scratch_remains: bool,
    pub kernels: Vec<Kernel>,
    /// The other functions that have private objects or calls.
    pub functions: Vec<Function>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Kernel {
    #[serde(flatten)]
    pub function: Function,
    /// With repair only, as under `policy=off`. Absent if the module does not compile that way.
    pub before: Option<Figures>,
    pub after: Figures,
    /// The threads a block that both occupancies assume, where they depend on it.
    pub occupancy_block_size: Option<u64>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Function {
    /// Demangled.
    pub name: String,
    pub symbol: String,
    /// The symbols of the defined functions that it still calls directly.
    pub callees: Vec<String>,
    pub objects: Vec<ObjectReport>,
}

/// Explains `input`. NVPTX figures come from `ptxas` if one is given and accepts the code. The `deny` option is for
/// the caller to apply, from [`Explanation::scratch_remains`].
pub fn explain(input: Input, settings: &Settings, ptxas: Option<&Path>) -> Result<Explanation, Error> {
    let mut placed = settings.clone();
    placed.options.deny = Some(false);
    let mut stock = placed.clone();
    stock.options.policy = Some(Policy::Off);
    on_large_stack(|| {
        let after = Outcome::of(input, &placed)?;
        let mut warnings = after.warnings.clone();
        let before = Outcome::of(input, &stock);
        let before = before.map_err(|error| warnings.push(format!("no figures without placement: {error}"))).ok();
        let (figures_from, before, figures) = measure(before.as_ref(), &after, ptxas, &mut warnings);

        let Report { policy, functions, .. } = &after.report;
        let kernels: Vec<_> = (functions.iter().filter(|function| function.is_kernel))
            .map(|kernel| after.kernel(kernel, before.get(&kernel.name), figures.get(&kernel.name)))
            .collect();
        Ok(Explanation {
            version: JSON_VERSION,
            target: after.target.name.clone(),
            processor: after.processor.clone(),
            policy: *policy,
            figures_from,
            scratch_remains: kernels.iter().any(|kernel| kernel.after.has_scratch())
                || unreached_use_scratch(functions),
            kernels,
            functions: functions.iter().filter(|function| !function.is_kernel).map(Function::new).collect(),
            warnings: warnings.iter().map(|text| printable(text)).collect(),
        })
    })
}

/// What one compilation gave.
struct Outcome {
    target: Descriptor,
    processor: String,
    report: Report,
    /// Absent where the back end gives no figures.
    code: Option<Code>,
    warnings: Vec<String>,
}

#[derive(PartialEq)]
enum Code {
    Amdgpu(String),
    Ptx(String),
}

impl Outcome {
    fn of(input: Input, settings: &Settings) -> Result<Self, Error> {
        let context = Context::new();
        let mut job = Job::start(&context, input, settings)?;
        let (target, processor) = (job.target.clone(), job.processor.clone());
        let kind = match target.architecture() {
            "amdgcn" => Some(Code::Amdgpu as fn(_) -> _),
            "nvptx" | "nvptx64" => Some(Code::Ptx as fn(_) -> _),
            _ => None,
        };
        let kind = kind.filter(|_| job.has_back_end());
        if kind.is_some() {
            job.aim_at_back_end()?;
        }
        let report = job.optimize()?;
        // With debug info, ptxas would not optimise.
        job.module.strip_debug_info();
        let text = |code: Vec<u8>| String::from_utf8_lossy(&code).into_owned();
        let code = kind.map(|kind| job.emit(Emit::Assembly).map(text).map(kind)).transpose()?;
        Ok(Self { target, processor, report, code, warnings: context.take_warnings() })
    }

    /// The figures that LLVM alone gives. Those of the IR serve a kernel that has no others.
    fn own_figures(&self) -> (FiguresFrom, ByKernel) {
        let mut figures = stack::from_report(&self.report);
        let (source, better) = match &self.code {
            Some(Code::Amdgpu(assembly)) => (FiguresFrom::BackEnd, amdgpu::read(assembly)),
            Some(Code::Ptx(code)) => (FiguresFrom::BeforePtxas, ptx::Listing::new(code).figures(|_| None)),
            None => (FiguresFrom::Ir, ByKernel::new()),
        };
        figures.extend(better);
        (source, figures)
    }

    fn kernel(&self, report: &FunctionReport, before: Option<&Figures>, after: Option<&Figures>) -> Kernel {
        let (before, after) = (before.copied(), after.copied().unwrap_or_default());
        let mut kernel = Kernel { function: Function::new(report), before, after, occupancy_block_size: None };
        // A family's cautious descriptor does not know this processor's real limits.
        if self.target.serves(&self.processor) {
            let is_ptx = matches!(self.code, Some(Code::Ptx(_)));
            let block = after.launch_bound.unwrap_or(USUAL_BLOCK);
            // AMD counts the waves of one SIMD.
            let units = self.target.multiprocessor.as_ref().filter(|_| !is_ptx).map_or(1, |unit| unit.schedulers);
            for figures in kernel.before.iter_mut().chain([&mut kernel.after]) {
                let block = figures.launch_bound.filter(|_| !is_ptx).unwrap_or(block);
                figures.occupancy = figures
                    .occupancy
                    .or_else(|| Some(resident_waves(&self.target, figures, block)?.div_ceil(units).into()));
            }
            kernel.occupancy_block_size = kernel.after.occupancy.filter(|_| is_ptx).map(|_| block);
        }
        kernel
    }
}

/// The figures before and after, both from one source so that they compare.
fn measure(
    before: Option<&Outcome>,
    after: &Outcome,
    ptxas: Option<&Path>,
    warnings: &mut Vec<String>,
) -> (FiguresFrom, ByKernel, ByKernel) {
    if let (Some(ptxas), Some(Code::Ptx(code))) = (ptxas, &after.code) {
        match ptxas::assemble(ptxas, code) {
            Ok(figures) => {
                let earlier = match before.and_then(|before| before.code.as_ref()) {
                    Some(Code::Ptx(earlier)) if earlier == code => Ok(figures.clone()),
                    Some(Code::Ptx(earlier)) => ptxas::assemble(ptxas, earlier),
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

impl Function {
    fn new(report: &FunctionReport) -> Self {
        let FunctionReport { name: symbol, callees, objects, .. } = report.clone();
        Self { name: llvm::demangle(&symbol), symbol, callees, objects }
    }
}
