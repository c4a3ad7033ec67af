//! Finds and runs the programs that the tasks drive.

use anyhow::{Context, Result, bail};
use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// The checkout.
pub fn root() -> PathBuf {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask).to_owned()
}

/// Cargo's output folder.
pub fn target_dir() -> PathBuf {
    env::var_os("CARGO_TARGET_DIR").map_or_else(|| root().join("target"), PathBuf::from)
}

/// Where downloaded tools and the corpus live, shared by all checkouts.
pub fn cache_dir() -> PathBuf {
    env::var_os("SCRATCH_TOOLS").map_or_else(
        || env::home_dir().unwrap_or_else(target_dir).join(".cache/gpu-scratch/tools"),
        PathBuf::from,
    )
}

/// An LLVM 22 program such as `opt` or `clang`.
pub fn llvm(name: &str) -> PathBuf {
    let prefix = env::var_os("LLVM_SYS_221_PREFIX").unwrap_or_else(|| "/usr/lib/llvm-22".into());
    Path::new(&prefix).join("bin").join(name)
}

pub fn ptxas() -> PathBuf {
    cache_dir().join("cuda/nvidia/cu13/bin/ptxas")
}

/// The conda environment that holds PoCL, its OpenCL loader and `spirv-val`.
pub fn pocl_prefix() -> PathBuf {
    cache_dir().join("pocl")
}

/// The built plugin and driver.
pub struct Product {
    pub plugin: PathBuf,
    pub driver: PathBuf,
}

impl Product {
    /// Builds the product, unless `SCRATCH_BUILD_DIR` names a folder that already holds it.
    pub fn build() -> Result<Self> {
        if let Some(folder) = env::var_os("SCRATCH_BUILD_DIR") {
            return Ok(Self::in_folder(Path::new(&folder)));
        }
        let status = Command::new("cargo").args(["build", "--release"]).current_dir(root()).status();
        if !status.context("cannot run cargo")?.success() {
            bail!("the build failed");
        }
        Ok(Self::in_folder(&target_dir().join("release")))
    }

    pub fn in_folder(folder: &Path) -> Self {
        Self { plugin: folder.join("libscratch.so"), driver: folder.join("scratch") }
    }
}

/// Runs a command to its end; a failure carries its standard error.
pub fn run(command: &mut Command) -> Result<Output> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    if !output.status.success() {
        bail!("{program} failed ({}):\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    }
    Ok(output)
}
