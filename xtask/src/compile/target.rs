//! The built-in descriptors, as the stock tools name them.

use anyhow::{Context, Result};
use scratch_planner::target::{Descriptor, builtin_names, load};
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Amdgpu,
    Nvptx,
    Spirv,
    Host,
}

#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// The descriptor's name.
    pub name: &'static str,
    /// The `-mcpu` to compile for.
    pub processor: Option<&'static str>,
    pub family: Family,
    pub descriptor: &'static Descriptor,
    /// What the user passes to `ptxas` as `-maxrregcount`.
    pub register_limit: Option<u64>,
}

pub fn all() -> impl Iterator<Item = Target> {
    static DESCRIPTORS: LazyLock<Vec<Descriptor>> = LazyLock::new(|| builtin_names().flat_map(load).collect());
    DESCRIPTORS.iter().map(|descriptor| Target {
        name: &descriptor.name,
        processor: (!descriptor.processor.is_empty()).then_some(&descriptor.processor),
        family: Family::of_triple(&descriptor.triple),
        descriptor,
        register_limit: None,
    })
}

impl Family {
    pub fn of_triple(triple: &str) -> Self {
        let known = [("amdgcn", Self::Amdgpu), ("nvptx", Self::Nvptx), ("spir", Self::Spirv)];
        known.into_iter().find(|(prefix, _)| triple.starts_with(prefix)).map_or(Self::Host, |(_, family)| family)
    }
}

impl Target {
    pub fn named(name: &str) -> Result<Self> {
        let names = || builtin_names().collect::<Vec<_>>().join(", ");
        all().find(|it| it.name == name).with_context(|| format!("unknown target `{name}`; choose from {}", names()))
    }

    /// The architecture that its triples begin with.
    pub fn architecture(&self) -> &'static str {
        if self.family == Family::Host { std::env::consts::ARCH } else { self.descriptor.architecture() }
    }

    pub fn triple(&self) -> String {
        match self.family {
            Family::Host => format!("{}-unknown-linux-gnu", self.architecture()),
            _ => self.descriptor.triple.clone(),
        }
    }

    /// The flags that select it in `opt` and `llc`.
    pub fn flags(&self) -> Vec<String> {
        let features = &self.descriptor.features;
        let processor = self.processor.map(|processor| format!("-mcpu={processor}"));
        processor.into_iter().chain((!features.is_empty()).then(|| format!("-mattr={features}"))).collect()
    }
}
