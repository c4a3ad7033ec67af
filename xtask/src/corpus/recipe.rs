//! Builds third-party kernels from pinned packages, as unoptimised bitcode: `PROJECT/UNIT.TARGET.bc`.
//! As in an OpenCL driver, each module has the device libraries linked in, and only its kernels are external.

use crate::process::{self, Jobs};
use crate::tools::{self, run};
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const TARGETS: [&str; 2] = ["gfx942", "sm_90"];

/// `xtask/corpus/projects/PROJECT.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Recipe {
    /// `deb:NAME=VERSION` or `pypi:NAME==VERSION`, unpacked into one tree.
    packages: Vec<String>,
    /// The folder in that tree where clang runs.
    root: PathBuf,
    /// A unit's file; `{}` stands for its name.
    source: String,
    /// Whether it is C++ rather than OpenCL C.
    #[serde(default)]
    cpp: bool,
    flags: String,
    #[serde(default)]
    target_flags: BTreeMap<String, String>,
    /// Kernels whose names end in one of these are dropped.
    #[serde(default)]
    skip_suffixes: Vec<String>,
    units: Vec<Unit>,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
enum Unit {
    Name(String),
    Detailed { name: String, source: Option<String>, flags: Option<String> },
}

/// `xtask/corpus/opencl.toml`: what stands in for the OpenCL driver.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OpenCl {
    packages: Vec<String>,
    flags: String,
    c_flags: String,
    cpp_flags: String,
    target_flags: BTreeMap<String, String>,
    libraries: BTreeMap<String, Vec<PathBuf>>,
}

fn recipes_folder() -> PathBuf {
    tools::root().join("xtask/corpus")
}

fn read<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    toml::from_str(&fs::read_to_string(path)?).with_context(|| format!("cannot read {}", path.display()))
}

/// The modules of the projects whose names begin with one of `prefixes` (all, if there are none).
/// Builds each project that `folder` lacks.
pub fn build_missing(folder: &Path, prefixes: &[&str], jobs: Jobs) -> Result<Vec<PathBuf>> {
    let folder = std::path::absolute(folder)?;
    let mut modules = Vec::new();
    for path in tools::files_under(&recipes_folder().join("projects"), &["toml"])? {
        let project = path.file_stem().unwrap_or_default().to_string_lossy();
        if !prefixes.is_empty() && !prefixes.iter().any(|prefix| project.starts_with(prefix)) {
            continue;
        }
        let output = folder.join(&*project);
        if !output.is_dir() {
            eprintln!("Building {project} in {}", output.display());
            build(&read(&path)?, &output, jobs).with_context(|| format!("cannot build {project}"))?;
        }
        modules.extend(tools::files_under(&output, &["bc"])?);
    }
    Ok(modules)
}

fn build(recipe: &Recipe, output: &Path, jobs: Jobs) -> Result<()> {
    let opencl: OpenCl = read(&recipes_folder().join("opencl.toml"))?;
    let parent = output.parent().context("the corpus needs a folder")?;
    fs::create_dir_all(parent)?;
    let work = tempfile::Builder::new().prefix(".building").tempdir_in(parent)?;
    let (tree, modules) = (work.path().join("tree"), work.path().join("modules"));
    fs::create_dir(&modules)?;
    for package in opencl.packages.iter().chain(&recipe.packages) {
        match package.split_once(':') {
            Some(("deb", pin)) => tools::unpack_debs(&[pin], &tree)?,
            Some(("pypi", pin)) => tools::unpack_wheels(&[pin], &tree)?,
            _ => bail!("`{package}` begins with neither deb: nor pypi:"),
        }
    }
    let units: Vec<_> = recipe.units.iter().flat_map(|unit| TARGETS.map(|target| (unit, target))).collect();
    jobs.map("modules built", &units, |&(unit, target)| {
        let (name, source, flags) = match unit {
            Unit::Name(name) => (name, None, None),
            Unit::Detailed { name, source, flags } => (name, source.as_ref(), flags.as_ref()),
        };
        let mut clang = tools::clang();
        clang.current_dir(tree.join(&recipe.root)).arg("-I").arg(recipes_folder());
        let language = if recipe.cpp { &opencl.cpp_flags } else { &opencl.c_flags };
        let layers = [Some(&opencl.flags), Some(language), opencl.target_flags.get(target), Some(&recipe.flags)];
        for flags in layers.into_iter().chain([recipe.target_flags.get(target), flags]).flatten() {
            clang.args(shlex::split(flags).with_context(|| format!("unbalanced quotes in `{flags}`"))?);
        }
        for library in opencl.libraries.get(target).into_iter().flatten() {
            clang.args(["-Xclang", "-mlink-builtin-bitcode", "-Xclang"]).arg(tree.join(library));
        }
        let ir = run(clang.arg(source.unwrap_or(&recipe.source).replace("{}", name)).args(["-o", "-"]))?.stdout;
        let module = modules.join(format!("{name}.{target}.bc"));
        keep_kernels(&String::from_utf8(ir)?, &recipe.skip_suffixes, &module)
            .with_context(|| format!("{name}, {target}"))
    })?;
    // A project's folder appears whole or not at all.
    Ok(fs::rename(modules, output)?)
}

/// Writes the module with everything but its kernels made internal.
fn keep_kernels(ir: &str, skip_suffixes: &[String], output: &Path) -> Result<()> {
    let definitions = ir.lines().filter(|line| line.starts_with("define ") && line.contains("_kernel void @"));
    let kernels = definitions.filter_map(|line| line.split_once('@')?.1.split('(').next());
    let kernels: Vec<_> = kernels.filter(|name| !skip_suffixes.iter().any(|suffix| name.ends_with(suffix))).collect();
    ensure!(!kernels.is_empty(), "no kernels");

    let mut opt = Command::new(tools::llvm("opt"));
    opt.arg("-passes=forceattrs,internalize,globaldce").arg("-o").arg(output);
    opt.arg(format!("-internalize-public-api-list={}", kernels.join(",")));
    // On NVPTX, clang leaves each OpenCL kernel's body in a noinline helper.
    opt.args(kernels.iter().map(|name| format!("-force-remove-attribute=__clang_ocl_kern_imp_{name}:noinline")));
    let finished = process::measure(&mut opt, ir.as_bytes())?;
    ensure!(finished.status.success(), "opt failed: {}", finished.stderr);

    let symbols = run(Command::new(tools::llvm("llvm-nm")).args(["--undefined-only", "-j"]).arg(output))?.stdout;
    let symbols = String::from_utf8(symbols)?;
    let undefined: Vec<_> = symbols.lines().filter(|symbol| !symbol.starts_with("__nvvm_reflect")).collect();
    ensure!(undefined.is_empty(), "nothing defines {}", undefined.join(", "));
    Ok(())
}
