//! Finds and runs the programs that the tasks drive.

use anyhow::{Context, Result, bail, ensure};
use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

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
    let named = env::var_os("SCRATCH_TOOLS").and_then(|folder| std::path::absolute(folder).ok());
    named.unwrap_or_else(|| env::home_dir().unwrap_or_else(target_dir).join(".cache/gpu-scratch/tools"))
}

pub const LLVM_PREFIX_VARIABLE: &str = "LLVM_SYS_221_PREFIX";

/// Where LLVM 22 is: the prefix named, else that of an `llvm-config` on `PATH`, else where Debian puts it.
pub fn usual_llvm_prefix() -> PathBuf {
    static ON_PATH: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        ["llvm-config-22", "llvm-config"].into_iter().find_map(|program| {
            let answer =
                String::from_utf8(run(Command::new(program).args(["--version", "--prefix"])).ok()?.stdout).ok()?;
            answer.strip_prefix("22.")?.lines().nth(1).map(PathBuf::from)
        })
    });
    let named = env::var_os(LLVM_PREFIX_VARIABLE).map(PathBuf::from);
    named.or_else(|| ON_PATH.clone()).unwrap_or_else(|| "/usr/lib/llvm-22".into())
}

/// Where the LLVM is that the product is built for: the one that `LLVM_CONFIG` names, else LLVM 22.
pub fn llvm_prefix() -> PathBuf {
    static NAMED: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        let answer = run(Command::new(env::var_os("LLVM_CONFIG")?).arg("--prefix")).ok()?.stdout;
        Some(String::from_utf8(answer).ok()?.trim_end().into())
    });
    NAMED.clone().unwrap_or_else(usual_llvm_prefix)
}

/// The major version of [`llvm_prefix`].
pub fn llvm_major() -> Result<u32> {
    let version = String::from_utf8(run(Command::new(llvm("llvm-config")).arg("--version"))?.stdout)?;
    Ok(version.split('.').next().unwrap_or_default().parse()?)
}

/// Where set-up puts an LLVM other than 22.
pub fn other_llvm_prefix(major: u32) -> PathBuf {
    cache_dir().join(format!("llvm-{major}"))
}

/// One of that LLVM's programs, such as `opt` or `clang`.
pub fn llvm(name: &str) -> PathBuf {
    llvm_prefix().join("bin").join(name)
}

/// LLVM 22, which reads the IR of the older ones too.
pub fn llvm_library() -> PathBuf {
    let [fedora, usual] = ["lib64", "lib"].map(|folder| usual_llvm_prefix().join(folder).join("libLLVM-22.so"));
    if fedora.exists() { fedora } else { usual }
}

/// A program from PyPI, in a folder of its own.
#[derive(Clone, Copy)]
pub struct PythonTool {
    pub name: &'static str,
    pub version: &'static str,
}

/// Debian 12's cannot identify clang with CUDA 13, which has none of the processors that it tries.
pub const CMAKE: PythonTool = PythonTool { name: "cmake", version: "4.5.2" };
pub const LIT: PythonTool = PythonTool { name: "lit", version: "18.1.8" };
pub const MYPY: PythonTool = PythonTool { name: "mypy", version: "2.5.0" };
pub const RUFF: PythonTool = PythonTool { name: "ruff", version: "0.17.8" };

impl PythonTool {
    pub fn folder(self) -> PathBuf {
        cache_dir().join(format!("{}-{}", self.name, self.version))
    }

    pub fn program(self) -> PathBuf {
        self.folder().join("bin").join(self.name)
    }

    pub fn command(self) -> Command {
        let mut command = Command::new(self.program());
        command.env("PYTHONPATH", self.folder());
        command
    }
}

/// The lit beside `opt`: Debian's `lit`, or a build tree's `llvm-lit`.
pub fn system_lit() -> Option<PathBuf> {
    ["bin/lit", "bin/llvm-lit"].map(|name| usual_llvm_prefix().join(name)).into_iter().find(|path| path.is_file())
}

/// LLVM's test runner.
pub fn lit() -> Result<Command> {
    let from_pypi = || LIT.program().exists().then(|| LIT.command());
    system_lit().map(Command::new).or_else(from_pypi).context("lit is missing: run `cargo xtask test`")
}

/// Cargo in the checkout, set to use the same LLVM as the tasks.
pub fn cargo() -> Result<Command> {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(root());
    // bindgen looks for libclang only in the usual places.
    if let (Some(_), None) = (env::var_os(LLVM_PREFIX_VARIABLE), env::var_os("LIBCLANG_PATH")) {
        let folder = run(Command::new(usual_llvm_prefix().join("bin/llvm-config")).arg("--libdir"))?.stdout;
        cargo.env("LIBCLANG_PATH", String::from_utf8(folder)?.trim_end());
    }
    // `cargo run` describes this package in variables that build scripts watch, which would have them run again.
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            cargo.env_remove(name);
        }
    }
    Ok(cargo)
}

/// The first program of that name on `PATH`.
pub fn on_path(name: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(name)).find(|path| path.is_file())
}

/// `PATH` with LLVM, CUDA's programs and `spirv-val` ahead of any other versions.
pub fn search_path() -> Result<OsString> {
    let ours = [llvm_prefix(), usual_llvm_prefix(), cuda_home(), pocl_prefix()].map(|prefix| prefix.join("bin"));
    let inherited = env::var_os("PATH").unwrap_or_default();
    Ok(env::join_paths(ours.into_iter().chain(env::split_paths(&inherited)))?)
}

/// Keeps clang from a toolkit that happens to be installed, whose version would change the code.
pub const WITHOUT_CUDA: [&str; 3] =
    ["--start-no-unused-arguments", "--cuda-path=/nonexistent", "--end-no-unused-arguments"];

/// A clang that sees no CUDA toolkit, unless a later `--cuda-path` names one.
pub fn clang() -> Command {
    let mut clang = Command::new(llvm("clang"));
    clang.args(WITHOUT_CUDA);
    clang
}

/// The pinned CUDA toolkit, laid out as NVIDIA's installer does: `bin`, `include`, `lib64` and `nvvm`.
/// NVRTC, nvJitLink and CUPTI are in `include` and `lib64`.
pub fn cuda_home() -> PathBuf {
    cache_dir().join("cuda-13.0")
}

/// One of the toolkit's programs, such as `nvcc`, `ptxas`, `nvlink` or `cuobjdump`.
pub fn cuda(name: &str) -> PathBuf {
    cuda_home().join("bin").join(name)
}

pub fn ptxas() -> PathBuf {
    cuda("ptxas")
}

pub fn libdevice() -> PathBuf {
    cuda_home().join("nvvm/libdevice/libdevice.10.bc")
}

/// A folder of Python packages: CuPy, numba-cuda, maturin and pytest.
pub fn frameworks() -> PathBuf {
    cache_dir().join("python-frameworks")
}

pub fn spirv_val() -> PathBuf {
    pocl_prefix().join("bin/spirv-val")
}

/// The conda environment that holds PoCL, its OpenCL loader and `spirv-val`.
pub fn pocl_prefix() -> PathBuf {
    cache_dir().join("pocl")
}

/// A `rustc` with the source of `core`, which it can build for GPUs.
pub fn gpu_rustc() -> PathBuf {
    cache_dir().join("rust/rustc")
}

/// The built plugin and driver.
pub struct Product {
    pub plugin: PathBuf,
    pub driver: PathBuf,
}

impl Product {
    /// The product that `cargo test` has just built, given `env!("CARGO_BIN_EXE_scratch")`.
    /// Only `cargo build` copies the plugin out of `deps/`, so the one beside the driver may be stale.
    pub fn under_test(driver: impl Into<PathBuf>) -> Self {
        let driver = driver.into();
        Self { plugin: driver.with_file_name("deps").join("libscratch.so"), driver }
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

/// Runs a command with its output going to the user.
pub fn run_in_view(command: &mut Command) -> Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    let status = command.status().with_context(|| format!("cannot run {program}"))?;
    ensure!(status.success(), "{program} failed ({status})");
    Ok(())
}

/// The files with one of these extensions in a folder and below it, sorted, without hidden ones.
pub fn files_under(folder: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
        let entry = entry?;
        let path = entry.path();
        if entry.file_name().to_string_lossy().starts_with('.') {
            continue;
        } else if entry.file_type()?.is_dir() {
            files.extend(files_under(&path, extensions)?);
        } else if path.extension().is_some_and(|found| extensions.iter().any(|wanted| found == *wanted)) {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

/// Downloads Debian packages and unpacks them into a folder, without installing them.
pub fn unpack_debs(packages: &[&str], into: &Path) -> Result<()> {
    let downloads = tempfile::tempdir()?;
    run(Command::new("apt-get").arg("download").args(packages).current_dir(&downloads))?;
    fs::create_dir_all(into)?;
    for deb in files_under(downloads.path(), &["deb"])? {
        run(Command::new("dpkg").arg("-x").arg(deb).arg(into))?;
    }
    Ok(())
}

/// Unpacks PyPI packages into a folder, without their dependencies.
pub fn unpack_wheels(packages: &[&str], into: &Path) -> Result<()> {
    let downloads = tempfile::tempdir()?;
    let download = ["-m", "pip", "download", "--no-deps", "--only-binary=:all:"];
    run(Command::new("python3").args(download).args(packages).current_dir(&downloads))?;
    for wheel in files_under(downloads.path(), &["whl"])? {
        run(Command::new("python3").args(["-m", "zipfile", "--extract"]).arg(wheel).arg(into))?;
    }
    Ok(())
}
