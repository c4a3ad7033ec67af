//! What comes from the system's packages.

use super::apt;
use super::need::Need;
use crate::tools;
use anyhow::{Context, Result, bail, ensure};
use std::env;
use std::path::Path;
use std::process::Command;

struct Package {
    what: &'static str,
    debian: &'static str,
    sign: Sign,
    needs: &'static [Need],
}

/// How to tell that a package is there.
enum Sign {
    /// A file under LLVM's prefix, or one of several.
    InLlvm(&'static [&'static str]),
    /// A command that succeeds.
    Runs(&'static [&'static str]),
    CppCompiler,
    /// A file that only Debian and Ubuntu need have.
    OnDebian(&'static str),
}

const fn package(what: &'static str, debian: &'static str, sign: Sign, needs: &'static [Need]) -> Package {
    Package { what, debian, sign, needs }
}

const BUILD: &[Need] = &[Need::Build];
const TEST: &[Need] = &[Need::Test];
const LINT: &[Need] = &[Need::Lint];
const FROM_PYPI: &[Need] = &[Need::Cuda, Need::Test, Need::Lint];

const PACKAGES: [Package; 16] = [
    package("opt and llc 22", "llvm-22", Sign::InLlvm(&["bin/opt"]), BUILD),
    package("LLVM 22's headers", "llvm-22-dev", Sign::InLlvm(&["include/llvm/Plugins/PassPlugin.h"]), BUILD),
    package("clang 22", "clang-22", Sign::InLlvm(&["bin/clang"]), BUILD),
    package("libclang 22", "libclang-22-dev", Sign::InLlvm(&["lib/libclang.so", "lib64/libclang.so"]), BUILD),
    package("a C++ compiler", "g++", Sign::CppCompiler, BUILD),
    package("Python 3 with pip", "python3-pip", Sign::Runs(&["python3", "-m", "pip", "--version"]), FROM_PYPI),
    package("FileCheck 22", "llvm-22-tools", Sign::InLlvm(&["bin/FileCheck"]), TEST),
    package("lld 22", "lld-22", Sign::InLlvm(&["bin/ld.lld"]), TEST),
    package("clang 22's offload tools", "clang-tools-22", Sign::InLlvm(&["bin/clang-offload-bundler"]), TEST),
    package("a second LLVM, as a mismatched host", "llvm", Sign::OnDebian("/usr/bin/opt"), TEST),
    package("CMake", "cmake", Sign::Runs(&["cmake", "--version"]), TEST),
    package("ccache", "ccache", Sign::Runs(&["ccache", "--version"]), TEST),
    package("make", "make", Sign::Runs(&["make", "--version"]), TEST),
    package("clang-format 22", "clang-format-22", Sign::InLlvm(&["bin/clang-format"]), LINT),
    package("clang-tidy 22", "clang-tidy-22", Sign::InLlvm(&["bin/clang-tidy"]), LINT),
    package("git", "git", Sign::Runs(&["git", "--version"]), LINT),
];

impl Package {
    fn is_present(&self) -> bool {
        match self.sign {
            Sign::InLlvm(files) => files.iter().any(|file| tools::usual_llvm_prefix().join(file).exists()),
            Sign::OnDebian(file) => Path::new(file).exists() || !apt::is_present(),
            Sign::Runs(words) => succeeds(words),
            Sign::CppCompiler => env::var_os("CXX").is_some() || succeeds(&["c++", "--version"]),
        }
    }
}

fn succeeds(words: &[&str]) -> bool {
    tools::run(Command::new(words[0]).args(&words[1..])).is_ok()
}

fn missing(needs: &[Need]) -> Vec<&'static Package> {
    PACKAGES.iter().filter(|p| p.needs.iter().any(|need| needs.contains(need)) && !p.is_present()).collect()
}

fn names(packages: &[&Package]) -> String {
    packages.iter().map(|package| package.what).collect::<Vec<_>>().join(", ")
}

pub fn install(needs: &[Need]) -> Result<()> {
    let wanted = missing(needs);
    if wanted.is_empty() {
        return Ok(());
    }
    let of_llvm: Vec<_> = wanted.iter().copied().filter(|package| matches!(package.sign, Sign::InLlvm(_))).collect();
    let variable = tools::LLVM_PREFIX_VARIABLE;
    if env::var_os(variable).is_some() && !of_llvm.is_empty() {
        bail!("{variable} names {}, which lacks {}", tools::usual_llvm_prefix().display(), names(&of_llvm));
    }
    if !apt::is_present() {
        let hint = format!("; if LLVM 22 is installed, set {variable} to the folder that holds its bin/");
        bail!("install {}{}", names(&wanted), if of_llvm.is_empty() { "" } else { &hint });
    }
    let debian: Vec<_> = wanted.iter().map(|package| package.debian).collect();
    eprintln!("Installing with apt-get: {}", debian.join(" "));
    apt::install(&apt::ThisMachine, &debian).with_context(|| format!("cannot install {}", debian.join(" ")))?;
    let still = missing(needs);
    ensure!(still.is_empty(), "apt-get has run, and these are still missing: {}", names(&still));
    Ok(())
}

pub fn rust_linters() -> Result<()> {
    for (component, subcommand) in [("rustfmt", "fmt"), ("clippy", "clippy")] {
        if !succeeds(&["cargo", subcommand, "--version"]) {
            eprintln!("Installing with rustup: {component}");
            tools::run(Command::new("rustup").args(["component", "add", component]))
                .with_context(|| format!("cannot install {component}"))?;
        }
    }
    Ok(())
}
