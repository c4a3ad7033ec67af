//! Compiles a module without placement and with it, and says what changed and why.

use super::error::Error;
use super::job::{Job, on_large_stack};
use super::settings::{Emit, Input, Settings};
use crate::llvm::Context;
use crate::options::Policy;
use scratch_explain::{Code, Explanation, Outcome, compare};
use scratch_ptx::ptxas::Ptxas;
use std::path::Path;

/// Explains `input`. NVPTX figures come from `ptxas` if one is given and accepts the code. The `deny` option is for
/// the caller to apply, from [`Explanation::scratch_remains`]. A module that no descriptor places is an error.
pub fn explain(input: Input, settings: &Settings, ptxas: Option<&Path>) -> Result<Explanation, Error> {
    let mut placed = settings.clone();
    placed.options.deny = Some(false);
    let mut stock = placed.clone();
    stock.options.policy = Some(Policy::Off);
    on_large_stack(|| {
        let mut after = outcome(input, &placed)?;
        let before = outcome(input, &stock);
        let before = before.map_err(|error| after.warnings.push(format!("no figures without placement: {error}"))).ok();
        Ok(compare(input.name, before.as_ref(), &after, ptxas.map(Ptxas::new).as_ref().map(|ptxas| ptxas as _)))
    })
}

fn outcome(input: Input, settings: &Settings) -> Result<Outcome, Error> {
    let context = Context::new();
    let mut job = Job::start(&context, input, settings)?;
    let (target, processor) = (job.target.clone(), job.processor.clone());
    let block_size = job.resolved.block_size;
    let kind = match target.architecture() {
        _ if !job.has_back_end() => None,
        "amdgcn" => Some(Code::Amdgpu as fn(_) -> _),
        "nvptx" | "nvptx64" => Some(Code::Ptx as fn(_) -> _),
        _ => None,
    };
    if kind.is_some() {
        job.aim_at_back_end()?;
    }
    let (mut warnings, report) = (job.warnings.clone(), job.optimize()?);
    job.require_placement()?;
    // With debug info, ptxas would not optimise.
    job.module.strip_debug_info();
    let text = |code: Vec<u8>| String::from_utf8_lossy(&code).into_owned();
    let code = kind.map(|kind| job.emit(Emit::Assembly).map(text).map(kind)).transpose()?;
    warnings.extend(context.take_warnings());
    Ok(Outcome { target, processor, block_size, report, code, warnings })
}
