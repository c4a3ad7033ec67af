//! Adds up stack frames along calls, where no back end has done so.

use super::{ByKernel, Figures};
use scratch_planner::report::Report;
use std::collections::HashMap;

#[derive(Clone, Copy, Default)]
struct Depth {
    bytes: u64,
    /// Recursion or a size known only at run time adds to it.
    dynamic: bool,
}

/// Each function's own frame and its callees.
#[derive(Default)]
struct Frames<'a> {
    frames: HashMap<&'a str, (Depth, Vec<&'a str>)>,
    depths: HashMap<&'a str, Depth>,
}

impl<'a> Frames<'a> {
    fn add(&mut self, function: &'a str, own: Depth, callees: Vec<&'a str>) {
        self.frames.insert(function, (own, callees));
    }

    fn figures(&mut self, kernel: &'a str) -> Figures {
        let Depth { bytes, dynamic } = self.depth(kernel);
        Figures { scratch_bytes: Some(bytes), dynamic_stack: dynamic, ..Figures::default() }
    }

    fn depth(&mut self, function: &'a str) -> Depth {
        let Some((own, callees)) = self.frames.remove(function) else {
            return self.depths.get(function).copied().unwrap_or_default();
        };
        // What a recursive call finds.
        self.depths.insert(function, Depth { bytes: 0, dynamic: true });
        let mut total = own;
        for callee in callees {
            let below = self.depth(callee);
            total.bytes = total.bytes.max(own.bytes.saturating_add(below.bytes));
            total.dynamic |= below.dynamic;
        }
        self.depths.insert(function, total);
        total
    }
}

/// The objects that placement left in memory.
pub fn from_report(report: &Report) -> ByKernel {
    let mut frames = Frames::default();
    for function in &report.functions {
        let sizes = || function.objects.iter().filter(|object| object.home.uses_scratch()).map(|object| object.bytes);
        let own = Depth {
            bytes: sizes().flatten().fold(0, u64::saturating_add),
            dynamic: sizes().any(|size| size.is_none()),
        };
        frames.add(&function.name, own, function.callees.iter().map(String::as_str).collect());
    }
    let kernels = report.functions.iter().filter(|function| function.is_kernel);
    kernels.map(|kernel| (kernel.name.clone(), frames.figures(&kernel.name))).collect()
}
