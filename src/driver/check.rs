//! Holds a descriptor against the real LLVM.

use super::descriptor::{emits_vgpr_space, triple_of, usable};
use super::error::Error;
use super::probe::probes;
use super::settings::Level;
use crate::llvm::{self, Machine};
use crate::target::{self, Descriptor, Layers, TargetError};
use crate::text::{shortened, suggestion};

/// Compares a descriptor with LLVM's triples, processors, features and data layouts, and compiles small kernels
/// through it. Returns a line for each thing that holds.
pub fn check_target(name: &str) -> Result<Vec<String>, Error> {
    let layers = Layers::read(name)?;
    let target = usable(&layers)?;
    let triple = triple_of(&target);
    let machine = Machine::new(&triple, &target.processor, &target.features, Level::O3 as u8);
    check_triple(&layers, &target, machine.is_some())?;
    check_layout(&layers, &target, machine.as_ref())?;
    check_address_spaces(&layers, &target)?;

    let mut held = vec![match &machine {
        Some(_) => format!("LLVM has a back end for {triple}, and agrees on the processor, features and data layout"),
        None => format!("LLVM has no back end for {triple}: IR and bitcode only, with the descriptor's data layout"),
    }];
    for probe in probes(&target) {
        for level in [Level::O0, Level::O3] {
            probe.run(name, &target, level, machine.is_some() && !emits_vgpr_space(&target))?;
        }
        held.push(format!("{} compiles at -O0 and -O3", probe.subject));
    }
    Ok(held)
}

fn check_triple(layers: &Layers, target: &Descriptor, has_back_end: bool) -> Result<(), TargetError> {
    let problem = match llvm::unknown_triple_part(&target.triple) {
        Some(part) if has_back_end => format!("LLVM does not know the part {:?}", shortened(&part, 100)),
        _ if !has_back_end && target.data_layout.is_none() => {
            "this LLVM has no back end for it, and an IR-only target needs a data-layout".to_owned()
        }
        _ => return Ok(()),
    };
    let usual: Vec<_> = target::builtin_names().flat_map(target::load).map(|builtin| builtin.triple).collect();
    Err(layers.error("triple", &(problem + &suggestion(&target.triple, usual.iter().map(String::as_str)))))
}

fn check_layout(layers: &Layers, target: &Descriptor, machine: Option<&Machine>) -> Result<(), TargetError> {
    let layout = machine.map(Machine::data_layout).or(target.data_layout.clone()).unwrap_or_default();
    if target.data_layout.as_ref().is_some_and(|stated| *stated != layout) {
        return Err(layers.error("data-layout", &format!("differs from the back end's, which is {layout:?}")));
    }
    let real = layout.split('-').find_map(|part| part.strip_prefix('A')?.parse().ok()).unwrap_or(0);
    match target.address_spaces.alloca {
        Some(stated) if stated != real => {
            let problem = format!("is {stated}, but the data layout puts allocas in address space {real}");
            Err(layers.error("address-spaces.alloca", &problem))
        }
        _ => Ok(()),
    }
}

/// LLVM does not say what these address spaces are, but they are the same throughout a family.
fn check_address_spaces(layers: &Layers, target: &Descriptor) -> Result<(), TargetError> {
    let Some(family) = target::builtin_names().find(|&name| name == target.architecture()) else { return Ok(()) };
    let (stated, real) = (&target.address_spaces, target::load(family)?.address_spaces);
    for (key, stated, real) in
        [("generic", Some(stated.generic), Some(real.generic)), ("shared", stated.shared, real.shared)]
    {
        if let Some((stated, real)) = stated.zip(real).filter(|(stated, real)| stated != real) {
            return Err(
                layers.error(&format!("address-spaces.{key}"), &format!("is {stated}, but on {family} it is {real}"))
            );
        }
    }
    Ok(())
}
