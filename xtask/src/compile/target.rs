//! The built-in descriptors, as the stock tools name them.

use anyhow::{Context, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Amdgpu,
    /// With the warps and the bytes of shared memory that one SM holds, and those it reserves for each block.
    Nvptx {
        warps: u64,
        shared: u64,
        reserved: u64,
    },
    Spirv,
    Host,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// The descriptor's name.
    pub name: &'static str,
    /// The `-mcpu` to compile for. A family's cautious descriptor gets a processor with none of its own.
    pub processor: Option<&'static str>,
    pub family: Family,
    /// What the user passes to `ptxas` as `-maxrregcount`.
    pub register_limit: Option<u64>,
}

const fn target(name: &'static str, processor: &'static str, family: Family) -> Target {
    Target { name, processor: Some(processor), family, register_limit: None }
}

pub const ALL: [Target; 10] = [
    target("gfx90a", "gfx90a", Family::Amdgpu),
    target("gfx942", "gfx942", Family::Amdgpu),
    target("gfx1100", "gfx1100", Family::Amdgpu),
    target("gfx1200", "gfx1200", Family::Amdgpu),
    target("amdgcn", "gfx900", Family::Amdgpu),
    target("sm_80", "sm_80", Family::Nvptx { warps: 64, shared: 164 << 10, reserved: 1 << 10 }),
    target("sm_90", "sm_90", Family::Nvptx { warps: 64, shared: 228 << 10, reserved: 1 << 10 }),
    target("nvptx64", "sm_75", Family::Nvptx { warps: 32, shared: 64 << 10, reserved: 0 }),
    Target { name: "spirv64", processor: None, family: Family::Spirv, register_limit: None },
    Target { name: "host", processor: None, family: Family::Host, register_limit: None },
];

impl Target {
    pub fn named(name: &str) -> Result<Self> {
        let found = ALL.into_iter().find(|target| target.name == name);
        found.with_context(|| format!("unknown target `{name}`; choose from {}", ALL.map(|t| t.name).join(", ")))
    }

    /// The architecture that its triples begin with.
    pub fn architecture(&self) -> &'static str {
        match self.family {
            Family::Amdgpu => "amdgcn",
            Family::Nvptx { .. } => "nvptx64",
            Family::Spirv => "spirv64",
            Family::Host => std::env::consts::ARCH,
        }
    }

    pub fn triple(&self) -> String {
        let system = match self.family {
            Family::Amdgpu => "amd-amdhsa",
            Family::Nvptx { .. } => "nvidia-cuda",
            Family::Spirv => "unknown-unknown",
            Family::Host => "unknown-linux-gnu",
        };
        format!("{}-{system}", self.architecture())
    }

    /// The flags that select it in `opt` and `llc`.
    pub fn flags(&self) -> Vec<String> {
        let mut flags: Vec<_> = self.processor.iter().map(|processor| format!("-mcpu={processor}")).collect();
        if matches!(self.family, Family::Nvptx { .. }) {
            flags.push("-mattr=+ptx80".to_owned());
        }
        flags
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tools;

    #[test]
    fn every_built_in_descriptor_is_listed() -> Result<()> {
        let descriptors = tools::files_under(&tools::root().join("targets"), &["toml"])?;
        assert!(!descriptors.is_empty());
        for path in descriptors {
            Target::named(&path.file_stem().unwrap_or_default().to_string_lossy())?;
        }
        Ok(())
    }
}
