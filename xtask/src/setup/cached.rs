//! What goes into the tools folder, and needs no root.

use crate::tools::{self, PythonTool, run};
use anyhow::{Context, Result};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

/// One release for all parts, since a newer compiler writes PTX that this `ptxas` rejects. clang's CUDA headers include
/// one of cuRAND's. PyPI has the two readers of binaries only from 13.2.
const CUDA: [&str; 3] = [
    "cuda-toolkit[nvcc,nvvm,crt,cudart,cccl,curand,nvrtc,nvjitlink,cupti]==13.0.3",
    "nvidia-cuda-cuobjdump==13.2.86",
    "nvidia-cuda-nvdisasm==13.2.86",
];
/// The toolkit allows any nvJitLink of its major version.
const JIT_LINKER: &str = "nvidia-nvjitlink==13.0.88";
/// What the Python package is built and tested with.
const FRAMEWORKS: [&str; 7] = [
    "cupy-cuda13x==14.2.0",
    "numba-cuda==0.30.4",
    "numba==0.68.1",
    "cuda-core==1.3.1",
    "cuda-bindings==13.5.*",
    "maturin==1.17.1",
    "pytest==9.2.0",
];
const POCL: [&str; 2] = ["pocl-cpu=7.1", "ocl-icd"];

/// Fills a folder that then appears whole or not at all, unless `program` is already there.
fn provide(what: &str, program: &Path, folder: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    if program.exists() {
        return Ok(());
    }
    eprintln!("Installing in {}: {what}", folder.display());
    let install = || {
        fs::create_dir_all(tools::cache_dir())?;
        let staging = tempfile::Builder::new().prefix(".installing").tempdir_in(tools::cache_dir())?;
        fill(staging.path())?;
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        anyhow::Ok(fs::rename(&staging, folder)?)
    };
    install().with_context(|| format!("cannot install {what}"))
}

pub fn cuda() -> Result<()> {
    provide("CUDA 13.0, from PyPI", &tools::cuda("nvcc"), &tools::cuda_home(), |folder| {
        let wheels = tempfile::tempdir_in(tools::cache_dir())?;
        pip_install(&[&CUDA[..], &[JIT_LINKER]].concat(), wheels.path())?;
        fs::rename(wheels.path().join("nvidia/cu13"), folder)?;
        // Wheels hold no links, and nvcc and CMake look for these.
        symlink("lib", folder.join("lib64"))?;
        for library in ["cudart", "nvrtc", "cupti"] {
            symlink(format!("lib{library}.so.13"), folder.join(format!("lib/lib{library}.so")))?;
        }
        Ok(())
    })
}

pub fn python_tool(tool: PythonTool) -> Result<()> {
    let pin = format!("{}=={}", tool.name, tool.version);
    provide(&format!("PyPI's {pin}"), &tool.program(), &tool.folder(), |folder| pip_install(&[&pin], folder))
}

pub fn frameworks() -> Result<()> {
    let folder = tools::frameworks();
    provide("CuPy, numba-cuda, maturin and pytest, from PyPI", &folder.join("bin/maturin"), &folder, |folder| {
        pip_install(&FRAMEWORKS, folder)
    })
}

fn pip_install(arguments: &[&str], folder: &Path) -> Result<()> {
    let mut pip = Command::new("python3");
    pip.args(["-m", "pip", "install", "--only-binary=:all:", "--no-compile", "--target"]).arg(folder).args(arguments);
    run(&mut pip).map(drop)
}

/// Debian's PoCL takes no SPIR-V, and its `spirv-val` rejects valid modules.
pub fn pocl() -> Result<()> {
    let prefix = tools::pocl_prefix();
    if tools::spirv_val().exists() && prefix.join("etc/OpenCL/vendors/pocl.icd").exists() {
        return Ok(());
    }
    eprintln!("Installing in {}: PoCL and spirv-val, from conda-forge's {}", prefix.display(), POCL.join(" "));
    conda_create(&prefix, &POCL).context("cannot install PoCL and spirv-val")
}

/// Returns its `llvm-config`.
pub fn other_llvm(major: u32) -> Result<PathBuf> {
    let (prefix, packages) = (tools::other_llvm_prefix(major), ["llvmdev", "clang", "clangxx", "lld"]);
    if !prefix.join("bin/ld.lld").exists() {
        eprintln!("Installing in {}: LLVM {major}, clang and lld, from conda-forge", prefix.display());
        let pins = packages.map(|package| format!("{package}={major}.1.8"));
        conda_create(&prefix, &pins.each_ref().map(String::as_str)).context("cannot install that LLVM")?;
    }
    Ok(prefix.join("bin/llvm-config"))
}

pub fn conda_create(prefix: &Path, packages: &[&str]) -> Result<()> {
    let installer = ["micromamba", "mamba", "conda"].into_iter().find_map(tools::on_path);
    let mut create = Command::new(installer.context("to reach conda-forge, install micromamba, mamba or conda")?);
    // An environment records its own path, so it cannot be made elsewhere and moved.
    if prefix.exists() {
        fs::remove_dir_all(prefix)?;
    }
    create.args(["create", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix"]).arg(prefix);
    run(create.args(packages)).map(drop)
}
