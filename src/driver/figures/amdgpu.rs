//! Reads AMDGPU assembly.

use super::{ByKernel, Figures, leading_number};

/// The comments after a kernel give a figure as an expression if a callee comes later. The HSA metadata, which
/// lists the kernels in the same order, has final figures but no occupancy.
pub fn read(assembly: &str) -> ByKernel {
    let (code, metadata) = assembly.rsplit_once("\t.amdgpu_metadata\n").unwrap_or((assembly, ""));
    let mut records = metadata.split("\n  - .").skip(1).filter(|record| record.contains("\n    .symbol:"));
    let kernels = code.split("; -- Begin function ").skip(1).filter_map(|function| {
        let (name, notes) = (function.lines().next()?, function.split_once("\n; Kernel info:")?.1);
        let record = records.next().unwrap_or_default();
        let field = |key| Some(record.split_once(&format!("\n    .{key}:"))?.1.trim_start());
        let stated = |key| leading_number(field(key)?);
        let noted = |key| leading_number(notes.split_once(&format!("\n; {key}:"))?.1);
        let scratch_bytes = stated("private_segment_fixed_size").or_else(|| noted("ScratchSize"));
        let figures = Figures {
            scratch_bytes,
            dynamic_stack: field("uses_dynamic_stack").is_some_and(|value| value.starts_with("true")),
            shared_bytes: stated("group_segment_fixed_size").or_else(|| noted("LDSByteSize")),
            registers: stated("vgpr_count").or_else(|| noted("NumVgprs")),
            spilled_bytes: stated("vgpr_spill_count").map(|registers| 4 * registers),
            occupancy: noted("Occupancy"),
            launch_bound: stated("max_flat_workgroup_size"),
        };
        scratch_bytes.map(|_| (name.to_owned(), figures))
    });
    kernels.collect()
}
