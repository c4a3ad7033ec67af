//! Adds the plugin to clang or hipcc.

use super::compiler::Compiler;
use super::jobs::Jobs;
use super::stand_in::pass_over;
use crate::failure::{Failure, Result};
use crate::fingerprint::fingerprint;
use crate::installation::Installation;
use crate::{plugin_path, tools};
use scratch_planner::options::Options;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

/// Runs `command`, which has no arguments yet, and whose `SCRATCH_OPTIONS` are `text`. Returns nothing if the compiler
/// is to run untouched.
pub fn run(
    clang: &Compiler,
    mut command: Command,
    mut text: OsString,
    options: &Options,
    installation: &Installation,
) -> Result<Option<u8>> {
    // A command that clang rejects gets clang's own words.
    let Ok(jobs) = Jobs::of(clang, std::path::Path::new(".")) else { return Ok(None) };
    if jobs.compilations().next().is_none() && !jobs.links_gpu_code() {
        return Ok(None);
    }
    let plugin = match fitting_plugin(&jobs, installation) {
        Ok(plugin) => plugin,
        Err(failure) => return pass_over(options, "warning", &failure.message).map(|()| None),
    };
    if let Some(limit) = jobs.ptxas_flags().max_registers {
        text.push(format!(";max-registers={limit}"));
    }
    let with_plugin = |flag: &str| OsString::from_iter([flag.as_ref(), plugin.as_os_str()]);
    // No GPU pass draws random numbers, but a compiler cache sees the seed.
    let seed = format!("-rng-seed={}", fingerprint(options, &plugin)?);
    command.arg("--start-no-unused-arguments").arg(with_plugin("-fpass-plugin=")).args(["-mllvm", &seed]);
    if jobs.links_gpu_code() {
        // nvlink would refuse the flag.
        command.arg("-Xoffload-linker-amdgcn-amd-amdhsa").arg(with_plugin("--load-pass-plugin="));
    }
    command.arg("--end-no-unused-arguments").args(&clang.arguments).env("SCRATCH_OPTIONS", text);
    tools::status(&mut command).map(Some)
}

/// In another version of LLVM the plugin would stop the build.
fn fitting_plugin(jobs: &Jobs, installation: &Installation) -> Result<PathBuf> {
    let ours = installation.llvm_for("clang's plugin")?.major_version();
    match jobs.major_version {
        Some(theirs) if theirs != ours => {
            Err(Failure::new(format!("the plugin needs LLVM {ours}, and this clang has LLVM {theirs}")))
        }
        _ => plugin_path::find(installation),
    }
}
