//! Reads each kernel's figures from AMDGPU assembly.

use super::Usage;
use super::middle_end::unquote;
use anyhow::{Context, Result};
use std::collections::BTreeMap;

/// The figures in the code object metadata, which the runtime launches by, and the occupancy that llc notes.
pub fn read_usage(assembly: &str) -> Result<BTreeMap<String, Usage>> {
    let Some((code, metadata)) = assembly.rsplit_once("\t.amdgpu_metadata\n") else { return Ok(BTreeMap::new()) };
    let occupancies = read_occupancies(code);
    let kernels = metadata.split("\n  - .").skip(1).map(|record| {
        let field = |key: &str| {
            let value =
                record.lines().find_map(|line| line.strip_prefix("    .")?.strip_prefix(key)?.strip_prefix(':'));
            value.map(unquote).with_context(|| format!("llc's kernel metadata has no .{key}"))
        };
        let number = |key: &str| field(key)?.parse::<u64>().with_context(|| format!("llc's .{key} is not a number"));
        let name = field("name")?;
        let usage = Usage {
            scratch: number("private_segment_fixed_size")?,
            dynamic_stack: field("uses_dynamic_stack").is_ok_and(|value| value == "true"),
            shared: number("group_segment_fixed_size")?,
            registers: number("vgpr_count")?,
            spills: 4 * number("vgpr_spill_count")?,
            scalar_spills: 4 * number("sgpr_spill_count")?,
            occupancy: occupancies.get(name.as_str()).copied(),
            largest_block: None,
        };
        Ok((name, usage))
    });
    kernels.collect()
}

/// A kernel that calls a function defined after it has an expression here, and gets no entry.
fn read_occupancies(code: &str) -> BTreeMap<&str, u64> {
    let (mut occupancies, mut kernel) = (BTreeMap::new(), "");
    for line in code.lines() {
        if let Some(name) = line.strip_prefix("\t.amdhsa_kernel ") {
            kernel = name;
        } else if let Some(Ok(waves)) = line.strip_prefix("; Occupancy: ").map(str::parse) {
            occupancies.insert(kernel, waves);
        }
    }
    occupancies
}
