//! The back end's features. NVPTX takes its PTX version from them, and not from the functions.

use crate::llvm::{Context, Machine, Module};
use crate::target::Descriptor;

/// The descriptor's features, then the module's. The module's PTX version holds if the processor has it.
pub fn features(module: &Module, target: &Descriptor, processor: &str, warnings: &mut Vec<String>) -> String {
    // A descriptor's features may be too old for a processor other than its own.
    let described = if processor == target.processor { target.features.as_str() } else { "" };
    let own: Vec<_> =
        if target.triple.is_empty() { Vec::new() } else { module.function_attributes("target-features").collect() };
    let listed = described.split(',').chain(own.first().into_iter().flat_map(|list| list.split(',')));
    let mut features: Vec<_> = listed.filter(|feature| !feature.is_empty()).map(str::to_owned).collect();

    let marked = own.iter().flat_map(|list| list.split(',')).filter_map(ptx_version).max();
    if let Some(marked) = marked {
        let least = least_ptx_version(&module.triple(), processor).unwrap_or(marked);
        let usual = described.split(',').filter_map(ptx_version).fold(least, u32::max);
        let version = if marked < least { usual } else { marked };
        if version != marked {
            let [marked, version] = [marked, version].map(|number| format!("{}.{}", number / 10, number % 10));
            warnings.push(format!("the module asks for PTX {marked}, which has no {processor}; using PTX {version}"));
        }
        features.retain(|feature| ptx_version(feature).is_none());
        features.push(format!("+ptx{version}"));
    }
    features.join(",")
}

fn ptx_version(feature: &str) -> Option<u32> {
    feature.strip_prefix("+ptx")?.parse().ok()
}

/// Left to itself, the back end writes the first version that has the processor.
fn least_ptx_version(triple: &str, processor: &str) -> Option<u32> {
    let (context, machine) = (Context::new(), Machine::new(triple, processor, "", 0)?);
    let empty = Module::read(&context, "empty", b"\n", triple, &machine.data_layout()).ok()?;
    let ptx = String::from_utf8(empty.generate(&machine, false).ok()??).ok()?;
    ptx.lines().find_map(|line| line.strip_prefix(".version "))?.replace('.', "").parse().ok()
}
