//! Gives the objects of nvcc's optimised PTX the names of their variables, which only a debug build of it knows.
//!
//! The two builds lay their depots out differently, so an object is matched by its size, among the variables of its
//! function and of all that the debug build calls from there. One function's variables keep their order in a depot. So
//! as many objects of a size as there are variables get one each, and otherwise an object gets all the names that fit.

use super::variables::{self, Variable};
use crate::tools;
use scratch_explain::{Explanation, Function};
use scratch_ptx::calls::CallGraph;
use scratch_ptx::syntax::Module;
use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::Path;
use std::process::Command;

/// With more that fit, an object's place in the depot says as much.
const MOST_NAMES: usize = 4;

pub fn has_objects(module: &Explanation) -> bool {
    module.kernels.iter().map(|kernel| &kernel.function).chain(&module.functions).any(|it| !it.objects.is_empty())
}

/// `debug` is a file with the PTX of the same source, built for a debugger. Nothing is named if that cannot be read.
pub fn name_objects(modules: &mut [Explanation], debug: &Path, ptxas: &Path) -> Option<()> {
    let (text, cubin) = (fs::read_to_string(debug).ok()?, debug.with_extension("cubin"));
    let debug_module = &Module::parse(&text).ok()?;
    let flags = ["--device-debug", "--compile-only", "--gpu-name", debug_module.target, "-o"];
    tools::run(Command::new(ptxas).args(flags).arg(&cubin).arg(debug)).ok()?;
    let (variables, graph) = (variables::read(&fs::read(cubin).ok()?)?, CallGraph::new(debug_module));
    for module in modules {
        for function in module.kernels.iter_mut().map(|kernel| &mut kernel.function).chain(&mut module.functions) {
            let reached = graph.reached(graph.find(&function.symbol));
            let symbols: HashSet<_> = graph.functions(&reached).map(|function| function.name).collect();
            // A template's instances declare the same variable.
            let mut seen = HashSet::new();
            let visible = variables.iter().filter(|it| symbols.contains(it.function.as_str()));
            let visible = Vec::from_iter(visible.filter(|it| seen.insert((&it.name, it.declared, it.bytes))));
            name(function, &visible, debug_module);
        }
    }
    Some(())
}

fn name(function: &mut Function, variables: &[&Variable], module: &Module) {
    let mut by_variables = BTreeMap::<Vec<_>, Vec<_>>::new();
    for object in function.objects.iter_mut().filter(|object| object.name.starts_with("__local_depot")) {
        let start = object.name.rsplit_once('+').and_then(|(_, offset)| offset.parse().ok()).unwrap_or(0);
        let fits = |&index: &usize| object.bytes.is_some_and(|bytes| fills(variables[index].bytes, start, bytes));
        by_variables.entry((0..variables.len()).filter(fits).collect()).or_default().push((start, object));
    }
    for (indices, objects) in by_variables {
        let fitting = Vec::from_iter(indices.into_iter().map(|index| variables[index]));
        let are_paired = fitting.len() == objects.len() && fitting.iter().all(|it| it.function == fitting[0].function);
        for (index, (start, object)) in objects.into_iter().enumerate() {
            match if are_paired { &fitting[index..=index] } else { &fitting[..] } {
                [only] => {
                    object.name.clone_from(&only.name);
                    object.location = only.declared.and_then(|loc| module.location(loc)).or(object.location.take());
                }
                some if (2..=MOST_NAMES).contains(&some.len()) => {
                    let names = Vec::from_iter(some.iter().map(|it| it.name.as_str()));
                    object.name = format!("{}, at +{start}", names.join(" or "));
                }
                _ => {}
            }
        }
    }
}

/// An object ends with the padding before the next. Any scalar could be padded to 16 B, so those must fit more closely.
fn fills(size: u64, start: u64, bytes: u64) -> bool {
    let ends = [1, 2, 4, 8, 16].map(|alignment| start.saturating_add(size).checked_next_multiple_of(alignment));
    ends.contains(&Some(start + bytes)) && (size > 8 || bytes <= 8)
}
