//! Measures in a child process. A kernel that faults or hangs ruins its process's GPU context, but not the run.

use super::cuda::Gpu;
use super::manifest::{self, Entry, Filter, Manifest};
use super::results::{Outcome, Results};
use super::workload::Support;
use super::{assemble, measure, read_json, write};
use crate::process::Jobs;
use anyhow::{Context, Result};
use std::env;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

/// Far longer than any kernel's variants take together.
const PATIENCE: Duration = Duration::from_secs(30);

pub fn run(folder: &Path, filter: &Filter, jobs: Jobs) -> Result<Results> {
    let mut plan: Manifest =
        read_json(&folder.join(manifest::FILE)).context("expected a folder from `cargo xtask bench build`")?;
    let cases: Vec<_> = plan.entries.iter().map(|entry| &entry.case).collect();
    let variants: Vec<_> = plan.entries.iter().flat_map(|entry| &entry.builds).map(|build| &build.variant).collect();
    filter.check(&cases, &variants)?;
    plan.entries.retain(|entry| filter.keeps_case(&entry.case));
    for entry in &mut plan.entries {
        entry.builds.retain(|build| filter.keeps_variant(&build.variant));
    }

    let (gpu, arch) = Gpu::open().and_then(|gpu| Ok((gpu.name()?, gpu.architecture()?)))?;
    let work = tempfile::tempdir()?;
    let nvidia = assemble::run(&mut plan, folder, work.path(), &arch, jobs)?;
    let plan_path = work.path().join(manifest::FILE);
    write(&plan_path, serde_json::to_vec(&plan)?)?;
    let mut cases = Vec::new();
    while cases.len() < plan.entries.len() {
        collect(&plan_path, &plan.entries, &mut cases)?;
    }
    Ok(Results { gpu, tools: format!("{}, {nvidia}", plan.clang), cases })
}

/// Adds one child's outcomes, until the end or the first failure.
fn collect(plan: &Path, entries: &[Entry], outcomes: &mut Vec<Outcome>) -> Result<()> {
    let mut command = Command::new(env::current_exe()?);
    command.args(["bench", "measure"]).arg(plan).arg(outcomes.len().to_string());
    let mut child = command.stdout(Stdio::piped()).spawn().context("cannot start the measuring process")?;
    let output = BufReader::new(child.stdout.take().context("the measuring process has no output")?);
    let (sender, lines) = mpsc::channel();
    thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));

    for entry in &entries[outcomes.len()..] {
        let reply = match lines.recv_timeout(PATIENCE) {
            Ok(line) => serde_json::from_str(&line).unwrap_or(Err(line)),
            Err(mpsc::RecvTimeoutError::Timeout) => Err(format!("still running after {PATIENCE:?}")),
            Err(mpsc::RecvTimeoutError::Disconnected) => Err("the measuring process died".into()),
        };
        let broken = reply.is_err();
        let outcome = reply.unwrap_or_else(|error| Outcome { failures: vec![error], ..Outcome::new(&entry.case) });
        for failure in &outcome.failures {
            eprintln!("{}: {failure}", outcome.name);
        }
        outcomes.push(outcome);
        if broken {
            child.kill()?;
            break;
        }
    }
    child.wait()?;
    Ok(())
}

/// The child: prints a line of JSON for each entry from `first` on.
pub fn work(plan: &Path, first: usize) -> Result<()> {
    let plan: Manifest = read_json(plan)?;
    let gpu = Gpu::open()?;
    let support = Support::load(&gpu, &plan.support)?;
    for entry in plan.entries.iter().skip(first) {
        let reply = measure::run(&gpu, &support, entry).map_err(|error| format!("{error:#}"));
        println!("{}", serde_json::to_string(&reply)?);
        if reply.is_err() {
            break;
        }
    }
    Ok(())
}
