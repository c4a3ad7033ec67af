//! `scratch tune`: build and time the planner's candidates, and write the winners to a plan.
//!
//! `search` decides what to try and what to keep, with a `contest` for each kernel and the test in `statistics`. It sees
//! the world only as a `bench`: the `live` one, behind the `journal`, or a recording in the tests.

mod bench;
mod contest;
mod journal;
mod live;
mod search;
mod statistics;
#[cfg(test)]
mod tests;

use crate::{Error, Result, at, show};
use journal::Journal;
use live::Live;
use scratch_planner::measured::PlanFile;
use search::{Conclusion, Limits};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("subject").required(true).args(["program", "time"]))]
pub struct Arguments {
    /// A shell command that compiles the kernels anew, through `scratch nvcc` or the plugin; a JIT needs none
    #[arg(long, value_name = "COMMAND")]
    build: Option<String>,
    /// A shell command that judges each run, given its output in $SCRATCH_OUTPUT and stock's in $SCRATCH_STOCK_OUTPUT
    #[arg(long, value_name = "COMMAND")]
    check: Option<String>,
    /// Tune by the last number that this shell command prints, on any GPU, in place of profiling PROGRAM
    #[arg(long, value_name = "COMMAND")]
    time: Option<String>,
    /// With --time, a larger number is better
    #[arg(long, requires = "time", conflicts_with = "program")]
    maximize: bool,
    /// Stop trying candidates in time to end within this, such as 90s or 10m
    #[arg(long, value_name = "TIME", value_parser = duration)]
    budget: Option<Duration>,
    /// A run that takes longer hangs [default: ten times stock's time, and 10s]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    timeout: Option<Duration>,
    /// The most candidates to try for each kernel
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=1000))]
    rounds: u32,
    /// The most runs of each build; more resolve smaller gains
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(3..=25))]
    runs: u32,
    /// The plan to write; its entries for other kernels and other targets stay
    #[arg(short, long, value_name = "FILE", default_value = "scratch-plan.toml")]
    output: PathBuf,
    /// Keep every measurement in this file, as lines of JSON
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// CUPTI's library [default: the CUDA toolkit's, or that of Python's nvidia-cuda-cupti]
    #[arg(long, value_name = "FILE")]
    cupti: Option<PathBuf>,
    /// The program and its arguments
    #[arg(trailing_var_arg = true, value_name = "PROGRAM")]
    program: Vec<OsString>,
}

/// A bare number is seconds.
fn duration(text: &str) -> std::result::Result<Duration, humantime::DurationError> {
    text.trim().parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text))
}

/// `replace` writes a file whole or not at all.
pub fn run(arguments: &Arguments, replace: fn(&Path, &[u8]) -> std::io::Result<()>) -> Result<()> {
    let output = &arguments.output;
    let earlier = if output.exists() { PlanFile::read(output).map_err(Error)? } else { PlanFile::default() };
    let mut live = Live::new(arguments)?;
    let mut path = output.clone().into_os_string();
    path.push(".journal");
    let path = Path::new(&path);

    let Arguments { build, check, time, maximize, runs, timeout, program, .. } = arguments;
    let options = std::env::var_os("SCRATCH_OPTIONS");
    let mut journal = Journal::open(
        &mut live,
        path,
        format!("{:?}", (build, check, time, maximize, runs, timeout, program, options)),
    )?;
    let searched = search::search(&mut journal, Limits { rounds: arguments.rounds as usize, runs: *runs as usize });
    let replayed = journal.replayed;
    if fs::metadata(path).is_ok_and(|file| file.len() == 0) {
        let _ = fs::remove_file(path);
    }
    let conclusion = searched.map_err(|error| {
        if live.was_interrupted() {
            Error("interrupted: the same command resumes. Until then, the build may hold an unproven candidate".into())
        } else {
            // Whatever the user mends, the measurements so far are in doubt.
            let _ = fs::remove_file(path);
            error
        }
    })?;

    replace(output, earlier.updated(&conclusion.plan).to_string().as_bytes()).map_err(at(output))?;
    if let Some(record) = &arguments.record {
        fs::copy(path, record).map_err(at(record))?;
    }
    fs::remove_file(path).map_err(at(path))?;
    let built = live.build(&conclusion.trial);
    drop(live);
    if replayed > 0 {
        show::tell(&format!("note: {replayed} measurements are from an interrupted run"));
    }
    conclusion.warnings.iter().for_each(|warning| show::tell(&format!("warning: {warning}")));
    show::print(&table(&conclusion, arguments))?;
    built?.map_err(|cause| Error(format!("with the plan, the program {cause}")))
}

fn table(conclusion: &Conclusion, arguments: &Arguments) -> String {
    let amount = |value: f64| match conclusion.gpu {
        Some(_) => show::duration(value),
        None => format!("{:.4}", if arguments.maximize { 1.0 / value } else { value }),
    };
    let row = |name: String, before: f64, after: f64, change: &str| {
        vec![name, amount(before), amount(after), format!("{:.2}x", before / after), change.into()]
    };
    let kernels = conclusion.kernels.iter().map(|kernel| {
        let mut row = row(show::kernel(&kernel.symbol), kernel.before, kernel.after, &kernel.change);
        if conclusion.gpu.is_none() {
            row[1..4].fill(String::new());
        }
        row
    });
    let whole =
        row("Whole program".into(), conclusion.before, conclusion.after, conclusion.gpu.as_deref().unwrap_or(""));
    let table = show::table(&["Kernel", ">Before", ">After", ">Gain", "Change"], kernels.chain([whole]));
    // A build may run the compiler in other folders.
    let plan = std::path::absolute(&arguments.output).unwrap_or_else(|_| arguments.output.clone());
    let ending = if conclusion.kernels.is_empty() { "No kernel that ran has scratch to tune. " } else { "" };
    format!(
        "{table}\n{ending}Wrote the plan. To build with it, put this in SCRATCH_OPTIONS:\nplan={}\n",
        plan.display()
    )
}
