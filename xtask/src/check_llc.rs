//! Checks that whatever stock LLVM compiles still compiles with the plugin, and that the plugin's claims hold.

pub mod input;
mod judge;

use crate::compile::back_end::{Compiled, Selector};
use crate::compile::target::{self, Target};
use crate::compile::{Cache, Usage, Verdict};
use crate::process::Jobs;
use crate::setup::{self, Need};
use crate::tools::Product;
use crate::{corpus, table};
use anyhow::{Context, Result, ensure};
use input::Input;
use std::path::PathBuf;

pub use judge::{Comparison, Failure, Report, check_module, check_rewrite};

const EACH_POLICY: [&str; 3] = ["policy=off", "policy=speed", "policy=eliminate;max-block-size=128"];
/// Each differs only in a few sizes from a descriptor that is checked.
const CLOSE_RELATIVES: [&str; 9] =
    ["sm_75", "sm_86", "sm_89", "sm_90a", "sm_100", "gfx908", "gfx1030", "gfx1151", "gfx1201"];

#[derive(clap::Args, Default)]
pub struct Args {
    /// IR, bitcode, C cases, or folders of them [default: tests/cases, tests/lit and xtask/kernels]
    pub paths: Vec<PathBuf>,
    /// Check the third-party corpus
    #[arg(long)]
    pub corpus: bool,
    /// A built-in descriptor; repeat for several [default: one of each kind that fits the input]
    #[arg(long = "target", value_name = "NAME", value_parser = Target::named)]
    pub targets: Vec<Target>,
    /// The plugin's options; repeat for several [default: each policy, `eliminate` with max-block-size=128]
    #[arg(long)]
    pub options: Vec<String>,
    /// Print only the failures and the count
    #[arg(short, long)]
    pub quiet: bool,
    #[command(flatten)]
    pub jobs: Jobs,
}

pub fn run(args: Args) -> Result<()> {
    setup::install(&[Need::Build, Need::Cuda, Need::Spirv])?;
    check(&setup::product()?, args)
}

/// One input on one target, with a report for each set of options.
struct Checked<'a> {
    input: &'a Input,
    target: Target,
    reports: Vec<Report>,
}

pub fn check(product: &Product, mut args: Args) -> Result<()> {
    if args.corpus {
        args.paths.extend(corpus::build_missing(&corpus::default_folder(), &[], args.jobs)?);
    }
    if args.options.is_empty() {
        args.options = EACH_POLICY.map(str::to_owned).to_vec();
    }
    if args.targets.is_empty() {
        args.targets = target::all().filter(|target| !CLOSE_RELATIVES.contains(&target.name)).collect();
    }
    let inputs = if args.paths.is_empty() { input::of_the_tests()? } else { input::named(&args.paths)? };
    let pairs = inputs.iter().flat_map(|input| args.targets.iter().map(move |&target| (input, target)));
    let pairs: Vec<_> = pairs.filter(|(input, target)| input.fits(target)).collect();

    let cache = Cache::lasting();
    let checked = args.jobs.map("modules checked", &pairs, |&(input, target)| {
        let reports = input.module_for(&target).and_then(|module| {
            let check = |options: &String| check_module(&module, &target, &product.plugin, options, &cache);
            args.options.iter().map(check).collect()
        });
        Ok(Checked { input, target, reports: reports.with_context(|| format!("{} on {}", input.name, target.name))? })
    })?;

    if !args.quiet {
        println!("Each kernel: {}.\n\n{}", Usage::LEGEND, before_and_after(&checked, &args.options));
    }
    conclude(&checked, &args.options)
}

fn before_and_after(checked: &[Checked], options: &[String]) -> String {
    let header = ["input", "target", "kernel", "stock"].map(str::to_owned);
    let mut rows = vec![[&header, options].concat()];
    for Checked { input, target, reports } in checked {
        for (index, first) in reports[0].comparisons.iter().enumerate() {
            let afters = reports.iter().map(|report| &report.comparisons[index].after);
            let verdicts: Vec<_> = [&first.before].into_iter().chain(afters).collect();
            let compiled = verdicts.iter().find_map(|verdict| verdict.as_ref().ok());
            let mut kernels: Vec<_> = compiled.iter().flat_map(|c| c.kernels.keys().map(String::as_str)).collect();
            if kernels.is_empty() {
                kernels.push("-");
            }
            let selector = if first.selector == Selector::GlobalIsel { " GlobalISel" } else { "" };
            for kernel in kernels {
                let labels = [input.name.clone(), format!("{}{selector}", target.name), kernel.to_owned()];
                rows.push(labels.into_iter().chain(verdicts.iter().map(|verdict| cell(verdict, kernel))).collect());
            }
        }
    }
    table::render(&rows)
}

fn cell(verdict: &Verdict<Compiled>, kernel: &str) -> String {
    match verdict {
        Ok(compiled) => compiled.kernels.get(kernel).map_or("compiles".to_owned(), Usage::to_string),
        Err(rejection) => format!("{} rejects", rejection.tool),
    }
}

fn conclude(checked: &[Checked], options: &[String]) -> Result<()> {
    let (mut passed, mut failed, mut never_compiled) = (0, 0, 0);
    for Checked { input, target, reports } in checked {
        for (report, options) in reports.iter().zip(options) {
            for failure in &report.failures {
                println!("FAILED {} on {} with '{options}': {failure}", input.name, target.name);
            }
            if !report.failures.is_empty() {
                failed += 1;
            } else if report.comparisons.iter().any(|comparison| comparison.after.is_ok()) {
                passed += 1;
            } else {
                never_compiled += 1;
            }
        }
    }
    if never_compiled > 0 {
        println!("Not counted: {never_compiled} that compile neither with the plugin nor without it.");
    }
    println!("check-llc: {passed} passed, {failed} failed");
    ensure!(failed == 0, "the plugin broke a promise");
    ensure!(passed > 0, "nothing compiled for the chosen targets, so nothing was checked");
    Ok(())
}
