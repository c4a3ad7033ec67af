//! Loads a descriptor that this LLVM can use.

use crate::llvm;
use crate::target::{Descriptor, Layers, TargetError};
use crate::text::{shortened, suggestion};

/// Loads a descriptor, and refuses what LLVM would abort on or only warn of.
pub fn load_usable(name: &str) -> Result<Descriptor, TargetError> {
    usable(&Layers::read(name)?)
}

pub fn usable(layers: &Layers) -> Result<Descriptor, TargetError> {
    let target = layers.descriptor()?;
    let triple = triple_of(&target);
    if let Some(layout) = &target.data_layout {
        llvm::check_data_layout(layout).map_err(|cause| layers.error("data-layout", &cause))?;
    }
    check_name("processor", &target.processor, &llvm::processors(&triple), &triple)
        .map_err(|problem| layers.error("processor", &problem))?;
    let known = llvm::features(&triple);
    for feature in target.features.split(',').filter(|feature| !feature.is_empty()) {
        let name = feature.strip_prefix(['+', '-']).ok_or_else(|| format!("{feature:?} must start with + or -"));
        name.and_then(|name| check_name("feature", name, &known, &triple))
            .map_err(|problem| layers.error("features", &problem))?;
    }
    if let Some(shared) = &target.shared {
        for (key, names) in [
            ("shared.thread-index", &shared.thread_index[..]),
            ("shared.block-size", &shared.block_size),
            ("shared.grid-size", shared.grid_size.as_slice().as_flattened()),
            ("shared.barrier", shared.barrier.as_slice()),
        ] {
            if let Some(name) = names.iter().find(|name| !llvm::is_intrinsic(name)) {
                return Err(layers.error(key, &format!("this LLVM knows no intrinsic {:?}", shortened(name, 100))));
            }
        }
    }
    Ok(target)
}

/// Nothing is `known` where there is no back end, and then any name will do.
pub fn check_name(kind: &str, name: &str, known: &[String], triple: &str) -> Result<(), String> {
    if name.is_empty() || known.is_empty() || known.iter().any(|known| known == name) {
        return Ok(());
    }
    let hint = suggestion(name, known.iter().map(String::as_str));
    Err(format!("this LLVM knows no {kind} {:?} for {}{hint}", shortened(name, 100), shortened(triple, 100)))
}

pub fn triple_of(target: &Descriptor) -> String {
    if target.triple.is_empty() { llvm::host_triple() } else { target.triple.clone() }
}

pub fn emits_vgpr_space(target: &Descriptor) -> bool {
    target.registers.as_ref().is_some_and(|registers| registers.vgpr_space)
}
