//! What clang would do, by its own account.

use super::compiler::{self, Compiler};
use super::ptxas_flags::PtxasFlags;
use crate::failure::Result;
use crate::tools;
use std::path::Path;

/// How the triples of GPUs start.
const GPUS: [&str; 4] = ["nvptx", "amdgcn", "amdgpu", "spir"];

pub struct Jobs {
    pub major_version: Option<u32>,
    /// Each a program and its arguments.
    commands: Vec<Vec<String>>,
}

impl Jobs {
    /// Of the command as run in `folder`.
    pub fn of(clang: &Compiler, folder: &Path) -> Result<Self> {
        let listing = tools::run(clang.bare().arg("-###").args(&clang.arguments).current_dir(folder))?.stderr;
        let listing = String::from_utf8_lossy(&listing);
        let version = listing.split_once("clang version ").and_then(|(_, rest)| rest.split('.').next()?.parse().ok());
        let commands = listing.lines().filter(|line| line.starts_with(" \"")).filter_map(shlex::split).collect();
        Ok(Self { major_version: version, commands })
    }

    /// The runs of the compiler proper that are for a GPU.
    pub fn compilations(&self) -> impl Iterator<Item = &[String]> {
        let is_for_gpu = |pair: &[String]| pair[0] == "-triple" && GPUS.iter().any(|gpu| pair[1].starts_with(gpu));
        let commands = self.commands.iter().map(Vec::as_slice);
        commands.filter(move |words| words.iter().any(|word| word == "-cc1") && words.windows(2).any(is_for_gpu))
    }

    /// Whether a linker may generate GPU code, as it does under `-fgpu-rdc`.
    pub fn links_gpu_code(&self) -> bool {
        let is_amd = |words: &[String]| words.iter().any(|word| word.contains("amdgcn") || word.contains("amdgpu"));
        self.arguments_of("lld").any(is_amd) || self.arguments_of("clang-linker-wrapper").next().is_some()
    }

    pub fn ptxas_flags(&self) -> PtxasFlags {
        self.arguments_of("ptxas").next().map(PtxasFlags::parse).unwrap_or_default()
    }

    fn arguments_of(&self, tool: &str) -> impl Iterator<Item = &[String]> {
        let commands = self.commands.iter().filter_map(|words| words.split_first());
        commands.filter(move |(program, _)| compiler::name(Path::new(program)).contains(tool)).map(|(_, rest)| rest)
    }
}
