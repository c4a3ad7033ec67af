//! `opt -O3`, with and without the plugin.

use super::target::Target;
use super::{Cache, Verdict, stage};
use crate::{process, tools};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::Path;
use std::process::Command;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Optimised {
    /// The module, as text.
    pub ir: String,
    /// CPU time of `opt`.
    pub seconds: f64,
    /// The part of it spent in the plugin's passes, with the analyses and clean-up that they run.
    pub pass_seconds: f64,
    /// The part spent in LLVM's verifier, which is linear, and so shows what caches do to larger inputs.
    #[serde(skip)]
    pub verifier_seconds: f64,
    /// The kernels that the plugin claims have no scratch.
    pub scratch_free: Vec<String>,
    pub objects: Vec<Object>,
}

/// Where the plugin says that it put an object.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Object {
    pub function: String,
    pub name: String,
    pub bytes: String,
    pub home: String,
    pub reason: String,
}

/// Optimises text or bitcode without the plugin.
pub fn stock(module: &[u8], target: &Target, flags: &[&str], cache: &Cache) -> Result<Verdict<Optimised>> {
    cache.get_or(module, &format!("opt {:?} {flags:?}", target.flags()), || {
        optimise(opt(target).arg("-passes=default<O3>").args(flags), module)
    })
}

/// Optimises with the plugin. `options` are in `SCRATCH_OPTIONS` syntax, and may name a descriptor of their own.
pub fn with_plugin(module: &[u8], target: &Target, plugin: &Path, options: &str) -> Result<Verdict<Optimised>> {
    run_plugin("default<O3>", module, target, plugin, options)
}

/// The same in a compiler that knows that GlobalISel will follow.
pub fn for_global_isel(module: &[u8], target: &Target, plugin: &Path, options: &str) -> Result<Verdict<Optimised>> {
    optimise(opt_with_plugin(target, plugin, options).args(["-global-isel", "-passes=default<O3>,verify"]), module)
}

/// Runs the plugin's passes and no others.
pub fn plugin_alone(module: &[u8], target: &Target, plugin: &Path, options: &str) -> Result<Verdict<Optimised>> {
    run_plugin("scratch", module, target, plugin, options)
}

/// Runs any pipeline with the plugin loaded, then the verifier.
pub fn run_plugin(
    passes: &str,
    module: &[u8],
    target: &Target,
    plugin: &Path,
    options: &str,
) -> Result<Verdict<Optimised>> {
    optimise(opt_with_plugin(target, plugin, options).arg(format!("-passes={passes},verify")), module)
}

/// The most bytes that `opt` has allocated at once when it runs the plugin's passes. Resident memory would be too coarse:
/// a small input fits in what start-up has freed.
pub fn heap_peak(module: &[u8], target: &Target, plugin: &Path, options: &str) -> Result<u64> {
    let mut opt = opt_with_plugin(target, plugin, options);
    opt.args(["-passes=scratch", "-disable-output"]).env("LD_PRELOAD", "libmemusage.so");
    let printed = process::measure(&mut opt, module)?.stderr;
    let peak = printed.split_once("heap peak: ").and_then(|(_, rest)| rest.split(',').next()?.parse().ok());
    peak.with_context(|| format!("glibc's libmemusage.so gave no figure for opt: {printed}"))
}

/// Bitcode without names for values, as front ends hand it over.
pub fn stripped(module: &[u8]) -> Result<Vec<u8>> {
    let finished = process::measure(Command::new(tools::llvm("opt")).arg("-passes=strip"), module)?;
    ensure!(finished.status.success(), "opt rejects the module: {}", finished.stderr);
    Ok(finished.stdout)
}

fn opt_with_plugin(target: &Target, plugin: &Path, options: &str) -> Command {
    let own_target = options.split(';').any(|option| option.starts_with("target="));
    let descriptor = (!own_target).then(|| format!("target={}", target.name));
    let options: Vec<_> = descriptor.as_deref().into_iter().chain(options.split_terminator(';')).collect();
    let mut opt = opt(target);
    opt.env("SCRATCH_OPTIONS", options.join(";")).arg("-load-pass-plugin").arg(plugin);
    // Input that needs repair does not verify until the plugin has run.
    opt.arg("-disable-verify");
    opt
}

fn opt(target: &Target) -> Command {
    let mut opt = Command::new(tools::llvm("opt"));
    opt.args(target.flags()).arg("-S");
    opt
}

fn optimise(opt: &mut Command, module: &[u8]) -> Result<Verdict<Optimised>> {
    let folder = tempfile::tempdir()?;
    let (remarks, trace) = (folder.path().join("remarks.yaml"), folder.path().join("trace.json"));
    opt.args(["-pass-remarks-filter=^scratch$", "-pass-remarks-output"]).arg(&remarks);
    opt.args(["-time-trace", "-time-trace-granularity=50", "-time-trace-file"]).arg(&trace);
    let finished = match stage("opt", opt, module)? {
        Ok(finished) => finished,
        Err(rejection) => return Ok(Err(rejection)),
    };
    // The trace is in wall time; scaling it to CPU time takes out other load on the machine.
    let [pass_seconds, verifier_seconds] = wall_seconds(&trace, ["scratch", "verifierpass"])?
        .map(|wall| wall * finished.cpu_seconds / finished.wall_seconds);
    let mut optimised = Optimised {
        ir: String::from_utf8(finished.stdout).context("opt's output is not text")?,
        seconds: finished.cpu_seconds,
        pass_seconds,
        verifier_seconds,
        ..Optimised::default()
    };
    read_remarks(&fs::read_to_string(remarks)?, &mut optimised);
    Ok(Ok(optimised))
}

/// The time that a `-time-trace` file shows inside the passes whose names hold each text, counting nested ones once.
fn wall_seconds<const N: usize>(trace: &Path, names: [&str; N]) -> Result<[f64; N]> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Trace {
        trace_events: Vec<Event>,
    }
    #[derive(Deserialize)]
    struct Event {
        name: String,
        ts: u64,
        #[serde(default)]
        dur: u64,
    }
    let trace: Trace = serde_json::from_slice(&fs::read(trace)?).context("cannot read opt's time trace")?;
    Ok(names.map(|name| {
        let is_named = |event: &&Event| !event.name.starts_with("Total ") && event.name.to_lowercase().contains(name);
        let mut spans: Vec<_> = trace.trace_events.iter().filter(is_named).map(|e| (e.ts, e.ts + e.dur)).collect();
        spans.sort_unstable();
        let (mut microseconds, mut covered) = (0, 0);
        for (start, end) in spans {
            microseconds += end.saturating_sub(start.max(covered));
            covered = covered.max(end);
        }
        microseconds as f64 / 1e6
    }))
}

/// LLVM writes each remark as a YAML document with one `key: value` a line.
fn read_remarks(yaml: &str, optimised: &mut Optimised) {
    for remark in yaml.split("\n...\n") {
        let field = |key: &str| {
            let value =
                |line: &str| Some(unquote(line.trim_start_matches([' ', '-']).strip_prefix(key)?.strip_prefix(':')?));
            remark.lines().find_map(value).unwrap_or_default()
        };
        match field("Name").as_str() {
            "KernelSummary" if field("ScratchFree") == "true" => optimised.scratch_free.push(field("Function")),
            "Placed" | "LeftInMemory" => optimised.objects.push(Object {
                function: field("Function"),
                name: field("Object"),
                bytes: field("Bytes"),
                home: field("Home"),
                reason: field("Reason"),
            }),
            _ => {}
        }
    }
}

/// A YAML scalar's text.
fn unquote(scalar: &str) -> String {
    let scalar = scalar.trim();
    let quoted = scalar.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
    quoted.map_or_else(|| scalar.to_owned(), |text| text.replace("''", "'"))
}
