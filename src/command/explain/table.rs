//! Many kernels, as a short table with the most scratch first.

use super::cells::{one_line, scratch, spills};
use scratch_explain::Kernel;
use scratch_planner::text::shortened;
use std::cmp::Reverse;

const ROWS: usize = 20;

pub fn render(kernels: &[Kernel]) -> String {
    let stock = |kernel: &Kernel| kernel.before.unwrap_or(kernel.after);
    let mut ranked: Vec<_> = kernels.iter().filter(|it| stock(it).has_scratch() || it.after.has_scratch()).collect();
    ranked.sort_by_key(|kernel| Reverse((stock(kernel).scratch_bytes, kernel.after.scratch_bytes)));
    let row = |[before, after, registers, spills, processor, why, name]: [&str; 7]| {
        format!("{before:>9} {after:>9} {registers:>9} {spills:>9}  {processor:<8} {why:<18} {name}")
    };
    let mut lines = Vec::new();
    if !ranked.is_empty() {
        lines.push(row(["scratch", "after", "registers", "spills", "for", "why", "kernel"]));
    }
    for kernel in ranked.iter().take(ROWS) {
        let objects = kernel.function.objects.iter();
        let telling = objects.max_by_key(|object| (object.home.uses_scratch(), object.bytes));
        lines.push(row([
            &scratch(&stock(kernel)),
            &if kernel.before.is_some() { scratch(&kernel.after) } else { "-".into() },
            &kernel.after.registers.map_or_else(|| "-".into(), |registers| registers.to_string()),
            &spills(&kernel.after),
            &one_line(&kernel.processor),
            telling.map_or("-", |object| object.code),
            &one_line(&shortened(&kernel.function.name, 80)),
        ]));
    }
    if let more @ 1.. = ranked.len().saturating_sub(ROWS) {
        lines.push(format!("and {more} more with scratch"));
    }
    lines.push(format!(
        "kernels that never had scratch: {}; --kernel TEXT explains those whose name has TEXT, and --all every one",
        kernels.len() - ranked.len()
    ));
    lines.join("\n")
}
