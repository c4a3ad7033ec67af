//! The result of `scratch explain`, which is also its JSON.

use crate::figures::{Figures, FiguresFrom, MachineCode};
use scratch_planner::options::Policy;
use scratch_planner::report::{FunctionReport, ObjectReport};
use serde::Serialize;

/// Rises when a field of [`Explanation`] is removed or changes its meaning, but not when one is added.
pub const JSON_VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    pub version: u32,
    /// The descriptor's name.
    pub target: String,
    pub processor: String,
    pub policy: Policy,
    pub figures_from: FiguresFrom,
    /// A kernel has scratch after placement, or a function that no kernel calls has an object in memory.
    pub scratch_remains: bool,
    pub kernels: Vec<Kernel>,
    /// The other functions that have private objects or calls.
    pub functions: Vec<Function>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Kernel {
    #[serde(flatten)]
    pub function: Function,
    pub processor: String,
    pub figures_from: FiguresFrom,
    /// With repair only, as under `policy=off`. Absent for machine code, and if the module does not compile that way.
    pub before: Option<Figures>,
    pub after: Figures,
    /// The threads a block that both occupancies assume, where they depend on it.
    pub occupancy_block_size: Option<u64>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Function {
    /// Demangled.
    pub name: String,
    pub symbol: String,
    /// The file that holds it.
    pub input: String,
    /// The symbols of the defined functions that it still calls directly.
    pub callees: Vec<String>,
    pub objects: Vec<ObjectReport>,
}

impl Explanation {
    /// Machine code has figures, but no objects, and nothing in it can move.
    pub fn of_machine_code(input: &str, code: MachineCode) -> Self {
        let MachineCode { processor, kernels, unlinked_frames } = code;
        let kernel = |(symbol, after): (String, Figures)| Kernel {
            function: Function::named(input, &symbol),
            processor: processor.clone(),
            figures_from: FiguresFrom::MachineCode,
            before: None,
            after,
            occupancy_block_size: None,
        };
        let kernels: Vec<_> = kernels.into_iter().map(kernel).collect();
        let warning = |(symbol, bytes): &(String, u64)| {
            format!("{input}: `{}` has a frame of {bytes} B, which its callers get when linked", demangle(symbol))
        };
        Self {
            version: JSON_VERSION,
            target: processor.clone(),
            processor,
            policy: Policy::Off,
            figures_from: FiguresFrom::MachineCode,
            scratch_remains: !unlinked_frames.is_empty() || kernels.iter().any(|kernel| kernel.after.has_scratch()),
            kernels,
            functions: Vec::new(),
            warnings: unlinked_frames.iter().map(warning).collect(),
        }
    }

    /// Adds another module's kernels. The target, processor, policy and source of figures stay those of the first.
    #[must_use]
    pub fn merge(mut self, other: Self) -> Self {
        self.scratch_remains |= other.scratch_remains;
        self.kernels.extend(other.kernels);
        self.functions.extend(other.functions);
        self.warnings.extend(other.warnings);
        self
    }
}

impl Function {
    pub(crate) fn new(input: &str, report: &FunctionReport) -> Self {
        Self { callees: report.callees.clone(), objects: report.objects.clone(), ..Self::named(input, &report.name) }
    }

    fn named(input: &str, symbol: &str) -> Self {
        let (name, symbol, input) = (demangle(symbol), symbol.to_owned(), input.to_owned());
        Self { name, symbol, input, callees: Vec::new(), objects: Vec::new() }
    }
}

/// Demangles a C++ or Rust symbol. Any other name stays as it is.
pub fn demangle(symbol: &str) -> String {
    if let Ok(rust) = rustc_demangle::try_demangle(symbol) {
        return format!("{rust:#}");
    }
    // The demangler would read a short name such as `f` as a type.
    if !symbol.starts_with("_Z") {
        return symbol.to_owned();
    }
    let parsed = cpp_demangle::Symbol::new(symbol).ok();
    parsed.and_then(|parsed| parsed.demangle(&Default::default()).ok()).unwrap_or_else(|| symbol.to_owned())
}

#[cfg(test)]
mod tests {
    use super::demangle;

    #[test]
    fn only_mangled_names_change() {
        assert_eq!(demangle("_ZN4demo1kILb0EEEvPKh"), "void demo::k<false>(unsigned char const*)");
        assert_eq!(demangle("_ZN4bins5count17h0123456789abcdefE"), "bins::count");
        assert_eq!([demangle("f"), demangle("_Zebra")], ["f", "_Zebra"]);
    }
}
