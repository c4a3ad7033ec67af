//! The files that are checked, and the targets that each one fits.

use crate::compile::target::{self, Family, Target};
use crate::tools::{self, run};
use anyhow::{Context, Result, bail, ensure};
use scratch_planner::target::nearest;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const EXTENSIONS: [&str; 4] = ["ll", "bc", "c", "cu"];

pub struct Input {
    pub name: String,
    path: PathBuf,
    source: Source,
}

enum Source {
    /// Text IR, with its triples: its own, else those that its RUN lines name.
    Ir { text: String, triples: Vec<String> },
    /// A `kernel(in, out)` in C, which `tests/cases/wrap.h` makes a GPU kernel.
    Case,
    /// A benchmark kernel.
    Cuda,
}

/// The files named, and those in the folders named.
pub fn named(paths: &[PathBuf]) -> Result<Vec<Input>> {
    let mut inputs = Vec::new();
    for path in paths {
        let files = if path.is_dir() { tools::files_under(path, &EXTENSIONS)? } else { vec![path.clone()] };
        ensure!(!files.is_empty(), "{} holds no .{} file", path.display(), EXTENSIONS.join(", ."));
        for file in files {
            let input = Input::read(&file)?;
            ensure!(
                target::all().any(|target| input.fits(&target)),
                "{} names no triple that has a descriptor",
                input.name
            );
            inputs.push(input);
        }
    }
    Ok(inputs)
}

/// The cases, the benchmark kernels and the lit tests that can stand alone.
pub fn of_the_tests() -> Result<Vec<Input>> {
    let mut inputs = named(&[tools::root().join("tests/cases"), tools::root().join("xtask/kernels/suite")])?;
    inputs.extend(of_lit()?);
    Ok(inputs)
}

/// The lit tests that are one whole module, which the plugin should accept under any options.
pub fn of_lit() -> Result<Vec<Input>> {
    let mut inputs = Vec::new();
    for path in tools::files_under(&tools::root().join("tests/lit"), &["ll"])? {
        let text = fs::read_to_string(&path)?;
        let expects_error = run_words(&text).any(|word| word == "not");
        let is_template = run_words(&text).any(|word| word == "split-file" || word == "sed");
        let demands_a_home = text.contains("scratch.registers") || text.contains("scratch.shared\\00");
        if !(expects_error || is_template || demands_a_home) {
            inputs.push(Input::read(&path)?);
        }
    }
    Ok(inputs)
}

fn run_words(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| line.strip_prefix("; RUN:")).flat_map(str::split_whitespace)
}

/// What stands between `opening` and the next double quote.
fn quoted<'a>(text: &'a str, opening: &str) -> Option<&'a str> {
    text.split_once(opening)?.1.split('"').next()
}

const TRIPLE: &str = "target triple = \"";

impl Input {
    pub fn read(path: &Path) -> Result<Self> {
        let ir = |text: String| {
            let from_run_lines =
                run_words(&text).filter_map(|word| word.trim_start_matches('-').strip_prefix("mtriple="));
            let triples = quoted(&text, TRIPLE).map_or_else(|| from_run_lines.collect(), |triple| vec![triple]);
            Source::Ir { triples: triples.into_iter().map(str::to_owned).collect(), text }
        };
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let source = match path.extension().and_then(|extension| extension.to_str()) {
            Some("ll") => ir(String::from_utf8_lossy(&bytes).into_owned()),
            Some("bc") => {
                ir(String::from_utf8(run(Command::new(tools::llvm("llvm-dis")).arg(path).args(["-o", "-"]))?.stdout)?)
            }
            Some("c") => Source::Case,
            Some("cu") => Source::Cuda,
            _ => bail!("{} is none of .{}", path.display(), EXTENSIONS.join(", .")),
        };
        let name = [tools::root(), tools::cache_dir()].iter().find_map(|base| path.strip_prefix(base).ok());
        Ok(Self { name: name.unwrap_or(path).display().to_string(), path: std::path::absolute(path)?, source })
    }

    pub fn fits(&self, target: &Target) -> bool {
        match &self.source {
            Source::Case => matches!(target.family, Family::Amdgpu | Family::Nvptx),
            Source::Cuda => target.family == Family::Nvptx,
            Source::Ir { text, triples } => {
                // A module built for one processor takes that one's descriptor.
                let processor = target.processor.and(quoted(text, "\"target-cpu\"=\""));
                let descriptor = processor.map(|name| nearest(name).unwrap_or(target.architecture()));
                triples.iter().any(|triple| triple.starts_with(target.architecture()))
                    && descriptor.is_none_or(|name| name == target.name)
            }
        }
    }

    /// The module as a front end leaves it, for a target that it fits.
    pub fn module_for(&self, target: &Target) -> Result<Vec<u8>> {
        let mut clang = tools::clang();
        clang.args(["-O3", "-Xclang", "-disable-llvm-passes", "-fno-discard-value-names", "-nogpulib"]);
        clang.args(["-S", "-emit-llvm", "-o", "-"]);
        let processor = target.processor.unwrap_or_default();
        let is_amdgpu = target.family == Family::Amdgpu;
        match &self.source {
            Source::Ir { text, .. } if text.contains(TRIPLE) => return Ok(text.clone().into_bytes()),
            Source::Ir { text, triples } => {
                let triple = triples.iter().find(|triple| triple.starts_with(target.architecture()));
                return Ok(format!("{TRIPLE}{}\"\n{text}", triple.context("no triple fits")?).into_bytes());
            }
            Source::Case => {
                clang.arg(format!("--target={}", target.triple()));
                clang.arg(format!("{}={processor}", if is_amdgpu { "-mcpu" } else { "-march" }));
                clang.arg(format!("-DCASE=\"{}\"", self.path.display()));
                clang.arg("-xc").arg(tools::root().join("tests/cases/wrap.h"));
            }
            Source::Cuda => {
                clang.args(["-xcuda", "--offload-device-only", "-nogpuinc"]);
                clang.arg("-I").arg(tools::root().join("xtask/kernels"));
                clang.arg(format!("--offload-arch={processor}")).arg(&self.path);
            }
        }
        if !is_amdgpu {
            clang.arg(format!("--cuda-feature={}", target.descriptor.features));
        }
        Ok(run(&mut clang)?.stdout)
    }
}
