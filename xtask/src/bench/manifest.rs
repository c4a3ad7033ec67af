//! What a built folder holds.

use super::case::Case;
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

pub const FILE: &str = "manifest.json";

pub const NVCC: &str = "nvcc";
/// nvcc's PTX after our PTX front end, as under `scratch nvcc`.
pub const SCRATCH_NVCC: &str = "nvcc-scratch";
pub const STOCK: &str = "stock";
pub const RAISED: &str = "raised";
pub const PLUGIN: &str = "plugin";
/// Variants named for the home that they force.
pub const HOMES: [&str; 3] = ["registers", "shared", "memory"];

/// Paths are relative to the folder.
#[derive(Deserialize, Serialize)]
pub struct Manifest {
    pub clang: String,
    /// The kernels that fill and compare buffers.
    pub support: PathBuf,
    pub entries: Vec<Entry>,
}

#[derive(Deserialize, Serialize)]
pub struct Entry {
    pub case: Case,
    pub setup: Option<PathBuf>,
    pub builds: Vec<Build>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Build {
    pub variant: Variant,
    /// Whether the source kept its launch bounds.
    pub bounded: bool,
    /// PTX, or the source for NVIDIA's compiler.
    pub file: PathBuf,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Variant {
    pub name: String,
    /// The plugin's options, if the plugin is loaded.
    pub options: Option<String>,
}

#[derive(clap::Args, Default)]
pub struct Filter {
    /// Only kernels whose names contain one of these, or that are in this group: suite, corpus
    #[arg(long = "kernel", value_name = "TEXT", value_delimiter = ',')]
    kernels: Vec<String>,
    /// Only these variants, and stock: nvcc, nvcc-scratch, raised, plugin, registers, shared, memory, or an extra one
    #[arg(long = "variant", value_name = "NAME", value_delimiter = ',')]
    variants: Vec<String>,
}

impl Variant {
    pub fn standard() -> Vec<Self> {
        let peers = [NVCC, STOCK, RAISED].map(|name| (name, None));
        let homes = HOMES.map(|home| (home, Some(format!("home={home}"))));
        let all = peers.into_iter().chain([SCRATCH_NVCC, PLUGIN].map(|name| (name, Some(String::new())))).chain(homes);
        all.map(|(name, options)| Self { name: name.into(), options }).collect()
    }

    /// Reads `NAME=OPTIONS`.
    pub fn parse_extra(text: &str) -> Result<Self, String> {
        let (name, options) = text.split_once('=').ok_or("expected NAME=OPTIONS")?;
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_') {
            return Err("a variant's name is made of letters, digits, - and _".into());
        }
        Ok(Self { name: name.into(), options: Some(options.into()) })
    }

    /// Whether it starts from NVIDIA's compiler, on the GPU's machine. Its options are then the PTX front end's.
    pub fn is_nvcc(&self) -> bool {
        self.name.starts_with(NVCC)
    }

    /// Whether it has to launch whatever stock launches. A promised block size is meant to refuse larger ones.
    pub fn must_launch(&self) -> bool {
        self.options.as_ref().is_some_and(|options| !options.contains("max-block-size"))
    }
}

impl Build {
    pub fn label(&self) -> String {
        format!("{}{}", self.variant.name, if self.bounded { "" } else { " without bounds" })
    }
}

impl Manifest {
    pub fn files_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let of_entries = self
            .entries
            .iter_mut()
            .flat_map(|entry| entry.setup.iter_mut().chain(entry.builds.iter_mut().map(|build| &mut build.file)));
        of_entries.chain([&mut self.support])
    }
}

impl Filter {
    pub fn keeps_case(&self, case: &Case) -> bool {
        self.kernels.is_empty() || self.kernels.iter().any(|text| matches(text, case))
    }

    /// Stock always stays: every output is compared with its output.
    pub fn keeps_variant(&self, variant: &Variant) -> bool {
        self.variants.is_empty() || variant.name == STOCK || self.variants.contains(&variant.name)
    }

    /// A word that selects nothing is a mistake, and GPU time is too dear to find that out afterwards.
    pub fn check(&self, cases: &[&Case], variants: &[&Variant]) -> Result<()> {
        for text in &self.kernels {
            ensure!(cases.iter().any(|case| matches(text, case)), "no kernel or group matches {text:?}");
        }
        for name in &self.variants {
            ensure!(variants.iter().any(|variant| variant.name == *name), "no variant is named {name:?}");
        }
        Ok(())
    }
}

fn matches(text: &str, case: &Case) -> bool {
    case.name.contains(text) || case.group.name() == text
}
