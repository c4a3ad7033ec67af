//! The target, descriptor, options and passes that a batch of programs shares.

use super::generate::Rules;
use super::hazard::Hazard;
use super::platform::Platform;
use super::{Args, Runner};
use crate::compile::target::{self, Family, Target};
use anyhow::{Result, ensure};
use clap::ValueEnum;
use fastrand::Rng;
use std::io::Write;
use tempfile::NamedTempFile;

#[derive(Clone, Copy)]
pub struct Pipeline {
    pub passes: &'static str,
    /// What must then change nothing.
    pub again: &'static str,
}

const fn pipeline(passes: &'static str) -> Pipeline {
    Pipeline { passes, again: "scratch" }
}

/// With their weights. Unoptimised input has the most variety; optimised input is what users have.
const PIPELINES: [(u32, Pipeline); 6] = [
    (55, pipeline("scratch")),
    (
        25,
        pipeline("scratch-repair,always-inline,function(sroa,early-cse,instcombine<no-verify-fixpoint>),scratch-place"),
    ),
    (6, pipeline("debugify,scratch")),
    (8, pipeline("default<O3>")),
    (3, pipeline("default<O1>")),
    (3, Pipeline { passes: "default<O0>", again: "default<O0>" }),
];

/// Out to the VGPR address space and back.
const ROUND_TRIP: Pipeline = Pipeline { passes: "scratch,scratch-lower-vgpr", again: "scratch-lower-vgpr" };

/// The keys that a batch's descriptor may set, each with the values to choose from.
const OVERRIDES: [(&str, &[&str]); 13] = [
    ("registers.per-thread", &["24", "48", "512"]),
    ("registers.per-function", &["0", "20", "256"]),
    ("registers.vector-words", &["[]", "[4]", "[2, 4, 8, 16]"]),
    ("launch.likely-block-sizes", &["[]", "[32]", "[64, 96]"]),
    ("costs.select", &["0.01", "50.0"]),
    ("costs.cache-line", &["0.1", "100.0"]),
    ("costs.least-gain", &["1.0"]),
    ("costs.most-growth", &["50", "1000"]),
    ("costs.batch-size", &["0", "100", "2000"]),
    ("shared.per-block", &["1024", "6000"]),
    ("shared.banks", &["16", "64"]),
    ("shared.split-objects", &["true", "false"]),
    ("tuning.turns-grid", &["0", "200"]),
];

pub struct Setting {
    pub target: Target,
    /// In `SCRATCH_OPTIONS` syntax, without the target.
    pub options: String,
    /// What the descriptor changes in the built-in one, as TOML.
    pub overrides: Vec<String>,
    pub pipeline: Pipeline,
    pub rules: Rules,
    descriptor: NamedTempFile,
}

/// The targets asked for, else all that suit the runner.
pub fn targets(chosen: &[Target], runner: Runner) -> Result<Vec<Target>> {
    let suits = |target: &Target| match runner {
        Runner::Host => target.family != Family::Host,
        Runner::Pocl => target.family == Family::Spirv,
        Runner::Nvidia => target.family == Family::Nvptx,
    };
    for target in chosen {
        ensure!(suits(target), "programs for {} cannot run there", target.name);
    }
    Ok(if chosen.is_empty() { target::all().filter(suits).collect() } else { chosen.to_vec() })
}

/// One batch in four of those for the interpreter has a hazard, each in its turn.
fn hazard(batch: u64, targets: &[Target], args: &Args) -> Option<Hazard> {
    let all = Hazard::value_variants();
    let next = all[(batch / 4) as usize % all.len()];
    let is_due = batch % 4 == 3 && args.on == Runner::Host && !args.stress;
    args.hazard.or((is_due && targets.iter().any(|target| next.suits(target))).then_some(next))
}

fn weighted<T: Copy>(random: &mut Rng, choices: &[(u32, T)]) -> T {
    let tickets: Vec<T> = choices.iter().flat_map(|&(weight, choice)| (0..weight).map(move |_| choice)).collect();
    tickets[random.usize(..tickets.len())]
}

impl Setting {
    pub fn draw(batch: u64, targets: &[Target], args: &Args) -> Result<Self> {
        let (hazard, on_device) = (hazard(batch, targets, args), args.on != Runner::Host);
        let targets: Vec<_> = targets.iter().filter(|target| hazard.is_none_or(|it| it.suits(target))).collect();
        ensure!(!targets.is_empty(), "that hazard does not arise on these targets");
        let random = &mut Rng::with_seed(Rng::with_seed(!batch).u64(..));
        let target = *targets[random.usize(..targets.len())];
        let promise = weighted(random, &[(6, None), (1, Some(32)), (1, Some(100)), (2, Some(128)), (1, Some(256))]);
        let budget = weighted(random, &[(8, None), (1, Some(0)), (1, Some(2048)), (1, Some(16384))]);
        let policy = weighted(random, &[(1, "speed"), (2, "eliminate")]);
        let home = weighted(random, &[(8, None), (5, Some("registers")), (6, Some("shared"))]);
        let mut options = vec![
            Some(format!("policy={policy}")),
            home.map(|home| format!("home={home}")),
            promise.map(|size| format!("max-block-size={size}")),
            budget.map(|bytes| format!("shared-budget={bytes}")),
        ];
        let mut pipeline = weighted(random, &PIPELINES);
        let mut overrides: Vec<_> = (OVERRIDES.iter())
            .filter(|(key, _)| target.family != Family::Spirv || !key.starts_with("shared."))
            .filter_map(|(key, values)| {
                let value = values[random.usize(..values.len())];
                (random.u32(0..6) == 0).then(|| format!("{key} = {value}"))
            })
            .collect();
        let simple_accesses = target.family == Family::Amdgpu && random.u32(0..8) == 0;
        let hint = weighted(random, &[(9, None), (1, Some(32)), (1, Some(128)), (1, Some(256))]);
        options.push(
            hint.filter(|size| promise.is_none_or(|most| *size <= most)).map(|size| format!("block-size={size}")),
        );
        if hazard == Some(Hazard::RegisterLimit) {
            options.push(Some(format!("max-registers={}", weighted(random, &[(2, 32), (1, 40), (1, 56), (1, 96)]))));
        }
        if simple_accesses {
            // A plain vector would be preferred, and under a tight budget the lowering may rightly refuse.
            overrides = vec!["registers.vgpr-space = true".into(), "registers.vector-words = []".into()];
            pipeline = ROUND_TRIP;
        }
        let mut descriptor = NamedTempFile::with_suffix(".toml")?;
        writeln!(descriptor, "format = 1\nname = \"fuzz\"\nextends = \"{}\"\n{}", target.name, overrides.join("\n"))?;
        Ok(Self {
            target,
            options: options.into_iter().flatten().collect::<Vec<_>>().join(";"),
            overrides,
            pipeline,
            rules: Rules {
                platform: Platform::of(&target),
                largest_block: promise.unwrap_or(1024),
                on_device,
                simple_accesses,
                hazard,
            },
            descriptor,
        })
    }

    /// The options, with the batch's own descriptor.
    pub fn full_options(&self) -> String {
        format!("target={};{}", self.descriptor.path().display(), self.options)
    }

    /// The same target, with nothing promoted.
    pub fn repair_only(&self) -> String {
        format!("target={};policy=off", self.descriptor.path().display())
    }

    /// Comment lines that say how to compile a program of this batch.
    pub fn describe(&self) -> String {
        let overrides: String = self.overrides.iter().map(|line| format!("; Descriptor: {line}\n")).collect();
        let (name, passes) = (self.target.name, self.pipeline.passes);
        format!("; Options: target={name};{}\n{overrides}; Passes: {passes}\n", self.options)
    }
}
