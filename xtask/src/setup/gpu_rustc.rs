//! Sets up [`tools::gpu_rustc`]: a `rustc` on LLVM 22, with `core` built for NVPTX and unstable flags allowed.

use super::cached::conda_create;
use crate::tools::{self, run};
use anyhow::{Context, Result};
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

/// A release on LLVM 22.
const RELEASE: &str = "1.95.0";
const TARGET: &str = "nvptx64-nvidia-cuda";
/// `no_std` crates depend on one of this name. The kernels here call nothing in it.
const BUILTINS: &str = "#![feature(compiler_builtins)]\n#![compiler_builtins]\n#![no_std]\n";

pub fn install() -> Result<()> {
    let wrapper = tools::gpu_rustc();
    if wrapper.exists() {
        return Ok(());
    }
    eprintln!("Installing as {}: rustc with core built for NVPTX, from conda-forge", wrapper.display());
    build(&wrapper).context("cannot set up rustc for GPUs")
}

fn build(wrapper: &Path) -> Result<()> {
    let (prefix, sysroot) = (wrapper.with_file_name("conda"), wrapper.with_file_name("sysroot"));
    let (source, compiler) = (format!("rust-src={RELEASE}"), format!("rust={RELEASE}"));
    let own = own_sysroot();
    conda_create(&prefix, &[source.as_str(), &compiler][..if own.is_some() { 1 } else { 2 }])?;
    let home = own.unwrap_or_else(|| prefix.clone());
    let rustc = home.join("bin/rustc");

    let _ = fs::remove_dir_all(&sysroot);
    let libraries = sysroot.join("lib/rustlib").join(TARGET).join("lib");
    fs::create_dir_all(&libraries)?;
    let host = String::from_utf8(run(Command::new(&rustc).arg("--print=host-tuple"))?.stdout)?;
    symlink(home.join("lib/rustlib").join(host.trim()), sysroot.join("lib/rustlib").join(host.trim()))?;
    symlink(prefix.join("lib/rustlib/src"), sysroot.join("lib/rustlib/src"))?;
    fs::write(sysroot.join("builtins.rs"), BUILTINS)?;
    for (name, root) in [("core", "lib/rustlib/src/rust/library/core/src/lib.rs"), ("compiler_builtins", "builtins.rs")]
    {
        let mut build = Command::new(&rustc);
        build.env("RUSTC_BOOTSTRAP", "1").arg("--sysroot").arg(&sysroot).arg("--out-dir").arg(&libraries);
        build.args(["--crate-name", name, "--target", TARGET, "--crate-type=rlib", "--edition=2024", "-O"]);
        run(build.args(["--cap-lints=allow", "-Zforce-unstable-if-unmarked"]).arg(sysroot.join(root)))?;
    }

    let [rustc, sysroot] = [&rustc, &sysroot].map(|path| path.to_str().context("the path is not UTF-8"));
    let command = shlex::try_join([rustc?, "--sysroot", sysroot?])?;
    fs::write(wrapper, format!("#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec {command} \"$@\"\n"))?;
    Ok(fs::set_permissions(wrapper, Permissions::from_mode(0o755))?)
}

/// Where the `rustc` on `PATH` is installed, if it is the right release.
fn own_sysroot() -> Option<PathBuf> {
    let ask = |flag| String::from_utf8(run(Command::new("rustc").arg(flag)).ok()?.stdout).ok();
    ask("-vV").filter(|version| {
        version.contains(&format!("release: {RELEASE}\n")) && version.contains("LLVM version: 22.")
    })?;
    Some(ask("--print=sysroot")?.trim().into())
}
