//! A compile command, taken apart.

use crate::failure::{Failure, Result};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Programs that stand before a compiler, and run it here with the environment that they are given.
const CACHES: [&str; 2] = ["ccache", "buildcache"];
/// These may compile in another process or on another machine, which knows nothing of our options.
const SERVERS: [&str; 3] = ["sccache", "distcc", "icecc"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Nvcc,
    /// hipcc too.
    Clang,
}

pub struct Compiler {
    caches: Vec<PathBuf>,
    pub servers: Vec<PathBuf>,
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    /// Absent for a compiler that we do not serve, such as gcc.
    pub family: Option<Family>,
}

impl Compiler {
    /// Takes `words` as run in `folder`.
    pub fn parse(words: &[OsString], folder: &Path) -> Result<Self> {
        let find = |word: &OsString| {
            let found = which::which_in(word, std::env::var_os("PATH"), folder);
            found.map_err(|_| Failure::usage(format!("{} is not a program", word.display())))
        };
        let (mut caches, mut servers, mut words) = (Vec::new(), Vec::new(), words.iter());
        while let Some(word) = words.next() {
            match name(Path::new(word)) {
                "scratch" => {}
                name if CACHES.contains(&name) => caches.push(find(word)?),
                name if SERVERS.contains(&name) => servers.push(find(word)?),
                _ => {
                    let program = find(word)?;
                    // `c++` may be a link to clang, and `nvcc` one to ccache.
                    let family = family(&program).or_else(|| family(&program.canonicalize().ok()?));
                    return Ok(Self { caches, servers, program, arguments: words.cloned().collect(), family });
                }
            }
        }
        Err(Failure::usage("name a compiler, such as nvcc or clang++"))
    }

    /// For an unknown compiler, which may be a script that runs a known one.
    pub fn may_compile_gpu_code(&self) -> bool {
        let is_source = |word: &OsString| Path::new(word).extension().is_some_and(|it| it == "cu" || it == "hip");
        name(&self.program).contains("nvcc") || self.arguments.iter().any(is_source)
    }

    /// The compiler behind its caches, without arguments.
    pub fn cached(&self) -> Command {
        let mut words = self.caches.iter().chain([&self.program]);
        let mut command = Command::new(words.next().unwrap_or(&self.program));
        command.args(words);
        command
    }

    /// The compiler alone, without arguments, for a question whose answer no cache may keep.
    pub fn bare(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.env("CCACHE_DISABLE", "1");
        command
    }
}

pub fn name(program: &Path) -> &str {
    program.file_name().and_then(OsStr::to_str).unwrap_or_default()
}

fn family(program: &Path) -> Option<Family> {
    match name(program) {
        name if name == "nvcc" || name.starts_with("nvcc-") => Some(Family::Nvcc),
        name if name.contains("clang") || name.starts_with("hipcc") => Some(Family::Clang),
        _ => None,
    }
}
