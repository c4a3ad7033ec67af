//! Runs random programs before and after the passes, and shrinks any that the passes break.

mod device;
pub(crate) mod generate;
mod hazard;
mod launches;
pub mod platform;
mod sanitize;
pub mod second_run;
mod setting;
mod stress;
mod tally;
mod trial;

use crate::compile::target::Target;
use crate::process::Jobs;
use crate::tools::{self, Product};
use anyhow::{Result, ensure};
use setting::Setting;
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Mutex;
use trial::Trial;

pub use hazard::Hazard;
pub use tally::Tally;

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runner {
    /// The interpreter, for every GPU target
    Host,
    /// PoCL, for SPIR-V
    Pocl,
    /// The first NVIDIA GPU
    Nvidia,
}

#[derive(clap::Parser)]
pub struct Args {
    /// How many programs to run [default: 1000; with --replay, all]
    #[arg(short = 'n', long)]
    programs: Option<u64>,
    /// The number of the first program, which decides it and its target, options and passes
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Where the programs run; a device's results are held against the interpreter's
    #[arg(long, value_enum, default_value_t = Runner::Host)]
    on: Runner,
    /// A built-in descriptor; repeat for several [default: each that suits --on]
    #[arg(long = "target", value_name = "NAME", value_parser = Target::named)]
    targets: Vec<Target>,
    /// Also send one program in so many through check-llc, and ten times as many of those amid a hazard; 0 sends none
    #[arg(long, value_name = "N", default_value_t = 100)]
    llc_every: u64,
    /// Put every program amid this hazard [default: one batch in four, amid each in turn]
    #[arg(long, value_enum, conflicts_with_all = ["on", "stress"])]
    hazard: Option<Hazard>,
    /// Fail a program whose back end takes this much more CPU time than stock's
    #[arg(long, value_name = "SECONDS")]
    most_extra_seconds: Option<f64>,
    /// Programs to a batch, which shares a target and options; smaller batches vary those more, and run slower
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u64).range(1..))]
    batch: u64,
    /// Take the programs from llvm-stress, and only compile them
    #[arg(long, conflicts_with = "on")]
    stress: bool,
    /// Build the C++ with AddressSanitizer and UBSan, and use that
    #[arg(long, conflicts_with = "on")]
    sanitize: bool,
    /// With `--on nvidia`: save the kernels for --replay instead of running them
    #[arg(long, value_name = "FOLDER")]
    save: Option<PathBuf>,
    /// Run saved kernels on this machine's GPU, which needs no LLVM
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["on", "save", "stress", "sanitize"])]
    replay: Option<PathBuf>,
    /// Run a device's kernels under this command, such as compute-sanitizer
    #[arg(long, value_name = "COMMAND", default_value = "", hide_default_value = true)]
    under: String,
    /// Also fail on programs that go wrong when nothing is promoted, as through a fault of LLVM's
    #[arg(long)]
    strict: bool,
    /// Save failures as they are [default: shrink the first of each kind]
    #[arg(long)]
    no_shrink: bool,
    /// Where failures are saved [default: target/fuzz]
    #[arg(long, value_name = "FOLDER")]
    failures: Option<PathBuf>,
    /// Stop after this many failures
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..))]
    max_failures: u64,
    /// Runs one module's kernels in this process, so that a fault ends no other
    #[arg(long, hide = true)]
    launch: Option<PathBuf>,
    #[command(flatten)]
    jobs: Jobs,
}

pub fn run(args: Args) -> Result<()> {
    if let Some(image) = &args.launch {
        return device::launch_from_standard_input(image);
    }
    if let Some(folder) = &args.replay {
        return device::replay(folder, &args);
    }
    if args.sanitize && !sanitize::is_active() {
        return sanitize::build_and_rerun();
    }
    let tally = campaign(&crate::setup::product()?, &args)?;
    print!("{tally}");
    // Amid some hazards it is right that nothing moves.
    if args.hazard.is_some() && tally.failures == 0 && tally.passed > 0 { Ok(()) } else { tally.conclude() }
}

/// What the batches of one run share.
struct Campaign<'a> {
    product: &'a Product,
    args: &'a Args,
    tally: Mutex<Tally>,
    /// Only the first failure of each kind is shrunk.
    kinds_seen: Mutex<BTreeSet<String>>,
}

pub fn campaign(product: &Product, args: &Args) -> Result<Tally> {
    ensure!(args.save.is_none() || args.on == Runner::Nvidia, "--save needs `--on nvidia`");
    let targets = setting::targets(&args.targets, args.on)?;
    let campaign = Campaign { product, args, tally: Mutex::default(), kinds_seen: Mutex::default() };
    let size = args.batch;
    let end = args.seed.saturating_add(args.programs.unwrap_or(1000));
    let batches: Vec<u64> = (args.seed / size..end.div_ceil(size)).collect();
    args.jobs.map(&format!("batches of {size} programs"), &batches, |&batch| {
        if campaign.has_failed_enough() {
            return Ok(());
        }
        let seeds: Range<u64> = (batch * size).max(args.seed)..(batch * size).saturating_add(size).min(end);
        let setting = Setting::draw(batch, &targets, args)?;
        Trial { campaign: &campaign, setting: &setting }.run(seeds)
    })?;
    Ok(campaign.count(std::mem::take))
}

impl Campaign<'_> {
    fn count<T>(&self, change: impl FnOnce(&mut Tally) -> T) -> T {
        change(&mut self.tally.lock().expect("nothing panics while holding the lock"))
    }

    fn has_failed_enough(&self) -> bool {
        self.count(|tally| tally.failures) >= self.args.max_failures
    }

    fn is_new_kind(&self, kind: String) -> bool {
        self.kinds_seen.lock().expect("nothing panics while holding the lock").insert(kind)
    }

    fn failure_folder(&self) -> PathBuf {
        self.args.failures.clone().unwrap_or_else(|| tools::target_dir().join("fuzz"))
    }
}
