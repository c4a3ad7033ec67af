//! Reads AMDGPU assembly, and the metadata of a code object as `llvm-readelf --notes` prints it.

use super::{ByKernel, Figures, MachineCode, leading_number};

/// The comments after a kernel give a figure as an expression if a callee comes later. The HSA metadata, which
/// lists the kernels in the same order, has final figures but no occupancy.
pub fn read(assembly: &str) -> ByKernel {
    let (code, metadata) = assembly.rsplit_once("\t.amdgpu_metadata\n").unwrap_or((assembly, ""));
    let mut records = records(metadata);
    let kernels = code.split("; -- Begin function ").skip(1).filter_map(|function| {
        let (name, notes) = (function.lines().next()?, function.split_once("\n; Kernel info:")?.1);
        let stated = stated(records.next().unwrap_or_default());
        let noted = |key| leading_number(notes.split_once(&format!("\n; {key}:"))?.1);
        let figures = Figures {
            scratch_bytes: Some(stated.scratch_bytes.or_else(|| noted("ScratchSize"))?),
            shared_bytes: stated.shared_bytes.or_else(|| noted("LDSByteSize")),
            registers: stated.registers.or_else(|| noted("NumVgprs")),
            occupancy: noted("Occupancy"),
            ..stated
        };
        Some((name.to_owned(), figures))
    });
    kernels.collect()
}

/// Nothing if the notes hold no HSA metadata.
pub fn read_notes(notes: &str) -> Option<MachineCode> {
    let metadata = notes.split_once("\namdhsa.kernels:")?.1;
    let name = |record| Some(field(record, "name")?.trim_matches(['\'', '"']).to_owned());
    let kernels = records(metadata).filter_map(|record| Some((name(record)?, stated(record)))).collect();
    let target = metadata.lines().find_map(|line| line.strip_prefix("amdhsa.target:")).unwrap_or_default();
    let processor = target.split_once("--").map_or("amdgcn", |(_, processor)| processor.trim_end_matches('\''));
    Some(MachineCode { processor: processor.to_owned(), kernels, ..MachineCode::default() })
}

fn records(metadata: &str) -> impl Iterator<Item = &str> {
    metadata.split("\n  -").skip(1).filter(|record| record.contains("\n    .symbol:"))
}

/// The first key of a record shares its line with the dash.
fn field<'a>(record: &'a str, key: &str) -> Option<&'a str> {
    let first = record.strip_prefix(&format!(" .{key}:"));
    let value = first.or_else(|| Some(record.split_once(&format!("\n    .{key}:"))?.1))?;
    Some(value.lines().next()?.trim())
}

fn stated(record: &str) -> Figures {
    let number = |key| leading_number(field(record, key)?);
    Figures {
        scratch_bytes: number("private_segment_fixed_size"),
        dynamic_stack: field(record, "uses_dynamic_stack") == Some("true"),
        shared_bytes: number("group_segment_fixed_size"),
        registers: number("vgpr_count"),
        spilled_bytes: number("vgpr_spill_count").map(|registers| 4 * registers),
        scalar_spilled_bytes: number("sgpr_spill_count").map(|registers| 4 * registers),
        launch_bound: number("max_flat_workgroup_size"),
        ..Figures::default()
    }
}
