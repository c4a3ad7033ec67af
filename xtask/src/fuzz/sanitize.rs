//! Runs the fuzzer on a plugin whose C++ is built with AddressSanitizer and UBSan.

use crate::tools;
use anyhow::{Context, Result, ensure};
use std::env;
use std::path::Path;
use std::process::Command;

const MARKER: &str = "SCRATCH_FUZZ_SANITIZED";
/// GCC has its sanitizers' run times as shared libraries everywhere, and a stock `opt` must preload them.
const COMPILER: &str = "g++";
const FLAGS: &str = "-O1 -g1 -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all";
/// LLVM's allocators poison memory in their inline halves, and the stock library's halves do not undo it. LLVM's tools
/// leak at exit on purpose.
const ASAN_OPTIONS: &str = "allow_user_poisoning=0:detect_leaks=0";

pub fn is_active() -> bool {
    env::var_os(MARKER).is_some()
}

/// Builds the plugin in a folder of its own, and runs this command again with the sanitizers preloaded.
pub fn build_and_rerun() -> Result<()> {
    let folder = tools::target_dir().join("sanitize");
    let mut cargo = Command::new("cargo");
    cargo
        .args(["rustc", "--lib", "--no-default-features", "--crate-type=cdylib", "--target-dir"])
        .arg(&folder)
        .current_dir(tools::root());
    let built = cargo.env("CXX", COMPILER).env("CXXFLAGS", FLAGS).status().context("cannot run cargo")?;
    ensure!(built.success(), "the build failed");
    let libraries = [run_time("libasan.so")?, run_time("libubsan.so")?];
    let mut again = Command::new(env::current_exe()?);
    again.args(env::args_os().skip(1)).env(MARKER, "1").env("SCRATCH_BUILD_DIR", folder.join("debug"));
    let status = again.env("LD_PRELOAD", libraries.join(":")).env("ASAN_OPTIONS", ASAN_OPTIONS).status()?;
    ensure!(status.success(), "the run under the sanitizers failed");
    Ok(())
}

fn run_time(library: &str) -> Result<String> {
    let found = tools::run(Command::new(COMPILER).arg(format!("-print-file-name={library}")))?;
    let path = String::from_utf8(found.stdout)?.trim().to_owned();
    ensure!(Path::new(&path).is_absolute(), "{COMPILER} has no {library}");
    Ok(path)
}
