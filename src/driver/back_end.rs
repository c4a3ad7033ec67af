//! What `llc` takes on its command line, for front ends that hand over their code generation.

use super::descriptor::check_name;
use super::error::{Error, ErrorKind};
use crate::llvm::{self, Module};
use std::path::PathBuf;

/// Each part is left to the module and the descriptor if absent.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BackEnd {
    /// For a module that names none, as `-mtriple`.
    pub triple: Option<String>,
    /// As `-mcpu`.
    pub processor: Option<String>,
    /// As `-mattr`: a list such as `+ptx85` or `+xnack,-wavefrontsize64`.
    pub features: String,
    /// CUDA's `libdevice.10.bc`, which defines functions such as `__nv_sin`. It is read only if one is called.
    pub libdevice: Option<PathBuf>,
}

/// Sets one of LLVM's own options, such as `-nvptx-fma-level=1`, for the whole process. Nothing may be compiling.
pub fn set_llvm_option(option: &str) -> Result<(), Error> {
    llvm::set_option(option).map_err(|cause| Error::new(ErrorKind::Settings, format!("{option}: {}", cause.trim())))
}

impl BackEnd {
    /// Writes the processor and the features on each function, where the passes and the back end read them.
    pub(super) fn apply(&self, name: &str, module: &mut Module) -> Result<(), Error> {
        let (triple, refuse) = (module.triple(), |cause| Error::new(ErrorKind::Settings, format!("{name}: {cause}")));
        if let Some(asked) = &self.triple
            && asked.split('-').next() != triple.split('-').next()
        {
            return Err(refuse(format!("the module is for {triple:?}, not {asked:?}")));
        }
        if let Some(asked) = &self.processor {
            // PTX for one processor is valid for later ones. AMD's IR may hold what only its own processor has.
            let other = module.function_attributes("target-cpu").find(|own| own != asked);
            if let Some(own) = other.filter(|own| !own.starts_with("sm_")) {
                return Err(refuse(format!("the module is for {own:?}, not {asked:?}")));
            }
            module.change_function_attributes("target-cpu", |_| asked.clone());
        }
        let asked: Vec<_> = self.features.split(',').map(str::trim).filter(|feature| !feature.is_empty()).collect();
        for feature in &asked {
            let signed = feature.strip_prefix(['+', '-']).ok_or_else(|| format!("{feature:?} must start with + or -"));
            signed.and_then(|bare| check_name("feature", bare, &llvm::features(&triple), &triple)).map_err(refuse)?;
        }
        // NVPTX would take the highest of several versions or processors, and not the last.
        let asks_version = asked.iter().any(|feature| feature.starts_with("+ptx"));
        let is_replaced =
            |own: &str| asks_version && own.starts_with("+ptx") || self.processor.is_some() && own.starts_with("+sm_");
        if !asked.is_empty() || self.processor.is_some() {
            module.change_function_attributes("target-features", |own| {
                let kept = own.split_terminator(',').filter(|feature| !is_replaced(feature));
                kept.chain(asked.iter().copied()).collect::<Vec<_>>().join(",")
            });
        }
        Ok(())
    }

    /// Returns a warning if the module needs libdevice and none is named.
    pub(super) fn link_libdevice(&self, name: &str, module: &mut Module) -> Result<Option<String>, Error> {
        if !module.triple().starts_with("nvptx") {
            return Ok(None);
        }
        let Some(called) = module.undefined_functions().find(|function| function.starts_with("__nv_")) else {
            return Ok(None);
        };
        let Some(path) = &self.libdevice else {
            return Ok(Some(format!("{name} calls {called}, and there is no libdevice to define it; name one")));
        };
        llvm::now_doing(&format!("while linking {}", path.display()));
        let bitcode = std::fs::read(path).map_err(|error| error.to_string());
        let linked = bitcode.and_then(|bitcode| module.link_libdevice(&bitcode));
        let refuse = |cause| Error::new(ErrorKind::Settings, format!("libdevice {}: {cause}", path.display()));
        linked.map(|()| None).map_err(refuse)
    }
}
