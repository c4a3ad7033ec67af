//! The IR in `tests/cases`, on much of which stock LLVM fails.

use crate::harness::{Target, back_end, compile, llvm, pipe_text};
use anyhow::{Context, Result};
use std::fs;
use xtask::simulate::{self, Launch, Module};
use xtask::tools;

#[test]
fn every_case_passes_the_driver_and_stock_llc() -> Result<()> {
    for path in tools::files_under(&tools::root().join("tests/cases"), &["ll"])? {
        // That one is for scratch-lower-vgpr, and has its own tests.
        if path.ends_with("vgpr_address_space_amdgpu.ll") {
            continue;
        }
        let text = fs::read_to_string(&path)?;
        let target = Target::ALL.into_iter().find(|target| text.contains(target.triple())).context("no triple")?;
        for level in ["-O0", "-O3"] {
            let code = compile(&text, target, &[level]).and_then(|ir| back_end(&ir, target, level));
            code.with_context(|| format!("{} at {level}", path.display()))?;
        }
    }
    Ok(())
}

#[test]
fn stock_promotion_keeps_the_results_under_every_policy() -> Result<()> {
    for name in ["invariant_marker_amdgpu.ll", "mixed_pointer_widths_amdgpu.ll"] {
        let text = fs::read_to_string(tools::root().join("tests/cases").join(name))?;
        let original = Module::parse(&text)?;
        for flags in
            [["-O0", "--policy=off"], ["-O3", "--policy=off"], ["-O3", "--policy=speed"], ["-O3", "--policy=eliminate"]]
        {
            let repaired = compile(&text, Target::Amdgpu, &flags)?;
            let promoted = pipe_text(llvm("opt").args(["-S", "-passes=amdgpu-promote-alloca"]), &repaired)?;
            let promoted = Module::parse(&promoted)?;
            for seed in 0..8 {
                let launch = Launch::new([1, 1, 1], seed);
                simulate::compare(&original, &promoted, "kernel", &launch)
                    .with_context(|| format!("{name} {flags:?}"))?;
            }
        }
    }
    Ok(())
}
