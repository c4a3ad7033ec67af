//! Times kernels on an NVIDIA GPU. Building needs LLVM and running needs a driver, so the two steps are apart.

mod assemble;
mod build;
mod case;
mod chart;
mod clang;
pub mod cuda;
mod manifest;
mod measure;
mod report;
mod results;
mod summary;
mod supervise;
mod workload;

use crate::process::Jobs;
use crate::tools;
use anyhow::{Context, Result, ensure};
use manifest::Filter;
use results::Results;
use serde::de::DeserializeOwned;
use std::fs;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    /// One step alone [default: build, then run]
    #[command(subcommand)]
    step: Option<Step>,
    #[command(flatten)]
    build: build::Args,
}

#[derive(clap::Subcommand)]
enum Step {
    /// Compile the kernels into a folder that can be carried to a GPU (needs LLVM)
    Build(build::Args),
    /// Compare and time a built folder (needs an NVIDIA driver, and nvcc or NVRTC)
    Run {
        folder: PathBuf,
        /// Where to write results.json, results.md and chart.svg [default: the built folder]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
        #[command(flatten)]
        filter: Filter,
        #[command(flatten)]
        jobs: Jobs,
    },
    /// Write results.md and chart.svg from a run's JSON
    Report {
        results: PathBuf,
        /// Where to write them [default: beside the JSON]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// The process that `run` starts to drive the GPU
    #[command(hide = true)]
    Measure { plan: PathBuf, first: usize },
}

pub fn run(args: Args) -> Result<()> {
    match args.step {
        None => {
            // Finding no GPU after minutes of compiling would be unkind.
            cuda::Gpu::open().context("`cargo xtask bench build` works without a GPU, but timing does not")?;
            build::run(&args.build)?;
            let folder = args.build.folder();
            run_folder(&folder, &folder, &Filter::default(), args.build.jobs)
        }
        Some(Step::Build(args)) => build::run(&args),
        Some(Step::Run { folder, out, filter, jobs }) => {
            run_folder(&folder, out.as_ref().unwrap_or(&folder), &filter, jobs)
        }
        Some(Step::Report { results, out }) => {
            write_report(&read_json(&results)?, &out.unwrap_or_else(|| results.with_file_name("")))
        }
        Some(Step::Measure { plan, first }) => supervise::work(&plan, first),
    }
}

fn run_folder(folder: &Path, out: &Path, filter: &Filter, jobs: Jobs) -> Result<()> {
    let results = supervise::run(folder, filter, jobs)?;
    write(&out.join("results.json"), serde_json::to_vec_pretty(&results)?)?;
    write_report(&results, out)?;
    let failed = results.cases.iter().filter(|case| !case.failures.is_empty()).count();
    ensure!(failed == 0, "{failed} of {} kernels failed their checks", results.cases.len());
    Ok(())
}

fn write_report(results: &Results, out: &Path) -> Result<()> {
    let overview = report::overview(results);
    write(&out.join("results.md"), format!("{overview}{}", report::details(results)))?;
    if let Some(chart) = chart::render(results) {
        write(&out.join("chart.svg"), chart)?;
    }
    print!("{overview}");
    Ok(())
}

fn kernels_folder() -> PathBuf {
    tools::root().join("xtask/kernels")
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

fn read_text(path: &Path) -> Result<String> {
    String::from_utf8(read(path)?).with_context(|| format!("{} is not text", path.display()))
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&read(path)?).with_context(|| format!("{} is not from this benchmark", path.display()))
}

/// Writes all of a file or none of it, making its folder if need be.
fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let partial = path.with_extension("partial");
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(&partial, contents))
        .and_then(|()| fs::rename(&partial, path))
        .with_context(|| format!("cannot write {}", path.display()))
}
