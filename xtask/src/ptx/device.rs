//! Runs kernels on an NVIDIA GPU, in a process of their own, since a fault spoils CUDA's.

use super::programs::Run;
use crate::bench::cuda::{Argument, Gpu, Shape};
use crate::process;
use anyhow::{Context, Result};
use std::ffi::OsString;
use std::process::Command;
use std::time::Duration;
use std::{env, io, thread};

/// Far longer than any module takes, even under a sanitizer.
const PATIENCE: Duration = Duration::from_secs(60);
const RESULT: &str = "result ";

/// For each run, a hash of its output or what went wrong. `under` is a command such as `compute-sanitizer`.
pub fn results(ptx: &str, runs: &[&Run], under: &str) -> Result<Vec<Result<String, String>>> {
    if runs.is_empty() {
        return Ok(Vec::new());
    }
    let wrapper = shlex::split(under).context("the command after --under has an open quote")?;
    let mut words = wrapper.into_iter().map(OsString::from).chain([env::current_exe()?.into()]);
    let mut command = Command::new(words.next().unwrap_or_default());
    let finished =
        process::measure(command.args(words).args(["fuzz-ptx", "--launch"]), &serde_json::to_vec(&(ptx, runs))?)?;
    let printed = String::from_utf8_lossy(&finished.stdout);
    let mut found: Vec<_> =
        printed.lines().filter_map(|line| Some(Ok(line.strip_prefix(RESULT)?.to_owned()))).collect();
    if !finished.status.success() {
        let said = finished.stderr.lines().chain(printed.lines().filter(|line| !line.starts_with(RESULT)));
        let fault = Err(Vec::from_iter(said.take(6)).join("\n"));
        // A module that does not load, or a sanitizer that complains at the end, does not say which kernel is at fault.
        if fault.as_ref().is_err_and(|said: &String| said.contains("cannot load")) || found.len() == runs.len() {
            return Ok(vec![fault; runs.len()]);
        }
        found.push(fault);
        found.extend(results(ptx, &runs[found.len()..], under)?);
    }
    Ok(found)
}

pub fn launch_from_standard_input() -> Result<()> {
    thread::spawn(|| {
        thread::sleep(PATIENCE);
        eprintln!("the kernel does not finish");
        std::process::exit(1);
    });
    let (ptx, runs): (String, Vec<Run>) = serde_json::from_str(&io::read_to_string(io::stdin())?)?;
    let gpu = Gpu::open()?;
    let module = gpu.load(ptx.as_bytes()).context("cannot load the module")?;
    for run in runs {
        let (input, output, values) = (gpu.upload(&run.buffer(0))?, gpu.upload(&run.buffer(1))?, run.values());
        let mut arguments = vec![Argument::Buffer(&input), Argument::Buffer(&output)];
        arguments.extend(values.iter().map(|bytes| Argument::Bytes(bytes)));
        gpu.launch(&module.kernel(&run.kernel)?, Shape { grid: [1; 3], block: run.block }, &arguments)?;
        println!("{RESULT}{}", blake3::hash(&gpu.download(&output)?));
    }
    Ok(())
}
