//! Finds and runs other programs.

use crate::failure::{Failure, Result};
use crate::installation::Installation;
use scratch_planner::text::shortened;
use std::env;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

/// A program of NVIDIA's: the one on `PATH`, else the CUDA toolkit's, else the one that pip has put beside the wheel,
/// else the one that the project's set-up installs.
pub fn cuda(name: &str, installation: &Installation) -> Option<PathBuf> {
    let toolkits = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(env::var_os).map(PathBuf::from);
    let packaged = installation.code.ancestors().nth(2).map(|packages| packages.join("nvidia/cu13"));
    let own = env::home_dir().map(|home| home.join(".cache/gpu-scratch/tools/cuda-13.0"));
    let mut toolkits = toolkits.chain(["/usr/local/cuda".into()]).chain(packaged).chain(own);
    which::which(name).ok().or_else(|| toolkits.find_map(|toolkit| which::which(toolkit.join("bin").join(name)).ok()))
}

/// The program that `--ptxas` names, else the one at hand.
pub fn ptxas(named: Option<&Path>, installation: &Installation) -> Result<Option<PathBuf>> {
    let Some(named) = named else { return Ok(cuda("ptxas", installation)) };
    which::which(named).map(Some).map_err(|_| Failure::usage(format!("--ptxas: {} is not a program", named.display())))
}

/// A program of LLVM's: of our own version, else ROCm's, else the one on `PATH`.
pub fn llvm(name: &str, installation: &Installation) -> Result<PathBuf> {
    let versioned = installation.llvm.map(|llvm| format!("{name}-{}", llvm.major_version()).into());
    let rocm = PathBuf::from(env::var_os("ROCM_PATH").unwrap_or("/opt/rocm".into())).join("llvm/bin").join(name);
    let found = versioned.into_iter().chain([rocm, name.into()]).find_map(|path| which::which(path).ok());
    found.ok_or_else(|| Failure::new(format!("{name} is needed and was not found; it comes with LLVM and with ROCm")))
}

pub fn cannot_run(command: &Command, error: &std::io::Error) -> Failure {
    Failure::new(format!("cannot run {}: {error}", command.get_program().display()))
}

/// Runs `command` to its end. A failure carries the start of what it said.
pub fn run(command: &mut Command) -> Result<Output> {
    let output = command.stdin(Stdio::null()).output().map_err(|error| cannot_run(command, &error))?;
    if output.status.success() {
        return Ok(output);
    }
    let (program, said) = (command.get_program().display(), String::from_utf8_lossy(&output.stderr));
    Err(Failure::new(format!("{program} failed ({}): {}", output.status, shortened(said.trim(), 1000))))
}

/// What `command` makes of `input`, given as a file and followed by `-o` and another.
pub fn convert(command: &mut Command, name: &str, input: &[u8]) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let (from, to) = (folder.path().join(name), folder.path().join("output"));
    std::fs::write(&from, input)?;
    run(command.arg(from).arg("-o").arg(&to))?;
    Ok(std::fs::read(to)?)
}

/// Runs `command` in the user's sight. Returns its exit status, which for a signal is as a shell gives it.
pub fn status(command: &mut Command) -> Result<u8> {
    let status = command.status().map_err(|error| cannot_run(command, &error))?;
    Ok(status.code().or(status.signal().map(|signal| 128 + signal)).map_or(1, |code| code as u8))
}

/// Becomes `command`. Returns only if that fails.
pub fn exec(command: &mut Command) -> Failure {
    let error = command.exec();
    cannot_run(command, &error)
}
