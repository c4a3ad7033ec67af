//! Explains source code, by running the front end of its compile command. None of the build's outputs is written.

use super::explainer::Explainer;
use super::names;
use crate::failure::{Failure, Result};
use crate::files::Source;
use crate::launcher::compiler::{Compiler, Family};
use crate::launcher::dry_run::{DryRun, Step};
use crate::launcher::jobs::Jobs;
use crate::launcher::ptxas_flags::PtxasFlags;
use crate::tools;
use scratch_explain::Explanation;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// An entry of `compile_commands.json`.
#[derive(serde::Deserialize)]
pub struct Entry {
    pub directory: PathBuf,
    pub file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

impl Entry {
    /// `path` is the database, or the folder that holds it.
    pub fn read_all(path: &Path) -> Result<Vec<Self>> {
        let Source { name, bytes } =
            Source::read(&if path.is_dir() { path.join("compile_commands.json") } else { path.into() })?;
        let entries = serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes));
        entries.map_err(|error| Failure::new(format!("{name} is not a compilation database: {error}")))
    }

    pub fn words(&self) -> Vec<OsString> {
        let words = self.arguments.clone().or_else(|| shlex::split(self.command.as_deref()?));
        words.into_iter().flatten().map(OsString::from).collect()
    }
}

/// One explanation for each GPU that the command compiles for, when run in `folder`.
pub fn explain(explainer: Explainer, words: &[OsString], folder: &Path) -> Result<Vec<Explanation>> {
    let (compiler, temporary) = (Compiler::parse(words, folder)?, tempfile::tempdir()?);
    let temporary = &std::path::absolute(&temporary)?;
    match compiler.family {
        Some(Family::Nvcc) => nvcc(explainer, &compiler, folder, temporary),
        Some(Family::Clang) => clang(explainer, &compiler, folder, temporary),
        None => Ok(Vec::new()),
    }
}

/// Runs nvcc's steps as far as the PTX.
fn nvcc(explainer: Explainer, nvcc: &Compiler, folder: &Path, temporary: &Path) -> Result<Vec<Explanation>> {
    let dry_run = DryRun::of(nvcc, &["--generate-line-info"], folder, temporary)?;
    let ptxas = dry_run.find("ptxas");
    let explainer = Explainer { ptxas: ptxas.as_deref().or(explainer.ptxas), ..explainer };
    let run = |step: &Step, more: &[&Path]| {
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(OsString::from_iter([&*step.line, " \"$@\"".as_ref()])).arg("sh").args(more);
        shell.envs(dry_run.environment.iter().map(|(name, value)| (name, value))).current_dir(folder);
        tools::run(&mut shell).map_err(|failure| Failure::new(failure.message.replacen("sh", &step.tool, 1)))
    };
    let mut modules = Vec::new();
    let length = dry_run.steps.iter().rposition(|step| step.tool == "cicc").map_or(0, |last| last + 1);
    for step in &dry_run.steps[..length] {
        if step.tool == "cudafe++" || step.has("-E") {
            run(step, &[])?;
        } else if let ("cicc", Some(output)) = (step.tool.as_str(), step.value_of("-o")) {
            let ptx = temporary.join("explained.ptx");
            // Of two outputs cicc writes the later.
            run(step, &[Path::new("-o"), &ptx])?;
            let name = step.value_of("--orig_src_file_name").unwrap_or(output).to_owned();
            let source = Source { name, bytes: fs::read(&ptx)? };
            let readers = dry_run.steps_of("ptxas").filter(|ptxas| ptxas.has(output));
            let mut builds: Vec<_> = readers.map(|ptxas| PtxasFlags::parse(&ptxas.arguments)).collect();
            builds.resize_with(builds.len().max(1), PtxasFlags::default);
            let first = modules.len();
            for mut flags in builds {
                let asked = flags.processor.clone();
                let is_specialized = dry_run.may_specialize() && flags.specialize();
                let mut module = explainer.ptx(&source, &flags)?;
                if let (true, Some(asked)) = (is_specialized, asked) {
                    module.kernels.iter_mut().for_each(|kernel| kernel.processor.clone_from(&asked));
                    module.processor = asked;
                }
                module
                    .warnings
                    .extend(dry_run.obstacle().map(|flag| format!("with {flag}, `scratch nvcc` changes nothing")));
                modules.push(module);
            }
            if let Some(ptxas) = explainer.ptxas
                && modules[first..].iter().any(names::has_objects)
                && run(step, &[Path::new("-g"), Path::new("-o"), &ptx]).is_ok()
            {
                names::name_objects(&mut modules[first..], &ptx, ptxas);
            }
        }
    }
    Ok(modules)
}

/// Runs each of clang's compilations for a GPU as far as the unoptimised IR, with debug info.
fn clang(explainer: Explainer, clang: &Compiler, folder: &Path, temporary: &Path) -> Result<Vec<Explanation>> {
    const ACTIONS: [&str; 6] =
        ["-S", "-emit-obj", "-emit-llvm", "-emit-llvm-bc", "-emit-llvm-uselists", "-fsyntax-only"];
    const OUTPUTS: [&str; 4] = ["-o", "-dependency-file", "-MT", "-opt-record-file"];
    let jobs = Jobs::of(clang, folder)?;
    let mut options = explainer.options.clone();
    options.max_registers = jobs.ptxas_flags().max_registers.or(options.max_registers);
    let explain = |job: &[String]| {
        let (mut command, mut words, mut level) = (Command::new(&job[0]), job[1..].iter(), 0);
        while let Some(word) = words.next() {
            if OUTPUTS.contains(&word.as_str()) {
                words.next();
            } else if !ACTIONS.contains(&word.as_str()) && !word.starts_with("-fpass-plugin=") {
                level = word.strip_prefix("-O").map_or(level, |level| level.parse().unwrap_or(2).min(3));
                command.arg(word);
            }
        }
        let ir = temporary.join("explained.bc");
        command.args(["-emit-llvm-bc", "-disable-llvm-passes", "-debug-info-kind=constructor", "-w", "-o"]).arg(&ir);
        tools::run(command.current_dir(folder))?;
        let source = Source { name: job[job.len() - 1].clone(), bytes: fs::read(ir)? };
        Explainer { options: &options, level, ..explainer }.ir(&source)
    };
    jobs.compilations().map(explain).collect()
}
