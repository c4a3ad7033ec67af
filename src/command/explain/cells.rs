//! Figures and names, as text.

use scratch_explain::figures::Figures;
use scratch_planner::text::{printable, shortened};

pub fn cell(figure: Option<u64>, unit: &str) -> String {
    figure.map_or_else(|| "-".into(), |number| format!("{number}{unit}"))
}

pub fn scratch(figures: &Figures) -> String {
    cell(figures.scratch_bytes, if figures.dynamic_stack { "+ B" } else { " B" })
}

pub fn spills(figures: &Figures) -> String {
    if figures.spilled_bytes.is_some() {
        cell(figures.spilled_bytes, " B")
    } else {
        cell(figures.spill_instructions, " ld/st")
    }
}

pub fn one_line(text: &str) -> String {
    printable(&shortened(text, 1000)).replace('\n', "\\n")
}
