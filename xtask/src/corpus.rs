//! Compares the plugin with stock LLVM on third-party kernels.

mod recipe;
mod report;

use crate::compile::back_end::{self, Compiled, Selector};
use crate::compile::middle_end::{self, Object, Optimised};
use crate::compile::target::{Family, Target};
use crate::compile::{Cache, Verdict};
use crate::process::Jobs;
use crate::setup::{self, Need};
use crate::tools;
use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

pub use recipe::build_missing;

/// Stock LLVM with AMDGPU's promotion given the whole register file, and vectors of up to 128 words.
const TUNED: [&str; 2] =
    ["-amdgpu-promote-alloca-to-vector-vgpr-ratio=1", "-amdgpu-promote-alloca-to-vector-max-regs=128"];

#[derive(clap::Args)]
pub struct Args {
    /// Keep the modules whose PROJECT/UNIT begins with one of these
    #[arg(value_name = "PROJECT[/UNIT]")]
    prefixes: Vec<String>,
    #[arg(long, value_parser = recipe::TARGETS)]
    target: Option<String>,
    /// The plugin's options; repeat to compare several
    #[arg(long, default_values = ["policy=speed", "policy=eliminate;max-block-size=128"])]
    options: Vec<String>,
    /// Keep the modules in which stock LLVM leaves scratch
    #[arg(long)]
    with_scratch: bool,
    /// Leave out stock LLVM with its promotion limits raised
    #[arg(long)]
    no_tuned: bool,
    /// Leave out the plugin
    #[arg(long)]
    stock_only: bool,
    /// List every kernel, also those that have no scratch and do not change
    #[arg(long)]
    all: bool,
    /// List the objects that the plugin leaves in memory, and why
    #[arg(long)]
    reasons: bool,
    /// Ignore stored results, so that all times come from this run
    #[arg(long)]
    fresh: bool,
    /// Where to write every figure [default: target/corpus.json]
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Where the corpus is built and kept
    #[arg(long, value_name = "FOLDER", default_value_os_t = default_folder())]
    folder: PathBuf,
    #[command(flatten)]
    jobs: Jobs,
}

pub fn default_folder() -> PathBuf {
    tools::cache_dir().join("corpus")
}

/// One module for one target, compiled each way.
#[derive(Serialize)]
struct Module {
    name: String,
    target: &'static str,
    stock: Build,
    /// Absent on NVPTX, which has no such limits.
    tuned: Option<Verdict<Build>>,
    /// By options.
    plugin: BTreeMap<String, Verdict<Build>>,
}

#[derive(Serialize)]
struct Build {
    opt_seconds: f64,
    pass_seconds: f64,
    #[serde(flatten)]
    compiled: Compiled,
    objects: Vec<Object>,
}

impl Build {
    fn new(optimised: Verdict<Optimised>, target: &Target, flags: &[&str], cache: &Cache) -> Result<Verdict<Self>> {
        let Optimised { ir, seconds, pass_seconds, objects, .. } = match optimised {
            Ok(optimised) => optimised,
            Err(rejection) => return Ok(Err(rejection)),
        };
        // Promotion limits mean nothing to a module with no allocas, which can then share stock's result.
        let flags = if ir.contains(" = alloca ") { flags } else { &[] };
        let compiled = back_end::compile(&ir, target, Selector::Default, flags, cache)?;
        Ok(compiled.map(|compiled| Self { opt_seconds: seconds, pass_seconds, compiled, objects }))
    }

    /// `opt` plus `llc`.
    fn seconds(&self) -> f64 {
        self.opt_seconds + self.compiled.llc_seconds
    }

    fn seconds_with_ptxas(&self) -> f64 {
        self.seconds() + self.compiled.vendor_seconds
    }
}

pub fn run(mut args: Args) -> Result<()> {
    setup::install(&[Need::Build, Need::Cuda])?;
    if args.stock_only {
        args.options.clear();
    }
    let plugin = if args.stock_only { PathBuf::new() } else { setup::product()?.plugin };
    let projects: Vec<_> = args.prefixes.iter().filter_map(|prefix| prefix.split('/').next()).collect();
    let mut paths = build_missing(&args.folder, &projects, args.jobs)?;
    paths.retain(|path| {
        let (name, target) = name_and_target(path);
        (args.prefixes.is_empty() || args.prefixes.iter().any(|prefix| name.starts_with(prefix)))
            && args.target.as_ref().is_none_or(|wanted| *wanted == target)
    });
    let cache = if args.fresh { Cache::temporary()? } else { Cache::lasting() };
    let modules = args.jobs.map("modules compiled", &paths, |path| {
        compile_each_way(path, &args, &plugin, &cache).with_context(|| path.display().to_string())
    })?;
    let modules: Vec<_> = modules.into_iter().flatten().collect();
    ensure!(!modules.is_empty(), "no module of the corpus matches");

    print!("{}", report::render(&modules, &args));
    let json = args.json.unwrap_or_else(|| tools::target_dir().join("corpus.json"));
    fs::write(&json, serde_json::to_vec_pretty(&modules)?)
        .with_context(|| format!("cannot write {}", json.display()))?;
    println!("All figures are in {}.", json.display());
    let rejected = modules.iter().flat_map(|module| module.plugin.values()).filter(|build| build.is_err()).count();
    ensure!(rejected == 0, "{rejected} compiles that work without the plugin fail with it");
    Ok(())
}

/// Takes `PROJECT/UNIT.TARGET.bc` apart.
fn name_and_target(path: &Path) -> (String, String) {
    let project = path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let (unit, target) = stem.rsplit_once('.').unwrap_or_default();
    (format!("{project}/{unit}"), target.to_owned())
}

fn compile_each_way(path: &Path, args: &Args, plugin: &Path, cache: &Cache) -> Result<Option<Module>> {
    let (name, target) = name_and_target(path);
    let target = Target::named(&target)?;
    let bitcode = fs::read(path)?;
    let without_plugin = |flags| Build::new(middle_end::stock(&bitcode, &target, flags, cache)?, &target, flags, cache);
    let stock = match without_plugin(&[])? {
        Ok(stock) => stock,
        Err(rejection) => bail!("without the plugin, {rejection}"),
    };
    if args.with_scratch && !stock.compiled.kernels.values().any(|usage| usage.has_scratch()) {
        return Ok(None);
    }
    let tuned = (target.family == Family::Amdgpu && !args.no_tuned).then(|| without_plugin(&TUNED)).transpose()?;
    let with_plugin = args.options.iter().map(|options| {
        let optimised = middle_end::with_plugin(&bitcode, &target, plugin, options)?;
        Ok((options.clone(), Build::new(optimised, &target, &[], cache)?))
    });
    Ok(Some(Module { name, target: target.name, stock, tuned, plugin: with_plugin.collect::<Result<_>>()? }))
}
