//! Picks the descriptor for a module.

use super::{Descriptor, TargetError, builtin_names, load, nearest};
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
    let named = |name: &str| family.iter().find(|d| d.name == name);
    let descriptor = match processor.and_then(nearest).and_then(named).or_else(|| named(architecture)) {
        Some(&descriptor) => descriptor.clone(),
        None => load("host")?,
    };
    if options.deny == Some(true) {
        ensure_served(triple, &descriptor)?;
    }
    Ok(Choice { descriptor, named: false })
}

/// Fails for a GPU's module that `target` would only treat as a CPU's. Compiling one does no harm, but a verdict on
/// its scratch would be empty.
fn ensure_served(triple: &str, target: &Descriptor) -> Result<(), TargetError> {
    let found = architecture(triple);
    let instead = match found {
        _ if !target.triple.is_empty() => return Ok(()),
        "nvptx" => "nvptx64",
        "spir" | "spir64" | "spirv" | "spirv32" => "spirv64",
        "r600" => "amdgcn",
        _ => return Ok(()),
    };
    Err(TargetError(format!(
        "no built-in descriptor serves {found}, so its scratch is not examined; compile for {instead}, or name \
         a descriptor that extends it and sets `triple`"
    )))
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

    /// Whether its figures are that processor's own. `sm_100a` and `sm_100f` are `sm_100` with more instructions.
    pub fn serves(&self, processor: &str) -> bool {
        processor == self.processor
            || (processor.starts_with("sm_") && processor.strip_suffix(['a', 'f']) == Some(&self.processor))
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
            ("amdgcn-amd-amdhsa", Some("gfx1103"), "gfx1030"),
            ("amdgcn-amd-amdhsa", Some("gfx9999"), "amdgcn"),
            ("amdgcn-amd-amdhsa", Some("sm_90"), "amdgcn"),
            ("nvptx64-nvidia-cuda", Some("sm_75"), "sm_75"),
            ("nvptx64-nvidia-cuda", Some("sm_103f"), "sm_100"),
            ("nvptx64-nvidia-nvcl", None, "nvptx64"),
            ("spirv64v1.3-unknown-unknown", None, "spirv64"),
            ("x86_64-pc-linux-gnu", Some("x86-64"), "host"),
            ("", None, "host"),
        ] {
            assert_eq!(chosen(triple, processor, "", "").as_deref(), Ok(name), "{triple}");
        }
    }

    #[test]
    fn a_relative_keeps_its_own_processor() {
        let relative = load("sm_121").unwrap();
        assert_eq!((relative.name.as_str(), relative.processor.as_str()), ("sm_120", "sm_121"));
        assert_eq!([load("SM_121").unwrap().processor, load("GFX942").unwrap().name], ["sm_121", "gfx942"]);
        assert!(load("sm_122").is_err());
    }

    #[test]
    fn deny_does_not_pass_a_gpu_that_nothing_serves() {
        for triple in ["nvptx-nvidia-cuda", "spir64-unknown-unknown", "spirv32v1.2-unknown-unknown"] {
            assert_eq!(chosen(triple, None, "", "").as_deref(), Ok("host"));
            assert!(chosen(triple, None, "deny", "").unwrap_err().contains("no built-in descriptor serves"));
        }
        assert_eq!(chosen("x86_64-pc-linux-gnu", None, "deny", "").as_deref(), Ok("host"));
    }

    #[test]
    fn a_named_target_must_match_the_architecture() {
        assert_eq!(chosen("amdgcn-amd-amdhsa", Some("gfx90a"), "target=gfx942", "").as_deref(), Ok("gfx942"));
        assert!(chosen("nvptx64-nvidia-cuda", None, "", "target=gfx942").unwrap_err().contains("nvptx64"));
        assert!(chosen("x86_64-pc-linux-gnu", None, "target=sm_90", "").is_err());
        assert_eq!(chosen("x86_64-pc-linux-gnu", None, "", "target=sm_90").as_deref(), Ok("host"));
    }
}
