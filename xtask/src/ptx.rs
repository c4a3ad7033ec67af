//! Runs random programs' PTX before and after `scratch_ptx::optimize`: in an interpreter, or on a GPU.

mod arithmetic;
mod cuda_programs;
mod device;
pub mod interpreter;
mod memory;
pub mod programs;

use crate::process::Jobs;
use crate::setup::{self, Need};
use crate::tools;
use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use programs::{Batch, Compiler};
use scratch_ptx::ptxas::{Assembler, Ptxas};
use scratch_ptx::syntax::Module;
use scratch_ptx::{Optimized, Settings, optimize};
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

#[derive(clap::Parser)]
pub struct Args {
    /// How many batches of 20 programs to run
    #[arg(short = 'n', long, default_value_t = 20)]
    batches: u64,
    /// The number of the first batch, which decides its programs, compiler and options
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Only batches from this compiler [default: each in turn]
    #[arg(long, value_enum)]
    compiler: Option<Compiler>,
    /// How many sets of options to rewrite each batch with
    #[arg(long, value_name = "N", default_value_t = 3)]
    rewrites: u64,
    /// Have ptxas judge one rewrite in so many
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u64).range(1..))]
    ptxas_every: u64,
    /// Save each batch's PTX for --replay, and run nothing
    #[arg(long, value_name = "FOLDER")]
    save: Option<PathBuf>,
    /// Take the batches in this folder, and none from a compiler
    #[arg(long, value_name = "FOLDER", conflicts_with = "save")]
    replay: Option<PathBuf>,
    /// Run all threads of each block on the first NVIDIA GPU, and none in the interpreter
    #[arg(long)]
    gpu: bool,
    /// With --gpu: run the kernels under this command, such as `compute-sanitizer --report-api-errors no --error-exitcode 1`
    #[arg(long, value_name = "COMMAND", default_value = "", hide_default_value = true)]
    under: String,
    /// Runs one module's kernels in this process, so that a fault ends no other
    #[arg(long, hide = true)]
    launch: bool,
    #[command(flatten)]
    jobs: Jobs,
}

/// Counts of programs, kernels and homes.
pub type Tally = BTreeMap<String, u64>;

pub fn run(args: Args) -> Result<()> {
    if args.launch {
        return device::launch_from_standard_input();
    }
    if args.replay.is_none() && !args.gpu {
        setup::install(&[Need::Build, Need::Cuda])?;
    }
    let tally = campaign(&args)?;
    tally.iter().for_each(|(what, count)| println!("{count:>8} {what}"));
    ensure!(!tally.contains_key(FAILED), "the rewrite broke some kernels");
    ensure!(args.save.is_some() || tally.contains_key(PASSED), "no changed kernel ran");
    Ok(())
}

pub const PASSED: &str = "rewritten kernels gave the same results";
pub const FAILED: &str = "FAILED";
pub const UNRUNNABLE: &str = "kernels do not run as they are";

pub fn campaign(args: &Args) -> Result<Tally> {
    let saved = args.replay.as_ref().map(|folder| tools::files_under(folder, &["json"])).transpose()?;
    let count =
        saved.as_ref().map_or(args.batches, |saved| (saved.len() as u64).saturating_sub(args.seed).min(args.batches));
    let tallies = args.jobs.map("batches", &Vec::from_iter(args.seed..args.seed + count), |&number| {
        let batch = match &saved {
            Some(saved) => serde_json::from_slice(&fs::read(&saved[number as usize])?)?,
            None => Batch::compile(number, args.compiler)?,
        };
        let Some(folder) = &args.save else { return trial(&batch, args) };
        fs::create_dir_all(folder)?;
        fs::write(folder.join(format!("{number:06}.json")), serde_json::to_vec(&batch)?)?;
        Ok(Tally::from([("programs saved".into(), batch.programs)]))
    })?;
    let mut sum = Tally::new();
    tallies.into_iter().flatten().for_each(|(what, count)| *sum.entry(what).or_default() += count);
    Ok(sum)
}

fn trial(batch: &Batch, args: &Args) -> Result<Tally> {
    let mut tally = Tally::from([(format!("programs from {:?}", batch.compiler), batch.programs)]);
    let mut count = |what: &str| *tally.entry(what.into()).or_default() += 1;
    let results = |ptx: &str, runs: &[&programs::Run]| -> Result<Vec<Result<String, String>>> {
        if args.gpu {
            return device::results(ptx, runs, &args.under);
        }
        let program = interpreter::Program::new(Module::parse(ptx)?);
        let result = |run| program.run(run).map(|bytes| blake3::hash(&bytes).to_string());
        Ok(runs.iter().map(|run| result(run).map_err(|error| format!("{error:#}"))).collect())
    };
    let expected = results(&batch.ptx, &Vec::from_iter(&batch.runs))?;
    for fault in expected.iter().filter_map(|result| result.as_ref().err()) {
        eprintln!("batch {}, as it is: {fault}", batch.number);
        count(UNRUNNABLE);
    }
    for rewrite in batch.number * args.rewrites..(batch.number + 1) * args.rewrites {
        let (options, optimized) = rewritten(batch, rewrite, rewrite % args.ptxas_every == 0)?;
        let mut faults = optimized.warnings.clone();
        // LLVM writes some PTX that ptxas rejects.
        faults.retain(|warning| !warning.starts_with("nothing is moved"));
        let objects = optimized.report.functions.iter().flat_map(|function| &function.objects);
        objects.for_each(|object| count(&format!("objects: {}, {}", object.home.name(), object.code)));
        let (runs, expected): (Vec<_>, Vec<_>) = (batch.runs.iter().zip(&expected))
            .filter(|(run, expected)| expected.is_ok() && has_changed(&optimized, &run.kernel))
            .unzip();
        for ((run, expected), found) in runs.iter().zip(expected).zip(results(&optimized.ptx, &runs)?) {
            if found == *expected {
                count(PASSED);
            } else {
                faults.push(format!("{}: {}", run.kernel, found.err().unwrap_or("the results differ".into())));
            }
        }
        for fault in faults {
            let stem = tools::target_dir().join(format!("fuzz/ptx-{rewrite}"));
            fs::create_dir_all(stem.with_file_name(""))?;
            fs::write(stem.with_extension("before.ptx"), &batch.ptx)?;
            fs::write(stem.with_extension("after.ptx"), &optimized.ptx)?;
            eprintln!("FAILED batch {} with {options:?}, saved as {}.*: {fault}", batch.number, stem.display());
            count(FAILED);
        }
    }
    Ok(tally)
}

/// Whether the report has an object of the kernel, or of a function that it calls, out of memory.
fn has_changed(optimized: &Optimized, kernel: &str) -> bool {
    let program = kernel.split_inclusive('_').next().unwrap_or(kernel);
    let own = optimized.report.functions.iter().filter(|function| function.name.contains(program));
    own.flat_map(|function| &function.objects).any(|object| object.home.name() != "memory" && object.code != "back-end")
}

/// Draws options, and checks that a second run changes nothing.
fn rewritten(batch: &Batch, seed: u64, with_ptxas: bool) -> Result<(String, Optimized)> {
    let random = &mut Rng::with_seed(Rng::with_seed(seed).u64(..));
    let promise = format!("max-block-size={};", batch.runs.iter().map(programs::Run::threads).max().unwrap_or(1));
    let mut one_of = |choices: &[&str]| choices[random.usize(..choices.len())].to_owned();
    let options = [
        one_of(&["", "policy=eliminate;"]),
        one_of(&["", "", "home=registers;", "home=shared;", "home=shared;"]),
        one_of(&["", "", "", "shared-budget=2048;", "shared-budget=6000;", "shared-budget=16384;"]),
        one_of(&["", "", "block-size=32;", "block-size=96;"]),
        one_of(&["", &promise]),
    ]
    .concat();
    let ptxas = Ptxas::new(programs::cuda_program("ptxas"));
    let assembler = with_ptxas.then_some(&ptxas as &dyn Assembler);
    let settings = Settings {
        options: options.parse()?,
        assembler,
        embedded: random.bool(),
        advises: false,
        ..Settings::default()
    };
    let optimized = optimize(&batch.ptx, &settings).with_context(|| format!("batch {}", batch.number))?;
    let again = optimize(&optimized.ptx, &Settings { assembler: None, ..settings })?;
    ensure!(again.ptx == optimized.ptx || optimized.ptx == batch.ptx, "a second run changes batch {}", batch.number);
    Ok((options, optimized))
}
