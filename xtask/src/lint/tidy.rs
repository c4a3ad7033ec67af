//! clang-tidy on the passes, and on the kernels in tests, examples and benchmarks.

use crate::process::Jobs;
use crate::tools;
use anyhow::{Result, ensure};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Kernels are named as their own languages name things.
const FOR_KERNELS: &str = "--checks=-readability-identifier-naming";

/// Checks these files, given from the checkout's root. Headers are checked where they are included.
pub fn check(files: &[PathBuf], jobs: Jobs) -> Result<()> {
    let include = tools::llvm_prefix().join("include").display().to_string();
    let pass_flags = ["-std=c++17", "-fno-rtti", "-fno-exceptions", "-Icpp", "-isystem", &include];
    let sources = files.iter().filter(|file| file.extension().is_some_and(|found| found != "h"));
    let (passes, kernels): (Vec<_>, Vec<_>) = sources.cloned().partition(|file| file.starts_with("cpp"));
    let folder = tempfile::tempdir()?;
    let units = [join_by_folder(&passes, folder.path())?, kernels].concat();
    let clean = jobs.map("files checked", &units, |file| {
        let mut tidy = Command::new(tools::usual_llvm_prefix().join("bin/clang-tidy"));
        tidy.current_dir(tools::root()).args(["--quiet", "--config-file=.clang-tidy"]).arg(file);
        if file.starts_with(&folder) {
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

/// Parsing LLVM's headers is most of the time, so each folder's files are checked as one.
fn join_by_folder(files: &[PathBuf], out: &Path) -> Result<Vec<PathBuf>> {
    let mut joined = BTreeMap::<PathBuf, String>::new();
    for file in files {
        let name = file.with_file_name("all.cpp").to_string_lossy().replace('/', "-");
        *joined.entry(out.join(name)).or_default() += &format!("#include {:?}\n", file.strip_prefix("cpp")?);
    }
    joined.iter().try_for_each(|(unit, text)| fs::write(unit, text))?;
    Ok(joined.into_keys().collect())
}

fn kernel_flags(file: &Path) -> Result<Vec<String>> {
    let text = fs::read_to_string(tools::root().join(file))?;
    let holds = |signs: &[&str]| signs.iter().any(|sign| text.contains(sign));
    let needs_gpu = holds(&["<gpuintrin.h>", "%amdgpu", "__builtin_amdgcn"]);
    let home = tools::cuda_home();
    let (toolkit, headers) = (format!("--cuda-path={}", home.display()), format!("-isystem{}/include", home.display()));
    let flags: &[&str] = match file.extension().and_then(|extension| extension.to_str()) {
        Some("cu") if holds(&["#include <cuda", "#include <cooperative"]) => {
            &[&toolkit, "-Wno-unknown-cuda-version", "--offload-host-only", "--offload-arch=sm_90"]
        }
        Some("cu") => &["--offload-device-only", "-nogpuinc", "-nogpulib", "--offload-arch=sm_90"],
        Some("hip") => &["--offload-device-only", "-nogpuinc", "-nogpulib", "--offload-arch=gfx942"],
        Some("cl") => &["-cl-std=CL2.0", "--target=amdgcn-amd-amdhsa", "-nogpulib"],
        _ if text.contains("%nvptx") => &["--target=nvptx64-nvidia-cuda", "-march=sm_90", "-nogpulib"],
        _ if needs_gpu => &["--target=amdgcn-amd-amdhsa", "-nogpulib", "-ffreestanding"],
        _ => &[&headers],
    };
    Ok(tools::WITHOUT_CUDA.iter().chain(flags).map(|flag| flag.to_string()).collect())
}
