//! PTX in, PTX out: gives the objects in each function's local depot the homes that pay. Needs no LLVM.
//!
//! [`optimize`] parses a module (`syntax`), asks ptxas what its kernels take ([`ptxas`]), and has each function
//! analysed, planned and rewritten (`place`). Then ptxas judges the result (`verdict`).

#![forbid(unsafe_code)]

mod analysis;
pub mod calls;
mod launches;
mod place;
pub mod ptxas;
mod reasons;
mod rewrite;
pub mod syntax;
mod verdict;

use analysis::Summaries;
use calls::CallGraph;
use launches::Launches;
use place::{Placed, Placer};
use ptxas::Assembler;
use scratch_planner::measured::Measured;
use scratch_planner::options::{Options, Policy};
use scratch_planner::report::Report;
use scratch_planner::target::{self, Descriptor};
use scratch_planner::{Explanation, Machine};
use std::fmt;
use syntax::{Function, Module};
use verdict::Judge;

/// The most static shared memory that a block can have, but on a processor such as `sm_90a`.
const PORTABLE_SHARED_BYTES: u32 = 48 << 10;
/// The version of PTX that came with CUDA 13.
const CUDA_13_VERSION: (u32, u32) = (9, 0);

#[derive(Clone)]
pub struct Settings<'a> {
    /// The environment is not read.
    pub options: Options,
    /// What ptxas will be told, such as `sm_90a`. By default, the module's `.target`.
    pub processor: Option<String>,
    /// Whether the result is also kept as text, and so must suit every GPU that its `.target` does.
    pub embedded: bool,
    /// Whether it will be linked with other device code, as under `nvcc -rdc`.
    pub relocatable: bool,
    /// The limit that ptxas is given, as by `-maxrregcount`.
    pub max_registers: Option<u32>,
    /// Without one, registers are estimated and the result is not checked.
    pub assembler: Option<&'a dyn Assembler>,
    /// Whether the report should say what would free an object, which takes more planning.
    pub advises: bool,
}

impl Default for Settings<'_> {
    fn default() -> Self {
        Self {
            options: Options::default(),
            processor: None,
            embedded: true,
            relocatable: false,
            max_registers: None,
            assembler: None,
            advises: true,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Optimized {
    /// Functions that do not change are in it byte for byte.
    pub ptx: String,
    pub report: Report,
    pub warnings: Vec<String>,
    /// Under `deny`, a message for each object that a kernel reaches in scratch.
    pub denied: Vec<String>,
    /// Whether a kernel was given more shared memory than builds for any processor but the one that was named.
    pub needs_specific_processor: bool,
}

pub fn optimize(ptx: &str, settings: &Settings) -> Result<Optimized, Error> {
    let module = &Module::parse(ptx)?;
    let portable = &descriptor(module, settings)?;
    let target = &with_all_shared_memory(portable.clone(), module, settings);
    let max_registers = [settings.max_registers, settings.options.max_registers].into_iter().flatten().min();
    let mut options = settings.options.clone().or_those_of(target);
    options.max_registers = max_registers;
    let measured = &Measured::load(&options).map_err(Error::outside_text)?;

    let (graph, relocatable) = (&CallGraph::new(module), settings.relocatable || ptxas::needs_linking(module));
    let summaries = &Summaries::new(module, graph, relocatable);
    let launches = &Launches::new(module, graph, summaries, options.max_block_size, relocatable);
    let (mut machine, mut warnings) = (machine(module, target, &options), Vec::new());
    let has_work = |it: &Function| it.is_defined() && (it.has_frame() || (it.is_kernel && measured.concerns(it.name)));
    let is_planned = machine.is_ok() && module.functions.iter().any(has_work);
    // OptiX compiles its programs itself, and ptxas does not know their calls.
    let assembler = if is_planned && !summaries.traces_rays { settings.assembler } else { None };
    let stock = assembler.and_then(|assembler| {
        let may_change =
            |(index, it): &(usize, &Function)| it.is_kernel && graph.functions(&graph.reached([*index])).any(has_work);
        let kernels = Vec::from_iter(module.functions.iter().enumerate().filter(may_change).map(|(_, it)| it.name));
        let processor = settings.processor.as_deref();
        let built = ptxas::assemble_some(module, assembler, processor, relocatable, Some(&kernels));
        let give_up = |cause| {
            warnings.push(format!("nothing is moved, since the PTX does not build as it is: {cause}"));
            machine = Err(Explanation::left("ptxas-rejects", format!("the module does not build as it is: {cause}")));
        };
        built.map_err(give_up).ok()
    });

    let (options, stock) = (&options, stock.as_ref());
    let placer = &Placer { module, graph, summaries, launches, settings, options, target, measured, stock };
    let is_reported =
        |it: &Function| it.is_kernel || it.has_frame() || it.instructions.iter().any(|it| it.name == "call");
    let reported = module.functions.iter().enumerate().filter(|(_, it)| it.is_defined() && is_reported(it));
    let attempts = machine.map(|machine| {
        verdict::attempts(machine, Machine::of(portable).unwrap_or(machine), stock.is_some(), settings.embedded)
    });
    let place = |(index, _)| match &attempts {
        Ok(attempts) => placer.place(index, attempts[0]),
        Err(why) => Ok(placer.leave(index, why)),
    };
    let mut placed = reported.map(place).collect::<Result<Vec<_>, _>>()?;
    if let (Some(assembler), Some(stock), Ok(attempts)) = (assembler, stock, &attempts) {
        warnings.extend(Judge { placer, assembler, stock, attempts: &attempts[1..] }.review(&mut placed)?);
    }
    warnings.extend(measured.warning());
    Ok(Optimized {
        ptx: verdict::spliced(module, &placed),
        warnings,
        denied: if options.deny == Some(true) { denied(graph, &placed) } else { Vec::new() },
        needs_specific_processor: placed.iter().any(|it| it.text.is_some() && it.shared_bytes > PORTABLE_SHARED_BYTES),
        report: Report {
            target: target.name.clone(),
            policy: options.policy.unwrap_or_default(),
            functions: placed.into_iter().map(|it| it.report).collect(),
        },
    })
}

fn descriptor(module: &Module, settings: &Settings) -> Result<Descriptor, Error> {
    if module.address_bits != 64 && module.functions.iter().any(Function::has_frame) {
        let target = syntax::span(module.text, module.target).start;
        return Err(Error::at(module.text, target, "only PTX with `.address_size 64` is supported"));
    }
    let (processor, options) = (settings.processor.as_deref().unwrap_or(module.target), &settings.options);
    let chosen = target::choose("nvptx64-nvidia-cuda", Some(processor), options, options);
    Ok(chosen.map_err(|error| Error::outside_text(error.to_string()))?.descriptor)
}

/// From CUDA 13 on, ptxas lifts the limit on static shared memory where the code is for one processor and no later one.
fn with_all_shared_memory(mut target: Descriptor, module: &Module, settings: &Settings) -> Descriptor {
    let is_specific = |name: &str| name.ends_with('a');
    if is_specific(settings.processor.as_deref().unwrap_or(module.target))
        && (is_specific(module.target) || !settings.embedded)
        && (module.version >= CUDA_13_VERSION || settings.assembler.is_some())
        && let (Some(shared), Some(unit)) = (&mut target.shared, &target.multiprocessor)
        && shared.per_block == PORTABLE_SHARED_BYTES
    {
        shared.per_block = unit.shared_bytes.saturating_sub(unit.shared_reserved).max(PORTABLE_SHARED_BYTES);
    }
    target
}

/// The machine to plan for, or why nothing is planned.
fn machine<'a>(module: &Module, target: &'a Descriptor, options: &Options) -> Result<Machine<'a>, Explanation> {
    let is_placed = |function: &Function| function.registers.first().is_some_and(|first| first.name == rewrite::MARK);
    match Machine::of(target) {
        _ if options.policy == Some(Policy::Off) => Err(Explanation::left("policy-off", "the policy is `off`")),
        _ if module.is_debug => {
            Err(Explanation::left("not-optimized", "the module is built for a debugger").advising("compile without -G"))
        }
        _ if module.functions.iter().any(is_placed) => {
            Err(Explanation::left("left-before", "an earlier run left it there")
                .advising("start from the compiler's own PTX"))
        }
        Some(machine) if target.passes.promote => Ok(machine),
        _ => Err(Explanation::left("no-promotion", "this target does not promote objects")),
    }
}

fn denied(graph: &CallGraph, placed: &[Placed]) -> Vec<String> {
    let kernels: Vec<_> = placed.iter().filter(|it| it.report.is_kernel).collect();
    let callees = kernels.iter().flat_map(|kernel| &kernel.report.callees).filter_map(|name| graph.find(name));
    let called = rustc_hash::FxHashSet::from_iter(graph.reached(callees));
    let in_use = placed.iter().filter(|it| kernels.is_empty() || it.report.is_kernel || called.contains(&it.index));
    let objects = in_use.flat_map(|it| it.report.objects.iter().map(move |object| (&it.report.name, object)));
    let left = objects.filter(|(_, object)| object.home.uses_scratch());
    left.map(|(function, object)| format!("{function}: `{}` is in scratch: {}", object.name, object.reason)).collect()
}

/// Why a module cannot be read, or an option cannot be followed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// From 1; absent if the cause is not in the text.
    pub line: Option<usize>,
    pub message: String,
}

impl Error {
    fn at(text: &str, offset: usize, message: impl Into<String>) -> Self {
        let line = text.as_bytes()[..offset].iter().filter(|&&byte| byte == b'\n').count() + 1;
        Self { line: Some(line), message: message.into() }
    }

    fn outside_text(message: String) -> Self {
        Self { line: None, message }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}
