//! Picks the descriptor for a module.

use super::{Descriptor, TargetError, builtin_names, load};
use crate::options::Options;
use std::sync::LazyLock;

pub struct Choice {
    pub descriptor: Descriptor,
    /// Whether the user named it, so that it supplies a missing triple or processor.
    pub named: bool,
}

static BUILTIN: LazyLock<Vec<Descriptor>> = LazyLock::new(|| builtin_names().flat_map(load).collect());

/// `explicit` holds the flags or pass parameters alone, and `options` adds the environment to them.
pub fn choose(
    triple: &str,
    processor: Option<&str>,
    explicit: &Options,
    options: &Options,
) -> Result<Choice, TargetError> {
    let architecture = architecture(triple);
    let family: Vec<_> = BUILTIN.iter().filter(|d| !d.triple.is_empty() && d.architecture() == architecture).collect();
    if let Some(name) = &options.target {
        let descriptor = load(name)?;
        let for_any_cpu = descriptor.triple.is_empty() && family.is_empty();
        if triple.is_empty() || for_any_cpu || descriptor.architecture() == architecture {
            return Ok(Choice { descriptor, named: true });
        }
        // The environment reaches both sides of a CUDA or HIP compilation, and means only the device's.
        if explicit.target.is_some() || !family.is_empty() {
            let wanted = if descriptor.triple.is_empty() { "CPUs" } else { descriptor.architecture() };
            return Err(TargetError(format!("target {name:?} is for {wanted}, but the module is for {triple:?}")));
        }
    }
    let exact = family.iter().find(|d| processor.is_some_and(|processor| d.serves(processor)));
    let descriptor = match exact.or_else(|| family.iter().find(|d| d.name == architecture)) {
        Some(&descriptor) => descriptor.clone(),
        None => load("host")?,
    };
    Ok(Choice { descriptor, named: false })
}

fn architecture(triple: &str) -> &str {
    let first = triple.split('-').next().unwrap_or(triple);
    // Some spell their version here, as in `spirv64v1.3` and `air64_v27`.
    first.split_once("v1.").or_else(|| first.split_once("_v")).map_or(first, |(architecture, _)| architecture)
}

impl Descriptor {
    pub fn architecture(&self) -> &str {
        architecture(&self.triple)
    }

    /// `sm_90a` is `sm_90` with more instructions.
    pub fn serves(&self, processor: &str) -> bool {
        processor == self.processor
            || (processor.starts_with("sm_") && processor.strip_suffix('a') == Some(&self.processor))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(triple: &str, processor: Option<&str>, flags: &str, environment: &str) -> Result<String, String> {
        let explicit: Options = flags.parse().unwrap();
        let options = explicit.clone().or(environment.parse().unwrap());
        choose(triple, processor, &explicit, &options).map(|c| c.descriptor.name).map_err(|e| e.to_string())
    }

    #[test]
    fn every_builtin_loads_under_its_own_name() {
        for name in builtin_names() {
            assert_eq!(load(name).unwrap().name, name);
        }
    }

    #[test]
    fn the_module_chooses() {
        for (triple, processor, name) in [
            ("amdgcn-amd-amdhsa", Some("gfx942"), "gfx942"),
            ("amdgcn-amd-amdhsa", Some("gfx1030"), "amdgcn"),
            ("nvptx64-nvidia-cuda", Some("sm_90a"), "sm_90"),
            ("nvptx64-nvidia-nvcl", None, "nvptx64"),
            ("spirv64v1.3-unknown-unknown", None, "spirv64"),
            ("x86_64-pc-linux-gnu", Some("x86-64"), "host"),
            ("", None, "host"),
        ] {
            assert_eq!(chosen(triple, processor, "", "").as_deref(), Ok(name), "{triple}");
        }
    }

    #[test]
    fn a_named_target_must_match_the_architecture() {
        assert_eq!(chosen("amdgcn-amd-amdhsa", Some("gfx90a"), "target=gfx942", "").as_deref(), Ok("gfx942"));
        assert!(chosen("nvptx64-nvidia-cuda", None, "", "target=gfx942").unwrap_err().contains("nvptx64"));
        assert!(chosen("x86_64-pc-linux-gnu", None, "target=sm_90", "").is_err());
        assert_eq!(chosen("x86_64-pc-linux-gnu", None, "", "target=sm_90").as_deref(), Ok("host"));
    }
}
