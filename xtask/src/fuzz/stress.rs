//! Programs from `llvm-stress`. They are undefined when run, but no pass may crash on them.

use super::generate::{Program, Recipe, Rules};
use crate::tools;
use anyhow::{Context, Result};
use std::process::Command;

const INSTRUCTIONS: u64 = 150;
/// The `i32` parameter of the function that `llvm-stress` writes.
const RUN_TIME_LANE: &str = "i32 %3";

pub fn program(rules: &Rules, seed: u64) -> Result<Program> {
    let mut stress = Command::new(tools::llvm("llvm-stress"));
    let text = tools::run(stress.arg(format!("-seed={}", seed as u32)).arg(format!("-size={INSTRUCTIONS}")))?.stdout;
    let text = String::from_utf8(text)?;
    let (_, function) = text.split_once("define ").context("llvm-stress wrote no function")?;
    let convention =
        if seed.is_multiple_of(4) { rules.platform.function_convention } else { rules.platform.kernel_convention };
    let mut definitions = format!("\ndefine {convention} ");
    // It only ever picks constant lanes.
    for (number, line) in function.lines().enumerate() {
        let picks_a_lane = line.contains("= extractelement ") || line.contains("= insertelement ");
        match line.rsplit_once(", ") {
            Some((operands, _)) if picks_a_lane && number % 3 == 0 => {
                definitions += &format!("{operands}, {RUN_TIME_LANE}\n")
            }
            _ => definitions += &format!("{line}\n"),
        }
    }
    Ok(Program { recipe: Recipe { seed, ..Recipe::default() }, definitions, ..Program::default() })
}
