//! What each kernel takes: by NVIDIA's assembler, which has the last word, or as far as the PTX itself tells.

use crate::calls::CallGraph;
use crate::syntax::{Function, Module, Space};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// What one kernel takes, with the functions that it calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// Zero before ptxas.
    pub registers: u32,
    /// Stack a thread, spills included.
    pub frame_bytes: u64,
    /// The stack also grows by an amount known only at run time.
    pub dynamic_stack: bool,
    /// The bytes of its spill stores.
    pub spilled_bytes: u64,
    /// Static shared memory a block.
    pub shared_bytes: u64,
    /// The most threads a block, if the kernel says.
    pub launch_bound: Option<u64>,
}

/// By the kernel's symbol.
pub type Kernels = BTreeMap<String, Usage>;

#[derive(Clone, Copy, Debug)]
pub struct Job<'a> {
    pub ptx: &'a str,
    /// Such as `sm_90a`.
    pub processor: &'a str,
    /// Whether to leave the code unlinked, as `ptxas --compile-only` does.
    pub relocatable: bool,
    /// The kernels whose figures are wanted, if not all. Leaving out the others only saves time.
    pub kernels: Option<&'a [&'a str]>,
}

/// Anything that holds ptxas, such as the program itself or nvJitLink.
pub trait Assembler {
    /// What `ptxas -v` prints for the job, or why it fails.
    fn log(&self, job: Job) -> Result<String, String>;
}

/// The `ptxas` program.
#[derive(Clone, Debug)]
pub struct Ptxas {
    pub program: PathBuf,
    /// The user's own, such as `-O2`; without the input, the output and the processor.
    pub arguments: Vec<OsString>,
}

impl Ptxas {
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self { program: program.into(), arguments: Vec::new() }
    }

    fn run(&self, job: Job) -> std::io::Result<std::process::Output> {
        let folder = tempfile::tempdir()?;
        let source = folder.path().join("module.ptx");
        std::fs::write(&source, job.ptx.trim_start_matches('\u{feff}').trim_end_matches('\0'))?;
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).arg("-v").arg(format!("--gpu-name={}", job.processor));
        command.args(job.relocatable.then_some("--compile-only"));
        if let Some(kernels) = job.kernels.filter(|kernels| !kernels.is_empty() && !job.relocatable) {
            // Mangled names can outgrow a command line.
            let list = folder.path().join("entries");
            std::fs::write(&list, String::from_iter(kernels.iter().map(|name| format!("--entry={name}\n"))))?;
            command.arg("--options-file").arg(list);
        }
        command.arg(&source).arg("-o").arg(source.with_extension("cubin")).stdin(Stdio::null()).output()
    }
}

impl Assembler for Ptxas {
    fn log(&self, job: Job) -> Result<String, String> {
        let output = self.run(job).map_err(|error| format!("cannot run {}: {error}", self.program.display()))?;
        let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        if output.status.success() {
            return Ok(log);
        }
        let complaint = log.lines().find(|line| line.contains("error") || line.contains("fatal")).unwrap_or_default();
        let complaint = complaint.split_once(" : ").map_or(complaint, |(_, cause)| cause);
        Err(format!("ptxas failed ({}): {}", output.status, complaint.chars().take(300).collect::<String>()))
    }
}

/// Functions that ptxas supplies itself.
pub(crate) fn is_system_call(name: &str) -> bool {
    matches!(name, "vprintf" | "__assertfail" | "malloc" | "free")
}

/// Whether the module uses something that another must define.
pub fn needs_linking(module: &Module) -> bool {
    let graph = CallGraph::new(module);
    let is_missing = |function: &Function| graph.find(function.name).is_none() && !is_system_call(function.name);
    module.functions.iter().any(is_missing)
        || module.variables.iter().any(|it| it.is_extern && it.space != Space::Shared)
}

/// Each kernel as `assembler` builds it for `processor`, which is by default the module's target.
pub fn assemble(
    module: &Module,
    assembler: &dyn Assembler,
    processor: Option<&str>,
    relocatable: bool,
) -> Result<Kernels, String> {
    assemble_some(module, assembler, processor, relocatable, None)
}

pub(crate) fn assemble_some(
    module: &Module,
    assembler: &dyn Assembler,
    processor: Option<&str>,
    relocatable: bool,
    kernels: Option<&[&str]>,
) -> Result<Kernels, String> {
    let (processor, relocatable) = (processor.unwrap_or(module.target), relocatable || needs_linking(module));
    read_log(module, &assembler.log(Job { ptx: module.text, processor, relocatable, kernels })?, relocatable, kernels)
}

/// Each kernel before ptxas, which may still remove small arrays and add spills.
pub fn declared(module: &Module) -> Kernels {
    let graph = CallGraph::new(module);
    let frame = |function: &Function| sum(function.variables_in(Space::Local).filter_map(|variable| variable.bytes));
    kernels(module).map(|(index, kernel)| (kernel.name.to_owned(), usage(module, &graph, index, frame))).collect()
}

fn kernels<'a>(module: &'a Module) -> impl Iterator<Item = (usize, &'a Function<'a>)> {
    module.functions.iter().enumerate().filter(|(_, function)| function.is_kernel && function.is_defined())
}

fn sum(numbers: impl Iterator<Item = u64>) -> u64 {
    numbers.fold(0, u64::saturating_add)
}

/// The stack is that of the deepest chain of calls. Recursion makes it dynamic.
fn usage(module: &Module, graph: &CallGraph, kernel: usize, frame: impl Fn(&Function) -> u64) -> Usage {
    let reached = graph.reached([kernel]);
    let mut dynamic_stack = graph.functions(&reached).any(|function| function.allocates);
    // A depth is absent while its function is on the path.
    let mut depths = HashMap::from([(kernel, None)]);
    let mut path = vec![(kernel, graph.callees(kernel))];
    while let Some((function, callees)) = path.last_mut() {
        if let Some(callee) = callees.next() {
            if let Some(depth) = depths.get(&callee) {
                dynamic_stack |= depth.is_none();
            } else {
                depths.insert(callee, None);
                path.push((callee, graph.callees(callee)));
            }
        } else {
            let below = graph.callees(*function).filter_map(|callee| depths[&callee]).max().unwrap_or(0);
            depths.insert(*function, Some(frame(&module.functions[*function]).saturating_add(below)));
            path.pop();
        }
    }
    Usage {
        frame_bytes: depths[&kernel].unwrap_or(0),
        dynamic_stack,
        shared_bytes: sum(graph.shared_variables(&reached).iter().filter_map(|variable| variable.bytes)),
        launch_bound: module.functions[kernel].launch_bound(),
        ..Usage::default()
    }
}

/// Reads what `ptxas -v` printed for the module: of the `wanted` kernels, or of all.
pub fn read_log(module: &Module, log: &str, relocatable: bool, wanted: Option<&[&str]>) -> Result<Kernels, String> {
    const PROPERTIES: &str = "Function properties for ";
    let graph = CallGraph::new(module);
    let (summaries, anywhere) = (sections(log, "Compiling entry function '", '\''), sections(log, PROPERTIES, '\n'));
    let read = |(index, kernel): (usize, &Function)| {
        let unreadable = || format!("ptxas gave no figures for {}", kernel.name);
        let summary = summaries.get(kernel.name).ok_or_else(unreadable)?;
        // In linked code each kernel has its own build of a callee. One that is not in the log has been inlined.
        let own = sections(summary, PROPERTIES, '\n');
        let property = |function: &Function, unit| {
            let properties = if relocatable { &anywhere } else { &own }.get(function.name);
            properties.and_then(|text| figure(text.lines().next()?, unit)).unwrap_or(0)
        };
        let declared = usage(module, &graph, index, |function| property(function, " bytes stack frame"));
        let undetermined = format!("'{}' cannot be statically determined", kernel.name);
        let usage = Usage {
            registers: figure(summary, " registers").and_then(|count| count.try_into().ok()).ok_or_else(unreadable)?,
            // These two are given only where there is nothing left to link.
            frame_bytes: figure(summary, " bytes cumulative stack size").unwrap_or(declared.frame_bytes),
            shared_bytes: figure(summary, " bytes smem").unwrap_or(if relocatable { declared.shared_bytes } else { 0 }),
            spilled_bytes: sum(graph.functions(&graph.reached([index])).map(|it| property(it, " bytes spill stores"))),
            dynamic_stack: declared.dynamic_stack || log.contains(&undetermined),
            ..declared
        };
        Ok((kernel.name.to_owned(), usage))
    };
    let wanted = wanted.map(HashSet::<&&str>::from_iter);
    kernels(module).filter(|(_, it)| wanted.as_ref().is_none_or(|names| names.contains(&it.name))).map(read).collect()
}

/// The text that follows each `start`, by the name that stands between that and `end`.
fn sections<'a>(log: &'a str, start: &str, end: char) -> HashMap<&'a str, &'a str> {
    let named = log.split(start).skip(1).filter_map(|section| section.split_once(end));
    named.map(|(name, text)| (name.trim_end(), text)).collect()
}

/// The first number in `text` that `unit` follows.
fn figure(text: &str, unit: &str) -> Option<u64> {
    text.match_indices(unit).find_map(|(end, _)| text[..end].rsplit(' ').next()?.parse().ok())
}
