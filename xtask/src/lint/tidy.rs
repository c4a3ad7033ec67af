//! clang-tidy on the passes, and on the kernels in tests, examples and benchmarks.

use crate::process::Jobs;
use crate::tools;
use anyhow::{Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Kernels are named as their own languages name things.
const FOR_KERNELS: &str = "--checks=-readability-identifier-naming";

/// Checks these files, given from the checkout's root. Headers are checked where they are included.
pub fn check(files: &[PathBuf], jobs: Jobs) -> Result<()> {
    let include = tools::llvm_prefix().join("include").display().to_string();
    let pass_flags = ["-std=c++17", "-fno-rtti", "-fno-exceptions", "-Icpp", "-isystem", &include];
    let units: Vec<_> = files.iter().filter(|file| file.extension().is_some_and(|found| found != "h")).collect();
    let clean = jobs.map("files checked", &units, |file| {
        let mut tidy = Command::new(tools::llvm("clang-tidy"));
        tidy.current_dir(tools::root()).arg("--quiet").arg(file);
        if file.starts_with("cpp") {
            tidy.arg("--").args(pass_flags);
        } else {
            tidy.args([FOR_KERNELS, "--", "-Icpp/include", "-Ixtask/kernels"]).args(kernel_flags(file)?);
        }
        let output = tidy.output()?;
        if !output.status.success() {
            print!("{}{}", String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        }
        Ok(output.status.success())
    })?;
    let faulty = clean.iter().filter(|&&clean| !clean).count();
    ensure!(faulty == 0, "clang-tidy found faults in {faulty} of {} files", units.len());
    Ok(())
}

fn kernel_flags(file: &Path) -> Result<&'static [&'static str]> {
    let text = fs::read_to_string(tools::root().join(file))?;
    let needs_gpu = ["<gpuintrin.h>", "%amdgpu", "__builtin_amdgcn"].iter().any(|sign| text.contains(sign));
    Ok(match file.extension().and_then(|extension| extension.to_str()) {
        Some("cu") => &["--offload-device-only", "-nogpuinc", "-nogpulib", "--offload-arch=sm_90"],
        Some("hip") => &["--offload-device-only", "-nogpuinc", "-nogpulib", "--offload-arch=gfx942"],
        Some("cl") => &["-cl-std=CL2.0", "--target=amdgcn-amd-amdhsa", "-nogpulib"],
        _ if text.contains("%nvptx") => &["--target=nvptx64-nvidia-cuda", "-march=sm_90", "-nogpulib"],
        _ if needs_gpu => &["--target=amdgcn-amd-amdhsa", "-nogpulib", "-ffreestanding"],
        _ => &[],
    })
}
