//! `scratch explain`.

mod built;
mod cells;
mod explainer;
mod names;
mod snippet;
mod source;
mod table;
mod text;
mod variables;

use crate::failure::{Failure, Result, tell};
use crate::files::{self, Source};
use crate::flags::{Flags, Level};
use crate::format::Format;
use crate::installation::Installation;
use crate::launcher::ptxas_flags::PtxasFlags;
use crate::tools;
use anstream::{AutoStream, ColorChoice};
use explainer::Explainer;
use rayon::prelude::*;
use scratch_explain::{Explanation, Kernel};
use scratch_planner::text::shortened;
use source::Entry;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// More kernels than this come out as a table.
const FEW_KERNELS: usize = 8;

#[derive(clap::Args)]
pub struct Arguments {
    /// PTX, LLVM IR, a cubin, fatbin, hsaco, object, library or program; - is standard input. With -p, source files
    #[arg(value_name = "FILE", required_unless_present_any = ["build", "command"])]
    inputs: Vec<PathBuf>,
    /// Explain the GPU sources in this folder's compile_commands.json
    #[arg(short = 'p', value_name = "BUILD_DIR")]
    build: Option<PathBuf>,
    /// Explain the source that this command compiles
    #[arg(last = true, value_name = "COMPILER ARGS", conflicts_with_all = ["build", "inputs"])]
    command: Vec<OsString>,
    /// Show only the kernels whose name or symbol has this text
    #[arg(long, value_name = "TEXT")]
    kernel: Option<String>,
    /// Show every kernel in full, however many there are
    #[arg(long)]
    all: bool,
    #[arg(long, default_value = "text", ignore_case = true)]
    format: Style,
    /// The ptxas that gives NVPTX figures [default: from PATH, else the CUDA toolkit's]
    #[arg(long, value_name = "FILE")]
    ptxas: Option<PathBuf>,
    #[command(flatten)]
    level: Level,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Style {
    Text,
    Json,
}

/// The modules of one input.
struct Found {
    modules: Vec<Explanation>,
    /// The code will run as it is, whatever placement could do for it.
    is_built: bool,
}

pub fn run(arguments: &Arguments, installation: &Installation) -> Result {
    let options = arguments.flags.options()?;
    let ptxas = tools::ptxas(arguments.ptxas.as_deref(), installation)?;
    let explainer =
        Explainer { installation, options: &options, level: arguments.level.level, ptxas: ptxas.as_deref() };
    let (mut modules, mut failures, mut denied) = (Vec::new(), Vec::new(), Vec::new());
    for result in gather(arguments, explainer)? {
        match result {
            Ok(found) => {
                denied.extend(found.with_scratch());
                modules.extend(found.modules);
            }
            Err(failure) => failures.push(failure),
        }
    }
    // One input that fails does not hide the others.
    let last_failure = failures.pop();
    failures.iter().for_each(|failure| tell("error", &failure.message));
    let Some(explanation) = modules.into_iter().reduce(Explanation::merge) else {
        return Err(
            last_failure.unwrap_or_else(|| Failure::new("found no GPU code, and no command compiles for a GPU"))
        );
    };
    let scratch_remains = explanation.scratch_remains;
    show(explanation, arguments)?;
    match last_failure {
        Some(failure) => Err(failure),
        None if options.deny == Some(true) && (scratch_remains || !denied.is_empty()) => Err(denial(&denied)),
        None => Ok(()),
    }
}

fn gather(arguments: &Arguments, explainer: Explainer) -> Result<Vec<Result<Found>>> {
    let compiled = |words: &[OsString], folder: &Path| {
        source::explain(explainer, words, folder).map(|modules| Found { modules, is_built: false })
    };
    if !arguments.command.is_empty() {
        return Ok(vec![compiled(&arguments.command, Path::new("."))]);
    }
    let is_database = |path: &&PathBuf| path.ends_with("compile_commands.json");
    let Some(database) = arguments.build.as_ref().or(arguments.inputs.first().filter(is_database)) else {
        return Ok(arguments.inputs.par_iter().map(|path| held(explainer, path)).collect());
    };
    let mut entries = Entry::read_all(database)?;
    let chosen: Vec<_> = arguments.inputs.iter().filter(|path| !is_database(path)).collect();
    let is_of = |entry: &Entry, path: &Path| files::are_the_same(&entry.directory.join(&entry.file), path);
    if let Some(absent) = chosen.iter().find(|path| !entries.iter().any(|entry| is_of(entry, path))) {
        return Err(Failure::usage(format!("{} has no command for {}", database.display(), absent.display())));
    }
    entries.retain(|entry| chosen.is_empty() || chosen.iter().any(|path| is_of(entry, path)));
    let explain = |entry: &Entry| {
        let named = |failure: Failure| Failure::new(format!("{}: {}", entry.file.display(), failure.message));
        compiled(&entry.words(), &entry.directory).map_err(named)
    };
    Ok(entries.par_iter().map(explain).collect())
}

fn held(explainer: Explainer, path: &Path) -> Result<Found> {
    if path.extension().is_some_and(|extension| ["cu", "hip", "cl", "c", "cpp"].iter().any(|it| extension == *it)) {
        let name = path.display();
        return Err(Failure::usage(format!(
            "{name} is source; give its command, as in `scratch explain -- nvcc -c {name}`"
        )));
    }
    let source = Source::read(path)?;
    let module = match Format::of(&source.bytes) {
        Format::Ptx => explainer.ptx(&source, &PtxasFlags::default())?,
        Format::Other | Format::SpirV => explainer.ir(&source)?,
        format => return Ok(Found { modules: built::explain(explainer, &source, format)?, is_built: true }),
    };
    Ok(Found { modules: vec![module], is_built: false })
}

impl Found {
    /// The names of the kernels that `deny` objects to.
    fn with_scratch(&self) -> Vec<String> {
        let had_scratch = |kernel: &Kernel| kernel.before.is_some_and(|before| before.has_scratch());
        let kernels = self.modules.iter().flat_map(|module| &module.kernels);
        let denied = kernels.filter(|kernel| kernel.after.has_scratch() || (self.is_built && had_scratch(kernel)));
        denied.map(|kernel| shortened(&kernel.function.name, 200)).collect()
    }
}

fn show(mut explanation: Explanation, arguments: &Arguments) -> Result {
    for warning in &explanation.warnings {
        tell("warning", warning);
    }
    if let Some(part) = &arguments.kernel {
        explanation.kernels.retain(|it| it.function.name.contains(part) || it.function.symbol.contains(part));
        if explanation.kernels.is_empty() {
            return Err(Failure::usage(format!("--kernel: no kernel's name has {part:?}")));
        }
        explanation.functions.retain(|function| {
            explanation.kernels.iter().any(|kernel| kernel.function.callees.contains(&function.symbol))
        });
    }
    let in_full = arguments.all || arguments.kernel.is_some() || explanation.kernels.len() <= FEW_KERNELS;
    files::print(match arguments.format {
        Style::Text => {
            text::render(&explanation, in_full, AutoStream::choice(&std::io::stdout()) != ColorChoice::Never)
        }
        Style::Json => {
            serde_json::to_string_pretty(&explanation).map_err(|error| Failure::new(error.to_string()))? + "\n"
        }
    })
}

fn denial(kernels: &[String]) -> Failure {
    let place = match kernels {
        [] => "a function that no kernel calls".to_owned(),
        [only] => format!("`{only}`"),
        [first, others @ ..] => format!("`{first}` and {} more", others.len()),
    };
    Failure::new(format!("scratch remains in {place}, and is denied"))
}
