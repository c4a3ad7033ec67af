//! Stock `llc`, then `ptxas` or `spirv-val` where they apply.

use super::target::{Family, Target};
use super::{Cache, Usage, Verdict, nvptx, stage};
use crate::tools;
use anyhow::{Context, Result};
use scratch_explain::figures::{Figures, amdgpu};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::process::Command;

/// LLVM's instruction selectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selector {
    /// The target's own choice: SelectionDAG, except on SPIR-V.
    Default,
    GlobalIsel,
}

impl Selector {
    pub fn all_for(target: &Target) -> &'static [Self] {
        if target.family == Family::Amdgpu { &[Self::Default, Self::GlobalIsel] } else { &[Self::Default] }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compiled {
    /// By symbol. Empty for SPIR-V and the host, whose tools give no figures.
    pub kernels: BTreeMap<String, Usage>,
    /// CPU time of `llc`.
    pub llc_seconds: f64,
    /// CPU time of `ptxas` or `spirv-val`.
    pub vendor_seconds: f64,
}

/// Compiles a module. One that was compiled before, as when the plugin changed nothing, comes from the cache.
pub fn compile(
    ir: &str,
    target: &Target,
    selector: Selector,
    flags: &[&str],
    cache: &Cache,
) -> Result<Verdict<Compiled>> {
    let mut llc = Command::new(tools::llvm("llc"));
    llc.arg("-O3").args(target.flags()).args(flags);
    if selector == Selector::GlobalIsel {
        llc.args(["-global-isel", "-global-isel-abort=1"]);
    }
    if target.family == Family::Spirv {
        llc.arg("-filetype=obj");
    }
    let settings = format!("llc {:?} {:?}", llc.get_args(), target.register_limit);
    cache.get_or(ir.as_bytes(), &settings, || match stage("llc", &mut llc, ir.as_bytes())? {
        Ok(finished) => finish(&finished.stdout, finished.cpu_seconds, target),
        Err(rejection) => Ok(Err(rejection)),
    })
}

/// Takes the code that a back end wrote through the vendor's tool, and reads its figures.
pub fn finish(code: &[u8], llc_seconds: f64, target: &Target) -> Result<Verdict<Compiled>> {
    let compiled = |kernels, vendor_seconds| Compiled { kernels, llc_seconds, vendor_seconds };
    Ok(match target.family {
        Family::Amdgpu => Ok(compiled(amdgpu_usage(&String::from_utf8_lossy(code))?, 0.0)),
        Family::Nvptx => {
            let ptx = String::from_utf8_lossy(code);
            nvptx::assemble(&ptx, target)?.map(|(kernels, seconds)| compiled(kernels, seconds))
        }
        Family::Spirv => stage("spirv-val", Command::new(tools::spirv_val()).arg("-"), code)?
            .map(|finished| compiled(BTreeMap::new(), finished.cpu_seconds)),
        Family::Host => Ok(compiled(BTreeMap::new(), 0.0)),
    })
}

fn amdgpu_usage(assembly: &str) -> Result<BTreeMap<String, Usage>> {
    let usage = |figures: Figures| {
        Some(Usage {
            scratch: figures.scratch_bytes?,
            dynamic_stack: figures.dynamic_stack,
            shared: figures.shared_bytes?,
            registers: figures.registers?,
            spills: figures.spilled_bytes.unwrap_or(0),
            scalar_spills: figures.scalar_spilled_bytes.unwrap_or(0),
            occupancy: figures.occupancy,
            largest_block: None,
        })
    };
    let kernels = amdgpu::read(assembly).into_iter();
    kernels.map(|(name, figures)| Ok((name, usage(figures).context("llc's figures are incomplete")?))).collect()
}
